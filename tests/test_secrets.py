"""A secret is planted in each place that a user can put one, and looked for in everything that comes out."""

import base64
import gzip
import json
import logging
import re
from hashlib import sha256
from types import SimpleNamespace
from urllib.parse import quote, unquote

import click
import pytest
from click.testing import CliRunner

import feedweir
from feedweir import cli
from feedweir.client import Login
from feedweir.delivery.webhooks import storage
from feedweir.model.event_log import Event
from feedweir.model.values import replace
from feedweir.rest import app
from feedweir.rest.gateway import event_for
from feedweir.rest.public_routes import is_public
from tests.support.feeds import post, rss
from tests.support.site import Page, Site

pytestmark = pytest.mark.slow

PLACES = (
    "query path former failing redirect sitemap typed seed hub userinfo basic bearer header proxy "
    "hook_path hook_query hook_header chat_path"
)
SECRET = {place: sha256(place.encode()).hexdigest()[:24] for place in PLACES.split()}
_ = SimpleNamespace(**SECRET)

# What may show where. Everything else may show nowhere.
IN_A_RECORD = {"query", "path", "failing", "sitemap"}  # a feed's present address, for its owner
IN_AN_ENTRY = {
    "query",
    "path",
    "redirect",
    "sitemap",
}  # the publisher's links, which its owner must be able to fetch
ALLOWED = {
    **dict.fromkeys(["feeds", "show", "import", "export opml", "discover"], IN_A_RECORD),
    **{f"{name} --json": IN_A_RECORD for name in ["add", "edit", "pause", "resume", "refetch", "remove", "backfill"]},
    **dict.fromkeys(["entries", "entry", "raw", "export ndjson", "extract", "parse"], IN_AN_ENTRY),
    **dict.fromkeys(["story", "GET /stories/{story_id}"], IN_AN_ENTRY),
    "raw --json": set(),
    **dict.fromkeys(["search", "GET /search"], IN_AN_ENTRY),
    "poll --json": IN_A_RECORD | IN_AN_ENTRY,
    **dict.fromkeys(["GET /feeds", "POST /feeds", "GET /opml", "POST /opml"], IN_A_RECORD),
    **dict.fromkeys(["GET /feeds/{id}", "PATCH /feeds/{id}", "DELETE /feeds/{id}"], IN_A_RECORD),
    **dict.fromkeys(["POST /feeds/{id}/refetch", "POST /discover", "GET /discover/{id}"], IN_A_RECORD),
    "POST /feeds/{id}/backfill": IN_A_RECORD,
    **dict.fromkeys(["GET /entries", "GET /entries/{entry_uid}", "GET /feeds/{id}/entries"], IN_AN_ENTRY),
    "GET /raw/{fetch_id}": IN_AN_ENTRY,
    "GET /raw/{fetch_id}/text": IN_AN_ENTRY,
    "DELETE /discover/{id}": IN_A_RECORD,
}
NOT_DRIVEN = {
    "demo": "it has a store of its own",
    "serve": "its routes are driven one by one",
    "mcp": "tests/assistant looks for a token in its tools' replies",
}


def secrets_in(text):
    text = unquote(unquote(text))
    logins = {place: base64.b64encode(f"ann:{secret}".encode()).decode()[8:30] for place, secret in SECRET.items()}
    return {place for place, secret in SECRET.items() if secret[:12] in text.lower() or logins[place] in text}


def every_command(group=cli.feedweir, lead=""):
    for name, command in group.commands.items():
        yield from every_command(command, f"{lead}{name} ") if isinstance(command, click.Group) else [lead + name]


def every_route():
    resolvers = [app._resolver(public=public) for public in (False, True)]
    routes = [route for each in resolvers for route in (*each._static_routes, *each._dynamic_routes)]
    return {f"{route.method} {route.openapi_path}" for route in routes}


