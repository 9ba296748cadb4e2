"""Parsing dates in the many ways that publishers spell them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

from feedweir.parsing.dates.locales import Locale, month_number, weekday_number
from feedweir.parsing.dates.zones import find_zone

_MAX_LENGTH = 100
# This matches a flawless date such as "Tue, 03 Mar 2026 14:05:00 +0100", with a zone that has one meaning.
_RFC_822 = re.compile(
    r"(?:[A-Za-z]{3},? )?(\d\d?) ([A-Za-z]{3}) (\d{4}) (\d\d:\d\d:\d\d) (?:GMT|UTC?|Z|([+-](?:0\d|1[0-3])\d\d))"
)
# This matches an RFC 822 or ISO 8601 date as far as its hour.
_STANDARD_START = re.compile(r"(?:[A-Za-z]{3}, \d\d? [A-Za-z]{3} \d{4} |\d{4}-\d\d-\d\dT)\d")
_EARLIEST = datetime(1000, 1, 1, tzinfo=UTC)
_BEFORE_EPOCH, _AFTER_EPOCH = datetime(1969, 12, 31, tzinfo=UTC), datetime(1970, 1, 2, tzinfo=UTC)
# These three match "14:05" or "14h05", "14.05", and "2 pm". Each captures the hour, the minute, the second, and the "a"
# or "p".
_TIME = re.compile(r"(?<![\d+])(\d\d?)[:h](\d\d?)(?::(\d\d?)(?:[.,:]\d+)?)?\s*(?:([ap])\.?m\b\.?)?")
_DOTTED_TIME = re.compile(r"(?<=\s)(\d\d?)\.(\d\d)(?:\.(\d\d))?(?![\d.])\s*(?:([ap])\.?m\b\.?)?")
_BARE_HOUR = re.compile(r"(?<=\s)(\d\d?)()()\s*([ap])\.?m\b\.?")
# This matches "+0530", "-05:00" or "gmt+2", and captures the sign, the hours and the minutes.
_OFFSET = re.compile(r"\s*(?:z|gmt|utc?|[a-z]{3,4})?\s*([+-])\s?(\d\d?):?(\d\d)?(?::?00)?(?!\d)")
_TOKEN = re.compile(r"\d+|[^\W\d_]+")
_CJK_SEPARATORS = str.maketrans(
    {"年": "-", "月": "-", "日": " ", "년": "-", "월": "-", "일": " ", "時": ":", "时": ":", "−": "-"}
)
# These words for "a.m." and "p.m." stand before the time.
_MORNING, _AFTERNOON = re.compile("上午|凌晨|午前|오전"), re.compile("下午|午後|오후")
# This matches a day such as "04/05/2026" or "4.5.26", with the year last.
_NUMERIC = re.compile(r"(?<![\d/.-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")


class Conventions(NamedTuple):
    """How one feed writes its dates. An order is True if the day comes first, and None if it is unknown."""

    locale: Locale = Locale()
    proven_order: bool | None = None  # A number over 12 shows it.
    likely_order: bool | None = None  # Weekdays show it, or the same day in another spelling.


class _NumericDay(NamedTuple):
    """The two days that a date such as "04/05/2026" may mean. A day that does not exist is None."""

    day_first: date | None
    month_first: date | None
    separator: str
    weekday: int | None

    @property
    def proven_order(self) -> bool | None:
        return _only_order(self.day_first is not None, self.month_first is not None)

    @property
    def order_by_weekday(self) -> bool | None:
        days = (self.day_first, self.month_first)
        return _only_order(*(day is not None and day.weekday() == self.weekday for day in days))


_NO_CONVENTIONS = Conventions()


def parse_date(text: str | None, conventions: Conventions = _NO_CONVENTIONS) -> datetime | None:
    """Return the time in UTC, to the second, or None if it cannot be read. A time with no zone is taken as UTC."""
    if not text:
        return None
    text = text.strip()
    if len(text) > _MAX_LENGTH:
        return None
    try:
        moment = _parse_standard(text) or _parse_loose(text, conventions)
    except (ValueError, OverflowError):
        return None
    # The year 1, and the first day of 1970, are how some software spells "no date".
    return moment if moment and (moment >= _AFTER_EPOCH or _EARLIEST <= moment <= _BEFORE_EPOCH) else None


def first_date(texts: Iterable[str | None]) -> datetime | None:
    """Return the first of the texts that can be read as a date."""
    return next(filter(None, map(parse_date, texts)), None)


def is_ambiguous(text: str) -> bool:
    """Whether a feed's conventions might change what a date means. This check is quick, and errs toward True."""
    return not (text.endswith(("0", "Z", "GMT")) and _STANDARD_START.match(text))


def infer_conventions(texts: Iterable[str | None], locale: Locale) -> Conventions:
    """Work out the order of day and month from all the dates of one document."""
    spellings = {text for text in texts if text and len(text) <= _MAX_LENGTH}
    candidates = filter(_NUMERIC.search, spellings)
    numeric = {text: day for text in candidates if (day := _parse_numeric_day(_split_time(text, None)[0]))}
    if not numeric:
        return Conventions(locale)
    known = {moment.date() for moment in map(parse_date, spellings - numeric.keys()) if moment}
    by_weekday = _agreed_order(each.order_by_weekday for each in numeric.values())
    by_others = _agreed_order(_only_order(day.day_first in known, day.month_first in known) for day in numeric.values())
    proven = _agreed_order(each.proven_order for each in numeric.values())
    return Conventions(locale, proven, by_others if by_weekday is None else by_weekday)


