"""Telling webhooks apart, and the warnings about one that is added or edited."""

import pytest

from feedweir.delivery.webhooks import storage
from feedweir.errors import InvalidInput, NotFound
from feedweir.model.values import replace
from tests.support.api import Api
from tests.support.receiver import Receiver, announce
from tests.support.site import Page


def test_a_label_is_shown_wherever_the_webhook_is_named_and_can_be_taken_off(world, site):
    api, url = Api(world.client), site.serve("/hook", Page(status=500))
    hook = api("POST", "/webhooks", {"url": url, "label": " News  desk "}, status=201).json
    announce(world, "a")
    world.advance(60)
    assert f"webhook {hook['id'][:8]} (News desk) is failing: HTTP 500" in world.client.status().problems
    assert api("PATCH", f"/webhooks/{hook['id']}", {"tags": []}).json["label"] == "News desk"
    assert api("PATCH", f"/webhooks/{hook['id']}", {"label": None}).json["label"] is None
    assert api("PATCH", f"/webhooks/{hook['id']}", {"label": "\x1b[2J"}, status=422).json["field"] == "label"


def test_an_address_that_is_given_twice_is_warned_of_though_listings_hide_it(world, site):
    hooks, url = world.client.webhooks, f"{site.origin}/services/T1/B1/"
    first, other = hooks.add(url + "one", format="slack", label="Desk"), hooks.add(url + "two", format="slack")
    assert (first.url, first.warnings) == (other.url, other.warnings) == (site.origin, ())
    [warning] = hooks.edit(other.id, url=url + "one").warnings
    assert f"webhook {first.id[:8]} (Desk)" in warning and "T1" not in warning
    assert hooks.edit(other.id, tags=["news"]).warnings == ()

    storage.change(world.ctx.table, first.id, lambda stored: replace(stored, url_bucket=None))  # An older record.
    [warning] = hooks.add(f" {url}one ").warnings
    assert first.id[:8] in warning and other.id[:8] in warning


def test_a_tenant_is_warned_only_of_its_own_webhooks(world, site):
    url, acme = f"{site.origin}/hook", world.client.for_tenant("acme")
    world.client.for_tenant("zebra").webhooks.add(url)
    world.client.webhooks.add(url, tenant_ids=["acme"])
    own = acme.webhooks.add(url)
    assert own.warnings == ()
    [warning] = acme.webhooks.add(url).warnings
    assert (warning.count("webhook "), own.id[:8] in warning) == (1, True)


def test_an_address_as_it_is_shown_cannot_replace_the_real_one(embedded, site):
    hook = embedded.client.webhooks.add(f"{site.origin}/in/Zx81Kq0PwT4v")
    with pytest.raises(InvalidInput, match="only hides"):
        embedded.client.webhooks.edit(hook.id, url=hook.url)


def test_one_set_aside_event_is_skipped_alone(world, site):
    hooks, receiver = world.client.webhooks, Receiver(site)
    hook, receiver.refuses = hooks.add(receiver.url), ["a", "b"]
    announce(world, *"abc")
    world.advance(60)
    for unknown in ("c", ""):
        with pytest.raises(NotFound):
            hooks.skip(hook.id, set_aside=True, event=unknown)
    assert hooks.skip(hook.id, event="b").skipped == 1
    assert [each.event.detail["event_id"] for each in hooks.set_aside(hook.id)] == ["a"]


def test_the_command_line_labels_and_warns(weir, site):
    weir("webhook", "add", f"{site.origin}/hook", "--label", "News desk")
    assert "(News desk)" in weir("webhook", "add", f"{site.origin}/hook").stderr
    assert "(News desk)" in weir("webhook", "list").stdout


@pytest.mark.parametrize("form", ["json", "slack", "discord"])
def test_the_test_event_can_be_sent_in_every_format(embedded, site, form):
    hook = embedded.client.webhooks.add(site.serve("/hook", Page()), format=form)
    site.serve("/hook?wait=true", Page())
    assert embedded.client.webhooks.test(hook.id).delivered
    assert b"This is a test" in site.visits[-1].body
