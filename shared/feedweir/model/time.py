"""Parses and formats instants and durations."""

import re
from datetime import UTC, datetime, timedelta

from feedweir.model.numerals import ungrouped

MINUTE, HOUR, DAY = 60, 3600, 86400
_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": 1}
_UNIT = r"w(?:eeks?)?|d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?"
_PART = re.compile(rf"(\d{{1,9}}(?:\.\d+)?)\s*({_UNIT})(?![a-z])\s*")


def rfc3339(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def from_epoch(epoch: float) -> datetime:
    """Convert epoch seconds to a UTC datetime, dropping any fraction because records keep time to the second."""
    return datetime.fromtimestamp(int(epoch), UTC)


def parse_duration(text: str) -> float:
    """Return the seconds in `90s`, `15 min`, `1h30m`, `2 days` or a bare number of seconds."""
    text = ungrouped(text.strip().lower())
    if re.fullmatch(r"\d{1,9}(?:\.\d+)?", text):
        return float(text)
    if not text or _PART.sub("", text):
        raise ValueError("expected a duration such as 90s, 15m, 2h or 1d")
    return sum(float(number) * _UNITS[unit[0]] for number, unit in _PART.findall(text))


def parse_moment(text: str, now: datetime) -> datetime:
    """Return the moment that a date, an RFC 3339 time or an age (`2h`, `2 h ago`) names. With no zone, it is UTC."""
    text = text.strip().lower()
    try:
        if _PART.match(ungrouped(text)):
            return now - timedelta(seconds=parse_duration(text.removesuffix("ago")))
        parsed = datetime.fromisoformat(text.upper())
        return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError("expected a time such as 2026-03-01T12:00:00Z or 2026-03-01, or an age: 2h") from None


def format_duration(seconds: float) -> str:
    """Format a duration for people, in its two largest units: `1h30m`."""
    if seconds < MINUTE:
        return f"{round(seconds, 1):g}s"
    whole = round(seconds)
    large, small = next(pair for pair in ("dh", "hm", "ms") if whole >= _UNITS[pair[0]])
    count, rest = divmod(whole, _UNITS[large])
    return f"{count}{large}" + (f"{rest // _UNITS[small]}{small}" if rest >= _UNITS[small] else "")
