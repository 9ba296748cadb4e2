"""Plans and applies what `import --sync` does to feeds that exist already."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from feedweir.feeds import identifiers, match_row, updates
from feedweir.feeds.feed_input import FeedEdits, NewFeed, merged_settings
from feedweir.feeds.logins import Login, basic_authorization
from feedweir.feeds.match_row import PauseReasons
from feedweir.jobs.recurring import notify_listeners
from feedweir.model.feeds import Profile, SyncOwnership
from feedweir.model.values import replace
from feedweir.ports import Context, Secrets, Table
from feedweir.settings import mask_setting
from feedweir.store import feeds, labels, secrets
from feedweir.store.feeds import StoredFeed

PAUSE_REASONS = PauseReasons(dropped="dropped from the synced list", listed_as_paused="paused in the synced list")


@dataclass(frozen=True, slots=True)
class SyncPlan:
    """The changes that will make a feed match its row."""

    edits: FeedEdits | None
    tags: tuple[str, ...]  # The tags that it will then have.
    changes: tuple[str, ...]  # The edits, described for the user.
    synced: SyncOwnership
    title: str | None = None  # Its new title, if it gets one.


def sync_marker(row: NewFeed, source: str | None, *, added: bool) -> SyncOwnership:
    """Return the record of which tags and settings a sync has given a feed."""
    return SyncOwnership(added=added, source=source, tags=row.tags, settings=tuple(row.settings))


def plan_sync(ctx: Context, profile: Profile, row: NewFeed, source: str | None, *, complete: bool) -> SyncPlan:
    """Plan a feed's changes without writing, or raise InvalidInput. A list that is not `complete` removes nothing."""
    before = profile.synced or SyncOwnership()
    synced = sync_marker(row, source, added=before.added)
    settings = _with_stored_proxy(ctx.secrets, profile, row.settings)
    edits = match_row.edits_for(profile, row.tags, settings, before if complete else SyncOwnership())
    if row.login and not _has_login(ctx.secrets, profile, row.login):
        edits = replace(edits or FeedEdits(), login=row.login)
    if not complete:
        synced = _union(before, synced)
    title = row.channel.title if row.channel.title != profile.channel.title and _was_never_read(profile) else None
    renaming = (f"title {title}",) if title else ()
    if edits is None:
        return SyncPlan(None, profile.tags, renaming, synced, title)
    tags = identifiers.checked_tags(tag for tag in (*profile.tags, *row.tags) if tag not in edits.remove_tags)
    changes = _describe_changes(profile, tags, merged_settings(ctx, profile.settings, edits.settings))
    if "proxy" in edits.settings and edits.settings["proxy"] == profile.settings.get("proxy"):
        # Sealing it again would take its secret's name for a password.
        edits = replace(edits, settings={name: text for name, text in edits.settings.items() if name != "proxy"})
    return SyncPlan(edits, tags, (*renaming, *changes, *(["new login"] if edits.login else [])), synced, title)


def apply_plan(ctx: Context, feed: StoredFeed, plan: SyncPlan) -> StoredFeed:
    if plan.edits:
        # This is recorded first, so that a later sync can take back whatever one that dies here has given.
        feed = _store_marker(ctx, feed, _union(feed.profile.synced or SyncOwnership(), plan.synced))
        feed = updates.apply_edits(ctx, feed, plan.edits, paced=True)
    if plan.title:
        feed = _rename(ctx, feed, plan.title)
        notify_listeners(ctx, feed.id)
    return _store_marker(ctx, feed, plan.synced)


def unlisted_feeds(
    table: Table, listed: Collection[str], tenants: Collection[str | None], source: str | None, after: str = ""
) -> Iterator[StoredFeed]:
    """Yield the feeds that a sync added for these tenants or from this source, except those with the `listed` ids."""
    names = [(labels.SYNCED_TENANT, tenant_id or "") for tenant_id in tenants]
    if source:
        names.append((labels.SYNCED_SOURCE, source))
    ids = {feed_id for name in names for feed_id in labels.ids_labelled(table, *name, None) if feed_id not in listed}
    for feed in feeds.read_many(table, sorted(feed_id for feed_id in ids if feed_id > after)):
        synced = feed.profile.synced
        if feed.removed or not synced or not synced.added:
            continue
        if feed.profile.tenant_id in tenants or synced.source == source:  # The label may be out of date.
            yield feed


def _was_never_read(profile: Profile) -> bool:
    """Whether the feed has never been read. After that its title is the publisher's, which a poll would put back."""
    return profile.channel.type == "unknown"


def _rename(ctx: Context, feed: StoredFeed, title: str) -> StoredFeed:
    def renamed(stored: StoredFeed) -> StoredFeed | None:
        if stored.removed or not _was_never_read(stored.profile):
            return None
        channel = replace(stored.profile.channel, title=title)
        return replace(stored, profile=replace(stored.profile, channel=channel))

    return feeds.change(ctx, feed, renamed) or feed


def _union(before: SyncOwnership, latest: SyncOwnership) -> SyncOwnership:
    tags, settings = dict.fromkeys((*before.tags, *latest.tags)), dict.fromkeys((*before.settings, *latest.settings))
    return replace(latest, tags=tuple(tags), settings=tuple(settings))


def _store_marker(ctx: Context, feed: StoredFeed, synced: SyncOwnership) -> StoredFeed:
    return feeds.change(ctx, feed, lambda it: replace(it, profile=replace(it.profile, synced=synced))) or feed


def _with_stored_proxy(vault: Secrets, profile: Profile, settings: Mapping[str, str]) -> Mapping[str, str]:
    """Replace a row's proxy with its stored, sealed form if it is the same proxy. An export leaves out its login."""
    stored = profile.settings.get("proxy")
    if stored and "proxy" in settings:
        scheme, _, rest = stored.partition("://")
        with suppress(KeyError):  # Its secret is gone.
            if settings["proxy"] in (f"{scheme}://{rest.rpartition('@')[2]}", secrets.unseal_proxy(vault, stored)):
                return {**settings, "proxy": stored}
    return settings


def _has_login(vault: Secrets, profile: Profile, login: Login) -> bool:
    """Whether the feed has this login already. A row's login is always the user and password in its address."""
    wanted = basic_authorization(login.basic or "")
    with suppress(KeyError):  # Its secret is gone.
        if profile.credentials:
            return secrets.read_headers(vault, profile.credentials).get("Authorization") == wanted
    return False


def _describe_changes(profile: Profile, tags: Collection[str], settings: Mapping[str, str]) -> list[str]:
    changed = {name: text for name, text in settings.items() if profile.settings.get(name) != text}
    return [
        *(f"tag {tag}" for tag in tags if tag not in profile.tags),
        *(f"untag {tag}" for tag in profile.tags if tag not in tags),
        *(f"set {name}={mask_setting(name, text)}" for name, text in changed.items()),
        *(f"unset {name}" for name in profile.settings if name not in settings),
    ]
