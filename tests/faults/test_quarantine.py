"""A feed that was blamed for crashes comes back by itself, with all that it had stored."""

from types import SimpleNamespace

import pytest

from feedweir.entries import documents
from feedweir.jobs import runner
from feedweir.model.jobs import Lane
from feedweir.model.time import DAY, HOUR, MINUTE
from feedweir.model.values import replace
from feedweir.poll import quarantine
from feedweir.store import feeds
from tests.faults.test_leftovers import SOURCES, die_once_stored, list_only, settled_titles
from tests.support.faults import Killed
from tests.support.feeds import rss
from tests.support.site import Page


def strike_out(world, body, lane=Lane.LARGE):
    def die(*_):
        raise Killed

    dying = replace(world.ctx, blobs=SimpleNamespace(list=die))
    for _ in range(runner.MAX_STRIKES):
        with pytest.raises(Killed):
            runner.handle(dying, lane, body, redelivered=True)
    runner.handle(world.ctx, lane, body, redelivered=True)


@pytest.fixture
def feed(world, site):
    """It was set aside with Post 2 stored and unread, which has left it since."""
    feed = world.feeds.add(site.serve("/feed", rss(1)), check=False, interval="10m").id
    world.feeds.poll(feed)
    site.serve("/feed", rss(2))
    strike_out(world, die_once_stored(world, feed, Lane.POLL))
    site.serve("/feed", rss(3))
    assert world.feeds.get(feed).stats.last_error_cause == "crash"
    return feed


def test_an_innocent_feed_is_back_in_a_quarter_of_an_hour_with_nothing_lost(world, feed):
    world.advance(15 * MINUTE + 5)
    assert (world.feeds.get(feed).health, sorted(world.titles())) == ("healthy", ["Post 1", "Post 2", "Post 3"])
    world.advance(11 * MINUTE)
    world.feeds.refetch(feed)
    assert [lane for lane in Lane if world.take(lane)] == [Lane.POLL]


def test_what_was_set_aside_comes_in_though_the_publisher_is_down(world, site, feed):
    site.serve("/feed", Page(status=503))
    world.advance(15 * MINUTE + 5)
    found = world.feeds.get(feed)
    assert (world.titles(), found.health, found.schedule.interval_sec) == (["Post 1", "Post 2"], "degraded", 300)


def test_a_feed_that_goes_on_crashing_rests_for_longer(world, feed):
    rests = []
    for _ in range(5):
        world.feeds.refetch(feed)
        [body] = world.take(Lane.LARGE)
        strike_out(world, body)
        rests.append(world.feeds.get(feed).schedule.interval_sec)
    assert rests == [HOUR, 4 * HOUR, 16 * HOUR, DAY, DAY]


def test_a_long_run_of_crashes_does_not_push_out_what_was_stored_before_it(world, feed):
    for _ in range(40):
        world.feeds.refetch(feed)
        [body] = world.take(Lane.LARGE)
        strike_out(world, body)
    assert len(feeds.read(world.ctx.table, feed).state.set_aside) < 35
    world.feeds.poll(feed)
    assert sorted(world.titles()) == ["Post 1", "Post 2", "Post 3"]


def test_a_deadly_payload_holds_up_no_poll_and_is_given_up(world, site, feed, monkeypatch):
    read, deaths = documents.read, 0

    def deadly(ctx, payload):
        if b"Post 2" in payload.body:
            raise Killed
        return read(ctx, payload)

    monkeypatch.setattr(documents, "read", deadly)
    for _ in range(quarantine.MAX_TRIES + 2):
        world.clock.sleep(DAY)
        for _ in range(2):
            try:
                world.feeds.poll(feed)
            except Killed:
                deaths += 1
    assert (deaths, world.titles()) == (quarantine.MAX_TRIES, ["Post 1", "Post 3"])


@pytest.mark.parametrize("kind", SOURCES)
def test_a_listing_that_was_set_aside_comes_in_too(embedded, site, kind):
    feed = embedded.feeds.add(list_only(site, kind, "/s", 1), check=False, **SOURCES[kind]).id
    embedded.feeds.poll(feed, force=True)
    list_only(site, kind, "/s", 2)
    strike_out(embedded, die_once_stored(embedded, feed), Lane.PAGES)
    list_only(site, kind, "/s", 3)
    embedded.advance(15 * MINUTE + 5)
    assert settled_titles(embedded) == ["Story 1", "Story 2", "Story 3"]
