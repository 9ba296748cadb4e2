"""Finding the date among the other text of a listing's row."""

import re
from collections.abc import Iterable

from feedweir.parsing.dates.locales import month_number, weekday_number

_MONTH = r"(?P<month>[^\W\d_]{3,12})\.?"
_DAY = r"(?<![\d.])\d\d?(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?:19|20)\d\d(?!\d)"
# These match "2026-05-03", "3.5.2026", "3 May 2026", "May 3, 2026" and "2026 May 3", with their variants.
_WHOLE = tuple(
    map(
        re.compile,
        (
            rf"(?<!\d){_YEAR} ?[-/.年년] ?[01]?\d ?[-/.月월] ?[0-3]?\d(?!\d)[日일]?",
            rf"(?<![\d.])\d\d?([./-]) ?\d\d?\1 ?{_YEAR}|(?<![\d./])(?:\d\d?/\d\d?/|\d\d\.\d\d\.)\d\d(?![\d./])",
            rf"{_DAY}[ -](?:de |of )?{_MONTH},?[ -](?:de )?{_YEAR}",
            rf"\b{_MONTH} {_DAY} ?,? {_YEAR}",
            rf"{_YEAR},? {_MONTH} \d\d?(?!\d)",
        ),
    )
)
# These match dates that lack a part, such as "May 2026", "3 May" and "2 days ago".
_PARTIAL = tuple(
    map(
        re.compile,
        (
            rf"\b{_MONTH},? (?:{_YEAR}|\d\d?\b)",
            rf"{_DAY} {_MONTH}",
            r"\b\d+ ?[a-z]+ ago\b|\d ?(?:天|日|小时|時間)前|\d月\d\d?日|(?<![\d-])[01]\d-[0-3]\d(?![\d-])",
        ),
    )
)
# This matches a word. Chinese and Japanese have no spaces, so up to three of their characters count as one.
_LETTERS = re.compile(r"[\u3040-\u9fff]{1,3}|[^\W\d_]+")
_DATE_WORDS = frozenset({"posted", "published", "updated", "date", "utc", "gmt"})
_DIGIT = re.compile(r"\d")
_MAX_LINE = 100  # A longer line is prose.
_DATELINE = 40  # A line that only gives a date is shorter than this.
_LINES = 4  # A row has its date in one of its first lines with a number, or one of its last.


def find_date(lines: Iterable[str]) -> str | None:
    """Return the text of the first date. It is empty if the only dates lack a part, as "3 May" and "2 days ago" do."""
    # A date inside a sentence is something that the article speaks of, unless it opens the sentence.
    numbered = [line for line in lines if _DIGIT.search(line, 0, _MAX_LINE)]
    ends = numbered[:_LINES] + numbered[_LINES:][-2:]
    texts = [line[:_DATELINE] if _is_sentence(line) else line for line in ends]
    for text in sorted(texts, key=lambda each: len(each) >= _DATELINE):
        if found := _search(_WHOLE, text):
            return found
    return "" if any(_search(_PARTIAL, text) for text in texts if len(text) < _DATELINE) else None


def is_date(line: str) -> bool:
    """Whether the line is a date, with little more than a weekday or a "Posted on"."""
    found = len(line) < _DATELINE and _DIGIT.search(line) and (_search(_WHOLE, line) or _search(_PARTIAL, line))
    if not found:
        return False
    words = _LETTERS.findall(line.replace(found, " ").lower())
    return len(words) <= 3 and all(
        len(word) <= 2 or word in _DATE_WORDS or weekday_number(word) is not None for word in words
    )


def split_leading_date(line: str) -> tuple[str | None, str]:
    """Split "3 May 2024: The weir opens" into its date and the rest."""
    found = _search(_WHOLE, line[:_DATELINE]) if _DIGIT.search(line, 0, _DATELINE) else None
    return (found, line.removeprefix(found).lstrip(" -–—|·:")) if found and line.startswith(found) else (None, line)


def _is_sentence(line: str) -> bool:
    return len(line) > _MAX_LINE or (len(line) > _DATELINE and line.endswith((".", "。", "…")))


def _search(patterns: Iterable[re.Pattern[str]], text: str) -> str | None:
    for pattern in patterns:
        for match in pattern.finditer(text):
            if "month" not in pattern.groupindex or month_number(match["month"].lower()):
                return match[0]
    return None
