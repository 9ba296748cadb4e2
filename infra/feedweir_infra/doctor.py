"""The subscriber with which `feedweir doctor` proves that the bus delivers, and the output that describes the stack."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import cast

from aws_cdk import CfnCondition, CfnResource, Duration, Fn, Stack, Token
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from feedweir import __version__
from feedweir.backends.aws.doctor import DoctorResources
from feedweir.model.event_log import DOCTOR_SOURCE
from feedweir.model.jobs import Lane
from feedweir.ports import FORMAT
from feedweir_infra.workers import Announcer, Dispatcher, Worker


class Doctor(Construct):
    """A rule and a queue that get the doctor's events and no others. They cost nothing while idle."""

    def __init__(self, scope: Construct, id: str, *, name: str, bus: events.IEventBus, schedule: events.IRule) -> None:
        super().__init__(scope, id)
        self.schedule = schedule
        self.queue = sqs.Queue(
            self,
            "Queue",
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
            retention_period=Duration.minutes(5),  # An event that comes after the doctor has left deletes itself.
        )
        self._rule_name = self._subscribe(name, bus)

    def _subscribe(self, name: str, bus: events.IEventBus) -> str:
        """Add the rule and return its name. The name is empty for another account's bus, which may refuse a rule."""
        ours, theirs = Stack.of(self).account, bus.env.account
        is_local = ours == theirs or Token.is_unresolved(theirs)
        if not is_local and not Token.is_unresolved(ours):
            return ""
        rule = events.Rule(
            self,
            "Rule",
            description="feedweir: proves to its doctor that the bus delivers",
            event_bus=bus,
            # Other deployments may share the bus.
            event_pattern=events.EventPattern(source=[DOCTOR_SOURCE], detail={"deployment": [name]}),
            targets=[targets.SqsQueue(self.queue)],
        )
        if is_local:
            return rule.rule_name
        # The stack's account is not known until it is deployed.
        condition = CfnCondition(self, "BusIsLocal", expression=Fn.condition_equals(ours, theirs))
        for part in (rule, self.queue.node.find_child("Policy")):
            cast(CfnResource, part.node.default_child).cfn_options.condition = condition
        return Fn.condition_if(condition.logical_id, rule.rule_name, "").to_string()

    def describe(
        self,
        dispatchers: Sequence[Dispatcher],
        workers: Mapping[Lane, Worker],
        announcer: Announcer,
        *,
        scheduled: bool,
    ) -> str:
        """Return the value of the stack's output for the doctor."""
        most_workers = sum(worker.concurrency for worker in workers.values())
        resources = DoctorResources(
            version=__version__,
            format=FORMAT,
            queue=self.queue.queue_url,
            rule=self._rule_name,
            schedule=self.schedule.rule_name,
            scheduled=scheduled,
            concurrency=most_workers + len(dispatchers) + 1,  # The announcer needs one too.
            fetcher_logs=workers[Lane.POLL].function.log_group.log_group_name,
            announcer_logs=announcer.function.log_group.log_group_name,
            dispatcher_logs=dispatchers[0].function.log_group.log_group_name,
        )
        return Stack.of(self).to_json_string(asdict(resources))
