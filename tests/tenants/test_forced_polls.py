"""With no quota, nothing that a tenant does to a feed has it polled more often than its `min_interval`."""

import pytest

from feedweir.model.jobs import Lane
from feedweir.parsing.lists.rows import Listed
from tests.support.feeds import rss
from tests.support.site import Page


def relist(feeds, feed, _):
    for is_paused in (True, False):
        assert not [row for row in feeds.sync_rows([Listed(url=feed.url, paused=is_paused)]) if row.error]


CHANGES = {
    "address": lambda feeds, feed, n: feeds.edit(feed.id, url=f"{feed.url}{n}"),
    "type": lambda feeds, feed, _: feeds.edit(feed.id, type="feed"),
    "any setting of a failing feed": lambda feeds, feed, n: feeds.edit(feed.id, keep=f"word{n}"),
    "a sync's setting": lambda feeds, feed, _: list(feeds.sync_rows([Listed(url=feed.url, settings={"type": "feed"})])),
    "a sync's resume": relist,
}


def polled_once(world, site, answer):
    for suffix in ("", 0, 1, 2):
        site.serve(f"/feed{suffix}", answer)
    feeds = world.client.for_tenant("acme").feeds
    feed = feeds.add(f"{site.origin}/feed", check=False, interval="6h")
    world.feeds.poll(feed.id)
    return feeds, feed


def polls(site):
    return sum(visit.path.startswith("/feed") for visit in site.visits)


@pytest.mark.parametrize("name", CHANGES)
def test_the_poll_after_a_change_waits_for_the_shortest_interval(world, site, name):
    feeds, feed = polled_once(world, site, Page(status=403) if "failing" in name else rss(1))
    for n in range(3):
        CHANGES[name](feeds, feed, n)
        world.advance(70)
        assert polls(site) == 1
    world.advance(100)
    assert polls(site) == 2


def test_the_operators_edit_is_polled_at_once(world, site):
    _, feed = polled_once(world, site, rss(1))
    world.feeds.edit(feed.id, url=f"{feed.url}1")
    world.advance(70)
    assert polls(site) == 2


def test_refetches_in_a_row_send_one_message(world, site):
    feeds, feed = polled_once(world, site, rss(1))
    world.clock.sleep(301)
    for _ in range(3):
        feeds.refetch(feed.id)
    assert len(world.take(Lane.POLL)) == 1
