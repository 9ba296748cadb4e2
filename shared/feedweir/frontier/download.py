"""Gets a page's body, from a stored payload that is fresh or else from its publisher."""

from dataclasses import dataclass
from datetime import datetime

from feedweir import urls
from feedweir.errors import Cause, FetchError, InvalidInput, NotFound, PublisherError
from feedweir.fetching import budgets, robots
from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.fetching.responses import conditional_headers, safe_validator, status_error
from feedweir.frontier import notice_redirects, page_states, page_store
from feedweir.frontier.enqueue import row_key, wake_crawl
from feedweir.frontier.model import PageStatus, Row
from feedweir.model.hosts import Crawler
from feedweir.model.scrapers import Scraper
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.ports import Context
from feedweir.store import payloads
from feedweir.store.feeds import StoredFeed
from feedweir.web.wait_headers import retry_after

MAX_SLOT_WAIT = 1.0  # Seconds. It is less than a poll's, so that a page's reservation turns no poll away.


class Refused(PublisherError):
    """The publisher answered with an error. `wait` is its Retry-After, in seconds."""

    def __init__(self, error: PublisherError, wait: int | None) -> None:
        super().__init__(error.cause, str(error))
        self.wait = wait


class Interrupted(HostBusy):
    """A chain of redirects has stopped at `hop`, and should go on from there."""

    def __init__(self, busy: HostBusy, hop: str) -> None:
        super().__init__(busy.until, busy.host)
        self.hop = hop


@dataclass(frozen=True, slots=True)
class Body:
    """A page, whether it was just requested or was stored earlier."""

    response: Response
    fetched_at: datetime | None  # When the publisher last gave or confirmed it.


class _AlreadyFetched(Exception):
    """Stops a request whose redirect leads to a page that is stored and fresh."""

    def __init__(self, body: Body) -> None:
        self.body = body


def get_body(ctx: Context, row: Row, feed: StoredFeed) -> Body:
    """Return the row's page. `ctx` must have the settings of `feed`. Raises PublisherError and HostBusy."""
    stored = _stored_body(ctx, row)
    if stored and not page_states.needs_renewal(row):
        return stored
    # A row with no `fetched_at` dates from when a shared page could come through one feed's proxy.
    body = _download(ctx, row, feed, stored.response if stored and stored.fetched_at else None)
    selectors = (ctx.settings.scraper or Scraper()).article
    if notice_redirects.is_detour(row.url, body.response, selectors, ctx.clock.now(), row):
        raise notice_redirects.Detour(body.response)
    return body


def _download(ctx: Context, row: Row, feed: StoredFeed, cached: Response | None) -> Body:
    """Request the page, conditionally if `cached` has it as it was last time."""
    if row.resumed > ctx.settings.limits.max_redirects:
        raise FetchError(Cause.REDIRECTS, "too many redirects")
    try:
        url = reached = urls.feed_address(row.resume_at or row.url)
    except InvalidInput as problem:
        raise FetchError(Cause.ADDRESS, problem.reason) from None

    def stop_if_fetched(hop: str) -> None:
        """Use the stored page that a redirect leads to, if it is fresh enough for all of the row's wants."""
        nonlocal reached
        reached = hop
        target = page_store.read(ctx.table, [row_key(hop, ctx.settings, row.owner)])[0] if hop != row.url else None
        is_fresh = target and all(page_states.is_fresh(target, want, ctx.clock.now()) for want in row.wants)
        if target and is_fresh and (known := _stored_body(ctx, target)):
            raise _AlreadyFetched(known)

    credentials = feed.profile.credentials if row.owner == feed.id else None
    policy = RequestPolicy(MAX_SLOT_WAIT, crawler=Crawler.FRONTIER)
    last_headers = cached.headers if cached and row.resume_at in (None, cached.url) else {}
    headers = conditional_headers(*(safe_validator(last_headers.get(name)) for name in ("etag", "last-modified")))
    try:
        response = robots.fetch_page(
            ctx, url, policy, credentials=credentials, headers=headers, before_hop=stop_if_fetched
        )
    except _AlreadyFetched as known:
        return known.body
    except HostBusy as busy:
        raise (busy if reached == url else Interrupted(busy, reached)) from None
    now = ctx.clock.now()
    if error := status_error(response) or response.cut:
        raise Refused(error, retry_after(response, now))
    if not cached or response.status != 304:
        return Body(response, now)
    if response.url != cached.url:  # The link now leads to another page, of which we hold no copy.
        raise Interrupted(HostBusy(now), response.url)
    return Body(replace(cached, redirects=response.redirects), now)


def record_redirect(ctx: Context, row: Row, body: Body, fetch_id: str) -> None:
    """Mark the redirect's target as fetched too, so that whoever submits that address needs no request."""
    final_url = body.response.url
    key = row_key(final_url, ctx.settings, row.owner)
    if key == row.key:
        return
    host = budgets.host_of(final_url, ctx.rules)
    new = replace(row, key=key, url=final_url, host=host, parent=row.url, wants=(), unmet=(), settled=(), attempts=0)
    new = replace(new, served=row.settled)  # Those feeds' entries are under the address that was listed.

    def reached(old: Row | None) -> Row | None:
        if old and (old.lease or old.status is PageStatus.DEAD):
            return None
        target = old or new
        target = page_states.with_feed_ids(target, page_states.add_feed_ids(target.feed_ids, row.feed_ids))
        return page_states.release_lease(page_states.mark_fetched(target, fetch_id, final_url, body.fetched_at))

    target = page_store.change(ctx, key, reached, row.listed_for)
    if target and target.wants:
        wake_crawl(ctx, [target.host])


def _stored_body(ctx: Context, row: Row) -> Body | None:
    if not row.fetch_id:
        return None
    try:
        payload = payloads.get(ctx.blobs, row.fetch_id)
    except NotFound:  # Its feed's retention has removed it.
        return None
    fetch = payload.fetch
    response = Response(fetch.url, fetch.http_status, fetch.response_headers, fetch.request_headers, payload.body)
    return Body(response, row.fetched_at)
