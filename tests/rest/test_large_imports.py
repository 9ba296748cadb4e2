"""Imports on a stack, where each write is a round trip, SSM takes three a second, and a request has 29 seconds."""

import threading
from collections import Counter
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from feedweir.backends.aws.secrets import SsmSecrets
from feedweir.errors import BackendError, InvalidInput
from feedweir.parsing.lists.rows import Listed
from feedweir.store import feeds, secrets
from feedweir.wiring.aws import AwsBackend
from tests.support.aws import create_resources
from tests.support.http_api import behind_gateway
from tests.support.standin import standing_in
from tests.support.standin.errors import refusal
from tests.support.world import SETTINGS, AwsWorld, FakeClock

pytestmark = pytest.mark.slow


@pytest.fixture
def stack():
    clock = FakeClock()
    with standing_in(clock) as cloud:
        resources = create_resources()
        world = AwsWorld(AwsBackend(resources, SETTINGS, clock), clock, resources)
        with world.client, behind_gateway(world) as send:
            yield SimpleNamespace(world=world, cloud=cloud, clock=clock, send=send)


def throttle_ssm(stack):
    """Let three writes through in each second. Gives the count of calls by what became of them."""
    calls, by_second = Counter(), Counter()

    def around(call, proceed):
        if call.operation in ("PutParameter", "DeleteParameter"):
            by_second[second := int(stack.clock.time())] += 1
            calls["taken" if by_second[second] <= 3 else "throttled"] += 1
            if by_second[second] > 3:
                raise refusal("ThrottlingException", "Rate exceeded")
        return proceed()

    stack.cloud.around = around
    return calls


@contextmanager
def writes_in_rounds_of(stack, width):
    """Hold each write until `width` are in flight, so that serial ones fail. Gives a list with an item a round."""
    rounds = []
    barrier = threading.Barrier(width, lambda: rounds.append(width))

    def around(call, proceed):
        if call.operation == "PutItem":
            barrier.wait(timeout=60)
        return proceed()

    stack.cloud.around = around
    yield rounds


def listing(numbers, login=""):
    return "\n".join(f"https://{login.format(number)}site{number}.example/feed" for number in numbers).encode()


def statuses(items):
    return Counter(item["status"] for item in items)


def passwords(world):
    stored = feeds.read_many(world.ctx.table, feeds.ids(world.ctx.table))
    found = (secrets.read_headers(world.ctx.secrets, feed.profile.credentials) for feed in stored)
    return {headers["Authorization"] for headers in found}


def test_a_thousand_rows_take_two_hundred_rounds_of_writes(stack):
    with writes_in_rounds_of(stack, 20) as rounds:
        page = stack.send("POST", "/opml", listing(range(1000)), tag="news").json
    assert (statuses(page["items"]), page["next_cursor"], len(rounds)) == ({"added": 1000}, None, 200)
    assert [item["url"] for item in page["items"]] == listing(range(1000)).decode().split()


def test_tagging_syncing_and_pausing_are_done_side_by_side_too(stack):
    with writes_in_rounds_of(stack, 20):
        added = stack.send("POST", "/opml", listing(range(40)), sync="true").json["items"]
        tagged = stack.send("POST", "/opml", listing(range(40)), tag="old").json["items"]
        synced = stack.send("POST", "/opml", listing(range(20)), sync="true", tag="new").json["items"]
    assert (statuses(added), statuses(tagged)) == ({"added": 40}, {"updated": 40})
    assert statuses(synced) == {"updated": 20, "paused": 20}


