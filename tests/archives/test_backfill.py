from datetime import timedelta
from email.utils import format_datetime
from itertools import count

import pytest

from feedweir.archives import BACKFILL, backfill
from feedweir.client import Login
from feedweir.fetching.policy import HostBusy
from feedweir.model.jobs import Job
from feedweir.model.values import replace
from feedweir.poll import feed_source
from feedweir.store import entries, feeds, payloads
from tests.support.api import Api
from tests.support.command import Command
from tests.support.faults import Fuse, Killed
from tests.support.feeds import post, rss
from tests.support.site import Page, Site

DAY = 86400
embedded_only = pytest.mark.parametrize("world", ["embedded"], indirect=True)


def page(*posts, to=None, rel="prev-archive"):
    return rss(*posts, extra=f'<link xmlns="http://www.w3.org/2005/Atom" rel="{rel}" href="{to}"/>' if to else "")


def polled(world, url, **settings):
    feed = world.feeds.add(url, check=False, **settings).id
    world.feeds.poll(feed, force=True)
    return feed


def filled(world, feed):
    world.client.archives.backfill_now(feed)
    done = world.client.archives.progress(feed)
    return done.pages, done.entries, done.ended


def numbers(world):
    return sorted(int(title.split()[1]) for title in world.titles())


def test_add_with_backfill_walks_overlapping_pages_once(world, site):
    site.serve("/2", page(5, 4, 3, to="/1", rel="next"))
    site.serve("/1", page(3, 2, 1))
    feed = world.feeds.add(site.serve("/feed", page(7, 6, 5, to="/2")), check=False, backfill="on", first_sync_limit=1)
    for _ in range(3):
        world.advance(60)
    assert numbers(world) == [1, 2, 3, 4, 5, 6, 7]
    assert all(event["initial"] for event in world.events())
    assert filled(world, feed.id) == (2, 6, "complete")
    assert len(site.visits_to("/2")) == 1
    assert world.feeds.reparse(feed.id).added == 0
    assert len(world.titles()) == 7


def test_json_feeds_are_followed(world, site):
    def listing(number, more=""):
        item = f'{{"id": "{number}", "title": "Post {number}"}}'
        return f'{{"version": "https://jsonfeed.org/version/1.1", "title": "T", {more} "items": [{item}]}}'

    older = site.serve("/2", listing(1))
    assert filled(world, polled(world, site.serve("/feed", listing(2, f'"next_url": "{older}",')))) == (
        1,
        1,
        "complete",
    )


def test_it_takes_skipped_items_that_have_left_but_not_filtered_ones(world, site):
    feed = polled(world, site.serve("/feed", page(4, 3, 2, 1)), first_sync_limit=1, drop="Post 2")
    site.serve("/feed", page(5, 4, 3))
    world.feeds.poll(feed, force=True)
    assert filled(world, feed) == (0, 2, "complete")
    assert numbers(world) == [1, 3, 4, 5]
    site.serve("/feed", page(5, 4, post(3, description="What happened in post 3. And later.")))
    world.feeds.poll(feed, force=True)
    assert len(world.events("EntryUpdated")) == 1


@pytest.mark.slow
@embedded_only
def test_thousands_of_archived_items_disturb_no_live_poll(world, site):
    for number in range(4):
        top = 2000 - 500 * number
        site.serve(f"/{number}", page(*range(top, top - 500, -1), to=f"/{number + 1}" if number < 3 else None))
    feed = polled(world, site.serve("/feed", page(2002, 2001, to="/0")))
    assert filled(world, feed) == (4, 2000, "complete")
    site.serve("/feed", page(2003, 2002, 2001, post(2000, guid="another"), 7))
    assert [entry.title for entry in world.feeds.poll(feed, force=True).new_entries] == ["Post 2003"]


