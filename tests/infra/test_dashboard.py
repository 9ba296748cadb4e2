"""Whatever the dashboard, the alarms and the queries name must exist: CloudWatch shows a wrong name as a quiet hour."""

import json
import logging
import re

import pytest

from feedweir.backends.aws.counters import Counters
from feedweir.backends.aws.metrics import StackMetrics
from feedweir.backends.aws.resources import index_name
from feedweir.model.jobs import Lane
from feedweir.ports import Index
from feedweir_infra import metrics_and_queries
from tests.infra.monitoring import in_alarms, live_through_a_bad_day, on_dashboard, sent_to_cloudwatch, widgets

# From each service's guide: the metrics, their dimension, and the type of resource that it names.
PROVIDED = {
    "AWS/Lambda": ({"Errors", "Throttles", "IteratorAge"}, "FunctionName", "Lambda::Function"),
    "AWS/SQS": ({"ApproximateNumberOfMessagesVisible", "ApproximateAgeOfOldestMessage"}, "QueueName", "SQS::Queue"),
    "AWS/DynamoDB": (
        {"ReadThrottleEvents", "WriteThrottleEvents", "ThrottledRequests"},
        "TableName",
        "DynamoDB::Table",
    ),
}
BY_INDEX = [{}, *({"GlobalSecondaryIndexName": index_name(index)} for index in Index)]
FURTHER_DIMENSIONS = {
    "ReadThrottleEvents": BY_INDEX,
    "WriteThrottleEvents": BY_INDEX,
    "ThrottledRequests": [{"Operation": "Query"}],
}
QUERY_WORDS = {"filter", "parse", "stats", "fields", "sort", "limit", "as", "by", "desc", "and", "or", "like"}


def test_every_metric_is_one_that_the_code_sends_or_aws_provides(template, unscheduled, aws, site, capsys):
    name = json.loads(template.outputs["FeedweirResources"])["name"]
    aws.swap(metrics=StackMetrics(name, Counters(aws.ctx.table, aws.clock), emf=True))
    live_through_a_bad_day(aws, site)
    sent = sent_to_cloudwatch(capsys.readouterr().out)

    named = [*on_dashboard(template), *in_alarms(template), *in_alarms(unscheduled)]
    assert {metric.namespace for metric in named} == {"feedweir", *PROVIDED}
    assert [metric for metric in named if metric.namespace not in PROVIDED and metric[:4] not in sent] == []
    for metric in (each for each in named if each.namespace in PROVIDED):
        names, dimension, type = PROVIDED[metric.namespace]
        further = {name: value for name, value in metric.dimensions.items() if name != dimension}
        assert metric.name in names, metric
        assert further in FURTHER_DIMENSIONS.get(metric.name, [{}]), metric
        assert re.match(r"<(\w+)", metric.dimensions[dimension])[1] in template.all(type)


@pytest.fixture
def logged(aws, site, caplog):
    """The day's log lines, as a function writes them."""
    from feedweir_functions.runtime import logger

    caplog.set_level(logging.INFO, "feedweir")
    logging.getLogger("feedweir").addHandler(caplog.handler)
    try:
        live_through_a_bad_day(aws, site)
    finally:
        logging.getLogger("feedweir").removeHandler(caplog.handler)
    return [json.loads(logger.registered_formatter.format(record)) for record in caplog.records]


def test_the_queries_read_fields_that_are_logged_and_find_the_address(logged, site):
    keys = {key for line in logged for key in line}
    for query in metrics_and_queries.SAVED:
        made = set(re.findall(r"(?:\bas |\(\?<)(\w+)", query.text))
        code = re.sub(r'"[^"]*"|/(?:\\.|[^/])*/|@\w+|\w+\(', " ", query.text)
        assert set(re.findall(r"[a-z_]+", code)) - QUERY_WORDS - made <= keys, query.title

    patterns = {
        found for query in metrics_and_queries.SAVED for found in re.findall(r"parse message /(.*)/", query.text)
    }
    messages = [line["message"] for line in logged if "outcome" in line]
    parsed = {re.search(pattern.replace("(?<", "(?P<"), text)[1] for pattern in patterns for text in messages}
    assert parsed == {site.serve("/feed", ""), "127.0.0.1"}


def test_the_dashboard_has_the_overview_and_every_alarm(template):
    charts = widgets(template, "metric")
    assert {"New entries", "Detection delay, minutes", "Bytes saved by conditional GET"} < charts.keys()
    outcomes = [row[-1].get("label") for row in charts["Polls by outcome"]["metrics"] if row[-1].get("visible", True)]
    assert outcomes == ["new entries", "not modified", "error", "unchanged or updated", "deferred"]
    assert [row[3] for row in charts["Queue depth"]["metrics"]] == [f"<{lane.title()}Queue.QueueName>" for lane in Lane]
    assert list(widgets(template, "log")) == ["Top feeds", "Top errors", "Top hosts"]
    assert widgets(template, "alarm")["Alarms"]["alarms"] == [f"<{id}.Arn>" for id in template.all("CloudWatch::Alarm")]
    assert template.outputs["DashboardUrl"].endswith("/" + template["Dashboard"]["DashboardName"])


def test_saved_queries_read_this_stacks_logs(template):
    saved = {each["Name"]: each["LogGroupNames"] for each in template.all("Logs::QueryDefinition").values()}
    assert saved["feedweir/Figures by feed"] == ["<PollLogs>", "<SlowLogs>", "<LargeLogs>", "<PagesLogs>"]
    every = {function["LoggingConfig"]["LogGroup"] for function in template.all("Lambda::Function").values()}
    assert set(saved["feedweir/Our own failures"]) == every
