"""Drafts: a feed's raw strings under one set of names. Each format's reader makes them, for the normaliser."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from feedweir.model.documents import Hints
from feedweir.model.entries import Extension

Span = tuple[int, int]  # These are an item's start and end, in bytes.


class Person(NamedTuple):
    name: str | None = None  # It may hold the e-mail address too, as in "jo@example.org (Jo)".
    email: str | None = None
    uri: str | None = None


class Attachment(NamedTuple):
    url: str | None
    type: str | None = None
    length: str | None = None


@dataclass(slots=True)
class Episode:
    duration: str | None = None
    number: str | None = None
    season: str | None = None
    explicit: str | None = None
    transcripts: Sequence[tuple[str | None, str | None, str | None]] = ()  # Each has an address, a type and a language.
    chapters: str | None = None


@dataclass(slots=True)
class ItemDraft:
    """One item. The title is plain text, and the summary and content are HTML. In a list, the first usable wins."""

    id: str | None = None
    links: Sequence[str | None] = ()
    title: str | None = None
    summary: str | None = None
    content: str | None = None
    authors: Sequence[Person] = ()
    categories: Sequence[str | None] = ()
    attachments: Sequence[Attachment] = ()
    images: Sequence[str | None] = ()  # All of these are kept, and not only the first.
    embeds: Sequence[str | None] = ()
    comments: Sequence[str | None] = ()
    language: str | None = None
    episode: Episode | None = None
    published: Sequence[str | None] = ()
    updated: Sequence[str | None] = ()
    extensions: Sequence[Extension] = ()
    content_source: Attachment | None = None  # This is content that is given by its address.
    base: str | None = None  # It comes from xml:base.
    content_base: str | None = None


@dataclass(slots=True)
class ChannelDraft:
    """What a feed says about itself."""

    type: str
    title: str | None = None
    description: str | None = None
    site: Sequence[str | None] = ()
    images: Sequence[str | None] = ()
    language: str | None = None
    authors: Sequence[Person] = ()
    categories: Sequence[str | None] = ()
    hints: Hints = Hints()
    dates: Sequence[str] = ()  # They show how the items' dates are to be read.
    links: dict[str, str | None] = field(default_factory=dict)  # The keys are the names of the fields of `Links`.
    base: str | None = None
    tombstones: Sequence[tuple[str, str | None]] = ()  # Each has an id, and when it was deleted.
    complete: bool = False  # The feed is marked fh:complete (RFC 5005 §2).


@dataclass(slots=True)
class Draft:
    """A whole document: its channel, its items with their places in the payload, and how far it could be read."""

    channel: ChannelDraft
    items: list[tuple[ItemDraft, Span]]
    ended: bool  # The document's own end was reached.
    capped: bool  # It had more than `max_items` items.
    warnings: Sequence[str] = ()
    damaged: bool = False  # Broken markup may have hidden an item.
