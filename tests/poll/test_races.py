"""A feed is removed or edited while its poll is under way."""

from itertools import count

import pytest

from feedweir.jobs import runner
from feedweir.model.jobs import Lane
from feedweir.model.time import MINUTE
from feedweir.model.values import replace
from feedweir.store import entries, feeds, payloads
from tests.support.faults import Fuse
from tests.support.feeds import rss
from tests.support.site import Page


def answer_after(action, page):
    def answer(_):
        action()
        return page

    return answer


def leftovers(world, feed):
    ctx = world.ctx
    return [*entries.uids(ctx.table, feed), *payloads.ids(ctx.blobs, feed), *ctx.table.query(feeds.partition(feed))]


@pytest.mark.parametrize("by_hand", [False, True], ids=["from the queue", "by hand"])
@pytest.mark.parametrize("page", [rss(2, 1), "<urlset></urlset>", Page("Oops", 500)], ids=["feed", "sitemap", "error"])
def test_a_feed_that_is_purged_during_its_request_stores_nothing(world, site, page, by_hand):
    url = site.serve("/feed", answer_after(lambda: world.feeds.remove(feed, purge=True), page))
    feed = world.feeds.add(url, check=False).id
    if by_hand:
        assert world.feeds.poll(feed).outcome == "deferred"
    else:
        world.advance(5)
    assert (leftovers(world, feed), world.titles(), len(site.visits)) == ([], [], 1)


def test_a_feed_that_is_removed_during_its_request_announces_nothing(world, site):
    feed = world.feeds.add(site.serve("/feed", answer_after(lambda: world.feeds.remove(feed), rss(1))), check=False).id
    world.advance(5)
    assert (world.titles(), len(site.visits)) == ([], 1)


def test_a_purge_at_any_moment_of_a_poll_leaves_nothing(embedded, site):
    class Purging(Fuse):
        def pass_moment(self):
            self.moments += 1
            if self.moments == self.at:
                embedded.feeds.remove(feed, purge=True)

    for moment in count(1):
        feed = embedded.feeds.add(site.serve(f"/{moment}", rss(2, 1))).id
        [body], fuse, ctx = embedded.take(Lane.POLL), Purging(moment), embedded.ctx
        racing = replace(ctx, table=fuse.wrap(ctx.table), blobs=fuse.wrap(ctx.blobs))
        runner.handle(racing, Lane.POLL, body, redelivered=False)
        if fuse.moments < moment:
            break
        embedded.advance(5)
        assert leftovers(embedded, feed) == [], f"moment {moment}"
    assert moment > 10


@pytest.mark.parametrize(
    "page",
    [
        Page(rss(1), headers={"ETag": '"old"'}),
        Page(status=410),
        Page(status=503, headers={"Retry-After": "7200"}),
        "<urlset></urlset>",
    ],
    ids=["entries", "gone", "a pause", "a sitemap"],
)
def test_what_the_old_address_answers_after_an_edit_counts_for_nothing(world, site, page):
    new = site.serve("/new", rss(2))
    old = site.serve("/old", answer_after(lambda: world.feeds.edit(feed, url=new), page))
    feed = world.feeds.add(old, check=False).id
    world.advance(5)
    world.advance(5)
    [visit] = site.visits_to("/new")
    assert "if-none-match" not in map(str.lower, visit.headers)
    assert (world.titles(), world.events("FeedHealthChanged")) == (["Post 2"], [])


@pytest.mark.parametrize("page", [rss(1), Page(status=500)], ids=["a success", "a failure"])
def test_a_bound_that_is_undone_during_a_poll_does_not_time_the_next(world, site, page):
    url = site.serve("/feed", answer_after(lambda: world.feeds.edit(feed, min_interval=None), page))
    feed = world.feeds.add(url, check=False, interval="5m", min_interval="20h").id
    world.advance(5)
    assert world.feeds.get(feed).schedule.interval_sec == 5 * MINUTE
