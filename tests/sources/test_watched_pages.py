"""A watched page, from its changes to their events and chat messages."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count

import pytest

from feedweir.delivery.digests import parts
from feedweir.delivery.webhooks import chat
from feedweir.model.event_log import Event
from feedweir.model.scrapers import Selectors
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.poll.poll import poll_now
from feedweir.sources.website import listings
from feedweir.sources.website.watching.compare import MAX_LINES, compare
from feedweir.sources.website.watching.page import read_content
from feedweir.store import feeds, payloads, spill
from tests.support.faults import Fuse, Killed
from tests.support.news import html
from tests.support.receiver import Receiver, announce
from tests.support.site import Page

TICKS = count(400)


def pricing(pro="$12", *, cards=False):
    """Every copy has another clock, counter, token, advertisement and testimonial."""
    tick, plans = next(TICKS), [("Free", "$0", "1 seat"), ("Pro", pro, "5 seats"), ("Team", "$40", "20 seats")]
    if cards:
        boxes = "".join(f"<div class=plan><h3>{a}</h3><p>{b}</p><p>{c}</p></div>" for a, b, c in reversed(plans))
    else:
        boxes = "<table>" + "".join(f"<tr><td>{a}<td>{b}<td>{c}" for a, b, c in plans) + "</table>"
    return html(
        f"""<html><title>Pricing</title><body><nav><a href=/>{"Start" if cards else "Home"}</a></nav>
        <main><h1>Pricing</h1><p>Updated {tick} minutes ago · {tick},204 views</p><div>{boxes}</div>
        <div class=ad-slot>Try brand {"x" * (400 + tick % 7)}</div>
        <blockquote class=testimonial>{"So good! " * (tick % 5)}</blockquote>
        <p>Server time: 10:{tick % 60:02}:07 UTC</p><input type=hidden value={tick}></main>
        <footer>Rendered by web{tick}</footer>"""
    )


def follow(world, url, **settings):
    feed = world.feeds.add(url, check=False, type="website", **settings).id
    poll(world, feed)
    return feed


def poll(world, feed):
    world.clock.sleep(61)
    world.feeds.poll(feed, force=True)


def changes(world, feed):
    found = [event["diff"] for event in world.events("EntryUpdated") if event["feed_id"] == feed]
    return [diff and (diff["removed"], diff["added"]) for diff in found]


def price(old, new):
    return [f"Pro | {old} | 5 seats"], [f"Pro | {new} | 5 seats"]


def diff_of(old, new):
    diff = compare(*(read_content(f"<body>{each}".encode(), None, Selectors()).lines for each in (old, new)))
    return diff and (list(diff.removed), list(diff.added))


def test_a_pricing_page_gives_every_real_change_once_and_nothing_else(world, site):
    feed = follow(world, site.serve("/", pricing()))
    for pro, cards in [("$12", 0), ("$15", 0), ("$15", 0), ("$12", 0), ("$12", 1), ("$12", 1), ("$9", 1), ("$8", 0)]:
        site.serve("/", pricing(pro, cards=cards))
        poll(world, feed)
    assert changes(world, feed) == [price("$12", "$15"), price("$15", "$12"), price("$12", "$9"), price("$9", "$8")]
    (new,) = world.events()
    assert "$8" in world.entries.get(new["entry_uid"]).text


@pytest.mark.slow
@pytest.mark.parametrize("then", ["$15", "$12"], ids=["it stays", "it goes back"])
def test_a_death_at_any_step_neither_loses_nor_repeats_a_change(world, site, then):
    for moment in count(1):
        path, fuse = f"/{moment}", Fuse(moment)
        feed = follow(world, site.serve(path, pricing()))
        site.serve(path, pricing("$15"))
        world.clock.sleep(61)
        ctx = replace(world.ctx, table=fuse.wrap(world.ctx.table), blobs=fuse.wrap(world.ctx.blobs))
        with suppress(Killed):
            poll_now(ctx, feeds.read(world.ctx.table, feed), max_wait=None)
        was_stored = len(list(payloads.ids(world.ctx.blobs, feed))) == 2
        for _ in range(2):
            site.serve(path, pricing(then))
            poll(world, feed)
        there_and_back = [price("$12", "$15"), price("$15", "$12")] if was_stored else []
        assert changes(world, feed) == ([price("$12", "$15")] if then == "$15" else there_and_back), moment
        if fuse.moments < moment:
            break
    assert moment > 8


def test_a_change_long_after_the_entry_was_pruned_has_its_diff(world, site):
    feed = follow(world, site.serve("/", pricing()))
    world.clock.sleep(45 * DAY)
    world.client.prune()
    assert not list(world.entries.list())
    for pro in ("$12", "$15", "$15"):
        site.serve("/", pricing(pro))
        poll(world, feed)
    assert changes(world, feed) == [price("$12", "$15")]


def test_a_feed_of_the_earlier_release_announces_nothing_for_the_upgrade(embedded, site):
    feed, blobs = follow(embedded, url := site.serve("/", pricing())), embedded.ctx.blobs
    blobs.delete([f"{spill.folder(feed)}watched.gz"])
    listings.write(blobs, feed, None, replace(listings.read(blobs, feed), recipe=repr((url, Selectors()))))
    poll(embedded, feed)
    assert changes(embedded, feed) == []
    site.serve("/", pricing("$15"))
    poll(embedded, feed)
    assert changes(embedded, feed) == [price("$12", "$15")]


def test_narrowing_the_page_is_no_change_of_the_publishers(embedded, site):
    feed = follow(embedded, site.serve("/", pricing()))
    embedded.feeds.edit(feed, scraper=json.dumps({"article": {"content": "table"}}))
    poll(embedded, feed)
    site.serve("/", pricing(cards=True))  # The selector matches nothing now.
    poll(embedded, feed)
    assert changes(embedded, feed) == [None]


def test_a_short_page_with_no_title_is_watched_until_it_is_gone(world, site):
    feed = follow(world, site.serve("/", html("<p>Open</p>")))
    for page in (html("<div id=app></div>"), html("<p>Closed</p>"), Page(status=410)):
        site.serve("/", page)
        poll(world, feed)
    assert changes(world, feed) == [(["Open"], ["Closed"])]
    assert [event["reason"] for event in world.events("EntryRemoved")] == ["gone"]


@pytest.mark.parametrize(
    "template",
    [
        "<p>Last updated: 2026-12-23 10:{}:00 UTC",
        "<p>Page generated at Wed, 23 Dec 2026 10:{}:00 GMT",
        "<div>10:{}:07</div>",
        "<span class=clock>10:{}</span>",
        "<p>Posted {} minutes ago by Ann",
        "<p>{} people are viewing this at $12",
        "<p>Visitors: 1,2{}",
        "<p>Comments ({})",
        "<p>Request ID: 9f8a{}bc77",
        "<p>Sale ends in 02:{}:10",
        "<div><b>Sponsored</b> Brand {}</div>",
        "<table><tr><td>API<td>Operational<td>checked {}s ago</table>",
    ],
)
def test_what_changes_by_itself_is_no_change(template):
    assert diff_of(*(f"<h1>Status</h1>{template.format(number)}" for number in (11, 12))) is None


@pytest.mark.parametrize(
    "template",
    [
        "<p>Now ${}",
        "<p>Version 3.{}",
        "<p>Only {} left in stock",
        "<p>Deadline: 2027-01-{} 17:00:00",
        "<p>Deadline</p><p>2027-01-{} 17:00:00</p>",
        "<p>Next update at {}:00 UTC",
        "<p>Ships in {} days",
        "<p>Up to {},000 views per month",
        "<div><h3>Pro</h3><p>$5</p><p>{},000 page views</p></div><div>Free</div>",
        "<div class=promo>{}% off</div>",
        "<aside>Price: ${}</aside>",
        "<p>SHA-256: {}aabbccddeeff00112233",
        "<p>Per token: 0.0000{}",
    ],
)
def test_a_price_a_version_a_quantity_or_a_deadline_is_a_change(template):
    removed, added = diff_of(*(f"<h1>Shop</h1>{template.format(number)}" for number in (11, 12)))
    assert "11" in removed[0]
    assert "12" in added[0]


def test_values_that_swap_places_and_lines_that_change_headings_are_changes():
    states = "<p>API<p>{}<p>Mail<p>{}"
    assert diff_of(states.format("Up", "Down"), states.format("Down", "Up"))[1] == ["API | Down", "Mail | Up"]
    roads = "<h2>Open roads</h2>{}<h2>Closed roads</h2>{}"
    moved = diff_of(roads.format("<p>Mill Lane", ""), roads.format("", "<p>Mill Lane"))
    assert moved == (["Open roads | Mill Lane"], ["Closed roads | Mill Lane"])


def test_each_line_of_a_large_card_names_it():
    card = "<div><h3>Pro</h3><p><b>$</b><b>{}</b></p><ul><li>SSO<li>Audit<li>Support</ul></div><div>Ask</div>"
    assert diff_of(card.format(12), card.format(15)) == (["Pro | $12"], ["Pro | $15"])


def test_a_large_diff_is_cut_and_says_so():
    pages = ("".join(f"<p>Item {n} costs {n + rise}" for n in range(3000)) for rise in (0, 1))
    diff = compare(*(read_content(page.encode(), None, Selectors()).lines for page in pages))
    assert (len(diff.added), len(diff.removed), diff.truncated) == (MAX_LINES, MAX_LINES, True)


def test_a_chat_that_names_no_type_gets_a_pages_changes_and_no_other_edits(world, site):
    feed, add = follow(world, site.serve("/", pricing()), tags=["rivals"]), world.client.webhooks.add
    by_feed, by_tag, digest, typed = (Receiver(site, f"/hook/{number}") for number in range(4))
    add(by_feed.url, format="slack", feeds=feed)
    add(by_tag.url, format="discord", tags="rivals")
    add(digest.url, format="slack", digest="2m")
    add(typed.url, format="slack", types="NewEntry")
    announce(world, "an edit", kind="EntryUpdated", entry_uid="0" * 32, feed_id=feed, tags=["rivals"], diff=None)
    site.serve("/", pricing("$15"))
    poll(world, feed)
    assert price("$12", "$15") in changes(world, feed)
    for _ in range(4):
        world.advance(61)
    assert [len(each.taken) for each in (by_feed, digest, typed)] == [1, 1, 0]
    assert "- Pro | $12 | 5 seats\n+ Pro | $15 | 5 seats" in json.loads(by_feed.visits()[0].body)["text"]
    assert b"+ Pro | $15" in digest.visits()[0].body
    assert len([visit for visit in site.visits if visit.path.startswith("/hook/1")]) == 1


def test_a_chat_shows_a_diff_escaped_and_within_its_limits():
    lines = ["@everyone <!channel> **&** " * 11] * 25
    detail = {"event_id": "e", "title": "T", "diff": {"added": lines, "removed": lines, "truncated": False}}
    event = Event("EntryUpdated", detail)
    stories = parts.by_story([event] * 30)
    digest = parts.make("w", stories, chat.discord_pages(stories), datetime(2027, 1, 1, tzinfo=UTC))
    for text in (chat.discord(each)["content"] for each in (event, *digest)):
        assert len(text) <= 2000
        assert "\\+ @\u200beveryone" in text
        assert "more changes on the page" in text
    assert "<!channel>" not in json.dumps(chat.slack(event))


def test_a_header_row_is_news_only_when_a_column_is_renamed():
    plans = [("Free", "$0", "1 seat"), ("Pro", "$12", "5 seats")]
    cards = "".join(f"<div><h3>{a}</h3><p>{b}</p><ul><li>{c}</ul></div>" for a, b, c in plans)
    table = "<table><tr><th>Plan<th>Price<th>Seats" + "".join(f"<tr><td>{a}<td>{b}<td>{c}" for a, b, c in plans)
    assert diff_of(table, cards) is None
    assert diff_of(cards, table) is None
    assert diff_of(table, cards.replace("$12", "$15")) == price("$12", "$15")
    assert diff_of(table, table.replace("Seats", "Guests")) == (["Plan | Price | Seats"], ["Plan | Price | Guests"])
