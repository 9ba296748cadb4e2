"""The reference workload in its steady state: full seen-sets, and as much being pruned as stored."""

import gc
from collections import Counter
from dataclasses import dataclass
from statistics import mean

import msgspec

from feedweir.client import Client
from feedweir.jobs import dispatcher, timing
from feedweir.model.jobs import Lane
from feedweir.model.time import DAY, HOUR, MINUTE, from_epoch
from feedweir.model.values import replace
from feedweir.store import dispatcher_state, entries, feeds
from tests.benchmarks.cost import assumptions as assumed
from tests.benchmarks.cost import parked
from tests.benchmarks.cost.publishers import ITEMS
from tests.support import billing

CYCLE = 120  # hours between two prunings of a feed
_HOURS, _SAMPLE = 20, 10  # measured in full batches, and in each smaller size. In ten, every feed does everything once


@dataclass
class Measured:
    polling: dict  # units for each poll, by the size of the batches
    keeping: Counter  # for each poll: storing what it brought, and deleting that in the end
    tick: Counter  # for one that finds nothing due
    feed_bytes: float  # in the table, whether or not it is polled
    document_bytes: float
    entry_bytes: float  # as JSON, before it is compressed


def measure(rig, publishers, batches):
    run, fleet = _Run(rig, publishers), len(publishers.urls)
    began, before = rig.clock.time(), stored(rig)
    rig.clock.sleep(CYCLE * HOUR)  # so that one pruning can end here, and the next take in all that is measured
    polling = {assumed.BATCH: run.hours(_HOURS, assumed.BATCH)}
    ended, grown = rig.clock.time(), stored(rig) - before
    sizes = mean(publishers.document_sizes), run.entry_bytes(began)
    polling |= {batch: run.hours(_SAMPLE, batch) for batch in set(batches) - polling.keys()}
    standing = _table_bytes(rig, lambda kind: kind not in ("entry", "absence", "claim", "log", "metrics")) / fleet
    tick = run.usual_tick()
    reading = run.reading_ahead()
    polling = {batch: units + reading for batch, units in polling.items()}
    keeping = times(grown, assumed.MONTHS_KEPT) + run.prune(began, ended)
    return Measured(polling, times(keeping, 1 / (_HOURS * fleet)), tick, standing, *sizes)


