"""`client.run()`, which polls on background threads and yields events on the caller's."""

import logging
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence

from feedweir.client.run_command import EventCommand
from feedweir.client.run_once import Round
from feedweir.client.run_position import HOLD_SECONDS, LogPosition, starting_position
from feedweir.delivery import DELIVER
from feedweir.jobs import recurring
from feedweir.jobs.followers import events_after, has_events_after
from feedweir.model.event_log import Event
from feedweir.store.token_masks import Masks
from feedweir.wiring.backend import Backend

_GRACE_SECONDS = 59  # A run ends this long after `stop`, whatever is still in flight.
_ANNOUNCER_WAIT = 60
_OTHER_RUN_WAIT = 5  # An ending run waits this many seconds for another run to yield the last events.
_CATCH_UP_EVERY = 3  # Followers catch up at this interval in seconds during a round.

log = logging.getLogger(__name__)


class Run:
    """A daemon, or one round of polls. Iterating does the work and yields events, until `stop` or the round's end.

    On a store, it yields every event that no run has yielded yet, including those of a killed run or of `feeds.poll`.
    On a stack, past events went to the bus, so it yields those from now on. With a `command`, an event is yielded only
    once the command has accepted it, and the position is remembered on a stack too.
    """

    def __init__(self, backend: Backend, feed_ids: Sequence[str], *, once: bool, command: str | None = None) -> None:
        self._backend = backend
        self._round = Round(backend, feed_ids) if once else None
        self._command = None if command is None else EventCommand(backend.base, command, retries=not once)
        self._stopped_at: float | None = None
        self._crash: Exception | None = None

    @property
    def failures(self) -> dict[str, str]:
        """The error of each feed whose poll failed in the round, by the feed's id."""
        return self._round.failures if self._round else {}

    @property
    def webhook_failures(self) -> dict[str, str]:
        """The error of each webhook whose backlog could not be sent in the round, by the webhook's id."""
        return self._round.follower_failures[DELIVER] if self._round else {}

    @property
    def follower_failures(self) -> dict[str, str]:
        """An error of each other reader of the log that could not catch up in the round, by its name."""
        by_kind = self._round.follower_failures if self._round else {}
        return {kind: error for kind, errors in by_kind.items() if kind != DELIVER for error in errors.values()}

    @property
    def command_failure(self) -> str | None:
        """The reason why the command did not accept the next event, if it failed."""
        return self._command.error if self._command else None

    def stop(self) -> None:
        """Finish the work in flight, and start no more. It is safe to call from a signal handler."""
        self._stopped_at = self._stopped_at or time.monotonic()

    def reload(self) -> None:
        """Read the stored settings again. It is safe to call from a signal handler."""
        self._backend.reload()

    def __iter__(self) -> Iterator[Event]:
        position = starting_position(self._backend, command=self._command is not None)
        pause = 1 if self._backend.has_own_bus else 0.1
        began_at = self._backend.base.log.head()
        recurring.begin_followers(self._backend.context())
        worker = self._start(self._round.work if self._round else self._backend.serve, self._is_stopping)
        threads = [worker]
        if self._round:
            threads.append(self._start(self._catch_up_during, self._round, worker))
        try:
            while self._is_running(worker):
                yield from self._new_events(position)
                worker.join(pause)
            if self._round and self._backend.has_own_bus:
                self._await_announcer(self._round.added, logged_after=began_at)
            yield from self._last_events(position)
            if self._round:
                self._join(threads)
                threads.append(self._start(self._round.catch_up, self._is_stopping))
                self._join(threads)
                yield from self._last_events(position)  # A follower may have made events of its own.
        finally:
            self.stop()
            self._join(threads)
        if self._crash:
            raise self._crash

    def _new_events(self, position: LogPosition) -> Generator[Event, None, bool]:
        """Yield the events logged so far, unless the command fails. Return False if another run holds the cursor."""
        while self._may_yield() and has_events_after(self._backend.base.log, position.cursor):
            with position.held() as ours:
                if not ours:
                    return False
                yield from self._events_of_one_hold(position)
        return True

    def _events_of_one_hold(self, position: LogPosition) -> Iterator[Event]:
        def note_gap(cursor: str) -> None:
            log.warning("some events expired before any run had given them")
            position.move(cursor)

        release_at, masks = time.monotonic() + HOLD_SECONDS, Masks(self._backend.base.table)
        for event in map(masks.event, events_after(self._backend.base.log, position.cursor, note_gap)):
            if self._command and not self._command.deliver(event, self._is_out_of_time):
                return
            yield event
            position.move(str(event.cursor))
            if time.monotonic() > release_at or not self._may_yield():
                return

    def _last_events(self, position: LogPosition) -> Iterator[Event]:
        """Yield the remaining events. Another run that holds the cursor may end without them, so wait a little."""
        deadline = time.monotonic() + _OTHER_RUN_WAIT
        while not (yield from self._new_events(position)) and time.monotonic() < deadline:
            time.sleep(0.1)

    def _may_yield(self) -> bool:
        """Return whether another event may be handed on. After `stop`, the command's events wait for the next run."""
        return not self._command or (self._command.is_ready() and not self._is_stopping())

    def _await_announcer(self, uids: set[str], logged_after: str | None) -> None:
        """Wait until these entries have their events, because a stack's log lags behind its table."""
        missing, deadline = set(uids), time.monotonic() + _ANNOUNCER_WAIT
        while missing and not self._is_stopping():
            if time.monotonic() > deadline:
                log.warning("%d new entries are stored, and the stack has yet to announce them", len(missing))
                return
            time.sleep(0.5)
            for event in events_after(self._backend.base.log, logged_after):
                missing.discard(event.detail.get("entry_uid", ""))
                logged_after = event.cursor

    def _catch_up_during(self, this_round: Round, worker: threading.Thread) -> None:
        """Keep the followers up to date while the round lasts. It can be long, for example with a backfill in it."""
        worker.join(_CATCH_UP_EVERY)
        while worker.is_alive() and not self._is_stopping():
            this_round.catch_up(self._is_stopping, is_polling=True)
            worker.join(_CATCH_UP_EVERY)

    def _start(self, work: Callable[..., None], *arguments: object) -> threading.Thread:
        def guarded() -> None:
            try:
                work(*arguments)
            except Exception as problem:
                self._crash = problem

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def _join(self, threads: Sequence[threading.Thread]) -> None:
        for thread in threads:
            while self._is_running(thread):
                thread.join(0.1)

    def _is_running(self, thread: threading.Thread) -> bool:
        return thread.is_alive() and not self._is_out_of_time()

    def _is_stopping(self) -> bool:
        return self._stopped_at is not None

    def _is_out_of_time(self) -> bool:
        return self._stopped_at is not None and time.monotonic() - self._stopped_at > _GRACE_SECONDS
