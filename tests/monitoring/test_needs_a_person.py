import pytest

from feedweir.jobs import changes
from feedweir.model.jobs import Ticket
from feedweir.model.time import DAY, HOUR, MINUTE
from feedweir.model.values import replace
from feedweir.ports import Index, Key
from feedweir.store import records
from tests.support.api import Api
from tests.support.feeds import rss
from tests.support.receiver import announce
from tests.support.site import Page


def problems(world, kind=None):
    return [each.text for each in world.client.status().problem_details if kind in (None, each.kind)]


def polled(world, url, **settings):
    return world.feeds.poll(world.feeds.add(url, check=False, autodiscover=False, **settings).id).feed


def one_round(world, **options):
    list(world.client.run(once=True, **options))


@pytest.mark.parametrize(("status", "by", "why"), [(410, "gone", "HTTP 410"), (500, "disable_after", "disable_after")])
def test_a_feed_that_a_poll_paused_is_named_until_a_person_accepts_that(world, site, status, by, why):
    feed, api = polled(world, site.serve("/feed", Page(status=status)), disable_after=1), Api(world.client)
    [problem] = api("GET", "/status").json["problem_details"]
    assert (feed.paused_by, problem["kind"], problem["subject"]) == (by, "feed_given_up", feed.id)
    assert feed.url in problem["text"]
    assert why in problem["text"]
    assert [error.feed_id for error in world.client.overview().top_errors] == [feed.id]
    assert api("PATCH", f"/feeds/{feed.id}", {"paused": True}).json["paused_by"] == "person"
    assert (problems(world), world.client.overview().top_errors) == ([], ())


def test_a_gone_feed_is_found_among_many_that_were_paused_by_hand(embedded, site):
    *others, last = sorted(feed.id for feed in embedded.feeds.add_many(f"{site.origin}/{n}" for n in range(210)))
    for feed_id in others:
        embedded.feeds.pause(feed_id)
    site.serve(embedded.feeds.get(last).url.removeprefix(site.origin), Page(status=410))
    embedded.feeds.poll(last)
    assert len(problems(embedded, "feed_given_up")) == 1


def test_a_gone_feed_that_an_earlier_release_stored_is_named(embedded, site):
    key = Key(f"feed#{polled(embedded, site.serve('/feed', Page(status=410))).id}", "feed")
    records.update(embedded.ctx.table, key, lambda it: replace(it, indexes={Index.B: it.indexes[Index.B]}))
    assert len(problems(embedded, "feed_given_up")) == 1


@pytest.mark.parametrize(
    ("reason", "by"),
    [
        ("the publisher says that the feed is gone (HTTP 410)", "gone"),
        ("3 failures in a row (disable_after)", "disable_after"),
        ("paused", "person"),
    ],
)
def test_an_earlier_releases_pause_is_known_by_its_reason(embedded, site, reason, by):
    feed = polled(embedded, site.serve("/feed", rss(1)))
    old = {"health": "paused", "reason": reason}
    records.update(embedded.ctx.table, Key(f"feed#{feed.id}", "feed"), lambda it: replace(it, data={**it.data, **old}))
    assert embedded.feeds.get(feed.id).paused_by == by


def test_who_paused_a_feed_is_stored_apart_from_the_reason_until_it_is_resumed(embedded, site):
    feed = polled(embedded, site.serve("/feed", Page(status=410)))
    table, key = embedded.ctx.table, Key(f"feed#{feed.id}", "feed")
    records.update(table, key, lambda it: replace(it, data={**it.data, "reason": "other words"}))
    assert embedded.feeds.get(feed.id).paused_by == "gone"
    embedded.feeds.resume(feed.id)
    assert "paused_by" not in records.read(table, key).data


def test_workers_that_have_stopped_are_named_though_nothing_is_due(world, site):
    feed = polled(world, site.serve("/feed", rss(1)), interval="12h", min_interval="12h")
    assert problems(world) == []
    world.advance(5)
    world.clock.sleep(6 * MINUTE)
    what = "the stack's schedule" if world.backend.has_own_bus else "the daemon"
    assert problems(world) == [f"nothing is polling: {what} has stopped"]
    world.feeds.pause(feed.id)
    assert problems(world) == []


def test_runs_from_cron_are_healthy_while_they_keep_coming(embedded, site):
    embedded.client.webhooks.add(site.serve("/hook", Page()))
    polled(embedded, site.serve("/feed", rss(1)), interval="5m", policy="fixed")
    for gap in (HOUR, HOUR, 3 * MINUTE, 57 * MINUTE, HOUR, 0):  # One of them is by hand.
        one_round(embedded)
        embedded.clock.sleep(gap)
    embedded.clock.sleep(59 * MINUTE)
    assert problems(embedded) == []
    embedded.clock.sleep(2 * HOUR)
    assert problems(embedded)[0].startswith('nothing is polling: "run --once" came every 1h, and has not for 2h')
    one_round(embedded)
    assert problems(embedded) == []


def test_a_webhooks_backlog_with_no_worker_is_named(world, site):
    hook = world.client.webhooks.add(site.serve("/hook", Page()))
    announce(world, "a", "b")
    assert problems(world) == [f"events are waiting for webhook {hook.id[:8]}, and no worker is running: 2"]
    world.client.webhooks.pause(hook.id)
    assert (problems(world), world.client.status().paused_webhooks) == ([], 1)


def test_jobs_that_wait_with_no_worker_are_named(world, site):
    feed = polled(world, site.serve("/feed", rss(1)))
    world.client.archives.backfill(feed.id)
    world.clock.sleep(MINUTE)
    assert problems(world, "no_worker") == ["jobs are waiting, and no worker is running: backfill"]


def test_a_failing_command_is_named_until_it_works_or_is_no_longer_run(embedded, site):
    polled(embedded, site.serve("/feed", rss(1)))
    one_round(embedded, command="exit 3")
    [problem] = problems(embedded)
    assert problem.startswith('"run --exec" is stuck: the command exited 3 on event ')
    embedded.clock.sleep(2 * DAY)
    assert problems(embedded, "command") == []
    one_round(embedded, command="exit 3")
    assert len(problems(embedded, "command")) == 1
    one_round(embedded, command="true")
    assert problems(embedded, "command") == []


def test_a_chore_that_keeps_failing_is_named(embedded):
    changes.wake(embedded.ctx, "merge-search", "index")
    assert problems(embedded, "job") == []
    changes.change(embedded.ctx, Ticket("merge-search", "index", 0), lambda job: replace(job, attempts=3))
    assert problems(embedded, "job") == ["the merge-search job has failed 3 times in a row; the workers' log says why"]
