from datetime import timedelta
from types import SimpleNamespace

import pytest

from feedweir.errors import PublisherError
from feedweir.model.time import DAY, HOUR
from feedweir.store import cursors
from tests.support.aws import Subscriber
from tests.support.feeds import rss
from tests.support.site import Page


def test_a_stretch_of_time_is_replayed_with_the_original_ids(world, site):
    feed, start = world.feeds.add(site.origin + "/feed", check=False).id, world.clock.now()
    for hour in range(6):
        site.serve("/feed", rss(2 * hour + 1, 2 * hour))
        world.feeds.poll(feed)
        logged = world.events()
        world.clock.sleep(HOUR)

    def replayed(*hours):
        published = []
        world.swap(bus=SimpleNamespace(publish=published.extend))
        assert world.client.events.replay(*(start + timedelta(hours=hour) for hour in hours)) == len(published)
        return [event.detail for event in published]

    assert replayed(1, 3) == logged[2:6]
    assert replayed(4.5) == logged[10:]
    assert replayed(-9, 0.5) == logged[:2]
    assert replayed(2.2, 2.8) == replayed(-2, -1) == replayed(9) == []


def test_a_time_with_no_zone_is_local(embedded, site):
    start = embedded.clock.now()
    cursors.record_trim(embedded.ctx.table, start - timedelta(days=1))
    embedded.feeds.poll(embedded.feeds.add(site.serve("/feed", rss(1)), check=False).id)
    local, events = start.astimezone().replace(tzinfo=None), embedded.client.events
    assert len(list(events.between(local, start + timedelta(hours=1)))) == 1
    assert not list(events.repair(local))


def test_repair_announces_once_what_the_stream_dropped(aws, site):
    feed, start = aws.feeds.add(site.serve("/feed", rss(1)), check=False).id, aws.clock.now()
    aws.feeds.poll(feed)
    aws.events()
    site.serve("/feed", rss(3, 2, 1))
    aws.feeds.poll(feed)
    dropped = aws.marked_records()
    aws.clock.sleep(2 * DAY)
    site.serve("/feed", rss(4, 3, 2))
    aws.feeds.poll(feed)  # still in the stream
    subscriber = Subscriber(aws.resources)

    repaired = [event.detail for event in aws.client.events.repair(start)]
    assert [envelope["detail"] for envelope in subscriber.take()] == repaired
    assert not list(aws.client.events.repair(start))
    assert aws.titles() == ["Post 1", "Post 2", "Post 3", "Post 4"]
    aws.invoke_announcer(dropped)
    assert aws.events()[-2:] == repaired


def test_one_webhook_gets_a_replay_through_its_filter(world, site):
    feed, start = world.feeds.add(site.serve("/feed", rss(1)), check=False).id, world.clock.now()
    world.feeds.poll(feed)
    site.serve("/feed", rss(3, 2, 1))
    world.feeds.poll(feed)
    logged = world.events()
    webhook = world.client.webhooks.add(site.serve("/hook", ""))

    assert world.client.webhooks.replay(webhook.id, start) == 2
    assert [visit.headers["webhook-id"] for visit in site.visits_to("/hook")] == [it["event_id"] for it in logged[1:]]
    site.serve("/hook", Page(status=500))
    with pytest.raises(PublisherError, match="HTTP 500; it took 0 events"):
        world.client.webhooks.replay(webhook.id, start)
