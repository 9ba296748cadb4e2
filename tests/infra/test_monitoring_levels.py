"""What each level of monitoring deploys, what the handlers then send to CloudWatch, and what the two cost."""

import json
from dataclasses import asdict

import pytest

from feedweir.backends.aws.counters import Counters
from feedweir.backends.aws.metrics import MONITORING_VARIABLE, Monitoring, StackMetrics
from feedweir.backends.aws.resources import ENVIRONMENT_VARIABLE
from feedweir.client.overview import _CHARTED
from feedweir.client.status import _LAST_DAY, _OBJECTIVE_METRICS
from feedweir.errors import InvalidInput
from feedweir.model.metrics import REPORTED, Metric
from feedweir.model.time import HOUR
from feedweir.wiring.aws import AwsBackend
from tests.benchmarks.cost import assumptions, bill
from tests.infra.monitoring import in_alarms, live_through_a_bad_day, sent_to_cloudwatch
from tests.infra.templates import of_root_app
from tests.support.feeds import rss


@pytest.fixture(scope="module")
def levels(template, tmp_path_factory):
    others = {level: of_root_app(tmp_path_factory.mktemp("cdk"), monitoring=level) for level in ("basic", "off")}
    return {"full": template, **others}


def monitor(aws, level):
    aws.swap(metrics=StackMetrics("feedweir", Counters(aws.ctx.table, aws.clock), emf=True, monitoring=level))


def test_basic_keeps_the_alarms_that_need_a_person_and_off_has_nothing(levels):
    basic, off = levels["basic"], levels["off"]
    names = {each["AlarmName"].removeprefix("feedweir-") for each in basic.all("CloudWatch::Alarm").values()}
    assert names == {"silent-dispatcher", "old-messages", "dead-letters", "stream-lag"}
    assert basic.outputs.keys() == levels["full"].outputs.keys() - {"DashboardUrl"}
    assert off.outputs.keys() == basic.outputs.keys() - {"AlarmTopicArn"}
    assert not off.all("CloudWatch::Alarm") | off.all("SNS::Topic") | off.all("Logs::QueryDefinition")


@pytest.mark.parametrize("level", Monitoring)
def test_the_cost_model_pays_for_what_is_deployed(levels, level):
    deployed = len(in_alarms(levels[level])), len(levels[level].all("CloudWatch::Dashboard"))
    assert deployed == (assumptions.MONITORING[level]["alarm metrics"], assumptions.MONITORING[level]["dashboards"])


@pytest.mark.parametrize(("level", "expected"), [("full", len(Metric) - 1), ("basic", 2), ("off", 0)])
def test_every_function_learns_the_level_from_its_environment(levels, aws, capsys, level, expected):
    functions = levels[level].all("Lambda::Function").values()
    (given,) = {each["Environment"]["Variables"].get(MONITORING_VARIABLE) for each in functions}
    environ = {ENVIRONMENT_VARIABLE: json.dumps(asdict(aws.resources))}
    metrics = AwsBackend.in_lambda(environ | ({MONITORING_VARIABLE: given} if given else {})).base.metrics
    for metric in Metric:
        metrics.record(metric)
    metrics.flush()
    assert len(sent_to_cloudwatch(capsys.readouterr().out)) == expected


def test_basic_costs_half_a_dollar_when_all_is_well_and_about_a_dollar_in_a_month_of_trouble(levels, aws, site, capsys):
    monitor(aws, Monitoring.BASIC)
    aws.feeds.add(site.serve("/good", rss(1)), check=False)
    for _ in range(3):
        aws.advance(HOUR)
    assert len(sent_to_cloudwatch(capsys.readouterr().out)) == assumptions.MONITORING["basic"]["metrics"] == 0
    assert bill.monitoring("basic") == pytest.approx(0.50)

    live_through_a_bad_day(aws, site)
    sent = {name for _, name, _, _ in sent_to_cloudwatch(capsys.readouterr().out)}
    assert sent == {metric.name for metric in in_alarms(levels["basic"]) if metric.namespace == "feedweir"}
    assert bill.monitoring("basic") + len(sent) * assumptions.PRICES["metrics"] == pytest.approx(1.10)


@pytest.mark.parametrize("level", Monitoring)
def test_status_and_the_console_are_whole_at_every_level(aws, site, level):
    """The stand-in has no CloudWatch, so a call to it would fail."""
    monitor(aws, level)
    aws.feeds.add(site.serve("/feed", rss(1, 2)), check=False)
    aws.advance(60)
    aws.ctx.metrics.flush()
    for hours in (1, 24, 720):
        totals = aws.client.overview(hours).totals
        assert (totals.polls["new_entries"], totals.new_entries) == (1, 2)
    assert aws.client.status().last_day == {"polls": 1, "poll_errors": 0, "new_entries": 2}


def test_the_table_keeps_just_what_they_read():
    assert {*_CHARTED, *_OBJECTIVE_METRICS, *_LAST_DAY.values()} == REPORTED


def test_nothing_may_read_cloudwatch_and_the_dispatcher_may_read_the_counters(template):
    assert "cloudwatch:" not in json.dumps(template.all("IAM::Policy"))
    statements = template["DispatcherRoleDefaultPolicy"]["PolicyDocument"]["Statement"]
    assert '"metrics#minute", "metrics#half-hour"' in json.dumps(statements)


@pytest.mark.parametrize(
    ("context", "message"),
    [
        ({"monitoring": "some"}, "monitoring: cannot use 'some': expected full, basic or off"),
        ({"monitoring": "off", "alarm_email": "ops@example.org"}, "no alarms to send"),
    ],
)
def test_a_level_that_makes_no_sense_is_refused(tmp_path, context, message):
    with pytest.raises(InvalidInput, match=message):
        of_root_app(tmp_path, **context)
