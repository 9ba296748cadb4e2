"""The dispatchers' records: each one's lease and watermarks, and the progress of replanning every feed's next poll."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from feedweir.model.hosts import HostQueue
from feedweir.ports import Key, Record, Table
from feedweir.store import jobs, records

_REPLAN_KEY = Key("dispatcher", "replan")


@dataclass(frozen=True, slots=True)
class Progress:
    """What one dispatcher's tick leaves for the next."""

    leased_until: datetime | None = None
    ticked_at: datetime | None = None
    failing: bool = False  # The last tick raised an error.
    swept_at: datetime | None = None
    # For each shard, every job listed up to this time was sent. It stays true when the shard goes to another.
    watermarks: Mapping[str, datetime] = field(default_factory=dict)
    lines: Mapping[str, HostQueue] = field(default_factory=dict)  # The crowded hosts, by name.
    queued: int | None = None  # An estimate of the messages on the queues.
    round_at: datetime | None = None  # When `run --once` last began.
    timing: int | None = None  # A checksum of the settings that time polls, as they last were.
    on_demand: tuple[str, ...] = ()  # The on-demand followers that the settings had turned on at the last tick.
    dispatchers: int = 1  # How many there were at the last tick.


def owner_of(shard: int, dispatchers: int) -> int:
    """Return the number of the one dispatcher that reads the shard, and so plans all of its hosts' slots."""
    return shard % dispatchers


def read(table: Table, number: int = 0) -> tuple[Progress, str | None]:
    return records.read_versioned(table, _key(number), Progress)


def read_many(table: Table, numbers: Iterable[int]) -> list[Progress]:
    found = table.get([_key(number) for number in numbers])
    return [records.decode(Progress, record) if record else Progress() for record in found]


def read_all(table: Table) -> list[Progress]:
    """Return the progress of each dispatcher, by number. The first one's record says how many there are."""
    first, _ = read(table)
    return [first, *read_many(table, range(1, first.dispatchers))]


def last_tick(table: Table) -> datetime | None:
    """Return the time since which every dispatcher has ticked, or None if one never has."""
    ticks = [progress.ticked_at for progress in read_all(table)]
    return min(filter(None, ticks)) if all(ticks) else None


def read_lines(table: Table) -> dict[str, HostQueue]:
    """Return the line of each crowded host, as its own dispatcher has it."""
    everyone = read_all(table)
    return {
        host: line
        for number, progress in enumerate(everyone)
        for host, line in progress.lines.items()
        if owner_of(jobs.shard_of(host), len(everyone)) == number
    }


def read_line(table: Table, host: str) -> HostQueue | None:
    progress, _ = read(table)
    if owner := owner_of(jobs.shard_of(host), progress.dispatchers):
        progress, _ = read(table, owner)
    return progress.lines.get(host)


def write(table: Table, progress: Progress, version: str | None, number: int = 0) -> str | None:
    """Return the new version, or None if another tick wrote first."""
    [written] = table.put([Record(_key(number), records.encode(progress), version)])
    return written.version if written else None


def _key(number: int) -> Key:
    return Key("dispatcher", f"progress#{number}" if number else "progress")


@dataclass(frozen=True, slots=True)
class Replan:
    after: str | None = None  # The id of the last feed that was dealt with.
    again_at: datetime | None = None  # When to go through the feeds a second time.


def start_replan(table: Table, replan: Replan) -> None:
    records.overwrite(table, _REPLAN_KEY, replan)


def read_replan(table: Table) -> tuple[Replan, str | None]:
    return records.read_versioned(table, _REPLAN_KEY, Replan)


def advance_replan(table: Table, replan: Replan, version: str | None) -> None:
    """Store the progress, unless the replan has been restarted since `version` was read."""
    table.put([Record(_REPLAN_KEY, records.encode(replan), version)])
