"""A stack whose shards are spread over several dispatchers."""

from itertools import count, pairwise
from unittest import mock

import pytest

from feedweir.errors import BackendError
from feedweir.jobs import dispatcher, tickets
from feedweir.jobs.assignment import ASSIGNMENT_VARIABLE, MAX_DISPATCHERS, Assignment
from feedweir.jobs.backlog import Backlog
from feedweir.model.jobs import Lane
from feedweir.model.metrics import Metric
from feedweir.model.time import MINUTE
from feedweir.model.values import replace
from feedweir.ports import QueueDepth
from feedweir.store import dispatcher_state, jobs
from feedweir_functions import dispatcher as function
from tests.jobs.test_alarm_counts import Stuck
from tests.support.fleet import add_polls
from tests.support.world import lambda_context


class Noting(Stuck):
    def __init__(self, clock, **depths):
        super().__init__(**depths)
        self._clock, self.sent = clock, []

    def send(self, lane, messages):
        self.sent += [(tickets.read(each.body).key, self._clock.time() + each.delay) for each in messages]


def tick_all(ctx, dispatchers, numbers=None, poll_workers=0):
    ctx.clock.sleep(MINUTE)
    assignments = [Assignment(number, dispatchers, poll_workers) for number in numbers or range(dispatchers)]
    return [dispatcher.tick(ctx, assignment=each) for each in assignments]


@pytest.mark.parametrize("dispatchers", range(1, MAX_DISPATCHERS + 1))
def test_every_shard_has_one_dispatcher(dispatchers):
    shares = [Assignment(number, dispatchers).shards for number in range(dispatchers)]
    assert all(shares)
    assert sorted(shard for share in shares for shard in share) == list(jobs.SHARDS)


@pytest.mark.parametrize("order", [list, reversed])
def test_each_job_is_sent_once_however_their_number_changes(world, order):
    ctx, now = replace(world.ctx, queue=Noting(world.clock)), world.clock.time()
    add_polls(ctx, ((str(n), f"site{n}.example", now + 3 * n) for n in range(200)))
    for dispatchers in (1, 4, 4, 16, 3, 3, 3, 16, 2, 1):
        tick_all(ctx, dispatchers, order(range(dispatchers)))
    assert sorted(int(key) for key, _ in ctx.queue.sent) == list(range(200))


def test_a_crowded_host_keeps_its_line_and_its_rate_when_its_shard_changes_hands(world):
    world.client.hosts.set(host := next(h for n in count() if jobs.shard_of(h := f"site{n}.example") == 7), rps=0.2)
    ctx = replace(world.ctx, queue=Noting(world.clock))
    add_polls(ctx, ((str(n), host, world.clock.time()) for n in range(80)))
    for dispatchers in (1, 4, 16):
        tick_all(ctx, dispatchers)
        assert dispatcher_state.read_line(ctx.table, host) == dispatcher_state.read_lines(ctx.table)[host]
    for dispatchers in (3, 2, 1, 1, 1):
        tick_all(ctx, dispatchers)
    assert len(dict(ctx.queue.sent)) == 80
    assert min(later - earlier for earlier, later in pairwise(sorted(at for _, at in ctx.queue.sent))) >= 5


def test_only_the_first_reports_on_the_queues(embedded):
    metrics = mock.Mock()
    ctx = replace(embedded.ctx, metrics=metrics, queue=Stuck(poll=QueueDepth(20_000, 0, 0, dead=3)))
    tick_all(ctx, 4)
    reported = [call.args for call in metrics.record.mock_calls if call.args[0] is not Metric.JOBS_DISPATCHED]
    assert reported == [(Metric.DEAD_LETTERS, 3), (Metric.JOBS_LATE, 20_000)]


def test_more_poll_workers_allow_a_deeper_queue(embedded):
    ctx = replace(embedded.ctx, queue=Stuck(poll=QueueDepth(400_000, 0, 0, 0)))
    add_polls(ctx, [("feed", "site.example", ctx.clock.time())])
    assert [tick_all(ctx, 1, poll_workers=workers) for workers in (4, 80, 350)] == [[0], [0], [1]]


def test_many_poll_workers_do_not_make_another_lanes_queue_seem_short():
    backlog = Backlog(Stuck(**dict.fromkeys(Lane, QueueDepth(500, 0, 0, 0))), None, Assignment(0, 1, 350).backlog_limit)
    assert [backlog.holds_up(Lane.POLL), backlog.holds_up(Lane.PAGES)] == [False, True]


def test_a_stack_is_polling_only_while_all_of_its_dispatchers_tick(aws):
    tick_all(aws.ctx, 3, [0, 1])
    assert not aws.client.status().polling
    tick_all(aws.ctx, 3)
    assert aws.client.status().polling
    last_of_all = aws.clock.now()
    for _ in range(5):
        tick_all(aws.ctx, 3, [0, 1])
    assert (aws.client.status().polling, aws.client.status().last_dispatch_at) == (False, last_of_all)
    tick_all(aws.ctx, 2)
    assert aws.client.status().polling


def test_the_first_fails_after_its_tick_while_another_is_silent_or_failing(aws, monkeypatch):
    monkeypatch.setattr(function, "stack", lambda: aws.backend)
    monkeypatch.setenv(ASSIGNMENT_VARIABLE, Assignment(0, 3).to_json())
    tick_all(aws.ctx, 3, [1, 2])
    function.handler({}, lambda_context())

    for _ in range(4):
        tick_all(aws.ctx, 3, [1])
    with pytest.raises(BackendError, match="in Dispatcher3;"):
        function.handler({}, lambda_context())
    assert dispatcher_state.read(aws.ctx.table)[0].ticked_at == aws.clock.now()

    tick_all(aws.ctx, 3, [2])
    with mock.patch.object(aws.ctx.table, "lookup", side_effect=BackendError("down")), pytest.raises(BackendError):
        tick_all(aws.ctx, 3, [1])
    with pytest.raises(BackendError, match="in Dispatcher2;"):
        function.handler({}, lambda_context())
