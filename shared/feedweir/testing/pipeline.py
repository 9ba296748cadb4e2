"""Runs the deployed functions' own handlers on moto. This module plays the part of Lambda's event source mappings."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from types import ModuleType
from typing import Any
from unittest import mock
from urllib.parse import urljoin
from uuid import uuid4

from feedweir.backends.aws.resources import Resources
from feedweir.client import Client
from feedweir.delivery.bus_patterns import event_pattern
from feedweir.enrichment import ENRICH
from feedweir.errors import BackendError, InvalidInput
from feedweir.jobs import followers
from feedweir.model.values import replace
from feedweir.seams import FollowerKind
from feedweir.settings import Scope, validate_settings
from feedweir.testing.aws import QueueReader, Stream, Subscriber, create_resources, mock_aws
from feedweir.testing.invocations import REGION, LambdaContext, sqs_event, sqs_record
from feedweir.testing.publishers import Item, Publisher, Publishers
from feedweir.wiring.aws import AwsBackend
from feedweir_functions import announcer, fetcher

Handler = Callable[[Any, Any], object]
Envelope = dict[str, Any]

# A poll that had to wait for its host would be left to the schedule, which does not run here.
_SETTINGS = {"host_rps": "1000000", "rsshub_url": "off"}
# moto lets a call through to an endpoint that the environment or a profile names.
_WAYS_AROUND_MOTO = ("AWS_ENDPOINT_URL", "AWS_PROFILE", "AWS_DEFAULT_PROFILE")


@dataclass(frozen=True)
class _Consumer:
    handler: Handler
    subscriber: Subscriber
    reads_queue: bool


class Pipeline:
    """A feedweir whose feeds the test writes. `client` is as `feedweir.open` gives it.

    `events` has all that has reached the bus, in EventBridge's envelopes. The schedule does not run.
    """

    def __init__(self, resources: Resources, settings: dict[str, str]) -> None:
        self._resources = resources
        self._publishers = Publishers()
        self._backend = AwsBackend(resources, settings)
        self._backend.base = replace(self._backend.base, web=self._publishers)
        self._queues, self._stream, self._bus = QueueReader(), Stream(resources), Subscriber(resources)
        self._consumers: list[_Consumer] = []
        self.client = Client(self._backend)
        self.events: list[Envelope] = []

    def subscribe(
        self,
        handler: Handler,
        *,
        tags: Sequence[str] | None = None,
        tenants: Sequence[str] | None = None,
        types: Sequence[str] | None = None,
        watches: Sequence[str] | None = None,
        initial: bool = False,
        queue: bool = False,
    ) -> None:
        """Call a Lambda handler for each event that the construct's `subscribe` would send it with these options.

        With `queue`, it is called as a function that reads a subscribed queue. What it raises reaches the test.
        """
        pattern = event_pattern(tags=tags, tenants=tenants, types=types, watches=watches, initial=initial)
        if "EntryReady" in pattern["detail-type"]:
            self.client.config.set("entry_ready", "on")
        subscriber = Subscriber(self._resources, pattern, name=str(len(self._consumers)))
        self._consumers.append(_Consumer(handler, subscriber, queue))

    def add_feed(
        self,
        title: str = "Example blog",
        *,
        tags: Iterable[str] = (),
        tenant_id: str | None = None,
        existing: Sequence[str] = (),
        **settings: Any,
    ) -> "PublishedFeed":
        """Add a feed with any per-feed `settings`, and poll it. `existing` has the titles of its `initial` entries."""
        if isinstance(existing, str):
            raise InvalidInput(f"expected a list of titles; got {existing!r}", "existing")
        url = f"https://blog{len(self._publishers.by_url) + 1}.example/feed.xml"
        publisher = self._publishers.by_url[url] = Publisher(title)
        for each in existing:
            item_id = uuid4().hex
            long_ago = datetime(2020, 1, 1, tzinfo=UTC)
            publisher.items[item_id] = Item(title=each, link=urljoin(url, item_id), summary=None, published=long_ago)
        added = self.client.feeds.add(url, tags=tags, tenant_id=tenant_id, check=False, **settings)
        feed = PublishedFeed(self, publisher, added.id, url)
        feed.poll()
        return feed

    def run(self) -> list[Envelope]:
        """Run the queued jobs, call the subscribed handlers, and return the events that reached the bus meanwhile."""
        while self._run_queued_jobs():
            pass
        self._invoke(announcer, self._stream.take())
        self._enrich()
        announced = self._bus.take()
        self.events += announced
        for consumer in self._consumers:
            for event in consumer.subscriber.take():
                _deliver(consumer, event)
        return announced

    def _enrich(self) -> None:
        """Let enrichment catch up, if it is on, and announce what it stores."""
        ctx = self._backend.context()
        kind = ctx.registry.of(FollowerKind)[ENRICH]
        if followers.is_enabled(ctx, kind):
            for follower in followers.followers_of(ctx, kind):
                follower.finish_round(lambda: False)
            self._invoke(announcer, self._stream.take())

    def _run_queued_jobs(self) -> int:
        count = 0
        for lane, url in self._resources.queues.items():
            # They go one at a time, since moto's conditional writes are not atomic.
            for body in self._queues.take(url):
                with mock.patch.dict(os.environ, FEEDWEIR_LANE=lane.value):
                    self._invoke(fetcher, [sqs_record(body)])
                count += 1
        return count

    def _invoke(self, function: ModuleType, records: Sequence[object]) -> None:
        with mock.patch.object(function, "stack", lambda: self._backend):
            answer = function.handler({"Records": records}, LambdaContext())
        if answer["batchItemFailures"]:
            raise BackendError(f"{function.__name__} failed; its log in the test's output says why")


class PublishedFeed:
    """A feed that the test writes. Each method has it polled, calls the handlers, and returns the resulting events."""

    def __init__(self, pipeline: Pipeline, publisher: Publisher, id: str, url: str) -> None:
        self._pipeline, self._publisher = pipeline, publisher
        self.id, self.url = id, url

    def publish(
        self,
        title: str,
        *,
        summary: str | None = None,
        link: str | None = None,
        published: datetime | None = None,
        categories: Sequence[str] = (),
        id: str | None = None,
    ) -> list[Envelope]:
        """Add an item, or edit the one that has this `id`. An edit keeps the link and the date unless given others."""
        if isinstance(categories, str):
            raise InvalidInput(f"expected a list; got {categories!r}", "categories")
        id = id or uuid4().hex
        earlier = self._publisher.items.get(id)
        self._publisher.deleted.pop(id, None)
        self._publisher.items[id] = Item(
            title=title,
            link=link or (earlier.link if earlier else urljoin(self.url, uuid4().hex)),
            summary=summary,
            published=published or (earlier.published if earlier else datetime.now(UTC)),
            categories=categories,
        )
        return self.poll()

    def remove(self, id: str) -> list[Envelope]:
        """Delete the item that was published with this `id`, by a tombstone. Publishing it again brings it back."""
        if id not in self._publisher.items:
            raise InvalidInput(f"no item was published with the id {id!r}", "id")
        self._publisher.deleted[id] = max(datetime.now(UTC), self._publisher.items[id].published.astimezone(UTC))
        return self.poll()

    def rename(self, title: str) -> list[Envelope]:
        """Change the feed's own title."""
        self._publisher.title = title
        return self.poll()

    def fail(self) -> list[Envelope]:
        """Answer one poll with a 500."""
        self._publisher.is_down = True
        try:
            return self.poll()
        finally:
            self._publisher.is_down = False

    def poll(self) -> list[Envelope]:
        """Poll the feed as it is."""
        self._pipeline.client.feeds.refetch(self.id)
        return self._pipeline.run()


@contextmanager
def open_pipeline(**settings: object) -> Iterator[Pipeline]:
    """Start moto and an empty pipeline on it. `settings` are those of `feedweir config`."""
    texts = _SETTINGS | validate_settings(settings, Scope.ENVIRONMENT)
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or REGION
    environment = {name: value for name, value in os.environ.items() if not name.startswith(_WAYS_AROUND_MOTO)}
    environment |= {"AWS_REGION": region, "AWS_DEFAULT_REGION": region}
    environment |= {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}
    with mock.patch.dict(os.environ, environment, clear=True), mock_aws():
        # A name of its own keeps it apart from another pipeline under the same mock.
        pipeline = Pipeline(create_resources(f"feedweir-{uuid4().hex[:8]}"), texts)
        with pipeline.client:
            yield pipeline


def _deliver(consumer: _Consumer, event: Envelope) -> None:
    answer = consumer.handler(sqs_event(event) if consumer.reads_queue else event, LambdaContext())
    if consumer.reads_queue and isinstance(answer, dict) and answer.get("batchItemFailures"):
        raise AssertionError(f"the handler reported a failure for {event}")