class _Run:
    def __init__(self, rig, publishers):
        self._rig, self._publishers = rig, publishers
        self._ids = [Client(rig.stack).feeds.add(url, check=False).id for url in publishers.urls]
        # Then 200 items have left, each of the rest has an entry, and the feeds set departures aside in turn.
        for new, items in (([0], 200 + ITEMS), ([5], ITEMS), ([1], ITEMS), (range(21), ITEMS)):
            publishers.publish_everywhere(new, items)
            self._poll_all(assumed.BATCH)
        rig.clock.sleep(60)

    def hours(self, count, batch):
        units, announced = Counter(), len(published := self._rig.meter.cloud.events.published)
        polled = self._successes()
        for _ in range(count):
            self._publishers.pass_an_hour()
            gc.freeze()  # or the handlers would be billed for the collector's walks through the stand-in's data
            units.update(self._poll_all(batch))
        polls, new = self._successes() - polled, len(published) - announced
        if polls != count * len(self._ids) or abs(new - 0.15 * polls) > 1:
            raise RuntimeError(f"not the reference workload: {polls} good polls in {count} hours, and {new} events")
        return times(+units, 1 / polls)

    def prune(self, began, ended):
        """What it takes to delete all that came between the two."""
        rig, kept = self._rig, self._rig.stack.base.settings.retention_days * DAY
        self._publishers.publish_everywhere([ITEMS])  # an entry has mostly left its feed by then
        self._poll_all(assumed.BATCH)
        self._schedule(ended + 2 * kept)
        rig.meter.cloud.dynamodb.ttl_delay = lambda _: assumed.TTL_DAYS * DAY
        runs = []
        for moment in (began - 12 * DAY, began - 6 * DAY, began, ended + 600):
            rig.clock.sleep(moment + kept - rig.clock.time())
            rig.tick()
            before = self._entries()
            runs.append(rig.work(Lane.CHORES, 1))
        if abs(before - self._entries() - 0.15 * _HOURS * len(self._ids)) > 1:
            raise RuntimeError(f"pruning deleted {before - self._entries()} entries, not those that were measured")
        # A run that deletes nothing is paid for once in a cycle, which is longer than what was measured.
        units = runs[3] - times(runs[1], 1 - _HOURS / CYCLE) + self._wait_for_ttl()
        return Counter({(f"pruning {kind}", unit): count for (kind, unit), count in units.items()})

    def _wait_for_ttl(self):
        """What it takes to store the husks of pruned entries until they are gone."""
        dynamodb = self._rig.meter.cloud.dynamodb
        husks = {key: billing.stored_bytes(item) for key, item in dynamodb.items.items() if "version" not in item}
        self._rig.clock.sleep(assumed.TTL_DAYS * DAY)
        dynamodb.expire()
        if left := husks.keys() & dynamodb.items.keys():
            raise RuntimeError(f"TTL left {len(left)} pruned entries")
        return Counter({("husks", "table byte-months"): sum(husks.values()) * assumed.TTL_DAYS * 24 / assumed.HOURS})

    def usual_tick(self):
        """With nothing due, from one count of dead letters to the next, with the sweeps between."""
        self._schedule(self._rig.clock.time() + HOUR)
        units, minutes = Counter(), dispatcher.COUNT_DEAD_EVERY.seconds // MINUTE
        for _ in range(minutes):
            self._rig.clock.sleep(MINUTE)
            units.update(self._rig.tick())
        return times(units, 1 / minutes)

    def reading_ahead(self):
        def sweeping_tick():
            self._rig.clock.sleep(dispatcher.SWEEP_EVERY.seconds)
            return self._plain_tick()

        self._schedule(self._rig.clock.time() + HOUR)
        return parked.reading(self._rig, sweeping_tick)

    def entry_bytes(self, since):
        ctx = self._rig.stack.base
        stored = entries.read(ctx, list(entries.uids(ctx.table, since=from_epoch(since))))
        return mean(len(msgspec.json.encode(entry)) for entry in stored)

    def _poll_all(self, batch):
        """The policy's own choice of time is set aside, so that 50 feeds fill a batch as a large fleet does."""
        rig = self._rig
        self._schedule(due_at := rig.clock.time() + HOUR)
        rig.clock.sleep(HOUR / 4)
        idle_tick = self._plain_tick()
        if rig.work(Lane.CHORES, 1):  # `prune` measures these
            rig.clock.sleep(HOUR / 4)
            idle_tick = self._plain_tick()
        rig.clock.sleep(max(due_at - rig.clock.time(), 0))
        units = self._plain_tick()
        units.subtract(idle_tick)  # which is a fixed cost
        units.update(rig.work(Lane.POLL, batch))
        units.update(rig.work(Lane.SLOW, batch))  # on a busy machine, a hurried poll can run out of time
        return units

    def _plain_tick(self):
        """One that counts no dead letters and sums no metrics, which `usual_tick` pays for."""
        self._rig.sum_metrics()
        table = self._rig.stack.base.table
        progress, version = dispatcher_state.read(table)
        dispatcher_state.write(table, replace(progress, ticked_at=self._rig.clock.now()), version)
        return self._rig.tick()

    def _schedule(self, at):
        def due(feed):
            return replace(feed, job=timing.schedule(feed.job, from_epoch(at), self._rig.clock.now()))

        for feed in self._feeds():
            feeds.change(self._rig.stack.base, feed, due)

    def _feeds(self):
        return feeds.read_many(self._rig.stack.base.table, self._ids)

    def _successes(self):
        return sum(feed.state.successes for feed in self._feeds())

    def _entries(self):
        items = self._rig.meter.cloud.dynamodb.items
        return sum(sort == "entry" and "version" in item for (_, sort), item in items.items())


def stored(rig):
    blobs = sum(map(len, rig.meter.cloud.s3.objects.values()))
    table = _table_bytes(rig, lambda kind: kind != "metrics")  # those grow with time, not with polls
    return Counter({("storage", "table byte-months"): table, ("storage", "s3 byte-months"): blobs})


def _table_bytes(rig, wanted):
    items = rig.meter.cloud.dynamodb.items
    return sum(billing.stored_bytes(item) for key, item in items.items() if wanted(billing.kind_of(*key)))


def times(units, factor):
    return Counter({name: count * factor for name, count in units.items()})
