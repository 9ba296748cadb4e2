"""The ticks of a million hourly feeds, a tenth of them on one host, through the AWS adapters.

No poll is parked, as after an import, so the table need hold only the jobs that come due. The first and the last tick
are full and timed. Those between have only the busy host's jobs, whose overflow piles up.
"""

import time
import uuid

from feedweir.jobs import dispatcher, tickets
from feedweir.model.jobs import POLL, Lane
from feedweir.store import dispatcher_state, jobs
from tests.benchmarks.scale import rig
from tests.support.fleet import add_polls

DUE, ON_ONE_HOST, TICKS, TARGET = 16_700, 1_670, 26, 30  # the 26th tick sweeps, and jobs can be late by then
BUSY = "platform.example"


def measure():
    clock, sent = rig.SetClock(), 0
    with rig.stack(clock) as (backend, cloud):
        ctx = backend.context()
        for tick in range(1, TICKS + 1):
            timed, minute = tick in (1, TICKS), rig.START + 60 * tick
            hosts = [BUSY] * ON_ONE_HOST + [f"site{n}.example" for n in range(DUE - ON_ONE_HOST) if timed]
            clock.set(rig.START)
            add_polls(ctx, ((str(uuid.uuid4()), host, minute + 8 + n % 60) for n, host in enumerate(hosts)))
            clock.set(minute)
            if timed:
                with rig.slowed(cloud) as calls:
                    began, cpu = time.perf_counter(), time.process_time()
                    sent = dispatcher.tick(ctx)
                    took, cpu = time.perf_counter() - began, time.process_time() - cpu
                hours = (dispatcher_state.read(ctx.table)[0].lines[BUSY].moved_until - minute) / 3600
                yield (
                    f"number {tick} took {took:.1f} s (target {TARGET}), {cpu:.1f} s of CPU and {len(calls):,} calls; "
                    f"it sent {sent:,}, and the busy host is {hours:.1f} h behind",
                    took <= TARGET,
                )
            else:
                dispatcher.tick(ctx)
            _work_off(ctx, cloud)
            left = sum(1 for shard in jobs.SHARDS for _ in jobs.list_due(ctx.table, shard, None, ctx.clock.now()))
            if left > 100:  # the next tick's share of the busy host's line is listed already
                yield f"number {tick} left {left:,} jobs neither sent nor moved", False


def _work_off(ctx, cloud):
    """The workers would list these again in an hour, which is beyond the last tick."""
    for url, messages in cloud.sqs.queues.items():
        if url.endswith(Lane.POLL):
            keys = [jobs.key_of(POLL, tickets.read(message.body).key) for message in messages.values()]
            ctx.table.delete([record for record in ctx.table.get(keys) if record])
            messages.clear()
    cloud.dynamodb.changes.clear()
