import threading
import time
from functools import partial

import pytest

from feedweir.backends.embedded import worker_pool


@pytest.fixture
def freed():
    return threading.Event()


@pytest.fixture
def team(freed):
    team = worker_pool.WorkerPool(freed)
    yield team
    team.shutdown()


def test_a_thread_is_kept_for_the_next_job(team, freed):
    threads = []
    for _ in range(3):
        team.add(lambda: threads.append(threading.current_thread()))
        team.wake_threads()
        assert freed.wait(10)
        freed.clear()
    assert threads == [threads[0]] * 3


def test_slow_jobs_give_up_their_places_but_only_so_many(team, monkeypatch):
    over = threading.Event()
    for _ in range(4):
        team.add(partial(over.wait, 10))
    while team.wake_threads():
        time.sleep(0.01)
    monkeypatch.setattr(worker_pool, "SLOW_JOB_SECONDS", 1000)
    assert team.free_threads(4, spare=3) == 0
    monkeypatch.setattr(worker_pool, "SLOW_JOB_SECONDS", -1)
    assert [team.free_threads(4, spare) for spare in (0, 3, 12)] == [0, 3, 4]
    over.set()


def test_quick_jobs_share_one_thread(team, freed, monkeypatch):
    monkeypatch.setattr(worker_pool, "HELD_UP_SECONDS", 1000)
    threads = []
    for _ in range(20):
        team.add(lambda: threads.append(threading.current_thread()))
    while team.wake_threads():
        time.sleep(0.001)
    assert freed.wait(10)
    assert threads == [threads[0]] * 20


def test_jobs_that_are_held_up_all_get_a_thread(team):
    all_running = threading.Barrier(18, timeout=10)
    for _ in range(17):
        team.add(partial(all_running.wait))
    while team.wake_threads():
        time.sleep(0.01)
    assert team.busy == 17
    all_running.wait()
