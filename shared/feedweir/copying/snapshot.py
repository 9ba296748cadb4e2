"""The source's records in a temporary file, from which they can be read in any order in little memory."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from feedweir.copying.rules import Group, group_of
from feedweir.errors import BackendError
from feedweir.ports import Context, Key, Record
from feedweir.store import feeds, records

_READ_FIRST = (Group.FEED, Group.RECEIPT)


class Snapshot:
    """The records that are to be copied, by group and key. Only the thread that made it may use it."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.feed_ids: set[str] = set()
        database.execute("CREATE TABLE records (pk TEXT, sk TEXT, grp INTEGER, body BLOB, PRIMARY KEY (pk, sk))")
        database.execute("CREATE INDEX by_group ON records (grp, pk, sk)")

    def add_feeds(self, scanned: Iterable[Record]) -> None:
        """Take the feeds' own records, and the receipts that help to choose among them."""
        for record in scanned:
            group = group_of(record, ())
            if group is Group.FEED:
                self.feed_ids.add(record.key.partition.removeprefix(feeds.partition("")))
            # An erasure is taken from both scans, since it may end before the second reaches it.
            if group in _READ_FIRST or group is Group.ERASURE:
                self._add(record)

    def add_the_rest(self, scanned: Iterable[Record], now: float) -> None:
        for record in scanned:
            has_expired = record.expires_at is not None and record.expires_at < now
            if group_of(record, ()) not in _READ_FIRST and not has_expired:
                self._add(record)

    def refresh(self, source: Context, partition: str) -> None:
        self._database.execute("DELETE FROM records WHERE pk = ?", (partition,))
        for record in source.table.query(partition):
            self._add(record)

    def get(self, key: Key) -> Record | None:
        return next(self._select("pk = ? AND sk = ?", *key), None)

    def partition(self, partition: str) -> Iterator[Record]:
        return self._select("pk = ?", partition)

    def group(self, group: Group) -> Iterator[Record]:
        return self._select("grp = ?", group)

    def count(self, group: Group) -> int:
        return int(self._database.execute("SELECT count(*) FROM records WHERE grp = ?", (group,)).fetchone()[0])

    def _add(self, record: Record) -> None:
        records.check_format(record.format)
        if group := group_of(record, self.feed_ids):
            row = (*record.key, group, pickle.dumps(record))
            self._database.execute("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", row)

    def _select(self, condition: str, *values: object) -> Iterator[Record]:
        rows = self._database.execute(f"SELECT body FROM records WHERE {condition} ORDER BY pk, sk", values)
        return (pickle.loads(body) for (body,) in rows)


@contextmanager
def temporary_snapshot() -> Iterator[Snapshot]:
    try:
        # With no name, SQLite makes a private file, which goes when the process does.
        with closing(sqlite3.connect("")) as database:
            yield Snapshot(database)
    except sqlite3.Error as error:
        raise BackendError(f"the copy's temporary file: {error}; set TMPDIR to a folder with more room") from error
