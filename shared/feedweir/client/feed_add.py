"""Adding one feed, after checking its address or searching a page for it."""

import math
import re

from feedweir.client.feed_check import check_source, find_articles, trying_address
from feedweir.discovery import stored_searches, subscribed
from feedweir.discovery.results import (
    DiscoveryResult,
    ListOffer,
    NoFeed,
    ResultWithDocuments,
    StillSearching,
)
from feedweir.discovery.stored_searches import PendingDiscovery
from feedweir.errors import Cause, InvalidInput, PublisherError
from feedweir.feeds.feed_input import FeedEdits, NewFeed, checked_new_feed, create_profile, first_poll
from feedweir.feeds.search import Catalogue
from feedweir.fetching.policy import INTERACTIVE, HostBusy
from feedweir.jobs import tickets
from feedweir.model.feeds import Profile
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.settings import FEED
from feedweir.store import departures, feeds, secrets
from feedweir.store.feeds import StoredFeed
from feedweir.tenants import admission


def add(
    ctx: Context,
    edits: FeedEdits,
    tenant_id: str | None,
    *,
    check: bool,
    delay: float = 0,
    within: float | None = None,
    catalogue: Catalogue | None = None,
) -> tuple[StoredFeed, bool, DiscoveryResult | None]:
    """Subscribe. Return the feed, whether this call created it, and the search that led to it from a page, if any."""
    new_feed = checked_new_feed(ctx, edits, tenant_id, {})
    if existing := feeds.find_by_address(ctx.table, *new_feed.place):
        return existing, False, None
    if not check:
        return *_create(ctx, create_profile(ctx, new_feed), delay=delay), None
    is_ordinary = ctx.settings.given(new_feed.settings).source == FEED
    if is_ordinary and (earlier := _earlier_result(ctx, new_feed)):
        return earlier
    admission.check_room(ctx.table, new_feed.url, new_feed.tenant_id, new_feed.settings)
    if not is_ordinary:
        return *_create(ctx, check_source(ctx, create_profile(ctx, new_feed), within)), None
    return _discover_and_add(ctx, edits.url or "", new_feed, within, catalogue or Catalogue())


def search(
    ctx: Context, typed: str, new_feed: NewFeed, within: float | None, catalogue: Catalogue, *, subscribe: bool
) -> tuple[PendingDiscovery, ResultWithDocuments]:
    """Search for a page's feeds. This stores the new feed's secrets, which the caller must pass on or discard."""
    from feedweir.discovery import search_job

    is_bare = not re.match(r"(?i)\s*(?:\w+://|feed:)", typed)
    address = new_feed.url.removeprefix("https://") if is_bare else new_feed.url
    pending = PendingDiscovery(address, create_profile(ctx, new_feed), subscribe)
    with trying_address(ctx, pending.profile):
        searched = search_job.run_search(ctx, pending, INTERACTIVE, ctx.clock.time() + (within or math.inf))
        searched = subscribed.mark(ctx, searched, pending.profile, catalogue)
        departures.check_still_here(ctx.table, pending.profile, ctx.clock.now())
    return pending, searched


def _earlier_result(ctx: Context, new_feed: NewFeed) -> tuple[StoredFeed, bool, DiscoveryResult] | None:
    """Return the feed that this page led to before, if there is one, whatever the page declares today."""
    search_id = stored_searches.id_for(
        new_feed.url, subscribe=True, tenant_id=new_feed.tenant_id, private=bool(new_feed.login)
    )
    site = stored_searches.read(ctx.table, search_id)
    feed = feeds.read(ctx.table, site.found.feed_id) if site and site.found.feed_id else None
    return (feed, False, site.found) if site and feed and not feed.removed else None


def _discover_and_add(
    ctx: Context, typed: str, new_feed: NewFeed, within: float | None, catalogue: Catalogue
) -> tuple[StoredFeed, bool, DiscoveryResult | None]:
    from feedweir.discovery import search_job

    deadline = ctx.clock.time() + (within or math.inf)
    pending, searched = search(ctx, typed, new_feed, within, catalogue, subscribe=True)
    found = searched.report()
    if not found.finished:
        raise StillSearching(search_job.continue_in_background(ctx, pending, found))
    if found.url in found.sitemaps and not found.canonical:
        return *_create(ctx, search_job.sitemap_profile(pending, found)), None
    if not found.canonical:
        with trying_address(ctx, pending.profile):
            offer = _offer_list(ctx, replace(pending.profile, url=found.url), found, deadline)
        secrets.discard_unused(ctx.secrets, pending.profile, None)
        raise NoFeed(search_job.store_finished(ctx, pending, found) if found.candidates else found, offer)
    if known := subscribed.best_feed(ctx, searched):
        secrets.discard_unused(ctx.secrets, pending.profile, None)
        feed, created = known, False
    else:
        feed, created = _create(ctx, search_job.feed_profile(pending.profile, searched), directly=True)
    if created:
        subscribed.note_redirect(ctx, feed, searched)
        tickets.send(ctx, feed.job)
    if found.is_feed:
        return feed, created, None
    return feed, created, search_job.store_finished(ctx, pending, replace(found, feed_id=feed.id))


def _offer_list(ctx: Context, profile: Profile, found: DiscoveryResult, until: float) -> ListOffer | None:
    """Return what an automatic list would find on a page that has no feed, if it finds any in time."""
    if found.cause is not Cause.NOT_A_FEED or not ctx.for_feed(profile).settings.autodiscover:
        return None
    try:
        offer = find_articles(ctx, profile, until)
    except (PublisherError, InvalidInput, HostBusy):  # That there is no feed is still the answer.
        return None
    return offer if offer.articles else None


def _create(ctx: Context, profile: Profile, *, delay: float = 0, directly: bool = False) -> tuple[StoredFeed, bool]:
    feed, created = admission.create_feed(ctx, profile, first_poll(ctx, profile.url, delay, directly=directly))
    secrets.discard_unused(ctx.secrets, profile, feed.profile)  # Another process may have been first.
    return feed, created
