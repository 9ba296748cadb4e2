"""The alarms, and the topic that they notify. CloudWatch bills each metric that an alarm reads, so they read 12."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from aws_cdk import ArnFormat, Duration, Stack
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_cloudwatch_actions as actions
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sns as sns
from aws_cdk import aws_sns_subscriptions as subscriptions
from constructs import Construct

from feedweir.model.jobs import Lane
from feedweir.model.metrics import Metric
from feedweir_infra.metrics import Watched, formula

RUNBOOK = "docs/operations.md"


@dataclass(frozen=True)
class Rule:
    """Its alarm goes off when `metric` reaches `threshold` in `times` of the last `of` periods."""

    name: str  # and the anchor of its section of the runbook
    meaning: str
    metric: cloudwatch.Metric | cloudwatch.MathExpression
    threshold: float = 1
    times: int = 1
    of: int = 1
    silence_is_bad: bool = False


class Alarms(Construct):
    def __init__(
        self, scope: Construct, id: str, watched: Watched, *, scheduled: bool, email: str | None, formulas: bool
    ) -> None:
        super().__init__(scope, id)
        self._name = watched.name
        self.topic = self._topic()
        if email:
            self.topic.add_subscription(subscriptions.EmailSubscription(email))
        rules = [rule for rule in _rules(watched, scheduled) if formulas or isinstance(rule.metric, cloudwatch.Metric)]
        self.by_name = {rule.name: self._alarm(rule) for rule in rules}

    def _topic(self) -> sns.Topic:
        # Not encrypted: CloudWatch cannot use AWS's key for SNS, and a key of our own costs $1 a month.
        topic = sns.Topic(self, "Topic", enforce_ssl=True)
        stack = Stack.of(self)
        ours = stack.format_arn(
            service="cloudwatch",
            resource="alarm",
            resource_name=f"{self._name}-*",
            arn_format=ArnFormat.COLON_RESOURCE_NAME,
        )
        # The policy that refuses plain HTTP replaces the default one, which is what would let CloudWatch in.
        topic.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("cloudwatch.amazonaws.com")],
                actions=["sns:Publish"],
                resources=[topic.topic_arn],
                conditions={"ArnLike": {"aws:SourceArn": ours}, "StringEquals": {"aws:SourceAccount": stack.account}},
            )
        )
        return topic

    def _alarm(self, rule: Rule) -> cloudwatch.Alarm:
        missing = cloudwatch.TreatMissingData
        alarm = cloudwatch.Alarm(
            self,
            rule.name.title().replace("-", ""),
            alarm_name=f"{self._name}-{rule.name}",
            alarm_description=f"{rule.meaning} See feedweir's runbook: {RUNBOOK}#{rule.name}",
            metric=rule.metric,
            threshold=rule.threshold,
            comparison_operator=cloudwatch.ComparisonOperator.GREATER_THAN_OR_EQUAL_TO_THRESHOLD,
            datapoints_to_alarm=rule.times,
            evaluation_periods=rule.of,
            treat_missing_data=missing.BREACHING if rule.silence_is_bad else missing.NOT_BREACHING,
        )
        alarm.add_alarm_action(actions.SnsAction(self.topic))
        return alarm


def _rules(watched: Watched, scheduled: bool) -> Iterator[Rule]:
    if scheduled:
        # JobsDispatched would miss ticks that run and fail. Lambda sends Errors for every run, as 0 or 1.
        yield Rule(
            "silent-dispatcher",
            "No tick of the dispatcher has succeeded for 10 minutes, so due feeds are not being polled.",
            watched.dispatcher.metric_errors(period=Duration.minutes(1)),
            times=10,
            of=10,
            silence_is_bad=True,
        )
    yield Rule("old-messages", "Work has been waiting too long.", _old_messages(watched, scheduled), times=3, of=3)
    yield Rule("dead-letters", "Messages have been given up on.", _dead_letters(watched, scheduled))
    yield Rule(
        "stream-lag",
        "Events are being announced over 5 minutes late. After 22 hours they are given up.",
        watched.stream_lag(),
        threshold=Duration.minutes(5).to_milliseconds(),
        times=2,
        of=3,
    )
    yield Rule(
        "failed-announcements",
        "The announcer keeps failing to put events on the bus or in the log.",
        watched.sum(Metric.ANNOUNCEMENT_FAILURES),
        times=2,
        of=3,
    )
    yield Rule("throttles", "Lambda or DynamoDB keeps refusing work.", _throttles(watched, scheduled), times=2, of=3)
    yield Rule("high-error-rate", "Too many polls are failing.", _error_rate(watched, scheduled))


def _old_messages(watched: Watched, scheduled: bool) -> cloudwatch.MathExpression:
    """A stuck message makes its job late, so one metric of the dispatcher's stands for every lane's queue."""
    age = watched.workers[Lane.POLL].queue.metric_approximate_age_of_oldest_message()
    # Longer than a message's longest delay, and than the wait for its second delivery.
    tests = {"FILL(age, 0) > 1800": {"age": age}}
    if scheduled:
        tests["FILL(late, 0) > 0"] = {"late": watched.sum(Metric.JOBS_LATE)}
    return _any(tests, minutes=10)  # each period holds a sweep


def _dead_letters(watched: Watched, scheduled: bool) -> cloudwatch.MathExpression:
    """With no dispatcher to count them, each lane's queue takes a metric, and other alarms make room."""
    if scheduled:
        return _any({"FILL(dead, 0) > 0": {"dead": watched.sum(Metric.DEAD_LETTERS)}}, minutes=60)
    held = {lane: w.dead_letters.metric_approximate_number_of_messages_visible() for lane, w in watched.workers.items()}
    return _any({f"FILL({lane}, 0) > 0": {lane.value: metric} for lane, metric in held.items()}, minutes=5)


def _throttles(watched: Watched, scheduled: bool) -> cloudwatch.MathExpression:
    """No concurrency is reserved, so what throttles one function throttles the busiest too."""
    metrics = {"calls": watched.workers[Lane.POLL].function.metric_throttles()}
    if scheduled:
        metrics |= watched.table_throttles()
    return _any({f"FILL({id}, 0) > 0": {id: metric} for id, metric in metrics.items()}, minutes=5)


def _error_rate(watched: Watched, scheduled: bool) -> cloudwatch.MathExpression:
    """The least counts keep a small fleet's odd failure from being a rate."""
    faults = {"faults": watched.sum(Metric.POLL_FAULTS)}
    if not scheduled:  # polls are then made by hand, and are too few for a rate
        return _any({"FILL(faults, 0) >= 3": faults}, minutes=30)
    ours = "FILL(faults, 0) >= 3 AND FILL(faults, 0) >= 0.02 * (FILL(polls, 0) + FILL(faults, 0))"
    theirs = "FILL(errors, 0) >= 10 AND FILL(errors, 0) > 0.5 * FILL(polls, 0)"
    polls, errors = {"polls": watched.sum(Metric.POLLS)}, {"errors": watched.sum(Metric.POLL_ERRORS)}
    return _any({ours: faults | polls, theirs: errors}, minutes=30)


def _any(tests: Mapping[str, Mapping[str, cloudwatch.IMetric]], *, minutes: int) -> cloudwatch.MathExpression:
    """1 in a period in which any of the tests holds, else 0."""
    metrics = {id: metric for used in tests.values() for id, metric in used.items()}
    return formula(f"IF({' OR '.join(f'({test})' for test in tests)}, 1, 0)", metrics, minutes=minutes)
