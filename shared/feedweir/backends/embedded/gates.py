"""Hosts' gates for an embedded store.

A daemon that makes all the requests is the keeper: it holds the gates in memory, where taking a slot costs no write.
Each process announces itself before it first uses a gate, and then waits for the keeper's lock. The keeper watches for
such a process, writes its gates to the table and lets go. From then on all use the table, as workers on AWS do.
"""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from feedweir.backends.embedded import locks
from feedweir.backends.embedded.errors import is_busy, translate_errors
from feedweir.errors import BackendError
from feedweir.model.hosts import LONGEST_CRAWL_DELAY, Gate
from feedweir.model.values import replace
from feedweir.ports import Clock, Table
from feedweir.store.hosts import TableGates

_LOOK_EVERY = 0.2  # Seconds between the keeper's looks for other processes.
_TRUSTED_FOR = 2.0  # A keeper that has not looked for this many seconds, as after Ctrl-Z, trusts its memory no more.
_LONGEST_HANDOVER = 5.0  # A newcomer waits this many seconds at most for the keeper to let go.
_UNWRITTEN_SECONDS = 1.1  # A gate that holds its host back for longer is written at once.
_KEEPER = "gates"

log = logging.getLogger(__name__)


class StoreGates:
    """The Gates port for an embedded store."""

    def __init__(self, folder: Path, table: Table, clock: Clock) -> None:
        self._folder, self._stored, self._clock = folder, TableGates(table), clock
        self._table_lags = folder / f"{_KEEPER}.kept"  # This file exists while there is a keeper.
        self._lock = threading.Lock()
        self._id: str | None = None
        self._presence, self._keepers_lock = ExitStack(), ExitStack()
        self._kept: dict[str, Gate] = {}  # The one changed longest ago is first.
        self._trusted_until: float | None = None  # It is None unless this process is the keeper.

    def read(self, host: str) -> Gate:
        with self._lock:
            self._join()
            return (self._is_keeper() and self._kept.get(host)) or self._stored.read(host)

    def change(self, host: str, edit: Callable[[Gate], Gate | None]) -> Gate | None:
        with self._lock:
            self._join()
            if not self._is_keeper():
                return self._stored.change(host, edit)
            before = self._kept.get(host) or self._stored.read(host)
            gate = edit(before)
            if gate:
                if _must_be_written(before, gate, self._clock.time()):
                    self._stored.change(host, lambda _: replace(gate, leases={}))  # Our requests die with us.
                self._kept.pop(host, None)
                self._kept[host] = gate
            return gate

    @contextmanager
    def keep_while_alone(self) -> Iterator[None]:
        """During the block, keep the gates in memory whenever no other process uses them."""
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(_LOOK_EVERY):
                self._keep_or_hand_over()

        self._keep_or_hand_over()
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            ended.set()
            watcher.join()
            with self._lock:
                self._hand_over()

    def close(self) -> None:
        self._presence.close()

    def _join(self) -> None:
        """Announce this process, once, and wait until the table has all that it needs to know."""
        if self._id:
            return
        presence = self._presence.enter_context(locks.Presence(self._folder, "requests"))
        self._id = presence.id
        with translate_errors(self._folder):
            try:
                with locks.hold(self._folder / f"{_KEEPER}.lock", _LONGEST_HANDOVER):
                    if self._table_lags.exists():  # The keeper died, so its last slots are waited out.
                        time.sleep(_UNWRITTEN_SECONDS)
                        self._table_lags.unlink()
            except sqlite3.OperationalError as error:
                if not is_busy(error):
                    raise

    def _keep_or_hand_over(self) -> None:
        try:
            with self._lock:
                self._join()
                began = time.monotonic()
                if self._is_alone() and (self._is_keeper() or self._take_over()):
                    self._trusted_until = began + _TRUSTED_FOR
                    self._forget_idle_hosts()
                else:
                    self._hand_over()
        except BackendError as problem:  # It may pass, and meanwhile the table serves.
            log.debug("%s", problem)

    def _is_alone(self) -> bool:
        return locks.list_live_processes(self._folder) == {self._id}

    def _is_keeper(self) -> bool:
        if self._trusted_until and self._trusted_until < time.monotonic():
            self._hand_over()
        return self._trusted_until is not None

    def _take_over(self) -> bool:
        with ExitStack() as held, translate_errors(self._folder):
            # A newcomer may have found the lock free since the last look, so there must be another.
            if not (held.enter_context(locks.try_hold(self._folder, _KEEPER)) and self._is_alone()):
                return False
            self._table_lags.touch()
            self._keepers_lock = held.pop_all()
        return True

    def _hand_over(self) -> None:
        if self._trusted_until is None:
            return
        kept, self._kept, self._trusted_until = self._kept, {}, None
        try:
            with self._keepers_lock, translate_errors(self._folder):
                self._stored.put_unless_overtaken(kept)
                self._table_lags.unlink(missing_ok=True)
        except BackendError as problem:  # To the others, this is as if the keeper had died.
            log.error("%s", problem)

    def _forget_idle_hosts(self) -> None:
        """Drop from memory the gates of hosts that have been idle for long. The table has whatever still holds."""
        now = self._clock.time()
        idle = []
        for host, gate in self._kept.items():
            if max(gate.written, gate.last_turn) + LONGEST_CRAWL_DELAY > now:
                break
            if not any(until > now for until in gate.leases.values()):
                idle.append(host)
        for host in idle:
            del self._kept[host]


def _must_be_written(before: Gate, after: Gate, now: float) -> bool:
    """Whether the change says more than a newcomer makes up for by waiting, should this process be killed."""
    if (before.throttle, before.crawled, before.booked) != (after.throttle, after.crawled, after.booked):
        return True
    return after.next_free != before.next_free and after.next_free > now + _UNWRITTEN_SECONDS
