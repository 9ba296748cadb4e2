"""Lambda's part: the schedule, the event source mappings, and environments that die."""

import json
import os
from collections import Counter, defaultdict
from unittest import mock

from feedweir.backends.aws.queue import MAX_RECEIVES
from feedweir.client import Client
from feedweir.errors import BackendError
from feedweir.jobs.assignment import ASSIGNMENT_VARIABLE, Assignment
from feedweir.model.jobs import Lane
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.wiring.aws import AwsBackend
from feedweir_functions import announcer, dispatcher, fetcher
from tests.faults.simulation.account import Account
from tests.faults.simulation.blame import Blame
from tests.faults.simulation.chaos import Process
from tests.support.aws import Stream, create_resources
from tests.support.faults import Killed
from tests.support.world import lambda_context

_SETTINGS = {"policy": "fixed", "interval": "5m", "rsshub_url": "off", "public_url": "https://feedweir.example"}
_FULL_BATCH = 3  # messages; so few feeds would never fill a real one, and so never reach the slow lane
_QUEUES_KEEP = 14 * DAY
_VISIBILITY = (60, 210, 930)  # seconds; the construct's longest and shortest, and less for other orders of events
_WITH_A_WINDOW = (Lane.POLL, Lane.SLOW, Lane.PAGES)
_LONG_POLL = 20  # seconds for which Lambda may gather a batch on a quiet queue, whatever its window