class Watch:
    """Drives the commands and routes, and notes each secret that shows where it may not."""

    def __init__(self, world):
        self.world, self.driven, self.leaks, self.seen = world, set(), set(), set()

    def look(self, where, text, allowed=frozenset()):
        found = secrets_in(text)
        self.seen |= found
        self.leaks |= {f"{where}: {place}" for place in found - allowed}

    def command(self, name, *arguments, fails=False, forms=((), ("--json",))):
        self.driven.add(name)
        for form in forms:
            done = CliRunner().invoke(cli.feedweir, ["-v", *name.split(), *map(str, arguments), *form])
            assert done.exit_code in ((0, 1, 2) if fails else (0,)), done.output
            assert "Usage:" not in done.stderr
            where = " ".join([name, *form])
            allowed = set() if fails else ALLOWED.get(where, ALLOWED.get(name, set()))
            self.look(where, done.stdout, allowed)
            self.look(f"{where} (stderr)", done.stderr)

    def route(self, name, /, body=None, query="", fails=False, **values):
        self.driven.add(name)
        method, path = name.format(**values).split()
        sent = body.encode() if isinstance(body, str) else json.dumps(body).encode() if body is not None else b""
        event = event_for(method, path, query, {}, sent)
        reply = app.respond(self.world.client, event, public=is_public(method, path), base_url="http://api.example")
        assert (reply["statusCode"] >= 400) == fails, (name, reply["body"])
        text = base64.b64decode(reply["body"]).decode() if reply["isBase64Encoded"] else reply["body"]
        self.look(name, text + str(reply["headers"]), set() if fails else ALLOWED.get(name, set()))
        return text


def publish(site, hub):
    """Publishers that repeat their tokens in every way. Gives the feeds' addresses."""

    def feed(token, name):
        escaped = "".join(f"%{ord(character):02x}" for character in token)
        items = [
            post(1, guid=f"{name}-1", link="#top", description='<p>News.<a href="#note">1</a><img src="a.png"></p>'),
            post(2, guid=f"{name}-2", link=f"{site.origin}/read?t={escaped}", title=f"Your key is {token}"),
        ]
        enclosure = f'<enclosure url="{site.origin}/audio/{token}.mp3" type="audio/mpeg"/></item>'
        siteless = rss(*items, title="Members").replace("<link>https://blog.example/</link>", "")
        return Page(siteless.replace("</item>", enclosure), headers={"Link": f'<{hub}>; rel="hub"'})

    site.serve(f"/audio/{_.query}.mp3", Page(b"sound", headers={"Content-Type": "audio/mpeg"}))
    site.serve(f"/feed/?token={_.query}&sig={_.redirect}", feed(_.query, "query"))
    site.serve(f"/m/{_.sitemap}/page", "<title>Page</title><article><p>" + "Words for members. " * 50)
    moved = Page(status=302, headers={"Location": f"/feed/?token={_.query}&sig={_.redirect}"})
    sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{site.origin}/m/{_.sitemap}/page</loc></url></urlset>'
    return SimpleNamespace(
        query=site.serve(f"/feed?token={_.query}", moved),
        path=site.serve(f"/members/{_.path}/feed.xml", feed(_.path, "path")),
        former=site.serve(f"/old?key={_.former}", rss(1)),
        failing=site.serve(f"/down?auth={_.failing}", f"<html><title>Bad key {_.failing}</title></html>"),
        sitemap=site.serve(f"/m/{_.sitemap}/sitemap.xml", sitemap),
        plain=site.serve("/plain", Page(rss(3), headers={"Link": f'<{hub}>; rel="hub"'})),
        typed=f"{site.origin}/missing/{_.typed}",
    )


