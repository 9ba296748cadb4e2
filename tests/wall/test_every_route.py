"""Every operation in the OpenAPI document, tried with one tenant's key on its own ids and on another's."""

import re

import pytest

from feedweir.client import wall
from feedweir.client.wall.rules import changes, reads
from feedweir.model.values import replace
from tests.support.api import Api
from tests.support.route_trials import MISSING, Request, operations
from tests.support.two_tenants import TwoTenants


@pytest.fixture
def two(world, site):
    return TwoTenants(world, site)


def every_operation(two):
    return operations(Api(two.world.client)("GET", "/openapi.json").json)


def breaches(two, tried):
    """Yield each thing that is wrong with the answers to acme's requests about zebra."""
    secrets = two.secrets()
    for operation in tried:
        is_change = operation.method != "GET"
        before = is_change and two.records("zebra")
        trials = [operation.trials(two.own, ids, two.site) for ids in (two.other, two.missing)]
        for (request, sent), (blank, unknown) in zip(*trials, strict=True):
            (status, text), (usual_status, usual_text) = two.send(request), two.send(blank)
            if status >= 500:
                yield f"{request} failed: {text}"
            # A refusal may quote what was sent, and anyone may use any tag.
            unquoted = text.replace(sent, "") if status >= 400 or sent == two.other["tag"] else text
            if leaked := [each for each in secrets if each in unquoted]:
                yield f"{request} leaked {leaked}: {text}"
            is_same = (status, text.replace(sent, "ID")) == (usual_status, usual_text.replace(unknown, "ID"))
            has_made_its_own = is_change and max(status, usual_status) < 300 and request.path == blank.path
            if not (is_same or has_made_its_own):
                yield f"{request} differs from a missing id: {text} and {usual_text}"
        if is_change and two.records("zebra") != before:
            yield f"{operation} changed another's records"


def test_no_route_shows_or_changes_another_tenants_data(two):
    found = "\n".join(breaches(two, every_operation(two)))
    assert not found, found


def test_each_route_works_on_the_tenants_own_data_or_is_the_operators(two):
    secrets, before, wrong = two.secrets(), two.records("zebra"), []
    for operation in every_operation(two):
        request = operation.request(two.own, two.site)
        pages = [request, replace(request, query=request.query | {"limit": 1})]
        for each in pages if "limit" in operation.parameters else [request]:
            status, text = two.send(each)
            is_expected = status == 403 if operation.is_operators else status in (200, 201, 202)
            is_empty = operation.method == "GET" and '"items":[]' in text and not operation.path.endswith("set-aside")
            if not is_expected or is_empty or any(secret in text for secret in secrets):
                wrong.append(f"{operation}: {status} {text}")
    assert not wrong, "\n".join(wrong)
    assert two.records("zebra") == before


def test_a_read_only_key_reads_and_changes_nothing(two):
    before = two.records("acme", "zebra")
    visits = len(two.site.visits)
    for operation in every_operation(two):
        is_reading = (operation.method == "GET" or operation.path == "/watches/preview") and not operation.is_operators
        status, text = two.send(operation.request(two.own, two.site), two.read_only_key)
        assert status == (200 if is_reading else 403), f"{operation}: {text}"
    assert two.records("acme", "zebra") == before
    assert len(two.site.visits) == visits


def test_the_trials_catch_a_broken_wall(embedded, site, monkeypatch):
    two = TwoTenants(embedded, site)
    by_name = {str(operation): operation for operation in every_operation(two)}
    for method, rule, route, complaint in [
        ("feeds.page", reads("health tag host q limit cursor tenant_id"), "GET /feeds", "leaked"),
        ("entries.get", reads("entry_uid markdown"), "GET /entries/{entry_uid}", "leaked"),
        ("feeds.revival", reads("feed"), "GET /feeds/{id}/revival", "differs"),
        ("webhooks.pause", changes("name"), "POST /webhooks/{id}/pause", "changed"),
    ]:
        monkeypatch.setitem(wall.RULES, method, rule)
        assert any(complaint in each for each in breaches(two, [by_name[route]])), method


@pytest.mark.parametrize(
    ("path", "described"),
    [
        ("/gadgets/{id}", {}),
        ("/feeds/{id}/parts/{part}", {}),
        ("/feeds", {"parameters": [{"name": "owner", "in": "query"}]}),
        ("/gadgets", {"requestBody": {"content": {"text/plain": {}}}}),
    ],
)
def test_the_trials_fail_for_a_route_that_they_cannot_fill_in(site, path, described):
    (operation,) = operations({"paths": {path: {"get": described}}})
    with pytest.raises(KeyError):
        _ = operation.request(MISSING, site), list(operation.trials(MISSING, MISSING, site))


def test_a_prefix_is_ambiguous_only_among_the_tenants_own_feeds(embedded, site):
    acme = embedded.client.for_tenant("acme")
    own = acme.feeds.add(f"{site.origin}/own", check=False)
    number = 0
    while embedded.feeds.add(f"{site.origin}/{number}", tenant_id="zebra", check=False).id[0] != own.id[0]:
        number += 1
    status, text = Request("GET", f"/feeds/{own.id[0]}").send(embedded.client, embedded.client.keys.add("acme").key)
    assert (status, re.findall(r'"id":"([\w-]+)"', text)) == (200, [own.id])
