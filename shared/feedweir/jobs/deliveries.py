"""Tells a message that ran and failed from one that Lambda received and could not run.

SQS counts receives, and a throttled invocation adds one just as a crash does. So a worker records each run of a message
that has come back, before it begins. A first delivery is not recorded, as that would cost every poll a write.
"""

from collections.abc import Callable
from dataclasses import dataclass

from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.ports import Context, Key, Record
from feedweir.store import records

_KEPT = 14 * DAY  # No queue keeps a message for longer.


@dataclass(frozen=True, slots=True)
class _Runs:
    # The receive count of each run. A plain counter would go up twice if the SDK repeated a write.
    receives: tuple[int, ...] = ()


def record_run(ctx: Context, message_id: str, receives: int) -> int:
    """Note that this delivery is about to run. Return how many others are known to have run, and so to have failed."""
    return len(_change(ctx, message_id, lambda runs: runs | {receives}) - {receives})


def forget_run(ctx: Context, message_id: str, receives: int) -> None:
    """Take back `record_run`, for a delivery that did not run after all."""
    _change(ctx, message_id, lambda runs: runs - {receives})


def _change(ctx: Context, message_id: str, edit: Callable[[set[int]], set[int]]) -> set[int]:
    def edited(record: Record) -> Record:
        runs = _Runs(tuple(sorted(edit(set(records.decode(_Runs, record).receives)))))
        return replace(record, data=records.encode(runs), expires_at=int(ctx.clock.time()) + _KEPT)

    written = records.update(ctx.table, Key(f"message#{message_id}", "runs"), edited)
    return set(records.decode(_Runs, written).receives) if written else set()
