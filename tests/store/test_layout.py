import boto3
import pytest

from feedweir.errors import BackendError
from feedweir.model.values import replace
from feedweir.ports import FORMAT
from feedweir.store import jobs
from tests.support.feeds import rss
from tests.support.site import Page


def billed_bytes(value):
    """An attribute's size by DynamoDB's rules, rounded against us."""
    [(kind, inner)] = value.items()
    if kind == "M":
        return 3 + sum(len(name) + 1 + billed_bytes(each) for name, each in inner.items())
    if kind == "L":
        return 3 + sum(1 + billed_bytes(each) for each in inner)
    return {"S": lambda: len(inner.encode()), "B": lambda: len(inner), "N": lambda: len(inner) // 2 + 2}.get(
        kind, lambda: 1
    )()


def test_the_record_that_every_poll_rewrites_stays_under_a_kilobyte(aws, site):
    headers = {"ETag": f'W/"{"e" * 40}"', "Last-Modified": "Wed, 23 Dec 2026 09:00:00 GMT"}
    feed = aws.feeds.add(site.origin + "/feed", check=False).id
    for newest in range(30, 50):
        site.serve("/feed", Page(rss(*range(newest, newest - 25, -1)), headers=headers))
        aws.clock.sleep(3600)
        aws.feeds.poll(feed)
    key = {"pk": {"S": f"feed#{feed}"}, "sk": {"S": "feed"}}
    item = boto3.client("dynamodb").get_item(TableName=aws.resources.table, Key=key)["Item"]

    assert item["format"] == {"N": str(FORMAT)}
    assert sum(len(name) + billed_bytes(value) for name, value in item.items()) <= 1024


def test_a_record_from_a_later_release_is_refused_rather_than_misread(world):
    feed = world.feeds.add("blog.example/feed", check=False).id
    [record] = world.ctx.table.get([jobs.key_of("poll", feed)])
    world.ctx.table.put([replace(record, format=FORMAT + 1)])
    with pytest.raises(BackendError, match="upgrade"):
        world.feeds.get(feed)
