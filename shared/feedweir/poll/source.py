"""The interface between the poll and each kind of thing that can be followed, and the values that cross it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime, timedelta

from msgspec import Struct

from feedweir.errors import Cause, PublisherError
from feedweir.fetching.policy import RequestPolicy
from feedweir.model.documents import Channel, Document
from feedweir.model.feeds import Outcome, PendingMove, Profile, ShareCursor
from feedweir.model.jobs import Lane, Ticket
from feedweir.model.web import Response
from feedweir.parsing.plain_text import clip
from feedweir.ports import Context
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed

# A dirty mark is kept this long without its payload. The mark is written first, and its writer may still be at work.
DIRTY_GRACE = timedelta(minutes=15)
MAX_MESSAGE_LENGTH = 200  # The feed's state holds at most this many characters of an error or a warning.


class ReplayResult(Struct, frozen=True):
    """The result of ingesting the payloads that an earlier attempt left behind."""

    added: tuple[StoredEntry, ...] = ()
    settled: frozenset[str] = frozenset()  # These dirty marks can be cleared.


@dataclass(frozen=True, slots=True, kw_only=True)
class Addresses:
    """The result of a source that lists pages rather than items. Entries follow as those pages are fetched."""

    channel: Channel
    new: tuple[datetime | None, ...] = ()  # This has the date of each address that was submitted.
    pages: tuple[str, ...] = ()  # Their pages were queued under these keys.
    dates: tuple[datetime, ...] = ()  # These are the latest dates of all that was listed, newest first.
    warning: str | None = None
    more: bool = False  # Part of the listing is still to be read.


class Findings(Struct, frozen=True, kw_only=True):
    """Everything that one poll learned, from which the commit is worked out."""

    response: Response | None = None
    error: PublisherError | None = None
    document: Document | None = None  # This is set only if a document was ingested.
    addresses: Addresses | None = None
    seen_version: str | None = None
    gist: str | None = None  # It is set if a document with the same gist could change nothing: see poll.gist.
    skipped: int = 0
    filtered: int = 0
    unsettled: bool = False  # An edit was deferred, and waits for the next document.
    turned_over: bool = False  # Every item was new, so some may have come and gone unseen.
    added: tuple[StoredEntry, ...] = ()
    settled: frozenset[str] = frozenset()  # These dirty marks can be cleared.
    changed_entries: bool = False  # Some stored entries were edited or removed.
    move: PendingMove | None = None
    share: ShareCursor | None = None

    @property
    def cut(self) -> PublisherError | None:
        """The error that cut the body short, if any."""
        return self.response.cut if self.response else None

    @property
    def new(self) -> int:
        return len(self.added) + (len(self.addresses.new) if self.addresses else 0)

    @property
    def warning(self) -> str | None:
        if self.addresses:
            return self.addresses.warning and clip(self.addresses.warning, MAX_MESSAGE_LENGTH)
        if not self.document:
            return None
        warnings = [str(self.cut), *self.document.warnings] if self.cut else self.document.warnings
        return clip("; ".join(warnings), MAX_MESSAGE_LENGTH) or None

    @property
    def broke_off(self) -> bool:
        """Whether the body was cut short and asking again may bring more. Our own caps would cut it the same way."""
        if self.cut:
            return self.cut.cause is not Cause.TOO_LARGE
        return bool(self.document and self.document.truncated and not self.document.capped)

    @property
    def status(self) -> int | None:
        return self.response.status if self.response else None

    @property
    def outcome(self) -> Outcome:
        if self.error:
            return Outcome.ERROR
        if self.new:
            return Outcome.NEW_ENTRIES
        if self.changed_entries:
            return Outcome.UPDATED
        return Outcome.NOT_MODIFIED if self.status == 304 else Outcome.UNCHANGED


@dataclass(frozen=True, slots=True, kw_only=True)
class ReparseResult:
    feed_id: str
    payloads: int = 0
    unreadable: int = 0
    mended: int = 0
    added: int = 0


class Attempt(Struct, frozen=True):
    """How one poll was started, and the limits that it runs under."""

    policy: RequestPolicy
    unfinished: int | None  # An attempt that crashed may have left payloads under this revision.
    ticket: Ticket | None = None  # A poll in the user's own process has neither a ticket nor a lane.
    lane: Lane | None = None


class Source(ABC):
    """A kind of thing that can be followed. Each method is given a context with the feed's own settings."""

    @abstractmethod
    def check(self, ctx: Context, profile: Profile, policy: RequestPolicy) -> Profile:
        """Try an address that is being added, and return the profile to store. Raises PublisherError and HostBusy."""

    @abstractmethod
    def read(self, ctx: Context, feed: StoredFeed, attempt: Attempt) -> Findings:
        """Fetch, store each payload, and only then ingest what is new in it. Raises HostBusy and Superseded."""

    @abstractmethod
    def replay(self, ctx: Context, feed: StoredFeed, revision: int | None) -> ReplayResult:
        """Ingest the payloads that are marked dirty, and those stored under `revision`. A replay only adds."""

    @abstractmethod
    def reparse(self, ctx: Context, feed: StoredFeed) -> ReparseResult:
        """Read all the stored payloads again with today's parser."""


class WrongSource(Exception):
    """Raised when an address that was added with no type turns out to belong to the source of this name."""

    def __init__(self, name: str) -> None:
        self.name = name
