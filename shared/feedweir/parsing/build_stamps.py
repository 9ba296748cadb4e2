"""Blanking a feed's build stamps: the dates and comments that change whenever it is generated, and say nothing else.

This runs on bytes that have not been stored, so it reads no item and mends nothing. Whatever it is unsure of stays.
"""

import codecs
import re
from xml.parsers import expat

import msgspec

_BLANK = b"\0"  # XML may not hold it, so a blank cannot be mistaken for text.
_MAX_FRAME = 256 * 1024  # This bounds the bytes of XML around the items that are read.

_FIRST_ITEM = re.compile(rb"<(item|entry)[\s>]")
# These are the paths from the root to the channel in RSS, RDF and Atom.
_CHANNELS = {("rss", "channel"), ("rdf", "channel"), ("feed",)}
_AROUND_ITEMS = {(), ("rss",), ("rdf",), *_CHANNELS}
_DATE_NAMES = {"lastbuilddate", "pubdate", "updated", "modified", "date"}
# This matches an element that holds only an RFC 822 or ISO 8601 date. A date in another form is no stamp, since it may
# show whether the items put the day or the month first.
_DATE = re.compile(
    rb"""(?x) <[\w:]+> \s*+ (?:<!\[CDATA\[)? \s*+ (
        (?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),\ +)? \d\d?\ (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\ \d{4}
        \ \d\d?:[\d:]+ | \d{4}-\d\d-\d\d[T\ ][\d:.]+
    ) \ ?(?:[A-Z]{1,4}|[+-][\d:]+)? \s*+ (?:\]\]>)? \s*+ </"""
)
# This matches a comment in plain ASCII with no "<" or ">". Other bytes could change what the encoding is taken to be,
# or look like markup to a reader that is mending.
_COMMENT = re.compile(rb"<!--([\t\n\r -;=?-~]*?)-->")

_JSON_FEED_MEMBERS = {
    *("version", "title", "home_page_url", "feed_url", "description", "next_url", "icon", "favicon"),
    *("author", "authors", "language", "expired", "hubs", "items"),
}


def blank_build_stamps(body: bytes) -> bytes | None:
    """Return the body with its stamps blanked, to compare with another's. It is None if no stamp is certain."""
    body = body.removeprefix(codecs.BOM_UTF8).lstrip()
    return _blank_json(body) if body.startswith(b"{") else _blank_xml(body)


def _blank_json(body: bytes) -> bytes | None:
    """Blank `user_comment` and a publisher's own members. JSON Feed has no build date, so stamps are put there."""
    try:
        members = msgspec.json.decode(body, type=dict[str, msgspec.Raw])
    except (ValueError, RecursionError):
        return None
    stamps = [name for name, value in members.items() if name not in _JSON_FEED_MEMBERS and bytes(value).isascii()]
    # A name that is given twice leaves one of its values out of `members`.
    if not stamps or _unspaced(msgspec.json.encode(members)) != _unspaced(body):
        return None
    return msgspec.json.encode({**members, **dict.fromkeys(stamps)})


def _unspaced(json: bytes) -> bytes:
    return json.translate(None, b" \t\r\n")


def _blank_xml(body: bytes) -> bytes | None:
    """Blank the stamps in the frame, which is all that comes before the first item and after the last."""
    first = _FIRST_ITEM.search(body, 0, _MAX_FRAME)
    if first is None:
        return None
    _, closing, tail = body.rpartition(b"</%s>" % first[1])
    head = body[: first.start()]
    if not closing or len(head) + len(tail) > min(_MAX_FRAME, len(body)):
        return None
    frame, parts, kept_from = head + tail, [], 0
    items_size = len(body) - len(frame)
    for start, end in _stamps_in(frame):
        if start < len(head) <= end:  # What looked like the items is inside it.
            return None
        shift = items_size if start >= len(head) else 0
        parts.append(body[kept_from : start + shift])
        kept_from = end + shift
    return _BLANK.join([*parts, body[kept_from:]]) if parts else None


class _HasDoctype(Exception):
    """Stops the parser at a document type, whose entities may stand for any markup."""


def _stamps_in(frame: bytes) -> list[tuple[int, int]]:
    """Return the spans of the stamps in a document whose items were taken out, or none unless it is well-formed."""
    parser = expat.ParserCreate("iso-8859-1")  # Every byte is a character in it, and the markup is ASCII anyway.
    path: list[str] = []
    spans = []

    def note(stamp: re.Pattern[bytes]) -> None:
        if found := stamp.match(frame, parser.CurrentByteIndex):
            spans.append(found.span(1))

    def enter(tag: str, _attributes: object) -> None:
        name = tag.rpartition(":")[2].lower()
        if name in _DATE_NAMES and tuple(path[:3]) in _CHANNELS:
            note(_DATE)
        path.append(name)

    def comment(_text: str) -> None:
        if tuple(path[:3]) in _AROUND_ITEMS:
            note(_COMMENT)

    def refuse(*_doctype: object) -> None:
        raise _HasDoctype

    parser.StartElementHandler, parser.EndElementHandler = enter, lambda _tag: path.pop()
    parser.CommentHandler, parser.StartDoctypeDeclHandler = comment, refuse
    try:
        parser.Parse(frame, True)
    except (expat.ExpatError, _HasDoctype):
        return []
    return spans
