"""What the schedule and Lambda do on AWS: tick the dispatcher, and hand the queue's messages to threads."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from feedweir.backends.embedded.crew import Crew
from feedweir.backends.embedded.presence import Presence, living
from feedweir.backends.embedded.queue import Delivery, SqliteQueue
from feedweir.backends.embedded.table import SqliteTable
from feedweir.errors import FeedweirError
from feedweir.jobs import dispatcher, runner
from feedweir.model.jobs import Lane
from feedweir.model.metrics import Metric
from feedweir.ports import MAX_DELIVERIES, Context

DAEMON = "daemon"
GRACE = 58  # seconds for polls in flight, so that a stop takes a minute at most
_TICK = 1.0
_LEASE = timedelta(seconds=5)  # short, since a restart after a kill has to wait it out
_RETRY = 30
_SPARE = 3  # threads for slow polls, for each place in the poll lane
_PLACES = {Lane.LARGE: (1, 7), Lane.WEBHOOKS: (4, 12), Lane.CHORES: (4, 12)}  # threads, and spare ones for slow jobs

log = logging.getLogger(__name__)


class Workers:
    def __init__(self, folder: Path, table: SqliteTable, queue: SqliteQueue, context: Callable[[], Context]) -> None:
        self._folder, self._table, self._queue, self._context = folder, table, queue, context
        self._freed = threading.Event()
        self._one_large_document = threading.Lock()  # large polls may download side by side, but a tree takes memory

    def serve(self, stopping: Callable[[], bool]) -> None:
        """Work until told to stop, then finish what is in flight."""
        with Presence(self._folder, DAEMON) as me, self._crews() as crews:
            next_tick = 0.0
            while not stopping():
                try:
                    if time.monotonic() >= next_tick:
                        next_tick = time.monotonic() + _TICK
                        self._tick()
                    self._fill(crews, me.id)
                except FeedweirError as problem:  # a full disk, say; it may pass
                    log.error("%s", problem)
                    time.sleep(_TICK)
            give_up = time.monotonic() + GRACE
            while (busy := _busy(crews)) and time.monotonic() < give_up:
                self._await_one()
            if busy:
                log.warning("leaving %d jobs unfinished; the next run takes them up", busy)
            self._context().metrics.flush()

    def drain(self, stopping: Callable[[], bool]) -> None:
        """Work through the messages that are ready, dispatching nothing."""
        with Presence(self._folder, "once") as me, self._crews() as crews:
            self._tidy()
            while not stopping() and self._fill(crews, me.id):
                pass

    def _tick(self) -> None:
        ctx = self._context()
        self._tidy()
        dispatcher.tick(ctx, _LEASE, frequent=True)
        ctx.metrics.flush()

    def _tidy(self) -> None:
        """What AWS does by itself: take back the messages of the dead, and delete expired records."""
        self._queue.reclaim(lambda: living(self._folder))
        self._queue.recall_stranded()
        self._table.expire(int(self._context().clock.time()))

    @contextmanager
    def _crews(self) -> Iterator[Mapping[Lane, Crew]]:
        crews = {lane: Crew(self._freed) for lane in Lane}
        try:
            yield crews
        finally:
            for crew in crews.values():
                crew.dismiss()

    def _fill(self, crews: Mapping[Lane, Crew], owner: str) -> bool:
        """Give each free thread a message, and wait a moment for one to end. False if there was no work at all."""
        ctx = self._context()
        places = ctx.settings.concurrency
        working = _busy(crews) > 0  # asked first, since a job may send a message as it ends
        for lane in self._queue.ready_lanes():
            crew = crews[lane]
            room = crew.room(*{Lane.POLL: (places, _SPARE * places), **_PLACES}.get(lane, (4, 0)))
            for delivery in self._queue.receive(lane, room, owner):
                crew.start(partial(self._work, ctx, lane, delivery))
            working = True
        self._await_one()
        return working

    @contextmanager
    def _large_turn(self) -> Iterator[None]:
        with self._one_large_document:
            yield

    def _await_one(self) -> None:
        self._freed.wait(0.1)
        self._freed.clear()

    def _work(self, ctx: Context, lane: Lane, delivery: Delivery) -> None:
        """All polls share this process and its deaths are mostly a person's doing, so a poll is suspected late."""
        if lane is Lane.LARGE:
            ctx = replace(ctx, ingesting=self._large_turn)
        try:
            try:
                receives = delivery.receives
                runner.handle(ctx, lane, delivery.body, redelivered=receives > 1, excused=receives < MAX_DELIVERIES)
            except Exception:
                log.exception("a job failed and goes back to the queue")
                ctx.metrics.record(Metric.JOB_FAILURES)
                self._queue.release(delivery, _RETRY * delivery.receives)
            else:
                self._queue.acknowledge(delivery)
        except FeedweirError as problem:  # the message stays ours until we exit; the sweep resends its job sooner
            log.error("%s", problem)


def _busy(crews: Mapping[Lane, Crew]) -> int:
    return sum(crew.busy for crew in crews.values())
