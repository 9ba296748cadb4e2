"""Copies a shared body that a member has missed to its own payloads, where its next poll replays it."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial

from feedweir.errors import FetchError, NotFound
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.ports import Context
from feedweir.sharing import storage
from feedweir.sharing.model import Answer, Body, Failure
from feedweir.store import feeds, payloads
from feedweir.store.feeds import StoredFeed


def missed_by(feed: StoredFeed, taken: int, bodies: Sequence[Body]) -> list[Body]:
    """Return the bodies that came after the answer `taken`, but for the one that the feed has already."""
    return [body for body in bodies if 0 < taken < body.number and body.hash != feed.state.hash]


def copy(ctx: Context, feed: StoredFeed, key: str, body: Body, answer: Answer, content: bytes) -> str:
    """Store the body under the feed, mark it for replay, and return its fetch id. It is safe to repeat."""
    # It must sort before the payload that a poll takes as current.
    served_at = min(answer.asked_at, ctx.clock.now() - timedelta(seconds=1))
    fetch_id = payloads.new_id(feed.id, feed.job.revision, served_at, body.hash)
    payloads.put(ctx.blobs, fetch_id, feed.id, response_of(answer, content))
    feeds.change(ctx, feed, partial(_with_copy, key, body, fetch_id))
    return fetch_id


def hand_over(ctx: Context, feed: StoredFeed, key: str, bodies: Sequence[Body]) -> None:
    """Give a paused member the bodies that came before its pause and that it had yet to take, as it now leaves."""
    cursor = feed.state.share
    if feed.removed or cursor is None or cursor.key != key:
        return
    for body in missed_by(feed, cursor.taken, bodies):
        with suppress(NotFound):  # Someone deleted it, and the other members must not wait for that.
            copy(ctx, feed, key, body, *storage.get_body(ctx, key, body.number))


def response_of(answer: Answer, body: bytes) -> Response:
    assert answer.status is not None
    cut = error_of(answer.cut)
    return Response(answer.url, answer.status, answer.headers, answer.request_headers, body, answer.redirects, cut)


def error_of(failure: Failure | None) -> FetchError | None:
    return FetchError(failure.cause, failure.message) if failure else None


def _with_copy(key: str, body: Body, fetch_id: str, feed: StoredFeed) -> StoredFeed:
    """Mark the copy and move the cursor together, so that a body which kills its worker is quarantined as any other."""
    cursor = feed.state.share
    if cursor and cursor.key == key:
        cursor = replace(cursor, taken=max(cursor.taken, body.number))
    dirty = tuple(dict.fromkeys((*feed.state.dirty, fetch_id)))
    return replace(feed, state=replace(feed.state, dirty=dirty, share=cursor))
