"""Tenants, their keys and their usage in the console, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from tests.console.visiting import answer, go, press
from tests.support.feeds import rss

pytestmark = pytest.mark.xdist_group("console")

AWKWARD = "<b>Café</b> & co. 100%?"


def fact(page, name):
    return page.locator(f'dt:text-is("{name}") + dd')


def open_tenant(page, name):
    go(page, "Tenants")
    page.get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def test_a_first_tenant_is_added_and_its_quotas_are_set_and_lifted(page, served):
    go(page, "Tenants")
    expect(page.get_by_text("No tenants yet.")).to_be_visible()
    press(page, "Add a tenant")
    answer(page, "Add", **{"Id": AWKWARD, "Most feeds": "1,000", "Shortest time between polls": "100m"})
    expect(page.get_by_role("heading", level=1)).to_have_text(AWKWARD)
    expect(fact(page, "Feeds")).to_have_text("0 of 1,000")
    expect(fact(page, "Shortest time between polls")).to_have_text("100 min")

    press(page, "Set quotas")
    answer(page, "Save", **{"Most feeds": "", "Most watches": "many"})
    expect(page.get_by_role("alert")).to_contain_text("Most watches: cannot use 'many': expected a whole number")
    answer(page, "Save", **{"Most watches": "0", "Shortest time between polls": "15 min"})
    expect(fact(page, "Watches")).to_have_text("0 of 0 · it can add no more")

    go(page, "Tenants")
    press(page, "Add a tenant")
    answer(page, "Add", **{"Id": AWKWARD, "Most feeds": "5"})
    expect(page.get_by_role("alert")).to_contain_text("already")
    [tenant] = served("GET", "/tenants").json()["items"]
    assert tenant["tenant_id"] == AWKWARD
    assert tenant["quotas"] == {"max_feeds": None, "max_watches": 0, "max_webhooks": None, "min_interval_sec": 900}


def test_a_key_is_shown_once_whatever_is_cancelled_and_is_revoked(page, served):
    served("PATCH", "/tenants/acme", json={})
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    open_tenant(page, "acme")
    held = []
    page.route("**/keys", lambda route: held.append(route))
    press(page, "Add a key")
    page.get_by_label("Read only").check()
    with page.expect_request("**/keys"):
        answer(page, "Add")
    answer(page, "Cancel")
    held[0].continue_()
    expect(page.get_by_role("button", name="Copy")).to_be_visible()
    page.keyboard.press("Escape")
    press(page, "Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    key = page.evaluate("navigator.clipboard.readText()")
    bearer = {"Authorization": f"Bearer {key}"}
    assert served("GET", "/tenant", bearer).json()["tenant_id"] == "acme"
    assert served("POST", "/watches", bearer, json={"name": "a", "query": "a"}).status == 403

    answer(page, "Close")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator("tbody tr")).to_contain_text("read only")
    assert key not in page.content()
    press(page, "Revoke")
    answer(page, "Revoke")
    expect(page.get_by_text("No keys.")).to_be_visible()
    assert served("GET", "/tenant", bearer).status == 401


def test_usage_leads_to_the_feeds_and_a_tenant_is_removed_only_by_its_id(page, served, weir, site):
    weir("add", site.serve("/theirs", rss(1, 2, title="Theirs")), "--tenant", AWKWARD)
    weir("run", "--once", site.serve("/ours", rss(3, title="Ours")))
    weir("run", "--once")
    open_tenant(page, AWKWARD)
    expect(fact(page, "Entries kept now")).to_have_text("2")
    page.get_by_role("link", name="Its feeds").click()
    expect(page.locator("tbody tr")).to_contain_text(["Theirs"])
    expect(page.locator("tbody tr")).to_have_count(1)

    page.go_back()
    press(page, "Remove")
    answer(page, "Remove", **{"Type its id to confirm": "yes"})
    expect(page.get_by_role("alert")).to_contain_text("nothing was removed")
    assert len(served("GET", "/feeds").json()["items"]) == 2
    answer(page, "Remove", **{"Type its id to confirm": AWKWARD})
    expect(page.get_by_role("dialog")).to_contain_text(f"{AWKWARD} is erased.")
    expect(page.get_by_role("listitem").filter(has_text="backups")).to_be_visible()
    answer(page, "Close")
    expect(page.get_by_text("No tenants yet.")).to_be_visible()
    assert [feed["title"] for feed in served("GET", "/feeds").json()["items"]] == ["Ours"]


def test_incomplete_usage_and_an_unfinished_erasure_are_said_to_be_so(page, served):
    def out_of_time(route):
        """Only a very large tenant would use up a request's time."""
        text = route.fetch().text().replace('"complete":true', '"complete":false')
        route.fulfill(body=text.replace('"finished":true', '"finished":false'), content_type="application/json")

    served("PATCH", "/tenants/acme", json={})
    page.route(lambda url: url.startswith(f"{served.url}/tenants"), out_of_time)
    go(page, "Tenants")
    expect(page.locator("tbody tr")).to_contain_text("This usage is incomplete")
    open_tenant(page, "acme")
    expect(page.get_by_text("This usage is incomplete")).to_be_visible()
    press(page, "Remove")
    answer(page, "Remove", **{"Type its id to confirm": "acme"})
    expect(page.get_by_role("dialog")).to_contain_text("The erasure of acme has not finished.")
