"""A page that several tenants want shows none of them how another came by it."""

from feedweir.copying import steps
from feedweir.frontier import page_states
from feedweir.frontier.enqueue import submit
from feedweir.frontier.model import PageOrigin, Submission, Want
from tests.support.feeds import rss
from tests.support.world import open_world


def want(world, site, tenant_id):
    feed = world.feeds.add(site.serve(f"/{tenant_id}.xml", rss()), tenant_id=tenant_id)
    page = Submission(site.serve("/page", "Text"), PageOrigin.SPIDER, Want(feed.id), parent=feed.url, depth=2)
    submit(world.ctx, [page])
    return feed


def finder_shown_to(world, tenant_id):
    [page] = world.client.for_tenant(tenant_id).frontier.list()
    return page.origin, page.parent, page.depth


def test_the_address_of_a_tenant_that_leaves_is_not_shown_to_the_next(world, site):
    want(world, site, "first")
    want(world, site, "second")
    assert finder_shown_to(world, "first") == ("spider", f"{site.origin}/first.xml", 2)
    world.client.tenants.remove("first")
    world.work()
    assert finder_shown_to(world, "second") == ("manual", None, 0)


def test_nor_is_that_of_a_feed_that_the_row_has_no_more_room_for(world, site, monkeypatch):
    monkeypatch.setattr(page_states, "_MAX_FEEDS", 1)
    want(world, site, "first")
    want(world, site, "second")
    assert finder_shown_to(world, "second") == ("manual", None, 0)


def test_nor_does_it_follow_a_feed_that_comes_to_need_a_row_of_its_own(world, site):
    want(world, site, "first")
    second = want(world, site, "second")
    world.feeds.edit(second.id, user_agent="Mine")
    world.advance(60)
    pages = list(world.client.for_tenant("second").frontier.list())
    assert [page.parent for page in pages] == [None, None]


def test_nor_does_it_follow_such_a_feed_into_a_store_that_has_the_page(embedded, site, tmp_path):
    want(embedded, site, "first")
    embedded.feeds.edit(want(embedded, site, "second").id, user_agent="Mine")
    with open_world("embedded", tmp_path / "target") as target:
        want(target, site, "third")
        steps.copy(embedded.backend, target.backend, lambda _: None)
        assert {page.parent for page in target.client.for_tenant("second").frontier.list()} == {None}
