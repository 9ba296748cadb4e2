"""A new delivery format is one module, `toy_format`, and one line."""

import json

import pytest

from feedweir.delivery.format_seam import DeliveryFormat
from feedweir.errors import InvalidInput
from feedweir.seams import Lazy
from tests.support.feeds import rss

LINE = DeliveryFormat("shout", "Shouting", Lazy("tests.seams.toy_format:shout"), pause=4, is_chat=True)


def test_it_is_listed_and_posted_at_its_pace(world, site):
    world.register(LINE)
    assert world.client.webhooks.formats()[-1].label == "Shouting"
    added = world.client.webhooks.add(site.serve("/hook", ""), format="shout", initial=True)
    world.feeds.poll(world.feeds.add(site.serve("/feed", rss(2, 1)), check=False).id)
    world.events()
    began = world.clock.time()
    assert world.client.webhooks.retry(added.id).format == "shout"
    assert world.clock.time() - began == 8
    posted = [json.loads(visit.body) for visit in site.visits if visit.path == "/hook"]
    assert posted == [{"shout": "POST 1"}, {"shout": "POST 2"}]


def test_a_format_that_no_line_has_is_refused(embedded, site):
    with pytest.raises(InvalidInput, match="expected json or slack or discord, not 'shout'"):
        embedded.client.webhooks.add(site.origin, format="shout")
