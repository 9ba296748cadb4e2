"""The revive job, which finds the feed of an address that is a page, or the successor of a feed that has died."""

import logging
from collections.abc import Iterator
from datetime import datetime, timedelta

from feedweir import urls
from feedweir.discovery import revival_state
from feedweir.discovery.revival_state import Revival, Suggestion, Swap, is_lost, is_only_a_page
from feedweir.discovery.search import discover
from feedweir.discovery.successor import Verdict, judge_successor
from feedweir.errors import Cause, InvalidInput, PublisherError
from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.jobs import timing
from feedweir.model.documents import Document
from feedweir.model.feeds import Health, PausedBy
from feedweir.model.jobs import Done, Job
from feedweir.model.values import replace
from feedweir.parsing.plain_text import clip
from feedweir.poll.feed_state import relocate, set_horizon
from feedweir.ports import Context
from feedweir.scheduling import health
from feedweir.settings import FEED
from feedweir.store import feeds, seen
from feedweir.store.feeds import StoredFeed

_SECONDS_PER_SEARCH = 90
_RETRY_AFTER, _RETRY_WINDOW = timedelta(minutes=20), timedelta(days=3)  # For a site that is too busy or slow.
_MAX_KEPT = 10  # The most suggestions, and the most swaps, in a feed's history.

log = logging.getLogger(__name__)


def run(ctx: Context, job: Job) -> Done:
    given_up = job.waiting_since and ctx.clock.now() - job.waiting_since > _RETRY_WINDOW
    if not given_up and (feed := feeds.read(ctx.table, job.key)):
        revive(ctx, feed, RequestPolicy(max_wait=30))
    return Done()


def revive(ctx: Context, feed: StoredFeed, policy: RequestPolicy) -> StoredFeed | None:
    """Search for a lost feed's new address. Return the feed if it was moved there."""
    ctx = ctx.for_feed(feed.profile)
    past, now = revival_state.read(ctx.table, feed.id), ctx.clock.now()
    # A feed cannot be the successor of a sitemap or a website.
    if feed.removed or _is_paused_on_purpose(feed) or ctx.settings.source != FEED:
        return None
    if not (ctx.settings.autodiscover and is_lost(feed) and _is_search_due(past, feed, now)):
        return None
    suggestions: dict[str, Suggestion] = {}
    for url, document, verdict in _candidates(ctx, feed, policy):
        if verdict.same and feeds.claim_address(ctx.table, feed, url):
            swaps = [swap for swap in past.swaps if (swap.old_url, swap.new_url) != (feed.profile.url, url)]
            swaps.append(Swap(now, feed.profile.url, url, verdict.reason))
            revival_state.write(ctx.table, feed.id, Revival(swaps=tuple(swaps[-_MAX_KEPT:])))
            log.info("%s is now at %s: %s", feed.profile.url, url, verdict.reason, extra={"feed_id": feed.id})
            return _swap_address(ctx, feed, url)
        title = document.channel.title and clip(document.channel.title, 300)
        suggestions[url] = Suggestion(url, title, "another feed is there already" if verdict.same else verdict.reason)
    kept = tuple(suggestions.values())[:_MAX_KEPT]
    revival_state.write(ctx.table, feed.id, Revival(now, past.searches + 1, kept, past.swaps))
    return None


def _is_paused_on_purpose(feed: StoredFeed) -> bool:
    return health.paused_by(feed.state) not in (None, PausedBy.GONE)


def _is_search_due(past: Revival, feed: StoredFeed, now: datetime) -> bool:
    """Wait a day after a failed search, then two, and so on up to a month. A 410 ends the polls, so it cannot wait."""
    succeeded = feed.state.succeeded
    if past.searched_at is None or (succeeded and succeeded > past.searched_at) or feed.state.cause is Cause.GONE:
        return True
    return now - past.searched_at >= timedelta(days=min(2 ** min(past.searches - 1, 5), 30))


def _candidates(ctx: Context, feed: StoredFeed, policy: RequestPolicy) -> Iterator[tuple[str, Document, Verdict]]:
    """Yield possible new addresses, best first. The site's root is searched only if its home page gave none to take."""
    profile, is_page = feed.profile, is_only_a_page(feed)
    known, private = seen.read(ctx, feed.id).seen, ctx.settings.private
    starts = [profile.url] if is_page else [profile.channel.site_url, f"{urls.origin(profile.url)}/"]
    for start in dict.fromkeys(filter(None, starts)):
        try:
            until = ctx.clock.time() + _SECONDS_PER_SEARCH
            found = discover(ctx, urls.feed_address(start), policy, credentials=profile.credentials, until=until)
        except (PublisherError, InvalidInput):
            continue
        if not found.finished and not found.documents:
            raise HostBusy(ctx.clock.now() + _RETRY_AFTER)
        if profile.url in found.documents and feed.state.cause is not Cause.GONE:
            _poll_again(ctx, feed)
            return
        for url in (each.url for each in found.candidates if each.valid and each.url != profile.url):
            document = found.documents[url]
            if is_page:
                chosen = url == found.canonical
                yield url, document, Verdict(chosen, "it is the page's feed" if chosen else "the page has a better one")
            else:
                yield url, document, judge_successor(feed, known, url, document, ctx.clock.now(), private=private)


def _poll_again(ctx: Context, feed: StoredFeed) -> None:
    """Poll a feed that works again. Its next poll may be a day off, and its present items may be gone by then."""
    now = ctx.clock.now()

    def woken(current: StoredFeed) -> StoredFeed | None:
        return replace(current, job=timing.wake(current.job, now, now)) if current.job.due_at else None

    feeds.change(ctx, feed, woken)


def _swap_address(ctx: Context, feed: StoredFeed, url: str) -> StoredFeed | None:
    """Move the feed to `url`. The horizon is written first, or a poll there would announce every old item as new."""
    now = ctx.clock.now()

    def prepared(current: StoredFeed) -> StoredFeed | None:
        if current.removed or current.profile.url != feed.profile.url:
            return None
        return set_horizon(current)

    def moved(current: StoredFeed) -> StoredFeed | None:
        if current.removed or current.profile.url not in (feed.profile.url, url):
            return None
        current = relocate(current, url, ctx.rules, same_server=False)
        if _is_paused_on_purpose(current):
            return current
        state = replace(current.state, retry_after=None, error=None, cause=None, missing=0)
        state = health.resumed(state) if state.health is Health.PAUSED else state
        return replace(current, state=replace(state, reason="revived"), job=timing.wake(current.job, now, now))

    ready = feeds.change(ctx, feed, prepared)
    return ready and feeds.change(ctx, ready, moved)
