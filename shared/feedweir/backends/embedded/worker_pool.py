"""The threads of one lane.

Only one thread runs Python at a time, and each switch between busy ones costs CPU. So a thread goes from one job to the
next, and their number is doubled only when those at work are held up, by a server, the disk or a very large feed.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue

SLOW_JOB_SECONDS = 2.0
HELD_UP_SECONDS = 0.01  # The process may stand idle for this long while jobs wait, before more threads are woken.
LONGEST_WAIT_SECONDS = 0.25  # However busy it is, no job keeps the others waiting for longer.

Work = Callable[[], None]


class WorkerPool:
    """Runs jobs on threads that it keeps between them. `wants_work` is set whenever one finds no job waiting."""

    def __init__(self, wants_work: threading.Event) -> None:
        self._wants_work = wants_work
        self._waiting: deque[Work] = deque()
        self._started_at: dict[Work, float] = {}
        self._last_start = self._cpu_at_last_start = 0.0
        self._calls: SimpleQueue[bool] = SimpleQueue()  # True wakes a thread, and False ends one.
        self._threads = self._awake = 0
        self._lock = threading.Lock()

    @property
    def busy(self) -> int:
        """The number of jobs that it has been given and has not finished."""
        with self._lock:
            return len(self._waiting) + len(self._started_at)

    def free_threads(self, size: int, spare: int = 0) -> int:
        """Count the jobs that may start. Up to `spare` slow jobs are left out, as they mostly wait on dead origins."""
        slow_before = time.monotonic() - SLOW_JOB_SECONDS
        with self._lock:
            slow = sum(started_at < slow_before for started_at in self._started_at.values())
            return size + min(slow, spare) - len(self._started_at) - len(self._waiting)

    def add(self, job: Work) -> None:
        self._waiting.append(job)

    def wake_threads(self) -> bool:
        """Wake threads if the waiting jobs need them. Call it again soon for as long as it says that jobs wait."""
        if not self._waiting:
            return False
        with self._lock:
            if not self._awake or self._is_held_up():
                self._note_start()
                for _ in range(min(self._awake or 1, len(self._waiting))):
                    self._wake_one()
        return True

    def shutdown(self) -> None:
        """Tell each thread to end once it finds no job waiting."""
        for _ in range(self._threads):
            self._calls.put(False)

    def _is_held_up(self) -> bool:
        waited = time.monotonic() - self._last_start
        computed = time.process_time() - self._cpu_at_last_start
        return waited - computed >= HELD_UP_SECONDS or waited >= LONGEST_WAIT_SECONDS

    def _note_start(self) -> None:
        self._last_start, self._cpu_at_last_start = time.monotonic(), time.process_time()

    def _wake_one(self) -> None:
        if self._awake == self._threads:
            # It is a daemon thread, so that one stuck past the shutdown grace cannot keep the process alive.
            threading.Thread(target=self._serve, daemon=True).start()
            self._threads += 1
        self._awake += 1
        self._calls.put(True)

    def _serve(self) -> None:
        while self._calls.get():
            job = self._next_job(None)
            while job:
                try:
                    job()
                except BaseException:
                    with self._lock:
                        del self._started_at[job]
                        self._threads, self._awake = self._threads - 1, self._awake - 1
                    self._wants_work.set()
                    raise
                job = self._next_job(job)
            self._wants_work.set()

    def _next_job(self, finished: Work | None) -> Work | None:
        with self._lock:
            if finished:
                del self._started_at[finished]
            if not self._waiting:
                self._awake -= 1
                return None
            job = self._waiting.popleft()
            self._note_start()
            self._started_at[job] = self._last_start
            return job
