"""A feed as it is stored: a profile that rarely changes, and a state that every poll rewrites."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from feedweir.errors import Cause
from feedweir.model.documents import Channel, Links
from feedweir.model.time import from_epoch

PUSH_SCHEME = "push:"  # A push-only feed's address has it, and the guarded client never fetches it.
_RECENT_POLLS = 8
_POLL_ROW = struct.Struct("<IHB")  # The status shares its two bytes with the outcome.


class Health(StrEnum):
    HEALTHY = "healthy"
    DEGRADED = "degraded"
    UNHEALTHY = "unhealthy"
    PAUSED = "paused"
    PENDING = "pending"  # It has yet to be fetched. This one is only shown, and is never stored or announced.


class PausedBy(StrEnum):
    PERSON = "person"  # A list that a person wrote counts too.
    GONE = "gone"
    DISABLE_AFTER = "disable_after"


class Outcome(StrEnum):
    NEW_ENTRIES = "new_entries"
    UPDATED = "updated"  # No entry is new, but some were edited or removed.
    UNCHANGED = "unchanged"
    NOT_MODIFIED = "not_modified"
    DEFERRED = "deferred"
    ERROR = "error"


# A recent poll stores its outcome's position here, so a new one goes last.
_OUTCOMES = (Outcome.NEW_ENTRIES, Outcome.UNCHANGED, Outcome.NOT_MODIFIED, Outcome.ERROR, Outcome.UPDATED)


@dataclass(frozen=True, slots=True)
class Credentials:
    """A reference to a feed's secret headers."""

    secret: str  # The secret's name in Secrets.
    origin: str  # The only origin that is sent the headers.
    kinds: tuple[str, ...]  # The kinds of credential, for display.


@dataclass(frozen=True, slots=True)
class SyncOwnership:
    """What `import --sync` has given a feed, and may therefore take away."""

    added: bool = False  # The sync added the feed itself.
    source: str | None = None  # A digest that stands for the files which last listed it.
    tags: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()  # The settings' names.


@dataclass(frozen=True, slots=True)
class HubState:
    """The state of a feed's WebSub subscription. The profile has this copy, so polls and lists read no other record."""

    hub: str
    lease: datetime | None = None  # When the lease ends.
    denied: bool = False
    problem: str | None = None


class Profile(Struct, frozen=True):
    """The part of a feed that rarely changes: its address, tags, settings and channel."""

    url: str
    added_at: datetime
    removed_at: datetime | None = None
    checked_at: datetime | None = None  # When it was added, if its address was tried first and answered well.
    tenant_id: str | None = None
    tags: tuple[str, ...] = ()
    settings: Mapping[str, str] = {}
    credentials: Credentials | None = None
    channel: Channel = Channel()
    links: Links = Links()
    former_urls: tuple[str, ...] = ()  # These addresses still find the feed.
    push: HubState | None = None
    # The time of the last poll before its latest move, and before its latest change of title.
    moved_after: datetime | None = None
    renamed_after: datetime | None = None
    synced: SyncOwnership | None = None
    shortest_interval: float | None = None  # Its tenant's quota, copied here so that a poll need not read it.

    @property
    def push_only(self) -> bool:
        return self.url.startswith(PUSH_SCHEME)


@dataclass(frozen=True, slots=True)
class PendingMove:
    """A new address that a feed may be moving to, which is tried before it is adopted."""

    url: str
    polls: int = 0  # Polls in a row at which it served a valid feed.
    due: bool = False
    failed: bool = False
    rest: int = 0  # Polls to wait before it is tried again.


@dataclass(frozen=True, slots=True)
class QuarantinedRevision:
    """The payloads of one revision of a poll, which were left unread after its workers kept dying."""

    revision: int
    tries: int = 0
    retry_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class ShareCursor:
    """How far a feed has read the numbered answers to a request that it shares with other feeds."""

    key: str  # It is equal for the feeds that may share.
    taken: int = 0  # The last answer that the feed took. It is 0 while no other feed has the key.
    owed: int = 0  # The last answer that had a body for it. The feed stays due until it has taken that.
    apart: bool = False  # Its last poll made a request of its own, which may be newer than the shared one.


