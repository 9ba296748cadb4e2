"""Builds the back end for a deployed stack."""

import time
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Self

from feedweir.backends.aws.blobs import S3Blobs
from feedweir.backends.aws.bus import EventBridgeBus
from feedweir.backends.aws.counters import Counters
from feedweir.backends.aws.log import DynamoLog
from feedweir.backends.aws.metrics import MONITORING_VARIABLE, Monitoring, StackMetrics
from feedweir.backends.aws.queue import SqsQueue
from feedweir.backends.aws.resources import ENVIRONMENT_VARIABLE, Resources
from feedweir.backends.aws.secrets import SsmSecrets
from feedweir.backends.aws.table import DynamoTable
from feedweir.ports import Clock, Context
from feedweir.settings import Settings, read_environment
from feedweir.store import dispatcher_state
from feedweir.tracing import HEADERS_SECRET, tracer_for
from feedweir.web.client import WebClient
from feedweir.wiring.backend import Backend
from feedweir.wiring.registry import REGISTRY

if TYPE_CHECKING:
    from feedweir.doctor.deployment import Deployment

_MAX_TICK_AGE = timedelta(minutes=5)


class AwsBackend(Backend):
    has_own_bus = True
    config_ttl = 60
    bulk_threads = 20

    def __init__(
        self,
        resources: Resources,
        environment: Mapping[str, str],
        clock: Clock | None = None,
        *,
        stack: str | None = None,
        is_lambda: bool = False,
        monitoring: Monitoring = Monitoring.FULL,
    ) -> None:
        """`stack` is what `--stack` was given, which can differ from the deployment's name."""
        settings, clock = Settings().given(environment), clock or Clock()
        secrets = SsmSecrets(resources.secrets_prefix, clock, key=resources.secrets_key, in_lambda=is_lambda)
        # Outside the stack's own functions the collector may be another, which must not get these headers.
        tracer = tracer_for(settings.tracing, lambda: secrets.get(HEADERS_SECRET) if is_lambda else None)
        table = DynamoTable(resources.table, tracer)
        self.sqs = SqsQueue(resources.queues, resources.dead_letters)
        base = Context(
            table=table,
            blobs=S3Blobs(resources.bucket),
            queue=self.sqs,
            log=DynamoLog(table, clock),
            bus=EventBridgeBus(resources.bus, resources.name),
            secrets=secrets,
            metrics=StackMetrics(resources.name, Counters(table, clock), emf=is_lambda, monitoring=monitoring),
            web=WebClient(settings.allow_networks),
            clock=clock,
            settings=settings,
            registry=REGISTRY,
            tracer=tracer,
            bucket=S3Blobs,
            lookaheads={},
        )
        self._name, self._stack = resources.name, stack or resources.name
        super().__init__(f"stack {resources.name}", base, environment)

    @classmethod
    def in_lambda(cls, environ: Mapping[str, str]) -> Self:
        resources = Resources.from_json(environ[ENVIRONMENT_VARIABLE])
        monitoring = Monitoring(environ.get(MONITORING_VARIABLE, Monitoring.FULL))
        return cls(resources, read_environment(environ), is_lambda=True, monitoring=monitoring)

    def is_polling(self) -> bool:
        ctx = self.context()
        ticked_at = dispatcher_state.last_tick(ctx.table)
        return ticked_at is not None and ctx.clock.now() - ticked_at < _MAX_TICK_AGE

    def deployment(self) -> "Deployment":
        from feedweir.wiring.doctor_aws import StackDeployment

        return StackDeployment(self.base, self._stack, self._name, self.is_polling)

    def serve(self, stopping: Callable[[], bool]) -> None:
        while not stopping():  # The stack's own functions do the work.
            time.sleep(0.1)

    def drain(self, stopping: Callable[[], bool]) -> None:
        """Do nothing, since Lambda drains the queues."""
