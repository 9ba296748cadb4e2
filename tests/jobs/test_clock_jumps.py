"""The clock is wrong for a while, and is then put right."""

from contextlib import suppress
from types import SimpleNamespace

import pytest

from feedweir.jobs import dispatcher
from feedweir.model.jobs import Lane
from feedweir.model.time import DAY, HOUR, MINUTE, from_epoch, rfc3339
from feedweir.model.values import replace
from feedweir.ports import Message
from feedweir.scheduling.decide import PollObservation, decide
from feedweir.settings import Settings
from feedweir.store import work_leases
from tests.frontier.test_frontier import article, rows, subscribe, want
from tests.support.faults import Killed
from tests.support.feeds import rss
from tests.support.site import Page

JUMPS = [10 * MINUTE, DAY, 400 * DAY, -HOUR, -DAY]


def run_for(world, minutes):
    for _ in range(minutes):
        world.advance(MINUTE - 1)


def test_a_feed_that_is_added_after_the_clock_came_back_is_polled(world, site):
    world.advance(DAY)
    world.clock.sleep(-DAY)
    world.feeds.add(site.serve("/feed", rss(1)), check=False)
    world.advance(5)
    assert world.titles() == ["Post 1"]


@pytest.mark.parametrize("jump", JUMPS)
def test_a_feed_that_was_polled_by_the_wrong_clock_goes_on_being_polled(embedded, site, jump):
    embedded.feeds.add(site.serve("/feed", rss(1)), check=False, interval="5m", retention_days=0)
    embedded.advance(5)
    embedded.advance(jump)
    run_for(embedded, 2)
    embedded.clock.sleep(-jump)
    site.serve("/feed", rss(2, 1))
    run_for(embedded, 7)
    assert embedded.titles()[-1] == "Post 2"


def test_a_pause_that_was_asked_for_by_the_wrong_clock_lasts_as_long_as_was_asked(world, site):
    world.feeds.add(site.serve("/feed", Page(status=429, headers={"Retry-After": "300"})), check=False)
    world.advance(DAY)
    world.clock.sleep(-DAY)
    site.serve("/feed", rss(1))
    run_for(world, 4)
    assert world.titles() == []
    run_for(world, 4)
    assert world.titles() == ["Post 1"]


def test_the_lease_of_a_tick_that_died_by_the_wrong_clock_holds_nobody_up(embedded, site):
    table, written = embedded.ctx.table, []

    def put_once(records):
        if written:
            raise Killed
        written.append(records)
        return table.put(records)

    dying = SimpleNamespace(get=table.get, put=put_once, query=table.query, lookup=table.lookup)
    embedded.clock.sleep(DAY)
    with suppress(Killed):
        dispatcher.tick(replace(embedded.ctx, table=dying))
    embedded.clock.sleep(-DAY)
    embedded.feeds.add(site.serve("/feed", rss(1)), check=False)
    embedded.advance(5)
    assert embedded.titles() == ["Post 1"]


def test_rounds_from_cron_go_on_too(embedded, site):
    embedded.feeds.add(site.serve("/feed", rss(1)), check=False, interval="1h")
    embedded.clock.sleep(DAY)
    list(embedded.client.run(once=True))
    embedded.clock.sleep(HOUR - DAY)
    site.serve("/feed", rss(2, 1))
    list(embedded.client.run(once=True))
    assert embedded.titles() == ["Post 1", "Post 2"]


def test_a_message_that_was_queued_by_the_wrong_clock_is_recalled(embedded):
    queue = embedded.ctx.queue
    embedded.clock.sleep(DAY)
    queue.send(Lane.CHORES, [Message("stranded")])
    embedded.clock.sleep(-DAY)
    queue.send(Lane.CHORES, [Message("delayed", 900)])
    queue.reset_stranded()
    assert embedded.take(Lane.CHORES) == ["stranded"]


def test_stored_settings_are_still_read_again(embedded):
    embedded.clock.sleep(DAY)
    before = embedded.ctx
    embedded.clock.sleep(-DAY)
    assert embedded.ctx is not before


@pytest.mark.parametrize("policy", ["forecast", "classic"])
@pytest.mark.parametrize("jump", [DAY, 400 * DAY, -400 * DAY])
def test_what_was_learned_by_the_wrong_clock_does_not_slow_an_hourly_feed(policy, jump):
    start, settings = 1_798_020_000, Settings(policy=policy)

    def polled(memory, at, *posted):
        return decide(
            "feed",
            memory,
            PollObservation(new=[from_epoch(start + each) for each in posted]),
            settings,
            from_epoch(start + at),
        )

    first = polled(None, 0, *range(-20 * HOUR, 0, HOUR))
    wrong = polled(first.memory, jump + MINUTE, 10)
    assert polled(wrong.memory, 2 * MINUTE).wait < 2 * HOUR


def test_a_page_that_failed_by_the_wrong_clock_is_tried_again(embedded, site):
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 5")
    feed = subscribe(embedded, site)
    embedded.advance(3 * DAY)
    want(embedded, feed, site.serve("/story", Page(status=500)))
    run_for(embedded, 1)
    assert [row.status for row in rows(embedded).values()] == ["failed"]
    embedded.clock.sleep(-3 * DAY)
    site.serve("/story", article("Flood"))
    run_for(embedded, 5)
    assert embedded.titles() == ["Flood"]


def test_a_sitemap_that_was_read_by_the_wrong_clock_misses_no_news(embedded, site):
    def publish(*names):
        dated.update(dict.fromkeys(names, rfc3339(embedded.clock.now())))
        listed = (
            f"<url><loc>{site.serve(f'/{n}', article(n))}</loc><lastmod>{dated[n]}</lastmod></url>" for n in dated
        )
        return site.serve("/sitemap.xml", f"<urlset>{''.join(listed)}</urlset>")

    dated = {}
    embedded.feeds.add(publish("Flood"), check=False, type="sitemap", interval="5m", retention_days=0)
    run_for(embedded, 3)
    publish("Storm")
    embedded.clock.sleep(60 * DAY)
    run_for(embedded, 2)
    embedded.clock.sleep(-60 * DAY)
    publish("Fire")
    run_for(embedded, 10)
    assert [(each["title"], each["initial"]) for each in embedded.events()][-1:] == [("Fire", False)]


def test_a_slot_that_was_taken_by_the_wrong_clock_lapses(embedded):
    table, now = embedded.ctx.table, embedded.clock.time()
    with (
        work_leases.hold_lease(table, "export", now + DAY, 60),
        work_leases.hold_lease(table, "export", now, 60) as ours,
    ):
        assert ours