class State(Struct, frozen=True):
    """The part of a feed that every poll rewrites.

    The field names are short because DynamoDB bills them on every poll, and a write of over 1 KB costs double.
    """

    health: Health = Health.HEALTHY
    told: Health | None = None  # The last health announced, if a later change is being held back.
    paused_by: PausedBy | None = None  # An earlier release's pause lacks it, so ask `scheduling.health.paused_by`.

    # What the last committed poll saw.
    etag: str | None = None
    modified: str | None = None
    hash: str | None = None
    gist: str | None = None  # A hash that leaves out the build stamps: see poll.gist.
    size: int = 0  # The size of the body that the validators stand for.
    seen: str | None = None  # The version of the seen-set whose pending steps are all done.
    dirty: tuple[str, ...] = ()  # Payloads to replay, which no queue message would bring us back to.
    set_aside: tuple[QuarantinedRevision, ...] = ()
    move: PendingMove | None = None
    hub: str | None = None  # A hash of the subscription that the websub job has dealt with.
    pushed: datetime | None = None
    pinged: bool = False  # The hub sent a ping, so it is not to blame for what the next poll finds.
    missed: datetime | None = None  # When a poll found what the hub had not pushed.
    horizon: datetime | None = None  # After a move, unknown items up to this date are history.
    share: ShareCursor | None = None

    fetched: datetime | None = None
    succeeded: datetime | None = None
    successes: int = 0
    failures: int = 0  # Failures in a row.
    repeats: int = 0  # Polls in a row before the last that had the same error.
    failing_since: datetime | None = None  # The time of the first of those failures.
    missing: int = 0  # 404s in a row.
    sick: int = 0  # Failures while unhealthy.
    strain: int = 0  # Failures since the feed was last steady.
    relapses: int = 0  # Runs of failures since the feed was last steady.
    calm: int = 0  # Successes since the last failure.
    status: int | None = None
    error: str | None = None
    cause: Cause | None = None
    warning: str | None = None
    truncated: bool = False
    empty: bool = False
    new: int = 0
    skipped: int = 0  # Items that the first-sync limit left out.
    filtered: int = 0  # Items and pages that `keep` or `drop` left out.
    latest: datetime | None = None
    grew: datetime | None = None  # When it last had something new.
    gaps: int = 0  # Polls at which every item was new.
    recent: bytes | None = None  # The last few polls, packed by `add_recent_poll`.

    interval: int | None = None
    reason: str | None = None
    plan: int | None = None  # A checksum of the settings that chose the interval.
    retry_after: int | None = None
    fresh: int | None = None  # Seconds of freshness, by Cache-Control or Expires.
    memory: bytes | None = None  # A packed scheduling.memory.Memory.

    @property
    def announced(self) -> Health:
        return self.told or self.health


@dataclass(frozen=True, slots=True)
class RecentPoll:
    at: datetime
    outcome: Outcome
    http_status: int | None
    new_entries: int  # The value 255 stands for that many or more.


def add_recent_poll(packed: bytes | None, poll: RecentPoll) -> bytes:
    """Add a poll to the packed list in a feed's state, dropping the oldest if the list is full."""
    result = _OUTCOMES.index(poll.outcome) * 1000 + (poll.http_status or 0) % 1000
    row = _POLL_ROW.pack(int(poll.at.timestamp()), result, min(poll.new_entries, 255))
    return (row + (packed or b""))[: _RECENT_POLLS * _POLL_ROW.size]


def unpack_recent_polls(packed: bytes | None) -> tuple[RecentPoll, ...]:
    """Return the packed polls, latest first."""
    rows = _POLL_ROW.iter_unpack(packed or b"")
    return tuple(
        RecentPoll(from_epoch(at), _OUTCOMES[result // 1000], result % 1000 or None, new) for at, result, new in rows
    )
