"""Parsing sitemaps (sitemaps.org): a urlset, an index, Google's news extension, or one address a line.

The few tags that matter are picked out in one pass. No tree is built, so damage costs only the address that it touches,
and no entity is ever expanded.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from feedweir import urls
from feedweir.errors import Cause, ParseError
from feedweir.model.documents import Document
from feedweir.model.web import Response
from feedweir.parsing.charsets import decode
from feedweir.parsing.dates.parse import parse_date
from feedweir.parsing.links import repair_url
from feedweir.parsing.pages import fetchable_url
from feedweir.parsing.plain_text import clip
from feedweir.parsing.sniffing import decompress, is_challenge

MAX_ADDRESSES = 50_000
_MAX_TAGS = 40 * MAX_ADDRESSES
_HEAD_BYTES, _MAX_VALUE_LENGTH = 1 << 16, 8192

# Comments and CDATA sections are matched so that nothing in them is taken for a tag.
_SKIPPED = rb"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)"
# This captures any start tag's prefix and name.
_START_TAG = re.compile(rb"(?s)%s|<([A-Za-z_][\w.-]*+:|)([A-Za-z_][\w.-]*+)(?=[\s/>])" % _SKIPPED)
_NAMES = b"url|sitemap|loc|lastmod|news|image|video|publication_date|title|name|language|urlset|sitemapindex"
# This matches the tags that matter, and captures an end tag's slash, the prefix, the name and the attributes.
_TAG = re.compile(rb"(?si)%s|<(/?)([\w.-]{1,40}+:|)(%s)(?=[\s/>])([^<>]*+)>" % (_SKIPPED, _NAMES))
# This captures an element's text, from the end of its start tag.
_VALUE = re.compile(rb"(?s)((?:[^<]++|<!\[CDATA\[.*?\]\]>|<!--.*?-->)*+)</")
_ESCAPE = re.compile(r"(?s)<!\[CDATA\[(.*?)\]\]>|<!--.*?-->|&(amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});")
_CHARACTERS = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
# An address that still holds an entity depends on a DTD, and cannot be used.
_ENTITY = re.compile(r"&[A-Za-z_][\w.-]*;")
# This captures an address on a line of its own, and the "Sitemap:" before it in a robots.txt.
_LINE = re.compile(rb"(?i)(?:\A(?:\xef\xbb\xbf)?|[\r\n])[ \t]*+(sitemap[ \t]*:[ \t]*+|(?=https?://))([^\r\n]++)")
_ROOTS = (b"urlset", b"sitemapindex")


class SitemapEntry(NamedTuple):
    """One address in a sitemap. Only Google's news extension, or a feed, gives `published` and `title`."""

    url: str
    modified: datetime | None = None
    published: datetime | None = None
    title: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Sitemap:
    """A parsed sitemap. `listed` has its pages, or in an index its sitemaps."""

    listed: tuple[SitemapEntry, ...]
    is_index: bool = False
    nested: tuple[SitemapEntry, ...] = ()  # These are the sitemaps that a urlset lists among its pages.
    title: str | None = None  # This is the name of the publication.
    language: str | None = None
    warning: str | None = None


def parse_sitemap(
    body: bytes, url: str, max_bytes: int, content_type: str | None = None, encoding: str | None = None
) -> Sitemap:
    """Parse a sitemap or an index, or raise ParseError. The Sitemap lines of a robots.txt are read as an index."""
    data, capped = decompress(body, max_bytes)
    decoded = decode(data, content_type, encoding)
    data = decoded.data
    first = next((match for match in _START_TAG.finditer(data, 0, _HEAD_BYTES) if match[2]), None)
    if first and first[2].lower() in _ROOTS:
        is_index = first[2].lower() == b"sitemapindex"
        rows = _rows(data, first.start(), first[1])
    elif not first and (line := _LINE.search(data)):
        is_index = bool(line[1])
        lines = _LINE.finditer(data, 0, max(data.rfind(b"\n"), 0) if capped else len(data))
        rows = ({"loc": each[2].decode(errors="replace")} for each in lines if bool(each[1]) == is_index)
    elif first and is_challenge(data):
        raise ParseError(Cause.CHALLENGE, "got an HTML page with a bot challenge, not a sitemap")
    else:
        what = f"a document that starts with <{first[2][:40].decode()}>" if first else "a body with no address in it"
        raise ParseError(Cause.NOT_A_FEED, f"got {what}, not a sitemap")

    listed: list[SitemapEntry] = []
    nested: list[SitemapEntry] = []
    unusable, title, language = 0, None, None
    warning = "it is larger than max_body_bytes, and the rest is not read" if capped else None
    for row in rows:
        if "cut" in row:
            warning = warning or "it ends early"
        elif len(listed) + len(nested) + unusable == MAX_ADDRESSES:
            warning = f"only its first {MAX_ADDRESSES:,} addresses are read"
            break
        elif each := _entry_from(row, url):
            (nested if row.get("element") == "sitemap" and not is_index else listed).append(each)
            title, language = title or row.get("name"), language or row.get("language")
        else:
            unusable += 1
    warning = warning or (f"addresses that cannot be used: {unusable}" if unusable else decoded.warning)
    return Sitemap(
        listed=tuple(listed), is_index=is_index, nested=tuple(nested), title=title, language=language, warning=warning
    )


