"""The source for a sitemap or an index of sitemaps. An index is read in rounds, and a round may take several polls."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import partial

from feedweir import urls
from feedweir.errors import Cause, ParseError, PublisherError
from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.fetching.responses import body_hash, response_error, safe_validator
from feedweir.frontier.model import PageOrigin, is_recent
from feedweir.model.documents import Channel
from feedweir.model.entries import Payload
from feedweir.model.feeds import Profile
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.parsing.sitemaps import Sitemap, SitemapEntry
from feedweir.poll.superseded import ensure_current
from feedweir.ports import Context
from feedweir.sources import packed_record
from feedweir.sources.address_source import AddressSource
from feedweir.sources.scan import MAX_PROBABLY_NEW, Address, Guess, Scan, Sync
from feedweir.sources.sitemap.client import SitemapClient
from feedweir.sources.sitemap.tree import MAX_DEPTH, MAX_SITEMAPS, LastRead, Node, Tree, children_of, may_have_changed
from feedweir.store import payloads
from feedweir.store.feeds import StoredFeed

_MAX_REQUESTS, _MAX_SECONDS, _MAX_ADDRESSES = 50, 45, 100_000  # Past any of these, a poll begins no further sitemap.
_RECORD = "sitemaps"


class SitemapSource(AddressSource):
    def check(self, ctx: Context, profile: Profile, policy: RequestPolicy) -> Profile:
        return replace(profile, url=SitemapClient(ctx, profile.url, profile.credentials, policy).address_to_follow())

    def scan(self, ctx: Context, feed: StoredFeed, policy: RequestPolicy, sync: Sync) -> Scan:
        return _Walk(ctx, feed, policy, sync).scan()

    def scan_stored(self, ctx: Context, feed: StoredFeed, stored: Iterable[Payload], sync: Sync) -> Scan:
        return _Walk(ctx, feed, RequestPolicy(_MAX_SECONDS, in_batch=False), sync).scan_stored(stored)

    def is_partial(self, feed: StoredFeed, payload: Payload) -> bool:
        return payload.fetch.url != feed.profile.url


SOURCE = SitemapSource()


class _Walk:
    """One poll's breadth-first walk of the tree of sitemaps, from where the last poll stopped."""

    def __init__(self, ctx: Context, feed: StoredFeed, policy: RequestPolicy, sync: Sync) -> None:
        self._ctx, self._feed, self._sync = ctx, feed, sync
        self._client = SitemapClient(ctx, feed.profile.url, feed.profile.credentials, policy)
        self._record = packed_record.read(ctx, feed.id, _RECORD, Tree())
        self._before = before = self._record.value.for_sync(sync.began, sync.last_success)
        self._read, self._met, self._undated = dict(before.read), {*before.met, feed.profile.url}, before.undated
        self._root = Node(feed.profile.url, is_backlog=True, cut_off=sync.cut_off or sync.began)
        self._queue = deque(before.ahead or [self._root])
        self._sites = {urls.host_key(feed.profile.url)}
        self._scan = Scan(save_progress=self._save)
        self._failures: list[PublisherError] = []
        self._warnings: list[str] = []

    def scan(self) -> Scan:
        try:
            self._visit_queue()
        except PublisherError as problem:
            return Scan(response=self._scan.response, error=problem)
        # The poll fails only if nothing that the index leads to could be read.
        all_failed = len(self._failures) == len(self._met) - 1 or not self._has_read_a_leaf()
        if self._failures and all_failed and not self._queue:
            self._scan.error = self._failures[0]
        return replace(self._scan, warning="; ".join(self._warnings[:5]) or None, has_more=bool(self._queue))

    def scan_stored(self, stored: Iterable[Payload]) -> Scan:
        for payload in stored:
            fetch = payload.fetch
            if fetch.truncated:
                continue
            response = Response(fetch.url, fetch.http_status, fetch.response_headers, {}, payload.body)
            with suppress(PublisherError):  # An unreadable sitemap held no addresses to lose.
                self._collect(self._before.node_at(fetch.url, self._root), self._client.parse(response), fetch.fetch_id)
                if fetch.url == self._root.url:
                    self._scan.sitemaps.append(fetch.url)
        return self._scan

    def _visit_queue(self) -> None:
        """Read the queue's sitemaps within the poll's limits. Only the error of the feed's own address is raised."""
        deadline, requests = self._ctx.clock.time() + _MAX_SECONDS, 0
        while self._queue and requests < _MAX_REQUESTS and len(self._scan.addresses) < _MAX_ADDRESSES:
            if requests and self._ctx.clock.time() > deadline:
                return
            node = self._queue[0]
            try:
                if self._is_due(node):
                    self._visit(node)
                    requests += 1
            except HostBusy:
                if requests:
                    return
                raise
            except PublisherError as problem:
                if not node.depth:
                    raise
                requests += 1
                self._failures.append(PublisherError(problem.cause, f"{node.url}: {problem}"))
                self._warnings.append(str(self._failures[-1]))
            self._queue.popleft()
            self._enqueue_children(node)

    def _save(self) -> None:
        if self._queue:
            tree = Tree(self._before.began, self._read, tuple(self._queue), frozenset(self._met), self._undated)
        else:
            still_listed = {url: each for url, each in self._read.items() if url in self._met}
            tree = Tree(self._before.began, still_listed, undated=self._undated)
        packed_record.write(self._ctx, self._feed.id, _RECORD, self._record, tree)

    def _has_read_a_leaf(self) -> bool:
        """Whether any sitemap that is not an index has been read."""
        return any(not read.children for read in self._read.values())

    def _last_read(self, node: Node) -> LastRead:
        return self._read.get(node.url, LastRead())

    def _is_due(self, node: Node) -> bool:
        if node.url in self._read:
            return may_have_changed(node, self._read[node.url], self._ctx.clock.now())
        if node.cut_off and not node.is_backlog:  # The index has gained it.
            return True
        is_in_window = is_recent(node.modified, self._cut_off(node) - self._sync.window)
        # One sitemap is read however old it is, to learn whether the site dates its addresses.
        return self._undated or is_in_window or not self._has_read_a_leaf()

    def _cut_off(self, node: Node) -> datetime:
        cut_off = self._last_read(node).cut_off or node.cut_off or self._sync.cut_off or self._sync.began
        return min(cut_off, self._ctx.clock.now())  # The clock may have been put back.

    def _enqueue_children(self, node: Node) -> None:
        for child in self._last_read(node).children:
            if child.url in self._met:
                continue
            if node.depth >= MAX_DEPTH or len(self._met) > MAX_SITEMAPS:
                self._warnings.append(f"over {MAX_DEPTH} levels or {MAX_SITEMAPS:,} sitemaps: the rest are not read")
                return
            self._met.add(child.url)
            self._queue.append(child._replace(depth=node.depth + 1))

    def _visit(self, node: Node) -> None:
        """Fetch one sitemap. If it has changed, store it and then collect its addresses."""
        ctx, last, now = self._ctx, self._last_read(node), self._ctx.clock.now()
        try:
            response = self._client.get(node.url, last.etag, last.last_modified)
        finally:
            ensure_current(ctx, self._feed)
        if not node.depth:
            self._scan.response = response
            self._sites.add(urls.host_key(response.url))
        if error := response_error(response):
            raise error
        etag, modified = (safe_validator(response.headers.get(name)) for name in ("etag", "last-modified"))
        if response.status == 304 or body_hash(response.body) == last.hash:
            self._read[node.url] = last._replace(
                modified=node.modified,
                etag=etag or last.etag,
                last_modified=modified or last.last_modified,
                cut_off=now if node.modified else last.cut_off,  # An undated one would cost a write at every poll.
            )
            return
        fetch_id = payloads.new_id(self._feed.id, self._feed.job.revision, ctx.clock.now())
        payloads.put(ctx.blobs, fetch_id, self._feed.id, response)
        try:
            sitemap = self._client.parse(response)
        except ParseError as problem:
            if node.depth or problem.cause is not Cause.NOT_A_FEED or last.hash:
                raise
            # The site's own address was added unchecked. It keeps no validators, since the sitemaps may move.
            found = self._client.sitemaps_in_robots(node.url) or [self._client.probe_usual_paths(problem)]
            children = children_of(node, last, map(SitemapEntry, found))
            cut_off = last.cut_off if children == last.children else now
            self._read[node.url] = LastRead(children=children, cut_off=cut_off)
            return
        children = self._collect(node, sitemap, fetch_id)
        if response.cut and response.cut.cause is not Cause.TOO_LARGE:  # Asking again may bring the rest.
            children = tuple(dict.fromkeys((*children, *last.children)))
            self._read[node.url] = LastRead(children=children, cut_off=last.cut_off)
        else:
            self._read[node.url] = LastRead(node.modified, etag, modified, body_hash(response.body), children, now)
            self._scan.sitemaps.append(node.url)

    def _collect(self, node: Node, sitemap: Sitemap, fetch_id: str) -> tuple[Node, ...]:
        """Add the sitemap's addresses to those found, and return its children."""
        if sitemap.warning:
            self._warnings.append(f"{node.url}: {sitemap.warning}")
        if sitemap.title and not self._scan.channel:
            self._scan.channel = Channel(title=sitemap.title, language=sitemap.language)
        if sitemap.is_index:
            return self._children(node, sitemap.listed)
        listed = self._own_addresses(node, sitemap)
        if listed and not any(each.modified or each.published for each in listed):
            self._undated = True
        now, guess, cut_off = self._ctx.clock.now(), self._guess_age(node, listed), self._cut_off(node)
        address = partial(Address, origin=PageOrigin.SITEMAP, parent=node.url, guess=guess, cut_off=cut_off)
        for each in listed:
            date = max((min(date, now) for date in (each.modified, each.published) if date), default=None)
            found = address(
                each.url, date=date, title=each.title, published=each.published, listing=each.title and fetch_id
            )
            self._scan.addresses.append(found)
        return self._children(node, sitemap.nested)

    def _children(self, node: Node, listed: tuple[SitemapEntry, ...]) -> tuple[Node, ...]:
        """Return an index's children. They may be anywhere, as in a bucket, but speak only for the index's site."""
        children = children_of(node, self._last_read(node), listed)
        if node.url.endswith("/robots.txt") and not node.site:
            return children
        final_url = self._scan.response.url if self._scan.response and not node.depth else node.url
        site = node.site or urls.host_key(final_url)
        return tuple(child._replace(site=None if urls.host_key(child.url) == site else site) for child in children)

    def _guess_age(self, node: Node, listed: list[SitemapEntry]) -> Guess:
        if not node.is_backlog or self._last_read(node).cut_off:
            return Guess.NEW
        if not self._sync.cut_off:
            return Guess.BACKLOG
        # A sitemap has no order. One that adds only a few addresses to known ones is the old one under a new name.
        known = [self._sync.is_known(each.url) for each in listed]
        return Guess.PROBABLY_NEW if any(known) and known.count(False) <= MAX_PROBABLY_NEW else Guess.BACKLOG

    def _own_addresses(self, node: Node, sitemap: Sitemap) -> list[SitemapEntry]:
        """Return the addresses that the sitemap may speak for.

        Those are its own site's, and those of a site whose robots.txt names it (sitemaps.org, "Cross Submits").
        """
        sites = self._sites | {node.site or urls.host_key(node.url)}
        own = [each for each in sitemap.listed if urls.host_key(each.url) in sites]
        if sitemap.listed and not own:
            other = sitemap.listed[0].url
            with suppress(PublisherError):
                # Any site's robots.txt names its own sitemaps, which does not vouch for an index that lists them.
                vouchable = {self._feed.profile.url} if node.site else {node.url, self._feed.profile.url}
                if vouchable & set(self._client.sitemaps_in_robots(other)):
                    own = [each for each in sitemap.listed if urls.host_key(each.url) == urls.host_key(other)]
        foreign = len(sitemap.listed) - len(own)
        if foreign:
            self._warnings.append(f"{node.url}: addresses of other sites are ignored: {foreign}")
        return own
