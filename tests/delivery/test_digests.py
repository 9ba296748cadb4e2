"""Digests: when they go out, what they hold, and what a crash or a copy does to them."""

import json
import re
from itertools import count

import pytest

from feedweir.copying import steps
from feedweir.delivery import DELIVER
from feedweir.delivery.digests import closing
from feedweir.delivery.digests.sender import ScheduledSender
from feedweir.delivery.webhooks.chat import MAX_MESSAGES
from feedweir.errors import InvalidInput
from feedweir.jobs import followers
from feedweir.model.event_log import Event
from feedweir.model.time import DAY, HOUR
from feedweir.model.values import replace
from feedweir.store import jobs
from tests.seams.test_formats import LINE
from tests.support.chats import Discord, Slack
from tests.support.faults import Fuse, Killed
from tests.support.receiver import Receiver, only, ready
from tests.support.site import Page
from tests.support.world import open_world

HALF_A_PART = "word " * 10_000


@pytest.fixture
def receiver(site):
    return Receiver(site)


def digests(receiver):
    """Each request's stories, as lists of event ids."""
    details = [json.loads(visit.body)["detail"] for visit in receiver.visits()]
    return [[[each["detail"]["event_id"] for each in story["events"]] for story in it["stories"]] for it in details]


def run_once(world):
    run = world.client.run(once=True)
    list(run)
    assert run.webhook_failures == {}


def test_a_digest_waits_for_its_time_and_is_grouped_by_story(world, receiver):
    added = world.client.webhooks.add(receiver.url, digest="12:00 Europe/Berlin")
    assert added.next_digest_at.isoformat() == "2026-12-23T11:00:00+00:00"
    ready(world, "lone", story_id="small")
    ready(world, "a", "b", "a", story_id="large")
    world.advance(60)
    assert receiver.visits() == []
    assert jobs.read(world.ctx.table, DELIVER, added.id).due_at == added.next_digest_at
    assert not [problem for problem in world.client.status().problems if "webhook" in problem]
    assert (added.cursor or "") in followers.needed_cursors(world.ctx)
    world.advance(HOUR)
    ready(world, "b", story_id="large")  # A stack's log may repeat an event.
    world.advance(DAY)
    assert digests(receiver) == [[["a", "b"], ["lone"]]]
    assert (only(world).backlog, only(world).next_digest_at.day) == (0, 25)


def test_run_once_sends_a_digest_that_fell_due_and_leaves_one_that_has_not(embedded, receiver):
    embedded.client.webhooks.add(receiver.url, digest="1h")
    ready(embedded, "a")
    run_once(embedded)
    assert receiver.visits() == []
    embedded.clock.sleep(3 * DAY)
    run_once(embedded)
    run_once(embedded)
    assert digests(receiver) == [[["a"]]]


def test_per_story_tells_a_story_in_one_digest_only(world, receiver):
    world.client.webhooks.add(receiver.url, digest="1h", per_story=True)
    ready(world, "a", "b", story_id="s")
    world.advance(HOUR)
    ready(world, "c", story_id="s")
    ready(world, "d", story_id="t")
    world.advance(HOUR)
    assert digests(receiver) == [[["a"]], [["d"]]]


def test_json_loses_nothing_of_a_huge_digest(embedded, receiver, monkeypatch):
    monkeypatch.setattr(closing, "MAX_EVENTS", 3)
    embedded.client.webhooks.add(receiver.url, digest="1h")
    ready(embedded, *"abcde", story_id="s", excerpt="word " * 8000)
    embedded.advance(HOUR)
    embedded.advance(60)
    assert digests(receiver) == [[["a", "b"]], [["c"]], [["d", "e"]]]
    assert max(len(visit.body) for visit in receiver.visits()) < 100_000


@pytest.mark.parametrize("kind", [Slack, Discord])
@pytest.mark.parametrize(("stories", "filler"), [(30, "plain words "), (600, "x"), (25, "&*\U0001f600")])
def test_a_chat_gets_each_story_once_or_its_count(embedded, site, kind, stories, filler):
    chat = kind(site, clock=embedded.clock)
    embedded.client.webhooks.add(chat.url, format=kind.__name__.lower(), digest="1h")
    words = {"excerpt": filler * 300, "feed_title": filler * 40, "watches": [filler * 40]}

    def event(story, copy):
        link = f"https://wire.example/{'news/' * (170 if '&' in filler else 1)}{copy}"
        own = {"event_id": f"{story}.{copy}", "story_id": f"s{story}", "title": f"T{story}N{copy} {filler * 90}"}
        return Event("EntryReady", words | own | {"canonical_link": link})

    embedded.ctx.log.append([event(story, copy) for story in range(stories) for copy in range(1 if story > 9 else 5)])
    embedded.advance(HOUR)
    for _ in range(4):
        embedded.advance(60)
    text = "\n".join(chat.texts).replace("\\", "")
    shown, left_out = re.findall(r"T(\d+)N0", text), re.findall(r"lack of room: (\d+)", text)
    assert chat.refusals == [] and 1 < len(chat.messages) <= MAX_MESSAGES
    assert shown == [str(story) for story in range(stories - sum(map(int, left_out)))]
    assert text.startswith(f"Digest: {stories} stories (1 of {len(chat.messages)})")
    assert text.count("news/0>") == len(shown)
    assert left_out or stories < 600


def test_a_failing_receiver_gets_the_same_part_later(world, receiver):
    world.client.webhooks.add(receiver.url, digest="1d")
    receiver.answer = Page(status=500)
    ready(world, "a")
    world.advance(DAY)
    ready(world, "b")
    assert (only(world).backlog, only(world).consecutive_failures) == (2, 1)
    receiver.answer = Page(status=200)
    world.advance(60)
    first, second = receiver.visits()
    assert (first.body, only(world).consecutive_failures) == (second.body, 0)


