"""Watches and their previews, as users get them."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class WatchMatch:
    entry_uid: str
    feed_id: str
    feed_title: str | None
    title: str | None
    canonical_link: str | None
    first_seen: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class WatchStory:
    """A story that some of a preview's matches are in."""

    story_id: str
    title: str | None  # It is the title of the earliest of those matches.
    matched: int


@dataclass(frozen=True, slots=True, kw_only=True)
class WatchPreview:
    """What a query would have matched lately."""

    examined: int  # How many of the tenant's newest entries were tried.
    since: datetime | None  # When the oldest of those was first seen.
    matched: int
    matches: tuple[WatchMatch, ...]  # Only the newest are listed.
    stories: tuple[WatchStory, ...] = ()  # Only those with the most matches are listed.
    stories_on: bool = False  # While the `stories` setting is off, none is looked up.
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Watch:
    id: str
    name: str
    query: str
    tenant_id: str | None
    added_at: datetime
    edited_at: datetime | None
    preview: WatchPreview | None = None  # Only adding and editing give one.
