"""The scraper's `list` and `spider` modes, which walk a site's listing pages for the addresses of articles."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial

from feedweir.errors import Cause, ParseError, PublisherError
from feedweir.fetching.policy import HostBusy
from feedweir.frontier.notice_redirects import Detour
from feedweir.model.documents import Channel
from feedweir.model.entries import Payload
from feedweir.model.scrapers import Scraper, article_matcher
from feedweir.model.values import replace
from feedweir.parsing.charsets import page_content_type
from feedweir.parsing.pages import scan_page
from feedweir.ports import Context
from feedweir.sources.scan import Guess, Scan, Sync
from feedweir.sources.website import listings, redesigns, rows, traps
from feedweir.sources.website.client import WebsiteClient
from feedweir.sources.website.listings import CachedPage, Link, Links, Listings, QueuedPage
from feedweir.store.feeds import StoredFeed
from feedweir.store.seen import page_key

_NO_LIST = "found no list of articles in {}; if it still has one, give a scraper file with list.article_selector"
_LASTING_CAUSES = (Cause.ROBOTS, Cause.BLOCKED, Cause.ADDRESS, Cause.NOT_FOUND, Cause.GONE, Cause.MEDIA)


class _RedirectRefused(Exception):
    """A spider's listing page redirects to an article, or to another site."""

    def __init__(self, links: Links) -> None:
        self.links = links


