"""What all the console's pages share: lists that refresh, dialogs and signing in."""

import pytest
from playwright.sync_api import expect

from tests.console.journey import add_watch_and_remove_a_feed
from tests.console.visiting import answer, go, press, settled

pytestmark = pytest.mark.xdist_group("console")

A_MINUTE = 60_000
SET_HIDDEN = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def subscribe(served, site, count):
    listed = "\n".join(f"{site.origin}/feed/{number:02}" for number in range(count))
    assert served("POST", "/opml?tag=many", body=listed).status == 200


def go_with_clock(page, name):
    page.clock.install()
    page.reload()
    go(page, name)


def hold(page, method, path):
    """Keep such requests on their way. The function that is returned lets them through."""
    held = []
    page.route(f"**{path}", lambda route: held.append(route) if route.request.method == method else route.fallback())
    return lambda: held.pop().continue_()


def test_a_list_refreshes_and_keeps_its_rows_focus_selection_and_dialog(page, served, site):
    subscribe(served, site, 60)
    go_with_clock(page, "Feeds")
    press(page, "Show more")
    rows = page.locator("tbody tr")
    expect(rows).to_have_count(60)
    link = rows.nth(55).get_by_role("link").first
    rows.nth(54).get_by_role("link").first.evaluate("link => getSelection().selectAllChildren(link)")
    link.focus()
    selected = page.evaluate("String(getSelection())")
    assert site.origin in selected

    served("PATCH", link.get_attribute("href")[1:], json={"paused": True})
    page.clock.fast_forward(A_MINUTE)
    expect(rows.nth(55)).to_contain_text("paused")
    expect(rows).to_have_count(60)
    expect(link).to_be_focused()
    assert page.evaluate("String(getSelection())") == selected

    press(page, "Add a feed")
    page.keyboard.type("half-typed")
    subscribe(served, site, 61)
    page.clock.fast_forward(A_MINUTE)
    expect(rows).to_have_count(61)
    expect(page.get_by_label("Address")).to_have_value("half-typed")


def test_a_hidden_list_asks_nothing_and_a_failing_one_says_that_it_is_stale(page, served):
    served("POST", "/blocked-domains", json={"domain": "first.example"})
    go_with_clock(page, "Blocked domains")
    page.evaluate(SET_HIDDEN, True)
    page.evaluate("() => { const real = fetch; window.asked = 0; fetch = (...given) => (asked++, real(...given)); }")
    served("POST", "/blocked-domains", json={"domain": "second.example"})
    page.clock.fast_forward(A_MINUTE)
    assert page.evaluate("asked") == 0
    page.evaluate(SET_HIDDEN, False)
    assert page.evaluate("asked") == 1
    expect(page.locator("tbody tr")).to_have_count(2)

    page.route("**/blocked-domains?*", lambda route: route.abort())
    page.clock.fast_forward(A_MINUTE)
    expect(page.get_by_role("alert")).to_contain_text("What is shown is out of date")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.unroute_all()
    page.clock.fast_forward(A_MINUTE)
    expect(page.get_by_role("alert")).to_have_count(0)


def test_back_returns_to_the_place_in_a_list_and_the_menu_to_its_top(page, served, site):
    subscribe(served, site, 60)
    go(page, "Feeds")
    press(page, "Show more")
    link = page.locator("tbody tr").nth(57).get_by_role("link").first
    link.click()
    expect(page.get_by_role("button", name="Edit")).to_be_visible()
    page.go_back()
    expect(link).to_be_in_viewport()

    go(page, "Settings")
    go(page, "Feeds")
    expect(page.locator("tbody tr")).to_have_count(50)
    assert page.evaluate("scrollY") == 0


def test_a_change_on_its_way_cannot_be_cancelled_and_its_secret_is_shown(page, site):
    go(page, "Webhooks")
    release = hold(page, "POST", "/webhooks")
    press(page, "Add a webhook")
    with page.expect_request("**/webhooks"):
        answer(page, "Add", Address=f"{site.origin}/hook")
    dialog = page.get_by_role("dialog")
    press(dialog, "Cancel")
    expect(dialog).to_contain_text("too late to cancel")
    for _ in range(3):
        page.keyboard.press("Escape")
    page.go_back()
    expect(page.locator("h1")).to_have_text("Overview")

    release()
    secret = dialog.get_by_label("Signing secret")
    assert secret.input_value().startswith("whsec_")
    page.keyboard.press("Escape")
    page.go_forward()
    expect(page.locator("h1")).to_have_text("Webhooks")
    expect(dialog).to_contain_text("Press Close when you have copied it.")
    page.once("dialog", lambda question: question.dismiss())
    with page.expect_event("dialog"):
        page.close(run_before_unload=True)
    expect(secret).to_be_visible()
    press(dialog, "Close")
    expect(dialog).to_have_count(0)


def test_a_change_that_outran_cancel_says_that_it_was_done(page):
    go(page, "Blocked domains")
    release = hold(page, "POST", "/blocked-domains")
    press(page, "Block a domain")
    with page.expect_request(lambda request: request.method == "POST"):
        answer(page, "Block", Domain="slow.example")
    answer(page, "Cancel")
    release()
    expect(page.get_by_role("status")).to_contain_text("too late to cancel, so this has been done")


def test_a_forms_error_is_in_view_beside_its_field_and_cancel_then_works(page, served, site):
    subscribe(served, site, 1)
    page.set_viewport_size({"width": 390, "height": 500})
    go(page, "Feeds")
    page.locator("tbody a").first.click()
    press(page, "Edit")
    dialog = page.get_by_role("dialog")
    more, control = dialog.get_by_text("More settings"), dialog.locator("details input").last
    more.click()
    control.fill("\x01 nonsense")
    label = control.evaluate("control => control.labels[0].firstChild.textContent")
    more.click()
    press(dialog, "Save")
    expect(dialog.get_by_role("alert")).to_be_in_viewport(ratio=1)
    assert dialog.get_by_role("alert").inner_text().startswith(f"{label}: ")
    expect(control).to_be_focused()
    expect(control).to_have_attribute("aria-invalid", "true")

    control.fill("")
    answer(page, "Save", Address="ftp://example.org/feed")
    expect(dialog.get_by_role("alert")).to_contain_text("Address: ")
    expect(dialog.get_by_role("alert")).not_to_contain_text("url: ")
    expect(dialog.locator("[aria-invalid]")).to_have_count(1)
    press(dialog, "Cancel")
    expect(dialog).to_have_count(0)


def test_signing_out_holds_in_every_tab_and_the_printed_link_signs_in(page, served):
    other = page.context.new_page()
    other.goto(served.url)
    settled(other)
    press(page, "Sign out")
    for tab in (page, other):
        expect(tab.get_by_role("heading", level=1)).to_have_text("Sign in")
    assert page.evaluate("localStorage.length") == 0

    page.get_by_label("Link or token").fill("“wrong”")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_contain_text("That is not the token.")
    page.get_by_label("Link or token").fill(f"Console  {served.console} ")
    press(page, "Sign in")
    expect(page.get_by_text("No feeds yet.")).to_be_visible()


def test_an_operators_round_works_on_a_store_as_on_a_stack(page, served, site, workers):
    add_watch_and_remove_a_feed(page, served, site)
