"""What we owe for each publisher, worked out from what it served. No rule of the product's has a say in it."""

from dataclasses import dataclass
from itertools import pairwise
from math import inf

from feedweir.model.time import DAY
from tests.faults.simulation.chaos import Process
from tests.faults.simulation.publishers import Page

FIRST_SYNC_LIMIT, RESYNC_AFTER = 20, 15 * DAY  # the defaults, as the manual gives them
_A_RIVAL_LATER = 120  # seconds within which a second worker may make the same poll, and win


@dataclass
class Serving:
    """A listing, handed to one of our processes."""

    page: Page
    at: float
    process: Process
    died_with_it: bool = False  # the process failed before it could store the bytes


class Truth:
    def __init__(self, publisher):
        self.publisher, self._newsroom = publisher, publisher.newsroom
        self.servings = []
        self._before_following = inf  # so many items were out when feedweir had shown that it follows the feed

    def note_following(self):
        self._before_following = min(self._before_following, self._newsroom.count)

    def note_polls(self):
        if any(self._undisturbed()):
            self.note_following()

    def owed(self):
        """The numbers of the items that must become entries. A first sync passes over old ones by design."""
        numbers = self._served(each for each in self.servings if not each.died_with_it)
        if self.publisher.keeps_everything:
            numbers |= set(self._newsroom.versions)
        passed_over = min(self._before_following, self._newsroom.count) - FIRST_SYNC_LIMIT
        return {number for number in numbers if number > min(passed_over, self._newsroom.history)}

    def lost_in_flight(self):
        """Those that left their feed after being served only to processes that failed before storing anything."""
        return {number for number in self._served(self.servings) - self.owed() if not self.is_history(number)}

    def is_history(self, number):
        return number <= self._newsroom.history

    def may_repeat(self, number):
        """Where no rule could tell, a repeat is the lesser evil. It never excuses a loss."""
        edited = len(self._newsroom.versions[number]) > 1
        return self._newsroom.habit.hides_the_truth(edited=edited, in_parts=self.publisher.in_parts)

    def may_be_news(self, number):
        """An old item that was given a new date before we first saw it looks like any new one."""
        versions = self._newsroom.versions[number]
        return not self.is_history(number) or versions[-1].date != versions[0].date

    def may_be_initial(self, number):
        if number <= self._before_following:
            return True
        live = [each for each in self.servings if not each.page.is_archive and not each.died_with_it]
        return number not in self._served(live) or self._is_beyond_a_resync(number)

    def oldest_version(self, number):
        """The place of the last version that was served to a process which met no failure."""
        versions = self._newsroom.versions[number]
        served = (item for each in self._undisturbed() for item in each.page.items if item.number == number)
        return max(map(versions.index, served), default=0)

    def _is_beyond_a_resync(self, number):
        times = [each.at for each in self._undisturbed()]
        for start, end in pairwise([self._newsroom.opened, *times, inf]):
            if end - start > RESYNC_AFTER:
                before = self._served(each for each in self._undisturbed() if each.at <= start)
                new = self._served(each for each in self.servings if each.at > start) - before
                listing_it = (each.at for each in self._undisturbed() if number in self._served([each]))
                read_at = max(end, next(listing_it, end))  # an index is read before its children
                out_by_then = self._newsroom.count_at(read_at + _A_RIVAL_LATER)
                if number in new and out_by_then - number >= FIRST_SYNC_LIMIT:
                    return True
        return False

    def _undisturbed(self):
        return (each for each in self.servings if not each.process.failed and not each.page.is_archive)

    @staticmethod
    def _served(servings):
        return {item.number for each in servings for item in each.page.items}
