"""Receivers that are down, refuse events or are gone, and what a person can do about each."""

import pytest

from feedweir.delivery.webhooks import sender, set_aside
from feedweir.errors import InvalidInput
from feedweir.model.time import DAY, HOUR
from feedweir.model.values import replace
from feedweir.ports import Key
from feedweir.store import records
from tests.support.api import Api
from tests.support.feeds import rss
from tests.support.receiver import Receiver, announce, only
from tests.support.site import Page


@pytest.fixture
def receiver(site):
    return Receiver(site)


def problems(world):
    return [problem.split(" ", 2)[2] for problem in world.client.status().problems if problem.startswith("webhook")]


def one_round(world):
    """Gives the webhooks' errors."""
    running = world.client.run(once=True)
    list(running)
    return list(running.webhook_failures.values())


def stuck(world, receiver, ids, status=500, **options):
    """A webhook that has just failed on the first of these events. Its receiver works again."""
    added = world.client.webhooks.add(receiver.url, **options)
    receiver.answer = Page(status=status)
    announce(world, *ids)
    world.advance(60)
    receiver.answer = Page(status=200)
    return added.id


@pytest.mark.parametrize("status", [500, 404, 401, 400])
def test_an_outage_longer_than_the_retention_loses_nothing(embedded, receiver, status):
    receiver.answer, ids = Page(status=status), [str(number) for number in range(30)]
    embedded.client.webhooks.add(receiver.url)
    for each in ids:
        announce(embedded, each)
        embedded.advance(2 * DAY)
        embedded.client.prune()
    assert (only(embedded).backlog, only(embedded).set_aside, only(embedded).skipped) == (30, 0, 0)
    receiver.answer = Page(status=200)
    embedded.advance(HOUR)
    assert (receiver.taken, problems(embedded)) == (ids, [])


@pytest.mark.parametrize("status", [400, 413, 422])
def test_refused_events_are_set_aside_at_once_and_sent_by_retry(world, receiver, status):
    receiver.refuses, receiver.refusal = [*"abde"], Page(status=status)
    hooks = world.client.webhooks
    added = hooks.add(receiver.url)
    announce(world, *"abcdef", tags=[], tenant_id=None)
    world.advance(60)
    assert (receiver.taken, only(world).backlog, problems(world)) == ([*"cf"], 0, ["has events set aside: 4"])
    assert [(it.event.detail["title"], it.error) for it in hooks.set_aside(added.id)] == [
        (each, f"HTTP {status}") for each in "abde"
    ]
    assert hooks.retry(added.id).set_aside == 4
    receiver.refuses = ["b"]
    assert (hooks.retry(added.id).set_aside, receiver.taken) == (1, [*"cfade"])
    assert receiver.visits()[-1].body == receiver.visits()[4].body
    assert (hooks.skip(added.id, set_aside=True).skipped, problems(world)) == (1, [])


@pytest.mark.parametrize(("status", "advice"), [(400, "or skip them"), (410, "Resume it"), (500, "Mend its receiver")])
def test_status_says_what_to_do_about_a_webhook(embedded, receiver, status, advice):
    webhook_id = stuck(embedded, receiver, "a", status)
    [problem] = [it for it in embedded.client.status().problem_details if it.text.startswith("webhook")]
    assert problem.subject == webhook_id
    assert advice in problem.advice


def test_a_receiver_that_refuses_several_in_a_row_is_waited_for(world, receiver):
    receiver.refuses = [*"acdefg"]
    world.client.webhooks.add(receiver.url)
    announce(world, *"abcdefg")
    world.advance(60)
    world.advance(HOUR)
    assert (only(world).backlog, receiver.taken) == (5, ["b"])
    assert problems(world) == ["is failing: HTTP 400 for 3 events in a row", "has events set aside: 1"]
    receiver.refuses = ["c"]
    world.advance(HOUR)
    assert (receiver.taken, problems(world)) == ([*"bdefg"], ["has events set aside: 2"])


def test_an_event_that_the_log_repeats_is_refused_once_and_holds_nothing_up(aws, receiver):
    receiver.refuses = ["a"]
    aws.client.webhooks.add(receiver.url)
    for each in "aaab":
        announce(aws, each)
    aws.advance(60)
    assert (receiver.taken, problems(aws)) == (["b"], ["has events set aside: 1"])


