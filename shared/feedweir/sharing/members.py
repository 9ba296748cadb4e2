"""Finds the feeds that share a request, and tells them of a new body. The address claims are the only list of them."""

from functools import partial

from feedweir.errors import Cause
from feedweir.model.feeds import Health, ShareCursor
from feedweir.model.values import replace
from feedweir.poll.feed_state import bring_poll_forward, with_share
from feedweir.ports import Context
from feedweir.sharing.keys import share_key
from feedweir.sharing.model import Body
from feedweir.store import feeds
from feedweir.store.feeds import StoredFeed


def find(ctx: Context, url: str, key: str) -> list[StoredFeed]:
    """Return the feeds that have this share key, paused ones included. `ctx` may have any feed's settings."""
    store = ctx.for_store()
    found = feeds.read_many(ctx.table, feeds.ids_by_address(ctx.table, url))
    return [feed for feed in found if share_key(feed.profile, store.for_feed(feed.profile).settings) == key]


def has_others(ctx: Context, feed: StoredFeed, key: str) -> bool:
    if not set(feeds.ids_by_address(ctx.table, feed.profile.url)) - {feed.id}:
        return False
    return any(other.id != feed.id for other in find(ctx, feed.profile.url, key))


def is_active(feed: StoredFeed) -> bool:
    return not feed.removed and feed.state.health is not Health.PAUSED


def taken_by(feed: StoredFeed, key: str) -> int:
    """Return the number of the last answer that the feed took, or 0 if it has not joined."""
    cursor = feed.state.share
    return cursor.taken if cursor and cursor.key == key else 0


def tell(
    ctx: Context, found: list[StoredFeed], key: str, number: int, body: Body | None, asker: str | None
) -> list[int]:
    """Enrol every active member from the answer `number` on, and make those that lack its body due.

    Returns how far each has read. A paused one leaves, so that no more is kept for it, and joins again when resumed.
    """

    def told(feed: StoredFeed) -> StoredFeed:
        if not is_active(feed):
            return with_share(feed, None)
        joined = feed.state.share if taken_by(feed, key) else None
        cursor = joined or ShareCursor(key, number - 1, apart=True)
        if body is None or feed.id == asker or feed.state.hash == body.hash:
            return with_share(feed, cursor)
        feed = with_share(feed, replace(cursor, owed=number))
        is_resting = feed.state.cause is Cause.CRASH
        return feed if is_resting else bring_poll_forward(feed, ctx.clock.now())

    changed = map(partial(feeds.change, ctx, edit=told), found)
    return [taken_by(feed, key) for feed in changed if feed and is_active(feed)]
