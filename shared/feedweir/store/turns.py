"""Whose turn it is among the readers of the log."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from feedweir.ports import Context, Key, Record, Table
from feedweir.store import records

_PARTITION = "turns"
_LONGEST_TURN = 900  # seconds; no function runs for longer
_REMEMBERED = 180  # seconds; a few ticks


def note_busy(table: Table, webhook_id: str, now: float) -> int:
    """Gives the number of webhooks that have lately used up a turn, this one included."""

    def noted(record: Record) -> Record:
        lately = {name: at for name, at in record.data.get("at", {}).items() if at > now - _REMEMBERED}
        return replace(record, data={"at": lately | {webhook_id: int(now)}})

    written = records.update(table, Key(_PARTITION, "webhooks"), noted)
    return len(written.data["at"]) if written else 1


def exclusive(ctx: Context, name: str, seconds: int) -> AbstractContextManager[bool]:
    """Whether the name was free and is now ours: by a lock in a store, and on a stack by a lease of `seconds`."""
    return ctx.try_lock(name) if ctx.try_lock else alone(ctx.table, name, ctx.clock.time(), seconds)


@contextmanager
def alone(table: Table, name: str, now: float, seconds: int) -> Iterator[bool]:
    """Whether the turn is ours. That of a run that died lapses after `seconds`."""

    def taken(record: Record) -> Record | None:
        left = record.data.get("until", 0) - now  # far too much, if the clock has been put back
        return None if 0 < left <= seconds + _LONGEST_TURN else replace(record, data={"until": int(now) + seconds})

    held = records.update(table, Key(_PARTITION, name), taken)
    try:
        yield held is not None
    finally:
        if held:
            table.delete([held])
