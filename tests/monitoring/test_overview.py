from datetime import timedelta
from email.utils import format_datetime
from importlib import import_module

import pytest
from prometheus_client.parser import text_string_to_metric_families

from feedweir.backends.aws.counters import Counters
from feedweir.backends.aws.metrics import StackMetrics
from feedweir.errors import InvalidInput
from feedweir.model.metrics import Metric
from feedweir.model.time import DAY, HOUR
from tests.support.api import Api
from tests.support.feeds import post, rss
from tests.support.site import Page


def flushed(world):
    world.ctx.metrics.flush()
    return world.client


def dated(world, number, seconds_ago):
    return post(number, pubDate=format_datetime(world.clock.now() - timedelta(seconds=seconds_ago)))


def test_polls_are_counted_by_outcome_with_the_bytes_that_304s_saved(embedded, site):
    feed = embedded.feeds.add(site.origin + "/feed", check=False).id
    whole = Page(rss(2, 1), headers={"ETag": '"1"'})
    for page in (whole, whole, Page(status=304), Page(status=304), Page(status=429, headers={"Retry-After": "600"})):
        site.serve("/feed", page)
        embedded.clock.sleep(HOUR)
        embedded.feeds.poll(feed)
    embedded.feeds.poll(feed)

    found = Api(flushed(embedded))("GET", "/overview").json
    assert found["totals"] == {
        "at": found["points"][0]["at"],
        "polls": {"new_entries": 1, "updated": 0, "unchanged": 1, "not_modified": 2, "deferred": 1, "error": 1},
        "new_entries": 2,
        "detection_delay_sec": None,
        "bytes_saved": 2 * len(rss(2, 1)),
    }
    assert [sum(point["polls"].values()) for point in found["points"][-9:]] == [1, 0, 1, 0, 1, 0, 1, 0, 2]


def test_a_poll_that_only_edited_an_entry_is_not_counted_as_unchanged(world, site, capsys):
    if world.backend.has_own_bus:  # A stack counts only in Lambda.
        world.swap(metrics=StackMetrics("feedweir", Counters(world.ctx.table, world.clock), emf=True))
    feed = world.feeds.add(site.serve("/feed", rss(1)), check=False).id
    world.advance(60)
    site.serve("/feed", rss(post(1, title="Post 1, corrected")))
    world.feeds.refetch(feed)
    world.advance(60)
    polls = flushed(world).overview().totals.polls
    assert (polls["new_entries"], polls["updated"], polls["unchanged"]) == (1, 1, 0)
    assert Metric.POLLS_WITH_EDITS not in capsys.readouterr().out  # CloudWatch would bill for it.


def test_the_delay_is_the_mean_over_believable_dates(embedded, site):
    feed = embedded.feeds.add(site.serve("/feed", rss(dated(embedded, 1, 5000))), check=False).id
    embedded.feeds.poll(feed)
    embedded.clock.sleep(HOUR)
    ages = (100, 300, -600, 30 * DAY, 11 * HOUR)  # the last is midnight
    site.serve("/feed", rss(*(dated(embedded, n, age) for n, age in enumerate(ages, 2)), post(9, pubDate=None)))
    embedded.feeds.poll(feed)
    totals = flushed(embedded).overview().totals
    assert (totals.new_entries, totals.detection_delay_sec) == (7, 200)


def test_every_span_has_48_to_96_points_and_ends_with_now(embedded):
    for hours in (1, 2, 3, 7, 23, 24, 47, 95, 168, 287, 575, 720):
        found = embedded.client.overview(hours)
        assert 48 <= len(found.points) <= 96
        assert 0 <= len(found.points) * found.period_sec - hours * HOUR < found.period_sec
        assert 0 <= (embedded.clock.now() - found.points[-1].at).total_seconds() < found.period_sec
        assert not (found.sampled or found.top_feeds or found.top_errors or found.top_hosts)
    for hours in (0, 721):
        with pytest.raises(InvalidInput, match="hours"):
            embedded.client.overview(hours)


def test_the_top_lists(world, site):
    pages = [rss(1, title="Small"), rss(4, 3, 2, title="Big"), rss(5), *(Page(status=each) for each in (500, 403, 502))]
    ids = [world.feeds.add(site.serve(f"/{n}", page), check=False).id for n, page in enumerate(pages)]
    for feed in ids * 3:
        world.feeds.poll(feed)
    world.feeds.remove(ids[2])
    world.events()
    found = world.client.overview()
    assert [(feed.title, feed.new_entries) for feed in found.top_feeds] == [("Big", 3), ("Small", 1)]
    assert [(error.cause, error.feeds) for error in found.top_errors] == [("server", 2), ("forbidden", 1)]
    assert (found.top_errors[1].feed_id, found.top_errors[1].error[:8]) == (ids[4], "HTTP 403")
    assert [(host.host, host.failing_feeds) for host in found.top_hosts] == [("127.0.0.1", 3)]


def test_of_many_events_the_latest_are_read(embedded, site, monkeypatch):
    monkeypatch.setattr(import_module("feedweir.client.overview"), "MAX_EVENTS", 3)
    for title, posts in {"Earlier": (1, 2, 3), "Later": (4, 5)}.items():
        embedded.feeds.poll(embedded.feeds.add(site.serve(f"/{title}", rss(*posts, title=title)), check=False).id)
        embedded.clock.sleep(2 * HOUR)
    found = flushed(embedded).overview()
    assert ([feed.title for feed in found.top_feeds], found.sampled) == (["Later"], True)


def test_fetches_are_large_or_slow_or_neither(embedded, site, caplog):
    def after(seconds, body):
        return lambda _: embedded.clock.sleep(seconds) or body

    feed = embedded.feeds.add(site.origin + "/feed", check=False).id
    for page in (after(4, rss(1)), after(6, rss(1)), after(6, rss(1) + " " * 1_000_000)):
        site.serve("/feed", page)
        embedded.feeds.poll(feed)
    client = flushed(embedded)
    totals = client.readings().totals
    assert (totals[Metric.POLLS], totals[Metric.SLOW_FETCHES], totals[Metric.LARGE_FETCHES]) == (3, 1, 1)
    assert client.status().objectives[2].value == 0.5
    assert [record.slow for record in caplog.records if record.levelname == "WARNING"] == [True, True]


def scrape(client):
    reply = Api(client)("GET", "/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    return {family.name: family for family in text_string_to_metric_families(reply.body.decode())}


def test_prometheus_gets_every_metric_as_a_counter_that_outlives_its_minutes(embedded, site):
    feed = embedded.feeds.add(site.serve("/feed", rss(2, 1)), check=False).id
    for _ in range(2):
        embedded.feeds.poll(feed)
        families = scrape(flushed(embedded))
        embedded.clock.sleep(40 * DAY)
    counters = {name: family.samples[0].value for name, family in families.items() if family.type == "counter"}
    counted = {"Polls": 2, "PollsWithNews": 1, "NewEntries": 2, "EventsAnnounced": 2}
    assert counters == {f"feedweir_{metric}": counted.get(metric, 0) for metric in Metric}


def test_prometheus_gets_gauges(world, site):
    world.feeds.add(site.serve("/feed", rss(1)))
    families = scrape(world.client)
    for name, labels in {"Feeds": {"health": "healthy"}, "QueueDepth": {"lane": "poll", "state": "ready"}}.items():
        assert [(each.labels, each.value) for each in families[f"feedweir_{name}"].samples if each.value] == [
            (labels, 1)
        ]