def _only_order(day_first: bool, month_first: bool) -> bool | None:
    """Return True if only day-first fits, False if only month-first does, and None if both or neither do."""
    return None if day_first == month_first else day_first


def _agreed_order(orders: Iterable[bool | None]) -> bool | None:
    """Return the order that the dates show, or None if none shows one or they disagree."""
    found = set(orders)
    return _only_order(True in found, False in found)


def _parse_standard(text: str) -> datetime | None:
    """Parse RFC 822 or ISO 8601 quickly, since nearly all feeds use one of the two."""
    if (match := _RFC_822.fullmatch(text)) and (month := month_number(match[2].lower())):
        text = f"{match[3]}-{month:02}-{match[1].zfill(2)}T{match[4]}{match[5] or 'Z'}"
    elif text.isdecimal() and len(text) in (10, 13):  # It is a Unix time, in seconds or milliseconds.
        return datetime.fromtimestamp(int(text[:10]), UTC)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return moment.replace(microsecond=0) if moment.microsecond else moment  # An offset may have added a fraction.


def _parse_loose(text: str, conventions: Conventions) -> datetime | None:
    day_text, (hour, minute, second), zone = _split_time(text, conventions.locale.country)
    readings = _parse_numeric_day(day_text)
    day = _choose_day(readings, conventions) if readings else _parse_day(day_text)
    if not day or hour > 24 or minute > 59 or second > 60:  # 24:00 and a leap second are real.
        return None
    midnight = datetime(day.year, day.month, day.day, tzinfo=zone)
    return (midnight + timedelta(hours=hour, minutes=minute, seconds=min(second, 59))).astimezone(UTC)


def _split_time(text: str, country: str | None) -> tuple[str, tuple[int, int, int], tzinfo]:
    """Split a date into the text that holds the day, the time as (hour, minute, second), and the zone."""
    text = text.lower().translate(_CJK_SEPARATORS)
    match = _TIME.search(text) or _BARE_HOUR.search(text) or _find_dotted_time(text)
    if not match:
        return text, (0, 0, 0), UTC
    hour, minute, second = (int(part or 0) for part in match.group(1, 2, 3))
    half = match[4]
    if _AFTERNOON.search(text):
        half = "p"
    elif _MORNING.search(text):
        half = "a"
    if half and hour <= 12:
        hour = hour % 12 + (12 if half == "p" else 0)
    zone, rest = _split_zone(text[match.end() :], country)
    return f"{text[: match.start()]} {rest}", (hour, minute, second), zone


def _find_dotted_time(text: str) -> re.Match[str] | None:
    """Find the last match, since in "Mon 04.05.26 10.30" the day looks like a time too."""
    matches = list(_DOTTED_TIME.finditer(text))
    return matches[-1] if matches else None


def _split_zone(after_time: str, country: str | None) -> tuple[tzinfo, str]:
    """Return the zone and the rest of the text. An offset wins over a name, and an unreadable zone is UTC."""
    if not (match := _OFFSET.match(after_time)):
        return find_zone(after_time, country)
    minutes = int(match[2]) * 60 + int(match[3] or 0)
    offset = timedelta(minutes=minutes if match[1] == "+" else -minutes)
    return timezone(offset) if minutes <= 15 * 60 else UTC, after_time[match.end() :]


def _parse_numeric_day(text: str) -> _NumericDay | None:
    """Return None unless the day is all numbers, with the year last."""
    if not (match := _NUMERIC.search(text)):
        return None
    first, second, year = int(match[1]), int(match[3]), _full_year(match[4])
    weekday = next((day for day in map(weekday_number, _TOKEN.findall(text)) if day is not None), None)
    return _NumericDay(_valid_date(year, second, first), _valid_date(year, first, second), match[2], weekday)


def _choose_day(readings: _NumericDay, conventions: Conventions) -> date | None:
    """Choose by the strongest evidence. With none, slashes are taken as American, with the month first."""
    evidence = (
        readings.proven_order,
        conventions.proven_order,
        readings.order_by_weekday,
        conventions.likely_order,
        True if readings.separator == "." else conventions.locale.day_first,
    )
    day_first = next((order for order in evidence if order is not None), readings.separator != "/")
    return readings.day_first if day_first else readings.month_first


def _valid_date(year: int, month: int, day: int) -> date | None:
    with suppress(ValueError, OverflowError):
        return date(year, month, day)
    return None


def _parse_day(text: str) -> date | None:
    """Parse a day that has a month's name, or three numbers in a form that `_NUMERIC` does not cover."""
    tokens = _TOKEN.findall(text)
    numbers = [token for token in tokens if token.isdecimal()]
    # Take the last month name, since "mar." in front is Tuesday in French, Spanish and Italian.
    month = next(filter(None, map(month_number, reversed(tokens))), None)
    if len(numbers) < (2 if month else 3):
        return None
    first, second, *rest = numbers
    if month:
        year, day = (first, second) if len(first) == 4 else (second, first)
        return _valid_date(_full_year(year), month, int(day))
    if len(first) == 4:
        return _valid_date(int(first), int(second), int(rest[0]))
    year_number = _full_year(rest[0])
    return _valid_date(year_number, int(second), int(first)) or _valid_date(year_number, int(first), int(second))


def _full_year(digits: str) -> int:
    """Expand a year of two or three digits (RFC 5322 §4.3)."""
    year = int(digits)
    return year if len(digits) > 3 else year + (2000 if year < 50 else 1900)
