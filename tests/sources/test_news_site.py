"""One site, followed by its feed, its sitemap, a list and a spider at once."""

import json
from itertools import count, pairwise

import pytest

from feedweir.jobs import dispatcher, runner
from feedweir.model.jobs import Lane
from feedweir.model.values import replace
from tests.support.faults import Fuse, Killed
from tests.support.feeds import post, rss
from tests.support.lockstep import in_lockstep
from tests.support.news import LIST, SPIDER, listing, serve_stories
from tests.support.site import Site
from tests.support.world import open_world

pytestmark = pytest.mark.slow

DELAY = 3
HIDDEN = 99


class Newsroom:
    def __init__(self, world, site):
        self.world, self.site, self.times, self.feeds = world, site, [], {}
        site.serve("/robots.txt", f"User-agent: *\nDisallow: /story/{HIDDEN}\nDisallow: /staff\nCrawl-delay: {DELAY}")

    def publish(self, *numbers):
        site, numbers = self.site, (*numbers, HIDDEN)
        serve_stories(site, numbers)
        links = {number: f"{site.origin}/story/{number}" for number in numbers}
        posts = (post(number, title=f"Story {number}", link=f"{url}?utm_source=rss") for number, url in links.items())
        site.serve("/feed", rss(*posts))
        rows = "".join(f"<url><loc>{url}</loc></url>" for url in links.values())
        site.serve("/sitemap.xml", f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{rows}</urlset>')
        site.serve("/news", listing(*numbers))
        site.serve("/", listing(links=["/news", "/staff"]))
        for path in ("/", "/news", *(f"/story/{number}" for number in numbers)):
            site.pages[path] = self._timed(site.pages[path])

    def follow(self):
        ways = {
            "/feed": {"full_text": True},
            "/sitemap.xml": {"type": "sitemap"},
            "/news": {"scraper": json.dumps(LIST)},
            "/": {"scraper": json.dumps(SPIDER)},
        }
        for path, settings in ways.items():
            self.feeds[path] = self.world.feeds.add(self.site.origin + path, check=False, **settings).id

    def refetch(self):
        for feed in self.feeds.values():
            self.world.feeds.refetch(feed)

    def check_entries(self, numbers):
        events = self.world.events()
        for path, feed in self.feeds.items():
            titles = [event["title"] for event in events if event["feed_id"] == feed]
            expected = [*numbers, HIDDEN] if path in ("/feed", "/news") else numbers  # A list's row counts.
            assert sorted(titles) == sorted(f"Story {number}" for number in expected), path
            texts = " ".join(entry.text or "" for entry in self.world.entries.list(feed=feed))
            assert all(f"the whole of story {number}," in texts for number in numbers), path

    def requests_for(self, number):
        return sum(visit.path.partition("?")[0] == f"/story/{number}" for visit in self.site.visits)

    def _timed(self, page):
        def answer(visit):
            self.times.append(self.world.clock.time())
            return page(visit)

        return answer


def settle(world, seconds=61, rounds=4):
    world.work()
    for _ in range(rounds):
        world.advance(seconds)


def test_each_page_is_requested_once_within_the_sites_rules(world, site):
    room = Newsroom(world, site)
    room.publish(2, 1)
    room.follow()
    with in_lockstep(world):
        settle(world)
        room.publish(3, 2, 1)
        room.refetch()
        settle(world)

    room.check_entries([1, 2, 3])
    assert [room.requests_for(number) for number in (1, 2, 3, HIDDEN)] == [1, 1, 1, 0]
    assert not site.visits_to("/staff")
    assert min(later - earlier for earlier, later in pairwise(room.times)) >= DELAY
    updated = [event for event in world.events("EntryUpdated") if event["feed_id"] == room.feeds["/feed"]]
    assert len(updated) == 4  # the disallowed page's too, so that nobody waits for it


def test_a_worker_killed_mid_page_loses_nothing(tmp_path):
    for moment in count(1, 3):
        with open_world("embedded", tmp_path / str(moment)) as world, Site() as site:
            room, fuse = Newsroom(world, site), Fuse(moment)
            room.publish(1)
            room.follow()
            room.refetch()
            died = False
            for _ in range(3):
                world.deliver(Lane.POLL)
                for body in sorted(world.take(Lane.PAGES), key=lambda body: "crawl" in body):
                    if "crawl" not in body or died:
                        runner.handle(world.ctx, Lane.PAGES, body, redelivered=False)
                    elif died := dies(world, fuse, body):
                        world.clock.sleep(900)
                        runner.handle(world.ctx, Lane.PAGES, body, redelivered=True)
                world.clock.sleep(61)
                dispatcher.tick(world.ctx)
                world.clock.sleep(1)
            settle(world, 900, 2)

            room.check_entries([1])
            assert room.requests_for(1) <= 1 + died, f"moment {moment}"
            assert room.requests_for(HIDDEN) == 0
        if not died:
            break
    assert moment > 20


def dies(world, fuse, body):
    ctx = replace(world.ctx, table=fuse.wrap(world.ctx.table), blobs=fuse.wrap(world.ctx.blobs))
    try:
        runner.handle(ctx, Lane.PAGES, body, redelivered=False)
    except Killed:
        return True
    return False
