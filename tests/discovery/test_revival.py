import pytest

from tests.support.api import Api
from tests.support.feeds import post, rss
from tests.support.site import Page


def home(*paths):
    links = "".join(f'<link rel="alternate" type="application/rss+xml" href="{path}">' for path in paths)
    return Page(
        f"<html><head><title>Home</title>{links}</head><body></body></html>", headers={"Content-Type": "text/html"}
    )


def blog(site, *posts, **options):
    return rss(*posts, **options).replace("<link>https://blog.example/</link>", f"<link>{site.origin}/</link>")


def lose(world, site, status=404, path="/old", **settings):
    """A feed that had posts 10 to 12, and has just failed."""
    feed = world.feeds.add(site.serve(path, blog(site, 12, 11, 10)), check=False, **settings)
    world.feeds.poll(feed.id)
    site.serve(path, Page(status=status))
    world.feeds.poll(feed.id)
    return feed


def settle(world):
    for _ in range(3):
        world.advance(20)


@pytest.mark.parametrize("status", [404, 410])
def test_a_moved_feed_is_swapped_in_with_no_flood(world, site, status):
    site.serve("/", home("/comments/new", "/new"))
    site.serve("/comments/new", blog(site, 50, title="Comments for Example blog"))
    rebuilt = [post(number, guid=f"new-{number}") for number in range(13, 0, -1)]
    new = site.serve("/new", blog(site, *rebuilt))
    feed = lose(world, site, status)
    settle(world)

    after = world.feeds.get(feed.id)
    assert (after.url, after.health) == (new, "healthy")
    assert sorted(world.titles()) == sorted(f"Post {number}" for number in range(1, 14))
    assert [event["title"] for event in world.events() if not event["initial"]] == ["Post 13"]
    assert [(event["changed"], event["url"]) for event in world.events("FeedUpdated")] == [(["url"], new)]
    (swap,) = Api(world.client)("GET", f"/feeds/{feed.id}/revival").json["swaps"]
    assert (swap["old_url"], swap["new_url"]) == (feed.url, new)

    site.serve("/new", blog(site, post(14, pubDate=None), *rebuilt))
    assert [entry.title for entry in world.feeds.poll(feed.id).new_entries] == ["Post 14"]


def test_a_feed_that_the_search_finds_back_is_polled_at_once(world, site):
    site.serve("/", home("/old"))
    feed = lose(world, site, interval="1d")
    site.serve("/old", blog(site, 13, 12, 11))
    settle(world)
    assert (world.feeds.get(feed.id).url, "Post 13" in world.titles()) == (feed.url, True)


def test_a_renamed_successor_is_known_by_its_items(embedded, site):
    site.serve("/", home("/new"))
    new = site.serve("/new", blog(site, 12, 11, 10, title="A fresh name"))
    feed = lose(embedded, site)
    settle(embedded)
    assert embedded.feeds.get(feed.id).url == new


@pytest.mark.parametrize(
    ("posts", "title", "doubt"),
    [
        ([], "Example blog", "parked"),
        ([40, 41], "Best casinos", "neither"),
        ([12, 11], "Comments for Example blog", "comments"),
        ([12, post(80, pubDate=post(12)["pubDate"]), post(81, pubDate=post(12)["pubDate"])], "Example blog", "wider"),
    ],
)
def test_a_doubtful_feed_is_only_suggested(embedded, site, posts, title, doubt):
    site.serve("/", home("/new"))
    new = site.serve("/new", blog(site, *posts, title=title))
    feed = lose(embedded, site)
    settle(embedded)

    assert embedded.feeds.get(feed.id).url == feed.url
    (suggestion,) = embedded.feeds.revival(feed.id).suggestions
    assert suggestion.url == new
    assert doubt in suggestion.doubt


