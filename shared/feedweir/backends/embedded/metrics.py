"""The Metrics port on SQLite. It keeps a sum for each metric and minute, and one for all time."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime

from feedweir.backends.embedded.database import Database
from feedweir.errors import BackendError
from feedweir.model.metrics import Metric
from feedweir.model.time import DAY, MINUTE, from_epoch
from feedweir.ports import Clock, Series

_RETENTION = 30 * DAY
_ALL_TIME = -1  # It is stored in place of a minute.
_ADD = "INSERT INTO metrics VALUES (?, ?, ?) ON CONFLICT (name, minute) DO UPDATE SET total = total + excluded.total"
_DELETE_OLD = "DELETE FROM metrics WHERE minute > ? AND minute < ?"
_SUMS = """
    SELECT (minute - ?) / ? AS step, sum(total) FROM metrics
    WHERE name = ? AND minute >= ? AND minute < ? GROUP BY step"""


class SqliteMetrics:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        self._lock = threading.Lock()
        self._unwritten: defaultdict[tuple[str, int], float] = defaultdict(float)

    def record(self, metric: Metric, value: float = 1) -> None:
        if value:
            self._add(metric, _start_of_minute(self._clock.time()), value)

    def flush(self) -> None:
        with self._lock:
            rows = [(name, minute, total) for (name, minute), total in self._unwritten.items()]
            self._unwritten.clear()
        if not rows:
            return
        try:
            with self._database.transaction() as connection:
                connection.executemany(_ADD, [*rows, *((name, _ALL_TIME, total) for name, _, total in rows)])
                connection.execute(_DELETE_OLD, (_ALL_TIME, self._clock.time() - _RETENTION))
        except BackendError:
            for row in rows:
                self._add(*row)
            raise

    def series(self, metrics: Sequence[Metric], start: datetime, end: datetime, period: int) -> Series:
        # Periods count from the start's minute, and the end is left out.
        first = _start_of_minute(start.timestamp())
        return {
            metric: {
                from_epoch(first + step * period): total
                for step, total in self._database.read(_SUMS, (first, period, metric, first, end.timestamp()))
            }
            for metric in metrics
        }

    def totals(self) -> Mapping[Metric, float]:
        stored: dict[str, float] = dict(
            self._database.read("SELECT name, total FROM metrics WHERE minute = ?", (_ALL_TIME,))
        )
        return {metric: stored.get(metric, 0) for metric in Metric}

    def _add(self, name: str, minute: int, value: float) -> None:
        with self._lock:
            self._unwritten[name, minute] += value


def _start_of_minute(epoch: float) -> int:
    return int(epoch // MINUTE) * MINUTE
