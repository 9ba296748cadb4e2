"""Turning the loosely typed values of an API's item into a draft, as the readers of feeds make them."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

from feedweir.parsing.feeds.drafts import ItemDraft, Person
from feedweir.parsing.html.text import text_to_html
from feedweir.parsing.limits import MAX_VALUES_PER_FIELD
from feedweir.parsing.plain_text import strip_markup, unescape

FIELDS = ("id", "title", "link", "published", "updated", "summary", "content", "author", "categories")

_HTML = re.compile(r"(?i)</[a-z][a-z0-9]*+>|<(?:img|a|iframe) [^<>=]*+=|<(?:br|hr) ?/>|(?<=\S)<(?:br|p)>|\A<p>")
_UNIX_TIME = re.compile(r"(?!(?:19|20)(?:\d{10}|\d{12})$)(\d{9,19})(?:\.\d*)?")  # 20261223100000 spells a date.
_LAST_SECOND = 10**11  # A larger number counts thousandths of a second, or less.


def draft_of(values: Mapping[str, object]) -> ItemDraft:
    """Make a draft from what each field's expression found."""
    return ItemDraft(
        id=as_text(values["id"]),
        links=_texts(values["link"]),
        title=strip_markup(" ".join(_texts(values["title"]))),
        summary=_html(values["summary"]),
        content=_html(values["content"]),
        authors=[Person(name) for name in _names(values["author"])],
        categories=_names(values["categories"]),
        published=[_date(text) for text in _texts(values["published"])],
        updated=[_date(text) for text in _texts(values["updated"])],
    )


def as_text(value: object) -> str | None:
    """Return a string or a number as text that can be stored, with no surrogates or NULs."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).encode(errors="ignore").replace(b"\0", b"").decode().strip() or None


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _texts(value: object) -> list[str]:
    return list(filter(None, map(as_text, _as_list(value))))


def _names(value: object) -> list[str]:
    listed = _as_list(value)[:MAX_VALUES_PER_FIELD]
    return _texts([each.get("name") if isinstance(each, dict) else each for each in listed])


def _html(value: object) -> str | None:
    """Return a value as HTML. No API says which it gives, so a text is HTML only if it has a tag that prose lacks."""
    text = "\n".join(_texts(value))
    return text if _HTML.search(text) else text_to_html(unescape(text))


def _date(text: str) -> str:
    """Spell out a Unix time, and leave any other date as it is."""
    match = _UNIX_TIME.fullmatch(text)
    if not match:
        return text
    seconds = int(match[1])
    while seconds >= _LAST_SECOND:
        seconds //= 1000
    return datetime.fromtimestamp(seconds, UTC).isoformat()
