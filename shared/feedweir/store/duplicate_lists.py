"""Each original's list of duplicates, and the heir that has taken its place.

They are stored as claims are, and so they expire and are copied with those. A poll may not query an index.
"""

from collections.abc import Iterable

from feedweir.model.time import rfc3339
from feedweir.model.values import replace
from feedweir.ports import Key, KeyRange, Record, Table
from feedweir.store import records
from feedweir.store.duplicate_claims import Holder
from feedweir.store.entries import StoredEntry

MAX_LISTED = 500  # A removal deals with this many of an entry's duplicates.


def add(table: Table, duplicates: Iterable[StoredEntry], expires_at: int | None) -> None:
    """List each entry under the original that it names, unless it is listed there."""
    keys = {Key(_partition(str(it.duplicate_of)), f"{rfc3339(it.first_seen)}#{it.uid}"): it for it in duplicates}
    if keys:
        table.put([Record(key, _encoded(entry), expires_at=expires_at) for key, entry in keys.items()])


def uids(table: Table, original: str) -> list[str]:
    """Return the entries that have named this original, oldest first."""
    found = table.query(_partition(original), KeyRange(limit=MAX_LISTED))
    return [record.data["uid"] for record in found]


def forget(table: Table, original: str) -> None:
    table.delete(list(table.query(_partition(original))))


def heir_key(uid: str) -> Key:
    return Key(f"claim#heir-of-{uid}", "heir")


def heir_in(record: Record | None) -> Holder | None:
    return records.decode(Holder, record) if record and record.data["uid"] else None


def appoint(table: Table, uid: str, seen: Record | None, heir: StoredEntry, expires_at: int | None) -> bool:
    """Make `heir` the heir of `uid`, unless that record has changed since it was `seen`."""

    def emptied(record: Record) -> Record | None:
        return replace(record, data=records.encode(Holder("", heir.feed_id))) if record.data.get("uid") else None

    # An entry that was removed and came back has had an heir itself, which would now close a circle.
    records.update(table, heir_key(heir.uid), emptied)
    wanted = Record(heir_key(uid), _encoded(heir), seen.version if seen else None, expires_at=expires_at)
    return table.put([wanted])[0] is not None


def _encoded(entry: StoredEntry) -> dict[str, object]:
    return records.encode(Holder(entry.uid, entry.feed_id))


def _partition(uid: str) -> str:
    return f"claim#duplicates-of-{uid}"
