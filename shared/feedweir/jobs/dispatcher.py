"""The dispatcher. Each tick moves due jobs from the index to the queues, with no scan and no write per job.

A stack may have several. Each has its own shards and its own record, and the first does what concerns the whole store.
"""

import logging
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice

from feedweir.errors import BackendError
from feedweir.jobs import changes
from feedweir.jobs.assignment import MAX_DISPATCHERS, SOLE, Assignment
from feedweir.jobs.backlog import Backlog
from feedweir.jobs.lanes import is_known_kind, lane_of
from feedweir.jobs.listing import NEVER, Listing
from feedweir.jobs.pacing import Sender
from feedweir.model.hosts import HostQueue
from feedweir.model.jobs import REPLAN, REWIND, Job
from feedweir.model.metrics import Metric
from feedweir.model.time import format_duration
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.scheduling.decide import timing_checksum
from feedweir.seams import FollowerKind
from feedweir.settings import LONGEST_POLL
from feedweir.store import dispatcher_state, jobs
from feedweir.store.dispatcher_state import Progress

LEASE = timedelta(seconds=55)
INDEX_LAG = timedelta(seconds=3)  # The sweep finds a job that the index shows later than this.
LATE = timedelta(minutes=20)
SWEEP_EVERY = timedelta(minutes=5)
COUNT_DEAD_EVERY = timedelta(minutes=30)
_SILENT = timedelta(minutes=3)  # A dispatcher that has not ticked for so long has missed two ticks.
_SKEW = timedelta(seconds=2)  # Machines' clocks may differ by this much. The watermarks trail the clock by more.
_WORTH_REWINDING = timedelta(seconds=30)
# After this, no poll that began with the old settings can still commit.
_SETTLING = timedelta(seconds=90 + LONGEST_POLL)

log = logging.getLogger(__name__)


def tick(ctx: Context, lease: timedelta = LEASE, *, frequent: bool = False, assignment: Assignment = SOLE) -> int:
    """Send the jobs that are due, and return how many. The next tick repeats one that dies; revisions fence that.

    When ticks are `frequent`, being alone in one does not mean that a job has its host to itself.
    """
    progress, version = dispatcher_state.read(ctx.table, assignment.number)
    now = ctx.clock.now()
    if _is_leased(progress, now):
        return 0
    progress = _take_over(ctx, assignment, _check_clock(ctx, assignment, progress, now), now)
    if assignment.is_first:
        progress = _start_followers(ctx, _check_plans(ctx, progress, now))
    version = dispatcher_state.write(ctx.table, replace(progress, leased_until=now + lease), version, assignment.number)
    if not version:
        return 0

    backlog = Backlog(ctx.queue, progress.queued, assignment.backlog_limit)
    watermarks, swept_at, failing = dict(progress.watermarks), progress.swept_at, False
    sender = Sender(ctx, progress.lines, gate_all=frequent, stop_at=now + LEASE * 0.7)
    listing = Listing(ctx, assignment, progress.watermarks, now - LATE, sender.has_time)
    try:
        if assignment.is_first:
            _report_queues(ctx, backlog, progress.ticked_at, now)
        if backlog.is_deep():
            log.warning("the queues are deep, so nothing is dispatched", extra={"backlog": backlog.queued})
            return 0
        for due, reached in listing.due(until=now - INDEX_LAG):
            sender.send(due, resent=False)
            watermarks |= reached
        is_sweep = swept_at is None or now - swept_at >= SWEEP_EVERY
        sweep_number = (now - NEVER) // SWEEP_EVERY if is_sweep else None
        for late in listing.late(sweep_number):
            sender.send(islice(_lost_jobs(ctx, late, backlog), assignment.per_shard), resent=True)
        swept_at = now if is_sweep else swept_at
        sender.move_overflow()
        sender.recall_lines()
        return sender.sent
    except Exception:
        failing = True
        raise
    finally:
        queued = backlog.queued + sender.sent * assignment.dispatchers  # The others have sent about as many.
        progress = replace(progress, leased_until=None, ticked_at=now, failing=failing, swept_at=swept_at)
        progress = replace(progress, watermarks=watermarks, lines=sender.lines, queued=queued)
        dispatcher_state.write(ctx.table, progress, version, assignment.number)
        ctx.metrics.record(Metric.JOBS_DISPATCHED, sender.sent)


def check_others(ctx: Context, dispatchers: int) -> None:
    """Raise if another dispatcher is silent or failing. So one alarm, on the first one's errors, watches them all."""
    lately = ctx.clock.now() - _SILENT
    others = enumerate(dispatcher_state.read_many(ctx.table, range(1, dispatchers)), 2)
    stalled = [f"Dispatcher{place}" for place, each in others if each.failing or (each.ticked_at or NEVER) < lately]
    if stalled:
        raise BackendError(f"no recent tick has succeeded in {', '.join(stalled)}; see the logs and the schedule there")


