"""What the scheduler knows of a feed, and how it learns that from entries' dates, which may be wrong."""

import math
import struct
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Self

from feedweir.model.time import DAY, HOUR, MINUTE
from feedweir.scheduling.bounds import PollHints
from feedweir.scheduling.habits import CELL, COUNTS, Habits
from feedweir.scheduling.timetable import Timetable

VERSION = 2
_MAX_RECENT = 21  # This many entries have 20 gaps.
_HEAD = struct.Struct(">BIIfHfIBHI")
_LAG = struct.Struct(">H")
_COUNTS_END = _HEAD.size + COUNTS.size
_NEW_IN_VERSION_2 = _LAG.pack(0) + Timetable().pack()  # These follow the counts.
_NO_GAP = 0xFFFF_FFFF
RATE_MEMORY = 14 * DAY
_FORGOTTEN = 6 * RATE_MEMORY
_EARLIEST = 20 * 365 * DAY  # A date near the epoch is a publisher's null.
_MAX_FIRST_DATES = 500
_LATE = 30 * MINUTE  # Caches and site builds keep an entry out of its feed for a while.
_LAG_KEPT = 0.97  # The share of the lag that is left after an entry has come sooner.
_JUST_NOW = 5  # Seconds; a feed that is built on request may date entries by the request.
_ARCHIVE_AGE = 2 * DAY
_BATCH = 3  # This many entries in one second were imported or restamped, not published.


class Memory(NamedTuple):
    """The scheduler's state for one feed, which packs into at most 250 bytes. Times are epoch seconds."""

    since: int  # The start of what has been watched, or seen in the first document.
    polled: int
    entries: float = 0.0  # The entries since then, with older ones counting for less.
    window: int = 0
    classic_interval: float = 0.0
    mean_gap: int | None = None
    doubt: float = 0.0  # The recent share of entries whose date could not be believed.
    hints: PollHints = PollHints()
    habits: bytes = Habits().pack()  # They stay packed, because most polls do not look at them.
    lag: int = 0  # Entries appear in the feed up to this many seconds after their dates.
    timetable: Timetable = Timetable()
    recent: tuple[int, ...] = ()  # When the newest entries appeared, ascending.

    def pack(self) -> bytes:
        head = _HEAD.pack(
            VERSION,
            self.since,
            self.polled,
            self.entries,
            min(self.window, 0xFFFF),
            self.classic_interval,
            _NO_GAP if self.mean_gap is None else self.mean_gap,
            round(self.doubt * 0xFF),
            self.hints.ttl_minutes,
            self.hints.skipped_days << 24 | self.hints.skipped_hours,
        )
        recent = struct.pack(f">{len(self.recent)}I", *self.recent)
        return head + self.habits + _LAG.pack(self.lag) + self.timetable.pack() + recent

    @classmethod
    def unpack(cls, data: bytes | None) -> Self | None:
        """Decode the stored bytes. A later release's give None, as learning afresh is better than not polling."""
        if not data or data[0] not in (1, VERSION) or len(data) < _COUNTS_END:
            return None
        tail = data[_COUNTS_END:] if data[0] == VERSION else _NEW_IN_VERSION_2 + data[_COUNTS_END:]
        try:
            _, since, polled, entries, window, interval, gap, doubt, ttl, skipped = _HEAD.unpack_from(data)
            timetable, times = Timetable.unpack(tail[_LAG.size :])
            recent = struct.unpack(f">{min(len(times) // 4, _MAX_RECENT)}I", times)
        except (struct.error, IndexError):
            return None
        return cls(
            since=since,
            polled=polled,
            entries=entries,
            window=window,
            classic_interval=interval,
            mean_gap=None if gap == _NO_GAP else gap,
            doubt=doubt / 0xFF,
            hints=PollHints(ttl, skipped & 0xFF_FFFF, skipped >> 24),
            habits=data[_HEAD.size : _COUNTS_END],
            lag=_LAG.unpack_from(tail)[0],
            timetable=timetable,
            recent=recent,
        )


