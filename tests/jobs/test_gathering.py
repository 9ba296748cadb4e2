"""Routine polls leave in groups, and nothing else waits for them."""

from collections import Counter, defaultdict
from datetime import timedelta
from itertools import pairwise
from random import Random
from types import SimpleNamespace

import pytest

from feedweir.client import Client
from feedweir.jobs import tickets
from feedweir.jobs.gathering import LARGEST_GROUP, LONGEST_DELAY
from feedweir.jobs.pacing import Sender
from feedweir.model.jobs import POLL, Job, Lane
from feedweir.model.values import replace
from tests.benchmarks.cost.rig import open_rig
from tests.support.feeds import rss


@pytest.fixture
def poll(embedded):
    def due_in(seconds, host=None, **fields):
        due_at = embedded.clock.now() + timedelta(seconds=seconds)
        return replace(Job(POLL, f"{host} {seconds}", due_at, host=host or f"site-{seconds}", revision=1), **fields)

    return due_in


@pytest.fixture
def delays(embedded):
    """Gives the delays with which the jobs are sent, in their order."""

    def sent(*jobs, rps=1, frequent=False):
        found = {}

        def send(_, messages):
            found.update({tickets.read(message.body).key: message.delay for message in messages})

        settings = replace(embedded.ctx.settings, host_rps=rps)
        ctx = replace(embedded.ctx, queue=SimpleNamespace(send=send), settings=settings)
        Sender(ctx, {}, gate_all=frequent, stop_at=ctx.clock.now()).send(jobs, resent=False)
        return [found[job.key] for job in jobs]

    return sent


def test_a_group_leaves_when_its_last_poll_is_due(poll, delays):
    assert delays(*map(poll, (8, 15, 27, 29, 40, 66))) == [27, 27, 27, 40, 40, 66]


@pytest.mark.parametrize("fields", [{"wakes": 1}, {"revision": 0}, {"large": True}, {"pages": True}])
def test_a_woken_poll_a_new_feed_and_another_lanes_poll_do_not_wait(poll, delays, fields):
    assert delays(poll(8, **fields), poll(10), poll(20)) == [8, 20, 20]


def test_a_poll_that_is_already_due_does_not_wait(poll, delays):
    assert delays(poll(-5), poll(0), poll(10)) == [0, 0, 10]


def test_an_embedded_store_gathers_nothing(poll, delays):
    assert delays(poll(8), poll(15), frequent=True) == [8, 15]


def test_polls_of_hosts_with_a_slow_rate_keep_their_times(poll, delays):
    assert delays(poll(8), poll(15), rps=0.1) == [8, 15]


@pytest.mark.parametrize("number", [30, 170, 1500])
def test_no_poll_is_early_or_long_delayed_and_hosts_keep_their_rate(poll, delays, number):
    random = Random(number)
    due = [(round(random.uniform(7, 67), 4), f"host-{random.randrange(number)}") for _ in range(number)]
    jobs = [poll(*each) for each in due]
    alone, together = delays(*jobs, frequent=True), delays(*jobs)

    assert all(slot <= delay <= slot + LONGEST_DELAY for slot, delay in zip(alone, together, strict=True))
    assert 5 < max(Counter(together).values()) <= LARGEST_GROUP
    by_host = defaultdict(list)
    for job, delay in zip(jobs, together, strict=True):
        by_host[job.host].append(delay)
    assert all(later - earlier > 0.999 for each in by_host.values() for earlier, later in pairwise(sorted(each)))


def test_a_stack_runs_polls_that_are_due_seconds_apart_in_one_invocation(site):
    site.serve("/feed", rss(1))
    with open_rig() as rig:
        client, began = Client(rig.stack), rig.clock.time()
        for number in range(4):
            feed = client.feeds.add(f"http://site-{number}.example:{site.port}/feed", check=False, interval="15m")
            client.feeds.poll(feed.id)
            rig.clock.sleep(5)
        units = Counter()
        for minute in range(17):
            rig.clock.sleep(max(began + 30 + 60 * minute - rig.clock.time(), 0))
            rig.tick()
            units += rig.work(Lane.POLL, 50) if minute > 10 else Counter()
    assert (units["feed", "writes"], units["metrics", "writes"]) == (4, 1)  # Each invocation writes its metrics once.