@embedded_only
def test_pruned_entries_stay_gone_though_the_seen_set_forgot_them(world, site):
    feed = polled(world, site.serve("/feed", page(11, 10)), retention_days=5)
    for top in range(61, 362, 50):
        site.serve("/feed", page(*range(top, top - 50, -1), to="/all"))
        world.feeds.poll(feed, force=True)
    site.serve("/all", page(*range(361, 0, -1)))
    world.advance(10 * DAY)
    world.advance(4 * DAY)
    assert not list(entries.uids(world.ctx.table, feed))
    assert filled(world, feed) == (1, 9, "complete")


def test_what_was_left_out_of_an_expired_payload_is_not_pruned_at_once(world, site):
    feed = polled(world, site.serve("/feed", page(3, 2, 1)), retention_days=5, first_sync_limit=1)
    world.advance(10 * DAY)
    assert filled(world, feed) == (0, 2, "complete")
    world.advance(2 * DAY)
    assert len(list(entries.uids(world.ctx.table, feed))) == 2


@pytest.mark.parametrize(
    ("second", "third", "outcome"),
    [
        (page(1, to="/a"), page(0), (2, 2, "loop")),
        (page(2, to="/c"), page(2, to="/d"), (3, 1, "loop")),
        (page(2, to="/c"), page(1), (3, 2, "complete")),
    ],
    ids=["links", "contents", "pages that shifted"],
)
def test_only_a_loop_ends_it_early(world, site, second, third, outcome):
    for path, each in [("/a", page(2, to="/b")), ("/b", second), ("/c", third)]:
        site.serve(path, each)
    assert filled(world, polled(world, site.serve("/feed", page(3, to="/a")))) == outcome


def test_it_goes_on_after_its_limit_and_after_a_failing_page(world, site):
    site.serve("/a", page(2, to="/b"))
    site.serve("/b", Page(status=500))
    feed = polled(world, site.serve("/feed", page(3, to="/a")), backfill_pages=1)
    assert filled(world, feed) == (1, 1, "page_limit")
    world.feeds.edit(feed, backfill_pages=5)
    assert filled(world, feed) == (1, 1, "failed")
    assert "500" in world.client.archives.progress(feed).error
    assert len(site.visits_to("/b")) == 3
    site.serve("/b", page(1))
    assert filled(world, feed) == (2, 2, "complete")


def test_credentials_stay_with_their_origin(world, site):
    with Site() as other:
        site.serve("/a", page(2, to=other.serve("/b", page(1))))
        filled(world, polled(world, site.serve("/feed", page(3, to="/a")), login=Login(bearer="secret")))
    assert site.visits_to("/a")[0].headers["authorization"] == "Bearer secret"
    assert "authorization" not in other.visits[0].headers


def test_it_never_queues_for_the_host(world, site):
    site.serve("/a", page(1))
    world.client.hosts.set("127.0.0.1", rps=1)
    feed = world.feeds.add(site.serve("/feed", page(2, to="/a")), check=False).id
    world.feeds.poll(feed)
    with pytest.raises(HostBusy):
        backfill.run(world.ctx, Job(BACKFILL, feed))
    assert filled(world, feed) == (1, 1, "complete")


@pytest.mark.slow
@embedded_only
def test_a_crash_at_any_step_loses_and_repeats_nothing(world, site):
    for moment in count(1):
        site.serve("/a", page(3, 2, 1))
        feed = polled(world, site.serve(f"/feed/{moment}", page(5, 4, to="/a")), first_sync_limit=1)
        world.clock.sleep(600)  # the host has a free slot again
        fuse, ctx = Fuse(moment), world.ctx
        try:
            backfill.run(replace(ctx, table=fuse.wrap(ctx.table), blobs=fuse.wrap(ctx.blobs)), Job(BACKFILL, feed))
        except Killed:
            if any(map(payloads.is_archive, payloads.ids(ctx.blobs, feed))):
                site.serve("/a", page(9))
        else:
            break
        if moment % 2:
            feed_source.SOURCE.replay(ctx, feeds.read(ctx.table, feed), 0)
        assert filled(world, feed) == (1, 4, "complete"), moment
    assert moment > 20
    assert numbers(world) == sorted([1, 2, 3, 4, 5] * moment)
    assert all(event["initial"] for event in world.events())


