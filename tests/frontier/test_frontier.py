import json
from itertools import pairwise

import pytest

from feedweir.client import Login
from feedweir.client.run_once import run_in_process
from feedweir.errors import InvalidInput
from feedweir.frontier import CRAWL, host_job, page_store, selector_trouble, visit
from feedweir.frontier.enqueue import submit
from feedweir.frontier.model import PageOrigin, Submission, Want
from feedweir.model.values import replace
from feedweir.retention.purge_feed import purge
from feedweir.store import jobs, payloads, records
from tests.support.api import Api
from tests.support.site import Page
from tests.support.world import open_world

HTML = {"Content-Type": "text/html"}
EMPTY = '<rss version="2.0"><channel><title>Quiet</title></channel></rss>'


class Killed(BaseException):
    pass


def article(title, about=None):
    text = "".join(
        f"<p>Part {n} of the story of {about or title} tells at some length what happened by the river that day.</p>"
        for n in range(8)
    )
    return Page(f"<html><head><title>{title}</title></head><body><article>{text}</article></body></html>", headers=HTML)


def subscribe(world, site, name="feed", **options):
    return world.feeds.add(site.serve(f"/{name}.xml", EMPTY), **options).id


def want(world, feed_id, url, origin=PageOrigin.LIST, depth=0):
    submit(world.ctx, [Submission(url, origin, Want(feed_id), depth=depth)])


def rows(world, **filters):
    return {"/" + page.url.split("/", 3)[3]: page for page in world.client.frontier.list(**filters)}


def crawl_job(world):
    return jobs.from_record(records.read(world.ctx.table, jobs.key_of(CRAWL, "127.0.0.1")))


def test_a_page_is_fetched_once_and_every_feed_gets_its_entry(world, site):
    first, second, late = (subscribe(world, site, name) for name in "abc")
    url = site.serve("/story", article("Flood"))
    want(world, first, url)
    want(world, second, f"{url}/?utm_source=x#top")
    world.advance(60)
    want(world, late, url)
    want(world, first, url)
    world.advance(60)

    assert len(site.visits_to("/story")) == 1
    assert sorted(event["feed_id"] for event in world.events()) == sorted([first, second, late])
    for feed_id in (first, second, late):
        (entry,) = world.entries.list(feed=feed_id)
        assert payloads.get(world.ctx.blobs, entry.raw_refs[0].fetch_id).fetch.feed_id == feed_id
        assert bool(entry.duplicate_of) == (feed_id != first)
    key = next(page_store.list_by_status(world.ctx.table, "fetched"))[-32:]
    assert records.read(world.ctx.table, page_store._key(key)).expires_at
    assert crawl_job(world)
    world.advance(400)
    assert crawl_job(world) is None


def test_pages_go_in_priority_order_and_a_rediscovery_raises_one(embedded, site):
    feed = subscribe(embedded, site)
    for path, origin, depth in [
        ("/deep", "spider", 2),
        ("/list", "list", 0),
        ("/map", "sitemap", 0),
        ("/up", "spider", 3),
    ]:
        want(embedded, feed, site.serve(path, article(path)), PageOrigin(origin), depth)
    want(embedded, feed, f"{site.origin}/up", PageOrigin.FEED)
    embedded.advance(60)

    order = {"/up": 7, "/map": 6, "/list": 5, "/deep": 3}
    assert {path: page.priority for path, page in rows(embedded).items()} == order
    assert [each.path for each in site.visits if each.path in order] == list(order)


def test_failures_back_off_and_die_with_their_reason_and_can_be_retried(embedded, site):
    feed = subscribe(embedded, site)
    site.serve("/robots.txt", "User-agent: *\nDisallow: /private")
    site.serve("/down", Page(status=403))
    site.serve("/untitled", Page("<html><body><p>Words</p></body></html>", headers=HTML))
    embedded.client.frontier.add(
        *(f"{site.origin}/{each}" for each in ("private", "down", "none", "untitled")), feed=feed
    )
    embedded.advance(60)
    found = rows(embedded)
    assert [found[path].status for path in ("/private", "/down", "/none", "/untitled")] == [
        "dead",
        "failed",
        "dead",
        "fetched",
    ]
    assert "robots.txt" in found["/private"].reason
    assert "title" in found["/untitled"].reason
    for _ in range(4):
        embedded.advance(4000)
    want(embedded, feed, f"{site.origin}/down")
    embedded.advance(60)
    assert (rows(embedded)["/down"].status, len(site.visits_to("/down"))) == ("dead", 5)

    assert len(list(embedded.client.frontier.retry(site.serve("/down", article("Back"))))) == 1
    embedded.advance(60)
    assert embedded.titles() == ["Back"]
    assert not site.visits_to("/private")


