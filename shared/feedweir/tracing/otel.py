"""Records spans with OpenTelemetry and sends them to a collector, which may be down.

The spans are kept apart from those of a program that embeds feedweir: neither its provider nor its context is used.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from urllib.parse import unquote

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult
from opentelemetry.trace import Span, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from feedweir import __version__
from feedweir.errors import BackendError, PublisherError
from feedweir.ports import Attribute, Tracer

_MAX_QUEUED_SPANS = 16_384  # A tick makes one for each poll, faster than they can be sent.
_STANDARD_NAMES = {"status": "http.response.status_code"}
_W3C = TraceContextTextMapPropagator()
_current: ContextVar[Span | None] = ContextVar("span", default=None)
EXPORT_TIMEOUT = 2.0  # seconds
_PAUSE_SECONDS = 60
_PATH = "/v1/traces"
_TIMEOUT_VARIABLES = ("OTEL_EXPORTER_OTLP_TRACES_TIMEOUT", "OTEL_EXPORTER_OTLP_TIMEOUT")

log = logging.getLogger(__name__)


class OpenTelemetryTracer(Tracer):
    def __init__(self, exporter: SpanExporter) -> None:
        # The provider reads OTEL_TRACES_SAMPLER itself. Its exit hook would wait half a minute for a collector.
        self._provider = TracerProvider(resource=_make_resource(), shutdown_on_exit=False)
        queue = None if os.environ.get("OTEL_BSP_MAX_QUEUE_SIZE") else _MAX_QUEUED_SPANS
        self._provider.add_span_processor(BatchSpanProcessor(exporter, max_queue_size=queue))
        self._tracer = self._provider.get_tracer("feedweir", __version__)
        self._flushing: threading.Thread | None = None

    def begin(self, name: str, parent: str | None = None, /, **attributes: Attribute) -> AbstractContextManager[None]:
        return self._open_span(name, _W3C.extract({"traceparent": parent or ""}, Context()), attributes)

    def span(self, name: str, /, **attributes: Attribute) -> AbstractContextManager[None]:
        parent = _current.get()
        if parent is None:
            return nullcontext()
        return self._open_span(name, set_span_in_context(parent, Context()), attributes)

    def note(self, error: Exception | None = None, /, **attributes: Attribute) -> None:
        span = _current.get()
        if span is None or not span.is_recording():
            return
        for name, value in attributes.items():
            if value is not None:
                span.set_attribute(_STANDARD_NAMES.get(name, f"feedweir.{name}"), value)
        if error:  # Its message is left out, since that may quote an address.
            kind = error.cause.value if isinstance(error, PublisherError) else type(error).__name__
            span.set_attribute("error.type", kind)
            span.set_status(StatusCode.ERROR)

    def parent(self) -> str | None:
        carrier: dict[str, str] = {}
        if span := _current.get():
            _W3C.inject(carrier, set_span_in_context(span, Context()))
        return carrier.get("traceparent")

    def flush(self) -> None:
        """Flush on another thread and wait briefly, since the SDK's own flush ignores its timeout."""
        if self._flushing and self._flushing.is_alive():  # The collector has yet to answer the last flush.
            return
        self._flushing = threading.Thread(target=self._provider.force_flush, daemon=True)
        self._flushing.start()
        self._flushing.join(EXPORT_TIMEOUT)

    def close(self) -> None:
        self.flush()
        threading.Thread(target=self._provider.shutdown, daemon=True).start()

    @contextmanager
    def _open_span(self, name: str, context: Context, attributes: dict[str, Attribute]) -> Iterator[None]:
        span = self._tracer.start_span(name, context)
        token = _current.set(span)
        try:
            self.note(**attributes)
            yield
        except Exception as problem:
            self.note(problem)
            raise
        finally:
            _current.reset(token)
            span.end()


def _make_resource() -> Resource:
    resource = Resource.create()
    unnamed = str(resource.attributes[SERVICE_NAME]).startswith("unknown_service")
    return resource.merge(Resource({SERVICE_NAME: "feedweir"})) if unnamed else resource


class CollectorExporter(SpanExporter):
    """Sends spans by OTLP. After a failure it drops them for a while, or every invocation would wait on it."""

    def __init__(self, collector: str, headers: Callable[[], str | None]) -> None:
        self._endpoint, self._headers = collector.removesuffix(_PATH) + _PATH, headers
        self._otlp: SpanExporter | None = None
        self._resume_at = 0.0

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        if time.monotonic() < self._resume_at:
            return SpanExportResult.FAILURE
        try:
            self._otlp = self._otlp or self._connect()
        except BackendError as problem:
            return self._pause(f"its headers cannot be read ({problem})")
        if self._otlp.export(spans) is SpanExportResult.SUCCESS:
            return SpanExportResult.SUCCESS
        return self._pause("it is down, or refuses them")

    def shutdown(self) -> None:
        if otlp := self._otlp:
            self._otlp = None
            otlp.shutdown()

    def _connect(self) -> SpanExporter:
        """Create the OTLP exporter. This runs on the exporting thread, so that no poll waits for the headers."""
        pairs = (pair.partition("=") for pair in (self._headers() or "").split(","))
        headers = {name.strip(): unquote(value).strip() for name, _, value in pairs if value}
        timeout = None if any(map(os.environ.get, _TIMEOUT_VARIABLES)) else EXPORT_TIMEOUT
        return OTLPSpanExporter(self._endpoint, headers=headers, timeout=timeout)

    def _pause(self, reason: str) -> SpanExportResult:
        log.warning("no spans go to the collector for %d s: %s", _PAUSE_SECONDS, reason)
        self._resume_at = time.monotonic() + _PAUSE_SECONDS
        self.shutdown()  # The next attempt reads the headers again, in case they have been replaced.
        return SpanExportResult.FAILURE
