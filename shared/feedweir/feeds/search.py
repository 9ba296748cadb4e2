"""Searches the catalogue (one line of text for each feed) in a snapshot that is kept in memory.

For a large fleet, a search wakes a job that publishes a snapshot, so that other processes need not read the whole
index.
"""

import threading
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from feedweir.errors import NotFound
from feedweir.jobs import changes
from feedweir.model.jobs import Done, Job
from feedweir.model.time import DAY
from feedweir.ports import Blobs, Context, Index, KeyRange, Table
from feedweir.store import feeds
from feedweir.store.catalogue import PARTITION, TOO_LONG, now_ms
from feedweir.store.departures import Departure

JOB = "catalogue"
_BLOB = "directory/catalogue"
INDEX_LAG = 120  # A write shows in the index within this many seconds, however its writer's clock is set.
MIN_FEEDS_FOR_SNAPSHOT = 200  # Fewer feeds are read from the index just as quickly.
_RELOAD_SECONDS = 3600  # A process loads the published snapshot again after this long.
_WHOLE_PAGES = 2**31 - 1


@dataclass(slots=True)
class _Snapshot:
    texts: dict[str, str] = field(default_factory=dict)  # By feed id.
    until: int = 0  # It has every write from before this time, in epoch milliseconds.
    made: int = 0  # In epoch milliseconds.


def run(ctx: Context, job: Job) -> Done:
    publish(ctx.table, ctx.blobs)
    return Done()


def publish(table: Table, blobs: Blobs) -> None:
    """Publish a snapshot built from the whole index, so that no purged feed or badly timed write is carried over."""
    snapshot = _Snapshot(made=now_ms())
    _catch_up(table, snapshot)
    if len(snapshot.texts) < MIN_FEEDS_FOR_SNAPSHOT:
        blobs.delete([_BLOB])
    else:
        blobs.put(_BLOB, zlib.compress(msgspec.msgpack.encode(snapshot), 1))


def erase_tenant(ctx: Context, departure: Departure) -> None:
    """Replace the published snapshot, if there is one, since it has the text of feeds that are now gone."""
    if departure.feed_ids and any(ctx.blobs.list(_BLOB)):
        publish(ctx.table, ctx.blobs)


class Catalogue:
    """A process's own snapshot, which is brought up to date for each search."""

    def __init__(self) -> None:
        self._snapshot: _Snapshot | None = None
        self._loaded_at = 0
        self._lock = threading.Lock()

    def ids_with(self, ctx: Context, parts: Sequence[str]) -> set[str]:
        """Return the ids of the feeds whose text has all these parts. A few other feeds may be included."""
        with self._lock:
            found: Iterable[tuple[str, str]] = self._current(ctx).texts.items()
            for part in sorted(parts, key=len, reverse=True):
                found = [pair for pair in found if part in pair[1] or pair[1] == TOO_LONG]
            return {feed_id for feed_id, _ in found}

    def texts_of(self, ctx: Context, feed_ids: Iterable[str]) -> dict[str, str]:
        """Return these feeds' texts by id. One that is too long, or too new to be in the index, is left out."""
        with self._lock:
            texts = self._current(ctx).texts
            return {feed_id: texts[feed_id] for feed_id in feed_ids if texts.get(feed_id, TOO_LONG) != TOO_LONG}

    def _current(self, ctx: Context) -> _Snapshot:
        if self._snapshot is None or abs(now_ms() - self._loaded_at) > _RELOAD_SECONDS * 1000:
            self._snapshot, self._loaded_at = _load_published(ctx.blobs), now_ms()
            if self._loaded_at - self._snapshot.made > DAY * 1000 and _is_large(ctx.table):
                # The job is woken first, since this search may be too slow to finish without a snapshot.
                changes.wake(ctx, JOB, "feeds")
        _catch_up(ctx.table, self._snapshot)
        return self._snapshot


def _is_large(table: Table) -> bool:
    return len(list(table.lookup(Index.A, feeds.ALL, KeyRange(limit=MIN_FEEDS_FOR_SNAPSHOT)))) >= MIN_FEEDS_FOR_SNAPSHOT


def _load_published(blobs: Blobs) -> _Snapshot:
    """Load the published snapshot, or start an empty one. The index alone gives the same answers, only more slowly."""
    with suppress(NotFound, zlib.error, msgspec.DecodeError), blobs.open(_BLOB) as body:
        return msgspec.msgpack.decode(zlib.decompress(body.read()), type=_Snapshot)
    return _Snapshot()


def _catch_up(table: Table, snapshot: _Snapshot) -> None:
    settled, written = now_ms() - INDEX_LAG * 1000, None
    for key, sort, _ in table.lookup(Index.C, PARTITION, KeyRange(f"{snapshot.until:013}", limit=_WHOLE_PAGES)):
        written, _hash, text = sort.partition("#")
        feed_id = key.partition.partition("#")[2]
        if text:
            snapshot.texts[feed_id] = text
        else:
            snapshot.texts.pop(feed_id, None)
    if written:  # It never moves past the last write, in case this machine's clock is ahead.
        snapshot.until = max(snapshot.until, min(settled, int(written) + 1))
