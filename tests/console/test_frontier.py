"""The console's Frontier page, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from tests.console.visiting import go, press, row, settled
from tests.frontier.test_frontier import EMPTY, article, rows
from tests.support.site import Page

pytestmark = pytest.mark.xdist_group("console")


def test_each_retry_button_takes_just_the_pages_that_it_names(page, store, site):
    feed = store.feeds.add(site.serve("/feed.xml", EMPTY)).id
    site.serve("/good", article("Good"))
    site.serve("/untitled", Page("<p>Words", headers={"Content-Type": "text/html"}))
    site.serve("/down", Page(status=500))
    paths = ("/good", "/untitled", "/down", "/gone-1", "/gone-2", "/gone-3")
    store.client.frontier.add(*(site.origin + path for path in paths), feed=feed)
    page.clock.install()
    go(page, "Frontier")
    expect(row(page, "/gone-1")).to_contain_text("pending")
    store.advance(60)
    page.clock.fast_forward(60_000)
    expect(row(page, "/gone-1")).to_contain_text("dead")
    expect(page.get_by_role("button", name="Retry failed and dead")).to_be_visible()

    def pending_after(scope, label):
        press(scope, label)
        settled(page)
        return {path for path, each in rows(store).items() if each.status == "pending"}

    assert pending_after(row(page, "/gone-1"), "Retry") == {"/gone-1"}
    press(row(page, "/gone-2"), "Dismiss")
    expect(row(page, "/gone-2")).not_to_contain_text("no entry")
    page.get_by_label("Status").select_option("fetched")
    expect(page.get_by_role("button", name="Retry all")).to_have_count(0)
    page.get_by_label("Status").select_option("dead")
    assert pending_after(page, "Retry all dead pages in this list") == {"/gone-1", "/gone-2", "/gone-3"}
    page.get_by_label("Status").select_option("")
    assert pending_after(page, "Retry all failed and dead pages in this list") == set(paths[2:])
    assert pending_after(row(page, "/untitled"), "Retry") == set(paths[1:])


def test_retrying_all_is_offered_only_with_something_to_retry_and_a_dead_page_is_not_due(page, store, site):
    retry_all = page.get_by_role("button", name="Retry all")
    page.clock.install()
    go(page, "Frontier")
    expect(page.get_by_text("No pages yet.")).to_be_visible()
    expect(retry_all).to_be_hidden()

    feed = store.feeds.add(site.serve("/feed.xml", EMPTY)).id
    store.client.frontier.add(site.serve("/down", Page(status=500)), f"{site.origin}/gone", feed=feed)
    page.clock.fast_forward(10_000)
    expect(row(page, "/gone")).to_contain_text("pending")
    expect(retry_all).to_be_hidden()

    store.advance(60)
    page.clock.fast_forward(10_000)
    expect(row(page, "/down")).to_contain_text("next try due")
    expect(row(page, "/gone")).to_contain_text("given up for now, and to be checked again")
    expect(retry_all).to_be_visible()
    page.get_by_label("Host").fill("other.example")
    expect(page.get_by_text("No page matches.")).to_be_visible()
    expect(retry_all).to_be_hidden()
