"""Polls that keep their place in a stack's due index."""

import threading
from datetime import timedelta

import pytest

from feedweir.jobs import assignment, dispatcher, tickets, timing
from feedweir.model.jobs import POLL, Job, Lane
from feedweir.model.time import DAY, HOUR, MINUTE
from feedweir.model.values import replace
from feedweir.ports import Index, Record
from feedweir.store import jobs, parking, records
from tests.jobs.test_scale import counting, stack
from tests.support.feeds import rss
from tests.support.world import open_world


@pytest.fixture
def aws(tmp_path):
    """On the stand-in, as these tests tick too often for moto."""
    with open_world("aws", tmp_path) as world:
        yield world


def polled_once(world, site, interval="1h"):
    feed = world.feeds.add(site.serve("/feed", rss(1)), check=False, interval=interval).id
    world.advance(5)
    assert len(site.visits) == 1
    return feed


def place_of(world, feed):
    return records.read(world.ctx.table, jobs.key_of(POLL, feed)).indexes[Index.DUE]


def park(ctx, waits, host=None):
    """Each poll's key is its position."""
    now = ctx.clock.now()
    for key, wait in enumerate(waits):
        job = Job(POLL, str(key), host=host or f"site{key}.example")
        job = parking.placed(ctx, timing.schedule(job, now + timedelta(seconds=wait), now))
        assert job.parked
        ctx.table.put([jobs.with_job(Record(jobs.key_of(POLL, job.key), {}), job)])


def test_a_feed_keeps_its_place_in_the_index_from_poll_to_poll(aws, site):
    feed = polled_once(aws, site)
    place = place_of(aws, feed)
    aws.advance(2 * HOUR)
    assert (len(site.visits), place_of(aws, feed)) == (2, place)


@pytest.mark.parametrize("interval", ["5m", "1d"])
def test_a_very_short_or_long_wait_is_listed_by_its_time(aws, site, interval):
    assert place_of(aws, polled_once(aws, site, interval)).sort != jobs.PARKED


def test_an_embedded_store_parks_nothing(embedded, site):
    assert place_of(embedded, polled_once(embedded, site)).sort != jobs.PARKED


@pytest.mark.parametrize("cold_every", [1, 4, 1000])
def test_each_parked_poll_is_sent_once_and_a_tick_ahead_whatever_the_dispatcher_remembers(aws, cold_every):
    waits, began, sent = range(500, 1500, 23), aws.clock.time(), {}
    park(aws.ctx, waits)

    class Noting:
        depth = aws.ctx.queue.depth

        def send(self, lane, messages):
            for message in messages:
                sent.setdefault(tickets.read(message.body).key, []).append(aws.clock.time() + message.delay - began)

    for tick in range(26):
        aws.clock.sleep(59 + tick % 3)
        if tick % cold_every == 0:
            aws.ctx.lookaheads.clear()
        dispatcher.tick(replace(aws.ctx, queue=Noting()))
    assert sent == {str(key): [wait] for key, wait in enumerate(waits)}


def test_the_shortest_wait_that_is_parked_is_not_missed_by_a_reading_just_before(aws):
    aws.advance(MINUTE)
    park(aws.ctx, [490])
    assert [aws.advance(MINUTE - 1) for _ in range(9)] == [0] * 7 + [1, 0]


def test_parked_polls_add_no_call_to_a_warm_dispatchers_ticks():
    def calls(polls):
        with stack() as (_, ctx, cloud):
            park(ctx, [HOUR] * polls)
            dispatcher.tick(ctx)
            used = counting(cloud)
            for _ in range(10):
                ctx.clock.sleep(MINUTE)
                dispatcher.tick(ctx)
            return used

    none, some = calls(0), calls(30)
    assert some == none  # nor is a poll returned that is not due soon
    assert none["Query"] == (10 + 2) * len(jobs.SHARDS)


def test_a_parked_poll_can_be_asked_for_at_once(aws, site):
    feed = polled_once(aws, site)
    aws.feeds.pause(feed)
    aws.feeds.resume(feed)
    aws.advance(5)
    assert len(site.visits) == 2


def test_a_feed_that_is_paused_after_the_dispatcher_has_read_ahead_is_not_polled(aws, site):
    feed = polled_once(aws, site, "10m")
    aws.advance(6 * MINUTE)
    assert [job.key for each in aws.ctx.lookaheads.values() for job in each.upcoming] == [feed]
    aws.feeds.pause(feed)
    aws.advance(5 * MINUTE)
    assert len(site.visits) == 1


def test_a_parked_poll_whose_message_is_lost_counts_as_late_and_is_sent_again(aws, site):
    polled_once(aws, site, "10m")
    aws.clock.sleep(12 * MINUTE)
    dispatcher.tick(aws.ctx)
    assert len(aws.take(Lane.POLL)) == 1
    assert aws.client.status().late == 0
    aws.clock.sleep(20 * MINUTE)
    assert aws.client.status().late == 1
    aws.advance(0)
    assert (len(site.visits), aws.client.status().late) == (2, 0)


def test_the_late_polls_of_a_large_shard_are_estimated(aws, monkeypatch):
    monkeypatch.setattr(parking, "_SAMPLE", 4)
    park(aws.ctx, [HOUR] * 10, "one.example")
    assert parking.count_due(aws.ctx.table, aws.clock.now()) == 0
    assert parking.count_due(aws.ctx.table, aws.clock.now() + timedelta(days=1)) == 10


