"""On AWS the prune job leaves an entry's keys for TTL, which takes them late."""

import copy
import json
import zlib
from datetime import timedelta

import pytest

from feedweir.errors import NotFound
from feedweir.model.time import DAY, rfc3339
from feedweir.model.values import replace
from feedweir.ports import Key, Record
from feedweir.retention import prune
from feedweir.store import entries
from feedweir.wiring.aws import AwsBackend
from tests.support import billing
from tests.support.aws import create_resources
from tests.support.feeds import rss
from tests.support.standin import standing_in
from tests.support.world import SETTINGS, AwsWorld, FakeClock


@pytest.fixture
def stack():
    with standing_in(clock := FakeClock()) as cloud:
        cloud.dynamodb.ttl_delay = lambda _: 2 * DAY
        resources = create_resources()
        world = AwsWorld(AwsBackend(resources, SETTINGS, clock), clock, resources)
        world.dynamodb = cloud.dynamodb
        with world.client:
            yield world


def follow(world, site):
    """Posts 1 to 3 are 31 days old, and post 4 is 11."""
    feed = world.feeds.add(site.origin + "/feed", check=False).id
    for posts, days in [((3, 2, 1), 20), ((4, 3, 2), 11)]:
        site.serve("/feed", rss(*posts))
        world.feeds.poll(feed)
        world.events()
        world.clock.sleep(days * DAY)
    world.feeds.pause(feed)
    return feed


def listed(world):
    return len(list(entries.uids(world.ctx.table)))


def test_a_pruned_entry_is_gone_at_once_and_its_keys_go_for_nothing(stack, site):
    feed = follow(stack, site)
    newest, *old = stack.entries.list()
    stack.events()
    before, head = len(stack.dynamodb.changes), stack.ctx.log.head()
    stack.advance(0)

    changes = [(was, now or {}) for was, now in stack.dynamodb.changes[before:] if was and was["sk"]["S"] == "entry"]
    assert [billing.index_units(was, now) for was, now in changes] == [0, 0, 0]
    assert not any("data" in now for _, now in changes)
    assert listed(stack) == 4
    assert list(stack.entries.list()) == list(stack.entries.list(feed=feed)) == [newest]
    page = stack.entries.page(limit=1)
    assert (page.items, page.next_cursor) == ((newest,), None)
    assert entries.uid_at(entries.oldest_key(stack.ctx.table)) == newest.entry_uid
    with pytest.raises(NotFound):
        stack.entries.get(old[0].entry_uid)

    stack.clock.sleep(2 * DAY)
    assert listed(stack) == 1
    stack.events()
    assert stack.ctx.log.head() == head


@pytest.mark.parametrize("days", [0, 1000])
def test_raising_retention_protects_entries_though_no_worker_runs_for_a_year(stack, site, days):
    follow(stack, site)
    before = list(stack.entries.list())
    stack.client.config.set("retention_days", days)
    stack.clock.sleep(365 * DAY)
    stack.advance(0)
    assert list(stack.entries.list()) == before


@pytest.mark.parametrize("by", ["prune", "purge"])
def test_deleting_on_request_leaves_nothing_for_ttl(stack, site, by):
    feed = follow(stack, site)
    stack.advance(0)
    if by == "prune":
        stack.client.prune()
    else:
        stack.feeds.remove(feed, purge=True)
        stack.advance(0)
    assert listed(stack) == (1 if by == "prune" else 0)
    assert all("version" in item for item in stack.dynamodb.items.values())


def test_a_long_backlog_leaves_few_keys_for_the_next_run_to_pass(stack, site, monkeypatch):
    monkeypatch.setattr(prune, "BATCH", 1)
    monkeypatch.setattr(prune, "_MAX_LAZY", 1)
    follow(stack, site)
    stack.advance(0)
    assert (len(list(stack.entries.list())), listed(stack)) == (1, 2)


def test_an_entry_that_is_put_where_one_was_pruned_is_announced_and_outlives_the_ttl(stack, site):
    follow(stack, site)
    [pruned] = entries.read(stack.ctx, [list(stack.entries.list())[-1].entry_uid])
    stack.advance(0)
    stack.events()
    announced = len(stack.events())
    assert entries.add(stack.ctx, [pruned]) == [pruned]
    assert [each["entry_uid"] for each in stack.events()[announced:]] == [pruned.uid]
    stack.clock.sleep(3 * DAY)
    assert entries.read(stack.ctx, [pruned.uid]) == [pruned]


def test_a_page_does_not_read_pruned_keys_without_end(stack, site, monkeypatch):
    monkeypatch.setattr("feedweir.client.paging._MAX_FILTERED_OUT", 1)
    follow(stack, site)
    stack.advance(0)
    page = stack.entries.page()
    assert [entry.title for entry in page.items] == ["Post 4"]
    assert stack.entries.page(cursor=page.next_cursor).items == ()


def test_an_entry_of_format_2_is_read_and_pruned_with_its_own_record_of_leaving(stack, site):
    feed = stack.feeds.add(site.serve("/feed", rss(1)), check=False).id
    [entry] = stack.feeds.poll(feed).new_entries
    stack.feeds.pause(feed)
    partition, left = entries.partition(entry.entry_uid), stack.clock.now() + timedelta(hours=1)
    item, text = copy.deepcopy(stack.dynamodb.items[partition, "entry"]), "word " * 300
    item["data"]["M"]["article"]["M"]["content"] = {"BS": [zlib.compress(json.dumps(text).encode())]}
    stack.dynamodb.put_item(item | {"format": {"N": "2"}})
    stack.ctx.table.put([Record(Key(partition, "absence"), {"last_poll": 3, "last_seen": rfc3339(left)}, format=2)])

    found = stack.entries.get(entry.entry_uid)
    assert (found.title, found.content, found.last_seen, found.seen_count) == ("Post 1", text, left, 3)
    stack.advance(31 * DAY)
    stack.clock.sleep(2 * DAY)
    assert listed(stack) == 0
    assert not [key for key in stack.dynamodb.items if key[0] == partition]


def test_an_entry_that_is_restored_just_after_its_old_key_was_listed_is_not_pruned(stack, site, monkeypatch):
    follow(stack, site)
    [pruned] = entries.read(stack.ctx, [list(stack.entries.list())[-1].entry_uid])
    stack.advance(0)
    uids = entries.uids

    def listed_then_restored(*arguments, **options):
        found = list(uids(*arguments, **options))
        entries.restore(stack.ctx, replace(pruned, first_seen=stack.clock.now()))
        return iter(found)

    monkeypatch.setattr(entries, "uids", listed_then_restored)
    stack.client.prune()
    assert stack.entries.get(pruned.uid).title == "Post 1"