def seed_memory(dates: Sequence[datetime | None], now: int) -> Memory:
    """Build a feed's memory from the dates in its first document."""
    stated = [int(date.timestamp()) for date in dates if date]
    past = sorted(time for time in stated if _EARLIEST < time < now - _JUST_NOW)[-_MAX_FIRST_DATES:]
    if len(past) >= _BATCH and past[-1] - past[0] < MINUTE:
        past = []
    times: list[int] = []
    exact: list[int] = []
    weekdays: Counter[int] = Counter()
    for time, count in Counter(past).items():
        if time % DAY == 0:  # It is a date without a time.
            times += _spread_evenly(time, min(time + DAY, now), count)
            weekdays[time % (7 * DAY)] += count
        else:
            exact += [time] * (count if count < _BATCH else 1)
    habits = Habits().with_exact(exact)
    for midnight, count in weekdays.items():
        habits = habits.with_spread(midnight - CELL, midnight + DAY - CELL, count)
    times = sorted(times + exact)
    return Memory(
        since=times[0] if times else now,
        polled=now,
        entries=_weight(times, now),
        doubt=1 - len(exact) / len(times) if times else 0.0,
        habits=habits.pack(),
        recent=tuple(times[-_MAX_RECENT:]),
    )


def drop_clock_errors(memory: Memory | None, now: int, longest_wait: float) -> Memory | None:
    """Drop what a wrong clock taught. Return None after a jump so long that the feed's rate has been forgotten."""
    if memory is None or not -RATE_MEMORY < now - memory.polled < longest_wait + _FORGOTTEN:
        return None
    if memory.polled <= now:
        return memory
    recent = tuple(time for time in memory.recent if time <= now)
    return memory._replace(since=min(memory.since, now), recent=recent, timetable=Timetable())


def learn_from_poll(memory: Memory, dates: Sequence[datetime | None], now: int) -> Memory:
    """Add a later poll to the memory. Whatever its date says, a new entry appeared after the poll before."""
    before = min(memory.polled, now)
    entries = memory.entries * math.exp((before - now) / RATE_MEMORY)
    if not dates:
        return memory._replace(polled=now, entries=entries)
    stated = [int(date.timestamp()) for date in dates if date]
    exact = [time for time in stated if before - _LATE < time < now - _JUST_NOW and time % DAY]
    archived = sum(_EARLIEST < time < before - _ARCHIVE_AGE for time in stated)
    count = len(dates) - max(archived - _BATCH, 0)  # A republished archive is no sign of a busy publisher.
    doubt = memory.doubt + (1 - len(exact) / count - memory.doubt) * (1 - 0.9 ** min(count, 3))
    if doubt > 0.5:  # Dates in the wrong zone look right now and then, by chance.
        exact = []
    habits = Habits.unpack(memory.habits).with_exact(exact)
    if vague := count - len(exact):
        habits = habits.with_spread(before, now, vague)
    times = exact + _spread_evenly(before, now, vague)
    return memory._replace(
        polled=now,
        entries=entries + _weight(times, now),
        doubt=doubt,
        habits=habits.faded().pack(),
        lag=_learn_lag(memory.lag, exact, before, now),
        timetable=Timetable(),
        recent=tuple(sorted((*memory.recent, *times))[-_MAX_RECENT:]),
    )


def estimate_rate(memory: Memory) -> float:
    """Estimate the feed's entries a second. Before there is evidence it is one a day."""
    watched = -RATE_MEMORY * math.expm1(min(memory.since - memory.polled, 0) / RATE_MEMORY)
    return (memory.entries + 0.5) / (watched + 12 * HOUR / (1 + (memory.entries / 4) ** 3))


def _learn_lag(lag: int, dates: Sequence[int], before: int, now: int) -> int:
    """Raise the lag if the poll before missed an entry that was dated by then, and lower it if one came sooner."""
    if not dates:
        return lag
    if min(dates) < before:  # It rises only half way, as one late entry may be an accident.
        return max(lag, (lag + before - min(dates) + CELL) // 2)
    # Polls are timed by the lag, so one a cell later must lower it too, or it would never be put to the test again.
    return int(lag * _LAG_KEPT) if now - max(dates) < lag + CELL else lag


def _spread_evenly(start: int, end: int, count: int) -> list[int]:
    return [start + (end - start) * (2 * i + 1) // (2 * count) for i in range(count)]


def _weight(times: Sequence[int], now: int) -> float:
    return sum(math.exp((time - now) / RATE_MEMORY) for time in times)
