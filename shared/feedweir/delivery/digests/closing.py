"""Closes a digest: fixes which events it has, and stores its parts."""

from collections.abc import Iterable, Iterator, Sequence

from feedweir.delivery.digests import outbox, parts, schedule
from feedweir.delivery.webhooks import told
from feedweir.delivery.webhooks.request import format_of, prepared
from feedweir.delivery.webhooks.storage import StoredWebhook
from feedweir.delivery.webhooks.values import Progress
from feedweir.model.event_log import Event
from feedweir.model.values import replace
from feedweir.ports import Context

# These bound a worker's memory, and keep it within its lease. What is left follows at once, as another digest.
MAX_EVENTS = 10_000
_MAX_SECONDS = 30

_REMEMBERED_IDS, _ID_LENGTH = 200, 12  # These bound `Progress.last_digested`.


def close(ctx: Context, webhook: StoredWebhook, unread: Iterator[Event]) -> Progress:
    """Make a digest of the unread events. It takes effect only when the progress that is returned is stored."""
    progress, deadline = webhook.progress, ctx.clock.time() + _MAX_SECONDS
    cursor, due_at = progress.cursor, progress.digest_due_at
    wanted: dict[str, Event] = {}
    for event in unread:
        cursor, event_id = event.cursor, event.detail["event_id"]
        # A stack's log may hold an event twice, and the end of a digest may fall between the two.
        if webhook.wants(event) and event_id[:_ID_LENGTH] not in progress.last_digested:
            wanted.setdefault(event_id, event)
        if len(wanted) >= MAX_EVENTS or ctx.clock.time() > deadline:
            break
    else:  # The whole log has been read. Otherwise the time stays due, and another digest follows.
        due_at = schedule.next_due(str(webhook.digest), ctx.clock.now(), due_at)
    progress = replace(progress, cursor=cursor, digest_due_at=due_at, refused=(), before_refusals=None)
    return store(ctx, replace(webhook, progress=progress), list(told.news(ctx.table, webhook, wanted.values())))


def store(ctx: Context, webhook: StoredWebhook, events: Sequence[Event]) -> Progress:
    """Store the events as the webhook's next digest, if there are any, and return the progress that says so."""
    progress, form = webhook.progress, format_of(ctx, webhook)
    if not events:
        return progress
    assert form.digest_pages, "a format without it is refused a schedule"
    stories = parts.by_story(prepared(ctx, webhook, events))
    made = parts.make(webhook.id, stories, form.digest_pages.load()(stories), ctx.clock.now())
    outbox.put(ctx.table, webhook.id, progress.digests + 1, made)
    latest = (*progress.last_digested, *_short_ids(events))[-_REMEMBERED_IDS:]
    return replace(progress, digests=progress.digests + 1, has_unsent_parts=True, last_digested=latest)


def _short_ids(events: Iterable[Event]) -> Iterator[str]:
    return (event.detail["event_id"][:_ID_LENGTH] for event in events)
