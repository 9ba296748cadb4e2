import threading
import time
from functools import partial
from types import SimpleNamespace

import pytest

from feedweir.backends.embedded import worker_pool


@pytest.fixture
def freed():
    return threading.Event()


@pytest.fixture
def pool(freed):
    pool = worker_pool.WorkerPool(freed)
    yield pool
    pool.shutdown()


def test_a_thread_is_kept_for_the_next_job(pool, freed):
    threads = []
    for _ in range(3):
        pool.add(lambda: threads.append(threading.current_thread()))
        pool.wake_threads()
        assert freed.wait(10)
        freed.clear()
    assert threads == [threads[0]] * 3


def test_slow_jobs_give_up_their_places_but_only_so_many(pool, monkeypatch):
    over = threading.Event()
    for _ in range(4):
        pool.add(partial(over.wait, 10))
    while pool.wake_threads():
        time.sleep(0.01)
    monkeypatch.setattr(worker_pool, "SLOW_JOB_SECONDS", 1000)
    assert pool.free_threads(4, spare=3) == 0
    monkeypatch.setattr(worker_pool, "SLOW_JOB_SECONDS", -1)
    assert [pool.free_threads(4, spare) for spare in (0, 3, 12)] == [0, 3, 4]
    over.set()


def test_quick_jobs_share_one_thread(pool, freed, monkeypatch):
    monkeypatch.setattr(worker_pool, "HELD_UP_SECONDS", 1000)
    monkeypatch.setattr(worker_pool, "LONGEST_WAIT_SECONDS", 1000)
    threads = []
    for _ in range(20):
        pool.add(lambda: threads.append(threading.current_thread()))
    while pool.wake_threads():
        time.sleep(0.001)
    assert freed.wait(10)
    assert threads == [threads[0]] * 20


def test_jobs_that_are_held_up_all_get_a_thread(pool):
    all_running = threading.Barrier(18, timeout=10)
    for _ in range(17):
        pool.add(partial(all_running.wait))
    while pool.wake_threads():
        time.sleep(0.01)
    assert pool.busy == 17
    all_running.wait()


@pytest.mark.parametrize(
    ("waited", "computed", "threads"),
    [(0.1, 0.1, 1), (0.1, 0.05, 2), (0.3, 0.3, 2)],
    ids=["computing", "waiting", "computing for long"],
)
def test_a_second_thread_is_woken_only_if_it_would_help(pool, monkeypatch, waited, computed, threads):
    clocks = SimpleNamespace(monotonic=lambda: 0, process_time=lambda: 0)
    monkeypatch.setattr(worker_pool, "time", clocks)
    began, may_end, ran_on = threading.Semaphore(0), threading.Event(), set()

    def job():
        ran_on.add(threading.current_thread())
        began.release()
        may_end.wait(10)

    pool.add(partial(job))
    pool.add(partial(job))
    pool.wake_threads()
    assert began.acquire(timeout=10)
    clocks.monotonic, clocks.process_time = lambda: waited, lambda: computed
    pool.wake_threads()
    second_began_meanwhile = began.acquire(timeout=10 if threads == 2 else 0.05)
    may_end.set()
    assert second_began_meanwhile or began.acquire(timeout=10)
    assert len(ran_on) == threads
