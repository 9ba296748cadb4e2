"""A feed's weekly pattern, as users are shown it.

It describes the one feed, so it assumes nothing from other publishers, and tuning the forecast does not move it.
"""

from feedweir.model.time import DAY, HOUR
from feedweir.scheduling.habits import CELLS_AN_HOUR, Habits, multipliers
from feedweir.scheduling.memory import Memory, estimate_rate
from feedweir.scheduling.recent import cells_of, recurring_times

# The guess that all are alike counts for this many entries. For the blur, the guess is that neighbouring hours are.
_HOURS_WEIGHT, _DAYS_WEIGHT, _SLOTS_WEIGHT, _BLUR_WEIGHT = 8, 6, 12, 100


def weekly_pattern(memory: bytes | None) -> tuple[tuple[float, ...], ...] | None:
    """Return the entries expected in each UTC hour of each day from Monday, or None before any has been seen."""
    known = Memory.unpack(memory)
    if not known or not known.recent:
        return None
    habits, watched = Habits.unpack(known.habits), known.polled - known.since
    days = multipliers(habits.days, _DAYS_WEIGHT, cycles=watched / (7 * DAY))
    slots = multipliers(habits.slots, _SLOTS_WEIGHT, cycles=watched / HOUR)
    recurring = recurring_times(cells_of(known.recent), known.doubt)
    hours = [(1 - sum(recurring.values())) * hour for hour in _hour_multipliers(habits, watched)]
    for cell, share in recurring.items():
        # The slots know whether entries tend to turn up a little after their dates, and so in the next hour.
        odds = [slots[(cell + late) % CELLS_AN_HOUR] / 2**late for late in range(3)]
        for late, each in enumerate(odds):
            hours[(cell + late) // CELLS_AN_HOUR % 24] += 24 * share * each / sum(odds)
    hourly = estimate_rate(known) * HOUR
    return tuple(tuple([hourly * day * hour for hour in hours]) for day in days)


def _hour_multipliers(habits: Habits, watched: int) -> list[float]:
    hours = habits.hours
    blur = 0.2 / (1 + sum(hours) / _BLUR_WEIGHT)
    blurred = [(1 - 2 * blur) * hours[i] + blur * (hours[i - 1] + hours[i - 23]) for i in range(24)]
    return multipliers(blurred, _HOURS_WEIGHT, cycles=watched / DAY)
