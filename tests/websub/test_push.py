import hmac
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from feedweir import urls
from feedweir.errors import BackendError
from feedweir.model.documents import Links
from feedweir.model.jobs import Job
from feedweir.model.values import replace
from feedweir.rest import app
from feedweir.rest.gateway import event_for
from feedweir.rest.public_routes import is_public
from feedweir.store import feeds, seen
from feedweir.websub import WEBSUB, subscribe_job, subscriptions
from tests.support.api import Api
from tests.support.feeds import post, rss
from tests.support.hub import Hub
from tests.support.site import Page

DAY = 86_400
TOPIC = "https://blog.example/feed?a=1&b=2"


def hub_for(world, site, **options):
    def call(method, url, headers, body):
        parts, headers = urlsplit(url), {name.lower(): value for name, value in headers.items()}
        assert is_public(method, parts.path)
        event = event_for(method, parts.path, parts.query, headers, body or b"")
        reply = app.respond(world.client, event, public=True, base_url="")
        return reply["statusCode"], reply["body"].encode()

    return Hub(site, call, **options)


def follow(world, site, **behaviour):
    world.client.config.set("public_url", "http://127.0.0.1:9")
    hub = hub_for(world, site)
    vars(hub).update(behaviour)

    def serve(*posts):
        return site.serve("/feed", Page(rss(*posts), headers={"Link": hub.link(TOPIC)}))

    feed_id = world.feeds.add(serve(1)).id
    world.work()
    world.advance(100)
    world.advance(100)
    return SimpleNamespace(hub=hub, id=feed_id, serve=serve, get=lambda: world.feeds.get(feed_id))


def test_subscribe_push_wrong_signature_renewal_and_removal(world, site):
    it = follow(world, site)
    (first,) = it.hub.subscribers.values()
    assert (first["hub.topic"], it.get().push.state, it.get().schedule.interval_sec) == (TOPIC, "active", DAY)

    for number, algorithm in enumerate(["sha1", "sha256", "sha384", "sha512"], 2):
        assert it.hub.publish(rss(number), algorithm) == [202]
    assert it.hub.publish(rss(8), secret="wrong") == it.hub.publish(rss(9), "md5") == [202]
    it.serve(5, 4, 3, 2, 1)
    lease = it.get().push.lease_ends_at
    world.advance(8 * DAY + 100)
    assert world.titles() == [f"Post {number}" for number in range(1, 6)]
    assert it.hub.requests == [first, first]
    assert (it.get().push.state, it.get().push.lease_ends_at > lease) == ("active", True)

    world.feeds.remove(it.id, purge=True)
    assert it.hub.publish(rss(6)) == [410]
    world.advance(60)
    assert not it.hub.subscribers
    assert subscriptions.read(world.ctx.table, it.id) is None


def test_a_push_edits_and_causes_no_departures(embedded, site):
    it = follow(embedded, site)
    it.hub.publish(rss(2))
    it.hub.publish(rss(post(2, title="Post 2, corrected")))
    assert sorted(entry.title for entry in embedded.entries.list()) == ["Post 1", "Post 2, corrected"]
    assert len(seen.read(embedded.ctx, it.id).seen.present) == 2


@pytest.mark.parametrize(("delay", "state"), [(60, "active"), (3600, "unreliable")])
def test_a_hub_is_blamed_for_a_miss_but_not_for_a_race(embedded, site, delay, state):
    it = follow(embedded, site)
    it.serve(2, 1)
    embedded.advance(DAY)
    assert it.get().push.state == "unreliable"
    assert it.get().schedule.interval_sec < DAY
    embedded.clock.sleep(delay)
    it.hub.publish(rss(2))
    assert (it.get().push.state, embedded.titles()) == (state, ["Post 1", "Post 2"])


@pytest.mark.parametrize(
    ("body", "status"), [("", 202), (rss(), 202), ("{}", 202), ("x" * 2_100_000, 413)], ids=range(4)
)
def test_a_push_with_nothing_to_read_asks_for_a_poll(embedded, site, body, status):
    it = follow(embedded, site)
    it.serve(2, 1)
    assert it.hub.publish(body) == [status]
    embedded.advance(3600)
    assert (embedded.titles(), it.get().push.state) == (["Post 1", "Post 2"], "active")


def test_a_late_verification_counts_and_only_for_what_was_asked(embedded, site):
    it = follow(embedded, site, eager=False)
    (form,) = it.hub.requests
    assert it.get().push.state == "pending"
    assert not it.hub.verify(form | {"hub.topic": "https://other.example/"})
    assert not it.hub.verify(form | {"hub.mode": "unsubscribe"})
    assert it.hub.verify(form)
    assert it.get().push.state == "active"