def test_a_refused_part_is_set_aside_and_can_be_sent_in_another_format(embedded, site):
    slack = Slack(site, clock=embedded.clock)
    added = embedded.client.webhooks.add(slack.url, digest="1h")
    ready(embedded, "a")
    embedded.advance(HOUR)
    assert only(embedded).set_aside == 1
    ready(embedded, "later")
    embedded.client.webhooks.edit(added.id, format="slack")
    assert embedded.client.webhooks.retry(added.id).set_aside == 0
    assert slack.texts == ["Digest: 1 story\nWire: a\n<https://wire.example/a>"]


def test_skip_gives_up_a_part_and_taking_the_schedule_off_sends_the_rest(embedded, receiver):
    added = embedded.client.webhooks.add(receiver.url, digest="1h")
    receiver.answer = Page(status=500)
    ready(embedded, "a", "b", excerpt=HALF_A_PART)
    embedded.advance(HOUR)
    ready(embedded, "c")
    receiver.answer = Page(status=200)
    assert embedded.client.webhooks.skip(added.id).skipped == 1
    embedded.client.webhooks.edit(added.id, digest="off")
    embedded.advance(60)
    assert receiver.taken[1:] == ["c"]
    assert json.loads(receiver.visits()[1].body)["detail"]["part"] == 2


def test_a_format_with_no_form_for_a_digest_is_refused_one(embedded, receiver):
    embedded.register(LINE)
    with pytest.raises(InvalidInput, match="shout has no form for a digest"):
        embedded.client.webhooks.add(receiver.url, format="shout", digest="1h")


@pytest.mark.slow
def test_a_crash_at_any_step_loses_nothing_and_repeats_only_the_part_in_flight(world, site):
    repeats = 0
    for moment in count(1):
        receiver, fuse = Receiver(site, f"/hook/{moment}"), Fuse(moment)
        added = world.client.webhooks.add(receiver.url, digest="1h", per_story=True)
        ready(world, "a", "b", excerpt=HALF_A_PART)
        world.clock.sleep(HOUR)
        doomed = replace(world.ctx, table=fuse.wrap(world.ctx.table), log=fuse.wrap(world.ctx.log))
        try:
            ScheduledSender(doomed, DELIVER, added.id).catch_up(lambda: False)
            break
        except Killed:
            ready(world, "c")
            ready(world, "a again", entry_uid="a")
        for _ in range(2):
            world.clock.sleep(HOUR)
            ScheduledSender(world.ctx, DELIVER, added.id).catch_up(lambda: False)
        bodies = dict.fromkeys((visit.headers["webhook-id"], visit.body) for visit in receiver.visits())
        told = [story["title"] for _, body in bodies for story in json.loads(body)["detail"]["stories"]]
        assert (told, len(bodies)) == (["a", "b", "c"], len(set(receiver.taken))), fuse.calls
        repeats += len(receiver.taken) - len(bodies)
        world.client.webhooks.remove(added.id)
    assert moment > 20
    assert repeats == 2  # Each part has one such moment: after the receiver's answer, and before the next write.


@pytest.mark.parametrize("target_has_readers", [False, True])
def test_a_copy_carries_unsent_parts_waiting_events_and_what_was_told(world, tmp_path, site, target_has_readers):
    receiver = Receiver(site)
    world.client.webhooks.add(receiver.url, digest="1h", per_story=True)
    ready(world, "told", story_id="s")
    world.advance(HOUR)
    receiver.answer = Page(status=500)
    ready(world, "closed")
    world.advance(HOUR)
    ready(world, "waiting")
    ready(world, "repeat", story_id="s")
    receiver.answer = Page(status=200)
    with open_world("embedded", tmp_path / "target") as target:
        target.clock.sleep(world.clock.time() - target.clock.time())
        if target_has_readers:
            ready(target, "its own")
        steps.copy(world.backend, target.backend, lambda _: None)
        target.advance(60)
        ready(target, "another repeat", story_id="s")
        target.advance(HOUR)
    assert digests(receiver) == [[["told"]], [["closed"]], [["closed"]], [["waiting"]]]


@pytest.mark.parametrize(("kind", "size"), [(Slack, 6), (Slack, 150), (Discord, 150), (Discord, 900)])
def test_a_chat_gets_every_entry_of_a_story_while_there_is_room(embedded, site, kind, size):
    chat = kind(site, clock=embedded.clock)
    embedded.client.webhooks.add(chat.url, format=kind.__name__.lower(), digest="1h")
    ready(embedded, *(f"report{number}" for number in range(size)), story_id="s")
    embedded.advance(HOUR)
    embedded.advance(60)
    text, shown = "\n".join(chat.texts), size if size < 900 else 30
    for pattern in (r"Wire\\?: report(\d+)", r"/report(\d+)>"):
        assert re.findall(pattern, text) == [str(number) for number in range(shown)]
    assert re.findall(r"and (\d+) more", text) == ([] if shown == size else ["870"])
    assert chat.refusals == [] and "Left out" not in text


def test_a_chat_digest_of_bulky_events_with_short_headlines_can_be_stored(world, site):
    slack = Slack(site, clock=world.clock)
    world.client.webhooks.add(slack.url, format="slack", digest="1h")
    ready(world, *map(str, range(100)), story_id="s", tags=["word " * 1000])
    world.advance(HOUR)
    world.advance(60)
    assert (len(slack.messages), "".join(slack.texts).count("Wire: ")) == (2, 100)
