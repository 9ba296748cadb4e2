"""A tenant's usage is fit for billing."""

import json

import pytest

from feedweir import NotFound
from feedweir.model.feeds import Profile
from feedweir.model.jobs import POLL, Job
from feedweir.model.time import DAY
from feedweir.retention import prune
from feedweir.store import feeds
from feedweir.tenants import usage
from tests.support.api import Api
from tests.support.feeds import rss


@pytest.fixture
def feed(world, site):
    """A feed that has had five polls, each with a new entry."""
    feed = world.feeds.add(site.origin + "/feed", tenant_id="acme", check=False)
    for number in range(5):
        site.serve("/feed", rss(number))
        world.clock.sleep(DAY)
        world.feeds.poll(feed.id)
    return feed


def totals(world):
    [it] = world.client.tenants.list()
    return it.feeds, it.polls, it.entries, it.stored_entries


def test_totals_outlast_pruning_and_stored_bytes_follow_it(world, feed):
    before = world.client.tenants.get("acme").stored_bytes
    assert before == sum(len(world.ctx.blobs.open(key).read()) for key in world.ctx.blobs.list("raw/"))
    world.feeds.edit(feed.id, retention_days=1)
    world.client.prune()
    assert totals(world) == (1, 5, 5, 2)
    assert 0 < world.client.tenants.get("acme").stored_bytes < before


def test_a_prune_that_dies_and_is_repeated_counts_nothing_twice(world, site, feed):
    world.feeds.edit(feed.id, retention_days=1)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(prune, "delete_entries", lambda *_, **__: 1 / 0)
        world.client.prune()
    world.clock.sleep(DAY)
    world.client.prune()
    site.serve("/feed", rss(9))
    world.feeds.poll(feed.id)
    assert totals(world) == (1, 6, 6, 2)


@pytest.mark.parametrize("purge", [False, True])
def test_totals_outlast_a_feed_that_was_never_measured(world, feed, purge):
    world.feeds.remove(feed.id, purge=purge)
    world.advance(3600)
    assert totals(world) == (0, 5, 5, 0 if purge else 5)
    assert bool(world.client.tenants.get("acme").stored_bytes) is not purge


def test_pages_list_tenants_known_from_quotas_keys_or_an_earlier_release(world, site):
    world.client.tenants.set("by quota", max_feeds=1)
    world.client.keys.add(tenant_id="by-key")
    feeds.create(world.ctx.table, Profile(site.origin, world.clock.now(), tenant_id="old"), lambda it: Job(POLL, it))
    hurried = world.client.tenants.page(within=-1)
    assert not hurried.items and hurried.next_cursor
    listed = Api(world.client).all("/tenants", limit=2)
    assert [(each["tenant_id"], each["feeds"]) for each in listed] == [("by quota", 0), ("by-key", 0), ("old", 1)]


def test_a_measurement_that_runs_out_of_time_says_so_and_the_next_goes_on(world, site, feed, monkeypatch):
    monkeypatch.setattr(usage, "_BATCH", 1)
    world.feeds.poll(world.feeds.add(site.serve("/other", rss(7)), tenant_id="acme", check=False).id)
    first, second = (world.client.tenants.get("acme", within=-1) for _ in range(2))
    assert not first.complete
    assert first.entries < second.entries == 6


def test_a_removed_tenant_has_no_usage_or_quotas_left(world, feed):
    world.client.tenants.set("acme", max_feeds=5, min_interval="1h")
    world.client.tenants.remove("acme")
    for _ in range(3):
        world.advance(3600)
    assert not list(world.client.tenants.list())
    with pytest.raises(NotFound):
        world.client.tenants.get("acme")
    assert not [each for each in world.ctx.table.scan() if each.key.partition.startswith(("meters#", "holds#"))]


def test_the_commands_set_and_list_quotas(weir):
    weir("tenant", "set", "acme", "--max-feeds", "3", "--min-interval", "15m")
    quotas = json.loads(weir("tenant", "list", "--json").stdout)["quotas"]
    assert (quotas["max_feeds"], quotas["min_interval_sec"]) == (3, 900)
