"""Tracks when an entry was last in its feed, and for how many polls.

While it is listed, both follow from the feed's own counters, so a poll writes nothing per entry. Leaving freezes them
in a row of a page, which costs less than rewriting the entry. One that comes back, or finds its page full, gets a small
record of its own.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from feedweir.model.feeds import State
from feedweir.model.values import replace
from feedweir.ports import Key, Record, Table
from feedweir.store import absence_pages, entries, records
from feedweir.store.absence_pages import Row
from feedweir.store.entries import StoredEntry


@dataclass(frozen=True, slots=True)
class Absence:
    """When an entry left its feed, and how long it was away before."""

    last_poll: int | None = None  # The last poll that listed the entry, or None once it is back.
    last_seen: datetime | None = None
    missed: int = 0  # Polls that it missed in earlier absences.
    after_row: bool = False  # The entry had a row when this was written, so that row is of an earlier absence.


def key_of(uid: str) -> Key:
    return Key(entries.partition(uid), "absence")


def read(table: Table, stored: Sequence[Record]) -> list[Absence]:
    """Return the absences of the entries with these records."""
    return [_latest(own, row) for own, row in _read_parts(table, stored)]


def seen_stats(entry: StoredEntry, absence: Absence | None, feed: State | None) -> tuple[datetime, int]:
    """Return the entry's `last_seen` and `seen_count`."""
    absence = absence or Absence()
    if absence.last_poll is not None or feed is None:
        last_poll, last_seen = absence.last_poll or 0, absence.last_seen
    else:
        last_poll, last_seen = feed.successes, feed.succeeded
    count = last_poll - entry.first_poll + 1 - absence.missed
    return max(last_seen or entry.first_seen, entry.first_seen), max(count, 1)


def mark_departed(table: Table, uids: Sequence[str], poll: int, last_seen: datetime | None) -> None:
    def left(absence: Absence) -> Absence:
        return Absence(poll - 1, last_seen, absence.missed) if absence.last_poll is None else absence

    for key, by_name in _by_page(_stored(table, uids)).items():
        added = absence_pages.add(table, key, by_name, Row(poll - 1, last_seen))
        _change(table, [entry for name, entry in by_name.items() if name not in added], left)


def mark_returned(table: Table, uids: Sequence[str], poll: int) -> None:
    def back(absence: Absence) -> Absence:
        if absence.last_poll is None:
            return absence
        return Absence(missed=absence.missed + max(poll - 1 - absence.last_poll, 0))

    _change(table, _stored(table, uids), back)


def remove_rows(table: Table, stored: Sequence[Record]) -> None:
    """Take the entries out of their pages. Call it before they are deleted, since only they lead to the pages."""
    for key, by_name in _by_page(stored).items():
        absence_pages.remove(table, key, by_name)


def _stored(table: Table, uids: Sequence[str]) -> list[Record]:
    """Return the entries' records. Some may have been pruned, or dropped as duplicates."""
    return list(filter(None, table.get([entries.key_of(uid) for uid in uids]))) if uids else []


def _by_page(stored: Sequence[Record]) -> dict[Key, dict[bytes, Record]]:
    pages: dict[Key, dict[bytes, Record]] = defaultdict(dict)
    for entry in stored:
        pages[absence_pages.key_of(entry)][absence_pages.name_of(entry)] = entry
    return pages


def _read_parts(table: Table, stored: Sequence[Record]) -> Iterator[tuple[Record, Row | None]]:
    """Yield each entry's own record, which is blank if it has none, and its row."""
    own_keys = [key_of(entry.data["uid"]) for entry in stored]
    page_keys = list(dict.fromkeys(map(absence_pages.key_of, stored)))
    keys = own_keys + page_keys
    found = dict(zip(keys, table.get(keys), strict=True)) if keys else {}
    rows = {key: absence_pages.rows_of(found[key]) for key in page_keys}
    for entry, key in zip(stored, own_keys, strict=True):
        yield found[key] or Record(key, {}), rows[absence_pages.key_of(entry)].get(absence_pages.name_of(entry))


def _latest(own: Record, row: Row | None) -> Absence:
    absence = records.decode(Absence, own)
    if row and absence.last_poll is None and not absence.after_row:
        return Absence(row.last_poll, row.last_seen, absence.missed)
    return absence


def _change(table: Table, stored: Sequence[Record], change: Callable[[Absence], Absence]) -> None:
    wanted = []
    for own, row in _read_parts(table, stored):
        before = _latest(own, row)
        after = change(before)
        if after != before:
            wanted.append(replace(own, data=records.encode(replace(after, after_row=row is not None))))
    if wanted:
        table.put(wanted)  # A conflict is another worker taking the same step.
