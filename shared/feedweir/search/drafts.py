"""Writes the index's files. A draft is a private copy, which becomes a new file when it is saved."""

import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from hashlib import sha256
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import apsw

from feedweir.errors import NotFound
from feedweir.ports import Blobs, Context, Index
from feedweir.queries.fields import FTS5_TOKENIZER, Words, words_of
from feedweir.queries.tree import Field
from feedweir.search.expression import SCOPE, scope_words
from feedweir.search.files import translate_errors
from feedweir.search.manifest import FOLDER, Segment
from feedweir.store import entries

# The text goes first, because FTS5 spends two more bytes on each word of any other column.
COLUMNS = (Field.TEXT, *(field for field in Field if field is not Field.TEXT))
_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA auto_vacuum = NONE;
-- Rows are added in nearly the order of their keys. `high` is the highest key before a row, if that is above its own.
CREATE TABLE rows (id INTEGER PRIMARY KEY, key NOT NULL UNIQUE, high, length NOT NULL);
CREATE VIRTUAL TABLE terms USING fts5(
    {", ".join(COLUMNS)}, {SCOPE}, content='', contentless_delete=1, tokenize="{FTS5_TOKENIZER}"
);
-- Each file is optimised when it is saved, so merging before that is wasted work.
INSERT INTO terms (terms, rank) VALUES ('automerge', 0), ('crisismerge', 200), ('hashsize', 16000000);
"""
_ADD_ROW = "INSERT INTO rows (key, high, length) VALUES (?, ?, ?)"
_ADD_TERMS = f"INSERT INTO terms (rowid, {', '.join(COLUMNS)}, {SCOPE}) VALUES (?, {'?, ' * len(COLUMNS)}?)"
_BATCH = 50
_PIECE_BYTES = 1 << 20


class Row(NamedTuple):
    """What is indexed of an entry."""

    key: str
    tenant_id: str | None
    words: Words


def read_rows(ctx: Context, uids: Iterable[str]) -> Iterator[Row]:
    """Yield a row for each of the entries that exists, as it is now."""
    remaining = iter(uids)
    while batch := list(islice(remaining, _BATCH)):
        for record in filter(None, ctx.table.get([entries.key_of(uid) for uid in batch])):
            try:
                entry = entries.from_record(ctx.blobs, record)
            except NotFound:  # Its article was in a blob, which has just been pruned with it.
                continue
            yield Row(record.indexes[Index.A].sort, entry.tenant_id, words_of(entry))


def digest_of(keys: Iterable[str]) -> str:
    return sha256(" ".join(sorted(keys)).encode()).hexdigest()[:16]


class Draft:
    """A file of the index while it is being written, in a temporary folder."""

    def __init__(self, blobs: Blobs, db: apsw.Connection, folder: Path) -> None:
        self._blobs, self._db, self._folder = blobs, db, folder

    def keys(self) -> list[str]:
        return [str(key) for (key,) in self._db.execute("SELECT key FROM rows ORDER BY key")]

    def put(self, rows: Iterable[Row]) -> None:
        """Add rows, or replace them. The statements are plain, since an upsert would make FTS5 flush at each one."""
        for row in rows:
            length, row_id = row.words[Field.TEXT].count(" ") + 1, self._id_of(row.key)
            if row_id:
                self._db.execute("DELETE FROM terms WHERE rowid = ?", (row_id,))
                self._db.execute("UPDATE rows SET length = ? WHERE id = ?", (length, row_id))
            else:
                high = self._db.execute("SELECT max(key) FROM rows WHERE key > ?", (row.key,)).get
                self._db.execute(_ADD_ROW, (row.key, high, length))
                row_id = self._db.last_insert_rowid()
            self._db.execute(_ADD_TERMS, (row_id, *(row.words[field] for field in COLUMNS), scope_words(row.tenant_id)))

    def remove(self, keys: Iterable[str]) -> None:
        for row_id in sorted(filter(None, map(self._id_of, keys))):
            self._db.execute("DELETE FROM terms WHERE rowid = ?; DELETE FROM rows WHERE id = ?", (row_id, row_id))

    def refresh(self, ctx: Context, keys: Sequence[str]) -> None:
        """Make the rows with these keys agree with the store. An entry that was pruned and restored has a new key."""
        gone = set(keys)
        for row in read_rows(ctx, map(entries.uid_at, keys)):
            if row.key in gone:
                self.put([row])
                gone.remove(row.key)
        self.remove(gone)

    def save(self, start: str = "") -> Segment:
        """Store the draft as a new file. Optimising and vacuuming leave nothing in it of the rows that were removed."""
        path, key, keys = self._folder / "saved", f"{FOLDER}{uuid.uuid4().hex}.sqlite", self.keys()
        self._db.execute("INSERT INTO terms (terms) VALUES ('optimize'); COMMIT; VACUUM INTO ?", (str(path),))
        with path.open("rb") as file:
            self._blobs.put_stream(key, iter(lambda: file.read(_PIECE_BYTES), b""))
        return Segment(key, path.stat().st_size, len(keys), max(keys, default=start), digest_of(keys), start)

    def _id_of(self, key: str) -> int | None:
        row_id: int | None = self._db.execute("SELECT id FROM rows WHERE key = ?", (key,)).get
        return row_id


@contextmanager
def draft_of(blobs: Blobs, segment: Segment | None) -> Iterator[Draft]:
    """Open a draft that begins as a copy of the segment, or empty."""
    with translate_errors(), TemporaryDirectory(prefix="feedweir-search-") as folder:
        path = Path(folder, "draft")
        with path.open("wb") as file:
            file.writelines(blobs.stream(segment.file) if segment else ())
        if segment and path.stat().st_size != segment.size:
            raise apsw.CorruptError(f"{segment.file} is cut short")
        with closing(apsw.Connection(str(path))) as db:
            db.execute(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {'' if segment else _SCHEMA}").fetchall()
            db.execute("BEGIN")
            yield Draft(blobs, db, Path(folder))
