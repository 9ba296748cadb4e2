"""The directory's SQLite file: reading it, editing a draft of it, and publishing the draft in its place.

It uses apsw, which carries its own SQLite, because Lambda's may lack FTS5.
"""

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import apsw
import msgspec

from feedweir.directory import rows
from feedweir.directory.rows import Row
from feedweir.directory.values import DirectoryFeed
from feedweir.errors import BackendError, NotFound
from feedweir.model.values import replace
from feedweir.ports import Blobs, Context, Key, Record, Table
from feedweir.store import records

SHARED = 0
"""The scope of seeded rows. It is a number, so no tenant's id is equal to it."""

# `demerit` is `rows.tie_break_rank`. `scope` is a tenant's id, "" for no tenant, or SHARED.
_SCHEMA = """
CREATE TABLE places (id INTEGER PRIMARY KEY, scope NOT NULL, address NOT NULL, demerit NOT NULL);
CREATE INDEX by_address ON places (address, scope);
CREATE TABLE rows (id INTEGER PRIMARY KEY, data NOT NULL);
CREATE TABLE feeds (feed_id PRIMARY KEY, id) WITHOUT ROWID;  -- A private feed has no row.
CREATE TABLE lists (key PRIMARY KEY) WITHOUT ROWID;
CREATE VIRTUAL TABLE terms USING fts5(
    name, title, topics, domain, about, entries, content='', contentless_delete=1, tokenize=ascii, prefix='1 2'
);
"""
_INSERT_TERMS = "INSERT INTO terms (rowid, name, title, topics, domain, about, entries) VALUES (?, ?, ?, ?, ?, ?, ?)"
_MMAP_BYTES = 1 << 30  # A common word spans hundreds of pages, and each would otherwise be a system call.
_ROW = msgspec.msgpack.Decoder(Row)
_MANIFEST = Key("directory", "head")
_ATTEMPTS = 8


@dataclass(frozen=True, slots=True)
class Manifest:
    """Names the published file, and records the progress of the daily sweep that re-reads feeds."""

    file: str | None = None
    swept: str | None = None  # The id of the last feed that the sweep read.
    owed: int = 0  # How many feeds the sweep has yet to read today.
    rests_until: int = 0  # When the next day's sweep starts, in epoch seconds.


