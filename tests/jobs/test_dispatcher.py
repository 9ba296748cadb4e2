import contextlib
import json
from itertools import count, pairwise
from unittest import mock

import pytest

from feedweir.jobs import assignment, dispatcher
from feedweir.model.jobs import Lane
from feedweir.model.time import HOUR, MINUTE
from feedweir.model.values import replace
from feedweir.ports import QueueDepth
from tests.support.faults import Fuse, Killed
from tests.support.feeds import rss


def subscribe(world, site, number, prefix=""):
    urls = [site.serve(f"/{prefix}{n}", rss(n)) for n in range(number)]
    return [world.feeds.add(url, check=False, interval="1h").id for url in urls]


def test_a_tick_that_arrives_twice_sends_each_job_once(world, site):
    subscribe(world, site, 3)
    world.clock.sleep(5)
    assert [dispatcher.tick(world.ctx), dispatcher.tick(world.ctx)] == [3, 0]


def test_a_job_is_sent_a_tick_ahead_and_runs_on_time(embedded, site):
    [feed] = subscribe(embedded, site, 1)
    embedded.advance(5)
    due = embedded.feeds.get(feed).schedule.next_poll_at.timestamp()
    assert embedded.advance(due - embedded.clock.time() - 50) == 1
    assert len(site.visits) == 1
    embedded.clock.sleep(50)
    embedded.work()
    assert len(site.visits) == 2


def test_a_tick_that_dies_at_any_call_strands_no_feed(embedded, site):
    for moment in count(1):
        ids = subscribe(embedded, site, 2, prefix=f"{moment}-")
        embedded.clock.sleep(5)
        fuse = Fuse(moment)
        with contextlib.suppress(Killed):
            dispatcher.tick(
                replace(embedded.ctx, table=fuse.wrap(embedded.ctx.table), queue=fuse.wrap(embedded.ctx.queue))
            )
        embedded.advance(MINUTE)
        assert [len(site.visits_to(f"/{moment}-{n}")) for n in range(2)] == [1, 1], f"moment {moment}"
        for feed in ids:
            embedded.feeds.pause(feed)
        if fuse.moments < moment:
            break


def test_a_lost_message_is_sent_again_by_the_sweep(world, site):
    subscribe(world, site, 1)
    world.clock.sleep(5)
    dispatcher.tick(world.ctx)
    assert len(world.take(Lane.POLL)) == 1
    assert world.advance(10 * MINUTE) == 0
    world.clock.sleep(11 * MINUTE)
    dispatcher.tick(world.ctx)
    assert [json.loads(body)["resent"] for body in world.take(Lane.POLL)] == [True]


def test_a_job_that_the_index_showed_late_is_found_by_the_sweep(embedded, site):
    class Lagging:
        def __getattr__(self, name):
            return (lambda *_: iter(())) if name == "lookup" else getattr(embedded.ctx.table, name)

    subscribe(embedded, site, 1)
    embedded.clock.sleep(5)
    assert dispatcher.tick(replace(embedded.ctx, table=Lagging())) == 0
    for _ in range(26):
        embedded.advance(MINUTE)
    assert len(site.visits) == 1


def test_nothing_is_sent_while_a_queue_is_deep_and_nothing_is_skipped(embedded, site):
    class Deep:
        def depth(self, lane):
            return QueueDepth(assignment.MIN_BACKLOG_LIMIT, 0, 0, 0)

    subscribe(embedded, site, 2)
    embedded.clock.sleep(5)
    assert dispatcher.tick(replace(embedded.ctx, queue=Deep())) == 0
    assert embedded.advance(MINUTE) == 2


def test_the_queues_are_counted_only_when_they_may_be_deep(embedded, site, monkeypatch):
    monkeypatch.setattr(assignment, "MIN_BACKLOG_LIMIT", 2)
    queue = mock.Mock(wraps=embedded.ctx.queue)

    def tick():
        queue.reset_mock()
        embedded.clock.sleep(MINUTE)
        return dispatcher.tick(replace(embedded.ctx, queue=queue)), queue.depth.called

    assert [tick(), tick()] == [(0, True), (0, False)]
    subscribe(embedded, site, 2)
    assert tick() == (2, False)
    subscribe(embedded, site, 1, prefix="another")
    assert tick() == (0, True)
    embedded.work()
    assert tick() == (1, True)


def test_a_crowded_host_is_spread_over_ticks_at_its_rate(embedded, site):
    embedded.client.config.set("host_rps", 0.2)
    polled_at = []
    for number in range(40):
        url = site.serve(f"/{number}", lambda _: polled_at.append(embedded.clock.time()) or rss(1))
        embedded.feeds.add(url, check=False, interval="1h")
    for second in range(6 * MINUTE):
        if second % MINUTE == 5:
            dispatcher.tick(embedded.ctx)
        embedded.work()
        embedded.clock.sleep(1)

    assert len({visit.path for visit in site.visits}) == len(site.visits) == 40
    assert min(later - earlier for earlier, later in pairwise(polled_at)) >= 5


def test_paused_and_removed_feeds_are_not_polled_even_with_a_message_on_its_way(world, site):
    paused, removed = subscribe(world, site, 2)
    world.clock.sleep(5)
    dispatcher.tick(world.ctx)
    world.feeds.pause(paused)
    world.feeds.remove(removed)
    assert world.advance(2 * HOUR) == 0
    assert not site.visits

    world.feeds.resume(paused)
    world.advance(5)
    assert [visit.path for visit in site.visits] == ["/0"]


@pytest.mark.slow
def test_overflow_that_a_tick_has_no_time_to_move_is_polled_all_the_same(embedded, site):
    class SlowWrites:
        def __getattr__(self, name):
            if name == "put":
                embedded.clock.sleep(10)
            return getattr(embedded.ctx.table, name)

    embedded.client.config.set("host_rps", 0.05)
    subscribe(embedded, site, 40)
    embedded.clock.sleep(5)
    dispatcher.tick(replace(embedded.ctx, table=SlowWrites()))
    for _ in range(55 * 6):
        embedded.advance(9)
    assert len({visit.path for visit in site.visits}) == 40
