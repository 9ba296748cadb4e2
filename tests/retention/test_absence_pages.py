import random

import pytest

from feedweir.copying import steps
from feedweir.model.time import DAY, HOUR
from feedweir.ports import Record
from feedweir.store import absence_pages, feeds, last_seen
from tests.support.feeds import rss
from tests.support.world import open_world


def poll(world, site, feed, *posts):
    world.clock.sleep(HOUR)
    site.serve("/feed", rss(*posts))
    world.feeds.poll(feed)
    return world.clock.now()


def stats(world):
    return {int(entry.title.split()[-1]): (entry.last_seen, entry.seen_count) for entry in world.entries.list()}


def pages(world, feed):
    return list(filter(absence_pages.is_page, world.ctx.table.query(feeds.partition(feed))))


@pytest.fixture
def feed(world, site):
    return world.feeds.add(site.origin + "/feed", check=False).id


@pytest.mark.parametrize("room", [54, 2, 0], ids=["pages with room", "pages that fill", "no pages"])
def test_entries_that_come_and_go_are_counted_while_listed(world, site, feed, monkeypatch, room):
    monkeypatch.setattr(absence_pages, "_ROWS_A_KILOBYTE", room)
    monkeypatch.setattr(absence_pages, "_POLLS", 4)
    chance, expected = random.Random(room), {}
    for newest in range(4, 14):
        posts = [newest, *sorted(chance.sample(range(newest), 3), reverse=True)]
        now = poll(world, site, feed, *posts)
        expected |= {number: (now, expected.get(number, (now, 0))[1] + 1) for number in posts}
        assert stats(world) == expected


def test_taking_a_step_twice_changes_nothing(world, site, feed):
    first = poll(world, site, feed, 2, 1)
    uid = next(entry.entry_uid for entry in world.entries.list() if entry.title == "Post 1")
    poll(world, site, feed, 2)
    last_seen.mark_departed(world.ctx.table, [uid], 2, first)
    assert stats(world)[1] == (first, 1)
    third = poll(world, site, feed, 2, 1)
    last_seen.mark_returned(world.ctx.table, [uid], 3)
    assert stats(world)[1] == (third, 2)


def test_an_earlier_releases_record_of_a_return_still_counts_when_the_entry_leaves_again(world, site, feed):
    last = [poll(world, site, feed, 2, 1) for _ in range(3)][-1]
    uid = next(entry.entry_uid for entry in world.entries.list() if entry.title == "Post 1")
    world.ctx.table.put([Record(last_seen.key_of(uid), {"missed": 1})])
    poll(world, site, feed, 2)
    assert stats(world)[1] == (last, 2)
    back = poll(world, site, feed, 2, 1)
    assert stats(world)[1] == (back, 3)


def leave_ten_days_apart(world, site, feed):
    poll(world, site, feed, 1)
    world.clock.sleep(10 * DAY)
    poll(world, site, feed, 2)
    poll(world, site, feed, 3)


def test_a_page_goes_with_its_last_entry(world, site, feed):
    leave_ten_days_apart(world, site, feed)
    before = stats(world)
    world.clock.sleep(25 * DAY)
    world.client.prune()
    assert stats(world) == {2: before[2], 3: before[3]}
    assert [len(absence_pages.rows_of(page)) for page in pages(world, feed)] == [1]
    world.clock.sleep(10 * DAY)
    world.client.prune()
    assert pages(world, feed) == []


def test_a_second_copy_keeps_the_rows_of_entries_that_only_the_source_has_pruned(world, site, feed, tmp_path):
    leave_ten_days_apart(world, site, feed)
    before = stats(world)
    with open_world("embedded", tmp_path / "target") as target:
        steps.copy(world.backend, target.backend, lambda _: None)
        world.clock.sleep(25 * DAY)
        world.client.prune()
        poll(world, site, feed, 4)
        steps.copy(world.backend, target.backend, lambda _: None)
        assert stats(target) == {1: before[1], **stats(world)}
