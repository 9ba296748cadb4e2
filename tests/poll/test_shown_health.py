from datetime import timedelta

from feedweir.model.time import HOUR, MINUTE
from tests.support.api import Api
from tests.support.feeds import rss
from tests.support.site import Page


def changes(world):
    return [(event["previous"], event["health"]) for event in world.events("FeedHealthChanged")]


def shown(world, feed):
    """The feed's health, which the counts and the filter must agree with."""
    health = world.feeds.get(feed.id).health
    assert {name for name, count in world.client.status().feeds.items() if count} == {"total", health}
    assert [name for name in type(health) if list(world.feeds.list(health=name))] == [health]
    return health


def test_a_feed_is_pending_until_it_has_answered(world, site):
    feed = world.feeds.add(site.serve("/feed", rss(1)), check=False)
    assert shown(world, feed) == "pending"
    world.feeds.poll(feed.id)
    assert (shown(world, feed), changes(world)) == ("healthy", [])


def test_a_feed_that_passed_its_check_is_healthy(embedded, site):
    assert shown(embedded, embedded.feeds.add(site.serve("/feed", rss(1)))) == "healthy"


def test_a_failing_feed_is_still_failing_after_a_pause(world, site):
    feed = world.feeds.add(site.serve("/feed", Page(status=500)), check=False)
    for act in (world.feeds.poll, world.feeds.pause, world.feeds.resume):
        act(feed.id)
    assert shown(world, feed) == "degraded"
    assert changes(world) == [("healthy", "degraded"), ("degraded", "paused"), ("paused", "degraded")]


def test_resuming_an_untried_feed_is_announced_with_its_first_poll(embedded, site):
    feed = embedded.feeds.add(site.serve("/feed", Page(status=500)), check=False)
    embedded.feeds.pause(feed.id)
    assert (embedded.feeds.resume(feed.id).health, changes(embedded)[1:]) == ("pending", [])
    embedded.feeds.poll(feed.id)
    assert changes(embedded)[1:] == [("paused", "degraded")]


def test_an_errors_count_leaves_other_errors_out(embedded, site):
    feed, counts = embedded.feeds.add(site.origin + "/feed", check=False), []
    for status in (500, 500, 500, 502, 502, 200):
        site.serve("/feed", Page(rss(1), status))
        stats = embedded.feeds.poll(feed.id).feed.stats
        counts.append((stats.last_error_polls, stats.consecutive_failures))
    assert counts == [(1, 1), (2, 2), (3, 3), (1, 4), (2, 5), (0, 0)]


def test_a_refetch_during_a_retry_after_says_when_it_will_happen_and_happens_then(world, site):
    feed = world.feeds.add(site.serve("/feed", Page(status=503, headers={"Retry-After": "3600"})), check=False)
    ends = world.feeds.poll(feed.id).feed.stats.last_fetch_at + timedelta(seconds=HOUR + 1)
    schedule = Api(world.client)("POST", f"/feeds/{feed.id}/refetch", status=202).json["schedule"]
    assert schedule["held_until"] == schedule["next_poll_at"] == f"{ends:%Y-%m-%dT%H:%M:%SZ}"
    world.feeds.pause(feed.id)
    assert world.feeds.resume(feed.id).schedule.next_poll_at == ends
    site.serve("/feed", rss(1))
    world.advance(50 * MINUTE)
    assert len(site.visits_to("/feed")) == 1
    world.advance(11 * MINUTE)
    assert (len(site.visits_to("/feed")), world.feeds.refetch(feed.id).schedule.held_until) == (2, None)


def test_a_refetch_waits_for_a_pause_that_its_host_asked_of_another_feed(embedded, site):
    feed = embedded.feeds.add(site.serve("/feed", rss(1)), check=False)
    other = embedded.feeds.add(site.serve("/other", Page(status=429, headers={"Retry-After": "120"})), check=False)
    embedded.feeds.poll(other.id)
    schedule = embedded.feeds.refetch(feed.id).schedule
    assert schedule.held_until == schedule.next_poll_at
    assert 115 < (schedule.held_until - embedded.clock.now()).total_seconds() < 125
