"""Telling an article's language. Search and watches both ask here, so they cannot disagree."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

from feedweir.model.entries import Article
from feedweir.parsing.html.text import html_to_text

# Letters are counted as bytes of UTF-8, since fewer are enough in a script that fewer languages share.
_FEWEST_BYTES = 80
_SAMPLE = 1000  # More characters than this make it slower and no surer.
_MARKUP_SAMPLE = 8000
# chardet names one of its own languages for any text, such as Thai for Hindi. These begin its scripts' Unicode names.
_SCRIPTS = frozenset(
    {"LATIN", "CYRILLIC", "GREEK", "ARABIC", "HEBREW", "THAI", "CJK", "HIRAGANA", "KATAKANA", "HANGUL"}
)
_NOT_A_WORD = re.compile(r"[\d/@_=<>{}]")  # Addresses, versions and code are in no language.


def language_of(article: Article) -> str | None:
    """Return the language that the publisher states, or else the one that the text shows, if there is enough of it."""
    if article.language:
        return article.language
    bodies = (html_to_text(markup[:_MARKUP_SAMPLE]) for markup in (article.content, article.summary) if markup)
    return _identify(f"{article.title or ''} {next(filter(None, bodies), '')}"[:_SAMPLE])


@lru_cache(maxsize=256)  # Each step that reads a batch of entries asks again.
def _identify(text: str) -> str | None:
    prose = " ".join(word for word in text.split() if not (word.isascii() and _NOT_A_WORD.search(word)))
    letters = "".join(filter(str.isalpha, prose))
    if len(letters.encode()) < _FEWEST_BYTES or _main_script(letters) not in _SCRIPTS:
        return None
    import chardet

    return chardet.detect(prose.encode(errors="ignore"))["language"]


def _main_script(letters: str) -> str:
    scripts = Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in letters[::10])
    return scripts.most_common(1)[0][0]
