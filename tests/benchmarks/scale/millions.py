"""A million hourly feeds with one dispatcher, and ten million with sixteen, through the AWS adapters.

One dispatcher is run, and stands for the rest: they share no record, and each has as many feeds. It has a whole core,
as the construct gives it with so many workers. Its first tick is a cold start, and its sixth sweeps. A tick's time
is its CPU time plus the modelled time of its calls, as if the two never overlapped.

The stand-in cannot hold so many records, so `_Fleet` makes up the index's pages of parked polls as they are asked for,
and the dispatcher's time includes that. One host's feeds are real records, and are too many for its budget. Workers are
not run: a poll is parked again once it is due, and the queue always holds two minutes of the whole fleet's messages.
"""

import json
import re
import threading
import time
from collections import Counter, defaultdict
from itertools import count, islice
from math import ceil

from feedweir.jobs import dispatcher, tickets, timing
from feedweir.jobs.assignment import Assignment
from feedweir.model.jobs import POLL, Job
from feedweir.model.time import HOUR, MINUTE, from_epoch, rfc3339
from feedweir.model.values import replace
from feedweir.ports import Clock, QueueDepth, Record
from feedweir.store import dispatcher_state, jobs
from tests.benchmarks.scale import rig

SIZES = {1_000_000: 1, 10_000_000: 16}  # feeds, and dispatchers
WORKERS_A_MILLION, TICKS, TARGET = 35, 7, 30
FEEDS_A_HOST, ON_BUSY_HOST = 7, 10_000
PAGE, PAGE_SECONDS = 5_000, 0.050  # the items in a megabyte, and the further time that AWS takes to read it
THREADS = 16  # on which the dispatcher sends messages and moves jobs
LATEST = 30  # seconds after its time by which a poll must leave
_LEAD = int(timing.LEAD.total_seconds())
_ITEM = (
    '{"pk":{"S":"feed#%08x-0000-4000-8000-%012d"},"sk":{"S":"feed"},"due_pk":{"S":"due#%d"},"due_sk":{"S":"#"},'
    '"job":{"M":{"kind":{"S":"poll"},"due_at":{"S":"%s"},"listed_at":{"S":"%s"},"host":{"S":"%s"},'
    '"revision":{"N":"1234"},"doubt":{"N":"90"},"parked":{"BOOL":true}}}}'
)


