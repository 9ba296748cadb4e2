"""Fetching pages under robots.txt. It does not govern a feed that a user has named."""

from collections.abc import Callable, Mapping
from datetime import timedelta

from feedweir import urls
from feedweir.errors import Cause, FetchError
from feedweir.fetching import hosts
from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.fetching.requests import fetch
from feedweir.model.feeds import Credentials
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.ports import Context
from feedweir.store import robots_cache
from feedweir.store.robots_cache import CachedRobots
from feedweir.web.robots_parser import MAX_BYTES, Robots, parse_robots
from feedweir.web.wait_headers import retry_after

_CACHE_FOR, _RETRY = timedelta(days=1), timedelta(minutes=10)
_MAX_REDIRECTS = 5


def fetch_page(
    ctx: Context,
    url: str,
    policy: RequestPolicy,
    *,
    credentials: Credentials | None = None,
    headers: Mapping[str, str] | None = None,
    before_hop: Callable[[str], None] = lambda _: None,
) -> Response:
    """Fetch a page, checking every hop against its own origin's robots.txt and keeping to Crawl-delay.

    Raises FetchError with Cause.ROBOTS for a disallowed address, and Cause.NO_ROBOTS while the rules cannot be had.
    """

    def crawl_delay(hop: str) -> float:
        before_hop(hop)
        rules = rules_for(ctx, hop, policy)
        if not rules.allows(hop):
            raise FetchError(Cause.ROBOTS, f"robots.txt disallows {hop[:200]}")
        return rules.delay

    return fetch(ctx, url, policy, credentials=credentials, headers=headers, before_hop=crawl_delay)


def rules_for(ctx: Context, url: str, policy: RequestPolicy) -> Robots:
    """Return the robots.txt rules of the address's origin, fetching them again if they are over a day old."""
    hosts.check_allowed(ctx, url)
    origin, now = urls.origin(url), ctx.clock.now()
    # A proxy can answer as it likes, so what came through one holds only for its own users.
    key = f"{origin} {ctx.settings.proxy}" if ctx.settings.proxy else origin
    cached = robots_cache.read(ctx.table, key)
    longest = _CACHE_FOR + _RETRY  # Anything kept for longer was stored before the clock was put back.
    if cached is None or not now < cached.until <= now + longest:
        cached = _fetch(ctx, key, origin, policy, cached or CachedRobots(now))
        robots_cache.write(ctx.table, key, cached)
    if cached.trouble:
        raise FetchError(Cause.NO_ROBOTS, f"its robots.txt cannot be had ({cached.trouble}), so its pages must wait")
    return parse_robots(cached.body)


def _fetch(ctx: Context, key: str, origin: str, policy: RequestPolicy, last: CachedRobots) -> CachedRobots:
    """Fetch robots.txt. An unreachable server raises its own error, which says more and is not cached."""
    limits = replace(ctx.settings.limits, max_body_bytes=MAX_BYTES, max_redirects=_MAX_REDIRECTS - last.redirects)
    hops: list[str] = []
    try:
        response = fetch(ctx, last.resume_at or f"{origin}/robots.txt", policy, limits=limits, before_hop=hops.append)
    except HostBusy:
        made = len(hops) - 1
        if made:  # Starting over would spend every slot of a slow host on the first hop.
            robots_cache.write(
                ctx.table, key, CachedRobots(ctx.clock.now(), resume_at=hops[-1], redirects=last.redirects + made)
            )
        raise
    except FetchError as problem:
        if problem.cause is not Cause.REDIRECTS:  # Too many redirects count as no file (RFC 9309 §2.3.1.2).
            if last.resume_at:  # The next try may be redirected elsewhere.
                robots_cache.write(ctx.table, key, CachedRobots(ctx.clock.now()))
            raise
        return robots_cache.pack(b"", ctx.clock.now() + _CACHE_FOR)
    now, cut, found = ctx.clock.now(), response.cut, 200 <= response.status < 300
    if response.status >= 500 or response.status == 429:  # Nothing is allowed meanwhile (RFC 9309 §2.3.1.4).
        wait = min(max(timedelta(seconds=retry_after(response, now) or 0), _RETRY), _CACHE_FOR)
        return CachedRobots(now + wait, trouble=f"HTTP {response.status}")
    if found and cut and cut.cause not in (Cause.TOO_LARGE, Cause.MEDIA):
        raise cut
    body = response.body.rpartition(b"\n")[0] if cut else response.body  # Half a rule would be another rule.
    return robots_cache.pack(body if found else b"", now + _CACHE_FOR)