def feed_to_sitemap(feed: Document, url: str) -> Sitemap:
    """Use a feed as a sitemap, which the protocol allows (sitemaps.org, "Syndication feed")."""
    listed = (
        SitemapEntry(address, item.updated, item.published, item.title and clip(item.title, 300))
        for item in feed.items[:MAX_ADDRESSES]
        if (address := fetchable_url(url, item.canonical_link))
    )
    return Sitemap(listed=tuple(listed), warning="; ".join(feed.warnings) or None)


def is_sitemap(body: bytes, url: str) -> bool:
    """Whether a body starts like a sitemap. Plain text must list its own site, as a list of feeds looks the same."""
    try:
        head = decompress(body, _HEAD_BYTES)[0][:_HEAD_BYTES]
        # Guessing a charset is slow, and a tag reads the same in all but the wide ones, which have zero bytes.
        if b"\0" in head or not _first_tag(head):
            head = decode(head, None).data
    except ParseError:
        return False
    if first := _first_tag(head):
        return first.lower() in _ROOTS
    lines = head.decode("utf-8-sig", "replace").split()[:5]
    return bool(lines) and all(
        line.startswith(("http://", "https://")) and urls.host_key(line) == urls.host_key(url) for line in lines
    )


def is_sitemap_response(response: Response) -> bool:
    return is_sitemap(response.body, response.url)


def _first_tag(head: bytes) -> bytes | None:
    return next((match[2] for match in _START_TAG.finditer(head) if match[2]), None)


def _rows(data: bytes, start: int, prefix: bytes) -> Iterator[dict[str, str]]:
    """Yield a row for each address, whether its <url> or <sitemap> holds several, holds it bare, or is missing.

    A row maps the names of elements to their values, and "element" to the name of the one around them. If the document
    ends early, the last row has only the key "cut".
    """
    row: dict[str, str] = {}
    element = ""  # The row came from this element.
    inside = None  # This is the extension's element that is open, whose loc or title is not the page's.
    for tag in islice(_TAG.finditer(data, start), _MAX_TAGS):
        if not tag[3]:
            continue
        name, closing, empty = tag[3].lower().decode(), bool(tag[1]), tag[4].endswith(b"/")
        is_own = tag[2] in (prefix, b"")
        if name in ("url", "sitemap", "urlset", "sitemapindex") and is_own:
            if row:
                yield row | {"element": element}
            row, inside, element = {}, None, "" if closing or empty else name
            if name in ("urlset", "sitemapindex") and (closing or empty):
                return
            if element in ("url", "sitemap") and (bare := _value_after(data, tag)):
                row["loc"] = bare
        elif name in ("news", "image", "video"):
            inside = None if closing or empty else name
        elif not (closing or empty):
            wanted = (is_own and not inside) if name in ("loc", "lastmod") else inside == "news"
            if not wanted or (value := _value_after(data, tag)) is None:
                continue
            if _starts_new_row(row, name):
                yield row | {"element": element}
                row = {}
            row.setdefault(name, value)
    yield {"cut": ""}  # The open row is dropped: it may have lost its date, and would pass for new.


def _starts_new_row(row: dict[str, str], name: str) -> bool:
    """Whether a tag starts a new row. A date belongs to the address before it, unless the row began with a date."""
    return "loc" in row and (name == "loc" or name == "lastmod" == next(iter(row)))


def _value_after(data: bytes, tag: re.Match[bytes]) -> str | None:
    value = _VALUE.match(data, tag.end(), tag.end() + _MAX_VALUE_LENGTH)
    return _ESCAPE.sub(_unescape, value[1].decode(errors="replace")).strip() if value else None


def _unescape(piece: re.Match[str]) -> str:
    if not (name := piece[2]):
        return piece[1] or ""
    if name in _CHARACTERS:
        return _CHARACTERS[name]
    code = int(f"0{name[1:]}", 16) if name[1] == "x" else int(name[1:])
    return chr(code) if 0 < code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\ufffd"


def _entry_from(row: dict[str, str], base: str) -> SitemapEntry | None:
    given = repair_url(row.get("loc", ""), base)
    if not re.match(r"(?i)https?://|/", given) or _ENTITY.search(given):
        return None
    url = fetchable_url(base, given)
    if not url:
        return None
    title = clip(" ".join(row.get("title", "").split()), 300) or None
    return SitemapEntry(url, parse_date(row.get("lastmod")), parse_date(row.get("publication_date")), title)
