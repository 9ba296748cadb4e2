"""The commands say what is so: of a feed that is gone, a refetch that must wait, and stored articles."""

from tests.support.feeds import post, rss
from tests.support.site import Page


def test_status_names_a_feed_that_is_gone_and_fails(weir, site):
    weir("run", "--once", url := site.serve("/feed", rss(1)))
    assert "Nothing needs a person." in weir("status").stdout
    site.serve("/feed", Page(status=410))
    weir("poll", url, status=1)
    needs = weir("status", status=1).stdout.partition("Needs a person")[2]
    assert url in needs
    assert "HTTP 410" in needs


def test_show_counts_each_error_apart_and_refetch_says_that_it_must_wait(weir, site):
    weir("add", url := site.serve("/feed", Page(status=500)), "--no-check")
    weir("poll", url, status=1)
    site.serve("/feed", Page(status=503, headers={"Retry-After": "3600"}))
    weir("poll", url, status=1)
    facts = dict(line.split(None, 1) for line in weir("show", url).stdout.splitlines() if " " in line.strip())
    assert (facts["Error"].endswith("(1 in a row)"), facts["Failures"]) == (True, "2 in a row")
    assert "The server asked for a pause" in weir("refetch", url).stderr


def test_reparse_does_not_count_articles_as_unreadable(weir, site):
    text = "<html><title>Post 1</title><article>" + "<p>The river rose overnight, and the weir held.</p>" * 40
    link = site.serve("/one", Page(text, headers={"Content-Type": "text/html"}))
    weir("run", "--once", url := site.serve("/feed", rss(post(1, link=link))))
    assert "\t1 done" in weir("full-text", url).stdout
    assert "\t0 unreadable" in weir("reparse", url).stdout


def test_a_webhooks_address_given_twice_is_warned_of(weir, site):
    [first] = weir.json("webhook", "add", url := f"{site.origin}/hook")
    assert f"also that of webhook {first['id'][:8]}" in weir("webhook", "add", url).stderr


def test_a_selection_leaves_out_the_feeds_that_cannot_be_fetched(weir, site):
    weir("add", active := site.serve("/active", rss(1)))
    weir("add", paused := site.serve("/paused", rss(2)))
    weir("pause", paused)
    weir("push", "add", "alerts")
    assert [feed["url"] for feed in weir.json("refetch", "--all")] == [active]
    assert {result["feed"]["url"] for result in weir.json("poll", "--all")} == {active, paused}
    assert "is paused" in weir("refetch", paused, status=1).stderr


def test_a_webhook_with_an_event_set_aside_is_refusing(weir, site):
    weir("webhook", "add", site.serve("/hook", Page(status=400)), "--initial")
    weir("run", "--once", site.serve("/feed", rss(1)))
    assert "refusing" in weir("webhook", "list").stdout
