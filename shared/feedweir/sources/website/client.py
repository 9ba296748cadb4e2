"""Requests a website's own pages: conditionally, within robots.txt, and storing each before it is read."""

from collections.abc import Callable
from functools import partial

from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.fetching.responses import body_hash, conditional_headers, response_error, safe_validator
from feedweir.fetching.robots import fetch_page
from feedweir.frontier import notice_redirects
from feedweir.model.entries import Payload
from feedweir.model.scrapers import Scraper
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.poll.superseded import Superseded, ensure_same_address, is_superseded
from feedweir.ports import Context
from feedweir.sources.website.listings import CachedPage
from feedweir.store import payloads
from feedweir.store.feeds import StoredFeed

_MAX_SECONDS = 100  # After this, a poll starts no further request.


class WebsiteClient:
    """Makes the requests of one poll."""

    def __init__(self, ctx: Context, feed: StoredFeed, policy: RequestPolicy) -> None:
        self._ctx, self._feed, self._policy = ctx, feed, policy
        self._deadline = ctx.clock.time() + _MAX_SECONDS
        self.requests = 0
        self.response: Response | None = None  # The latest from the feed's own address.

    @property
    def seconds_left(self) -> float:
        return self._deadline - self._ctx.clock.time()

    def visit(
        self, url: str, cached: CachedPage | None, before_hop: Callable[[str], None] = lambda _: None
    ) -> tuple[CachedPage, Payload | None]:
        """Return what to cache, and the payload if it is new. Raises PublisherError, HostBusy and Superseded."""
        ctx, feed = self._ctx, self._feed
        try:
            response = self._request(url, cached, before_hop)
        finally:
            current = ensure_same_address(ctx, feed)
        if url == feed.profile.url:
            self.response = response
        error, digest = response_error(response), body_hash(response.body)
        etag, modified = (safe_validator(response.headers.get(name)) for name in ("etag", "last-modified"))
        if cached and not error and response.status == 304:
            return replace(cached, etag=etag or cached.etag, modified=modified or cached.modified), None
        if cached and not error and (digest, response.url) == (cached.hash, cached.url):
            return replace(cached, etag=etag, modified=modified), None
        if not error and self._is_detour(url, response):
            raise notice_redirects.Detour(response)  # It is not stored, or a replay would take it for the page.
        fetch_id = payloads.new_id(feed.id, feed.job.revision, ctx.clock.now())
        payload = payloads.put(ctx.blobs, fetch_id, feed.id, response) if response.body or not error else None
        if is_superseded(feed, current):  # The new scraper reads the stored page, whose articles may leave it soon.
            raise Superseded
        if problem := error or response.cut:  # Half a list would make its other half news later.
            raise problem
        return CachedPage(response.url, etag, modified, digest), payload

    def _is_detour(self, url: str, response: Response) -> bool:
        """Whether the request ended at a notice. A listing has little text, so only the address can tell."""
        scraper = self._ctx.settings.scraper or Scraper()
        if scraper.mode != "direct":
            return notice_redirects.is_temporary(response) and notice_redirects.names_a_notice(url, response.url)
        return notice_redirects.is_detour(url, response, scraper.article, self._ctx.clock.now())

    def _request(self, url: str, cached: CachedPage | None, before_hop: Callable[[str], None]) -> Response:
        headers = conditional_headers(cached.etag, cached.modified) if cached else {}
        credentials = self._feed.profile.credentials
        request = partial(fetch_page, self._ctx, url, credentials=credentials, headers=headers, before_hop=before_hop)
        try:
            # The dispatcher's pacing, and a forced poll's exemption from it, hold for one request and not for twenty.
            return request(RequestPolicy(max(self.seconds_left, 0), in_batch=self._policy.in_batch))
        except HostBusy:
            if self.requests or self._policy.max_wait is not None:
                raise
            return request(self._policy)
        finally:
            self.requests += 1
