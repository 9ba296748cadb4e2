"""What may go wrong at a call to AWS."""

import zlib
from collections import Counter

from botocore.exceptions import ReadTimeoutError

from tests.faults.simulation.partial import IN_PART
from tests.support.faults import Killed
from tests.support.standin.errors import refusal

_WRITES = ("Put", "Update", "Delete", "Send", "BatchWrite")


class Process:
    """One invocation. `rival` runs another that competes with it. `holding` is a listing that it has yet to store."""

    def __init__(self, name, rival=None, exposure=1.0):
        self.name, self.rival, self.exposure = name, rival, exposure
        self.dead, self.failed, self.throttled_for, self.holding = False, False, 0, None

    def fail(self):
        self.failed = True
        if self.holding:
            self.holding.died_with_it = True


def _ttl_delay(key):
    """From at once to a week, which is longer than the time between two prunings."""
    return (0, 3600, 2 * 86400, 7 * 86400)[zlib.crc32("".join(key).encode()) % 4]


class Chaos:
    """In a `crash_loop`, as after a bad deploy, each worker that stores a payload dies."""

    def __init__(self, cloud, random, trace):
        self._cloud, self._random, self._trace = cloud, random, trace
        self.rate, self.contested, self.running, self.counts = 0.0, None, [], Counter()
        self.crash_loop = False
        cloud.around, cloud.dynamodb.lag = self._around, self._lag
        cloud.dynamodb.ttl_delay = _ttl_delay

    def strikes(self, kind, odds):
        """For the faults between calls. `odds` are against those of a fault at a call."""
        if struck := self._random.random() < self.rate * odds:
            self.note(kind)
        return struck

    def note(self, kind, detail=""):
        self.counts[kind] += 1
        self._trace(f"!! {kind} {detail}")

    def _lag(self):
        return self._random.choice([2, 10, 90, 240]) if self.strikes("index lags", 0.3) else 0

    def _around(self, call, proceed):
        if not self.running:
            return proceed()
        process = self.running[-1]
        try:
            return self._call(call, process, proceed)
        except (Killed, ReadTimeoutError):
            process.fail()
            raise

    def _call(self, call, process, proceed):
        if process.dead:  # its other threads and its `finally` blocks get no further
            raise Killed
        self._trace(f"{'  ' * len(self.running)}{process.name}: {call.operation} {_subject(call.params)}")
        if process.throttled_for:
            process.throttled_for -= 1
            raise refusal("ThrottlingException")
        if self.crash_loop and stores_a_payload(call):
            self.note("crash after")
            return self._suffer("crash after", process, proceed)
        if self.contested and process.rival and call.params.get("Item", {}).get("sk") == {"S": self.contested}:
            self.note("second worker")
            return self._suffer("second worker", process, proceed)
        in_part = IN_PART.get(call.operation)
        if in_part and self.strikes("part of a batch fails", 1):
            return in_part(self._cloud, call, self._random)
        writes = call.operation.startswith(_WRITES)
        if self._random.random() >= self.rate * process.exposure * (1 if writes else 0.4):
            return proceed()
        kinds = ["crash before", "throttle", *["second worker"] * 3 * bool(process.rival)]
        kinds += ["crash after", "answer lost", "call repeated"] * writes
        self.note(kind := self._random.choice(kinds))
        return self._suffer(kind, process, proceed)

    def _suffer(self, kind, process, proceed):
        match kind:
            case "throttle":  # for longer than the SDK retries
                process.throttled_for = self._random.choice([0, 0, 1, 3])
                process.fail()
                raise refusal("ThrottlingException")
            case "second worker":
                process.rival()
                return proceed()
            case "call repeated":  # by the SDK, which got no answer
                proceed()
                return proceed()
            case "answer lost":
                proceed()
                raise ReadTimeoutError(endpoint_url="the stand-in")
            case "crash after":
                proceed()
        process.dead = True
        raise Killed


def stores_a_payload(call):
    return call.operation == "PutObject" and call.params["Key"].startswith("raw/")


def stores_a_shared_body(call):
    return call.operation == "PutObject" and call.params["Key"].startswith("spill/shared/")


def _subject(params):
    key = params.get("Item") or params.get("Key") or params.get("QueueUrl") or params.get("Prefix") or ""
    return key if isinstance(key, str) else f"{key['pk']['S']} {key['sk']['S']}"
