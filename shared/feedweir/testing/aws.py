"""A deployment's resources inside a moto mock, with readers of its queues, its table's stream and its bus."""

import base64
import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import boto3

from feedweir.backends.aws.resources import Resources, index_name
from feedweir.model.event_log import SOURCE
from feedweir.model.jobs import Lane
from feedweir.ports import MAX_DELIVERIES, Index
from feedweir.testing.invocations import ACCOUNT

try:
    from moto import mock_aws as mock_aws  # It intercepts only the clients that are made after its import.
except ImportError as error:
    raise ImportError("feedweir's pipeline for tests needs moto: install feedweir with its `testing` extra") from error


def table_definition(name: str = "feedweir") -> dict[str, Any]:
    """Return CreateTable's arguments for the table that the construct makes."""

    def keys(prefix: str) -> list[dict[str, str]]:
        return [
            {"AttributeName": f"{prefix}pk", "KeyType": "HASH"},
            {"AttributeName": f"{prefix}sk", "KeyType": "RANGE"},
        ]

    def projection(index: Index) -> dict[str, object]:
        if index == Index.DUE:
            return {"ProjectionType": "INCLUDE", "NonKeyAttributes": ["job"]}
        return {"ProjectionType": "KEYS_ONLY"}

    return {
        "TableName": name,
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": keys(""),
        "AttributeDefinitions": [
            {"AttributeName": key["AttributeName"], "AttributeType": "S"}
            for prefix in ("", *(f"{index}_" for index in Index))
            for key in keys(prefix)
        ],
        "GlobalSecondaryIndexes": [
            {"IndexName": index_name(index), "KeySchema": keys(f"{index}_"), "Projection": projection(index)}
            for index in Index
        ],
        "StreamSpecification": {"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"},
    }


def create_resources(name: str = "feedweir") -> Resources:
    """Create the table, the bucket, the bus and the queues. Call it inside `mock_aws`."""
    _client("dynamodb").create_table(**table_definition(name))
    s3 = _client("s3")
    if s3.meta.region_name == "us-east-1":  # S3 refuses this region's name, and demands any other's.
        s3.create_bucket(Bucket=name)
    else:
        s3.create_bucket(Bucket=name, CreateBucketConfiguration={"LocationConstraint": s3.meta.region_name})
    _client("events").create_event_bus(Name=name)
    sqs = _client("sqs")
    queues, dead_letters = {}, {}
    for lane in Lane:
        dead_letters[lane] = sqs.create_queue(QueueName=f"{name}-{lane}-dead")["QueueUrl"]
        policy = {"deadLetterTargetArn": _queue_arn(sqs, dead_letters[lane]), "maxReceiveCount": MAX_DELIVERIES}
        attributes = {"RedrivePolicy": json.dumps(policy)}
        queues[lane] = sqs.create_queue(QueueName=f"{name}-{lane}", Attributes=attributes)["QueueUrl"]
    return Resources(name, name, name, name, f"/feedweir/{name}", queues, dead_letters)


class QueueReader:
    """A reader of any SQS queue."""

    def __init__(self) -> None:
        self._sqs = _client("sqs")

    def take(self, url: str) -> list[str]:
        """Return the bodies of the ready messages, which leave the queue."""
        bodies = []
        while messages := self._sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
            for message in messages:
                bodies.append(message["Body"])
                self._sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
        return bodies


class Stream:
    """The table's stream from its beginning, unfiltered."""

    def __init__(self, resources: Resources) -> None:
        self._streams = _client("dynamodbstreams")
        self._arn = _client("dynamodb").describe_table(TableName=resources.table)["Table"]["LatestStreamArn"]
        (shard,) = self._streams.describe_stream(StreamArn=self._arn)["StreamDescription"]["Shards"]
        self._iterator = self._streams.get_shard_iterator(
            StreamArn=self._arn, ShardId=shard["ShardId"], ShardIteratorType="TRIM_HORIZON"
        )["ShardIterator"]

    def take(self) -> list[dict[str, Any]]:
        """Return what is new since the last call, as the Records of a Lambda event."""
        records: list[dict[str, Any]] = []
        while True:
            answer = self._streams.get_records(ShardIterator=self._iterator)
            self._iterator = answer["NextShardIterator"]
            if not answer["Records"]:
                return list(json.loads(json.dumps(records, default=_as_lambda_spells_it)))
            records += [{**record, "eventSourceARN": self._arn} for record in answer["Records"]]


class Subscriber:
    """A queue that gets the events that are put on the bus from now on: all of feedweir's, or those of `pattern`."""

    def __init__(self, resources: Resources, pattern: Mapping[str, object] | None = None, name: str = "all") -> None:
        sqs, events = _client("sqs"), _client("events")
        self._reader = QueueReader()
        self._url = sqs.create_queue(QueueName=f"{resources.name}-subscriber-{name}")["QueueUrl"]
        events.put_rule(Name=name, EventBusName=resources.bus, EventPattern=json.dumps(pattern or {"source": [SOURCE]}))
        target = {"Id": "subscriber", "Arn": _queue_arn(sqs, self._url)}
        events.put_targets(Rule=name, EventBusName=resources.bus, Targets=[target])

    def take(self) -> list[dict[str, Any]]:
        """Return what is new since the last call, in EventBridge's envelopes."""
        return [{"account": ACCOUNT, **json.loads(body)} for body in self._reader.take(self._url)]  # moto omits it.


def _client(service: Any) -> Any:
    return boto3.client(service)


def _queue_arn(sqs: Any, url: str) -> str:
    return str(sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"])


def _as_lambda_spells_it(value: datetime | bytes) -> float | str:
    return value.timestamp() if isinstance(value, datetime) else base64.b64encode(value).decode()