def test_a_denial_brings_polling_back(embedded, site):
    it = follow(embedded, site)
    assert it.hub.deny(it.hub.requests[0], "no room") == 200
    embedded.advance(100)
    feed = it.get()
    assert (feed.push.state, feed.push.detail) == ("denied", "no room")
    assert "hub" not in feed.schedule.reason


def test_a_lapsed_lease_brings_polling_back(embedded, site):
    it = follow(embedded, site, lease=3600)
    it.hub.status = 503
    for seconds in (3000, 600, 100):
        embedded.advance(seconds)
    feed = it.get()
    assert (feed.push.state, feed.push.detail) == ("lapsed", "the hub answered HTTP 503")
    assert "hub" not in feed.schedule.reason


def test_a_new_hub_in_the_document_gets_a_new_secret_and_the_setting_ends_it(embedded, site):
    it, other = follow(embedded, site), hub_for(embedded, site, path="/other")
    site.serve("/feed", rss(1, extra=f'<link xmlns="http://www.w3.org/2005/Atom" rel="hub" href="{other.url}"/>'))
    embedded.feeds.poll(it.id)
    embedded.advance(100)
    assert (len(it.hub.subscribers), len(other.subscribers)) == (0, 1)
    assert other.requests[0]["hub.secret"] != it.hub.requests[0]["hub.secret"]
    assert it.hub.publish(rss(2), to=it.hub.requests[:1]) == [410]
    embedded.feeds.edit(it.id, websub="off")
    embedded.feeds.poll(it.id)
    embedded.advance(100)
    assert (other.subscribers, it.get().push) == ({}, None)


def test_a_paused_feed_drops_pushes(embedded, site):
    it = follow(embedded, site)
    embedded.feeds.pause(it.id)
    assert it.hub.publish(rss(2)) == [202]
    assert (embedded.titles(), it.get().schedule.next_poll_at) == (["Post 1"], None)


def sender(world):
    api = Api(world.client)
    added = api("POST", "/push-feeds", {"name": "My alerts"}, status=201).json

    def send(text, status, secret=added["secret"]):
        headers = {"x-hub-signature": "sha256=" + hmac.new(secret.encode(), text.encode(), "sha256").hexdigest()}
        api("POST", urlsplit(added["url"]).path, text.encode(), status=status, headers=headers)

    return api, added["feed_id"], send


def test_a_push_only_feed(world):
    api, feed_id, send = sender(world)
    api("POST", "/push-feeds", {"name": "My alerts"}, status=422)
    send(rss(1), 202)
    send(rss(2, 1), 202)
    send(rss(3), 403, "wrong")
    send("not a feed", 422)
    world.feeds.pause(feed_id)
    send(rss(4), 409)
    world.feeds.resume(feed_id)
    world.advance(3600)
    assert [(event["title"], event["initial"]) for event in world.events()] == [("Post 1", False), ("Post 2", False)]
    feed = api("GET", f"/feeds/{feed_id}").json
    assert (feed["push"]["state"], feed["health"], feed["schedule"]["next_poll_at"]) == ("push_only", "healthy", None)
    world.feeds.remove(feed_id)
    send(rss(5), 410)


def test_an_interrupted_push_is_finished_from_its_payload(embedded):
    _, _, send = sender(embedded)
    blobs = embedded.ctx.blobs

    def put_and_fail(key, body):
        blobs.put(key, body)
        raise BackendError("the answer was lost")

    embedded.swap(blobs=SimpleNamespace(storage=blobs.storage, put=put_and_fail))
    send(rss(1), 503)
    embedded.swap(blobs=blobs)
    embedded.advance(1000)
    assert embedded.titles() == ["Post 1"]


def test_pushes_count_as_new_entries(embedded):
    _, _, send = sender(embedded)
    recorded = []
    embedded.swap(metrics=SimpleNamespace(record=lambda *it: recorded.append(it), flush=lambda: recorded.append("out")))
    send(rss(2, 1), 202)
    assert recorded == [("NewEntries", 2), "out"]


