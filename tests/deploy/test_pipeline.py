"""The deployed functions carry feeds on loopback to queues that are subscribed to the bus."""

import pytest

from tests.deploy.waiting import eventually
from tests.support.feeds import post, rss
from tests.support.site import Page, Site


@pytest.fixture(scope="module", autouse=True)
def scheduled(emulator):
    """A stack whose schedule is on, and its one feed. The other tests fill the minute before its first tick."""
    stack = emulator.deploy("scheduled", validate=False)
    with Site() as site:
        yield stack, stack.cli("add", site.serve("/feed", rss(1)), "--no-check")[0]


def test_each_entry_arrives_once_and_a_second_round_adds_nothing(stack, site):
    paths = [f"/{name}" for name in "abc"]
    feeds = [stack.cli("add", site.serve(path, rss(1, 2)), "--no-check")[0] for path in paths]
    assert site.visits == []

    stack.tick_until(lambda: all(map(site.visits_to, paths)), "the dispatcher to send the feeds")
    for feed in feeds:
        stack.titles_until("Post 2", feed)
    stack.settle()

    def round_of(document):
        site.visits.clear()
        for path, feed in zip(paths, feeds, strict=True):
            site.serve(path, document)
            stack.cli("refetch", feed["id"])
        eventually(lambda: all(map(site.visits_to, paths)), "the feeds to be polled again")
        stack.settle()

    round_of(rss(2, 1))  # other bytes, so that they are parsed again
    round_of(rss(1, 2, 3))  # the stream keeps its order: any repeat would arrive before post 3

    for feed in feeds:
        assert stack.titles_until("Post 3", feed) == ["Post 1", "Post 2", "Post 3"]
    assert stack.dead_letters() == {}

    def logged():
        return {event["detail"]["event_id"] for event in stack.cli("events")}

    delivered = {event["detail"]["event_id"] for feed in feeds for event in stack.received(feed)}
    assert len(delivered) == 9
    eventually(lambda: delivered <= logged(), "the same events to reach the log")


def test_a_subscription_gets_only_its_tags_and_no_initial_entries(stack, site):
    (other,) = stack.cli("add", site.serve("/other", rss(1)), "--tag", "sport")
    (news,) = stack.cli("add", site.serve("/news", rss(1)), "--tag", "local", "--tag", "news")
    stack.titles_until("Post 1", news)
    stack.settle()
    for path, feed in (("/other", other), ("/news", news)):
        site.serve(path, rss(1, 2))
        stack.cli("refetch", feed["id"])
        stack.titles_until("Post 2", feed)

    assert stack.titles_until("Post 2", news, "News") == ["Post 2"]
    assert stack.received(other, "News") == []


def test_a_large_body_and_an_entry_beyond_an_items_size_arrive_whole(stack, site):
    words = "word " * 500_000
    (feed,) = stack.cli("add", site.serve("/large", rss(post(1, description=words))), "--no-check")
    stack.cli("refetch", feed["id"])

    assert stack.titles_until("Post 1", feed) == ["Post 1"]
    (entry,) = stack.cli("entries", "--feed", feed["id"])
    assert entry["text"].split() == words.split()
    (payload,) = stack.cli("raw", entry["raw_refs"][0]["fetch_id"])
    assert payload["content_length"] == len(site.pages["/large"])
    stack.settle()
    assert stack.invoked("large")


def test_a_publishers_error_is_a_result_and_not_a_dead_letter(stack, site):
    (feed,) = stack.cli("add", site.serve("/down", Page(status=500)), "--no-check")
    stack.cli("refetch", feed["id"])
    eventually(lambda: site.visits, "the poll")
    stack.settle()

    assert stack.cli("show", feed["id"])[0]["stats"]["last_http_status"] == 500
    assert stack.dead_letters() == {}


def test_the_chores_lane_purges_a_removed_feed(stack, site):
    (feed,) = stack.cli("add", site.serve("/feed", rss(1)))
    stack.titles_until("Post 1", feed)
    stack.settle()

    def payloads():
        listed = stack.emulator.client("s3").list_objects_v2(Bucket=stack.resources["bucket"]).get("Contents", [])
        return [each for each in listed if feed["id"] in each["Key"]]

    assert payloads()
    stack.cli("remove", feed["id"], "--purge", "--yes")
    stack.tick_until(lambda: not payloads(), "the purge")


def test_a_deployed_poller_reads_a_feeds_credentials(stack, site):
    url = site.serve("/feed", lambda visit: rss(1) if visit.headers.get("authorization") == "Bearer t0ken" else "")
    (feed,) = stack.cli("add", url, "--bearer", "t0ken")
    assert stack.titles_until("Post 1", feed) == ["Post 1"]


def test_a_deployed_worker_delivers_a_webhook_and_the_cli_replays_to_the_bus(stack, site):
    (feed,) = stack.cli("add", site.serve("/feed", rss(1)), "--no-check")
    (webhook,) = stack.cli("webhook", "add", site.serve("/hook", ""), "--feed", feed["id"], "--initial")
    stack.tick_until(lambda: site.visits_to("/hook"), "the webhook")
    stack.cli("webhook", "remove", webhook["id"], "--yes")
    stack.titles_until("Post 1", feed)
    assert site.visits_to("/hook")[0].headers["webhook-id"] == stack.received(feed)[0]["detail"]["event_id"]

    # Other tests count what reaches the consumers of their own feeds, and have ended by now.
    stack.cli("replay", "--since", stack.received(feed)[0]["detail"]["ingested_at"])
    eventually(lambda: len(stack.received(feed)) == 2, "the replay")


def test_the_schedule_polls_a_feed_with_no_help(scheduled, stack):
    scheduled_stack, feed = scheduled

    assert scheduled_stack.titles_until("Post 1", feed, patience=180) == ["Post 1"]
    assert scheduled_stack.dead_letters() == {}
    assert stack.received(feed) == []  # the two share an account, and nothing else
    assert feed["id"] not in [each["id"] for each in stack.cli("feeds")]
