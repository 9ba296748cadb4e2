"""An operator's round of the console, which must go the same on a store and on a stack. Workers must be running."""

from playwright.sync_api import expect

from tests.console.visiting import PAGES, answer, go, press, settled
from tests.support.feeds import rss

TITLE = "Lighthouse Log"


def add_watch_and_remove_a_feed(page, served, site):
    refused = []
    page.on("response", lambda it: it.status >= 400 and refused.append((it.status, it.url)))
    go(page, "Feeds")
    press(page, "Add a feed")
    answer(page, "Find feeds", Address=site.serve("/lighthouse", rss(1, title=TITLE)))
    answer(page, "Subscribe")
    expect(page.get_by_role("link", name="Post 1", exact=True)).to_be_visible()
    its_page = page.url

    go(page, "Events")
    expect(page.get_by_role("row").filter(has_text=TITLE).filter(has_text="Post 1").first).to_be_visible()

    for route in PAGES.values():
        page.goto(f"{served.url}/#/{route}")
        settled(page)
        expect(page.get_by_role("button", name="Try again")).to_have_count(0)

    page.goto(its_page)
    page.get_by_role("button", name="View", exact=True).first.click()
    expect(page.get_by_role("dialog")).to_contain_text(f"<title>{TITLE}</title>")
    answer(page, "Close")
    press(page, "Pause")
    expect(page.get_by_role("button", name="Resume", exact=True)).to_be_visible()
    assert refused == []

    press(page, "Remove")
    answer(page, "Remove")
    expect(page.get_by_role("heading", level=1)).to_have_text("Feeds")
    page.get_by_label("Search").fill(TITLE)
    expect(page.get_by_text("No feed matches.")).to_be_visible()
