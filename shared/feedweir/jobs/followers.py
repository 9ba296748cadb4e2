"""Following the event log. A feature subclasses `Follower`, and names that in a `FollowerKind` line of the registry."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice

from feedweir.errors import CursorExpired
from feedweir.model.event_log import Event
from feedweir.model.jobs import Again, Done, Job
from feedweir.ports import Context, Log
from feedweir.seams import FollowerKind, Once
from feedweir.store import config, cursors, jobs, work_leases

_PAGE = 200
_FAR_BEHIND_MINUTES = 20
_FAILURES_TO_REPORT = 3
_LEASE_WAIT = 0.2  # A lease that another worker holds is tried again after this many seconds.

log = logging.getLogger(__name__)


class Follower(ABC):
    """One cursor in the log, and what to do with the events after it. Most followers need only `handle`."""

    batch_size = _PAGE
    interval = 3.0  # A log that has nothing new is read again after this many seconds.
    slice_seconds = 15  # After this a run starts no more batches, and lets other jobs have the worker.
    lease_seconds = 360  # This must outlast a time slice and its last batch.

    def __init__(self, ctx: Context, name: str, key: str) -> None:
        self.ctx, self.kind, self.key = ctx, ctx.registry.of(FollowerKind)[name], key
        self.reader = name if self.kind.recurring else f"{name}-{key}"  # It names the cursor's record and the lease.
        self.reached_end = False  # The last time slice reached the end of the log.
        self._cursor: str | None = None
        self._retry_at: datetime | None = None

    @abstractmethod
    def handle(self, events: Sequence[Event]) -> int:
        """Deal with the events in order, and return how many are done. The rest come again after `interval`.

        After a crash the whole batch comes again. So it does after an exception, with a growing back-off.
        """

    @classmethod
    def keys(cls, ctx: Context) -> Iterable[str]:
        """Return the key of each cursor, which is its job's key too. Only a follower with many cursors has any."""
        return ()

    @classmethod
    def is_needed(cls, ctx: Context) -> bool:
        """Whether a follower that runs on demand has anybody to run for, besides its settings."""
        return False

    @property
    def cursor(self) -> str | None:
        return self._cursor

    @property
    def needs_log_after(self) -> str | None:
        """The cursor after which the log must not be trimmed."""
        return self.cursor

    def load(self) -> None:
        """Read the stored cursor, which another worker may have moved."""
        self._cursor = ensure_cursor(self.ctx, self.kind, self.reader) or None

    def move(self, cursor: str) -> None:
        cursors.write(self.ctx.table, self.reader, cursor)
        self._cursor = cursor

    def note_gap(self, cursor: str) -> None:
        """Move past the events that expired unread."""
        log.warning("events up to cursor %s expired from the log before %s had read them", cursor, self.reader)
        self.move(cursor)

    def is_active(self) -> bool:
        """Whether the job should go on. False ends it, until something wakes it."""
        return True

    def waits_until(self) -> datetime | None:
        """Return when to try again, if the follower is backing off."""
        return self._retry_at

    def error(self) -> str | None:
        """Return why the follower cannot go on, if the user should be told."""
        return None

    def has_backlog(self, up_to: str | None = None) -> bool:
        if up_to is not None and (self.cursor or "") >= up_to:
            return False
        return has_events_after(self.ctx.log, self.cursor)

    def time_slice(self, job: Job | None) -> Callable[[], bool]:
        """Start a time slice, and return the test of whether it is over."""
        ends = self.ctx.clock.time() + self.slice_seconds
        return lambda: self.ctx.clock.time() >= ends

    def may_read(self) -> bool:
        return self.is_active() and not self.waits_until()

    def read(self, is_over: Callable[[], bool]) -> bool:
        """Hand over batches until the follower stops or the time is over. Returns whether the log ended first."""
        events = events_after(self.ctx.log, self.cursor, self.note_gap)
        while batch := list(islice(events, self.batch_size)):
            done = self.handle(batch)
            if done:
                self.move(str(batch[done - 1].cursor))
            if done < len(batch):
                self._retry_at = self.ctx.clock.now() + timedelta(seconds=self.interval)
                return False
            if not self.may_read() or is_over():
                return False
        return True

    def advance(self, is_over: Callable[[], bool]) -> bool:
        """Read under the lease. Returns False if another worker holds it, as two would repeat and reorder events."""
        with work_leases.try_exclusive(self.ctx, self.reader, self.lease_seconds) as ours:
            if ours:
                self.load()
                self.reached_end = self.may_read() and self.read(is_over)
            return ours

    def catch_up(self, stopping: Callable[[], bool]) -> str | None:
        """Read what has been logged so far, in this process. Returns the error that prevented it, if any."""
        head = self.ctx.log.head() or ""
        self.load()
        while self.may_read() and self.has_backlog(up_to=head) and not stopping():
            if not self._advance_one_slice(stopping):
                self.ctx.clock.sleep(_LEASE_WAIT)
            self.load()
        return self.error()

    def finish_round(self, stopping: Callable[[], bool]) -> str | None:
        """Do the follower's part of `run --once`. Returns the error that prevented it, if any."""
        return None if stop_if_unneeded(self.ctx, self.kind) else self.catch_up(stopping)

    def keep_up(self, stopping: Callable[[], bool]) -> str | None:
        """Do the follower's part while a round of `run --once` is still polling."""
        return self.finish_round(stopping)

    def _advance_one_slice(self, stopping: Callable[[], bool]) -> bool:
        is_over = self.time_slice(None)
        return self.advance(lambda: stopping() or is_over())


