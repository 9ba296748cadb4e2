from itertools import pairwise
from statistics import mean

import pytest

from feedweir.model.documents import Hints
from feedweir.model.time import DAY, HOUR, MINUTE
from feedweir.scheduling.decide import Decision, mean_gap
from feedweir.scheduling.forecast import Forecast
from feedweir.scheduling.memory import Memory
from feedweir.scheduling.pattern import weekly_pattern
from tests.scheduling.polling import MONDAY, Poller, daily

WEEKLY = [MONDAY - week * (7 * DAY + 5 * HOUR + 7 * MINUTE) for week in range(20, 0, -1)]
# The memory that the first format held after five days of a feed with an entry at 09:00 each day.
VERSION_1 = bytes.fromhex(
    "0168230a10684365354139d56c001447a8c00000015180000000000000000000000000000000000000000000000000000320"
    "0000000000000000000000000000000000000000000000000000000000600080008000800080006000600320000000000000"
    "00000000000000000000000000000000682850106829a190682af310682c4490682d9610682ee7906830391068318a906832"
    "dc1068342d9068357f106836d0906838221068397390683ac510683c1690683d6810683eb99068400b1068415c906842ae10"
)
# The second format's, of such a feed whose entries appeared four minutes late.
VERSION_2 = bytes.fromhex(
    "0268230a106843747141393c48001447a8c00000015180000000000000000000000000000000000000000000000000000320"
    "0000000000000000000000000000000000000000000000000000000000600080008000800080006000600320000000000000"
    "0000000000000000000000000000000000a803c6786842bda1003c009c011421ba25703b57682850106829a190682af31068"
    "2c4490682d9610682ee7906830391068318a906832dc1068342d9068357f106836d0906838221068397390683ac510683c16"
    "90683d6810683eb99068400b1068415c906842ae10"
)
BUSY = range(MONDAY - 5 * DAY, MONDAY, 7 * MINUTE)


@pytest.fixture
def forecasts(monkeypatch):
    made, make = [], Forecast.of
    monkeypatch.setattr(Forecast, "of", lambda memory: made.append(memory.polled) or make(memory))
    return made


@pytest.mark.parametrize(
    "settings", [{}, {"max_interval": "1h"}, {"min_interval": "2h"}, {"min_interval": 1}, {"policy": "fixed"}], ids=str
)
@pytest.mark.parametrize("late", [0, 40])
def test_few_of_the_polls_that_learn_nothing_make_a_forecast(forecasts, settings, late):
    poller = Poller(**settings)
    poller.poll(WEEKLY, window=20)
    for _ in range(100):
        poller.poll(after=poller.last.wait + late)
    assert 0 < len(forecasts) <= 20


def test_a_new_entry_makes_a_new_forecast(forecasts):
    poller = Poller()
    poller.poll(WEEKLY, window=20)
    poller.poll()
    poller.poll([poller.now + MINUTE])
    assert forecasts == [MONDAY, poller.now]


def test_a_busy_feed_keeps_its_timetable_through_its_usual_entries(forecasts):
    poller = Poller()
    poller.poll(BUSY, window=100)
    for _ in range(100):
        poller.poll([poller.now + MINUTE])
    assert 10 <= len(forecasts) <= 50


@pytest.mark.parametrize("seconds", [range(60, 90), [-10 * MINUTE]], ids=["many entries", "a longer lag"])
def test_a_busy_feed_drops_its_timetable_for_a_surprise(forecasts, seconds):
    poller = Poller()
    poller.poll(BUSY, window=100)
    poller.poll([MONDAY + second for second in seconds])
    assert forecasts == [MONDAY, poller.now]


def test_no_stop_of_a_timetable_lets_a_small_window_fill():
    poller = Poller(patience=3)
    poller.poll(BUSY, window=6)
    assert max(poller.poll([poller.now + MINUTE]).wait for _ in range(30)) < 6 * 7 * MINUTE


def test_a_poll_by_hand_leaves_the_next_poll_where_it_was():
    poller = Poller()
    first = poller.poll(WEEKLY, window=20)
    by_hand = poller.poll(after=first.wait // 2)
    assert poller.now + by_hand.wait == MONDAY + first.wait
    assert by_hand.chance < first.chance


@pytest.mark.parametrize("old", [{"patience": 8}, {"min_interval": "9h"}, {"policy": "fixed"}], ids=str)
def test_changed_settings_drop_the_timetable(old):
    poller = Poller(**old, interval="9h")
    poller.poll(WEEKLY, window=20)
    poller.settings = Poller().settings
    assert poller.poll(after=0).wait == Poller().poll(WEEKLY, window=20).wait


def test_a_clock_that_is_put_back_drops_the_timetable():
    poller = Poller()
    poller.poll(WEEKLY, window=20)
    assert poller.poll(after=-2 * DAY).wait < 6 * HOUR


def test_a_ttl_that_outranks_the_forecast_sets_the_pace():
    polls, _ = Poller(patience=0.3).follow(WEEKLY, days=5, hints=Hints(ttl_minutes=100))
    assert 100 * MINUTE <= mean(b - a for a, b in pairwise(polls)) < 110 * MINUTE


def test_a_max_interval_that_outranks_the_forecast_adds_no_needless_polls():
    polls, _ = Poller(patience=3, max_interval="1h").follow(WEEKLY, days=5)
    assert 55 * MINUTE < mean(b - a for a, b in pairwise(polls)) <= HOUR


def test_the_chance_of_news_from_a_timetable_is_the_forecasts():
    poller = Poller(policy="fixed", interval="1h")
    poller.poll(daily(9 * HOUR + 600, range(-20, 0)))
    chances = [poller.poll().chance for _ in range(12)]
    assert chances[8] > 0.3 and max(chances[:7] + chances[10:]) < 0.03


def test_the_memory_of_the_first_format_keeps_what_it_had_learned():
    assert mean_gap(VERSION_1) == DAY
    assert sum(map(sum, weekly_pattern(VERSION_1))) == pytest.approx(7.314, abs=0.001)
    assert [round(hour, 3) for hour in weekly_pattern(VERSION_1)[0][7:11]] == [0.001, 0.016, 0.854, 0.016]
    memory = Memory.unpack(VERSION_1)
    assert len(memory.recent) == 21 and Memory.unpack(memory.pack()) == memory


def test_the_memory_of_the_second_format_keeps_its_lag_and_its_timetable():
    memory = Memory.unpack(VERSION_2)
    assert (memory.lag, memory.timetable.stops) == (168, (60, 156, 276))
    assert memory.recent == daily(9 * HOUR, range(-16, 5)) and Memory.unpack(memory.pack()) == memory
    assert sum(map(sum, weekly_pattern(VERSION_2))) == pytest.approx(7.287, abs=0.001)


@pytest.mark.parametrize("stored", [VERSION_1, VERSION_2], ids=["first", "second"])
def test_an_earlier_format_goes_on_catching_entries_on_the_hour(stored):
    poller = Poller(now=MONDAY + 5 * DAY + 8 * HOUR + 30 * MINUTE)
    poller.last = Decision(wait=0, reason="", memory=stored, chance=0)
    assert 30 * MINUTE < poller.poll().wait <= 38 * MINUTE
