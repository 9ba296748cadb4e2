"""The command as cron runs it: with no terminal, a path that may be wrong, and a disk that may be full."""

import json
import os
import pty
import resource
import subprocess
from pathlib import Path

import pytest

from tests.support.command import eventually
from tests.support.feeds import rss

needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")


def finish(weir, *line, **streams):
    with weir.start(*line, **{"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, **streams}) as process:
        said = process.communicate(timeout=90)[1]
    return process.returncode, said


@pytest.mark.parametrize("line", ["run --once", "feeds", "poll --all", "prune --yes", "config unset host_rps"])
def test_a_mistyped_store_is_named_and_not_made(weir, tmp_path, line):
    [failure] = weir.json("--store", tmp_path / "typo", *line.split(), status=1)
    assert f"no store at {tmp_path / 'typo'}" in failure["error"]
    assert not (tmp_path / "typo").exists()


def test_status_has_a_mistyped_store_as_its_problem(weir, tmp_path):
    [status] = weir.json("--store", tmp_path / "typo", "status", status=1)
    assert f"no store at {tmp_path / 'typo'}" in status["problems"][0] and not status["polling"]
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize("line", ["run", "serve --port 0 --no-browser"])
def test_a_service_makes_its_store_and_says_so(weir, tmp_path, line):
    with weir.start(
        "--store", tmp_path / "new", *line.split(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as it:
        try:
            assert f"no store at {tmp_path / 'new'}, so a new one is made" in it.stderr.readline()
            eventually((tmp_path / "new/feedweir.db").exists)
        finally:
            it.terminate()


def test_a_folder_of_other_things_is_no_store_and_is_never_copied(weir, tmp_path):
    weir.env["FEEDWEIR_STORE"] = str(tmp_path)
    assert f"no store at {tmp_path}" in weir("copy", "--to-store", tmp_path / "copy", status=1).stderr
    assert list(tmp_path.iterdir()) == [weir.store]


def test_a_store_is_made_only_for_something_to_put_in_it(weir, site, tmp_path):
    url = site.serve("/feed", rss(1))
    (listed := tmp_path / "feeds.txt").write_text(url)
    first_steps = [("run", "--once", url), ("add", url), ("import", listed), ("config", "set", "host_rps", 5)]
    for number, line in enumerate(first_steps):
        weir("--store", tmp_path / str(number), *line)
        assert (tmp_path / str(number) / "feedweir.db").exists()

    weir.store.rmdir()
    weir("run", "--once", tmp_path / "absent.txt", status=1)
    assert "would_add" in weir("import", listed, "--dry-run").stdout
    assert url in weir("discover", url).stdout
    assert not weir.store.exists()


def test_the_default_store_is_made_for_a_look_but_not_for_a_round(weir, tmp_path):
    weir.env |= {"FEEDWEIR_STORE": "", "HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path / "data")}
    assert "no store at" in weir("run", "--once", status=1).stderr
    weir("feeds")
    weir("run", "--once")


def test_a_run_that_goes_well_is_silent_unless_on_a_terminal(weir, site, tmp_path):
    (listed := tmp_path / "feeds.txt").write_text(site.serve("/feed", rss(1)))
    lines = [
        ("run", "--once", listed),
        ("refetch", "--all"),
        ("prune", "--yes"),
        ("feeds", "--health", "paused"),
        ("copy", "--to-store", tmp_path / "copy"),
    ]
    assert {line: weir(*line).stderr for line in lines} == dict.fromkeys(lines, "")

    screen, terminal = pty.openpty()
    finish(weir, "run", "--once", stderr=terminal)
    os.close(terminal)
    assert f"Using store {weir.store}" in os.read(screen, 4096).decode()
    os.close(screen)


@needs_full_device
@pytest.mark.parametrize("line", ["--help", "config", "config --json", "export opml"])
def test_a_full_stdout_is_one_line_and_a_failure(weir, line):
    with Path("/dev/full").open("w") as full:
        said = finish(weir, *line.split(), stdout=full)
    assert said == (1, "error: cannot write the output: No space left on device; free some disk space\n")


@needs_full_device
def test_events_that_could_not_be_printed_come_with_the_next_run(weir, site):
    reader, closed_pipe = os.pipe()
    os.close(reader)
    assert finish(weir, "run", "--once", site.serve("/feed", rss(1)), "--json", stdout=closed_pipe) == (0, "")
    assert finish(weir, "show", "absent", "--json", stdout=closed_pipe)[0] == 1
    os.close(closed_pipe)
    with Path("/dev/full").open("w") as full:
        assert finish(weir, "run", "--once", "--json", stdout=full, stderr=full)[0] == 1
        assert finish(weir, "-v", "prune", "--yes", stderr=full)[0] == 0
    assert [event["type"] for event in weir.json("run", "--once")] == ["NewEntry"]


@pytest.mark.parametrize("room", [0, 40_000, 100_000])
def test_a_store_with_no_room_fails_without_a_traceback_and_loses_nothing(weir, site, room):
    weir("add", site.serve("/feed", rss(*range(50))), "--no-check", "--first-sync-limit", 50)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "preexec_fn": limit_files}
    with weir.start("run", "--once", "--json", **streams) as process:
        printed, said = process.communicate(timeout=90)
    assert (process.returncode, "Traceback" in said, "unexpected" in said) == (1, False, False), said
    assert "disk" in json.loads(printed.splitlines()[-1])["error"]
    weir("run", "--once")
    assert len(weir.json("entries", "--limit", 100)) == 50
