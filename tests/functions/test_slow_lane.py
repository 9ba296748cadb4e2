"""A full batch does not wait for a slow publisher, which is read all the same."""

import threading

import pytest

from feedweir.fetching import budgets
from feedweir.fetching.policy import BATCH_DEADLINE, BATCH_TIMEOUT
from feedweir.jobs import tickets
from feedweir.jobs.lanes import lane_of
from feedweir.model.hosts import Budget, Gate
from feedweir.model.jobs import POLL, Lane, Ticket
from feedweir.store import feeds, hosts
from tests.support.feeds import rss


def in_a_batch(aws, feed_id, size, gated=True):
    """The other messages are of feeds that have gone."""
    wanted = [Ticket(POLL, feed_id, 0, gated=gated), *(Ticket(POLL, f"gone-{n}", 0) for n in range(size - 1))]
    assert aws.invoke_fetcher(Lane.POLL, [tickets.message(ticket).body for ticket in wanted]) == []
    return feeds.read(aws.ctx.table, feed_id)


@pytest.fixture
def over():
    yield (event := threading.Event())
    event.set()


@pytest.mark.parametrize("gated", [True, False])
def test_a_slow_feed_is_read_apart_without_failing_until_it_is_quick_again(aws, site, over, gated):
    url = site.serve("/feed", lambda _: over.wait(60) and rss(1))
    feed = in_a_batch(aws, aws.feeds.add(url, check=False, interval="10m").id, 50, gated)
    assert (feed.job.revision, feed.state.error, feed.state.fetched) == (0, None, None)
    assert lane_of(aws.ctx, feed.job) is Lane.SLOW  # where the sweep must look for its message

    site.serve("/feed", lambda _: aws.clock.sleep(5) or rss(1))
    assert aws.deliver(Lane.SLOW) == 1
    feed = feeds.read(aws.ctx.table, feed.id)
    assert (aws.titles(), feed.state.error, lane_of(aws.ctx, feed.job)) == (["Post 1"], None, Lane.SLOW)

    site.serve("/feed", rss(2, 1))
    aws.advance(900)
    assert aws.titles() == ["Post 1", "Post 2"]
    assert lane_of(aws.ctx, feeds.read(aws.ctx.table, feed.id).job) is Lane.POLL


def test_a_hanging_feed_fails_once_and_by_its_own_limit(aws, site, over):
    aws.client.config.set("request_timeout", "2.5s")
    url = site.serve("/feed", lambda _: over.wait(60) and rss(1))
    feed = in_a_batch(aws, aws.feeds.add(url, check=False).id, 50)
    assert aws.deliver(Lane.SLOW) == 1
    feed = feeds.read(aws.ctx.table, feed.id)
    assert (feed.job.revision, feed.state.error) == (1, "no answer within 2.5s")


def test_a_wait_at_the_hosts_gate_does_not_make_a_feed_slow(aws, site):
    feed = feeds.read(aws.ctx.table, aws.feeds.add(site.serve("/feed", rss(1)), check=False).id)
    hosts.TableGates(aws.ctx.table).change(feed.job.host, lambda _: Gate(next_free=aws.clock.time() + 1.8))
    assert aws.invoke_fetcher(Lane.SLOW, [tickets.message(Ticket(POLL, feed.id, 0, gated=True)).body]) == []
    assert (aws.titles(), feeds.read(aws.ctx.table, feed.id).job.slow) == (["Post 1"], False)


def test_a_small_batch_waits(aws, site, over):
    url = site.serve("/feed", lambda _: over.wait(BATCH_TIMEOUT + 0.5) or rss(1))
    in_a_batch(aws, aws.feeds.add(url, check=False).id, 10)
    assert (aws.titles(), len(site.visits)) == (["Post 1"], 1)


@pytest.mark.parametrize(("rps", "cap"), [(1, 2), (0.1, 2), (3, 6), (16, 32), (1, 1), (5, 4)])
def test_places_are_left_to_lapse_only_where_that_costs_the_host_no_slot(rps, cap):
    budget, gate = Budget("host", rps, cap), Gate()
    for number in range(100):
        slot = budgets.next_slot(gate, now := max(gate.next_free - 1, 0))
        if not (gate := budgets.reserve_slot(gate, budget, str(number), BATCH_DEADLINE, slot, now)):
            break
        assert sum(until > slot for until in gate.leases.values()) <= cap
    assert budgets.lease_expires_in_time(BATCH_DEADLINE, budget) == (gate is not None)
