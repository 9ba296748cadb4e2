"""One store's life: a streak of faults, then peace, then the checks. The seed picks the faults, not threads' turns."""

import signal
import time
from collections import Counter
from random import Random

from feedweir.client import Client
from feedweir.jobs import dispatcher
from feedweir.model.time import DAY, HOUR
from tests.benchmarks.kills import promises
from tests.benchmarks.kills.publishers import Publishers
from tests.benchmarks.kills.victim import ClockAhead, Victim, backend_on

STREAK = 6  # faults in a row; these must not get a healthy feed set aside
_PAST_THE_SWEEP = 1600  # seconds


class Trial:
    def __init__(self, folder, site, seed):
        self.folder, self._site, self._random = folder, site, Random(seed)
        self._clock, self._publishers = ClockAhead(0), Publishers(site, seed)
        self.counts, self._printed, self._complaints = Counter(), [], set()
        self._blamed_feeds, self._blamed_pages = set(), set()
        with Client(backend_on(folder, self._clock)) as client:
            for feed in self._publishers.feeds.values():
                client.feeds.add(check=False, **feed)

    def kill(self):
        victim = self._start(once=self._random.random() < 0.3)
        victim.process.kill()
        self._end(victim)
        self.counts["kills"] += victim.process.exitcode == -signal.SIGKILL
        self._complaints |= {text for kind, text in victim.said if kind != "event"}

    def fill_disk(self, *, once):
        """With a little room a payload is stored, and its entries are not. A daemon must outlive it."""
        victim = self._start(once=once)
        victim.order("room", self._random.choice([0, 300, 4096, 4096, 40_000]))
        self._skip(victim, 0 if once else 400)
        _until(lambda: any(kind != "event" for kind, _ in victim.said) or not victim.process.is_alive(), 30)
        time.sleep(self._random.uniform(0, 0.3))
        victim.order("room", None)
        if not once:
            asked = len(self._site.visits)
            self._skip(victim, _PAST_THE_SWEEP)
            if not _until(lambda: len(self._site.visits) > asked or not victim.process.is_alive(), 30):
                self._complaints.add("the daemon did not poll again when there was room")
            self._complaints |= {f"the daemon ended: {text}" for kind, text in victim.said if kind == "crash"}
        victim.order("stop")
        self._end(victim)
        errors = {text for kind, text in victim.said if kind != "event"}
        self.counts["full disks"] += bool(errors)
        self._complaints |= {text for text in errors if "disk space" not in text or "unwrapped" in text}

    def settle(self):
        """Time passes, and nobody lends a hand: the last stories arrive only if no feed or page is stranded."""
        self._publishers.rolling = False
        with Client(backend := backend_on(self.folder, self._clock)) as client:
            for turn in range(8):
                self._note_the_blamed(client)
                if turn == 4:
                    self._publishers.publish_the_last()
                self._clock.ahead += DAY + HOUR if turn == 4 else _PAST_THE_SWEEP  # the longest that anything rests
                dispatcher.tick(backend.context())
                backend.drain(lambda: False)
            run = client.run()
            run.stop()
            self._printed += [(event.cursor, event.detail["event_id"]) for event in run]
            self.counts["entries"] = len(list(client.entries.list()))

    def breaches(self):
        with Client(backend := backend_on(self.folder, self._clock)) as client:
            found = promises.breaches(client, backend.base.blobs, self.folder, self._publishers.newest, self._printed)
        return found | ({"unexpected error": sorted(self._complaints)} if self._complaints else {})

    def _note_the_blamed(self, client):
        """Deaths in a row are held against what was in hand."""
        self._blamed_feeds |= {feed.id for feed in client.feeds.list() if feed.stats.last_error_cause == "crash"}
        self._blamed_pages |= {page.url for page in client.frontier.list() if "killing" in (page.reason or "")}
        self.counts["feeds set aside"] = len(self._blamed_feeds)
        self.counts["pages set aside"] = len(self._blamed_pages)

    def _start(self, *, once):
        """It returns at the moment for the fault: just after some request, or else while the process starts."""
        self._clock.ahead += self._random.choice([310, 400, _PAST_THE_SWEEP])
        requests, delay = self._random.randint(0, 8), self._random.expovariate(1 / 0.015)
        goal, victim = len(self._site.visits) + requests, Victim(self.folder, self._clock.ahead, once=once)
        _until(lambda: len(self._site.visits) >= goal or not victim.process.is_alive(), 1.5)
        time.sleep(delay)
        return victim

    def _skip(self, victim, seconds):
        self._clock.ahead += seconds
        victim.order("ahead", self._clock.ahead)

    def _end(self, victim):
        victim.wait()
        self._printed += [value for kind, value in victim.said if kind == "event"]
        with Client(backend := backend_on(self.folder, self._clock)) as client:
            self.counts["left work half done"] += bool(promises.unannounced(client, backend.base.blobs))


def _until(condition, seconds):
    give_up = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < give_up:
        time.sleep(0.002)
    return met
