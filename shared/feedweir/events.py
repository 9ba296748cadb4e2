"""Typed events for consumers: `feedweir.events.parse(event)`. The JSON Schemas in events/ are made from these."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec

from feedweir.errors import InvalidInput
from feedweir.model.diffs import Diff
from feedweir.model.entries import FullText, RawRef, RemovalReason
from feedweir.model.event_log import Event
from feedweir.model.feeds import Health


@dataclass(frozen=True, kw_only=True)
class Detail:
    """The fields that every event has."""

    event_id: str  # It is the same on every delivery of this event.
    schema_version: int
    feed_id: str
    tenant_id: str | None
    tags: tuple[str, ...]
    occurred_at: datetime | None = None  # When the change was made. An event that an earlier release made lacks it.


@dataclass(frozen=True, kw_only=True)
class _EntryNews(Detail):
    """The fields that NewEntry and EntryReady share. Neither is a kind of the other, as a consumer may get both."""

    entry_uid: str
    title: str | None
    excerpt: str | None
    canonical_link: str | None
    published: datetime | None
    categories: tuple[str, ...]
    feed_title: str | None
    ingested_at: datetime
    raw_refs: tuple[RawRef, ...]
    initial: bool
    duplicate_of: str | None
    full_text: FullText


@dataclass(frozen=True, kw_only=True)
class NewEntry(_EntryNews):
    """An entry was seen for the first time."""


@dataclass(frozen=True, kw_only=True)
class EntryReady(_EntryNews):
    """An entry's full text, language, story and watches are settled, or an edit made it match further watches."""

    language: str | None
    watches: tuple[str, ...]
    story_id: str | None
    first_in_story: bool
    edited: bool


@dataclass(frozen=True, kw_only=True)
class EntryUpdated(Detail):
    """An entry was edited or mended, or the wait for its full text or for a copy of an enclosure has ended."""

    entry_uid: str
    changed: tuple[str, ...]
    title: str | None
    canonical_link: str | None
    full_text: FullText
    initial: bool = False
    diff: Diff | None = None  # It is None unless the entry is a watched page.


@dataclass(frozen=True, kw_only=True)
class EntryRemoved(Detail):
    """An entry's publisher has deleted it. One that has only scrolled out of its feed is not removed."""

    entry_uid: str
    canonical_link: str | None
    initial: bool
    reason: RemovalReason


@dataclass(frozen=True, kw_only=True)
class FeedUpdated(Detail):
    """A feed moved, or renamed itself."""

    changed: tuple[str, ...]
    url: str
    title: str | None


@dataclass(frozen=True, kw_only=True)
class FeedHealthChanged(Detail):
    """A feed began to fail, recovered, or was paused or resumed."""

    health: Health
    previous: Health
    reason: str | None
    url: str


TYPES: Mapping[str, type[Detail]] = {
    kind.__name__: kind for kind in (NewEntry, EntryReady, EntryUpdated, EntryRemoved, FeedUpdated, FeedHealthChanged)
}


def parse(event: Event | Mapping[str, Any] | str | bytes) -> Detail:
    """Read an EventBridge envelope, a webhook's body or an event from the log, given as an object or as JSON.

    A type or a field from a later release is no error: the first gives a bare Detail, and the second is left out.
    """
    try:
        if isinstance(event, Event):
            event = {"type": event.type, "detail": event.detail}
        envelope = msgspec.json.decode(event, type=dict) if isinstance(event, str | bytes) else event
        kind = TYPES.get(str(envelope.get("detail-type") or envelope.get("type")), Detail)
        return msgspec.convert(envelope.get("detail"), kind)
    except msgspec.MsgspecError as problem:
        raise InvalidInput(f"not a feedweir event: {problem}", "event") from None
