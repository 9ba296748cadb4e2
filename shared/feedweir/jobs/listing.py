"""Finds one tick's jobs in the due index: those that have come due, and those that are late.

A shard's watermark is the time up to which its jobs have been sent, and a portion is what one tick takes from it.
"""

import heapq
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from feedweir.jobs.assignment import Assignment
from feedweir.model.jobs import Job, Lookahead
from feedweir.ports import Context
from feedweir.store import jobs, parking

NEVER = datetime.min.replace(tzinfo=UTC)
# Fewer jobs wait for the next shard's, so that a small fleet's polls can travel together and fill their calls to SQS.
_MIN_BATCH = 2000
_PORTIONS_AHEAD = 8  # A lookahead holds a shard's portions for this many ticks.
_SECOND = timedelta(seconds=1)


class Listing:
    """A dispatcher's shards during one tick, from its watermarks on. A job that was listed by `late_by` is late."""

    def __init__(
        self,
        ctx: Context,
        assignment: Assignment,
        watermarks: Mapping[str, datetime],
        late_by: datetime,
        has_time: Callable[[], bool],
    ) -> None:
        self._ctx, self._late_by, self._has_time, self._per_shard = ctx, late_by, has_time, assignment.per_shard
        self._watermarks = {shard: watermarks.get(str(shard)) for shard in assignment.shards}
        self._read: dict[int, Lookahead | None] = {}
        self._resumed: list[int] = []

    def due(self, until: datetime) -> Iterator[tuple[list[Job], dict[str, datetime]]]:
        """Yield due jobs, with the watermarks to store once they are sent. Time may run out, so the oldest lead."""
        due: list[Job] = []
        reached: dict[str, datetime] = {}
        for shard, watermark in sorted(self._watermarks.items(), key=lambda each: each[1] or NEVER):
            is_behind = watermark is None or watermark < until
            found = self._portion_of(shard, until) if is_behind and self._has_time() else None
            if found:
                portion, reached[str(shard)] = found
                due += portion
            if len(due) >= _MIN_BATCH:
                yield due, reached
                due, reached = [], {}
        yield due, reached

    def late(self, sweep: int | None) -> Iterator[Sequence[Job]]:
        """Yield each shard's jobs that should long have run. The same query renews the shard's lookahead.

        Time may run out, so each sweep begins at another shard, by its number. Between sweeps, only a reading that an
        earlier tick left unfinished counts.
        """
        shards = deque(self._resumed if sweep is None else self._watermarks)
        shards.rotate(sweep or 0)
        for shard in shards:
            if self._watermarks[shard] and self._has_time() and (lookahead := self._read_ahead(shard)):
                yield lookahead.late

    def _portion_of(self, shard: int, until: datetime) -> tuple[list[Job], datetime] | None:
        """Return this tick's portion of a shard and the watermark after it, or None if time ran out."""
        ctx, watermark = self._ctx, self._watermarks[shard]
        parked: Sequence[Job] = ()
        if ctx.lookaheads is not None:
            lookahead = ctx.lookaheads.get(shard)
            if not (lookahead and self._covers(lookahead, watermark, until)):
                lookahead = self._read_ahead(shard)
            if lookahead is None or lookahead.until <= (watermark or NEVER):  # Others may overtake a long reading.
                return None
            until = min(until, lookahead.until)
            start = bisect_right(lookahead.upcoming, watermark or NEVER, key=parking.time_of)
            end = bisect_right(lookahead.upcoming, until, key=parking.time_of)
            parked = lookahead.upcoming[start:end]
        timed = jobs.list_due(ctx.table, shard, watermark and watermark + _SECOND, until)
        listed = heapq.merge(parked, timed, key=parking.time_of) if parked else timed
        return _take_portion(listed, until, self._per_shard)

    def _covers(self, lookahead: Lookahead, watermark: datetime | None, until: datetime) -> bool:
        """Whether it has all the parked polls between the two times, or as many of them as a tick takes."""
        if lookahead.rest or not self._is_sound(lookahead, watermark):
            return False
        left = len(lookahead.upcoming) - bisect_right(lookahead.upcoming, watermark or NEVER, key=parking.time_of)
        return until <= lookahead.until or left >= self._per_shard

    def _is_sound(self, lookahead: Lookahead, watermark: datetime | None) -> bool:
        """Whether it misses nothing that follows the watermark. One from before the clock went back may."""
        return lookahead.read_at <= self._ctx.clock.now() and (lookahead.since or NEVER) <= (watermark or NEVER)

    def _read_ahead(self, shard: int) -> Lookahead | None:
        """Read the shard, at most once in a tick, and remember that for the next ticks. None means out of time."""
        if shard not in self._read:
            memory = {} if self._ctx.lookaheads is None else self._ctx.lookaheads
            # It is taken out first, since a reading that fails cannot go on.
            memory[shard] = reading = parking.read_on(self._reading_of(shard, memory.pop(shard, None)), self._has_time)
            self._read[shard] = None if reading.rest else reading
        return self._read[shard]

    def _reading_of(self, shard: int, last: Lookahead | None) -> Lookahead:
        watermark = self._watermarks[shard]
        if last and last.rest and self._is_sound(last, watermark):
            self._resumed.append(shard)
            return last
        late_by = watermark and min(watermark, self._late_by)
        return parking.begin_reading(self._ctx, shard, watermark, late_by, _PORTIONS_AHEAD * self._per_shard)


def _take_portion(listed: Iterable[Job], until: datetime, most: int) -> tuple[list[Job], datetime]:
    """Return about `most` jobs, and the watermark after them. A watermark cannot split a second.

    A poll that has been changed since the lookahead saw it may be listed twice, and is taken once, as it is now.
    """
    portion: dict[tuple[str, str], Job] = {}
    last = until
    for job in listed:
        if len(portion) >= most and job.listed_at != last:
            return list(portion.values()), last
        last = parking.time_of(job)
        if not (job.parked and (job.kind, job.key) in portion):
            portion[job.kind, job.key] = job
    return list(portion.values()), until
