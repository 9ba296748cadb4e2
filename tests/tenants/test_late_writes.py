"""A tenant is erased in the middle of a piece of work, which then goes on and must leave nothing of it."""

import pytest

from feedweir.delivery.webhooks import leftovers
from feedweir.enrichment.steps import Steps
from feedweir.errors import NotFound
from feedweir.feeds.logins import Login
from feedweir.search.manifest import StoredManifest
from feedweir.stories import state
from feedweir.stories.step import StoryStep
from tests.support.faults import Killed
from tests.support.feeds import post, rss
from tests.support.site import Page
from tests.tenants.test_leaving import GONE, MARKER, STAYS, follow, let_the_workers_finish, traces


def leave(world):
    world.clock.sleep(1)
    assert world.client.tenants.remove(GONE).finished


def leaving_during_request(world, site, path, answer):
    """Serve an address whose first answer is held up until the tenant has been erased."""

    def page(_):
        if len(site.visits_to(path)) == 1:
            leave(world)
        return answer

    return site.serve(path, page)


def leave_before(world, monkeypatch, owner, name):
    """Erase the tenant when the method is next called. Returns a list that has an item once that has happened."""
    method, reached = getattr(owner, name), []

    def late(*args, **kwargs):
        if not reached:
            reached.append(name)
            leave(world)
        return method(*args, **kwargs)

    monkeypatch.setattr(owner, name, late)
    return reached


def work(world):
    for _ in range(3):
        world.events()
        world.advance(61)


def kept_for(world, webhook):
    return [each for kind in ("told", "set-aside", "digest") for each in world.ctx.table.query(f"{kind}#{webhook.id}")]


def hook(world, site, status, **options):
    url = leaving_during_request(world, site, "/hook", Page(status=status))
    return world.client.webhooks.add(url, initial=True, no_duplicates=True, **options)


@pytest.mark.parametrize("status", [200, 400])
def test_a_delivery_clears_what_it_stored_for_an_erased_webhook(world, site, status):
    webhook = hook(world, site, status, tenant_ids=[GONE])
    follow(world, site, GONE, "/feed", MARKER)
    work(world)

    assert site.visits_to("/hook")
    assert kept_for(world, webhook) == []


@pytest.mark.parametrize("status", [200, 400])
def test_the_second_pass_clears_up_after_a_delivery_that_died(embedded, site, monkeypatch, status):
    world, clear = embedded, leftovers.clear
    webhook = hook(world, site, status, tenant_ids=[GONE])
    feed_id = follow(world, site, GONE, "/feed", MARKER)

    def die_if_removed(table, webhook_id):
        if not list(table.query("webhooks")):
            raise Killed
        clear(table, webhook_id)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(leftovers, "clear", die_if_removed)
        work(world)
    assert kept_for(world, webhook)

    let_the_workers_finish(world)
    assert (kept_for(world, webhook), traces(world, GONE, MARKER, feed_id)) == ([], {})


def test_an_operators_webhook_loses_a_late_refusal_even_if_its_filter_is_edited(world, site):
    webhook = hook(world, site, 400, tenant_ids=[GONE, STAYS])
    feed_id = follow(world, site, GONE, "/feed", MARKER)
    work(world)
    assert kept_for(world, webhook)
    world.client.webhooks.edit(webhook.id, tenant_ids=[STAYS])

    let_the_workers_finish(world)
    assert traces(world, GONE, MARKER, feed_id) == {}


@pytest.mark.parametrize("late", ["/feed", "/page", "/audio"])
def test_a_poll_a_page_or_a_media_copy_leaves_nothing(world, site, late):
    item = f"""<title>{MARKER}</title><link>{site.origin}/page</link>
        <enclosure url="{site.origin}/audio" type="audio/mpeg"/>"""
    answers = {
        "/feed": f'<rss version="2.0"><channel><title>News</title><item>{item}</item></channel></rss>',
        "/page": f"<html><title>News</title><article><p>{f'A sentence of {MARKER} news. ' * 40}</p></article>",
        "/audio": f"ID3\0\0\0\0{MARKER}".encode(),
    }
    site.pages |= answers
    leaving_during_request(world, site, late, answers[late])
    settings = {"/feed": {}, "/page": {"full_text": "on"}, "/audio": {"media": "on"}}[late]
    feed = world.feeds.add(f"{site.origin}/feed", tenant_id=GONE, check=False, **settings)
    work(world)
    assert site.visits_to(late)

    let_the_workers_finish(world)
    assert traces(world, GONE, MARKER, feed.id) == {}


@pytest.mark.parametrize(("owner", "name"), [(Steps, "examine"), (StoryStep, "save")])
def test_enrichment_leaves_nothing_even_for_a_later_tenant_of_the_id(world, site, monkeypatch, owner, name):
    world.client.config.set("stories", "on")
    world.client.watches.add("news", MARKER, tenant_id=GONE)
    feed_id = follow(world, site, GONE, "/feed", MARKER)
    uids = [entry.entry_uid for entry in world.entries.list(feed=feed_id)]
    reached = leave_before(world, monkeypatch, owner, name)
    work(world)
    assert reached
    world.feeds.add(site.serve("/empty", rss()), tenant_id=GONE, check=False)

    let_the_workers_finish(world)
    assert traces(world, MARKER, feed_id, state.key_of(GONE), *uids) == {}


def test_search_indexing_leaves_nothing(world, site, monkeypatch):
    world.client.config.set("search", "on")
    follow(world, site, STAYS, "/other", "marimba")
    work(world)
    feed_id = follow(world, site, GONE, "/feed", MARKER)
    reached = leave_before(world, monkeypatch, StoredManifest, "publish")
    world.events()
    world.advance(301)
    assert reached

    let_the_workers_finish(world)
    assert traces(world, GONE, MARKER, feed_id) == {}


@pytest.mark.parametrize("kind", ["feed", "sitemap"])
def test_a_feed_that_was_being_checked_is_not_added(world, site, kind):
    sitemap = (
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{site.origin}/a</loc></url></urlset>'
    )
    url = leaving_during_request(world, site, f"/{MARKER}", sitemap if kind == "sitemap" else rss(post(1)))
    with pytest.raises(NotFound, match="just been removed"):
        world.feeds.add(url, tenant_id=GONE, type=kind, login=Login(bearer=MARKER))

    let_the_workers_finish(world)
    assert (traces(world, GONE, MARKER), list(world.ctx.secrets.names())) == ({}, [])
