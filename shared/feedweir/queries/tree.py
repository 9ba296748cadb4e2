"""A query that has been read: a small tree whose leaves are words."""

from dataclasses import dataclass
from enum import StrEnum


class Field(StrEnum):
    """A part of an entry that a query can name, as in `title:weir`."""

    TITLE = "title"
    TEXT = "text"
    AUTHOR = "author"
    CATEGORY = "category"
    SITE = "site"
    TAG = "tag"
    FEED = "feed"
    LANG = "lang"


DEFAULT_FIELDS = (Field.TITLE, Field.TEXT)


@dataclass(frozen=True, slots=True)
class Term:
    """One or more words, which must stand side by side in one of the fields."""

    fields: tuple[Field, ...]
    words: tuple[str, ...]  # They are folded, and hold no space and no quote.
    prefix: bool = False  # The last word may go on.


@dataclass(frozen=True, slots=True)
class Not:
    part: "Query"


@dataclass(frozen=True, slots=True)
class And:
    parts: tuple["Query", ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple["Query", ...]


Query = Term | Not | And | Or