def measure():
    for feeds, dispatchers in SIZES.items():
        assignment = Assignment(0, dispatchers, WORKERS_A_MILLION * feeds // 1_000_000)
        for figure, met in _run(feeds, assignment):
            yield f"{feeds:,} feeds, dispatcher 1 of {dispatchers}: {figure}", met


def _run(feeds, assignment):
    clock, times = _ModelClock(), []
    with rig.stack(clock) as (backend, cloud):
        fleet = _Fleet(clock, feeds // len(jobs.SHARDS), assignment.shards)
        queue = _Queue(backend.base.queue, clock, waiting=2 * feeds // 60)
        ctx, cloud.around = replace(backend.context(), queue=queue), fleet.around
        busy = _add_busy_host(ctx, assignment.shards[0])
        start = rig.START - MINUTE - dispatcher.INDEX_LAG.seconds
        watermarks = dict.fromkeys(map(str, assignment.shards), from_epoch(start))
        dispatcher_state.write(ctx.table, dispatcher_state.Progress(watermarks=watermarks), None)
        for tick in range(TICKS):
            clock.set(rig.START + tick * MINUTE)
            began = clock.time()
            dispatcher.tick(ctx, assignment=assignment)
            times.append(clock.time() - began)
            for messages in cloud.sqs.queues.values():
                messages.clear()
    each = ", ".join(f"{took:.1f}" for took in times)
    yield f"the ticks took {each} s (target {TARGET})", max(times) <= TARGET

    due = fleet.listed_between(start, start + TICKS * MINUTE)
    sent = [(ticket.key, at) for ticket, at in queue.sent if ticket.host != busy]
    lateness = sorted(at - due.get(key, 0) for key, at in sent)
    yield (
        f"{len(due):,} polls came due and {len(sent):,} were sent, with {queue.waiting:,} waiting; "
        f"95% left within {lateness[len(lateness) * 95 // 100]:.0f} s of their time, and all in {lateness[-1]:.0f} s",
        Counter(key for key, _ in sent) == Counter(list(due)) and lateness[0] >= 0 and lateness[-1] <= LATEST,
    )
    busiest = _most_in_ten_seconds(queue.sent)
    yield f"the busiest ten seconds at any host had {busiest} polls, for a budget of 10", busiest <= 11


class _ModelClock(Clock):
    """It runs with this process's CPU time, so other work on the machine does not count."""

    def __init__(self):
        self.set(rig.START - MINUTE)

    def set(self, epoch):
        self._offset = epoch - time.process_time()

    def time(self):
        return time.process_time() + self._offset

    def sleep(self, seconds):
        self._offset += seconds


class _Fleet:
    """Each shard's parked polls, evenly spread over the hour."""

    def __init__(self, clock, per_shard, shards):
        self._clock, self._per_shard = clock, per_shard
        self._hosts = {shard: [] for shard in shards}
        for number in range(per_shard * len(jobs.SHARDS) // FEEDS_A_HOST):
            self._hosts.get(jobs.shard_of(host := f"site{number}.example"), []).append(host)
        self._texts = {at: rfc3339(from_epoch(at)) for at in range(rig.START - HOUR, rig.START + 2 * HOUR)}

    def listed_between(self, since, until):
        """The time at which each of those polls is due, by its key."""
        listed = ((n, self._next_listing(n, since + 1)) for n in range(self._per_shard))
        wanted = [(n, at + _LEAD) for n, at in listed if at <= until]
        return {f"{shard:08x}-0000-4000-8000-{n:012d}": at for shard in self._hosts for n, at in wanted}

    def around(self, call, proceed):
        """A query that takes in the parked polls gets ours first, and then the stand-in's own."""
        self._clock.sleep(rig.CALL / (1 if threading.current_thread() is threading.main_thread() else THREADS))
        params = call.params
        if call.operation != "Query" or "IndexName" not in params or "BETWEEN" in params["KeyConditionExpression"]:
            return proceed()
        after = params.get("ExclusiveStartKey", {"pk": {"S": "0"}})["pk"]["S"]
        if after.isdecimal() and int(after) < self._per_shard:
            values = params["ExpressionAttributeValues"]
            until = values[re.search(r":\d+", params["FilterExpression"])[0]]["S"]
            return self._page(int(values[":0"]["S"].removeprefix("due#")), int(after), until)
        if after.isdecimal():
            params.pop("ExclusiveStartKey")
        return proceed()

    def _page(self, shard, first, until):
        """A megabyte is read, and what the query's filter lets through is returned."""
        self._clock.sleep(PAGE_SECONDS)
        hosts, texts, not_yet_due = self._hosts[shard], self._texts, int(self._clock.time()) - 2 * _LEAD
        listed = ((n, self._next_listing(n, not_yet_due)) for n in range(first, min(first + PAGE, self._per_shard)))
        wanted = ((n, at) for n, at in listed if texts[at] <= until)
        items = [_ITEM % (shard, n, shard, texts[at + _LEAD], texts[at], hosts[n % len(hosts)]) for n, at in wanted]
        last = {name: {"S": str(first + PAGE)} for name in ("pk", "sk", "due_pk", "due_sk")}
        counts = {"Count": len(items), "ScannedCount": PAGE}
        return {"Items": json.loads(f"[{','.join(items)}]"), "LastEvaluatedKey": last, **counts}

    @staticmethod
    def _next_listing(number, since):
        return since + (number * 7919 - since) % HOUR


class _Queue:
    """The stack's queue, with a depth of our choosing. It notes when each message will be delivered."""

    def __init__(self, queue, clock, waiting):
        self._queue, self._clock, self.waiting, self.sent = queue, clock, waiting, []

    def send(self, lane, messages):
        now = self._clock.time()
        self.sent += [(tickets.read(message.body), now + ceil(message.delay)) for message in messages]
        self._queue.send(lane, messages)

    def depth(self, lane):
        return QueueDepth(self.waiting if lane == POLL else 0, 0, 0, 0)


def _add_busy_host(ctx, shard):
    """Only those of its polls that come due in the run."""
    host = next(name for n in count() if jobs.shard_of(name := f"platform{n}.example") == shard)
    polls = (Job(POLL, f"busy-{n}", host=host) for n in count())
    for n, job in enumerate(islice(polls, ON_BUSY_HOST * TICKS // 60)):
        job = timing.schedule(job, from_epoch(rig.START + 8 + n * HOUR // ON_BUSY_HOST), from_epoch(rig.START - HOUR))
        ctx.table.put([jobs.with_job(Record(jobs.key_of(POLL, job.key), {}), replace(job, parked=True))])
    return host


def _most_in_ten_seconds(sent):
    by_host = defaultdict(list)
    for ticket, at in sent:
        by_host[ticket.host].append(at)
    return max(sum(start <= at < start + 10 for at in times) for times in by_host.values() for start in times)
