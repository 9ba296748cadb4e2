"""A publisher's habits: its entries counted by hour, by weekday and by five-minute slot of the hour.

The scheduler divides all time into numbered five-minute cells.
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple, Self

from feedweir.model.time import MINUTE

CELL = 5 * MINUTE
CELLS_AN_HOUR, CELLS_A_DAY, CELLS_A_WEEK = 12, 288, 2016
_MAX_COUNTED = 2000  # Beyond this many entries, the old ones fade.
_FADED = 0.9 * _MAX_COUNTED  # They fade in steps, since the stored counts are too coarse to fade by one entry.
_COUNTS = struct.Struct(">43H")
_STEPS = 32  # A stored count has this many steps to one entry.
_MAX_SHARP = 0xFF  # These counts are whole, and take a byte each.
_ORIGIN = MINUTE - 3 * CELLS_A_DAY * CELL  # Cell 0 ends on a Monday at 00:01 UTC.


def cell_of(time: int) -> int:
    """Return a time's cell. Cells end at :01, :06 and so on, so a poll then finds what was due at a round time."""
    return -((_ORIGIN - time) // CELL)


def end_of(cell: int) -> int:
    return cell * CELL + _ORIGIN


class Habits(NamedTuple):
    hours: Sequence[float] = (0.0,) * 24
    days: Sequence[float] = (0.0,) * 7
    slots: Sequence[float] = (0.0,) * CELLS_AN_HOUR
    sharp: bytes = bytes(24)  # Of each hour's entries, those known to have come in its first slot, or on the hour.

    def pack(self) -> bytes:
        return _COUNTS.pack(*[round(count * _STEPS) for count in (*self.hours, *self.days, *self.slots)]) + self.sharp

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        counts = [count / _STEPS for count in _COUNTS.unpack_from(data)]
        return cls(counts[:24], counts[24:31], counts[31:], data[_COUNTS.size :])

    def with_spread(self, start: int, end: int, entries: float) -> Self:
        """Add entries that appeared some time in (start, end]. They are spread evenly, so our polls leave no trace."""
        last = cell_of(end)
        first = min(cell_of(start) + 1, last)
        return type(self)(
            _spread(self.hours, CELLS_AN_HOUR, first, last, entries),
            _spread(self.days, CELLS_A_DAY, first, last, entries),
            _spread(self.slots, 1, first, last, entries),
            self.sharp,
        )

    def with_exact(self, times: Sequence[int]) -> Self:
        hours, days, slots, sharp = list(self.hours), list(self.days), list(self.slots), bytearray(self.sharp)
        for cell in map(cell_of, times):
            hour, slot = divmod(cell % CELLS_A_DAY, CELLS_AN_HOUR)
            hours[hour] += 1
            days[cell // CELLS_A_DAY % 7] += 1
            slots[slot] += 1
            if slot == 0 and sharp[hour] < _MAX_SHARP:
                sharp[hour] += 1
        return type(self)(hours, days, slots, bytes(sharp))

    def faded(self) -> Self:
        total = max(sum(self.hours), sum(self.days), sum(self.slots))
        if total <= _MAX_COUNTED:
            return self
        hours, days, slots, sharp = ([n * _FADED / total for n in counts] for counts in self)
        # Rounding alone would keep a small count for ever.
        return type(self)(hours, days, slots, bytes(map(min, map(round, sharp), map(int, hours))))

    def sharp_shares(self, usual: float, weight: float, cycles: float) -> list[float]:
        """Return the share of each hour's entries that come on the hour. `usual` counts for `weight` entries."""
        # Those whose hour was not noted, as for want of a date, are shared out like all other entries.
        unplaced = max(self.slots[0] - sum(self.sharp), 0) / max(sum(self.hours), 1)
        trust, shares = _trust(cycles), []
        for sharp, entries in zip(self.sharp, self.hours, strict=True):
            counted = sharp + unplaced * entries
            surplus = (min(entries, counted)) - usual * entries
            shares.append(usual + trust * surplus / (entries + weight))
        return shares


def multipliers(counts: Sequence[float], weight: float, cycles: float, usual: Sequence[float] = ()) -> list[float]:
    """Turn counts into multipliers of the average rate. The usual ones, or else ones, count for `weight` entries."""
    total = sum(counts)
    each = _trust(cycles) / (total + weight)
    rest, size = 1 - each * total, len(counts)
    if not usual:
        return [rest + each * size * count for count in counts]
    return [rest * prior + each * size * count for count, prior in zip(counts, usual, strict=True)]


def _trust(cycles: float) -> float:
    """Return how far counts are believed, when each of their bins has been watched so many times.

    A first document that covers one afternoon says nothing against mornings, or against other days.
    """
    return min(max(cycles, 0), 1) ** 2


def _spread(counts: Sequence[float], width: int, first: int, last: int, entries: float) -> list[float]:
    """Share `entries` between the cells `first` to `last`, in a cycle of bins that are `width` cells each."""
    cycle, each = width * len(counts), entries / (last + 1 - first)

    def cells_before(cell: int, index: int) -> int:
        return cell // cycle * width + min(max(cell % cycle - index * width, 0), width)

    return [count + each * (cells_before(last + 1, i) - cells_before(first, i)) for i, count in enumerate(counts)]
