import gzip
from datetime import timedelta

import feedparser
import pytest
import requests

from feedweir.rest.app import respond
from feedweir.rest.gateway import event_for
from feedweir.rest.public_routes import SIGNED_ROUTE
from tests.support.api import Api
from tests.support.feeds import post, rss


def test_a_feed_is_added_once_read_changed_and_removed(api, world, site):
    url = site.serve("/feed", rss(1, 2, 3))
    feed = api("POST", "/feeds", {"url": url, "tags": ["a"], "interval": "15m"}, status=201).json
    assert (feed["title"], feed["settings"]["interval"], feed["added_at"]) == (
        "Example blog",
        "15m",
        "2026-12-23T10:00:00Z",
    )
    assert api("POST", "/feeds", {"url": url}).json["id"] == feed["id"]
    world.work()
    path = f"/feeds/{feed['id']}"

    entries = api.all(f"{path}/entries", limit=2)
    assert [entry["title"] for entry in entries] == ["Post 3", "Post 2", "Post 1"]
    assert api.all("/entries", limit=1) == entries
    assert api.all("/entries", since="2026-12-24T00:00:00Z") == []
    assert api("GET", f"/entries/{entries[0]['entry_uid']}").json == entries[0]

    changed = api("PATCH", path, {"interval": None, "add_tags": ["b"], "paused": True}).json
    assert (changed["settings"], changed["tags"], changed["health"]) == ({}, ["a", "b"], "paused")
    api("PATCH", path, {"paused": False})
    api("POST", f"{path}/refetch", status=202)
    api("DELETE", path, purge="true")
    api("GET", path, status=404)
    assert api.all("/entries") == []


def test_feeds_are_paged_by_tag_tenant_and_health(api, world):
    ids = [
        world.feeds.add(f"https://{n}.example/", tags=["even"] * (1 - n % 2), tenant_id=f"t{n % 3}", check=False).id
        for n in range(9)
    ]
    world.feeds.pause(ids[0])
    world.feeds.edit(ids[2], tags=["other"])
    world.feeds.edit(ids[1], add_tags=["even"])
    world.feeds.remove(ids[8])

    def found(**filters):
        return sorted(ids.index(feed["id"]) for feed in api.all("/feeds", limit=2, **filters))

    assert found() == list(range(8))
    assert found(tag="even") == [0, 1, 4, 6]
    assert found(tenant_id="t0") == [0, 3, 6]
    assert found(health="paused") == [0]
    assert found(tag="even", tenant_id="t0", health="pending") == [6]


def test_entries_and_events_are_filtered_by_tag_and_tenant(api, world, site):
    for number, (tag, tenant) in enumerate([("a", "t1"), ("b", "t1"), ("a", "t2")]):
        url = site.serve(f"/{number}", rss(number))
        body = {"url": url, "tags": [tag], "tenant_id": tenant, "check": False}
        as_curl_sends = {"content-type": "application/x-www-form-urlencoded"}
        world.feeds.poll(api("POST", "/feeds", body, headers=as_curl_sends, status=201).json["id"])
    world.events()
    for filters, titles in [({"tag": "a"}, ["Post 0", "Post 2"]), ({"tag": "a", "tenant_id": "t1"}, ["Post 0"])]:
        assert sorted(entry["title"] for entry in api.all("/entries", limit=1, **filters)) == titles
        assert sorted(event["detail"]["title"] for event in api.all("/events", limit=1, **filters)) == titles


def test_a_stack_without_public_routes_makes_no_outlet(aws):
    event = event_for("POST", "/outlets", "", {}, b'{"tag": "a"}') | {"routeKey": SIGNED_ROUTE}
    assert "public_routes" in respond(aws.client, event, public=False, base_url="")["body"]


def test_a_page_by_tag_reads_only_that_tags_feeds(embedded):
    for number in range(200):
        embedded.feeds.add(f"https://{number}.example/", tags=["rare"] * (number == 77), check=False)
    table, asked = embedded.ctx.table, []

    class Counting:
        def get(self, keys):
            asked.extend(keys)
            return table.get(keys)

        def __getattr__(self, name):
            return getattr(table, name)

    embedded.swap(table=Counting())
    assert [feed.url for feed in embedded.feeds.page(tag="rare").items] == ["https://77.example/"]
    assert len(asked) < 10


