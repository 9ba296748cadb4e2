"""A worker dies before or after each of its calls, and the publisher moves on before anyone tries again."""

from contextlib import nullcontext
from itertools import count

import pytest

from feedweir.jobs import runner
from feedweir.model.jobs import Lane
from feedweir.model.values import replace
from feedweir.poll.poll import poll_now
from feedweir.store import feeds, payloads
from tests.support.faults import Fuse, Killed
from tests.support.feeds import post, rss

pytestmark = pytest.mark.slow


def dies(world, moment, work):
    fuse = Fuse(moment)
    try:
        work(replace(world.ctx, table=fuse.wrap(world.ctx.table), blobs=fuse.wrap(world.ctx.blobs)))
    except Killed:
        return True
    return False


def fresh_ids(*numbers, build):
    """Ids that change with every build, so that only the recorded uid can prevent a repeat."""
    return rss(*(post(number, guid=f"{build}-{number}") for number in numbers))


@pytest.mark.parametrize("queued", [True, False], ids=["from the queue", "by hand"])
def test_whatever_was_stored_is_announced_exactly_once(world, site, queued):
    for moment in count(1):
        path = f"/feed/{moment}"
        feed = world.feeds.add(site.serve(path, fresh_ids(2, 1, build="a")), check=False).id
        world.feeds.poll(feed, force=True)
        site.serve(path, fresh_ids(4, 3, 2, build="b"))
        if queued:
            world.feeds.refetch(feed)
            [body] = world.take(Lane.POLL)
            died = dies(world, moment, lambda ctx, body=body: runner.handle(ctx, Lane.POLL, body, redelivered=False))
        else:
            stored = feeds.read(world.ctx.table, feed)
            died = dies(world, moment, lambda ctx, stored=stored: poll_now(ctx, stored, max_wait=None))
        was_stored = len(list(payloads.ids(world.ctx.blobs, feed))) == 2

        site.serve(path, fresh_ids(5, 4, build="c"))
        world.feeds.refetch(feed)  # a fresh message overtakes the redelivery
        world.work()
        if queued:
            runner.handle(world.ctx, Lane.POLL, body, redelivered=True)
            world.work()

        announced = sorted(event["title"] for event in world.events() if event["feed_id"] == feed)
        assert announced == [f"Post {n}" for n in (1, 2, 3, 4, 5) if n != 3 or was_stored], f"moment {moment}"
        if not died:
            break
    assert moment > 8


def test_a_first_sync_cut_short_keeps_its_limit_and_its_flags(embedded, site):
    for moment in count(1):
        url = site.serve(f"/{moment}", rss(*range(9, 0, -1)))
        feed = embedded.feeds.add(url, check=False, first_sync_limit=2).id
        stored = feeds.read(embedded.ctx.table, feed)
        died = dies(embedded, moment, lambda ctx, stored=stored: poll_now(ctx, stored, max_wait=None))
        embedded.feeds.poll(feed)
        announced = [(event["title"], event["initial"]) for event in embedded.events() if event["feed_id"] == feed]
        assert announced == [("Post 8", True), ("Post 9", True)], f"moment {moment}"
        if not died:
            break


def test_a_second_worker_at_any_moment_repeats_nothing(embedded, site):
    # The intruder stands for another process, which would not wait a second for this one's lock.
    embedded.swap(ingesting=nullcontext)

    class Intruder(Fuse):
        def pass_moment(self):
            self.moments += 1
            if self.moments == self.at:
                site.serve(path, fresh_ids(4, 3, 2, build="c"))
                embedded.feeds.poll(feed, force=True)

    for moment in count(1):
        path = f"/{moment}"
        feed = embedded.feeds.add(site.serve(path, fresh_ids(2, 1, build="a")), check=False).id
        embedded.feeds.poll(feed)
        site.serve(path, fresh_ids(3, 2, build="b"))
        intruder = Intruder(moment)
        ctx = replace(embedded.ctx, table=intruder.wrap(embedded.ctx.table))
        poll_now(ctx, feeds.read(embedded.ctx.table, feed), max_wait=None)
        if intruder.moments < moment:
            break
        announced = sorted(event["title"] for event in embedded.events() if event["feed_id"] == feed)
        assert announced == ["Post 1", "Post 2", "Post 3", "Post 4"], f"moment {moment}"