def test_the_api_starts_it_and_shows_progress(world, site):
    api = Api(world.client)
    site.serve("/a", page(1))
    path = f"/feeds/{polled(world, site.serve('/feed', page(2, to='/a')))}/backfill"
    assert api("GET", path).json["state"] == "none"
    api("POST", path, status=202)
    assert api("GET", path).json["state"] == "running"
    world.advance(60)
    assert api("GET", path).json.items() >= {"state": "ended", "ended": "complete", "entries": 1}.items()
    api("POST", "/feeds/ffffffff/backfill", status=404)


@pytest.mark.slow
def test_with_no_daemon_the_command_does_the_work(tmp_path, site):
    weir = Command(tmp_path)
    site.serve("/a", page(1))
    [feed] = weir.json("add", site.serve("/feed", page(2, to="/a")), "--no-check")
    assert [each["id"] for each in weir.json("backfill", "--all")] == [feed["id"]]
    [done] = weir.json("backfill", feed["id"], "--progress")
    assert (done["pages"], done["entries"], done["ended"]) == (1, 1, "complete")


@pytest.mark.slow
@pytest.mark.parametrize("check", [[], ["--no-check"]])
def test_one_round_finishes_the_backfill_that_its_poll_starts(tmp_path, site, check):
    weir = Command(tmp_path)
    site.serve("/a", page(2, to="/b"))
    site.serve("/b", page(1))
    [feed] = weir.json("add", site.serve("/feed", page(3, to="/a")), "--backfill", *check)
    events = weir.json("run", "--once")
    assert [event["detail"]["title"] for event in events] == ["Post 3", "Post 2", "Post 1"]
    assert weir.json("backfill", feed["id"], "--progress")[0]["ended"] == "complete"


def test_a_push_only_feed_has_nothing_to_take(world):
    feed = world.client.push.add("alerts").feed_id
    assert filled(world, feed) == (0, 0, "complete")
    assert world.feeds.get(feed).stats.last_error is None


def test_it_stores_an_items_latest_version(world, site):
    feed = polled(world, site.serve("/feed", page(2, post(1, description="A draft."))), first_sync_limit=1)
    for document in [page(2, post(1, description="Corrected.")), page(3, 2)]:
        site.serve("/feed", document)
        world.feeds.poll(feed, force=True)
    filled(world, feed)
    assert [entry.text for entry in world.entries.list() if entry.title == "Post 1"] == ["Corrected."]


def test_archived_alerts_with_the_same_words_are_each_an_entry(world, site):
    def alerts(*numbers):
        return [post(n, title="Outage", description="The API is down.", link="https://blog.example/s") for n in numbers]

    site.serve("/2", page(*alerts(4, 3), to="/1"))
    site.serve("/1", page(*alerts(2, 1)))
    feed = polled(world, site.serve("/feed", page(*alerts(6, 5), to="/2")))
    assert filled(world, feed) == (2, 4, "complete")


@pytest.mark.parametrize("ahead", [0, DAY], ids=["stamped at the request", "dated in the future"])
def test_news_on_the_first_archive_page_is_news_though_its_dates_say_nothing(world, site, ahead):
    def stamped(*numbers):
        return [post(n, pubDate=format_datetime(world.clock.now() + timedelta(seconds=ahead))) for n in numbers]

    feed = polled(world, site.serve("/feed", page(*stamped(3, 2), to="/2", rel="next")))
    world.clock.sleep(600)
    site.serve("/feed", page(*stamped(7, 6), to="/2", rel="next"))
    site.serve("/2", page(*stamped(6, 5)))
    filled(world, feed)
    assert not next(entry for entry in world.entries.list() if entry.title == "Post 6").initial
