"""When a page is requested again, and for whom."""

import json
from hashlib import sha256

import pytest

from feedweir.errors import InvalidInput
from feedweir.model.values import replace
from feedweir.store import entries
from tests.support.api import Api
from tests.support.feeds import post, rss
from tests.support.site import Page, Site


def article(says, head=""):
    text = f"The forecast is for {says}, told at such length as a reader would expect of it. " * 8
    body = f"<html><head><title>Weather</title>{head}</head><body><article><p>{text}</p></article></body></html>"
    headers = {"Content-Type": "text/html", "ETag": f'"{sha256(body.encode()).hexdigest()}"'}
    return lambda visit: (
        Page(status=304) if visit.headers.get("if-none-match") == headers["ETag"] else Page(body, headers=headers)
    )


def follow(world, site, path="/feed", **settings):
    url = site.serve(path, rss(post(1, link=site.origin + "/today")))
    feed = world.feeds.add(url, check=False, **{"full_text": "on"} | settings).id
    return poll(world, feed)


def poll(world, feed):
    world.feeds.poll(feed)
    for _ in range(2):
        world.advance(61)
    return feed


def forecasts(world, feed=None):
    return [entry.text.split(",")[0].removeprefix("The forecast is for ") for entry in world.entries.list(feed=feed)]


def test_a_new_item_with_the_same_link_gets_the_page_as_it_is_then_and_older_ones_keep_theirs(world, site):
    link = site.serve("/today", article("fog"))
    feed = follow(world, site)
    site.serve("/today", article("gales"))
    site.serve("/feed", rss(post(2, link=link), post(1, link=link)))
    poll(world, feed)
    assert forecasts(world) == ["gales", "fog"]

    site.serve("/today", article("storms"))
    world.client.full_text.fetch_now(feed, again=True)
    assert forecasts(world) == ["storms", "fog"]


def test_another_feed_reuses_a_page_only_while_it_is_fresh(embedded, site):
    site.serve("/today", article("fog"))
    follow(embedded, site)
    site.serve("/today", article("gales"))
    embedded.advance(600)
    assert forecasts(embedded, follow(embedded, site, "/second")) == ["fog"]
    embedded.advance(600)
    assert forecasts(embedded, follow(embedded, site, "/third")) == ["gales"]


def test_an_edit_fetches_the_article_again_conditionally_and_a_reparse_does_not(world, site):
    link = site.serve("/today", article("fog"))
    feed = follow(world, site)
    site.serve("/feed", rss(post(1, link=link, title="Post 1, mended")))
    poll(world, feed)
    assert ["if-none-match" in visit.headers for visit in site.visits_to("/today")] == [False, True]
    assert [event["changed"] for event in world.events("EntryUpdated")][1:] == [["title"]]

    site.serve("/today", article("gales"))
    site.serve(
        "/feed", rss(post(1, link=link, title="Post 1, mended", description="What happened in post 1, and after."))
    )
    poll(world, feed)
    assert forecasts(world) == ["gales"]
    assert world.feeds.reparse(feed).mended == 0
    poll(world, feed)
    assert len(site.visits_to("/today")) == 3


@pytest.mark.parametrize("later", [Page(status=404), Page("<html><body><p>Tämä juttu on vain tilaajille, valitamme.")])
def test_an_article_outlasts_its_page(embedded, site, later):
    site.serve("/today", article("fog"))
    feed = follow(embedded, site)
    site.serve("/today", later)
    assert embedded.client.full_text.fetch_now(feed, again=True).done == 1
    assert forecasts(embedded) == ["fog"]
    assert len(embedded.events("EntryUpdated")) == 1


def test_an_article_outlasts_a_long_notice_under_its_title(embedded, site):
    site.serve("/today", article("fog"))
    feed = follow(embedded, site)
    notice = "Our licence ended, so this post cannot be shown in your country, sorry to say. " * 4
    site.serve("/today", Page(f"<html><title>Post 1</title><body><article><h1>Post 1</h1><p>{notice}</p></article>"))
    embedded.client.full_text.fetch_now(feed, again=True)
    assert forecasts(embedded) == ["fog"]


def test_a_304_from_another_page_than_the_one_held_is_not_believed(embedded, site):
    site.serve("/today", article("fog"))
    feed = follow(embedded, site)
    site.serve("/today", Page(status=301, headers={"Location": "/new"}))
    site.serve("/new", lambda visit: Page(status=304) if "if-none-match" in visit.headers else article("gales")(visit))
    embedded.client.full_text.fetch_now(feed, again=True)
    assert forecasts(embedded) == ["gales"]


