"""A listed link is news even if its page cannot be read."""

import json
from contextlib import suppress
from itertools import count

import pytest

from feedweir.frontier.visit import visit_page
from feedweir.model.scrapers import parse_scraper
from feedweir.model.time import HOUR
from feedweir.model.values import replace
from feedweir.poll.poll import poll_now
from feedweir.sources.website import listings
from feedweir.store import feeds, payloads
from tests.support.faults import Fuse, Killed
from tests.support.news import html
from tests.support.newsroom import Newsroom, article, headline
from tests.support.site import Page

FOLLOWED = json.dumps({"list": {"article_selector": "li.story"}})
ROWS_ONLY = json.dumps({"list": {"article_selector": "li.story", "follow": False}})
SHELL = "<html><head><title>App</title></head><body><p>You need to enable JavaScript to run this app.</p></body></html>"
UNREADABLE = {"missing": Page(status=404), "forbidden": Page(status=403), "empty": html(SHELL)}


@pytest.fixture
def room(embedded, site):
    return Newsroom(embedded, site)


@pytest.mark.parametrize("trouble", UNREADABLE)
def test_a_row_becomes_the_entry_that_its_page_later_edits(world, site, trouble):
    room = Newsroom(world, site)
    site.serve("/news/1", UNREADABLE[trouble])
    room.publish([1], dates={1: "2020-03-04"})
    assert room.follow(FOLLOWED) == [1]
    first = room.entry(1)
    assert (first.canonical_link, f"{first.published:%F}") == (f"{site.origin}/news/1", "2020-03-04")
    assert headline(1).encode() in payloads.get(world.ctx.blobs, first.raw_refs[0].fetch_id).body
    assert not any("no entry" in problem for problem in world.client.status().problems)

    site.serve("/news/1", Page(status=301, headers={"Location": site.serve("/2020/first", article(1))}))
    world.advance(HOUR)
    world.advance(61)
    assert room.announced() == []
    assert "long evening" in room.entry(1).text
    assert (room.entry(1).entry_uid, room.entry(1).published) == (first.entry_uid, first.published)
    assert len(world.events("EntryUpdated")) == 1


def test_a_disallowed_page_is_not_requested_and_a_withdrawn_one_is_no_news(room, site):
    site.serve("/robots.txt", "User-agent: *\nDisallow: /news/1")
    site.serve("/news/2", Page(status=410))
    room.publish([2, 1])
    assert room.follow(FOLLOWED) == [1]
    assert not site.visits_to("/news/1")


def test_a_rows_entry_is_removed_if_its_page_turns_out_to_be_gone(room, site):
    site.serve("/news/1", Page(status=404))
    room.publish([1])
    assert room.follow(FOLLOWED) == [1]
    site.serve("/news/1", Page(status=410))
    room.world.advance(HOUR)
    assert [event["reason"] for event in room.world.events("EntryRemoved")] == ["gone"]


def test_a_page_with_only_the_sites_name_takes_the_rows_headline(room, site):
    site.serve("/news/1", article(1, "Riverton Council"))
    site.serve("/news/2", article(2, "Story 2 has a title of its own"))
    room.publish([2, 1])
    assert room.follow(FOLLOWED) == [1, 2]
    assert "long evening" in room.entry(1).text
    assert "Story 2 has a title of its own" in room.world.titles()


def test_a_row_waits_out_a_short_outage_but_not_a_long_one(room, site):
    site.serve("/news/1", Page(status=503))
    room.publish([1])
    assert room.follow(FOLLOWED) == []
    for _ in range(4):
        room.world.advance(2 * HOUR)
    assert room.announced() == [1]


def test_a_news_sitemaps_title_counts_as_a_row(embedded, site):
    news = "<news:news><news:title>The budget</news:title></news:news>"
    names = 'xmlns:news="http://www.google.com/schemas/sitemap-news/0.9"'
    url = site.serve("/map.xml", f"<urlset {names}><url><loc>{site.origin}/a.pdf</loc>{news}</url></urlset>")
    embedded.feeds.poll(embedded.feeds.add(url, type="sitemap").id, force=True)
    assert embedded.titles() == ["The budget"]


