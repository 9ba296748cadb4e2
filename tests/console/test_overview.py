"""The console's Overview, in headless Chromium."""

import time

import pytest
from playwright.sync_api import expect

import feedweir
from feedweir.model.time import HOUR
from feedweir.wiring.embedded import EmbeddedBackend
from tests.console.visiting import press
from tests.support.feeds import post, rss
from tests.support.site import Page
from tests.support.world import SETTINGS, EmbeddedWorld, FakeClock

pytestmark = pytest.mark.xdist_group("console")


@pytest.mark.parametrize(("status", "why"), [(410, "HTTP 410"), (500, "disable_after")])
def test_a_feed_that_a_poll_paused_is_named_linked_and_can_be_left_paused(page, weir, site, status, why):
    with feedweir.open(weir.store, allow_networks="127.0.0.1") as client:
        feed = client.feeds.add(
            site.serve("/feed", Page(status=status)), check=False, autodiscover=False, disable_after=1
        )
        client.feeds.poll(feed.id)
    page.reload()
    expect(page.get_by_role("link", name=why)).to_have_attribute("href", f"#/feeds/{feed.id}")
    expect(page.get_by_text("No feed is failing.")).to_have_count(0)
    press(page, "Leave paused")
    expect(page.get_by_text("Nothing needs you.")).to_be_visible()


def test_work_with_no_worker_is_named_and_a_webhook_leads_to_its_page(page, weir, site):
    with feedweir.open(weir.store, allow_networks="127.0.0.1") as client:
        hook = client.webhooks.add(site.serve("/hook", Page()), label="Newsroom")
        feed = client.feeds.add(site.serve("/feed", rss(1)), check=False)
        client.feeds.poll(feed.id)
        site.serve("/feed", rss(2, 1))
        client.feeds.poll(feed.id)
        client.feeds.add(site.origin + "/dead", check=False)
    page.reload()
    expect(page.get_by_text("nothing is polling")).to_be_visible()
    expect(page.get_by_role("link", name="1 pending")).to_be_visible()
    page.get_by_role("link", name=f"waiting for webhook {hook.id[:8]} (Newsroom)").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Newsroom")


def test_a_daemon_that_has_stopped_is_named_though_nothing_is_due(page, weir, site):
    clock = FakeClock(time.time() - HOUR)
    world = EmbeddedWorld(EmbeddedBackend(weir.store, SETTINGS, clock), clock)
    with world.client:
        world.feeds.add(site.serve("/feed", rss(1)), check=False, interval="12h", min_interval="12h")
        world.advance(5)
    assert len(site.visits_to("/feed")) == 1
    page.reload()
    expect(page.get_by_text("nothing is polling: the daemon has stopped")).to_be_visible()
    expect(page.get_by_text("Nothing needs you.")).to_have_count(0)
    assert "the daemon has stopped" in weir("status", status=1).stdout


def test_a_poll_that_saved_an_edit_is_not_charted_as_unchanged(page, weir, site):
    weir("run", "--once", url := site.serve("/feed", rss(1)))
    site.serve("/feed", rss(post(1, title="Post 1, corrected")))
    weir("poll", url)
    page.reload()
    expect(page.locator(".legend li", has_text="updated")).to_have_text("updated1")
    expect(page.locator(".legend li", has_text="unchanged")).to_have_text("unchanged0")
    expect(page.locator(".bars i.updated")).to_have_count(1)
