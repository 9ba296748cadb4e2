"""EntryRemoved comes once, and only on evidence."""

import hmac
import json
from datetime import timedelta
from itertools import count

import pytest
from moto.events.models import EventPattern

from feedweir import testing
from feedweir.delivery import repair
from feedweir.delivery.bus_patterns import event_pattern
from feedweir.entries import removals
from feedweir.identity.removal_evidence import DOUBTED_FOR
from feedweir.model.values import replace
from feedweir.poll.poll import poll_now
from feedweir.store import entries, feeds, seen
from tests.support.faults import Fuse, Killed
from tests.support.feeds import FIRST_POST, post, rss
from tests.support.outlets import fetch
from tests.support.site import Page

COMPLETE = '<fh:complete xmlns:fh="http://purl.org/syndication/history/1.0"/>'


def tombstone(number, hours=None):
    when = FIRST_POST + timedelta(hours=number + 1 if hours is None else hours)
    names = 'xmlns:t="http://purl.org/atompub/tombstones/1.0"'
    return f'<t:deleted-entry {names} ref="post-{number}" when="{when.isoformat()}"/>'


class Blog:
    _paths = count()

    def __init__(self, world, site, body, **settings):
        self.world, self.site, self.path = world, site, f"/blog/{next(self._paths)}"
        self.id = world.feeds.add(site.serve(self.path, body), check=False, **settings).id
        world.feeds.poll(self.id, force=True)

    def serve(self, body):
        self.site.serve(self.path, body)
        self.world.clock.sleep(2)
        self.world.feeds.poll(self.id, force=True)

    def events(self, kind):
        return [event for event in self.world.events(kind) if event["feed_id"] == self.id]

    def removed(self):
        return [(it["canonical_link"].rpartition("/")[2], it["reason"]) for it in self.events("EntryRemoved")]

    def entry(self, number):
        [uid] = [it["entry_uid"] for it in self.events("NewEntry") if it["title"] == f"Post {number}"]
        return self.world.entries.get(uid)

    def poll_and_die(self, moment):
        fuse, ctx = Fuse(moment), self.world.ctx
        feed = feeds.read(ctx.table, self.id)
        try:
            poll_now(replace(ctx, table=fuse.wrap(ctx.table), blobs=fuse.wrap(ctx.blobs)), feed, max_wait=None)
        except Killed:
            return True
        return False


def test_a_tombstone_removes_once_and_a_return_is_an_update(world, site):
    blog = Blog(world, site, rss(3, 2, 1))
    blog.serve(rss(4, 3))
    assert blog.removed() == []

    blog.serve(rss(4, extra=tombstone(3) + tombstone(1) + tombstone(99)))
    blog.serve(rss(5, 4, extra=tombstone(3) + tombstone(1)))
    assert blog.removed() == [("3", "tombstone"), ("1", "tombstone")]
    assert blog.entry(3).removed_at and not blog.entry(2).removed_at

    blog.serve(rss(5, 4, 3))
    assert [event["changed"] for event in blog.events("EntryUpdated")] == [["removed_at"]]
    assert blog.entry(3).removed_at is None

    blog.serve(rss(5, 4, extra=tombstone(3)))
    assert len({event["event_id"] for event in blog.events("EntryRemoved")}) == 3


def test_a_tombstone_counts_only_if_it_is_no_older_than_the_item(embedded, site):
    blog = Blog(embedded, site, rss(3, 2, 1))
    stones = tombstone(3, hours=0) + tombstone(2)
    blog.serve(rss(3, 2, 1, extra=stones))
    blog.serve(rss(4, extra=stones + tombstone(1, hours=0)))
    assert blog.removed() == [("2", "tombstone")]


def test_a_republished_item_may_scroll_out_past_its_old_tombstone(embedded, site):
    blog = Blog(embedded, site, rss(2, 1))
    blog.serve(rss(2, extra=tombstone(1)))
    blog.serve(rss(2, post(1, updated=(FIRST_POST + timedelta(hours=5)).isoformat()), extra=tombstone(1)))
    blog.serve(rss(3, 2, extra=tombstone(1)))
    assert (len(blog.removed()), blog.entry(1).removed_at) == (1, None)


