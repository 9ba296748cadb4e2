import json
import signal
import threading

import pytest

from tests.support.command import eventually
from tests.support.feeds import rss


@pytest.fixture
def daemon(weir, tmp_path):
    """Starts `feedweir run`. All that are started print to one file."""
    printed, logged, started = tmp_path / "out", tmp_path / "err", []

    def start(*arguments):
        logged.write_text("")
        with printed.open("a") as out, logged.open("a") as err:
            started.append(weir.start("-v", "run", *arguments, "--json", stdout=out, stderr=err))
        eventually(lambda: "Polling" in logged.read_text())
        return started[-1]

    start.titles = lambda: [json.loads(line)["detail"]["title"] for line in printed.read_text().split("\n")[:-1]]
    yield start
    for process in started:
        process.kill()
        process.wait()
    assert "Traceback" not in logged.read_text()


def test_it_sees_feeds_added_from_another_shell(daemon, weir, site):
    daemon()
    eventually(lambda: weir.json("status")[0]["polling"])
    assert "Nothing is polling" not in weir("-v", "add", site.serve("/a", rss(1))).stderr
    weir("add", site.serve("/b", rss(2)), "--no-check")
    eventually(lambda: sorted(daemon.titles()) == ["Post 1", "Post 2"])


def test_two_daemons_print_each_event_once(daemon, weir, site):
    both = daemon(), daemon()
    weir("add", site.serve("/a", rss(*range(10))), "--no-check")
    eventually(lambda: len(daemon.titles()) >= 10)
    for process in both:
        process.terminate()
        assert process.wait(60) == 0
    assert sorted(daemon.titles()) == [f"Post {n}" for n in range(10)]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_it_polls_concurrently_and_finishes_those_polls_when_stopped(daemon, site, number):
    release = threading.Event()
    urls = [site.serve(f"/{n}", lambda _, n=n: release.wait(60) and rss(n)) for n in range(4)]
    process = daemon(*urls, "--request-timeout", "60s")
    eventually(lambda: len(site.visits) == 4)
    process.send_signal(number)
    release.set()
    assert process.wait(60) == 0
    assert sorted(daemon.titles()) == [f"Post {n}" for n in range(4)]


def test_sighup_reads_the_list_and_the_stored_settings_again(daemon, weir, site, tmp_path):
    (listed := tmp_path / "feeds.txt").write_text(site.serve("/a", rss(1)))
    process = daemon(listed)
    eventually(lambda: daemon.titles() == ["Post 1"])
    weir("config", "set", "user_agent", "reloaded/1")
    listed.write_text(site.serve("/b", rss(2)))
    process.send_signal(signal.SIGHUP)
    eventually(lambda: daemon.titles() == ["Post 1", "Post 2"])
    assert site.visits_to("/b")[0].headers["user-agent"] == "reloaded/1"


def test_after_a_sigkill_it_carries_on_with_nothing_lost_or_repeated(daemon, weir, site):
    never = threading.Event()
    stuck = site.serve("/stuck", lambda _: never.wait(60))
    process = daemon(site.serve("/done", rss(1)), stuck, "--request-timeout", "60s")
    eventually(lambda: daemon.titles() == ["Post 1"] and site.visits_to("/stuck"))
    assert weir.json("status")[0]["queues"]["poll"]["in_flight"] == 1
    process.kill()
    process.wait()
    never.set()

    site.serve("/stuck", rss(2))
    site.serve("/done", rss(3, 1))
    weir("poll", site.origin + "/done")  # logged while nothing was printing
    daemon()
    eventually(lambda: len(daemon.titles()) == 3)
    assert (
        daemon.titles() == [event["detail"]["title"] for event in weir.json("events")] == ["Post 1", "Post 3", "Post 2"]
    )


def test_being_killed_again_and_again_is_not_held_against_the_feeds(daemon, site):
    release = threading.Event()
    urls = [site.serve(f"/{n}", lambda _, n=n: release.wait(60) and rss(n)) for n in range(3)]
    for kills in range(1, 5):
        process = daemon(*urls, "--request-timeout", "60s")
        eventually(lambda kills=kills: len(site.visits) == 3 * kills)  # and they start together each time
        process.kill()
        process.wait()
    release.set()
    daemon()
    eventually(lambda: sorted(daemon.titles()) == ["Post 0", "Post 1", "Post 2"])


def test_a_block_holds_for_its_very_next_poll(daemon, weir, site):
    url = site.serve("/a", rss(1))
    daemon(url)
    eventually(daemon.titles)
    weir("block", "add", "127.0.0.1")
    weir("refetch", url)
    eventually(lambda: "is blocked" in weir("show", url).stdout)
    assert len(site.visits) == 1
