from datetime import timedelta
from itertools import count

import pytest

from feedweir.errors import InvalidInput, PublisherError
from feedweir.model.values import replace
from feedweir.poll.poll import poll_now
from feedweir.sources.sitemap import source
from feedweir.store import feeds
from tests.support.faults import Fuse, Killed
from tests.support.feeds import post, rss
from tests.support.site import Page, Site

HOUR = 3600


def listing(world, site, ages, root="urlset", tag="url"):
    """`ages` maps a path to its age in hours, or None."""
    rows = ""
    for path, age in ages.items():
        date = "" if age is None else f"<lastmod>{(world.clock.now() - timedelta(hours=age)).isoformat()}</lastmod>"
        rows += f"<{tag}><loc>{site.origin}{path}</loc>{date}</{tag}>"
        text = f"<p>The story of {path} is told here at some length, so that it counts as an article.</p>" * 5
        site.pages.setdefault(path, f"<html><head><title>{path}</title></head><body><article>{text}</article></body>")
    return f"<{root}>{rows}</{root}>"


def index(world, site, ages):
    return listing(world, site, ages, "sitemapindex", "sitemap")


def settle(world, seconds=1):
    world.advance(seconds)
    for _ in range(4):
        world.advance(20)
    return {event["title"]: event["initial"] for event in world.events()}


def test_a_sitemap_is_a_feed_like_any_other(world, site):
    ages = {"/old": 100, "/recent": 5, "/undated": None}
    feed = world.feeds.add(site.serve("/s.xml", listing(world, site, ages)))
    assert feed.type == "sitemap"
    assert settle(world) == {"/recent": True, "/undated": True}
    feed = world.feeds.get(feed.id)
    assert (feed.health, feed.schedule.policy) == ("healthy", "fixed")
    assert feed.schedule.interval_sec == pytest.approx(6 * HOUR, abs=120)
    site.serve("/s.xml", listing(world, site, ages | {"/new": 0, "/bare": None}))
    assert settle(world, 7 * HOUR) == {"/recent": True, "/undated": True, "/new": False, "/bare": False}


def test_an_imported_address_is_recognised_and_can_become_a_feed_again(embedded, site):
    site.serve("/s", listing(embedded, site, {"/a": 1}))
    feed = embedded.feeds.add(f"{site.origin}/s", check=False).id
    assert settle(embedded) == {"/a": True}
    assert feeds.read(embedded.ctx.table, feed).job.pages
    with pytest.raises(InvalidInput, match="is a sitemap"):
        embedded.client.archives.backfill(feed)
    site.serve("/s", rss(post(1)))
    embedded.feeds.edit(feed, type="auto")
    settle(embedded)
    assert embedded.feeds.get(feed).type == "rss"
    assert not feeds.read(embedded.ctx.table, feed).job.pages


@pytest.mark.slow
def test_a_large_sitemap_neither_floods_nor_writes_much(embedded, site):
    def polled(ages):
        site.serve("/s", listing(embedded, site, ages))
        fuse, ctx = Fuse(), embedded.ctx
        result = poll_now(replace(ctx, table=fuse.wrap(ctx.table)), feeds.read(ctx.table, feed), max_wait=None)
        assert fuse.calls.count("put") < 30
        return result.feed.state.new

    feed = embedded.feeds.add(f"{site.origin}/s", check=False, type="sitemap", first_sync_limit=3).id
    ages = {f"/{n}": None if n % 2 else 100 for n in range(6000)}
    assert polled(ages) == 3
    assert polled(ages | {"/new": None}) == 1
    assert polled(dict.fromkeys(ages, 1) | {"/newer": 1}) == 1  # a rebuild has restamped every page


def test_unchanged_children_are_skipped_or_asked_conditionally(embedded, site):
    bare = listing(embedded, site, {"/b": 1})
    site.serve("/bare", lambda v: Page(status=304) if "if-none-match" in v.headers else Page(bare, 200, {"ETag": "1"}))
    site.serve("/dated", listing(embedded, site, {"/a": 1}))
    embedded.feeds.add(site.serve("/i", index(embedded, site, {"/dated": 1, "/bare": None, "/past": 900, "/i": None})))
    settle(embedded)
    assert settle(embedded, 7 * HOUR) == {"/a": True, "/b": True}
    assert [len(site.visits_to(path)) for path in ("/dated", "/bare", "/past")] == [1, 2, 0]
    assert site.visits_to("/bare")[1].headers["if-none-match"] == "1"
    site.serve("/dated", listing(embedded, site, {"/a": 8, "/c": 0}))
    site.serve("/i", index(embedded, site, {"/dated": 0}))
    assert settle(embedded, 7 * HOUR)["/c"] is False


