"""Following a paged JSON API: every new item once, and nothing else."""

import json
from itertools import count

import pytest

from feedweir import Login
from feedweir.errors import FeedweirError
from feedweir.jobs import runner
from feedweir.model.jobs import Lane
from feedweir.model.values import replace
from feedweir.poll.poll import poll_now
from feedweir.store import feeds, payloads
from tests.support.faults import Fuse, Killed
from tests.support.json_api import PATHS, Api, item, titles
from tests.support.site import Page, Site


def scraper(**paths):
    return json.dumps({"json": {name: path for name, path in (PATHS | paths).items() if path}})


def follow(world, url, limit=2, **paths):
    feed = world.feeds.add(url, scraper=scraper(**paths), first_sync_limit=limit).id
    poll(world, feed)
    return feed


def poll(world, feed, times=1):
    for _ in range(times):
        world.clock.sleep(60)
        world.feeds.poll(feed, force=True)
    return feeds.read(world.ctx.table, feed).state


def announced(world, feed, initial=False):
    return sorted(each["title"] for each in world.events() if each["feed_id"] == feed and each["initial"] == initial)


@pytest.mark.parametrize(
    ("paging", "onward"),
    [
        ("next", "next"),
        ("header", None),
        ("cursor", "query('page', cursor)"),
        ("cursor", "join('', ['?page=', cursor])"),
    ],
)
def test_an_api_is_followed_through_bursts_edits_and_a_redesign(world, site, paging, onward):
    api = Api(site, 20, paging=paging)
    feed = follow(world, api.url, limit=4, next=onward, max_pages=3)
    site.visits.clear()
    poll(world, feed)
    assert len(site.visits) == 1

    api.publish(7)
    poll(world, feed)
    assert world.titles()[4:] == [f"Item {number}" for number in range(21, 28)]
    api.publish(25)  # This is longer than max_pages, and more comes while it is read.
    assert "still to be read" in poll(world, feed).reason
    api.publish(4)
    poll(world, feed, 8)
    assert announced(world, feed) == titles(range(21, 57))

    api.items[0]["body"] = "Words of 56, corrected"
    poll(world, feed)
    api.key = "results"
    api.publish(5)
    state = poll(world, feed)
    assert (state.health, state.cause) == ("degraded", "selector")
    assert "json.items (data) finds no list; the reply is an object with the keys results" in state.error
    api.items = [each | {"id": f"new-{each['id']}"} for each in api.items]
    world.feeds.edit(feed, scraper=scraper(items="results", next=onward, max_pages=3))
    assert poll(world, feed, 2).health == "healthy"
    assert world.feeds.reparse(feed).added == 0

    assert announced(world, feed) == titles(range(21, 62))
    assert announced(world, feed, initial=True) == titles(range(17, 21))
    assert [each["title"] for each in world.events("EntryUpdated")] == ["Item 56"]
    assert world.events("EntryRemoved") == []


def test_a_burst_longer_than_the_seen_set_remembers_is_announced_once(embedded, site):
    api = Api(site, 200, size=50)
    feed = follow(embedded, api.url, max_pages=4)
    api.publish(720)
    poll(embedded, feed, 6)
    api.publish(1)
    poll(embedded, feed)
    found = embedded.client.events.read()
    assert sorted(each.detail["title"] for each in found if each.type == "NewEntry") == titles(range(199, 922))


@pytest.mark.parametrize("status", [500, 400])
def test_a_later_page_that_fails_loses_nothing(world, site, status):
    api = Api(site, 9)
    feed = follow(world, api.url)
    api.publish(8)
    api.failing[2] = status
    assert "a later page will be tried again" in poll(world, feed, 3).warning
    api.failing.clear()
    api.publish(1)
    assert poll(world, feed, 2).warning is None
    assert announced(world, feed) == titles(range(10, 19))


def test_an_old_item_that_moves_up_or_is_pinned_is_no_news_and_hides_none(embedded, site):
    api = Api(site, 12, size=4)
    feed = follow(embedded, api.url)
    del api.items[1]
    poll(embedded, feed)
    pinned = api.items.pop(0)
    api.publish(6)
    api.items.insert(0, pinned)
    poll(embedded, feed)
    assert announced(embedded, feed) == titles(range(13, 19))


def test_a_renamed_field_degrades_the_feed_and_blanks_no_entry(embedded, site):
    api = Api(site, 3)
    feed = follow(embedded, api.url)
    api.publish(1)
    for each in api.items:
        each["text"] = each.pop("body")
    assert "json.content (body) finds nothing; an item is an object with the keys id" in poll(embedded, feed).error
    embedded.feeds.edit(feed, scraper=scraper(content="text"))
    poll(embedded, feed)
    embedded.feeds.reparse(feed)
    assert (announced(embedded, feed), embedded.events("EntryUpdated")) == (["Item 4"], [])


def test_a_redesign_that_leaves_nothing_known_announces_only_what_is_dated_since(embedded, site):
    def dated(number):
        return item(number, at=1_798_000_000 + number * 600)

    api = Api(site)
    api.publish(20, dated)
    feed = follow(embedded, api.url, published="at")
    api.publish(4, dated)
    api.items = [{"ref": f"x{n}", "label": f"Other {n}", "at": dated(n)["at"]} for n in range(24, 0, -1)]
    embedded.feeds.edit(feed, scraper=scraper(id="ref", title="label", link=None, content=None, published="at"))
    poll(embedded, feed, 3)
    assert announced(embedded, feed) == [f"Other {number}" for number in range(21, 25)]