def plant(world, site, outside):
    """`outside` is the hub and the webhooks' receivers."""
    client = world.client
    client.config.set("public_url", outside.origin)
    client.config.set("stories", "on")
    urls = publish(site, outside.serve(f"/hub?key={_.hub}", Page(status=500)))
    hooks = [
        client.webhooks.add(
            outside.serve(f"/{name}/{_.hook_path}?k={_.hook_query}", Page(status=status)),
            include="entry",
            initial=True,
            headers={"X-Key": _.hook_header},
        )
        for name, status in (("hook", 200), ("refusing", 400))
    ]
    for form in ("slack", "discord"):
        url = outside.serve(f"/{form}/{_.chat_path}" + "?wait=true" * (form == "discord"), Page())
        client.webhooks.add(url, format=form, initial=True, types=["NewEntry", "FeedUpdated", "FeedHealthChanged"])

    def add(url, **options):
        return client.feeds.add(url, tags=["all"], check=False, **options).id

    ids = [
        add(urls.query, media=True),
        add(urls.path.replace("://", f"://ann:{_.userinfo}@"), full_text=True),
        add(urls.failing, login=Login(basic=f"ann:{_.basic}")),
        add(urls.sitemap, type="sitemap"),
        add(urls.former, login=Login(bearer=_.bearer, headers={"X-Key": _.header})),
        add(site.origin + "/proxied", proxy=site.origin.replace("://", f"://ann:{_.proxy}@")),
    ]
    world.advance(60)
    client.feeds.edit(ids[4], url=urls.plain)
    for _round in range(4):
        world.events()
        world.advance(3600)
    return SimpleNamespace(urls=urls, ids=ids, hook=hooks[0].id, refusing=hooks[1].id)


def drive_commands(watch, it, folder):
    do, client, urls = watch.command, watch.world.client, it.urls
    entry = next(client.entries.list(feed=urls.query))
    once = {"forms": [("--json",)]}
    (listed := folder / "list.txt").write_text(f"{urls.query}\n")
    (bad := folder / "bad.txt").write_text(f"ftp://example.org/{_.typed}\n")
    (seeds := folder / "seeds.txt").write_text(f"https://example.org/members/{_.seed}\nhttps://example.org/feed\n")
    (document := folder / "feed.xml").write_text(rss(1))

    for name in ("feeds", "entries", "events", "export opml", "config", "frontier list", "frontier counts"):
        do(name)
    do("tags")
    do("frontier dismiss")
    for name in ("frontier retry", "host list", "block list", "webhook list", "outlet list", "dead-letters list"):
        do(name)
    for name in ("pause", "resume", "refetch", "reparse"):
        do(name, "--tag", "all")
    for feed_id in it.ids:
        do("show", feed_id)
    for name in ("add", "discover", "poll", "backfill"):
        do(name, urls.query)
    for name in ("add", "extract", "show", "poll", "directory remove"):
        do(name, urls.typed, fails=True)
    do("add", f"ftp://ann:{_.userinfo}@example.org/{_.typed}", fails=True)
    do("poll", urls.failing, fails=True, forms=[()])
    do("run", "--once", urls.query, urls.failing, urls.typed.replace("http", "ftp"), fails=True)
    do("status", fails=True)
    do("edit", urls.query, "--add-tag", "more")
    do("import", listed)
    do("import", listed, "--sync")
    do("import", bad, fails=True)
    do("import", bad, "--sync", fails=True)
    do("parse", document, "--base", urls.query)
    do("entry", entry.entry_uid)
    do("entry", entry.entry_uid, "--markdown")
    do("media", entry.entry_uid)
    do("full-text", "--tag", "all", "--again", fails=True)  # a sitemap has no use for it
    do("raw", entry.raw_refs[0].fetch_id)
    do("export ndjson", folder / "export", "--raw")
    do("replay", "--since", "2020-01-01")
    do("replay", "--since", "2020-01-01", "--webhook", it.refusing, fails=True)
    do("repair", "--since", "2020-01-01")
    do("directory seed", seeds, fails=True)
    do("search", "post")
    do("directory search", "members", "example")
    do("frontier add", urls.sitemap + "?page=2", "--feed", urls.sitemap)
    for name in ("test", "set-aside", "retry", "skip", "pause", "resume"):
        do(f"webhook {name}", it.refusing, fails=True)
    do("webhook add", f"{client.public_url}/more/{_.hook_path}?k={_.hook_query}", "--header", f"K: {_.hook_header}")
    do("webhook edit", it.refusing, "--tag", "all", "--header", f"K: {_.hook_header}")
    do("webhook remove", it.refusing, "-y", **once)
    (lines := folder / "entries.ndjson").write_text('{"title": "Post 1", "first_seen": "2026-03-01"}')
    do("cluster", lines)
    do("stories")
    do("story", entry.story_id)
    do("watch add", "keys", "key OR post")
    do("watch edit", "keys", "post OR key")
    do("watch preview", "key OR post")
    do("tenant set", "metered", "--max-feeds", "5")
    do("tenant show", "metered")
    do("tenant list")
    do("tenant export", "metered", folder / "tenant", **once)
    do("tenant remove", "metered", "-y")
    do("watch list")
    do("outlet add", "--watch", "keys", **once)
    do("outlet list")
    do("outlet remove", next(each.id for each in client.outlets.list() if each.watch), "-y", **once)
    do("watch remove", "keys", "-y", **once)
    do("outlet add", "--tag", "all")
    do("outlet remove", next(client.outlets.list()).id, "-y", **once)
    do("push add", "alerts", **once)
    do("push rotate", next(client.feeds.list(q="alerts")).id)
    do("host set", urls.query, "--rps", 5)
    do("host unset", urls.query, **once)
    do("block add", f"https://blocked.example/{_.typed}")
    do("block remove", "blocked.example", **once)
    do("config", "set", "proxy", client.public_url.replace("://", f"://ann:{_.proxy}@"))
    do("config", "unset", "proxy")
    do("key add", "--tenant", "keyholder")
    do("key list")
    do("key revoke", next(client.keys.list()).id, **once)
    do("dead-letters redrive")
    do("doctor", "--timeout", "5s", fails=True)
    do("copy", "--to-store", folder / "copy")
    do("prune", "-y")
    do("remove", urls.query, "-y", "--purge", **once)
    do("events")  # of a purged feed too

    for path in (folder / "export").rglob("*.gz"):  # The comment holds the record of the fetch.
        watch.look("export ndjson --raw", path.read_bytes()[10:].partition(b"\0")[0].decode())
        assert gzip.decompress(path.read_bytes())
    for path in (folder / "export").rglob("*.ndjson"):
        watch.look("export ndjson", path.read_text(), IN_AN_ENTRY)


