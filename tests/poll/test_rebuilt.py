"""A feed that was only built again is not stored, and nothing else is taken for that."""

import contextlib
from itertools import count

import pytest

from feedweir.jobs import runner
from feedweir.model.jobs import Lane
from feedweir.model.time import HOUR
from feedweir.model.values import replace
from feedweir.parsing.build_stamps import blank_build_stamps
from feedweir.parsing.feeds.parse import parse
from feedweir.settings import Settings
from feedweir.store import feeds, payloads
from tests.support.faults import Fuse, Killed
from tests.support.feeds import post, rss
from tests.support.site import Page

RSS = """\ufeff<?xml version="1.0" encoding="UTF-8"?>
<!-- generated in 0.@ s -->
<rss version="2.0" xmlns:a="http://www.w3.org/2005/Atom" xml:base="https://blog.example/"><channel>
<title>Café</title><ttl>60</ttl><a:link rel="hub" href="hub"/><a:link rel="next" href="page/2"/>
<lastBuildDate>Tue, 22 Dec 2026 09:00:@ +0000</lastBuildDate>
<item><guid>1</guid><title>One</title><pubDate>Mon, 21 Dec 2026 08:00:00 GMT</pubDate><!-- kept --></item>
<pubDate><![CDATA[Tue, 22 Dec 2026 09:00:@ GMT]]></pubDate></channel></rss><!-- cached at 09:00:@ -->"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom" xmlns:at="http://purl.org/atompub/tombstones/1.0">
<title>Blog</title><updated>2026-12-22T09:00:@Z</updated><at:deleted-entry ref="0" when="2026-12-20T08:00:00Z"/>
<entry><id>1</id><title>One</title><updated>2026-12-21T08:00:00Z</updated></entry></feed>"""
RDF = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://purl.org/rss/1.0/"
xmlns:dc="http://purl.org/dc/elements/1.1/"><channel><title>Blog</title><dc:date>2026-12-22T09:00:@+01:00</dc:date>
</channel><item><title>One</title><dc:date>2026-12-21T08:00:00Z</dc:date></item></rdf:RDF>"""
JSON = """{"version": "https://jsonfeed.org/version/1.1", "title": "Blog", "_built": "09:00:@", "next_url": "2",
"hubs": [{"url": "hub"}], "items": [{"id": "1", "content_text": "One", "_votes": 3}]}"""
FORMATS = pytest.mark.parametrize("template", [RSS, ATOM, RDF, JSON], ids=["rss", "atom", "rdf", "json"])


def built(second, *posts, extra=""):
    return rss(*posts, extra=f"{extra}<lastBuildDate>Tue, 22 Dec 2026 09:00:{second:02} GMT</lastBuildDate>")


class Followed:
    def __init__(self, world, site, **settings):
        self._world, self._site = world, site
        self.id = world.feeds.add(site.origin + "/feed", check=False, **settings).id

    def stores(self, page):
        """Whether a poll that is served this stores a payload."""
        before = self.payloads()
        self._site.serve("/feed", page)
        self._world.clock.sleep(HOUR)
        assert self._world.feeds.poll(self.id).error is None
        return self.payloads() > before

    def payloads(self):
        return len(list(payloads.ids(self._world.ctx.blobs, self.id)))


@pytest.fixture
def feed(embedded, site):
    return Followed(embedded, site)


@FORMATS
def test_a_feed_that_was_only_built_again_is_not_stored(world, site, template):
    feed = Followed(world, site)
    template = template.replace('rel="hub"', 'rel="via"').replace("hubs", "authors")
    assert [feed.stores(template.replace("@", second)) for second in ("10", "11", "12")] == [True, False, False]
    assert len(world.events()) == 1


@FORMATS
def test_a_change_to_any_byte_that_the_parser_heeds_is_noticed(template):
    body = template.replace("@", "10").encode()
    blanked, document, overlooked = blank_build_stamps(body), parse(body, Settings()), 0
    for position, other in ((position, other) for position in range(len(body)) for other in b"7x<\xe9"):
        changed = body[:position] + bytes([other]) + body[position + 1 :]
        if changed != body and blank_build_stamps(changed) == blanked:
            assert parse(changed, Settings()) == document, changed
            overlooked += 1
    assert overlooked


DATE = "<pubDate>Tue, 22 Dec 2026 09:00:@ GMT</pubDate>"
DOUBTFUL = {
    "in a description": rss(1, extra=f"<description><![CDATA[{DATE}<!-- @ -->]]></description>"),
    "deeper": rss(1, extra=f"<description>{DATE}<!-- @ --></description>"),
    "in an item with a prefix": rss(1, extra=f'<a:entry xmlns:a="http://www.w3.org/2005/Atom">{DATE}</a:entry>'),
    "between items": rss(1, 2).replace("</item>", f"</item>{DATE}", 1),
    "in an item that is not closed": rss(1).replace("</channel>", f"<item>{DATE}</channel>"),
    "an ambiguous date": rss(1, extra="<pubDate>@/12/2026</pubDate>"),
    "a document type": rss(1, extra=DATE).replace("<rss", "<!DOCTYPE rss><rss"),
    "broken markup": rss(1, extra=f"<description>A & B</description>{DATE}"),
    "items in a comment": rss(extra="<!-- @ <item></item> -->"),
    "items given twice": '{"items": [{"id": "@"}], "_built": 1, "items": []}',
    "broken JSON": '{"_built": "@", "items": [{"id": "1"},]}',
}


@pytest.mark.parametrize("template", DOUBTFUL.values(), ids=DOUBTFUL)
def test_what_is_not_surely_a_stamp_is_left_alone(template):
    assert blank_build_stamps(template.replace("@", "10").encode()) is None


def test_new_items_and_edits_are_still_taken_in(embedded, feed):
    edited = post(1, title="Corrected")
    pages = [built(1, 1), built(2, 1), built(3, 2, 1), built(4, 2, 1), built(5, 2, edited)]
    assert list(map(feed.stores, pages)) == [True, False, True, False, True]
    assert (embedded.titles(), len(embedded.events("EntryUpdated"))) == (["Post 1", "Post 2"], 1)


def test_the_document_after_an_edit_is_read_so_that_occasional_edits_are_not_taken_for_churn(embedded, feed):
    for version in range(5):
        item = post(1, title=f"Version {version}")
        stored = [feed.stores(built(3 * version + again, 3, 2, item)) for again in range(3)]
        assert stored == [True, version > 0, False]
    assert len(embedded.events("EntryUpdated")) == 4


@pytest.mark.parametrize("headers", [{"Content-Type": "text/xml; charset=koi8-r"}, {"Link": "</new>; rel=self"}])
def test_a_header_that_bears_on_the_document_is_noticed(feed, headers):
    assert [feed.stores(page) for page in (built(1, 1), Page(built(2, 1), headers=headers))] == [True, True]


def test_a_raised_limit_takes_effect(embedded, site):
    feed = Followed(embedded, site, max_items=1)
    feed.stores(built(1, 2, 1))
    embedded.feeds.edit(feed.id, max_items=2)
    assert feed.stores(built(2, 2, 1))


def test_a_complete_feed_is_always_read_since_its_date_vouches_for_removals(feed):
    complete = '<complete xmlns="http://purl.org/syndication/history/1.0"/>'
    assert [feed.stores(built(second, 1, extra=complete)) for second in (1, 2)] == [True, True]


def test_an_item_dated_ahead_becomes_the_latest_when_its_time_comes(embedded, feed):
    early = post(2, pubDate="Wed, 23 Dec 2026 11:30:00 GMT")
    assert [feed.stores(built(second, early, 1)) for second in (1, 2, 3)] == [True, True, False]
    assert feeds.read(embedded.ctx.table, feed.id).state.latest.isoformat() == "2026-12-23T11:30:00+00:00"


def test_the_state_of_an_earlier_release_has_its_hash_honoured_and_one_more_body_stored(embedded, feed):
    feed.stores(built(1, 1))
    stored = feeds.read(embedded.ctx.table, feed.id)
    feeds.change(embedded.ctx, stored, lambda each: replace(each, state=replace(each.state, gist=None)))
    assert [feed.stores(built(second, 1)) for second in (1, 2, 3)] == [False, True, False]


def test_the_new_validators_are_kept(site, feed):
    for second in (1, 2, 3):
        feed.stores(Page(built(second, 1), headers={"ETag": f'"{second}"'}))
    assert (site.visits[-1].headers["if-none-match"], feed.payloads()) == ('"2"', 1)


def test_an_edit_that_a_dead_poll_saved_is_undone_when_the_feed_goes_back(embedded, site):
    for moment in count(1):
        path, fuse, ctx = f"/{moment}", Fuse(moment), embedded.ctx
        feed = embedded.feeds.add(site.serve(path, built(1, 1)), check=False).id
        embedded.feeds.poll(feed)
        embedded.take(Lane.POLL)
        site.serve(path, built(2, post(1, title="Post 1, with a slip")))
        embedded.feeds.refetch(feed)
        [body] = embedded.take(Lane.POLL)
        with contextlib.suppress(Killed):
            runner.handle(replace(ctx, table=fuse.wrap(ctx.table)), Lane.POLL, body, redelivered=False)
        site.serve(path, built(3, 1))
        embedded.feeds.poll(feed)
        assert [entry.title for entry in embedded.entries.list(feed=feed)] == ["Post 1"], f"moment {moment}"
        if fuse.moments < moment:
            break


def test_tenants_that_share_a_request_store_no_copy_of_a_rebuilt_feed(world, site):
    url = site.serve("/feed", built(0, 1))
    ids = [world.feeds.add(url, tenant_id=tenant, check=False, interval="1h").id for tenant in "ab"]
    for second, posts in enumerate([[1], [1], [1], [2, 1], [2, 1]]):
        site.serve("/feed", built(second, *posts))
        world.advance(HOUR + 300)
        world.advance(60)
    assert len(site.visits) == 5
    assert [len(list(payloads.ids(world.ctx.blobs, each))) for each in ids] == [2, 2]
    assert sorted(world.titles()) == ["Post 1", "Post 1", "Post 2", "Post 2"]
