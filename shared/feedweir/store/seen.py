"""The seen-set's records. The main one is packed, since each new entry rewrites it and it is billed by the kilobyte.

The older departures are most of its bytes and seldom change, so they have a record of their own. That record is never
changed: it is put before the seen-set names it, and deleted once the seen-set names another.

A site has too many pages for one record, and many workers take them at once. So a page is known by its entry while that
is stored, and afterwards by a small record of its own, which stays until the feed is purged.
"""

import secrets
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from feedweir import urls
from feedweir.identity.seen import Churn, Pending, SeenItem, SeenSet
from feedweir.identity.signals import Signals
from feedweir.ports import Context, Key, Record, Table
from feedweir.settings import Settings
from feedweir.store import feeds, records, spill
from feedweir.store.entries import StoredEntry

_DEPARTED = struct.Struct("<8s?HIIHIIIIB")
_PRESENT = struct.Struct(_DEPARTED.format + "QBB?")  # A present item also has its sketch and its churn.
# LIVE is the feed's set and LEDGER its backfill's. Both sort after "profile", so no poll's query pays for them.
LIVE, LEDGER = "seen", "seen-ledger"
_MAX_RECENT_BYTES = 750  # This many stay in the seen-set: about twenty departures.
_MIN_SPLIT_BYTES = 3000
_MANY_DEPARTURES = 7  # From this many departures a poll, replacing the record costs more than it saves.
_COPIED_FIELDS = [name for name in SeenSet.__struct_fields__ if name not in ("present", "departed")]


class _Packed(NamedTuple):
    """A SeenSet as it is stored. Its fields are stored by position, so a new one goes last, with a default."""

    present: bytes
    departed: bytes
    widest: int
    synced: bool
    skipped: int
    spare: int  # Format 1 kept a count here.
    pending: Pending | None
    archived: bool = False
    forgotten: int | None = None
    unsaved_in: str | None = None
    outdated: bool = True  # Format 1 ends before this field.
    first_revision: int | None = None
    parser: int = 1
    filtered: int = 0
    tombstones: tuple[int, ...] = ()
    built: datetime | None = None
    doubted_since: datetime | None = None


@dataclass(frozen=True, slots=True)
class StoredSeenSet:
    seen: SeenSet
    version: str | None = None
    spilled: str | None = None
    older: Record | None = None  # The record of older departures.


def read(ctx: Context, feed_id: str, which: str = LIVE) -> StoredSeenSet:
    for _ in range(records.ATTEMPTS):
        if not (record := records.read(ctx.table, key_of(feed_id, which))):
            return StoredSeenSet(SeenSet())
        if (body := spill.read_packed(ctx.blobs, record)) is None:
            continue
        packed, older = msgspec.msgpack.decode(body, type=_Packed), None
        if name := record.data.get("older"):
            if not (older := records.read(ctx.table, key_of(feed_id, name))):
                continue  # Another worker has just replaced it.
            packed = packed._replace(departed=packed.departed + older.data["rows"][: record.data["older_bytes"]])
        return StoredSeenSet(_unpack(packed), record.version, record.data.get("spilled"), older)
    raise records.contention_error(key_of(feed_id, which))


def write(ctx: Context, feed_id: str, old: StoredSeenSet, seen: SeenSet, which: str = LIVE) -> StoredSeenSet | None:
    """Store the seen-set, or return None if another worker has written since `old` was read."""
    key, packed = key_of(feed_id, which), _pack(seen)
    data: dict[str, object] = {"present": len(seen.present), "departed": len(seen.departed)}
    spilled = older = None
    if len(body := msgspec.msgpack.encode(packed)) > spill.MAX_INLINE_BYTES:
        data["spilled"] = spilled = spill.put(ctx.blobs, feed_id, f"seen-{secrets.token_hex(8)}", body)
    else:
        just_left = len({item.seed for item in seen.departed} - {item.seed for item in old.seen.departed})
        latest, older = _split_departures(ctx.table, key, packed.departed, old.older, just_left)
        data["packed"] = msgspec.msgpack.encode(packed._replace(departed=latest))
        if older:
            data |= {"older": older.key.sort, "older_bytes": len(packed.departed) - len(latest)}
    [written] = ctx.table.put([Record(key, data, old.version)])
    unused_blob, unused_record = (old.spilled, old.older) if written else (spilled, older)
    if unused_blob:
        ctx.blobs.delete([unused_blob])
    if unused_record and older is not old.older:
        _discard_departures(ctx.table, key, unused_record)
    return StoredSeenSet(seen, written.version, spilled, older) if written else None