def test_an_atom_feed_of_nothing_but_a_tombstone(embedded, site):
    item = '<entry><id>post-1</id><title>Post 1</title><link href="https://blog.example/1"/></entry>'
    atom = '<feed xmlns="http://www.w3.org/2005/Atom"><title>Blog</title>{}</feed>'.format
    blog = Blog(embedded, site, atom(item))
    blog.serve(atom(tombstone(1)))
    assert blog.removed() == [("1", "tombstone")]


def test_repeated_tombstones_cost_no_write(embedded, site):
    blog = Blog(embedded, site, rss(2, 1))
    blog.serve(rss(2, extra=tombstone(1) + tombstone(7)))
    before = seen.read(embedded.ctx, blog.id).version
    blog.serve(rss(2, extra=tombstone(7) + tombstone(1) + "<!-- built again -->"))
    assert seen.read(embedded.ctx, blog.id).version == before


def test_a_tombstone_finds_an_entry_that_the_seen_set_has_forgotten(embedded, site):
    blog = Blog(embedded, site, rss(1))
    for start in range(10, 310, 50):
        blog.serve(rss(*range(start + 49, start - 1, -1)))
    assert seen.read(embedded.ctx, blog.id).seen.forgotten
    blog.serve(rss(309, extra=tombstone(1)))
    embedded.advance(60)
    assert blog.removed() == [("1", "tombstone")]

    blog.serve(rss(309, 1))
    assert blog.entry(1).removed_at is None


def test_an_upgrade_or_a_reparse_announces_no_removal(embedded, site):
    blog, ctx = Blog(embedded, site, rss(2, 1)), embedded.ctx
    with pytest.MonkeyPatch.context() as earlier_release:
        earlier_release.setattr(removals, "bury", lambda *_: None)
        blog.serve(rss(2, extra=tombstone(1)))
    stored = seen.read(ctx, blog.id)
    seen.write(ctx, blog.id, stored, replace(stored.seen, parser=1, tombstones=(), pending=None))

    blog.serve(rss(3, 2, extra=tombstone(1)))
    embedded.feeds.reparse(blog.id)
    assert blog.removed() == []


def test_an_item_that_leaves_a_complete_feed_is_removed(world, site):
    blog = Blog(world, site, rss(3, 2, 1, extra=COMPLETE))
    blog.serve(rss(4, 3, 1, extra=COMPLETE))
    assert blog.removed() == [("2", "unlisted")]


@pytest.mark.parametrize(
    "body",
    [
        rss(3, 2, 1, extra=COMPLETE).rpartition("<item>")[0],
        rss(6, 5, 4, 3, 2, 1, extra=COMPLETE),
        rss(3, 2, extra=COMPLETE).replace("<guid>post-2", "<a><b x=1></a><guid>post-2"),
        rss(3, 2, extra=COMPLETE + '<link rel="next" href="https://blog.example/2"/>'),
        rss(3, 2, post(1, guid="other", pubDate=post(9)["pubDate"]), extra=COMPLETE),
        rss(3, 2),
    ],
    ids=["cut off", "capped", "damaged", "paged", "new id", "no longer complete"],
)
def test_a_doubtful_document_unlists_nothing(embedded, site, body):
    blog = Blog(embedded, site, rss(3, 2, 1, extra=COMPLETE), max_items=4)
    blog.serve(body)
    assert blog.removed() == []


def test_an_empty_complete_feed_is_believed_only_if_it_lasts(embedded, site):
    full, empty = rss(2, 1, extra=COMPLETE), rss(extra=COMPLETE)
    blog = Blog(embedded, site, full)
    for body in (empty, full, empty):
        embedded.clock.sleep(DOUBTED_FOR.total_seconds())
        blog.serve(body)
    blog.serve(empty)
    assert blog.removed() == []

    embedded.clock.sleep(DOUBTED_FOR.total_seconds())
    blog.serve(empty)
    assert blog.removed() == [("2", "unlisted"), ("1", "unlisted")]
    assert not seen.read(embedded.ctx, blog.id).seen.unsettled


