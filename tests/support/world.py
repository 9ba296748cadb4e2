"""The whole pipeline on either back end, on a clock that the test moves.

On AWS the real handlers run against the stand-in or moto. This module plays the schedule and the event source mappings.
"""

import os
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import boto3
from moto import mock_aws
from moto.core.botocore_stubber import BotocoreStubber

from feedweir.client import Client
from feedweir.jobs import dispatcher, runner
from feedweir.model.jobs import Lane
from feedweir.model.values import replace
from feedweir.ports import Clock, Message
from feedweir.seams import Registry
from feedweir.sharing import fetch as shared
from feedweir.web.client import WebClient
from feedweir.wiring.aws import AwsBackend
from feedweir.wiring.embedded import EmbeddedBackend
from feedweir_functions import announcer, fetcher
from tests.support.aws import Stream, create_resources
from tests.support.standin import standing_in

SETTINGS = {"allow_networks": "127.0.0.0/8", "host_rps": "1000000", "rsshub_url": "off"}


class FakeClock(Clock):
    def __init__(self, start=1_798_020_000.0):  # 2026-12-23T10:00:00Z, a Wednesday
        self._now = start

    def time(self):
        return self._now

    def sleep(self, seconds):
        self._now += seconds


def lambda_context(seconds_left=900):
    return SimpleNamespace(get_remaining_time_in_millis=lambda: seconds_left * 1000)


def _localhost_only(name):
    """Sample feeds name sites such as blog.example, which a revival would go and search."""
    if name != "localhost":
        raise socket.gaierror(socket.EAI_NONAME, "no such name")
    return ["127.0.0.1"]


class World:
    def __init__(self, backend, clock):
        self.backend, self.clock = backend, clock
        self.swap(web=WebClient(backend.base.settings.allow_networks, resolve=_localhost_only))
        self.client = Client(backend)
        self.feeds, self.entries = self.client.feeds, self.client.entries

    @property
    def ctx(self):
        return self.backend.context()

    def swap(self, **ports):
        self.backend.base = replace(self.backend.base, **ports)
        self.backend.reload()

    def register(self, *lines):
        self.swap(registry=Registry([*self.backend.base.registry.lines, *lines]))

    def advance(self, seconds):
        """Let the time pass, tick, and work through all that is ready. Gives the number of jobs dispatched."""
        self.clock.sleep(seconds)
        sent = dispatcher.tick(self.ctx)
        self.clock.sleep(1)
        self.work()
        return sent

    def work(self):
        while sum(self.deliver(lane) for lane in Lane):
            pass

    def events(self, kind="NewEntry"):
        return [event.detail for event in self.client.events.read() if event.type == kind]

    def titles(self):
        return [detail["title"] for detail in self.events()]


class EmbeddedWorld(World):
    def __init__(self, backend, clock):
        super().__init__(backend, clock)
        self._queue = backend.base.queue

    def take(self, lane):
        """The bodies of the ready messages, which leave the queue."""
        deliveries = self._queue.receive(lane, 10_000, "test")
        for delivery in deliveries:
            self._queue.acknowledge(delivery)
        return [delivery.body for delivery in deliveries]

    def deliver(self, lane):
        bodies = self.take(lane)
        for body in bodies:
            runner.handle(self.ctx, lane, body, redelivered=False)
        return len(bodies)


class AwsWorld(World):
    def __init__(self, backend, clock, resources):
        super().__init__(backend, clock)
        self.resources, self.stream, self._sqs = resources, Stream(resources), boto3.client("sqs")
        self._queue = _DelayedByOurClock(backend.base.queue, clock)
        self.swap(queue=self._queue)

    def take(self, lane):
        self._queue.release()
        url, bodies = self.resources.queues[lane], []
        while messages := self._sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
            for message in messages:
                bodies.append(message["Body"])
                self._sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
        return bodies

    def deliver(self, lane):
        if bodies := self.take(lane):
            assert self.invoke_fetcher(lane, bodies) == []
        return len(bodies)

    def invoke_fetcher(self, lane, bodies, receives=1, seconds_left=900):
        """Gives the positions of the messages that it reports as failed."""
        records = [
            {"messageId": str(number), "body": body, "attributes": {"ApproximateReceiveCount": str(receives)}}
            for number, body in enumerate(bodies)
        ]
        with (
            mock.patch.dict(os.environ, FEEDWEIR_LANE=lane),
            mock.patch.object(fetcher, "stack", lambda: self.backend),
            mock.patch.object(shared, "fetch", one_at_a_time(shared.fetch)),
        ):
            answer = fetcher.handler({"Records": records}, lambda_context(seconds_left))
        return [int(failure["itemIdentifier"]) for failure in answer["batchItemFailures"]]

    def marked_records(self):
        return [record for record in self.stream.take() if "announce" in record["dynamodb"].get("NewImage", {})]

    def invoke_announcer(self, records):
        with mock.patch.object(announcer, "stack", lambda: self.backend):
            answer = announcer.handler({"Records": records}, lambda_context())
        return [failure["itemIdentifier"] for failure in answer["batchItemFailures"]]

    def events(self, kind="NewEntry"):
        assert self.invoke_announcer(self.marked_records()) == []
        return super().events(kind)


def one_at_a_time(fetch):
    """Sleeping takes no time on our clock, so a thread that waited for another's real request would give up at once."""
    lock = threading.Lock()

    def locked(*arguments):
        with lock:
            return fetch(*arguments)

    return locked


class _DelayedByOurClock:
    def __init__(self, queue, clock):
        self._queue, self._clock, self._held = queue, clock, []

    def send(self, lane, messages):
        self._held += [(self._clock.time() + message.delay, lane, message.body) for message in messages]
        self.release()

    def release(self):
        for held in [held for held in self._held if held[0] <= self._clock.time()]:
            self._held.remove(held)
            self._queue.send(held[1], [Message(held[2])])

    def __getattr__(self, name):
        return getattr(self._queue, name)


@contextmanager
def moto_in_turn():
    """A conditional write is atomic on DynamoDB, but not in moto, so it gets one request at a time."""
    turn, answer = threading.RLock(), BotocoreStubber.process_request

    def in_turn(stubber, request):
        with turn:
            return answer(stubber, request)

    with (
        mock.patch.object(BotocoreStubber, "process_request", in_turn),
        mock_aws(config={"core": {"reset_boto3_session": False}}),
    ):
        yield


@contextmanager
def open_world(kind, folder, **settings):
    """`kind` is "embedded", "aws" for the AWS adapters on the stand-in, or "moto" for them on moto."""
    clock, settings = FakeClock(), SETTINGS | settings
    if kind == "embedded":
        world = EmbeddedWorld(EmbeddedBackend(folder / "store", settings, clock), clock)
        with world.client:
            yield world
    else:
        with {"aws": standing_in, "moto": moto_in_turn}[kind]():
            resources = create_resources()
            world = AwsWorld(AwsBackend(resources, settings, clock), clock, resources)
            with world.client:
                yield world
