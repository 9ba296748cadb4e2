"""Answers a hub's GET to a callback, which is a verification of intent (WebSub §5.3) or a denial (§5.2)."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta

from feedweir.errors import InvalidInput, NotFound
from feedweir.jobs import changes
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.parsing.plain_text import clip
from feedweir.ports import Context
from feedweir.store import feeds
from feedweir.websub import WEBSUB, signing, subscriptions
from feedweir.websub.values import Subscription

_MAX_LEASE = 30 * DAY
_MIN_RENEWAL_SECONDS = 30
_RETRY_AFTER_DENIAL = timedelta(days=7)
_MAX_CHALLENGE_LENGTH = 2000


def verify(ctx: Context, feed_id: str, token: str, query: Mapping[str, str]) -> str:
    """Record the hub's answer and return the text to reply with. Raise NotFound for a request that we did not make."""
    mode, challenge = query.get("hub.mode"), query.get("hub.challenge", "")
    unwanted = NotFound("no such subscription was asked for")
    root = subscriptions.root_key(ctx)
    if not root or not signing.is_valid_token(root, feed_id, token, query.get("hub.topic", "")):
        raise unwanted
    if mode != "denied" and not 0 < len(challenge) <= _MAX_CHALLENGE_LENGTH:
        raise InvalidInput(f"expected 1 to {_MAX_CHALLENGE_LENGTH} characters", "hub.challenge")
    feed, now = feeds.read(ctx.table, feed_id), ctx.clock.now()

    def is_live(stored: Subscription | None) -> bool:
        current = stored and stored.wish and stored.nonce == signing.nonce_in(token) and not stored.leaving
        return bool(current and feed and not feed.removed)

    def answered(stored: Subscription | None) -> Subscription | None:
        if not stored or not is_live(stored):
            return None
        return _with_denial(stored, query, now) if mode == "denied" else _with_lease(stored, query, now)

    if mode == "unsubscribe" and not is_live(subscriptions.read(ctx.table, feed_id)):
        return challenge
    stored = subscriptions.change(ctx.table, feed_id, answered) if mode in ("subscribe", "denied") else None
    if not stored:
        raise unwanted
    changes.wake(ctx, WEBSUB, feed_id, at=stored.ask_at)
    subscriptions.copy_to_feed(ctx, feed_id)
    return challenge if mode == "subscribe" else ""


def _with_lease(stored: Subscription, query: Mapping[str, str], now: datetime) -> Subscription:
    text = query.get("hub.lease_seconds") or str(DAY)
    if not re.fullmatch("[0-9]{1,20}", text):
        raise InvalidInput("expected a number of seconds", "hub.lease_seconds")
    seconds = min(int(text) or DAY, _MAX_LEASE)
    renewal = now + timedelta(seconds=max(seconds * 4 // 5, _MIN_RENEWAL_SECONDS))
    return Subscription(stored.nonce, stored.wish, lease=now + timedelta(seconds=seconds), ask_at=renewal)


def _with_denial(stored: Subscription, query: Mapping[str, str], now: datetime) -> Subscription:
    reason = clip("".join(filter(str.isprintable, query.get("hub.reason", "")[:1000])), 200) or None
    return replace(stored, lease=None, denied=True, problem=reason, ask_at=now + _RETRY_AFTER_DENIAL, tries=0)
