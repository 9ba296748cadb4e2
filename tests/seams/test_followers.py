"""A new reader of the log is one module, `toy_follower`, and one line."""

from contextlib import ExitStack

import pytest

from feedweir.jobs import followers
from feedweir.model.jobs import Job, Lane
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.retention.prune import trim
from feedweir.seams import FollowerKind, Lazy, Recurring, Registry
from feedweir_infra.bundling.contents import registered_modules
from tests.seams.toy_follower import Titles
from tests.support.faults import Fuse, Killed
from tests.support.feeds import rss

LINE = FollowerKind("titles", Lane.MEDIA, follower=Lazy("tests.seams.toy_follower:Titles"))
JOB = Job("titles", "log")


def publish(world, site, *numbers):
    url = site.serve(f"/feed{numbers[0]}", rss(*numbers))
    world.feeds.poll(world.feeds.add(url, check=False).id)
    world.events()


def kept(world):
    blobs = world.ctx.blobs
    with ExitStack() as opened:
        return sorted(int(opened.enter_context(blobs.open(key)).read().split()[1]) for key in blobs.list("titles/"))


def test_it_is_started_at_the_end_of_the_log_and_keeps_following(world, site):
    publish(world, site, 1)
    world.register(LINE)
    publish(world, site, 2)
    world.advance(60)
    assert kept(world) == [2]
    publish(world, site, 3)
    world.advance(60)
    assert kept(world) == [2, 3]


def test_it_can_begin_at_the_start_once_its_condition_holds(world, site):
    world.register(replace(LINE, from_start=True, recurring=Recurring("log", when=lambda it: it.export_raw)))
    publish(world, site, 1)
    world.advance(60)
    assert kept(world) == []
    world.client.config.set("export_raw", True)
    world.advance(120)
    assert kept(world) == [1]


def test_one_that_is_off_is_never_imported(embedded, site):
    embedded.register(replace(LINE, follower=Lazy("absent:Absent"), recurring=Recurring("log", setting="export_raw")))
    publish(embedded, site, 1)
    list(embedded.client.run(once=True))
    assert list(followers.needed_cursors(embedded.ctx)) == []


def test_a_crash_in_the_middle_of_a_batch_loses_nothing(world, site):
    world.register(LINE)
    publish(world, site, 3, 2, 1)
    with pytest.raises(Killed):
        followers.run(replace(world.ctx, blobs=Fuse(3).wrap(world.ctx.blobs)), JOB)
    assert 0 < len(kept(world)) < 3
    world.advance(60)
    assert kept(world) == [1, 2, 3]


def test_it_may_stop_within_a_batch_and_gets_the_rest_later(world, site, monkeypatch):
    world.register(LINE)
    publish(world, site, 3, 2, 1)
    handle = Titles.handle
    monkeypatch.setattr(Titles, "handle", lambda self, events: handle(self, events[:2]))
    assert followers.run(world.ctx, JOB).at > world.clock.now()
    assert kept(world) == [1, 2]
    followers.run(world.ctx, JOB)
    assert kept(world) == [1, 2, 3]


def test_trimming_waits_for_it(world, site):
    world.register(LINE)
    world.client.config.set("retention_days", 1)
    publish(world, site, 1)
    world.clock.sleep(5 * DAY)
    trim(world.ctx)
    followers.run(world.ctx, JOB)
    assert kept(world) == [1]
    trim(world.ctx)
    assert world.titles() == []


def test_one_round_finishes_it(world, site):
    world.register(LINE)
    publish(world, site, 1)
    list(world.client.run(once=True))
    assert kept(world) == [1]


def test_one_round_reports_its_failure(embedded, site, monkeypatch):
    embedded.register(LINE)
    publish(embedded, site, 1)
    monkeypatch.setattr(Titles, "handle", lambda *_: 1 / 0)
    list(running := embedded.client.run(once=True))
    assert (running.follower_failures, running.webhook_failures) == ({"titles": "division by zero"}, {})


def test_only_its_lane_has_its_code():
    assert [lane for lane in Lane if LINE.follower.module in registered_modules(Registry([LINE]), [lane])] == [
        Lane.MEDIA
    ]
