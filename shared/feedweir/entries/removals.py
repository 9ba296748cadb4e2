"""Marking entries as removed, and as back again. Each write is an event, and every call is safe to repeat."""

import secrets
from collections.abc import Callable, Sequence

from feedweir.entries import succession
from feedweir.identity.removal_evidence import is_outdated
from feedweir.identity.seen import entry_uid
from feedweir.model.documents import Tombstone
from feedweir.model.entries import RemovalReason
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.store import entries, payloads
from feedweir.store.entries import Removal, StoredEntry
from feedweir.store.seen import page_key

BURY_FORGOTTEN = "tombstones"  # This job finds the entries that a seen-set has forgotten. Its key is a fetch id.


def bury(ctx: Context, uid: str, fetch_id: str, tombstone: Tombstone) -> None:
    """Remove the entry that a payload's tombstone names, unless it has been published again since."""

    def stands(entry: StoredEntry) -> bool:
        return not _is_overtaken(fetch_id, entry) and not is_outdated(tombstone, entry.article, ctx.clock.now())

    _remove(ctx, uid, "tombstone", fetch_id, stands)


def unlist(ctx: Context, uid: str, fetch_id: str) -> None:
    """Remove an entry that a complete feed's payload no longer lists."""
    _remove(ctx, uid, "unlisted", fetch_id, lambda entry: not _is_overtaken(fetch_id, entry))


def relist(ctx: Context, uids: Sequence[str], fetch_id: str) -> None:
    """Bring back those of a payload's entries that an earlier one removed. A listing cannot undo a page's 410."""
    for entry in entries.read_outlines(ctx, uids) if uids else ():
        evidence = entry.removal and entry.removal.fetch_id
        if evidence and payloads.order_of(evidence) <= payloads.order_of(fetch_id):
            _bring_back(ctx, entry, fetch_id)


def page_uid(ctx: Context, feed_id: str, url: str) -> str:
    """Return the uid of the entry that a feed makes of a page. `ctx.settings` must be the feed's."""
    return entry_uid(feed_id, bytes.fromhex(page_key(url, ctx.settings)))


def page_is_gone(ctx: Context, feed_id: str, url: str, uid: str | None = None) -> None:
    """Remove the entry of a page that answered 410. `uid` names the entry if it was made from a feed's item."""

    def is_its_page(entry: StoredEntry) -> bool:  # An edit may have changed the link since the page was requested.
        return not uid or page_key(entry.article.canonical_link or url, ctx.settings) == page_key(url, ctx.settings)

    _remove(ctx, uid or page_uid(ctx, feed_id, url), "gone", None, is_its_page)


def page_is_back(ctx: Context, uid: str) -> None:
    """Bring back an entry whose page was gone, and has now been read."""
    for entry in entries.read_outlines(ctx, [uid]):
        if entry.removal and entry.removal.reason == "gone":
            _bring_back(ctx, entry, entry.returned_in)


def _remove(
    ctx: Context, uid: str, reason: RemovalReason, fetch_id: str | None, stands: Callable[[StoredEntry], bool]
) -> None:
    removal = Removal(secrets.token_hex(8), ctx.clock.now(), reason, fetch_id)
    entries.change(ctx, uid, lambda it: replace(it, removal=removal) if not it.removal and stands(it) else None)
    succession.hand_over(ctx, [uid])  # This runs even if nothing changed, since a run that died may have removed it.


def _bring_back(ctx: Context, removed: StoredEntry, fetch_id: str | None) -> None:
    """Clear the removal. If another entry has taken its place, this one is now the duplicate."""
    original = succession.original_for(ctx, removed)
    succession.enlist(ctx, [replace(removed, duplicate_of=original)])

    def back(entry: StoredEntry) -> StoredEntry | None:
        if entry.removal != removed.removal:
            return None
        return replace(entry, removal=None, returned_in=fetch_id, duplicate_of=original)

    entries.change(ctx, removed.uid, back)


def _is_overtaken(fetch_id: str, entry: StoredEntry) -> bool:
    """Whether a later payload has listed the entry."""
    listings = filter(None, (entry.raw_refs[-1].fetch_id, entry.returned_in))
    return any(payloads.order_of(each) > payloads.order_of(fetch_id) for each in listings)
