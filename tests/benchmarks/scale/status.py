"""`status`, pages of feeds and searches of them, on a store of 100,000 hourly feeds."""

import tempfile
import time
from pathlib import Path
from unittest import mock

from feedweir.client import Client
from feedweir.feeds import search
from feedweir.model.event_log import Event
from feedweir.model.metrics import Metric
from tests.benchmarks.scale import rig
from tests.support.fleet import add_feeds

FEEDS, PAUSED, TARGET = 100_000, 200, 0.5


def measure():
    clock = rig.SetClock(rig.START - 3600)
    with tempfile.TemporaryDirectory() as scratch, rig.embedded(Path(scratch), clock) as backend:
        ids = add_feeds(backend.context(), ((rig.address(1, n), rig.START + n % 3600) for n in range(FEEDS)))
        client = Client(backend)
        for feed_id in ids[:PAUSED]:
            client.feeds.pause(feed_id)
        clock.set(rig.START)
        assert client.status().feeds["pending"] == FEEDS - PAUSED
        yield _timed("status", client.status)
        _fill_a_month(backend.context(), clock, ids)
        yield _timed("the overview of a day", client.overview)
        yield _timed("the overview of 30 days", lambda: client.overview(720))
        yield _timed("a page of feeds", client.feeds.page)
        yield _timed("a page of paused feeds", lambda: client.feeds.page(health="paused"))
        yield _timed("a page of a rare host's feeds", lambda: client.feeds.page(host="site7.example"))
        yield from _searches(backend, ids[77_777], "site77777.")
        clock.set(rig.START + 7200)
        yield _timed("status with every feed overdue", client.status)


def _searches(backend, feed_id, word):
    def rare(client):
        assert [feed.id for feed in client.feeds.page(q=word).items] == [feed_id]

    yield _timed("a rare word with no published catalogue", lambda: rare(Client(backend)))
    with mock.patch.object(search, "INDEX_LAG", 0):  # in place of waiting two minutes
        search.publish(backend.base.table, backend.base.blobs)
    client = Client(backend)
    yield _timed("a rare word in a new process", lambda: rare(client))
    yield _timed("a rare word again", lambda: rare(client))
    yield _timed("a word that every feed has", lambda: client.feeds.page(q="example"))


def _fill_a_month(ctx, clock, ids):
    """Every metric in every minute, and more events than the overview reads."""
    for minute in range(30 * 24 * 60, -1, -1):
        clock.set(rig.START - 60 * minute)
        for metric in Metric:
            ctx.metrics.record(metric, 100)
    ctx.metrics.flush()
    ctx.log.append(
        [Event("NewEntry", {"entry_uid": each, "feed_id": each, "excerpt": "x" * 600}) for each in ids[:10_000]]
    )


def _timed(name, call):
    began = time.process_time()
    call()
    took = time.process_time() - began
    return f"{name} took {took * 1000:.0f} ms of CPU (target {TARGET * 1000:.0f})", took <= TARGET
