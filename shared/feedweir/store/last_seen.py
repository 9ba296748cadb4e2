"""Tracks when an entry was last in its feed, and for how many polls.

While it is listed, both follow from the feed's own counters, so a poll writes nothing per entry. Leaving freezes them
in a small record of their own, which costs less than rewriting the entry.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress

from feedweir.model.feeds import State
from feedweir.ports import Key, Record, Table
from feedweir.store import entries, records
from feedweir.store.entries import StoredEntry


@dataclass(frozen=True, slots=True)
class Absence:
    last_poll: int | None = None  # The last poll that listed the entry, or None once it is back.
    last_seen: datetime | None = None
    missed: int = 0  # Polls that it missed in earlier absences.


def key_of(uid: str) -> Key:
    return Key(entries.partition(uid), "absence")


def read(table: Table, stored: Sequence[Record]) -> list[Absence]:
    """Return the absences of the entries with these records."""
    found = table.get([key_of(entry.data["uid"]) for entry in stored])
    return [records.decode(Absence, record) if record else Absence() for record in found]


def seen_stats(entry: StoredEntry, record: Record | Absence | None, feed: State | None) -> tuple[datetime, int]:
    """Return the entry's `last_seen` and `seen_count`, given its absence record if it has one."""
    absence = records.decode(Absence, record) if isinstance(record, Record) else record or Absence()
    if absence.last_poll is not None or feed is None:
        last_poll, last_seen = absence.last_poll or 0, absence.last_seen
    else:
        last_poll, last_seen = feed.successes, feed.succeeded
    count = last_poll - entry.first_poll + 1 - absence.missed
    return max(last_seen or entry.first_seen, entry.first_seen), max(count, 1)


def mark_departed(table: Table, uids: Sequence[str], poll: int, last_seen: datetime | None) -> None:
    if not uids:
        return

    def left(absence: Absence) -> Absence:
        return Absence(poll - 1, last_seen, absence.missed) if absence.last_poll is None else absence

    # Few have left before, so each is put unread. Its entry may have been pruned, or dropped as a duplicate.
    stored = list(compress(uids, table.get([entries.key_of(uid) for uid in uids])))
    written = table.put([Record(key_of(uid), records.encode(left(Absence()))) for uid in stored])
    _change(table, [uid for uid, record in zip(stored, written, strict=True) if not record], left)


def mark_returned(table: Table, uids: Sequence[str], poll: int) -> None:
    def back(absence: Absence) -> Absence:
        if absence.last_poll is None:
            return absence
        return Absence(missed=absence.missed + max(poll - 1 - absence.last_poll, 0))

    _change(table, uids, back)


def _change(table: Table, uids: Sequence[str], change: Callable[[Absence], Absence]) -> None:
    if not uids:
        return
    found = table.get([key for uid in uids for key in (entries.key_of(uid), key_of(uid))])
    wanted = []
    for uid, entry, absence in zip(uids, found[::2], found[1::2], strict=True):
        record = absence or Record(key_of(uid), {})
        before = records.decode(Absence, record)
        if entry and (after := change(before)) != before:  # It may have been pruned, or dropped as a duplicate.
            wanted.append(replace(record, data=records.encode(after)))
    table.put(wanted)  # A conflict is another worker taking the same step.
