"""A feed's weekly pattern, as users are shown it.

It describes the one feed, so it assumes nothing from other publishers, and tuning the forecast does not move it.
"""

from feedweir.model.time import HOUR
from feedweir.scheduling.forecast import recurring_times
from feedweir.scheduling.habits import CELLS_AN_HOUR, Habits, Prior
from feedweir.scheduling.memory import Memory, estimate_rate

_FLAT = Prior(blur_weight=100, hours_weight=8, slots=(1.0,) * CELLS_AN_HOUR, slots_weight=12)


def weekly_pattern(memory: bytes | None) -> tuple[tuple[float, ...], ...] | None:
    """Return the entries expected in each UTC hour of each day from Monday, or None before any has been seen."""
    known = Memory.unpack(memory)
    if not known or not known.recent:
        return None
    shape = Habits.unpack(known.habits).shape(known.polled - known.since, _FLAT)
    recurring = recurring_times(known)
    hours = [(1 - sum(recurring.values())) * hour for hour in shape.hours]
    for cell, share in recurring.items():
        # The slots know whether entries tend to turn up a little after their dates, and so in the next hour.
        odds = [shape.slots[(cell + late) % CELLS_AN_HOUR] / 2**late for late in range(3)]
        for late, each in enumerate(odds):
            hours[(cell + late) // CELLS_AN_HOUR % 24] += 24 * share * each / sum(odds)
    hourly = estimate_rate(known) * HOUR
    return tuple(tuple([hourly * day * hour for hour in hours]) for day in shape.days)
