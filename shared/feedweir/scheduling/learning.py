"""What a poll teaches about when entries appear, given that their dates may lie."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from feedweir.model.time import DAY, HOUR, MINUTE
from feedweir.scheduling.habits import CELL, Habits
from feedweir.scheduling.memory import MOST_RECENT, Memory

RATE_MEMORY = 14 * DAY
_FORGOTTEN = 6 * RATE_MEMORY
_EARLIEST = 20 * 365 * DAY  # a date near the epoch is a publisher's null
_MOST_SEEDS = 500
_LATE = 30 * MINUTE  # caches and site builds keep an entry out of its feed for a while
_JUST_NOW = 5  # seconds; a feed that is built on request may date entries by the request
_ARCHIVE_AGE = 2 * DAY
_BATCH = 3  # so many entries on one second were imported or restamped, not published


def seeded(dates: Sequence[datetime | None], now: int) -> Memory:
    """From the first document."""
    stated = [int(date.timestamp()) for date in dates if date]
    past = sorted(time for time in stated if _EARLIEST < time < now - _JUST_NOW)[-_MOST_SEEDS:]
    if len(past) >= _BATCH and past[-1] - past[0] < MINUTE:
        past = []
    times: list[int] = []
    exact: list[int] = []
    weekdays: Counter[int] = Counter()
    for time, count in Counter(past).items():
        if time % DAY == 0:  # a date without a time
            times += _evenly(time, min(time + DAY, now), count)
            weekdays[time % (7 * DAY)] += count
        else:
            exact += [time] * (count if count < _BATCH else 1)
    habits = Habits().adding_exact(exact)
    for midnight, count in weekdays.items():
        habits = habits.adding(midnight - CELL, midnight + DAY - CELL, count)
    times = sorted(times + exact)
    return Memory(
        since=times[0] if times else now,
        polled=now,
        entries=_weight(times, now),
        doubt=1 - len(exact) / len(times) if times else 0.0,
        habits=habits,
        recent=tuple(times[-MOST_RECENT:]),
    )


def still_true(memory: Memory | None, now: int, longest_wait: float) -> Memory | None:
    """Without what a wrong clock taught it. None after a jump so long that the feed's rate has been forgotten."""
    if memory is None or not -RATE_MEMORY < now - memory.polled < longest_wait + _FORGOTTEN:
        return None
    if memory.polled <= now:
        return memory
    return replace(memory, since=min(memory.since, now), recent=tuple(time for time in memory.recent if time <= now))


def learned(memory: Memory, dates: Sequence[datetime | None], now: int) -> Memory:
    """From a later poll. Whatever its date says, a new entry appeared after the poll before."""
    before = min(memory.polled, now)
    entries = memory.entries * math.exp((before - now) / RATE_MEMORY)
    if not dates:
        return replace(memory, polled=now, entries=entries)
    stated = [int(date.timestamp()) for date in dates if date]
    exact = [time for time in stated if before - _LATE < time < now - _JUST_NOW and time % DAY]
    archived = sum(_EARLIEST < time < before - _ARCHIVE_AGE for time in stated)
    count = len(dates) - max(archived - _BATCH, 0)  # a republished archive is no sign of a busy publisher
    doubt = memory.doubt + (1 - len(exact) / count - memory.doubt) * (1 - 0.9 ** min(count, 3))
    if doubt > 0.5:  # dates in the wrong zone look right now and then, by chance
        exact = []
    # An entry that was held back is counted where a poll could first have found it.
    habits = memory.habits.adding_exact([max(time, before + 1) for time in exact])
    if vague := count - len(exact):
        habits = habits.adding(before, now, vague)
    times = exact + _evenly(before, now, vague)
    return replace(
        memory,
        polled=now,
        entries=entries + _weight(times, now),
        doubt=doubt,
        habits=habits.faded(),
        recent=tuple(sorted((*memory.recent, *times))[-MOST_RECENT:]),
    )


def rate(memory: Memory) -> float:
    """Entries a second. Before there is evidence it is one a day."""
    watched = -RATE_MEMORY * math.expm1(min(memory.since - memory.polled, 0) / RATE_MEMORY)
    return (memory.entries + 0.5) / (watched + 12 * HOUR / (1 + (memory.entries / 4) ** 3))


def _evenly(start: int, end: int, count: int) -> list[int]:
    return [start + (end - start) * (2 * i + 1) // (2 * count) for i in range(count)]


def _weight(times: Sequence[int], now: int) -> float:
    return sum(math.exp((time - now) / RATE_MEMORY) for time in times)
