import random

import pytest

from feedweir.model.documents import Hints
from feedweir.model.time import DAY, HOUR, MINUTE, from_epoch
from feedweir.scheduling.decide import PollObservation, decide, mean_gap
from feedweir.scheduling.pattern import weekly_pattern
from feedweir.settings import Settings
from tests.scheduling.polling import MONDAY, Poller, daily

POLICIES = ("forecast", "classic", "fixed")
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
every_policy = pytest.mark.parametrize("policy", POLICIES)


def test_fixed_gives_exactly_its_interval_whatever_is_seen():
    poller = Poller(policy="fixed", interval="17m")
    seen = [poller.poll(daily(0)), poller.poll(has_validators=False), poller.poll([None] * 20, turned_over=True)]
    assert {(each.wait, each.reason) for each in seen} == {(17 * MINUTE, "fixed: every 17m")}


@pytest.mark.parametrize("policy", ["forecast", "classic"])
def test_a_window_that_turned_over_shortens_the_wait(policy):
    def after(turned_over):
        poller = Poller(policy=policy, min_interval=1)
        poller.poll(daily(9 * HOUR, range(-3, 0)), window=3)
        return poller.poll([None] * 3, window=3, turned_over=turned_over)

    assert after(True).wait < 0.6 * after(False).wait
    assert "turned over" in after(True).reason


@pytest.mark.parametrize(("interval", "wait", "name"), [("1m", 300, "min_interval"), ("3d", DAY, "max_interval")])
def test_the_reason_names_the_bound_that_decided(interval, wait, name):
    decision = Poller(policy="fixed", interval=interval).poll()
    assert decision.wait == wait and name in decision.reason


@every_policy
@pytest.mark.parametrize(("seen", "name"), [({"hints": Hints(300)}, "ttl"), ({"fresh_for": 5 * HOUR}, "Cache-Control")])
def test_no_poll_comes_before_the_ttl_or_the_cache_lifetime(policy, seen, name):
    decision = Poller(policy=policy).poll(**seen)
    assert 5 * HOUR <= decision.wait < 5 * HOUR + 10 * MINUTE
    assert name in decision.reason


@every_policy
@pytest.mark.parametrize("seen", [{"hints": Hints(10**12)}, {"fresh_for": 10**12}])
def test_an_absurd_hint_is_capped_at_a_day_and_by_max_interval(policy, seen):
    assert DAY <= Poller(policy=policy, max_interval="30d").poll(**seen).wait < DAY + 10 * MINUTE
    assert Poller(policy=policy, max_interval="2h").poll(**seen).wait == 2 * HOUR


def test_hints_outlast_a_304_but_not_a_document_without_them():
    poller = Poller(policy="fixed")
    poller.poll(window=1, hints=Hints(ttl_minutes=180))
    assert [poller.poll().wait, poller.poll(window=1).wait] == [3 * HOUR, HOUR]


@every_policy
def test_skipped_hours_and_days_get_no_polls(policy):
    hints = Hints(skip_hours=(24, 1, 2, 3, 13), skip_days=("Saturday", "Sunday"))
    polls, _ = Poller(policy=policy, max_interval="4d").follow(daily(2 * HOUR), days=15, hints=hints)
    assert not {from_epoch(time).hour for time in polls} & {0, 1, 2, 3, 13}
    assert {from_epoch(time).weekday() for time in polls} == {0, 1, 2, 3, 4}


def test_a_skip_longer_than_max_interval_is_polled_just_before_and_then_at_max_interval():
    poller = Poller(policy="fixed", interval="6h", now=MONDAY + 4 * DAY + 20 * HOUR)
    first = poller.poll(window=1, hints=Hints(skip_days=("Saturday", "Sunday")))
    assert 4 * HOUR - 3 * MINUTE < first.wait < 4 * HOUR and "skipDays" in first.reason
    assert poller.poll().wait == DAY


@every_policy
@pytest.mark.parametrize(
    "hints",
    [Hints(skip_hours=tuple(range(24))), Hints(skip_days=DAYS), Hints(update_period_sec=DAY), Hints(-5, (99,), ("x",))],
)
def test_hints_that_promise_nothing_are_ignored(policy, hints):
    assert Poller(policy=policy).poll(hints=hints) == Poller(policy=policy).poll()


@pytest.mark.parametrize(
    "memory", [b"", b"\x01", b"\x02" * 200, b"\x04" * 208, b"\x02" * 120, b"\x01" * 201, b"\x03" * 120, b"\x03" * 209]
)
def test_unreadable_memory_is_a_fresh_start(memory):
    rest = (PollObservation(), Settings(), from_epoch(MONDAY))
    assert decide("feed", memory, *rest) == decide("feed", None, *rest)
    assert weekly_pattern(memory) is None and mean_gap(memory) is None


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_any_sequence_of_polls_keeps_to_the_bounds(seed):
    rng = random.Random(seed)
    spans = (1, 2, 45, 299, 300, HOUR, DAY, 9 * DAY, 365 * DAY)
    poller = Poller(f"feed{seed}")
    for _ in range(80):
        least, most = sorted(rng.choices(spans, k=2))
        poller.settings = Poller(
            policy=rng.choice(POLICIES),
            interval=rng.choice(spans),
            min_interval=least,
            max_interval=most,
            patience=rng.choice((0.05, 1, 50)),
        ).settings
        reach = rng.choice((*spans, 40 * 365 * DAY))
        count = rng.choices((0, 1, 30, 10_000), (50, 30, 19, 1))[0]
        fresh_for = rng.choice((None, -1, 0, *spans))
        decision = poller.poll(
            [rng.choice((None, poller.now + rng.randint(-reach, reach))) for _ in range(count)],
            after=rng.choice((0, 1, -30, 400, HOUR, DAY, 50 * DAY)),
            window=rng.choice((None, 0, 1, 20, 100_000)),
            turned_over=rng.random() < 0.2,
            has_validators=rng.random() < 0.5,
            hints=Hints(
                rng.choice((None, 1, 60, 10**9)),
                tuple(rng.sample(range(24), rng.choice((0, 5, 23)))),
                tuple(rng.sample(DAYS, rng.choice((0, 2, 6)))),
            ),
            fresh_for=fresh_for,
        )
        assert max(least, min(fresh_for or 0, DAY, most)) <= decision.wait <= most
        assert type(decision.wait) is int and 0 <= decision.chance <= 1
        assert len(decision.memory) <= 275 and decision.memory[0] == 3
        assert decision.reason.isascii() and 0 < len(decision.reason) <= 90
