"""AWS in memory, at botocore's call boundary: fast, atomic and on a clock that the test moves.

It knows only the calls and expressions that feedweir makes, and raises on any other. tests/contract runs against it.

    with standing_in(clock) as cloud:
        resources = create_resources()
        cloud.around = lambda call, proceed: proceed()  # sees, changes or fails each call
"""

import threading
from contextlib import contextmanager
from typing import NamedTuple
from unittest import mock

from botocore import xform_name
from botocore.client import BaseClient

from feedweir.ports import Clock
from tests.support.standin.dynamodb import DynamoDB, Streams
from tests.support.standin.messaging import EventBridge, Sqs
from tests.support.standin.objects import S3, Ssm


class Call(NamedTuple):
    service: str
    operation: str
    params: dict


class Cloud:
    def __init__(self, clock):
        self.dynamodb, self.s3, self.sqs, self.ssm = DynamoDB(clock), S3(), Sqs(clock), Ssm()
        self.dynamodbstreams, self.events = Streams(self.dynamodb), EventBridge(self.sqs)
        self.around = lambda call, proceed: proceed()
        self._turn = threading.Lock()

    def answer(self, call):
        with self._turn:
            self.dynamodb.expire()
            return getattr(getattr(self, call.service), xform_name(call.operation))(**call.params)


@contextmanager
def standing_in(clock=None):
    cloud = Cloud(clock or Clock())

    def make_api_call(client, operation, params):
        call = Call(client.meta.service_model.service_name, operation, params)
        return cloud.around(call, lambda: cloud.answer(call))

    with mock.patch.object(BaseClient, "_make_api_call", make_api_call):
        yield cloud
