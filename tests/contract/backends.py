"""Each back end as the contract sees it: the ports, and the few things that only its surroundings can do."""

import boto3

from feedweir.backends.aws.blobs import S3Blobs
from feedweir.backends.aws.bus import EventBridgeBus
from feedweir.backends.aws.counters import Counters
from feedweir.backends.aws.items import record_of
from feedweir.backends.aws.log import DynamoLog
from feedweir.backends.aws.metrics import StackMetrics
from feedweir.backends.aws.queue import SqsQueue
from feedweir.backends.aws.secrets import SsmSecrets
from feedweir.backends.aws.table import DynamoTable, previous_record
from feedweir.backends.embedded.blobs import FileBlobs
from feedweir.backends.embedded.bus import CallbackBus
from feedweir.backends.embedded.log import SqliteLog
from feedweir.backends.embedded.metrics import SqliteMetrics
from feedweir.backends.embedded.queue import SqliteQueue
from feedweir.backends.embedded.secrets import FileSecrets
from feedweir.backends.embedded.table import SqliteTable
from feedweir.model.event_log import Event
from feedweir.ports import Clock
from tests.support.aws import Stream, Subscriber


class SetClock(Clock):
    def __init__(self, epoch=1_800_000_000):
        self.epoch = epoch

    def time(self):
        return self.epoch


class Embedded:
    def __init__(self, database):
        folder = database.path.parent
        self._database, self._clock, self._announced, self._published = database, SetClock(), [], []
        self.table = SqliteTable(database, lambda old, new: self._announced.append((old, new)) or [])
        self.blobs = FileBlobs(folder / "raw")
        self.queue = SqliteQueue(database, self._clock)
        self.log = SqliteLog(database)
        self.bus = CallbackBus(self._published.append)
        self.secrets = FileSecrets(folder / "secrets.json")
        self.metrics = SqliteMetrics(database, self._clock)

    def another_log(self):
        return SqliteLog(self._database)

    def announced(self):
        return self._announced

    def published(self):
        return self._published

    def receive(self, lane, *, fail=False):
        deliveries = self.queue.receive(lane, 1000, "worker")
        for delivery in deliveries if fail else ():
            self.queue.release(delivery, 0)
        return [delivery.body for delivery in deliveries]

    def flush_metrics(self):
        """Flush the metrics, and return the time at which that happened."""
        self.metrics.flush()
        return self._clock.now()

    def let_pass(self, seconds):
        self._clock.epoch += seconds


class Aws:
    def __init__(self, resources):
        self._resources, self._clock = resources, SetClock()
        self._subscriber = Subscriber(resources)
        self.table = DynamoTable(resources.table)
        self.blobs = S3Blobs(resources.bucket)
        self.queue = SqsQueue(resources.queues, resources.dead_letters)
        self.log = DynamoLog(self.table)
        self.bus = EventBridgeBus(resources.bus)
        self.secrets = SsmSecrets(resources.secrets_prefix)
        self.metrics = StackMetrics(resources.name, Counters(self.table, self._clock), emf=True)

    def another_log(self):
        return DynamoLog(self.table)

    def announced(self):
        changes = [record["dynamodb"] for record in Stream(self._resources).take()]
        return [
            (previous_record(change), record_of(change["NewImage"]))
            for change in changes
            if change.get("NewImage", {}).get("announce") == {"S": "yes"}
        ]

    def published(self):
        return [Event(envelope["detail-type"], envelope["detail"]) for envelope in self._subscriber.take()]

    def receive(self, lane, *, fail=False):
        sqs, url, messages = boto3.client("sqs"), self._resources.queues[lane], []
        while more := sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
            messages += more
        for message in messages if fail else ():
            sqs.change_message_visibility(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"], VisibilityTimeout=0)
        return [message["Body"] for message in messages]

    def flush_metrics(self):
        self.metrics.flush()
        return self._clock.now()

    def let_pass(self, seconds):
        """Move the clock on. Only the metrics read it."""
        self._clock.epoch += seconds
