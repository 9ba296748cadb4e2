"""`client.overview()`. Every read is bounded, however many feeds there are."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from math import ceil

from feedweir.client.hosts import JOBS_SAMPLED, notable_hosts
from feedweir.errors import Cause, InvalidInput
from feedweir.model.feeds import Health, Outcome
from feedweir.model.metrics import BY_OUTCOME, Metric
from feedweir.model.time import HOUR, MINUTE, from_epoch
from feedweir.ports import Context
from feedweir.store import feeds
from feedweir.store.feeds import StoredFeed, sample_feeds, sample_given_up
from feedweir.store.token_masks import mask_of

MAX_EVENTS = 3000
_MAX_FAILING = 200  # At most this many feeds of each health are read.
_TOP = 10
_MIN_POINTS = 48
_PERIODS = [minutes * MINUTE for minutes in (1, 2, 3, 5, 10, 15, 30, 60, 120, 180, 360, 720)]
_CHARTED = (
    *BY_OUTCOME.values(),
    Metric.POLLS,
    Metric.POLLS_DEFERRED,
    Metric.NEW_ENTRIES,
    Metric.TIMED_ENTRIES,
    Metric.DETECTION_DELAY_SECONDS,
    Metric.BYTES_SAVED,
)
MAX_HOURS = 720  # Neither back end keeps older metrics.


@dataclass(frozen=True, slots=True, kw_only=True)
class Point:
    """The activity of the period that starts `at` a time. Polls are counted by outcome, and the delay is a mean."""

    at: datetime
    polls: Mapping[str, int]
    new_entries: int
    detection_delay_sec: int | None
    bytes_saved: int


@dataclass(frozen=True, slots=True, kw_only=True)
class TopFeed:
    """One of the feeds with the most new entries."""

    id: str
    title: str | None
    url: str
    new_entries: int


@dataclass(frozen=True, slots=True, kw_only=True)
class TopError:
    """A common cause of failed polls, with the number of `feeds` that have it and one of them as an example."""

    cause: Cause
    feeds: int
    feed_id: str
    url: str
    error: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class TopHost:
    """A host that is paused, has a backlog or has failing feeds."""

    host: str
    failing_feeds: int
    backlog_sec: int
    paused_until: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    """Recent activity, as a point for each period, and the feeds, errors and hosts that stand out."""

    period_sec: int
    points: tuple[Point, ...]
    totals: Point
    top_feeds: tuple[TopFeed, ...]
    top_errors: tuple[TopError, ...]
    top_hosts: tuple[TopHost, ...]
    sampled: bool  # It is true if the top lists come from only part of a large store.


def overview(ctx: Context, hours: int) -> Overview:
    if not 1 <= hours <= MAX_HOURS:
        raise InvalidInput(f"expected a number from 1 to {MAX_HOURS}", "hours")
    period = max(each for each in _PERIODS if hours * HOUR >= each * _MIN_POINTS)
    end = (int(ctx.clock.time()) // period + 1) * period
    starts = [from_epoch(end - back * period) for back in range(ceil(hours * HOUR / period), 0, -1)]
    series = ctx.metrics.series(_CHARTED, starts[0], from_epoch(end), period)
    points = tuple(_point(at, {metric: sums.get(at, 0) for metric, sums in series.items()}) for at in starts)
    top_feeds, events_sampled = _top_feeds(ctx, points)
    samples = [sample_feeds(ctx.table, _MAX_FAILING, health) for health in (Health.UNHEALTHY, Health.DEGRADED)]
    samples.append(sample_given_up(ctx.table, _MAX_FAILING))
    failing = [feed for sample in samples for feed in sample]
    return Overview(
        period_sec=period,
        points=points,
        totals=_point(starts[0], {metric: sum(sums.values()) for metric, sums in series.items()}),
        top_feeds=top_feeds,
        top_errors=_top_errors(failing),
        top_hosts=_top_hosts(ctx, failing),
        sampled=events_sampled or any(len(sample) == _MAX_FAILING for sample in samples),
    )


def _point(at: datetime, sums: Mapping[Metric, float]) -> Point:
    polls = {outcome: round(sums[metric]) for outcome, metric in BY_OUTCOME.items()}
    polls[Outcome.UNCHANGED] = max(round(sums[Metric.POLLS]) - sum(polls.values()), 0)
    polls[Outcome.DEFERRED] = round(sums[Metric.POLLS_DEFERRED])
    timed = sums[Metric.TIMED_ENTRIES]
    return Point(
        at=at,
        polls={outcome.value: polls[outcome] for outcome in Outcome if outcome in polls},
        new_entries=round(sums[Metric.NEW_ENTRIES]),
        detection_delay_sec=round(sums[Metric.DETECTION_DELAY_SECONDS] / timed) if timed else None,
        bytes_saved=round(sums[Metric.BYTES_SAVED]),
    )


def _top_feeds(ctx: Context, points: Sequence[Point]) -> tuple[tuple[TopFeed, ...], bool]:
    """Return the feeds with the most new entries, and whether any events were left out.

    The metrics tell where the log's latest events begin, so that the count covers whole periods.
    """
    since, expected = points[-1].at, 0
    for point in reversed(points):
        if expected + point.new_entries > MAX_EVENTS and expected and point.new_entries:
            break
        since, expected = point.at, expected + point.new_entries
    events = ctx.log.read(ctx.log.last_before(since), MAX_EVENTS)
    # The log may repeat an event.
    owners = {event.detail["entry_uid"]: event.detail["feed_id"] for event in events if event.type == "NewEntry"}
    counts = dict(Counter(owners.values()).most_common(5 * _TOP))  # Some may have been removed.
    top = []
    for feed in islice((feed for feed in feeds.read_many(ctx.table, counts) if not feed.removed), _TOP):
        mask, title = mask_of(feed.profile), feed.profile.channel.title
        url = mask.message(feed.profile.url)
        top.append(TopFeed(id=feed.id, title=title and mask.hide(title), url=url, new_entries=counts[feed.id]))
    return tuple(top), since > points[0].at or len(events) == MAX_EVENTS


def _top_errors(failing: Sequence[StoredFeed]) -> tuple[TopError, ...]:
    by_cause: defaultdict[Cause, list[StoredFeed]] = defaultdict(list)
    for feed in failing:
        if feed.state.cause:
            by_cause[feed.state.cause].append(feed)
    errors = []
    for cause, sharing in by_cause.items():
        first, mask = sharing[0], mask_of(sharing[0].profile)
        url, error = mask.message(first.profile.url), first.state.error and mask.message(first.state.error)
        errors.append(TopError(cause=cause, feeds=len(sharing), feed_id=first.id, url=url, error=error))
    return tuple(sorted(errors, key=lambda error: (-error.feeds, error.cause))[:_TOP])


def _top_hosts(ctx: Context, failing: Sequence[StoredFeed]) -> tuple[TopHost, ...]:
    counts = Counter(feed.job.host for feed in failing if feed.job.host and feed.state.cause)
    held = {host.domain: host for host in notable_hosts(ctx, JOBS_SAMPLED) if host.backlog_sec or host.paused_until}
    hosts = (
        TopHost(
            host=name,
            failing_feeds=counts[name],
            backlog_sec=held[name].backlog_sec if name in held else 0,
            paused_until=held[name].paused_until if name in held else None,
        )
        for name in sorted({*counts, *held})
    )
    return tuple(sorted(hosts, key=_severity, reverse=True)[:_TOP])


def _severity(host: TopHost) -> tuple[bool, float]:
    """Rank a host. A pause stops all its feeds; otherwise a minute of backlog weighs as much as a failing feed."""
    return host.paused_until is not None, host.failing_feeds + host.backlog_sec / MINUTE
