"""What is kept of a forecast, so that a poll which learns nothing need not make another."""

import struct
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from feedweir.scheduling.habits import CELL, CELLS_A_WEEK

MAX_STOPS = 10
_LAYOUTS = [struct.Struct(f">BHI{count}H{count}e") for count in range(MAX_STOPS + 1)]
_MAX_EXPECTED = 60_000  # A half-precision float holds no more.


class Timetable(NamedTuple):
    """The times of the next few polls, called stops, and the entries that are expected by each."""

    terms: int = 0  # A checksum of what the forecast policy planned the stops for, or 0 if it did not plan them.
    start: int = 0
    stops: tuple[int, ...] = ()  # Cells after the start, ascending.
    totals: tuple[float, ...] = ()  # The entries expected from the start to each stop.

    @classmethod
    def of(cls, start: int, stops: Sequence[int], totals: Iterable[float], news: float, terms: int = 0) -> Self:
        """Keep as many stops as a timetable holds, or fewer if the `news` that will outdate it is due by then."""
        kept: list[float] = []
        for stop, total in zip(stops[:MAX_STOPS], totals, strict=False):
            if stop > CELLS_A_WEEK:
                break
            kept.append(min(_MAX_EXPECTED, total))
            if total > news:
                break
        return cls(terms, start, tuple(stops[: len(kept)]), tuple(kept))

    def pack(self) -> bytes:
        count = len(self.stops)
        return _LAYOUTS[count].pack(count, self.terms, self.start, *self.stops, *self.totals)

    @classmethod
    def unpack(cls, data: bytes) -> tuple[Self, bytes]:
        """Decode the timetable that `data` begins with, and return the bytes after it too."""
        count = data[0]
        layout = _LAYOUTS[count]
        fields = layout.unpack_from(data)
        return cls(fields[1], fields[2], fields[3 : 3 + count], fields[3 + count :]), data[layout.size :]

    def first_after(self, time: int) -> int | None:
        """Return the time of the first stop after `time`."""
        index = bisect_right(self.stops, (time - self.start) / CELL)
        return self.start + self.stops[index] * CELL if index < len(self.stops) else None

    def reaches(self, time: int) -> bool:
        # Half a cell is allowed, because a poll that comes a little late pushes the next past its stop.
        return bool(self.stops) and time <= self.start + self.stops[-1] * CELL + CELL // 2

    def within(self, now: int, seconds: int) -> float:
        """Return the entries expected in the next so many seconds, taking them to come evenly between stops."""
        return self._until(now + seconds) - self._until(now)

    def _until(self, time: int) -> float:
        cells = max(time - self.start, 0) / CELL
        index = bisect_right(self.stops, cells)
        if index == len(self.stops):
            return self.totals[-1]
        stop, total = (self.stops[index - 1], self.totals[index - 1]) if index else (0, 0.0)
        return total + (self.totals[index] - total) * (cells - stop) / (self.stops[index] - stop)
