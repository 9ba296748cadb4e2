import json
import re

import pytest

from feedweir.backends.aws.queue import MAX_RECEIVES
from feedweir.backends.aws.resources import Resources
from feedweir.model.jobs import Lane
from feedweir.settings import LONGEST_POLL
from feedweir_infra.environment import SETTINGS_BYTES


def mapping_of(template, function):
    mappings = template.all("Lambda::EventSourceMapping").values()
    (mapping,) = [each for each in mappings if each["FunctionName"] == f"<{function}Function>"]
    return mapping


def test_functions_are_arm64_python_313_outside_any_vpc_and_reserve_nothing(template):
    functions = template.all("Lambda::Function")
    assert len(functions) == len(Lane) + 3
    for function in functions.values():
        assert (function["Runtime"], function["Architectures"]) == ("python3.13", ["arm64"])
        assert not {"ReservedConcurrentExecutions", "VpcConfig"} & function.keys()


def test_each_function_has_its_own_log_group_which_expires(template):
    for id, function in template.all("Lambda::Function").items():
        logs = id.replace("Function", "Logs")
        assert function["LoggingConfig"] == {"LogGroup": f"<{logs}>"}
        assert template[logs]["RetentionInDays"] == 30


@pytest.mark.parametrize(
    ("lane", "memory", "timeout", "batch"), [("Poll", 512, 180, 50), ("Large", 2048, 300, 1), ("Chores", 512, 300, 1)]
)
def test_lanes_are_sized_for_their_work(template, lane, memory, timeout, batch):
    function = template[f"{lane}Function"]
    assert (function["MemorySize"], function["Timeout"]) == (memory, timeout)
    assert mapping_of(template, lane)["BatchSize"] == batch


@pytest.mark.parametrize("lane", Lane)
def test_a_lane_retries_only_what_failed_and_then_keeps_it(template, lane):
    name = lane.title()
    function, queue, mapping = template[f"{name}Function"], template[f"{name}Queue"], mapping_of(template, name)
    assert function["Handler"] == "feedweir_functions.fetcher.handler"
    assert function["Environment"]["Variables"]["FEEDWEIR_LANE"] == lane
    assert mapping["EventSourceArn"] == f"<{name}Queue.Arn>"
    assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]
    # Lambda may hold a message for 20 s before it invokes, and a throttled batch may wait out the whole timeout.
    assert function["Timeout"] + 20 <= queue["VisibilityTimeout"] <= function["Timeout"] + 60
    assert queue["RedrivePolicy"] == {
        "deadLetterTargetArn": f"<{name}DeadLetters.Arn>",
        "maxReceiveCount": MAX_RECEIVES,
    }


@pytest.mark.parametrize("lane", Lane)
def test_a_worker_has_time_to_begin_the_longest_poll(template, lane):
    assert template[f"{lane.title()}Function"]["Timeout"] >= LONGEST_POLL + 60


def test_the_lanes_that_feeds_use_fit_a_new_accounts_concurrency(template):
    lanes = Lane.POLL, Lane.LARGE, Lane.CHORES
    workers = sum(mapping_of(template, lane.title())["ScalingConfig"]["MaximumConcurrency"] for lane in lanes)
    assert workers + len(["dispatcher", "announcer"]) <= 10


def test_the_dispatcher_runs_each_minute_and_ends_before_the_next(template):
    rule = template["DispatcherSchedule"]
    assert (rule["ScheduleExpression"], rule["State"]) == ("rate(1 minute)", "ENABLED")
    assert [target["Arn"] for target in rule["Targets"]] == ["<DispatcherFunction.Arn>"]
    assert template["DispatcherFunction"]["Timeout"] < 60


def test_the_announcer_sees_every_marked_write_and_no_other(template):
    mapping = mapping_of(template, "Announcer")
    assert (mapping["EventSourceArn"], mapping["StartingPosition"]) == ("<StorageTable.StreamArn>", "TRIM_HORIZON")
    (only,) = mapping["FilterCriteria"]["Filters"]
    assert json.loads(only["Pattern"]) == {"dynamodb": {"NewImage": {"announce": {"S": ["yes"]}}}}
    assert mapping["FunctionResponseTypes"] == ["ReportBatchItemFailures"]


def test_the_announcer_rides_out_an_outage_and_saves_records_before_the_stream_drops_them(template):
    mapping = mapping_of(template, "Announcer")
    assert mapping["MaximumRetryAttempts"] == -1
    assert 20 * 3600 < mapping["MaximumRecordAgeInSeconds"] < 24 * 3600
    assert mapping["DestinationConfig"] == {"OnFailure": {"Destination": "<StorageFailures.Arn>"}}


def deployed(text):
    """With each queue's name and address as long as they can be."""
    named = re.sub(r"<(\w+(?:Queue|DeadLetters))\.QueueName>", lambda found: found[1].ljust(80, "q"), text)
    base = "https://sqs.ap-southeast-1.amazonaws.com/123456789012/"
    return re.sub(r"<(\w+(?:Queue|DeadLetters))>", lambda found: base + found[1].ljust(80, "q"), named)


def test_the_functions_and_the_cli_are_told_of_the_same_resources(template):
    text = template.outputs["FeedweirResources"]
    for function in template.all("Lambda::Function").values():
        told = function["Environment"]["Variables"]["FEEDWEIR_RESOURCES"]
        assert Resources.from_json(deployed(told)) == Resources.from_json(deployed(text))
    assert Resources.from_json(text) == Resources(
        name="feedweir",
        table="<StorageTable>",
        bucket="<StorageBucket>",
        bus="<Bus>",
        secrets_prefix="/feedweir/feedweir",
        queues={lane: f"<{lane.title()}Queue>" for lane in Lane},
        dead_letters={lane: f"<{lane.title()}DeadLetters>" for lane in Lane},
    )


def test_the_environment_fits_lambda_with_every_lane_and_the_longest_names(template):
    variables = template["WebhooksFunction"]["Environment"]["Variables"]
    resources = json.loads(deployed(variables["FEEDWEIR_RESOURCES"]))
    resources |= dict.fromkeys(["name", "table", "bus", "secrets_prefix"], "n" * 200) | {"bucket": "b" * 63}
    resources["secrets_key"] = f"arn:aws-us-gov:kms:ap-southeast-1:123456789012:key/{'k' * 36}"
    variables = variables | {"FEEDWEIR_RESOURCES": json.dumps(resources)}
    assert len(json.dumps(variables)) + SETTINGS_BYTES <= 4096
