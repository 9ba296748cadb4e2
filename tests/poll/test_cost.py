"""What a poll is billed on AWS, through the real handlers. `python -m tests.benchmarks.cost` prices the same units."""

import pytest

from feedweir.client import Client
from feedweir.jobs import tickets
from feedweir.model.jobs import POLL, Lane, Ticket
from tests.benchmarks.cost.rig import open_rig
from tests.support.feeds import post, rss
from tests.support.site import Page

pytestmark = pytest.mark.slow

NOTHING_NEW = {("feed", "reads"): 1, ("feed", "writes"): 1, ("feed", "index writes"): 1}
# The metrics take one write for a whole batch, which here is one poll.
NOTHING_NEW["metrics", "writes"] = 1


@pytest.fixture
def rig():
    with open_rig() as opened:
        yield opened


@pytest.fixture
def poll(rig, site):
    """Serves a page and has it polled. Gives the workers' and the announcer's calls, and the units that those cost."""
    Client(rig.stack).feeds.add(site.origin + "/feed", check=False, interval="10m")

    def poll(page):
        site.serve("/feed", page)
        rig.clock.sleep(700)
        rig.tick()
        rig.calls.clear()
        units = rig.work(Lane.POLL, 50)
        fixed = ("waiting", "cpu", "lambda", "logs", "queue")
        return dict(rig.calls), {name: count for name, count in units.items() if name[0] not in fixed}

    return poll


def window(newest, length):
    return rss(*range(newest, newest - length, -1))


def test_a_304_is_one_read_and_one_write(poll):
    poll(Page(window(25, 25), headers={"ETag": '"1"'}))
    assert poll(Page(status=304)) == ({"Query": 1, "PutItem": 1, "UpdateItem": 1}, NOTHING_NEW)


@pytest.mark.parametrize(("batch", "visits"), [(1, 2), (50, 1)])
def test_a_busy_host_adds_a_read_and_a_write_for_each_visit_to_its_gate(rig, site, batch, visits):
    feed = Client(rig.stack).feeds.add(site.serve("/feed", rss(1)), check=False)
    wanted = [Ticket(POLL, feed.id, 0, gated=True), *(Ticket(POLL, f"gone-{n}", 0) for n in range(batch - 1))]
    rig.stack.base.queue.send(Lane.POLL, [tickets.message(ticket) for ticket in wanted])
    units = rig.work(Lane.POLL, batch)
    assert (units["host", "reads"], units["host", "writes"]) == (visits, visits)


def test_an_unchanged_body_costs_the_same(poll):
    poll(window(25, 25))
    assert poll(window(25, 25)) == ({"Query": 1, "PutItem": 1, "UpdateItem": 1}, NOTHING_NEW)


def test_a_body_that_was_only_built_again_costs_the_same(poll):
    poll(window(25, 25) + "<!-- built at 9:00 -->")
    assert poll(window(25, 25) + "<!-- built at 9:10 -->") == ({"Query": 1, "PutItem": 1, "UpdateItem": 1}, NOTHING_NEW)


def test_other_bytes_with_nothing_new_add_the_payload_and_three_reads(poll):
    poll(window(25, 25))
    calls, units = poll(window(25, 25) + "<!-- built again -->")
    assert calls == {"Query": 3, "PutObject": 1, "GetItem": 1, "PutItem": 1, "UpdateItem": 1}
    assert units == NOTHING_NEW | {("feed", "reads"): 3, ("blob", "s3 puts"): 1, ("seen", "reads"): 1}


def test_one_new_entry_in_3000_items_costs_nothing_for_the_others(poll):
    poll(window(3000, 3000))
    calls, units = poll(window(3001, 3001))
    assert calls == {
        "Query": 3,
        "GetItem": 2,  # the announcer reads the profile, for the tokens to mask
        "GetObject": 1,
        "PutObject": 2,  # the payload, and a seen-set too large for the table
        "DeleteObjects": 1,
        "PutItem": 5,
        "UpdateItem": 1,
        "PutEvents": 1,
    }
    assert units == NOTHING_NEW | {
        ("feed", "reads"): 3,
        ("profile", "reads"): 1,
        ("blob", "s3 gets"): 1,
        ("blob", "s3 puts"): 2,
        ("seen", "reads"): 1,
        ("seen", "writes"): 1,
        ("claim", "writes"): 1,
        ("entry", "writes"): 1,
        ("entry", "index writes"): 2,
        ("log", "writes"): 1,
        ("bus", "events"): 1,
    }


def test_a_new_entry_does_not_pay_to_write_every_departure_again(poll):
    poll(window(225, 225))
    writes = [poll(window(newest, 25))[1]["seen", "writes"] for newest in range(226, 250)]
    assert max(writes) > 8  # which is what they take, when they are written
    assert sum(writes[2:]) <= 3.5 * len(writes[2:])


def test_departures_share_one_write(poll):
    poll(window(5, 5))
    units = poll(window(8, 5))[1]
    assert (units["entry", "reads"], units["absence", "reads"], units["absence", "writes"]) == (3, 1, 1)


def test_a_tick_fills_its_calls_to_the_queue_from_every_shard(rig):
    rig.tick()
    for number in range(20):
        Client(rig.stack).feeds.add(f"https://site-{number}.example/feed", check=False)
    rig.clock.sleep(60)
    rig.calls.clear()
    rig.tick()
    assert (rig.calls["SendMessageBatch"], rig.calls["GetQueueAttributes"]) == (2, 0)


def test_a_long_article_is_billed_compressed(poll):
    poll(rss(1))
    _, units = poll(rss(post(2, description="<p>The same words, over and over.</p>" * 500), 1))
    assert units["entry", "writes"] == 1