def drive_routes(watch, it):
    ask, client, urls = watch.route, watch.world.client, it.urls
    entry = next(client.entries.list(feed=urls.query))
    plain = "feeds opml entries events webhooks blocked-domains settings status overview metrics dead-letters outlets"
    for path in (*plain.split(), "frontier", "frontier/counts", "webhook-formats", "openapi.json"):
        ask(f"GET /{path}")
    for feed_id in it.ids:
        for rest in ("", "/revival", "/entries", "/fetches", "/backfill"):
            ask("GET /feeds/{id}" + rest, id=feed_id)
    ask("GET /feeds/count")
    ask("GET /tags")
    ask("GET /events", query="include=entry")
    ask("GET /events", query="order=newest&include=entry")
    ask("GET /search", query="q=post")
    ask("GET /stories")
    ask("GET /stories/{story_id}", story_id=entry.story_id)
    ask("GET /directory", query="q=members")
    ask("POST /feeds", {"url": urls.query})
    ask("POST /feeds", {"url": urls.typed}, fails=True)
    ask("GET /feeds/{id}", id=quote(urls.typed, safe=""), fails=True)
    ask("PATCH /feeds/{id}", {"add_tags": ["more"]}, id=it.ids[0])
    ask("PATCH /feeds/{id}", {"url": urls.path}, id=it.ids[0], fails=True)
    ask("POST /feeds/{id}/refetch", id=it.ids[0])
    ask("POST /feeds/{id}/backfill", id=it.ids[0])
    ask("POST /feeds/{id}/full-text", id=it.ids[0])
    ask("POST /opml", f"{urls.query}\nftp://example.org/{_.typed}\n")
    search_id = json.loads(ask("POST /discover", {"url": urls.query}))["id"]
    ask("GET /discover/{id}", id=search_id)
    ask("DELETE /discover/{id}", id=search_id)
    ask("POST /discover/articles", {"url": urls.query}, fails=True)
    ask("GET /feeds/{id}/last-good-fetch", id=entry.feed_id)
    ask("GET /raw/{fetch_id}/text", fetch_id=entry.raw_refs[0].fetch_id)
    ask("GET /entries/{entry_uid}", entry_uid=entry.entry_uid)
    ask("GET /entries/{entry_uid}/media/{number}", entry_uid=entry.entry_uid, number=1)
    ask("GET /raw/{fetch_id}", fetch_id=entry.raw_refs[0].fetch_id)
    ask("POST /frontier", {"urls": [urls.sitemap + "?page=3"], "feed": urls.sitemap})
    ask("POST /frontier/dismiss", {})
    ask("POST /frontier/retry", {})
    ask("POST /dead-letters/redrive", {})
    ask("POST /blocked-domains", {"domain": "blocked.example"})
    ask("DELETE /blocked-domains/{domain}", domain="blocked.example")
    ask("PUT /settings/{name}", {"value": client.public_url.replace("://", f"://ann:{_.proxy}@")}, name="proxy")
    ask("DELETE /settings/{name}", name="proxy")

    hook = {"url": f"{client.public_url}/new/{_.hook_path}?k={_.hook_query}", "headers": {"K": _.hook_header}}
    ask("DELETE /webhooks/{id}", id=json.loads(ask("POST /webhooks", hook))["id"])
    ask("GET /webhooks/{id}", id=it.refusing)
    ask("PATCH /webhooks/{id}", {"headers": {"K": _.hook_header}}, id=it.refusing)
    ask("GET /webhooks/{id}/set-aside", id=it.refusing)
    for verb in ("test", "retry", "pause", "resume"):
        ask("POST /webhooks/{id}/" + verb, id=it.refusing)
    ask("POST /webhooks/{id}/skip", id=it.refusing)

    watch_id = json.loads(ask("POST /watches", {"name": "keys", "query": "key OR post"}))["id"]
    ask("POST /watches/preview", {"query": "key OR post"})
    ask("PATCH /tenants/{id}", {"max_feeds": 5}, id="metered")
    ask("GET /tenants/{id}", id="metered")
    ask("GET /tenants")
    ask("GET /tenant", fails=True)  # Only a key has a tenant, and this is the operator.
    ask("DELETE /tenants/{id}", id="metered")
    ask("GET /watches")
    ask("GET /watches/{id}", id=watch_id)
    ask("PATCH /watches/{id}", {"query": "post"}, id=watch_id)
    ask("DELETE /watches/{id}", id=watch_id)

    key = json.loads(ask("POST /keys", {"tenant_id": "keyholder"}))
    assert key["key"] not in ask("GET /keys") + ask("DELETE /keys/{id}", id=key["id"])

    outlet = json.loads(ask("POST /outlets", {"tag": "all"}))
    assert {each["id"] for each in outlet["private_feeds"]} == set(it.ids[:5])
    for form in ("atom", "json"):
        assert "Your key is ***" in ask("GET /outlets/{token}/feed." + form, token=outlet["token"])
    ask("DELETE /outlets/{id}", id=outlet["id"])

    pushed = json.loads(ask("POST /push-feeds", {"name": "pushed"}))
    ask("POST /push-feeds/{id}/rotate", id=pushed["feed_id"])
    for method in ("GET", "POST"):
        ask(method + " /push/{id}/{token}", id=pushed["feed_id"], token=pushed["url"].rsplit("/")[-1], fails=True)
    ask("DELETE /feeds/{id}", id=it.ids[2])


