"""Tenants that follow one public address share its request, and nothing else."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from unittest import mock

import pytest

from feedweir.fetching.policy import LARGE_BODY
from feedweir.frontier.enqueue import needs_private_row
from feedweir.jobs import dispatcher, runner
from feedweir.model.feeds import Credentials
from feedweir.model.jobs import Lane
from feedweir.model.values import replace
from feedweir.poll.fetch_seam import SharedFetch
from feedweir.seams import Registry
from feedweir.sharing.keys import share_key
from feedweir.store import feeds, payloads
from tests.support.faults import Fuse, Killed
from tests.support.feeds import rss
from tests.support.site import Page

TOKEN = "?token=8f3a9c1d7e5b2046"


def serve(site, *numbers, path="/feed"):
    etag = f'"{numbers}"'

    def page(visit):
        if visit.headers.get("if-none-match") == etag:
            return Page(status=304)
        return Page(rss(*numbers), headers={"ETag": etag})

    return site.serve(path, page)


def follow(world, url, tenants, interval="10m", **settings):
    return [world.feeds.add(url, tenant_id=name, check=False, interval=interval, **settings).id for name in tenants]


def run(world, minutes):
    for _ in range(minutes):
        world.advance(59)


def told(world, feed):
    return sorted(int(event["title"].split()[1]) for event in world.events() if event["feed_id"] == feed)


def stored(world, feed):
    return feeds.read(world.ctx.table, feed)


def test_twenty_tenants_make_one_request_an_interval_and_each_is_told_once(world, site):
    ids = follow(world, serve(site, 1), [f"t{n}" for n in range(20)])
    run(world, 5)
    assert len(site.visits) == 1
    serve(site, 2, 1)
    run(world, 10)
    assert len(site.visits) == 2
    run(world, 10)
    assert len(site.visits) == 3
    assert "if-none-match" in site.visits[-1].headers
    events = world.events()
    for feed in ids:
        assert [event["title"] for event in events if event["feed_id"] == feed] == ["Post 1", "Post 2"]
        # A member that is woken while its message waits gets a second one, and two threads may each store the body.
        assert len({payloads.get(world.ctx.blobs, each).body for each in payloads.ids(world.ctx.blobs, feed)}) == 2
        assert stored(world, feed).state.status == 304


def test_a_member_that_pauses_before_taking_a_body_gets_it_when_resumed(world, site):
    paused, asking, _ = follow(world, serve(site, 1), "abc")
    run(world, 5)
    serve(site, 2)
    world.feeds.poll(asking, force=True)
    world.feeds.pause(paused)
    for number in (3, 4):
        serve(site, number)
        world.feeds.poll(asking, force=True)
    world.feeds.resume(paused)
    run(world, 5)
    assert told(world, paused) == [1, 2, 4]


def test_polls_on_several_workers_at_once_make_one_request(embedded, site):
    ids = follow(embedded, serve(site, 1), "abcdefgh")
    embedded.clock.sleep(60)
    dispatcher.tick(embedded.ctx)
    embedded.clock.sleep(1)
    with ThreadPoolExecutor(8) as pool:
        bodies = embedded.take(Lane.POLL)
        list(pool.map(lambda body: runner.handle(embedded.ctx, Lane.POLL, body, redelivered=False), bodies))
    run(embedded, 3)
    assert (len(bodies), len(site.visits)) == (8, 1)
    assert [told(embedded, feed) for feed in ids] == [[1]] * 8


def test_shared_polls_take_one_slot_of_a_slow_host(world, site):
    follow(world, serve(site, 1), "abcdef")
    run(world, 2)
    world.swap(settings=replace(world.backend.base.settings, host_rps=0.01))
    assert world.advance(600) == 6
    assert len(site.visits) == 2
    assert {stored(world, feed).job.revision for feed in feeds.ids(world.ctx.table)} == {2}


def test_a_patient_tenant_is_told_at_the_eager_ones_pace_and_keeps_its_own_filter(world, site):
    url = serve(site, 1)
    [eager], [patient] = follow(world, url, "a", "5m"), follow(world, url, "b", "12h", drop="title:3")
    run(world, 2)
    serve(site, 3, 2, 1)
    run(world, 7)
    assert (told(world, eager), told(world, patient), len(site.visits)) == ([1, 2, 3], [1, 2], 2)


@pytest.mark.parametrize("leave", ["pause", "remove"])
def test_the_eager_tenant_leaving_costs_the_other_no_poll(world, site, leave):
    url = serve(site, 1)
    [eager], [other] = follow(world, url, "a", "5m"), follow(world, url, "b", "20m")
    run(world, 8)
    getattr(world.feeds, leave)(eager)
    serve(site, 2, 1)
    run(world, 18)
    assert (told(world, eager), told(world, other)) == ([1], [1, 2])
    assert not stored(world, other).job.share
    assert not list(world.ctx.blobs.list("spill/shared/"))


def test_a_resumed_tenant_shares_again(world, site):
    first, second = follow(world, serve(site, 1), "ab")
    run(world, 2)
    world.feeds.pause(first)
    serve(site, 2, 1)
    run(world, 14)
    world.feeds.resume(first)
    run(world, 12)
    site.visits.clear()
    run(world, 20)
    assert (told(world, first), told(world, second), len(site.visits)) == ([1, 2], [1, 2], 2)


def test_a_new_tenant_gets_a_whole_body_that_shows_no_other(world, site):
    url = serve(site, 2, 1)
    follow(world, url, "ab")
    run(world, 2)
    world.advance(600)
    [new] = follow(world, url, "c")
    world.advance(10)
    assert (told(world, new), len(site.visits)) == ([1, 2], 2)
    [fetch_id] = payloads.ids(world.ctx.blobs, new)
    fetch = payloads.get(world.ctx.blobs, fetch_id).fetch
    assert (fetch.feed_id, fetch.http_status) == (new, 200)
    assert fetch.request_headers and "if-none-match" not in fetch.request_headers


@pytest.mark.parametrize(
    "own", [{"private": "on"}, {"user_agent": "mine"}, {"max_body_bytes": "1MB"}, {"max_redirects": 0}], ids=str
)
def test_a_feed_whose_request_may_differ_makes_its_own(embedded, site, own):
    url = serve(site, 1)
    follow(embedded, url, "a", **own)
    follow(embedded, url, "b", max_redirects=5)
    follow(embedded, url, "c")
    run(embedded, 2)
    assert len(site.visits) == 2


def test_credentials_and_a_proxy_keep_a_fetch_apart(embedded, site):
    [feed] = follow(embedded, serve(site, 1), "a")
    profile, settings = stored(embedded, feed).profile, embedded.ctx.settings
    assert share_key(profile, settings)
    assert not share_key(replace(profile, credentials=Credentials("name", site.origin, ("basic",))), settings)
    assert not share_key(replace(profile, settings={"proxy": site.origin}), settings)


def test_a_token_or_the_lack_of_a_tenant_keeps_a_fetch_apart(world, site):
    [with_token, _] = follow(world, serve(site, 1, path=f"/feed{TOKEN}"), "ab")
    [plain, _] = follow(world, serve(site, 1), ["a", None])
    run(world, 2)
    assert len(site.visits) == 4
    profiles = [stored(world, feed).profile for feed in (with_token, plain)]
    assert [needs_private_row(each, world.ctx.settings, site.origin) for each in profiles] == [True, False]


def test_a_lone_tenants_poll_makes_the_calls_of_any_other(embedded, site):
    def calls_for(tenant):
        [feed] = follow(embedded, serve(site, 1, path=f"/{tenant}"), [tenant])
        embedded.feeds.poll(feed)
        embedded.feeds.refetch(feed)
        fuse, [body] = Fuse(), embedded.take(Lane.POLL)
        ctx = replace(embedded.ctx, table=fuse.wrap(embedded.ctx.table), blobs=fuse.wrap(embedded.ctx.blobs))
        runner.handle(ctx, Lane.POLL, body, redelivered=False)
        return fuse.calls

    assert calls_for("a") == calls_for(None)


def test_a_failure_and_its_retry_after_are_shared(world, site):
    ids = follow(world, serve(site, 1), "abcd")
    run(world, 2)
    site.serve("/feed", Page(status=503, headers={"Retry-After": "1200"}))
    run(world, 14)
    assert {stored(world, feed).state.cause for feed in ids} == {"server"}
    ids += follow(world, serve(site, 2, 1), "e")
    run(world, 10)
    assert len(site.visits) == 2
    run(world, 10)
    assert len(site.visits) == 3
    assert [told(world, feed) for feed in ids] == [[1, 2]] * 5


def test_only_one_request_learns_that_a_body_is_too_large_for_a_batch(world, site):
    ids = follow(world, site.serve("/feed", rss(1) + " " * (LARGE_BODY + 1)), "abc")
    run(world, 2)
    assert ([told(world, feed) for feed in ids], len(site.visits)) == ([[1]] * 3, 2)


def test_a_tenant_that_falls_behind_gets_the_items_that_came_and_went(world, site):
    eager, behind = follow(world, serve(site, 1), "ab")
    run(world, 2)
    for newest in (2, 3, 4):
        serve(site, newest)
        world.clock.sleep(5)
        world.feeds.poll(eager, force=True)
    run(world, 2)
    assert (told(world, behind), len(site.visits)) == ([1, 2, 3, 4], 4)
    assert not stored(world, behind).state.dirty


def test_another_tenants_pace_does_not_lift_a_quota(embedded, site):
    url = serve(site, 1)
    follow(embedded, url, "a", "5m")
    [limited] = follow(embedded, url, "b", "1h")
    run(embedded, 2)
    feed = stored(embedded, limited)
    feeds.change(embedded.ctx, feed, lambda it: replace(it, profile=replace(it.profile, shortest_interval=1200)))
    for newest in (2, 3):
        serve(site, newest)
        run(embedded, 7)
    assert told(embedded, limited) == [1]
    run(embedded, 7)
    assert told(embedded, limited) == [1, 2, 3]


def test_feeds_stored_before_sharing_begin_to_share(world, site):
    registry = world.ctx.registry
    world.swap(registry=Registry(line for line in registry.lines if not isinstance(line, SharedFetch)))
    ids = follow(world, serve(site, 1), "abc")
    run(world, 2)
    assert len(site.visits) == 3
    world.swap(registry=registry)
    serve(site, 2, 1)
    run(world, 23)
    assert len(site.visits) == 5
    assert [told(world, feed) for feed in ids] == [[1, 2]] * 3


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["asks", "asks and leaves", "follows"])
def test_a_body_that_was_stored_reaches_everyone_whoever_dies_and_when(world, site, victim):
    for moment in count(1):
        path = f"/{moment}"
        first, second = follow(world, serve(site, 1, path=path), "ab", "12h")
        world.feeds.poll(first)
        world.feeds.poll(second)
        folder = f"spill/shared/{stored(world, first).state.share.key}/"
        before = set(world.ctx.blobs.list(folder))
        serve(site, 2, path=path)
        if victim == "follows":
            world.feeds.poll(second, force=True)
            serve(site, 3, path=path)
            world.feeds.poll(second, force=True)
        world.feeds.refetch(first)
        [body], fuse = world.take(Lane.POLL), Fuse(moment)
        ctx = replace(world.ctx, table=fuse.wrap(world.ctx.table), blobs=fuse.wrap(world.ctx.blobs))
        with suppress(Killed):
            runner.handle(ctx, Lane.POLL, body, redelivered=False)
        was_stored = bool(set(world.ctx.blobs.list(folder)) - before)

        serve(site, 3, path=path)
        world.clock.sleep(180)
        if victim == "asks and leaves":
            world.feeds.remove(first)
        world.feeds.poll(second, force=True)
        runner.handle(world.ctx, Lane.POLL, body, redelivered=True)
        world.work()
        run(world, 1)
        for feed in [second] if victim == "asks and leaves" else [first, second]:
            assert told(world, feed) == ([1, 2, 3] if was_stored else [1, 3]), f"moment {moment}"
        if fuse.moments < moment:
            break
    assert moment > 15


def test_a_shared_request_that_kills_its_worker_is_quarantined_within_its_lease(world, site, monkeypatch):
    first, second = follow(world, serve(site, 1), "ab", "12h")
    world.feeds.poll(first)
    world.feeds.poll(second)
    world.clock.sleep(120)
    world.feeds.refetch(first)
    [body] = world.take(Lane.POLL)
    monkeypatch.setattr("feedweir.sharing.request.fetch_feed", mock.Mock(side_effect=Killed))
    with pytest.raises(Killed):
        runner.handle(world.ctx, Lane.POLL, body, redelivered=False)
    for _ in range(runner.MAX_STRIKES):
        with pytest.raises(Killed):
            runner.handle(world.ctx, Lane.LARGE, body, redelivered=True)
    runner.handle(world.ctx, Lane.LARGE, body, redelivered=True)

    assert world.feeds.get(first).health == "unhealthy"
    assert "worker" in repr(stored(world, first).state)
