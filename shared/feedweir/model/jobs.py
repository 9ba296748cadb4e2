"""Background jobs, the lanes that they run in, and the queue messages that start them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

POLL = "poll"
PURGE = "purge"  # A poll wakes it when it finds that its feed was purged meanwhile.
REPLAN = "replan"
REWIND = "rewind"


class Lane(StrEnum):
    """A queue, and the workers behind it."""

    POLL = "poll"
    SLOW = "slow"
    LARGE = "large"
    PAGES = "pages"
    MEDIA = "media"
    CHORES = "chores"
    WEBHOOKS = "webhooks"


class WrongLane(Exception):
    """The work needs more time, memory or libraries than this lane's workers have. It starts again in `lane`."""

    def __init__(self, lane: Lane) -> None:
        self.lane = lane


class Job(Struct, frozen=True):
    """The stored schedule of one piece of background work, which is identified by its kind and key."""

    kind: str
    key: str
    due_at: datetime | None = None  # It is None while the job is suspended.
    listed_at: datetime | None = None  # Its time in the due index; see jobs.timing.
    host: str | None = None
    revision: int = 0  # The number of finished runs, which fences off duplicate messages.
    attempts: int = 0  # Runs that failed or died since the last that returned.
    wakes: int = 0  # This count lets a run notice that it was woken meanwhile.
    large: bool = False  # Its last body was too large for a batch, or it has quarantined payloads.
    slow: bool = False  # Its last poll would have held up a full batch.
    pages: bool = False  # It polls a sitemap or a website, which needs the page workers' libraries.
    doubt: int = 0  # The percent chance that it finds nothing. On a crowded host the lowest goes first.
    waiting_since: datetime | None = None  # When it was first put off for its host.
    look_until: datetime | None = None  # By then, an index surely shows the work that it was last woken for.
    share: str | None = None  # Polls with the same value make one request between them, and so need one slot.
    parked: bool = False  # The due index holds it under a fixed key instead of its time; see store.parking.


@dataclass(frozen=True, slots=True)
class Lookahead:
    """What one reading of a shard found: every parked job that is listed after `since`, up to and at `until`."""

    read_at: datetime
    since: datetime | None
    until: datetime
    upcoming: Sequence[Job]  # They are in the order of their listing.
    late: Sequence[Job]  # These should long have run. Jobs that are not parked are among them.
    rest: Iterator["Lookahead | None"] | None = None  # An unfinished reading has found nothing yet, and goes on here.


class Ticket(Struct, frozen=True):
    """A queue message, which permits a worker to run one revision of a job."""

    kind: str
    key: str
    revision: int
    resent: bool = False  # An earlier run of this revision may have died part-way.
    gated: bool = True  # It is False when the dispatcher knows that the job has its host to itself.
    trace: str | None = None  # The span that dispatched it.
    host: str | None = None  # The host at which the dispatcher planned a slot for this poll.


@dataclass(frozen=True, slots=True)
class Again:
    """A job's result when it should run again at the given time."""

    at: datetime


@dataclass(frozen=True, slots=True)
class Done:
    """A job's result when it has no more to do until it is woken."""