@pytest.mark.parametrize("order", [("/old", "/new"), ("/new", "/old")])
def test_a_redirect_is_recorded_under_its_final_address(embedded, site, order):
    feed = subscribe(embedded, site)
    site.serve("/old", Page(status=301, headers={"Location": site.serve("/new", article("Moved"))}))
    for path in order:
        want(embedded, feed, site.origin + path)
        embedded.advance(60)
        assert rows(embedded)["/new"].status == "fetched"
    assert (len(site.visits_to("/new")), embedded.titles()) == (1, ["Moved"])
    assert rows(embedded)["/old"].final_url == f"{site.origin}/new"


def test_identical_text_is_marked_and_a_slash_can_make_another_page(embedded, site):
    feed = subscribe(embedded, site, trailing_slash=True)
    for path in ("/a", "/a/"):
        embedded.client.frontier.add(site.serve(path, article(f"At {path}", about="one thing")), feed=feed)
        embedded.advance(60)
    assert rows(embedded)["/a/"].duplicate_of == f"{site.origin}/a"
    copy, original = embedded.entries.list(feed=feed)
    assert (copy.duplicate_of, original.duplicate_of) == (original.entry_uid, None)


def test_a_want_that_arrives_during_the_fetch_is_met(embedded, site):
    first, second = subscribe(embedded, site, "a"), subscribe(embedded, site, "b")
    url = site.serve("/story", lambda _: want(embedded, second, url) or article("Flood"))
    want(embedded, first, url)
    embedded.advance(60)
    assert (len(site.visits_to("/story")), embedded.titles()) == (1, ["Flood", "Flood"])


def test_a_page_fetched_with_credentials_stays_with_their_feed(embedded, site):
    member = subscribe(embedded, site, "a", login=Login(bearer="secret"))
    stranger = subscribe(embedded, site, "b")
    url = site.serve("/story", lambda asked: article("Whole" if "authorization" in asked.headers else "Teaser"))
    for feed in (member, stranger):
        want(embedded, feed, url)
        embedded.advance(60)
    assert {event["feed_id"]: event["title"] for event in embedded.events()} == {member: "Whole", stranger: "Teaser"}


class DyingTable:
    def __init__(self, table, writes):
        self._table, self._writes = table, writes

    def put(self, written):
        self._writes -= 1
        if self._writes < 0:
            raise Killed
        return self._table.put(written)

    def __getattr__(self, name):
        return getattr(self._table, name)


def test_a_worker_killed_at_any_write_loses_nothing(embedded, site):
    feed = subscribe(embedded, site)
    for writes in range(50):
        want(embedded, feed, site.serve(f"/{writes}", article(f"Story {writes}")))
        dying = replace(embedded.ctx, table=DyingTable(embedded.ctx.table, writes))
        try:
            host_job.run(dying, crawl_job(embedded))
            break
        except Killed:
            host_job.drain(embedded.ctx, "127.0.0.1", lambda: False)
    assert 4 < writes < 49
    assert embedded.titles() == [f"Story {n}" for n in range(writes + 1)]


def test_a_page_that_keeps_killing_workers_ends_dead(embedded, site, monkeypatch):
    def die(*_):
        raise Killed

    monkeypatch.setattr(visit, "_serve", die)
    want(embedded, subscribe(embedded, site), site.serve("/bomb", article("Bomb")))
    for _ in range(3):
        with pytest.raises(Killed):
            host_job.run(embedded.ctx, crawl_job(embedded))
        embedded.clock.sleep(300)
    embedded.advance(60)
    assert (rows(embedded)["/bomb"].status, len(site.visits_to("/bomb"))) == ("dead", 1)


def test_a_paused_feeds_pages_wait_and_a_removed_feeds_are_dropped(embedded, site):
    paused, removed = subscribe(embedded, site, "a"), subscribe(embedded, site, "b")
    want(embedded, paused, site.serve("/later", article("Later")))
    want(embedded, removed, site.serve("/never", article("Never")))
    embedded.feeds.pause(paused)
    embedded.feeds.remove(removed)
    embedded.advance(60)
    assert not site.visits_to("/later") + site.visits_to("/never")
    embedded.feeds.resume(paused)
    embedded.advance(3700)
    assert embedded.titles() == ["Later"]
    want(embedded, paused, f"{site.origin}/never")
    embedded.advance(60)
    assert embedded.titles() == ["Later", "Never"]


def test_a_page_whose_payload_was_purged_is_fetched_again(embedded, site):
    first, second = subscribe(embedded, site, "a"), subscribe(embedded, site, "b")
    want(embedded, first, url := site.serve("/story", article("Flood")))
    embedded.advance(60)
    embedded.feeds.remove(first)
    purge(embedded.ctx, first)
    want(embedded, second, url)
    embedded.advance(60)
    assert [entry.title for entry in embedded.entries.list(feed=second)] == ["Flood"]


def test_a_selector_that_matches_nothing_is_noted(embedded, site):
    feed = subscribe(embedded, site, check=False, scraper=json.dumps({"article": {"author": ".byline"}}))
    want(embedded, feed, site.serve("/story", article("Flood")))
    host_job.run(embedded.ctx, crawl_job(embedded))
    assert ".byline" in selector_trouble.read(embedded.ctx.table, feed)


