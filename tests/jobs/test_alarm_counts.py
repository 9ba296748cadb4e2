"""What the dispatcher counts for the alarms, which cannot afford each lane's own metrics."""

from datetime import timedelta

import pytest

from feedweir.jobs import assignment, dispatcher
from feedweir.model.jobs import Lane
from feedweir.model.metrics import Metric
from feedweir.model.time import MINUTE
from feedweir.model.values import replace
from feedweir.ports import QueueDepth
from tests.support.feeds import rss


class Stuck:
    """Queues that nothing reads."""

    def __init__(self, **depths):
        self._depths = depths

    def send(self, lane, messages):
        pass

    def depth(self, lane):
        return self._depths.get(lane, QueueDepth(0, 0, 0, 0))


def sent_by_minute(world, queue, metric, minutes):
    ctx, began = replace(world.ctx, queue=queue), world.clock.now()
    for _ in range(minutes):
        world.clock.sleep(MINUTE)
        dispatcher.tick(ctx)
        ctx.metrics.flush()
    series = ctx.metrics.series([metric], began, world.clock.now() + timedelta(minutes=1), MINUTE)
    return [total for _, total in sorted(series[metric].items())]


@pytest.mark.parametrize("lane", Lane)
def test_any_lanes_dead_letters_are_counted_each_half_hour(embedded, lane):
    sent_by_minute(embedded, Stuck(), Metric.DEAD_LETTERS, 1)
    assert sent_by_minute(embedded, Stuck(**{lane: QueueDepth(0, 0, 0, dead=3)}), Metric.DEAD_LETTERS, 60) == [3, 3]


@pytest.mark.parametrize("waiting", [0, 500], ids=["sent again", "held up"])
def test_a_job_whose_message_is_stuck_is_counted_at_every_sweep(embedded, site, waiting):
    embedded.feeds.add(site.serve("/a", rss(1)), check=False)
    queue = Stuck(poll=QueueDepth(waiting, 0, 0, 0))
    assert sent_by_minute(embedded, queue, Metric.JOBS_LATE, 19) == []
    sent_by_minute(embedded, queue, Metric.JOBS_LATE, 9)
    assert len(sent_by_minute(embedded, queue, Metric.JOBS_LATE, 30)) == 6


def test_queues_too_deep_for_a_sweep_count_as_late(embedded):
    queue = Stuck(pages=QueueDepth(assignment.MIN_BACKLOG_LIMIT, 0, 0, 0))
    assert sent_by_minute(embedded, queue, Metric.JOBS_LATE, 2) == [assignment.MIN_BACKLOG_LIMIT] * 2


@pytest.mark.parametrize("metric", [Metric.DEAD_LETTERS, Metric.JOBS_LATE])
def test_nothing_is_sent_while_all_is_well(embedded, metric):
    assert sent_by_minute(embedded, Stuck(), metric, 61) == []