class Walk:
    """One poll's part of a round of listing pages."""

    def __init__(self, ctx: Context, feed: StoredFeed, scraper: Scraper, client: WebsiteClient, sync: Sync) -> None:
        self._ctx, self._feed, self._scraper, self._client, self._sync = ctx, feed, scraper, client, sync
        self._is_spider = scraper.mode == "spider"
        self._stored = listings.read(ctx.blobs, feed.id)
        self._before = before = listings.resume(self._stored, feed.profile.url, scraper, is_first=sync.is_first)
        self._cache, self._round, self._synced = dict(before.copies), before.round, before.synced
        visited = (self._cache[url] for url in self._round.visited if url in self._cache)
        articles = [link.url for page in visited for link in page.links.articles]
        self._listed = {page_key(url, ctx.settings) for url in articles}
        self._met_known = any(map(sync.is_known, articles))
        self._seen, self._outside = before.seen, before.outside
        self._scan = Scan(save_progress=self._save)

    def scan(self) -> Scan:
        """Read on through the round. Raises the error of the feed's own page, and HostBusy if no page was read."""
        self._visit_queue()
        if self._is_spider and not (self._round.ahead or self._round.owed or self._listed):
            patterns = ", ".join(self._scraper.spider.article_patterns)
            where = f"the {len(self._round.visited)} pages read"
            self._scan.error = _unmatched("spider.article_patterns", patterns, where)
        return replace(self._scan, response=self._client.response, has_more=bool(self._round.ahead))

    def _visit_queue(self) -> None:
        while self._round.ahead and self._client.seconds_left > 0:
            page = self._round.next_page()
            try:
                cached = self._read(page)
            except HostBusy:
                if self._client.requests == 1:
                    raise
                return
            except PublisherError as problem:
                if not page.depth:
                    raise
                self._skip(page, problem)
            else:
                self._collect(page, cached)

    def _save(self) -> None:
        cache = self._cache
        if not self._is_spider:  # A list has few pages and seldom reaches its later ones, so they outlast a round.
            cache = dict(list(cache.items())[-2 * self._scraper.list.max_pages :])
        elif not self._round.ahead:
            cache = {url: cache[url] for url in self._round.visited if url in cache}
        after = replace(
            self._before, copies=cache, round=self._round, synced=self._synced, seen=self._seen, outside=self._outside
        )
        listings.write(self._ctx.blobs, self._feed.id, self._stored, after)

    def _read(self, page: QueuedPage) -> CachedPage:
        """Fetch a listing page, and find its links unless it is unchanged."""
        old = self._cache.get(page.url)
        try:
            cached, payload = self._client.visit(page.url, old, partial(self._check_hop, page))
        except _RedirectRefused as redirect:
            return CachedPage(page.url, links=redirect.links)
        if not payload:
            return cached
        links = rows.links_in(self._ctx, payload, self._scraper)
        if not page.depth:
            links = self._read_first_page(payload, cached.url, links, old)
        return replace(cached, links=links, fetch_id=payload.fetch.fetch_id)

    def _read_first_page(self, payload: Payload, url: str, links: Links, old: CachedPage | None) -> Links:
        """Note the site's title, and return the links of the feed's own page once they have been checked."""
        if rows.is_automatic(self._scraper):
            links, outside = rows.tracked_links(self._ctx, payload, links, self._before, old, self._sync)
            self._outside = outside if links.articles else self._outside
        content_type = page_content_type(payload.fetch.content_type, self._ctx.settings.encoding)
        title = scan_page(payload.body, url, content_type).title
        self._scan.channel = Channel("website", title, site_url=self._feed.profile.url)
        if not self._is_spider:
            self._check_list(url, links, old)
        return links

    def _check_list(self, url: str, links: Links, old: CachedPage | None) -> None:
        """Raise an error if a list has no articles, and note one if it has lost its link to the next page."""
        listing = self._scraper.list
        if not links.articles and not listing.article_selector:
            raise PublisherError(Cause.SELECTOR, _NO_LIST.format(url[:200]))
        if not links.articles:
            raise _unmatched("list.article_selector", listing.article_selector, url)
        # A list that has shrunk to one page rightly has no link to the next.
        was_paged = listing.pagination_selector and old and old.links.onward
        if old and was_paged and not links.onward and len(links.articles) >= len(old.links.articles):
            self._scan.error = _unmatched("list.pagination_selector", listing.pagination_selector, url)

    def _check_hop(self, page: QueuedPage, hop: str) -> None:
        if not self._is_spider or not page.depth or hop == page.url:
            return
        if not traps.is_same_site(hop, page.url):
            raise _RedirectRefused(Links())
        if article_matcher(self._scraper.spider)(hop):
            raise _RedirectRefused(Links((Link(traps.strip_session(hop)),)))

    def _collect(self, page: QueuedPage, cached: CachedPage) -> None:
        """Add the page's articles to those found, and queue the pages that it leads to."""
        if page.depth or not self._scan.error:  # Only the copy from before a selector failed can show that again.
            self._cache.pop(page.url, None)
            self._cache[page.url] = cached
        articles, limit = cached.links.articles, self._ctx.settings.first_sync_limit
        known, reading = rows.judge(
            articles, page, self._before, self._scraper, self._sync, met_known=self._met_known, limit=limit
        )
        self._met_known |= any(known)
        if rows.is_automatic(self._scraper):
            self._seen = redesigns.remember(self._seen, articles)
        found = []
        for link, guess in zip(articles, reading.guesses, strict=True):
            key = page_key(link.url, self._ctx.settings)
            if key not in self._listed:
                self._listed.add(key)
                address = rows.address_of(link, guess, cached.url, cached.fetch_id, is_spider=self._is_spider)
                found.append(replace(address, depth=page.depth if self._is_spider else 0))
        self._scan.addresses += found
        self._synced += sum(each.guess is Guess.BACKLOG for each in found)
        onward = () if reading.is_last else self._worth_following(page, cached.links, known)
        self._round = self._round.advance(page, cached.url, onward, self._scraper, is_barren=not found)

    def _worth_following(self, page: QueuedPage, links: Links, known: Sequence[bool]) -> Sequence[str]:
        if self._is_spider:
            now = self._ctx.clock.now()
            return [url for url in links.onward if not traps.is_trap(url, now)]
        limit = self._ctx.settings.first_sync_limit
        is_full = page.initial and limit is not None and self._synced >= limit
        # Beyond a known article lie older ones. One near the top may only be pinned there.
        is_caught_up = any(known[len(known) // 2 :])
        return () if is_full or is_caught_up or not links.articles else links.onward

    def _skip(self, page: QueuedPage, problem: PublisherError) -> None:
        """Go on past a page that failed, since one broken link does not fail a site."""
        self._round = self._round.advance(page, page.url, (), self._scraper, is_barren=False)
        is_lasting = problem.cause in _LASTING_CAUSES
        # Most sites link to a page that always asks for a sign-in. A spider's next round finds the link again anyway.
        if self._is_spider and (isinstance(problem, Detour) or is_lasting):
            return
        self._round = self._round.retry_later(page, is_outage=not self._is_spider and not is_lasting)
        self._scan.warning = f"{page.url[:200]}: {problem}"


def scan_stored(ctx: Context, feed: StoredFeed, scraper: Scraper, stored: Iterable[Payload], sync: Sync) -> Scan:
    """Find the addresses in the listing pages that an unfinished poll stored."""
    before = listings.resume(listings.read(ctx.blobs, feed.id), feed.profile.url, scraper, is_first=sync.is_first)
    is_spider, found = scraper.mode == "spider", []
    for payload in stored:
        url = payload.fetch.url
        with suppress(ParseError):  # An unreadable page held no addresses to lose.
            links = rows.links_in(ctx, payload, scraper)
            page = _queued_as(url, feed, before)
            if not page.depth and rows.is_automatic(scraper):
                links, _ = rows.tracked_links(ctx, payload, links, before, before.copies.get(page.url), sync)
            _, reading = rows.judge(
                links.articles, page, before, scraper, sync, met_known=True, limit=ctx.settings.first_sync_limit
            )
            for link, guess in zip(links.articles, reading.guesses, strict=True):
                found.append(rows.address_of(link, guess, url, payload.fetch.fetch_id, is_spider=is_spider))
    return Scan(addresses=found)


def _queued_as(final_url: str, feed: StoredFeed, before: Listings) -> QueuedPage:
    """Work out how a stored page was queued, as far as that can be told from where its redirects ended."""
    url = next((url for url, cached in before.copies.items() if cached.url == final_url), final_url)
    is_syncing = any(page.initial for page in before.round.ahead if page.url == url or not page.failures)
    return QueuedPage(url, depth=0 if url == feed.profile.url else 1, initial=is_syncing)


def _unmatched(name: str, value: str | None, where: str) -> PublisherError:
    return PublisherError(Cause.SELECTOR, f"{name} ({(value or '')[:100]}) matches no link in {where[:200]}")
