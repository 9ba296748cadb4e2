"""A hub on loopback, whose calls go through the HTTP API's public routes."""

from tests.support.feeds import rss
from tests.support.hub import Hub
from tests.support.site import Page


def test_subscribe_push_wrong_signature_renewal_and_removal(stack, site):
    def call(method, url, headers, body):
        reply = stack.request(method, url.removeprefix(stack.outputs["ApiUrl"]), body, role=None, headers=headers)
        return reply.status, reply.data

    def tick_until(condition, what):
        stack.tick_until(condition, what, 90)

    hub = Hub(site, call, lease=30)
    (feed,) = stack.cli("add", site.serve("/feed", Page(rss(1), headers={"Link": hub.link(site.origin + "/feed")})))
    tick_until(lambda: hub.subscribers, "the subscription")
    # The lease is read while the hub still gives short ones, since a tick may have queued the renewal already.
    lease = stack.cli("show", feed["id"])[0]["push"]["lease_ends_at"]
    hub.lease = 86_400

    assert hub.publish(rss(3), secret="wrong") == hub.publish(rss(2)) == [202]
    assert stack.titles_until("Post 2", feed) == ["Post 1", "Post 2"]

    tick_until(lambda: stack.request("GET", f"/feeds/{feed['id']}").json()["push"]["lease_ends_at"] > lease, "renewal")

    assert stack.request("DELETE", f"/feeds/{feed['id']}").status == 200
    tick_until(lambda: not hub.subscribers, "the end of the subscription")
