"""The Metrics port on a stack. The table keeps what `status` and the console show, and CloudWatch what it alarms on.

CloudWatch gets its metrics as a log line in its embedded metric format (EMF), which needs no API call.
"""

import logging
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import StrEnum

from feedweir.backends.aws.counters import Counters
from feedweir.errors import BackendError
from feedweir.model.metrics import REPORTED, Metric
from feedweir.ports import Series

NAMESPACE = "feedweir"
MONITORING_VARIABLE = "FEEDWEIR_MONITORING"

log = logging.getLogger(__name__)


class Monitoring(StrEnum):
    """How much of CloudWatch a stack uses."""

    FULL = "full"
    BASIC = "basic"
    OFF = "off"


SENT_TO_CLOUDWATCH: Mapping[Monitoring, frozenset[Metric]] = {
    Monitoring.FULL: frozenset(Metric) - {Metric.POLLS_WITH_EDITS},  # No alarm needs it, and each metric is billed.
    Monitoring.BASIC: frozenset({Metric.JOBS_LATE, Metric.DEAD_LETTERS}),  # A healthy stack sends neither.
    Monitoring.OFF: frozenset(),
}


class StackMetrics:
    """Sums metrics in memory until a flush.

    Only Lambda's stdout reaches CloudWatch. Elsewhere pass `emf=False`, and what is recorded is dropped.
    """

    def __init__(self, name: str, counters: Counters, *, emf: bool, monitoring: Monitoring = Monitoring.FULL) -> None:
        self._name = name
        self._counters = counters
        self._emf = emf
        self._sent = SENT_TO_CLOUDWATCH[monitoring]
        self._lock = threading.Lock()
        self._unsent: defaultdict[Metric, float] = defaultdict(float)
        self._unstored: defaultdict[Metric, float] = defaultdict(float)
        self._ticked = False

    def record(self, metric: Metric, value: float = 1) -> None:
        if not self._emf:
            return
        heartbeat = metric is Metric.JOBS_DISPATCHED
        with self._lock:
            # A metric is billed for each hour in which it is sent, so only the heartbeat is worth a zero.
            if metric in self._sent and (value or heartbeat):
                self._unsent[metric] += value
            if metric in REPORTED and value:
                self._unstored[metric] += value
            if heartbeat:
                self._ticked = True

    def flush(self) -> None:
        with self._lock:
            self._send()
            try:
                self._store()
            except BackendError as error:  # Raising would have a batch of finished work done again.
                log.warning("the metrics could not be stored, and wait for the next flush: %s", error)

    def series(self, metrics: Sequence[Metric], start: datetime, end: datetime, period: int) -> Series:
        """Return the sums that the table keeps, which are those of the REPORTED metrics."""
        return self._counters.series(metrics, start, end, period)

    def totals(self) -> Mapping[Metric, float]:
        return {}

    def _send(self) -> None:
        if not self._unsent:
            return
        # It is imported here, since the CLI never needs it.
        from aws_lambda_powertools.metrics import EphemeralMetrics

        line = EphemeralMetrics(namespace=NAMESPACE, service=self._name)
        for metric, total in self._unsent.items():
            line.add_metric(metric.value, metric.unit, total)
        line.flush_metrics()
        self._unsent.clear()

    def _store(self) -> None:
        if self._unstored:
            self._counters.add(self._unstored)
            self._unstored.clear()
        if self._ticked:  # The dispatcher does the summing, so that no poll pays for it.
            self._ticked = False
            self._counters.sum_half_hours()