def test_a_site_is_not_searched_at_every_failure(embedded, site):
    site.serve("/", home())
    feed = lose(embedded, site)
    for _ in range(3):
        settle(embedded)
        embedded.feeds.poll(feed.id)
    assert len(site.visits_to("/")) == 1
    embedded.clock.sleep(86_400)
    embedded.feeds.poll(feed.id)
    settle(embedded)
    assert len(site.visits_to("/")) == 2


def test_an_imported_page_is_discovered_by_the_workers(world, site):
    new = site.serve("/new", blog(site, 1))
    feed = world.feeds.add(site.serve("/", home("/new")), check=False)
    for _ in range(2):
        settle(world)
    assert world.feeds.get(feed.id).url == new
    assert [(event["title"], event["initial"]) for event in world.events()] == [("Post 1", True)]


def test_an_imported_page_gives_entries_in_one_round(weir, site):
    site.serve("/new", blog(site, 1))
    del weir.env["FEEDWEIR_AUTODISCOVER"]
    events = weir.json("run", "--once", site.serve("/", home("/new")))
    assert [event["detail"]["title"] for event in events if event["type"] == "NewEntry"] == ["Post 1"]


def test_autodiscover_off_stops_both(embedded, site):
    site.serve("/new", blog(site, 12, 11, 10))
    page = embedded.feeds.add(site.serve("/page", home("/new")), check=False, autodiscover="off")
    assert "HTML page" in embedded.feeds.poll(page.id).error
    site.serve("/", home("/new"))
    lose(embedded, site, autodiscover="off")
    settle(embedded)
    assert {visit.path for visit in site.visits} == {"/page", "/old"}


def test_a_feed_that_is_back_does_not_give_way_to_its_twin(embedded, site):
    site.serve("/", home("/twin", "/old"))
    site.serve("/twin", blog(site, 12, 11, 10))
    feed = lose(embedded, site)
    site.serve("/old", blog(site, 12, 11, 10))
    settle(embedded)
    assert site.visits_to("/twin")
    assert embedded.feeds.get(feed.id).url == feed.url


def test_another_section_with_the_same_title_is_only_suggested(embedded, site):
    others = [post(70 + number, pubDate=post(number)["pubDate"]) for number in (12, 11, 10)]
    site.serve("/", home("/new"))
    site.serve("/new", blog(site, *others))
    feed = lose(embedded, site)
    settle(embedded)
    assert embedded.feeds.get(feed.id).url == feed.url
    assert "0 of its 3" in embedded.feeds.revival(feed.id).suggestions[0].doubt


def test_a_migration_that_changes_every_id_and_link_is_swapped_in(embedded, site):
    moved = [post(number, guid=f"n{number}", link=f"https://new.example/{number}") for number in (12, 11, 10, 9)]
    site.serve("/", home("/new"))
    new = site.serve("/new", blog(site, *moved))
    feed = lose(embedded, site)
    settle(embedded)
    assert embedded.feeds.get(feed.id).url == new


@pytest.mark.parametrize(
    ("path", "settings"),
    [("/old?access_token=abc", {}), ("/members/k3Xv9QpL2mZr7TbW4yHn/old", {}), ("/old", {"private": "on"})],
)
def test_a_members_feed_does_not_give_way_to_the_public_one(embedded, site, path, settings):
    site.serve("/", home("/new"))
    site.serve("/new", blog(site, 12, 11, 10))
    feed = lose(embedded, site, path=path, **settings)
    settle(embedded)
    assert embedded.feeds.get(feed.id).url == feed.url
    assert "public feed" in embedded.feeds.revival(feed.id).suggestions[0].doubt


def test_a_gone_feed_that_is_then_paused_by_hand_stays_paused(embedded, site):
    site.serve("/", home("/new"))
    site.serve("/new", blog(site, 13, 12, 11))
    feed = lose(embedded, site, 410)
    embedded.feeds.pause(feed.id)
    settle(embedded)
    after = embedded.feeds.get(feed.id)
    assert (after.url, after.health) == (feed.url, "paused")
