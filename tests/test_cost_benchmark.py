"""A small slice of `python -m tests.benchmarks.cost`, so that a change to the product cannot break it unnoticed."""

import pytest

from tests.benchmarks.cost import __main__ as report
from tests.benchmarks.cost import arrivals, assumptions, bill, workload
from tests.benchmarks.cost.publishers import publishing
from tests.benchmarks.cost.rig import open_rig

pytestmark = pytest.mark.slow

TEXTS = [["<p>An older article.</p>"], ["<p>A newer article, which says a little more.</p>"]]


def test_the_reference_workload_is_metered_and_priced(monkeypatch, capsys):
    """The workload raises if the polls, the events or what is pruned are not as it expects."""
    monkeypatch.setattr(workload, "_HOURS", 2)
    monkeypatch.setattr(report, "FLEETS", [1_000_000])
    with publishing(TEXTS, feeds=10) as publishers, open_rig() as rig:
        measured = workload.measure(rig, publishers, [])

    units = measured.polling[assumptions.BATCH]
    assert units["blob", "s3 puts"] == pytest.approx(0.1)  # Only a body that brings an entry is stored.
    assert units["bus", "events"] == pytest.approx(0.15)
    assert all(bill.dollars(parts) > 0 for parts in bill.by_line(units + measured.keeping).values())
    report.per_million(measured, with_units=True)
    report.per_month(measured)
    assert "Total with monitoring=basic" in capsys.readouterr().out


def test_batches_grow_with_the_fleet():
    tiny, small, large = map(arrivals.batch_at, (100, 10_000, 1_000_000))
    assert tiny == 1
    assert 4 < small < large == assumptions.BATCH