def archived_count(ctx: Context, feed_id: str) -> int:
    record = records.read(ctx.table, key_of(feed_id, LEDGER))
    return int(record.data["present"]) if record else 0


def key_of(feed_id: str, which: str = LIVE) -> Key:
    return Key(feeds.partition(feed_id), which)


def page_key(url: str, settings: Settings) -> str:
    """Hash a page's normalised address, so that its different spellings share one key."""
    address = url.partition("#")[0]
    host, rest = urls.normalise(address)
    slash = settings.trailing_slash and address.partition("?")[0].endswith("/") and rest.partition("?")[0]
    return records.digest(host + rest + ("\n/" if slash else ""))


def remember_pages(table: Table, entries: Iterable[StoredEntry]) -> None:
    """Record the entries that came from pages, skipping feed items. Call it before they are pruned."""
    hashes = {_pruned_key(page.feed_id, page.uid): page.content_hash for page in filter(_may_be_a_page, entries)}
    if hashes:
        before = {record.key: record.version for record in table.get(list(hashes)) if record}
        table.put([Record(key, {"content_hash": last}, before.get(key)) for key, last in hashes.items()])


def last_page_hash(table: Table, feed_id: str, uid: str) -> str | None:
    """Return the `content_hash` that a page's entry had when it was pruned."""
    record = records.read(table, _pruned_key(feed_id, uid))
    return record.data["content_hash"] if record else None


def _may_be_a_page(entry: StoredEntry) -> bool:
    """Tell a page from a feed item, which has an id or an offset in its payload."""
    return entry.article.native_id is None and all(ref.offset is None for ref in entry.raw_refs)


def _pruned_key(feed_id: str, uid: str) -> Key:
    return key_of(feed_id, f"seen-page#{uid}")


def _pack(seen: SeenSet) -> _Packed:
    return _Packed(
        present=b"".join(_PRESENT.pack(*_to_row(item), item.signals.sketch, *item.churn) for item in seen.present),
        departed=b"".join(_DEPARTED.pack(*_to_row(item)) for item in seen.departed),
        spare=0,
        **{name: getattr(seen, name) for name in _COPIED_FIELDS},
    )


def _unpack(packed: _Packed) -> SeenSet:
    return SeenSet(
        present=tuple(_from_row(*row) for row in _PRESENT.iter_unpack(packed.present)),
        departed=tuple(_from_row(*row) for row in _DEPARTED.iter_unpack(packed.departed)),
        **{name: getattr(packed, name) for name in _COPIED_FIELDS},
    )


def _to_row(item: SeenItem) -> tuple[object, ...]:
    """Return the fields that every item has. The date's second shares a byte with `modified`."""
    signals = item.signals
    return item.seed, item.skipped, item.details, *signals[:7], signals.second << 1 | signals.modified


def _from_row(seed: bytes, skipped: bool, details: int, *rest: Any) -> SeenItem:
    second, modified = divmod(rest[7], 2)
    signals = Signals._make((*rest[:7], bool(modified), second, rest[8] if len(rest) > 8 else 0))
    return SeenItem(seed, signals, details, Churn(*rest[9:]), skipped)


def _split_departures(
    table: Table, owner: Key, rows: bytes, older: Record | None, just_left: int
) -> tuple[bytes, Record | None]:
    """Return the departed rows that stay in the seen-set, and the separate record that begins with the rest."""
    if older:
        kept: bytes = older.data["rows"]
        start = rows.find(kept[:16])
        if 0 <= start <= _MAX_RECENT_BYTES and kept.startswith(rows[start:]):
            return rows[:start], older
    if len(rows) < _MIN_SPLIT_BYTES or just_left >= _MANY_DEPARTURES:
        return rows, None
    [written] = table.put([Record(Key(owner.partition, f"{owner.sort}#{secrets.token_hex(8)}"), {"rows": rows})])
    return (b"", written) if written else (rows, None)


def _discard_departures(table: Table, owner: Key, older: Record) -> None:
    """Delete a record of older departures unless the seen-set names it.

    It checks because a write that seemed to lose may have succeeded, and been built on before the SDK repeated it.
    """
    current = records.read(table, owner)
    if not current or current.data.get("older") != older.key.sort:
        table.delete([older])
