"""A tenant's events cost what its own do, and none is skipped, whatever crashes."""

from contextlib import suppress
from datetime import timedelta
from itertools import count
from random import Random

import pytest

from feedweir.backends.aws.log import DynamoLog
from feedweir.backends.aws.log_pointers import POINTERS
from feedweir.backends.aws.table import DynamoTable
from feedweir.backends.embedded.database import Database
from feedweir.errors import CursorExpired, InvalidInput
from feedweir.model.event_log import Event
from feedweir.model.values import replace
from tests.support.aws import create_resources
from tests.support.faults import Fuse, Killed
from tests.support.meter import metered
from tests.support.standin import standing_in
from tests.support.world import FakeClock


def events(*owners):
    return [Event("NewEntry", {"tenant_id": owner}) for owner in owners]


def own(found):
    return [event for event in found if event.detail["tenant_id"] == "acme"]


@pytest.fixture
def work(monkeypatch):
    """Gets an item for each record that DynamoDB returns, and for each step that SQLite takes."""
    done, acquire, get, query = [], Database._acquire, DynamoTable.get, DynamoTable._query_items

    def counted_connection(database):
        connection = acquire(database)
        connection.set_progress_handler(lambda: done.append(1), 1)
        return connection

    def counted_query(*args):
        items = list(query(*args))
        done.extend(items)
        return iter(items)

    monkeypatch.setattr(Database, "_acquire", counted_connection)
    monkeypatch.setattr(DynamoTable, "get", lambda table, keys: done.extend(keys) or get(table, keys))
    monkeypatch.setattr(DynamoTable, "_query_items", counted_query)
    return done


def test_ten_times_the_others_events_cost_a_tenant_no_more(world, work):
    acme, costs = world.client.for_tenant("acme"), []
    for others in (2, 20):
        world.ctx.log.append(events("bolt"))
        start = world.ctx.log.head()
        for owner in (["bolt"] * others + ["acme"]) * 2 + ["bolt"] * others:
            world.ctx.log.append(events(owner, "bolt"))
        expected = own(world.client.events.read(start))
        acme.events.page(start)  # The first read makes SQLite's index.
        work.clear()
        assert list(acme.events.page(start).items) == list(acme.events.read(start)) == expected
        costs.append(len(work))
        assert len(expected) == 2
    assert 0 < costs[1] <= costs[0]


@pytest.mark.parametrize("tenant_id", [None, "acme"])
def test_a_longer_log_makes_its_last_events_cost_no_more(world, work, tenant_id):
    log, costs = world.ctx.log, []
    for others in (4, 20):
        for owner in (["acme"] + ["bolt"] * others) * 4:
            log.append(events(owner))
        log.read_back(None, 1, tenant_id)  # The first read makes SQLite's index.
        work.clear()
        assert len(log.read_back(None, 3, tenant_id)) == 3
        costs.append(len(work))
    assert 0 < costs[1] <= costs[0]


def test_a_quiet_tenant_that_follows_outlasts_a_trim(world, monkeypatch):
    log, sleep = world.ctx.log, world.clock.sleep
    log.append(events("acme"))
    log.append(events("bolt"))

    def meanwhile(seconds):
        sleep(10)
        assert log.trim(world.clock.now(), 100)
        log.append(events("bolt", "acme"))

    monkeypatch.setattr(world.clock, "sleep", meanwhile)
    followed = world.client.for_tenant("acme").events.follow()
    assert next(followed).cursor < next(followed).cursor == log.head()


@pytest.fixture
def table():
    with standing_in():
        yield DynamoTable(create_resources().table)


def filled(table):
    """Empty the table, and log six pages a second apart."""
    table.delete(list(table.scan()))
    clock = FakeClock()
    log = DynamoLog(table, clock)
    for _ in range(6):
        log.append(events("acme", "bolt"))
        clock.sleep(1)
    return log, clock


def copies(table):
    """The page of each line that a pointer holds."""
    return sorted(int(each.key.sort[-12:]) for each in table.query(POINTERS) for _ in each.data.get("lines", ()))


def deaths(table, act):
    """Yield a log after `act` has died at each of its steps in turn, with its clock and the events that it had."""
    for moment in count(1):
        log, clock = filled(table)
        before, fuse = log.read(None, 100), Fuse(moment)
        with suppress(Killed):
            act(DynamoLog(fuse.wrap(table), clock), clock)
        yield log, clock, before
        if fuse.moments < moment:
            assert moment > 5
            return


def test_a_death_between_the_writes_of_an_append_hides_no_event(table):
    for log, _, _ in deaths(table, lambda log, _: log.append(events("acme"))):
        for _ in range(2):
            assert log.read(None, 100, "acme") == own(log.read(None, 100)) == log.read_back(None, 100, "acme")[::-1]
            log.append(events(None))


