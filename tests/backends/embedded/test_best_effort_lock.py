import threading
from queue import SimpleQueue

import pytest

from feedweir.backends.embedded.best_effort_lock import BestEffortLock


class WatchedLock:
    """Reports the timeout of each call that has to wait."""

    def __init__(self):
        self._lock, self.waits = threading.Lock(), SimpleQueue()
        self.release = self._lock.release

    def acquire(self, timeout):
        if self._lock.acquire(blocking=False):
            return True
        self.waits.put(timeout)
        return self._lock.acquire(timeout=timeout)


def entering(lock):
    entered = threading.Event()

    def enter():
        with lock.hold():
            entered.set()

    threading.Thread(target=enter, daemon=True).start()
    return entered


def test_a_thread_waits_for_the_holder_and_goes_on_even_if_that_fails():
    lock = BestEffortLock(timeout=600)
    lock._lock = watched = WatchedLock()
    with pytest.raises(ZeroDivisionError), lock.hold():
        entered = entering(lock)
        assert watched.waits.get(timeout=30) == 600
        assert not entered.is_set()
        raise ZeroDivisionError
    assert entered.wait(30)


def test_a_holder_that_never_lets_go_holds_up_nobody():
    lock = BestEffortLock(timeout=0.01)
    with lock.hold():
        assert entering(lock).wait(30)
        assert entering(lock).wait(30)
