import sys
from datetime import timedelta
from types import SimpleNamespace

import pytest

from feedweir.errors import BackendError
from feedweir.jobs import dispatcher, runner
from feedweir.jobs.changes import wake
from feedweir.model.jobs import Again, Done, Lane
from feedweir.model.time import DAY, HOUR, MINUTE
from feedweir.model.values import replace
from feedweir.seams import JobKind, Lazy
from tests.support.faults import Killed
from tests.support.feeds import post, rss


@pytest.fixture
def chore(world, monkeypatch):
    """A kind of job that does what the test puts in `script`, and is otherwise done."""
    made = SimpleNamespace(script=[], runs=0)

    def run(ctx, job):
        made.runs += 1
        return made.script.pop(0)(ctx) if made.script else Done()

    monkeypatch.setitem(sys.modules, "a_chore", SimpleNamespace(run=run))
    world.register(JobKind("chore", Lane.CHORES, Lazy("a_chore:run")))
    wake(world.ctx, "chore", "one")
    return made


def test_a_job_runs_again_when_it_asks_to_and_then_is_gone(world, chore):
    chore.script = [lambda ctx: Again(ctx.clock.now() + timedelta(hours=1))]
    assert [world.advance(wait) for wait in (5, 30 * MINUTE, 31 * MINUTE, DAY)] == [1, 0, 1, 0]
    assert chore.runs == 2


def test_a_wake_during_a_run_is_not_lost(world, chore):
    chore.script = [lambda ctx: wake(ctx, "chore", "one") or Done()]
    world.advance(5)
    world.advance(5)
    world.advance(HOUR)
    assert chore.runs == 2


def test_a_failing_job_backs_off(world, chore):
    chore.script = [lambda _: 1 / 0] * 2
    runs = []
    for wait in (5, 10, 25, 40, 25):
        world.advance(wait)
        runs.append(chore.runs)
    assert runs == [1, 1, 2, 2, 3]


def test_a_duplicate_message_is_fenced(world, site):
    world.feeds.add(site.serve("/feed", rss(1)))
    [body] = world.take(Lane.POLL)
    site.visits.clear()
    for _ in range(2):
        runner.handle(world.ctx, Lane.POLL, body, redelivered=False)
    assert len(site.visits) == 1


def test_a_refetch_during_a_poll_is_not_lost(embedded, site):
    def refetch_once(_):
        site.serve("/feed", rss(2, 1))
        embedded.feeds.refetch(feed)
        return rss(1)

    feed = embedded.feeds.add(site.serve("/feed", refetch_once), check=False).id
    embedded.advance(5)
    embedded.advance(5)
    assert embedded.titles() == ["Post 1", "Post 2"]


def test_a_large_body_moves_to_the_large_lane_and_back_when_it_shrinks(world, site):
    feed = world.feeds.add(site.serve("/feed", rss(post(1)) + " " * 3_000_000), check=False).id

    def lanes_used():
        world.feeds.refetch(feed)
        return [lane for lane in Lane if world.deliver(lane)]

    assert lanes_used() == [Lane.POLL, Lane.LARGE]
    assert world.titles() == ["Post 1"]
    site.serve("/feed", rss(1))
    assert [lanes_used(), lanes_used()] == [[Lane.LARGE], [Lane.POLL]]


@pytest.mark.parametrize(("trouble", "health"), [(Killed, "unhealthy"), (BackendError, "healthy")])
def test_only_dying_three_times_benches_a_feed(world, site, trouble, health):
    def fail(*_):
        raise trouble

    feed = world.feeds.add(site.serve("/feed", rss(1))).id
    [body] = world.take(Lane.POLL)
    runner.handle(world.ctx, Lane.POLL, body, redelivered=True)
    [body] = world.take(Lane.LARGE)
    for _ in range(3):
        with pytest.raises(trouble):
            runner.handle(replace(world.ctx, web=SimpleNamespace(fetch=fail)), Lane.LARGE, body, redelivered=True)
    runner.handle(world.ctx, Lane.LARGE, body, redelivered=True)
    assert world.feeds.get(feed).health == health

    world.advance(DAY + 5 * MINUTE)
    assert (world.feeds.get(feed).health, world.titles()) == ("healthy", ["Post 1"])


def test_a_feed_with_a_strike_is_kept_out_of_batches_by_the_sweep_too(embedded, site):
    def die(*_):
        raise Killed

    embedded.feeds.add(site.serve("/feed", rss(1)), check=False)
    embedded.clock.sleep(5)
    dispatcher.tick(embedded.ctx)
    [body] = embedded.take(Lane.POLL)
    with pytest.raises(Killed):
        runner.handle(replace(embedded.ctx, web=SimpleNamespace(fetch=die)), Lane.LARGE, body, redelivered=True)
    embedded.clock.sleep(HOUR)
    dispatcher.tick(embedded.ctx)
    assert [len(embedded.take(lane)) for lane in (Lane.POLL, Lane.LARGE)] == [0, 1]
