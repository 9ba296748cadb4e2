"""What must hold of each parser for any bytes at all: its own error, or a result that can be stored and used."""

import codecs
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import msgspec
from lxml import etree

from feedweir import urls
from feedweir.backends.aws import log_pages
from feedweir.client import paging
from feedweir.delivery.outlets import pagination as outlet_paging
from feedweir.errors import FetchError, InvalidInput, ParseError
from feedweir.model.time import rfc3339
from feedweir.parsing.articles.extract import extract
from feedweir.parsing.charsets import decode
from feedweir.parsing.dates.parse import parse_date
from feedweir.parsing.feeds.parse import parse
from feedweir.parsing.html.sanitiser import sanitise_item
from feedweir.parsing.lists.opml import write_opml
from feedweir.parsing.lists.reader import parse_list
from feedweir.parsing.lists.rows import list_warnings
from feedweir.parsing.pages import fetchable_url, leads_in_header, scan_page
from feedweir.parsing.sitemaps import is_sitemap, parse_sitemap
from feedweir.settings import Settings
from feedweir.web.targets import parse_target, redirect_target

URL = "https://host.example/feeds/main"
_SETTINGS = Settings(max_body_bytes=1_000_000)
_NOW = datetime(2026, 12, 23, tzinfo=UTC)


def _storable(value):
    stored = msgspec.json.encode(value)  # it refuses lone surrogates
    assert b"\\u0000" not in stored.replace(b"\\\\", b""), "a NUL got through"


def _text(data):
    return data.decode(errors="replace")


def feeds(data):
    with suppress(ParseError):
        document = parse(data, _SETTINGS, url=URL)
        _storable([document, [sanitise_item(item) for item in document.items]])
        for item in document.items:
            assert item.offset is None or 0 <= item.offset < item.offset + item.length <= len(data)
            urls.normalise(item.canonical_link or "")


def dates(data):
    if date := parse_date(_text(data)):
        assert (date.utcoffset(), date.microsecond) == (timedelta(0), 0)
        assert parse_date(rfc3339(date)) == date


def sitemaps(data):
    is_sitemap(data, URL)
    with suppress(ParseError):
        _storable(parse_sitemap(data, URL, _SETTINGS.max_body_bytes))


def lists(data):
    try:
        rows = parse_list(data)
    except InvalidInput as refusal:
        str(refusal).encode()
    else:
        msgspec.json.encode([rows, list(list_warnings(rows))])
        etree.fromstring(write_opml(row for row in rows if row.url).encode())


def charsets(data):
    """The first line is the Content-Type."""
    label, _, body = data.partition(b"\n")
    with suppress(ParseError):
        _, valid = codecs.utf_8_decode(text := decode(body, label.decode("latin-1")).data, "strict", False)
        assert len(text) - valid < 4  # the last character may be cut


def pages(data):
    _storable([scan_page(data, URL), leads_in_header(data.decode("latin-1"), URL)])


def articles(data):
    with suppress(ParseError):
        _storable(extract(data, url=URL, content_type="text/html", now=_NOW))


def cursors(data):
    text = _text(data)
    for read in (log_pages.parse_cursor, outlet_paging._place_at, lambda cursor: paging.decode_cursor(cursor, ".+")):
        with suppress(InvalidInput):
            read(text)
    if 0 < len(text.encode()) < 700:
        assert paging.decode_cursor(paging.encode_cursor(text), "(?s).+") == text


def addresses(data):
    """Nothing here looks a name up or connects."""
    text = _text(data)
    for read in (urls.split_login, urls.without_password, urls.without_tracking, urls.normalise, urls.host_key):
        read(text)
    _storable(fetchable_url(URL, text))
    with suppress(FetchError):
        redirect_target(parse_target(URL), data.decode("latin-1")).path.encode("ascii")
    with suppress(InvalidInput):
        address = urls.feed_address(text)
        with suppress(FetchError):
            parse_target(address).path.encode("ascii")
        assert urls.feed_address(address) == address


TARGETS = {
    each.__name__: each for each in (feeds, dates, sitemaps, lists, charsets, pages, articles, cursors, addresses)
}
