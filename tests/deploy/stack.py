"""A stack on the emulator, as a test drives and watches it."""

import json
from collections import defaultdict
from functools import cached_property
from urllib.parse import urlsplit

import urllib3
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from tests.deploy.tools import ROOT, isolated
from tests.deploy.waiting import eventually
from tests.support.forking import run_forked

_COUNTS = ["ApproximateNumberOfMessages" + state for state in ("", "Delayed", "NotVisible")]


class Stack:
    """A deployed stack. Functions go by "dispatcher", "announcer" or their lane; consumers by their names in app.py."""

    def __init__(self, emulator, name, outputs):
        self.emulator = emulator
        self.name = name
        self.outputs = outputs
        self.resources = json.loads(outputs["FeedweirResources"])
        self._sqs = emulator.client("sqs")
        self._lambda = emulator.client("lambda")
        self._received = defaultdict(list)

    @cached_property
    def operator(self):
        """The variables of a user who has `grant_cli` and nothing else."""
        return self.emulator.variables_as(self.outputs["OperatorRole"])

    def cli(self, *arguments, exits=(0,)):
        """Run a command as the operator, and return the objects that it prints with --json."""
        done = run_forked(["--stack", self.name, *arguments, "--json"], isolated(**self.operator))
        assert done.returncode in exits, f"{arguments} ended with {done.returncode}:\n{done.stdout}\n{done.stderr}"
        return [json.loads(line) for line in done.stdout.splitlines()]

    def request(self, method, path, body=None, *, role="Admin", headers=None, api="ApiUrl"):
        """Send a request to the HTTP API at the output `api`, signed as `role` unless that is None."""
        host = urlsplit(self.outputs[api]).netloc
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"Host": host, "Content-Type": "application/json"} | (headers or {})
        request = AWSRequest(method, f"https://{host}{path}", headers, data)
        if role:
            keys = self.emulator.variables_as(self.outputs[f"{role}Role"])
            names = "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"
            SigV4Auth(Credentials(*(keys[name] for name in names)), "execute-api", "us-east-1").add_auth(request)
        with urllib3.PoolManager(ca_certs=self.emulator.variables["AWS_CA_BUNDLE"], retries=False) as pool:
            return pool.request(method, self.emulator.endpoint + path, body=data, headers=dict(request.headers))

    def configuration(self, function):
        return self._lambda.get_function_configuration(FunctionName=self.outputs[f"{function.title()}Function"])

    @property
    def template(self):
        """The path of the template that was deployed last. The bundles are beside it."""
        return self.emulator.folder / f"{self.name}.out" / f"{self.name}.template.json"

    def tick(self):
        """Run the dispatcher, as the schedule would."""
        self.invoke("dispatcher", json.loads((ROOT / "events/dispatcher.json").read_bytes()))

    def tick_until(self, look, what, patience=60):
        """Keep running the dispatcher until `look` gives something true, and return that."""

        def tick_and_look():
            self.tick()
            return look()

        return eventually(tick_and_look, f"{what}; see {self.emulator.log}", patience)

    def invoke(self, function, event):
        reply = self._lambda.invoke(FunctionName=self.outputs[f"{function.title()}Function"], Payload=json.dumps(event))
        assert "FunctionError" not in reply, reply["Payload"].read()
        return json.load(reply["Payload"])

    def invoked(self, function):
        """Whether it has ever run, going by its logs."""
        group = self.configuration(function)["LoggingConfig"]["LogGroup"]
        return bool(self.emulator.client("logs").describe_log_streams(logGroupName=group)["logStreams"])

    def received(self, feed, consumer="Everything"):
        """Every event about the feed that has reached the consumer so far, repeats included."""
        return [event for event in self.all_received(consumer) if event["detail"]["feed_id"] == feed["id"]]

    def all_received(self, consumer):
        url = self.outputs[f"{consumer}Queue"]
        while messages := self._sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10).get("Messages"):
            for message in messages:
                self._received[consumer].append(json.loads(message["Body"]))
                self._sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
        return self._received[consumer]

    def titles_until(self, title, feed, consumer="Everything", patience=60):
        """Wait for that entry to reach the consumer, and return the titles of all that have, sorted."""
        what = f"{title!r} to reach {consumer}; see {self.emulator.log}"
        eventually(lambda: title in self._titles(feed, consumer), what, patience)
        return self._titles(feed, consumer)

    def tick_for_titles(self, feed, count):
        """Like `titles_until`, but for a number of entries, which may need jobs that only the dispatcher sends."""
        self.tick_until(lambda: len(self.received(feed)) >= count, f"{count} entries", 180)
        return self._titles(feed, "Everything")

    def _titles(self, feed, consumer):
        return sorted(event["detail"]["title"] for event in self.received(feed, consumer))

    def settle(self):
        """Wait until the workers have finished all that is queued."""
        queues = self.resources["queues"].values()
        eventually(lambda: not any(map(self.depth, queues)), f"the queues to empty; see {self.emulator.log}")

    def dead_letters(self):
        """Count the dead letters of each lane and consumer that has any."""
        of_consumers = {key: url for key, url in self.outputs.items() if key.endswith("DeadLetters")}
        queues = self.resources["dead_letters"] | of_consumers
        return {name: count for name, url in queues.items() if (count := self.depth(url))}

    def depth(self, url):
        counts = self._sqs.get_queue_attributes(QueueUrl=url, AttributeNames=_COUNTS)["Attributes"]
        return sum(map(int, counts.values()))