def test_a_long_index_takes_several_polls_and_one_limit(embedded, site, monkeypatch):
    monkeypatch.setattr(source, "_MAX_REQUESTS", 3)
    for n in range(7):
        site.serve(f"/m{n}", listing(embedded, site, {f"/{n}a": None, f"/{n}b": None}))
    url = site.serve("/i", index(embedded, site, {f"/m{n}": None for n in range(7)}))
    feed = embedded.feeds.add(url, first_sync_limit=5).id
    for _ in range(3):
        found = settle(embedded, 400)
    assert list(found.values()) == [True] * 5
    assert [len(site.visits_to(f"/m{n}")) for n in range(7)] == [1] * 7
    assert embedded.feeds.get(feed).stats.skipped_entries == 9


@pytest.mark.parametrize("check", [True, False])
@pytest.mark.parametrize("named", [[], ["/x"], ["/x", "/y"]])
def test_a_sites_sitemaps_are_found(embedded, site, named, check):
    site.serve("/robots.txt", "User-agent: *\nAllow: /\n" + "".join(f"Sitemap: {site.origin}{p}\n" for p in named))
    for path in ("/x", "/y", "/wp-sitemap.xml"):
        site.serve(path, listing(embedded, site, {f"{path}-a": 1}))
    embedded.feeds.add(site.serve("/", "<html></html>"), type="sitemap", check=check)
    assert settle(embedded).keys() == {f"{path}-a" for path in named or ["/wp-sitemap.xml"]}


def test_add_refuses_what_cannot_work(embedded, site):
    home = site.serve("/", "<html><a class='story' href='/a'>A</a></html>")
    with pytest.raises(PublisherError, match="found no sitemap"):
        embedded.feeds.add(home, type="sitemap")
    with pytest.raises(InvalidInput, match="matches nothing"):
        embedded.feeds.add(home, scraper={"mode": "list", "list": {"article_selector": "a.post"}})
    assert embedded.feeds.add(home, scraper={"mode": "list", "list": {"article_selector": "a.story"}}).type == "website"


@pytest.mark.parametrize("vouched", [True, False])
def test_another_sites_addresses_need_its_word(embedded, site, vouched):
    with Site("127.0.0.2") as other:
        url = site.serve("/s", listing(embedded, other, {"/a": 1}))
        other.serve("/robots.txt", f"Sitemap: {url}\n" * vouched)
        embedded.feeds.add(url)
        assert len(settle(embedded)) == vouched


def test_a_child_on_another_host_speaks_only_for_the_indexs_site(world, site):
    with Site("127.0.0.2") as bucket:
        ours = bucket.serve("/ours", listing(world, site, {"/a": 1}))
        theirs = bucket.serve("/theirs", listing(world, bucket, {"/b": 1}))
        bucket.serve("/robots.txt", f"Sitemap: {theirs}\n")
        rows = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in (ours, theirs))
        world.feeds.add(site.serve("/s", f"<sitemapindex>{rows}</sitemapindex>"))
        assert settle(world) == {"/a": True}


def test_a_child_may_be_a_feed(embedded, site):
    listing(embedded, site, {"/a": 1})
    site.serve("/recent", f"<rss><channel><item><link>{site.origin}/a</link></item></channel></rss>")
    embedded.feeds.add(site.serve("/s", index(embedded, site, {"/recent": None})))
    assert settle(embedded) == {"/a": True}


@pytest.mark.slow
def test_a_crash_at_any_moment_loses_nothing(embedded, site):
    for moment in count(1):
        site.serve(f"/m{moment}", listing(embedded, site, {f"/{moment}a": None}))
        url = site.serve(f"/i{moment}", index(embedded, site, {f"/m{moment}": None}))
        feed, ctx, fuse = embedded.feeds.add(url, check=False, type="sitemap").id, embedded.ctx, Fuse(moment)
        dying = replace(ctx, table=fuse.wrap(ctx.table), blobs=fuse.wrap(ctx.blobs))
        try:
            poll_now(dying, feeds.read(ctx.table, feed), max_wait=None)
        except Killed:
            embedded.feeds.poll(feed, force=True)
        else:
            break
    settle(embedded)
    assert moment > 10
    assert sorted(embedded.titles()) == sorted(f"/{n}a" for n in range(1, moment + 1))


def test_an_article_selector_that_matches_nothing_degrades_a_website_until_it_is_mended(embedded, site):
    listing(embedded, site, {"/a": None})
    scraper = {"mode": "list", "list": {"article_selector": "a"}}
    home = site.serve("/", "<html><a href='/a'>A</a></html>")
    feed = embedded.feeds.add(home, scraper=scraper | {"article": {"content": ".gone"}}).id
    settle(embedded)
    polled = embedded.feeds.poll(feed, force=True).feed
    assert (polled.type, polled.health) == ("website", "degraded")
    assert ".gone" in polled.stats.last_error
    embedded.feeds.edit(feed, scraper=scraper)
    assert embedded.feeds.poll(feed, force=True).feed.health == "healthy"