def test_large_shards_are_counted_side_by_side_and_only_if_the_number_is_wanted(aws, monkeypatch):
    monkeypatch.setattr(parking, "_SAMPLE", 4)
    hosts = {jobs.shard_of(host): host for host in (f"{n}.example" for n in range(8))}.values()
    now = aws.clock.now()
    parked = (
        timing.schedule(Job(POLL, f"{host}-{n}", host=host), now + timedelta(hours=1), now)
        for host in hosts
        for n in range(5)
    )
    table, tomorrow = aws.ctx.table, now + timedelta(days=1)
    table.put([jobs.with_job(Record(jobs.key_of(POLL, job.key), {}), parking.placed(aws.ctx, job)) for job in parked])
    all_have_begun, count = threading.Barrier(len(hosts), timeout=10), table.count

    def count_with_the_others(*arguments):
        all_have_begun.wait()
        return count(*arguments)

    monkeypatch.setattr(table, "count", count_with_the_others)
    assert parking.count_due(table, tomorrow) == 5 * len(hosts)
    all_have_begun.abort()
    assert (parking.any_due(table, now), parking.any_due(table, tomorrow)) == (False, True)


def test_catching_up_remembers_only_so_many_and_sends_each_poll_once(aws, monkeypatch):
    monkeypatch.setattr(assignment, "MAX_PER_SHARD", 2)
    park(aws.ctx, [HOUR + n * 37 % 60 for n in range(60)], "one.example")
    aws.clock.sleep(HOUR)
    dispatcher.tick(aws.ctx)
    assert len(aws.ctx.lookaheads[jobs.shard_of("one.example")].upcoming) < 40
    for _ in range(30):
        aws.clock.sleep(10)
        dispatcher.tick(aws.ctx)
    assert sorted(int(tickets.read(body).key) for body in aws.take(Lane.POLL)) == list(range(60))


def slowed(world, monkeypatch, seconds):
    """A context in which each job that the index lists takes so long."""

    class Slow:
        def __getattr__(self, name):
            return getattr(world.ctx.table, name)

        def lookup(self, *arguments):
            for item in world.ctx.table.lookup(*arguments):
                world.clock.sleep(seconds)
                yield item

    monkeypatch.setattr(parking, "_CHECK_TIME_EVERY", 1)
    return replace(world.ctx, table=Slow())


def keys_sent(world, ctx, ticks):
    sent = []
    for _ in range(ticks):
        began = world.clock.time()
        dispatcher.tick(ctx)
        sent += [int(tickets.read(body).key) for body in world.take(Lane.POLL)]
        world.clock.sleep(max(began + MINUTE - world.clock.time(), 0))
    return sorted(sent)


def test_a_reading_that_runs_out_of_time_passes_over_nothing(aws, monkeypatch):
    park(aws.ctx, [HOUR] * 5, "one.example")
    aws.clock.sleep(HOUR)
    assert dispatcher.tick(slowed(aws, monkeypatch, 15)) == 0
    aws.ctx.lookaheads.clear()
    assert dispatcher.tick(aws.ctx) == 5


def test_a_shard_that_no_one_tick_can_read_is_still_dispatched(aws, monkeypatch):
    park(aws.ctx, [HOUR] * 5, "one.example")
    aws.clock.sleep(HOUR)
    assert keys_sent(aws, slowed(aws, monkeypatch, 10), 3) == list(range(5))


def test_catching_up_does_not_read_the_shard_again_for_every_share(aws, monkeypatch):
    monkeypatch.setattr(assignment, "MAX_PER_SHARD", 2)
    park(aws.ctx, range(HOUR, HOUR + 60), "one.example")
    aws.clock.sleep(HOUR + MINUTE)
    readings = set()
    for _ in range(4):
        assert dispatcher.tick(aws.ctx) == 2
        readings.add(aws.ctx.lookaheads[jobs.shard_of("one.example")].read_at)
        aws.clock.sleep(10)
    assert len(readings) == 1


@pytest.mark.parametrize("host", ["one.example", None])
def test_a_sweep_that_never_has_time_for_everything_strands_no_feed(aws, monkeypatch, host):
    park(aws.ctx, [10 * MINUTE] * 6, host)
    assert keys_sent(aws, aws.ctx, 12) == list(range(6))  # These messages are lost.
    aws.clock.sleep(20 * MINUTE)
    assert set(keys_sent(aws, slowed(aws, monkeypatch, 10), 45 if host else 90)) == set(range(6))


def test_an_unfinished_reading_that_others_have_overtaken_sends_nothing_again(aws, monkeypatch):
    park(aws.ctx, [HOUR] * 5, "one.example")
    aws.clock.sleep(HOUR)
    dispatcher.tick(slowed(aws, monkeypatch, 10))
    assert keys_sent(aws, replace(aws.ctx, lookaheads={}), 10) == list(range(5))
    assert keys_sent(aws, aws.ctx, 2) == []


def test_a_round_polls_a_parked_feed_that_is_due(aws, site):
    polled_once(aws, site)
    aws.clock.sleep(2 * HOUR)
    list(aws.client.run(once=True))
    assert len(site.visits) == 2


def test_a_poll_that_was_parked_by_the_wrong_clock_is_brought_forward(aws, site):
    aws.clock.sleep(DAY)
    polled_once(aws, site)
    aws.clock.sleep(-DAY)
    for _ in range(4):
        aws.advance(MINUTE)
    assert len(site.visits) == 2
