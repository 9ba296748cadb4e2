"""The forecast policy, which times polls to match a feed's forecast.

Each poll has a cost, and so has each minute that an entry waits. The policy plans the next few polls to make the sum
smallest, and keeps to that timetable until a poll finds enough to change the forecast.
"""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from itertools import accumulate, islice, pairwise
from typing import NamedTuple
from zlib import crc32

from feedweir.model.time import DAY, format_duration
from feedweir.scheduling.bounds import Bounds, Wait
from feedweir.scheduling.forecast import Forecast
from feedweir.scheduling.habits import CELL, CELLS_A_WEEK, cell_of, end_of
from feedweir.scheduling.memory import Memory, estimate_rate, telling_news
from feedweir.scheduling.timetable import MAX_STOPS, Timetable

_PRICE = 1.7  # The cost of polling a very busy feed, in cells of delay to an entry.
_FAIRNESS = 3.25  # A feed counts for as much as this many entries a day, besides the entries that it has.
_DORMANT = 180 * DAY  # So long a silence doubles the wait. Two years make it 17 times as long.
_UNTIMED = 2 * DAY  # So long a wait leaves nothing to time.
_SPARE_POLLS = 4  # The last polls of a plan are bent by where it ends, so they are not kept.
_LEEWAY = CELL // 2  # A stop is kept though the least wait would miss it by this much.
_USUAL_WINDOW = 20
_CROWDED = "forecast: before the window fills"


class _GapLimits(NamedTuple):
    """The limits on the cells from one poll to the next. The first poll may come as soon as `earliest`."""

    earliest: int
    shortest: int
    longest: int


def plan(memory: Memory, patience: float, bounds: Bounds, offset: int) -> tuple[Wait, Timetable]:
    """Return the wait before the next poll, and the timetable to remember."""
    now, newest, daily = memory.polled, memory.newest, estimate_rate(memory) * DAY
    silence = now - (memory.since if newest is None else newest)
    # Delay per entry alone would starve quiet feeds. This price makes the sum of that and delay per feed smallest.
    price = _PRICE * (patience * (1 + (silence / _DORMANT) ** 2)) ** 2 * daily / (daily + _FAIRNESS)
    even = math.sqrt(2 * price * CELL * DAY / daily)  # The best wait if entries came evenly.
    if silence >= _DORMANT:  # Its habits are too old to go by.
        return Wait(even, f"forecast: silent for {silence // DAY} days"), memory.timetable

    reason = "forecast: no entry times yet"
    if newest is not None:
        reason = f"forecast: about 1 entry in {format_duration(DAY / daily)}"
    room = (memory.window or _USUAL_WINDOW) / 2  # Entries that may wait without risk of leaving the document.
    if bounds.least >= _UNTIMED or _UNTIMED <= even < DAY * room / daily:
        return Wait(min(even, DAY * room / daily), reason), memory.timetable

    timetable = memory.timetable
    terms = crc32(repr((patience, room, bounds.least // CELL, bounds.most // CELL)).encode()) % 0xFFFF + 1
    due = timetable.first_after(now + min(bounds.least, CELL) // 2) if timetable.terms == terms else None
    if due is None or due < now + bounds.least - _LEEWAY:
        prediction = Forecast.of(memory)
        if bounds.least < CELL:
            expected = prediction.within(now, CELL)
            best, safe = math.sqrt(2 * price / expected), room / expected
            if min(best, safe) < 1:  # The wait is shorter than one cell.
                return Wait(CELL * min(best, safe), reason if best < safe else _CROWDED), Timetable()
        here = cell_of(now + 1) - 1
        earliest = max(cell_of(now + bounds.least - _LEEWAY - offset) - here, 1)
        gaps = _GapLimits(earliest, max(round(bounds.least / CELL), 1), max(bounds.most // CELL, 1))
        news = telling_news(memory)
        totals = _horizon(prediction.after(here), price, gaps, news)
        stops, crowded = _choose_stops(totals, price, room, gaps)
        timetable = Timetable.of(end_of(here) + offset, stops, [totals[stop] for stop in stops], news, terms)
        due, reason = timetable.start + stops[0] * CELL, _CROWDED if crowded else reason
    if CELL < bounds.least <= due - now < bounds.least + _LEEWAY:
        reason += f", raised to {bounds.least_set_by}"
    return Wait(due - now, reason), timetable


def _choose_stops(totals: list[float], price: float, room: float, gaps: _GapLimits) -> tuple[list[int], bool]:
    """Return the cells to poll in, and whether the first had to be sooner so that the window does not fill."""
    stops = _cheapest_stops(totals, price, gaps)
    kept: list[int] = []
    for last, stop in pairwise((0, *(stops[:-_SPARE_POLLS] or stops[:1]))):
        full = max(bisect_left(totals, totals[last] + room), gaps.earliest)
        if full < stop:
            return (kept, False) if kept else ([full], True)
        kept.append(stop)
    return kept, False


def _horizon(cells: Iterator[float], price: float, gaps: _GapLimits, news: float) -> list[float]:
    """Return the entries expected up to the end of each cell that is worth planning for, from the present one."""
    totals = [0.0, *accumulate(islice(cells, gaps.earliest))]
    total, polls, whole = totals[-1], 1.0, 2
    usable = 1  # The polls that will probably be made before the news outdates the plan.
    fewest, most, scale = 1 / gaps.longest, 1 / gaps.shortest, 1 / (2 * price)
    for expected in islice(cells, CELLS_A_WEEK - gaps.earliest):
        total += expected
        totals.append(total)
        worth = math.sqrt(expected * scale)
        polls += most if worth > most else max(fewest, worth)
        if polls >= whole:  # Ending on a whole poll keeps the plan from being stretched to fit.
            if total < news:
                usable = min(whole, MAX_STOPS)
            if whole >= usable + _SPARE_POLLS:
                break
            whole += 1
    return totals


def _cheapest_stops(totals: list[float], price: float, gaps: _GapLimits) -> list[int]:
    """Return the cells of the cheapest schedule that ends with the last of `totals`.

    With S(n) the entries expected up to cell n, the least cost of a schedule that ends with a poll at n is Y(n) = price
    + min over a < n of Y(a) + n (S(n) - S(a)), up to a constant that all schedules share. Each earlier poll a is a line
    in n, and keeping only their lower hull makes the search linear.
    """
    earliest, shortest, longest = gaps
    costs, previous = [0.0] * len(totals), [0] * len(totals)
    hull = deque([0])
    for n in range(earliest, len(totals)):
        new = n - shortest  # A poll in this cell may now come before the one at n.
        if new >= earliest:
            while len(hull) > 1:
                a, b = hull[-2], hull[-1]
                cost, total = costs[b], totals[b]
                if (costs[new] - cost) * (total - totals[a]) > (cost - costs[a]) * (totals[new] - total):
                    break
                hull.pop()
            hull.append(new)
        a = hull[0]
        while len(hull) > 1:
            b = hull[1]
            if n - a <= longest and costs[b] - costs[a] > n * (totals[b] - totals[a]):
                break
            hull.popleft()
            a = b
        costs[n], previous[n] = costs[a] + price + n * (totals[n] - totals[a]), a
    stops = [len(totals) - 1]
    while previous[stops[-1]]:
        stops.append(previous[stops[-1]])
    return stops[::-1]
