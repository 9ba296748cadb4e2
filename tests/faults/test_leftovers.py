"""What a dead worker had stored is announced, though it has left the publisher since."""

import json
from contextlib import suppress
from itertools import count

import pytest

from feedweir.jobs import runner
from feedweir.model.jobs import Lane
from feedweir.model.time import DAY, HOUR
from feedweir.model.values import replace
from feedweir.poll.poll import poll_now
from feedweir.store import feeds, payloads
from tests.support.faults import Fuse, Killed
from tests.support.feeds import rss
from tests.support.news import LIST, SPIDER, listing, serve_stories, story
from tests.support.site import Page

SOURCES = {"sitemap": {"type": "sitemap"}, "list": {"scraper": json.dumps(LIST)}}
SOURCES["spider"] = {"scraper": json.dumps(SPIDER)}


def list_only(site, kind, path, *numbers):
    serve_stories(site, numbers)
    addresses = "".join(f"<url><loc>{site.origin}/story/{number}</loc></url>" for number in numbers)
    return site.serve(path, f"<urlset>{addresses}</urlset>" if kind == "sitemap" else listing(*numbers))


def die_once_stored(world, feed, lane=Lane.PAGES, *, payloads_stored=1):
    """Gives the message that the worker had in hand."""
    blobs, puts = world.ctx.blobs, count(1)

    class Dying:
        def put(self, key, *rest):
            blobs.put(key, *rest)
            if key.startswith(payloads.folder(feed)) and next(puts) == payloads_stored:
                raise Killed

        def __getattr__(self, name):
            return getattr(blobs, name)

    world.feeds.refetch(feed)
    if lane is Lane.PAGES:
        world.deliver(Lane.POLL)  # a source's first poll is passed on from there
    [body] = world.take(lane)
    with pytest.raises(Killed):
        runner.handle(replace(world.ctx, blobs=Dying()), lane, body, redelivered=False)
    return body


def settled_titles(world):
    for _ in range(4):
        world.advance(30)
    return sorted(world.titles())


@pytest.mark.parametrize("queued", [True, False], ids=["from the queue", "by hand"])
@pytest.mark.parametrize("kind", SOURCES)
def test_an_address_in_a_stored_listing_is_fetched_wherever_the_worker_dies(embedded, site, kind, queued):
    expected = []
    for moment in count(1):
        path, (a, b, c) = f"/{moment}", range(3 * moment, 3 * moment + 3)
        feed = embedded.feeds.add(list_only(site, kind, path, a), check=False, **SOURCES[kind]).id
        embedded.feeds.poll(feed, force=True)
        list_only(site, kind, path, b)
        embedded.feeds.refetch(feed)
        [body], fuse = embedded.take(Lane.PAGES), Fuse(moment)
        dying = replace(embedded.ctx, table=fuse.wrap(embedded.ctx.table), blobs=fuse.wrap(embedded.ctx.blobs))
        with suppress(Killed):
            if queued:
                runner.handle(dying, Lane.PAGES, body, redelivered=False)
            else:
                poll_now(dying, feeds.read(dying.table, feed), max_wait=None)
        was_stored = any(payloads.order_of(each)[0] == 1 for each in payloads.ids(embedded.ctx.blobs, feed))
        expected += [f"Story {number}" for number in ((a, b, c) if was_stored else (a, c))]
        list_only(site, kind, path, c)
        for redelivered in (False, True)[: 1 + queued]:  # a fresh message overtakes the redelivery
            runner.handle(embedded.ctx, Lane.PAGES, body, redelivered=redelivered)
        embedded.feeds.poll(feed, force=True)
        if fuse.moments < moment:
            break
    assert moment > 10
    assert settled_titles(embedded) == sorted(expected)


def test_an_overtaken_message_that_expires_in_an_outage_loses_nothing(world, site):
    feed = world.feeds.add(site.serve("/feed", rss(1)), check=False).id
    world.feeds.poll(feed)
    site.serve("/feed", rss(2))
    die_once_stored(world, feed, Lane.POLL)
    site.serve("/feed", rss(3))
    world.feeds.refetch(feed)
    world.deliver(Lane.POLL)
    assert sorted(world.titles()) == ["Post 1", "Post 3"]
    world.clock.sleep(14 * DAY)
    world.feeds.poll(feed)
    assert sorted(world.titles()) == ["Post 1", "Post 2", "Post 3"]


