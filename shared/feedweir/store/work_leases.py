"""Leases, which keep two workers from doing the same work at once."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from feedweir.model.values import replace
from feedweir.ports import Context, Key, Record, Table
from feedweir.store import records

_PARTITION = "turns"  # The stored name of the partition that holds leases.
_LONGEST_RUN = 900  # Seconds; no function runs for longer.


def try_exclusive(ctx: Context, name: str, seconds: int) -> AbstractContextManager[bool]:
    """Try to take a name, and yield whether it was free. An embedded store uses a lock, and a stack a lease."""
    return ctx.try_lock(name) if ctx.try_lock else hold_lease(ctx.table, name, ctx.clock.time(), seconds)


@contextmanager
def hold_lease(table: Table, name: str, now: float, seconds: int) -> Iterator[bool]:
    """Try to take a lease, and yield whether it is ours. If its holder dies, it lapses after `seconds`."""

    def taken(record: Record) -> Record | None:
        left = record.data.get("until", 0) - now  # It is far too large if the clock has been put back.
        return None if 0 < left <= seconds + _LONGEST_RUN else replace(record, data={"until": int(now) + seconds})

    lease = records.update(table, Key(_PARTITION, name), taken)
    try:
        yield lease is not None
    finally:
        if lease:
            table.delete([lease])
