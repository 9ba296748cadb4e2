"""Predicts when a feed's entries will appear, from its rate, its habits and its lag."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, pairwise
from typing import Self

from feedweir.model.time import DAY, MINUTE
from feedweir.scheduling.habits import CELL, CELLS_A_DAY, CELLS_A_WEEK, CELLS_AN_HOUR, Habits, Prior, cell_of, end_of
from feedweir.scheduling.memory import Memory, estimate_rate
from feedweir.scheduling.timetable import MAX_STOPS, Timetable

NEWS_DUE = 1.0  # By the time that this many entries are expected, a new one has probably outdated the forecast.
_MONDAY = end_of(-1)
# Publishers favour round times. These are the multipliers of the average feed, in a sample of 91, and a feed is taken
# to have them until its own entries show otherwise. Hours and weekdays differ too much between feeds to be guessed.
_USUAL_SLOTS = (3.4, 0.9, 0.7, 0.9, 0.7, 0.7, 1.2, 0.7, 0.7, 0.8, 0.65, 0.65)
_PRIOR = Prior(blur_weight=30, hours_weight=6, slots=_USUAL_SLOTS, slots_weight=30)


@dataclass(frozen=True, slots=True)
class Forecast:
    """A prediction of how many entries will appear in each five-minute cell of the week."""

    days: list[float]  # The entries expected on each weekday, from Monday.
    cells: list[float]  # The share of a day's entries that appear in each of its cells.
    earlier: list[float]  # The share that appear before each cell.

    @classmethod
    def of(cls, memory: Memory) -> Self:
        shape = Habits.unpack(memory.habits).shape(memory.polled - memory.since, _PRIOR)
        lags = _lag_shares(memory.lag)
        recurring = recurring_times(memory)
        slots = [0.0] * CELLS_AN_HOUR
        unscheduled = (1 - sum(recurring.values())) / CELLS_A_DAY
        for late, share in enumerate(lags):
            slots = [total + unscheduled * share * shape.slots[slot - late] for slot, total in enumerate(slots)]
        cells = [hour * slot for hour in shape.hours for slot in slots]
        for cell, scheduled in recurring.items():
            for late, share in enumerate(lags):
                cells[(cell + late) % CELLS_A_DAY] += scheduled * share
        daily = estimate_rate(memory) * DAY
        return cls([daily * day for day in shape.days], cells, [0.0, *accumulate(cells)])

    def after(self, here: int) -> Iterator[float]:
        """Yield the entries expected in each cell after `here`, without end."""
        today, done = divmod(here + 1, CELLS_A_DAY)
        for day in count(today):
            yield from map(self.days[day % 7].__mul__, self.cells[done:])
            done = 0

    def within(self, now: int, seconds: int) -> float:
        """Return the entries expected in the next so many seconds."""
        return max(self._until(now + seconds) - self._until(now), 0.0)

    def timetable(self, start: int, stops: Sequence[int]) -> Timetable:
        """Note the entries expected by each stop, for as many stops as a timetable holds."""
        before = self._until(start)
        totals: list[float] = []
        for stop in stops[:MAX_STOPS]:
            if stop > CELLS_A_WEEK or (totals and totals[-1] > NEWS_DUE):
                break
            totals.append(max(self._until(start + stop * CELL) - before, 0.0))
        return Timetable(0, start, tuple(stops[: len(totals)]), tuple(totals))

    def _until(self, time: int) -> float:
        days, seconds = divmod(time - _MONDAY, DAY)
        weeks, day = divmod(days, 7)
        cell, rest = divmod(seconds, CELL)
        today = self.earlier[cell] + self.cells[cell] * rest / CELL
        return weeks * sum(self.days) + sum(self.days[:day]) + self.days[day] * today


def _lag_shares(lag: int) -> list[float]:
    """Return the shares of entries that appear in the cell of their date, in the next cell, and so on."""
    if lag <= MINUTE:  # A round time is a minute before the end of its cell.
        return [1.0]
    return [(end - start) / lag for start, end in pairwise((0, *range(MINUTE, lag, CELL), lag))]


def recurring_times(memory: Memory) -> dict[int, float]:
    """Find the cells of the day in which the newest entries recur, and the share of entries that each explains."""
    cells = set(map(cell_of, memory.recent))
    # First-seen times repeat because our polls do.
    weight = max(1 - 2 * memory.doubt, 0) / (len(cells) + 2)
    days = Counter(cell % CELLS_A_DAY for cell in cells)
    return {cell: (times - 1) * weight for cell, times in days.items() if times > 1}
