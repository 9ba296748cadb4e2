import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest

from feedweir.backends.embedded.database import Database
from feedweir.backends.embedded.log import SqliteLog
from feedweir.backends.embedded.metrics import SqliteMetrics
from feedweir.backends.embedded.table import SqliteTable
from feedweir.errors import BackendError
from feedweir.model.event_log import Event
from feedweir.model.metrics import Metric
from feedweir.model.time import DAY
from feedweir.ports import FORMAT, Key, Record
from tests.contract.backends import SetClock

KEY = Key("p", "s")


@pytest.fixture
def table(database):
    return SqliteTable(database, lambda old, new: [1 / 0])


def test_a_later_format_is_refused(database, tmp_path):
    database.read(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(BackendError, match="upgrade feedweir"):
        Database(tmp_path)


def test_an_earlier_format_is_opened_and_closed_to_earlier_releases(database, tmp_path):
    database.read("PRAGMA user_version = 1")
    Database(tmp_path).close()
    assert database.read("PRAGMA user_version")[0][0] == FORMAT


def test_a_file_that_is_not_a_database_is_named_and_left_alone(tmp_path):
    (tmp_path / "feedweir.db").write_text("notes " * 100)
    with pytest.raises(BackendError, match=r"feedweir\.db: file is not a database; restore"):
        Database(tmp_path)
    assert (tmp_path / "feedweir.db").read_text() == "notes " * 100


def test_a_file_in_the_folders_place_is_named(tmp_path):
    (tmp_path / "store").touch()
    with pytest.raises(BackendError, match=r"store: .*a file is in the way"):
        Database(tmp_path / "store")


@pytest.mark.parametrize(
    ("trouble", "cure", "advice"),
    [
        ("max_page_count = 1", "max_page_count = 9999", "disk space"),
        ("query_only = ON", "query_only = OFF", "may write"),
    ],
)
def test_a_full_or_read_only_disk_says_what_to_do_and_can_be_cured(database, table, trouble, cure, advice):
    record = Record(KEY, {"text": "x" * 100_000})
    database.read(f"PRAGMA {trouble}")
    with pytest.raises(BackendError, match=advice):
        table.put([record])
    database.read(f"PRAGMA {cure}")
    assert table.put([record]) != [None]


def test_a_record_is_not_written_without_its_events(table):
    with pytest.raises(ZeroDivisionError):
        table.put([Record(KEY, {}, announce=True)])
    assert table.get([KEY]) == [None]


def test_of_many_new_records_only_the_absent_are_written_and_announced(database):
    table = SqliteTable(database, lambda old, new: [Event("NewEntry", {"key": new.key.sort})])
    keys = [Key("p", str(number)) for number in range(400)]
    table.put([Record(key, {"first": True}) for key in keys[::7]])
    written = table.put([Record(key, {}, announce=True) for key in keys])
    absent = [key for key in keys if key not in keys[::7]]
    assert [record.key for record in written if record] == absent
    assert [event.detail["key"] for event in SqliteLog(database).read(None, 1000)] == [key.sort for key in absent]
    assert [record.data for record in table.get(keys[::7])] == [{"first": True}] * len(keys[::7])


def test_a_new_record_that_is_given_twice_is_written_once(table):
    first, second = table.put([Record(KEY, {"n": 1}), Record(KEY, {"n": 2})])
    assert (table.get([KEY]), second) == ([first], None)


def test_threads_take_turns_with_one_connection_until_it_is_closed(database):
    def connection():
        with database.transaction() as own:
            return own

    with ThreadPoolExecutor(1) as pool:
        theirs = pool.submit(connection).result()
    assert theirs is connection()
    database.close()
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        theirs.execute("SELECT 1")


def test_closing_lets_a_transaction_finish_and_then_closes_its_connection(database):
    with database.transaction() as connection:
        database.close()
        connection.execute("INSERT INTO metrics VALUES ('Polls', 0, 1)")
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        connection.execute("SELECT 1")
    with closing(Database(database.path.parent)) as reopened:
        assert reopened.read("SELECT total FROM metrics") == [(1,)]


def test_closing_ends_every_threads_connection(database, table):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(table.put, [Record(KEY, {})]).result()
        database.close()
        with pytest.raises(BackendError, match="closed"):
            pool.submit(table.get, [KEY]).result()
    with closing(Database(database.path.parent)) as reopened:
        assert SqliteTable(reopened, None).get([KEY]) != [None]


def test_expire_deletes_only_what_is_past_its_time(table):
    table.put([Record(Key("p", str(n)), {}, expires_at=n) for n in range(451)] + [Record(KEY, {})])
    assert table.expire(450) == 450
    assert [record.key.sort for record in table.query("p")] == ["450", "s"]


def test_metrics_survive_a_failed_flush_and_are_dropped_when_old(database):
    metrics = SqliteMetrics(database, clock := SetClock())
    start = clock.now()
    metrics.record(Metric.POLLS)
    database.read("PRAGMA query_only = ON")
    with pytest.raises(BackendError):
        metrics.flush()
    database.read("PRAGMA query_only = OFF")
    for days, kept in [(29, {start: 1}), (2, {})]:
        clock.epoch += days * DAY
        metrics.record(Metric.POLLS)
        metrics.flush()
        assert metrics.series([Metric.POLLS], start, start + timedelta(days=1), 60) == {Metric.POLLS: kept}
    assert metrics.totals()[Metric.POLLS] == 3
