"""The interfaces that a back end implements, and the Context that bundles them. tests/contract tests both back ends.

Every method is thread-safe, and raises BackendError when the back end fails.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from enum import StrEnum
from typing import Any, BinaryIO, NamedTuple, Protocol

from msgspec import Struct

from feedweir.model.entry_changes import EntryChanges
from feedweir.model.event_log import Event
from feedweir.model.feeds import Profile
from feedweir.model.hosts import Gate, HostRules
from feedweir.model.jobs import Lane, Lookahead
from feedweir.model.metrics import Metric
from feedweir.model.time import from_epoch
from feedweir.model.values import replace
from feedweir.model.web import Permit, Request, Response, permit_all
from feedweir.seams import Registry, SourceKind
from feedweir.settings import Settings

FORMAT = 3
"""The version of the stored layout. Every record and payload carries it, and a later one is refused."""

MAX_RECORD_BYTES = 350_000
"""The limit on a record's data as UTF-8 JSON. DynamoDB's own is 400 KB, so anything larger spills to Blobs."""

MAX_DELAY = 900
"""The longest that SQS can delay a message, in seconds."""

MAX_DELIVERIES = 5
"""A message that has failed this often becomes a dead letter."""


class Key(NamedTuple):
    partition: str
    sort: str


class Index(StrEnum):
    """The table's secondary indexes. They are sparse: a record is in an index only if it names a key there.

    The names are generic, and some were made as spares, because a deploy can add only one index.
    """

    DUE = "due"  # Jobs, by shard and time.
    A = "a"  # All feeds, and those that a poll paused, by id; all entries, by shard and `first_seen`.
    B = "b"  # Feeds that are not healthy; each feed's entries, watch's matches and tenant's stories, by time.
    C = "c"  # Each host's waiting pages, by priority; feeds' searchable text, by time; each story's entries.
    D = "d"  # Pages, by status and host; all stories' entries, by time.


class Record(Struct, frozen=True):
    """One row of the table. Its `version` is the condition of the next write."""

    key: Key
    data: Mapping[str, Any]  # It holds JSON's types; a top-level value may also be bytes.
    version: str | None = None  # Every write changes it. None means that the record is thought to be absent.
    indexes: Mapping[Index, Key] = {}
    job: Mapping[str, Any] | None = None  # The due index carries a copy, so dispatching reads no record.
    # Epoch seconds; the record may be deleted any time after, and is returned until then.
    expires_at: int | None = None
    announce: bool = False  # It marks a write that has events, and is never set on a record that was read.
    format: int = FORMAT


class IndexItem(NamedTuple):
    """A record as an index shows it."""

    key: Key
    sort: str
    job: Mapping[str, Any] | None  # Only the due index has it.


class KeyRange(Struct, frozen=True):
    """A range of sort keys, both ends included, compared as UTF-8 bytes."""

    low: str | None = None
    high: str | None = None
    descending: bool = False
    limit: int | None = None
    # A stack's due index leaves out the parked jobs that are listed after this time. It bills for them all the same.
    parked_until: str | None = None


EVERYTHING = KeyRange()


class Table(Protocol):
    """A key-value table with conditional writes: DynamoDB on a stack, SQLite in an embedded store."""

    def get(self, keys: Sequence[Key]) -> list[Record | None]:
        """Read the records consistently, in the order asked. There may be any number of keys, with repeats."""

    def put(self, records: Sequence[Record]) -> list[Record | None]:
        """Write each record if its version is still the stored one. Return each with its new version, or None.

        The writes are independent: a failure may leave any of them done.
        """

    def delete(self, records: Sequence[Record]) -> list[bool]:
        """Delete each record if its version is still the stored one."""

    def delete_lazily(self, records: Sequence[Record], now: int) -> list[bool]:
        """Like `delete`, but the indexes may list the records for days more, which saves a write to each.

        Deleting such a key again, with no version, takes it out of them.
        """

    def query(self, partition: str, span: KeyRange = EVERYTHING) -> Iterator[Record]:
        """Read a partition consistently, a page at a time. The caller may write while it iterates."""

    def lookup(self, index: Index, partition: str, span: KeyRange = EVERYTHING) -> Iterator[IndexItem]:
        """Read a partition of an index. Unlike `query`, it may lag behind the records, and sort keys may repeat."""

    def count(self, index: Index, partition: str, span: KeyRange = EVERYTHING) -> int:
        """Count what `lookup` would return, without fetching it. The range's limit and direction are ignored."""

    def increment(self, key: Key, amounts: Mapping[str, int], expires_at: int | None = None) -> Mapping[str, int]:
        """Add to counters atomically, creating them. Return all the record's counters, which are its data."""

    def scan(self) -> Iterator[Record]:
        """Read every record consistently, a partition's in order. It is for `copy`, and no function may call it."""

    def misfit(self, record: Record) -> str | None:
        """Say why the table cannot hold the record, or return None if it can."""


