"""Recognising the feeds that a search found as ones that are followed already, perhaps under another address."""

from feedweir.discovery.results import Candidate, ResultWithDocuments
from feedweir.feeds.search import Catalogue
from feedweir.model.feeds import PendingMove, Profile
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.store import feeds
from feedweir.store.catalogue import fold, tenant_mark
from feedweir.store.feeds import StoredFeed

_MAX_NAMESAKES = 100  # No more feeds than this are read to find one that is moving.


def mark(ctx: Context, searched: ResultWithDocuments, asker: Profile, catalogue: Catalogue) -> ResultWithDocuments:
    """Give each candidate the id of the asking tenant's feed that is there already, if there is one."""

    def marked(candidate: Candidate) -> Candidate:
        if not candidate.valid:
            return candidate
        feed = feeds.find_by_address(ctx.table, candidate.url, asker.tenant_id)
        if not feed and not asker.credentials:  # With a login, the same address may serve another feed.
            target = searched.redirects.get(candidate.url)
            feed = feeds.find_by_address(ctx.table, target, asker.tenant_id) if target else None
            feed = feed or _moving_to(ctx, target or candidate.url, candidate.title, asker.tenant_id, catalogue)
        return replace(candidate, feed_id=feed.id if feed else None)

    return replace(searched, candidates=tuple(map(marked, searched.candidates)))


def _moving_to(
    ctx: Context, url: str, title: str | None, tenant_id: str | None, catalogue: Catalogue
) -> StoredFeed | None:
    """Find a feed that leads to `url` but has not adopted it yet. No index has such moves, so it goes by the title."""
    if not title:
        return None
    parts = [fold(title), *([tenant_mark(tenant_id)] if tenant_id else [])]
    for feed in feeds.read_many(ctx.table, sorted(catalogue.ids_with(ctx, parts))[:_MAX_NAMESAKES]):
        move = feed.state.move
        if move and move.url == url and not move.failed and not feed.removed and feed.profile.tenant_id == tenant_id:
            return feed
    return None


def best_feed(ctx: Context, searched: ResultWithDocuments) -> StoredFeed | None:
    """Return the feed that follows the best candidate already, if there is one."""
    feed = feeds.read(ctx.table, searched.best.feed_id) if searched.best and searched.best.feed_id else None
    return feed if feed and not feed.removed else None


def note_redirect(ctx: Context, feed: StoredFeed, searched: ResultWithDocuments) -> None:
    """Note where a new feed's address leads, so that it is recognised there before its first poll."""
    target = searched.redirects.get(feed.profile.url)

    def noted(current: StoredFeed) -> StoredFeed | None:
        if current.state.fetched or not target:
            return None
        return replace(current, state=replace(current.state, move=PendingMove(target)))

    feeds.change(ctx, feed, noted)
