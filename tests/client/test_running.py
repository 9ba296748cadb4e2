"""Who gets the events of a run: its caller, another run, or a command."""

import json
import threading
from itertools import islice
from shlex import quote

import pytest

from feedweir.client import run, run_position
from feedweir.errors import InvalidInput
from feedweir.store import cursors
from tests.support.feeds import rss
from tests.support.receiver import announce
from tests.support.site import Page


def titles(events):
    return [event.detail["title"] for event in events]


def written(path):
    return [json.loads(line)["detail"]["title"] for line in path.read_text().splitlines()]


def test_two_runs_give_each_event_once(embedded, monkeypatch):
    monkeypatch.setattr(run, "_OTHER_RUN_WAIT", 0)
    announce(embedded, *"abc")
    first = iter(embedded.client.run(once=True))
    assert titles(islice(first, 1)) == ["a"]
    assert titles(embedded.client.run(once=True)) == []
    assert titles(first) == [*"bc"]
    announce(embedded, "d")
    assert titles(embedded.client.run(once=True)) == ["d"]


def test_after_a_break_the_next_run_starts_with_the_event_that_was_in_hand(embedded):
    announce(embedded, *"abcd")
    for event in embedded.client.run(once=True):
        if event.detail["title"] == "c":
            break
    assert titles(embedded.client.run(once=True)) == [*"cd"]
    assert titles(embedded.client.run(once=True)) == []


@pytest.mark.parametrize(("seconds", "behind"), [(60, [0, 1, 2, 0, 1]), (0, [0] * 5)])
def test_a_run_saves_its_place_after_a_batch_or_a_while(embedded, monkeypatch, seconds, behind):
    monkeypatch.setattr(run_position.SharedPosition, "batch", 3)
    monkeypatch.setattr(run_position, "_SAVE_SECONDS", seconds)
    announce(embedded, *"abcde")
    unsaved = [
        int(event.cursor) - 1 - int(cursors.read(embedded.ctx.table, "run") or 0)
        for event in embedded.client.run(once=True)
    ]
    assert unsaved == behind


def test_a_command_gets_an_event_until_it_exits_0(world, tmp_path):
    out = quote(str(tmp_path / "out"))
    list(world.client.run(once=True, command="true"))
    announce(world, *"abc")
    choosy = world.client.run(once=True, command=f"""! tee -a {out} | grep -q '"title":"b"'""")
    assert (titles(choosy), choosy.command_failure) == (["a"], "the command exited 1 on event b")
    list(world.client.run(once=True))  # one that only prints takes nothing from the command
    assert titles(world.client.run(once=True, command=f"cat >> {out}")) == [*"bc"]
    assert written(tmp_path / "out") == [*"abbc"]


def test_a_first_command_starts_after_what_was_printed_and_what_it_takes_is_not_printed(world):
    announce(world, "a")
    list(world.client.run(once=True))
    assert titles(world.client.run(once=True, command="true")) == []
    announce(world, "b")
    assert titles(world.client.run(once=True, command="true")) == ["b"]
    assert titles(world.client.run(once=True)) == []


def test_a_daemon_tries_the_command_again(embedded, tmp_path):
    announce(embedded, *"ab")
    mark = quote(str(tmp_path / "failed once"))
    daemon = embedded.client.run(command=f"test -e {mark} || ! touch {mark}")
    assert titles(islice(daemon, 2)) == [*"ab"]


def test_an_empty_command_is_refused(embedded):
    with pytest.raises(InvalidInput, match="exec"):
        embedded.client.run(command=" ")


def test_webhooks_do_not_wait_for_the_end_of_a_long_round(embedded, site, monkeypatch):
    monkeypatch.setattr(run, "_CATCH_UP_EVERY", 0.05)
    delivered = threading.Event()
    slow = site.serve("/slow", lambda _: rss(1) if delivered.wait(10) else Page(status=500))
    embedded.client.webhooks.add(site.serve("/hook", lambda _: delivered.set() or Page()))
    announce(embedded, "a")
    assert titles(embedded.client.run(embedded.feeds.add(slow, check=False).id, once=True)) == ["a", "Post 1"]


def test_exec_from_the_command_line(weir, site):
    url = site.serve("/feed", rss(1, 2))
    (error,) = weir.json("run", url, "--once", "--exec", "exit 3", status=1)
    assert (error["type"], "exited 3" in error["error"]) == ("Error", True)
    assert weir.json("run", "--once", "--exec", "cat") == weir.json("events")
    assert weir.json("run", "--once", "--exec", "cat") == []
