"""What the dispatcher pays to read a parked poll again and again. Fifty feeds would not fill one read unit a shard."""

import uuid
from collections import Counter

from feedweir.jobs import dispatcher
from feedweir.store import jobs
from tests.benchmarks.cost import assumptions as assumed

_COPIES = 100  # of each feed's place in the index
_FUNCTIONS = 3  # among which the cold starts are shared


def reading(rig, sweeping_tick):
    """Units for each poll. Every feed must be parked, and not due for a quarter of an hour."""
    table = rig.meter.cloud.dynamodb
    parked = [item for item in table.items.values() if item.get("due_sk") == {"S": jobs.PARKED}]
    listed = [{name: item[name] for name in ("sk", "due_pk", "due_sk", "job")} for item in parked]
    copies = [item | {"pk": {"S": f"feed#{uuid.uuid4()}"}} for item in listed * _COPIES]
    without = sweeping_tick()
    for item in copies:
        table.put_item(item)
    units = sweeping_tick() - without
    for item in copies:
        table.delete_item(item)
    # Each sweep reads them all, and so does a cold start.
    an_hour = 3600 / dispatcher.SWEEP_EVERY.seconds + assumed.COLD_STARTS / _FUNCTIONS / assumed.HOURS
    return Counter({name: count / len(copies) * an_hour / assumed.POLLS_AN_HOUR for name, count in units.items()})
