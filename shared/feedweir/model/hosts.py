"""The operator's rules for hosts, and what the workers share about each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

LONGEST_CRAWL_DELAY = 300.0  # In seconds. A site that asks for more gets this.


@dataclass(frozen=True, slots=True)
class HostRule:
    """A request budget for one domain and its subdomains. None leaves a value to the settings."""

    domain: str
    rps: float | None = None
    concurrency: int | None = None


@dataclass(frozen=True, slots=True)
class Block:
    """A domain that the operator has forbidden."""

    domain: str  # "example.org" takes in its subdomains, "=example.org" does not, and "*" matches anything.
    added_at: datetime
    reason: str | None = None


@dataclass(frozen=True, slots=True)
class HostRules:
    hosts: Mapping[str, HostRule] = field(default_factory=dict)
    blocks: Mapping[str, Block] = field(default_factory=dict)
    wildcards: tuple[str, ...] = ()  # The blocks that cannot be looked up by name.


class Budget(Struct, frozen=True):
    """The request rate and concurrency that apply to one host."""

    host: str
    rps: float
    concurrency: int


@dataclass(frozen=True, slots=True)
class Throttle:
    """The pause and slowdown that follow a 429. Times in this module's floats are epoch seconds."""

    paused_until: float = 0
    slowdown: float = 1  # The slowdown at the end of the pause.


class Crawler(StrEnum):
    """The two kinds of work that keep to a Crawl-delay. When both wait for a host, they alternate."""

    FRONTIER = "frontier"
    LISTINGS = "listings"  # Polls of sitemaps and websites, and discovery.


class Gate(Struct, frozen=True):
    """A host's rate-limiter state, which all workers share."""

    next_free: float = 0
    last_turn: float = 0  # The start of the latest host slot that was given out.
    leases: Mapping[str, float] = {}  # The requests under way, and when each expires.
    throttle: Throttle | None = None
    crawled: float = 0  # The end of the last request that kept to a Crawl-delay, or of its lease while it runs.
    crawler: Crawler | None = None  # Who made that request.
    booked: Mapping[Crawler, float] = {}  # When each waiting crawler will be back.
    written: int = 0  # The time of writing, which shows whether the clock has been put back since.


@dataclass(frozen=True, slots=True)
class HostQueue:
    """A crowded host's line, which is how far ahead the dispatcher has booked its slots."""

    sent_until: float = 0  # Slots up to here have messages on the queue.
    moved_until: float = 0  # Slots up to here belong to jobs that were postponed.
    rps: float = 0  # The rate that they were spaced for.