@pytest.mark.parametrize(("robots", "rps", "gap"), [("User-agent: *\nCrawl-delay: 10", "1", 10), ("", "0.2", 10)])
def test_a_run_is_bounded_and_leaves_turns_for_polls(tmp_path, site, robots, rps, gap):
    with open_world("embedded", tmp_path, host_rps=rps) as world:
        feed, times = subscribe(world, site), []
        site.serve("/robots.txt", robots)
        for n in range(8):
            want(
                world, feed, site.serve(f"/{n}", lambda asked: times.append(world.clock.time()) or article(asked.path))
            )
        began = world.clock.time()
        host_job.run(world.ctx, crawl_job(world))
        assert 2 < len(times) < 8
        assert world.clock.time() - began <= host_job.TIME_SLICE + 1
        list(world.client.run(once=True))
        assert len(world.titles()) == 8
        assert min(b - a for a, b in pairwise(times)) >= gap - 0.01


def test_the_api_adds_filters_pages_counts_and_retries(world, site):
    api, feed, other = Api(world.client), subscribe(world, site, "a"), subscribe(world, site, "b")
    missing = [f"{site.origin}/{n}" for n in range(3)]
    added = api("POST", "/frontier", {"urls": missing, "feed": feed}, status=202).json
    assert [page["status"] for page in added["items"]] == ["pending"] * 3
    want(world, other, site.serve("/story", article("Flood")))
    world.advance(60)

    assert len(api.all("/frontier", limit=1, host="127.0.0.1")) == 4
    assert sorted(page["url"] for page in api.all("/frontier", feed=feed, limit=2)) == missing
    assert api.all("/frontier", host="example.org") == []
    assert len(api("GET", "/frontier?status=dead").json["items"]) == 3
    assert {each["status"]: each["pages"] for each in api("GET", "/frontier/counts").json["counts"]} == {
        "fetched": 1,
        "dead": 3,
    }
    assert api("POST", "/frontier/retry", {}).json == {"pages": 3, "next_cursor": None}


@pytest.mark.parametrize("bad", [{"status": "odd"}, {"host": "a b"}, {"cursor": "x"}, {"limit": 0}])
def test_bad_filters_are_refused_by_name(embedded, bad):
    with pytest.raises(InvalidInput, match=next(iter(bad))):
        embedded.client.frontier.page(**bad)


def test_run_once_prints_the_events_of_added_pages(weir, site):
    feed, url = site.serve("/feed.xml", EMPTY), site.serve("/story", article("Flood"))
    weir("add", feed)
    weir("frontier", "add", url, "--feed", feed)
    assert "Flood" in weir("run", "--once", "--json").stdout
    assert json.loads(weir("frontier", "list", "--json").stdout)["status"] == "fetched"


def test_redirects_get_through_on_a_slow_host_and_a_loop_ends(tmp_path, site):
    with open_world("embedded", tmp_path, host_rps="0.05") as world:
        feed = subscribe(world, site)
        for path, target in {"/old": site.serve("/new", article("Moved")), "/ping": "/pong", "/pong": "/ping"}.items():
            site.serve(path, Page(status=302, headers={"Location": target}))
        world.client.frontier.add(f"{site.origin}/old", f"{site.origin}/ping", feed=feed)
        list(world.client.run(once=True))
        assert (world.titles(), len(site.visits_to("/old"))) == (["Moved"], 1)
        assert rows(world)["/ping"].status == "dead"


def test_full_text_is_told_of_a_dead_page(embedded, site):
    item = f"<item><title>Gone</title><link>{site.origin}/gone</link></item>"
    embedded.feeds.add(site.serve("/feed.xml", EMPTY.replace("</channel>", f"{item}</channel>")), full_text=True)
    list(embedded.client.run(once=True))
    assert [entry.full_text for entry in embedded.entries.list()] == ["failed"]
    assert len(embedded.events("EntryUpdated")) == 1


def test_a_round_copies_media_too(embedded, site):
    sound = site.serve("/one.mp3", Page(b"ID3 sound", headers={"Content-Type": "audio/mpeg"}))
    item = f'<item><title>One</title><enclosure url="{sound}" type="audio/mpeg"/></item>'
    embedded.feeds.add(site.serve("/feed.xml", EMPTY.replace("</channel>", f"{item}</channel>")), media=True)
    assert [event.type for event in embedded.client.run(once=True)][-1] == "EntryUpdated"
    assert len(site.visits_to("/one.mp3")) == 1


class LaggingTable(DyingTable):
    def lookup(self, *_):
        return iter(())


def test_a_hosts_job_outlasts_an_index_that_lags(embedded, site):
    want(embedded, subscribe(embedded, site), site.serve("/story", article("Flood")))
    run_in_process(replace(embedded.ctx, table=LaggingTable(embedded.ctx.table, writes=99)), crawl_job(embedded))
    assert embedded.titles() == []
    embedded.advance(300)
    assert embedded.titles() == ["Flood"]