class Index:
    """A published file, or an empty one. The first write turns it into a private draft, which no reader sees."""

    def __init__(self, blobs: Blobs, key: str | None) -> None:
        self.key, self.changed = key, False
        self._folder: TemporaryDirectory[str] | None = None
        if key is None:
            self._db = apsw.Connection(":memory:")
            self._db.execute(_SCHEMA)
            return
        with blobs.open(key) as body, _as_backend_error():
            if blobs.storage.startswith("file:"):  # The file is on this disk already, and is never rewritten.
                flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
                self._db = apsw.Connection(f"{Path(body.name).as_uri()}?immutable=1", flags=flags)
            else:
                with self._temp_path().open("wb") as copy:
                    shutil.copyfileobj(body, copy)
                self._db = apsw.Connection(str(self._temp_path()))
            self.select(f"PRAGMA mmap_size = {_MMAP_BYTES}")

    def close(self) -> None:
        self._db.close()
        if self._folder:
            self._folder.cleanup()

    def select(self, sql: str, *values: Any) -> list[Any]:
        with _as_backend_error():
            return self._db.execute(sql, values).fetchall()

    def row(self, row_id: int) -> Row:
        return _ROW.decode(self.select("SELECT data FROM rows WHERE id = ?", row_id)[0][0])

    def is_current(self, table: Table) -> bool:
        return self.key == records.read_versioned(table, _MANIFEST, Manifest)[0].file

    def seed_at(self, address: str) -> DirectoryFeed | None:
        row_id = self._seed_row_id(address)
        return self.row(row_id).feed if row_id else None

    @cached_property
    def feed_count(self) -> int:
        """The number of feeds. It is cached, so ask it only of a published file."""
        return int(self.select("SELECT count(*) FROM feeds")[0][0])

    def feed_ids(self) -> set[str]:
        return {feed_id for (feed_id,) in self.select("SELECT feed_id FROM feeds")}

    def row_of(self, feed_id: str) -> Row | None:
        found = self.select("SELECT data FROM feeds JOIN rows USING (id) WHERE feed_id = ?", feed_id)
        return _ROW.decode(found[0][0]) if found else None

    def seed_list_keys(self) -> set[str]:
        return {key for (key,) in self.select("SELECT key FROM lists")}

    def add_seed_list(self, key: str, seeds: list[DirectoryFeed]) -> None:
        self._write("INSERT INTO lists VALUES (?)", key)
        for seed in seeds:
            address = rows.address_key(seed.url)
            seed = rows.with_seed(seed, self.seed_at(address))
            self._put(self._seed_row_id(address), Row(seed), address, None)
            self._reindex_subscribed(address, seed)

    def drop_seed(self, address: str) -> DirectoryFeed | None:
        """Remove the seed at this address and return it, if there is one."""
        if not (row_id := self._seed_row_id(address)):
            return None
        seed = self.row(row_id).feed
        self._delete(row_id)
        self._reindex_subscribed(address, None)
        return seed

    def put_feed(self, feed_id: str, row: Row | None) -> None:
        """Store a subscribed feed's row. With None, the feed is known to the index but is not listed."""
        if self.select("SELECT 1 FROM feeds WHERE feed_id = ?", feed_id) and self.row_of(feed_id) == row:
            return
        self.drop_feed(feed_id)
        row_id = None
        if row:
            address = rows.address_key(row.feed.url)
            row_id = self._put(None, row, address, self.seed_at(address))
        self._write("INSERT INTO feeds VALUES (?, ?)", feed_id, row_id)

    def drop_feed(self, feed_id: str) -> None:
        for (row_id,) in self.select("SELECT id FROM feeds WHERE feed_id = ?", feed_id):
            self._write("DELETE FROM feeds WHERE feed_id = ?", feed_id)
            if row_id:
                self._delete(row_id)

    def commit(self) -> bytes:
        """Commit the draft and return the whole file."""
        self._write("INSERT INTO terms (terms) VALUES ('optimize'); COMMIT")
        return self._temp_path().read_bytes()

    def _seed_row_id(self, address: str) -> int | None:
        found = self.select("SELECT id FROM places WHERE address = ? AND scope = ?", address, SHARED)
        return found[0][0] if found else None

    def _reindex_subscribed(self, address: str, seed: DirectoryFeed | None) -> None:
        """Index the subscribed feeds at an address again, since they are also found by their seed's words."""
        for (row_id,) in self.select("SELECT id FROM places WHERE address = ? AND scope != ?", address, SHARED):
            self._put(row_id, self.row(row_id), address, seed)

    def _delete(self, row_id: int) -> None:
        for table in ("places", "rows", "terms"):
            self._write(f"DELETE FROM {table} WHERE rowid = ?", row_id)

    def _put(self, row_id: int | None, row: Row, address: str, seed: DirectoryFeed | None) -> int:
        scope = (row.tenant_id or "") if row.feed.feed_id else SHARED
        rank = rows.tie_break_rank(rows.with_seed(row.feed, seed))
        if row_id:
            self._write("DELETE FROM terms WHERE rowid = ?", row_id)
        self._write("REPLACE INTO places VALUES (?, ?, ?, ?)", row_id, scope, address, rank)
        row_id = self._db.last_insert_rowid()
        self._write("REPLACE INTO rows VALUES (?, ?)", row_id, msgspec.msgpack.encode(row))
        self._write(_INSERT_TERMS, row_id, *rows.terms_of(row, seed))
        return row_id

    def _write(self, sql: str, *values: Any) -> None:
        if not self.changed:
            with _as_backend_error():
                if not self._folder:
                    draft = apsw.Connection(str(self._temp_path()))
                    with draft.backup("main", self._db, "main") as backup:
                        backup.step()
                    self._db.close()
                    self._db = draft
            self.select("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; BEGIN")
            self.changed = True
        self.select(sql, *values)

    def _temp_path(self) -> Path:
        self._folder = self._folder or TemporaryDirectory(prefix="feedweir-directory-")
        return Path(self._folder.name, "index.sqlite")


@contextmanager
def _as_backend_error() -> Iterator[None]:
    try:
        yield
    except (apsw.Error, OSError) as problem:
        on_disk = isinstance(problem, apsw.FullError | apsw.IOError | OSError)
        advice = "; check the free disk space, in the temporary folder too" if on_disk else ""
        raise BackendError(f"the directory's file: {problem}{advice}") from problem


def open_current(ctx: Context) -> tuple[Index, Manifest, str | None]:
    """Open the published file. A missing file counts as empty, so the next edit builds it again."""
    manifest, version = records.read_versioned(ctx.table, _MANIFEST, Manifest)
    while True:
        try:
            return Index(ctx.blobs, manifest.file), manifest, version
        except NotFound:
            newer, version = records.read_versioned(ctx.table, _MANIFEST, Manifest)
            manifest = Manifest() if newer.file == manifest.file else newer


def publish_edit(ctx: Context, edit: Callable[[Index, Manifest], Manifest | None]) -> Manifest:
    """Apply `edit` and publish what it changed. If another writer published first, apply it again to their file.

    `edit` returns a manifest if it has a change to make there.
    """
    for _ in range(_ATTEMPTS):
        index, old, version = open_current(ctx)
        with closing(index):
            new = edit(index, old) or old
            if index.changed:
                key = f"directory/index/{uuid.uuid4().hex}.sqlite"  # By a new key, readers know their copies are old.
                ctx.blobs.put(key, index.commit())
                new = replace(new, file=key)
        won = new == old or ctx.table.put([Record(_MANIFEST, records.encode(new), version)])[0]
        unused = old.file if won else new.file
        if index.changed and unused:
            ctx.blobs.delete([unused])
        if won:
            return new
    raise BackendError("the directory kept changing while it was being written; try again")
