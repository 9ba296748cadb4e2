"""A tenant leaves. Afterwards nothing in the store speaks of it, and its neighbour has lost nothing."""

import gzip
import json
from contextlib import suppress
from itertools import count

import pytest

from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds.logins import Login
from feedweir.jobs.followers import events_after
from feedweir.model.event_log import Event
from feedweir.model.values import replace
from feedweir.store import entries, jobs, records
from feedweir.tenants import erasure
from feedweir.tenants.eraser_seam import ERASE_TENANT
from tests.support.faults import Fuse, Killed
from tests.support.feeds import post, rss

GONE, STAYS, MARKER = "acme-leaves", "bolt-stays", "xylophone"


def follow(world, site, tenant_id, path, word, **settings):
    posts = [post(n, title=f"{word} {n}", description=f"{word} {path} number {n} " * 30) for n in (2, 1)]
    url = site.serve(path, rss(*posts, title=word))
    feed = world.feeds.add(url, tenant_id=tenant_id, tags=[word], check=False, **settings)
    world.feeds.poll(feed.id, force=True)
    return feed.id


def move_in(world, site, tenant_id, word):
    """Give a tenant one of everything. Returns its feeds' ids."""
    client = world.client
    client.watches.add(word, word, tenant_id=tenant_id)
    client.webhooks.add(site.serve(f"/{word}/hook", "ok"), tenant_ids=[tenant_id], initial=True, no_duplicates=True)
    client.keys.add(tenant_id=tenant_id)
    client.tenants.set(tenant_id, max_feeds=10)
    live = follow(world, site, tenant_id, f"/{word}/live", word, login=Login(bearer=word))
    removed = follow(world, site, tenant_id, f"/{word}/removed", word)
    purged = follow(world, site, tenant_id, f"/{word}/purged", word)
    pushed = client.push.add(word, tenant_id=tenant_id)
    client.outlets.add(tag=word, tenant_id=tenant_id)
    client.outlets.add(feed=live)
    for _ in range(2):
        world.events()
        world.advance(61)
    world.feeds.remove(removed)
    world.feeds.remove(purged, purge=True)
    return [live, removed, *(feed.id for feed in world.feeds.list(tenant_id=tenant_id) if pushed and feed.id != live)]


def contents(world):
    """Every record, blob, secret and event, as text."""
    ctx = world.ctx
    found = {str(record.key): repr(record) for record in ctx.table.scan()}
    for key in ctx.blobs.list(""):
        body = b"".join(ctx.blobs.stream(key))
        with suppress(OSError):
            body += gzip.decompress(body)
        found[key] = f"{key} {body!r}"
    found |= {f"secret {name}": ctx.secrets.get(name) for name in ctx.secrets.names()}
    return found | {f"event {event.cursor}": repr(event) for event in events_after(ctx.log, None)}


def traces(world, *words):
    return {name: text[:300] for name, text in contents(world).items() if any(word in text for word in words)}


def belongings(world, tenant_id):
    client, feeds = world.client, [feed.id for feed in world.feeds.list(tenant_id=tenant_id)]
    return (
        feeds,
        [entry.entry_uid for feed in feeds for entry in world.entries.list(feed=feed)],
        [event.detail["event_id"] for event in client.events.page(tenant_id=tenant_id).items],
        [watch.id for watch in client.watches.list(tenant_id=tenant_id)],
        [hook.id for hook in client.webhooks.list() if tenant_id in hook.filter.tenant_ids],
        [outlet.id for outlet in client.outlets.list() if outlet.tenant_id == tenant_id],
    )


def let_the_workers_finish(world):
    for seconds in (10, 660, 61):
        world.advance(seconds)
        world.events()


def test_nothing_is_left_of_a_tenant_and_its_neighbour_keeps_everything(world, site):
    world.client.config.set("stories", "on")
    world.client.config.set("search", "on")
    move_in(world, site, STAYS, "marimba")
    secrets = set(world.ctx.secrets.names())
    feed_ids = move_in(world, site, GONE, MARKER)
    world.client.directory.search("marimba")
    world.events()
    before = belongings(world, STAYS)
    assert all(before)

    removal = world.client.tenants.remove(GONE)

    assert (removal.finished, removal.feeds) == (True, 2)
    assert "exports that are already written" in " ".join(removal.not_reached)
    assert not any(belongings(world, GONE))
    let_the_workers_finish(world)
    assert traces(world, GONE, MARKER, records.digest(GONE) + ".gz", *feed_ids) == {}
    assert set(world.ctx.secrets.names()) == secrets
    assert belongings(world, STAYS) == before
    assert world.client.tenants.remove(GONE).feeds == 0


