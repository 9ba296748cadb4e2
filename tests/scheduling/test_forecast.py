import math
import random
from statistics import mean

import pytest

from feedweir.model.time import DAY, HOUR, MINUTE
from feedweir.scheduling.decide import mean_gap
from feedweir.scheduling.memory import Memory
from feedweir.scheduling.pattern import weekly_pattern
from tests.scheduling.polling import MONDAY, Poller, daily

LIES = {
    "missing": lambda published, now: None,
    "restamped": lambda published, now: now,
    "future": lambda published, now: published + 400 * DAY,
    "zone ahead": lambda published, now: published + 8 * HOUR,
    "zone behind": lambda published, now: published - 8 * HOUR,
    "date only": lambda published, now: published - published % DAY,
    "years old": lambda published, now: published - 1000 * DAY - 5 * HOUR,
}


def at_random(a_day, days=60):
    rng = random.Random(1)
    return sorted(MONDAY + rng.randrange(-20 * DAY, days * DAY) for _ in range(a_day * (days + 20)))


def by_hour(memory):
    return [sum(hour) for hour in zip(*weekly_pattern(memory), strict=True)]


def test_the_first_document_is_enough_to_catch_a_daily_entry_within_minutes():
    polls, delays = Poller().follow(daily(9 * HOUR), days=10)
    assert len(delays) == 10 and max(delays) <= 3 * MINUTE
    assert len(polls) < 10 * 20


def test_two_exact_times_of_day_are_not_mixed_up():
    def near(minute):
        poller = Poller(policy="fixed", interval="5m", now=MONDAY + 9 * HOUR + (minute - 4) * MINUTE)
        return poller.poll(daily(9 * HOUR, range(-10, 0)) + daily(17 * HOUR + 30 * MINUTE, range(-10, 0))).chance

    assert near(0) > 5 * near(30)


def chance_in_five_minutes(published, at):
    """The chance of news in the five minutes around a time of Monday."""
    poller = Poller(policy="fixed", interval="5m", now=MONDAY + at - 4 * MINUTE)
    return poller.poll([time for time in published if time < MONDAY]).chance


def test_the_hours_whose_entries_come_on_the_hour_are_told_from_the_others():
    rng = random.Random(1)
    scheduled = daily(6 * HOUR, range(-60, -30))  # too long ago to be among the newest entries
    written = [time + rng.randrange(2 * MINUTE, 55 * MINUTE) for time in daily(15 * HOUR, range(-30, 0))]
    published = scheduled + written
    assert chance_in_five_minutes(published, 6 * HOUR) > 5 * chance_in_five_minutes(published, 15 * HOUR)
    assert chance_in_five_minutes(published, 6 * HOUR) > 50 * chance_in_five_minutes(published, 6 * HOUR + 20 * MINUTE)


def test_a_few_entries_show_a_favourite_minute():
    published = [MONDAY - day * (DAY + 5 * HOUR) + 20 * MINUTE for day in range(1, 6)]
    assert chance_in_five_minutes(published, 12 * HOUR + 20 * MINUTE) > 3 * chance_in_five_minutes(published, 12 * HOUR)


def test_a_few_entries_speak_for_the_hours_around_their_own():
    published = [MONDAY - day * DAY + 12 * HOUR + day * 5 * MINUTE for day in range(1, 11)]
    own, next_but_one, far = (chance_in_five_minutes(published, hour * HOUR + 55 * MINUTE) for hour in (12, 14, 20))
    assert own > next_but_one > 3 * far


def polls_after_the_last(published, hours):
    poller = Poller(now=published[-1] + MINUTE)
    poller.poll(published, window=20)
    return polls_a_day(poller, days=hours / 24) * hours / 24


def test_a_publisher_that_rests_after_an_entry_is_left_alone_and_one_that_goes_on_is_watched():
    evenly = [MONDAY - n * (2 * DAY + 7 * HOUR + 11 * MINUTE) for n in range(20, -1, -1)]
    in_threes = [time + later * (3 * HOUR + 7 * MINUTE) for time in evenly[::3] for later in range(3)]
    assert polls_after_the_last(in_threes, 16) > 1.5 * polls_after_the_last(evenly, 16)


def test_a_changed_habit_is_learned():
    _, delays = Poller().follow(daily(9 * HOUR, range(-20, 0)) + daily(17 * HOUR + 30 * MINUTE, range(30)), days=30)
    assert max(delays[-10:]) <= 3 * MINUTE


