"""Short fingerprints of the things by which an item can be recognised."""

import re
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

from feedweir import urls
from feedweir.identity import wording
from feedweir.identity.sketch import sketch_of
from feedweir.model.entries import Article

_FILE_NAME = re.compile(r"(?i)\.(?!php|aspx?|jsp|cgi)[a-z0-9]{2,4}$")
_MOST_WORDS_ON_TOP = 500  # each costs a pass over the text


class Signals(NamedTuple):
    """Zero stands for a signal that the item lacks."""

    id: int
    link: int  # without its host, which changes when a site moves
    host: int
    title: int
    text: int
    date: int  # minutes since 1970
    media: int
    modified: bool  # the date is that of the last change, the item having no other
    second: int = 0  # of the date's minute; many publishers round it away
    sketch: int = 0  # kept only while the item is in its feed


def signals_of(item: Article, site_url: str | None, of_markup: wording.OfMarkup = wording.of_markup) -> Signals:
    home = urls.normalise(site_url) if site_url else None
    link = urls.normalise(item.canonical_link) if item.canonical_link else None
    if link == home:  # it says nothing about the item
        link = None
    date = item.published or item.updated
    title, text = wording.of_title(item.title), of_markup(item.content or item.summary)
    return Signals(
        id=_print(_id(item.native_id, home)),
        link=_print(link.rest or link.host) if link else 0,
        host=_print(link.host) & 0xFFFF if link else 0,
        title=_print(wording.folded(title)),
        text=_print(wording.unspaced(text)),
        date=max(int(date.timestamp()) // 60, 0) if date else 0,
        media=_print(_media(item.enclosures[0].url)) if item.enclosures else 0,
        modified=item.published is None and item.updated is not None,
        second=date.second if date else 0,
        sketch=sketch_of(title, text),
    )


def details_of(item: Article, of_markup: wording.OfMarkup = wording.of_markup) -> int:
    """A fingerprint of what else can be edited. It is no help in recognising the item."""
    summary = wording.unspaced(of_markup(item.summary)) if item.content else ""
    spelling = "".join(filter(str.isalpha, wording.of_title(item.title)))  # which the title's signal folds away
    return _print(repr((summary, spelling, [author.name for author in item.authors], sorted(item.categories)))) & 0xFFFF


def words_of(item: Article, of_markup: wording.OfMarkup = wording.of_markup) -> str:
    """Its text, or else its title, spelled as for the fingerprint."""
    return of_markup(item.content or item.summary) or " ".join(
        map(wording.folded, wording.of_title(item.title).split())
    )


def contains(text: str, fingerprint: int) -> bool:
    """Whether the text is the fingerprinted one, with more words above it or below it."""
    words = [word.encode(errors="replace") for word in text.split()]
    beginnings = accumulate(words, lambda so_far, word: crc32(word, so_far), initial=0)
    whole = memoryview(b"".join(words))
    endings = (crc32(whole[start:]) for start in accumulate(map(len, words[:_MOST_WORDS_ON_TOP])))
    return fingerprint != 0 and (fingerprint in beginnings or fingerprint in endings)


def _print(text: str) -> int:
    return (crc32(text.encode(errors="replace")) or 1) if text else 0


def _id(native_id: str | None, home: urls.Normalised | None) -> str:
    if not native_id or not native_id.lower().startswith(("http://", "https://")):
        return native_id or ""
    address = urls.normalise(native_id)
    return "" if address == home else "".join(address)


def _media(url: str) -> str:
    """Hosts and tokens come and go; the query counts only where it is what names the file."""
    rest = urls.normalise(url).rest
    path = rest.partition("?")[0]
    return path if _FILE_NAME.search(path) else rest
