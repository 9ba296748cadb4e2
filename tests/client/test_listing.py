"""Sorting, counting and exporting the list of feeds, and listing their tags."""

from itertools import count

import pytest

from feedweir.client import feed_counts, feed_filter, feed_order
from feedweir.client.feed_counts import FeedCount, Tag
from feedweir.errors import InvalidInput
from feedweir.parsing.lists.rows import Listed
from tests.support.api import Api
from tests.support.feeds import rss
from tests.support.site import Page

TITLES = ["apple", "Éclair", "News", "News Daily", "News Weekly", "x" * 1000, "Zebra", "東京"]


def subscribe(world, titles=TITLES, **options):
    rows = [
        Listed(url=f"https://site{n % 2}.example/{n}/{title[:900]}".replace(" ", ""), title=title, tags=(f"t{n % 3}",))
        for n, title in enumerate(titles)
    ]
    return [row.feed_id for row in world.feeds.import_rows(rows, **options)]


def paged(world, **query):
    ids, cursor = [], None
    while True:
        page = world.feeds.page(limit=3, cursor=cursor, **query)
        ids, cursor = ids + [feed.id for feed in page.items], page.next_cursor
        if not cursor:
            return ids


@pytest.fixture
def large(monkeypatch):
    """Five feeds are as many as one request may read."""
    monkeypatch.setattr(feed_filter, "_FEW", 1)
    monkeypatch.setattr(feed_order, "_BATCH", 2)
    for module in (feed_filter, feed_order, feed_counts):
        monkeypatch.setattr(module, "MAX_READ", 5)


@pytest.mark.parametrize("is_large", [False, True])
def test_titles_are_in_order_across_pages_however_many_there_are(world, request, is_large):
    if is_large:
        request.getfixturevalue("large")
    ids = subscribe(world)
    assert paged(world, sort="title") == ids == [feed.id for feed in world.feeds.list(sort="title")]
    assert paged(world, sort="title", reverse=True) == ids[::-1]
    assert paged(world, sort="title", host="site0.example") == ids[::2]

    first = world.feeds.page(sort="title", limit=2)
    world.feeds.remove(ids[1], purge=True)
    assert [feed.id for feed in world.feeds.page(sort="title", cursor=first.next_cursor).items] == ids[2:]


def test_feeds_are_sorted_by_how_their_polls_went(world, site):
    def add(path, body):
        world.advance(1)
        return world.feeds.add(site.serve(path, body), check=False).id

    old, fresh, failing, unpolled = add("/a", rss(1)), add("/b", rss(1)), add("/c", Page(status=500)), add("/d", "")
    world.feeds.pause(unpolled)
    world.feeds.poll(fresh, force=True)
    site.serve("/b", rss(2, 1))
    for feed in (fresh, old, failing, failing):
        world.advance(1)
        world.feeds.poll(feed, force=True)

    assert paged(world, sort="last_new_entry")[:2] == [fresh, old]
    assert paged(world, sort="last_poll") == [failing, old, fresh, unpolled]
    assert paged(world, sort="added", reverse=True) == [old, fresh, failing, unpolled]
    assert paged(world, sort="failures")[0] == failing
    *due, paused = (feed.schedule.next_poll_at for feed in world.feeds.list(sort="next_poll"))
    assert (due, paused) == (sorted(due), None)


def test_a_cursor_serves_only_its_own_order_and_a_sort_must_exist(embedded):
    subscribe(embedded)
    cursor = embedded.feeds.page(sort="title", limit=1).next_cursor
    for query in ({}, {"sort": "added"}, {"sort": "title", "reverse": True}):
        with pytest.raises(InvalidInput, match="cursor"):
            embedded.feeds.page(cursor=cursor, **query)
    with pytest.raises(InvalidInput, match="one of title"):
        embedded.feeds.list(sort="colour")
    with pytest.raises(InvalidInput, match="needs a sort"):
        embedded.feeds.list(reverse=True)


