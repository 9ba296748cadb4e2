"""`client.status()` with its service objectives, and `client.readings()`."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from feedweir.client.hosts import JOBS_SAMPLED, notable_hosts
from feedweir.client.results import Host, MetricReadings, Objective, Status
from feedweir.client.webhooks import webhook_problems
from feedweir.errors import Cause
from feedweir.frontier import given_up
from feedweir.jobs import followers
from feedweir.jobs.dispatcher import LATE
from feedweir.model.feeds import Health
from feedweir.model.jobs import Lane
from feedweir.model.metrics import Metric
from feedweir.model.time import DAY, format_duration
from feedweir.ports import Context
from feedweir.store import dispatcher_state, parking
from feedweir.store.feeds import StoredFeed, count_feeds_by_health, sample_feeds
from feedweir.store.jobs import count_due_jobs
from feedweir.store.token_masks import mask_of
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
_MAX_NAMED = 10
_LAST_DAY = {"polls": Metric.POLLS, "poll_errors": Metric.POLL_ERRORS, "new_entries": Metric.NEW_ENTRIES}


def status(backend: Backend) -> Status:
    ctx = backend.context()
    now = ctx.clock.now()
    counts = {health.value: count for health, count in count_feeds_by_health(ctx.table).items()}
    total = sum(counts.values())
    late = count_due_jobs(ctx.table, now - LATE) + parking.count_due(ctx.table, now - LATE)
    depths = {lane.value: ctx.queue.depth(lane) for lane in Lane}
    dead = sum(depth.dead for depth in depths.values())
    polling = backend.is_polling()
    wanted = [*_LAST_DAY.values(), *_OBJECTIVE_METRICS]
    # One period holds the whole span, which lets a stack read it by the half hour.
    series = ctx.metrics.series(wanted, now - timedelta(days=1), now + timedelta(minutes=1), 2 * DAY)
    day = {metric: round(sum(sums.values())) for metric, sums in series.items()}
    sample = sample_feeds(ctx.table, SAMPLE_SIZE)
    objectives = _judge_objectives(sample, day, now)
    due = any(feed.job.due_at and feed.job.due_at <= now for feed in sample)  # If none is due, cron may be polling.
    crowded = tuple(host for host in notable_hosts(ctx, JOBS_SAMPLED) if host.backlog_sec > _CROWDED_SECONDS)
    problems = {
        "nothing is polling": due and not polling,
        f"jobs over 20 minutes late: {late}": late,
        f"dead letters: {dead}": dead,
        f"unhealthy feeds: {counts['unhealthy']}": counts["unhealthy"],
        **dict.fromkeys(_selector_problems(ctx) if counts["degraded"] else (), True),
        **{f"objective missed: {objective.description}": True for objective in objectives if not objective.met},
        **{_describe_overload(host): True for host in crowded},
        **dict.fromkeys(webhook_problems(ctx.table), True),
        **dict.fromkeys(followers.problems(ctx), True),
        **dict.fromkeys(given_up.problems(ctx), True),
    }
    return Status(
        location=backend.location,
        polling=polling,
        last_dispatch_at=dispatcher_state.last_tick(ctx.table),
        feeds={"total": total, **counts},
        late=late,
        queues={lane: depth._asdict() for lane, depth in depths.items()},
        last_day={name: day[metric] for name, metric in _LAST_DAY.items()},
        objectives=objectives,
        crowded_hosts=crowded,
        problems=tuple(problem for problem, holds in problems.items() if holds),
    )


def readings(ctx: Context) -> MetricReadings:
    return MetricReadings(
        totals=ctx.metrics.totals(),
        feeds=count_feeds_by_health(ctx.table),
        queues={lane.value: ctx.queue.depth(lane)._asdict() for lane in Lane},
    )


def _selector_problems(ctx: Context) -> list[str]:
    """Name the feeds whose scrapers no longer fit. They never become unhealthy, and waiting does not mend them."""
    degraded = sample_feeds(ctx.table, SAMPLE_SIZE, Health.DEGRADED)
    broken = [feed for feed in degraded if feed.state.cause is Cause.SELECTOR]
    lines = [
        mask_of(feed.profile).message(
            f"the scraper of feed {feed.id[:8]} needs mending: {feed.profile.url}: {feed.state.error}"
        )
        for feed in broken[:_MAX_NAMED]
    ]
    if len(broken) > _MAX_NAMED:
        lines.append(f"further feeds whose scrapers need mending: at least {len(broken) - _MAX_NAMED}")
    return lines


def _describe_overload(host: Host) -> str:
    return (
        f"{host.domain} cannot carry its feeds at {host.current_rps:g} requests a second, {host.concurrency} at once: "
        f"it is {format_duration(host.backlog_sec)} behind, and the likeliest to have changed go first"
    )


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
