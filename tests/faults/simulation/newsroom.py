"""What one publisher has written, and so the truth about it."""

from bisect import bisect_right

from feedweir.model.time import DAY, HOUR
from tests.faults.simulation.habits import Item

_APART = 3  # seconds between two items' dates, at least


class Newsroom:
    """`versions` has every state of each item, by its number. Numbers count from 1, in the order of publication."""

    def __init__(self, site, habit, clock, random):
        self.site, self.habit, self._clock, self._random = site, habit, clock, random
        self.versions, self.watchers, self._times = {}, [], []
        self.opened = int(clock.time())
        self._published_at = self.opened - 2 * DAY
        self._write(habit.history, until=self.opened - HOUR if habit.history else self.opened)
        self.history = self.count

    @property
    def count(self):
        return len(self.versions)

    def count_at(self, time):
        return bisect_right(self._times, time)

    def newest(self, count, skip=0):
        numbers = range(self.count - skip, max(self.count - skip - count, 0), -1)
        return [self.versions[number][-1] for number in numbers]

    def listed(self):
        return self.newest(self.habit.window)

    def change(self):
        if self.habit.edits and self.count and self._random.random() < 0.3:
            self._edit(self._random.choice(self.listed()))
        else:
            self.publish(self._random.choice(self.habit.batches))

    def publish(self, count):
        """Unless it is too soon after the last batch: a new item has a new date."""
        now, pause = int(self._clock.time()), self.habit.pause if self.count else 0
        self._published_at = max(self._published_at, min(self.opened, now - pause))
        if now - self._published_at >= max(count * _APART, pause):
            self._tell(self._write(count, until=now))

    def _write(self, count, until):
        """Their dates are spread over the time since the last batch, so after a lull some are listed days late."""
        since, self._published_at = self._published_at, until
        for row in range(count):
            number, date = self.count + 1, since + (until - since) * (row + 1) // count
            blank = Item(number, self.site, f"id-{number}", f"{self.site}/story/{number}", date)
            self.versions[number] = [self.habit.write(self._random, blank, row)]
            self._times.append(until)
        return self.newest(count)

    def _edit(self, item):
        edited = self._random.choice(self.habit.edits)(self._random, item, int(self._clock.time()))
        self.versions[item.number].append(edited)
        self._tell([edited])

    def _tell(self, items):
        for watcher in self.watchers:
            watcher(items)
