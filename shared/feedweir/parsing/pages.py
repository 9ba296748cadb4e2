"""Scanning an HTML page, and its Link header, for the site's feeds, title, icon and meta refresh."""

import re
from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import urljoin

from lxml import etree

from feedweir import urls
from feedweir.errors import InvalidInput
from feedweir.parsing.charsets import page_as_utf8
from feedweir.parsing.feed_leads import DiscoveredFrom, Lead
from feedweir.parsing.links import parse_link_header
from feedweir.parsing.plain_text import one_line

_SCAN_BYTES = 3 << 20
_MAX_LEADS = 200
_TEXT = ""  # A tag's text is kept among its attributes under this key, which no attribute can have.
# This matches the media types of feeds, as publishers spell them.
_FEED_TYPE = re.compile(
    r"(?i)\s*(?:application|text)/(?:(?:x[.-])?(?:rss|atom|rdf)(?:\+xml)?|feed\+json|xml)\s*(?:;|$)"
)
# This matches an address that looks like a feed's, by its path, its query or its host.
_FEED_PATH = re.compile(
    r"(?i)[/._-](?:feeds?|rss2?|atom)(?:\.(?:xml|json|php|aspx))?/?(?:\?|$)|/index\.(?:xml|rdf)$|/(?:feeds?|rss)/"
    r"|[?&](?:feed|format|type|alt)=(?:rss|atom|feed)|//(?:feeds?\d?|rss)\."
)
_FEED_WORDS = re.compile(r"(?i)\b(?:rss|atom|feed)\b")
# This captures the delay and the target, however it is quoted, of a value such as "0; url=/new".
_REFRESH = re.compile(r"""(?i)\s*+(\d{1,6})[\d.]*+[\s;,]++(?:url\s*+=\s*+)?+(?:'([^']+)|"([^"]+)|([^'"].*))""")
_MAX_IMMEDIATE_DELAY = 5  # A refresh within this many seconds is a redirect.


@dataclass(frozen=True, slots=True)
class PageInfo:
    """What a page says about its site and its feeds."""

    declared: tuple[Lead, ...] = ()  # These come from <link> elements.
    anchors: tuple[Lead, ...] = ()  # These come from <a> elements that look like links to feeds.
    title: str | None = None
    favicon: str | None = None
    refresh: str | None = None  # The page sends browsers here at once.
    any_refresh: str | None = None  # It sends them here after any delay.


def scan_page(body: bytes, url: str, content_type: str | None = None) -> PageInfo:
    # Parser events are used instead of a tree, so that neither deep nesting nor a stray </html> hides a link.
    tags: dict[str, list[dict[str, str]]] = defaultdict(list)
    parser = etree.HTMLParser(encoding="utf-8", target=_TagCollector(tags))  # type: ignore[call-overload]  # the stubs want XML's events
    try:
        etree.fromstring(page_as_utf8(body[:_SCAN_BYTES], content_type), parser)
    except etree.LxmlError:
        return PageInfo()
    base = next((fetchable_url(url, tag.get("href")) for tag in tags["base"] if tag.get("href")), None) or url
    icons = (fetchable_url(base, tag.get("href")) for tag in tags["link"] if "icon" in _relations(tag))
    names = (tag.get("content") for tag in tags["meta"] if tag.get("property") == "og:site_name")
    titles = (tag.get(_TEXT) for tag in tags["title"])
    refreshes = (tag.get("content", "") for tag in tags["meta"] if tag.get("http-equiv", "").lower() == "refresh")
    delay, target = _parse_refresh(next(refreshes, ""), base)
    return PageInfo(
        _leads(base, DiscoveredFrom.LINK, [tag for tag in tags["link"] if _declares_feed(tag)]),
        _leads(base, DiscoveredFrom.ANCHOR, [tag for tag in tags["a"] if _suggests_feed(tag)]),
        _short_line(next(names, None) or next(titles, None) or "") or None,
        next(filter(None, icons), None),
        target if delay <= _MAX_IMMEDIATE_DELAY else None,
        target,
    )


def _parse_refresh(content: str, base: str) -> tuple[int, str | None]:
    """Return the delay and the target of a meta refresh (HTML, "shared declarative refresh steps")."""
    match = _REFRESH.match(content)
    return (int(match[1]), fetchable_url(base, match[2] or match[3] or match[4])) if match else (0, None)


def leads_in_header(header: str, url: str) -> tuple[Lead, ...]:
    """Return the feeds that a response's Link header declares."""
    return _leads(url, DiscoveredFrom.HEADER, [link for link in parse_link_header(header) if _declares_feed(link)])


def fetchable_url(base: str, reference: str | None) -> str | None:
    """Resolve a reference against a base. Return None unless the result is an address that can be fetched."""
    reference = (reference or "").strip()
    if not reference or reference.startswith("#"):
        return None
    try:
        return urls.feed_address(urljoin(base, reference))
    except (ValueError, InvalidInput):
        return None


class _TagCollector:
    """A target for lxml's parser. It lists tags' attributes by tag name, with the start of their text."""

    def __init__(self, tags: dict[str, list[dict[str, str]]]) -> None:
        self._tags = tags
        self._open: dict[str, str] | None = None

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in ("a", "title", "link", "meta", "base"):
            kept = dict(attributes)
            self._tags[tag].append(kept)
            self._open = kept if tag in ("a", "title") else self._open
        elif tag == "img":
            self.data(f" {attributes.get('alt', '')} ")

    def data(self, data: str) -> None:
        if self._open is not None:
            self._open[_TEXT] = (self._open.get(_TEXT, "") + data)[:1000]

    def end(self, tag: str) -> None:
        if tag in ("a", "title"):
            self._open = None

    def close(self) -> None:
        pass


def _relations(tag: dict[str, str]) -> list[str]:
    return tag.get("rel", "").lower().split()


def _declares_feed(tag: dict[str, str]) -> bool:
    """Whether a <link> element, or a link in a header, says that it leads to a feed."""
    relations, kind = _relations(tag), tag.get("type", "")
    if "oembed" in tag.get("href", "") or "alternate" not in relations:
        return "feed" in relations
    if kind.strip().lower() in ("", "application/json"):  # Translations and WordPress's REST API look so too.
        return bool(_FEED_PATH.search(tag.get("href", "")[: urls.MAX_LENGTH]) or "JSON Feed" in tag.get("title", ""))
    return bool(_FEED_TYPE.match(kind))


def _suggests_feed(tag: dict[str, str]) -> bool:
    """Whether an <a> element looks like a link to a feed, by its type, its address or its words."""
    if _FEED_TYPE.match(tag.get("type", "")) or _FEED_PATH.search(tag.get("href", "")[: urls.MAX_LENGTH]):
        return True
    label = _label(tag)
    return len(label.split()) <= 3 and bool(_FEED_WORDS.search(label))  # A longer label is a headline.


def _leads(base: str, source: DiscoveredFrom, tags: list[dict[str, str]]) -> tuple[Lead, ...]:
    found = ((fetchable_url(base, tag.get("href")), _label(tag)) for tag in tags[:_MAX_LEADS])
    return tuple(Lead(url, source, label) for url, label in found if url)


def _label(tag: dict[str, str]) -> str:
    return _short_line(tag.get("title") or tag.get("aria-label") or tag.get(_TEXT, ""))


def _short_line(text: str) -> str:
    return (one_line(text) or "")[:200]
