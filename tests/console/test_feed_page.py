"""Adding and editing a feed, and a feed's own page, in headless Chromium."""

import json
import threading

import pytest
from playwright.sync_api import expect

from tests.console.visiting import answer, go, press
from tests.support.feeds import post, rss
from tests.support.news import html
from tests.support.newsroom import block, front, headline
from tests.support.site import Page

pytestmark = pytest.mark.xdist_group("console")


def find(page, url, **fields):
    go(page, "Feeds")
    press(page, "Add a feed")
    answer(page, "Find feeds", Address=url, **fields)


def subscribed(served):
    return served("GET", "/feeds").json()["items"]


def open_feed(page, served):
    [feed] = subscribed(served)
    page.goto(f"{served.url}/#/feeds/{feed['id']}")


def test_editing_tags_keeps_those_with_commas_and_quotes_whole(page, served, site):
    tags = ["News, Politics & Law", '"Odd", too', "daily"]
    served("POST", "/feeds", json={"url": f"{site.origin}/feed", "check": False, "tags": tags})
    open_feed(page, served)
    press(page, "Edit")
    answer(page, "Save", Tags=page.get_by_label("Tags").input_value() + ", “a, b”, new,")
    expect(page.get_by_role("link", name="new", exact=True)).to_be_visible()
    assert subscribed(served)[0]["tags"] == [*tags, "a, b", "new"]

    press(page, "Edit")
    answer(page, "Save", Tags="weekly, News, Politics & Law")
    expect(page.get_by_role("link", name="weekly")).to_be_visible()
    assert subscribed(served)[0]["tags"] == ["weekly", "News, Politics & Law"]


def test_a_feed_behind_a_permanent_redirect_is_recognised_and_gains_the_tags(page, served, site):
    url = site.serve("/new", rss(1))
    served("POST", "/feeds", json={"url": url, "tags": ["old"]})
    find(page, site.serve("/old", Page(status=301, headers={"Location": url})))
    expect(page.get_by_role("dialog")).to_contain_text("Already subscribed")
    answer(page, "Subscribe", Tags="old, fresh")
    expect(page.get_by_text("It gained 1 tag.")).to_be_visible()
    assert [(feed["url"], feed["tags"]) for feed in subscribed(served)] == [(url, ["old", "fresh"])]


def test_cancelling_a_slow_subscription_leaves_no_feed(page, served, site):
    find(page, site.serve("/feed", rss(1)))
    expect(page.get_by_role("radio")).to_be_checked()
    release = threading.Event()
    site.serve("/feed", lambda _: release.wait(60) and rss(1))
    with page.expect_request("**/feeds"):
        answer(page, "Subscribe")
    press(page, "Cancel")
    expect(page.get_by_role("dialog")).to_have_count(0)
    release.set()
    expect(page.get_by_text("Cancelled. Nothing was added.")).to_be_visible()
    assert subscribed(served) == []


