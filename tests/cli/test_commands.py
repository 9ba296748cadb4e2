import subprocess
import sys

import pytest

from tests.support.feeds import post, rss
from tests.support.site import Page


def test_a_feed_goes_from_add_to_raw(weir, site):
    url = site.serve("/feed", rss(2, 1))
    added = weir("-v", "add", url, "--tag", "news", "--interval", "15m")
    assert str(weir.store) in added.stderr
    assert "Nothing is polling" in added.stderr

    [poll] = weir.json("poll", url)
    assert (poll["outcome"], poll["error"], poll["feed"]["schedule"]["interval_sec"]) == ("new_entries", None, 900)
    assert weir.json("feeds", "--tag", "news") == weir.json("show", url) == [poll["feed"]]
    assert weir.json("entries", "--since", "1h") == poll["new_entries"][::-1]
    first, second = weir.json("events")
    assert weir.json("events", "--after", first["cursor"]) == [second]

    [entry] = weir.json("entry", first["detail"]["entry_uid"])
    assert (entry["published"], entry["updated"], entry["authors"]) == ("2026-01-05T10:00:00Z", None, [])
    assert weir("raw", entry["raw_refs"][0]["fetch_id"], text=False).stdout == rss(2, 1).encode()
    assert weir.json("raw", entry["raw_refs"][0]["fetch_id"])[0]["http_status"] == 200
    assert weir.json("status")[0]["last_day"] == {"polls": 1, "poll_errors": 0, "new_entries": 2}


def test_feeds_are_managed_by_name_or_by_selection(weir):
    [one], [other] = (weir.json("add", f"{name}.example/feed", "--no-check", "--tag", name) for name in "ab")
    assert [feed["id"] for feed in weir.json("pause", "--tag", "a")] == [one["id"]]
    assert [feed["health"] for feed in weir.json("resume", "--health", "paused")] == ["pending"]
    assert [bool(line.get("error")) for line in weir.json("refetch", "nothing", other["id"], status=1)] == [True, False]
    weir("pause", status=2)

    assert "--yes" in weir("remove", "--all", status=2).stderr
    weir("remove", "--all", stdin="n\n", status=1)
    weir("remove", one["url"], stdin="y\n")
    assert [feed["id"] for feed in weir.json("remove", "--all", "--purge", "--yes")] == [other["id"]]


def test_once_polls_what_is_given_or_due_and_a_second_run_announces_nothing(weir, site, tmp_path):
    weir("add", site.serve("/due", rss(1)), "--no-check")
    listed = tmp_path / "feeds.txt"
    listed.write_text(f"# mine\r\n{site.serve('/listed', rss(2))}\r\n\r\n", encoding="utf-16")
    arguments = ["run", "--once", listed, site.serve("/given", rss(3))]

    assert sorted(event["detail"]["title"] for event in weir.json(*arguments)) == ["Post 1", "Post 2", "Post 3"]
    assert weir.json(*arguments) == []
    assert [len(site.visits_to(path)) for path in ("/due", "/listed", "/given")] == [1, 2, 2]


def test_once_reports_a_failing_feed_and_finishes_the_others(weir, site):
    lines = weir.json("run", "--once", site.serve("/bad", Page(status=500)), site.serve("/good", rss(1)), status=1)
    assert sorted(line["type"] for line in lines) == ["Error", "FeedHealthChanged", "NewEntry"]
    assert "HTTP 500" in lines[-1]["error"]


def test_parse_needs_no_store_and_a_bad_file_stops_no_other(weir, tmp_path):
    (good := tmp_path / "good.xml").write_text(
        rss(post(1, link="/one", description="<p>Hi<script>x()</script></p>"), 2, 2)
    )
    (page := tmp_path / "page.html").write_text("<html></html>")
    absent, html, parsed = weir.json(
        "parse", tmp_path / "absent", page, good, "--base", "https://blog.example/feed", status=1
    )

    assert "No such file" in absent["error"]
    assert "HTML page" in html["error"]
    assert [entry["title"] for entry in parsed["entries"]] == ["Post 1", "Post 2", "Post 2"]
    assert (parsed["entries"][0]["canonical_link"], parsed["entries"][0]["summary"]) == (
        "https://blog.example/one",
        "<p>Hi</p>",
    )
    assert not any(weir.store.iterdir())


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["show", "abc"], 1, "no feed 'abc'"),
        (["entry", "abc"], 1, "no entry"),
        (["raw", "../../x"], 1, "not the id of a payload"),
        (["run", "--once", "absent.opml"], 1, "cannot read absent.opml"),
        (["add", "file:///feed.xml"], 2, "not an http or https address"),
        (["add", "a.example", "--interval", "often"], 2, "interval: cannot use 'often'"),
        (["events", "--after", "nonsense"], 2, "cursor"),
    ],
)
def test_bad_input_names_its_cause(weir, arguments, status, words):
    [line] = weir.json(*arguments, status=status)
    assert words in line["error"]


