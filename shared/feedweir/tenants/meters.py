"""Each of a tenant's feeds has a meter, which keeps its totals and outlives it. No poll writes to a meter.

Nothing is ever added to a total, so nothing can be added twice. Polls are the feed's revision. Entries are counted in
the feed's index, and before pruning deletes the oldest, one write notes their number and the time that they reach to.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from feedweir.model.time import rfc3339
from feedweir.model.values import replace
from feedweir.ports import Context, Index, Key, KeyRange, Record, Table
from feedweir.store import enclosures, payloads, records, spill
from feedweir.store.feeds import StoredFeed
from feedweir.tenants import known_tenants

_SIZE_LASTS = timedelta(hours=1)  # Listing files costs money, so a feed that looks unchanged keeps its size so long.


@dataclass(frozen=True, slots=True)
class Meter:
    """The usage of one feed."""

    polls: int = 0
    entries: int = 0
    pruned: int = 0  # The number of entries that were first seen before `pruned_before`.
    pruned_before: datetime | None = None
    stored_entries: int = 0
    stored_bytes: int = 0
    measured_at: datetime | None = None
    measured_as: str | None = None  # A digest of what the feed looked like then.
    closed: bool = False  # The feed has been purged, so the totals are final.


def read_all(table: Table, tenant_id: str) -> dict[str, Meter]:
    """Return the tenant's meters by their feeds' ids."""
    return {record.key.sort: records.decode(Meter, record) for record in table.query(partition(tenant_id))}


def start(table: Table, feed: StoredFeed) -> None:
    """Give the feed a meter. Call it before a removal, after which only the meter ties the feed to its tenant."""
    _change(table, feed, lambda meter: _counted(table, feed, meter))


def before_pruning(table: Table, feed: StoredFeed, cutoff: datetime) -> None:
    def advanced(meter: Meter) -> Meter:
        if meter.pruned_before and meter.pruned_before >= cutoff:
            return meter
        expired = _count_entries(table, feed, meter.pruned_before, cutoff)
        return replace(meter, pruned=meter.pruned + expired, pruned_before=cutoff)

    _change(table, feed, advanced)


def before_purging(table: Table, feed: StoredFeed) -> None:
    def closed(meter: Meter) -> Meter:
        final = _counted(table, feed, meter)
        return Meter(polls=final.polls, entries=final.entries, closed=True)

    _change(table, feed, closed)


def measure(ctx: Context, feed: StoredFeed) -> Meter:
    """Bring the feed's meter up to date, and return it."""

    def measured(meter: Meter) -> Meter:
        meter, now, state = _counted(ctx.table, feed, meter), ctx.clock.now(), feed.state
        signs = meter.stored_entries, meter.pruned_before, state.hash, state.seen, state.pushed
        digest = records.digest(repr(signs))
        if digest == meter.measured_as and meter.measured_at and now - _SIZE_LASTS < meter.measured_at <= now:
            return meter
        folders = payloads.folder(feed.id), spill.folder(feed.id), enclosures.folder(feed.id)
        return replace(meter, stored_bytes=sum(map(ctx.blobs.size, folders)), measured_at=now, measured_as=digest)

    return _change(ctx.table, feed, measured)


def partition(tenant_id: str) -> str:
    return f"meters#{records.digest(tenant_id)}"


def _counted(table: Table, feed: StoredFeed, meter: Meter) -> Meter:
    stored = _count_entries(table, feed, meter.pruned_before)
    polls = 0 if feed.profile.push_only else feed.job.revision
    entries = meter.pruned + stored
    return replace(meter, polls=max(meter.polls, polls), entries=max(meter.entries, entries), stored_entries=stored)


def _count_entries(table: Table, feed: StoredFeed, since: datetime | None, before: datetime | None = None) -> int:
    # A sort key goes on after its time, so an entry of the very second `before` lies beyond the range.
    span = KeyRange(rfc3339(since) if since else None, rfc3339(before) if before else None)
    return table.count(Index.B, f"entries#{feed.id}", span)


def _change(table: Table, feed: StoredFeed, edit: Callable[[Meter], Meter]) -> Meter:
    """Edit the meter unless it is closed, and return it. A feed with no tenant has none, and costs no call."""
    tenant_id, meter = feed.profile.tenant_id, Meter()
    if tenant_id is None:
        return meter

    def edited(record: Record) -> Record | None:
        nonlocal meter
        if record.version is None:
            known_tenants.ensure(table, tenant_id)
        before = records.decode(Meter, record)
        meter = before if before.closed else edit(before)
        return None if record.version and meter == before else replace(record, data=records.encode(meter))

    records.update(table, Key(partition(tenant_id), feed.id), edited)
    return meter