def test_a_payload_is_a_download_and_never_a_page(api, world, site):
    feed = world.feeds.add(site.serve("/feed", rss(1)), check=False)
    world.feeds.poll(feed.id)
    site.serve("/feed", page := b"<html><script>alert(1)</script>\xff")
    world.feeds.poll(feed.id)

    latest, first = api.all(f"/feeds/{feed.id}/fetches", limit=1)
    reply = api("GET", f"/raw/{latest['fetch_id']}")
    assert (reply.body, first["content_length"]) == (page, len(rss(1)))
    assert reply.headers["Content-Type"] == "application/octet-stream"
    assert reply.headers["Content-Disposition"].startswith("attachment")
    assert reply.headers["X-Content-Type-Options"] == "nosniff"


def test_replies_stay_under_lambdas_limit(aws, site):
    posts = [post(n, description=f"{n} " + "é" * size) for n, size in enumerate((300_000, 300_000, 600_000, 1_000_000))]
    feed = aws.feeds.add(site.serve("/feed", document := rss(*posts)), check=False)
    aws.feeds.poll(feed.id)
    aws.events()
    api = Api(aws.client)

    entries = api.all("/entries")
    assert [entry["omitted"] for entry in entries] == [["text", "summary"], ["text"], [], []]
    assert len(api.all("/events", include="entry")) == 4
    link = api("GET", f"/raw/{entries[0]['raw_refs'][0]['fetch_id']}", status=303).headers["Location"]
    assert "X-Amz-Signature" in link
    assert "response-content-disposition=attachment" in link
    body = requests.get(link).content  # moto answers it, in this process
    assert document.encode() in (body, body.startswith(b"\x1f\x8b") and gzip.decompress(body))


def test_the_log_is_read_from_a_time(api, world, site):
    feed = world.feeds.add(site.serve("/feed", rss(1)), check=False)
    for newest in (2, 3):
        since = world.clock.now().isoformat()
        world.feeds.poll(feed.id)
        world.events()
        world.clock.sleep(60)
        site.serve("/feed", rss(newest, newest - 1))
    assert [event["detail"]["title"] for event in api.all("/events", since=since, limit=1)] == ["Post 2"]
    assert api("GET", "/events", since="soon", status=422).json["field"] == "since"


def test_the_log_is_read_with_entries_and_an_expired_cursor_says_where_to_resume(api, world, site):
    feed = world.feeds.add(site.serve("/feed", rss(1, 2)), check=False)
    world.feeds.poll(feed.id)
    world.events()
    first, second = api.all("/events", limit=1, include="entry")
    assert (first["type"], first["entry"]["title"]) == ("NewEntry", "Post 1")
    assert api("GET", "/events", after=first["cursor"]).json["items"] == [second | {"entry": None}]

    world.clock.sleep(timedelta(days=40).total_seconds())
    world.client.prune()
    site.serve("/feed", rss(1, 2, 3))
    world.feeds.poll(feed.id)
    world.events()
    gone = api("GET", "/events", after=first["cursor"], status=410).json
    (resumed,) = api.all("/events", after=gone["resume_after"])
    assert resumed["detail"]["title"] == "Post 3"


