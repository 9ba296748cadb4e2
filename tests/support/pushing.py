"""A program that sends items to a push-only feed."""

import hmac

from tests.support.feeds import rss


def sender(world):
    endpoint = world.client.push.add("alerts")

    def send(*posts):
        body = rss(*posts).encode()
        headers = {"X-Hub-Signature": "sha256=" + hmac.new(endpoint.secret.encode(), body, "sha256").hexdigest()}
        world.client.push.receive(endpoint.feed_id, endpoint.url.rsplit("/")[-1], headers, body)

    return send
