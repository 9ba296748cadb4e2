"""What the scheduler knows of a feed, and how it learns that from entries' dates, which may be wrong."""

import math
import struct
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple, Self

from feedweir.model.time import DAY, HOUR, MINUTE
from feedweir.scheduling.bounds import PollHints
from feedweir.scheduling.habits import CELL, Habits
from feedweir.scheduling.recent import are_packed_times, newest_time, pack_times, unpack_times
from feedweir.scheduling.timetable import Timetable

VERSION = 3
_HEAD = struct.Struct(">BIIfHfIBHI")
_LAG = struct.Struct(">H")
_HABITS_END = _HEAD.size + len(Habits().pack())
_NO_GAP = 0xFFFF_FFFF
RATE_MEMORY = 14 * DAY
_FORGOTTEN = 6 * RATE_MEMORY
_EARLIEST = 20 * 365 * DAY  # A date near the epoch is a publisher's null.
_MAX_FIRST_DATES = 500
_LATE = 30 * MINUTE  # Caches and site builds keep an entry out of its feed for a while.
_LAG_KEPT = 0.97  # The share of the lag that is left after an entry has come sooner.
_TELLING_SHARE = 0.01  # A poll must add this share to the entries that are remembered to change the forecast.
_JUST_NOW = 5  # Seconds; a feed that is built on request may date entries by the request.
_ARCHIVE_AGE = 2 * DAY
_BATCH = 3  # This many entries in one second were imported or restamped, not published.


class Memory(NamedTuple):
    """The scheduler's state for one feed, which packs into about 250 bytes. Times are epoch seconds."""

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
    packed_recent: bytes = b""

    @property
    def recent(self) -> list[int]:
        """When the newest entries appeared, ascending."""
        return unpack_times(self.packed_recent)

    @property
    def newest(self) -> int | None:
        return newest_time(self.packed_recent) if self.packed_recent else None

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
        return head + self.habits + _LAG.pack(self.lag) + self.timetable.pack() + self.packed_recent

    @classmethod
    def unpack(cls, data: bytes | None) -> Self | None:
        """Decode the stored bytes. A later release's give None, as learning afresh is better than not polling."""
        if not data or not 1 <= data[0] <= VERSION:
            return None
        try:
            data = data if data[0] == VERSION else _upgrade(data)
            _, since, polled, entries, window, interval, gap, doubt, ttl, skipped = _HEAD.unpack_from(data)
            timetable, recent = Timetable.unpack(data[_HABITS_END + _LAG.size :])
        except (struct.error, IndexError):
            return None
        if not are_packed_times(recent):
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
            habits=data[_HEAD.size : _HABITS_END],
            lag=_LAG.unpack_from(data, _HABITS_END)[0],
            timetable=timetable,
            packed_recent=recent,
        )


def _upgrade(data: bytes) -> bytes:
    """Lay out an earlier version as the present one. Both had no `sharp` counts, and kept each recent time whole."""
    sharp = Habits().sharp
    counts_end = _HABITS_END - len(sharp)
    tail = data[counts_end:]
    if data[0] == 1:
        tail = _LAG.pack(0) + Timetable().pack() + tail
    timetable, times = Timetable.unpack(tail[_LAG.size :])
    recent = pack_times(sorted(struct.unpack(f">{len(times) // 4}I", times)))
    return data[:counts_end] + sharp + tail[: _LAG.size] + timetable.pack() + recent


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
        packed_recent=pack_times(times),
    )


def drop_clock_errors(memory: Memory | None, now: int, longest_wait: float) -> Memory | None:
    """Drop what a wrong clock taught. Return None after a jump so long that the feed's rate has been forgotten."""
    if memory is None or not -RATE_MEMORY < now - memory.polled < longest_wait + _FORGOTTEN:
        return None
    if memory.polled <= now:
        return memory
    recent = pack_times([time for time in memory.recent if time <= now])
    return memory._replace(since=min(memory.since, now), mean_gap=None, packed_recent=recent, timetable=Timetable())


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
    lag = _learn_lag(memory.lag, exact, before, now)
    outdated = count >= telling_news(memory) or lag > memory.lag
    return memory._replace(
        polled=now,
        entries=entries + _weight(times, now),
        doubt=doubt,
        habits=habits.faded().pack(),
        lag=lag,
        timetable=Timetable() if outdated else memory.timetable,
        packed_recent=pack_times(sorted(memory.recent + times)),
    )


def estimate_rate(memory: Memory) -> float:
    """Estimate the feed's entries a second. Before there is evidence it is one a day."""
    watched = -RATE_MEMORY * math.expm1(min(memory.since - memory.polled, 0) / RATE_MEMORY)
    return (memory.entries + 0.5) / (watched + 12 * HOUR / (1 + (memory.entries / 4) ** 3))


def telling_news(memory: Memory) -> float:
    """Return how many new entries outdate a timetable. One more says little about a feed that has dozens a day."""
    return max(memory.entries * _TELLING_SHARE, 1)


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
