"""The console's Webhooks pages, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from tests.console.visiting import answer, go, press, row
from tests.support.receiver import Receiver, announce, only
from tests.support.site import Page

pytestmark = pytest.mark.xdist_group("console")


def test_two_chats_are_told_apart_and_an_address_given_twice_is_warned_of(page, store, site):
    url = f"{site.origin}/services/T01/B02/Zx81Kq0PwT4v"
    first = store.client.webhooks.add(url, format="slack")
    go(page, "Webhooks")
    press(page, "Add a webhook")
    page.get_by_label("Format").select_option("slack")
    answer(page, "Add", Address=url, Label="<b>Night desk")
    expect(page.get_by_role("dialog")).to_contain_text(f"This address is also that of webhook {first.id[:8]}")
    expect(row(page, first.id[:8])).to_be_visible()
    expect(row(page, "<b>Night desk")).to_be_visible()
    assert "Zx81" not in page.content()
    answer(page, "Remove it again")
    expect(row(page, "Night desk")).to_have_count(0)

    page.goto(f"{page.url}/{first.id[:8]}")  # This is how `status` names it.
    press(page, "Test")
    expect(page.get_by_role("status")).to_contain_text("404")
    press(page, "Remove")
    answer(page, "Remove")
    expect(page.get_by_text("No webhooks yet.")).to_be_visible()


def test_cancelling_a_slow_add_does_not_lose_the_secret(page, store, site):
    go(page, "Webhooks")
    press(page, "Add a webhook")
    held = []
    page.route("**/webhooks", lambda route: held.append(route))
    with page.expect_request("**/webhooks"):
        answer(page, "Add", Address=f"{site.origin}/hook")
    answer(page, "Cancel")
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_contain_text("too late to cancel")
    held[0].continue_()
    expect(page.get_by_label("Signing secret")).to_be_visible()
    page.keyboard.press("Escape")
    assert page.get_by_label("Signing secret").input_value().startswith("whsec_")
    answer(page, "Remove it again")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert list(store.client.webhooks.list()) == []


def test_the_form_sets_every_option_and_an_edit_changes_only_what_was_touched(page, store, site):
    store.client.watches.add("floods", "flood", tenant_id="acme")
    go(page, "Webhooks")
    press(page, "Add a webhook")
    expect(page.get_by_label("EntryRemoved")).to_be_visible()
    page.get_by_text("Filters, headers and more").click()
    page.get_by_label("Tenants").fill("acme")
    for label in ("floods", "first entry of each story", "An article once"):
        page.get_by_label(label).check()
    receiver = Receiver(site)
    answer(page, "Add", Address=receiver.url, Tags='"News, Politics", law', Digest="08:00", Headers="Token: a:b")
    expect(page.get_by_role("alert")).to_contain_text("Digest: a time needs its zone")
    answer(page, "Add", Digest="2 hours")
    expect(page.get_by_role("dialog")).to_contain_text("Stories are now turned on")
    answer(page, "Close")
    added = only(store)
    assert (added.digest, added.per_story, added.no_duplicates, added.filter.types) == (
        "2h",
        True,
        True,
        ("EntryReady",),
    )
    assert (added.filter.watches, added.filter.tenant_ids) == (("floods",), ("acme",))
    assert added.filter.tags == ("News, Politics", "law")

    page.get_by_role("link", name=added.url).click()
    press(page, "Edit")
    answer(page, "Save", Label="Floods", Digest="")
    expect(page.get_by_role("heading", level=1)).to_have_text("Floods")
    assert (only(store).digest, only(store).filter) == (None, added.filter)
    press(page, "Test")
    expect(page.get_by_role("status")).to_contain_text("answered 200")
    assert receiver.visits()[-1].headers["token"] == "a:b"

    press(page, "Edit")
    page.get_by_label("Take its headers off").check()
    answer(page, "Save")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert only(store).headers == ()


def test_set_aside_events_appear_by_themselves_and_are_skipped_paused_and_retried(page, store, site):
    receiver = Receiver(site)
    store.client.webhooks.add(receiver.url, label="Desk")
    page.clock.install()
    go(page, "Webhooks")
    receiver.refuses = ["alpha", "beta", "delta"]
    announce(store, "alpha", "beta", "gamma", "delta")
    store.advance(60)
    page.clock.fast_forward(30_000)
    row(page, "Desk").get_by_role("link", name="3", exact=True).click()

    press(row(page, "beta"), "Skip")
    answer(page, "Skip")
    expect(page.locator("tbody tr")).to_contain_text(["alpha", "delta"])
    expect(row(page, "beta")).to_have_count(0)
    press(page, "Pause")
    expect(page.get_by_text("Paused: by hand")).to_be_visible()
    expect(page.get_by_text("Resume it to retry")).to_be_visible()
    press(page, "Resume")
    receiver.refuses = ["delta"]
    press(page, "Retry now")
    expect(page.get_by_role("status")).to_contain_text("Still set aside: 1 event")
    press(page, "Skip all set aside")
    answer(page, "Skip")
    expect(row(page, "delta")).to_have_count(0)
    assert page.get_by_text("Still set aside").count() == 0
    assert (receiver.taken, only(store).skipped) == (["gamma", "alpha"], 2)


def test_a_failure_is_not_left_on_the_screen_after_signing_out(page, store, site):
    store.client.webhooks.add(site.serve("/hook", Page(status=500)), label="Desk")
    go(page, "Webhooks")
    press(row(page, "Desk"), "Test")
    expect(page.get_by_role("status")).to_contain_text("500")
    press(page, "Sign out")
    assert page.locator(".notice").count() == 0
