from itertools import islice

import pytest

from feedweir.model.time import DAY, HOUR
from feedweir.scheduling.habits import CELLS_A_DAY, CELLS_AN_HOUR
from feedweir.scheduling.recent import hazard_ratios, pack_times, unpack_times
from tests.scheduling.polling import MONDAY, Poller


@pytest.mark.parametrize("gap", [0, 1, 255, 256, 65_535, 65_536, 2**24 - 1, 2**24, 30 * 365 * DAY])
def test_times_come_back_to_the_second(gap):
    times = [MONDAY - gap - 7, MONDAY - 7, MONDAY]
    assert unpack_times(pack_times(times)) == times


@pytest.mark.parametrize(("gap", "most"), [(HOUR, 235), (7 * DAY, 255), (200 * DAY, 275)])
def test_the_memory_stays_small(gap, most):
    decision = Poller(policy="fixed", interval="5m").poll(range(MONDAY - 30 * gap, MONDAY, gap))
    assert most - 5 < len(decision.memory) <= most


def hourly_ratios(cells, here):
    return list(islice(hazard_ratios(cells, here), 0, 120 * CELLS_AN_HOUR, CELLS_AN_HOUR))


def test_a_daily_entry_is_unlikely_until_the_next_day():
    ratios = hourly_ratios(range(0, 21 * CELLS_A_DAY, CELLS_A_DAY), here=20 * CELLS_A_DAY + 2 * CELLS_AN_HOUR)
    assert max(ratios[:14]) < 0.2 and min(ratios[14:38]) > 2
    assert set(ratios[38:]) == {1}  # It has never been so late, so nothing is known.


@pytest.mark.parametrize("cells", [[], [100], range(0, 101, 5)], ids=["none", "one", "busy"])
def test_entries_that_show_no_rest_change_nothing(cells):
    assert hourly_ratios(cells, here=100) == pytest.approx([1] * 120)
