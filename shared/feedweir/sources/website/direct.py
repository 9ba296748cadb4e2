"""The scraper's `direct` mode, in which the feed's own page is its one entry, and is watched for changes."""

from collections.abc import Iterable
from functools import partial

from feedweir.entries import removals
from feedweir.errors import Cause, ParseError, PublisherError
from feedweir.frontier.model import is_recent
from feedweir.model.documents import Channel, Item
from feedweir.model.entries import Payload
from feedweir.model.scrapers import Selectors
from feedweir.ports import Context
from feedweir.sources.scan import Scan, Sync
from feedweir.sources.website import listings
from feedweir.sources.website.client import WebsiteClient
from feedweir.sources.website.listings import CachedPage, Listings
from feedweir.sources.website.watching.changes import PageReading
from feedweir.store.feeds import StoredFeed

_KEEPS_VERSIONS = " with versions"  # A recipe without this has no stored version yet, so its page is fetched whole.


def scan(ctx: Context, feed: StoredFeed, selectors: Selectors, client: WebsiteClient, sync: Sync) -> Scan:
    """Fetch the page, and make or edit its entry if it has changed."""
    url, before = feed.profile.url, listings.read(ctx.blobs, feed.id)
    reading = repr((url, selectors))
    recipe = reading + _KEEPS_VERSIONS
    last = before.copies.get(url) if before else None
    cached, payload = _visit(ctx, feed, client, last if before and before.recipe == recipe else None)
    result, copies = Scan(response=client.response), {url: cached}
    if payload:
        fetched = PageReading(ctx, feed, selectors, payload)
        page = fetched.extracted
        result.channel = Channel("website", page.site_title or page.item.title, site_url=cached.url)
        if page.invalid or page.unmatched:  # Read it again, since a 304 would hide the trouble.
            copies = {}
        if page.unmatched:
            result.error = PublisherError(Cause.SELECTOR, f"nothing matches {', '.join(page.unmatched)}")
        if page.invalid:
            result.warning = f"the page was skipped: {page.invalid}"
        else:
            added = fetched.ingest(
                initial=_is_initial(page.item, url, before, sync),
                is_reread=before is not None and not before.recipe.startswith(reading),
                is_unchanged=last is not None and last.hash == cached.hash,
            )
            result.added = tuple(added)
    result.save_progress = partial(listings.write, ctx.blobs, feed.id, before, Listings(recipe=recipe, copies=copies))
    return result


def scan_stored(ctx: Context, feed: StoredFeed, selectors: Selectors, stored: Iterable[Payload], sync: Sync) -> Scan:
    """Take in the pages that an unfinished poll stored, since the page may have changed back by now."""
    url, before, added = feed.profile.url, listings.read(ctx.blobs, feed.id), []
    for payload in stored:
        try:
            fetched = PageReading(ctx, feed, selectors, payload)
        except ParseError:
            continue
        if not fetched.extracted.invalid:
            added += fetched.ingest(initial=_is_initial(fetched.extracted.item, url, before, sync), is_replay=True)
    return Scan(added=tuple(added))


def _visit(
    ctx: Context, feed: StoredFeed, client: WebsiteClient, cached: CachedPage | None
) -> tuple[CachedPage, Payload | None]:
    """Request the page. Its entry is removed when it answers 410, and is back when it answers again."""
    url = feed.profile.url
    try:
        cached, payload = client.visit(url, cached)
    except PublisherError as problem:
        if problem.cause is Cause.GONE:
            removals.page_is_gone(ctx, feed.id, url)
        raise
    if payload or feed.state.cause:
        removals.page_is_back(ctx, removals.page_uid(ctx, feed.id, url))
    return cached, payload


def _is_initial(item: Item, url: str, before: Listings | None, sync: Sync) -> bool:
    """Whether the article was there before the feed had this address."""
    if before and before.were_read_at(url):
        return sync.is_first
    return not (sync.cut_off and item.published and is_recent(item.published, sync.cut_off))
