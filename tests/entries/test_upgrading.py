"""A parser that reads better makes no entry and no edit, until a reparse is asked for."""

from contextlib import contextmanager
from datetime import timedelta
from unittest import mock

import msgspec
import pytest

from feedweir.model.values import replace
from feedweir.parsing.feeds import parse as parser
from feedweir.store import records, seen
from tests.support.feeds import post, rss
from tests.support.pushing import sender

MISREADINGS = {
    "text": lambda item: replace(item, summary=item.summary[:9]),
    "details": lambda item: replace(item, categories=("misread",)),
    "link and date": lambda item: replace(
        item, canonical_link=f"{item.canonical_link}/x", published=item.published + timedelta(hours=14)
    ),
    "everything": lambda item: replace(item, title=item.title[::-1], summary=None, canonical_link=None, published=None),
}


@contextmanager
def an_earlier_release(world, misread):
    parse = parser.parse

    def worse(*args, **options):
        document = parse(*args, **options)
        return replace(document, items=tuple(map(misread, document.items)))

    with mock.patch.object(parser, "parse", worse):
        yield
    for feed in world.feeds.list():
        record = records.read(world.ctx.table, seen.key_of(feed.id))
        packed = msgspec.msgpack.encode(msgspec.msgpack.decode(record.data["packed"])[:12])  # less the parser's version
        world.ctx.table.put([replace(record, data={**record.data, "packed": packed})])


@pytest.mark.parametrize("guid", [{}, {"guid": None}], ids=["with ids", "without"])
@pytest.mark.parametrize("misread", MISREADINGS.values(), ids=MISREADINGS)
def test_only_what_the_publisher_changed_is_announced(embedded, site, misread, guid):
    feed = embedded.feeds.add(site.serve("/feed", rss(post(2, **guid), post(1, **guid))), check=False).id
    with an_earlier_release(embedded, misread):
        embedded.feeds.poll(feed)
    for numbers in [(3, 2, 1), (4, 3, 2, 1)]:
        site.serve("/feed", rss(*(post(number, **guid) for number in numbers)))
        embedded.feeds.poll(feed)
    assert (embedded.titles()[2:], embedded.events("EntryUpdated")) == (["Post 3", "Post 4"], [])

    assert embedded.feeds.reparse(feed).mended == 2
    assert sorted(entry.text for entry in embedded.entries.list()) == [post(n)["description"] for n in (1, 2, 3, 4)]


def test_an_edit_that_comes_with_the_upgrade_is_saved(world, site):
    feed = world.feeds.add(site.serve("/feed", rss(2, 1)), check=False).id
    with an_earlier_release(world, MISREADINGS["text"]):
        world.feeds.poll(feed)
    site.serve("/feed", rss(2, post(1, title="Post 1, corrected")))
    world.feeds.poll(feed)
    assert [event["title"] for event in world.events("EntryUpdated")] == ["Post 1, corrected"]


def test_a_push_that_is_sent_again_is_no_edit(embedded):
    send = sender(embedded)
    with an_earlier_release(embedded, MISREADINGS["text"]):
        send(2, 1)
    send(post(2, title="Post 2, corrected"), 1)
    assert [event["title"] for event in embedded.events("EntryUpdated")] == ["Post 2, corrected"]
