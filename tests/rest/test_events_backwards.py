"""The last events, through the API, a tenant's client and the command line."""

import json
import subprocess

import pytest

from feedweir.model.event_log import Event
from tests.support.api import Api
from tests.support.feeds import rss


@pytest.fixture
def logged(world):
    details = [{"n": n, "tenant_id": "bolt" if n % 3 else "acme", "tags": ["odd"] * (n % 2)} for n in range(12)]
    for start in range(0, 12, 4):
        world.ctx.log.append([Event("NewEntry", detail) for detail in details[start : start + 4]])


def numbers(items):
    return [item["detail"]["n"] for item in items]


def test_pages_go_back_to_the_start_with_any_filter(api, world, logged):
    everything = api.all("/events", order="newest", limit=5)
    assert numbers(everything) == list(range(11, -1, -1))
    assert api.all("/events", before=everything[2]["cursor"], limit=4) == everything[3:]
    assert numbers(api.all("/events", order="newest", tag="odd", limit=2)) == [11, 9, 7, 5, 3, 1]
    assert numbers(Api(world.client.for_tenant("acme")).all("/events", order="newest", limit=3)) == [9, 6, 3, 0]


def test_both_directions_at_once_and_a_false_cursor_are_refused(api, logged):
    assert api("GET", "/events", order="newest", since="2026-01-01", status=422).json["field"] == "order"
    assert api("GET", "/events", before="nonsense", status=422).json["field"] == "before"


def test_the_command_prints_the_last_events_and_follows_from_them(weir, site):
    url = site.serve("/feed", rss(1, 2, 3))
    weir("run", "--once", url)
    everything = weir.json("events")
    assert weir.json("events", "--last", "1,000") == everything
    assert weir.json("events", "--last", 1, "--before", everything[-1]["cursor"]) == everything[-2:-1]
    assert weir("events", "--last", 1).stdout.strip().endswith(everything[-1]["detail"]["occurred_at"])
    with weir.start("events", "--last", 1, "--follow", "--json", stdout=subprocess.PIPE) as following:
        try:
            assert json.loads(following.stdout.readline()) == everything[-1]
            weir("run", "--once", site.serve("/feed", rss(1, 2, 3, 4)))
            assert json.loads(following.stdout.readline())["detail"]["title"] == "Post 4"
        finally:
            following.terminate()
