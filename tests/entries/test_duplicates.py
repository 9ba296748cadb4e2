from contextlib import nullcontext
from itertools import count

import pytest

from feedweir.model.values import replace
from feedweir.poll.poll import poll_now
from feedweir.store import feeds
from tests.support.faults import Fuse, Killed
from tests.support.feeds import post, rss

LONG = "A sentence that goes on for a while and says little. " * 8


@pytest.fixture
def publish(world, site):
    """Subscribes to a new feed of these posts and polls it. Gives the new entries."""
    paths = count()

    def poll(*posts, **settings):
        feed = world.feeds.add(site.serve(f"/{next(paths)}", rss(*posts)), check=False, **settings)
        return world.feeds.poll(feed.id).new_entries

    return poll


def test_the_later_copy_names_the_first_by_its_link_however_spelled(world, publish):
    [first] = publish(post(1, link="https://news.example/a/story?x=1&y=2"))
    [second] = publish(post(2, link="HTTP://News.Example:80/b/../a/story/?y=2&utm_source=z&x=1"))
    [other] = publish(post(3, link="https://news.example/a/story?x=1&y=3"))
    assert [entry.duplicate_of for entry in (first, second, other)] == [None, first.entry_uid, None]
    assert world.events()[1]["duplicate_of"] == first.entry_uid


def test_identical_text_counts_only_when_it_is_long_and_every_copy_names_the_original(publish):
    first, _ = publish(post(1, description=LONG), post(2, description="Short."))
    second, short = publish(post(3, description=f"<p>{LONG}</p>"), post(4, description="Short."))
    [third] = publish(post(3, description="A teaser."))
    assert [entry.duplicate_of for entry in (second, third, short)] == [first.entry_uid, first.entry_uid, None]


@pytest.mark.parametrize("shared", [{"link": "https://show.example/listen"}, {"description": LONG}])
def test_what_a_feed_gives_all_its_items_identifies_none(publish, shared):
    entries = [*publish(post(1, **shared), post(2, **shared)), *publish(post(3, **shared))]
    entries += publish(post(4, **shared), post(5, **shared))
    assert [entry.duplicate_of for entry in entries] == [None] * 5


def test_tenants_share_nothing(publish):
    assert [publish(1, tenant_id=tenant)[0].duplicate_of for tenant in ("a", "b", None)] == [None] * 3


@pytest.mark.parametrize("purge", [False, True])
def test_a_removed_feeds_claims_are_void(world, publish, purge):
    [first] = publish(1)
    world.feeds.remove(first.feed_id, purge=purge)
    [second], [third] = publish(1, cross_feed_duplicates="drop"), publish(1)
    assert (second.duplicate_of, third.duplicate_of) == (None, second.entry_uid)


def test_drop_leaves_the_copy_out_for_good(world, site, publish):
    publish(1)
    [entry] = publish(2, 1, cross_feed_duplicates="drop")
    site.serve("/1", rss(3, 2, post(1, title="Edited")))
    world.feeds.poll(entry.feed_id)
    assert world.titles() == ["Post 1", "Post 2", "Post 3"]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["mark", "drop"])
@pytest.mark.parametrize("fate", ["goes on", "is retried", "is removed"])
def test_a_rival_at_any_moment_leaves_one_original_and_loses_no_article(embedded, site, mode, fate):
    # The rival stands for another process, which would not wait a second for this one's lock.
    embedded.swap(ingesting=nullcontext)

    class Rival(Fuse):
        def pass_moment(self):
            self.moments += 1
            if self.moments == self.at:
                embedded.feeds.poll(rival, force=True)
                if fate != "goes on":
                    raise Killed

    for moment in count(1):
        body = rss(post(moment, description=f"{moment} {LONG}"))
        ours, rival = (
            embedded.feeds.add(site.serve(f"/{name}/{moment}", body), check=False, cross_feed_duplicates=mode).id
            for name in "ab"
        )
        fuse = Rival(moment)
        try:
            ctx = replace(embedded.ctx, table=fuse.wrap(embedded.ctx.table))
            poll_now(ctx, feeds.read(embedded.ctx.table, ours), max_wait=None)
        except Killed:
            (embedded.feeds.remove if fate == "is removed" else embedded.feeds.poll)(ours)
        if fuse.moments < moment:
            break
        copies = [entry for entry in embedded.entries.list() if entry.feed_id in (ours, rival)]
        assert copies, f"moment {moment}"
        if fate != "is removed":
            [original] = [entry for entry in copies if entry.duplicate_of is None]
            assert {entry.duplicate_of for entry in copies} <= {None, original.entry_uid}
    assert moment > 8


def test_a_claim_is_given_up_when_its_link_turns_out_to_be_on_every_item(world, site, publish):
    link = "https://show.example/listen"
    [first] = publish(post(1, link=link))
    site.serve("/0", rss(post(2, link=link), post(1, link=link)))
    world.feeds.poll(first.feed_id)
    assert [entry.duplicate_of for entry in publish(post(3, link=link), cross_feed_duplicates="drop")] == [None]
