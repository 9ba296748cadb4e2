"""Entry records, and the indexes that list them for one feed or for all. A listed entry may have been pruned."""

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from hashlib import sha256
from html import escape
from itertools import compress

import msgspec
from msgspec import Struct

from feedweir.model.diffs import Diff
from feedweir.model.entries import Article, Copy, FullText, RawRef, RemovalReason
from feedweir.model.time import rfc3339
from feedweir.model.values import replace
from feedweir.parsing.excerpts import excerpt_of
from feedweir.parsing.plain_text import clip
from feedweir.ports import MAX_RECORD_BYTES, Blobs, Context, Index, Key, KeyRange, Record, Table
from feedweir.store import records, spill

EXCERPT_LENGTH = 300
MAX_RAW_REFS = 10  # The first and the latest are kept.
SORT_KEY_PATTERN = r"[0-9TZ:-]{20}#[0-9a-f]{13,16}#[0-9a-f]{1,64}"
_SHARDS = range(8)  # One partition takes 1,000 writes a second, which a large import's first polls would pass.
_OTHER_FIELDS_BYTES = 30_000
_MAX_PASSED_OVER = 100


@dataclass(frozen=True, slots=True)
class FullTextState:
    """The state of fetching an entry's full text. The text itself is the article's `content`."""

    status: FullText
    error: str | None = None
    fetch_id: str | None = None  # It stays out of `raw_refs`, whose order says which feed payload is the latest.
    image_url: str | None = None


@dataclass(frozen=True, slots=True)
class Removal:
    """When and why an entry was found to be removed."""

    id: str  # An entry can come back and be removed again, and each time is an event of its own.
    at: datetime
    reason: RemovalReason
    fetch_id: str | None = None  # This payload of the feed showed it. A page that is gone leaves none.


class StoredEntry(Struct, frozen=True, kw_only=True):
    """An entry as its record holds it. `entries.views` makes the `Entry` that users get."""

    uid: str
    feed_id: str
    article: Article = Article()
    spilled: str | None = None  # The blob key of the whole article, if `article` is only its outline.
    content_hash: str
    first_seen: datetime
    first_poll: int  # Which of the feed's successful polls brought it.
    order: int = 0  # Its position among the entries of that poll, oldest first.
    raw_refs: tuple[RawRef, ...]
    initial: bool = False
    duplicate_of: str | None = None
    changed: tuple[str, ...] = ()  # The fields that its latest edit changed.
    changed_at: datetime | None = None
    diff: Diff | None = None  # What its latest edit changed, if it is a watched page.
    removal: Removal | None = None
    returned_in: str | None = None  # This payload listed it again after a removal.
    restored_at: datetime | None = None  # It had been pruned and an edit brought it back, so it is not new.
    page: FullTextState | None = None
    copies: Mapping[str, Copy] = {}  # Keyed by store.enclosures.name_of.
    # These are copied from the feed, because an event must be made from the one record that the stream shows.
    tenant_id: str | None = None
    tags: tuple[str, ...] = ()
    feed_title: str | None = None

    @property
    def full_text(self) -> FullText:
        return self.page.status if self.page else "off"

    @property
    def was_just_removed(self) -> bool:
        """Whether its latest change is a removal, and so no edit."""
        return self.removal is not None and "removed_at" in self.changed


def partition(uid: str) -> str:
    return f"entry#{uid}"


def key_of(uid: str) -> Key:
    return Key(partition(uid), "entry")


def content_hash(article: Article) -> str:
    return sha256(msgspec.json.encode([article.title, article.summary, article.content])).hexdigest()[:32]


def add(ctx: Context, entries: Sequence[StoredEntry]) -> list[StoredEntry]:
    """Store each entry unless it exists, and return those that were stored. Each write is a NewEntry event."""
    written = ctx.table.put([_to_record(ctx.blobs, entry) for entry in entries])
    return [entry for entry, record in zip(entries, written, strict=True) if record]


def restore(ctx: Context, entry: StoredEntry) -> None:
    """Put a pruned entry back as it reads now, unless it exists. The write is an EntryUpdated event."""
    changed = tuple(name for name in ("title", "summary", "content") if getattr(entry.article, name))
    for restored in add(ctx, [replace(entry, changed=changed, restored_at=entry.first_seen)]):
        _tally(ctx, restored)


def change(ctx: Context, uid: str, edit: Callable[[StoredEntry], StoredEntry | None]) -> bool:
    """Store the result of `edit` if users would see a difference. The write is an EntryUpdated or an EntryRemoved."""

    def edited(record: Record) -> Record | None:
        old = from_record(ctx.blobs, record) if record.version else None
        new = edit(replace(old, diff=None)) if old else None
        if not old or not new or not (changed := _changed_fields(old, new)):
            return None
        new = replace(new, changed=changed, changed_at=ctx.clock.now(), content_hash=content_hash(new.article))
        return _to_record(ctx.blobs, new, record.version)

    written = records.update(ctx.table, key_of(uid), edited)
    if written and ctx.entry_changes:
        _tally(ctx, records.decode(StoredEntry, written))
    return written is not None


def _tally(ctx: Context, entry: StoredEntry) -> None:
    if ctx.entry_changes:
        ctx.entry_changes.add(entry.feed_id, entry.uid, removed=entry.was_just_removed)


