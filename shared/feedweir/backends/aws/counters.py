"""Metrics' sums in the table, where `status` and the console read them. CloudWatch would bill for each read.

A batch adds to its minute's record in one write. The dispatcher later sums each half hour into a record of its own,
so that a chart of many days does not read every minute. Minutes that it has not summed are read as they are.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import groupby, islice
from math import ceil

from feedweir.model.metrics import Metric
from feedweir.model.time import DAY, MINUTE, from_epoch
from feedweir.ports import Clock, Key, KeyRange, Record, Series, Table

MINUTES, HALF_HOURS = "metrics#minute", "metrics#half-hour"  # These are partitions, sorted by start time.

_HALF_HOUR = 30 * MINUTE
_RETENTION = 31 * DAY
_SETTLING = 5 * MINUTE  # By then no write to a minute is still being retried.
_MAX_SUMMED = 24  # A tick sums this many half hours at most, so that catching up does not hold it up.
_SCALE = 1000  # The table counts in whole numbers, so a sum is stored in thousandths.


class Counters:
    def __init__(self, table: Table, clock: Clock) -> None:
        self._table = table
        self._clock = clock
        self._summed_until = 0

    def add(self, amounts: Mapping[Metric, float]) -> None:
        minute = _round_down(self._clock.time(), MINUTE)
        scaled = {metric.value: round(amount * _SCALE) for metric, amount in amounts.items()}
        self._table.increment(Key(MINUTES, _sort_key(minute)), scaled, minute + _RETENTION)

    def sum_half_hours(self) -> None:
        """Sum the half hours that have ended. After that, it makes no call to the table until another has ended."""
        until = _round_down(self._clock.time() - _SETTLING, _HALF_HOUR)
        if until == self._summed_until:
            return
        latest = next(self._table.query(HALF_HOURS, KeyRange(descending=True, limit=1)), None)
        minutes = self._read(MINUTES, _start_of(latest) + _HALF_HOUR if latest else 0, until)
        half_hours = groupby(minutes, lambda record: _round_down(_start_of(record), _HALF_HOUR))
        # They are put one at a time and in order, so that a failure leaves no gap before the latest.
        for start, records in islice(half_hours, _MAX_SUMMED):
            self._table.put([Record(Key(HALF_HOURS, _sort_key(start)), _sum(records), expires_at=start + _RETENTION)])
        self._summed_until = until

    def series(self, metrics: Sequence[Metric], start: datetime, end: datetime, period: int) -> Series:
        # Periods count from the start's minute, and the end is left out.
        first = _round_down(start.timestamp(), MINUTE)
        records = self._cover(first, ceil(end.timestamp()), period)
        found: dict[Metric, dict[datetime, float]] = {metric: {} for metric in metrics}
        for step, in_period in groupby(records, lambda record: (_start_of(record) - first) // period):
            sums = _sum(in_period)
            for metric in metrics:
                if metric in sums:
                    found[metric][from_epoch(first + step * period)] = sums[metric] / _SCALE
        return found

    def _cover(self, start: int, end: int, period: int) -> Iterator[Record]:
        """Yield, in order, records that cover the span once. They are half hours wherever the periods allow it."""
        aligned = start % _HALF_HOUR == 0 and period % _HALF_HOUR == 0
        if aligned or end - start <= period:
            whole = list(self._read(HALF_HOURS, start, end - _HALF_HOUR + 1))
            if whole:
                yield from self._read(MINUTES, start, _start_of(whole[0]))
                yield from whole
                start = _start_of(whole[-1]) + _HALF_HOUR
        yield from self._read(MINUTES, start, end)

    def _read(self, partition: str, start: int, end: int) -> Iterator[Record]:
        """Read the records that start from `start` until just before `end`."""
        return self._table.query(partition, KeyRange(_sort_key(start), _sort_key(end - 1)))


def _sum(records: Iterable[Record]) -> dict[str, int]:
    sums: Counter[str] = Counter()
    for record in records:
        sums.update(record.data)
    return dict(sums)


def _round_down(epoch: float, step: int) -> int:
    return int(epoch // step) * step


def _sort_key(epoch: int) -> str:
    return f"{epoch:011}"


def _start_of(record: Record) -> int:
    return int(record.key.sort)
