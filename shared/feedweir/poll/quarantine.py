"""Quarantining the payloads of a feed whose polls keep killing their workers, and retrying them later.

The crashes may have had another cause, so each payload is tried again. That happens after a poll has committed, so that
a payload which really does kill its worker cannot keep the feed from being read.
"""

from datetime import datetime, timedelta

from feedweir.errors import Cause
from feedweir.jobs import timing
from feedweir.model.feeds import QuarantinedRevision
from feedweir.model.jobs import Ticket
from feedweir.model.time import format_duration
from feedweir.model.values import replace
from feedweir.poll.feed_state import without_validators
from feedweir.poll.source import Source
from feedweir.ports import Context
from feedweir.scheduling import health
from feedweir.store import feeds, payloads
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed

MAX_TRIES = 10  # That is about a week of tries. `reparse` can still read the payloads afterwards.
_LATEST = 30  # A feed that always crashes quarantines one more revision each day. Older ones stay only with payloads.


def quarantine_feed(ctx: Context, ticket: Ticket) -> None:
    """Set aside the payloads that the feed's polls left unread, and poll it again after a rest, on its own."""
    now = ctx.clock.now()
    if feed := feeds.read(ctx.table, ticket.key):
        empty = _old_and_empty(ctx, feed)
        feeds.change(ctx, feed, lambda current: _set_aside(current, ticket.revision, empty, now))


def _old_and_empty(ctx: Context, feed: StoredFeed) -> set[int]:
    """Return the long-quarantined revisions whose polls died before they had stored anything."""
    old = {each.revision for each in feed.state.set_aside[:-_LATEST]}
    if not old:
        return old
    return old - {payloads.order_of(fetch_id)[0] for fetch_id in payloads.ids(ctx.blobs, feed.id)}


def _set_aside(feed: StoredFeed, revision: int, empty: set[int], now: datetime) -> StoredFeed:
    state, job = feed.state, replace(feed.job, large=True)
    unread = {revision, job.revision, *(payloads.order_of(mark)[0] for mark in state.dirty)}
    unread -= {each.revision for each in state.set_aside}
    kept = (each for each in state.set_aside if each.revision not in empty)
    set_aside = (*kept, *map(QuarantinedRevision, sorted(unread)))
    state = replace(state, dirty=(), set_aside=set_aside)
    state = replace(state, error="polling this feed keeps killing its worker", cause=Cause.CRASH, repeats=0)
    if job.due_at is None:
        return replace(feed, state=state, job=job)
    state = health.after_crashes(state)
    rest = health.crash_backoff(state.sick)
    state = replace(state, interval=rest, reason=f"resting for {format_duration(rest)} after three crashes")
    return replace(feed, state=state, job=timing.finish(job, job, now + timedelta(seconds=rest), now))


def retry_quarantined(ctx: Context, source: Source, feed: StoredFeed) -> tuple[StoredFeed, tuple[StoredEntry, ...]]:
    """Replay the quarantined payloads that are due for a try. Returns the feed afterwards, and the entries added."""
    added: list[StoredEntry] = []
    for aside in feed.state.set_aside:
        now = ctx.clock.now()
        if aside.retry_at and aside.retry_at > now:
            continue
        # The next try is booked first, since a crash would leave no chance to.
        booked = _replace_try(ctx, feed, aside.revision, _next_try(aside, now))
        if not booked:
            break
        added += source.replay(ctx, booked, aside.revision).added
        feed = _replace_try(ctx, booked, aside.revision, None) or booked
    return feed, tuple(added)


def _next_try(aside: QuarantinedRevision, now: datetime) -> QuarantinedRevision | None:
    tries = aside.tries + 1
    retry_at = now + timedelta(seconds=health.crash_backoff(tries))
    return QuarantinedRevision(aside.revision, tries, retry_at) if tries < MAX_TRIES else None


def _replace_try(ctx: Context, feed: StoredFeed, revision: int, new: QuarantinedRevision | None) -> StoredFeed | None:
    """Book or clear a revision's next try. The next poll reads the feed whole, to see which replayed items are gone."""

    def replaced(current: StoredFeed) -> StoredFeed | None:
        kept = (new if each.revision == revision else each for each in current.state.set_aside)
        state = replace(current.state, set_aside=tuple(filter(None, kept)))
        return None if current.removed else without_validators(replace(current, state=state))

    return feeds.change(ctx, feed, replaced)
