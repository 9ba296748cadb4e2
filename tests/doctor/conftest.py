"""A stack on the stand-in whose functions run while the doctor waits, with switches to break it."""

import json
from dataclasses import asdict

import boto3
import pytest
from botocore.exceptions import ClientError

from feedweir import __version__
from feedweir.backends.aws.doctor import DoctorResources
from feedweir.model.jobs import Lane
from feedweir.model.values import replace
from feedweir.ports import FORMAT
from feedweir.wiring.aws import AwsBackend
from tests.support.aws import Stream, create_resources
from tests.support.standin import standing_in
from tests.support.world import SETTINGS, AwsWorld, FakeClock


class WaitingClock(FakeClock):
    meanwhile = None

    def sleep(self, seconds):
        super().sleep(seconds)
        if self.meanwhile:
            self.meanwhile()


class Deployed:
    def __init__(self, cloud, clock):
        self.cloud, self.resources = cloud, create_resources()
        self.world = AwsWorld(AwsBackend(self.resources, SETTINGS, clock), clock, self.resources)
        boto3.client("sqs").create_queue(QueueName="doctor")
        self.output = DoctorResources(
            __version__, FORMAT, "doctor", "DoctorRule", "Tick", False, 18, "poll-logs", "announcer-logs", "tick-logs"
        )
        self.concurrency, self.schedule_state = 1000, "ENABLED"
        self.stopped = set()  # Of "fetcher", "announcer" and "rule".
        self.denied = lambda who, call: False
        self.published, self._who = [], "cli"
        cloud.around, clock.meanwhile = self._answer, self.run_functions

    def doctor(self, **options):
        return {step.step: step for step in self.world.client.doctor(**{"timeout": 5} | options)}

    def deploy(self, **changes):
        self.output = replace(self.output, **changes)

    def deny(self, who, *operations, when=lambda params: True):
        self.denied = lambda caller, call: caller == who and call.operation in operations and when(call.params)

    def run_functions(self):
        try:
            self._who = "fetcher"
            if "fetcher" not in self.stopped and (bodies := self.world.take(Lane.POLL)):
                self.world.invoke_fetcher(Lane.POLL, bodies)
            self._who = "announcer"
            if "announcer" not in self.stopped and (records := self.world.marked_records()):
                self.unannounced = self.world.invoke_announcer(records)
        finally:
            self._who = "cli"

    def leftovers(self):
        """The keys of all records and blobs, and the events on the doctor's queue."""
        held = {}
        for change in Stream(self.resources).take():
            image = change["dynamodb"].get("NewImage") or change["dynamodb"]["OldImage"]
            held[image["pk"]["S"], image["sk"]["S"]] = "NewImage" in change["dynamodb"]
        records = [key for key, exists in held.items() if exists]
        return [*records, *self.world.backend.base.blobs.list(""), *self.cloud.sqs.queues["doctor"].values()]

    def _answer(self, call, proceed):
        # The poll function's role may delete nothing of the doctor's, which the emulator does not enforce.
        if self.denied(self._who, call) or (self._who == "fetcher" and call.operation == "DeleteItem"):
            raise ClientError({"Error": {"Code": "AccessDenied", "Message": "not authorized"}}, call.operation)
        match call.operation:
            case "DescribeStacks":
                outputs = {"FeedweirResources": self.resources, "FeedweirDoctor": self.output}
                listed = [
                    {"OutputKey": key, "OutputValue": json.dumps(asdict(it))} for key, it in outputs.items() if it
                ]
                return {"Stacks": [{"Outputs": listed}]}
            case "GetAccountSettings":
                limits = {"ConcurrentExecutions": 1000, "UnreservedConcurrentExecutions": self.concurrency}
                return {"AccountLimit": limits | {"TotalCodeSize": 75 << 30}, "AccountUsage": {"TotalCodeSize": 1}}
            case "DescribeRule":
                return {"State": self.schedule_state}
            case "PutEvents":
                self.published += call.params["Entries"]
                for entry in call.params["Entries"]:
                    if entry["Source"] == "doctor.feedweir" and "rule" not in self.stopped:
                        self.cloud.sqs.add("doctor", json.dumps({"detail": json.loads(entry["Detail"])}))
        return proceed()


@pytest.fixture
def deployed():
    clock = WaitingClock()
    with standing_in(clock) as cloud:
        stack = Deployed(cloud, clock)
        with stack.world.client:
            yield stack
