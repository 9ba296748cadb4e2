import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import pairwise

import pytest

import feedweir
from feedweir.errors import PublisherError
from feedweir.fetching import budgets
from feedweir.jobs import dispatcher, pacing
from feedweir.model.hosts import Gate, HostQueue, HostRule, HostRules
from feedweir.model.jobs import Job
from feedweir.model.time import HOUR, MINUTE
from feedweir.model.values import replace
from feedweir.poll.poll import poll_now
from feedweir.store import feeds, hosts
from tests.support.command import eventually
from tests.support.faults import Fuse
from tests.support.feeds import rss
from tests.support.site import Page, Site
from tests.support.windows import CrowdedHost
from tests.support.world import FakeClock


def run_for(world, seconds):
    for second in range(seconds):
        if second % MINUTE == 5:
            dispatcher.tick(world.ctx)
        world.work()
        world.clock.sleep(1)


@pytest.mark.parametrize("workers", [["run"], ["poll"]])
def test_eight_workers_keep_to_one_hosts_budget(weir, site, workers):
    host, rps, cap = CrowdedHost(site, 200), 10, 3
    with feedweir.open(weir.store) as client:
        client.hosts.set("127.0.0.1", rps=rps, concurrency=cap)
        ids = [client.feeds.add(url, check=False).id for url in host.urls]
    # Daemons are paced by the dispatcher too. Polls by hand have only the gate.
    lines = [workers + (ids[number::8] if workers == ["poll"] else []) for number in range(8)]
    processes = [weir.start(*line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for line in lines]
    try:
        eventually(host.all_polled, 180)
    finally:
        for process in processes:
            process.kill()
            process.wait()
    print(f"busiest ten seconds: {host.busiest(10)} requests; at once: {host.most_at_once}")
    assert host.busiest(10) <= 10 * rps + cap
    assert host.most_at_once <= cap


def test_a_full_host_turns_polls_away_until_a_lease_is_free_or_its_holder_is_given_up(world, site):
    def poll(feed):
        return poll_now(world.ctx, feeds.read(world.ctx.table, feed), max_wait=0).outcome

    release = threading.Event()
    world.client.hosts.set("127.0.0.1", concurrency=1)
    slow = world.feeds.add(site.serve("/slow", lambda _: release.wait(60) and rss(1)), check=False).id
    other = world.feeds.add(site.serve("/other", rss(2)), check=False).id
    with ThreadPoolExecutor() as pool:
        pool.submit(poll, slow)
        eventually(lambda: site.visits)
        world.clock.sleep(1)
        turned_away = poll(other)
        world.clock.sleep(2 * MINUTE)
        let_in = poll(other)
        release.set()
    assert (turned_away, let_in) == ("deferred", "new_entries")


def test_a_429_pauses_the_whole_host_slows_it_and_wears_off(world, site):
    world.client.config.set("host_rps", 1)
    told = world.feeds.add(site.serve("/told", Page(status=429, headers={"Retry-After": "300"})), check=False).id
    world.feeds.poll(told)
    world.feeds.pause(told)
    other = world.feeds.add(site.serve("/other", rss(1)), check=False).id
    [host] = world.client.hosts.list()
    assert (host.current_rps, host.paused_until) == (0.5, world.clock.now() + timedelta(seconds=300))
    assert world.feeds.poll(other).outcome == "deferred"

    for _ in range(4):
        world.advance(MINUTE)
    assert not site.visits_to("/other")
    for _ in range(3):
        world.advance(MINUTE)
    assert len(site.visits_to("/other")) == 1
    assert 0.5 < next(world.client.hosts.list()).current_rps < 1
    world.clock.sleep(HOUR)
    assert not list(world.client.hosts.list())


def test_429s_together_count_once_and_429s_in_turn_add_up():
    first = budgets.throttle_after_429(None, None, now=0)
    assert budgets.throttle_after_429(first, None, now=1).slowdown == 2
    assert budgets.throttle_after_429(first, None, now=first.paused_until).slowdown == 4


def test_each_hop_of_a_redirect_takes_a_slot(embedded, site):
    embedded.client.config.set("host_rps", 0.2)
    times = []
    site.serve("/new", lambda _: times.append(embedded.clock.time()) or rss(1))
    url = site.serve(
        "/old", lambda _: times.append(embedded.clock.time()) or Page(status=302, headers={"Location": "/new"})
    )
    embedded.feeds.poll(embedded.feeds.add(url, check=False).id)
    assert times[1] - times[0] == pytest.approx(5)


def test_an_overloaded_host_delays_no_other_and_status_says_so(embedded, site):
    embedded.client.hosts.set("127.0.0.1", rps=0.05)
    for number in range(100):
        embedded.feeds.add(site.serve(f"/{number}", rss(1)), check=False)
    with Site("127.0.0.2") as other:
        embedded.feeds.add(other.serve("/feed", rss(2)), check=False)
        run_for(embedded, 7)
        assert (len(other.visits), len(site.visits)) == (1, 1)
    status = embedded.client.status()
    assert [host.domain for host in status.crowded_hosts] == ["127.0.0.1"]
    assert any("127.0.0.1 cannot carry its feeds" in problem for problem in status.problems)


@pytest.mark.slow
def test_a_long_line_is_served_in_full_with_about_one_move_a_job(embedded, site):
    embedded.client.hosts.set("127.0.0.1", rps=0.1)
    for number in range(120):
        embedded.feeds.add(site.serve(f"/{number}", rss()), check=False, interval="1d")
    fuse = Fuse()
    for second in range(0, 25 * MINUTE, 2):
        if second % MINUTE == 6:
            dispatcher.tick(replace(embedded.ctx, table=fuse.wrap(embedded.ctx.table)))
        embedded.work()
        embedded.clock.sleep(2)
    assert len({visit.path for visit in site.visits}) == len(site.visits) == 120
    assert fuse.calls.count("put") - 2 * 25 <= 130  # the rest are the lease's


def test_the_likeliest_go_first_but_a_long_wait_wins_in_the_end():
    now = FakeClock().now()
    jobs = [Job("poll", f"doubt {doubt}", now, doubt=doubt) for doubt in (90, 10, 50, 70)]
    jobs.append(Job("poll", "waited", now, doubt=99, waiting_since=now - timedelta(hours=7)))
    plan = pacing.plan_slots(jobs, 1 / 40, HostQueue(), now)
    assert [slot.job.key for slot in plan.send] == ["waited", "doubt 10", "doubt 50"]
    assert [(slot.job.key, slot.delay) for slot in plan.move] == [("doubt 70", 120), ("doubt 90", 160)]


def test_a_domain_can_have_a_budget_apart_from_its_platforms():
    rules = HostRules({"big.platform.example": HostRule("big.platform.example", rps=5)})
    keys = [budgets.host_of(f"https://{name}.platform.example/", rules) for name in ("big", "www.big", "notbig")]
    assert keys == ["big.platform.example", "big.platform.example", "platform.example"]


def test_a_bulk_import_is_spread_out(embedded):
    added = list(embedded.feeds.add_many(f"https://site{number}.example/feed" for number in range(200)))
    times = [feed.schedule.next_poll_at.timestamp() for feed in added]
    assert all(earlier <= later for earlier, later in pairwise(times))
    assert max(times.count(time) for time in times) <= 21


@pytest.mark.parametrize(
    ("pattern", "refused"),
    [
        ("Blog.Example", ["blog.example", "a.blog.example"]),
        ("https://blog.example/feed", ["blog.example", "a.blog.example"]),
        ("=blog.example", ["blog.example"]),
        ("*.blog.example", ["a.blog.example"]),
        ("my*.example", ["myblog.example"]),
    ],
)
@pytest.mark.parametrize("rule", ["block", "allow"])
def test_domains_are_refused_at_add(embedded, rule, pattern, refused):
    def is_refused(host):
        try:
            return not embedded.feeds.add(f"https://{host.upper()}./feed", check=False)
        except PublisherError as problem:
            assert ("blocked (spam)" if rule == "block" else "allow_domains") in str(problem)
            return True

    if rule == "block":
        embedded.client.blocks.add(pattern, reason="spam")
    else:
        embedded.client.config.set("allow_domains", f"other.example, {pattern}")
    hosts = ["blog.example", "a.blog.example", "myblog.example"]
    assert [host for host in hosts if is_refused(host) == (rule == "block")] == refused


def test_a_block_stops_a_subscribed_feed_and_a_redirect_even_with_force(world, site):
    with Site("127.0.0.2") as other:
        direct = world.feeds.add(other.serve("/feed", rss(1)), check=False).id
        moved = Page(status=302, headers={"Location": other.origin + "/feed"})
        redirected = world.feeds.add(site.serve("/feed", moved), check=False).id
        world.client.blocks.add("127.0.0.2", reason="asked to be left alone")
        world.advance(5)
        for feed in (direct, redirected):
            assert "blocked (asked to be left alone)" in world.feeds.poll(feed, force=True).error
        assert not other.visits
        world.client.blocks.remove("127.0.0.2")
        assert world.feeds.poll(redirected).error is None


@pytest.mark.slow
def test_raising_a_budget_clears_the_line(embedded, site):
    embedded.client.hosts.set("127.0.0.1", rps=0.02)
    for number in range(100):
        embedded.feeds.add(site.serve(f"/{number}", rss()), check=False)
    embedded.advance(5)
    embedded.client.hosts.set("127.0.0.1", rps=50)
    run_for(embedded, 3 * MINUTE)
    assert len({visit.path for visit in site.visits}) == 100
    assert not embedded.client.status().crowded_hosts


def test_feeds_that_redirect_to_a_crowded_host_wait_in_its_line_and_spare_the_first(embedded, site):
    embedded.client.hosts.set("127.0.0.2", rps=0.02)
    with Site("127.0.0.2") as crowded:
        for number in range(20):
            moved = Page(status=302, headers={"Location": crowded.serve(f"/{number}", rss())})
            embedded.feeds.add(site.serve(f"/{number}", moved), check=False, interval="5m")
        run_for(embedded, 30 * MINUTE)
    assert len({visit.path for visit in crowded.visits}) == 20
    assert len(site.visits) < 4 * len(crowded.visits)
    assert [host.domain for host in embedded.client.status().crowded_hosts] == ["127.0.0.2"]


def test_status_names_a_host_whose_places_are_always_taken(embedded, site):
    embedded.client.hosts.set("127.0.0.1", concurrency=1)
    hosts.TableGates(embedded.ctx.table).change(
        "127.0.0.1", lambda _: Gate(leases={"stuck": embedded.clock.time() + HOUR})
    )
    embedded.feeds.add(site.serve("/feed", rss()), check=False)
    run_for(embedded, 5 * MINUTE)
    assert ([host.domain for host in embedded.client.status().crowded_hosts], site.visits) == (["127.0.0.1"], [])


def test_one_round_polls_all_of_an_import_though_it_was_spread_out(embedded, site):
    list(embedded.feeds.add_many(site.serve(f"/{number}", rss()) for number in range(50)))
    assert list(embedded.client.run(once=True)) == []
    assert len(site.visits) == 50