class Blobs(Protocol):
    """An object store: S3 on a stack, a folder in an embedded store."""

    @property
    def storage(self) -> str:
        """The location of the blobs: `s3://bucket` or `file:///folder`."""

    def put(self, key: str, body: bytes) -> None:
        """Store a blob atomically. It is durable when the call returns."""

    def put_stream(self, key: str, pieces: Iterable[bytes]) -> None:
        """Like `put`, in a few megabytes of memory. If `pieces` raises, that is passed on and nothing is stored."""

    def open(self, key: str) -> BinaryIO:
        """Open a blob for reading, or raise NotFound."""

    def stream(self, key: str, start: int = 0) -> Iterator[bytes]:
        """Yield a blob in pieces from byte `start`, which must exist. NotFound is raised at the first piece."""

    def read(self, key: str, start: int, length: int) -> bytes:
        """Return up to `length` bytes of a blob from byte `start`, which must exist, or raise NotFound."""

    def list(self, prefix: str) -> Iterator[str]:
        """Yield the keys in ascending order. The prefix need not end at a slash."""

    def size(self, prefix: str) -> int:
        """Add up the bytes of the blobs that `list` would yield."""

    def delete(self, keys: Sequence[str]) -> None:
        """Delete the blobs, ignoring any that do not exist."""

    def link(self, key: str, *, filename: str, encoding: str) -> str | None:
        """Return a download address that works for five minutes, if the back end has such addresses."""


class Message(NamedTuple):
    body: str
    delay: float = 0  # Seconds, at most MAX_DELAY; SQS rounds it up.


class QueueDepth(NamedTuple):
    """Approximate counts of messages."""

    ready: int
    delayed: int
    in_flight: int
    dead: int


class Queue(Protocol):
    """A queue for each lane, which delivers at least once and in no order. Each back end receives in its own way."""

    def send(self, lane: Lane, messages: Sequence[Message]) -> None: ...

    def depth(self, lane: Lane) -> QueueDepth: ...

    def dead_letters(self, lane: Lane, limit: int = 100) -> list[str]:
        """Return the bodies of dead letters, without removing them."""

    def redrive(self, lane: Lane, limit: int | None = None, rewrite: Callable[[str], str] = str) -> int:
        """Send dead letters again, passing each body through `rewrite`. Return how many were sent."""


class Log(Protocol):
    """The event log, which followers read in order."""

    def append(self, events: Sequence[Event]) -> None: ...

    def rehearse(self, event: Event) -> None:
        """Go through an append, and fail as one would, but keep nothing. No reader ever sees the event."""

    def read(self, after: str | None, limit: int, tenant_id: str | None = None) -> list[Event]:
        """Return events oldest first, each with its cursor. Fewer than `limit` means that there are no more yet.

        Concurrent writers leave no gaps. To users a cursor is opaque, but ours sort as text.

        With `tenant_id`, it passes over everyone else's events without reading them. Those that an earlier release
        logged may still be returned, so that one call's work stays bounded, and the caller must filter them out.

        Raises InvalidInput for what is not a cursor, and CursorExpired if what followed it has been trimmed.
        """

    def read_back(self, before: str | None, limit: int, tenant_id: str | None = None) -> list[Event]:
        """Return the events that precede a cursor, or the last of all, newest first.

        Fewer than `limit` means that there are no older ones, or that they have been trimmed. `tenant_id` is as for
        `read`. Raises InvalidInput for what is not a cursor.
        """

    def head(self) -> str | None:
        """Return the cursor of the newest event."""

    def last_before(self, moment: datetime) -> str | None:
        """Return the cursor of the newest event that was logged before `moment`."""

    def trim(self, moment: datetime, most: int) -> bool:
        """Delete up to `most` of the oldest appends or events logged before `moment`. Return whether none is left.

        The head stays where it is.
        """

    def erase(self, after: str | None, most: int, chosen: Callable[[Event], bool]) -> str | None:
        """Go through up to `most` appends or events after a cursor, and erase the chosen events for good.

        Return the cursor to go on after, or None at the end of the log. Every cursor stays valid.
        """


class Bus(Protocol):
    """Where events are published for other programs: EventBridge on a stack, stdout in an embedded store."""

    def publish(self, events: Sequence[Event]) -> None:
        """Publish all of the events, or raise."""


class Secrets(Protocol):
    """Named secret values: SSM on a stack, a private file in an embedded store."""

    def get(self, name: str) -> str | None: ...

    def put(self, name: str, value: str) -> None: ...

    def delete(self, name: str) -> None: ...

    def names(self) -> Iterator[str]:
        """Yield every secret's name. It is for `copy`, and no function may call it."""