@pytest.mark.parametrize("mend", ["reparse", "again"])
def test_an_entry_that_holds_a_paywall_gets_the_feeds_text_back(embedded, site, mend):
    wall, said = "<p>This article is for subscribers only.</p>", "A long story of the flood. " * 50
    url = site.serve("/feed", rss(post(1, link=site.serve("/story", f"<html><body>{wall}"), description=said)))
    feed = poll(embedded, embedded.feeds.add(url, check=False).id)
    (entry,) = embedded.entries.list()
    done = entries.FullTextState("done")
    entries.change(
        embedded.ctx, entry.entry_uid, lambda it: replace(it, article=replace(it.article, content=wall), page=done)
    )
    embedded.feeds.reparse(feed) if mend == "reparse" else embedded.client.full_text.fetch_now(feed, again=True)
    assert [(each.full_text, each.text) for each in embedded.entries.list()] == [("failed", said.strip())]


def test_stored_entries_get_their_articles_on_demand(world, site):
    feed, api = follow(world, site, full_text="off"), Api(world.client)
    assert world.client.full_text.fetch_now(feed).failed == 1
    site.serve("/today", article("fog"))
    assert api("POST", f"/feeds/{feed}/full-text", status=202).json["pending"] == 1
    world.advance(61)
    assert forecasts(world) == ["fog"]
    assert [event["full_text"] for event in world.events("EntryUpdated")] == ["failed", "done"]
    assert world.client.full_text.fetch(feed).asked == 0
    assert api("POST", f"/feeds/{feed}/full-text?again=true", status=202).json["asked"] == 1


def test_the_route_goes_through_a_long_feed_a_part_at_a_time(embedded, site, monkeypatch):
    monkeypatch.setattr("feedweir.client.full_text._BATCH", 2)
    url = site.serve("/feed", rss(*(post(number, link=None) for number in range(3))))
    path, api = f"/feeds/{poll(embedded, embedded.feeds.add(url).id)}/full-text", Api(embedded.client)
    first = api("POST", path, status=202).json
    second = api("POST", path, status=202, cursor=first["next_cursor"]).json
    assert (first["asked"], second["asked"], second["next_cursor"]) == (2, 1, None)


def test_a_paused_feed_is_refused(embedded, site):
    feed = follow(embedded, site, full_text="off")
    embedded.feeds.pause(feed)
    with pytest.raises(InvalidInput, match="paused"):
        embedded.client.full_text.fetch(feed)


def test_the_command_fetches_and_sums_up(weir, site):
    url = site.serve("/feed", rss(post(1, link=site.serve("/today", article("fog")))))
    weir("add", url)
    weir("run", "--once")
    summary = json.loads(weir("full-text", url, "--json").stdout)
    assert (summary["asked"], summary["done"], summary["failed"], summary["pending"]) == (1, 1, 0, 0)


def test_a_page_through_one_feeds_proxy_is_not_anothers(embedded, site):
    link = site.serve("/today", article("everyone"))
    with Site() as proxy:
        proxy.serve(link, article("members"))
        proxy.serve(site.origin + "/own", rss(post(1, link=link)))
        assert forecasts(embedded, follow(embedded, site, "/own", proxy=proxy.origin)) == ["members"]
        assert forecasts(embedded, follow(embedded, site)) == ["everyone"]


def test_a_feed_that_is_given_a_user_agent_while_it_waits_stops_sharing(embedded, site):
    link = site.serve("/today", lambda visit: article("pals" if visit.headers["user-agent"] == "pal" else "all")(visit))
    urls = [site.serve(path, rss(post(1, link=link))) for path in ("/own", "/other")]
    own, other = (embedded.feeds.add(url, check=False, full_text="on").id for url in urls)
    embedded.feeds.poll(own)
    embedded.feeds.poll(other)
    embedded.feeds.edit(own, user_agent="pal")
    poll(embedded, own)
    assert (forecasts(embedded, own), forecasts(embedded, other)) == (["pals"], ["all"])


def test_a_scraped_pages_authors_are_redacted(embedded, site):
    url = site.serve("/today", article("fog", '<meta name="author" content="Jo Smith (jo@blog.example)">'))
    poll(embedded, embedded.feeds.add(url, check=False, type="website", redact_emails="on").id)
    (entry,) = embedded.entries.list()
    assert [(author.name, author.email) for author in entry.authors] == [("Jo Smith", None)]


def test_a_watched_page_that_is_only_read_better_is_not_updated(embedded, site):
    feed = poll(embedded, embedded.feeds.add(site.serve("/today", article("fog")), check=False, type="website").id)
    (entry,) = embedded.entries.list()
    entries.change(
        embedded.ctx, entry.entry_uid, lambda it: replace(it, article=replace(it.article, content="Misread"))
    )
    site.serve("/today", article("fog", "<script>nonce = 2</script>"))
    poll(embedded, feed)
    assert len(embedded.events("EntryUpdated")) == 1
    site.serve("/today", article("gales"))
    poll(embedded, feed)
    assert forecasts(embedded) == ["gales"]