def test_a_push_before_the_first_poll_leaves_the_first_sync_to_it(embedded, site):
    embedded.client.config.set("public_url", "http://127.0.0.1:9")
    hub = hub_for(embedded, site)
    feed = embedded.feeds.add(site.serve("/feed", rss(3, 2, 1)), check=False)
    ctx, links = embedded.ctx, Links(hub=hub.url)
    feeds.change(ctx, feeds.read(ctx.table, feed.id), lambda it: replace(it, profile=replace(it.profile, links=links)))
    subscribe_job.run(ctx, Job(WEBSUB, feed.id))
    assert (hub.publish(rss(3)), embedded.titles()) == ([202], [])
    embedded.advance(100)
    assert [event["initial"] for event in embedded.events()] == [True] * 3


def test_a_push_does_not_hide_the_archives_from_a_backfill(world, site):
    it = follow(world, site)
    site.serve("/old", rss(7))
    link = '<link xmlns="http://www.w3.org/2005/Atom" rel="prev-archive" href="/old"/>'
    site.serve("/feed", Page(rss(1, extra=link), headers={"Link": it.hub.link(TOPIC)}))
    world.feeds.poll(it.id, force=True)
    world.clock.sleep(5)
    it.hub.publish(rss(2))
    world.client.archives.backfill_now(it.id)
    assert sorted(world.titles()) == ["Post 1", "Post 2", "Post 7"]


def test_steady_pushes_are_no_resync_though_polls_fail(embedded, site):
    it = follow(embedded, site)
    embedded.feeds.edit(it.id, first_sync_limit=0, resync_after="3d", autodiscover="off")
    site.serve("/feed", Page("no", status=403))
    for number in (2, 3, 4):
        embedded.advance(2 * DAY)
        it.hub.publish(rss(number))
    assert embedded.titles() == [f"Post {number}" for number in range(1, 5)]


def test_a_round_subscribes_and_does_not_stay_to_renew(embedded, site):
    embedded.client.config.set("public_url", "http://127.0.0.1:9")
    hub = hub_for(embedded, site)
    hub.lease = 10
    embedded.feeds.add(site.serve("/feed", Page(rss(1), headers={"Link": hub.link(TOPIC)})), check=False)
    list(embedded.client.run(once=True))
    assert (len(hub.subscribers), len(hub.requests)) == (1, 1)


def as_if_remote(monkeypatch, *remote):
    """Tests can reach only loopback, so some of its addresses stand for plain http elsewhere."""
    monkeypatch.setattr(urls, "is_confidential", lambda url: not url.endswith(remote))


@pytest.mark.parametrize(
    ("hub", "is_confidential"),
    [
        ("https://hub.example/", True),
        ("http://localhost:8080/", True),
        ("http://[::1]/", True),
        ("http://127.0.0.1.example/", False),
        ("http://hub.example/?https://", False),
    ],
)
def test_only_https_and_loopback_are_confidential(hub, is_confidential):
    assert urls.is_confidential(hub) is is_confidential


def test_a_plain_http_hub_gets_no_secret_and_its_push_only_brings_a_poll(world, site, monkeypatch):
    as_if_remote(monkeypatch, "/hub")
    it = follow(world, site)
    (form,) = it.hub.requests
    assert ("hub.secret" in form, form["hub.verify"], it.get().push.state) == (False, "async", "active")
    it.serve(2, 1)
    assert it.hub.publish(rss(9), secret="none") == [202]
    world.advance(100)
    assert world.titles() == ["Post 1", "Post 2"]


def test_the_secret_does_not_follow_a_redirect_to_plain_http(embedded, site, monkeypatch):
    as_if_remote(monkeypatch, "/plain")
    embedded.client.config.set("public_url", site.origin)
    hub = site.serve("/hub", Page(status=307, headers={"Location": "/plain"}))
    feed = embedded.feeds.add(site.serve("/feed", Page(rss(1), headers={"Link": f'<{hub}>; rel="hub"'})))
    embedded.work()
    embedded.advance(100)
    assert "not https" in embedded.feeds.get(feed.id).push.detail
    assert site.visits_to("/plain") == []


def test_a_rotated_secret_replaces_the_old_one_at_the_same_endpoint(world, site):
    api, old = Api(world.client), world.client.push.add("alerts")
    new = api("POST", f"/push-feeds/{old.feed_id}/rotate").json
    assert new["url"].endswith(old.url)
    for secret, status in ((old.secret, 403), (new["secret"], 202)):
        signature = "sha256=" + hmac.new(secret.encode(), rss(1).encode(), "sha256").hexdigest()
        api("POST", old.url, rss(1).encode(), headers={"x-hub-signature": signature}, status=status)
    assert world.titles() == ["Post 1"]
    api("POST", f"/push-feeds/{world.feeds.add(site.origin, check=False).id}/rotate", status=422)
