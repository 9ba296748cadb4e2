"""The CloudWatch dashboard, which shows what the console's overview does."""

from collections.abc import Callable, Mapping, Sequence

from aws_cdk import Duration, Stack
from aws_cdk import aws_cloudwatch as cloudwatch
from constructs import Construct

from feedweir.model.metrics import Metric
from feedweir_infra.metrics_and_queries import TOP_ERRORS, TOP_FEEDS, TOP_HOSTS, Monitored, Query, formula
from feedweir_infra.workers import Worker

_GRID_WIDTH = 24
_PERIOD_MINUTES = 30  # The console's charts use the same period.


class Dashboard(Construct):
    def __init__(self, scope: Construct, id: str, monitored: Monitored, alarms: Sequence[cloudwatch.IAlarm]) -> None:
        super().__init__(scope, id)
        region = Stack.of(self).region
        name = f"{monitored.name}-{region}"  # All of an account's regions share the dashboards' names.
        throughput = {Metric.JOBS_DISPATCHED: "jobs dispatched", Metric.EVENTS_ANNOUNCED: "events announced"}
        self.dashboard = cloudwatch.Dashboard(
            self,
            "Resource",
            dashboard_name=name,
            default_interval=Duration.days(1),
            period_override=cloudwatch.PeriodOverride.INHERIT,
            widgets=[
                [cloudwatch.AlarmStatusWidget(title="Alarms", alarms=alarms, width=_GRID_WIDTH, height=3)],
                [_polls_chart(monitored), _chart("New entries", _sums(monitored, {Metric.NEW_ENTRIES: "entries"}))],
                [
                    _delay_chart(monitored),
                    _chart("Bytes saved by conditional GET", _sums(monitored, {Metric.BYTES_SAVED: "bytes"})),
                    _chart("Jobs and events", _sums(monitored, throughput)),
                ],
                _queue_charts(monitored),
                [_query_table(monitored, query) for query in (TOP_FEEDS, TOP_ERRORS, TOP_HOSTS)],
                _fault_charts(monitored),
            ],
        )
        self.url = f"https://console.aws.amazon.com/cloudwatch/home?region={region}#dashboards/dashboard/{name}"


def _polls_chart(monitored: Monitored) -> cloudwatch.GraphWidget:
    color = cloudwatch.Color
    # CDK draws a metric as it first meets it, so the formula is given the ones that have labels.
    parts = {
        "news": _sum(monitored, Metric.POLLS_WITH_NEWS, "new entries", color.GREEN),
        "unmodified": _sum(monitored, Metric.POLLS_NOT_MODIFIED, "not modified", color.BLUE),
        "errors": _sum(monitored, Metric.POLL_ERRORS, "error", color.RED),
    }
    terms = {"polls": monitored.sum(Metric.POLLS), **parts}
    remainder = " - ".join(f"FILL({id}, 0)" for id in terms)
    unchanged = formula(remainder, terms, minutes=_PERIOD_MINUTES, label="unchanged or updated")
    deferred = _sum(monitored, Metric.POLLS_DEFERRED, "deferred", color.ORANGE)
    outcomes: list[cloudwatch.IMetric] = [*parts.values(), unchanged.with_(color=color.GREY), deferred]
    return _chart("Polls by outcome", outcomes, width=16, stacked=True)


def _delay_chart(monitored: Monitored) -> cloudwatch.GraphWidget:
    metrics = {"delay": monitored.sum(Metric.DETECTION_DELAY_SECONDS), "timed": monitored.sum(Metric.TIMED_ENTRIES)}
    mean = formula("FILL(delay, 0) / timed / 60", metrics, minutes=_PERIOD_MINUTES, label="mean")
    return _chart("Detection delay, minutes", [mean])


def _queue_charts(monitored: Monitored) -> list[cloudwatch.GraphWidget]:
    charts: Mapping[str, Callable[[Worker], cloudwatch.Metric]] = {
        "Queue depth": lambda worker: worker.queue.metric_approximate_number_of_messages_visible(),
        "Oldest message, seconds": lambda worker: worker.queue.metric_approximate_age_of_oldest_message(),
        "Dead letters": lambda worker: worker.dead_letters.metric_approximate_number_of_messages_visible(),
    }
    return [
        _chart(title, _labelled({lane.value: metric_of(worker) for lane, worker in monitored.workers.items()}))
        for title, metric_of in charts.items()
    ]


def _fault_charts(monitored: Monitored) -> list[cloudwatch.GraphWidget]:
    failures = {
        Metric.POLL_FAULTS: "polls",
        Metric.JOB_FAILURES: "jobs",
        Metric.ANNOUNCEMENT_FAILURES: "announcements",
    }
    throttles = {name: function.metric_throttles() for name, function in monitored.functions.items()}
    throttles |= {f"table {kind}": metric for kind, metric in monitored.table_throttles().items()}
    throttles |= {f"index {index} reads": metric for index, metric in monitored.index_throttles("Read").items()}
    throttles |= {f"index {index} writes": metric for index, metric in monitored.index_throttles("Write").items()}
    return [
        _chart("Our own failures", _sums(monitored, failures)),
        _chart("Stream lag, milliseconds", _labelled({"announcer": monitored.stream_lag()})),
        _chart("Throttles", _labelled(throttles)),
    ]


def _sum(monitored: Monitored, metric: Metric, label: str, color: str | None = None) -> cloudwatch.Metric:
    return monitored.sum(metric).with_(label=label, color=color, period=Duration.minutes(_PERIOD_MINUTES))


def _sums(monitored: Monitored, labels: Mapping[Metric, str]) -> list[cloudwatch.Metric]:
    return [_sum(monitored, metric, label) for metric, label in labels.items()]


def _query_table(monitored: Monitored, query: Query) -> cloudwatch.LogQueryWidget:
    return cloudwatch.LogQueryWidget(
        title=query.title, log_group_names=monitored.log_groups(query), query_string=query.text, width=8, height=8
    )


def _labelled(metrics: Mapping[str, cloudwatch.Metric]) -> list[cloudwatch.Metric]:
    return [metric.with_(label=label) for label, metric in metrics.items()]


def _chart(
    title: str, metrics: Sequence[cloudwatch.IMetric], *, width: int = 8, stacked: bool = False
) -> cloudwatch.GraphWidget:
    from_zero = cloudwatch.YAxisProps(min=0, show_units=False)
    return cloudwatch.GraphWidget(title=title, left=metrics, left_y_axis=from_zero, width=width, stacked=stacked)