@pytest.mark.parametrize(
    ("method", "path", "body", "field"),
    [
        ("POST", "/feeds", {}, "url"),
        ("POST", "/feeds", {"url": "ftp://a.example/"}, "url"),
        ("POST", "/feeds", {"url": "a.example", "tags": "news"}, "tags"),
        ("POST", "/feeds", {"url": "a.example", "interval": "soon"}, "interval"),
        ("POST", "/feeds", {"url": "a.example", "intervall": "1h"}, "intervall"),
        ("POST", "/feeds", {"url": "a.example", "allow_networks": "0.0.0.0/0"}, "allow_networks"),
        ("POST", "/feeds", b'{"url": "a.example", "tags": ["\\ud800"]}', "body"),
        ("POST", "/feeds", b"\xff", "body"),
        pytest.param("POST", "/feeds", b"[" * 100_000, "body", id="deep"),
        ("PATCH", "/feeds/a", {"feed": "x"}, "feed"),
        ("POST", "/opml", b"<html>", "body"),
        ("POST", "/webhooks", {"url": "a.example", "types": ["Nope"]}, "types"),
        ("PUT", "/settings/host_rps", {"value": -1}, "host_rps"),
        ("POST", "/webhooks", {"url": "a.example", "feeds": ["nope"]}, "feeds"),
        ("POST", "/feeds", {"url": "a.example", "user_agent": {"a": 1}}, "user_agent"),
        ("GET", "/feeds?tenant=t1", None, "tenant"),
        ("GET", "/entries?since=2027", None, "since"),
        ("GET", "/events?cursor=x", None, "cursor"),
        ("GET", "/feeds?limit=0", None, "limit"),
        ("GET", "/feeds?health=fine", None, "health"),
        ("GET", "/feeds?cursor=zz", None, "cursor"),
        ("GET", "/entries?since=yesterday", None, "since"),
        ("GET", "/entries?since=0001-01-01T00:00:00%2B10:00", None, "since"),
        ("GET", "/events?after=x", None, "after"),
    ],
)
def test_bad_input_gets_a_problem_that_names_the_field(embedded, method, path, body, field):
    reply = Api(embedded.client)(method, path, body, status=422)
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert reply.json["field"] == field
    assert field in reply.json["detail"]


def test_an_unknown_route_or_method_is_a_problem_too(embedded):
    api = Api(embedded.client)
    assert api("GET", "/nothing", status=404).json["title"] == "Not Found"
    assert api("PUT", "/feeds", status=405).headers["Allow"] == "GET, POST"


def test_lists_go_in_and_out(api):
    rows = api("POST", "/opml", b"url,tags\na.example/feed,news\nnot an address,", tag="mine").json["items"]
    assert [(row["status"], row["tags"]) for row in rows] == [("added", ["news", "mine"]), ("error", [])]
    again = api("POST", "/opml", api("GET", "/opml").body).json["items"]
    assert [row["status"] for row in again] == ["exists"]


def test_webhooks_blocks_and_settings_are_managed(api, site):
    webhook = api("POST", "/webhooks", {"url": site.serve("/hook", ""), "include": "entry"}, status=201).json
    assert api.all("/webhooks") == [webhook | {"secret": None}]
    assert api("POST", f"/webhooks/{webhook['id']}/test").json["delivered"]
    api("DELETE", f"/webhooks/{webhook['id']}")
    api("GET", f"/webhooks/{webhook['id']}", status=404)

    api("POST", "/blocked-domains", {"domain": "*.ads.example"}, status=201)
    assert api("POST", "/feeds", {"url": "x.ads.example"}, status=422).json["cause"] == "blocked"
    api("DELETE", "/blocked-domains/%2A.ads.example")
    assert api.all("/blocked-domains") == []

    api("PUT", "/settings/retention_days", {"value": 7})
    (setting,) = (each for each in api.all("/settings", limit=7) if each["name"] == "retention_days")
    assert (setting["value"], setting["source"], setting["scope"]) == ("7", "stored", "feed")
    assert setting["description"]
    assert api("DELETE", "/settings/retention_days").json["value"] == "30"
    assert api("GET", "/status").json["feeds"]["total"] == 0


def test_an_outlet_is_public_until_it_is_revoked(api, world, site):
    world.feeds.poll(world.feeds.add(site.serve("/feed", rss(1)), tags=["news"], check=False).id)
    outlet = api("POST", "/outlets", {"tag": "news"}, status=201).json
    atom, as_json = (outlet[key].removeprefix("http://api.example") for key in ("atom_url", "json_url"))

    reply = api("GET", atom)
    assert [entry.title for entry in feedparser.parse(reply.body).entries] == ["Post 1"]
    assert f'<{outlet["atom_url"]}>; rel="self"' in reply.headers["Link"]
    api("GET", atom, headers={"if-none-match": reply.headers["ETag"]}, status=304)
    assert api("GET", as_json).json["items"][0]["title"] == "Post 1"
    api("DELETE", f"/outlets/{outlet['id']}")
    api("GET", atom, status=404)
