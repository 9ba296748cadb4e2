"""A meter on the real AWS adapters, through the events of botocore. The stand-in answers for the network."""

import threading
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest import mock

import boto3
from botocore import handlers
from botocore.exceptions import ClientError

from tests.support import billing, wire
from tests.support.standin import Call, Cloud

_S3_UNITS = {"PutObject": "s3 puts", "ListObjectsV2": "s3 lists", "GetObject": "s3 gets"}  # deleting is free


@dataclass
class Reading:
    calls: Counter = field(default_factory=Counter)  # by service and operation
    units: Counter = field(default_factory=Counter)  # by kind of record and unit
    cpu: float = 0  # seconds of this process, less the stand-in's and the meter's own


class Meter:
    def __init__(self, cloud):
        self.cloud, self._reading = cloud, Reading()
        self._thread, self._turn = threading.local(), threading.Lock()

    @contextmanager
    def reading(self):
        self._reading = reading = Reading()
        began = time.process_time()
        yield reading
        self._reading = Reading()
        reading.cpu += time.process_time() - began

    def note(self, params, model, **_):
        self._thread.call = Call(model.service_model.service_name, model.name, dict(params))

    def answer(self, **_):
        began, call = time.thread_time(), self._thread.call
        with self._turn:
            self._reading.calls[call.service, call.operation] += 1
            try:
                response = wire.response(call, self._billed(call))
            except ClientError as error:
                response = wire.refusal(call, error.response["Error"]["Code"])
            self._reading.cpu -= time.thread_time() - began
        return response

    def _billed(self, call):
        units, params = self._reading.units, call.params
        if call.operation in ("PutItem", "UpdateItem", "DeleteItem"):
            return self._write(call)
        if call.service == "sqs":
            units["queue", "sqs calls"] += 1
        elif call.operation in _S3_UNITS:
            units["blob", _S3_UNITS[call.operation]] += 1
        elif call.operation == "PutEvents":
            units["bus", "events"] += len(params["Entries"])
        elif call.operation in ("GetItem", "BatchGetItem"):
            for request in params["RequestItems"].values() if "RequestItems" in params else [params]:
                for key in map(_key, request.get("Keys") or [request["Key"]]):
                    item = self.cloud.dynamodb.items.get(key, {})
                    units[billing.kind_of(*key), "reads"] += billing.read_units([item], request.get("ConsistentRead"))
        answer = self.cloud.answer(call)
        if call.operation == "Query":
            kind = billing.kind_of(params["ExpressionAttributeValues"][":0"]["S"])
            read = answer
            if "FilterExpression" in params:  # what it leaves out is billed too
                unfiltered = {name: value for name, value in params.items() if name != "FilterExpression"}
                read = self.cloud.answer(call._replace(params=unfiltered))
            units[kind, "reads"] += billing.read_units(read["Items"], params.get("ConsistentRead"))
        return answer

    def _write(self, call):
        items, key = self.cloud.dynamodb.items, _key(call.params.get("Item") or call.params["Key"])
        old, kind = items.get(key, {}), billing.kind_of(*key)
        try:
            return self.cloud.answer(call)
        finally:
            new = items.get(key, {})
            self._reading.units[kind, "writes"] += billing.write_units(old, call.params.get("Item", new))
            self._reading.units += {(kind, "index writes"): billing.index_units(old, new)}


def _key(item):
    return item["pk"]["S"], item["sk"]["S"]


@contextmanager
def metered(clock):
    """For the clients that are made inside it."""
    meter = Meter(Cloud(clock))
    listeners = [("provide-client-params", meter.note), ("before-send", meter.answer)]
    with (
        mock.patch.object(handlers, "BUILTIN_HANDLERS", [*handlers.BUILTIN_HANDLERS, *listeners]),
        mock.patch.object(boto3, "DEFAULT_SESSION", None),
    ):
        yield meter
