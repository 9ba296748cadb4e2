"""`client.push`: push-only feeds, and the requests that hubs and senders make."""

from collections.abc import Iterable, Mapping
from urllib.parse import quote

from feedweir.client.base import Api
from feedweir.errors import InvalidInput
from feedweir.feeds import identifiers
from feedweir.jobs.recurring import start_for_feed
from feedweir.model.documents import Channel
from feedweir.model.feeds import PUSH_SCHEME, Profile
from feedweir.model.jobs import POLL, Job
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.tenants import admission
from feedweir.websub import signing, subscriptions
from feedweir.websub.values import PushEndpoint, PushOutcome, Subscription
from feedweir.websub.verify import verify


class PushApi(Api):
    """Feeds whose entries are pushed to feedweir, by a WebSub hub or by your own code."""

    def add(self, name: str, *, tags: Iterable[str] = (), tenant_id: str | None = None) -> PushEndpoint:
        """Create a push-only feed, which is never polled. Keep the result: its secret is not shown again."""
        ctx, name = self._backend.context(), identifiers.checked_label(name, "name")
        profile = Profile(
            PUSH_SCHEME + quote(name, safe=""),
            ctx.clock.now(),
            tenant_id=identifiers.checked_tenant(tenant_id),
            tags=identifiers.checked_tags(tags),
            channel=Channel(title=name),
        )
        root, subscription = subscriptions.root_key(ctx, create=True), Subscription(signing.new_nonce())
        assert root
        feed, _ = admission.create_feed(ctx, profile, lambda feed_id: Job(POLL, feed_id))
        start_for_feed(ctx, feed.id)
        if not subscriptions.change(ctx.table, feed.id, lambda existing: None if existing else subscription):
            raise InvalidInput(f"the push-only feed {feed.id} has that name already", "name")
        return _endpoint(ctx, root, feed.id, subscription)

    def rotate(self, feed: str) -> PushEndpoint:
        """Give a push-only feed a new secret. The old one stops working at once, and the endpoint stays."""
        ctx = self._backend.context()
        stored, nonce = identifiers.find_feed(ctx.table, feed), signing.new_nonce()
        if not stored.profile.push_only:
            raise InvalidInput(f"feed {stored.id} is not push-only, so it has no secret of yours", "feed")
        root = subscriptions.root_key(ctx, create=True)
        subscription = subscriptions.change(
            ctx.table, stored.id, lambda old: replace(old or Subscription(signing.new_nonce()), secret_nonce=nonce)
        )
        assert root
        assert subscription
        return _endpoint(ctx, root, stored.id, subscription)

    def verify(self, feed_id: str, token: str, query: Mapping[str, str]) -> str:
        """Answer a WebSub hub's GET to a callback address, and return the body of the reply."""
        return verify(self._backend.context(), feed_id, token, query)

    def receive(
        self, feed_id: str, token: str, headers: Mapping[str, str], body: bytes, *, altered: bool = False
    ) -> PushOutcome:
        """Handle a POST to a callback address or a push-only feed's endpoint, and return what became of it.

        `altered` says that a gateway has changed the body's bytes, so that a wrong signature is not the sender's fault.
        """
        from feedweir.websub.receive import receive  # Only commands that parse should load the parser.

        ctx = self._backend.context()
        try:
            headers = {name.lower(): value for name, value in headers.items()}
            return receive(ctx, feed_id, token, headers, body, altered=altered)
        finally:
            ctx.metrics.flush()  # No worker's batch ends here to flush them.


def _endpoint(ctx: Context, root: bytes, feed_id: str, subscription: Subscription) -> PushEndpoint:
    url = (ctx.settings.public_url or "").rstrip("/") + signing.callback_path(root, feed_id, subscription)
    return PushEndpoint(feed_id=feed_id, url=url, secret=signing.secret_of(root, feed_id, subscription))
