"""A store is copied to the emulated stack by a user who has only `grant_cli`."""

import json

from tests.deploy.tools import isolated
from tests.support.feeds import rss
from tests.support.forking import run_forked


def without_storage(entries):
    """An entry says where its payloads are, which is all that a copy changes."""
    return json.loads(json.dumps(entries), object_hook=lambda fields: fields | {"storage": None})


def test_a_copied_store_lists_the_same_and_its_next_poll_announces_only_what_is_new(stack, weir, site):
    # The store has no settings and no webhooks, which would reach the other tests on this stack.
    weir("add", site.serve("/open", rss(1, 2)), "--tag", "copied")
    weir("add", site.serve("/members", rss(3, 4)).replace("://", "://ann:sesame@"), "--tag", "copied")
    weir("run", "--once")
    weir("refetch", "--tag", "copied")
    feeds = weir.json("feeds")
    entries = {feed["id"]: weir.json("entries", "--feed", feed["id"]) for feed in feeds}
    site.serve("/open", rss(1, 2, 5))
    site.serve("/members", rss(3, 4, 5))
    stack.tick()  # The dispatcher's watermarks now lie beyond the times at which the store listed its jobs.

    done = run_forked(
        ["--store", str(weir.store), "copy", "--to-stack", stack.name, "--json"], isolated(**stack.operator)
    )
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert (summary["feeds"], summary["entries"], summary["secrets"], summary["problems"]) == (2, 4, 1, [])
    assert stack.cli("feeds", "--tag", "copied") == feeds
    for feed_id, listed in entries.items():
        assert len(listed) == 2
        assert without_storage(stack.cli("entries", "--feed", feed_id)) == without_storage(listed)

    site.visits.clear()
    stack.tick_until(lambda: len({visit.path for visit in site.visits}) == 2, "the copied feeds' polls")
    for feed in feeds:  # The stream keeps its order, so an event from the copy would have come first.
        assert stack.titles_until("Post 5", feed) == ["Post 5"]
    assert site.visits_to("/members")[0].headers["authorization"] == "Basic YW5uOnNlc2FtZQ=="
    stack.settle()
    stack.cli("pause", "--tag", "copied")
