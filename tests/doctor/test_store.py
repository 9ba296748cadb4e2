"""The doctor on an embedded store."""

import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from feedweir.backends.embedded.locks import Presence
from feedweir.backends.embedded.workers import DAEMON
from feedweir.doctor.verdicts import judge_disk
from feedweir.model.jobs import Lane
from tests.support.command import eventually


def sql(store, statement):
    with closing(sqlite3.connect(store / "feedweir.db", isolation_level=None, timeout=30)) as database:
        return database.execute(statement).fetchall()


def leftovers(store):
    rows = [sql(store, f"SELECT * FROM {table}") for table in ("messages", "events", "metrics")]
    records = sql(store, "SELECT pk FROM records WHERE pk LIKE '%doctor%'")
    return [*filter(None, rows), *records, *(path for path in (store / "blobs").rglob("*") if path.is_file())]


def failed(steps):
    return [step.step for step in steps if not step.ok]


def refuse(table, when="1"):
    trigger = f"CREATE TRIGGER broken BEFORE INSERT ON {table} WHEN {when} BEGIN SELECT raise(ABORT, 'broken'); END"
    return lambda store: sql(store, trigger)


def test_without_a_daemon_it_runs_its_own_job_and_no_other(embedded, tmp_path, site):
    assert failed(embedded.client.doctor()) == []
    assert leftovers(tmp_path / "store") == [] and embedded.ctx.log.head() is None

    embedded.feeds.refetch(embedded.feeds.add(site.origin + "/feed", check=False).id)
    waiting = embedded.ctx.queue.depth(Lane.POLL)
    assert failed(embedded.client.doctor()) == []
    assert waiting.ready and embedded.ctx.queue.depth(Lane.POLL) == waiting


BREAKAGES = {
    "queue": refuse("messages"),
    "bucket": lambda store: (store / "blobs").write_text("a file is in the way"),
    "table": refuse("records", "new.sk = 'marked-entry'"),
    "log": refuse("events"),
}


@pytest.mark.parametrize("hop", BREAKAGES)
def test_it_names_the_broken_hop_and_cleans_up(embedded, tmp_path, hop):
    BREAKAGES[hop](tmp_path / "store")
    assert failed(embedded.client.doctor()) == [hop]
    assert leftovers(tmp_path / "store") == []


def test_a_stuck_daemon_fails_the_fetcher_and_the_schedule(embedded, tmp_path):
    with Presence(tmp_path / "store", DAEMON):
        assert failed(embedded.client.doctor(timeout=2)) == ["fetcher", "schedule"]
    assert leftovers(tmp_path / "store") == []


def test_a_disk_that_is_nearly_full_is_advice_and_then_a_failure():
    verdicts = [judge_disk(megabytes * 10**6) for megabytes in (5000, 500, 5)]
    assert [(step.ok, bool(step.advice)) for step in verdicts] == [(True, False), (True, True), (False, True)]


def test_the_command_passes_beside_a_daemon_that_prints_nothing_of_it(weir):
    with weir.start("run", "--json", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as daemon:
        try:
            eventually(lambda: any((weir.store / "presence").glob("*")))
            steps = weir.json("doctor")
        finally:
            daemon.terminate()
        assert daemon.stdout.read() == ""
    assert {(step["ok"], step["error"]) for step in steps} == {(True, None)}
    assert {"step": "schedule", "ok": True, "error": None, "advice": None} in steps


def test_the_command_exits_1_and_says_what_to_do(weir):
    weir("config")
    (weir.store / "blobs").write_text("a file is in the way")
    done = weir("doctor", status=1)
    assert "bucket    FAILED" in done.stdout and "is a folder that you may write to" in done.stdout
    assert "timeout: expected a duration" in weir("doctor", "--timeout", "soon", status=2).stderr

    (weir.store / "feedweir.db").write_text("not a database" * 100)
    assert [(step["step"], step["ok"]) for step in weir.json("doctor", status=1)] == [("open", False)]


def test_the_command_cleans_up_on_sigterm(weir, embedded):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with Presence(weir.store, DAEMON), weir.start("doctor", "--json", **streams) as doctor:
        assert '"queue"' in doctor.stdout.readline()
        doctor.send_signal(signal.SIGTERM)
        assert doctor.wait() == 130
    assert leftovers(weir.store) == []
