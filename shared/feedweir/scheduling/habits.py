"""A publisher's habits: its entries counted by hour, by weekday and by five-minute slot of the hour.

The scheduler divides all time into numbered five-minute cells.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from feedweir.model.time import DAY, HOUR, MINUTE

CELL = 5 * MINUTE
CELLS_AN_HOUR, CELLS_A_DAY, CELLS_A_WEEK = 12, 288, 2016
_MAX_COUNTED = 2000  # Beyond this many entries, the old ones fade.
_FADED = 0.9 * _MAX_COUNTED  # They fade in steps, since the stored counts are too coarse to fade by one entry.
COUNTS = struct.Struct(">43H")
_STEPS = 32  # A stored count has this many steps to one entry.
_ORIGIN = MINUTE - 3 * CELLS_A_DAY * CELL  # Cell 0 ends on a Monday at 00:01 UTC.


def cell_of(time: int) -> int:
    """Return a time's cell. Cells end at :01, :06 and so on, so a poll then finds what was due at a round time."""
    return -((_ORIGIN - time) // CELL)


def end_of(cell: int) -> int:
    return cell * CELL + _ORIGIN


@dataclass(frozen=True, slots=True)
class Shape:
    """Multipliers of a feed's average rate. Each list averages 1."""

    hours: list[float]
    days: list[float]
    slots: list[float]


@dataclass(frozen=True, slots=True, kw_only=True)
class Prior:
    """What is assumed of a feed that has few entries. A weight is the number of entries that it counts for."""

    blur_weight: float  # This is for the guess that neighbouring hours are alike.
    hours_weight: float
    slots: Sequence[float]
    slots_weight: float


@dataclass(frozen=True, slots=True)
class Habits:
    hours: Sequence[float] = (0.0,) * 24
    days: Sequence[float] = (0.0,) * 7
    slots: Sequence[float] = (0.0,) * CELLS_AN_HOUR

    def pack(self) -> bytes:
        return COUNTS.pack(*[round(count * _STEPS) for count in (*self.hours, *self.days, *self.slots)])

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        counts = [count / _STEPS for count in COUNTS.unpack(data)]
        return cls(counts[:24], counts[24:31], counts[31:])

    def with_spread(self, start: int, end: int, entries: float) -> Self:
        """Add entries that appeared some time in (start, end]. They are spread evenly, so our polls leave no trace."""
        last = cell_of(end)
        first = min(cell_of(start) + 1, last)
        return type(self)(
            _spread(self.hours, CELLS_AN_HOUR, first, last, entries),
            _spread(self.days, CELLS_A_DAY, first, last, entries),
            _spread(self.slots, 1, first, last, entries),
        )

    def with_exact(self, times: Sequence[int]) -> Self:
        hours, days, slots = list(self.hours), list(self.days), list(self.slots)
        for cell in map(cell_of, times):
            hours[cell // CELLS_AN_HOUR % 24] += 1
            days[cell // CELLS_A_DAY % 7] += 1
            slots[cell % CELLS_AN_HOUR] += 1
        return type(self)(hours, days, slots)

    def faded(self) -> Self:
        total = max(sum(self.hours), sum(self.days), sum(self.slots))
        if total <= _MAX_COUNTED:
            return self
        return type(self)(*([n * _FADED / total for n in counts] for counts in (self.hours, self.days, self.slots)))

    def shape(self, watched: int, prior: Prior) -> Shape:
        """Turn the counts into multipliers. While entries are few, they are smoothed and kept close to the prior."""
        hours = self.hours
        blur = 0.2 / (1 + sum(hours) / prior.blur_weight)
        blurred = [(1 - 2 * blur) * hours[i] + blur * (hours[i - 1] + hours[i - 23]) for i in range(24)]
        # A first document that covers one afternoon says nothing against mornings, or against other days.
        return Shape(
            _multipliers(blurred, (1.0,) * 24, prior.hours_weight, cycles=watched / DAY),
            _multipliers(self.days, (1.0,) * 7, 6, cycles=watched / (7 * DAY)),
            _multipliers(self.slots, prior.slots, prior.slots_weight, cycles=watched / HOUR),
        )


def _multipliers(counts: Sequence[float], usual: Sequence[float], weight: float, cycles: float) -> list[float]:
    """Blend the counts with the usual multipliers, which count for as much as `weight` entries."""
    total = sum(counts)
    each = min(max(cycles, 0), 1) ** 2 / (total + weight)
    rest, size = 1 - each * total, len(counts)
    return [rest * prior + each * size * count for count, prior in zip(counts, usual, strict=True)]


def _spread(counts: Sequence[float], width: int, first: int, last: int, entries: float) -> list[float]:
    """Share `entries` between the cells `first` to `last`, in a cycle of bins that are `width` cells each."""
    cycle, each = width * len(counts), entries / (last + 1 - first)

    def cells_before(cell: int, index: int) -> int:
        return cell // cycle * width + min(max(cell % cycle - index * width, 0), width)

    return [count + each * (cells_before(last + 1, i) - cells_before(first, i)) for i, count in enumerate(counts)]
