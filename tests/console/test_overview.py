from playwright.sync_api import expect

import feedweir
from tests.console.visiting import press
from tests.support.feeds import rss
from tests.support.site import Page


def test_a_gone_feed_is_named_linked_and_can_be_left_paused(page, weir, site):
    with feedweir.open(weir.store, allow_networks="127.0.0.1") as client:
        feed = client.feeds.add(site.serve("/feed", Page(status=410)), check=False, autodiscover=False)
        client.feeds.poll(feed.id)
    page.reload()
    expect(page.get_by_role("link", name="HTTP 410")).to_have_attribute("href", f"#/feeds/{feed.id}")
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
