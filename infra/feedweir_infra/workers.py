"""The pipeline's functions, each with what triggers it. All queues are encrypted, and refuse plain HTTP."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from aws_cdk import Duration
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_sqs as sqs
from aws_cdk.aws_lambda import CfnEventSourceMapping as EventSource
from constructs import Construct

from feedweir.backends.aws.queue import MAX_RECEIVES
from feedweir.jobs.assignment import ASSIGNMENT_VARIABLE, Assignment
from feedweir.model.jobs import Lane
from feedweir_infra.bundling.contents import bundle_for
from feedweir_infra.function_factory import FunctionFactory
from feedweir_infra.storage import Storage


@dataclass(frozen=True)
class LaneSize:
    memory: int  # MB
    timeout: int  # seconds
    batch: int = 1
    window: int = 0  # Lambda waits this many seconds for a batch to fill.
    concurrency: int = 2  # An event source accepts no less than 2.


# Seven lanes cannot all fit a new account's 10 concurrent executions, so every function must bear being throttled.
LANE_SIZES: Mapping[Lane, LaneSize] = {
    Lane.POLL: LaneSize(memory=512, timeout=180, batch=50, window=2, concurrency=4),
    Lane.SLOW: LaneSize(memory=512, timeout=420, batch=48, window=10),  # Three rounds of the longest poll fit.
    Lane.LARGE: LaneSize(memory=2048, timeout=300),
    Lane.PAGES: LaneSize(memory=1024, timeout=300, batch=8, window=1),
    Lane.MEDIA: LaneSize(memory=512, timeout=900),
    Lane.CHORES: LaneSize(memory=512, timeout=300),
    Lane.WEBHOOKS: LaneSize(memory=512, timeout=300),
}
_GATHERING = 30  # Lambda may hold a message for 20 seconds before it invokes, and a cold start takes up to 10.
_WHOLE_CORE = 1769  # Lambda gives a function one whole core at this many MB.
_FEW_WORKERS = 8  # With 512 MB, a dispatcher keeps up with this many poll workers.
_HAS_EVENTS = {"dynamodb": {"NewImage": {"announce": {"S": ["yes"]}}}}


class Worker(Construct):
    """One lane's queue, dead-letter queue and function."""

    def __init__(self, scope: Construct, lane: Lane, functions: FunctionFactory, *, concurrency: int) -> None:
        super().__init__(scope, lane.title())
        size = LANE_SIZES[lane]
        self.concurrency = concurrency
        self.dead_letters = sqs.Queue(
            self,
            "DeadLetters",
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
            retention_period=Duration.days(14),
        )
        self.queue = sqs.Queue(
            self,
            "Queue",
            encryption=sqs.QueueEncryption.SQS_MANAGED,
            enforce_ssl=True,
            # AWS advises six timeouts, but a throttled batch may wait out all of it. Running one twice is harmless.
            visibility_timeout=Duration.seconds(size.timeout + _GATHERING),
            dead_letter_queue=sqs.DeadLetterQueue(queue=self.dead_letters, max_receive_count=MAX_RECEIVES),
        )
        self.function = functions.make(
            self,
            "fetcher",
            f"runs the {lane} lane",
            memory=size.memory,
            timeout=size.timeout,
            bundle=bundle_for(lane),
        )
        self.function.add_environment("FEEDWEIR_LANE", lane.value)
        self.function.add_event_source_mapping(
            "Messages",
            event_source_arn=self.queue.queue_arn,
            batch_size=size.batch,
            max_batching_window=Duration.seconds(size.window) if size.window else None,
            report_batch_item_failures=True,
            # Reserving concurrency instead would roll the stack back in a new account.
            max_concurrency=concurrency,
        )


class Dispatcher(Construct):
    """One dispatcher and its schedule. Each is a function of its own, since it remembers its shards between ticks."""

    def __init__(
        self, scope: Construct, functions: FunctionFactory, assignment: Assignment, *, scheduled: bool
    ) -> None:
        super().__init__(scope, "Dispatcher" if assignment.is_first else f"Dispatcher{assignment.number + 1}")
        tick = Duration.minutes(1)
        memory = _WHOLE_CORE if assignment.poll_workers > _FEW_WORKERS else 512
        self.function = functions.make(self, "dispatcher", "queues the jobs that are due", memory=memory, timeout=55)
        self.function.add_environment(ASSIGNMENT_VARIABLE, assignment.to_json())
        # The next tick does whatever a failed, late or throttled one would have done.
        self.function.configure_async_invoke(retry_attempts=0, max_event_age=tick)
        self.schedule = events.Rule(
            self,
            "Schedule",
            schedule=events.Schedule.rate(tick),
            enabled=scheduled,
            targets=[targets.LambdaFunction(self.function, max_event_age=tick)],
        )


class Announcer(Construct):
    """Carries stored changes from the table's stream to the bus and the event log."""

    def __init__(self, scope: Construct, id: str, functions: FunctionFactory, *, storage: Storage) -> None:
        super().__init__(scope, id)
        self.function = functions.make(self, "announcer", "announces stored changes", memory=512, timeout=120)
        # CDK's own event source would grant more than this needs, on the bucket and on every stream.
        EventSource(
            self,
            "Stream",
            function_name=self.function.function_name,
            event_source_arn=storage.table.table_stream_arn,
            starting_position="TRIM_HORIZON",
            filter_criteria=EventSource.FilterCriteriaProperty(
                filters=[EventSource.FilterProperty(pattern=json.dumps(_HAS_EVENTS))]
            ),
            batch_size=100,
            maximum_batching_window_in_seconds=1,
            function_response_types=["ReportBatchItemFailures"],
            bisect_batch_on_function_error=True,
            # Ride out an outage, but give up in time to save the records: the stream drops them at 24 hours.
            maximum_retry_attempts=-1,
            maximum_record_age_in_seconds=Duration.hours(22).to_seconds(),
            destination_config=EventSource.DestinationConfigProperty(
                on_failure=EventSource.OnFailureProperty(destination=storage.failures.bucket_arn)
            ),
        )
