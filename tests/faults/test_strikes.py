"""Who is blamed for a death among the page workers, which never have a process to themselves."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from feedweir.jobs import runner
from feedweir.model.jobs import Lane
from feedweir.model.values import replace
from feedweir.ports import MAX_DELIVERIES
from feedweir.store import feeds
from tests.support.faults import Killed


def sitemap_in_hand(world, site, path="/s"):
    feed = world.feeds.add(site.serve(path, "<urlset></urlset>"), check=False, type="sitemap").id
    world.feeds.refetch(feed)
    world.deliver(Lane.POLL)
    [body] = world.take(Lane.PAGES)
    return feed, body


def through(world, fetch):
    return replace(world.ctx, web=SimpleNamespace(fetch=fetch))


def die(world, body, **delivery):
    def fetch(*_):
        raise Killed

    with pytest.raises(Killed):
        runner.handle(through(world, fetch), Lane.PAGES, body, **delivery)


def test_deaths_that_are_excused_leave_a_sitemap_healthy(embedded, site):
    feed, body = sitemap_in_hand(embedded, site)
    for receives in range(1, MAX_DELIVERIES):
        die(embedded, body, redelivered=receives > 1, excused=True)
    runner.handle(embedded.ctx, Lane.PAGES, body, redelivered=True)
    assert embedded.feeds.get(feed).health == "healthy"


@pytest.mark.parametrize("redelivered", [True, False], ids=["by the same message", "by the sweep's"])
def test_a_sitemap_that_keeps_killing_its_worker_is_benched(world, site, redelivered):
    feed, body = sitemap_in_hand(world, site)
    for again in (False, True, redelivered, redelivered):
        die(world, body, redelivered=again)
    runner.handle(world.ctx, Lane.PAGES, body, redelivered=redelivered)
    found = world.feeds.get(feed)
    assert (found.health, found.stats.last_error_cause) == ("unhealthy", "crash")


def test_a_death_would_leave_a_strike_on_only_one_of_the_suspects_in_a_batch(embedded, site):
    batch = dict(sitemap_in_hand(embedded, site, f"/{number}") for number in range(4))
    all_began, struck = threading.Barrier(len(batch)), []

    def fetch(*request):
        struck.append(sum(feed.job.attempts for feed in feeds.read_many(embedded.ctx.table, batch)))
        return embedded.ctx.web.fetch(*request)

    def work(body):
        all_began.wait()
        runner.handle(through(embedded, fetch), Lane.PAGES, body, redelivered=True)

    with ThreadPoolExecutor(len(batch)) as pool:
        list(pool.map(work, batch.values()))
    assert set(struck) == {1}


def test_a_suspect_whose_turn_comes_too_late_goes_back_with_no_strike(embedded, site, monkeypatch):
    monkeypatch.setattr(runner, "_LONGEST_WAIT", 0.01)
    (_, first), (waiter, second) = (sitemap_in_hand(embedded, site, path) for path in ("/a", "/b"))
    refusals = []

    def fetch(*request):
        with ThreadPoolExecutor(1) as pool:
            refusals.append(pool.submit(runner.handle, embedded.ctx, Lane.PAGES, second, redelivered=True).exception())
        return embedded.ctx.web.fetch(*request)

    runner.handle(through(embedded, fetch), Lane.PAGES, first, redelivered=True)
    assert {type(refusal) for refusal in refusals} == {runner.NoTimeLeft}
    assert feeds.read(embedded.ctx.table, waiter).job.attempts == 0
