"""Following a feed to a new address. Redirects are often mistakes, so a new address has to prove itself first."""

from feedweir.entries.documents import parse_response
from feedweir.errors import PublisherError
from feedweir.fetching import policy, responses
from feedweir.fetching.meta_refresh import fetch_feed
from feedweir.fetching.policy import LARGE_BODY
from feedweir.model.feeds import PendingMove
from feedweir.model.values import replace
from feedweir.poll.source import Findings
from feedweir.ports import Context
from feedweir.store import feeds
from feedweir.store.feeds import StoredFeed

_POLLS_TO_PROVE = 3  # A new address must serve this many valid polls in a row.
_POLLS_BEFORE_RETRY = 16  # An announced address that has failed is tried again after this many polls.


def track(ctx: Context, feed: StoredFeed, findings: Findings) -> PendingMove | None:
    """Return where the feed seems to be moving, if anywhere. A move that is `due` has claimed its address."""
    if findings.addresses:
        return None
    links = findings.document.links if findings.document else feed.profile.links
    # A parked domain serves an empty feed.
    empty = not findings.document.items if findings.document else feed.state.empty
    redirected = None
    if findings.response and not (findings.error or empty):
        redirected = responses.permanent_target(feed.profile.url, findings.response)
    announced = responses.as_feed_address(links.moved_to)
    if redirected and redirected != feed.profile.url:
        move = _count_valid_poll(feed.state.move, redirected)
    elif announced and announced not in (feed.profile.url, *feed.profile.former_urls):
        move = _try_announced(ctx, feed, announced)
    else:
        return None
    # Another feed may be at that address already; then each keeps its own.
    return replace(move, due=move.polls >= _POLLS_TO_PROVE and feeds.claim_address(ctx.table, feed, move.url))


def _try_announced(ctx: Context, feed: StoredFeed, url: str) -> PendingMove:
    last = feed.state.move if feed.state.move and feed.state.move.url == url else PendingMove(url)
    if last.rest:
        return replace(last, rest=last.rest - 1)
    # The start of a long feed is proof enough, and a worker in a batch has no room for more.
    ctx = replace(ctx, settings=replace(ctx.settings, max_body_bytes=min(ctx.settings.max_body_bytes, LARGE_BODY)))
    try:
        response = fetch_feed(ctx, url, policy.RequestPolicy(), feed.profile.credentials)
        document = parse_response(ctx, response)
    except policy.HostBusy:
        return last
    except PublisherError:
        return PendingMove(url, rest=_POLLS_BEFORE_RETRY if last.failed else 0, failed=True)
    leads_back = responses.as_feed_address(response.url) == feed.profile.url
    if leads_back or not document.items:
        return PendingMove(url, rest=_POLLS_BEFORE_RETRY, failed=True)
    return _count_valid_poll(last, url)


def _count_valid_poll(move: PendingMove | None, url: str) -> PendingMove:
    return PendingMove(url, polls=min(move.polls + 1, _POLLS_TO_PROVE) if move and move.url == url else 1)
