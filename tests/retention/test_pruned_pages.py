"""A page is announced once, also after its entry has been pruned."""

from feedweir.model.time import DAY
from tests.support.feeds import post, rss
from tests.support.news import story


def settle(world, seconds=5):
    for wait in (seconds, 5, 5):
        world.advance(wait)


def watched_and_pruned(world, site):
    world.client.config.set("retention_days", 0)  # for the log, which then shows all that was announced
    feed = world.feeds.add(site.serve("/terms", story(1)), type="website", check=False, retention_days=30).id
    settle(world)
    site.serve("/terms", story(1, "<!-- built again -->"))
    settle(world, 40 * DAY)
    settle(world, 6 * DAY)
    assert (world.titles(), list(world.entries.list())) == (["Story 1"], [])
    return feed


def test_a_watched_page_is_not_announced_again_by_a_poll_or_a_reparse(world, site):
    feed = watched_and_pruned(world, site)
    site.serve("/terms", story(1, "<!-- and again -->"))
    settle(world, 2 * DAY)
    assert world.feeds.reparse(feed).added == 0
    assert (world.titles(), world.events("EntryUpdated")) == (["Story 1"], [])


def test_a_change_to_it_is_an_update_that_can_be_read(world, site):
    watched_and_pruned(world, site)
    site.serve("/terms", story(1, "We may now sell your data."))
    settle(world, 2 * DAY)
    [update] = world.events("EntryUpdated")
    assert "sell your data" in world.entries.get(update["entry_uid"]).text
    assert world.titles() == ["Story 1"]


def test_a_link_that_the_feed_has_is_not_announced_again_as_a_page(world, site):
    link = site.serve("/story/1", story(1))
    feed = world.feeds.add(site.serve("/feed", rss(post(1, link=link))), check=False).id
    settle(world)
    world.client.frontier.add(link, feed=feed)
    settle(world)
    assert world.titles() == ["Post 1"]


def test_a_page_that_was_added_by_hand_is_not_announced_again_as_an_item(world, site):
    link = site.serve("/story/2", story(2))
    feed = world.feeds.add(site.serve("/feed", rss(1)), check=False).id
    settle(world)
    world.client.frontier.add(link, feed=feed)
    settle(world)
    site.serve("/feed", rss(post(2, title="Story 2", link=link), 1))
    world.feeds.poll(feed)
    assert world.titles() == ["Post 1", "Story 2"]
