"""Who takes the place of an original that was removed: its first duplicate, or else the next copy to come.

The heir is chosen by one conditional write, and all else follows from that record. So every step is safe to repeat.
"""

from collections.abc import Iterable, Sequence

from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.store import duplicate_lists, entries, feeds
from feedweir.store.entries import StoredEntry

_MAX_HEIRS = 50  # After so many removals of one article, a copy stands on its own.


def claim_expiry(ctx: Context) -> int | None:
    """Return when a claim that is made now ends, which is when its entry does."""
    days = ctx.settings.retention_days
    return int(ctx.clock.time()) + days * DAY if days else None


def with_living_originals(ctx: Context, new: Sequence[StoredEntry]) -> list[StoredEntry]:
    """Make each duplicate name whoever has its original's place. One that finds the place empty takes it."""
    named = list({entry.duplicate_of for entry in new if entry.duplicate_of})
    if not named:
        return list(new)
    found = ctx.table.get([key for uid in named for key in (entries.key_of(uid), duplicate_lists.heir_key(uid))])
    replaced = {
        uid
        for uid, original, heir in zip(named, found[::2], found[1::2], strict=True)
        if duplicate_lists.heir_in(heir) or (original and entries.is_removed(original))
    }
    return [replace(it, duplicate_of=original_for(ctx, it)) if it.duplicate_of in replaced else it for it in new]


def original_for(ctx: Context, entry: StoredEntry) -> str | None:
    """Follow the heirs to the article's present original, or return None if the entry is to be that itself."""
    uid = entry.duplicate_of or entry.uid
    for _ in range(_MAX_HEIRS):
        original, record = ctx.table.get([entries.key_of(uid), duplicate_lists.heir_key(uid)])
        heir = duplicate_lists.heir_in(record)
        if heir and _living_feeds(ctx, [heir.feed_id]):
            uid = heir.uid
        elif uid == entry.uid:
            return None
        elif not (original and entries.is_removed(original)):
            return uid
        elif duplicate_lists.appoint(ctx.table, uid, record, entry, claim_expiry(ctx)):
            return None
    return None


def enlist(ctx: Context, stored: Iterable[StoredEntry]) -> None:
    """List the duplicates under their originals. Call it before they are put, so that no crash leaves one out."""
    duplicate_lists.add(ctx.table, [entry for entry in stored if entry.duplicate_of], claim_expiry(ctx))


def hand_over(ctx: Context, uids: Iterable[str]) -> None:
    """Give the place of each of these entries that is removed to its first duplicate, and have the rest name that."""
    wanted = list(set(uids))
    found = ctx.table.get([entries.key_of(uid) for uid in wanted]) if wanted else []
    for uid, record in zip(wanted, found, strict=True):
        if record and entries.is_removed(record):
            for duplicate in _living_duplicates(ctx, uid):
                _rename_original(ctx, duplicate)


def _living_duplicates(ctx: Context, uid: str) -> list[StoredEntry]:
    listed = duplicate_lists.uids(ctx.table, uid)
    if not listed:
        return []
    found = [entry for entry in entries.read_outlines(ctx, listed) if entry.duplicate_of == uid and not entry.removal]
    living = _living_feeds(ctx, [entry.feed_id for entry in found])
    return [entry for entry in found if entry.feed_id in living]


def _rename_original(ctx: Context, duplicate: StoredEntry) -> None:
    original = original_for(ctx, duplicate)
    enlist(ctx, [replace(duplicate, duplicate_of=original)])

    def renamed(entry: StoredEntry) -> StoredEntry | None:
        return replace(entry, duplicate_of=original) if entry.duplicate_of == duplicate.duplicate_of else None

    entries.change(ctx, duplicate.uid, renamed)


def _living_feeds(ctx: Context, feed_ids: Iterable[str]) -> set[str]:
    return {feed.id for feed in feeds.read_many(ctx.table, set(feed_ids)) if not feed.removed}
