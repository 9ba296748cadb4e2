"""The `Feedweir` construct, which puts the whole pipeline together from its parts."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict

from aws_cdk import Annotations, CfnOutput, RemovalPolicy, Stack
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_events as events
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms
from aws_cdk import aws_logs as logs
from aws_cdk import aws_s3 as s3
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from feedweir.backends.aws.metrics import MONITORING_VARIABLE, Monitoring
from feedweir.backends.aws.resources import ENVIRONMENT_VARIABLE, Resources
from feedweir.delivery.bus_patterns import event_pattern
from feedweir.errors import InvalidInput
from feedweir.feeds.declared_state import SOURCE_VARIABLE, DeclaredFeed
from feedweir.jobs.assignment import Assignment
from feedweir.model.jobs import Lane
from feedweir.settings import PREFIX, Scope, Settings, validate_settings
from feedweir_infra import option_checks
from feedweir_infra.alarms import Alarms, read_monitoring
from feedweir_infra.api import Api
from feedweir_infra.bundling.target import LAMBDA, Target
from feedweir_infra.dashboard import Dashboard
from feedweir_infra.declared_feeds import FeedList, make_feed_list_asset, read_declared_feeds
from feedweir_infra.doctor import Doctor
from feedweir_infra.encryption import admit_services, encrypt_all
from feedweir_infra.environment import make_environment, tracing_variables
from feedweir_infra.existing import check_existing, check_same_account, check_secrets_prefix
from feedweir_infra.function_factory import FunctionFactory, path_in_stack
from feedweir_infra.grants import Grants
from feedweir_infra.metrics_and_queries import Monitored, SavedQueries
from feedweir_infra.network import make_network
from feedweir_infra.storage import Storage
from feedweir_infra.subscription import Consumer, Subscription
from feedweir_infra.user_policies import grantee_with_room
from feedweir_infra.workers import LANE_SIZES, Announcer, Dispatcher, Worker


class Feedweir(Construct):
    """Polls feeds, and puts a NewEntry event on `bus` for each new entry.

    `feeds` are addresses, mappings with a "url", or the path of a list; a redeploy pauses those dropped from it.
    Leaving `feeds` out changes no feed. `encryption_key` encrypts all that the construct makes and that stores data.
    With `vpc`, the functions run in its `vpc_subnets`, under `security_groups`. `api=False` leaves out the REST API.
    `bus`, `table` and `bucket` are existing ones to use, and `secrets_prefix` is where that table's secrets are in SSM.
    `settings` are those of `feedweir config`. `max_workers` caps a lane's concurrent functions. Without `schedule`,
    only what is sent straight to a queue is polled. Without `keep_data`, `cdk destroy` deletes the data and logs too.
    `dispatchers` share the queueing of due jobs, and a large fleet needs one for each million hourly feeds.
    The REST API takes `api_rate` signed requests a second. `public_routes` opens those that need no signature.
    `api_keys` opens it to tenants' keys too, at another address that takes as many requests again.
    `tracing` is an OpenTelemetry collector's address, and `otel` holds any OTEL_ variables to go with it.
    The alarms notify `alarms.topic`, and `alarm_email` is subscribed to it. `emulated` omits what ministack refuses.
    `monitoring` is "full", "basic" for a few alarms and no `dashboard`, or "off" for no `alarms` either.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        feeds: FeedList | None = None,
        settings: Mapping[str, object] | None = None,
        schedule: bool = True,
        keep_data: bool = True,
        encryption_key: kms.IKey | None = None,
        vpc: ec2.IVpc | None = None,
        vpc_subnets: ec2.SubnetSelection | None = None,
        security_groups: Sequence[ec2.ISecurityGroup] | None = None,
        bus: events.IEventBus | None = None,
        table: dynamodb.ITable | None = None,
        bucket: s3.IBucket | None = None,
        secrets_prefix: str | None = None,
        api: bool = True,
        max_workers: Mapping[str, int] | None = None,
        dispatchers: int = 1,
        public_routes: bool = False,
        api_keys: bool = False,
        api_rate: int = 50,
        tracing: str | None = None,
        otel: Mapping[str, object] | None = None,
        alarm_email: str | None = None,
        monitoring: str = "full",
        emulated: bool = False,
        log_retention: logs.RetentionDays = logs.RetentionDays.ONE_MONTH,
        target: Target = LAMBDA,
    ) -> None:
        setting_texts = validate_settings(settings or {}, Scope.ENVIRONMENT)
        tracing_environment = tracing_variables(tracing, otel or {})
        environment = make_environment(setting_texts, tracing_environment)
        caps = max_workers or {}
        option_checks.check_worker_caps(caps)
        option_checks.check_dispatchers(dispatchers)
        rows = None if feeds is None else read_declared_feeds(feeds, Settings().given(setting_texts))
        check_existing(Stack.of(scope), key=encryption_key, table=table, bus=bus)
        check_secrets_prefix(secrets_prefix)
        option_checks.check_api(api=api, public_routes=public_routes, api_keys=api_keys, api_rate=api_rate)
        option_checks.check_email(alarm_email)
        level = read_monitoring(monitoring, alarm_email)
        super().__init__(scope, id)
        self.name = "-".join([Stack.of(self).stack_name, *path_in_stack(self)])
        self._key, self._shares_bus = encryption_key, bus is not None
        self._secrets_prefix = secrets_prefix or f"/feedweir/{self.name}"

        # Plain RETAIN would also keep the empty remains of a first deploy that failed.
        removal_policy = RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE if keep_data else RemovalPolicy.DESTROY
        network = make_network(self, vpc, vpc_subnets, security_groups)
        functions = FunctionFactory(target, log_retention, removal_policy, network)
        self._functions, self._settings = functions, setting_texts
        self.storage = Storage(
            self, "Storage", removal_policy=removal_policy, key=encryption_key, table=table, bucket=bucket
        )
        self.bus: events.IEventBus = bus or events.EventBus(self, "Bus", event_bus_name=f"{self.name}-events")
        concurrency = {lane: caps.get(lane, LANE_SIZES[lane].concurrency) for lane in Lane}
        assignments = [Assignment(number, dispatchers, concurrency[Lane.POLL]) for number in range(dispatchers)]
        self.dispatchers = [Dispatcher(self, functions, each, scheduled=schedule) for each in assignments]
        self.dispatcher = self.dispatchers[0]
        self.workers = {lane: Worker(self, lane, functions, concurrency=concurrency[lane]) for lane in Lane}
        self.announcer = Announcer(self, "Announcer", functions, storage=self.storage)
        self.doctor = Doctor(self, "Doctor", name=self.name, bus=self.bus, schedule=self.dispatcher.schedule)
        self.api = (
            Api(self, "Api", functions, name=self.name, rate=api_rate, public=public_routes, keys=api_keys)
            if api
            else None
        )
        if self.api and public_routes and "public_url" not in setting_texts:
            setting_texts["public_url"] = environment[f"{PREFIX}PUBLIC_URL"] = self.api.url

        self._grants = Grants(
            self.storage, self.bus, self.workers, self._secrets_prefix, encryption_key, self._shares_bus
        )
        self._grant_to_functions(in_vpc=vpc is not None)
        if tracing_environment:
            self._add_tracing()
        if rows is not None:
            self._declare_feeds(rows, scheduled=schedule)

        self.alarms: Alarms | None = None
        self.dashboard: Dashboard | None = None
        if level is not Monitoring.OFF:
            self._add_monitoring(level, alarm_email, scheduled=schedule, emulated=emulated)
        if level is not Monitoring.FULL:
            environment[MONITORING_VARIABLE] = level.value

        self._add_environment(environment)
        if encryption_key:
            admit_services(self, encryption_key)
            encrypt_all(self, encryption_key)
        self._settings_output = self._add_outputs(scheduled=schedule)["FeedweirSettings"]

    def subscribe(
        self,
        consumer: Consumer,
        *,
        tags: Sequence[str] | None = None,
        tenants: Sequence[str] | None = None,
        types: Sequence[str] | None = None,
        watches: Sequence[str] | None = None,
        initial: bool = False,
        dead_letters: sqs.IQueue | None = None,
        id: str | None = None,
    ) -> Subscription:
        """Send events to a function or a queue, in any stack of the app, whatever its account and region.

        `types` are the events' types, NewEntry by default. `tags` and `tenants` each keep to the feeds that have any
        of them. `initial` adds the entries that a feed's first poll finds.
        `watches` keeps to the EntryReady events that name any of them. Subscribing to that type turns it on.
        Events that cannot be delivered go to `dead_letters`, or to a queue made for them, and set off an alarm.
        """
        deployment = self.name if self._shares_bus else None
        pattern = event_pattern(
            tags=tags, tenants=tenants, types=types, watches=watches, initial=initial, deployment=deployment
        )
        if "EntryReady" in pattern["detail-type"]:
            self._set("entry_ready", "on")
        return Subscription(
            consumer,
            id or f"Feedweir{self.node.addr[-8:]}",
            home=self,
            bus=self.bus,
            pattern=pattern,
            dead_letters=dead_letters,
            alarms=self.alarms,
            key=self._key,
        )

    def grant_cli(self, user: iam.IGrantable) -> None:
        """Allow all that `feedweir --stack` does."""
        check_same_account(Stack.of(self), user, "grant_cli")
        self._grants.to_cli(grantee_with_room(user, f"FeedweirCli{self.node.addr[-8:]}"), self.doctor)

    def grant_read(self, user: iam.IGrantable) -> None:
        """Allow the REST API's GET routes."""
        self._grant_routes(user, "GET", "grant_read")

    def grant_admin(self, user: iam.IGrantable) -> None:
        """Allow all of the REST API."""
        self._grant_routes(user, "*", "grant_admin")

    def _grant_to_functions(self, *, in_vpc: bool) -> None:
        for function in self._functions.made.values():
            self._grants.to_log(function)
            if in_vpc:
                self._grants.to_join_vpc(function)
        for dispatcher in self.dispatchers:
            self._grants.to_dispatcher(dispatcher.function)
        self._grants.to_announcer(self.announcer.function)
        if self.api:
            self._grants.to_administer(self.api.function)
        for lane in Lane:
            self._grants.to_worker(lane)

    def _add_tracing(self) -> None:
        self._functions.add_tracing_layer(self)
        for function in self._functions.made.values():
            self._grants.to_read_tracing_headers(function)

    def _add_monitoring(self, level: Monitoring, email: str | None, *, scheduled: bool, emulated: bool) -> None:
        monitored = Monitored(self.name, self.storage.table, self._functions.made, self.workers)
        self.alarms = Alarms(
            self, "Alarms", monitored, monitoring=level, scheduled=scheduled, email=email, emulated=emulated
        )
        if level is Monitoring.FULL:
            self.dashboard = Dashboard(self, "Dashboard", monitored, list(self.alarms.by_name.values()))
        if not emulated:
            SavedQueries(self, "Queries", monitored)

    def _add_environment(self, variables: Mapping[str, str]) -> None:
        """Give every function these variables, and the names of the resources."""
        # The queues' URLs would not all fit in Lambda's environment, so all but one go by name.
        poll_queue = self.workers[Lane.POLL].queue
        resources = self._resources_as_json(lambda queue: queue.queue_url if queue is poll_queue else queue.queue_name)
        for function in self._functions.made.values():
            for name, value in {**variables, ENVIRONMENT_VARIABLE: resources}.items():
                function.add_environment(name, value)

    def _add_outputs(self, *, scheduled: bool) -> dict[str, CfnOutput]:
        path = path_in_stack(self)
        stack_name = Stack.of(self).stack_name
        selector = f"{stack_name}/{'-'.join(path)}" if path else stack_name
        values = {
            "FeedweirResources": self._resources_as_json(lambda queue: queue.queue_url),
            "FeedweirSettings": json.dumps(self._settings),
            "FeedweirDoctor": self.doctor.describe(self.dispatchers, self.workers, self.announcer, scheduled=scheduled),
            "ApiUrl": self.api.url if self.api else None,
            "TenantApiUrl": self.api.keys_url if self.api else None,
            "BusName": self.bus.event_bus_name,
            "BusArn": self.bus.event_bus_arn,
            "AlarmTopicArn": self.alarms.topic.topic_arn if self.alarms else None,
            "DashboardUrl": self.dashboard.url if self.dashboard else None,
            "Command": f"feedweir --stack {selector} status",
        }
        return {
            key: CfnOutput(self, f"{key}Output", key="".join([*path, key]), value=value)
            for key, value in values.items()
            if value is not None
        }

    def _set(self, name: str, text: str) -> None:
        """Give a setting as if it had been among `settings`, to the functions and to the CLI."""
        self._settings[name] = text
        self._settings_output.value = json.dumps(self._settings)
        for function in self._functions.made.values():
            function.add_environment(PREFIX + name.upper(), text)

    def _grant_routes(self, user: iam.IGrantable, method: str, grant: str) -> None:
        if not self.api:
            raise InvalidInput("this deployment has no API; use grant_cli, or leave `api` on", grant)
        check_same_account(Stack.of(self), user, grant)
        self._grants.to_caller(user, self.api.arn(method))

    def _declare_feeds(self, rows: Sequence[DeclaredFeed], *, scheduled: bool) -> None:
        asset = make_feed_list_asset(self, rows)
        self.dispatcher.function.add_environment(SOURCE_VARIABLE, asset.s3_object_url)
        self._grants.to_read_feed_list(asset.bucket.arn_for_objects(asset.s3_object_key))
        if not scheduled:
            Annotations.of(self).add_warning_v2(
                "feedweir:feedsNeedSchedule", "With the schedule off, `feeds` waits until the dispatcher is invoked."
            )

    def _resources_as_json(self, address_of: Callable[[sqs.Queue], str]) -> str:
        # A name alone means a bus of this account, and EventBridge silently drops what is put on a missing bus.
        bus_is_local = self.bus.env.account == Stack.of(self).account
        resources = Resources(
            name=self.name,
            table=self.storage.table.table_name,
            bucket=self.storage.bucket.bucket_name,
            bus=self.bus.event_bus_name if bus_is_local else self.bus.event_bus_arn,
            secrets_prefix=self._secrets_prefix,
            secrets_key=self._key.key_arn if self._key else None,
            queues={lane: address_of(worker.queue) for lane, worker in self.workers.items()},
            dead_letters={lane: address_of(worker.dead_letters) for lane, worker in self.workers.items()},
        )
        return Stack.of(self).to_json_string(asdict(resources))
