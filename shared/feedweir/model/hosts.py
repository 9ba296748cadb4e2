"""The operator's rules for hosts, and what the workers share about each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum


@dataclass(frozen=True, slots=True)
class HostRule:
    """A budget of its own for a domain and its subdomains. None leaves a value to the settings."""

    domain: str
    rps: float | None = None
    concurrency: int | None = None


@dataclass(frozen=True, slots=True)
class Block:
    domain: str  # "example.org" takes in its subdomains, "=example.org" does not, and "*" matches anything
    added_at: datetime
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class Rules:
    hosts: Mapping[str, HostRule] = field(default_factory=dict)
    blocks: Mapping[str, Block] = field(default_factory=dict)
    wildcards: tuple[str, ...] = ()  # the blocks that cannot be looked up by name


@dataclass(frozen=True, slots=True)
class Budget:
    host: str
    rps: float
    concurrency: int


@dataclass(frozen=True, slots=True)
class Throttle:
    """What a 429 does to its host. Times here and below are epoch seconds."""

    paused_until: float = 0
    slowdown: float = 1  # as the pause ends


class Crawler(StrEnum):
    """The two kinds of work that keep to a Crawl-delay. When both wait for a host, they alternate."""

    FRONTIER = "frontier"
    LISTINGS = "listings"  # polls of sitemaps and websites, and discovery


@dataclass(frozen=True, slots=True)
class Gate:
    next_free: float = 0
    last_turn: float = 0
    leases: Mapping[str, float] = field(default_factory=dict)  # requests under way, and when each is given up for dead
    throttle: Throttle | None = None
    crawled: float = 0  # the end of the last request that kept to a Crawl-delay, or of its lease while it is under way
    crawler: Crawler | None = None  # who made that request
    booked: Mapping[Crawler, float] = field(default_factory=dict)  # when those who wait out the delay will be back
    written: int = 0  # by the writer's clock, which shows whether that has been put back since


@dataclass(frozen=True, slots=True)
class Line:
    """The dispatcher's memory of a crowded host."""

    sent_until: float = 0  # its slots up to here have messages
    moved_until: float = 0  # and up to here, jobs that were moved
    rps: float = 0  # the rate that they were spaced for