@pytest.mark.parametrize("kind", SOURCES)
def test_what_a_site_lists_after_a_first_poll_that_died_is_news(world, site, kind):
    feed = world.feeds.add(list_only(site, kind, "/s", 1), check=False, **SOURCES[kind]).id
    body = die_once_stored(world, feed)
    list_only(site, kind, "/s", 2)
    runner.handle(world.ctx, Lane.PAGES, body, redelivered=True)
    assert settled_titles(world) == ["Story 1", "Story 2"]
    assert [event["title"] for event in world.events() if not event["initial"]] == ["Story 2"]


def test_a_page_that_is_its_own_article_is_announced_though_it_has_gone(embedded, site):
    feed = embedded.feeds.add(site.serve("/page", story(1)), check=False, type="website").id
    body = die_once_stored(embedded, feed)
    site.serve("/page", Page(status=404))
    runner.handle(embedded.ctx, Lane.PAGES, body, redelivered=True)
    assert embedded.titles() == ["Story 1"]


def test_a_replay_does_not_undo_a_pages_correction(embedded, site):
    feed = embedded.feeds.add(site.serve("/page", story(1)), check=False, type="website").id
    body = die_once_stored(embedded, feed)
    site.serve("/page", story(1, "A correction followed."))
    for redelivered in (False, True):
        runner.handle(embedded.ctx, Lane.PAGES, body, redelivered=redelivered)
    assert (embedded.titles(), embedded.events("EntryUpdated")) == (["Story 1"], [])


@pytest.mark.parametrize("how", ["redirected", "new in its index"])
def test_a_stored_sitemap_under_an_address_never_read_before_holds_news(embedded, site, how):
    def index(*paths):
        listed = "".join(f"<sitemap><loc>{site.origin}{path}</loc></sitemap>" for path in paths)
        return f"<sitemapindex>{listed}</sitemapindex>"

    list_only(site, "sitemap", "/old", 1)
    lead_to = index if how != "redirected" else lambda path, *_: Page(status=302, headers={"Location": path})
    feed = embedded.feeds.add(site.serve("/s", lead_to("/old")), check=False, type="sitemap").id
    embedded.feeds.poll(feed, force=True)
    list_only(site, "sitemap", "/new", 2)
    site.serve("/s", lead_to("/new", "/old"))
    body = die_once_stored(embedded, feed, payloads_stored=1 if how == "redirected" else 2)
    list_only(site, "sitemap", "/new", 3)
    runner.handle(embedded.ctx, Lane.PAGES, body, redelivered=True)
    assert settled_titles(embedded) == ["Story 1", "Story 2", "Story 3"]


@pytest.mark.parametrize("kind", SOURCES)
def test_reparsing_brings_what_no_message_came_back_for_and_not_what_the_first_sync_left(embedded, site, kind):
    feed = embedded.feeds.add(list_only(site, kind, "/s", 2, 1), check=False, first_sync_limit=1, **SOURCES[kind]).id
    embedded.feeds.poll(feed, force=True)
    list_only(site, kind, "/s", 3, 2, 1)
    die_once_stored(embedded, feed)
    list_only(site, kind, "/s", 4)
    embedded.feeds.refetch(feed)
    assert settled_titles(embedded) == ["Story 2", "Story 4"]
    for _ in range(2):
        assert embedded.feeds.reparse(feed).payloads == 3
        assert settled_titles(embedded) == ["Story 2", "Story 3", "Story 4"]


def test_a_dead_letter_that_is_sent_again_brings_its_payload_though_the_feed_has_moved_on(world, site):
    feed = world.feeds.add(site.serve("/feed", rss(1)), check=False).id
    body = die_once_stored(world, feed, Lane.POLL)
    site.serve("/feed", rss(2))
    world.feeds.refetch(feed)
    world.work()
    runner.handle(world.ctx, Lane.POLL, body, redelivered=False)  # a redrive resets the count of deliveries
    assert world.titles() == ["Post 2", "Post 1"]


def test_pruning_after_a_long_outage_spares_what_a_dead_worker_had_stored(world, site):
    feed = world.feeds.add(site.serve("/feed", rss(1)), check=False).id
    world.feeds.poll(feed)
    site.serve("/feed", rss(2, 1))
    die_once_stored(world, feed, Lane.POLL)
    site.serve("/feed", rss(4, 3))
    world.clock.sleep(90 * DAY)
    world.client.prune()
    for _ in range(3):
        world.advance(HOUR)
    assert {"Post 2", "Post 3", "Post 4"} <= set(world.titles())
