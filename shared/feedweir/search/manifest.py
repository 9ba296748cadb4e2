"""The record that names the index's files. Files never change, so one conditional write of it publishes any edit."""

from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from feedweir.errors import BackendError
from feedweir.ports import Context, Key, Record, Table
from feedweir.store import records

FOLDER = "search/"
END = "~"  # It sorts after every entry's key.
LAYOUT = 1
"""Raise it when the files' schema or the splitting of words changes. An index of another layout is built again."""

_KEY = Key("search", "manifest")


@dataclass(frozen=True, slots=True)
class Segment:
    """A file of the index. A key is an entry's sort key, which begins with its `first_seen`."""

    file: str
    size: int
    count: int
    last: str  # Its highest key.
    digest: str  # A hash of its keys, by which it is compared with the store without being read.
    start: str = ""  # The keys from here up to the next segment's start belong in it.


@dataclass(frozen=True, slots=True)
class Manifest:
    """The index's files, and how far its build and its daily check have come."""

    began: datetime
    layout: int = LAYOUT
    segments: tuple[Segment, ...] = ()  # Oldest first.
    recent: Segment | None = None  # Its rows take the place of the segments' rows with the same keys.
    unbuilt: str = END  # The build goes back in time, and has yet to reach the keys below this.
    unchecked: str | None = None  # A daily check that is under way resumes at the segment that holds this key.

    @property
    def files(self) -> set[str]:
        return {segment.file for segment in (*self.segments, self.recent) if segment}

    def position_of(self, key: str) -> int:
        """Return the position of the segment in which a key belongs."""
        return max(bisect_right(self.segments, key, key=lambda segment: segment.start) - 1, 0)

    def end_of(self, position: int) -> str:
        return self.segments[position + 1].start if position + 1 < len(self.segments) else END


class StoredManifest:
    """The manifest as it was last read or written. `current` is None if there is no usable index."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        record = records.read(ctx.table, _KEY)
        self._version = record.version if record else None
        self.current = records.decode(Manifest, record) if record and record.data["layout"] == LAYOUT else None

    def publish(self, new: Manifest, *, tidy: bool = False) -> None:
        """Replace the manifest and delete the files that it drops. `tidy` also deletes those that crashes left."""
        old_files = self.current.files if self.current else set()
        if tidy:  # The listing precedes the write, so whoever stored one of these files can no longer publish it.
            old_files = set(self._ctx.blobs.list(FOLDER))
        [written] = self._ctx.table.put([Record(_KEY, records.encode(new), self._version)])
        if not written:
            raise BackendError("another worker changed the search index meanwhile; try again")
        self.current, self._version = new, written.version
        self._delete(old_files - new.files)

    def discard(self) -> None:
        """Delete the index, unless it has changed since it was read."""
        files = list(self._ctx.blobs.list(FOLDER))
        if self._ctx.table.delete([Record(_KEY, {}, self._version)])[0]:
            self.current, self._version = None, None
            self._delete(files)

    def _delete(self, files: Iterable[str]) -> None:
        with suppress(BackendError):  # Windows keeps a file that a search has open. The daily merge deletes it.
            self._ctx.blobs.delete(sorted(files))


def invalidate(table: Table) -> None:
    """Have the index built again. Call it after storing entries that the log does not tell of."""
    while record := records.read(table, _KEY):
        if table.delete([record])[0]:
            return
