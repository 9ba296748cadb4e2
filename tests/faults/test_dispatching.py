"""Parked polls and several dispatchers in the fault simulation."""

from feedweir.store import jobs
from tests.faults.simulation.run import simulate
from tests.faults.simulation.spells import change_dispatchers, storm
from tests.faults.test_simulation import assert_is_caught


def test_the_promises_hold_while_the_dispatchers_change():
    plot = [storm, change_dispatchers, storm, change_dispatchers, storm]
    verdict = simulate(0, names=["feed.blog", "sitemap.articles", "tenant-pauses.blog"], plot=plot, rate=0.04)
    assert verdict.breaches == []
    assert verdict.faults.total() > 30
    assert verdict.reached["polls parked"] > 20


def test_passing_over_parked_polls_is_caught(monkeypatch):
    lookup = jobs.lookup_with_parked
    monkeypatch.setattr(jobs, "lookup_with_parked", lambda *of: (it for it in lookup(*of) if it.sort != jobs.PARKED))
    assert_is_caught("stranded", monkeypatch, "feed.blog")
