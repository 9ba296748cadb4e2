"""A tenant's listing costs what its own data does, and not the store's."""

from collections import Counter

import feedweir
from feedweir.client import Client
from feedweir.delivery.outlets import selection
from feedweir.model.values import replace
from feedweir.ports import Key, Record
from feedweir.store import entries, entry_listings, readiness, records
from tests.support.outlets import fetch, stock


class CountingTable:
    def __init__(self, table):
        self.table, self.counts = table, Counter()

    def get(self, keys):
        self.counts.update(calls=1, rows=len(keys))
        return self.table.get(keys)

    def query(self, *args):
        return self._counted(self.table.query(*args))

    def lookup(self, *args):
        return self._counted(self.table.lookup(*args))

    def _counted(self, rows):
        rows = list(rows)  # DynamoDB bills a page whether or not it is used.
        self.counts.update(calls=1, rows=len(rows))
        return iter(rows)


def furnish(world, tenant):
    """Give a tenant some of everything, under the names that all the others use too."""
    client, table = world.client, world.ctx.table
    for name in ("one", "two"):
        feed = stock(world, name, "storm", "calm", tenant_id=tenant, tags=["news"])
        for entry in entries.read(world.ctx, list(entries.uids(table, feed.id))):
            ready = readiness.Readiness(entry=entry, changed_at=entry.first_seen, story_id=entry.uid)
            table.put([replace(readiness.to_record(ready, None), announce=False)])
    world.feeds.pause(feed.id)
    client.webhooks.add("http://127.0.0.1:9/hook", tenant_ids=tenant)
    client.watches.add("weather", "storm", tenant_id=tenant, preview=False)
    return client.outlets.add(tag="news", tenant_id=tenant)


def test_ten_times_as_much_of_other_tenants_costs_a_tenant_nothing(world, monkeypatch):
    monkeypatch.setattr(selection, "MAX_MERGED_FEEDS", 1)
    since, outlet, own = world.clock.now(), furnish(world, "acme"), {"tenant_id": "acme"}
    listings = {
        "feeds": (2, lambda it: it.feeds.page(**own).items),
        "by tag": (2, lambda it: it.feeds.page(tag="news", **own).items),
        "by health": (1, lambda it: it.feeds.page(health="paused", **own).items),
        "by host": (2, lambda it: it.feeds.page(host="127.0.0.1", **own).items),
        "by word": (1, lambda it: it.feeds.page(q="two", **own).items),
        "by address": (1, lambda it: it.feeds.page(q="http://127.0.0.1:9/one", **own).items),
        "opml": (2, lambda it: it.feeds.export_opml(**own).feeds),
        "entries": (4, lambda it: it.entries.list(**own)),
        "entries by tag": (4, lambda it: it.entries.page(tag="news", since=since, **own).items),
        "tag outlet": (4, lambda _: fetch(world, outlet)[1].items),
        "webhooks": (1, lambda it: it.webhooks.list(**own)),
        "outlets": (1, lambda it: it.outlets.list(**own)),
        "watches": (1, lambda it: it.watches.list(**own)),
        "preview": (2, lambda it: it.watches.preview("storm", **own).matches),
        "stories": (4, lambda it: it.stories.page(**own).items),
    }

    def costs():
        table, found = world.ctx.table, {}
        for name, (size, listing) in listings.items():
            list(listing(world.client))  # The first listing of webhooks or outlets labels those of earlier releases.
            counting = CountingTable(table)
            world.swap(table=counting)
            assert len(list(listing(Client(world.backend)))) == size, name
            world.swap(table=table)
            found[name] = counting.counts
        return found

    furnish(world, "other")
    before = costs()
    for number in range(9):
        furnish(world, f"other-{number}")
    assert costs() == before


def test_webhooks_and_outlets_of_an_earlier_release_are_listed(world):
    at = "2026-01-01T00:00:00Z"
    hook = {"id": "ab", "shown_url": "http://127.0.0.1:9/", "added_at": at, "filter": {"tenant_ids": ["acme"]}}
    outlet = {"token_hash": records.digest("token"), "added_at": at, "tag": "news", "tenant_id": "acme"}
    world.ctx.table.put([Record(Key("webhooks", "ab"), hook), Record(Key("outlets", "cd"), outlet)])
    assert [each.id for each in world.client.webhooks.list(tenant_id="acme")] == ["ab"]
    assert [each.tag for each in world.client.outlets.list(tenant_id="acme")] == ["news"]


def test_an_edit_moves_a_webhook_to_its_new_tenants_list(world):
    webhooks = world.client.webhooks
    hook = webhooks.add("http://127.0.0.1:9/hook", tenant_ids="acme")
    assert len(list(webhooks.list(tenant_id="acme"))) == 1
    webhooks.edit(hook.id, tenant_ids="bolt")
    assert [len(list(webhooks.list(tenant_id=each))) for each in ("acme", "bolt")] == [0, 1]


def test_a_copy_adds_to_lists_that_were_complete(embedded, tmp_path):
    embedded.client.outlets.add(tag="news", tenant_id="acme")
    with feedweir.open(tmp_path / "target") as target:
        assert not list(target.outlets.list(tenant_id="acme"))
        embedded.client.copy(to_store=tmp_path / "target")
        assert len(list(target.outlets.list(tenant_id="acme"))) == 1


def test_merged_listings_have_no_gap_or_repeat(world):
    sizes = (0, 1, 2, 3, 15, 16, 17, 18, 90)
    ids = [stock(world, f"f{size}", *map(str, range(size)), tenant_id="acme").id for size in sizes]
    table = world.ctx.table
    whole = list(entries.sort_keys(table))
    assert list(entry_listings.merged(table, ids)) == whole
    assert list(entry_listings.merged(table, ids, before_key=whole[4])) == whole[5:]
