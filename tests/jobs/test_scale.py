"""What the dispatcher and `status` ask of AWS, by counts."""

from collections import Counter
from contextlib import contextmanager

import pytest

from feedweir.client import Client
from feedweir.client.status import SAMPLE_SIZE
from feedweir.jobs import assignment, dispatcher, tickets
from feedweir.model.jobs import Lane
from feedweir.model.time import HOUR, MINUTE
from feedweir.wiring.aws import AwsBackend
from tests.support.aws import create_resources
from tests.support.fleet import add_feeds, add_polls
from tests.support.standin import standing_in
from tests.support.world import SETTINGS, FakeClock

pytestmark = pytest.mark.slow


@contextmanager
def stack():
    clock = FakeClock()
    with standing_in(clock) as cloud, Client(backend := AwsBackend(create_resources(), SETTINGS, clock)) as client:
        yield client, backend.context(), cloud


def counting(cloud):
    used = Counter()

    def around(call, proceed):
        if call.service == "cloudwatch":
            used[call.operation] += 1
            return {"MetricDataResults": []}
        answer = proceed()
        used.update({call.operation: 1, "items read": len(answer.get("Items", ()))})
        return answer

    cloud.around = around
    return used


def cost_of_a_tick(due, idle):
    with stack() as (_, ctx, cloud):
        now = ctx.clock.time()
        add_polls(ctx, ((str(n), f"site{n}.example", now + (n >= due) * HOUR) for n in range(due + idle)))
        ctx.clock.sleep(5)
        used = counting(cloud)
        assert dispatcher.tick(ctx) == due
        return used


def test_a_ticks_calls_follow_the_feeds_due_and_not_the_fleet():
    few, many = cost_of_a_tick(due=100, idle=0), cost_of_a_tick(due=1100, idle=0)
    assert cost_of_a_tick(due=100, idle=2000) == few
    more = many - few
    assert more.pop("items read") == 1000
    assert list(more) == ["SendMessageBatch"]
    assert more["SendMessageBatch"] <= 100 + 16  # each shard may end on a batch that is not full


def test_catching_up_takes_a_share_each_tick_and_sends_each_job_once(embedded, monkeypatch):
    monkeypatch.setattr(assignment, "MAX_PER_SHARD", 10)
    ctx, now = embedded.ctx, embedded.clock.time()
    add_polls(ctx, ((str(n), "one.example", now + 100 + n // 4) for n in range(30)))
    embedded.clock.sleep(2 * MINUTE)
    sent = []
    for _ in range(4):
        sent.append(dispatcher.tick(ctx))
        embedded.clock.sleep(MINUTE)
    assert sent == [12, 12, 6, 0]  # a second's four jobs stay together
    assert sorted(int(tickets.read(body).key) for body in embedded.take(Lane.POLL)) == list(range(30))


def cost_of_status(feeds):
    with stack() as (client, ctx, cloud):
        add_feeds(ctx, ((f"https://site{n}.example/feed", ctx.clock.time() + HOUR) for n in range(feeds)))
        used = counting(cloud)
        assert client.status().feeds["pending"] == feeds
        client.overview()
        return used


def test_status_and_the_overview_cost_the_same_however_many_feeds_there_are():
    used = cost_of_status(SAMPLE_SIZE)
    assert used == cost_of_status(3 * SAMPLE_SIZE)
    assert not used["GetMetricData"]