@pytest.fixture
def outside():
    with Site() as serving:
        yield serving


@pytest.fixture
def watch(world, monkeypatch, caplog):
    """The commands run in this process, on the world's store and clock."""
    monkeypatch.setattr(feedweir, "open", lambda *_, **__: world.client)
    monkeypatch.setattr("feedweir.cli.session.Session.close", lambda _: None)
    monkeypatch.setattr("feedweir.cli.run._on_signal", lambda *_: None)
    monkeypatch.setattr("feedweir.client.run._ANNOUNCER_WAIT", 0)
    monkeypatch.setenv("FEEDWEIR_ALLOW_NETWORKS", "127.0.0.0/8")
    for logger in (logging.getLogger(), logging.getLogger("feedweir")):
        monkeypatch.setattr(logger, "handlers", [caplog.handler] if logger.name == "feedweir" else [])
    caplog.set_level(logging.INFO, "feedweir")
    return Watch(world)


def test_a_secret_shows_only_to_its_owner_and_only_where_it_is_asked_for(watch, site, outside, tmp_path, caplog):
    world, on_the_bus = watch.world, []
    world.swap(bus=SimpleNamespace(publish=on_the_bus.extend))
    it = plant(world, site, outside)
    assert {event.type for event in world.client.events.read()} >= {"NewEntry", "FeedUpdated", "FeedHealthChanged"}

    drive_routes(watch, it)
    assert "polled" in caplog.text
    watch.look("the log", caplog.text)
    it.ids[2] = world.feeds.add(it.urls.failing, check=False).id  # a route has removed it
    drive_commands(watch, it, tmp_path)

    watch.look("the bus", repr(on_the_bus))
    for visit in outside.visits:
        watch.look(f"a request to {visit.path.split('/')[1][:3]}", visit.body.decode())
    assert {re.split("[/?]", visit.path)[1] for visit in outside.visits} >= {"hook", "slack", "discord", "hub"}
    assert not watch.leaks, "\n".join(sorted(watch.leaks))
    assert watch.seen >= IN_A_RECORD | IN_AN_ENTRY
    assert watch.driven | NOT_DRIVEN.keys() == {*every_command(), *every_route()}


