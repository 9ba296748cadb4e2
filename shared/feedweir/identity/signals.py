"""An item's signals: short fingerprints of the things by which it can be recognised."""

import re
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

from feedweir import urls
from feedweir.identity import wording
from feedweir.identity.text_similarity import sketch_of
from feedweir.model.documents import Item
from feedweir.model.entries import Article

_FILE_NAME = re.compile(r"(?i)\.(?!php|aspx?|jsp|cgi)[a-z0-9]{2,4}$")
_MAX_WORDS_PREPENDED = 500  # Each costs a pass over the text.
# A document's items share their home page, and an item's id is often its link.
_normalise = lru_cache(maxsize=4)(urls.normalise)


class Signals(NamedTuple):
    """The fingerprints of one item. Zero stands for a signal that the item lacks."""

    id: int
    link: int  # This leaves out the host, which changes when a site moves.
    host: int
    title: int
    text: int
    date: int  # This is in minutes since 1970.
    media: int
    modified: bool  # The date is that of the last change, since the item has no other.
    second: int = 0  # The date's second is kept apart, since many publishers round it away.
    sketch: int = 0  # This is kept only while the item is in its feed.


def signals_of(item: Article, site_url: str | None, text_of: wording.TextOf = wording.text_of) -> Signals:
    home = _normalise(site_url) if site_url else None
    link = _normalise(item.canonical_link) if item.canonical_link else None
    # A link to the home page says nothing about the item, and nor does one that moves.
    if link == home or (isinstance(item, Item) and item.link_moves):
        link = None
    date = item.published or item.updated
    title, text = wording.of_title(item.title), text_of(item.content or item.summary)
    return Signals(
        id=_fingerprint(_stable_id(item.native_id, home)),
        link=_fingerprint(link.rest or link.host) if link else 0,
        host=_fingerprint(link.host) & 0xFFFF if link else 0,
        title=_fingerprint(wording.folded(title)),
        text=_fingerprint(text.unspaced),
        date=max(int(date.timestamp()) // 60, 0) if date else 0,
        media=_fingerprint(_stable_media_path(item.enclosures[0].url)) if item.enclosures else 0,
        modified=item.published is None and item.updated is not None,
        second=date.second if date else 0,
        sketch=sketch_of(title, text.words),
    )


def details_of(item: Article, text_of: wording.TextOf = wording.text_of) -> int:
    """Fingerprint the other things that can be edited. They are no help in recognising the item."""
    summary = text_of(item.summary).unspaced if item.content else ""
    spelling = "".join(filter(str.isalpha, wording.of_title(item.title)))  # The title's signal folds case away.
    authors = [author.name for author in item.authors]
    return _fingerprint(repr((summary, spelling, authors, sorted(item.categories)))) & 0xFFFF


def words_of(item: Article, text_of: wording.TextOf = wording.text_of) -> str:
    """Return the item's text, or else its title, spelled as for the fingerprint."""
    text = text_of(item.content or item.summary).words
    return text or " ".join(map(wording.folded, wording.of_title(item.title).split()))


def contains(text: str, fingerprint: int) -> bool:
    """Whether the text is the fingerprinted one, with more words above it or below it."""
    words = [word.encode(errors="replace") for word in text.split()]
    beginnings = accumulate(words, lambda so_far, word: crc32(word, so_far), initial=0)
    whole = memoryview(b"".join(words))
    endings = (crc32(whole[start:]) for start in accumulate(map(len, words[:_MAX_WORDS_PREPENDED])))
    return fingerprint != 0 and (fingerprint in beginnings or fingerprint in endings)


def _fingerprint(text: str) -> int:
    return (crc32(text.encode(errors="replace")) or 1) if text else 0


def _stable_id(native_id: str | None, home: urls.Normalised | None) -> str:
    if not native_id or not native_id.lower().startswith(("http://", "https://")):
        return native_id or ""
    address = _normalise(native_id)
    return "" if address == home else "".join(address)


def _stable_media_path(url: str) -> str:
    """Reduce an enclosure's address to what is stable. The query counts only where it is what names the file."""
    rest = _normalise(url).rest
    path = rest.partition("?")[0]
    return path if _FILE_NAME.search(path) else rest
