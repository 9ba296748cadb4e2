"""A text's sketch: eight bytes that tell a lightly edited text from a different one.

A sketch is sixteen marks of four bits, with zero for none. Twelve are slots, each marked by the first word to fall in
it, so adding to a text changes none. The rest are for numbers: other numbers make it another issue, episode or
forecast, however much of a template remains.
"""

import re
from collections.abc import Iterable
from zlib import crc32

_MARKS = 16
_SLOTS = 12
_WORDY = 8  # Filling this many slots takes about a dozen different words.
_OPENING = 400  # Only this many characters are sketched.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{2}|\w{4,}")  # Scripts without spaces go by pairs.
_ONLY_WORDS = re.sub(rb"\W", b" ", bytes(range(256)))
_NUMBER = re.compile(r"\d+")
_MIN_AGREEMENT = 0.55


def sketch_of(title: str, text: str) -> int:
    opening = (text or title)[:_OPENING].lower()
    hashes = [*map(crc32, _words_in(opening))]
    firsts = {each % _SLOTS: each // _SLOTS for each in reversed(hashes)}
    numbers = map(crc32, map(str.encode, _NUMBER.findall(opening)[:2]))
    in_title = crc32(" ".join(_NUMBER.findall(title[:_OPENING])).encode())
    places = (*firsts.items(), *enumerate(numbers, _SLOTS), (_MARKS - 2, in_title), (_MARKS - 1, in_title >> 16))
    return sum([(value % 15 + 1) << 4 * place for place, value in places])


def _words_in(opening: str) -> Iterable[bytes]:
    if opening.isascii():  # This finds the same words as the pattern, several times as fast.
        return [word for word in opening.encode().translate(_ONLY_WORDS).split() if len(word) >= 4]
    return map(str.encode, _WORD.findall(opening))


def are_alike(one: int, other: int) -> bool:
    """Whether one text is the other, lightly edited."""
    return same_words(one, other) and not _clash(one, other, range(_SLOTS, _MARKS))


def same_words(one: int, other: int) -> bool:
    """Whether they have most of their words in common, whatever their numbers."""
    agreeing = sum(_at(one, slot) == _at(other, slot) != 0 for slot in range(_SLOTS))
    return agreeing > _MIN_AGREEMENT * min(_slots_filled(one), _slots_filled(other))


def title_renumbered(one: int, other: int) -> bool:
    return _clash(one, other, range(_MARKS - 2, _MARKS))


def is_wordy(sketch: int) -> bool:
    """Whether the sketch stands for a whole paragraph. That matters as one-line notices from a template are alike."""
    return _slots_filled(sketch) >= _WORDY


def _clash(one: int, other: int, places: range) -> bool:
    return any(0 != _at(one, place) != _at(other, place) != 0 for place in places)


def _slots_filled(sketch: int) -> int:
    return sum(_at(sketch, slot) != 0 for slot in range(_SLOTS))


def _at(sketch: int, place: int) -> int:
    return sketch >> 4 * place & 0xF