def test_an_articles_own_id_stays_readable_in_a_private_feeds_events(world, site):
    link = "https://blog.example/p/3f2b8c1e-9a4d-4e7b-b6c2-1d5e8f0a7c93?key=gift"
    feed = world.feeds.add(site.serve(f"/feed?token={_.query}", rss(post(1, link=link))))
    world.work()
    world.feeds.pause(feed.id)
    assert [detail["canonical_link"] for detail in world.events()] == [link]
    assert [detail["url"] for detail in world.events("FeedHealthChanged")] == [f"{site.origin}/feed?token=***"]


def test_events_and_webhooks_that_were_stored_whole_are_masked_on_the_way_out(world, site):
    feed = world.feeds.add(url := f"{site.origin}/{_.path}/feed", check=False)
    detail = {"event_id": "1", "feed_id": feed.id, "url": url, "reason": f"bad key {_.path}"}
    world.ctx.log.append([Event("FeedHealthChanged", detail)])
    (event,) = world.client.events.read()
    assert (event.detail["url"], event.detail["reason"]) == (f"{site.origin}/***/feed", "bad key ***")

    stored = storage.read(world.ctx.table, world.client.webhooks.add(hook := f"{site.origin}/in/{_.hook_path}").id)
    storage.write(world.ctx.table, replace(stored, shown_url=hook))
    assert [each.url for each in world.client.webhooks.list()] == [f"{site.origin}/in/***"]


def test_add_says_beforehand_that_it_will_ask_the_public_rsshub(embedded, monkeypatch):
    will_ask = embedded.client.discovery.will_ask_public_rsshub
    for rsshub, expected in (("off", False), ("https://rsshub.example", False), ("https://rsshub.app", True)):
        embedded.client.config.set("rsshub_url", rsshub)
        assert will_ask("t.me/somechannel") is expected
    assert not will_ask("example.org")
    assert not will_ask("t.me/somechannel", login=Login(bearer="x"))
    assert not will_ask("t.me/somechannel", settings={"type": "sitemap"})

    def no_search(*_, **__):
        raise click.Abort

    monkeypatch.setattr(feedweir, "open", lambda *_, **__: embedded.client)
    monkeypatch.setattr(embedded.feeds, "subscribe", no_search)
    monkeypatch.setattr("feedweir.cli.session.start_logging", lambda *_, **__: None)
    assert "the public RSSHub" in CliRunner().invoke(cli.feedweir, ["add", "t.me/somechannel"]).stderr
