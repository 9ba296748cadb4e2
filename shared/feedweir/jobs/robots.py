"""Requests for pages, which robots.txt governs. A feed that a user has named is fetched without asking."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from feedweir import urls
from feedweir.errors import Cause, FetchError
from feedweir.jobs import hosts
from feedweir.jobs.hosts import HostBusy, Manners
from feedweir.model.web import Request, Response
from feedweir.ports import Context
from feedweir.store import robots
from feedweir.store.robots import Cached
from feedweir.web.robots import MAX_BYTES, Robots, robots_in
from feedweir.web.waits import retry_after

_KEPT, _RETRY = timedelta(days=1), timedelta(minutes=10)
_MOST_REDIRECTS = 5


def request(
    ctx: Context, wanted: Request, manners: Manners, before_hop: Callable[[str], None] = lambda _: None
) -> Response:
    """`hosts.request`, with every hop allowed by its own origin's rules, and Crawl-delay kept.

    Raises FetchError with Cause.ROBOTS for a disallowed address, and Cause.NO_ROBOTS while the rules cannot be had.
    """

    def delay_for(url: str) -> float:
        before_hop(url)
        rules = rules_for(ctx, replace(wanted, url=url), manners)
        if not rules.allows(url):
            raise FetchError(Cause.ROBOTS, f"robots.txt disallows {url[:200]}")
        return rules.delay

    return hosts.request(ctx, wanted, manners, delay_for)


def rules_for(ctx: Context, wanted: Request, manners: Manners) -> Robots:
    """Those of the request's origin, fetched with its proxy, user agent and timeouts if they are over a day old."""
    origin, now = urls.origin(wanted.url), ctx.clock.now()
    cached = robots.read(ctx.table, origin)
    longest = _KEPT + _RETRY  # what is kept for longer was stored before the clock was put back
    if cached is None or not now < cached.until <= now + longest:
        robots.write(ctx.table, origin, cached := _fetch(ctx, wanted, origin, manners, cached or Cached(now)))
    if cached.trouble:
        raise FetchError(Cause.NO_ROBOTS, f"its robots.txt cannot be had ({cached.trouble}), so its pages must wait")
    return robots_in(cached.body)


def _fetch(ctx: Context, wanted: Request, origin: str, manners: Manners, last: Cached) -> Cached:
    """A server that cannot be reached raises its own error, which says more and is not remembered."""
    limits = replace(wanted.limits, max_body_bytes=MAX_BYTES, max_redirects=_MOST_REDIRECTS - last.redirects)
    asking = Request(last.resume_at or f"{origin}/robots.txt", limits, user_agent=wanted.user_agent, proxy=wanted.proxy)
    hops: list[str] = []

    def noted(hop: str) -> float:
        hops.append(hop)
        return 0

    try:
        response = hosts.request(ctx, asking, manners, noted)
    except HostBusy:
        if made := len(hops) - 1:  # starting over would spend each turn of a slow host on the first hop
            robots.write(
                ctx.table, origin, Cached(ctx.clock.now(), resume_at=hops[-1], redirects=last.redirects + made)
            )
        raise
    except FetchError as problem:
        if problem.cause is not Cause.REDIRECTS:  # §2.3.1.2
            if last.resume_at:  # the next try may be led elsewhere
                robots.write(ctx.table, origin, Cached(ctx.clock.now()))
            raise
        return robots.holding(b"", ctx.clock.now() + _KEPT)
    now, cut, found = ctx.clock.now(), response.cut, 200 <= response.status < 300
    asked = retry_after(response, now)
    if response.status == 429:
        hosts.slow_down(ctx, response.url, asked)
    if response.status >= 500 or response.status == 429:  # §2.3.1.4
        wait = min(max(timedelta(seconds=asked or 0), _RETRY), _KEPT)
        return Cached(now + wait, trouble=f"HTTP {response.status}")
    if found and cut and cut.cause not in (Cause.TOO_LARGE, Cause.MEDIA):
        raise cut
    body = response.body.rpartition(b"\n")[0] if cut else response.body  # half a rule would be another rule
    return robots.holding(body if found else b"", now + _KEPT)