def test_rows_alone_keep_the_first_sync_and_switching_repeats_nothing(world, site):
    room = Newsroom(world, site)
    room.publish([3, 2, 1])
    assert room.follow(ROWS_ONLY, first_sync_limit=2) == [2, 3]
    for number, scraper in ((4, ROWS_ONLY), (5, FOLLOWED), (6, ROWS_ONLY)):
        world.feeds.edit(room.feed, scraper=scraper)
        room.publish(range(number, 0, -1))
        assert room.poll() == [number]
    assert [event["initial"] for event in world.events()] == [True, True, False, False, False]
    assert [visit.path for visit in site.visits if visit.path.startswith("/news")] == ["/news/5"]


def test_rows_alone_are_filtered(room):
    room.publish([3, 2, 1])
    assert room.follow(ROWS_ONLY, drop="bridge") == [1, 3]


def test_a_page_that_waits_is_not_fetched_once_following_is_off(room, site):
    site.serve("/news/1", Page(status=503))
    room.publish([1])
    room.follow(FOLLOWED)
    room.world.feeds.edit(room.feed, scraper=ROWS_ONLY)
    asked = len(site.visits_to("/news/1"))
    room.world.advance(HOUR)
    assert (room.announced(), len(site.visits_to("/news/1"))) == ([1], asked)


def test_listings_of_earlier_releases_are_not_taken_for_an_edit():
    listing = "Listing(article_selector='li.story', pagination_selector=None, max_pages=5)"
    stored = listings.Listings(
        recipe=f"('u', 'list', {listing}, Spider(article_patterns=(), max_depth=2, max_pages=20))"
    )
    assert listings.resume(stored, "u", parse_scraper(FOLLOWED), is_first=False).edited is None


@pytest.mark.parametrize("scraper", [FOLLOWED, ROWS_ONLY], ids=["missing pages", "rows alone"])
def test_a_stored_row_is_announced_once_wherever_the_worker_dies(room, site, scraper):
    ctx = room.world.ctx
    room.publish([0])
    room.follow(scraper)
    for moment in count(1):
        site.serve(f"/news/{moment}", Page(status=404))
        room.publish([moment])
        before, fuse = set(payloads.ids(ctx.blobs, room.feed)), Fuse(moment)
        dying = replace(ctx, table=fuse.wrap(ctx.table), blobs=fuse.wrap(ctx.blobs))
        with suppress(Killed):
            for key in poll_now(dying, feeds.read(dying.table, room.feed), max_wait=None).pages:
                ctx.clock.sleep(10)
                visit_page(dying, key)
        was_stored = set(payloads.ids(ctx.blobs, room.feed)) != before
        room.publish([0])
        assert room.poll() == ([moment] if was_stored else [])
        if fuse.moments < moment:
            break
    assert moment > 10


def given_up(world):
    return [problem for problem in world.client.status().problems if "no entry" in problem]


@pytest.mark.parametrize("page", [Page(status=404), html("<html><body><p>No title.</p></body></html>")])
def test_a_page_that_became_no_entry_shows_in_status_until_it_is_dealt_with(world, site, page):
    addresses = "".join(f"<url><loc>{site.serve(f'/{number}', page)}</loc></url>" for number in (1, 2, 3))
    feed = world.feeds.add(site.serve("/map.xml", f"<urlset>{addresses}</urlset>"), type="sitemap").id
    world.feeds.poll(feed, force=True)
    [problem] = given_up(world)
    assert "no entry: 3" in problem
    assert f"frontier retry --feed {feed[:8]}" in problem

    assert len(list(world.client.frontier.retry(site.serve("/1", article(1))))) == 1
    world.advance(61)
    assert world.titles() == [headline(1)]
    assert len(world.client.frontier.dismiss(f"{site.origin}/2")) == 1
    assert "no entry: 1" in given_up(world)[0]
    world.feeds.remove(feed)
    assert given_up(world) == []
