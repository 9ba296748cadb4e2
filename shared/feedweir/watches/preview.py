"""Tries a query on a tenant's newest entries. It reads the entries themselves, so it needs no search index."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from feedweir.ports import Context, Table
from feedweir.queries.fields import words_of
from feedweir.queries.matcher import matches
from feedweir.queries.parser import parse
from feedweir.queries.tokens import hint_for
from feedweir.store import entries, entry_listings, feeds
from feedweir.store.entries import StoredEntry
from feedweir.store.labels import ids_labelled
from feedweir.store.token_masks import Masks
from feedweir.watches.values import WatchMatch, WatchPreview, WatchStory

MAX_ENTRIES = 1000
MAX_SECONDS = 10
MAX_LISTED = 10
_MAX_FEEDS = 100  # So many feeds are sampled for a warning.
_BATCH = 50

StoryIds = Callable[[Table, Sequence[str]], Mapping[str, str]]
"""Gives the story of each of these entries that is in one."""


def preview(ctx: Context, query: str, tenant_id: str | None, story_ids: StoryIds) -> WatchPreview:
    tree, masks = parse(query), Masks(ctx.table)
    examined, since, found = 0, None, []
    for entry in _newest_entries(ctx, tenant_id):
        examined, since = examined + 1, entry.first_seen
        if matches(tree, words_of(entry)):
            found.append(_match(entry, masks))
    hint = None if found else hint_for(query)
    warnings = () if examined else _warn_if_no_feeds(ctx.table, tenant_id)
    story_of = story_ids(ctx.table, [match.entry_uid for match in found]) if ctx.settings.stories else {}
    return WatchPreview(
        examined=examined,
        since=since,
        matched=len(found),
        matches=tuple(found[:MAX_LISTED]),
        stories=_largest_stories(found, story_of),
        stories_on=ctx.settings.stories,
        warnings=(*warnings, hint) if hint else warnings,
    )


def _largest_stories(newest_first: Sequence[WatchMatch], story_of: Mapping[str, str]) -> tuple[WatchStory, ...]:
    groups: dict[str, list[WatchMatch]] = {}
    for match in newest_first:
        if match.entry_uid in story_of:
            groups.setdefault(story_of[match.entry_uid], []).append(match)
    stories = [WatchStory(story_id=key, title=group[-1].title, matched=len(group)) for key, group in groups.items()]
    return tuple(sorted(stories, key=lambda story: -story.matched)[:MAX_LISTED])


def _newest_entries(ctx: Context, tenant_id: str | None) -> Iterator[StoredEntry]:
    deadline = ctx.clock.time() + MAX_SECONDS
    uids = islice(_newest_uids(ctx.table, tenant_id), MAX_ENTRIES)
    while batch := [entries.key_of(uid) for uid in islice(uids, _BATCH)]:
        for record in ctx.table.get(batch):
            if ctx.clock.time() > deadline:
                return
            if record and record.data.get("tenant_id") == tenant_id and not entries.is_removed(record):
                yield entries.from_record(ctx.blobs, record)


def _newest_uids(table: Table, tenant_id: str | None) -> Iterator[str]:
    if tenant_id:
        return map(entries.uid_at, entry_listings.merged(table, ids_labelled(table, "tenant", tenant_id)))
    return entries.uids(table)


def _warn_if_no_feeds(table: Table, tenant_id: str | None) -> tuple[str, ...]:
    listing = ids_labelled(table, "tenant", tenant_id) if tenant_id else feeds.ids(table)
    feed_ids = list(islice(listing, _MAX_FEEDS + 1))
    if any(not feed.removed and feed.profile.tenant_id == tenant_id for feed in feeds.read_many(table, feed_ids)):
        return ()
    if tenant_id:
        return (f"tenant {tenant_id!r} has no feeds yet, so this covers none",)
    if feed_ids:
        which = "every feed" if len(feed_ids) <= _MAX_FEEDS else f"each of {len(feed_ids)} feeds sampled"
        return (f"{which} has a tenant, and a watch with no tenant covers only the feeds that have none",)
    return ("there are no feeds yet, so this covers none",)


def _match(entry: StoredEntry, masks: Masks) -> WatchMatch:
    """Show an entry as its alert would, without a private feed's tokens."""
    article, hide = entry.article, masks.hider([entry.feed_id])
    return WatchMatch(
        entry_uid=entry.uid,
        feed_id=entry.feed_id,
        feed_title=entry.feed_title and hide(entry.feed_title),
        title=article.title and hide(article.title),
        canonical_link=article.canonical_link and hide(article.canonical_link),
        first_seen=entry.first_seen,
    )
