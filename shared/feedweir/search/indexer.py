"""The follower that builds the index and keeps it up, and the daily job that merges and checks it.

Both index entries as they are now, and publish before the cursor moves, so repeating any step is harmless.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from feedweir.errors import CursorExpired
from feedweir.jobs.followers import Follower
from feedweir.model.event_log import Event
from feedweir.model.jobs import Again, Done, Job
from feedweir.ports import Context
from feedweir.search import FOLLOWER, edits
from feedweir.search.files import Unreadable, is_local
from feedweir.search.manifest import Manifest, StoredManifest
from feedweir.store import config, cursors, work_leases

_CHANGES = ("NewEntry", "EntryUpdated")
_LISTING_LAG = timedelta(minutes=1)

log = logging.getLogger(__name__)


class Indexer(Follower):
    """Indexes the entries that the log tells of, and builds the index of older ones in the time that is left."""

    batch_size = 500
    slice_seconds = 60

    def __init__(self, ctx: Context, name: str = FOLLOWER, key: str = "log") -> None:
        super().__init__(ctx, name, key)
        # A search reads the rest of the log for itself, so this decides only how much is left for it.
        self.interval = 30 if is_local(ctx.blobs) else 300

    def load(self) -> None:
        # The cursor is read first, so the manifest is sure to hold all that came before it.
        super().load()
        self.stored = StoredManifest(self.ctx)

    @property
    def is_built(self) -> bool:
        return self.stored.current is not None and not self.stored.current.unbuilt

    def has_backlog(self, up_to: str | None = None) -> bool:
        return not self.is_built or self._is_behind(up_to)

    def lag(self, low: str, head: str) -> str | None:
        """Say what the index lacks for a search of the keys from `low` up, when the log ends at `head`."""
        manifest = self.stored.current
        if manifest is None or not manifest.segments:
            return "the search index has yet to be built"
        if manifest.unbuilt > low:
            return f"the search index is still being built, and goes back only to {manifest.unbuilt.partition('#')[0]}"
        return "the search index has yet to take in the latest entries and edits" if self._is_behind(head) else None

    def advance_until(self, until: float) -> bool:
        """Work for a time slice, or until a time in epoch seconds. Returns False if another worker is at it."""
        is_over = self.time_slice(None)
        return self.advance(lambda: is_over() or self.ctx.clock.time() >= until)

    def read(self, is_over: Callable[[], bool]) -> bool:
        """Read the log, and then go on with the build. Returns whether both are finished."""
        with self._discarding_damage():
            if self._has_missed_events():
                self._start_afresh()
            if not self._manifest.segments:
                self._build(is_over)
            if not super().read(is_over):
                return False
            while not self.is_built and not is_over():
                self._build(is_over)
        return self.is_built

    def keep_up(self, stopping: Callable[[], bool]) -> None:
        """Leave the work to the end of the round, so that no alert waits for it."""

    def handle(self, events: Sequence[Event]) -> int:
        uids = dict.fromkeys(event.detail["entry_uid"] for event in events if event.type in _CHANGES)
        if uids:
            self.stored.publish(edits.add_recent(self.ctx, self._manifest, uids))
        while edits.is_recent_full(self._manifest):
            self.stored.publish(edits.merge_next(self.ctx, self._manifest))
        return len(events)

    def note_gap(self, cursor: str) -> None:
        raise Unreadable("events expired from the log before they were indexed")

    def merge_and_check(self, is_over: Callable[[], bool]) -> bool:
        """Empty the recent file into the segments, and drop the rows of entries that are gone.

        Returns whether it finished in time.
        """
        if not self.read(is_over):
            return False
        with self._discarding_damage():
            while self._manifest.recent and not is_over():
                self.stored.publish(edits.merge_next(self.ctx, self._manifest))
            while not is_over():
                checked = edits.check_next(self.ctx, self._manifest)
                self.stored.publish(checked, tidy=checked.unchecked is None)
                if checked.unchecked is None:
                    return True
        return False

    @property
    def _manifest(self) -> Manifest:
        assert self.stored.current
        return self.stored.current

    def _is_behind(self, head: str | None) -> bool:
        return super().has_backlog(head) or (self.cursor is None and self._has_missed_events())

    def _has_missed_events(self) -> bool:
        if self.stored.current is None:
            return True
        if self.cursor is None:  # The log reports no gap to a reader at its very start.
            trimmed = cursors.trimmed_before(self.ctx.table)
            return trimmed is not None and trimmed > self._manifest.began
        try:
            self.ctx.log.read(self.cursor, 1)
        except CursorExpired:
            return True
        return False

    def _start_afresh(self) -> None:
        """Begin a build, which takes in what is stored now, and leave the rest to the log."""
        ctx, now = self.ctx, self.ctx.clock.now()
        self.stored.discard()
        # On a stack, the build's listing may lack the newest entries.
        head = ctx.log.head() if is_local(ctx.blobs) else ctx.log.last_before(now - _LISTING_LAG)
        cursors.write(ctx.table, self.reader, head or "")
        self._cursor = head
        self.stored.publish(Manifest(now))

    def _build(self, is_over: Callable[[], bool]) -> None:
        self.stored.publish(edits.build_next(self.ctx, self._manifest, is_over))

    @contextmanager
    def _discarding_damage(self) -> Iterator[None]:
        try:
            yield
        except Unreadable as problem:
            log.warning("%s; the search index will be built again", problem)
            self.stored.discard()


def run_merge(ctx: Context, job: Job) -> Again | Done:
    """Merge and check the index, or delete it if search is no longer on."""
    now = ctx.clock.now()
    if ctx.settings.given(config.read(ctx.table)).search != "on":  # A worker's settings may be a minute old.
        StoredManifest(ctx).discard()
        return Done()
    indexer = Indexer(ctx)
    with work_leases.try_exclusive(ctx, indexer.reader, indexer.lease_seconds) as ours:
        if not ours:
            return Again(now + timedelta(minutes=1))
        indexer.load()
        is_done = indexer.merge_and_check(indexer.time_slice(job))
    return Again(now + timedelta(days=1) if is_done else ctx.clock.now())
