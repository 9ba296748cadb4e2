"""The real handlers under the meter. This stands in for the schedule and the event sources, and bills Lambda's time."""

import io
import os
from collections import Counter
from contextlib import contextmanager, redirect_stdout
from math import ceil
from unittest import mock

from feedweir.model.jobs import Lane
from feedweir.model.metrics import Metric
from feedweir.model.values import replace
from feedweir.web.client import WebClient
from feedweir.wiring.aws import AwsBackend
from feedweir_functions import announcer, dispatcher, fetcher, runtime
from tests.benchmarks.cost import assumptions as assumed
from tests.support.aws import Stream, create_resources
from tests.support.meter import metered
from tests.support.world import FakeClock, lambda_context, one_at_a_time

_POLLING = Lane.POLL, Lane.SLOW


class Rig:
    """Each step gives the units that it is billed, by what they are for and by unit."""

    def __init__(self, meter, clock):
        self.meter, self.clock, self._resources = meter, clock, create_resources()
        self._stream, self.calls = Stream(self._resources), Counter()
        self.stack = AwsBackend(self._resources, {"allow_networks": "127.0.0.0/8"}, clock, is_lambda=True)
        web = WebClient(self.stack.base.settings.allow_networks, resolve=lambda _: ["127.0.0.1"])
        self.stack.base = replace(self.stack.base, web=web)

    def tick(self):
        return self._invoke(dispatcher, {})

    def sum_metrics(self):
        """What a tick does once in a half hour, off the meter."""
        with redirect_stdout(io.StringIO()):
            self.stack.base.metrics.record(Metric.JOBS_DISPATCHED, 0)
            self.stack.base.metrics.flush()

    def work(self, lane, batch):
        """Through all that is in the lane, with the announcer after each batch."""
        units, sqs, url = Counter(), self.meter.cloud.sqs, self._resources.queues[lane]
        while sqs.queues[url]:
            self.clock.sleep(assumed.WINDOW)
            if not (messages := sqs.receive_message(url, batch).get("Messages")):
                continue
            records = [
                {"messageId": m["MessageId"], "body": m["Body"], "attributes": m["Attributes"]} for m in messages
            ]
            with mock.patch.dict(os.environ, FEEDWEIR_LANE=lane):
                units.update(self._invoke(fetcher, {"Records": records}, polls=len(records) * (lane in _POLLING)))
            sqs.delete_message_batch(url, messages)
            units["queue", "sqs calls"] += 2 * ceil(len(messages) / 10)  # the event source receives and deletes
            if marked := [each for each in self._stream.take() if "announce" in each["dynamodb"].get("NewImage", {})]:
                units.update(self._invoke(announcer, {"Records": marked}))
        return units

    def _invoke(self, function, event, polls=0):
        log = io.StringIO()
        with (
            mock.patch.object(function, "stack", lambda: self.stack),
            mock.patch.object(runtime.logger.registered_handler, "stream", log),
            # A thread that sleeps moves the one fake clock under the others, which would then miss their hosts' slots.
            mock.patch.object(fetcher._Batch, "_handle", one_at_a_time(fetcher._Batch._handle)),
            redirect_stdout(log),
            self.meter.reading() as reading,
        ):
            answer = function.handler(event, lambda_context())
        if answer.get("batchItemFailures") or '"level":"ERROR"' in log.getvalue():
            raise RuntimeError(f"{function.__name__} failed:\n{log.getvalue()}")
        self.calls.update({operation: count for (_, operation), count in reading.calls.items()})
        waiting = sum(assumed.CALL_SECONDS[service] * count for (service, _), count in reading.calls.items())
        if polls:  # each thread takes its polls in turn
            waiting = (waiting / polls + assumed.REQUEST_SECONDS) * ceil(polls / self.stack.base.settings.concurrency)
        cpu = reading.cpu + polls * assumed.HANDSHAKE_CPU + reading.calls.total() * assumed.CALL_CPU
        gigabytes, vcpus = assumed.MEMORY_MB / 1024, min(assumed.MEMORY_MB / assumed.FULL_VCPU_MB, 1)
        logged = len(log.getvalue().encode()) + assumed.INVOCATION_LOG_BYTES
        return reading.units + Counter(
            {
                ("waiting", "GB-seconds"): waiting * gigabytes,
                ("cpu", "GB-seconds"): cpu / vcpus * gigabytes,  # as if none of it overlapped the waiting
                ("lambda", "invocations"): 1,
                ("logs", "log bytes"): logged,
            }
        )


@contextmanager
def open_rig():
    with metered(clock := FakeClock()) as meter:
        rig = Rig(meter, clock)
        try:
            yield rig
        finally:
            rig.stack.close()
