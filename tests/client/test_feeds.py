from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from feedweir.errors import InvalidInput, NotFound, PublisherError
from feedweir.model.time import HOUR
from tests.support.feeds import rss


def test_adding_again_gives_the_same_feed_even_in_a_race(world):
    with ThreadPoolExecutor(6) as pool:
        ids = set(pool.map(lambda _: world.feeds.add("Blog.example/feed", check=False).id, range(6)))
    assert [(feed.id, feed.url) for feed in world.feeds.list()] == [(*ids, "https://blog.example/feed")]


def test_each_tenant_has_a_feed_of_its_own(world):
    ours, theirs = (world.feeds.add("blog.example/feed", check=False, tenant_id=name) for name in ("ours", "theirs"))
    assert ours.id != theirs.id
    assert [feed.id for feed in world.feeds.list(tenant_id="ours")] == [ours.id]
    with pytest.raises(InvalidInput, match="could be any of"):
        world.feeds.get("blog.example/feed")


def test_a_feed_is_found_by_id_prefix_or_address(world):
    feed = world.feeds.add("https://blog.example/feed", check=False)
    assert {world.feeds.get(name).id for name in (feed.id, feed.id[:4].upper(), "blog.example/feed")} == {feed.id}
    for name in ("other.example", "ftp://blog.example", ""):
        with pytest.raises(NotFound):
            world.feeds.get(name)


def test_the_check_refuses_what_is_no_feed_and_queues_what_is(world, site):
    with pytest.raises(PublisherError, match="/missing: HTTP 404"):
        world.feeds.add(site.origin + "/missing")
    assert world.feeds.add(site.serve("/feed", rss(1))).title == "Example blog"
    world.work()
    assert (len(list(world.feeds.list())), world.titles()) == (1, ["Post 1"])
    assert world.advance(60) == 0


@pytest.mark.parametrize(
    "bad", [{"interval": "soon"}, {"allow_networks": "10.0.0.0/8"}, {"host_rps": 5}, {"colour": "red"}, {"tags": [""]}]
)
def test_a_bad_setting_is_refused_by_name(embedded, bad):
    with pytest.raises(InvalidInput) as refusal:
        embedded.feeds.add("blog.example/feed", check=False, **bad)
    assert [refusal.value.field] == list(bad)


def test_feeds_are_listed_by_tag_health_and_host(world):
    tagged = world.feeds.add("a.blog.example/feed", check=False, tags=["news"])
    paused = world.feeds.pause(world.feeds.add("myblog.example/feed", check=False).id)
    for filters, feed in [
        ({"tag": "news"}, tagged),
        ({"health": "paused"}, paused),
        ({"health": "pending"}, tagged),
        ({"host": "blog.example"}, tagged),
    ]:
        assert [found.id for found in world.feeds.list(**filters)] == [feed.id]
    assert world.client.status().feeds == {
        "total": 2,
        "healthy": 0,
        "degraded": 0,
        "unhealthy": 0,
        "paused": 1,
        "pending": 1,
    }


def test_removing_keeps_the_entries_and_adding_again_is_a_new_feed(world, site):
    url = site.serve("/feed", rss(1))
    old = world.feeds.add(url, check=False)
    world.feeds.poll(url)
    world.feeds.remove(url)
    assert not list(world.feeds.list())
    assert len(list(world.entries.list(feed=old.id))) == 1
    assert world.feeds.add(url, check=False).id != old.id


def test_purging_deletes_the_data_and_what_a_poll_in_flight_writes_afterwards(world, site):
    def purged_meanwhile(_):
        world.feeds.remove(feed, purge=True)
        assert not list(world.entries.list())
        return rss(2, 1)

    feed = world.feeds.add(site.serve("/feed", rss(1))).id
    world.work()
    site.serve("/feed", purged_meanwhile)
    world.feeds.refetch(feed)
    world.work()
    assert len(site.visits) == 3
    world.advance(HOUR)

    assert not list(world.entries.list())
    assert not list(world.ctx.blobs.list(""))
    assert not list(world.ctx.table.query(f"feed#{feed}"))


def test_entries_are_chosen_by_feed_time_and_number(world, site):
    one, other = (world.feeds.add(site.serve(f"/{n}", rss(n + 1, n)), check=False).id for n in (1, 5))
    world.feeds.poll(one)
    world.clock.sleep(HOUR)
    world.feeds.poll(other)

    def titles(**choice):
        return [entry.title[-1] for entry in world.entries.list(**choice)]

    assert titles(feed=one) == ["2", "1"]
    assert titles(since=world.clock.now() - timedelta(minutes=1)) == ["6", "5"]
    assert (titles(limit=3), titles(limit=0)) == (["6", "5", "2"], [])


def test_a_stored_setting_beats_the_environment_and_a_feeds_own_beats_both(world):
    world.client.config.set("min_interval", "10m")
    assert world.client.config.set("host_rps", 3).source == "stored"
    assert world.ctx.settings.host_rps == 3
    assert world.client.config.unset("host_rps").source == "environment"
    assert world.feeds.add("a.example", check=False).schedule.min_interval_sec == 600
    assert world.feeds.add("b.example", check=False, min_interval="1m").schedule.min_interval_sec == 60
    with pytest.raises(InvalidInput, match="FEEDWEIR_ALLOW_NETWORKS"):
        world.client.config.set("allow_networks", "127.0.0.0/8")
