"""Entries, and the payloads that they came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

FullText = Literal["off", "pending", "done", "failed"]
RemovalReason = Literal["tombstone", "unlisted", "gone"]


@dataclass(frozen=True, slots=True)
class Author:
    name: str | None = None
    email: str | None = None
    uri: str | None = None


@dataclass(frozen=True, slots=True)
class Enclosure:
    url: str
    type: str | None = None
    length: int | None = None


@dataclass(frozen=True, slots=True)
class BodyRef:
    storage: str
    key: str


@dataclass(frozen=True, slots=True)
class Copy:
    """Our copy of an enclosure, or why there is none."""

    status: Literal["pending", "done", "failed"]
    error: str | None = None
    body_ref: BodyRef | None = None
    content_type: str | None = None
    content_length: int | None = None
    sha256: str | None = None


@dataclass(frozen=True, slots=True)
class EntryEnclosure(Enclosure):
    copy: Copy | None = None  # It is None unless the feed's `media` setting was on.


@dataclass(frozen=True, slots=True)
class Transcript:
    url: str
    type: str | None = None
    language: str | None = None


@dataclass(frozen=True, slots=True)
class Podcast:
    duration_sec: int | None = None
    episode: int | None = None
    season: int | None = None
    explicit: bool | None = None
    transcripts: tuple[Transcript, ...] = ()
    chapters_url: str | None = None


@dataclass(frozen=True, slots=True)
class Extension:
    """An element from a namespace that feedweir does not read itself."""

    name: str  # It has the publisher's prefix, and any parents first, as in "cap:area/cap:name".
    namespace: str | None = None
    text: str | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class RawRef:
    """The payload that an entry was read from, and the item's bytes in it where they are known."""

    fetch_id: str
    offset: int | None = None
    length: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Article:
    """What the publisher says about an entry. Its plain text is not stored, but derived on reading."""

    native_id: str | None = None
    canonical_link: str | None = None
    title: str | None = None
    summary: str | None = None
    content: str | None = None
    authors: tuple[Author, ...] = ()
    categories: tuple[str, ...] = ()
    enclosures: tuple[Enclosure, ...] = ()
    image_url: str | None = None
    images: tuple[str, ...] = ()  # Every picture's address, `image_url` first.
    embeds: tuple[str, ...] = ()  # The addresses of embedded players.
    audio_url: str | None = None
    comments_url: str | None = None
    language: str | None = None
    podcast: Podcast | None = None
    published: datetime | None = None
    updated: datetime | None = None
    extensions: tuple[Extension, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry(Article):
    """A stored item, as users get it. `summary` and `content` are sanitised HTML; `title` and `text` are plain."""

    enclosures: tuple[EntryEnclosure, ...] = ()
    entry_uid: str
    feed_id: str
    tenant_id: str | None
    text: str | None
    markdown: str | None = None  # It is None unless it was asked for.
    initial: bool
    full_text: str
    full_text_error: str | None = None
    first_seen: datetime
    last_seen: datetime
    seen_count: int
    raw_refs: tuple[RawRef, ...]
    content_hash: str
    duplicate_of: str | None
    story_id: str | None = None  # It is None unless `stories` was on when the entry came.
    removed_at: datetime | None = None  # When it was found that its publisher had deleted it.


@dataclass(frozen=True, slots=True, kw_only=True)
class RawFetch:
    """The metadata of a stored payload: the request, and the response apart from its body."""

    fetch_id: str
    feed_id: str
    fetched_at: datetime
    url: str
    http_status: int
    request_headers: Mapping[str, str]
    response_headers: Mapping[str, str]
    body_ref: BodyRef
    body_sha256: str
    content_type: str | None
    content_length: int
    truncated: bool


@dataclass(frozen=True, slots=True)
class Payload:
    fetch: RawFetch
    body: bytes = field(repr=False)
