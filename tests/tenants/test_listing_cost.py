"""A tenant's pages cost what its own do, and none is missing from its list, whatever crashes."""

from collections import Counter
from itertools import count

import pytest

from feedweir.client import webhook_views
from feedweir.copying.steps import copy
from feedweir.delivery import tenant_lists
from feedweir.frontier import page_store, tenant_pages
from feedweir.frontier.enqueue import submit
from feedweir.frontier.model import PageOrigin, PageStatus, Submission, Want
from feedweir.model.event_log import Event
from feedweir.model.values import replace
from feedweir.retention.purge_feed import purge
from feedweir.store import page_lists
from tests.support.faults import Fuse, Killed
from tests.support.site import Page
from tests.support.world import open_world


class CountedTable:
    def __init__(self, table):
        self._table, self.reads = table, Counter()

    def get(self, keys):
        self.reads["get"] += len(keys)
        return self._table.get(keys)

    def query(self, *args):
        return self._counted("query", self._table.query(*args))

    def lookup(self, *args):
        return self._counted("lookup", self._table.lookup(*args))

    def _counted(self, name, items):
        for item in items:
            self.reads[name] += 1
            yield item

    def __getattr__(self, name):
        return getattr(self._table, name)


def follow(world, site, tenant_id):
    url = site.serve(f"/{tenant_id}.xml", '<rss version="2.0"><channel><title>Quiet</title></channel></rss>')
    return world.feeds.add(url, tenant_id=tenant_id).id


def want(ctx, site, feed_id, *names):
    urls = [site.serve(f"/{name}", "text") for name in names]
    return submit(ctx, [Submission(url, PageOrigin.LIST, Want(feed_id)) for url in urls])


def give_up(ctx, *rows):
    for each in rows:
        page_store.change(ctx, each.key, lambda row: replace(row, status=PageStatus.DEAD, wants=(), unmet=row.wants))


def names(world, tenant_id):
    return sorted(page.url.rpartition("/")[2] for page in world.client.for_tenant(tenant_id).frontier.list())


def pointers(world):
    return [each for each in world.ctx.table.scan() if each.key.partition.startswith("tenant-list#pages#")]


def assert_pointers_outlast_rows(world):
    expiries = {each.key.sort: each.expires_at for each in pointers(world)}
    for row in (each for each in world.ctx.table.scan() if each.key.sort == "page"):
        expiry = expiries[row.data["key"]]
        assert expiry is None or expiry >= (row.expires_at or float("inf"))


def test_ten_times_the_others_pages_cost_a_tenant_no_more(world, site):
    ours, theirs = follow(world, site, "acme"), follow(world, site, "bolt")
    want(world.ctx, site, ours, "a", "shared")
    want(world.ctx, site, theirs, "shared")
    assert names(world, "acme") == ["a", "shared"]
    table, costs = CountedTable(world.ctx.table), []
    world.swap(table=table)
    frontier = world.client.for_tenant("acme").frontier
    for others in (2, 20):
        give_up(world.ctx, *want(world.ctx, site, theirs, *(f"{others}-{n}" for n in range(others))))
        table.reads.clear()
        first = frontier.page(limit=1)
        assert len({*first.items, *frontier.page(cursor=first.next_cursor, feed=ours).items}) == 2
        assert [(each.status, each.pages) for each in frontier.counts().counts] == [("pending", 2)]
        assert frontier.retry_some().pages == 0
        assert frontier.dismiss() == ()
        costs.append(dict(table.reads))
    assert costs[0] == costs[1]


def test_a_tenants_feed_is_paged_dismissed_and_retried_from_its_list(world, site):
    feed_id, frontier = follow(world, site, "acme"), world.client.frontier
    give_up(world.ctx, *want(world.ctx, site, feed_id, "a", "b", "c")[:2])
    first = frontier.page(feed=feed_id, limit=2)
    assert [*first.items, *frontier.page(feed=feed_id, cursor=first.next_cursor).items] == list(frontier.list())
    assert len(frontier.dismiss(feed=feed_id)) == 2
    assert len(list(frontier.retry(feed=feed_id))) == 2