def test_entries_that_appear_some_minutes_after_their_date_are_still_caught_soon():
    _, delays = Poller().follow(daily(9 * HOUR + 4 * MINUTE), 40, stated=lambda published, now: published - 4 * MINUTE)
    assert max(delays[-10:]) <= 10 * MINUTE


def test_a_lag_that_varies_is_learned_from_the_polls_that_came_too_soon():
    rng = random.Random(1)
    published = [time + rng.randrange(20 * MINUTE) for time in daily(9 * HOUR)]
    poller = Poller()
    _, delays = poller.follow(published, 60, stated=lambda published, now: published - published % HOUR)
    assert 12 * MINUTE < Memory.unpack(poller.memory).lag < 25 * MINUTE
    assert mean(delays[-30:]) < 7 * MINUTE


def test_one_late_entry_is_forgotten():
    published = [time + 20 * MINUTE * (time // DAY == MONDAY // DAY) for time in daily(9 * HOUR)]
    _, delays = Poller().follow(published, 60, stated=lambda published, now: published - published % HOUR)
    assert max(delays[1:]) <= 13 * MINUTE and max(delays[-10:]) <= 3 * MINUTE


def test_a_feed_with_no_habits_yet_is_polled_just_after_the_hour():
    polls, _ = Poller(now=MONDAY + 17 * MINUTE).follow([], days=1)
    assert mean(MINUTE <= time % HOUR <= 3 * MINUTE for time in polls) > 0.5  # by chance, 1 in 12


def test_feeds_with_one_habit_are_spread_over_two_minutes_each_keeping_its_place():
    delays = [set(Poller(f"feed{n}").follow(daily(9 * HOUR), days=3)[1]) for n in range(30)]
    assert all(len(each) == 1 for each in delays)
    offsets = {each.pop() - MINUTE for each in delays}
    assert len(offsets) > 20 and 0 <= min(offsets) < 30 and 90 < max(offsets) <= 120


def test_twice_the_patience_halves_the_polls_and_costs_freshness():
    eager, quick = Poller().follow(at_random(4), days=15)
    patient, slow = Poller(patience=2).follow(at_random(4), days=15)
    assert len(eager) / len(patient) == pytest.approx(2, rel=0.2)
    assert mean(slow) > mean(quick)


def test_a_server_without_validators_is_polled_less():
    poller = Poller()
    gentle, _ = poller.follow(at_random(4), days=10, has_validators=False)
    assert len(gentle) < 0.8 * len(Poller().follow(at_random(4), days=10)[0])
    assert "no validators" in poller.last.reason


def silent_for(days, published, **settings):
    """A poller that has watched a feed publish nothing for so many days."""
    poller = Poller(**settings)
    poller.poll([time for time in published if time < MONDAY][-20:], window=20)
    while poller.now < MONDAY + days * DAY:
        poller.poll(after=10 * DAY)
    return poller


def polls_a_day(poller, days=10):
    end, polls = poller.now + days * DAY, 0
    while poller.now < end:
        poller.poll()
        polls += 1
    return polls / days


@pytest.mark.parametrize(
    "published", [daily(9 * HOUR), at_random(1), at_random(100), []], ids=["daily", "random", "busy", "always empty"]
)
def test_a_feed_dead_for_two_years_costs_a_poll_or_two_a_day_and_wakes_with_an_entry(published):
    poller = silent_for(730, published)
    assert 1 <= polls_a_day(poller) <= 2
    assert "silent for 74" in poller.last.reason
    poller.poll([poller.now + HOUR])
    assert polls_a_day(poller, days=2) > 4


def test_the_wait_grows_gently_with_silence():
    season, half_a_year, year = (polls_a_day(silent_for(days, at_random(1))) for days in (90, 190, 360))
    assert season > 10 and season > half_a_year > year > 3


@pytest.mark.parametrize("most", [6 * HOUR, 7 * DAY])
def test_a_feed_dead_for_long_enough_waits_max_interval(most):
    assert silent_for(7 * 365, [], max_interval=most).last.wait == most


def test_a_feed_abandoned_years_ago_starts_at_max_interval():
    assert Poller().poll(daily(9 * HOUR, range(-900, -880)), window=20).wait == DAY


@pytest.mark.parametrize("dates", [[], [None] * 50, [MONDAY - 600] * 50, [MONDAY + DAY] * 50, [0] * 50])
def test_a_first_document_with_no_usable_date_starts_at_about_an_hour(dates):
    decision = Poller().poll(dates, window=len(dates))
    assert 30 * MINUTE <= decision.wait <= 90 * MINUTE
    assert weekly_pattern(decision.memory) is None and mean_gap(decision.memory) is None


@pytest.mark.slow
@pytest.mark.parametrize("lie", LIES)
def test_first_seen_times_stand_in_for_dates_that_lie(lie):
    poller = Poller()
    _, delays = poller.follow(daily(14 * HOUR + 20 * MINUTE, range(60)), days=60, stated=LIES[lie])
    hours = by_hour(poller.memory)
    assert hours.index(max(hours)) == 14
    assert mean(delays[-20:]) < 20 * MINUTE


@pytest.mark.parametrize("lie", ["missing", "restamped", "future", "date only"])
def test_our_own_poll_times_are_not_learned_as_a_habit(lie):
    poller = Poller(policy="fixed", interval="12h", now=MONDAY + 3 * HOUR)
    poller.follow(at_random(8), days=40, stated=LIES[lie])
    hours = by_hour(poller.memory)
    assert max(hours) < 1.3 * min(hours)


def test_dates_without_a_time_seed_the_weekday_but_not_midnight():
    memory = Poller().poll(daily(0, range(-138, 0, 7)), window=20).memory
    days, hours = [sum(day) for day in weekly_pattern(memory)], by_hour(memory)
    assert days.index(max(days)) == 2
    assert max(hours) < 1.1 * min(hours)


def test_a_republished_archive_does_not_make_a_feed_look_busy():
    poller = Poller()
    poller.follow(daily(9 * HOUR), days=5)
    poller.poll(daily(0, range(-3000, -1000)), window=2020)
    assert sum(by_hour(poller.memory)) < 14


def test_the_weekly_pattern_starts_on_monday_and_counts_entries():
    poller = Poller()
    poller.follow([MONDAY + day * DAY + 9 * HOUR + 600 for day in range(-28, 42) if day % 7 < 5], days=40)
    pattern = weekly_pattern(poller.memory)
    assert [len(day) for day in pattern] == [24] * 7
    assert all(day.index(max(day)) == 9 for day in pattern)
    assert min(day[9] for day in pattern[:5]) > 2 * max(day[9] for day in pattern[5:])
    assert sum(map(sum, pattern)) == pytest.approx(5, rel=0.25)


def test_the_chance_of_news_is_high_only_across_the_usual_time():
    def chance(hour):
        poller = Poller(policy="fixed", interval="1h", now=MONDAY + hour * HOUR)
        return poller.poll(daily(9 * HOUR + 600, range(-20, 0))).chance

    assert 0.3 < chance(9) < 1 - math.exp(-1.2)
    assert chance(3) < 0.03


def test_a_small_window_is_polled_before_it_fills():
    dates = range(MONDAY - 2 * DAY, MONDAY, 30 * MINUTE)
    small, large = (Poller(patience=20).poll(dates, window=window) for window in (4, 100))
    assert small.wait < 2 * HOUR < large.wait and "window" in small.reason


def test_the_window_is_remembered_through_a_304():
    poller = Poller(patience=20)
    poller.poll(range(MONDAY - 2 * DAY, MONDAY, 30 * MINUTE), window=4)
    assert poller.poll(after=10).wait < 2 * HOUR


def test_a_torrent_is_polled_faster_than_five_minutes_if_min_interval_allows():
    _, delays = Poller(min_interval=1).follow(range(MONDAY - HOUR, MONDAY + DAY, 7), days=0.1)
    assert max(delays) < 5 * MINUTE
    assert max(delays[-500:]) < 20 * 7  # once an hour has been watched, none leaves the window unseen


def test_a_poll_by_hand_just_before_the_usual_time_does_not_lose_it():
    poller = Poller(min_interval=1, now=MONDAY + 9 * HOUR - 20)
    assert 20 < poller.poll(daily(9 * HOUR, range(-20, 0)), window=20).wait <= 200


def test_habits_are_learned_under_another_policy():
    poller = Poller(policy="fixed", interval="3h", now=MONDAY + HOUR)
    poller.follow(daily(9 * HOUR, range(20)), days=20)
    poller.settings = Poller().settings
    poller.poll()
    while poller.now < MONDAY + 20 * DAY + 9 * HOUR:
        poller.poll()
    assert poller.now - (MONDAY + 20 * DAY + 9 * HOUR) <= 3 * MINUTE
