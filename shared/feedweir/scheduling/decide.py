"""The wait after a successful poll."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from hashlib import blake2b
from zlib import crc32

from feedweir.model.documents import Hints
from feedweir.model.time import MINUTE, spell_duration
from feedweir.scheduling import classic, forecast
from feedweir.scheduling.bounds import Bounds, Wait
from feedweir.scheduling.hints import Wishes
from feedweir.scheduling.learning import learned, seeded, still_true
from feedweir.scheduling.memory import Memory
from feedweir.scheduling.outlook import Outlook
from feedweir.settings import SPECS, Settings

TIMING_SETTINGS = (
    *("policy", "patience", "interval", "min_interval", "max_interval"),
    *(name for name in SPECS if name.startswith("classic_")),
)
_LARGEST_OFFSET = 2 * MINUTE
_GENTLER = 1.5  # without validators every poll costs the server a whole document
_LONGEST_REASON = 90


@dataclass(frozen=True, slots=True, kw_only=True)
class Sighting:
    """One successful poll."""

    new: Sequence[datetime | None] = ()  # the stated date of each entry not seen before, in any order
    window: int | None = None  # items in the document; None if there was no document
    turned_over: bool = False  # nothing of the previous document is left
    has_validators: bool = True
    hints: Hints = Hints()  # with no document and none given, the last document's still hold
    fresh_for: int | None = None  # seconds, from Cache-Control max-age or Expires


@dataclass(frozen=True, slots=True)
class Decision:
    wait: int  # seconds
    reason: str
    memory: bytes
    chance: float  # that there will be something new by then


def decide(feed_id: str, memory: bytes | None, sighting: Sighting, settings: Settings, now: datetime) -> Decision:
    """`memory` is the last decision's, or None after the first successful poll."""
    time = int(now.timestamp())
    before = still_true(Memory.unpacked(memory), time, settings.max_interval)
    known = _updated(before, sighting, settings, time)
    outlook = Outlook.of(known)
    bounds = Bounds.of(settings, known.wishes, sighting.fresh_for)
    offset = int(_share(feed_id) * _LARGEST_OFFSET)
    gentleness = 1 if sighting.has_validators else _GENTLER

    if settings.policy == "fixed":
        wanted = Wait(settings.interval, f"fixed: every {spell_duration(settings.interval)}")
    else:
        if settings.policy == "classic":
            jitter = 1 + settings.classic_jitter * (2 * _share(f"{feed_id} {time}") - 1)
            step = "starting" if before is None else "faster after news" if sighting.new else "slower after no news"
            wanted = Wait(known.classic_interval * jitter * gentleness, f"classic: {step}")
        else:
            wanted = forecast.plan(known, outlook, settings.patience * gentleness, bounds, offset)
        if before and sighting.turned_over:
            shorter = min(wanted.seconds, bounds.most, time - before.polled) / 2
            wanted = Wait(shorter, f"{settings.policy}: sooner, as the whole window turned over")
        elif not sighting.has_validators:
            wanted = Wait(wanted.seconds, f"{wanted.reason} (no validators)")

    seconds, reason = bounds.applied(wanted, time, offset)
    wait = int(seconds)
    return Decision(wait, reason[:_LONGEST_REASON], known.packed(), -math.expm1(-outlook.within(time, wait)))


def timing_checksum(settings: Settings) -> int:
    """Of the settings that time polls. When it changes, a poll that is planned already must be planned again."""
    return crc32(repr([getattr(settings, name) for name in TIMING_SETTINGS]).encode())


def weekly_pattern(memory: bytes | None) -> tuple[tuple[float, ...], ...] | None:
    """Entries expected in each UTC hour of each weekday, from Monday."""
    known = Memory.unpacked(memory)
    if not known or not known.recent:
        return None
    outlook = Outlook.of(known)
    return tuple(tuple(sum(outlook.in_hour(24 * day + hour)) for hour in range(24)) for day in range(7))


def mean_gap(memory: bytes | None) -> int | None:
    """The EWMA of the gaps between entries, in seconds."""
    known = Memory.unpacked(memory)
    return known.mean_gap if known else None


def _updated(before: Memory | None, sighting: Sighting, settings: Settings, now: int) -> Memory:
    """Every policy's knowledge is kept up, because the policy may be changed at any time."""
    known = learned(before, sighting.new, now) if before else seeded(sighting.new, now)
    gap = classic.gap_average(known.recent, settings)
    interval = settings.classic_start
    if before:
        interval = classic.next_interval(before.classic_interval, bool(sighting.new), gap, settings)
    restated = sighting.window is not None or sighting.hints != Hints()
    return replace(
        known,
        mean_gap=gap,
        classic_interval=interval,
        window=known.window if sighting.window is None else sighting.window,
        wishes=Wishes.of(sighting.hints) if restated else known.wishes,
    )


def _share(text: str) -> float:
    """From 0 up to 1, and the same in every process."""
    return int.from_bytes(blake2b(text.encode(), digest_size=4).digest()) / 2**32
