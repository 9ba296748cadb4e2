"""The doctor on a stack, with the real handlers and adapters. tests/deploy/test_doctor.py has real breakages."""

from datetime import timedelta

import pytest

from feedweir.doctor import announcing, fetch_job, storage
from feedweir.doctor.examination import Examination
from feedweir.doctor.values import Hop, Release
from feedweir.errors import InvalidInput
from feedweir.jobs import dispatcher
from feedweir.model.values import replace
from feedweir.ports import FORMAT, Key, Record
from tests.support.feeds import rss
from tests.support.site import Page

STEPS = [*Hop, "versions", "quotas", "schedule", "cleanup"]


def failed(steps):
    return [name for name, step in steps.items() if not step.ok]


def test_it_passes_every_step_and_leaves_nothing(deployed):
    steps = deployed.doctor()
    assert (list(steps), failed(steps)) == (STEPS, [])
    assert "schedule off" in steps["schedule"].advice
    assert deployed.leftovers() == []


def test_nothing_ordinary_sees_the_entry_while_it_exists(deployed):
    client, seen, counted = deployed.world.client, [], []
    deployed.world.backend.base.metrics.record = lambda metric, value=1: counted.extend([metric] * int(value))

    def look(step):
        if step.step == "log":
            assert any(key[-1] == "marked-entry" for key in deployed.leftovers())
            deployed.world.clock.sleep(600)  # Repair passes over what may still be in the stream.
            since = deployed.world.clock.now() - timedelta(days=1)
            seen.append([*client.events.read(), *client.entries.list(), *client.feeds.list()])
            seen.append([*client.events.repair(since), client.events.replay(since), deployed.world.ctx.log.head()])

    assert failed(deployed.doctor(on_step=look)) == []
    assert seen == [[], [0, None]]
    assert [(each["Source"], each["DetailType"]) for each in deployed.published] == [("doctor.feedweir", "DoctorProbe")]
    assert counted == []


BREAKAGES = {
    "the queue refuses": (lambda it: it.deny("cli", "SendMessageBatch"), "queue", "AccessDenied"),
    "no event source": (lambda it: it.stopped.add("fetcher"), "fetcher", "1 waiting"),
    "no puts to the bucket": (lambda it: it.deny("fetcher", "PutObject"), "bucket", "PutObject"),
    "no gets from the bucket": (lambda it: it.deny("fetcher", "GetObject"), "bucket", "GetObject"),
    "the fetcher cannot write": (lambda it: it.deny("fetcher", "PutItem"), "table", "PutItem"),
    "the user cannot write": (lambda it: it.deny("cli", "PutItem"), "table", "PutItem"),
    "no stream mapping": (lambda it: it.stopped.add("announcer"), "stream", "no sign"),
    "the bus refuses": (lambda it: it.deny("announcer", "PutEvents"), "bus", "PutEvents"),
    "the bus drops it": (lambda it: it.stopped.add("rule"), "bus", "did not deliver"),
    "its queue is unreadable": (lambda it: it.deny("cli", "ReceiveMessage"), "bus", "own subscriber"),
    "the announcer cannot write": (lambda it: it.deny("announcer", "PutItem"), "log", "wrote nothing"),
    "only the log is denied": (
        lambda it: it.deny("announcer", "PutItem", when=lambda params: params["Item"]["pk"] == {"S": "log"}),
        "log",
        "PutItem",
    ),
}


@pytest.mark.parametrize(("breakage", "hop", "words"), BREAKAGES.values(), ids=BREAKAGES)
def test_it_names_the_broken_hop_alone_and_cleans_up(deployed, breakage, hop, words):
    breakage(deployed)
    steps = deployed.doctor()
    assert failed(steps) == [hop]
    assert words in steps[hop].error and steps[hop].advice
    assert [each for each in deployed.leftovers() if isinstance(each, tuple | str)] == []


def test_a_message_that_is_taken_late_does_nothing(deployed):
    deployed.stopped.add("fetcher")
    deployed.doctor()
    deployed.stopped.clear()
    deployed.run_functions()
    assert (deployed.leftovers(), deployed.published) == ([], [])


def test_an_event_that_a_new_rule_missed_is_sent_again(deployed):
    deployed.stopped.add("rule")
    steps = deployed.doctor(timeout=60, on_step=lambda step: step.step == "stream" and deployed.stopped.clear())
    assert (failed(steps), len(deployed.published)) == ([], 2)


def test_a_probe_that_cannot_be_announced_holds_up_no_real_event(deployed, site):
    site.serve("/feed", Page(rss(1)))
    feed = deployed.world.feeds.add(site.origin + "/feed", check=False)
    deployed.deny("announcer", "PutItem", when=lambda params: params["Item"]["pk"] == {"S": "log#doctor"})
    deployed.stopped.add("announcer")
    deployed.doctor()
    deployed.world.feeds.poll(feed.id)
    deployed.stopped.clear()
    deployed.run_functions()
    assert deployed.unannounced == []
    assert [event.detail["feed_id"] for event in deployed.world.client.events.read()] == [feed.id]


