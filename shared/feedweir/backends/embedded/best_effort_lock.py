"""The lock that a poll holds while it parses and stores."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class BestEffortLock:
    """Runs CPU-bound work on one thread at a time, unless a holder keeps the lock for `timeout` seconds.

    Every call to SQLite hands the interpreter to another busy thread, and each such switch costs CPU. Correctness does
    not depend on the lock, so waiters go ahead without it when it stalls, and a huge feed holds up nobody.
    """

    def __init__(self, timeout: float = 1.0) -> None:
        self._lock, self._timeout = threading.Lock(), timeout
        self._acquisitions = 0

    @contextmanager
    def hold(self) -> Iterator[None]:
        acquired, last_seen = False, None
        while not acquired and last_seen != self._acquisitions:  # Keep waiting while the lock changes hands.
            last_seen = self._acquisitions
            acquired = self._lock.acquire(timeout=self._timeout)
        if acquired:
            self._acquisitions += 1
        try:
            yield
        finally:
            if acquired:
                self._lock.release()
