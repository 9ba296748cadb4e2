"""Groups a digest's events by story, and makes its parts. A part is one request: an event of the type Digest. Pure."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from typing import Any

import msgspec

from feedweir.model.event_log import SCHEMA_VERSION, Event
from feedweir.model.time import rfc3339
from feedweir.store import records

DIGEST = "Digest"
_PART_BYTES = 90_000  # Many servers take a body of 100 KB at most.
_STORED_BYTES = 300_000  # A part is stored whole in one record, and DynamoDB's have 400 KB at most.


@dataclass(frozen=True, slots=True)
class Story:
    """A digest's events about one story, oldest first. One part may have only some of them."""

    story_id: str | None
    title: str | None
    size: int  # The number of its events in the whole digest.
    events: tuple[Event, ...]


Pages = list[list[Story]]
"""The stories of each part."""


def by_story(events: Iterable[Event]) -> list[Story]:
    """Group the events, the largest story first. Without a story, only those about one article belong together."""
    groups: dict[str, list[Event]] = {}
    for event in events:
        name = next(filter(None, map(event.detail.get, ("story_id", "duplicate_of", "entry_uid", "event_id"))))
        groups.setdefault(name, []).append(Event(event.type, event.detail))
    return [
        Story(group[0].detail.get("story_id"), group[0].detail.get("title"), len(group), tuple(group))
        for group in sorted(groups.values(), key=len, reverse=True)
    ]


def json_pages(stories: Sequence[Story]) -> Pages:
    """Divide the stories by size, and leave nothing out. A large story goes on in the next part."""
    pages: list[dict[int, list[Event]]] = []
    room = 0
    for place, story in enumerate(stories):
        for event in story.events:
            # The story's own fields are counted with each event, since any event may be its first in a part.
            size = len(msgspec.json.encode(Story(story.story_id, story.title, story.size, (event,)))) + 1
            if size > room:
                pages.append({})
                room = _PART_BYTES
            pages[-1].setdefault(place, []).append(event)
            room -= size
    return [[with_events(stories[place], events) for place, events in page.items()] for page in pages]


def count_storable(stories: Sequence[Story]) -> int:
    """Return how many of the first stories one part can be stored with, which is one at least."""
    totals = list(accumulate(len(msgspec.json.encode(story)) for story in stories))
    return max(bisect_right(totals, _STORED_BYTES), 1)


def with_events(story: Story, events: Iterable[Event]) -> Story:
    return Story(story.story_id, story.title, story.size, tuple(events))


def make(webhook_id: str, stories: Sequence[Story], pages: Pages, now: datetime) -> list[Event]:
    """Return the parts. The digest is named after its events, so no other digest has its id."""
    event_ids = [event.detail["event_id"] for story in stories for event in story.events]
    digest_id = records.digest(" ".join([webhook_id, *event_ids]))
    shared: dict[str, Any] = {
        "schema_version": SCHEMA_VERSION,
        "digest_id": digest_id,
        "title": f"Digest: {count_of_stories(len(stories))}",
        "occurred_at": rfc3339(now),
        "parts": len(pages),
        "left_out": max(len(stories) - sum(map(len, pages)), 0),  # The number of stories that no part has.
    }
    return [
        Event(DIGEST, {"event_id": records.digest(f"{digest_id}/{part}"), **shared, "part": part, "stories": page})
        for part, page in enumerate(msgspec.json.decode(msgspec.json.encode(pages)), 1)
    ]


def stories_in(part: Event) -> list[Story]:
    return msgspec.convert(part.detail["stories"], list[Story])


def events_in(event: Event) -> list[Event]:
    """Return the events that a request tells of: those of a digest's part, or else the event itself."""
    return [each for story in stories_in(event) for each in story.events] if event.type == DIGEST else [event]


def count_of_stories(count: int) -> str:
    return "1 story" if count == 1 else f"{count:,} stories"
