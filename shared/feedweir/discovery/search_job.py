"""The discover job, which finishes the search of a slow site and then subscribes if the user asked for that."""

from datetime import timedelta

from feedweir import urls
from feedweir.discovery import DISCOVER, stored_searches, subscribed
from feedweir.discovery.results import DiscoveryResult, ResultWithDocuments
from feedweir.discovery.search import discover
from feedweir.discovery.stored_searches import PendingDiscovery, StoredSearch
from feedweir.entries.documents import clip_channel
from feedweir.errors import Cause
from feedweir.feeds.search import Catalogue
from feedweir.fetching import budgets
from feedweir.fetching.policy import RequestPolicy
from feedweir.jobs import changes, timing
from feedweir.model.feeds import Profile
from feedweir.model.jobs import POLL, Again, Done, Job
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.store import feeds, secrets
from feedweir.tenants import admission
from feedweir.tenants.values import QuotaExceeded

_SECONDS_PER_RUN, _MAX_RUNS = 120, 4
_FIRST_BACKOFF = timedelta(minutes=1)  # It doubles after each run.
_POLICY = RequestPolicy(max_wait=15)


def run_search(ctx: Context, pending: PendingDiscovery, policy: RequestPolicy, until: float) -> ResultWithDocuments:
    """Run the search with the settings and credentials of the feed that it may create."""
    ctx = replace(ctx, settings=ctx.settings.given(pending.profile.settings))
    feed_only = pending.subscribe and not ctx.settings.autodiscover
    credentials = pending.profile.credentials
    return discover(ctx, pending.typed, policy, credentials=credentials, until=until, feed_only=feed_only)


def feed_profile(profile: Profile, searched: ResultWithDocuments) -> Profile:
    assert searched.canonical
    channel = clip_channel(searched.documents[searched.canonical].channel)
    return replace(profile, url=searched.canonical, channel=channel, checked_at=profile.added_at)


def sitemap_profile(pending: PendingDiscovery, found: DiscoveryResult) -> Profile:
    profile = pending.profile
    return replace(
        profile, url=found.url, settings={**profile.settings, "type": "sitemap"}, checked_at=profile.added_at
    )


def _search_id(pending: PendingDiscovery) -> str:
    profile, subscribe = pending.profile, pending.subscribe
    private = profile.credentials is not None
    return stored_searches.id_for(profile.url, subscribe=subscribe, tenant_id=profile.tenant_id, private=private)


def continue_in_background(ctx: Context, pending: PendingDiscovery, so_far: DiscoveryResult) -> DiscoveryResult:
    """Leave an unfinished search, and its secrets, to the job. If the same search is under way, that one goes on."""
    search_id = _search_id(pending)
    stored_searches.note_asker(ctx.table, search_id, pending.profile.tenant_id, ctx.clock.now())
    earlier = stored_searches.read(ctx.table, search_id)
    if earlier and earlier.errand:
        secrets.discard_unused(ctx.secrets, pending.profile, earlier.errand.profile)
        found = earlier.found
    else:
        search = StoredSearch(so_far, pending, tenant_id=pending.profile.tenant_id)
        found = stored_searches.write(ctx.table, search_id, search, ctx.clock.now())
    changes.wake(ctx, DISCOVER, search_id, host=budgets.host_of(so_far.url, ctx.rules))
    return found


def store_finished(ctx: Context, pending: PendingDiscovery, found: DiscoveryResult) -> DiscoveryResult:
    """Store a finished search. This also ends the job's work on the same search."""
    search_id = _search_id(pending)
    stored_searches.note_asker(ctx.table, search_id, pending.profile.tenant_id, ctx.clock.now())
    earlier = stored_searches.read(ctx.table, search_id)
    search = StoredSearch(found, tenant_id=pending.profile.tenant_id)
    found = stored_searches.write(ctx.table, search_id, search, ctx.clock.now())
    if earlier and earlier.errand:
        feed = feeds.read(ctx.table, found.feed_id) if found.feed_id else None
        secrets.discard_unused(ctx.secrets, earlier.errand.profile, feed.profile if feed else None)
    return found


def run(ctx: Context, job: Job) -> Again | Done:
    stored = stored_searches.read(ctx.table, job.key)
    if not stored or not stored.errand:
        return Done()
    pending = stored.errand
    searched, now = run_search(ctx, pending, _POLICY, ctx.clock.time() + _SECONDS_PER_RUN), ctx.clock.now()
    searched = subscribed.mark(ctx, searched, pending.profile, Catalogue())
    latest = stored_searches.read(ctx.table, job.key)
    if not latest or latest.errand != pending:  # Someone else finished it.
        return Done()
    found = replace(searched.report(), finished=True)
    if not searched.finished and stored.runs + 1 < _MAX_RUNS:
        stored_searches.write(ctx.table, job.key, replace(stored, found=searched.report(), runs=stored.runs + 1), now)
        return Again(now + _FIRST_BACKOFF * 2**stored.runs)
    if not searched.finished and not found.canonical:
        found = replace(found, error=f"{urls.origin(found.url)} stayed too slow or too busy", cause=Cause.TIMEOUT)
    if pending.subscribe and (known := subscribed.best_feed(ctx, searched)):
        found = replace(found, feed_id=known.id)
    elif pending.subscribe and (found.canonical or found.url in found.sitemaps):
        host = budgets.host_of(found.canonical or found.url, ctx.rules)
        profile = feed_profile(pending.profile, searched) if found.canonical else sitemap_profile(pending, found)
        try:
            feed, _ = admission.create_feed(
                ctx, profile, lambda new: timing.schedule(Job(POLL, new, host=host), now, now)
            )
            found = replace(found, feed_id=feed.id)
        except QuotaExceeded as refusal:
            found = replace(found, error=str(refusal))
    store_finished(ctx, pending, found)
    return Done()