def test_a_later_tenant_of_the_same_id_starts_clean_and_is_left_alone(world, site):
    follow(world, site, GONE, "/old", MARKER)  # On a stack its events are still on their way.
    world.client.tenants.remove(GONE)
    world.clock.sleep(5)
    world.client.tenants.set(GONE, max_feeds=3)
    follow(world, site, GONE, "/new", "marimba")
    let_the_workers_finish(world)

    assert sorted(world.titles()) == ["marimba 1", "marimba 2"]
    assert len(list(world.entries.list())) == 2
    assert traces(world, MARKER) == {}
    assert world.client.tenants.get(GONE).quotas.max_feeds == 3


@pytest.mark.parametrize("has_feeds", [False, True])
def test_the_second_pass_takes_nothing_from_a_later_tenant_of_the_same_id(world, site, has_feeds):
    client = world.client
    follow(world, site, GONE, "/old", MARKER)
    client.tenants.remove(GONE)
    world.clock.sleep(1)
    key = client.keys.add(GONE).key
    client.tenants.set(GONE, max_feeds=3)
    client.watches.add("new", "marimba", tenant_id=GONE)
    client.webhooks.add(site.serve("/hook", "ok"), tenant_ids=[GONE])
    client.outlets.add(tag="marimba", tenant_id=GONE)
    if has_feeds:
        follow(world, site, GONE, "/new", "marimba")
    world.events()
    before = belongings(world, GONE)
    assert all(before if has_feeds else before[3:])

    let_the_workers_finish(world)

    assert not list(world.ctx.table.query(f"erasure#{records.digest(GONE)}"))
    assert all(set(then) <= set(now) for then, now in zip(before, belongings(world, GONE), strict=True))
    assert (client.keys.check(key).tenant_id, client.tenants.get(GONE).quotas.max_feeds) == (GONE, 3)


def test_what_a_poll_in_flight_writes_is_erased_too(world, site):
    feed_id = follow(world, site, GONE, "/feed", MARKER)
    late = entries.read(world.ctx, list(entries.uids(world.ctx.table, feed_id)))
    world.client.tenants.remove(GONE)
    assert entries.add(world.ctx, late)

    assert world.events() == []
    let_the_workers_finish(world)
    assert traces(world, GONE, MARKER, feed_id) == {}


def test_pages_go_unless_another_tenant_wants_them(world, site):
    def article(path):
        return site.serve(path, f"<html><title>News</title><article><p>{'A sentence of news. ' * 40}</p></article>")

    own, shared = article("/own"), article("/shared")
    feed_ids = {}
    for tenant_id, links in {GONE: [own, shared], STAYS: [shared]}.items():
        url = site.serve(f"/{len(links)}", rss(*(post(n, link=link) for n, link in enumerate(links))))
        feed_ids[tenant_id] = world.feeds.add(url, tenant_id=tenant_id, check=False, full_text="on").id
    world.advance(1)
    world.advance(61)

    world.client.tenants.remove(GONE)

    rows = [record.data for record in world.ctx.table.scan() if record.key.sort == "page"]
    assert [(row["url"], list(row["feed_ids"])) for row in rows] == [(shared, [feed_ids[STAYS]])]


def test_the_workers_finish_what_there_was_no_time_for(world, site, monkeypatch):
    feed_ids = [follow(world, site, GONE, f"/{n}", MARKER) for n in range(3)]
    world.events()
    assert not world.client.tenants.remove(GONE, within=-1).finished
    monkeypatch.setattr(erasure, "_LOG_STEP", 1)
    ticks = count(world.clock.time())
    hurried = replace(world.ctx, clock=type("Hurried", (type(world.clock),), {"time": lambda _: next(ticks)})())
    runs = next(n for n in range(500) if erasure.erase_now(hurried, GONE, hurried.clock.time() + 2.5))

    assert runs > 5
    world.clock.sleep(2000)
    let_the_workers_finish(world)
    assert traces(world, GONE, MARKER, *feed_ids) == {}