Series = Mapping[Metric, Mapping[datetime, float]]


class Metrics(Protocol):
    """Counters that are summed over time."""

    def record(self, metric: Metric, value: float = 1) -> None:
        """Add to a counter, in memory."""

    def flush(self) -> None:
        """Write what was recorded. Call it once a batch, not once a poll."""

    def series(self, metrics: Sequence[Metric], start: datetime, end: datetime, period: int) -> Series:
        """Return each metric's sums by period start. `period` is a whole number of minutes; empty ones are left out."""

    def totals(self) -> Mapping[Metric, float]:
        """Return every metric's sum over all time, or nothing if the back end keeps no such sums."""


class Gates(Protocol):
    """Each host's gate, which holds all workers to one budget."""

    def read(self, host: str) -> Gate: ...

    def change(self, host: str, edit: Callable[[Gate], Gate | None]) -> Gate | None:
        """Keep the result of `edit` and return it, or None if `edit` did. On a conflict, `edit` is called again."""


class Web(Protocol):
    """The guarded HTTP client. Call it through `fetching.requests`, which keeps to each host's limits."""

    def fetch(self, request: Request, permit: Permit = permit_all) -> Response:
        """Make a request. Any status is a response, and so is a body that broke off; otherwise FetchError is raised.

        What the request's sink raises is passed on.
        """

    def close(self) -> None: ...


class Clock:
    """The system clock. Tests subclass it."""

    def time(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def now(self) -> datetime:
        return from_epoch(self.time())


Attribute = str | int | float | None
"""A value on a tracing span. It must never be an address, a header or an error's message, which may hold a secret."""


class Tracer:
    """A tracer that does nothing. No tracer ever raises, including the real one in feedweir.tracing."""

    def begin(self, name: str, parent: str | None = None, /, **attributes: Attribute) -> AbstractContextManager[None]:
        """Open a span under `parent`, which `parent()` returned elsewhere, or else start a new trace."""
        return nullcontext()

    def span(self, name: str, /, **attributes: Attribute) -> AbstractContextManager[None]:
        """Open a span under this thread's current one. Outside a trace it does nothing."""
        return nullcontext()

    def note(self, error: Exception | None = None, /, **attributes: Attribute) -> None:
        """Add an error or attributes to the current span."""

    def parent(self) -> str | None:
        """Return the current span as a W3C traceparent."""
        return None

    def flush(self) -> None:
        """Send the spans that have ended, waiting only briefly."""

    def close(self) -> None:
        """Flush, and send no more."""


class Context(Struct, frozen=True):
    """Everything that a job needs to do its work: the back end's ports, the settings and the registry."""

    table: Table
    blobs: Blobs
    queue: Queue
    log: Log
    bus: Bus
    secrets: Secrets
    metrics: Metrics
    web: Web
    clock: Clock
    settings: Settings
    registry: Registry
    rules: HostRules = HostRules()
    tracer: Tracer = Tracer()
    ingesting: Callable[[], AbstractContextManager[None]] = nullcontext  # It is held while a poll parses and stores.
    # Only an embedded store has it: a named lock that dies with its holder. See store.work_leases.
    try_lock: Callable[[str], AbstractContextManager[bool]] | None = None
    gates: Gates | None = None  # Only an embedded store has them. A stack's are all in its table.
    bucket: Callable[[str], Blobs] | None = None  # Only a stack has it: opens another bucket, such as CDK's.
    # Only a stack parks polls. This is its dispatcher's latest reading of each shard. See store.parking.
    lookaheads: dict[int, Lookahead] | None = None
    store_settings: Settings | None = None  # These are what `for_feed` laid a feed's own settings over.
    entry_changes: EntryChanges | None = None  # Work that reports its edits and removals has them tallied here.

    @property
    def source(self) -> SourceKind:
        """The kind of source that the settings name."""
        return self.registry.of(SourceKind)[self.settings.source]

    def for_feed(self, profile: Profile) -> "Context":
        """Apply the feed's own settings, and its source's poll interval unless the user has chosen a policy."""
        if not profile.settings and not profile.shortest_interval:
            return self
        settings = self.settings.given(profile.settings)
        interval = self.registry.of(SourceKind)[settings.source].interval
        if interval and "policy" not in profile.settings and settings.policy != "fixed":
            settings = replace(settings, policy="fixed", interval=interval)
        if least := profile.shortest_interval:  # The tenant's quota outranks every setting.
            settings = replace(
                settings, min_interval=max(settings.min_interval, least), max_interval=max(settings.max_interval, least)
            )
        return replace(self, settings=settings, store_settings=self.store_settings or self.settings)

    def for_store(self) -> "Context":
        """Undo `for_feed`."""
        return replace(self, settings=self.store_settings, store_settings=None) if self.store_settings else self