def run(ctx: Context, job: Job) -> Again | Done:
    """Run one time slice of one cursor. This is the job of every follower."""
    kind = ctx.registry.of(FollowerKind)[job.kind]
    if not is_enabled(ctx, kind) or stop_if_unneeded(ctx, kind):
        return Done()
    follower = kind.follower.load()(ctx, job.kind, job.key)
    follower.load()
    if not follower.is_active():
        return Done()
    wait = follower.interval
    if follower.may_read() and follower.has_backlog():  # Asking first spares an idle follower the writes of a lease.
        if not follower.advance(follower.time_slice(job)):
            wait = min(wait, follower.lease_seconds)
        elif not follower.reached_end:
            wait = 0
    return Again(follower.waits_until() or ctx.clock.now() + timedelta(seconds=round(wait)))


def ensure_cursor(ctx: Context, kind: FollowerKind, reader: str) -> str:
    """Store a reader's first cursor unless it has one, and return its cursor. The empty one is the start of the log."""
    cursor = cursors.read(ctx.table, reader)
    if cursor is None and not kind.from_start:
        return cursors.create(ctx.table, reader, ctx.log.head() or "")
    return cursor or ""


def is_enabled(ctx: Context, kind: FollowerKind) -> bool:
    return kind.is_on(ctx.settings) or (kind.on_demand and cursors.read(ctx.table, kind.name) is not None)


def enabled_kinds(ctx: Context) -> list[FollowerKind]:
    return [kind for kind in ctx.registry.of(FollowerKind).values() if is_enabled(ctx, kind)]


def stop_if_unneeded(ctx: Context, kind: FollowerKind) -> bool:
    """Stop a follower that runs on demand, if nothing needs it, and return whether it is stopped.

    It loses its cursor, so that it will not go through the past when it is needed again.
    """

    def is_unneeded() -> bool:
        if kind.follower.load().is_needed(ctx):
            return False
        return not kind.is_on(ctx.settings.given(config.read(ctx.table)))  # A worker's settings may be a minute old.

    return kind.on_demand and not kind.is_on(ctx.settings) and cursors.delete_if(ctx.table, kind.name, is_unneeded)


def followers_of(ctx: Context, kind: FollowerKind) -> list[Follower]:
    follower = kind.follower.load()
    keys = [str(kind.recurring.key)] if kind.recurring else follower.keys(ctx)
    return [follower(ctx, kind.name, key) for key in keys]


def needed_cursors(ctx: Context) -> Iterator[str]:
    """Yield the cursors after which some follower still needs the log."""
    for kind in enabled_kinds(ctx):
        if kind.recurring:  # Its code stays unloaded, since that may need another lane's libraries.
            yield ensure_cursor(ctx, kind, kind.name)
            continue
        for follower in followers_of(ctx, kind):
            follower.load()
            yield follower.needs_log_after or ""


def problems(ctx: Context) -> Iterator[str]:
    """Describe each follower with one cursor that keeps failing or is far behind. The others report for themselves."""
    for kind in enabled_kinds(ctx):
        if not kind.recurring:
            continue
        job = jobs.read(ctx.table, kind.name, str(kind.recurring.key))
        if job and job.attempts >= _FAILURES_TO_REPORT:
            yield f"the {kind.name} job has failed {job.attempts} times in a row; the workers' log says why"
        elif kind.once is Once.CATCH_UP and _is_far_behind(ctx, kind):
            yield f"the {kind.name} job is over {_FAR_BEHIND_MINUTES} minutes behind the event log"


def _is_far_behind(ctx: Context, kind: FollowerKind) -> bool:
    cursor = cursors.read(ctx.table, kind.name)
    long_logged = ctx.log.last_before(ctx.clock.now() - timedelta(minutes=_FAR_BEHIND_MINUTES))
    return cursor is not None and cursor < (long_logged or "") and has_events_after(ctx.log, cursor or None)


def events_after(
    source: Log, cursor: str | None, on_gap: Callable[[str], None] | None = None, *, tenant_id: str | None = None
) -> Iterator[Event]:
    """Yield the events after a cursor. If some have expired, `on_gap` is called with the last expired cursor.

    With `tenant_id`, most of the other tenants' events are passed over.
    """
    while True:
        try:
            page = source.read(cursor, _PAGE, tenant_id)
        except CursorExpired as gap:  # Nothing ran for longer than the log is kept.
            cursor = gap.resume_after
            if on_gap:
                on_gap(cursor)
            continue
        yield from page
        if len(page) < _PAGE:
            return
        cursor = page[-1].cursor


def has_events_after(source: Log, cursor: str | None) -> bool:
    """Whether there is anything to read. Events that have expired count, as the reader has yet to learn of them."""
    try:
        return bool(source.read(cursor, 1))
    except CursorExpired:
        return True
