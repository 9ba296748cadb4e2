"""Builds the back end for a store, which is a folder with a SQLite database and files."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from feedweir.backends.embedded import locks
from feedweir.backends.embedded.best_effort_lock import BestEffortLock
from feedweir.backends.embedded.blobs import FileBlobs
from feedweir.backends.embedded.bus import CallbackBus
from feedweir.backends.embedded.database import Database
from feedweir.backends.embedded.gates import StoreGates
from feedweir.backends.embedded.log import SqliteLog
from feedweir.backends.embedded.metrics import SqliteMetrics
from feedweir.backends.embedded.queue import SqliteQueue
from feedweir.backends.embedded.secrets import FileSecrets
from feedweir.backends.embedded.table import SqliteTable
from feedweir.backends.embedded.workers import DAEMON, Workers
from feedweir.model.event_log import Event
from feedweir.model.metrics import Metric
from feedweir.ports import Clock, Context, Metrics, Record
from feedweir.settings import Settings
from feedweir.store.events import events_for
from feedweir.tracing import tracer_for
from feedweir.web.client import WebClient
from feedweir.wiring.backend import Backend
from feedweir.wiring.registry import REGISTRY

if TYPE_CHECKING:
    from feedweir.doctor.deployment import Deployment


def _make_and_count_events(metrics: Metrics, old: Record | None, new: Record) -> list[Event]:
    events = events_for(old, new)
    metrics.record(Metric.EVENTS_ANNOUNCED, len(events))
    return events


class EmbeddedBackend(Backend):
    has_own_bus = False
    config_ttl = 5

    def __init__(self, folder: Path, environment: Mapping[str, str], clock: Clock | None = None) -> None:
        settings, clock = Settings().given(environment), clock or Clock()
        tracer = tracer_for(settings.tracing)
        self._folder = folder.absolute()
        self._database = Database(self._folder)
        metrics = SqliteMetrics(self._database, clock)
        table = SqliteTable(self._database, partial(_make_and_count_events, metrics), clock, tracer)
        queue = SqliteQueue(self._database, clock)
        self._workers = Workers(self._folder, table, queue, self.context, self.fresh_context)
        self._gates = StoreGates(self._folder / "locks", table, clock)
        base = Context(
            table=table,
            blobs=FileBlobs(self._folder / "blobs"),
            queue=queue,
            log=SqliteLog(self._database, clock),
            bus=CallbackBus(lambda event: print(json.dumps(asdict(event)), flush=True)),
            secrets=FileSecrets(self._folder / "secrets.json"),
            metrics=metrics,
            web=WebClient(settings.allow_networks),
            clock=clock,
            settings=settings,
            registry=REGISTRY,
            tracer=tracer,
            try_lock=partial(locks.try_hold, self._folder / "locks"),
            gates=self._gates,
            ingesting=BestEffortLock().hold,
        )
        super().__init__(f"store {self._folder}", base, environment)

    def is_polling(self) -> bool:
        return bool(locks.list_live_processes(self._folder, DAEMON))

    def deployment(self) -> "Deployment":
        from feedweir.wiring.doctor_embedded import StoreDeployment

        return StoreDeployment(self.base, self._folder, SqliteQueue(self._database, self.base.clock), self.is_polling)

    def serve(self, stopping: Callable[[], bool]) -> None:
        with self._gates.keep_while_alone():
            self._workers.serve(stopping)

    def drain(self, stopping: Callable[[], bool]) -> None:
        self._workers.drain(stopping)

    def close(self) -> None:
        super().close()
        self._gates.close()
        self._database.close()
