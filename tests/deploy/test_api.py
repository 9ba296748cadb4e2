"""The HTTP API. The emulator wants a signature where the template does, but checks neither it nor the policy."""

from urllib.parse import urlsplit

from tests.deploy.tools import isolated
from tests.deploy.waiting import eventually
from tests.support.api import serving
from tests.support.feeds import rss


def test_a_signed_client_adds_a_feed_and_reads_its_entries_and_payload(stack, site):
    added = stack.request("POST", "/feeds", {"url": site.serve("/feed", rss(1)), "bearer": "misplaced"})
    assert (added.status, added.json()["field"]) == (422, "bearer")

    body = {"url": site.origin + "/feed", "tags": ["api"], "credentials": {"bearer": "t0ken"}}
    added = stack.request("POST", "/feeds", body)
    assert added.status == 201, added.data
    stack.titles_until("Post 1", feed := added.json())

    (entry,) = stack.request("GET", f"/feeds/{feed['id']}/entries?limit=5", role="Reader").json()["items"]
    assert stack.request("GET", f"/raw/{entry['raw_refs'][0]['fetch_id']}", role="Reader").data == rss(1).encode()
    assert stack.request("GET", "/status").status == 200
    assert stack.request("GET", "/feeds", role=None).status == 403

    (outlet,) = stack.cli("outlet", "add", "--tag", "api")
    assert outlet["json_url"].startswith(stack.outputs["ApiUrl"])
    assert stack.request("GET", urlsplit(outlet["json_url"]).path, role=None).json()["items"][0]["title"] == "Post 1"
    assert stack.request("DELETE", f"/feeds/{feed['id']}?purge=true").status == 200


def test_a_tenants_key_reaches_its_own_feeds_until_it_is_revoked(stack, site):
    def as_tenant(method, path, body=None):
        headers = {"Authorization": f"Bearer {key['key']}"}
        return stack.request(method, path, body, role=None, headers=headers, api="TenantApiUrl")

    (key,) = stack.cli("key", "add", "--tenant", "keyholder")
    (other,) = stack.cli("add", site.serve("/other", rss(1)))
    added = as_tenant("POST", "/feeds", {"url": site.serve("/feed", rss(2))})
    assert added.status == 201, added.data
    stack.titles_until("Post 1", other)
    stack.titles_until("Post 2", added.json())
    assert [(each["id"], each["tenant_id"]) for each in as_tenant("GET", "/feeds").json()["items"]] == [
        (added.json()["id"], "keyholder")
    ]
    assert as_tenant("GET", f"/feeds/{other['id']}").status == 404
    assert stack.request("GET", "/feeds", role=None, api="TenantApiUrl").status == 401

    stack.cli("remove", added.json()["id"], other["id"], "--yes")
    assert stack.request("DELETE", f"/keys/{key['id']}").status == 200
    eventually(lambda: as_tenant("GET", "/feeds").status == 401, "the key to be refused")


def test_serve_answers_the_console_from_a_stack_with_the_users_credentials(stack, site, weir):
    (feed,) = stack.cli("add", site.serve("/feed", rss(1, title="Harbourmaster")))
    stack.titles_until("Post 1", feed)
    weir.env = isolated(**stack.operator, FEEDWEIR_STACK=stack.name)
    with serving(weir) as served:
        assert stack.name in served("GET", "/status").json()["location"]
        assert feed["id"] in [each["id"] for each in served("GET", "/feeds?q=harbourm").json()["items"]]
        for path in ("/", "/overview", "/events?since=2026-01-01", "/frontier/counts", f"/feeds/{feed['id']}/fetches"):
            assert served("GET", path).status == 200, path
    stack.cli("remove", feed["id"], "--yes")
