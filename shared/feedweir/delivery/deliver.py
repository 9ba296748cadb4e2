"""The delivery job: each webhook has one, which follows the log."""

from datetime import datetime, timedelta

from feedweir.delivery import retries, sending
from feedweir.delivery.following import has_events_after
from feedweir.delivery.turn import Turn
from feedweir.model.jobs import Again, Done, Job
from feedweir.ports import Context
from feedweir.store import webhooks
from feedweir.store.webhooks import StoredWebhook

_IDLE = timedelta(seconds=3)


def run(ctx: Context, job: Job) -> Again | Done:
    webhook = webhooks.read(ctx.table, job.key)
    if webhook is None or webhook.paused:
        return Done()  # resuming wakes the job
    if _is_ready(ctx, webhook):
        turn = Turn(ctx, job)
        if sending.send(ctx, webhook.id, lambda progress: turn.is_over(healthy=not progress.failures)):
            webhook = webhooks.read(ctx.table, job.key) or webhook
            if _is_ready(ctx, webhook):
                return Again(ctx.clock.now())
    return Again(_next_look(webhook, ctx.clock.now()))


def _is_ready(ctx: Context, webhook: StoredWebhook) -> bool:
    """Whether there is anything to send now. Asking first spares an idle webhook the writes of a lease."""
    progress = webhook.progress
    if retries.is_waiting(progress, ctx.clock.now()):
        return False
    return progress.resend_after is not None or progress.failures > 0 or has_events_after(ctx.log, progress.cursor)


def _next_look(webhook: StoredWebhook, now: datetime) -> datetime:
    retry_at = webhook.progress.retry_at
    return retry_at if retry_at and retries.is_waiting(webhook.progress, now) else now + _IDLE
