"""`client.status()` with its service objectives, and `client.readings()`."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta

from feedweir.client import liveness, problems
from feedweir.client.hosts import JOBS_SAMPLED, notable_hosts
from feedweir.client.liveness import Liveness
from feedweir.client.results import Host, MetricReadings, Objective, ProblemDetail, Status
from feedweir.delivery.webhooks import storage
from feedweir.jobs.dispatcher import LATE
from feedweir.model.feeds import Health
from feedweir.model.jobs import Lane
from feedweir.model.metrics import Metric
from feedweir.model.time import DAY
from feedweir.ports import Context
from feedweir.seams import FollowerKind
from feedweir.store import jobs, parking
from feedweir.store.feeds import StoredFeed, count_feeds_by_health, sample_feeds
from feedweir.wiring.backend import Backend

_OBJECTIVE_METRICS = (Metric.POLLS, Metric.POLL_FAULTS, Metric.LARGE_FETCHES, Metric.SLOW_FETCHES)
_TARGETS = {
    "punctual": (0.95, "95% of feeds polled within twice their interval"),
    "reliable": (0.98, "under 2% of polls failing through our own fault"),
    "quick": (0.99, "99% of fetches up to 1 MB within 5 s"),
}
_EXCUSED_POLLS = 2  # This many bad polls in a day miss no objective, however few polls there were.
_GRACE = timedelta(minutes=2)  # A feed that was just resumed or edited has not been dispatched yet.
_CROWDED_SECONDS = 120  # This many seconds of backlog is more than one dispatch hands out.
SAMPLE_SIZE = 400  # With this many feeds, the standard error at the objective's 95% is about one point.
_LAST_DAY = {"polls": Metric.POLLS, "poll_errors": Metric.POLL_ERRORS, "new_entries": Metric.NEW_ENTRIES}


def status(backend: Backend) -> Status:
    ctx = backend.context()
    workers = liveness.read(backend)
    now, counts = workers.now, count_feeds_by_health(ctx.table)
    total = sum(counts.values())
    late = _count_late(ctx, workers)
    depths = {lane.value: ctx.queue.depth(lane) for lane in Lane}
    dead = sum(depth.dead for depth in depths.values())
    wanted = [*_LAST_DAY.values(), *_OBJECTIVE_METRICS]
    # One period holds the whole span, which lets a stack read it by the half hour.
    series = ctx.metrics.series(wanted, now - timedelta(days=1), now + timedelta(minutes=1), 2 * DAY)
    day = {metric: round(sum(sums.values())) for metric, sums in series.items()}
    objectives = _judge_objectives(sample_feeds(ctx.table, SAMPLE_SIZE), day, workers.served_until)
    crowded = tuple(host for host in notable_hosts(ctx, JOBS_SAMPLED) if host.backlog_sec > _CROWDED_SECONDS)
    found = (
        *liveness.problems(ctx, workers, has_active_feeds=total > counts[Health.PAUSED]),
        *_service_problems(late, dead, objectives, crowded),
        *problems.of_feeds(ctx, counts),
        *problems.of_readers(ctx),
        *problems.of_chores(ctx),
    )
    return Status(
        location=backend.location,
        polling=workers.is_polling,
        last_dispatch_at=workers.ticked_at,
        last_run_at=workers.rounds.last,
        feeds={"total": total, **{health.value: count for health, count in counts.items()}},
        paused_webhooks=sum(webhook.paused for webhook in storage.list_all(ctx.table)),
        late=late,
        queues={lane: depth._asdict() for lane, depth in depths.items()},
        last_day={name: day[metric] for name, metric in _LAST_DAY.items()},
        objectives=objectives,
        crowded_hosts=crowded,
        problems=tuple(problem.text for problem in found),
        problem_details=found,
    )


def readings(ctx: Context) -> MetricReadings:
    return MetricReadings(
        totals=ctx.metrics.totals(),
        feeds=count_feeds_by_health(ctx.table),
        queues={lane.value: ctx.queue.depth(lane)._asdict() for lane in Lane},
    )


def _service_problems(
    late: int, dead: int, objectives: Iterable[Objective], crowded: Iterable[Host]
) -> Iterator[ProblemDetail]:
    if late:
        yield ProblemDetail("late_jobs", f"jobs over 20 minutes late: {late}")
    if dead:
        yield ProblemDetail("dead_letters", f"dead letters: {dead}", "Redrive them once their cause is mended.")
    for objective in objectives:
        if not objective.met:
            yield ProblemDetail("objective", f"objective missed: {objective.description}")
    yield from map(problems.of_host, crowded)


def _count_late(ctx: Context, workers: Liveness) -> int:
    """Count the overdue jobs. A round does the followers' work without running their jobs, so those stay due."""
    until = workers.served_until - LATE
    parked = parking.count_due(ctx.table, until)
    if workers.is_polling or workers.rounds.last is None:
        return parked + jobs.count_due_jobs(ctx.table, until)
    listed = (job for shard in jobs.SHARDS for job in jobs.list_due(ctx.table, shard, None, until))
    followers = ctx.registry.of(FollowerKind)
    return parked + sum(job.kind not in followers for job in listed)


def _judge_objectives(feeds: Iterable[StoredFeed], day: Mapping[Metric, int], now: datetime) -> tuple[Objective, ...]:
    """Judge the three service objectives from a sample of feeds and a day's metrics."""
    lateness = [_is_late(feed, due_at, now) for feed in feeds if (due_at := feed.job.due_at)]
    polls, faults, large, slow = (day[metric] for metric in _OBJECTIVE_METRICS)
    return (
        _objective("punctual", sum(lateness), len(lateness), excused=0),
        _objective("reliable", faults, polls + faults, excused=_EXCUSED_POLLS),
        _objective("quick", slow, polls - large, excused=_EXCUSED_POLLS),
    )


def _objective(name: str, bad: int, total: int, *, excused: int) -> Objective:
    target, description = _TARGETS[name]
    value = max(total - bad, 0) / total if total > 0 else None
    met = value is None or value >= target or bad <= excused
    return Objective(name=name, description=description, target=target, value=value, met=met)


def _is_late(feed: StoredFeed, due_at: datetime, now: datetime) -> bool:
    state = feed.state
    waited = now - min(due_at, feed.job.waiting_since or due_at)  # A crowded host's jobs are postponed.
    if state.fetched is None or state.interval is None:
        return waited > LATE
    return waited > _GRACE and now - state.fetched > timedelta(seconds=2 * state.interval)
