"""Splits and matches words as people search for them: in any case, without accents, and in scripts with no spaces."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

# Thai, Lao, Tibetan, Burmese, Khmer, kana and Han have no spaces, and Korean joins particles to its words.
_UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1100-\u11ff\u1780-\u17ff\u2e80-\ud7ff\uf900-\ufaff\U00020000-\U000323af"
_SPACED_LETTER = rf"[^\W{_UNSPACED}]"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # Their vowel signs are not letters to \w.
_UNSPACED_MARKS = "\u0e31\u0e34-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb4-\u0ebc\u0ec8-\u0ecd\u102b-\u103e\u17b6-\u17d3"
_WORD = re.compile(
    rf"(?:[^\W_{_UNSPACED}]++|[{_INDIC}]++)++(?:(?:\+\++|#)(?![a-z]))?"  # The signs are those of C++ and C#.
    rf"|[^\W_]|[{_UNSPACED_MARKS}]"
)
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]").match
_IS_SPACED_LETTER = re.compile(_SPACED_LETTER).match
# Accents, Hebrew and Arabic vowel points, and the soft hyphen.
_IGNORED = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u00ad]")
# Unicode takes none of these apart. The Russian й, which it does, is a letter of its own.
_LETTERS = {"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ي": "ی", "ك": "ک", "’": "'", "й": "й"}
_ASCII_SEPARATORS = bytes(code for code in range(128) if not chr(code).isalnum() and chr(code) not in "+#")
_ASCII_FOLDING = bytes.maketrans(_ASCII_SEPARATORS, b" " * len(_ASCII_SEPARATORS)).lower()
_DASH_OR_QUOTE = re.compile(rb"\xe2\x80[\x90-\x9f]")  # U+2010 to U+201F in UTF-8, which end a word.
_LONGEST_CACHED = 24  # A longer piece is a sentence in a script without spaces, and will not come again.
_SYLLABLE_IN_PARTS = re.compile("[\u3041-\u30ff][\u3099\u309a]|[\u1100-\u1112][\u1161-\u1175][\u11a8-\u11c2]?")


def fold(text: str) -> str:
    """Lower the case, remove accents, and put full-width and half-width letters in their usual form."""
    if text.isascii():
        return text.lower()
    # It goes a character at a time, since normalising a whole text is quadratic in a long run of accents.
    letters = text.translate(_FOLDED)
    return _SYLLABLE_IN_PARTS.sub(lambda parts: unicodedata.normalize("NFC", parts[0]), letters)


def split_words(text: str) -> list[str]:
    """Return the text's folded words. Split a query the same way, and look for its words side by side.

    `CVE-2026-1234` is three words and `C++` is one. In a script without spaces, each character is a word.
    """
    # Cutting at spaces and common punctuation first is several times faster than folding the whole text.
    pieces = _DASH_OR_QUOTE.sub(b" ", text.encode(errors="replace")).translate(_ASCII_FOLDING).decode().split()
    words = []
    for piece in pieces:
        if piece.isascii() and piece.isalnum():
            words.append(piece)
        elif len(piece) <= _LONGEST_CACHED:
            words += _cached_words(piece)
        else:
            words += _WORD.findall(fold(piece))
    return words


@lru_cache(maxsize=1 << 14)
def _cached_words(piece: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(fold(piece)))


def phrase_finder(phrase: str) -> Callable[[str], object]:
    """Return a search for the phrase, as whole words with its punctuation, in a folded text. Raises ValueError."""
    parts = fold(phrase).split()
    if not parts:
        raise ValueError("expected some words")
    pattern = re.escape(parts[0])
    for before, part in pairwise(parts):
        needs_no_space = _IS_UNSPACED(before[-1]) or _IS_UNSPACED(part[0])
        pattern += (r"\s*+" if needs_no_space else r"\s++") + re.escape(part)
    if _IS_SPACED_LETTER(parts[0][0]):
        pattern = f"(?<!{_SPACED_LETTER}){pattern}"
    if _IS_SPACED_LETTER(parts[-1][-1]):
        pattern = f"{pattern}(?!{_SPACED_LETTER})"
    return re.compile(pattern).search


class _FoldedCharacters(dict[int, str]):
    """A table for `str.translate` that fills itself, which is faster than calling a cached function."""

    def __missing__(self, code: int) -> str:
        if len(self) > 1 << 15:
            self.clear()
        folded = self[code] = _fold_character(chr(code))
        return folded


_FOLDED = _FoldedCharacters()


def _fold_character(character: str) -> str:
    if known := _LETTERS.get(character.lower()):
        return known
    if unicodedata.category(character) in ("So", "Sc", "Sk"):  # Spelled out, the ™ of "Java™" would join its word.
        return character
    if unicodedata.decomposition(character).startswith("<super>") and character.isdigit():  # 10⁶ is not 106.
        return "^" + unicodedata.normalize("NFKD", character)
    bare = _IGNORED.sub("", unicodedata.normalize("NFKD", character).casefold())
    return unicodedata.normalize("NFC", "".join(_LETTERS.get(letter, letter) for letter in bare))
