"""Adding what is followed already, calling off a slow search, and trying a page before it is followed."""

import json

import pytest

from feedweir import InvalidInput, NotFound, StillSearching
from tests.support.api import Api
from tests.support.feeds import rss
from tests.support.newsroom import block, front, headline
from tests.support.site import Page

WRONG = json.dumps({"list": {"article_selector": "li.nothing"}})


def addresses(site, status=301):
    new = site.serve("/new", rss(1))
    return {"new": new} | {
        name: site.serve(f"/{name}", Page(status=status, headers={"Location": new})) for name in "ab"
    }


@pytest.mark.parametrize(("first", "second"), [("new", "a"), ("a", "new"), ("a", "b")])
def test_a_permanent_redirect_gives_no_second_feed(world, site, first, second):
    urls = addresses(site)
    feed = world.feeds.add(urls[first])
    assert world.client.discovery.discover(urls[second]).best.feed_id == feed.id
    again = world.feeds.subscribe(urls[second])
    assert (again.feed.id, again.created) == (feed.id, False)
    assert world.feeds.subscribe(urls[second], tenant_id="acme").created
    assert world.feeds.subscribe(urls[second], check=False).created


def test_a_temporary_redirect_may_lead_elsewhere_tomorrow(embedded, site):
    assert all(embedded.feeds.subscribe(url).created for url in addresses(site, 302).values())


def test_a_cancelled_search_subscribes_to_nothing(world, site):
    with pytest.raises(StillSearching) as slow:
        world.feeds.subscribe(site.serve("/feed", rss(1)), within=0.01)
    cancelled = Api(world.client)("DELETE", f"/discover/{slow.value.found.id}").json
    world.advance(300)
    assert cancelled["finished"]
    assert list(world.feeds.list()) == []


def test_a_page_is_previewed_without_following_it(world, site):
    url = site.serve("/", front(block(range(5))))
    offer = Api(world.client)("POST", "/discover/articles", {"url": url}).json
    assert [each["title"] for each in offer["articles"]] == [headline(number) for number in range(5)]
    assert list(world.feeds.list()) == []


def test_a_preview_obeys_robots_txt(embedded, site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /")
    url = site.serve("/", front(block(range(5))))
    assert Api(embedded.client)("POST", "/discover/articles", {"url": url}, status=422).json["cause"] == "robots"
    assert not site.visits_to("/")


def test_an_edited_scraper_is_tried_first(world, site):
    feed = world.feeds.add(site.serve("/", front(block(range(5)))), scraper="auto")
    with pytest.raises(InvalidInput, match=r"matches nothing.*--no-check saves"):
        world.feeds.edit(feed.id, scraper=WRONG, check=True)
    assert world.feeds.get(feed.id).settings == feed.settings
    visits = len(site.visits)
    world.feeds.edit(feed.id, add_tags=["news"], check=True)
    world.feeds.edit(feed.id, scraper="off", check=True)
    assert len(site.visits) == visits


def test_the_command_line_tries_an_edited_scraper_and_names_a_feed_that_was_there(weir, site):
    url = site.serve("/", front(block(range(5))))
    weir("add", url, "--scraper", "auto")
    (file := weir.store.with_name("wrong.json")).write_text(WRONG)
    assert "matches nothing" in weir("edit", url, "--scraper", str(file), status=1).stderr
    weir("edit", url, "--scraper", str(file), "--no-check")

    urls = addresses(site)
    weir("add", urls["new"])
    assert f"Already subscribed as {urls['new']}" in weir("add", urls["a"]).stderr


def test_the_last_good_payload_outlasts_error_pages_and_is_read_in_its_encoding(world, site):
    feed = world.feeds.add(f"{site.origin}/feed", check=False, encoding="koi8-r", autodiscover="off")
    with pytest.raises(NotFound):
        world.client.entries.last_good_fetch(feed.id)
    good = rss(1, title="Новости").encode("koi8-r")
    for page in [good, *(Page(f"<html>For sale: {price}</html>") for price in range(4))]:
        site.serve("/feed", page)
        world.feeds.poll(feed.id, force=True)
    world.feeds.pause(feed.id)
    world.clock.sleep(40 * 86400)
    assert world.client.prune().payloads == 1

    api = Api(world.client)
    fetch_id = api("GET", f"/feeds/{feed.id}/last-good-fetch").json["fetch_id"]
    assert "Новости" in api("GET", f"/raw/{fetch_id}/text").json["text"]


def test_a_website_that_is_followed_where_it_moved_to_gets_no_second_feed(embedded, site):
    feed = embedded.feeds.add(site.serve("/news/", front(block(range(5)))), scraper="auto")
    old = site.serve("/news", Page(status=301, headers={"Location": feed.url}))
    assert embedded.feeds.add(old, scraper="auto").id == feed.id
