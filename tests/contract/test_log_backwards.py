"""Reading the log backwards gives what reading it forwards does, in reverse."""

import pytest

from feedweir.errors import InvalidInput
from feedweir.model.time import from_epoch
from tests.contract.tenant_events import own

APPENDS = ["-", "ab", "b", "aba", "-", "ba"]  # What the `log` fixture starts with.


@pytest.fixture
def cursors(log):
    return [None, *(event.cursor for event in log.read(None, 100))]


def check_against_forwards(log, cursors, limit=100):
    newest_first = log.read(None, 100)[::-1]
    for before in cursors:
        earlier = [event for event in newest_first if before is None or event.cursor < before]
        assert log.read_back(before, limit) == earlier[:limit]
        assert log.read_back(before, limit, "a") == own(earlier, "a")[:limit]


def test_an_empty_log_has_nothing_to_go_back_through(backend):
    assert backend.log.read_back(None, 10) == backend.log.read_back(None, 10, "a") == []


@pytest.mark.parametrize("limit", [0, 2, 100])
def test_it_goes_back_from_any_cursor(log, cursors, limit):
    check_against_forwards(log, cursors, limit)


@pytest.mark.parametrize(("second", "left"), [(104, 3), (200, 0)])
def test_it_ends_where_the_log_was_trimmed(log, cursors, second, left):
    assert log.trim(from_epoch(second), 100)
    assert len(log.read_back(None, 100)) == left
    check_against_forwards(log, cursors)


def test_it_passes_over_erased_events(log, cursors):
    log.erase(None, 100, lambda event: event.cursor in (*cursors[4:9], cursors[-1]))
    assert len(log.read_back(None, 100)) == 4
    check_against_forwards(log, cursors, 2)


def test_what_is_not_a_cursor_is_refused(log):
    for text in ("", "nonsense", "9" + log.head()[1:]):
        for tenant_id in (None, "a"):
            with pytest.raises(InvalidInput, match="not a cursor"):
                log.read_back(text, 10, tenant_id)
