"""A run's position in the event log, which says what events it has yet to yield."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from feedweir.errors import BackendError
from feedweir.ports import Context
from feedweir.store import cursors, work_leases
from feedweir.wiring.backend import Backend

HOLD_SECONDS = 10  # A run releases a shared cursor after this long, which is well within its lease.
_LEASE_SECONDS = 120
_SAVE_SECONDS = 1.0  # A position that is moving is saved at least this often.

log = logging.getLogger(__name__)


class LogPosition:
    """A position that belongs to one run, and is forgotten when the run ends."""

    def __init__(self, ctx: Context, cursor: str | None) -> None:
        self._ctx, self.cursor = ctx, cursor

    @contextmanager
    def held(self) -> Iterator[bool]:
        """Hold the position for the block. The value says whether this run may yield the events after it."""
        yield True

    def move(self, cursor: str) -> None:
        self.cursor = cursor


class SharedPosition(LogPosition):
    """A stored position, which begins at the start of the log.

    One run at a time holds its lease, so each event goes to only one of them. It is saved by the batch, and
    before the lease is released, so only a kill makes the next run repeat a batch.
    """

    reader = "run"
    batch = 100

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx, cursors.read(ctx.table, self.reader) or None)
        self._version: str | None = None
        self._failing = False
        self._unsaved, self._save_at = 0, 0.0

    @contextmanager
    def held(self) -> Iterator[bool]:
        with work_leases.try_exclusive(self._ctx, self.reader, _LEASE_SECONDS) as ours:
            # This run's cursor is ahead of the stored one only if it could not be saved.
            self.cursor = max(cursors.read(self._ctx.table, self.reader) or "", self.cursor or "") or None
            self._save_at = time.monotonic() + _SAVE_SECONDS
            try:
                yield ours
            finally:
                self._save_moves()

    def move(self, cursor: str) -> None:
        super().move(cursor)
        self._unsaved += 1
        if self._unsaved >= self.batch or time.monotonic() >= self._save_at:
            self._save_moves()

    def _save_moves(self) -> None:
        """Save the position if it moved. A failure is only logged: a full disk may pass, and it costs only repeats."""
        if not (self._unsaved and self.cursor):
            return
        self._unsaved, self._save_at = 0, time.monotonic() + _SAVE_SECONDS
        try:
            self._save(self.cursor)
            self._failing = False
        except BackendError as problem:
            if not self._failing:
                log.error("%s; the next run may give some events again", problem)
            self._failing = True

    def _save(self, cursor: str) -> None:
        self._version = cursors.write(self._ctx.table, self.reader, cursor, self._version)


class CommandPosition(SharedPosition):
    """The position of `--exec`. It is stored apart, so that a run that only prints takes no event from the command."""

    reader = "exec"
    batch = 1  # A command costs far more than a write, and may be costly to repeat.

    def __init__(self, ctx: Context, first_after: str | None) -> None:
        cursors.create(ctx.table, self.reader, first_after or "")  # The empty cursor is the start of the log.
        super().__init__(ctx)

    def _save(self, cursor: str) -> None:
        super()._save(cursor)
        cursors.advance(self._ctx.table, SharedPosition.reader, cursor)


def starting_position(backend: Backend, *, command: bool) -> LogPosition:
    """Choose a run's position. On a stack, past events went to the bus, so a new reader starts from now."""
    ctx = backend.context()
    printing = LogPosition(ctx, ctx.log.head()) if backend.has_own_bus else SharedPosition(ctx)
    return CommandPosition(ctx, first_after=printing.cursor) if command else printing
