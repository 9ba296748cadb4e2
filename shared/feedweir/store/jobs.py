"""Job records, and the due index that lists them by time."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any
from zlib import crc32

import msgspec

from feedweir.model.jobs import POLL, Job
from feedweir.model.time import rfc3339
from feedweir.model.values import replace
from feedweir.ports import Index, IndexItem, Key, KeyRange, Record, Table
from feedweir.store import records

SHARDS = range(16)
PARKED = "#"  # The sort key of every parked poll. It sorts before all times, so one query finds these and late jobs.
_FIRST_TIME = "0"


def key_of(kind: str, key: str) -> Key:
    """Return a job's key. A poll job shares the feed's state record, so rescheduling costs no extra write."""
    return Key(f"feed#{key}", "feed") if kind == POLL else Key(f"job#{kind}#{key}", "job")


def shard_of(host: str) -> int:
    """Pick a shard. All of a host's jobs are in one shard, so one reader sees them together."""
    return crc32(host.encode()) % len(SHARDS)


def read(table: Table, kind: str, key: str) -> Job | None:
    return from_record(records.read(table, key_of(kind, key)))


def from_record(record: Record | None) -> Job | None:
    return _decode(record.key, record.job) if record and record.job else None


def from_listing(item: IndexItem) -> Job:
    return _decode(item.key, item.job or {})


def with_job(record: Record, job: Job) -> Record:
    """Attach a job to a record, and list it in the due index if it has a time there."""
    indexes = dict(record.indexes)
    indexes.pop(Index.DUE, None)
    if job.listed_at:
        sort = PARKED if job.parked else rfc3339(job.listed_at)
        indexes[Index.DUE] = Key(_due_partition(shard_of(job.host or job.key)), sort)
    stored = {name: value for name, value in records.encode(job).items() if value and name != "key"}
    return replace(record, job=stored, indexes=indexes)


def list_due(
    table: Table, shard: int, since: datetime | None, until: datetime, limit: int | None = None
) -> Iterator[Job]:
    """Yield the jobs listed between two instants, both included, as the index last saw them. None is parked."""
    span = KeyRange(rfc3339(since) if since else _FIRST_TIME, rfc3339(until), limit=limit)
    return map(from_listing, table.lookup(Index.DUE, _due_partition(shard), span))


def count_due_jobs(table: Table, until: datetime) -> int:
    """Count what `list_due` would yield for all shards."""
    return sum(_count_in_each(table, SHARDS, KeyRange(_FIRST_TIME, rfc3339(until))))


def lookup_parked(table: Table, shard: int, limit: int | None = None) -> Iterator[IndexItem]:
    return table.lookup(Index.DUE, _due_partition(shard), KeyRange(high=PARKED, limit=limit))


def lookup_with_parked(table: Table, shard: int, parked_until: datetime, until: datetime | None) -> Iterator[IndexItem]:
    """Yield the parked polls that are listed by `parked_until`, and then the other jobs that are listed by `until`."""
    span = KeyRange(high=rfc3339(until) if until else PARKED, parked_until=rfc3339(parked_until))
    return table.lookup(Index.DUE, _due_partition(shard), span)


def count_parked(table: Table, shards: Sequence[int]) -> list[int]:
    """Count the parked polls of each of these shards."""
    return _count_in_each(table, shards, KeyRange(high=PARKED))


def _count_in_each(table: Table, shards: Sequence[int], span: KeyRange) -> list[int]:
    """Count the shards side by side. DynamoDB counts a megabyte a call, so a large shard takes many calls."""
    with ThreadPoolExecutor(len(SHARDS)) as pool:
        return list(pool.map(lambda shard: table.count(Index.DUE, _due_partition(shard), span), shards))


def _due_partition(shard: int) -> str:
    return f"due#{shard}"


def _decode(key: Key, stored: Mapping[str, Any]) -> Job:
    """Decode a job. Its key is taken from the record's, since it is not stored a second time."""
    prefix = key_of(stored["kind"], "").partition
    return msgspec.convert({**stored, "key": key.partition.removeprefix(prefix)}, Job)
