"""Reading one tenant's events gives what filtering the whole log would."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from feedweir.errors import CursorExpired, InvalidInput
from feedweir.model.time import from_epoch
from tests.contract.tenant_events import events, own

APPENDS = ["ab", "b", "-", "aba", "b", "b", "a", "b", "ba"]  # What the `log` fixture starts with.


def outcome(read):
    try:
        return read()
    except CursorExpired as error:
        return error.resume_after


def test_an_empty_log_has_nothing_for_a_tenant(backend):
    assert backend.log.read(None, 10, "a") == []


def test_a_tenant_resumes_after_any_cursor(log):
    everything = log.read(None, 100)
    for start, cursor in enumerate([None, *(event.cursor for event in everything)]):
        for limit in (0, 2, 100):
            assert log.read(cursor, limit, "a") == own(everything[start:], "a")[:limit]
    assert log.read(None, 10, "nobody\ud800") == []


def test_a_tenant_is_refused_what_is_not_a_cursor(log):
    for text in ("nonsense", "9" + log.head()[1:]):
        with pytest.raises(InvalidInput, match="not a cursor"):
            log.read(text, 10, "a")


@pytest.mark.parametrize("second", [104, 200])
def test_a_tenants_cursors_expire_as_everyones_do(log, second):
    cursors = [None, *(event.cursor for event in log.read(None, 100))]
    assert log.trim(from_epoch(second), 100)
    log.append(events("a"))
    for cursor in cursors:
        expected = outcome(lambda cursor=cursor: own(log.read(cursor, 100), "a"))
        assert outcome(lambda cursor=cursor: log.read(cursor, 100, "a")) == expected


def test_an_erasure_takes_only_the_chosen_events_from_their_tenant(log):
    before = log.read(None, 100)
    erased = own(before, "a")[:2]
    log.erase(None, 100, lambda event: event in erased)
    assert log.read(None, 100, "a") == own(before, "a")[2:]
    assert log.read(None, 100, "b") == own(before, "b")


def test_a_tenant_misses_nothing_under_competing_writers(backend):
    def write(owners):
        log = backend.another_log()
        for _ in range(4):
            log.append(events(owners))

    followed = []

    def follow():
        followed.extend(backend.log.read(followed[-1].cursor if followed else None, 100, "a"))

    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(write, owners) for owners in ("ab", "-", "ca")]
        while not all(writer.done() for writer in writers):
            follow()
    follow()
    assert len(followed) == 8
    assert followed == own(backend.log.read(None, 100), "a")
