"""The Events, Settings and Blocked pages, in headless Chromium."""

import pytest
from playwright.sync_api import expect

import feedweir
from feedweir import testing
from feedweir.model.event_log import Event
from tests.console.visiting import answer, go, press
from tests.support.feeds import rss

pytestmark = pytest.mark.xdist_group("console")


@pytest.fixture
def log(weir, served):
    """Gives a function that logs events from their envelopes."""
    with feedweir.open(weir.store) as client:
        append = client._backend.base.log.append
        yield lambda *envelopes: append([Event(each["detail-type"], each["detail"]) for each in envelopes])


def posts(numbers):
    return [testing.new_entry(title=f"Post {number}") for number in numbers]


def shows(page, newest, oldest):
    titles = [f"Post {number}" for number in range(newest, oldest - 1, -1)]
    expect(page.locator("tbody td.main > a")).to_have_text(titles)


def test_events_opens_on_the_last_hundred_goes_back_and_follows_with_no_gap(page, log):
    log(*posts(range(1, 2401)))
    page.clock.install()
    page.reload()
    page.clock.fast_forward(61_000)
    go(page, "Events")
    shows(page, 2400, 2301)

    log(*posts(range(2401, 2404)))
    page.clock.fast_forward(2000)
    shows(page, 2403, 2304)

    press(page, "Pause")
    log(*posts(range(2404, 2554)))
    press(page, "Resume")
    shows(page, 2553, 2454)
    press(page, "Show older")
    shows(page, 2553, 2354)

    log(*posts([2554]))
    page.clock.fast_forward(2000)
    shows(page, 2554, 2354)


def test_every_type_of_event_has_its_words_and_its_time(page, log):
    go(page, "Events")
    expect(page.get_by_text("No events yet.")).to_be_visible()
    log(
        testing.new_entry(title="<b>Bridge</b>", feed_title="Coast News", tenant_id="acme"),
        testing.entry_ready(watches=["roads"], story_id="s1", first_in_story=True),
        testing.entry_updated(changed=["title"], diff={"added": ["a", "b"], "removed": ["c"], "truncated": False}),
        testing.entry_removed(reason="gone"),
        testing.feed_updated(changed=["url"]),
        testing.feed_health_changed(previous="healthy", health="degraded", reason="HTTP 502"),
    )
    words = ["healthy → degraded · HTTP 502", "changed: url", "its page answers 410", "2 lines added, 1 removed"]
    words += ["matches roads · starts a story", "<b>Bridge</b>Coast News · tenant acme"]
    expect(page.locator("tbody tr")).to_contain_text(words)
    expect(page.locator("tbody time")).to_have_count(6)
    expect(page.get_by_role("button", name="Show older")).to_be_hidden()


def test_a_setting_takes_the_pages_own_spelling_and_a_reset_keeps_to_the_bounds(page):
    def row(name):
        return page.get_by_role("row").filter(has=page.get_by_text(name, exact=True))

    go(page, "Settings")
    for name, text in {"max_interval": "3\xa0d", "min_interval": "2,000 min"}.items():
        press(row(name), "Change")
        answer(page, "Save", **{name: text})
        expect(row(name)).to_contain_text(f"{text}stored")
    press(row("max_interval"), "Reset")
    expect(page.get_by_role("status")).to_contain_text("it would be 1d, which is shorter than min_interval")
    expect(row("max_interval")).to_contain_text("stored")


def test_a_block_keeps_its_reason_and_an_ipv6_address_can_be_unblocked(page):
    go(page, "Blocked domains")
    for domain, reason in ("[::1]", "It asked"), ("::1", ""):
        press(page, "Block a domain")
        answer(page, "Block", Domain=domain, Reason=reason)
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(page.locator("tbody tr")).to_contain_text(["::1It asked"])
    press(page, "Unblock")
    expect(page.get_by_text("Nothing is blocked.")).to_be_visible()


def test_a_change_made_elsewhere_holds_for_the_consoles_very_next_request(page, weir, site):
    go(page, "Settings")
    weir("config", "set", "max_interval", "30d")
    least = page.get_by_role("row").filter(has=page.get_by_text("min_interval", exact=True))
    press(least, "Change")
    answer(page, "Save", min_interval="20d")
    expect(least).to_contain_text("20dstored")

    go(page, "Feeds")
    weir("block", "add", "127.0.0.1")
    press(page, "Add a feed")
    answer(page, "Find feeds", Address=site.serve("/feed", rss(1)))
    expect(page.get_by_role("alert")).to_contain_text("is blocked")
    assert site.visits == []
