"""Gives up a webhook's events: those that wait, the parts of a digest, and those that were set aside."""

from itertools import islice

from feedweir.delivery.digests import outbox
from feedweir.delivery.webhooks import retries, set_aside, told
from feedweir.delivery.webhooks.sender import edit_progress
from feedweir.delivery.webhooks.storage import StoredWebhook
from feedweir.delivery.webhooks.values import Progress
from feedweir.errors import NotFound
from feedweir.jobs.followers import events_after
from feedweir.model.event_log import Event
from feedweir.ports import Context


def skip_next(ctx: Context, webhook: StoredWebhook) -> Event | None:
    """Skip the event that would be sent next, and return it."""
    return _skip_parts(ctx, webhook, limit=1) or _skip_waiting(ctx, webhook, limit=1)


def skip_backlog(ctx: Context, webhook: StoredWebhook) -> None:
    _skip_parts(ctx, webhook, limit=None)
    _skip_waiting(ctx, webhook, limit=None)


def skip_all_set_aside(ctx: Context, webhook: StoredWebhook) -> None:
    if count := set_aside.clear(ctx.table, webhook.id):
        _count_skipped(ctx, webhook, count)


def skip_one_set_aside(ctx: Context, webhook: StoredWebhook, event_id: str) -> None:
    refused = (each.event for each in set_aside.list_after(ctx.table, webhook.id))
    copies = [event for event in refused if event.detail["event_id"] == event_id]  # A stack's log may repeat one.
    if not copies:
        raise NotFound(f"{webhook.name} has no event {event_id[:200]!r} set aside")
    for event in copies:
        set_aside.delete(ctx.table, webhook.id, event)
    _count_skipped(ctx, webhook, len(copies))


def _count_skipped(ctx: Context, webhook: StoredWebhook, count: int) -> None:
    edit_progress(ctx, webhook.id, lambda progress: retries.after_skip(progress, progress.cursor, count))


def _skip_parts(ctx: Context, webhook: StoredWebhook, limit: int | None) -> Event | None:
    """Skip the waiting parts of a digest, and return the last of them."""
    parts = [*islice(outbox.list_up_to(ctx.table, webhook.id, webhook.progress.digests), limit)]
    if not parts:
        return None
    for part in parts:
        outbox.delete(ctx.table, part)
    _count_skipped(ctx, webhook, len(parts))
    return parts[-1].event


def _skip_waiting(ctx: Context, webhook: StoredWebhook, limit: int | None) -> Event | None:
    """Skip waiting events, and return the last of them. A whole backlog may not fit in memory."""
    last: Event | None = None

    def skipped(progress: Progress) -> Progress:
        nonlocal last
        last = None  # This runs again if another process wrote first.
        waiting = filter(webhook.wants, events_after(ctx.log, progress.cursor))
        # A story whose next entry is skipped has not been told, so giving up the backlog must take all of it.
        for event in islice(told.news(ctx.table, webhook, waiting), limit) if limit else waiting:
            progress, last = retries.after_skip(progress, event.cursor, 1), event
        return progress

    edit_progress(ctx, webhook.id, skipped)
    return last
