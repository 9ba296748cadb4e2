"""The shipped scheduler as a policy for replaying publication times. Run it to time a decision."""

import random
import time
from bisect import bisect_right

from feedweir.model.time import DAY, from_epoch
from feedweir.model.values import replace
from feedweir.scheduling.decide import PollObservation, decide
from feedweir.settings import Settings

WINDOW = 20


class Shipped:
    def __init__(self, scale, rng):
        self.feed_id = f"{rng.getrandbits(64):016x}"
        self.settings = replace(Settings(), patience=scale)
        self.memory = None

    def next_interval(self, now, window, new):
        """`window` is ascending, and its last `new` times were not seen before."""
        sighting = PollObservation(
            new=[from_epoch(stated) for stated in window[len(window) - new :]],
            window=len(window) if new else None,
            turned_over=new == WINDOW,
        )
        decision = decide(self.feed_id, self.memory, sighting, self.settings, from_epoch(now))
        self.memory = decision.memory
        return decision.wait


make_policy = Shipped


def milliseconds_a_decision(entries_a_day, polls=3000):
    rng = random.Random(1)
    now = 1_750_000_000
    published = [now - WINDOW * DAY / entries_a_day]
    while published[-1] < now + polls * DAY / min(entries_a_day, 10):
        published.append(published[-1] + rng.expovariate(entries_a_day / DAY))
    policy, seen, spent = Shipped(1, rng), 0, 0.0
    for _ in range(polls):
        upto = bisect_right(published, now)
        window = published[max(upto - WINDOW, 0) : upto]
        started = time.process_time()
        now += policy.next_interval(now, window, min(upto - seen, WINDOW))
        spent += time.process_time() - started
        seen = upto
    return 1000 * spent / polls


if __name__ == "__main__":
    for entries_a_day in (0.03, 0.15, 1, 10, 200):
        print(f"{entries_a_day:g} entries a day: {milliseconds_a_decision(entries_a_day):.3f} ms a decision")
