"""Adds up a tenant's meters. The work grows with the tenant's feeds, and reads no entry."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import islice

from feedweir.ports import Context, Table
from feedweir.store import feeds, labels
from feedweir.tenants import known_tenants, meters, pace, quotas

_BATCH = 50
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True, slots=True, kw_only=True)
class Usage:
    feeds: int
    polls: int
    entries: int
    stored_entries: int
    stored_bytes: int
    measured_at: datetime
    complete: bool


def measure(ctx: Context, tenant_id: str, until: float, threads: int) -> Usage:
    """Measure the tenant's feeds, the longest unmeasured first. Those that time leaves out count as they last did."""
    began = ctx.clock.now()
    # A feed gets a meter before it loses its label, so reading in this order misses none.
    labelled = set(labels.ids_labelled(ctx.table, "tenant", tenant_id))
    found = dict.fromkeys(labelled, meters.Meter()) | meters.read_all(ctx.table, tenant_id)
    waiting = sorted((each for each in found if not found[each].closed), key=lambda it: found[it].measured_at or _NEVER)
    remaining, done = iter(waiting), 0
    with ThreadPoolExecutor(threads) as pool:
        apply = pool.map if threads > 1 else map
        while batch := list(islice(remaining, _BATCH)):
            stored = list(feeds.read_many(ctx.table, batch))
            found.update(zip([feed.id for feed in stored], apply(partial(meters.measure, ctx), stored), strict=True))
            labelled -= set(batch) - {feed.id for feed in stored if not feed.removed}
            done += len(batch)
            if ctx.clock.time() > until:
                break
    return Usage(
        feeds=len(labelled),
        polls=sum(meter.polls for meter in found.values()),
        entries=sum(meter.entries for meter in found.values()),
        stored_entries=sum(meter.stored_entries for meter in found.values()),
        stored_bytes=sum(meter.stored_bytes for meter in found.values()),
        measured_at=min((meter.measured_at for meter in found.values() if meter.measured_at), default=began),
        complete=done == len(waiting),
    )


def erase(table: Table, tenant_id: str) -> None:
    """Delete the tenant's usage and quotas. Purge its feeds first, since that writes to their meters."""
    for partition in (meters.partition(tenant_id), quotas.partition(tenant_id)):
        table.delete(list(table.query(partition)))
    table.delete([record for record in table.get([pace.job_key(tenant_id), known_tenants.key_of(tenant_id)]) if record])
