"""Reducing an item to its words, without the markup, advertising and counters that change with no edit."""

import html
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

_CACHE_SIZE = 1_000_000  # The cache holds texts of at most this many characters in all.

# An unclosed element runs to the end, so that no pattern looks through the same text twice.
_NOT_THE_ARTICLE = re.compile(
    r"""(?isx) < (?!/) (?: !--.*?(?:-->|\Z)
      | (script|style|iframe|noscript|ins(?=\s+class=.adsby))\b .*? (?:</\1>|\Z)
      | (div|p|aside|section|span|a) \s (?-i:[^<>]{0,305}) = (?:(?<=\bclass=)|(?<=\bid=)|(?<=\brel=))
          ["'](?:[^"'<>]{0,100}[\s_-])?
          (?:ads?|adverts?|advertisement|sponsor|sponsored|promo|feedflare)[\s_"'-] .*? (?:</\2>|\Z)
      | (p|div|small)> (?:<\w+>){0,3} (?:sponsored(?:\sby|:)|advertisement\s?[:<]|ad:) .*? (?:</\3>|\Z) )"""
)
_MARKUP = re.compile(r"<[a-zA-Z/!?][^<>]*>")
_IMAGE = re.compile(r"""(?i)<img\b[^<>]*?\bsrc=["']?([^"'\s<>?]+)""")
_DISCUSSION = "comment|response|replie|reply|kommentare?|commentaire|comentario"
_REACTIONS = "reaction|like|view|share|(?:up)?vote|retweet|point"
_NUMBER = r"\d[\d,.]{0,12}[kKmM]?\s?"
_AGO = r"(?:second|minute|min|hour|day|week)s? ago"
# "500 shares" is a counter only when it stands alone, and not in the middle of a sentence.
_COUNTER = re.compile(
    r"\d(?=[\d,.]{0,12}+[kKmM]?\s?[^\W\d]{3})"  # Most numbers have no word after them, and are passed over here.
    rf"(?:(?<![\w,.]\d)(?<![^\W\d] \d)[\d,.]{{0,12}}+[kKmM]?\s?(?i:{_REACTIONS})s?\b"
    rf"|[\d,.]{{0,12}}+[kKmM]?\s?(?i:(?:{_DISCUSSION})s?|{_AGO}))"
)
_LABELLED_COUNTER = re.compile(
    r"s(?= ?[:(])(?i:(?<=comments)|(?<=points)|(?<=views)|(?<=likes)|(?<=votes)|(?<=replies)) ?[:(]\s{0,3}\d[\d,.]*"
)
_TITLE_COUNTER = re.compile(
    rf"(?i)[(\[|–—-] ?(?:{_NUMBER}|no )(?:{_DISCUSSION}|{_REACTIONS})s?[)\]]?$|[(\[]\d{{1,3}}[)\]]$"
)
_TYPOGRAPHY = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "…": "..."})


@lru_cache(maxsize=1)  # An item's signals and then its details ask for the same title.
def of_title(title: str | None) -> str:
    """Return the title without a trailing counter."""
    return _TITLE_COUNTER.sub("", title).strip() if title else ""


def of_markup(markup: str | None) -> str:
    """Return the article's text without advertising, and with counters blanked."""
    if not markup:
        return ""
    article = _NOT_THE_ARTICLE.sub("", markup)
    text = _COUNTER.sub("#", html.unescape(_MARKUP.sub("\n", article)))
    # A comic has only its picture.
    return _LABELLED_COUNTER.sub("s", text).strip() or "".join(_IMAGE.findall(article)[:1])


class Text(NamedTuple):
    """An article's text, as `of_markup` gives it and without its spaces."""

    words: str
    unspaced: str


TextOf = Callable[[str | None], Text]


def text_of(markup: str | None) -> Text:
    words = of_markup(markup)
    return Text(words, unspaced(words))


def cached_text_of() -> TextOf:
    """Return a cached `text_of` for one document, whose texts are needed for matching and again for duplicates."""
    known: dict[str | None, Text] = {}
    room = _CACHE_SIZE

    def once(markup: str | None) -> Text:
        nonlocal room
        text = known.get(markup)
        if text is None:
            text = text_of(markup)
            room -= len(text.words)
            if room >= 0:
                known[markup] = text
        return text

    return once


def unspaced(words: str) -> str:
    # The usual spaces go first and in bulk, which leaves `split` few pieces to make.
    squeezed = words.encode(errors="surrogatepass").translate(None, b" \n\t\r").decode(errors="surrogatepass")
    return "".join(squeezed.split())


def folded(words: str) -> str:
    """Fold away spacing, case and typography, in which two blog engines may differ."""
    words = unspaced(words)
    return (words if words.isascii() else words.translate(_TYPOGRAPHY)).casefold()
