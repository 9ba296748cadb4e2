"""A stack, as the doctor examines it."""

from collections.abc import Callable

from feedweir.backends.aws.doctor import DoctorQueue, DoctorResources, is_rule_enabled, read_lambda_quotas
from feedweir.backends.aws.stack import find_doctor
from feedweir.doctor import storage
from feedweir.doctor.deployment import Deployment, Wait
from feedweir.doctor.values import DoctorStep, Hop, Release
from feedweir.doctor.verdicts import judge_lambda_quotas
from feedweir.errors import BackendError, NotFound
from feedweir.model.event_log import DOCTOR_SOURCE
from feedweir.ports import Context

_DRIFT = "A deploy does not undo a change made by hand, but CloudFormation's drift detection finds it."


class StackDeployment(Deployment):
    timeout = 300  # Lambda may take several minutes to start reading a new stream.
    upgrade_advice = "Deploy the stack again with this release, or wait for the deploy that is under way."

    def __init__(self, ctx: Context, stack: str, name: str, is_polling: Callable[[], bool]) -> None:
        self._ctx, self._is_polling, self.name = ctx, is_polling, name
        found = find_doctor(stack)
        self._resources = found  # It is None for a stack that was deployed before there was a doctor.
        self.release = Release(found.version, found.format) if found else None
        self.advice = _advice_for(found) if found else {}
        self._queue = DoctorQueue(found.queue) if found and found.rule else None
        if self._queue is None:
            self.no_subscriber = (
                "The bus accepted the event, but it is another account's, so the doctor has no rule there to prove "
                f"delivery. Ask its owner to look for an event whose source is {DOCTOR_SOURCE}."
            )

    def advance(self, probe_id: str, message: str) -> None:
        """Do nothing, since the deployed functions are what is being checked."""

    def was_delivered(self, probe_id: str) -> bool:
        def is_wanted(found: str) -> bool:
            return found == probe_id or storage.is_over(self._ctx, found)

        return self._queue is not None and probe_id in self._queue.take(is_wanted)

    def discard_messages(self, probe_id: str, message: str) -> None:
        """Delete any repeat of the event. SQS cannot take back the job's message, which the fetcher will drop."""
        self.was_delivered(probe_id)

    def check_quotas(self) -> DoctorStep:
        try:
            quotas = read_lambda_quotas()
        except BackendError as problem:
            return DoctorStep("quotas", True, advice=f"They were not checked. {problem}")
        wanted = self._resources.concurrency if self._resources else 0
        return judge_lambda_quotas(wanted=wanted, **quotas._asdict())

    def check_schedule(self, wait: Wait) -> DoctorStep:
        found = self._resources
        if found is None:
            return DoctorStep("schedule", True, advice="It was not checked, since the stack does not name its rule.")
        if not found.scheduled:
            advice = "The stack was deployed with the schedule off, so a feed is polled only when you ask."
            return DoctorStep("schedule", True, advice=advice)
        try:
            if not is_rule_enabled(found.schedule):
                advice = f"Run `aws events enable-rule --name {found.schedule}`."
                return DoctorStep("schedule", False, f"the rule {found.schedule} is disabled", advice)
        except NotFound as problem:
            advice = "Create it again, with a rate of one minute and the dispatcher as its target."
            return DoctorStep("schedule", False, str(problem), advice)
        except BackendError:
            pass  # The dispatcher's own record tells the same, only later.
        if wait(self._is_polling):  # A new stack has its first tick within a minute.
            return DoctorStep("schedule", True)
        advice = (
            f"Check that the rule {found.schedule} is enabled and has the dispatcher as its target, and that the "
            f"function is not throttled. Its errors are in the log group {found.dispatcher_logs}."
        )
        return DoctorStep("schedule", False, "the dispatcher has not run in the last five minutes", advice)


def _advice_for(found: DoctorResources) -> dict[Hop, str]:
    key = "If the stack has a customer's key, check that it is enabled and that its policy admits"
    return {
        Hop.QUEUE: f"Check that the poll queue exists, and that you have grant_cli's permissions. {key} you.",
        Hop.FETCHER: (
            "If messages wait, check that the poll function's event source mapping is enabled, or give a busy stack "
            "a longer --timeout. If they are taken, the function is throttled or failing: read the log group "
            f"{found.fetcher_logs}, and check that its role and its VPC let it reach the table. {_DRIFT}"
        ),
        Hop.BUCKET: (
            "Check that the bucket exists, and that its policy and the poll function's role allow s3:PutObject and "
            f"s3:GetObject. {key} that role."
        ),
        Hop.TABLE: (
            "Check that the table exists, and that both you (with grant_cli) and the poll function's role may read "
            f"and write it. {key} both."
        ),
        Hop.STREAM: (
            "Check that the table's stream is on, with new and old images, and that the announcer's event source "
            "mapping is enabled. A new mapping can take several minutes to start. The announcer may also be failing, "
            f"or stuck on an earlier write: read the log group {found.announcer_logs}. Once it is mended, "
            "`feedweir repair --since TIME` makes up any events that were lost."
        ),
        Hop.BUS: (
            "Check that the bus exists, that the announcer's role may put events on it, and that the rule "
            f"{found.rule or 'for the doctor'} is enabled. {key} EventBridge. Once it is mended, "
            "`feedweir replay --since TIME` publishes what subscribers missed."
        ),
        Hop.LOG: (
            'Check that the announcer\'s role may get, put and query the table\'s partitions "log", "log#doctor" '
            'and "log#tenants". '
            f"Its errors are in the log group {found.announcer_logs}. Once it is mended, "
            "`feedweir repair --since TIME` makes up any events that were lost."
        ),
    }
