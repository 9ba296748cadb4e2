"""Each StoreGates stands for a process, as SQLite's locks work alike between connections and between processes."""

import time
from contextlib import ExitStack, closing

import pytest

from feedweir.backends.embedded import gates
from feedweir.backends.embedded.database import Database
from feedweir.backends.embedded.table import SqliteTable
from feedweir.model.hosts import LONGEST_CRAWL_DELAY, Gate, Throttle
from feedweir.model.values import replace
from feedweir.ports import Clock
from feedweir.store.hosts import TableGates

HOST = "example.org"


class Still(Clock):
    at = 1_800_000_000

    def time(self):
        return self.at


@pytest.fixture
def clock():
    return Still()


@pytest.fixture
def table(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield SqliteTable(database, lambda old, new: [])


@pytest.fixture
def process(tmp_path, table, clock):
    with ExitStack() as opened:
        yield lambda: opened.enter_context(closing(gates.StoreGates(tmp_path / "locks", table, clock)))


def lease(name, clock):
    def leased(gate):
        leases = {**gate.leases, name: clock.at + 60}
        return replace(gate, leases=leases, next_free=clock.at + 1, written=clock.at)

    return leased


def test_a_lone_daemon_writes_its_gates_only_as_it_ends(process, table, clock):
    daemon = process()
    with daemon.keep_while_alone():
        taken = daemon.change(HOST, lease("ours", clock))
        assert (daemon.read(HOST), TableGates(table).read(HOST)) == (taken, Gate())
    assert TableGates(table).read(HOST) == taken


def test_another_process_and_the_daemon_see_each_others_leases(process, clock):
    daemon, visitor = process(), process()
    with daemon.keep_while_alone():
        daemon.change(HOST, lease("first", clock))
        assert visitor.change(HOST, lease("second", clock)).leases.keys() == {"first", "second"}
        daemon.change(HOST, lease("third", clock))
        assert visitor.read(HOST).leases.keys() == {"first", "second", "third"}


def test_a_daemon_that_is_not_alone_keeps_nothing_to_itself(process, table, clock):
    daemon, visitor = process(), process()
    visitor.read(HOST)
    with daemon.keep_while_alone():
        assert daemon.change(HOST, lease("ours", clock)) == TableGates(table).read(HOST)


@pytest.mark.parametrize("change", [{"throttle": Throttle(Still.at + 60, 2)}, {"next_free": Still.at + 30}])
def test_a_long_wait_is_written_at_once(process, table, change):
    daemon = process()
    with daemon.keep_while_alone():
        daemon.change(HOST, lambda gate: replace(gate, leases={"ours": Still.at + 60}, **change))
        assert TableGates(table).read(HOST) == Gate(**change)


def test_the_slots_of_a_killed_keeper_are_waited_out_once(process, tmp_path, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    (tmp_path / "locks").mkdir()
    (tmp_path / "locks" / "gates.kept").touch()
    process().read(HOST)
    process().read(HOST)
    assert [wait >= 1 for wait in waits] == [True]


def test_a_keeper_that_was_frozen_goes_by_what_others_wrote_meanwhile(process, table, clock, monkeypatch):
    monkeypatch.setattr(gates, "_LOOK_EVERY", 1000)
    daemon, paused = process(), Gate(throttle=Throttle(clock.at + 60, 2), written=clock.at + 10)
    with daemon.keep_while_alone():
        daemon.change(HOST, lease("ours", clock))
        TableGates(table).change(HOST, lambda _: paused)
        later = time.monotonic() + 10
        monkeypatch.setattr(time, "monotonic", lambda: later)
        assert daemon.read(HOST) == paused


def test_an_idle_host_is_forgotten(process, clock):
    daemon = process()
    with daemon.keep_while_alone():
        daemon.change(HOST, lease("ours", clock))
        clock.at += LONGEST_CRAWL_DELAY + 1
        deadline = time.monotonic() + 10
        while daemon.read(HOST) != Gate():
            assert time.monotonic() < deadline
            time.sleep(0.02)
