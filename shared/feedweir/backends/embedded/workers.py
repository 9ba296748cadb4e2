"""Runs jobs in this process, as the schedule and Lambda do on AWS: it ticks the dispatcher and feeds the threads."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from feedweir.backends.embedded.locks import Presence, list_live_processes
from feedweir.backends.embedded.queue import Delivery, SqliteQueue
from feedweir.backends.embedded.table import SqliteTable
from feedweir.backends.embedded.worker_pool import HELD_UP_SECONDS, WorkerPool
from feedweir.errors import FeedweirError
from feedweir.jobs import dispatcher, runner
from feedweir.jobs.nudges import Nudger
from feedweir.model.jobs import Lane
from feedweir.model.metrics import Metric
from feedweir.model.values import replace
from feedweir.ports import MAX_DELIVERIES, Context

DAEMON = "daemon"
_SHUTDOWN_GRACE = 58  # Polls in flight get this many seconds, so that a stop takes a minute at most.
_TICK_SECONDS = 1.0
_IDLE_SECONDS = 0.1  # The queue is looked at this often, and whenever a thread wants work.
_DISPATCH_LEASE = timedelta(seconds=5)  # It is short, since a restart after a kill has to wait it out.
_RETRY_SECONDS = 30
_SPARE_PER_POLL_THREAD = 3  # Spare threads stand in for those that slow jobs occupy.
# Each lane has a number of usual threads, and a number of spare ones.
_LANE_THREADS = {Lane.LARGE: (1, 7), Lane.WEBHOOKS: (4, 12), Lane.CHORES: (4, 12)}
_OTHER_LANES_THREADS = (4, 0)

log = logging.getLogger(__name__)


class Workers:
    def __init__(
        self,
        folder: Path,
        table: SqliteTable,
        queue: SqliteQueue,
        context: Callable[[], Context],
        fresh_context: Callable[[], Context],
    ) -> None:
        self._folder, self._table, self._queue = folder, table, queue
        self._context, self._fresh_context = context, fresh_context
        self._wants_work = threading.Event()
        self._done: deque[Delivery] = deque()  # These are still to be acknowledged.
        # Large polls may download side by side, but parsing takes much memory.
        self._large_lock: AbstractContextManager[Any] = threading.Lock()

    def serve(self, stopping: Callable[[], bool]) -> None:
        """Work until told to stop, then finish what is in flight."""
        with Presence(self._folder, DAEMON) as process, self._open_pools() as pools:
            next_tick, nudger = 0.0, Nudger()
            while not stopping():
                try:
                    if time.monotonic() >= next_tick:
                        next_tick = time.monotonic() + _TICK_SECONDS
                        self._tick()
                    nudger.look(self._context())
                    self._start_jobs(pools, process.id)
                except FeedweirError as problem:  # It may pass, as a full disk can.
                    log.error("%s", problem)
                    time.sleep(_TICK_SECONDS)
            deadline = time.monotonic() + _SHUTDOWN_GRACE
            while (busy := _count_busy(pools)) and time.monotonic() < deadline:
                self._acknowledge_done()
                self._keep_threads_busy(pools)
            if busy:
                log.warning("leaving %d jobs unfinished; the next run takes them up", busy)
            self._context().metrics.flush()

    def drain(self, stopping: Callable[[], bool]) -> None:
        """Work through the messages that are ready, dispatching nothing."""
        with Presence(self._folder, "once") as process, self._open_pools() as pools:
            self._clean_up()
            while not stopping() and self._start_jobs(pools, process.id):
                pass

    def _tick(self) -> None:
        ctx = self._context()
        self._clean_up()
        dispatcher.tick(ctx, _DISPATCH_LEASE, frequent=True)
        ctx.metrics.flush()

    def _clean_up(self) -> None:
        """Do what AWS does by itself: take back the messages of dead processes, and delete expired records."""
        self._queue.reclaim(lambda: list_live_processes(self._folder))
        self._queue.reset_stranded()
        self._table.expire(int(self._context().clock.time()))

    @contextmanager
    def _open_pools(self) -> Iterator[Mapping[Lane, WorkerPool]]:
        pools = {lane: WorkerPool(self._wants_work) for lane in Lane}
        try:
            yield pools
        finally:
            for pool in pools.values():
                pool.shutdown()
            self._acknowledge_done()

    def _start_jobs(self, pools: Mapping[Lane, WorkerPool], owner: str) -> bool:
        """Take a message for each free thread, and see them started. Return whether there was any work."""
        polls = self._context().settings.concurrency
        sizes = {Lane.POLL: (polls, _SPARE_PER_POLL_THREAD * polls), **_LANE_THREADS}
        working = _count_busy(pools) > 0  # This is asked first, since a job may send a message as it ends.
        self._acknowledge_done()
        for lane in self._queue.ready_lanes():
            free = pools[lane].free_threads(*sizes.get(lane, _OTHER_LANES_THREADS))
            ctx = self._fresh_context()  # A block holds for every job that starts after it.
            for delivery in self._queue.receive(lane, free, owner):
                pools[lane].add(partial(self._run_job, ctx, lane, delivery))
            working = True
        self._keep_threads_busy(pools)
        return working

    def _keep_threads_busy(self, pools: Mapping[Lane, WorkerPool]) -> None:
        """Wake threads for the jobs that wait, until a thread wants more work or it is time to look at the queue."""
        until = time.monotonic() + _IDLE_SECONDS
        while (left := until - time.monotonic()) > 0:
            jobs_wait = [pool.wake_threads() for pool in pools.values()]
            if self._wants_work.wait(HELD_UP_SECONDS if any(jobs_wait) else left):
                break
        self._wants_work.clear()

    def _acknowledge_done(self) -> None:
        done = [self._done.popleft() for _ in range(len(self._done))]
        try:
            if done:
                self._queue.acknowledge(*done)
        except FeedweirError as problem:  # They stay held until we exit, and are then found to be stale.
            log.error("%s", problem)

    def _run_job(self, ctx: Context, lane: Lane, delivery: Delivery) -> None:
        """Run one message's job, and then acknowledge or release the message."""
        if lane is Lane.LARGE:
            ctx = replace(ctx, ingesting=lambda: self._large_lock)
        receives = delivery.receives
        try:
            try:
                # All polls share this process, and it is mostly a person who kills it, so a poll is suspected late.
                runner.handle(ctx, lane, delivery.body, redelivered=receives > 1, excused=receives < MAX_DELIVERIES)
            except Exception:
                log.exception("a job failed and goes back to the queue")
                ctx.metrics.record(Metric.JOB_FAILURES)
                self._queue.release(delivery, _RETRY_SECONDS * receives)
            else:
                if receives == 1:
                    self._done.append(delivery)
                else:  # Left for later, it would be blamed if the process died meanwhile.
                    self._queue.acknowledge(delivery)
        except FeedweirError as problem:  # The message stays held until we exit, but the sweep resends its job sooner.
            log.error("%s", problem)


def _count_busy(pools: Mapping[Lane, WorkerPool]) -> int:
    return sum(pool.busy for pool in pools.values())
