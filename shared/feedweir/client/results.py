"""The values that the client returns about feeds, polls and the pipeline. Their field names are public."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Generic, TypeVar

from feedweir.discovery.results import DiscoveryResult
from feedweir.errors import Cause
from feedweir.model.documents import Hints, Links
from feedweir.model.entries import Author, Entry
from feedweir.model.feeds import Health, Outcome, PausedBy, RecentPoll
from feedweir.model.jobs import Lane
from feedweir.model.metrics import Metric
from feedweir.websub.values import PushReport

T = TypeVar("T")


def copy_fields(kind: type[T], source: object, /, **others: object) -> T:
    """Make a dataclass of this `kind`. Each field that is not among `others` is copied from `source`, by its name."""
    dataclass_type: Any = kind
    copied = {each.name: getattr(source, each.name) for each in fields(dataclass_type) if each.name not in others}
    return kind(**copied, **others)


@dataclass(frozen=True)
class Page(Generic[T]):
    """One page of a long list. Pass `next_cursor` as `cursor` to get the next page; it is None on the last."""

    items: tuple[T, ...]
    next_cursor: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class CacheValidators:
    """The ETag and Last-Modified values that make a feed's next request conditional."""

    etag: str | None
    last_modified: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class FeedSchedule:
    """When a feed will next be polled, and why."""

    policy: str
    next_poll_at: datetime | None
    interval_sec: int | None
    min_interval_sec: int
    max_interval_sec: int
    last_decision_at: datetime | None
    reason: str | None
    retry_after_sec: int | None
    held_until: datetime | None  # No request is made before this, since the server asked for a pause.


@dataclass(frozen=True, slots=True, kw_only=True)
class FeedStats:
    """How a feed's polls have gone."""

    last_fetch_at: datetime | None
    last_success_at: datetime | None
    last_new_entry_at: datetime | None
    last_http_status: int | None
    last_error: str | None
    last_error_cause: Cause | None
    last_error_polls: int  # So many polls in a row had this error, whereas `consecutive_failures` counts any.
    last_warning: str | None
    truncated: bool
    consecutive_failures: int
    ewma_interarrival_sec: int | None
    new_entries_last_fetch: int
    skipped_entries: int
    filtered_entries: int
    possible_gaps: int
    latest_published: datetime | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Feed:
    """A subscribed feed: what its publisher says about it, how it is set up, and how its polls are going."""

    id: str
    url: str
    former_urls: tuple[str, ...]
    type: str
    title: str | None
    description: str | None
    site_url: str | None
    image_url: str | None
    authors: tuple[Author, ...]
    categories: tuple[str, ...]
    language: str | None
    tags: tuple[str, ...]
    tenant_id: str | None
    added_at: datetime
    health: Health
    paused_by: PausedBy | None
    stale: bool
    settings: Mapping[str, str]  # Only the settings that were given for this feed are here.
    credentials: tuple[str, ...]  # These are the kinds of credential, never their values.
    validators: CacheValidators
    schedule: FeedSchedule
    publisher_hints: Hints
    links: Links
    push: PushReport | None  # It is None if the feed is only polled.
    stats: FeedStats
    recent_polls: tuple[RecentPoll, ...]
    weekly_pattern: tuple[tuple[float, ...], ...] | None  # Expected entries, by day from Monday and UTC hour.


@dataclass(frozen=True, slots=True, kw_only=True)
class SubscribeResult:
    """The result of subscribing. `created` is false if the feed existed. `found` is set for a page's address."""

    feed: Feed
    created: bool
    found: DiscoveryResult | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Poll:
    """The result of one poll, with the feed as it is afterwards."""

    outcome: Outcome
    error: str | None
    feed: Feed
    new_entries: tuple[Entry, ...]
    updated_uids: tuple[str, ...] = ()  # These entries were edited, or came back after a removal.
    removed_uids: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Host:
    """A host's request budget, and how it is keeping up. `overridden` means that it has a budget of its own."""

    domain: str
    overridden: bool
    rps: float
    concurrency: int
    current_rps: float  # It is lower than `rps` after a 429.
    paused_until: datetime | None
    backlog_sec: int  # This is how long its waiting jobs will take, or have waited.


@dataclass(frozen=True, slots=True, kw_only=True)
class Objective:
    """A service objective. `value` is the share of cases that were good, or None if there were none."""

    name: str
    description: str
    target: float
    value: float | None
    met: bool


@dataclass(frozen=True, slots=True)
class ProblemDetail:
    """Something that needs a person. `subject` is the id of the feed or the webhook, or the host, that it is about."""

    kind: str
    text: str
    advice: str | None = None
    subject: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Status:
    """Whether the pipeline is keeping up. `problems` lists what needs a person, and `late` counts overdue jobs."""

    location: str
    polling: bool
    last_dispatch_at: datetime | None
    last_run_at: datetime | None  # When `run --once` last began.
    feeds: Mapping[str, int]  # by health
    paused_webhooks: int  # A pause by hand is no problem, but it is easily forgotten.
    late: int
    queues: Mapping[str, Mapping[str, int]]  # by lane
    last_day: Mapping[str, int]  # by metric
    crowded_hosts: tuple[Host, ...]
    objectives: tuple[Objective, ...]
    problems: tuple[str, ...]
    problem_details: tuple[ProblemDetail, ...]  # There is one for each of `problems`.


@dataclass(frozen=True, slots=True, kw_only=True)
class MetricReadings:
    """Counters and gauges for a monitoring system. A stack has no all-time `totals`: CloudWatch keeps them."""

    totals: Mapping[Metric, float]
    feeds: Mapping[Health, int]
    queues: Mapping[str, Mapping[str, int]]  # by lane


@dataclass(frozen=True, slots=True, kw_only=True)
class DeadLetter:
    """A queue message that failed at every delivery."""

    lane: Lane
    kind: str | None  # It is None if the body does not describe a job.
    key: str | None  # For a poll, this is the feed's id.
    body: str


@dataclass(frozen=True, slots=True, kw_only=True)
class RedriveResult:
    """The number of dead letters that were sent again."""

    redriven: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Setting:
    """A setting's present value, and where that came from."""

    name: str
    value: str
    source: str  # default, environment or stored
    scope: str  # The narrowest place where it can be given is environment, store or feed.
    description: str
