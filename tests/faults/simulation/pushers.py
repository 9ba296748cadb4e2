"""Publishers that push what they write or edit: through a WebSub hub, or straight to a push-only feed."""

import hmac
from urllib.parse import parse_qsl

from feedweir.errors import NotFound
from tests.faults.simulation.publishers import Feed, Page

_LEASE = 10 * 86400  # seconds; an outage of weeks outlasts it


class Pusher(Feed):
    """`call(work, page)` runs `work(client)` in the API's function, and gives None if that fails."""

    def __init__(self, name, newsroom, clock, **options):
        super().__init__(name, newsroom, clock, **options)
        self.callback, self.secret, self.outbox = None, None, []
        newsroom.watchers.append(lambda items: self.outbox.append(Page(self.rss(items), items=items)))

    def push(self, call, page):
        """Whether it was acknowledged."""
        feed_id, token = self.callback.split("/")[-2:]
        body = page.text.encode()
        headers = {"X-Hub-Signature": f"sha256={hmac.new(self.secret.encode(), body, 'sha256').hexdigest()}"}
        return call(lambda client: client.push.receive(feed_id, token, headers, body), page) is not None


class Sender(Pusher):
    """It sends in order, and tries again until it is answered or, now and then, gives up."""

    def follow(self, client):
        endpoint = client.push.add(self.name)
        self.feed_id, self.callback, self.secret = endpoint.feed_id, endpoint.url, endpoint.secret

    def send(self, call, random):
        while self.outbox:
            page = self.outbox.pop(0)
            if not self.push(call, page) and random.random() < 0.7:
                self.outbox.insert(0, page)
                return


class HubFeed(Pusher):
    """Its hub verifies a request later, tries each push once, and forgets some."""

    in_parts = True
    _asked, _lease_ends = None, 0

    def links(self):
        return {"hub": f"{self.base}/hub", "self": self.url}

    def take_request(self, body):
        self._asked = dict(parse_qsl(body.decode()))
        return Page(status=202)

    def send(self, call, random):
        form, self._asked = self._asked, None
        if form and call(lambda client: _verify(client, form), None):
            self.callback, self.secret = form["hub.callback"], form["hub.secret"]
            self._lease_ends = self._clock.time() + _LEASE
        pages, self.outbox = self.outbox, []
        for page in pages:
            if self._clock.time() < self._lease_ends and random.random() < 0.9:
                self.push(call, page)


def _verify(client, form):
    query = {"hub.mode": form["hub.mode"], "hub.topic": form["hub.topic"], "hub.lease_seconds": str(_LEASE)}
    try:
        return client.push.verify(*form["hub.callback"].split("/")[-2:], query | {"hub.challenge": "echo"}) == "echo"
    except NotFound:
        return False
