"""An entry from a payload that was read late is removed, though its feed has not changed since it said so."""

import pytest

from feedweir.jobs import runner
from feedweir.model.jobs import Lane
from feedweir.model.time import HOUR
from tests.entries.test_removals import COMPLETE, tombstone
from tests.faults.test_leftovers import die_once_stored
from tests.faults.test_quarantine import strike_out
from tests.support.feeds import rss


def after_quarantine(world, feed, message):
    strike_out(world, message)


def after_a_refetch(world, feed, message):
    world.feeds.refetch(feed)
    world.deliver(Lane.POLL)
    runner.handle(world.ctx, Lane.LARGE, message, redelivered=True)


def before_the_next_poll(world, feed, message):
    runner.handle(world.ctx, Lane.LARGE, message, redelivered=True)


@pytest.mark.parametrize("replay", [after_quarantine, after_a_refetch, before_the_next_poll])
@pytest.mark.parametrize(("marker", "notice"), [(COMPLETE, ""), ("", tombstone(2))], ids=["complete", "tombstone"])
def test_an_item_that_came_and_went_during_a_crash_is_announced_and_removed(world, site, marker, notice, replay):
    feed = world.feeds.add(site.serve("/feed", rss(1, extra=marker)), check=False, interval="10m").id
    world.feeds.poll(feed)
    site.serve("/feed", rss(2, 1, extra=marker))
    message = die_once_stored(world, feed, Lane.POLL)
    site.serve("/feed", rss(1, extra=marker + notice))
    replay(world, feed, message)
    for _ in range(3):
        world.advance(HOUR)
    assert {entry.title: bool(entry.removed_at) for entry in world.entries.list()} == {"Post 1": False, "Post 2": True}
