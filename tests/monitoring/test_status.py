import io
import json
import logging

import pytest

from feedweir.jobs import changes
from feedweir.model.jobs import POLL, Ticket
from feedweir.model.metrics import Metric
from feedweir.model.time import DAY, MINUTE, from_epoch
from feedweir_functions.runtime import logger
from tests.support.feeds import rss
from tests.support.site import Page


def objective(world, name):
    [found] = [each for each in world.client.status().objectives if each.name == name]
    return found.value, found.met


def test_an_empty_store_misses_nothing(world):
    status = world.client.status()
    assert [(each.value, each.met) for each in status.objectives] == [(None, True)] * 3
    assert status.problems == ()


def test_a_feed_is_late_after_twice_its_interval_even_if_its_job_was_put_off(embedded, site):
    ids = [
        embedded.feeds.add(site.serve(f"/{n}", rss(n)), check=False, interval=interval).id
        for n, interval in enumerate(["10m", "1d", "10m"])
    ]
    for feed in ids:
        embedded.feeds.poll(feed)
    embedded.feeds.pause(ids[2])
    embedded.clock.sleep(15 * MINUTE)
    changes.postpone(embedded.ctx, Ticket(POLL, ids[0], 1), from_epoch(embedded.clock.time() + DAY))
    assert objective(embedded, "punctual") == (1, True)
    embedded.clock.sleep(10 * MINUTE)
    assert objective(embedded, "punctual") == (0.5, False)
    embedded.feeds.resume(ids[2])
    assert objective(embedded, "punctual") == (2 / 3, False)
    assert "objective missed: 95% of feeds polled within twice their interval" in embedded.client.status().problems


@pytest.mark.parametrize(
    ("name", "counts", "expected"),
    [
        ("reliable", {Metric.POLLS: 2, Metric.POLL_FAULTS: 2}, (0.5, True)),
        ("reliable", {Metric.POLLS: 97, Metric.POLL_FAULTS: 3}, (0.97, False)),
        ("reliable", {Metric.POLLS: 990, Metric.POLL_FAULTS: 10, Metric.POLL_ERRORS: 500}, (0.99, True)),
        ("reliable", {Metric.POLL_FAULTS: 5}, (0, False)),
        ("quick", {Metric.POLLS: 1000, Metric.SLOW_FETCHES: 10}, (0.99, True)),
        ("quick", {Metric.POLLS: 1000, Metric.SLOW_FETCHES: 10, Metric.LARGE_FETCHES: 500}, (0.98, False)),
    ],
)
def test_a_share_of_the_days_polls_misses_an_objective_but_a_fluke_does_not(embedded, name, counts, expected):
    for metric, count in counts.items():
        embedded.ctx.metrics.record(metric, count)
    embedded.ctx.metrics.flush()
    assert objective(embedded, name) == expected
    embedded.clock.sleep(DAY + 2 * MINUTE)
    assert objective(embedded, name) == (None, True)


def test_the_command_exits_1_only_while_something_needs_a_person(weir, site):
    assert "Nothing needs a person" in weir("status").stdout
    url = site.serve("/feed", rss(2, 1, title="Loud \x9b31m\u202e [bold]news"))
    weir("add", url, "--no-check")
    assert weir.json("status", status=1)[0]["problems"] == ["nothing is polling"]
    weir("run", "--once")
    shown = weir("status").stdout
    assert "1 with news" in shown
    assert "[bold]news" in shown
    assert not {"\x9b", "\u202e"} & set(shown)
    assert weir.json("status", "--hours", "1h")[0]["overview"]["totals"]["new_entries"] == 2
    assert "hours" in weir("status", "--hours", 0, status=2).stderr


def test_the_command_logs_a_json_line_a_poll(weir, site):
    url = site.serve("/feed", rss(2, 1))
    weir("add", url, "--no-check", "--interval", "15m")

    def line(status):
        logged = weir("--log-json", "poll", url, status=status).stderr.splitlines()
        [found] = [json.loads(each) for each in logged if each.startswith("{")]
        return found

    first = line(0)
    assert first.keys() == {
        *("level", "message", "timestamp", "feed_id", "status", "outcome", "reason"),
        *("interval_after", "duration_ms", "new_entries"),
    }
    assert (first["outcome"], first["new_entries"], first["interval_after"]) == ("new_entries", 2, 900)
    site.serve("/feed", Page(status=500))
    second = line(1)
    assert (second["level"], second["cause"], second["interval_before"]) == ("WARNING", "server", 900)


def test_lambdas_line_has_no_key_that_cloudwatch_repeats(aws, site, monkeypatch, caplog):
    monkeypatch.setenv("_X_AMZN_TRACE_ID", "Root=1-5759e988-bd862e3fe1be46a994272793")
    monkeypatch.setattr(logger.registered_handler, "stream", written := io.StringIO())
    monkeypatch.setattr(logging.getLogger("feedweir"), "handlers", [logger.registered_handler])
    aws.feeds.add(site.serve("/feed", rss(1)), check=False)
    with caplog.at_level("INFO", "feedweir"):
        aws.advance(60)
        aws.advance(DAY)
    lines = [line for line in map(json.loads, written.getvalue().splitlines()) if "outcome" in line]
    assert [line["outcome"] for line in lines] == ["new_entries", "unchanged"]
    assert lines[1].keys() == {
        *("level", "message", "feed_id", "status", "outcome", "reason"),
        *("interval_before", "interval_after", "duration_ms", "new_entries"),
    }