def test_an_event_set_aside_outlives_the_log_and_goes_with_its_webhook(embedded, receiver):
    receiver.refuses = [*"ab"]
    added = embedded.client.webhooks.add(receiver.url)
    announce(embedded, *"abc")
    embedded.advance(60)
    embedded.clock.sleep(60 * DAY)
    embedded.client.prune()
    receiver.refuses = ["b"]
    embedded.client.webhooks.retry(added.id)
    assert (embedded.events(), receiver.taken) == ([], [*"ca"])
    embedded.client.webhooks.remove(added.id)
    assert set_aside.count(embedded.ctx.table, added.id) == 0


def test_an_event_that_fails_when_it_is_sent_again_holds_nothing_up(embedded, receiver):
    receiver.refuses = ["a"]
    added = embedded.client.webhooks.add(receiver.url)
    announce(embedded, "a")
    embedded.advance(60)
    receiver.refusal = Page(status=500)
    announce(embedded, "b")
    embedded.client.webhooks.retry(added.id)
    embedded.advance(60)
    assert (receiver.taken, only(embedded).set_aside) == (["b"], 1)


def test_a_retry_that_is_cut_short_is_finished_by_the_job(world, receiver):
    receiver.refuses = [*"ac"]
    added = world.client.webhooks.add(receiver.url, format="slack")
    announce(world, *"abc")
    world.advance(60)
    receiver.refuses = []
    assert world.client.webhooks.retry(added.id, seconds=1).set_aside == 1
    world.advance(60)
    assert receiver.taken == [*"bac"]


@pytest.mark.parametrize(("status", "form"), [(410, "json"), (404, "slack")])
@pytest.mark.parametrize("command", ["resume", "retry"])
def test_a_receiver_that_is_gone_pauses_the_webhook_at_its_place(world, receiver, status, form, command):
    webhook_id = stuck(world, receiver, "ab", status, format=form)
    world.advance(DAY)
    assert (only(world).paused, only(world).backlog, len(receiver.visits())) == (True, 2, 1)
    assert problems(world) == [f"is paused: its receiver is gone (HTTP {status})"]
    assert one_round(world) == [f"its receiver is gone (HTTP {status}); resume, pause or remove it"]
    assert not getattr(world.client.webhooks, command)(webhook_id).paused
    world.advance(60)
    announce(world, "c")
    world.advance(60)
    assert (receiver.taken, problems(world)) == ([*"abc"], [])


def test_a_pause_in_mid_backlog_repeats_nothing(world, site):
    hooks, ids = world.client.webhooks, [str(number) for number in range(12)]

    def take(visit):
        if visit.headers["webhook-id"] == "2":
            hooks.pause(added.id)
        return Page()

    added = hooks.add(site.serve("/hook", take))
    announce(world, *ids)
    world.advance(60)
    assert (only(world).backlog, only(world).paused_reason, problems(world), one_round(world)) == (7, "by hand", [], [])
    with pytest.raises(InvalidInput, match="resume"):
        hooks.retry(added.id)
    hooks.resume(added.id)
    world.advance(60)
    assert [visit.headers["webhook-id"] for visit in site.visits_to("/hook")] == ids


@pytest.mark.parametrize(("backlog", "left"), [(False, "bc"), (True, "")])
def test_skipping_ends_the_back_off(world, receiver, backlog, left):
    skipped = world.client.webhooks.skip(stuck(world, receiver, "abc"), backlog=backlog)
    world.advance(5)
    assert (skipped.skipped, receiver.taken, problems(world)) == (3 - len(left), [*left], [])


def test_a_successful_test_ends_the_back_off(world, receiver):
    webhook_id = stuck(world, receiver, "ab")
    assert world.client.webhooks.test(webhook_id).delivered
    assert (only(world).next_attempt_at, problems(world)) == (None, [])
    world.advance(5)
    assert receiver.taken[1:] == [*"ab"]


def test_a_round_tries_each_backlog_whatever_its_back_off(world, site, receiver):
    stuck(world, receiver, "ab")
    world.client.webhooks.add(site.serve("/down", Page(status=503)))
    announce(world, "c")
    assert one_round(world) == ["HTTP 503"]
    assert (receiver.taken, len(site.visits_to("/down"))) == ([*"abc"], 1)


