"""The frontier's values: what is submitted, what is stored, and what users are shown."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from enum import StrEnum


class PageOrigin(StrEnum):
    """How an address was found."""

    FEED = "feed"
    SITEMAP = "sitemap"
    LIST = "list"
    SPIDER = "spider"
    MANUAL = "manual"


@dataclass(frozen=True, slots=True)
class Want:
    """What one feed wants of a page: an entry of its own, or the full text of one that it has."""

    feed_id: str
    entry_uid: str | None = None  # It is set when full text is wanted.
    initial: bool = False
    title: str | None = None  # The listing's title and date stand in if the page has none.
    published: datetime | None = None
    news_since: datetime | None = None  # A page's own date is compared with this, and overrules `initial`.
    # If this is above the row's `renewed`, the page is requested again. Submit 1 to ask for that.
    renewal: int = 0
    summary: str | None = None  # The listing's teaser, as plain text.
    listing: str | None = None  # The payload that listed it, if its row may stand in for the page.
    only_if_news: bool = False  # It gets no entry if that would be `initial`.
    unless_undated: bool = False  # It gets one all the same if no date shows it to be old.


@dataclass(frozen=True, slots=True)
class Submission:
    """An address to put in the frontier, with how it was found and what its feed wants of it."""

    url: str
    origin: PageOrigin
    want: Want
    parent: str | None = None
    depth: int = 0


class PageStatus(StrEnum):
    PENDING = "pending"
    FETCHING = "fetching"
    FETCHED = "fetched"
    FAILED = "failed"
    DEAD = "dead"


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """A page in the frontier. It has work for its host's job while it has `wants` or `revive_at`.

    `origin`, `parent` and `depth` say how the first of `feed_ids` found the page. No other tenant may see them.
    """

    key: str
    url: str
    host: str
    origin: PageOrigin
    priority: int
    found_at: datetime
    parent: str | None = None
    depth: int = 0
    owner: str | None = None  # Only this feed may have the page: its credentials, proxy or user agent fetch it.
    status: PageStatus = PageStatus.PENDING
    reason: str | None = None
    attempts: int = 0  # Only failed ones count.
    strikes: int = 0  # Leases in a row that were never released.
    resume_at: str | None = None  # A redirect's target whose host had no free slot.
    resumed: int = 0  # How often the chain of redirects was interrupted in that way.
    lease: str | None = None
    not_before: datetime | None = None  # The end of a lease, a backoff, or a wait for a paused feed.
    wants: tuple[Want, ...] = ()
    unmet: tuple[Want, ...] = ()  # The wants of a page that is dead, skipped or empty, kept for a retry.
    revive_at: datetime | None = None  # When a dead page is tried again automatically.
    revivals: int = 0
    served: tuple[str, ...] = ()  # Feeds that have had their chance of an entry.
    feed_ids: tuple[str, ...] = ()
    listed_for: tuple[str, ...] = ()  # Those of them that are tenants', and have the page in their lists.
    fetch_id: str | None = None
    fetched_at: datetime | None = None  # When the publisher last gave or confirmed that payload.
    renewed: int = 0  # The highest `renewal` among the wants that it was requested for.
    final_url: str | None = None
    duplicate_of: str | None = None
    # Feeds that miss no entry if the page never comes, since a listing's row stood in for it or it was dismissed.
    settled: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class FrontierPage:
    """A row as users get it. `duplicate_of` is the address of the page that had the same text first."""

    id: str
    url: str
    status: PageStatus
    priority: int
    origin: PageOrigin
    parent: str | None
    depth: int
    host: str
    feed_ids: tuple[str, ...]
    missed_by: tuple[str, ...]  # Those of the feeds that got no entry of it, which `status` reports.
    reason: str | None
    attempts: int
    found_at: datetime
    next_attempt_at: datetime | None
    fetch_id: str | None
    final_url: str | None
    duplicate_of: str | None


@dataclass(frozen=True, slots=True)
class FrontierCount:
    status: PageStatus
    host: str
    pages: int


@dataclass(frozen=True, slots=True)
class FrontierCounts:
    counts: tuple[FrontierCount, ...]
    capped: tuple[PageStatus, ...]  # These have more pages than were counted.


@dataclass(frozen=True, slots=True)
class RetryResult:
    pages: int
    next_cursor: str | None  # It is None when there is no more to retry.


def is_recent(date: datetime | None, since: datetime) -> bool:
    """Whether the date may be `since` or later. A date with no time may mean the end of that day."""
    if date is None:
        return True
    margin = timedelta(days=1) if date.time() == time() else timedelta()
    return since - date <= margin
