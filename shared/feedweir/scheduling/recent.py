"""The times of a feed's newest entries: how they are stored, and what they say about the next."""

import math
import struct
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise, repeat

from feedweir.scheduling.habits import CELLS_A_DAY, CELLS_AN_HOUR, cell_of

_MAX_KEPT = 21  # This many entries have 20 gaps.
_HEAD = struct.Struct(">IB")  # The newest time, and the bytes that each gap before it takes.
# The ages of the newest entry, in hours, that end the same day, the next day and the next few days. They fall between
# whole days, so that a daily entry which is a little early or late stays in its period.
_PERIODS = (16, 40, 100)
_PERIOD_WEIGHT = 2  # The guess that a period is like any other counts for this many entries.


def pack_times(times: Sequence[int]) -> bytes:
    """Pack the newest of some ascending times. Their gaps take less room than they do."""
    if not times:
        return b""
    gaps = [later - earlier for earlier, later in pairwise(times[-_MAX_KEPT:])]
    width = math.ceil(max([1, *gaps]).bit_length() / 8)
    return _HEAD.pack(times[-1], width) + b"".join([gap.to_bytes(width) for gap in gaps])


def unpack_times(data: bytes) -> list[int]:
    if not data:
        return []
    newest, width = _HEAD.unpack_from(data)
    gaps = [int.from_bytes(data[at : at + width]) for at in range(_HEAD.size, len(data), width)]
    return list(accumulate(gaps, initial=newest - sum(gaps)))


def newest_time(data: bytes) -> int:
    newest: int = _HEAD.unpack_from(data)[0]
    return newest


def are_packed_times(data: bytes) -> bool:
    if len(data) < _HEAD.size:
        return not data
    width = data[_HEAD.size - 1]
    return width > 0 and (len(data) - _HEAD.size) % width == 0


def cells_of(times: Sequence[int]) -> list[int]:
    """Return the cells that had entries, ascending. Entries that came together are one piece of evidence."""
    return sorted(set(map(cell_of, times)))


def recurring_times(cells: Sequence[int], doubt: float) -> dict[int, float]:
    """Find the cells of the day in which entries recur, and the share of entries that each explains."""
    # First-seen times repeat because our polls do.
    weight = max(1 - 2 * doubt, 0) / (len(cells) + 2)
    days = Counter([cell % CELLS_A_DAY for cell in cells])
    return {cell: (times - 1) * weight for cell, times in days.items() if times > 1}


def hazard_ratios(cells: Sequence[int], here: int) -> Iterator[float]:
    """Yield a multiplier of the feed's rate for each cell after `here`, by how old its newest entry will then be.

    Some publishers rest after an entry, and others go on to write more. Each period's ratio is the gaps that ended in
    it, over those that would have if entries came at random.
    """
    gaps = sorted([later - earlier for earlier, later in pairwise(cells)])
    if not gaps:
        return repeat(1.0)
    rate, age = len(gaps) / sum(gaps), here - cells[-1]
    periods = []
    ended_before = waited_before = 0
    for hours in _PERIODS:
        end = hours * CELLS_AN_HOUR
        ended = bisect_right(gaps, end)
        waited = sum(gaps[:ended]) + end * (len(gaps) - ended)
        ratio = (ended - ended_before + _PERIOD_WEIGHT) / (rate * (waited - waited_before) + _PERIOD_WEIGHT)
        periods.append(repeat(ratio, max(end - age, 0)))
        ended_before, waited_before, age = ended, waited, max(end, age)
    return chain(*periods, repeat(1.0))