class Deployment:
    """`meanwhile(body)` is what else may happen while a worker is at that message."""

    def __init__(self, cloud, clock, random, chaos, web, meanwhile, settings):
        self._sqs, self._clock, self._random, self._chaos = cloud.sqs, clock, random, chaos
        self._web, self._meanwhile, self._warm = web, meanwhile, defaultdict(list)
        self._settings, self.batches = _SETTINGS | settings, Counter()
        self.resources, self._copies = create_resources(), set()
        self.dispatchers = 1
        self._stream, self._unannounced = Stream(self.resources), []
        self.account, self.blame = Account(clock, random, chaos), Blame(cloud, chaos, self.resources)
        for lane, url in self.resources.queues.items():
            policy = {"deadLetterTargetArn": self.resources.dead_letters[lane], "maxReceiveCount": MAX_RECEIVES}
            self._sqs.set_queue_attributes(url, {"RedrivePolicy": json.dumps(policy)})

    def cold_start(self):
        stack = AwsBackend(self.resources, self._settings, self._clock)
        stack.base = replace(stack.base, web=self._web)
        return stack

    def run(self, process, work):
        """Gives what `work(stack)` gave, or None if it crashed or failed."""
        warm = self._warm[process.name]
        stack = warm.pop(self._random.randrange(len(warm))) if warm else self.cold_start()
        if self._chaos.running:
            process.rival = None
        self._chaos.running.append(process)
        try:
            return work(stack)
        except (Killed, BackendError):
            process.fail()
            return None
        finally:
            self._chaos.running.pop()
            warm += [] if process.dead else [stack]

    def with_client(self, process, work):
        return self.run(process, lambda stack: work(Client(stack)))

    def come_back_after(self, seconds):
        """No environment is warm any more, and the messages may have expired."""
        self._warm.clear()
        if seconds > _QUEUES_KEEP:
            for queue in self._sqs.queues.values():
                queue.clear()

    def tick(self):
        """A throttled tick is tried again until its event is a minute old, and is then dropped."""
        for number in range(dispatchers := self.dispatchers):
            if self.account.admits("dispatcher", retries_for=60):
                with mock.patch.dict(os.environ, {ASSIGNMENT_VARIABLE: Assignment(number, dispatchers).to_json()}):
                    self._invoke(dispatcher, Process("dispatcher", self.tick, exposure=0.15), {})

    def deliver(self, lane):
        """One batch. Gives whether there was any."""
        url, visibility = self.resources.queues[lane], self._random.choice(_VISIBILITY)
        messages = self._gather(lane, visibility)
        if len(messages) > 1 and self._chaos.strikes("delivered out of order", 3):
            messages.reverse()
        for message in self._originals(messages):
            if self._chaos.strikes("delivered twice", 2):
                self._copies.add(self._sqs.add(url, message["Body"], self._random.choice([0, 5, 400])))
        # Lambda may retry a throttled batch while it is hidden. Otherwise it comes back, with one more receive counted.
        if messages and self.account.admits(lane, retries_for=self._random.choice([0, visibility - _LONG_POLL])):
            self.batches[lane] += 1
            for id in self._work(lane, messages):
                self._sqs.delete_message(url, id)
        return bool(messages)

    def _originals(self, messages):
        """A copy is not copied in turn, or those of a poll that keeps dying would multiply faster than they end."""
        return [message for message in messages if message["MessageId"] not in self._copies]

    def _gather(self, lane, visibility):
        def receive(size):
            return self._sqs.receive_message(self.resources.queues[lane], size, visibility).get("Messages", [])

        messages = receive(self._random.randint(1, 4) if lane is Lane.POLL else 1)
        if messages and lane in _WITH_A_WINDOW and self._chaos.strikes("a quiet queue waits 20 s", 3):
            for _ in range(_LONG_POLL):
                self._clock.sleep(1)
                messages += receive(8 - len(messages))
        return messages

    def _work(self, lane, messages):
        """Gives the ids of those that are done."""

        originals = self._originals(messages)

        def rival():
            body = self._random.choice(originals)["Body"]
            self._meanwhile(body)
            self._copies.add(self._sqs.add(self.resources.queues[lane], body))
            for each in (lane, Lane.LARGE):
                while self.deliver(each):
                    pass

        records = [{"messageId": m["MessageId"], "body": m["Body"], "attributes": m["Attributes"]} for m in messages]
        seconds = 10 if self._chaos.strikes("function out of time", 0.5) else 900
        with mock.patch.dict(os.environ, FEEDWEIR_LANE=lane), mock.patch.object(fetcher, "_FULL_BATCH", _FULL_BATCH):
            process = Process(lane, rival if originals else None)
            self.blame.note_batch(process, messages)
            answer = self._invoke(fetcher, process, {"Records": records}, seconds)
        failed = answer and {failure["itemIdentifier"] for failure in answer["batchItemFailures"]}
        return [record["messageId"] for record in records if answer and record["messageId"] not in failed]

    def announce(self):
        """One batch. The stream keeps order only among one item's changes."""
        self._unannounced += [
            each for each in self._stream.take() if "announce" in each["dynamodb"].get("NewImage", {})
        ]
        if len(self._unannounced) > 1 and self._chaos.strikes("delivered out of order", 3):
            places = defaultdict(self._random.random)
            self._unannounced.sort(key=lambda record: places[record["dynamodb"]["NewImage"]["pk"]["S"]])
        size = self._random.randint(1, 30)
        if not (batch := self._unannounced[:size]):
            return False
        if not self.account.admits("announcer", retries_for=60):
            return False  # the stream keeps the records, and its shard waits
        del self._unannounced[:size]
        answer = self._invoke(announcer, Process("announcer", self.announce, exposure=2), {"Records": batch})
        numbers = [record["dynamodb"]["SequenceNumber"] for record in batch]
        if answer and not self._chaos.strikes("delivered twice", 2):
            failures = [numbers.index(failure["itemIdentifier"]) for failure in answer["batchItemFailures"]]
            batch = batch[min(failures, default=len(batch)) :]
        self._unannounced[:0] = batch
        return True

    def _invoke(self, function, process, event, seconds=900):
        def handle(stack):
            with mock.patch.object(function, "stack", lambda: stack):
                return function.handler(event, lambda_context(seconds))

        return self.run(process, handle)
