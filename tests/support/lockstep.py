"""A fake clock for workers that run on threads."""

import threading
from contextlib import contextmanager
from unittest import mock

from feedweir.jobs import runner
from feedweir.ports import Clock


class Lockstep(Clock):
    """Time passes only while every worker sleeps, so one worker's sleep cannot age another's request."""

    def __init__(self, clock):
        self._clock, self._changed = clock, threading.Condition()
        self._workers, self._alarms = set(), {}

    def time(self):
        return self._clock.time()

    def sleep(self, seconds):
        me = threading.get_ident()
        with self._changed:
            self._alarms[me] = alarm = self.time() + seconds
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._workers <= self._alarms.keys() and alarm == min(self._alarms.values()))
            self._clock.sleep(max(alarm - self.time(), 0))
            del self._alarms[me]
            self._changed.notify_all()

    @contextmanager
    def working(self):
        with self._changed:
            self._workers.add(threading.get_ident())
        try:
            yield
        finally:
            with self._changed:
                self._workers.remove(threading.get_ident())
                self._changed.notify_all()


@contextmanager
def in_lockstep(world):
    """Run the world's jobs on such a clock."""
    clock = Lockstep(world.clock)
    world.swap(clock=clock)
    with mock.patch.object(runner, "handle", clock.working()(runner.handle)):
        yield clock
