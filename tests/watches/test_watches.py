"""Watches, from adding one to the events that name it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from feedweir.errors import InvalidInput, NotFound
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.watches import preview, watch_store, watchlist
from tests.stories.news import OTHERS
from tests.stories.test_stories import CONVERGING, Newsstand
from tests.support.api import Api
from tests.support.feeds import post, rss
from tests.support.site import Page


class Publisher:
    def __init__(self, world, site, path="/feed", **options):
        self._world, self._site, self._path = world, site, path
        self.id = world.feeds.add(site.serve(path, rss(0)), **options).id
        self.publish()

    def publish(self, *posts):
        self._site.serve(self._path, rss(0, *posts))
        self._world.feeds.poll(self.id)
        for _ in range(2):
            self._world.events()
            self._world.advance(120)


def alerts(world):
    return [(each["title"], list(each["watches"])) for each in world.events("EntryReady") if each["watches"]]


def test_an_entry_names_the_watches_of_its_own_tenant(world, site):
    add = world.client.watches.add
    add("mine", "fortios")
    add("also", "text:patch -cisco")
    add("theirs", "fortios", tenant_id="acme")
    add("nobody's", "fortios", tenant_id="other")
    Publisher(world, site).publish(post(1, title="FortiOS", description="A patch."), 2)
    Publisher(world, site, "/acme", tenant_id="acme").publish(post(3, title="FortiOS again"))
    assert alerts(world) == [("FortiOS", ["also", "mine"]), ("FortiOS again", ["theirs"])]


def test_an_edit_alerts_only_if_it_makes_the_entry_match(world, site):
    publisher = Publisher(world, site)
    old = "FortiOS has a flaw that lets anyone in"
    vague = "A product has a flaw that lets anyone in"
    publisher.publish(post(1, description=old), post(2, description=vague))
    world.clock.sleep(DAY)
    world.client.watches.add("forti", "fortios")
    publisher.publish(post(1, description=f"{old}, we hear."), post(2, description=f"{vague}. It is FortiOS."))
    assert len(world.events("EntryUpdated")) == 2
    assert alerts(world) == [("Post 2", ["forti"])]


def test_a_watch_sees_the_full_text(world, site):
    world.client.watches.add("forti", "fortios")
    story = "".join(
        f"<p>Part {number} of the story, which tells at length how FortiOS was mended.</p>" for number in range(20)
    )
    page = Page(f"<html><body><article>{story}</article></body></html>", headers={"Content-Type": "text/html"})
    publisher = Publisher(world, site)
    world.feeds.edit(publisher.id, full_text="on")
    publisher.publish(post(1, link=site.serve("/1", page)))
    publisher.publish(post(1, link=site.serve("/1", page)))
    assert alerts(world) == [("Post 1", ["forti"])]


def test_a_change_of_watches_counts_from_the_next_entry(world, site):
    publisher, api = Publisher(world, site), world.client.watches
    added = api.add("vendor", "cisco")
    api.add("brief", "cisco")
    posts = [post(1, title="Cisco 1")]
    publisher.publish(*posts)
    assert api.edit("Vendor", "juniper").id == added.id
    api.remove("brief")
    publisher.publish(*posts, post(2, title="Cisco 2"), post(3, title="Juniper"))
    assert alerts(world) == [("Cisco 1", ["brief", "vendor"]), ("Juniper", ["vendor"])]


def test_enrichment_ends_with_the_last_watch(world, site):
    publisher = Publisher(world, site)
    world.client.watches.add("all", "post")
    publisher.publish(1)
    world.client.watches.remove("all")
    publisher.publish(1, 2)
    assert [each["title"] for each in world.events("EntryReady")] == ["Post 1"]


def test_a_name_is_unique_in_its_tenant(world):
    api = world.client.watches
    first = api.add("Vendors", "cisco")
    assert api.add("Vendors", "cisco").id == first.id
    with pytest.raises(InvalidInput, match="'Vendors' exists"):
        api.add("vendors", "juniper")
    theirs = api.add("Vendors", "juniper", tenant_id="acme")
    assert [each.id for each in api.list()] == [first.id, theirs.id]
    assert [each.id for each in api.list(tenant_id="acme")] == [theirs.id]
    assert api.get(theirs.id[:8]).query == "juniper"
    with pytest.raises(NotFound):
        api.remove(first.id, tenant_id="acme")


def test_one_of_several_racing_adds_gets_the_name(embedded):
    def add(number):
        with suppress(InvalidInput):
            return embedded.client.watches.add("one", f"word{number}", preview=False).query

    with ThreadPoolExecutor(4) as pool:
        winners = list(filter(None, pool.map(add, range(8))))
    assert winners == [each.query for each in embedded.client.watches.list()]
    assert len(winners) == 1


def test_the_preview_has_the_tenants_newest_matches(world, site, monkeypatch):
    Publisher(world, site).publish(*(post(number, title=f"Cisco {number}") for number in (1, 2)), 3)
    Publisher(world, site, "/acme", tenant_id="acme").publish(post(4, title="Cisco 4"))
    api = world.client.watches
    shown = api.add("cisco", "cisco").preview
    assert (shown.examined, [each.title for each in shown.matches]) == (4, ["Cisco 2", "Cisco 1"])
    assert [each.title for each in api.preview("cisco", tenant_id="acme").matches] == ["Cisco 4"]
    monkeypatch.setattr(preview, "MAX_ENTRIES", 1)
    assert api.preview("cisco", tenant_id="acme").examined == 1


def test_the_preview_groups_its_matches_by_their_stories_after_any_merge(world, site):
    assert not world.client.watches.preview("orla").stories_on
    stand = Newsstand(world, site)
    for news in (*CONVERGING, OTHERS[1]):
        stand.publish(news)
        stand.ready()
    large, small = stand.stories.list()
    shown = world.client.watches.preview("orla OR velmouth")
    assert shown.stories_on
    assert [(each.story_id, each.title, each.matched) for each in shown.stories] == [
        (large.story_id, CONVERGING[0][0], 3),
        (small.story_id, OTHERS[1][0], 1),
    ]


def test_a_path_can_name_a_tenant_or_a_watch_that_has_to_be_escaped(world):
    api, name, escaped = Api(world.client), "Café / Bar?", "Caf%C3%A9%20%2F%20Bar%3F"
    world.client.watches.add(name, "word")
    assert api("GET", f"/watches/{escaped}").json["name"] == name
    assert api("PATCH", f"/watches/{escaped}", {"query": 'a "b'}, status=422).json["position"] == 3
    assert api("DELETE", f"/watches/{escaped}").json["name"] == name
    assert api("PATCH", f"/tenants/{escaped}", {}).json["tenant_id"] == name
    assert api("GET", f"/tenants/{escaped}").json["tenant_id"] == name
    api("DELETE", f"/tenants/{escaped}")
    assert api.all("/tenants") == []


def test_a_watch_that_covers_no_feed_says_so(world, site):
    api = world.client.watches
    world.feeds.add(site.serve("/feed", rss()), tenant_id="acme")
    assert "every feed has a tenant" in api.add("a", "a").preview.warnings[0]
    assert "'acne' has no feeds" in api.add("a", "a", tenant_id="acne").preview.warnings[0]
    assert api.add("a", "a", tenant_id="acme").preview.warnings == ()


def test_a_watch_that_is_in_use_is_not_removed(world, site):
    client = world.client
    client.watches.add("vendors", "cisco")
    client.watches.add("vendors", "cisco", tenant_id="acme")
    outlet = client.outlets.add(watch="vendors")
    webhook = client.webhooks.add(site.serve("/hook", "ok"), watches=["vendors"])
    client.watches.remove("vendors", tenant_id="acme")
    with pytest.raises(InvalidInput, match=f"webhook {webhook.id[:8]}, outlet {outlet.id[:8]}"):
        client.watches.remove("vendors")
    client.outlets.remove(outlet.id)
    client.webhooks.remove(webhook.id)
    assert client.watches.remove("vendors").name == "vendors"


def test_watches_are_kept_in_memory_and_a_change_that_died_halfway_is_still_noticed(world, monkeypatch):
    world.client.watches.add("a", "cisco")
    [stored] = watchlist.load(world.ctx, None).watches
    with monkeypatch.context() as patch:
        patch.setattr(watch_store.records, "overwrite", lambda *_: None)
        watch_store.rewrite(world.ctx.table, replace(stored, query="juniper"))
    assert watchlist.load(world.ctx, None).watches[0].query == "cisco"
    world.clock.sleep(watchlist.TRUSTED_SECONDS)
    assert watchlist.load(world.ctx, None).watches[0].query == "juniper"


def test_the_routes_manage_watches(world):
    api = Api(world.client)
    assert api("POST", "/watches", {"name": "a", "query": "(x"}, status=422).json["field"] == "query"
    added = api("POST", "/watches", {"name": "a", "query": "x", "tenant_id": "acme"}, status=201).json
    assert api("PATCH", f"/watches/{added['id']}", {"query": "y"}).json["query"] == "y"
    assert api("GET", "/watches/a", tenant_id="acme").json["id"] == added["id"]
    assert api("POST", "/watches/preview", {"query": "x"}).json["matched"] == 0
    assert [each["name"] for each in api.all("/watches")] == ["a"]
    api("DELETE", f"/watches/{added['id']}")
    api("GET", f"/watches/{added['id']}", status=404)


def test_the_commands_manage_watches(weir, site):
    weir("add", site.serve("/feed", rss(post(1, title="Cisco"), 2)))
    weir("run", "--once")
    added = weir("watch", "add", "vendors", "cisco")
    assert "matched 1 of the 2 entries" in added.stderr
    assert "https://blog.example/posts/1" in added.stdout
    assert "character 7" in weir("watch", "edit", "vendors", 'cisco "a', status=2).stderr
    assert weir.json("watch", "edit", "vendors", "post")[0]["preview"]["matched"] == 2
    assert weir.json("watch", "preview", "juniper")[0]["matches"] == []
    assert [each["query"] for each in weir.json("watch", "list")] == ["post"]
    weir("watch", "remove", "vendors", "-y")
    assert weir.json("watch", "list") == []


def test_a_lower_case_not_that_finds_nothing_gets_a_hint(weir, site):
    weir("add", site.serve("/feed", rss(post(1, title="Cisco is not well"))))
    weir("run", "--once")
    for command in (["search"], ["watch", "preview"]):
        assert "NOT in capitals" in weir(*command, "cisco not webex").stderr
        assert "NOT in capitals" not in weir(*command, "cisco not well").stderr


def test_the_list_of_webhooks_says_what_each_gets(weir, site):
    weir("watch", "add", "vendors", "cisco")
    weir("webhook", "add", site.origin + "/a", "--watch", "vendors", "--per-story")
    weir("webhook", "add", site.origin + "/b", "--no-duplicates", "--digest", "08:00 Europe/Berlin")
    listed = weir("webhook", "list").stdout
    assert "watch vendors; type EntryReady; per story" in listed
    assert "no duplicates; digest 08:00 Europe/Berlin" in listed
