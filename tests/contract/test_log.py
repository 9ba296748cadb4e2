from concurrent.futures import ThreadPoolExecutor

import pytest

from feedweir.errors import CursorExpired, InvalidInput
from feedweir.model.event_log import Event
from feedweir.model.time import from_epoch
from feedweir.ports import Clock


def events(numbers, **extra):
    return [Event("NewEntry", {"n": n, **extra}) for n in numbers]


def numbers(found):
    return [event.detail["n"] for event in found]


def test_an_empty_log_has_no_head(log):
    log.append([])
    assert log.head() is None
    assert log.read(None, 10) == []


def test_an_event_comes_back_with_its_cursor(log):
    detail = {"title": "新闻", "tags": ["a"], "score": 0.5, "author": None}
    log.append([Event("FeedFailing", detail)])
    assert log.read(None, 10) == [Event("FeedFailing", detail, log.head())]


def test_reading_resumes_after_any_cursor_with_any_limit(log):
    for batch in ([0, 1, 2], [3], [4], [5, 6]):
        log.append(events(batch))
    everything = log.read(None, 100)
    assert numbers(everything) == list(range(7))
    assert log.head() == everything[-1].cursor
    for start, cursor in enumerate([None, *(event.cursor for event in everything)]):
        for limit in (0, 1, 2, 100):
            assert log.read(cursor, limit) == everything[start : start + limit]


def test_a_follower_at_the_head_sees_what_another_process_appends(backend, log):
    log.append(events([0]))
    head = log.head()
    assert log.read(head, 10) == log.read(head, 10) == []
    backend.another_log().append(events([1]))
    log.append(events([2]))
    assert numbers(log.read(head, 10)) == [1, 2]


@pytest.mark.parametrize(("count", "size"), [(12, 90_000), (2, 250_000), (2500, 0)])
def test_an_append_may_be_larger_than_a_record(log, count, size):
    log.append(events(range(count), text="x" * size))
    found = log.read(None, count + 1)
    assert numbers(found) == list(range(count))
    assert log.read(found[-2].cursor, 5) == found[-1:]


@pytest.mark.parametrize("text", ["", "nonsense", "-1", "1.5", "9" * 40, "٠" * 12])
def test_what_is_not_a_cursor_is_refused(log, text):
    log.append(events([0]))
    with pytest.raises(InvalidInput, match="not a cursor"):
        log.read(text, 10)


def test_a_cursor_beyond_the_head_is_refused(log):
    log.append(events([0]))
    for beyond in ("9" + log.head()[1:], log.head()[:-1] + "9"):
        with pytest.raises(InvalidInput, match="not a cursor"):
            log.read(beyond, 10)


def test_a_follower_misses_nothing_under_competing_writers(backend, log):
    def write(first):
        own = backend.another_log()
        for n in range(first, first + 10, 2):
            own.append(events([n, n + 1]))

    followed = []

    def follow():
        followed.extend(log.read(followed[-1].cursor if followed else None, 100))

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, first) for first in (0, 10, 20, 30)]
        while not all(writer.done() for writer in writers):
            follow()
    follow()
    assert sorted(numbers(followed), key=lambda n: n // 10) == list(range(40))
    assert followed == log.read(None, 100)


@pytest.fixture
def cursors(log, monkeypatch):
    """Of six events, logged at the seconds 100 to 105."""
    for n in range(6):
        with monkeypatch.context() as patch:
            patch.setattr(Clock, "time", lambda _, n=n: 100.0 + n)
            log.append(events([n]))
    return [event.cursor for event in log.read(None, 10)]


def test_an_empty_log_has_nothing_before_and_nothing_to_trim(log):
    assert log.last_before(from_epoch(200)) is None
    assert log.trim(from_epoch(200), 10)


def test_last_before_leaves_out_the_moment_itself(log, cursors):
    assert [log.last_before(from_epoch(second)) for second in range(100, 108)] == [None, *cursors, cursors[-1]]


def test_a_trim_expires_the_cursors_whose_next_event_is_gone(log, cursors):
    for _ in range(2):
        assert log.trim(from_epoch(103), 10)
        assert numbers(log.read(None, 10)) == numbers(log.read(cursors[2], 10)) == [3, 4, 5]
        assert log.last_before(from_epoch(105)) == cursors[4]
        for cursor in cursors[:2]:
            with pytest.raises(CursorExpired) as raised:
                log.read(cursor, 10)
            assert raised.value.resume_after == cursors[2]


def test_a_trim_goes_in_steps_that_leave_no_hole_and_keep_the_head(backend, log, cursors):
    steps = [(log.trim(from_epoch(200), 2), numbers(log.read(None, 10))) for _ in range(3)]
    assert steps == [(False, [2, 3, 4, 5]), (False, [4, 5]), (True, [])]
    assert log.head() == cursors[-1]
    backend.another_log().append(events([6]))
    assert numbers(log.read(cursors[-1], 10)) == [6]
