"""The list of feeds in the console: its count, order, filters, export and import."""

import time

import pytest
from playwright.sync_api import expect

from tests.console.visiting import answer, go, press
from tests.support.site import Page

pytestmark = pytest.mark.xdist_group("console")


@pytest.fixture
def papers(served):
    """Sixty feeds, which fill more than a page. The last is a tenant's."""
    rows = [f"https://site{n}.example/feed,Paper {n:02},{'odd' if n % 2 else 'even'}," for n in range(60)]
    assert served("POST", "/opml", body="\n".join(["url,title,tag,tenant", *rows]) + "acme").status == 200


def titles(page):
    return page.locator("main td.main > a:first-child")


def test_the_list_is_counted_and_sorted_across_its_pages_and_keeps_its_place(page, papers, site, weir):
    time.sleep(1)  # Times are kept to the second, and this feed must be added after the others.
    weir("add", url := site.serve("/feed", Page(status=500)), "--no-check")
    weir("poll", url, status=1)
    go(page, "Feeds")
    expect(page.locator("#count")).to_have_text("61 feeds.")
    press(page, "Show more")
    expect(titles(page)).to_have_text([url, *(f"Paper {n:02}" for n in range(60))])

    page.get_by_label("Search").fill("paper")
    expect(page.locator("#count")).to_have_text("60 feeds match.")
    press(page, "Show more")
    page.get_by_role("link", name="Paper 58").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Paper 58")
    page.go_back()
    expect(page.get_by_role("link", name="Paper 58")).to_be_in_viewport()
    expect(page.get_by_label("Search")).to_have_value("paper")

    page.get_by_label("Search").fill("")
    page.get_by_label("Sort by").select_option("Latest added")
    expect(titles(page).first).to_have_text(url)
    page.get_by_label("Sort by").select_option("Longest quiet")
    expect(page).to_have_url(f"{page.url.partition('#')[0]}#/feeds?sort=-last_new_entry")
    page.get_by_label("Sort by").select_option("Most failures")
    expect(page.locator("main tbody tr").first).to_contain_text("1 failure")


def test_tags_and_tenants_are_offered_and_the_export_follows_every_filter(page, papers, served):
    go(page, "Feeds")
    offered = "input => [...input.list.options].map((option) => [option.value, option.label])"
    expect(page.get_by_label("Tenant")).to_be_visible()
    assert page.get_by_label("Tag").evaluate(offered) == [["even", "30 feeds"], ["odd", "30 feeds"]]

    page.get_by_label("Tag").fill("odd")
    page.get_by_label("Search").fill("site5")
    with page.expect_download() as download:
        press(page, "Export")
    assert download.value.path().read_text().count("xmlUrl") == 6
    expect(page.locator("#count")).to_have_text("6 feeds match.")

    page.get_by_role("link", name="tenant: acme").click()
    expect(titles(page)).to_have_text(["Paper 59"])
    expect(page.get_by_label("Tenant")).to_have_value("acme")
    expect(page.locator("#count")).to_have_text("1 feed matches.")


def test_a_failed_row_is_named_by_its_title_and_the_list_refreshes(page, served):
    page.clock.install()
    page.reload()
    go(page, "Feeds")
    expect(page.get_by_label("Tenant")).to_be_hidden()
    press(page, "Import")
    listed = b'<opml><body><outline text="Lost Gazette" xmlUrl="ftp://a.example/"/></body></opml>'
    page.get_by_label("File").set_input_files({"name": "feeds.opml", "mimeType": "text/xml", "buffer": listed})
    with page.expect_response("**/feeds?*"):
        answer(page, "Import")
    expect(page.get_by_role("dialog").get_by_role("cell")).to_contain_text("Lost Gazette")
    press(page, "Close")

    served("POST", "/feeds", json={"url": "https://b.example/feed", "check": False})
    page.clock.fast_forward(10_000)
    expect(titles(page)).to_have_text(["https://b.example/feed"])
    expect(page.locator("#count")).to_have_text("1 feed.")


def test_an_import_that_runs_out_of_time_is_sent_again_with_its_cursor(page):
    added, left, bad = {"status": "added"}, {"status": "error", "error": "time"}, {"status": "error", "error": "bad"}
    replies = [{"items": [added, left, left], "next_cursor": "more"}, {"items": [added, bad], "next_cursor": None}]
    sent = []

    def reply(route):
        sent.append((route.request.url.partition("?")[2], route.request.headers["content-type"]))
        route.fulfill(json=replies.pop(0))

    page.route("**/opml*", reply)
    go(page, "Feeds")
    press(page, "Import")
    page.get_by_label("File").set_input_files({"name": "feeds.csv", "mimeType": "text/csv", "buffer": b"a\nb\nc"})
    answer(page, "Import")
    expect(page.get_by_role("dialog")).to_contain_text("2 feeds added, 0 there already, 1 failed.")
    assert sent == [("", "application/octet-stream"), ("cursor=more", "application/octet-stream")]


def test_an_imported_address_is_pending_until_it_has_answered(page, site):
    go(page, "Feeds")
    press(page, "Import")
    listed = f"{site.origin}/dead".encode()
    page.get_by_label("File").set_input_files({"name": "feeds.txt", "mimeType": "text/plain", "buffer": listed})
    answer(page, "Import")
    expect(page.locator("main tbody .badge")).to_have_text(["pending"])


def test_an_export_that_is_refused_says_why(page):
    refusal = {"status": 422, "detail": "there are too many feeds to export in time"}
    page.route("**/opml", lambda route: route.fulfill(status=422, json=refusal))
    go(page, "Feeds")
    press(page, "Export")
    expect(page.get_by_role("status")).to_contain_text(refusal["detail"])
