from itertools import count

import pytest

from feedweir.model.values import replace
from feedweir.poll.poll import poll_now
from feedweir.store import feeds
from tests.support.faults import Fuse, Killed
from tests.support.feeds import post, rss
from tests.support.site import Page


def test_an_edit_updates_the_entry_adds_a_reference_and_is_announced(world, site):
    feed = world.feeds.add(site.serve("/feed", rss(2, 1)), check=False, tags=["news"]).id
    before, _ = world.feeds.poll(feed).new_entries
    site.serve("/feed", rss(2, post(1, title="Post 1, corrected", description="It was <b>five</b>.")))
    assert world.feeds.poll(feed).outcome == "updated"

    after = world.entries.get(before.entry_uid)
    assert (after.title, after.text, after.first_seen) == ("Post 1, corrected", "It was five.", before.first_seen)
    assert after.content_hash != before.content_hash
    assert after.raw_refs[0] == before.raw_refs[0]
    assert b"corrected" in world.entries.raw(after.raw_refs[1].fetch_id).body
    [event] = world.events("EntryUpdated")
    assert (event["entry_uid"], event["changed"], event["tags"]) == (before.entry_uid, ["title", "summary"], ["news"])
    assert len(world.events()) == 2


def test_an_edit_of_a_spilled_entry_is_announced_too(world, site):
    feed = world.feeds.add(site.serve("/feed", rss(post(1, description="word " * 90_000))), check=False).id
    [entry] = world.feeds.poll(feed).new_entries
    site.serve("/feed", rss(post(1, description="word " * 90_000 + "more")))
    world.feeds.poll(feed)
    assert world.entries.get(entry.entry_uid).text.endswith("word more")
    assert [event["changed"] for event in world.events("EntryUpdated")] == [["summary"]]


def test_a_stale_mirror_does_not_undo_an_edit(embedded, site):
    def atom(text, day):
        return (
            '<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>1</id><title>One</title>'
            f'<link href="https://blog.example/1"/><updated>2026-01-0{day}T09:00:00Z</updated>'
            f"<summary>{text}</summary></entry></feed>"
        )

    feed = embedded.feeds.add(site.origin + "/feed", check=False).id
    for text, day in [("old", 1), ("new", 2), ("old", 1)]:
        site.serve("/feed", atom(text, day))
        embedded.feeds.poll(feed)
    assert [entry.text for entry in embedded.entries.list()] == ["new"]


def test_an_edit_is_announced_once_whenever_the_worker_dies(embedded, site):
    for moment in count(1):
        feed = embedded.feeds.add(site.serve(f"/{moment}", rss(2, 1)), check=False).id
        embedded.feeds.poll(feed)
        site.serve(f"/{moment}", rss(2, post(1, title="Corrected")))
        fuse = Fuse(moment)
        try:
            ctx = replace(embedded.ctx, table=fuse.wrap(embedded.ctx.table))
            poll_now(ctx, feeds.read(embedded.ctx.table, feed), max_wait=None)
            break
        except Killed:
            embedded.feeds.poll(feed)
        assert [e["title"] for e in embedded.events("EntryUpdated") if e["feed_id"] == feed] == ["Corrected"]
    assert moment > 8


def test_a_change_to_every_item_is_saved_at_the_next_poll_each_time(embedded, site):
    def serve(footer):
        body = rss(*(post(n, description=f"Post {n}. {footer}") for n in (3, 2, 1)))
        site.serve(
            "/feed",
            lambda visit: Page(body, 304 if visit.headers.get("if-none-match") == footer else 200, {"ETag": footer}),
        )

    feed = embedded.feeds.add(site.origin + "/feed", check=False).id
    updates = []
    for footer in "abcde":
        serve(footer)
        outcomes = [embedded.feeds.poll(feed).outcome for _ in range(3)]
        assert outcomes[-1] == "not_modified"
        updates.append(len(embedded.events("EntryUpdated")))
    assert updates == [0, 3, 6, 9, 12]


def test_an_edit_that_was_put_off_is_saved_when_its_item_leaves(world, site):
    feed = world.feeds.add(site.origin + "/feed", check=False).id
    for version in range(6):
        site.serve("/feed", rss(2, post(1, description=f"Live: the count has reached ward {'abcdef'[version]}.")))
        world.feeds.poll(feed, force=True)
    site.serve("/feed", rss(3, 2))
    world.feeds.poll(feed, force=True)
    assert [entry.text[-2] for entry in world.entries.list() if entry.title == "Post 1"] == ["f"]


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"link": "https://blog.example/right"}, "canonical_link"),
        ({"description": "She sold 5,000 shares."}, "summary"),
        ({"title": "POST 1"}, "title"),
        ({"category": "News"}, "categories"),
    ],
)
def test_small_corrections_are_edits(embedded, site, change, field):
    before = post(1, description="She sold 500 shares.")
    feed = embedded.feeds.add(site.serve("/feed", rss(before)), check=False).id
    embedded.feeds.poll(feed)
    site.serve("/feed", rss(before | change))
    embedded.feeds.poll(feed)
    assert [event["changed"] for event in embedded.events("EntryUpdated")] == [[field]]
