"""Watches in the console, in headless Chromium."""

import json

import pytest
from playwright.sync_api import expect

from tests.console.visiting import answer, go, press
from tests.stories.news import BRIDGE
from tests.support.feeds import post, rss

pytestmark = pytest.mark.xdist_group("console")

MARKUP = "<img src=x onerror=alert(1)> <b>bold</b>"


def test_a_query_is_previewed_only_when_asked_and_then_saved_edited_and_removed(page, served, weir, site):
    items = [{"id": "1", "title": f"Cisco {MARKUP}"}, {"id": "2", "title": "Juniper"}]
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": MARKUP, "items": items}
    weir("run", "--once", site.serve("/feed", json.dumps(feed)))
    sent = []
    page.on("request", lambda it: it.method == "POST" and sent.append(it.url.removeprefix(served.url)))
    page.clock.install()
    go(page, "Watches")
    expect(page.get_by_text("No watches yet.")).to_be_visible()

    press(page, "Add a watch")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Query").press_sequentially("cisco")
    page.clock.fast_forward(5000)
    press(dialog, "Preview")
    expect(dialog).to_contain_text("It matches 1 of the newest 2 entries")
    expect(dialog.locator("td.main")).to_have_text(f"Cisco {MARKUP}{MARKUP}")
    expect(dialog).to_contain_text("Stories are off")
    assert served("GET", "/watches").json()["items"] == []

    dialog.get_by_label("Query").fill("cisco OR juniper")
    expect(dialog).not_to_contain_text("It matches")
    answer(page, "Add", Name=MARKUP)
    row = page.get_by_role("row").filter(has_text=MARKUP)
    expect(row).to_contain_text("No webhook or outlet uses it.")
    assert sent == ["/watches/preview", "/watches"]

    press(row, "Edit")
    answer(page, "Save", Query="juniper")
    expect(row.locator("code")).to_have_text("juniper")
    press(row, "Preview")
    expect(dialog.locator("td.main")).to_contain_text(["Juniper"])
    answer(page, "Close")
    press(row, "Remove")
    answer(page, "Remove")
    expect(page.get_by_text("No watches yet.")).to_be_visible()


def test_a_query_that_cannot_be_read_shows_its_place_and_reason(page):
    go(page, "Watches")
    press(page, "Add a watch")
    query = page.get_by_label("Query")
    for button, typed, position in (("Preview", '𠮷野家 "beef', 5), ("Add", 'cisco "ios', 7)):
        answer(page, button, Name="news", Query=typed)
        expect(page.get_by_role("alert")).to_contain_text(f"Query: at character {position} ")
        expect(page.get_by_role("alert")).to_contain_text("quote")
        expect(query).to_be_focused()
        assert query.evaluate("it => it.value.slice(it.selectionStart, it.selectionEnd)") == '"'


def test_each_watch_shows_what_it_goes_to_and_one_in_use_is_not_removed(page, served, site):
    for tenant in (None, "acme"):
        served("POST", "/watches", json={"name": "vendors", "query": "cisco", "tenant_id": tenant})
    served("POST", "/outlets", json={"watch": "vendors", "title": "Vendor news"})

    go(page, "Watches")
    own, acmes = page.locator("tbody tr").all()
    press(acmes, "Add a webhook")
    answer(page, "Add", Address=f"{site.origin}/hook")
    answer(page, "Close")
    [hook] = [each["id"] for each in served("GET", "/webhooks").json()["items"]]
    expect(own).to_contain_text("Vendor news")
    expect(own).not_to_contain_text("webhook")
    expect(acmes).to_contain_text(f"webhook {hook[:8]}")
    expect(acmes).not_to_contain_text("outlet")
    press(acmes, "Remove")
    answer(page, "Remove")
    expect(page.get_by_role("alert")).to_contain_text(f"is used by webhook {hook[:8]}")


def test_a_preview_shows_the_stories_of_its_matches(page, weir, site):
    weir("config", "set", "stories", "on")
    for number, (title, text) in enumerate(BRIDGE[:3]):
        item = post(1, title=title, description=text, link=f"https://news.example/{number}", pubDate=None)
        weir("add", site.serve(f"/{number}", rss(item)))
    weir("run", "--once")
    weir("watch", "add", "orla", "orla")

    go(page, "Watches")
    press(page, "Preview")
    story = page.get_by_role("dialog").get_by_role("group")
    story.get_by_text("2 matches").click()
    expect(story).to_contain_text("The whole story has 3 entries from 3 feeds.")
    expect(story.get_by_role("link", name=BRIDGE[2][0])).to_be_visible()


@pytest.mark.parametrize(("link", "heading"), [("Turn them on", "Settings"), ("Vendors", "Vendors")])
def test_following_a_link_in_a_preview_keeps_the_unsaved_watch(page, weir, site, link, heading):
    feed = {"version": "https://jsonfeed.org/version/1.1", "title": "Vendors", "items": [{"id": "1", "title": "Cisco"}]}
    weir("run", "--once", site.serve("/feed", json.dumps(feed)))
    go(page, "Watches")
    press(page, "Add a watch")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Query").fill("cisco")
    press(dialog, "Preview")
    with page.context.expect_page() as opened:
        dialog.get_by_role("link", name=link).click()
    expect(opened.value.get_by_role("heading", level=1)).to_have_text(heading)
    expect(dialog.get_by_label("Query")).to_have_value("cisco")
