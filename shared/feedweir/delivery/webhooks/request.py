"""Builds, signs and posts one webhook request. Signatures follow the Standard Webhooks specification."""

import base64
import hmac
import secrets
from collections.abc import Sequence
from typing import Any

import msgspec

from feedweir import urls
from feedweir.delivery.digests.parts import DIGEST
from feedweir.delivery.format_seam import DeliveryFormat
from feedweir.delivery.webhooks import answers, retries
from feedweir.delivery.webhooks.storage import Endpoint, StoredWebhook
from feedweir.delivery.webhooks.values import Attempt
from feedweir.entries import views
from feedweir.errors import FetchError
from feedweir.fetching import policy
from feedweir.fetching.requests import fetch
from feedweir.model.event_log import Event, EventWithEntry
from feedweir.model.values import replace
from feedweir.model.web import Limits, Response
from feedweir.ports import Context
from feedweir.store.token_masks import Masks
from feedweir.web.wait_headers import retry_after

_LIMITS = Limits(request_timeout=15, deadline=15, max_body_bytes=65_536, max_redirects=0)
# Budgets protect strangers' sites. A receiver asked for these requests, and gets one at a time.
_POLICY = policy.RequestPolicy(max_wait=None, to_receiver=True)
_CHAT_DOMAINS = ("slack.com", "discord.com", "discordapp.com")
_SECRET_PREFIX = "whsec_"


def format_of(ctx: Context, webhook: StoredWebhook) -> DeliveryFormat:
    return ctx.registry.of(DeliveryFormat)[webhook.format]


def is_chat(url: str, form: DeliveryFormat) -> bool:
    return form.is_chat or urls.host_key(url) in _CHAT_DOMAINS


def post(ctx: Context, webhook: StoredWebhook, endpoint: Endpoint | None, event: Event) -> Attempt:
    """Post the event, and say how that went. An error never quotes the address, which may hold a secret."""
    if endpoint is None:
        return Attempt(error="its secret is gone; remove the webhook and add it again")
    form = format_of(ctx, webhook)
    # A digest's events were prepared when it was closed, and it has no place in the log.
    event = replace(event, cursor=None) if event.type == DIGEST else prepared(ctx, webhook, [event])[0]
    body = msgspec.json.encode(form.body.load()(with_entry(ctx, event) if webhook.include_entry else event))
    signed = _signature_headers(endpoint.secret, event.detail["event_id"], int(ctx.clock.time()), body)
    headers = {"Content-Type": "application/json", "Accept": "*/*", **signed}
    url = form.address.load()(endpoint.url) if form.address else endpoint.url
    try:
        response = fetch(ctx, url, _POLICY, headers=headers, secret_headers=endpoint.headers, limits=_LIMITS, body=body)
    except FetchError as problem:
        return Attempt(error=str(problem))
    if 200 <= response.status < 300:
        return Attempt(response.status)
    return Attempt(response.status, _error_for(response, webhook, endpoint), retry_after(response, ctx.clock.now()))


def prepared(ctx: Context, webhook: StoredWebhook, events: Sequence[Event]) -> list[Event]:
    """Return the events as the receiver may see them. A chat is told only of the watches that it asked for."""
    asked = webhook.filter.watches

    def narrowed(event: Event) -> Event:
        matched = [name for name in event.detail.get("watches") or () if name in asked]
        return replace(event, detail={**event.detail, "watches": matched}) if matched else event

    return Masks(ctx.table).events(list(map(narrowed, events)) if format_of(ctx, webhook).is_chat else events)


def event_body(event: Event) -> dict[str, Any]:
    """Return the request body for the "json" format."""
    body = {"type": event.type, "cursor": event.cursor, "detail": event.detail}
    return {**body, "entry": event.entry} if isinstance(event, EventWithEntry) else body


def with_entry(ctx: Context, event: Event) -> Event:
    """Return the event with the current state of its entry attached."""
    uid = event.detail.get("entry_uid")
    entry = next(views.read(ctx, [uid]), None) if uid else None
    return EventWithEntry(event.type, event.detail, event.cursor, entry and Masks(ctx.table).entry(entry))


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def _error_for(response: Response, webhook: StoredWebhook, endpoint: Endpoint) -> str:
    status = response.status
    if 300 <= status < 400:
        return f"HTTP {status}; redirects are not followed, so add the final address"
    # A tenant may have chosen the address, and must not be able to read other servers' answers through it.
    if webhook.tenants or status not in retries.REFUSALS:
        return f"HTTP {status}"
    in_address = answers.secrets_in_address(endpoint.url, webhook.shown_url)
    in_headers = answers.secrets_in_headers(endpoint.headers.values())
    return answers.error_for(status, response.body, [endpoint.secret, *in_address, *in_headers])


def _signature_headers(secret: str, message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
    }