@pytest.mark.parametrize("sync", ["false", "true"])
def test_rows_with_logins_are_taken_over_several_requests_that_each_end_in_time(stack, sync):
    stack.send("POST", "/opml", b"https://old:pw@dropped.example/", sync="true")
    calls, body = throttle_ssm(stack), listing(range(130), "user:password{}@")
    pages, cursor = [], {}
    while not pages or pages[-1]["next_cursor"]:
        began = stack.clock.time()
        reply = stack.send("POST", "/opml", body, sync=sync, **cursor)
        assert stack.clock.time() - began < 20
        assert b"password" not in reply.body
        pages.append(reply.json)
        cursor = {"cursor": reply.json["next_cursor"]}

    first = pages[0]["items"]
    assert (len(pages), len(first), statuses(first).keys()) == (3, 130, {"added", "error"})
    assert "send the same list again" in first[-1]["error"]
    assert statuses(item for page in pages for item in page["items"])["added"] == 130
    assert statuses(pages[-1]["items"]).keys() == ({"added", "paused"} if sync == "true" else {"added"})
    assert (len(passwords(stack.world)), calls["taken"]) == (131, 130)


def test_the_command_lines_import_waits_for_ssm_to_the_end(stack):
    calls = throttle_ssm(stack)
    rows = [Listed(url=url) for url in listing(range(70), "user:password{}@").decode().split()]
    assert {row.status for row in stack.world.feeds.import_rows(rows)} == {"added"}
    assert (len(passwords(stack.world)), calls["taken"], calls["throttled"] > 0) == (70, 70, True)


@pytest.mark.parametrize(("in_lambda", "seconds"), [(True, 5), (False, 120)])
@pytest.mark.parametrize("call", [("put", "a", "value"), ("get", "a"), ("delete", "a")], ids=lambda call: call[0])
def test_throttling_that_never_ends_is_an_error_that_names_it(stack, call, in_lambda, seconds):
    def refuse(call, proceed):
        raise refusal("ThrottlingException", "Rate exceeded")

    stack.cloud.around, began = refuse, stack.clock.time()
    with pytest.raises(BackendError, match="ThrottlingException"):
        getattr(SsmSecrets("/feedweir", stack.clock, in_lambda=in_lambda), call[0])(*call[1:])
    assert int(stack.clock.time() - began) == seconds


def pages_of(world, rows, **options):
    """Follow the cursors with no time at all, so that each page is one batch."""
    pages = [world.feeds.import_page(rows, within=0, **options)]
    while pages[-1].next_cursor:
        pages.append(world.feeds.import_page(rows, within=0, cursor=pages[-1].next_cursor, **options))
    return pages


@pytest.mark.parametrize(("dry_run", "status"), [(False, "paused"), (True, "would_pause")])
def test_a_sync_that_runs_out_of_time_while_pausing_says_so_and_goes_on(embedded, dry_run, status):
    rows = [Listed(url=f"https://site{number}.example/") for number in range(151)]
    list(embedded.feeds.sync_rows(rows))
    pages = pages_of(embedded, rows[:1], sync=True, dry_run=dry_run)
    assert [sum(item.status == status for item in page.items) for page in pages] == [0, 100, 50, 0]
    assert all("may not be paused yet" in page.items[-1].error for page in pages[:-1])


def test_a_row_that_failed_in_an_earlier_request_stops_the_pausing(embedded):
    list(embedded.feeds.sync_rows([Listed(url="https://dropped.example/")]))
    embedded.feeds.add("https://full.example/", tags=[f"tag{number}" for number in range(50)], check=False)
    rows = [
        Listed(url="https://full.example/", tags=("more",)),
        Listed(url="https://u:p@a.example/"),
        Listed(url="b.example"),
    ]
    pages = pages_of(embedded, rows, sync=True)
    assert [[item.status for item in page.items] for page in pages] == [["error", "added", "error"], ["added"]]
    assert embedded.feeds.get("https://dropped.example/").health == "pending"


def test_a_cursor_is_refused_for_any_other_list_or_options(embedded):
    rows = [Listed(url="https://u:p@a.example/"), Listed(url="https://b.example/")]
    cursor = embedded.feeds.import_page(rows, within=0, dry_run=True).next_cursor
    for other, given, dry_run in [(rows[::-1], cursor, True), (rows, cursor, False), (rows, "nonsense", True)]:
        with pytest.raises(InvalidInput, match="cursor: expected the next_cursor"):
            embedded.feeds.import_page(other, within=0, cursor=given, dry_run=dry_run)
