"""A receiver's reason for refusing an event is shown to the operator, with no secret in it, and never to a tenant."""

import base64
import json
from urllib.parse import quote

import pytest

from feedweir.delivery.webhooks import answers
from tests.support.receiver import Receiver, announce, only
from tests.support.site import Page

REASON = "title is too long"


@pytest.fixture
def receiver(site):
    receiver = Receiver(site)
    receiver.answer = Page(REASON, status=400)
    return receiver


def test_the_reason_is_kept_with_the_event_and_is_not_logged(world, receiver, caplog):
    hooks = world.client.webhooks
    added = hooks.add(receiver.url)
    announce(world, "a")
    world.advance(60)
    errors = [*(each.error for each in hooks.set_aside(added.id)), only(world).last_error, hooks.test(added.id).error]
    assert errors == [f"HTTP 400 ({REASON})"] * 3
    assert "HTTP 400" in caplog.text
    assert REASON not in caplog.text


def test_a_receiver_that_refuses_everything_says_why(embedded, receiver):
    embedded.client.webhooks.add(receiver.url)
    announce(embedded, *"abc")
    embedded.advance(60)
    assert only(embedded).last_error == f"HTTP 400 ({REASON}) for 3 events in a row"


@pytest.mark.parametrize("status", [401, 404, 500])
def test_only_a_refusal_is_quoted(embedded, receiver, status):
    receiver.answer = Page(REASON, status=status)
    hooks = embedded.client.webhooks
    assert hooks.test(hooks.add(receiver.url).id).error == f"HTTP {status}"


def test_a_tenants_webhook_quotes_no_answer(embedded, receiver):
    its_own, operators = embedded.client.for_tenant("acme").webhooks, embedded.client.webhooks
    added = [(its_own, its_own.add(receiver.url)), (operators, operators.add(receiver.url, tenant_ids="acme"))]
    announce(embedded, "a", tenant_id="acme")
    embedded.advance(60)
    for hooks, webhook in added:
        [refused] = hooks.set_aside(webhook.id)
        assert [refused.error, hooks.get(webhook.id).last_error, hooks.test(webhook.id).error] == ["HTTP 400"] * 3


def test_an_earlier_answer_is_not_shown_once_the_webhook_is_a_tenants(embedded, receiver):
    added = embedded.client.webhooks.add(receiver.url)
    announce(embedded, "a")
    embedded.advance(60)
    assert embedded.client.webhooks.edit(added.id, tenant_ids="acme").last_error == "HTTP 400"


def test_an_answer_about_a_tenants_event_is_erased_with_the_tenant(embedded, receiver):
    embedded.client.keys.add("acme")
    added = embedded.client.webhooks.add(receiver.url)
    announce(embedded, "a", tenant_id="acme")
    embedded.advance(60)
    assert REASON in only(embedded).last_error
    embedded.client.tenants.remove("acme")
    assert (only(embedded).last_error, list(embedded.client.webhooks.set_aside(added.id))) == ("HTTP 400", [])


def test_an_echo_of_the_request_shows_none_of_its_secrets(embedded, site):
    receiver = Receiver(site, "/events/T0Pa?key=plum")
    login = base64.b64encode(b"robin:marmalade").decode()
    added = embedded.client.webhooks.add(receiver.url, headers={"Authorization": f"Basic {login}", "X-Pin": "42"})
    echo = f"unknown event at T0Pa with plum: {login} is robin marmalade, pin=42, key {added.secret}"
    receiver.answer = Page(echo, status=422)
    error = embedded.client.webhooks.test(added.id).error
    assert error == "HTTP 422 (unknown event at *** with *** *** is *** ***, ***, key ***)"


SECRET = "p@ss/word&co"


@pytest.mark.parametrize(
    "echo",
    [
        SECRET.upper(),
        quote(SECRET, safe=""),
        SECRET.replace("&", "&amp;"),
        SECRET.replace("/", "\\/").replace("&", "\\u0026"),
        SECRET[:6] + "...",
        "\u200b".join(SECRET),
        "x7Kq9ZpW2mVb4TnR8sLd",
    ],
)
def test_a_secret_is_masked_however_it_is_echoed(echo):
    assert answers.error_for(400, f'{{"bad": "{echo}"}}'.encode(), [SECRET]) == 'HTTP 400 ({"bad": "***"})'


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (b"", "HTTP 400"),
        (b"\xef\xbb\xbfinvalid_blocks\r\n", "HTTP 400 (invalid_blocks)"),
        (json.dumps({"code": 50006}, indent=2).encode(), 'HTTP 400 ({ "code": 50006 })'),
        ("no\x1b[2J\u202e way".encode(), "HTTP 400 (no[2J way)"),
        (b"\n<html><pre>Traceback", "HTTP 400"),
        ("no".encode("utf-16"), "HTTP 400"),
        (b"word " * 9000, f"HTTP 400 ({'word ' * 38}word…)"),
    ],
)
def test_an_answer_becomes_one_short_line_of_text(body, error):
    assert answers.error_for(400, body, []) == error
    assert answers.without_answer(f"{error} for 3 events in a row") == "HTTP 400 for 3 events in a row"