def test_a_site_with_no_feed_is_previewed_and_followed_for_a_tenant(page, served, site):
    served("POST", "/feeds", json={"url": f"{site.origin}/other", "check": False, "tenant_id": "acme"})
    find(page, site.serve("/", front(block(range(8)))), Tenant="acme")
    expect(page.get_by_role("radio", name="finds 8 articles")).to_be_checked()
    expect(page.get_by_role("link", name=headline(0))).to_be_visible()
    answer(page, "Subscribe", Tags="news")
    expect(page.get_by_role("link", name="Tenant: acme", exact=True)).to_be_visible()  # The list has "tenant: acme".
    [feed] = served("GET", "/feeds?tag=news").json()["items"]
    assert (feed["tenant_id"], feed["type"]) == ("acme", "website")

    press(page, "Edit")
    wrong = json.dumps({"list": {"article_selector": "li.nothing"}})
    page.locator("[name=scraper]").fill(wrong)
    answer(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("matches nothing")
    expect(page.get_by_role("alert")).not_to_contain_text("--no-check")
    page.get_by_label("Save without trying").check()
    answer(page, "Save")
    expect(page.get_by_role("definition").filter(has_text="scraper=")).to_contain_text("li.nothing")


def test_a_dead_feed_shows_its_last_good_payload_and_moves_to_a_suggestion(page, served, site, weir):
    def document(title, *items):
        links = f"<title>{title}</title><link>{site.origin}/</link>"
        return f"<rss version='2.0'><channel>{links}{''.join(items)}</channel></rss>"

    item = f"<item><guid>1</guid><title>Привет</title><link>{site.origin}/1</link></item>"
    cyrillic = {"Content-Type": "text/xml; charset=koi8-r"}
    url = site.serve("/feed", Page(document("Новости", item).encode("koi8-r"), headers=cyrillic))
    weir("run", "--once", url, "--autodiscover", "on")
    site.serve("/", html('<html><link rel="alternate" type="application/rss+xml" href="/next"></html>'))
    successor = site.serve("/next", document("Новости"))
    for status in [500] * 8 + [410]:
        site.serve("/feed", Page("Sorry", status))
        weir("poll", url, "--force", status=1)
    weir("run", "--once")

    open_feed(page, served)
    expect(page.get_by_role("button", name="Leave paused")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("(the last 9 polls have all failed)")
    press(page, "Last good payload")
    expect(page.locator("dialog pre")).to_contain_text("Привет")
    press(page, "Close")
    press(page, "Use this address")
    answer(page, "Move")
    expect(page.get_by_role("button", name="Pause", exact=True)).to_be_visible()
    assert subscribed(served)[0]["url"] == successor


def test_a_removed_entry_and_a_pause_that_the_server_asked_for_are_shown(page, served, site, weir):
    url = site.serve("/feed", rss(post(1, guid="one")))
    weir("run", "--once", url)
    tombstone = '<deleted-entry xmlns="http://purl.org/atompub/tombstones/1.0" ref="one" when="2099-01-01T00:00:00Z"/>'
    site.serve("/feed", rss(2).replace("</channel>", f"{tombstone}</channel>"))
    weir("poll", url, "--force")
    site.serve("/feed", Page(status=429, headers={"Retry-After": "3600"}))
    weir("poll", url, "--force", status=1)

    open_feed(page, served)
    expect(page.get_by_role("row", name="Post 1")).to_contain_text("The publisher took it down")
    press(page, "Refetch")
    expect(page.get_by_text("The server asked for a pause. It will be polled in")).to_be_visible()


def test_a_failing_feed_counts_each_error_apart_and_still_fails_after_a_pause(page, served, store, site):
    feed = store.feeds.add(f"{site.origin}/feed", check=False, autodiscover=False)
    for status in (500, 500, 502, 502):
        site.serve("/feed", Page(status=status))
        store.feeds.poll(feed.id)
    open_feed(page, served)
    expect(page.get_by_role("alert")).to_contain_text("(2 polls in a row; the last 4 polls have all failed)")

    health = page.locator(".heading .badge").first
    press(page, "Pause")
    expect(health).to_have_text("paused")
    press(page, "Resume")
    expect(health).to_have_text("degraded")


def test_skipping_the_trial_is_offered_only_when_the_trial_is_what_failed(page, served, site):
    url = site.serve("/", front(block(range(8))))
    assert served("POST", "/feeds", json={"url": url, "scraper": "auto"}).status == 201
    served("POST", "/blocked-domains", json={"domain": "127.0.0.2"})
    open_feed(page, served)
    press(page, "Edit")
    skip = page.get_by_label("Save without trying")

    # A message may quote what was typed, so its words cannot show what kind of error it is.
    answer(page, "Save", min_interval="--no-check")
    expect(page.get_by_role("alert")).to_contain_text("cannot use '--no-check'")
    expect(skip).to_have_count(0)
    answer(page, "Save", min_interval="", Address=f"http://127.0.0.2:{site.port}/")
    expect(page.get_by_role("alert")).to_contain_text("blocked")
    expect(skip).to_have_count(0)

    answer(page, "Save", Address=site.serve("/plain", html("<html><body><p>Welcome</p></body></html>")))
    expect(page.get_by_role("alert")).to_contain_text("scraper: found no list of articles")
    expect(page.get_by_role("alert")).not_to_contain_text("--")
    expect(skip).to_be_visible()
    answer(page, "Save", Address=f"{site.origin}/absent")
    expect(page.get_by_role("alert")).to_contain_text("HTTP 404")
    skip.check()
    answer(page, "Save")
    expect(page.get_by_role("link", name=f"{site.origin}/absent")).to_be_visible()
