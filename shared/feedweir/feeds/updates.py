"""Changes that a user makes to an existing feed: editing, pausing, resuming and refetching it."""

import math
from datetime import datetime

from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds import identifiers, logins
from feedweir.feeds.feed_input import FeedEdits, checked_address, merged_settings
from feedweir.jobs import tickets, timing
from feedweir.jobs.recurring import notify_listeners
from feedweir.model.feeds import Health
from feedweir.model.time import from_epoch
from feedweir.model.values import replace
from feedweir.poll.feed_state import relocate, reschedule_after_edit, retry_after_ends, set_horizon
from feedweir.ports import Context
from feedweir.scheduling import health
from feedweir.settings import Settings
from feedweir.store import feeds, hosts, secrets
from feedweir.store.feeds import StoredFeed
from feedweir.tenants import pace


def apply_edits(ctx: Context, feed: StoredFeed, edits: FeedEdits, *, paced: bool = False) -> StoredFeed:
    """Validate and store the edits, and reschedule the feed's poll if they affect it.

    With `paced`, the poll of a tenant's feed waits for its shortest interval, even if the tenant has no quota.
    """
    url, login = checked_address(ctx, edits) if edits.url is not None else (feed.profile.url, edits.login)
    replaced = None if edits.tags is None else identifiers.checked_tags(edits.tags)
    added, dropped = identifiers.checked_tags(edits.add_tags), identifiers.checked_tags(edits.remove_tags)

    def edited_tags(own: tuple[str, ...]) -> tuple[str, ...]:
        tags = (*(own if replaced is None else replaced), *added)
        return identifiers.checked_tags(tag for tag in tags if tag not in dropped)

    # Refuse before writing anything. A claim that stayed would make the new address find this feed.
    edited_tags(feed.profile.tags)
    logins.check_login(login)
    merged = merged_settings(ctx, feed.profile.settings, edits.settings)
    changed = {name: text for name, text in merged.items() if feed.profile.settings.get(name) != text}
    pace.check_settings(feed.profile.tenant_id, feed.profile.shortest_interval, changed)

    proxy = {"proxy": str(edits.settings["proxy"]).strip()} if edits.settings.get("proxy") is not None else {}
    sealed = secrets.seal_proxy(ctx.secrets, proxy)
    credentials = logins.store_login(ctx.secrets, login, url)
    with_new_secrets = replace(feed.profile, settings=sealed, credentials=credentials)
    if url != feed.profile.url and not feeds.claim_address(ctx.table, feed, url):
        secrets.discard_unused(ctx.secrets, with_new_secrets, None)
        raise InvalidInput(f"another feed is at {url} already; remove that one first", "url")
    changes = {**edits.settings, **sealed}

    def edited(current: StoredFeed) -> StoredFeed | None:
        if current.removed:
            return None
        profile = replace(
            current.profile,
            tags=edited_tags(current.profile.tags),
            settings=merged_settings(ctx, current.profile.settings, changes),
            credentials=credentials if login else current.profile.credentials,
        )
        before, current, now = current, replace(current, profile=profile), ctx.clock.now()
        if url != feed.profile.url:
            current = relocate(set_horizon(current), url, ctx.rules, same_server=False)
            current = replace(current, state=replace(health.without_failures(current.state), retry_after=None))
        if _has_new_section_scraper(ctx.for_feed(feed.profile).settings, ctx.for_feed(profile).settings):
            current = set_horizon(current)
        if url != feed.profile.url or changes.keys() & {"type", "scraper"}:
            current = replace(current, job=timing.wake(current.job, now, now)) if current.job.due_at else current
        elif changes or login:
            current = reschedule_after_edit(current, ctx.for_feed(profile).settings, ctx.registry, now)
        return pace.held_back(pace.held_to_min_interval(ctx, before, current) if paced else current, now)

    after = feeds.change(ctx, feed, edited)
    if not after:
        secrets.discard_unused(ctx.secrets, with_new_secrets, None)
        raise NotFound(f"{feed.profile.url} has just been removed")
    secrets.discard_unused(ctx.secrets, feed.profile, after.profile)
    notify_listeners(ctx, after.id)
    return after


def _has_new_section_scraper(before: Settings, after: Settings) -> bool:
    """Whether a page's sections must be read again, in a way that may bring old ones into view."""
    return before.source == after.source == "sections" and before.scraper != after.scraper


def paused(feed: StoredFeed, reason: str) -> StoredFeed:
    """Return the feed paused, with its poll job stopped. Nothing is written."""
    return replace(feed, state=health.paused(feed.state, reason), job=timing.suspend(feed.job))


def resumed(feed: StoredFeed, now: datetime) -> StoredFeed:
    """Return the feed resumed, with its poll due as soon as a Retry-After and a quota allow. Nothing is written."""
    state = health.resumed(feed.state, needs_proof=not (feed.profile.checked_at or feed.profile.push_only))
    job = timing.wake(feed.job, max(retry_after_ends(state) or now, now), now)
    return pace.held_back(replace(feed, state=state, job=job), now)


def refetch(ctx: Context, feed: StoredFeed) -> tuple[StoredFeed, datetime | None]:
    """Have the workers poll the feed as soon as its server allows. Returns the feed, and that time if it is not now."""
    now = ctx.clock.now()
    held_until = _pause_ends(ctx, feed, now)

    def due(current: StoredFeed) -> StoredFeed | None:
        if current.removed:
            return None
        if current.state.health is Health.PAUSED:
            raise InvalidInput(f"{current.profile.url} is paused; resume it, or poll it once", "feed")
        pace.check_refetch(current, now)
        job = timing.wake(current.job, now, now)
        if held_until is None:
            return replace(current, job=timing.mark_sent(job, now))
        state = replace(current.state, reason="a refetch waits for the pause that the server asked for (Retry-After)")
        return replace(current, state=state, job=timing.schedule(job, held_until, now))

    after = feeds.change(ctx, feed, due)
    if not after:
        raise NotFound(f"{feed.profile.url} has just been removed")
    if held_until is None:
        tickets.send(ctx, after.job)
    return after, held_until


def _pause_ends(ctx: Context, feed: StoredFeed, now: datetime) -> datetime | None:
    """Return the end of the pause that the server asked of this feed, or of another on its host, unless it is over."""
    throttle = hosts.read_throttles(ctx.table, now.timestamp()).get(feed.job.host or "")
    ends = (retry_after_ends(feed.state), throttle and from_epoch(math.ceil(throttle.paused_until)))
    return max((end for end in ends if end and end > now), default=None)
