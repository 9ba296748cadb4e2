"""How full the poll lane's batches are for a fleet. The real dispatcher times the messages, and Lambda is modelled.

Lambda's pollers are taken to get the messages in turn, so a group that leaves together is split among all of them.
That is the worst case: a poller can take ten at once.
"""

from functools import cache
from itertools import count
from math import ceil
from random import Random
from types import SimpleNamespace

from feedweir.jobs.pacing import Sender
from feedweir.model.jobs import POLL, Job
from feedweir.model.time import HOUR, MINUTE, from_epoch
from feedweir.model.values import replace
from tests.benchmarks.cost import assumptions as assumed
from tests.benchmarks.cost.publishers import BUSY, FEEDS
from tests.benchmarks.cost.rig import open_rig

_POLLS = 10_000  # The mean is of about this many.
_NOTICE = 7  # A tick finds the polls that are due in the minute which begins so many seconds after it.


@cache
def batch_at(fleet):
    """The mean number of polls that an invocation runs, rounded down."""
    rate = fleet * assumed.POLLS_AN_HOUR / HOUR
    if rate * assumed.WINDOW / assumed.POLLERS >= assumed.BATCH:  # They fill however they are timed.
        return assumed.BATCH
    arrivals = sorted(_arrivals(rate))
    return len(arrivals) // sum(_invocations(arrivals[poller :: assumed.POLLERS]) for poller in range(assumed.POLLERS))


def _invocations(arrivals):
    """A message opens a poller's window, and is joined by those that reach that poller before it closes."""
    invocations = size = closes_at = 0
    for at in arrivals:
        if at >= closes_at or size == assumed.BATCH:
            invocations, size, closes_at = invocations + 1, 0, at + assumed.WINDOW
        size += 1
    return invocations


def _arrivals(rate):
    arrivals, random = [], Random(0)
    with open_rig() as rig:

        def send(_, messages):
            arrivals.extend(rig.clock.time() + ceil(message.delay) for message in messages)

        ctx = replace(rig.stack.base, queue=SimpleNamespace(send=send))
        for _ in range(min(ceil(_POLLS / (rate * MINUTE)), 200)):
            due = _due_in_a_minute(rig.clock.time() + _NOTICE, rate, random)
            Sender(ctx, {}, gate_all=False, stop_at=ctx.clock.now()).send(due, resent=False)
            rig.clock.sleep(MINUTE)
    return arrivals


def _due_in_a_minute(start, rate, random):
    """They come due at random. As in the workload, some share their hosts in twos and threes."""
    times, at = [], random.expovariate(rate)
    while at < MINUTE:
        times.append(from_epoch(int(start + at)))
        at += random.expovariate(rate)
    random.shuffle(times)
    busy = round(len(times) * BUSY / FEEDS)
    hosts = (f"platform-{poll % max(busy // 2, 1)}" if poll < busy else f"site-{poll}" for poll in count())
    return [Job(POLL, "feed", at, host=host, revision=1) for at, host in zip(times, hosts, strict=False)]