@pytest.mark.parametrize("queued", [True, False], ids=["from the queue", "by hand"])
@pytest.mark.parametrize("is_first", [True, False], ids=["first sync", "burst"])
@pytest.mark.slow
def test_a_death_at_any_step_loses_and_repeats_nothing(world, site, queued, is_first):
    for moment in count(1):
        api = Api(site, 6, size=2, path=f"/{moment}")
        feed = world.feeds.add(api.url, scraper=scraper(), first_sync_limit=3, check=False).id
        if not is_first:
            poll(world, feed)
            api.publish(3)
        fuse, died = Fuse(moment), False
        ctx = replace(world.ctx, table=fuse.wrap(world.ctx.table), blobs=fuse.wrap(world.ctx.blobs))
        if queued:
            world.feeds.refetch(feed)
            world.deliver(Lane.POLL)
            body = world.take(Lane.PAGES)[-1]
        try:
            if queued:
                runner.handle(ctx, Lane.PAGES, body, redelivered=False)
            else:
                poll_now(ctx, feeds.read(world.ctx.table, feed), max_wait=None)
        except Killed:
            died = True
        stored = [payloads.get(world.ctx.blobs, each).body for each in payloads.ids(world.ctx.blobs, feed)]
        expected = set()
        if not is_first:  # The newest item goes before anyone tries again.
            del api.items[0]
            api.publish(1)
            expected = {7, 8, 10} | {9 for each in stored if b"Item 9" in each}
        world.clock.sleep(60)
        if queued:
            runner.handle(world.ctx, Lane.PAGES, body, redelivered=True)
        poll(world, feed)
        assert announced(world, feed) == titles(expected), f"moment {moment}"
        assert announced(world, feed, initial=True) == titles([4, 5, 6]), f"moment {moment}"
        if not died:
            break
    assert moment > 10


def test_credentials_go_with_each_page_but_not_to_another_origin(world, site):
    with Site() as other:
        last = other.serve("/3", json.dumps({"data": [item(1)]}))
        site.serve("/2", json.dumps({"data": [item(2)], "next": last}))
        url = site.serve("/1", json.dumps({"data": [item(3)], "next": "2"}))
        feed = world.feeds.add(url, scraper=scraper(), login=Login(headers={"X-Key": "hush"})).id
        poll(world, feed)
    assert sorted(world.titles()) == titles([1, 2, 3])
    assert {visit.headers.get("x-key") for visit in site.visits} == {"hush"}
    assert [visit.headers.get("x-key") for visit in other.visits] == [None]


def test_pages_that_go_round_or_repeat_for_ever_end(embedded, site):
    for number in range(50):
        site.serve(f"/same/{number}", json.dumps({"data": [item(1)], "next": str(number + 1)}))
        site.serve(f"/round/{number}", json.dumps({"data": [item(number)], "next": str((number + 1) % 3)}))
    for path in ("/same/0", "/round/0"):
        site.visits.clear()
        poll(embedded, follow(embedded, site.origin + path, limit=100, max_pages=100))
        assert len(site.visits) <= 7


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("<!doctype html><p>Hello", "got HTML or XML, not JSON"),
        ('{"results": [], "total": 0}', "finds no list; the reply is an object with the keys results, total"),
        ('{"data": null, "errors": ["no"]}', "finds no list"),
        ('{"data": [{"id": 1, "headline": "A"}]}', r"json.title \(name\) finds nothing; .* keys id, headline"),
        (json.dumps({"data": [item(n, at=f"2026-01-0{n}") for n in (1, 2, 3)], "next": "2"}), "oldest items first"),
    ],
)
def test_add_refuses_what_a_poll_could_not_read(embedded, site, reply, why):
    with pytest.raises(FeedweirError, match=why):
        embedded.feeds.add(site.serve("/api", reply), scraper=scraper(published="at"))


@pytest.mark.parametrize("empty", ["[]", "null"])
def test_an_api_may_begin_empty_and_append_to_its_only_page(embedded, site, empty):
    feed = follow(embedded, site.serve("/api", f'{{"data": {empty}}}'))
    for last in (2, 4):
        site.serve("/api", json.dumps({"data": [item(number) for number in range(1, last + 1)]}))
        assert poll(embedded, feed).health == "healthy"
    assert announced(embedded, feed) == titles([1, 2, 3, 4])


def test_a_json_feed_is_not_taken_for_a_feed_that_was_once_an_api(embedded, site):
    body = json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": [{"id": "1", "content_text": "A"}]})
    feed = embedded.feeds.add(site.serve("/feed", Page(body, headers={"ETag": '"a"'})), check=False).id
    poll(embedded, feed, 2)
    assert site.visits[-1].headers["if-none-match"] == '"a"'


def test_a_bad_expression_is_refused_when_the_scraper_is_given(embedded, site):
    with pytest.raises(FeedweirError, match=r"json\.link: 'url\[' is not a JMESPath expression"):
        embedded.feeds.add(site.origin, scraper=scraper(link="url["), check=False)


def test_json_with_no_scraper_is_told_of_one(embedded, site):
    with pytest.raises(FeedweirError, match=r"\[json\]"):
        embedded.feeds.add(Api(site, 2).url)


def test_reparse_adds_what_came_and_went_while_the_scraper_was_broken(world, site):
    api = Api(site, 3)
    feed = follow(world, api.url)
    api.key = "results"
    api.publish(2)
    poll(world, feed)
    del api.items[0]
    world.feeds.edit(feed, scraper=scraper(items="results"))
    poll(world, feed)
    assert world.feeds.reparse(feed).added == 1
    assert announced(world, feed) == titles([4, 5])
