"""What is an edit and what is an entry, through the whole pipeline."""

import msgspec
import pytest

from feedweir.errors import FeedweirError
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.store import records, seen
from tests.support.feeds import post, rss
from tests.support.pushing import sender

STORY = "The council voted on Monday to close the old bridge for repairs, which engineers expect to last until spring."
LATER = post(500)["pubDate"]


def follow(world, site, *documents, **settings):
    feed = world.feeds.add(site.origin + "/feed", check=False, **settings).id
    for document in documents:
        site.serve("/feed", document)
        world.feeds.poll(feed, force=True)
    return feed


def counts(world):
    return len(world.events()), len(world.events("EntryUpdated"))


@pytest.mark.parametrize(
    "change",
    [
        {"description": f"{STORY} Correction: it was Tuesday.", "pubDate": LATER},
        {"title": "UPDATED: Post 1", "description": f"The bridge is open again. {STORY}", "pubDate": LATER},
        {"title": "Bridge to close", "link": "https://blog.example/bridge"},
        {"title": "Bridge to close", "link": "https://blog.example/bridge", "pubDate": LATER},
        {"title": "Bridge to close", "link": "https://blog.example/bridge", "guid": "bridge"},
        {"title": "Bridge", "link": "https://blog.example/b", "guid": "b", "description": f"UPDATED: open. {STORY}"},
    ],
    ids=["a late correction", "an update on top", "a new slug", "a new slug and date", "a new slug and id", "and more"],
)
def test_an_edit_is_no_entry(embedded, site, change):
    story = post(1, description=STORY)
    follow(embedded, site, rss(2, story), rss(2, story | change))
    assert counts(embedded) == (2, 1)


@pytest.mark.parametrize(
    ("identity", "change", "entries"),
    [
        ("id", {"guid": "again"}, 3),
        ("id", {"title": "Other", "description": "Other.", "link": "https://blog.example/x", "pubDate": LATER}, 2),
        ("link", {"guid": "again", "title": "Other", "description": "Other.", "pubDate": LATER}, 2),
        ("link", {"link": "https://blog.example/x"}, 3),
        ("title", {"title": "Other"}, 3),
    ],
)
def test_the_setting_names_the_one_signal_to_trust(embedded, site, identity, change, entries):
    follow(embedded, site, rss(2, 1), rss(2, post(1) | change), identity=identity)
    assert len(embedded.events()) == entries


def test_changing_the_setting_announces_nothing_again(embedded, site):
    feed = follow(embedded, site, rss(2, post(1, guid=None)))
    for number, identity in enumerate(["id", "link", "title", "auto"]):
        embedded.feeds.edit(feed, identity=identity)
        site.serve("/feed", rss(2, post(1, guid=None), title=f"Build {number}"))
        assert embedded.feeds.poll(feed).new_entries == ()


def test_an_unknown_signal_is_refused(embedded, site):
    with pytest.raises(FeedweirError, match=r"identity.*auto"):
        follow(embedded, site, identity="guid")


def test_a_senders_new_id_is_an_entry_and_a_known_one_an_edit_saved_at_once(world):
    send = sender(world)
    for number in range(3):
        send(post(0, guid=f"alert-{number}", pubDate=None))
    for state in ["acknowledged", "escalated", "mitigated", "resolved"]:
        send(*(post(0, guid=f"alert-{number}", pubDate=None, description=state) for number in range(3)))
        assert [entry.text for entry in world.entries.list()] == [state] * 3
    assert counts(world) == (3, 12)


def test_a_pushed_edit_of_a_pruned_entry_brings_it_back_as_an_update(embedded):
    send = sender(embedded)
    send(post(1))
    embedded.advance(40 * DAY)
    assert list(embedded.entries.list()) == []
    send(post(1))
    send(post(1, description="Resolved."))
    assert [entry.text for entry in embedded.entries.list()] == ["Resolved."]
    assert counts(embedded) == (0, 1)  # its NewEntry has been trimmed, and there is no other


def test_a_seen_set_of_format_1_announces_nothing_again(world, site):
    def build(key, *numbers):
        return rss(*(post(n, guid=f"{key}-{n}", link=f"https://blog.example/{key}/{n}", pubDate=None) for n in numbers))

    # Format 1 took the second build for the first, and kept the first one's ids and links.
    feed = follow(world, site, build("a", 2, 1), identity="title")
    site.serve("/feed", build("b", 2, 1))
    world.feeds.poll(feed)
    world.feeds.edit(feed, identity="auto")
    record = records.read(world.ctx.table, seen.key_of(feed))
    packed = msgspec.msgpack.encode(msgspec.msgpack.decode(record.data["packed"])[:9])
    world.ctx.table.put([replace(record, data={**record.data, "packed": packed}, format=1)])

    site.serve("/feed", build("b", 3, 2, 1))
    assert [entry.title for entry in world.feeds.poll(feed).new_entries] == ["Post 3"]