def test_a_redirects_target_is_listed_too(world, site):
    feed_id = follow(world, site, "acme")
    assert names(world, "acme") == []
    target = site.serve("/new", Page("<html><p>Moved here.</p></html>", headers={"Content-Type": "text/html"}))
    world.client.frontier.add(site.serve("/old", Page("", status=301, headers={"Location": target})), feed=feed_id)
    for _ in range(3):
        world.advance(60)
    assert names(world, "acme") == ["new", "old"]


def test_a_pointer_outlasts_its_row_whenever_a_writer_dies(world, site):
    feed_id = follow(world, site, "acme")
    for moment in count(1):
        ctx = replace(world.ctx, table=Fuse(moment).wrap(world.ctx.table))
        try:
            rows = want(ctx, site, feed_id, f"page-{moment}")
            give_up(ctx, *rows)
            page_store.change(ctx, rows[0].key, lambda row: replace(row, wants=row.unmet, unmet=()))
            give_up(ctx, *rows)
        except Killed:
            continue
        break
    assert_pointers_outlast_rows(world)
    assert page_lists.read(world.ctx.table, [(feed_id, rows[0].key)])[0].expires_at


@pytest.mark.parametrize("stored_by", ["an earlier release", "a copy"])
def test_rows_without_pointers_are_listed_before_and_after_the_backfill(world, site, monkeypatch, stored_by):
    feed_id, table = follow(world, site, "acme"), world.ctx.table
    give_up(world.ctx, want(world.ctx, site, feed_id, "a", "b")[0])
    page_lists.delete(table, feed_id)
    tenant_lists.outdate(table)
    if stored_by == "an earlier release":
        rows = [each for each in table.scan() if each.key.sort == "page"]
        table.put([replace(row, data={**row.data, "listed_for": []}) for row in rows])
    with monkeypatch.context() as hurried:
        hurried.setattr(tenant_pages, "_BACKFILL_SECONDS", -1)
        assert (names(world, "acme"), pointers(world)) == (["a", "b"], [])
    assert names(world, "acme") == ["a", "b"]
    assert_pointers_outlast_rows(world)


def test_only_a_tenants_feed_has_pointers_and_they_go_with_it(world, site):
    feed_ids = [follow(world, site, tenant_id) for tenant_id in (None, "acme", "bolt")]
    for feed_id in feed_ids:
        want(world.ctx, site, feed_id, "shared")
    assert len(pointers(world)) == 2
    world.client.tenants.remove("acme")
    assert names(world, "bolt") == ["shared"]
    world.feeds.remove(feed_ids[2])
    purge(world.ctx, feed_ids[2])
    assert pointers(world) == []


def test_a_tenants_backlog_is_counted_among_its_own_events(world, site, monkeypatch):
    monkeypatch.setattr(webhook_views, "_MAX_BACKLOG_COUNTED", 3)
    webhooks = world.client.for_tenant("acme").webhooks
    webhooks.add(site.serve("/hook", ""))
    for owner in ["bolt"] * 5 + ["acme", "bolt", "acme"]:
        world.ctx.log.append([Event("NewEntry", {"tenant_id": owner})])
    assert [(each.backlog, each.backlog_capped) for each in webhooks.list()] == [(2, False)]


def test_a_copy_lists_the_pages_anew(world, site, tmp_path):
    give_up(world.ctx, want(world.ctx, site, follow(world, site, "acme"), "a", "b")[0])
    with open_world("embedded", tmp_path / "target") as target:
        want(target.ctx, site, follow(target, site, "bolt"), "c")
        assert names(target, "bolt") == ["c"]
        copy(world.backend, target.backend, lambda progress: None)
        assert names(target, "acme") == ["a", "b"]
        assert_pointers_outlast_rows(target)