def test_a_round_heeds_retry_after(embedded, receiver):
    receiver.answer = Page(status=429, headers={"Retry-After": "600"})
    embedded.client.webhooks.add(receiver.url)
    announce(embedded, "a")
    failure = "HTTP 429, and it asked for a pause until 2026-12-23T10:10:00Z"
    assert one_round(embedded) == one_round(embedded) == [failure]
    assert len(receiver.visits()) == 1


def test_a_failure_timed_by_a_clock_that_was_ahead_is_not_waited_out(embedded, receiver):
    embedded.clock.sleep(365 * DAY)
    webhook_id = stuck(embedded, receiver, "a")
    embedded.clock.sleep(-365 * DAY)
    sender.WebhookSender(embedded.ctx, "deliver", webhook_id).advance(lambda: False)
    assert receiver.taken == ["a"]


def test_only_one_sends_at_a_time(world, site):
    rivals = []

    def take(_):
        rivals.append(sender.WebhookSender(world.ctx, "deliver", added.id).advance(lambda: False))
        return Page()

    added = world.client.webhooks.add(site.serve("/hook", take))
    announce(world, *"ab")
    world.advance(60)
    assert rivals == [False, False]


def test_a_webhook_stored_as_it_was_giving_events_up_keeps_the_rest(embedded, receiver):
    webhook_id = stuck(embedded, receiver, "ab")
    earlier = {"given_up": 5, "marks": [{"at": "2026-01-01T00:00:00Z", "head": embedded.ctx.log.head()}]}
    records.update(
        embedded.ctx.table,
        Key("webhooks", webhook_id),
        lambda record: replace(record, data={**record.data, "progress": record.data["progress"] | earlier}),
    )
    embedded.advance(60)
    assert receiver.taken == [*"ab"]


def test_the_routes(world, receiver):
    api, receiver.refuses = Api(world.client), [*"ac"]
    added = api("POST", "/webhooks", {"url": receiver.url, "headers": {"X-Key": "k"}}, status=201).json
    path = f"/webhooks/{added['id']}"
    announce(world, *"abcd")
    assert api("POST", f"{path}/pause").json["paused"] is True
    assert api("POST", f"{path}/resume").json["paused"] is False
    assert api("POST", f"{path}/retry").json["set_aside"] == 2
    assert [each["event"]["detail"]["title"] for each in api.all(f"{path}/set-aside", limit=1)] == [*"ac"]
    api("GET", f"{path}/set-aside", cursor="x", status=422)
    assert api("POST", f"{path}/skip", set_aside="true").json["skipped"] == 2
    assert {visit.headers["x-key"] for visit in receiver.visits()} == {"k"}


def test_the_commands(weir, site, receiver):
    (added,) = weir.json("webhook", "add", receiver.url, "--initial", "--header", "X-Key: a:b")
    name, receiver.answer = added["id"][:8], Page(status=500)
    *events, error = weir.json("run", site.serve("/feed", rss(1, 2, 3)), "--once", status=1)
    first, second, third = (event["detail"]["event_id"] for event in events)
    assert (error["type"], error["detail"]) == ("Error", {"webhook_id": added["id"]})
    assert "2 waiting" in weir("webhook", "skip", name).stdout
    assert weir.json("webhook", "pause", name)[0]["paused"]
    assert not weir.json("webhook", "resume", name)[0]["paused"]
    receiver.answer, receiver.refuses = Page(status=200), [second]
    assert weir.json("webhook", "retry", name, status=1)[0]["set_aside"] == 1
    assert second in weir("webhook", "set-aside", name).stdout
    receiver.refuses = []
    weir("webhook", "retry", name)
    assert [visit.headers["webhook-id"] for visit in receiver.visits()] == [first, second, third, second]
    assert {visit.headers["x-key"] for visit in receiver.visits()} == {"a:b"}


def test_skipping_names_the_event_that_it_gave_up(world, receiver, caplog):
    webhook_id = stuck(world, receiver, "ab")
    caplog.clear()
    for _ in range(3):
        world.client.webhooks.skip(webhook_id)
    first, second, third = caplog.messages
    assert (first[-3:], second[-3:]) == ("(a)", "(b)")
    assert third.startswith("no event is waiting")
