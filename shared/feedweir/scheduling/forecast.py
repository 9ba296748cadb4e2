"""Predicts when a feed's entries will appear, from its rate, its habits, its lag and its newest entries."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, pairwise
from operator import mul, sub
from typing import NamedTuple, Self

from feedweir.model.time import DAY, HOUR, MINUTE
from feedweir.scheduling.habits import CELL, CELLS_A_DAY, CELLS_AN_HOUR, Habits, end_of, multipliers
from feedweir.scheduling.memory import Memory, estimate_rate
from feedweir.scheduling.recent import cells_of, hazard_ratios, recurring_times

_MONDAY = end_of(-1)
# Publishers favour round times. These are the multipliers of the average feed, in a sample of 91, and a feed is taken
# to have them until its own entries show otherwise. Hours and weekdays differ too much between feeds to be guessed.
_USUAL_SLOTS = (3.4, 0.9, 0.7, 0.9, 0.7, 0.7, 1.2, 0.7, 0.7, 0.8, 0.65, 0.65)
# Each weight is the number of entries that a guess counts for, against those that the feed has had.
_SLOTS_WEIGHT, _HOURS_WEIGHT, _DAYS_WEIGHT = 4, 6, 8
_BLUR_WEIGHT = 50  # The guess is that neighbouring hours are alike.
_SHARP_WEIGHT = 5  # The guess is that entries come on the hour as often at one time of day as at another.


class Forecast(NamedTuple):
    """A prediction of how many entries will appear in each five-minute cell of the week."""

    days: list[float]  # The entries expected on each weekday, from Monday.
    cells: list[float]  # The share of a day's entries that appear in each of its cells.
    recent: list[int]  # The cells in which the newest entries appeared.

    @classmethod
    def of(cls, memory: Memory) -> Self:
        habits, watched = Habits.unpack(memory.habits), memory.polled - memory.since
        recent = cells_of(memory.recent)
        cells = _daily_shares(habits, watched, recurring_times(recent, memory.doubt), _lag_shares(memory.lag))
        daily = estimate_rate(memory) * DAY
        days = [daily * day for day in multipliers(habits.days, _DAYS_WEIGHT, cycles=watched / (7 * DAY))]
        return cls(days, cells, recent)

    def after(self, here: int) -> Iterator[float]:
        """Yield the entries expected in each cell after `here`, without end, for as long as no new one is found."""
        today, done = divmod(here + 1, CELLS_A_DAY)
        days = (map(self.days[day % 7].__mul__, self.cells[done if day == today else 0 :]) for day in count(today))
        return map(mul, chain.from_iterable(days), hazard_ratios(self.recent, here))

    def within(self, now: int, seconds: int) -> float:
        """Return the entries expected in the next so many seconds, whenever the last one came."""
        return max(self._until(now + seconds) - self._until(now), 0.0)

    def totals(self, start: int, stops: Sequence[int]) -> Iterator[float]:
        """Yield the entries expected from the start to each stop."""
        before = self._until(start)
        return (max(self._until(start + stop * CELL) - before, 0.0) for stop in stops)

    def _until(self, time: int) -> float:
        days, seconds = divmod(time - _MONDAY, DAY)
        weeks, day = divmod(days, 7)
        cell, rest = divmod(seconds, CELL)
        today = sum(self.cells[:cell]) + self.cells[cell] * rest / CELL
        return weeks * sum(self.days) + sum(self.days[:day]) + self.days[day] * today


def _daily_shares(habits: Habits, watched: int, recurring: dict[int, float], lags: list[float]) -> list[float]:
    """Return the share of a day's entries that appear in each of its cells."""
    unexplained = (1 - sum(recurring.values())) / 24
    hours = [unexplained * hour for hour in multipliers(_blurred(habits.hours), _HOURS_WEIGHT, cycles=watched / DAY)]
    on_the_hour, *later = multipliers(habits.slots, _SLOTS_WEIGHT, cycles=watched / HOUR, usual=_USUAL_SLOTS)
    # A publisher may schedule its morning's entries, and send the afternoon's as they are written.
    sharp_shares = habits.sharp_shares(on_the_hour / CELLS_AN_HOUR, _SHARP_WEIGHT, cycles=watched / DAY)
    sharp = list(map(mul, hours, sharp_shares))
    dated, slots = [0.0, *later], [0.0] * CELLS_AN_HOUR
    for late, share in enumerate(lags):
        each = share / sum(later)
        slots = [total + each * dated[slot - late] for slot, total in enumerate(slots)]
    cells = [rest * slot for rest in map(sub, hours, sharp) for slot in slots]
    exact = [*zip(range(0, CELLS_A_DAY, CELLS_AN_HOUR), sharp, strict=True), *recurring.items()]
    for late, share in enumerate(lags):
        for cell, entries in exact:
            cells[(cell + late) % CELLS_A_DAY] += entries * share
    return cells


def _blurred(hours: Sequence[float]) -> list[float]:
    """Share each hour's entries with the two hours on either side of it, less so as they grow many."""
    blur = _BLUR_WEIGHT / (_BLUR_WEIGHT + sum(hours))
    near, far = blur * 2 / 9, blur / 9
    own = 1 - 2 * (near + far)
    return [
        own * hours[i] + near * (hours[i - 1] + hours[i - 23]) + far * (hours[i - 2] + hours[i - 22]) for i in range(24)
    ]


def _lag_shares(lag: int) -> list[float]:
    """Return the shares of entries that appear in the cell of their date, in the next cell, and so on."""
    if lag <= MINUTE:  # A round time is a minute before the end of its cell.
        return [1.0]
    return [(end - start) / lag for start, end in pairwise((0, *range(MINUTE, lag, CELL), lag))]
