"""The calls to AWS that only `feedweir doctor` makes, and the stack's output that names what it needs."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from feedweir.backends.aws.clients import lazy_client, translate_errors

_HIDDEN_SECONDS = 2  # Another doctor's event comes back to the queue after this long.


@dataclass(frozen=True, slots=True)
class DoctorResources:
    """What the doctor must know of a stack. It is not in `Resources`, which has to fit in a function's environment."""

    version: str
    format: int
    queue: str  # The URL of the queue that the doctor's rule delivers to.
    rule: str  # It is empty if the bus is another account's.
    schedule: str  # The name of the dispatcher's rule.
    scheduled: bool
    concurrency: int  # How many functions the stack may run at once.
    fetcher_logs: str
    announcer_logs: str
    dispatcher_logs: str


class LambdaQuotas(NamedTuple):
    unreserved: int
    code_bytes: int
    max_code_bytes: int


class DoctorQueue:
    """The queue behind the doctor's rule. PutEvents answers 200 even with no bus, so only an event here is proof."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._sqs = lazy_client("sqs")

    def take(self, is_wanted: Callable[[str], bool]) -> list[str]:
        """Delete the events whose probe is wanted, and return those probes' ids. Other doctors' events stay."""
        taken = []
        with translate_errors(self._url):
            # Without a wait, SQS asks only some of its servers and may answer with nothing.
            response = self._sqs().receive_message(
                QueueUrl=self._url, MaxNumberOfMessages=10, VisibilityTimeout=_HIDDEN_SECONDS, WaitTimeSeconds=1
            )
            for message in response.get("Messages", ()):
                probe_id = _probe_id_in(message["Body"])
                if is_wanted(probe_id):
                    self._sqs().delete_message(QueueUrl=self._url, ReceiptHandle=message["ReceiptHandle"])
                    taken.append(probe_id)
        return taken


def read_lambda_quotas() -> LambdaQuotas:
    with translate_errors("Lambda"):
        found = lazy_client("lambda")().get_account_settings()
    limits = found["AccountLimit"]
    unreserved = limits.get("UnreservedConcurrentExecutions", limits["ConcurrentExecutions"])
    return LambdaQuotas(unreserved, found["AccountUsage"].get("TotalCodeSize", 0), limits["TotalCodeSize"])


def is_rule_enabled(name: str) -> bool:
    """Say whether a rule of the default bus is enabled. It raises NotFound if there is no such rule."""
    with translate_errors(f"rule {name}", ResourceNotFoundException=f"the rule {name} does not exist"):
        return bool(lazy_client("events")().describe_rule(Name=name)["State"] != "DISABLED")


def _probe_id_in(body: str) -> str:
    try:
        return str(json.loads(body)["detail"]["probe_id"])
    except (ValueError, KeyError, TypeError):
        return ""
