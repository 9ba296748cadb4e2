"""The values of webhooks: filters, progress, and what users are shown."""

from dataclasses import dataclass
from datetime import datetime

from feedweir.model.event_log import Event

DEFAULT_TYPES = ("NewEntry", "EntryUpdated", "FeedUpdated", "FeedHealthChanged")
"""What a webhook that names no type gets. It never grows, so that no receiver is sent a type that it does not know."""

CHAT_TYPES = ("NewEntry",)  # A chat that names no type gets these instead.
ENTRY_READY = "EntryReady"
EVENT_TYPES = (*DEFAULT_TYPES, ENTRY_READY, "EntryRemoved")


@dataclass(frozen=True, slots=True)
class Filter:
    """Chooses a webhook's events. An event must match one value of each list that is not empty."""

    types: tuple[str, ...] = ()
    feed_ids: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    tenant_ids: tuple[str, ...] = ()
    watches: tuple[str, ...] = ()  # Their names. Only EntryReady is tested against them.
    initial: bool = False  # Also match the entries that a feed already had when it was added.
    page_changes: bool = False  # Whatever `types` says, also match each EntryUpdated that has a diff.

    def matches(self, event: Event) -> bool:
        detail = event.detail
        is_page_change = self.page_changes and event.type == "EntryUpdated" and detail.get("diff")
        if self.types and event.type not in self.types and not is_page_change:
            return False
        tests = (
            (self.feed_ids, [detail.get("feed_id")]),
            (self.tags, detail.get("tags") or []),
            (self.tenant_ids, [detail.get("tenant_id")]),
        )
        # An edit or a removal is news, even of an entry that was there from the start.
        if detail.get("initial") and not self.initial and event.type not in ("EntryUpdated", "EntryRemoved"):
            return False
        if self.watches and event.type == ENTRY_READY and not self._matches_watch(event):
            return False
        return all(not wanted or set(wanted).intersection(found) for wanted, found in tests)

    def _matches_watch(self, event: Event) -> bool:
        """A name is unique only in its tenant, so a filter with no tenant means the watch that has none."""
        if event.detail.get("tenant_id") and not self.tenant_ids:
            return False
        return not set(self.watches).isdisjoint(event.detail.get("watches") or ())


@dataclass(frozen=True, slots=True)
class Progress:
    """How far a webhook has got, and how its receiver has been answering."""

    cursor: str | None = None  # The cursor of the last event that was dealt with.
    delivered: int = 0
    skipped: int = 0
    last_success_at: datetime | None = None
    last_error: str | None = None
    last_error_at: datetime | None = None
    gone: bool = False  # The receiver has said that it no longer exists.
    resend_after: str | None = None  # While set-aside events are resent, the cursor of the last one tried, or "".
    digest_due_at: datetime | None = None
    digests: int = 0  # The number of the last digest that was closed.
    has_unsent_parts: bool = False
    last_digested: tuple[str, ...] = ()  # The starts of the ids of the last events that went into digests.
    # The remaining fields are reset by a success.
    failures: int = 0
    retry_at: datetime | None = None
    retry_after: datetime | None = None  # The time that the receiver itself asked for.
    refused: tuple[str, ...] = ()  # The ids of the events that were set aside in a row.
    before_refusals: str | None = None  # The cursor before the first of those.

    @property
    def needs_log_after(self) -> str | None:
        """The cursor after which the log must be kept. A run of refused events may yet return to the backlog."""
        return self.before_refusals if self.refused else self.cursor


@dataclass(frozen=True, slots=True)
class SetAside:
    """An event that the receiver refused for good."""

    event: Event
    error: str
    refused_at: datetime


@dataclass(frozen=True, slots=True)
class Attempt:
    """The result of one request to a receiver."""

    status: int | None = None
    error: str | None = None  # None if the receiver took the event.
    retry_after_sec: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Webhook:
    """A webhook as users see it."""

    id: str
    label: str | None = None  # The user's own words for it.
    secret: str | None  # Only the result of `add` has it.
    url: str  # The parts that may be secret are left out.
    format: str
    include: tuple[str, ...]
    headers: tuple[str, ...]  # Only their names.
    filter: Filter
    per_story: bool
    no_duplicates: bool
    digest: str | None
    next_digest_at: datetime | None
    added_at: datetime
    cursor: str | None
    backlog: int
    backlog_capped: bool  # The counting stopped early, so there may be more.
    delivered: int
    skipped: int
    set_aside: int
    set_aside_capped: bool
    paused: bool
    paused_by: str | None  # It is "person", or "gone" if its receiver is.
    paused_reason: str | None
    consecutive_failures: int
    next_attempt_at: datetime | None
    last_success_at: datetime | None
    last_error: str | None
    last_error_at: datetime | None
    warnings: tuple[str, ...] = ()  # Only the results of `add` and `edit` have any.


@dataclass(frozen=True, slots=True)
class WebhookFormat:
    name: str
    label: str
    is_chat: bool
    types: tuple[str, ...] = EVENT_TYPES  # The types of event that it can be given.
    default_types: tuple[str, ...] = DEFAULT_TYPES  # What it gets if it is given none.


@dataclass(frozen=True, slots=True)
class WebhookTestResult:
    """The result of sending a test event."""

    id: str
    delivered: bool
    status: int | None
    error: str | None
