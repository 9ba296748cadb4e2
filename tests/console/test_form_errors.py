"""Each form's errors are in the form's own words, in headless Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.console.visiting import answer, go, press
from tests.support.feeds import rss
from tests.support.site import Page

pytestmark = pytest.mark.xdist_group("console")

# These are an API's name, an option of the command line, and pydantic's words.
FOREIGN = re.compile(r"\b[a-z]+_[a-z]+\b|(?<!\S)--[a-z]|Input should")
TOO_LONG = "x" * 300


def refusal(page, button, **fields):
    """Send the open form, and return the error that it shows."""
    with page.expect_response(lambda response: response.status >= 400 or response.url.endswith("/discover")):
        answer(page, button, **fields)
    expect(page.locator("dialog [aria-busy]")).to_have_count(0)
    text = page.get_by_role("dialog").get_by_role("alert").inner_text()
    assert not FOREIGN.search(text), text
    return text


def blames(page, button, label, wrong):
    """The error must name the field, and stand beside it. The field is then put back as it was."""
    control = page.get_by_role("dialog").get_by_label(label, exact=True)
    before = control.input_value()
    assert refusal(page, button, **{label: wrong}).startswith(f"{label}: ")
    expect(control).to_have_attribute("aria-invalid", "true")
    control.fill(before)


def test_the_forms_of_tenants_watches_and_blocks(page, served):
    served("PATCH", "/tenants/acme", json={"max_watches": 0})
    page.goto(f"{served.url}/#/tenants/acme")
    press(page, "Set quotas")
    for wrong in ("many", "1.5", "-1", "9" * 30):
        blames(page, "Save", "Most feeds", wrong)
    for wrong in ("soon", "9" * 30):
        blames(page, "Save", "Shortest time between polls", wrong)
    answer(page, "Cancel")

    go(page, "Tenants")
    press(page, "Add a tenant")
    blames(page, "Add", "Id", TOO_LONG)
    answer(page, "Cancel")

    go(page, "Watches")
    press(page, "Add a watch")
    assert "its quota of 0 (Most watches)" in refusal(page, "Add", Name="floods", Query="flood", Tenant="acme")
    page.get_by_label("Tenant").fill("")
    for label, wrong in {"Name": TOO_LONG, "Tenant": TOO_LONG, "Query": "(flood"}.items():
        blames(page, "Add", label, wrong)
    answer(page, "Cancel")

    go(page, "Blocked domains")
    press(page, "Block a domain")
    blames(page, "Block", "Domain", "not a domain")


def test_the_form_of_a_webhook(page, served, site):
    url = f"{site.origin}/feed"
    for tenant in ("acme", "bolt"):
        served("POST", "/feeds", json={"url": url, "check": False, "tenant_id": tenant})
    go(page, "Webhooks")
    press(page, "Add a webhook")
    page.get_by_text("Filters, headers and more").click()
    page.get_by_label("Address").fill(f"{site.origin}/hook")
    wrong = {"Address": "ftp://a.example/", "Label": TOO_LONG, "Digest": "often", "Tags": TOO_LONG}
    wrong |= {"Feeds": f"{site.origin}/absent", "Tenants": TOO_LONG, "Headers": "Host: a.example"}
    for label, text in wrong.items():
        blames(page, "Add", label, text)
    blames(page, "Add", "Feeds", url)  # Two tenants have it.


def test_the_forms_that_add_and_import_feeds(page, site):
    go(page, "Feeds")
    press(page, "Add a feed")
    assert "asks for a login" in refusal(page, "Find feeds", Address=site.serve("/members", Page(status=401)))
    answer(page, "Find feeds", Address=site.serve("/feed", rss(1)))
    blames(page, "Subscribe", "Tags", TOO_LONG)
    answer(page, "Cancel")

    def choose(content):
        page.get_by_label("File").set_input_files({"name": "feeds.txt", "mimeType": "text/plain", "buffer": content})

    press(page, "Import")
    choose(b"<opml><body></body></opml>")
    assert refusal(page, "Import").startswith("File: ")
    choose(f"{site.origin}/feed".encode())
    blames(page, "Import", "Tag", TOO_LONG)
