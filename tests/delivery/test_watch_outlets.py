"""A watch as an outlet."""

import pytest

from feedweir.delivery.outlets import pagination
from feedweir.errors import InvalidInput, NotFound
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.store import entries
from tests.support.api import Api
from tests.support.feeds import post, rss
from tests.support.outlets import both_forms, cursor_in, fetch, pages, stock


def settle(world):
    for _ in range(3):
        world.events()  # On AWS this runs the announcer.
        world.advance(5)


def watched(world, query="tomcat", **tenant):
    world.client.watches.add("Products", query, **tenant)
    return world.client.outlets.add(watch="products", **tenant)


def paused_stock(world, *arguments, **options):
    feed = stock(world, *arguments, **options)
    world.feeds.pause(feed.id)
    settle(world)
    return feed


def match_records(world):
    return [record for record in world.ctx.table.scan() if record.key.sort.startswith(("match#", "ready"))]


@both_forms
def test_it_has_what_the_watch_matched_in_any_feed_even_before_the_outlet_was_added(world, form):
    world.client.watches.add("Products", "tomcat")
    paused_stock(world, "a", "Tomcat 1", "Nginx")
    paused_stock(world, "b", "Tomcat 2")
    outlet = world.client.outlets.add(watch="products")

    assert outlet.watch == fetch(world, outlet, form)[1].channel.title == "Products"
    assert pages(world, outlet, form) == [["Tomcat 2", "Tomcat 1"]]


def test_tenants_with_a_watch_of_one_name_get_only_their_own_entries(world):
    tenants = None, "acme", "zenith"
    outlets = [watched(world, tenant_id=tenant) for tenant in tenants]
    for tenant in tenants:
        paused_stock(world, "a", f"Tomcat at {tenant}", tenant_id=tenant)

    assert [pages(world, outlet) for outlet in outlets] == [[[f"Tomcat at {tenant}"]] for tenant in tenants]
    with pytest.raises(NotFound):
        world.client.outlets.add(watch="Products", tenant_id="other")


def test_an_old_entry_that_an_edit_makes_match_comes_first_and_once(world):
    outlet = watched(world)
    feed = paused_stock(world, "a", "An advisory")
    (uid,) = entries.uids(world.ctx.table, feed.id)
    world.clock.sleep(DAY)
    paused_stock(world, "b", "Tomcat news")
    before, first = fetch(world, outlet)

    for title in ("An advisory on Tomcat", "The advisory on Tomcat"):
        entries.change(world.ctx, uid, lambda it, title=title: replace(it, article=replace(it.article, title=title)))
        settle(world)
        assert pages(world, outlet) == [[title, "Tomcat news"]]
    assert fetch(world, outlet)[0].etag != before.etag
    assert len(first.items) == 1


def test_pages_have_no_gap_or_repeat_while_matches_arrive(world, monkeypatch):
    monkeypatch.setattr(pagination, "MAX_ENTRIES", 3)
    outlet = watched(world)
    paused_stock(world, "a", *(f"Tomcat {number}" for number in range(7)))
    world.clock.sleep(DAY)
    _, first = fetch(world, outlet)
    paused_stock(world, "b", "Tomcat late")

    found = [[item.title for item in first.items], *pages(world, outlet, cursor=cursor_in(first))]
    assert found == [[f"Tomcat {number}" for number in page] for page in ([6, 5, 4], [3, 2, 1], [0])]


def test_a_rare_match_is_found_without_reading_other_entries(embedded, monkeypatch):
    outlet = watched(embedded)
    paused_stock(embedded, "a", "Tomcat", *(f"Other {number}" for number in range(200)))
    table, read = embedded.ctx.table, []
    get = table.get
    monkeypatch.setattr(table, "get", lambda keys: read.extend(keys) or get(keys))

    assert pages(embedded, outlet) == [["Tomcat"]]
    assert len([key for key in read if key.sort == "entry"]) == 1


def test_a_watch_that_is_added_again_does_not_inherit_the_matches(world):
    world.client.watches.add("Products", "tomcat")
    paused_stock(world, "a", "Tomcat")
    world.client.watches.remove("Products")
    assert pages(world, watched(world, "nginx")) == [[]]


@pytest.mark.parametrize("way", ["prune", "purge"])
def test_matches_are_deleted_with_their_entries(world, way):
    outlet = watched(world)
    feed = paused_stock(world, "a", "Tomcat")
    assert len(match_records(world)) == 2

    if way == "purge":
        world.feeds.remove(feed.id, purge=True)
    else:
        world.clock.sleep(400 * DAY)
        world.client.prune()
    assert match_records(world) == []
    assert pages(world, outlet) == [[]]


def test_rest_adds_one_names_the_private_feeds_and_answers_304_until_a_match(world, site):
    api, url = Api(world.client), site.serve("/feed?token=s3cret", rss(post(1, title="Tomcat", link=None)))
    world.client.watches.add("Products", "tomcat")
    feed = world.feeds.add(url, check=False)
    assert api("POST", "/outlets", {"watch": "absent"}, status=422).json["field"] == "watch"
    outlet = api("POST", "/outlets", {"watch": "Products"}, status=201).json
    assert [each["id"] for each in outlet["private_feeds"]] == [feed.id]

    path = f"/outlets/{outlet['token']}/feed.json"
    known = {"if-none-match": api("GET", path).headers["ETag"]}
    api("GET", path, headers=known, status=304)
    world.feeds.poll(feed.id)
    settle(world)
    assert [item["title"] for item in api("GET", path, headers=known).json["items"]] == ["Tomcat"]


def test_it_cannot_be_combined_with_a_tag(embedded):
    with pytest.raises(InvalidInput, match="either a tag, a feed or a watch"):
        embedded.client.outlets.add(tag="news", watch="Products")
