"""Receives a pushed body (WebSub §7): checks who sent it, stores it, then ingests it."""

import logging
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta

from feedweir import urls
from feedweir.entries import documents, ingest
from feedweir.errors import InvalidInput, ParseError
from feedweir.fetching.policy import LARGE_BODY
from feedweir.jobs import changes
from feedweir.model.documents import Document
from feedweir.model.feeds import Health
from feedweir.model.jobs import Again, Done
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.poll import feed_source
from feedweir.ports import Context
from feedweir.store import feeds, payloads, seen
from feedweir.store.feeds import StoredFeed
from feedweir.websub import WEBSUB, poll_rule, signing, subscriptions
from feedweir.websub.values import PushOutcome

_KEPT_HEADERS = ("content-type", "link", "user-agent")
_MAX_REQUEST_TIME = timedelta(minutes=16)  # No request can still be running after this long.

log = logging.getLogger(__name__)


def receive(
    ctx: Context, feed_id: str, token: str, headers: Mapping[str, str], body: bytes, *, altered: bool = False
) -> PushOutcome:
    """Handle a POST to a feed's callback. The names in `headers` must be in lower case.

    `altered` says that a gateway has changed the body's bytes on the way.
    """
    root_key = subscriptions.root_key(ctx)
    subscription = subscriptions.read(ctx.table, feed_id) if root_key and len(feed_id) == 36 else None
    if not (root_key and subscription) or subscription.leaving or subscription.nonce != signing.nonce_in(token):
        return PushOutcome.GONE
    feed = feeds.read(ctx.table, feed_id)
    topic = subscription.wish.topic if subscription.wish else ""
    if not feed or feed.removed or not signing.is_valid_token(root_key, feed_id, token, topic):
        return PushOutcome.GONE
    ctx, push_only = ctx.for_feed(feed.profile), feed.profile.push_only
    signature = headers.get("x-hub-signature-256") or headers.get("x-hub-signature", "")
    # A hub without https is given no secret, so anyone on the way could have written the body.
    is_only_a_ping = subscription.wish is not None and not urls.is_confidential(subscription.wish.hub)
    secret = signing.secret_of(root_key, feed_id, subscription)
    if not is_only_a_ping and not signing.is_signed(secret, body, signature):
        if not altered:
            log.warning("%s: dropped a push with a wrong signature", feed.profile.url)
            return PushOutcome.FORGED if push_only else PushOutcome.TAKEN
        log.warning("%s: cannot read a push that the gateway altered, as it was not UTF-8", feed.profile.url)
        if push_only:
            return PushOutcome.ALTERED
        is_only_a_ping = True  # A hub would send the same again, but a poll gets the publisher's own bytes.
    if feed.state.health is Health.PAUSED:  # A polled feed catches up when it is resumed.
        return PushOutcome.PAUSED if push_only else PushOutcome.TAKEN
    too_large = len(body) > min(LARGE_BODY, ctx.settings.max_body_bytes)
    readable = not (too_large or is_only_a_ping) and (push_only or (bool(body.strip()) and _has_been_polled(ctx, feed)))
    had_items = readable and _store_and_ingest(ctx, feed, headers, body)
    if not had_items and not push_only:
        now = ctx.clock.now()
        _edit_feed(ctx, feed, lambda it: poll_rule.poll_soon(poll_rule.after_push(it, now), now))
    return PushOutcome.TOO_LARGE if too_large else PushOutcome.TAKEN


def _has_been_polled(ctx: Context, feed: StoredFeed) -> bool:
    """Whether the feed has had its first sync, which a pushed part of it must not be mistaken for.

    The seen-set is checked too, because a poll may have synced and then died before its commit.
    """
    return feed.state.successes > 0 or seen.read(ctx, feed.id).seen.synced


def finish_interrupted(ctx: Context, feed: StoredFeed) -> Again | Done:
    """Ingest the pushes that a crash interrupted. A push-only feed has no poll to do this."""
    recovered = feed_source.SOURCE.replay(ctx, feed, None)
    _edit_feed(ctx, feed, lambda current: _without_dirty(current, *recovered.settled))
    return Again(ctx.clock.now() + _MAX_REQUEST_TIME) if set(feed.state.dirty) - recovered.settled else Done()


def _store_and_ingest(ctx: Context, feed: StoredFeed, headers: Mapping[str, str], body: bytes) -> bool:
    """Store and ingest a pushed body, and return whether it had items or tombstones."""
    now, push_only = ctx.clock.now(), feed.profile.push_only
    fetch_id = payloads.new_id(feed.id, feed.job.revision, now)
    if push_only:
        changes.wake(ctx, WEBSUB, feed.id, at=now + _MAX_REQUEST_TIME)
    _edit_feed(ctx, feed, lambda it: poll_rule.after_push(it, now, dirty=(fetch_id,)))
    kept = {name: headers[name] for name in _KEPT_HEADERS if name in headers}
    payload = payloads.put(ctx.blobs, fetch_id, feed.id, Response(feed.profile.url, 200, kept, {}, body))
    try:
        document = documents.read(ctx, payload)
    except ParseError as problem:
        _edit_feed(ctx, feed, lambda current: _without_dirty(current, fetch_id))
        if push_only:
            raise InvalidInput(str(problem), "body") from None
        return False
    done = ingest.ingest(ctx, feed, payload, document)
    _edit_feed(ctx, feed, lambda it: _after_ingest(_without_dirty(it, fetch_id), document, done, ctx.clock.now()))
    return bool(document.items or document.tombstones)


def _after_ingest(feed: StoredFeed, document: Document, done: ingest.IngestResult, now: datetime) -> StoredFeed:
    state, profile = feed.state, feed.profile
    dates = filter(None, [state.latest, *(item.dated(now) for item in document.items)])
    state = replace(state, latest=max(dates, default=None), grew=now if done.added else state.grew)
    state = replace(state, filtered=max(state.filtered, done.seen.filtered))
    if profile.push_only:
        channel = replace(documents.clip_channel(document.channel), title=profile.channel.title)
        profile = replace(profile, channel=channel)
    return replace(feed, state=state, profile=profile)


def _without_dirty(feed: StoredFeed, *fetch_ids: str) -> StoredFeed:
    return replace(feed, state=replace(feed.state, dirty=tuple(it for it in feed.state.dirty if it not in fetch_ids)))


def _edit_feed(ctx: Context, feed: StoredFeed, edit: Callable[[StoredFeed], StoredFeed]) -> None:
    """Edit a fresh copy of the feed. An edit that changes nothing in a stale copy would not be written."""
    if current := feeds.read(ctx.table, feed.id):
        feeds.change(ctx, current, edit)
