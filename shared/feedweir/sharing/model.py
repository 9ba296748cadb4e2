"""What the members of a share have in common, and the pure decision whether a poll needs a request."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from feedweir.errors import Cause
from feedweir.jobs import timing
from feedweir.model.feeds import ShareCursor
from feedweir.model.jobs import Lane
from feedweir.model.web import Redirect
from feedweir.settings import Settings
from feedweir.store.feeds import StoredFeed

_JUST_NOW = 60  # A first poll, or one that a person asked for, accepts an answer of this many seconds ago.
_LATENESS = 120  # A poll may run this many seconds after its time.


@dataclass(frozen=True, slots=True)
class Failure:
    """A PublisherError as it is stored."""

    cause: Cause
    message: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """The result of one shared request, without its body."""

    number: int
    asked_at: datetime
    pace: float = 0  # The feed that asked is expected to ask again within this many seconds.
    url: str = ""
    status: int | None = None  # It is None if no response came.
    headers: Mapping[str, str] = field(default_factory=dict)
    request_headers: Mapping[str, str] = field(default_factory=dict)
    redirects: tuple[Redirect, ...] = ()
    cut: Failure | None = None
    error: Failure | None = None
    retry_at: datetime | None = None  # The publisher's Retry-After ends then.

    @property
    def has_body(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    @property
    def stands_for_body(self) -> bool:
        """Whether it says that the latest body is what the publisher serves."""
        return self.has_body or (self.status == 304 and not self.error)


@dataclass(frozen=True, slots=True)
class Body:
    """A body that is kept until every member has its own copy, or for as long as it is the latest."""

    number: int  # The number of the answer that brought it.
    hash: str
    size: int


@dataclass(frozen=True, slots=True)
class Lease:
    """The right to make the next request. Its number names the blob, so a dead holder's body can be found."""

    number: int
    until: float
    feed_id: str | None = None  # The feed whose poll took it, and the strikes that the poll had then.
    strikes: int = 0


@dataclass(frozen=True, slots=True)
class Share:
    """The record of one shared request. It names no tenant, and a feed only while that holds the lease."""

    url: str = ""
    answer: Answer | None = None
    bodies: tuple[Body, ...] = ()  # These are oldest first.
    etag: str | None = None
    modified: str | None = None
    lease: Lease | None = None
    lane: Lane | None = None  # The last request outgrew a batch's limits, and must be made again in this lane.


def is_usable(answer: Answer, feed: StoredFeed, cursor: ShareCursor, settings: Settings, now: datetime) -> bool:
    """Whether the answer can stand for the feed's own request.

    No feed takes an answer twice, so the most eager one is always the first to need another, and sets the pace.
    """
    state = feed.state
    if answer.number <= cursor.taken or state.pinged:  # A hub's ping tells of something that may be newer.
        return False
    own_news = (state.pushed, state.fetched if cursor.apart else None)
    if any(moment and moment >= answer.asked_at for moment in own_news):
        return False
    age = (now - answer.asked_at).total_seconds()
    is_scheduled = state.fetched and not feed.job.wakes and feed.job.due_at and feed.job.due_at <= now + timing.LEAD
    if not is_scheduled and cursor.owed <= cursor.taken:
        return 0 <= age < _JUST_NOW
    # Once the feed that asked is overdue, it may have paused or left.
    return 0 <= age < min(pace_of(feed, settings), answer.pace + _LATENESS)


def pace_of(feed: StoredFeed, settings: Settings) -> float:
    """Return the seconds that the feed waits between polls at present."""
    if settings.policy == "fixed" and not feed.state.failures:
        return max(settings.interval, feed.state.interval or 0)
    return feed.state.interval or settings.min_interval
