"""Every IAM permission that feedweir grants. They are spelled out, because CDK's own grants allow scans and more."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from aws_cdk import Stack
from aws_cdk import aws_events as events
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms
from aws_cdk import aws_lambda as lambda_

from feedweir.backends.aws.counters import HALF_HOURS, MINUTES
from feedweir.backends.aws.log_pages import PAGES
from feedweir.backends.aws.log_pointers import POINTERS
from feedweir.backends.aws.resources import index_name
from feedweir.doctor import RECEIPTS
from feedweir.errors import InvalidInput
from feedweir.model.jobs import Lane
from feedweir.ports import Index
from feedweir.store.departures import MARKS
from feedweir.store.hosts import RULES, THROTTLED
from feedweir.tracing import HEADERS_SECRET
from feedweir.websub.subscriptions import PUSH_KEY
from feedweir_infra.doctor import Doctor
from feedweir_infra.storage import Storage
from feedweir_infra.user_policies import UserPolicies
from feedweir_infra.workers import Worker

_FEEDS_ONLY = {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["feed#*"]}}
_NETWORK_INTERFACES = (
    "CreateNetworkInterface DescribeNetworkInterfaces DescribeSubnets DeleteNetworkInterface "
    "AssignPrivateIpAddresses UnassignPrivateIpAddresses"
)


@dataclass(frozen=True)
class Grants:
    storage: Storage
    bus: events.IEventBus
    workers: Mapping[Lane, Worker]
    secrets_prefix: str
    key: kms.IKey | None
    shares_bus: bool

    def to_log(self, function: lambda_.Function) -> None:
        """Let a function write to its own log group. That covers its metrics too, which are log lines."""
        _allow(function, "logs", "CreateLogStream PutLogEvents", [function.log_group.log_group_arn])
        self._allow_keys(function, "logs")

    def to_join_vpc(self, function: lambda_.Function) -> None:
        """Let Lambda manage the function's network interfaces, for which it takes no narrower resource."""
        _allow(function, "ec2", _NETWORK_INTERFACES, ["*"])
        # Only calls from the function's own code name a source function, and that code needs none of this.
        from_code = {"ArnLike": {"lambda:SourceFunctionArn": "arn:*:lambda:*:*:function:*"}}
        actions = [f"ec2:{action}" for action in _NETWORK_INTERFACES.split()]
        function.add_to_role_policy(
            iam.PolicyStatement(effect=iam.Effect.DENY, actions=actions, resources=["*"], conditions=from_code)
        )

    def to_dispatcher(self, function: lambda_.Function) -> None:
        _allow(function, "dynamodb", "GetItem BatchGetItem PutItem", [self.storage.table.table_arn])
        _allow(function, "dynamodb", "Query", self._index_arns([Index.DUE]))
        about_hosts = {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [RULES, THROTTLED]}}
        _allow(function, "dynamodb", "Query", [self.storage.table.table_arn], about_hosts)
        about_metrics = {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [MINUTES, HALF_HOURS]}}
        _allow(function, "dynamodb", "Query", [self.storage.table.table_arn], about_metrics)
        self._allow_sending(function)
        self._allow_keys(function, "dynamodb sqs")

    def to_worker(self, lane: Lane) -> None:
        function = self.workers[lane].function
        _allow(function, "sqs", "ReceiveMessage DeleteMessage GetQueueAttributes", [self.workers[lane].queue.queue_arn])
        _allow(function, "sqs", "SendMessage", [self.workers[lane].dead_letters.queue_arn])
        self._allow_ingest(function)
        _allow(function, "ssm", "GetParameter", [self._secret_arn("*")])
        self._allow_keys(function, "dynamodb s3 sqs ssm")
        if lane is Lane.POLL:
            _allow(function, "sqs", "SendMessage", [self.workers[Lane.SLOW].queue.queue_arn])
        if lane in (Lane.POLL, Lane.SLOW):
            _allow(function, "sqs", "SendMessage", [self.workers[Lane.LARGE].queue.queue_arn])
        if lane in (Lane.POLL, Lane.SLOW, Lane.LARGE):
            # A seen-set's older departures are deleted when they are replaced.
            _allow(function, "dynamodb", "DeleteItem", [self.storage.table.table_arn], _FEEDS_ONLY)
            _allow(function, "sqs", "SendMessage", [self.workers[Lane.PAGES].queue.queue_arn])
        if lane is Lane.PAGES:
            _allow(function, "dynamodb", "Query", self._index_arns([Index.C, Index.D]))
        if lane in (Lane.PAGES, Lane.MEDIA, Lane.WEBHOOKS):  # A job that is done deletes its record.
            _allow(function, "dynamodb", "DeleteItem", [self.storage.table.table_arn])
        if lane is Lane.MEDIA:  # PutObject covers the rest of a multipart upload.
            _allow(
                function, "s3", "AbortMultipartUpload DeleteObject", [self.storage.bucket.arn_for_objects("media/*")]
            )
        if lane is Lane.CHORES:
            self._allow_cleanup(function)
            _allow(function, "ssm", "PutParameter", [self._secret_arn(f"{PUSH_KEY}*")])
            self._allow_keys(function, "ssm", "Encrypt")
            # A slow discovery search deletes its credentials when it ends.
            _allow(function, "ssm", "DeleteParameter", [self._secret_arn("*")])

    def to_read_feed_list(self, object_arn: str) -> None:
        _allow(self.workers[Lane.CHORES].function, "s3", "GetObject", [object_arn])

    def to_announcer(self, function: lambda_.Function) -> None:
        table, failures = self.storage.table, self.storage.failures
        assert table.table_stream_arn
        log_only = {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [PAGES, RECEIPTS, POINTERS]}}
        own_account = {"StringEquals": {"s3:ResourceAccount": Stack.of(function).account}}
        _allow(function, "dynamodb", "DescribeStream GetRecords GetShardIterator ListStreams", [table.table_stream_arn])
        _allow(function, "dynamodb", "GetItem BatchGetItem PutItem Query", [table.table_arn], log_only)
        # It reads the feeds' tokens, to mask them.
        _allow(function, "dynamodb", "GetItem BatchGetItem", [table.table_arn], _FEEDS_ONLY)
        # It drops the events of tenants that have left.
        marks_only = {"ForAllValues:StringEquals": {"dynamodb:LeadingKeys": [MARKS]}}
        _allow(function, "dynamodb", "GetItem", [table.table_arn], marks_only)
        self._allow_publishing(function)
        _allow(function, "s3", "ListBucket", [failures.bucket_arn], own_account)
        _allow(function, "s3", "PutObject", [failures.arn_for_objects("*")], own_account)
        self._allow_keys(function, "dynamodb events s3")

    def to_read_tracing_headers(self, function: lambda_.Function) -> None:
        _allow(function, "ssm", "GetParameter", [self._secret_arn(HEADERS_SECRET)])
        self._allow_keys(function, "ssm", "Decrypt")

    def to_caller(self, user: iam.IGrantable, routes: str) -> None:
        _allow(user, "execute-api", "Invoke", [routes])

    def to_cli(self, user: iam.IGrantable, doctor: Doctor) -> None:
        stack = Stack.of(self.storage)
        by_name = stack.format_arn(service="cloudformation", resource=f"stack/{stack.stack_name}/*")
        _allow(user, "cloudformation", "DescribeStacks", [by_name])
        self.to_administer(user)
        # Only `copy` scans and lists. SSM checks a listing against the path itself, with no slash after it.
        _allow(user, "dynamodb", "Scan", [self.storage.table.table_arn])
        _allow(user, "ssm", "GetParametersByPath", [self._secret_arn("").removesuffix("/")])
        self._allow_publishing(user)  # Replay and repair publish events.
        _allow(user, "sqs", "ReceiveMessage DeleteMessage", [doctor.queue.queue_arn])
        _allow(user, "events", "DescribeRule", [doctor.schedule.rule_arn])
        _allow(user, "lambda", "GetAccountSettings", ["*"])  # Quotas have no ARNs.

    def to_administer(self, who: iam.IGrantable) -> None:
        self._allow_ingest(who)
        self._allow_cleanup(who)
        self._allow_sending(who)
        self._allow_keys(who, "dynamodb events s3 sqs ssm", "Decrypt GenerateDataKey Encrypt")
        _allow(who, "sqs", "ReceiveMessage DeleteMessage ChangeMessageVisibility", self._dead_letter_arns)
        _allow(who, "ssm", "GetParameter PutParameter DeleteParameter", [self._secret_arn("*")])

    def _allow_keys(self, who: iam.IGrantable, services: str, actions: str = "Decrypt GenerateDataKey") -> None:
        """Allow the customer's keys, if there are any, but only to these services as they act for `who`."""
        keys = self.key, self.storage.table.encryption_key, self.storage.bucket.encryption_key
        arns = list(dict.fromkeys(key.key_arn for key in keys if key))
        if arns:
            hosts = [f"{service}.{Stack.of(self.storage).region}.amazonaws.com" for service in services.split()]
            _allow(who, "kms", actions, arns, {"StringEquals": {"kms:ViaService": hosts}})

    def _allow_publishing(self, who: iam.IGrantable) -> None:
        _allow(who, "events", "PutEvents", [self.bus.event_bus_arn])
        if self.shares_bus:  # An existing bus may have a key of its own, which CDK does not tell.
            for_the_bus = {"kms:EncryptionContext:aws:events:event-bus:arn": self.bus.event_bus_arn}
            _allow(who, "kms", "Decrypt GenerateDataKey", ["*"], {"StringEquals": for_the_bus})

    def _allow_ingest(self, who: iam.IGrantable) -> None:
        bucket = self.storage.bucket
        _allow(who, "dynamodb", "GetItem BatchGetItem PutItem UpdateItem Query", [self.storage.table.table_arn])
        _allow(who, "s3", "ListBucket", [bucket.bucket_arn])
        _allow(who, "s3", "GetObject PutObject", [bucket.arn_for_objects("*")])
        _allow(who, "s3", "DeleteObject", [bucket.arn_for_objects("spill/*")])

    def _allow_cleanup(self, who: iam.IGrantable) -> None:
        _allow(who, "dynamodb", "DeleteItem", [self.storage.table.table_arn])
        _allow(who, "dynamodb", "Query", self._index_arns(Index))
        _allow(who, "s3", "DeleteObject", [self.storage.bucket.arn_for_objects("*")])

    def _allow_sending(self, who: iam.IGrantable) -> None:
        _allow(who, "sqs", "SendMessage GetQueueAttributes", [each.queue.queue_arn for each in self.workers.values()])
        _allow(who, "sqs", "GetQueueAttributes", self._dead_letter_arns)

    def _index_arns(self, indexes: Iterable[Index]) -> list[str]:
        return [f"{self.storage.table.table_arn}/index/{index_name(index)}" for index in indexes]

    def _secret_arn(self, name: str) -> str:
        return Stack.of(self.storage).format_arn(service="ssm", resource=f"parameter{self.secrets_prefix}/{name}")

    @property
    def _dead_letter_arns(self) -> list[str]:
        return [worker.dead_letters.queue_arn for worker in self.workers.values()]


def _allow(
    who: iam.IGrantable, service: str, actions: str, arns: list[str], conditions: Mapping[str, object] | None = None
) -> None:
    named = [f"{service}:{action}" for action in actions.split()]
    statement = iam.PolicyStatement(actions=named, resources=arns, conditions=conditions)
    holder = who.queues if isinstance(who, UserPolicies) and service == "sqs" else who
    if not holder.grant_principal.add_to_principal_policy(statement).statement_added:
        raise InvalidInput("this principal can hold no policy; give a role, a user or a group of the stack's account")