def test_the_count_and_the_export_are_of_the_feeds_that_the_filters_list(world):
    ids = subscribe(world)
    subscribe(world, ["News of Acme"], tenant_id="acme")
    world.feeds.pause(ids[2])
    world.feeds.remove(ids[0])
    api = Api(world.client)
    for query, expected in {
        "": 8,
        "health=paused": 1,
        "tag=t0": 3,
        "host=site1.example": 4,
        "tenant_id=acme": 1,
        "q=news": 4,
        "q=news&tag=t0&host=site0.example": 1,
        "q=t1&health=paused": 0,
    }.items():
        assert api("GET", f"/feeds/count?{query}").json == {"count": expected, "exact": True}, query
        assert len(api("GET", f"/feeds?{query}&sort=title").json["items"]) == expected, query
        assert api("GET", f"/opml?{query}").body.count(b"xmlUrl") == expected, query


def test_an_export_that_runs_out_of_time_gives_advice_and_no_part(embedded, monkeypatch):
    subscribe(embedded, tenant_id="acme")
    monkeypatch.setattr(embedded.clock, "time", count(embedded.clock.time()).__next__)  # Each look takes a second.
    with pytest.raises(InvalidInput, match=r'too many feeds.*"feedweir export opml" has no limit'):
        embedded.feeds.export_opml(within=5)
    tenant = embedded.client.for_tenant("acme")
    with pytest.raises(InvalidInput, match=r"such as one tag's$"):
        tenant.feeds.export_opml(within=5)
    assert len(tenant.feeds.export_opml(tag="t0", within=5).feeds) == 3


def test_tags_are_listed_while_a_feed_has_them(world):
    ids = subscribe(world, TITLES[:4])
    subscribe(world, ["Acme"], tenant_id="acme", tags=["Zoo", "a, b"])
    world.feeds.edit(ids[1], tags=[])
    world.feeds.remove(ids[2])
    expected = [Tag(name="a, b", feeds=1), Tag(name="t0", feeds=3), Tag(name="Zoo", feeds=1)]
    assert list(world.feeds.tags()) == expected
    first = world.feeds.tag_page(limit=2)
    assert [*first.items, *world.feeds.tag_page(cursor=first.next_cursor).items] == expected
    assert (first.complete, first.tenants) == (True, ("acme",))
    assert list(world.client.for_tenant("zebra").feeds.tags()) == []


def test_beyond_the_limit_a_request_says_what_it_cannot_do(embedded, large):
    feeds = embedded.feeds
    subscribe(embedded, tags=["all"])
    with pytest.raises(InvalidInput, match="only 5 feeds can be put in this order"):
        feeds.page(sort="failures")
    assert len(feeds.page(sort="failures", tag="all", host="site0.example").items) == 4
    assert len(list(feeds.list(sort="failures"))) == 8
    assert feeds.count() == FeedCount(count=8, exact=True)
    assert feeds.count(tag="all") == FeedCount(count=8, exact=False)
    assert (feeds.tag_page().complete, feeds.tag_page().items[0].feeds, next(feeds.tags()).feeds) == (False, 5, 8)


def test_the_commands_sort_count_and_export_and_name_a_failed_row(weir, tmp_path):
    file = tmp_path / "feeds.csv"
    file.write_text("url,title,tags\nhttps://b.example/,Beta,x\nhttps://a.example/,Alpha,x\n,Lost Gazette,\n")
    assert "error\t\tLost Gazette" in weir("import", str(file), status=1).stdout
    assert [line.split("\t")[2] for line in weir("feeds", "--sort", "title").stdout.splitlines()] == ["Alpha", "Beta"]
    assert weir("feeds", "--sort", "failures", "--search", "beta").stdout.endswith("\tx\t0\n")
    assert weir("feeds", "--count", "--search", "beta").stdout == "1\n"
    assert weir("tags").stdout == "x\t2\n"
    assert weir("export", "opml", "--search", "beta").stdout.count("xmlUrl") == 1


def test_the_api_names_a_failed_row(embedded):
    listed = b'<opml><body><outline text="Lost Gazette" xmlUrl="ftp://a.example/"/></body></opml>'
    [row] = Api(embedded.client)("POST", "/opml", listed).json["items"]
    assert (row["status"], row["title"]) == ("error", "Lost Gazette")
