"""Reading JSON Feed 1 and 1.1, including the loose types and broken syntax that hand-made templates give."""

import json
import re
from collections.abc import Iterator
from typing import Any

from feedweir.errors import Cause, ParseError
from feedweir.model.entries import Extension
from feedweir.parsing import limits
from feedweir.parsing.feeds.drafts import Attachment, ChannelDraft, Draft, Episode, ItemDraft, Person, Span
from feedweir.parsing.html.text import text_to_html
from feedweir.parsing.plain_text import clean_text
from feedweir.settings import Settings

Object = dict[str, Any]

# An item with one of these shows that the document is a JSON Feed, even if it has no version.
_ITEM_KEYS = {"content_html", "content_text", "date_published"}

# This matches a string, even one that the end of the document cuts off.
_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+(?:"|\\?\Z)'
_TOKEN = re.compile(rb'(?s)%s|[\[\]{}]|[^\s,:"\[\]{}]++' % _STRING)  # It skips commas, which templates misplace.
# Strings are matched too, so that a comma inside one is left alone.
_TRAILING_COMMA = re.compile(rb"(?s)(%s)|,(?=\s*+[\]}])" % _STRING)
# This matches a backslash. Group 1 is a valid escape, and group 2 an apostrophe that needed none.
_ESCAPE = re.compile(rb"""(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\(')?""")
# Numbers stay text, since an id of 1.10 is not 1.1. Only an exponent is worked out.
_DECODER = json.JSONDecoder(
    strict=False, parse_int=str, parse_float=lambda text: str(float(text)) if "e" in text.lower() else text
)


def read(data: bytes, start: int, settings: Settings) -> Draft:
    """Read the JSON Feed that begins at `start`. Raise ParseError if it is other JSON, or beyond repair."""
    scan = _Scanner(data, start, settings)
    scan.run()
    feed = scan.members
    # Some encoders sort their keys, so the version may be beyond a cut.
    has_version = "jsonfeed.org" in (_text(feed, "version") or "")
    if not has_version and not any(_ITEM_KEYS & set(item) for item, _ in scan.items):
        advice = "a scraper with a [json] section can follow it (--scraper FILE)"
        raise ParseError(Cause.NOT_A_FEED, f"got JSON that is no JSON Feed; {advice}")
    warnings = [f"{scan.unreadable} of the items could not be read"] if scan.unreadable else []
    return Draft(_channel(feed), [(_item(item), span) for item, span in scan.items], scan.ended, scan.capped, warnings)


def _channel(feed: Object) -> ChannelDraft:
    hubs = (_text(hub, "url") for hub in _objects(feed.get("hubs")))
    return ChannelDraft(
        type="json",
        title=clean_text(_text(feed, "title")),
        description=clean_text(_text(feed, "description")),
        site=[_text(feed, "home_page_url")],
        images=[_text(feed, "icon"), _text(feed, "favicon")],
        language=_text(feed, "language"),
        authors=_authors(feed),
        links={"self_url": _text(feed, "feed_url"), "next": _text(feed, "next_url"), "hub": next(hubs, None)},
    )


def _item(item: Object) -> ItemDraft:
    attachments = _objects(item.get("attachments"))
    duration = next(filter(None, (_text(each, "duration_in_seconds") for each in attachments)), None)
    native_id = _text(item, "id")
    permalink = native_id if native_id and native_id.startswith(("http://", "https://")) else None
    return ItemDraft(
        id=native_id,
        links=[_text(item, "url"), _text(item, "external_url"), permalink],
        title=clean_text(_text(item, "title")),
        summary=text_to_html(_text(item, "summary")),
        content=_text(item, "content_html") or text_to_html(_text(item, "content_text")),
        authors=_authors(item),
        categories=[_string(tag) for tag in _as_list(item.get("tags"))],
        attachments=[
            Attachment(_text(a, "url"), _text(a, "mime_type"), _text(a, "size_in_bytes")) for a in attachments
        ],
        images=[_text(item, "image"), _text(item, "banner_image")],
        language=_text(item, "language"),
        episode=Episode(duration) if duration else None,
        published=[_text(item, "date_published")],
        updated=[_text(item, "date_modified")],
        extensions=limits.limit_extensions(_extensions(item)),
    )


def _extensions(item: Object) -> Iterator[Extension]:
    """Yield the members whose names begin with an underscore. An extension's "about" says where it is described."""
    for name, value in item.items():
        if name.startswith("_"):
            about = _text(value, "about") if isinstance(value, dict) else None
            yield from _flatten(_string(name) or "_", about, value, 1)


def _flatten(name: str, about: str | None, value: object, depth: int) -> Iterator[Extension]:
    if depth > limits.MAX_EXTENSION_DEPTH or len(name) > limits.MAX_EXTENSION_NAME_LENGTH:
        return
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _flatten(f"{name}/{_string(key) or ''}", about, member, depth + 1)
    elif isinstance(value, list):
        for member in value:
            yield from _flatten(name, about, member, depth + 1 if isinstance(member, list) else depth)
    elif isinstance(value, bool):
        yield Extension(name, about, str(value).lower())
    elif text := _string(value):
        yield Extension(name, about, text)


def _authors(owner: Object) -> list[Person]:
    return [
        Person(_text(each, "name"), _text(each, "email"), _text(each, "url"))
        if isinstance(each, dict)
        else Person(_string(each))
        for each in _as_list(owner.get("authors") or owner.get("author"))
    ]


def _as_list(value: object) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def _objects(value: object) -> list[Object]:
    return [each for each in _as_list(value) if isinstance(each, dict)]


def _text(owner: Object, key: str) -> str | None:
    return _string(owner.get(key))


def _string(value: object) -> str | None:
    """Return a string that can be stored. Numbers arrive here as strings too, spelled as in the document."""
    if not isinstance(value, str):
        return None
    # Surrogates and NULs are dropped.
    return value.encode(errors="ignore").replace(b"\0", b"").decode().strip() or None


class _Scanner:
    """Reads a JSON object one member at a time, and its "items" one by one, so that whole items survive a cut."""

    def __init__(self, data: bytes, start: int, settings: Settings) -> None:
        self.members: Object = {}
        self.items: list[tuple[Object, Span]] = []
        self.unreadable = 0
        self.ended = self.capped = False
        self._data, self._settings = data, settings
        self._tokens = _TOKEN.finditer(data, start)
        self._nodes = 0

    def run(self) -> None:
        try:
            if (first := self._next_token())[0] != b"{":
                self._read_value(first, 0)
                return
            while (key := self._next_token())[0] != b"}":
                token = self._next_token()
                if key[0] == b'"items"' and token[0] == b"[":
                    self._read_items()
                elif len(self.members) < limits.MAX_VALUES_PER_FIELD:
                    self.members[key[0].strip(b'"').decode(errors="replace")] = self._read_value(token, 1)[0]
                else:
                    self._skip_value(token, 1)
                if self.capped:
                    return
            self.ended = True
        except EOFError:
            pass
        if self.unreadable and not self.items:
            raise ParseError(Cause.UNPARSABLE, "the JSON is broken, and none of its items can be read")

    def _read_items(self) -> None:
        while (token := self._next_token())[0] != b"]":
            if len(self.items) + self.unreadable == self._settings.max_items:
                self.capped = True
                return
            item, span = self._read_value(token, 2)
            if isinstance(item, dict):
                self.items.append((item, span))
            elif token[0] != b"null":
                self.unreadable += 1

    def _read_value(self, first: re.Match[bytes], depth: int) -> tuple[Any, Span]:
        start, end = first.start(), self._skip_value(first, depth)
        return _decode_value(self._data[start:end]), (start, end)

    def _skip_value(self, token: re.Match[bytes], outer: int) -> int:
        """Move past the value that begins with `token`, at depth `outer`, and return where it ends."""
        depth = outer
        for _ in range(limits.MAX_NODES_AT_ONCE):
            byte = self._data[token.start()]
            if byte in b"[{":
                depth += 1
            elif byte in b"]}":
                depth -= 1
            if depth <= outer:
                return token.end()
            if depth > self._settings.max_xml_depth:
                raise limits.too_deep(self._settings.max_xml_depth)
            token = self._next_token()
        raise limits.too_many_nodes()

    def _next_token(self) -> re.Match[bytes]:
        self._nodes += 1
        if self._nodes > limits.MAX_NODES_IN_ALL:
            raise limits.too_many_nodes()
        if token := next(self._tokens, None):
            return token
        raise EOFError


def _decode_value(value: bytes) -> Any:
    """Decode one value, repairing trailing commas and bad escapes. Return None if it is beyond repair."""
    try:
        return _DECODER.decode(value.decode(errors="replace"))
    except ValueError:
        value = _TRAILING_COMMA.sub(rb"\1", value)
        value = _ESCAPE.sub(lambda match: match[1] or match[2] or rb"\\", value)
    try:
        return _DECODER.decode(value.decode(errors="replace"))
    except ValueError:
        return None
