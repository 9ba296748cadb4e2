"""Events that a stack's stream gave up, made up from what is stored."""

import pytest

from feedweir.model.time import DAY, HOUR
from feedweir.model.values import replace
from feedweir.store import entries, records
from tests.support.feeds import post, rss
from tests.support.pushing import sender
from tests.support.site import Page


def followed(world, site, path="/feed"):
    feed = world.feeds.add(site.serve(path, rss(1)), check=False).id
    world.feeds.poll(feed)
    world.events()
    world.clock.sleep(HOUR)
    return feed


def poll(world, site, feed, page, path="/feed"):
    site.serve(path, page)
    world.feeds.poll(feed)
    world.clock.sleep(HOUR)


def repaired(world, since):
    made = [(event.type, event.detail) for event in world.client.events.repair(since)]
    assert not list(world.client.events.repair(since))
    return made


def expire_the_log(world):
    world.events()
    world.clock.sleep(40 * DAY)
    world.client.prune()
    assert not list(world.client.events.read())


def change_everything(world, site):
    """Cause events of each type. Gives the time before them."""
    edited, renamed, failing, moved = (followed(world, site, path) for path in ("/a", "/b", "/c", "/d"))
    since = world.clock.now()
    poll(world, site, edited, rss(2, post(1, title="Post 1, corrected")), "/a")
    poll(world, site, renamed, rss(1, title="A new name"), "/b")
    poll(world, site, failing, Page(status=500), "/c")
    world.feeds.edit(moved, url=site.serve("/elsewhere", rss(1)))
    return since


def test_each_type_is_made_up_as_the_stream_would_have_made_it(aws, site):
    since = change_everything(aws, site)
    dropped = aws.marked_records()
    made = repaired(aws, since)
    assert sorted(kind for kind, _ in made) == ["EntryUpdated", "FeedHealthChanged", *["FeedUpdated"] * 2, "NewEntry"]
    head = aws.ctx.log.head()
    aws.invoke_announcer(dropped)
    late = [(event.type, event.detail) for event in aws.client.events.read(head)]
    assert sorted(late, key=lambda it: it[1]["event_id"]) == sorted(made, key=lambda it: it[1]["event_id"])


def test_nothing_is_made_up_if_nothing_was_lost_or_the_log_has_expired(world, site):
    start = world.clock.now()
    change_everything(world, site)
    world.events()
    assert repaired(world, start) == []
    expire_the_log(world)
    assert repaired(world, start) == []


def test_feeds_that_are_older_than_the_log(aws, site):
    renamed, failing, paused = (followed(aws, site, path) for path in ("/a", "/b", "/c"))
    expire_the_log(aws)
    since = aws.clock.now()
    poll(aws, site, renamed, rss(1, title="A new name"), "/a")
    poll(aws, site, failing, Page(status=500), "/b")
    poll(aws, site, paused, Page(status=410), "/c")
    aws.marked_records()
    made = {detail["feed_id"]: detail.get("health") or detail["changed"] for _, detail in repaired(aws, since)}
    assert made == {renamed: ["title"], failing: "degraded", paused: "paused"}


def test_a_feed_is_brought_up_to_date_from_its_last_event(aws, site):
    feed, since = followed(aws, site), aws.clock.now()
    poll(aws, site, feed, rss(1, title="Second name"))
    poll(aws, site, feed, Page(status=500))
    aws.events()
    poll(aws, site, feed, rss(1, title="Third name"))
    poll(aws, site, feed, rss(1, title="Fourth name"))
    aws.marked_records()
    (_, updated), (_, health) = repaired(aws, since)
    assert (updated["title"], health["previous"], health["health"]) == ("Fourth name", "degraded", "healthy")


@pytest.mark.parametrize("is_dated", [True, False])
def test_an_edit_of_an_old_entry_counts_from_when_it_was_made(aws, site, is_dated):
    feed = followed(aws, site)
    aws.clock.sleep(5 * DAY)
    since = aws.clock.now()
    poll(aws, site, feed, rss(post(1, title="Post 1, corrected")))
    if not is_dated:
        [uid] = entries.uids(aws.ctx.table)
        records.update(aws.ctx.table, entries.key_of(uid), lambda it: replace(it, data={**it.data, "changed_at": None}))
    aws.marked_records()
    assert repaired(aws, aws.clock.now()) == []
    assert [(kind, detail["title"]) for kind, detail in repaired(aws, since)] == [("EntryUpdated", "Post 1, corrected")]


def test_a_pruned_entry_that_an_edit_brought_back_is_not_new(aws):
    send = sender(aws)
    send(1)
    expire_the_log(aws)
    since = aws.clock.now()
    assert not list(aws.entries.list())
    send(post(1, title="Post 1, corrected"))
    aws.clock.sleep(HOUR)
    aws.marked_records()
    assert [kind for kind, _ in repaired(aws, since)] == ["EntryUpdated"]
