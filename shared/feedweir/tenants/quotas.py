"""Keeps a tenant within the quotas that count things, even when requests race.

There is no counter that could drift: the things themselves are counted. A request first takes a hold on the names that
it will create, with a write that fails if another took or released one during the count.
"""

import uuid
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import contextmanager

from feedweir.model.time import MINUTE
from feedweir.model.values import replace
from feedweir.ports import Context, Key, Record
from feedweir.store import records
from feedweir.tenants.values import CountQuota, QuotaExceeded

HOLD_SECONDS = 5 * MINUTE  # The hold of a request that died lapses after this.


@contextmanager
def hold(
    ctx: Context,
    tenant_id: str,
    quota: CountQuota,
    limit: int,
    wanted: Sequence[str],
    in_use: Callable[[int], Set[str]],
) -> Iterator[dict[str, QuotaExceeded]]:
    """Hold room for as many of the `wanted` names as fit, while the block creates them. It is given the refusals.

    `in_use` returns the names that exist. It is passed the number that would still leave room for all the wanted
    ones. If there are no more than that, only their number matters, so it may return ids that are cheaper to read.
    """
    key, token = Key(partition(tenant_id), quota), uuid.uuid4().hex
    refused: dict[str, QuotaExceeded] = {}

    def held(record: Record) -> Record | None:
        now = int(ctx.clock.time())
        holds = {other: each for other, each in record.data.items() if each["until"] > now}
        promised = {name for each in holds.values() for name in each["names"]}
        taken = promised | in_use(limit - len(promised) - len(wanted))
        refused.clear()
        refused.update(refusals(tenant_id, quota, limit, taken, wanted))
        names = [name for name in wanted if name not in refused]
        return replace(record, data={**holds, token: {"until": now + HOLD_SECONDS, "names": names}}) if names else None

    def released(record: Record) -> Record | None:
        rest = {other: each for other, each in record.data.items() if other != token}
        return replace(record, data=rest) if token in record.data else None

    records.update(ctx.table, key, held)
    try:
        yield refused
    finally:
        records.update(ctx.table, key, released)


def refusals(
    tenant_id: str, quota: CountQuota, limit: int, taken: set[str], wanted: Sequence[str]
) -> dict[str, QuotaExceeded]:
    """Add the wanted names to `taken` in order while they fit, and refuse the rest. One that is there already fits."""
    refused = {}
    for name in wanted:
        if name in taken or len(taken) < limit:
            taken.add(name)
        else:
            message = f"tenant {tenant_id!r} uses {len(taken):,} of its quota of {limit:,} ({quota})"
            advice = f"remove some {quota.removeprefix('max_')}, or have the quota raised"
            refused[name] = QuotaExceeded(f"{message}; {advice}", quota, limit, len(taken))
    return refused


def partition(tenant_id: str) -> str:
    return f"holds#{records.digest(tenant_id)}"
