"""Settings, blocks and budgets: what they keep, what they accept, and how soon other processes go by them."""

import copy
import json
from datetime import UTC, datetime, timedelta

import pytest

from feedweir.client import Client
from feedweir.errors import InvalidInput
from feedweir.model.time import parse_moment
from feedweir.settings import read_setting
from tests.support.api import Api
from tests.support.faults import Fuse
from tests.support.feeds import rss
from tests.support.http_api import behind_gateway


@pytest.fixture
def other(world):
    """A client with a cache of its own, as another process has."""
    world.backend.context()
    return Client(copy.copy(world.backend))


def test_the_api_goes_by_what_another_process_has_just_changed(world, other, site):
    def add(url):
        return send("POST", "/feeds", json.dumps({"url": url}).encode())

    url = site.serve("/feed", rss(1))
    with behind_gateway(world) as send:
        other.config.set("max_interval", "7d")
        assert send("PUT", "/settings/min_interval", b'{"value": "2d"}').status == 200
        other.blocks.add("127.0.0.1", reason="it asked")
        assert "is blocked (it asked)" in add(url).json["detail"]
        assert site.visits == []
        other.blocks.remove("127.0.0.1")
        assert add(url).status == 201


def test_looking_for_changes_is_one_read(world):
    world.client.blocks.add("example.org")
    fuse = Fuse()
    world.swap(table=fuse.wrap(world.ctx.table))
    world.client.config.refresh()
    fuse.calls.clear()
    world.client.config.refresh()
    assert fuse.calls == ["get"]


def test_a_reset_keeps_to_the_bounds_and_changes_nothing_if_it_cannot(world, other):
    other.config.set("max_interval", "7d")
    world.client.config.set("min_interval", "2d")
    assert Api(world.client)("DELETE", "/settings/max_interval", status=422).json["field"] == "max_interval"
    assert world.ctx.settings.max_interval == 7 * 86400
    for name in ("min_interval", "max_interval"):
        assert other.config.unset(name).source == "default"


def test_a_feeds_own_bound_cannot_be_reset_past_the_other(embedded):
    feed = embedded.feeds.add("https://a.example/", check=False, min_interval="2d", max_interval="7d")
    with pytest.raises(InvalidInput, match="shorter than min_interval"):
        embedded.feeds.edit(feed.id, max_interval=None)


def test_blocking_again_keeps_the_date_and_the_reason_unless_another_is_given(world):
    blocks = world.client.blocks
    first = blocks.add("example.org", reason="it asked")
    world.clock.sleep(60)
    assert blocks.add("Example.org") == blocks.add("example.org", reason=" ") == first
    again = blocks.add("example.org", reason="spam")
    assert (again.added_at, again.reason) == (first.added_at, "spam")


@pytest.mark.parametrize(
    ("typed", "listed"),
    [("[::1]", "::1"), ("2001:DB8::1", "2001:db8::1"), ("=[::1]", "=::1"), ("a.example:8080", "a.example")],
)
def test_a_block_or_a_budget_is_removed_by_the_name_that_lists_it(embedded, typed, listed):
    api, hosts = Api(embedded.client), embedded.client.hosts
    assert api("POST", "/blocked-domains", {"domain": typed}, status=201).json["domain"] == listed
    api("DELETE", f"/blocked-domains/{listed}")
    assert api.all("/blocked-domains") == []
    assert hosts.unset(hosts.set(typed.lstrip("="), rps=2).domain).domain == listed.lstrip("=")


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("interval", "15\xa0min", 900),
        ("interval", "1.5 h", 5400),
        ("interval", "1 hour 30 Minutes", 5400),
        ("stale_after", "3,650 d", 3650 * 86400),
        ("max_items", "10,000", 10_000),
        ("host_rps", "1e+06", 1e6),
        ("max_body_bytes", "1,000\xa0KB", 1000 << 10),
        ("max_body_bytes", "512 bytes", 512),
        ("max_media_bytes", "1.5 TB", 3 << 39),
    ],
)
def test_a_value_is_read_as_it_is_printed(name, text, value):
    assert read_setting(name, text) == value


@pytest.mark.parametrize(
    ("name", "text"),
    [("interval", "1 month"), ("interval", "500ms"), ("interval", "1,5 h"), ("host_rps", "0,500"), ("priority", "1,0")],
)
def test_a_value_that_could_be_misread_is_refused(name, text):
    with pytest.raises(InvalidInput):
        read_setting(name, text)


@pytest.mark.parametrize("text", ["2h", "120 min", "2\xa0h ago", "2026-03-01T10:00:00Z"])
def test_a_time_is_read_as_it_is_printed(text):
    now = datetime(2026, 3, 1, 12, tzinfo=UTC)
    assert parse_moment(text, now) == now - timedelta(hours=2)
