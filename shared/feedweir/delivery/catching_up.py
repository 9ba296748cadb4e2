"""Sending a webhook's backlog from this process, without waiting for its job."""

from collections.abc import Callable
from dataclasses import replace

from feedweir.delivery import retries, sending
from feedweir.delivery.following import has_events_after
from feedweir.delivery.turn import SHORT
from feedweir.jobs import changes
from feedweir.model.jobs import DELIVER
from feedweir.model.time import rfc3339
from feedweir.model.webhooks import Progress
from feedweir.ports import Context
from feedweir.store import webhooks

_LOOK_AGAIN = 0.2  # seconds, while someone else is sending


def steer(ctx: Context, webhook_id: str, edit: Callable[[Progress], Progress]) -> None:
    """Change a webhook's progress, and wake its job, which may be sleeping through a back-off."""
    webhooks.change(ctx.table, webhook_id, lambda stored: replace(stored, progress=edit(stored.progress)))
    changes.wake(ctx, DELIVER, webhook_id)


def catch_up(ctx: Context, webhook_id: str, stopping: Callable[[], bool]) -> str | None:
    """Send the events that have been logged so far. Gives the error that kept it from doing so, if any."""
    head = ctx.log.head() or ""
    while webhook := webhooks.read(ctx.table, webhook_id):
        progress = webhook.progress
        if progress.gone:
            return f"its receiver is gone ({progress.last_error}); resume, pause or remove it"
        if retries.is_waiting(progress, ctx.clock.now()):
            asked = f", and it asked for a pause until {rfc3339(progress.retry_after)}" if progress.retry_after else ""
            return f"{progress.last_error}{asked}"
        if webhook.paused or _has_reached(ctx, webhook.progress, head) or stopping():
            break
        if not _take_turn(ctx, webhook_id, stopping):
            ctx.clock.sleep(_LOOK_AGAIN)
    return None


def _has_reached(ctx: Context, progress: Progress, head: str) -> bool:
    if progress.resend_after is not None:
        return False
    # A log that has been trimmed to nothing still has a head.
    return (progress.cursor or "") >= head or not has_events_after(ctx.log, progress.cursor)


def _take_turn(ctx: Context, webhook_id: str, stopping: Callable[[], bool]) -> bool:
    ends = ctx.clock.time() + SHORT
    return sending.send(ctx, webhook_id, lambda _: stopping() or ctx.clock.time() >= ends)
