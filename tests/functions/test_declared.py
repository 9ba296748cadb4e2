"""The dispatcher's handler notices a deployed list, and the chores lane applies it."""

import os
from hashlib import sha256
from unittest import mock

import boto3
import msgspec
import pytest

from feedweir.errors import BackendError
from feedweir.feeds import declare_job
from feedweir.feeds.declared_state import SOURCE_VARIABLE, DeclaredFeed
from feedweir.model.values import replace
from feedweir.store import feeds
from feedweir_functions import dispatcher
from tests.support.feeds import rss
from tests.support.world import lambda_context, open_world


@pytest.fixture
def world(tmp_path):
    with open_world("moto", tmp_path) as world:
        boto3.client("s3").create_bucket(Bucket="assets")
        yield world


@pytest.fixture
def rows(site):
    return [DeclaredFeed(site.serve(f"/{name}", rss(1))) for name in "abc"]


def deploy(world, *rows, listed=True):
    body, variables = msgspec.json.encode(rows), {}
    if listed:
        boto3.client("s3").put_object(Bucket="assets", Key=(key := sha256(body).hexdigest()), Body=body)
        variables = {SOURCE_VARIABLE: f"s3://assets/{key}"}
    with mock.patch.dict(os.environ, variables), mock.patch.object(dispatcher, "stack", lambda: world.backend):
        dispatcher.handler({}, lambda_context())
    world.advance(60)


def healths(world):
    return {feed.url[-1]: "paused" if feed.health == "paused" else "active" for feed in world.feeds.list()}


def test_listed_feeds_are_added_and_polled(world, rows):
    deploy(world, replace(rows[0], tags=("news",), tenant_id="acme", settings={"max_items": "5"}))
    world.advance(60)
    (feed,) = world.feeds.list()
    assert (feed.tags, feed.tenant_id, feed.settings) == (("news",), "acme", {"max_items": "5"})
    assert world.titles() == ["Post 1"]


def test_a_changed_row_takes_away_only_what_the_list_gave(world, rows):
    deploy(world, replace(rows[0], tags=("old",), settings={"policy": "fixed", "interval": "2h", "max_items": "5"}))
    world.feeds.edit(rows[0].url, add_tags=["mine"], patience=2)
    deploy(world, replace(rows[0], tags=("new",), settings={"max_items": "7"}))
    feed = world.feeds.get(rows[0].url)
    assert (feed.tags, feed.settings) == (("mine", "new"), {"max_items": "7", "patience": "2"})


def test_dropped_feeds_are_paused_and_come_back_unless_paused_by_hand(world, rows):
    world.feeds.add(rows[2].url)
    deploy(world, *rows[:2])
    world.feeds.pause(rows[1].url)
    deploy(world)
    assert healths(world) == {"a": "paused", "b": "paused", "c": "active"}
    world.feeds.poll(rows[0].url)
    deploy(world, replace(rows[0], settings={"max_items": "5"}), rows[1])
    assert healths(world) == {"a": "active", "b": "paused", "c": "active"}


def test_a_deploy_with_no_list_changes_nothing_and_a_later_list_still_drops_rows(world, rows):
    deploy(world, replace(rows[0], tags=("news",)), rows[1])
    deploy(world, listed=False)
    assert healths(world) == {"a": "active", "b": "active"}
    assert world.feeds.get(rows[0].url).tags == ("news",)
    deploy(world, rows[1])
    assert healths(world) == {"a": "paused", "b": "active"}


def test_a_row_can_say_paused(world, rows):
    deploy(world, replace(rows[0], paused=True))
    assert healths(world) == {"a": "paused"}
    deploy(world, rows[0])
    assert healths(world) == {"a": "active"}


def test_a_moved_feed_stays_when_the_list_follows_it(world, rows):
    deploy(world, rows[0])
    world.feeds.edit(rows[0].url, url=rows[1].url)
    deploy(world, rows[1])
    assert healths(world) == {"b": "active"}


def test_a_run_that_is_out_of_time_is_continued(world, rows, monkeypatch):
    monkeypatch.setattr(declare_job, "BATCH", 2)
    monkeypatch.setattr(declare_job, "SECONDS", -1)
    deploy(world, *rows)
    assert len(healths(world)) == 2
    world.advance(60)
    assert len(healths(world)) == 3


def test_what_a_dying_run_added_is_paused_by_the_next_list(world, rows):
    create_many = feeds.create_many

    def dying(*arguments):
        create_many(*arguments)
        raise BackendError("lost")

    with mock.patch.object(feeds, "create_many", dying):
        deploy(world, rows[0])
    deploy(world, rows[1])
    assert healths(world) == {"a": "paused", "b": "active"}


def test_a_refused_row_holds_up_no_other_and_is_tried_again(world, rows):
    world.client.config.set("max_interval", "1h")
    world.backend.reload()
    deploy(world, replace(rows[0], settings={"min_interval": "2h"}), rows[1])
    assert set(healths(world)) == {"b"}
    world.client.config.set("max_interval", "3h")
    world.advance(3600)
    assert set(healths(world)) == {"a", "b"}


def test_rows_beyond_a_tenants_quota_wait_until_it_is_raised(world, rows):
    world.client.tenants.set("acme", max_feeds=2)
    deploy(world, *(replace(row, tenant_id="acme") for row in rows))
    assert healths(world).keys() == {"a", "b"}
    world.client.tenants.set("acme", max_feeds=3)
    world.advance(3700)
    assert healths(world).keys() == {"a", "b", "c"}