def test_a_stale_mirror_of_a_complete_feed_unlists_nothing(embedded, site):
    def built(number):
        return f"{COMPLETE}<lastBuildDate>{post(number)['pubDate']}</lastBuildDate>"

    blog = Blog(embedded, site, rss(2, 1, extra=built(2)))
    blog.serve(rss(1, extra=built(1)))
    assert blog.removed() == []
    blog.serve(rss(2, extra=built(3)))
    assert blog.removed() == [("1", "unlisted")]


def test_a_pushed_tombstone_removes_and_a_pushed_item_returns(world):
    endpoint = world.client.push.add("alerts")

    def send(document):
        body = document.encode()
        headers = {"X-Hub-Signature": "sha256=" + hmac.new(endpoint.secret.encode(), body, "sha256").hexdigest()}
        world.client.push.receive(endpoint.feed_id, endpoint.url.rsplit("/")[-1], headers, body)

    for document in (rss(2, 1), rss(3, extra=COMPLETE), rss(extra=tombstone(1)), rss(extra=tombstone(1)), rss(1)):
        send(document)
    [removed], [updated] = world.events("EntryRemoved"), world.events("EntryUpdated")
    assert (updated["entry_uid"], updated["changed"]) == (removed["entry_uid"], ["removed_at"])
    assert len(world.events()) == 3


def test_search_previews_and_outlets_follow_a_removal_and_a_return(world, site):
    blog, client = Blog(world, site, rss(2, 1)), world.client
    outlet = client.outlets.add(feed=blog.id)

    def shown():
        world.events()
        found = client.search("happened").items, client.watches.preview("happened").matches
        return [sorted(each.title for each in listing) for listing in (*found, fetch(world, outlet)[1].items)]

    post_id = fetch(world, outlet)[1].items[1].native_id
    assert shown() == [["Post 1", "Post 2"]] * 3
    blog.serve(rss(2, extra=tombstone(1)))
    assert shown() == [["Post 2"]] * 3
    assert [each.ref for each in fetch(world, outlet)[1].tombstones] == [post_id]
    blog.serve(rss(2, 1))
    assert shown() == [["Post 1", "Post 2"]] * 3


def test_a_removed_entry_raises_no_alert_and_leaves_its_story(world, site):
    world.client.config.set("stories", "on")
    world.backend.reload()

    def settled():
        for _ in range(2):
            world.events()  # On AWS, this is what runs the announcer.
            world.advance(120)
        ready = [event["title"] for event in world.events("EntryReady")]
        return ready, sum(story.size for story in world.client.stories.list())

    blog = Blog(world, site, rss(2, 1))
    blog.serve(rss(2, extra=tombstone(1)))
    assert settled() == (["Post 2"], 1)
    blog.serve(rss(1, extra=tombstone(2)))
    assert settled() == (["Post 2", "Post 1"], 1)
    blog.serve(rss(2, 1))
    assert settled() == (["Post 2", "Post 1"], 2)


def test_the_export_rewrites_a_removed_entrys_line(embedded, site):
    embedded.client.config.set("export_every", "1h")
    embedded.backend.reload()

    def exported():
        for _ in range(2):
            embedded.advance(3700)
        [key] = embedded.ctx.blobs.list("export/entries/")
        with embedded.ctx.blobs.open(key) as lines:
            return list(map(json.loads, lines))

    blog = Blog(embedded, site, rss(1))
    assert [line["removed_at"] for line in exported()] == [None]
    blog.serve(rss(extra=tombstone(1)))
    assert [bool(line["removed_at"]) for line in exported()] == [True]


def test_a_listing_does_not_undo_a_pages_410(embedded, site):
    blog = Blog(embedded, site, rss(2, 1))
    entry = blog.entry(1)
    removals.page_is_gone(embedded.ctx, blog.id, entry.canonical_link, entry.entry_uid)
    blog.serve(rss(2))
    blog.serve(rss(2, 1))
    assert (blog.removed(), bool(blog.entry(1).removed_at)) == ([("1", "gone")], True)

    removals.page_is_back(embedded.ctx, entry.entry_uid)
    assert blog.entry(1).removed_at is None