def _changed_fields(old: StoredEntry, new: StoredEntry) -> tuple[str, ...]:
    differs = {
        each.name: getattr(old.article, each.name) != getattr(new.article, each.name) for each in fields(Article)
    }
    differs["enclosures"] |= old.copies != new.copies
    differs["full_text"] = old.full_text != new.full_text
    differs["removed_at"] = old.removal != new.removal
    differs["duplicate_of"] = old.duplicate_of != new.duplicate_of
    return tuple(name for name in differs if differs[name]) or (("content",) if new.diff else ())


def read(ctx: Context, uids: Sequence[str]) -> list[StoredEntry]:
    """Return those of the entries that exist."""
    return [from_record(ctx.blobs, record) for record in ctx.table.get([key_of(uid) for uid in uids]) if record]


def read_outlines(ctx: Context, uids: Sequence[str]) -> list[StoredEntry]:
    """Like `read`, but an article that was spilled stays an outline."""
    return [records.decode(StoredEntry, record) for record in ctx.table.get([key_of(uid) for uid in uids]) if record]


def is_removed(record: Record) -> bool:
    return "removal" in record.data


def from_record(blobs: Blobs, record: Record) -> StoredEntry:
    """Decode an entry, loading its article from Blobs if it was spilled."""
    entry = records.decode(StoredEntry, record)
    if not entry.spilled:
        return entry
    return replace(entry, article=msgspec.json.decode(spill.get(blobs, entry.spilled), type=Article), spilled=None)


def uids(
    table: Table, feed_id: str | None = None, since: datetime | None = None, before: datetime | None = None
) -> Iterator[str]:
    """Yield entries' uids, newest first by `first_seen`."""
    return map(uid_at, sort_keys(table, feed_id, since, rfc3339(before) if before else None))


def newest_uids(table: Table, feed_id: str, count: int) -> list[str]:
    """Return a feed's newest uids. The query has a limit, or DynamoDB would bill a whole page."""
    listings = table.lookup(Index.B, f"entries#{feed_id}", KeyRange(descending=True, limit=count))
    return [uid_at(listing.sort) for listing in listings]


def sort_keys(
    table: Table,
    feed_id: str | None = None,
    since: datetime | None = None,
    before_key: str | None = None,
    limit: int | None = None,
) -> Iterator[str]:
    """Yield entries' index sort keys, newest first. A sort key stays good for paging after its entry has gone.

    `limit` bounds the rows that are read from each partition of the index.
    """
    span = KeyRange(rfc3339(since) if since else None, before_key, descending=True, limit=limit)
    if span.low and span.high and span.low > span.high:
        return iter(())
    if feed_id:
        listings = [table.lookup(Index.B, f"entries#{feed_id}", span)]
    else:
        listings = [table.lookup(Index.A, f"entries#{shard}", span) for shard in _SHARDS]
    merged = heapq.merge(*listings, key=lambda listing: listing.sort, reverse=True)
    return (listing.sort for listing in merged if listing.sort != before_key)


def oldest_key(table: Table) -> str | None:
    """Return the sort key of the oldest entry that is stored.

    The index lists pruned entries for a while. If it begins with very many, the key is one of theirs.
    """
    keys: list[str] = []
    for limit in (1, _MAX_PASSED_OVER):
        listings = (table.lookup(Index.A, f"entries#{shard}", KeyRange(limit=limit)) for shard in _SHARDS)
        keys = heapq.nsmallest(limit, (listing.sort for shard in listings for listing in shard))
        oldest = next(compress(keys, table.get([key_of(uid_at(key)) for key in keys])), None)
        if oldest or len(keys) < limit:
            return oldest
    return keys[-1]


def uid_at(sort_key: str) -> str:
    return sort_key.rpartition("#")[2]


def outline(article: Article) -> Article:
    """Cut an article down to what its events need, at a size that any record or bus takes."""
    excerpt = excerpt_of(article.summary, EXCERPT_LENGTH) or excerpt_of(article.content, EXCERPT_LENGTH)
    return Article(
        canonical_link=article.canonical_link,
        title=article.title and clip(article.title, 1000),
        summary=excerpt and escape(excerpt, quote=False),
        categories=tuple(clip(category, 100) for category in article.categories[:50]),
        published=article.published,
        updated=article.updated,
    )


def _to_record(blobs: Blobs, entry: StoredEntry, version: str | None = None) -> Record:
    article = msgspec.json.encode(entry.article)
    # DynamoDB adds bytes of its own for each element of a list, so long lists could overflow the record too.
    elements = len(entry.article.categories) + len(entry.article.authors) + len(entry.article.enclosures)
    if len(article) > MAX_RECORD_BYTES - _OTHER_FIELDS_BYTES or elements > 1000:
        key = spill.put(blobs, entry.feed_id, f"entry-{entry.uid}-{sha256(article).hexdigest()[:16]}", article)
        entry = replace(entry, article=outline(entry.article), spilled=key)
    sort_key = f"{rfc3339(entry.first_seen)}#{entry.first_poll:08x}{entry.order:05x}#{entry.uid}"
    indexes = {
        Index.A: Key(f"entries#{int(entry.uid[:2], 16) % len(_SHARDS)}", sort_key),
        Index.B: Key(f"entries#{entry.feed_id}", sort_key),
    }
    return Record(key_of(entry.uid), records.encode(entry), version, indexes, announce=True)
