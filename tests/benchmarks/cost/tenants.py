"""Many tenants on the same addresses, under the reference workload. A sample is metered, and scaled up to the fleet.

The sample has ten addresses, each with the draw's mean number of followers. Their hourly polls are spread over the
hour, and the real scheduler runs them. Pruning is not metered, since each tenant has its own entries either way.
"""

import gc
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from unittest import mock

from feedweir.client import Client
from feedweir.model.jobs import Lane
from feedweir.model.time import HOUR, MINUTE
from feedweir_functions import fetcher
from tests.benchmarks.cost import assumptions as assumed
from tests.benchmarks.cost import bill
from tests.benchmarks.cost.arrivals import batch_at
from tests.benchmarks.cost.publishers import ITEMS, publishing
from tests.benchmarks.cost.rig import open_rig
from tests.benchmarks.cost.workload import stored, times

TENANTS, FEEDS_EACH, ADDRESSES = 1_000, 100, 10_000
_FOLLOWERS = TENANTS * FEEDS_EACH // ADDRESSES
_SAMPLE, _HOURS = 10, 2  # addresses, and hours. Each hour has the whole mix of polls, and two have three posts
_STEP = HOUR / _FOLLOWERS  # between two tenants' polls


@dataclass(frozen=True)
class Month:
    requests: float
    dollars: dict  # by line


def draw():
    """How many tenants follow each address, when every address is as likely as any other."""
    random = Random(0)
    return Counter(address for _ in range(TENANTS) for address in random.sample(range(ADDRESSES), FEEDS_EACH))


def month(texts, feeds, *, shared):
    batch = batch_at(feeds)
    with publishing(texts, _SAMPLE) as publishers, open_rig() as rig, _without_chance():
        _subscribe(rig, publishers, shared)
        requests, units = _measure(rig, publishers, batch)
    units.subtract(_idle_ticks())  # which are a fixed cost
    scale = feeds / (_SAMPLE * _FOLLOWERS) * assumed.HOURS / _HOURS
    lines = {line: scale * bill.dollars(parts) for line, parts in bill.by_line(+units).items() if parts}
    return Month(scale * requests, lines)


@contextmanager
def _without_chance():
    """Threads that sleep would move the one fake clock under each other, and a feed's id shifts its polls."""
    ids = Random(0)
    with (
        mock.patch.object(fetcher, "ThreadPoolExecutor", lambda _: ThreadPoolExecutor(1)),
        mock.patch("uuid.uuid4", lambda: uuid.UUID(bytes=ids.randbytes(16), version=4)),
    ):
        yield


def _subscribe(rig, publishers, shared):
    """Each feed starts with a full seen-set. Its first sync is not measured, and is kept to one entry to save time."""
    publishers.publish_everywhere([0], 200 + ITEMS)
    client, began = Client(rig.stack), rig.clock.time()
    for tenant in range(_FOLLOWERS):
        settings = {} if shared else {"user_agent": f"reader/{tenant}"}  # A user agent makes a fetch private.
        for url in publishers.urls:
            client.feeds.add(
                url, tenant_id=f"tenant-{tenant}", check=False, interval="1h", first_sync_limit=1, **settings
            )
        _step(rig, began + (tenant + 1) * _STEP, assumed.BATCH)
    for _ in range(2):  # The 200 older items leave, and are then set aside.
        publishers.publish_everywhere([1])
        _hour(rig, assumed.BATCH)


def _measure(rig, publishers, batch):
    units, before, web = Counter(), stored(rig), rig.stack.base.web
    announced = len(published := rig.meter.cloud.events.published)
    with mock.patch.object(web, "fetch", wraps=web.fetch) as fetch:
        for _ in range(_HOURS):
            publishers.pass_an_hour()
            gc.freeze()
            units.update(_hour(rig, batch))
    new, expected = len(published) - announced, 0.15 * _HOURS * _SAMPLE * _FOLLOWERS
    if new != expected:
        raise RuntimeError(f"not the reference workload: {new} events, and not {expected:.0f}")
    units.update(times(stored(rig) - before, assumed.MONTHS_KEPT))
    return fetch.call_count, units


def _idle_ticks():
    with open_rig() as rig:
        _hour(rig, 1)
        return sum((_hour(rig, 1) for _ in range(_HOURS)), Counter())


def _hour(rig, batch):
    began = rig.clock.time()
    return sum((_step(rig, began + (step + 1) * _STEP, batch) for step in range(_FOLLOWERS)), Counter())


def _step(rig, until, batch):
    """Two ticks. The second starts the followers that a shared body has made due, a minute later as on a stack."""
    units = Counter()
    for moment in (until - MINUTE, until):
        rig.clock.sleep(max(moment - rig.clock.time(), 0))
        units += rig.tick() + rig.work(Lane.POLL, batch) + rig.work(Lane.SLOW, batch) + rig.work(Lane.CHORES, 1)
    return units