@pytest.mark.slow
def test_a_death_at_any_step_is_made_good(embedded, site):
    world = embedded
    for moment in count(1):
        feed_id = follow(world, site, GONE, "/feed", MARKER, login=Login(bearer=MARKER))
        world.client.webhooks.add(site.serve("/hook", "ok"), tenant_ids=[GONE])
        erasure.begin(world.ctx, GONE)
        fuse, ctx = Fuse(moment), world.ctx
        ports = {name: fuse.wrap(getattr(ctx, name)) for name in ("table", "blobs", "log", "secrets")}
        finished = False
        with suppress(Killed):
            finished = erasure.erase_now(replace(ctx, **ports), GONE, float("inf"))
        job = jobs.read(ctx.table, ERASE_TENANT, records.digest(GONE))
        erasure.run(ctx, job)
        world.clock.sleep(601)
        erasure.run(ctx, job)
        assert (traces(world, GONE, MARKER, feed_id), list(ctx.secrets.names())) == ({}, []), moment
        if finished:
            break
    assert moment > 50


def test_a_log_reads_and_pages_across_erased_events(world):
    log = world.ctx.log
    for n in range(30):
        log.append([Event("NewEntry", {"n": n})])
    cursors = [event.cursor for event in log.read(None, 30)]
    after = None
    while after := log.erase(after, 7, lambda event: event.detail["n"] not in (20, 28)):
        pass

    assert [event.detail["n"] for event in log.read(None, 1)] == [20]
    assert [event.cursor for event in log.read(cursors[3], 5)] == [cursors[20], cursors[28]]
    assert (log.read(cursors[28], 5), log.head()) == ([], cursors[29])


def test_a_tenants_events_page_through_a_large_log(world):
    owners = [GONE if n % 2500 == 7 else STAYS for n in range(5100)]
    world.ctx.log.append([Event("NewEntry", {"n": n, "tenant_id": owner}) for n, owner in enumerate(owners)])
    pages = [world.client.events.page(tenant_id=GONE, limit=2)]
    while pages[-1].next_cursor:
        pages.append(world.client.events.page(pages[-1].next_cursor, tenant_id=GONE, limit=2))

    assert [event.detail["n"] for page in pages for event in page.items] == [7, 2507, 5007]


def test_an_export_has_all_of_one_tenant_and_nothing_of_another(world, site, tmp_path):
    move_in(world, site, STAYS, "marimba")
    live, removed, _ = move_in(world, site, GONE, MARKER)
    folder = tmp_path / "out"

    done = world.client.tenants.export(GONE, folder)

    assert (done.feeds, done.entries, done.payloads, done.watches, done.webhooks, done.outlets) == (3, 4, 2, 1, 1, 2)
    lines = [json.loads(line) for line in (folder / "entries.ndjson").read_text().splitlines()]
    assert {line["feed_id"] for line in lines} == {live, removed}
    assert len((folder / "events.ndjson").read_text().splitlines()) == done.events >= 6
    assert list(json.loads((folder / "tenant.json").read_text())["removed_feeds"]) == [removed]
    assert MARKER.encode() in gzip.decompress(next((folder / "raw" / live).iterdir()).read_bytes())
    assert not [path for path in folder.glob("*json") if "marimba" in path.read_text() or STAYS in path.read_text()]
    assert not list(folder.glob(".*"))
    with pytest.raises(InvalidInput, match="not an empty folder"):
        world.client.tenants.export(STAYS, folder)
    with pytest.raises(NotFound):
        world.client.tenants.export("nobody", tmp_path / "other")


def test_a_webhook_for_several_tenants_is_kept_and_named_but_loses_the_events(world, site):
    url = site.serve("/hook", "ok")
    webhook = world.client.webhooks.add(url, tenant_ids=[GONE, STAYS], initial=True)
    world.client.webhooks.pause(webhook.id)
    follow(world, site, GONE, "/one", MARKER)
    follow(world, site, STAYS, "/two", "marimba")
    world.events()

    removal = world.client.tenants.remove(GONE)

    assert webhook.id[:8] in removal.not_reached[0]
    world.client.webhooks.resume(webhook.id)
    let_the_workers_finish(world)
    assert [b"marimba" in visit.body for visit in site.visits_to("/hook")] == [True, True]