@pytest.mark.parametrize("after", ["queue", "table", "bus"])
def test_it_cleans_up_when_interrupted(deployed, after):
    def interrupt(step):
        if step.step == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        deployed.doctor(on_step=interrupt)
    assert deployed.leftovers() == []


def test_a_later_run_deletes_the_payload_of_a_killed_one_but_not_of_one_that_may_be_running(deployed, monkeypatch):
    def payloads():
        return list(deployed.world.ctx.blobs.list("raw/"))

    with monkeypatch.context() as killed:
        killed.setattr(Examination, "_clean_up", lambda _: None)
        deployed.doctor()
    deployed.doctor()
    assert len(payloads()) == 1
    deployed.world.clock.sleep(storage.LIFETIME.total_seconds() + 1)
    deployed.doctor()
    assert payloads() == []
    remaining = deployed.world.ctx.table.get([Key(*key) for key in deployed.leftovers()])
    assert remaining and all(record.expires_at < deployed.world.clock.time() for record in remaining)


def test_a_cleanup_that_fails_is_reported(deployed):
    deployed.deny("cli", "DeleteObjects")
    assert failed(deployed.doctor()) == ["cleanup"]


@pytest.mark.parametrize(("module", "part"), [(fetch_job, "the fetcher"), (announcing, "the announcer")])
def test_a_function_of_another_release_is_named(deployed, monkeypatch, module, part):
    monkeypatch.setattr(module, "THIS_RELEASE", Release("0.0.9", FORMAT))
    steps = deployed.doctor()
    assert failed(steps) == ["versions"]
    assert steps["versions"].error.startswith(f"{part} has feedweir 0.0.9") and "Deploy" in steps["versions"].advice


@pytest.mark.parametrize(("change", "advice"), [(None, "Deploy"), (-1, "Deploy"), (1, "Install")])
def test_a_stack_that_could_not_read_the_probe_is_sent_none(deployed, change, advice):
    deployed.output = change and replace(deployed.output, format=FORMAT + change)
    deployed.deny("cli", "PutItem", "SendMessageBatch")
    steps = deployed.doctor()
    assert failed(steps) == ["versions"] and "queue" not in steps
    assert steps["versions"].advice.startswith(advice)


def test_stored_data_of_a_later_format_fails_the_versions(deployed):
    deployed.world.ctx.table.put([Record(Key("dispatcher", "progress"), {}, format=FORMAT + 1)])
    assert f"has format {FORMAT + 1}" in deployed.doctor()["versions"].error


@pytest.mark.parametrize(("concurrency", "ok", "warns"), [(1000, True, False), (10, True, True), (0, False, True)])
def test_little_concurrency_is_advice_and_none_is_a_failure(deployed, concurrency, ok, warns):
    deployed.concurrency = concurrency
    step = deployed.doctor()["quotas"]
    assert (step.ok, "Service Quotas" in (step.advice or "")) == (ok, warns)


def test_denied_look_ups_are_no_failure(deployed):
    deployed.deploy(scheduled=True)
    dispatcher.tick(deployed.world.ctx)
    deployed.deny("cli", "GetAccountSettings", "DescribeRule")
    steps = deployed.doctor()
    assert failed(steps) == [] and "not checked" in steps["quotas"].advice


def test_the_schedule_must_be_enabled_and_tick(deployed):
    deployed.deploy(scheduled=True)
    assert "has not run" in deployed.doctor()["schedule"].error
    dispatcher.tick(deployed.world.ctx)
    deployed.schedule_state = "DISABLED"
    assert "enable-rule --name Tick" in deployed.doctor()["schedule"].advice


def test_it_waits_for_a_new_stacks_first_tick(deployed):
    def tick_during_the_wait(step):
        if step.step == "quotas":
            deployed.world.clock.meanwhile = lambda: dispatcher.tick(deployed.world.ctx)

    deployed.deploy(scheduled=True)
    assert failed(deployed.doctor(on_step=tick_during_the_wait)) == []


def test_another_accounts_bus_passes_with_a_caveat(deployed):
    deployed.deploy(rule="")
    deployed.stopped.add("rule")
    steps = deployed.doctor()
    assert failed(steps) == [] and "another account" in steps["bus"].advice


@pytest.mark.parametrize("timeout", [0, -1, 1801, float("nan")])
def test_a_bad_timeout_is_refused(deployed, timeout):
    with pytest.raises(InvalidInput, match="timeout"):
        deployed.doctor(timeout=timeout)
