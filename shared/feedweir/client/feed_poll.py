"""Polling a feed in the user's own process, together with the work that a worker would leave to other jobs."""

import logging

from feedweir.discovery.revival_state import is_only_a_page
from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.model.entry_changes import EntryChanges
from feedweir.model.values import replace
from feedweir.poll.poll import PollResult, poll_now
from feedweir.ports import Context
from feedweir.store import entries
from feedweir.store.feeds import StoredFeed

_PAGES_SECONDS = 120  # No page is begun after this, which is enough for a first sync at a Crawl-delay of five.

log = logging.getLogger(__name__)


def poll_in_process(ctx: Context, feed: StoredFeed, *, max_wait: float | None) -> PollResult:
    """Poll a feed. If its address turns out to be a web page, find the page's feed and poll that at once."""
    polled = poll_now(ctx, feed, max_wait=max_wait)
    if not (polled.error and is_only_a_page(polled.feed)):
        return polled
    from feedweir.discovery.revival_job import revive

    try:
        found = revive(ctx, polled.feed, RequestPolicy(max_wait, in_batch=False))
    except HostBusy:
        return polled
    return poll_now(ctx, found, max_wait=max_wait) if found else polled


def fetch_found_pages(ctx: Context, polled: PollResult) -> PollResult:
    """Fetch the pages that this poll found, and add their entries to it. Other feeds' pages are left queued."""
    tally = EntryChanges(polled.feed.id)
    ctx = replace(ctx, entry_changes=tally)
    deadline, uids = ctx.clock.time() + _PAGES_SECONDS, list[str]()
    for done, key in enumerate(polled.pages):
        if (added := _fetch_when_allowed(ctx, key, deadline)) is None:
            left = len(polled.pages) - done
            log.warning('%s: pages left for "feedweir run" or the workers: %d', polled.feed.profile.url, left)
            break
        uids += added
    ours = (entry for entry in entries.read(ctx, uids) if entry.feed_id == polled.feed.id)
    return polled.including(tuple(ours), tally)


def _fetch_when_allowed(ctx: Context, key: str, deadline: float) -> list[str] | None:
    """Fetch a page once its host has a free slot. Return the new entries' uids, or None if time runs out."""
    from feedweir.frontier.visit import visit_page

    while ctx.clock.time() < deadline:
        try:
            return visit_page(ctx, key)
        except HostBusy as busy:
            if busy.until.timestamp() >= deadline:
                break
            ctx.clock.sleep(max(busy.until.timestamp() - ctx.clock.time(), 0.1))
    return None
