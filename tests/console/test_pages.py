"""The console's other pages, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from tests.console.fleet import fill
from tests.console.visiting import PAGES, answer, detail_pages, go, press, settled

pytestmark = pytest.mark.xdist_group("console")


def every_page(page, served, *more):
    """Each must load without an error, and fit the window."""
    for route in (*PAGES.values(), *more):
        page.goto(f"{served.url}/#/{route}")
        settled(page)
        assert page.get_by_role("alert").filter(has_text="Try again").all_inner_texts() == []
        assert page.evaluate("document.documentElement.scrollWidth - innerWidth") <= 0, route


def test_the_pages_that_are_tried_are_those_of_the_menu(page):
    links = page.get_by_role("navigation").get_by_role("link").all()
    routes = {f"#/{route.partition('?')[0]}" for route in PAGES.values()}
    assert {link.get_attribute("href") for link in links} == routes


def test_every_page_works_empty_and_full_in_a_narrow_window(page, served, weir, site):
    page.set_viewport_size({"width": 360, "height": 700})
    every_page(page, served)
    fill(weir.store, site, hours=1)
    [feed] = served("GET", "/feeds?tag=finance").json()["items"]
    every_page(page, served, *detail_pages(served).values())
    page.goto(f"{served.url}/#/feeds/{feed['id']}")
    expect(page.get_by_text(feed["schedule"]["reason"])).to_be_visible()
    expect(page.get_by_role("img", name="Busiest on")).to_be_visible()

    go(page, "Overview")
    failed = served("GET", "/overview").json()["totals"]["polls"]["error"]
    assert failed > 0
    expect(page.locator(".legend li", has_text="error")).to_have_text(f"error{failed}")

    go(page, "Directory")
    page.keyboard.type("coast")
    expect(page.locator("tbody tr")).to_contain_text(["Coast News"])


def test_a_domain_is_blocked_and_unblocked_by_keyboard_alone(page, served):
    page.goto(f"{served.url}/#/blocked")
    expect(page.get_by_text("Nothing is blocked.")).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.keyboard.type("*.bad.example\n")
    expect(page.get_by_role("cell", name="*.bad.example")).to_be_visible()
    expect(page.get_by_role("button", name="Block a domain")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is blocked.")).to_be_visible()


def test_a_setting_is_stored_and_reset(page):
    go(page, "Settings")
    row = page.get_by_role("row").filter(has=page.get_by_text("max_redirects", exact=True))
    press(row, "Change")
    answer(page, "Save", max_redirects="3")
    expect(row).to_contain_text("3stored")
    press(row, "Reset")
    expect(row).to_contain_text("5default")


def test_an_old_token_leads_to_signing_in_and_a_stopped_server_to_advice(page, served):
    assert served.token not in page.url
    page.goto(f"{served.url}/#token=from-an-earlier-start")
    page.get_by_label("Link or token").fill("wrong")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("That is not the token.")
    page.get_by_label("Link or token").fill(served.token)
    press(page, "Sign in")
    expect(page.get_by_text("No feeds yet.")).to_be_visible()

    served.process.terminate()
    served.process.wait(60)
    go(page, "Feeds")
    expect(page.get_by_role("alert")).to_contain_text('Is "feedweir serve" still running?')