def test_a_death_in_a_trim_hides_no_event_and_leaves_no_pointer(table):
    def trim(log, clock):
        return log.trim(clock.now() - timedelta(seconds=2), 100)

    for log, clock, before in deaths(table, trim):
        for start in (1, 3, 5, 7):
            with suppress(CursorExpired):
                assert log.read(before[start].cursor, 100, "acme") == own(before[start + 1 :])
        assert trim(log, clock)
        assert copies(table) == [5, 5, 6, 6]
        assert log.read(before[7].cursor, 100, "acme") == own(before[8:])
        for start in (1, 5, 6):
            with pytest.raises(CursorExpired):
                log.read(before[start].cursor, 100, "acme")


def test_a_death_in_an_erasure_leaves_no_pointer(table):
    def erase(log, _):
        log.erase(None, 100, lambda event: own([event]) and event.cursor > "000000000005")

    for log, clock, before in deaths(table, erase):
        erase(log, clock)
        log.append(events(None))
        assert copies(table) == [1, 1, 2, 2, 3, 3, 4, 4, 5, 6]
        assert log.read(None, 100, "acme") == own(before)[:4]


@pytest.mark.parametrize("removal", ["erase", "trim"])
def test_a_slow_append_cannot_put_back_what_was_removed(table, monkeypatch, removal):
    clock, put = FakeClock(), table.put

    def overtaken(records):
        if records[0].key.partition == POINTERS:
            monkeypatch.setattr(table, "put", put)
            clock.sleep(5)
            other = DynamoLog(table, clock)
            other.erase(None, 100, lambda _: True) if removal == "erase" else other.trim(clock.now(), 100)
        return put(records)

    monkeypatch.setattr(table, "put", overtaken)
    DynamoLog(table, clock).append(events("acme"))
    assert copies(table) == DynamoLog(table).read(None, 100, "acme") == []


def test_erasing_one_event_after_a_death_in_its_append_keeps_the_tenants_others(table):
    for log, _, _ in deaths(table, lambda log, _: log.append(events("acme", "acme"))):
        log.erase(None, 100, lambda event: event.cursor == "000000000007-000")
        log.append(events(None))
        assert log.read(None, 100, "acme") == own(log.read(None, 100))


@pytest.mark.parametrize("cursor", ["000000000002-002", "000000000007-000", "000000000000-000"])
def test_a_tenant_is_refused_a_cursor_that_the_log_never_gave(table, cursor):
    log, _ = filled(table)
    with pytest.raises(InvalidInput):
        log.read(cursor, 100, "acme")


def read_units(others, pages):
    """What a tenant's reads cost when each page also has `others` events of 1 KB, with and without a tenant."""
    random, costs = Random(0), []
    with metered(clock := FakeClock()) as meter:
        table = DynamoTable(create_resources().table)
        writer, reader = DynamoLog(table, clock), DynamoLog(table, clock)
        for mine, other in [(["acme"], "bolt"), ([], "bolt"), ([], None)] + [([], "bolt")] * pages + [(["acme"], None)]:
            noise = [{"tenant_id": other, "title": random.randbytes(450).hex()} for _ in range(others)]
            writer.append([*events(*mine), *(Event("NewEntry", detail) for detail in noise)])
        first, second = own(writer.read(None, 10_000))
        for after, expected in (None, [first, second]), (first.cursor, [second]), (second.cursor, []):
            with meter.reading() as reading:
                assert reader.read(after, 100, "acme") == expected
                assert reader.read(reader.head(), 100, "acme") == []
            costs.append(sum(units for (_, unit), units in reading.units.items() if unit == "reads"))
    return costs


def test_full_pages_of_other_events_cost_a_tenant_no_more_read_units():
    assert read_units(others=95, pages=8) == read_units(others=1, pages=0) == [10, 10, 10]


@pytest.mark.parametrize("has_empty_pointers", [False, True])
@pytest.mark.parametrize("earlier", [{1, 2, 3}, {3}, {6}])
def test_pages_of_an_earlier_release_are_read_through(table, earlier, has_empty_pointers):
    for number in range(1, 7):
        DynamoLog(table).append(events("bolt", "acme"))
        if number in earlier:
            *_, page = table.query("log")
            table.put([replace(page, data={name: page.data[name] for name in ("events", "at")})])
            *pointers, seal = (each for each in table.query(POINTERS) if each.key.sort.endswith(page.key.sort))
            table.delete([seal] if has_empty_pointers else [seal, *pointers])
            table.put([replace(pointer, data={}) for pointer in pointers if has_empty_pointers])
    log = DynamoLog(table)
    everything = log.read(None, 100)
    for start, cursor in enumerate([None, *(event.cursor for event in everything)]):
        assert own(log.read(cursor, 100, "acme")) == own(everything[start:])
        earlier_events = everything[: start - 1] if cursor else everything
        assert own(log.read_back(cursor, 100, "acme")) == own(earlier_events)[::-1]


def test_a_log_without_tenants_makes_no_call_for_pointers(table):
    fuse, clock = Fuse(), FakeClock()
    log = DynamoLog(fuse.wrap(table), clock)
    for _ in range(3):
        log.append(events(None))
    assert fuse.calls == ["query", "put", "put", "put"]