def test_a_publishers_text_cannot_drive_the_terminal(weir, site):
    weir("run", "--once", site.serve("/feed", rss(post(1, title="Red \u009b31m and \u202eback\tagain"))))
    [line] = weir("entries").stdout.splitlines()
    assert line.split("\t")[2].isprintable()


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "boto3 botocore aws_cdk rich urllib3 feedweir.client"),
        (["feeds"], "botocore aws_cdk rich feedparser"),
    ],
)
def test_heavy_imports_stay_lazy(weir, arguments, unwanted):
    line = [sys.executable, "-X", "importtime", "-m", "feedweir", *arguments]
    report = subprocess.run(line, env=weir.env, capture_output=True, text=True, check=True).stderr
    imported = {row.rpartition("|")[2].strip() for row in report.splitlines()}
    assert "click" in imported
    assert not imported & set(unwanted.split())


def test_the_demo_shows_first_and_later_entries_and_leaves_the_store_alone(weir):
    events = weir.json("demo")
    assert {event["detail"]["initial"] for event in events} == {True, False}
    assert len({event["detail"]["canonical_link"] for event in events}) == len(events)
    assert not any(weir.store.iterdir())


def test_edit_changes_named_or_selected_feeds(weir, site):
    [feed] = weir.json("add", site.origin + "/old", "--no-check", "--tag", "old")
    url = site.serve("/new", rss(1))
    weir("edit", feed["id"], "--url", url, "--tag", "a", "--tag", "b", "--bearer", "-", stdin="hunter2\n")
    [edited] = weir.json("edit", "--tag", "a", "--remove-tag", "b", "--policy", "classic", "--user-agent", "mine/1")
    assert (edited["url"], edited["tags"], edited["schedule"]["policy"]) == (url, ["a"], "classic")
    weir("poll", feed["url"])
    assert (site.visits[0].headers["user-agent"], site.visits[0].headers["authorization"]) == (
        "mine/1",
        "Bearer hunter2",
    )
    assert (weir.store / "secrets.json").stat().st_mode & 0o777 == 0o600

    [edited] = weir.json("edit", url, "--unset", "user-agent", "--no-credentials")
    assert (edited["settings"], edited["credentials"]) == ({"policy": "classic"}, [])
    weir("edit", url, status=2)
    assert "max_interval" in weir("edit", url, "--min-interval", "2d", status=2).stderr


def test_show_explains_the_schedule(weir, site):
    weir("run", "--once", url := site.serve("/feed", rss(*range(0, 24 * 30, 24))))
    shown = weir("show", url).stdout
    assert weir.json("show", url)[0]["schedule"]["reason"] in shown
    assert all(words in shown for words in ("Recent polls", "200  new_entries (20)", "When it publishes", "Sun"))


def test_hosts_and_blocks_are_set_listed_and_lifted(weir):
    [host] = weir.json("host", "set", "Blog.example", "--rps", "5")
    assert (host["domain"], host["rps"], host["concurrency"]) == ("blog.example", 5, 10)
    assert weir.json("host", "list") == weir.json("host", "unset", "blog.example") == [host]
    [block] = weir.json("block", "add", "blog.example", "--reason", "spam")
    assert "blocked (spam)" in weir.json("add", "www.blog.example", "--no-check", status=1)[0]["error"]
    assert weir.json("block", "list") == weir.json("block", "remove", "blog.example") == [block]
    assert weir.json("host", "list") == weir.json("block", "list") == []