def begin_round(ctx: Context) -> datetime | None:
    """Check for stale plans in `run --once`, which may never tick. Returns when the previous round began."""
    progress, version = dispatcher_state.read(ctx.table)
    now = ctx.clock.now()
    if not _is_leased(progress, now):
        progress = _check_plans(ctx, _check_clock(ctx, SOLE, progress, now), now)
        dispatcher_state.write(ctx.table, replace(progress, round_at=now), version)
    return progress.round_at


def _is_leased(progress: Progress, now: datetime) -> bool:
    """Whether another tick is running. A lease that ends later than any could was taken before the clock went back."""
    return progress.leased_until is not None and now < progress.leased_until <= now + LEASE + INDEX_LAG


def _should_count_dead_letters(last_tick: datetime | None, now: datetime) -> bool:
    """Whether this is the first tick of a half hour. An alarm on every lane's own metrics would cost more."""
    return last_tick is None or (last_tick - NEVER) // COUNT_DEAD_EVERY != (now - NEVER) // COUNT_DEAD_EVERY


def _report_queues(ctx: Context, backlog: Backlog, last_tick: datetime | None, now: datetime) -> None:
    if _should_count_dead_letters(last_tick, now) and (dead := backlog.dead_letters()):
        ctx.metrics.record(Metric.DEAD_LETTERS, dead)
    if backlog.is_deep():
        ctx.metrics.record(Metric.JOBS_LATE, backlog.queued)


def _take_over(ctx: Context, assignment: Assignment, progress: Progress, now: datetime) -> Progress:
    """Go on from where other dispatchers left this one's shards, if their number has or may have changed.

    It keeps what it knows of its former shards, since their new owners may not have looked yet.
    """
    was_away = assignment.dispatchers > 1 and (progress.ticked_at or NEVER) < now - _SILENT
    if progress.dispatchers == assignment.dispatchers and not was_away:
        return progress
    watermarks, lines, shards = dict(progress.watermarks), dict(progress.lines), assignment.shards
    for other in dispatcher_state.read_many(ctx.table, range(MAX_DISPATCHERS)):
        if (other.ticked_at or NEVER) > ctx.clock.now() + _SKEW:  # Its times are from before the clock went back.
            continue
        for shard, watermark in other.watermarks.items():
            if int(shard) in shards:
                watermarks[shard] = max(watermark, watermarks.get(shard, NEVER))
        for host, line in other.lines.items():
            if jobs.shard_of(host) in shards and line.moved_until > lines.get(host, HostQueue()).moved_until:
                lines[host] = line
    return replace(progress, watermarks=watermarks, lines=lines, dispatchers=assignment.dispatchers)


def _lost_jobs(ctx: Context, late: Iterable[Job], backlog: Backlog) -> Iterator[Job]:
    """Yield the late jobs that the sweep sends again: their messages were lost, or the index showed them too late."""
    for job in late:
        if is_known_kind(ctx, job.kind):
            ctx.metrics.record(Metric.JOBS_LATE)
            if not backlog.holds_up(lane_of(ctx, job)):
                yield job


def _check_clock(ctx: Context, assignment: Assignment, progress: Progress, now: datetime) -> Progress:
    """Have plans mended if the clock went back. The caller must store the returned progress."""
    latest = max(filter(None, (progress.ticked_at, progress.round_at)), default=now)
    if latest > now + _SKEW:
        if latest > now + _WORTH_REWINDING:
            seconds = int((latest - now).total_seconds())
            log.warning("the clock has gone back by %s, so planned work is brought forward", format_duration(seconds))
            for shard in assignment.shards:
                changes.wake(ctx, REWIND, f"{shard}-{seconds}")
        progress = Progress(timing=progress.timing, queued=progress.queued)  # Its times were all of the old clock.
    return progress


def _check_plans(ctx: Context, progress: Progress, now: datetime) -> Progress:
    """Have plans mended if the settings changed. The caller must store the returned progress."""
    checksum = timing_checksum(ctx.settings)
    if progress.timing not in (None, checksum):
        replan_all(ctx, now)
    return replace(progress, timing=checksum)


def _start_followers(ctx: Context, progress: Progress) -> Progress:
    """Wake the followers that a deploy or a restart has turned on. The caller must store the returned progress."""
    kinds = [kind for kind in ctx.registry.of(FollowerKind).values() if kind.on_demand and kind.is_on(ctx.settings)]
    for kind in kinds:
        key = kind.recurring.key if kind.recurring else None
        if key and kind.name not in progress.on_demand and not jobs.read(ctx.table, kind.name, key):
            changes.wake(ctx, kind.name, key)
    return replace(progress, on_demand=tuple(kind.name for kind in kinds))


def replan_all(ctx: Context, at: datetime) -> None:
    """Have every feed's next poll planned again, starting at that time."""
    dispatcher_state.start_replan(ctx.table, dispatcher_state.Replan(again_at=ctx.clock.now() + _SETTLING))
    changes.wake(ctx, REPLAN, "feeds", at=at)
