"""From units to dollars. Pure."""

from collections import Counter

from feedweir.model.jobs import Lane
from tests.benchmarks.cost import assumptions as assumed

# Dollars for a million polls, modelled: with one feed a call, a claim, a PUT for every 200 and a conditional put for
# every item; and the least that any design could pay. Neither deletes anything.
NAIVE_AND_FLOOR = {
    "Lambda": (4.77, 0.51),
    "SQS": (0.84, 0.12),
    "Feed state, due index, host gate": (3.81, 0.62),
    "Recognising known items": (13.78, 0),
    "New entries, lineage, log": (0.38, 0.28),
    "S3 PUT": (1.50, 0.50),
    "Events, logs, storage": (1.31, 0.30),
    "Pruning, and the directory": (0, 0),
}
_KINDS = (
    ("waiting", "cpu", "lambda"),
    ("queue",),
    (),  # and every other small record
    ("seen",),
    ("entry", "absence", "claim", "log"),
    ("blob",),
    ("bus", "logs", "storage"),
    ("pruning",),
)
_LINES = {kind: line for line, kinds in zip(NAIVE_AND_FLOOR, _KINDS, strict=True) for kind in kinds}


def dollars(units):
    return sum(count * assumed.PRICES[unit] for (_, unit), count in units.items())


def by_line(units):
    lines = {line: Counter() for line in NAIVE_AND_FLOOR}
    for (kind, unit), count in units.items():
        lines[_LINES.get(kind.split()[0], "Feed state, due index, host gate")][kind, unit] += count
    return lines


def monitoring(level):
    return sum(count * assumed.PRICES[unit] for unit, count in assumed.MONITORING[level].items())


def monthly(measured, fleet, batch):
    price = assumed.PRICES
    polls = fleet * assumed.POLLS_AN_HOUR * assumed.HOURS
    sends = 1 / batch if batch < 10 else 0  # the measured ticks filled theirs better than a small fleet's do
    long_polls = len(Lane) * assumed.POLLERS * assumed.HOURS * 3600 / assumed.LONG_POLL_SECONDS
    starting = assumed.COLD_STARTS * assumed.COLD_START_SECONDS * assumed.MEMORY_MB / 1024
    return {
        "Polls": polls * (dollars(measured.polling[batch]) + sends * price["sqs calls"]),
        "Storage, recovery and pruning": polls * dollars(measured.keeping)
        + (fleet * measured.feed_bytes + assumed.METRICS_BYTES) * price["table byte-months"],
        "Ticks": assumed.HOURS * 60 * dollars(measured.tick),
        "Idle queues": long_polls * price["sqs calls"],
        "Cold starts and the table's key": starting * price["GB-seconds"] + assumed.KMS_CALLS * price["kms calls"],
        "Metrics, alarms and the dashboard": monitoring("full"),
    }