def test_a_410_removes_the_entry_of_its_page_but_none_of_a_feed(embedded, site):
    link = site.serve("/posts/1", Page(status=410))
    blog = Blog(embedded, site, rss(post(1, link=link)), full_text="on")
    embedded.advance(60)
    assert (blog.removed(), blog.entry(1).full_text) == ([("1", "gone")], "failed")

    closed = Blog(embedded, site, rss(2, extra=COMPLETE))
    closed.serve(Page(status=410))
    assert closed.removed() == []


def test_a_subscription_that_names_removals_gets_those_of_initial_entries_too():
    def gets(event, types):
        pattern = event_pattern(tags=None, tenants=None, types=types, initial=False)
        return EventPattern.load(json.dumps(pattern)).matches_event(event)

    both, removed = ["NewEntry", "EntryRemoved"], testing.entry_removed(initial=True)
    assert gets(removed, both) and not gets(removed, None)
    assert not gets(testing.new_entry(initial=True), both)


def test_the_first_duplicate_takes_a_removed_originals_place(world, site):
    def copy():
        world.clock.sleep(2)
        return Blog(world, site, rss(1))

    original, first, second = copy(), copy(), copy()
    original.serve(rss(extra=tombstone(1)))
    later, heir = copy(), first.entry(1).entry_uid
    assert [blog.entry(1).duplicate_of for blog in (first, second, later)] == [None, heir, heir]
    assert [event["changed"] for event in first.events("EntryUpdated")] == [["duplicate_of"]]
    assert later.events("NewEntry")[0]["duplicate_of"] == heir

    original.serve(rss(1))
    assert original.entry(1).duplicate_of == heir
    first.serve(rss(extra=tombstone(1)))
    own = original.entry(1).entry_uid
    assert [blog.entry(1).duplicate_of for blog in (original, second, later, copy())] == [None, own, own, own]


def test_a_copy_of_a_removed_article_is_not_dropped(embedded, site):
    Blog(embedded, site, rss(1)).serve(rss(extra=tombstone(1)))
    kept, dropped = (Blog(embedded, site, rss(1), cross_feed_duplicates="drop") for _ in range(2))
    assert (kept.entry(1).duplicate_of, dropped.events("NewEntry")) == (None, [])


@pytest.mark.slow
@pytest.mark.parametrize("reason", ["tombstone", "unlisted"])
def test_a_death_at_any_step_loses_and_repeats_nothing(embedded, site, reason):
    for moment in count(1):
        blogs = []
        for _ in range(3):
            embedded.clock.sleep(2)
            blogs.append(Blog(embedded, site, rss(2, 1, extra=COMPLETE), tenant_id=f"t{moment}"))
        original, first, second = blogs
        after = rss(2, extra=tombstone(1) if reason == "tombstone" else COMPLETE)
        site.serve(original.path, after)
        died = original.poll_and_die(moment)
        original.serve(after)
        assert original.removed() == [("1", reason)], f"moment {moment}"
        assert [it.entry(1).duplicate_of for it in (first, second)] == [None, first.entry(1).entry_uid]
        assert [len(it.events("EntryUpdated")) for it in blogs] == [0, 1, 1], f"moment {moment}"
        if not died:
            break
    assert moment > 20


def test_repair_makes_the_same_event_again(embedded, site):
    blog = Blog(embedded, site, rss(2, 1))
    blog.serve(rss(2, extra=tombstone(1)))
    [record] = embedded.ctx.table.get([entries.key_of(blog.entry(1).entry_uid)])
    now = embedded.clock.now()
    rebuilt = list(repair._events_of(record, now - timedelta(days=1), now + timedelta(days=1)))
    assert [event.type for event in rebuilt] == ["NewEntry", "EntryRemoved"]
    assert [rebuilt[1].detail] == blog.events("EntryRemoved")
