"""The blob keys of enclosures' copies, and the status of each copy as users see it.

The media feature makes the copies. Their keys are here because entries show them, and pruning deletes them.
"""

from collections import defaultdict
from hashlib import sha256

from feedweir.model.entries import BodyRef, Copy, EntryEnclosure
from feedweir.model.values import replace
from feedweir.ports import Blobs
from feedweir.store.entries import StoredEntry

MAX_COPIES = 10  # The limit is for one entry.


def name_of(url: str) -> str:
    return sha256(url.encode(errors="replace")).hexdigest()[:16]


def folder(feed_id: str) -> str:
    return f"media/{feed_id}/"


def key_of(feed_id: str, uid: str, name: str) -> str:
    return f"{folder(feed_id)}{uid}/{name}"


def may_have_copies(entry: StoredEntry) -> bool:
    """Say whether to look for copies.

    An edit may have taken its enclosures away, and a spilled article does not show them.
    """
    return bool(entry.article.enclosures or entry.copies or entry.changed or entry.spilled)


def keys_by_entry(blobs: Blobs, feed_id: str) -> dict[str, list[str]]:
    found = defaultdict(list)
    for key in blobs.list(folder(feed_id)):
        found[key.split("/")[2]].append(key)
    return found


def enclosures_of(entry: StoredEntry, storage: str) -> tuple[EntryEnclosure, ...]:
    def copy_of(position: int, name: str) -> Copy | None:
        copy = entry.copies.get(name)
        if copy and copy.status == "done":  # The location is not stored, since the store may be moved.
            return replace(copy, body_ref=BodyRef(storage, key_of(entry.feed_id, entry.uid, name)))
        if not copy and entry.copies and position >= MAX_COPIES:
            return Copy("failed", f"only an entry's first {MAX_COPIES} enclosures are copied")
        return copy

    return tuple(
        EntryEnclosure(each.url, each.type, each.length, copy_of(position, name_of(each.url)))
        for position, each in enumerate(entry.article.enclosures)
    )
