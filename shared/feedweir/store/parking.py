"""Parked polls, which keep one place in a stack's due index from poll to poll.

DynamoDB bills two writes for moving an index key, one for changing only what the index carries, and very little for
reading it. So a parked poll has a fixed key, and its time is only in the job. Every few minutes the dispatcher reads
all of a shard's parked polls, and remembers those of the next minutes. A poll is parked only if it is listed beyond
what any such reading covers, so the dispatcher's memory misses nothing, and can always be read again.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import chain

from feedweir.model.jobs import Job, Lookahead
from feedweir.model.values import replace
from feedweir.ports import Context, IndexItem, Table
from feedweir.store import jobs

LOOKAHEAD = timedelta(seconds=390)  # One reading lasts until the next sweep, even if that comes a tick late.
_INDEX_LAG = timedelta(seconds=30)  # The sweep finds a poll that the index shows later than this.
_LONGEST = timedelta(hours=8)  # Reading a poll again and again for longer would cost most of what parking it saves.
_SAMPLE = 200
_CHECK_TIME_EVERY = 500  # Of hourly polls, about this many are wanted from each page of the index.


def placed(ctx: Context, job: Job) -> Job:
    """Park a poll that is about to be written, if that pays. One in a host's line is looked for by its time."""
    if ctx.lookaheads is None or job.listed_at is None:
        return job
    wait = job.listed_at - ctx.clock.now()
    return replace(job, parked=LOOKAHEAD + _INDEX_LAG <= wait <= _LONGEST and not job.waiting_since)


def begin_reading(ctx: Context, shard: int, since: datetime | None, late_by: datetime | None, most: int) -> Lookahead:
    """Return an unfinished reading of a shard's parked polls, and of any jobs that were listed by `late_by`.

    It keeps about `most` of each. The lookahead then ends sooner, so that a large backlog fits in memory.
    """
    now = ctx.clock.now()
    return Lookahead(now, since, now, (), (), rest=_read(ctx.table, shard, now, since, late_by, most))


def read_on(reading: Lookahead, has_time: Callable[[], bool]) -> Lookahead:
    """Go on until the reading is finished or time runs out. A large shard may take several ticks."""
    for finished in reading.rest or ():
        if finished or not has_time():
            return finished or reading
    return reading


def _read(
    table: Table, shard: int, now: datetime, since: datetime | None, late_by: datetime | None, most: int
) -> Iterator[Lookahead | None]:
    """Yield None wherever the reading may pause, and then its result."""
    until, room = now + LOOKAHEAD, 2 * most
    upcoming: list[Job] = []
    late: list[Job] = []
    for count, item in enumerate(jobs.lookup_with_parked(table, shard, until, late_by), 1):
        if count % _CHECK_TIME_EVERY == 0:
            yield None
        listed_at = _listed_at(item)
        if item.sort != jobs.PARKED or (late_by and listed_at <= late_by):
            if len(late) < most:
                late.append(jobs.from_listing(item))
        elif listed_at <= until and (since is None or since < listed_at):
            upcoming.append(jobs.from_listing(item))
            if len(upcoming) > room:
                until = sorted(map(time_of, upcoming))[most]
                upcoming = [job for job in upcoming if time_of(job) <= until]
                room = 2 * len(upcoming)
    yield Lookahead(now, since, until, sorted(upcoming, key=time_of), late)


def list_planned(table: Table, shard: int, since: datetime | None, until: datetime) -> Iterator[Job]:
    """Like `jobs.list_due`, but with the parked polls too, and in no order. It reads every one of those."""
    parked = _listed_between(jobs.lookup_parked(table, shard), since, until)
    return chain(jobs.list_due(table, shard, since, until), map(jobs.from_listing, parked))


def count_due(table: Table, until: datetime) -> int:
    """Count the parked polls that are listed by `until`. A large shard's number is estimated from a sample."""
    total = 0
    due_in_sample: dict[int, int] = {}
    for shard in jobs.SHARDS:
        due, sampled = _sample(table, shard, until)
        if due and sampled == _SAMPLE:
            due_in_sample[shard] = due
        else:
            total += due
    sizes = jobs.count_parked(table, list(due_in_sample))
    return total + sum(due * size // _SAMPLE for due, size in zip(due_in_sample.values(), sizes, strict=True))


def any_due(table: Table, until: datetime) -> bool:
    """Whether `count_due` would find any. It reads only the samples, however large the shards are."""
    return any(_sample(table, shard, until)[0] for shard in jobs.SHARDS)


def _sample(table: Table, shard: int, until: datetime) -> tuple[int, int]:
    """Return how many in a sample of a shard's parked polls are listed by `until`, and the sample's size."""
    sample = list(jobs.lookup_parked(table, shard, _SAMPLE))
    return sum(_listed_at(item) <= until for item in sample), len(sample)


def time_of(job: Job) -> datetime:
    """Return the time at which a job from the due index is listed."""
    assert job.listed_at
    return job.listed_at


def _listed_between(items: Iterable[IndexItem], since: datetime | None, until: datetime) -> Iterator[IndexItem]:
    return (item for item in items if (since is None or since <= _listed_at(item)) and _listed_at(item) <= until)


def _listed_at(item: IndexItem) -> datetime:
    """Read only the time, as most of the jobs are not wanted."""
    assert item.job
    return datetime.fromisoformat(item.job["listed_at"])
