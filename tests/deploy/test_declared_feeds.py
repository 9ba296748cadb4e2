"""A deploy alone subscribes to feeds, and a redeploy follows the list."""

import json

from tests.support.feeds import rss


def test_a_deployed_list_is_polled_and_a_redeploy_changes_it(emulator, site, tmp_path):
    kept, dropped = site.serve("/kept", rss(1)), site.serve("/dropped", rss(2))
    file = tmp_path / "feeds.json"

    def deployed(rows, wanted):
        file.write_text(json.dumps(rows))
        stack = emulator.deploy("declared", validate=False, schedule="off", feeds=file)

        def applied():
            return {feed["url"]: (feed["tags"], feed["paused_by"]) for feed in stack.cli("feeds")} == wanted

        stack.tick_until(applied, "the list to be applied")
        return stack

    stack = deployed([{"url": kept, "tags": ["old"]}, dropped], {kept: (["old"], None), dropped: ([], None)})
    stack.tick_until(lambda: site.visits_to("/kept"), "the first poll")
    (feed,) = [feed for feed in stack.cli("feeds") if feed["url"] == kept]
    assert stack.titles_until("Post 1", feed) == ["Post 1"]

    deployed([{"url": kept, "tags": ["new"]}], {kept: (["new"], None), dropped: ([], "person")})
    assert stack.dead_letters() == {}
