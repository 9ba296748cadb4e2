"""The dispatcher's estimate of how many messages wait on the queues."""

from collections.abc import Mapping

from feedweir.model.jobs import Lane
from feedweir.ports import Queue, QueueDepth

_BUSY_LANE = 200


class Backlog:
    """One tick's estimate of the queues. Counting takes two calls a lane, which would be much of a small bill.

    `queued` is the last count plus all that was dispatched since, or None if there has been no count. It misses what
    went straight to a queue, but a backlog of that makes jobs late, and the sweep then counts.
    """

    def __init__(self, queue: Queue, queued: int | None, limit: int) -> None:
        self._queue, self._limit = queue, limit
        self.queued = limit if queued is None else queued
        self._depths: Mapping[Lane, QueueDepth] | None = None

    def is_deep(self) -> bool:
        return self.queued >= self._limit and sum(depth.ready for depth in self._count().values()) >= self._limit

    def holds_up(self, lane: Lane) -> bool:
        """Whether a late job's message is most likely still waiting. Many poll workers soon clear a long queue."""
        return self._count()[lane].ready >= (self._limit // 100 if lane is Lane.POLL else _BUSY_LANE)

    def dead_letters(self) -> int:
        return sum(depth.dead for depth in self._count().values())

    def _count(self) -> Mapping[Lane, QueueDepth]:
        if self._depths is None:
            self._depths = {lane: self._queue.depth(lane) for lane in Lane}
            self.queued = sum(depth.ready + depth.delayed + depth.in_flight for depth in self._depths.values())
        return self._depths
