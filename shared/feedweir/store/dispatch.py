"""The dispatcher's lease and watermarks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from feedweir.model.hosts import Line
from feedweir.ports import Key, Record, Table
from feedweir.store import records

_KEY = Key("dispatcher", "progress")


@dataclass(frozen=True, slots=True)
class Progress:
    leased_until: datetime | None = None
    ticked_at: datetime | None = None
    swept_at: datetime | None = None
    watermarks: Mapping[str, datetime] = field(default_factory=dict)  # by shard: all listed up to here was sent
    lines: Mapping[str, Line] = field(default_factory=dict)  # by host
    queued: int | None = None  # see jobs.backlog
    round_at: datetime | None = None  # when `run --once` last began
    timing: int | None = None  # a checksum of the settings that time polls, as they last were


def read(table: Table) -> tuple[Progress, str | None]:
    record = records.read(table, _KEY)
    return (records.decode(Progress, record), record.version) if record else (Progress(), None)


def write(table: Table, progress: Progress, version: str | None) -> str | None:
    """The new version, or None if another dispatcher wrote first."""
    [written] = table.put([Record(_KEY, records.encode(progress), version)])
    return written.version if written else None
