from unittest import mock

import pytest

from feedweir.model.values import replace
from feedweir.parsing.feeds.parse import parse
from tests.support.feeds import post, rss
from tests.support.site import Page


def follow(world, site, documents, flaw=lambda item: item, **settings):
    """Poll each document with a parser that has a flaw, which may also lose an item."""

    def flawed(*args, **kwargs):
        document = parse(*args, **kwargs)
        return replace(document, items=tuple(filter(None, map(flaw, document.items))))

    feed = world.feeds.add(site.origin + "/feed", check=False, **settings).id
    with mock.patch("feedweir.parsing.feeds.parse.parse", flawed):
        for document in documents:
            site.serve("/feed", document)
            world.clock.sleep(600)
            world.feeds.poll(feed)
    return feed


def test_entries_are_mended_and_announced_as_updated_once(world, site):
    def garble(item):
        return replace(item, title=item.title.encode().decode("latin-1"))

    documents = [rss(post(1, title="Café")), Page("down", 500), rss(3, post(2, title="Señor"))]
    feed = follow(world, site, documents, garble)
    done = world.feeds.reparse(feed)
    assert (done.payloads, done.unreadable, done.mended, done.added) == (3, 1, 2, 0)
    assert [entry.title for entry in world.entries.list()] == ["Post 3", "Señor", "Café"]

    assert world.feeds.reparse(feed).mended == 0
    site.serve("/feed", rss(4, 3, post(2, title="Señor")))
    world.feeds.poll(feed)
    assert (len(world.events()), len(world.events("EntryUpdated"))) == (4, 2)


def test_a_missed_item_is_added_once_though_it_has_left_the_feed(world, site):
    documents = [rss(2, 1), rss(4, 3), rss(5)]
    feed = follow(world, site, documents, lambda item: item if item.title not in ("Post 1", "Post 3") else None)
    assert [world.feeds.reparse(feed).added for _ in range(2)] == [2, 0]
    assert [(event["title"], event["initial"]) for event in world.events()[3:]] == [("Post 1", True), ("Post 3", False)]


def test_an_old_payload_does_not_undo_an_edit(embedded, site):
    feed = follow(embedded, site, [rss(2, 1), rss(2, post(1, title="Edited"))])
    assert embedded.feeds.reparse(feed).mended == 0


@pytest.mark.slow
def test_what_the_seen_set_has_forgotten_is_not_announced_again(embedded, site):
    def churned(start):
        return rss(*(post(n, guid=f"{start}-{n}") for n in range(start + 60, start, -1)))

    feed = follow(embedded, site, [churned(start) for start in range(0, 400, 40)])
    announced = len(embedded.events())
    done = embedded.feeds.reparse(feed)
    assert (done.added, done.mended, len(embedded.events())) == (0, 0, announced)
