"""Changes that a user makes to an existing feed: editing, pausing and resuming it."""

from dataclasses import replace
from datetime import datetime

from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds import identifiers, logins
from feedweir.feeds.feed_input import FeedEdits, checked_address, merged_settings
from feedweir.jobs import timing
from feedweir.jobs.recurring import notify_listeners
from feedweir.poll.feed_state import relocate, reschedule_after_edit, set_horizon
from feedweir.ports import Context
from feedweir.scheduling import health
from feedweir.settings import Settings
from feedweir.store import feeds, secrets
from feedweir.store.feeds import StoredFeed
from feedweir.tenants import pace


def apply_edits(ctx: Context, feed: StoredFeed, edits: FeedEdits, *, paced: bool = False) -> StoredFeed:
    """Validate and store the edits, and reschedule the feed's poll if they affect it.

    With `paced`, the poll of a tenant's feed waits for its shortest interval, even if the tenant has no quota.
    """
    url, login = checked_address(ctx, edits) if edits.url is not None else (feed.profile.url, edits.login)
    replaced = None if edits.tags is None else identifiers.checked_tags(edits.tags)
    added, dropped = identifiers.checked_tags(edits.add_tags), identifiers.checked_tags(edits.remove_tags)
    merged = merged_settings(ctx, feed.profile.settings, edits.settings)  # Refuse before writing anything.
    changed = {name: text for name, text in merged.items() if feed.profile.settings.get(name) != text}
    pace.check_settings(feed.profile.tenant_id, feed.profile.shortest_interval, changed)
    if url != feed.profile.url and not feeds.claim_address(ctx.table, feed, url):
        raise InvalidInput(f"another feed is at {url} already; remove that one first", "url")
    credentials = logins.store_login(ctx.secrets, login, url)
    proxy = {"proxy": str(edits.settings["proxy"]).strip()} if edits.settings.get("proxy") is not None else {}
    changes = {**edits.settings, **secrets.seal_proxy(ctx.secrets, proxy)}

    def edited(current: StoredFeed) -> StoredFeed | None:
        if current.removed:
            return None
        tags = (*(current.profile.tags if replaced is None else replaced), *added)
        profile = replace(
            current.profile,
            tags=identifiers.checked_tags(tag for tag in tags if tag not in dropped),
            settings=merged_settings(ctx, current.profile.settings, changes),
            credentials=credentials if login else current.profile.credentials,
        )
        before, current, now = current, replace(current, profile=profile), ctx.clock.now()
        if url != feed.profile.url:
            current = relocate(set_horizon(current), url, ctx.rules, same_server=False)
            current = replace(current, state=replace(health.without_failures(current.state), retry_after=None))
        if _is_cut_anew(ctx.for_feed(feed.profile).settings, ctx.for_feed(profile).settings):
            current = set_horizon(current)
        if url != feed.profile.url or changes.keys() & {"type", "scraper"}:
            current = replace(current, job=timing.wake(current.job, now, now)) if current.job.due_at else current
        elif changes or login:
            current = reschedule_after_edit(current, ctx.for_feed(profile).settings, ctx.registry, now)
        return pace.held_back(pace.rested(ctx, before, current) if paced else current, now)

    if not (after := feeds.change(ctx, feed, edited)):
        raise NotFound(f"{feed.profile.url} has just been removed")
    secrets.discard_unused(ctx.secrets, feed.profile, after.profile)
    notify_listeners(ctx, after.id)
    return after


def _is_cut_anew(before: Settings, after: Settings) -> bool:
    """Whether a page's sections must be read again, in a way that may bring old ones into view."""
    return before.source == after.source == "sections" and before.scraper != after.scraper


def paused(feed: StoredFeed, reason: str) -> StoredFeed:
    """Return the feed paused, with its poll job stopped. Nothing is written."""
    return replace(feed, state=health.paused(feed.state, reason), job=timing.suspend(feed.job))


def resumed(feed: StoredFeed, now: datetime) -> StoredFeed:
    """Return the feed resumed, with its poll due as soon as its tenant's quota allows. Nothing is written."""
    return pace.held_back(replace(feed, state=health.resumed(feed.state), job=timing.wake(feed.job, now, now)), now)
