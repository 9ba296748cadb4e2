"""Decides how long to wait after a successful poll, by the feed's policy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from hashlib import blake2b
from itertools import pairwise
from operator import attrgetter
from zlib import crc32

from feedweir.model.documents import Hints
from feedweir.model.time import MINUTE, format_duration
from feedweir.scheduling import planner
from feedweir.scheduling.bounds import Bounds, PollHints, Wait
from feedweir.scheduling.forecast import Forecast
from feedweir.scheduling.habits import CELL
from feedweir.scheduling.memory import Memory, drop_clock_errors, learn_from_poll, seed_memory, telling_news
from feedweir.scheduling.timetable import MAX_STOPS, Timetable
from feedweir.settings import SPECS, Settings

TIMING_SETTINGS = (
    *("policy", "patience", "interval", "min_interval", "max_interval"),
    *(name for name in SPECS if name.startswith("classic_")),
)
_timing_values = attrgetter(*TIMING_SETTINGS)
_LARGEST_OFFSET = 2 * MINUTE
_NO_VALIDATORS_FACTOR = 1.5  # Without validators every poll costs the server a whole document.
_LONGEST_REASON = 90
_NO_HINTS = Hints()


@dataclass(frozen=True, slots=True, kw_only=True)
class PollObservation:
    """What one successful poll found."""

    new: Sequence[datetime | None] = ()  # The stated date of each entry not seen before, in any order.
    window: int | None = None  # The number of items in the document, or None if there was no document.
    turned_over: bool = False  # Nothing of the previous document is left.
    has_validators: bool = True
    hints: Hints = Hints()  # With no document and no hints, the last document's hints still hold.
    fresh_for: int | None = None  # Seconds, from Cache-Control max-age or Expires.


@dataclass(frozen=True, slots=True)
class Decision:
    wait: int  # Seconds.
    reason: str
    memory: bytes
    chance: float  # The probability that there will be something new by then.


def decide(
    feed_id: str, memory: bytes | None, observed: PollObservation, settings: Settings, now: datetime
) -> Decision:
    """Choose the next wait. `memory` comes from the last decision, and is None for the first successful poll."""
    time = int(now.timestamp())
    before = drop_clock_errors(Memory.unpack(memory), time, settings.max_interval)
    known = _update_memory(before, observed, settings, time)
    timetable = known.timetable
    bounds = Bounds.of(settings, known.hints, observed.fresh_for)
    offset = int(_stable_fraction(feed_id) * _LARGEST_OFFSET)
    slowdown = 1 if observed.has_validators else _NO_VALIDATORS_FACTOR

    if settings.policy == "fixed":
        wanted = Wait(settings.interval, f"fixed: every {format_duration(settings.interval)}")
    else:
        if settings.policy == "classic":
            jitter = 1 + settings.classic_jitter * (2 * _stable_fraction(f"{feed_id} {time}") - 1)
            step = "starting" if before is None else "faster after news" if observed.new else "slower after no news"
            wanted = Wait(known.classic_interval * jitter * slowdown, f"classic: {step}")
        else:
            wanted, timetable = planner.plan(known, settings.patience * slowdown, bounds, offset)
        if before and observed.turned_over:
            shorter = min(wanted.seconds, bounds.most, time - before.polled) / 2
            wanted = Wait(shorter, f"{settings.policy}: sooner, as the whole window turned over")
        elif not observed.has_validators:
            wanted = Wait(wanted.seconds, f"{wanted.reason} (no validators)")

    seconds, reason = bounds.clamp(wanted, time, offset)
    wait = int(seconds)
    expected, timetable = _expect_entries(known, timetable, wait)
    return Decision(wait, reason[:_LONGEST_REASON], known._replace(timetable=timetable).pack(), -math.expm1(-expected))


def timing_checksum(settings: Settings) -> int:
    """Hash the settings that time polls. When the hash changes, polls that are planned must be planned again."""
    return _checksum(*_timing_values(settings))


@lru_cache(maxsize=64, typed=True)
def _checksum(*values: object) -> int:
    return crc32(repr(list(values)).encode())


def mean_gap(memory: bytes | None) -> int | None:
    """Return the EWMA of the gaps between entries, in seconds."""
    known = Memory.unpack(memory)
    return known.mean_gap if known else None


def _expect_entries(known: Memory, timetable: Timetable, wait: int) -> tuple[float, Timetable]:
    """Return the entries expected during the wait. If the timetable ends too soon, make one of waits like this one."""
    now = known.polled
    if timetable.reaches(now + wait):
        return timetable.within(now, wait), timetable
    prediction = Forecast.of(known)
    step = math.ceil(wait / CELL)
    stops = range(step, step * MAX_STOPS + 1, step)
    return prediction.within(now, wait), Timetable.of(now, stops, prediction.totals(now, stops), telling_news(known))


def _update_memory(before: Memory | None, observed: PollObservation, settings: Settings, now: int) -> Memory:
    """Update what every policy knows, because the policy may be changed at any time."""
    known = learn_from_poll(before, observed.new, now) if before else seed_memory(observed.new, now)
    gap = known.mean_gap
    if gap is None or observed.new or settings.policy == "classic":  # That policy's settings may have changed.
        gap = _gap_average(known.recent, settings)
    interval = settings.classic_start
    if before:
        interval = _classic_interval(before.classic_interval, bool(observed.new), gap, settings)
    restated = observed.window is not None or observed.hints != _NO_HINTS
    return known._replace(
        mean_gap=gap,
        classic_interval=interval,
        window=known.window if observed.window is None else observed.window,
        hints=PollHints.of(observed.hints) if restated else known.hints,
    )


def _gap_average(times: Sequence[int], settings: Settings) -> int | None:
    """Return the exponentially weighted mean of the latest gaps between entries, in seconds."""
    gaps = [later - earlier for earlier, later in pairwise(times[-settings.classic_gaps - 1 :])]
    if not gaps:
        return None
    average, alpha = float(gaps[0]), settings.classic_alpha
    for gap in gaps[1:]:
        average += alpha * (gap - average)
    return round(average)


def _classic_interval(interval: float, found: bool, gap: int | None, settings: Settings) -> float:
    """The classic policy polls faster after news and slower after none, and tends to the usual gap between entries."""
    interval = _bounded(interval * (settings.classic_faster if found else settings.classic_slower), settings)
    if gap is None:
        return interval
    return settings.classic_blend * _bounded(gap, settings) + (1 - settings.classic_blend) * interval


def _bounded(seconds: float, settings: Settings) -> float:
    """Clamp the stored interval. A long min_interval is kept out of it, or it would still hold once lowered."""
    return max(min(seconds, settings.max_interval), min(settings.min_interval, settings.classic_start))


def _stable_fraction(text: str) -> float:
    """Hash a text to a number from 0 up to 1, the same in every process."""
    return int.from_bytes(blake2b(text.encode(), digest_size=4).digest()) / 2**32
