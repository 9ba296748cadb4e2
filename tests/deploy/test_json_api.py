"""The deployed functions follow a paged JSON API."""

import json

from tests.support.json_api import PATHS, item, titles


def test_an_apis_items_arrive_once_over_a_burst_longer_than_a_page(stack, site, tmp_path):
    def serve(path, numbers, onward=None):
        return site.serve(path, json.dumps({"data": [item(number) for number in numbers], "next": onward}))

    (scraper := tmp_path / "scraper.json").write_text(json.dumps({"json": PATHS}))
    (feed,) = stack.cli("add", serve("/api", [2, 1]), "--scraper", str(scraper), "--no-check")
    stack.cli("refetch", feed["id"])
    assert stack.tick_for_titles(feed, 2) == titles([1, 2])

    serve("/api?page=2", [3, 2], "?page=3")
    serve("/api", [5, 4], "?page=2")
    stack.cli("refetch", feed["id"])
    assert stack.tick_for_titles(feed, 5) == titles(range(1, 6))
    stack.settle()
    assert site.visits_to("/api?page=3") == []
    assert stack.dead_letters() == {}
