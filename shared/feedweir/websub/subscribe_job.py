"""The websub job, which subscribes and unsubscribes (WebSub §5.1) as the feed requires, and renews the lease."""

from datetime import timedelta
from urllib.parse import urlencode

from feedweir import urls
from feedweir.errors import FetchError
from feedweir.fetching.policy import RequestPolicy
from feedweir.fetching.requests import fetch
from feedweir.model.jobs import Again, Done, Job
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.model.web import Limits
from feedweir.parsing.links import resolve
from feedweir.parsing.plain_text import clip
from feedweir.ports import Context
from feedweir.store import feeds
from feedweir.websub import poll_rule, receive, signing, subscriptions
from feedweir.websub.values import Subscription

_UNSUBSCRIBE_ATTEMPTS = 3  # After these, the hub learns from the 410 that its next push gets.
_LEASE_SECONDS = 10 * DAY  # This is what we ask for. The hub decides.
_LIMITS = Limits(request_timeout=20, deadline=30, max_body_bytes=65_536, max_redirects=0)
_MAX_HOPS = 4


def run(ctx: Context, job: Job) -> Again | Done:
    feed_id, feed = job.key, feeds.read(ctx.table, job.key)
    if feed and feed.profile.push_only and not feed.removed:
        return receive.finish_interrupted(ctx.for_feed(feed.profile), feed)
    ctx = ctx.for_feed(feed.profile) if feed and not feed.removed else ctx
    target = poll_rule.wanted_subscription(feed, ctx.settings) if feed else None
    stored = subscriptions.read(ctx.table, feed_id)
    if stored and (stored.leaving or target is None or stored.wish != target):
        if again := _unsubscribe(ctx, feed_id, may_retry=target is None):
            return again
        stored = None
    if target:
        fresh = Subscription(signing.new_nonce(), target)
        # It is stored first, because the hub may verify before it has answered.
        stored = stored or subscriptions.change(ctx.table, feed_id, lambda existing: existing or fresh)
        if stored and (stored.ask_at is None or stored.ask_at <= ctx.clock.now()):
            _subscribe(ctx, feed_id, stored)
    subscriptions.copy_to_feed(ctx, feed_id)
    stored, now = subscriptions.read(ctx.table, feed_id), ctx.clock.now()
    if stored is None:
        return Done()
    ask_at = stored.ask_at or now
    return Again(min(ask_at, stored.lease) if stored.lease and stored.lease > now else ask_at)


def _subscribe(ctx: Context, feed_id: str, stored: Subscription) -> None:
    problem = _send_request(ctx, feed_id, stored) or ("the hub has not verified the callback" if stored.tries else None)
    ask_at = ctx.clock.now() + _backoff(stored.tries)
    asked = replace(stored, problem=problem, denied=False, tries=stored.tries + 1, ask_at=ask_at)
    # If it has changed, the hub has verified or denied it meanwhile, and that answer is kept.
    subscriptions.change(ctx.table, feed_id, lambda current: asked if current == stored else None)


def _unsubscribe(ctx: Context, feed_id: str, *, may_retry: bool) -> Again | None:
    """Unsubscribe and delete the subscription. Return when to try again if the hub could not be told."""

    def leaving(stored: Subscription | None) -> Subscription | None:
        return stored and replace(stored, leaving=True, tries=stored.tries if stored.leaving else 0)

    stored = subscriptions.change(ctx.table, feed_id, leaving)
    if not stored:
        return None
    subscriptions.copy_to_feed(ctx, feed_id)
    problem = _send_request(ctx, feed_id, stored) if stored.wish and not stored.denied else None
    if problem and may_retry and stored.tries + 1 < _UNSUBSCRIBE_ATTEMPTS:
        subscriptions.change(ctx.table, feed_id, lambda current: current and replace(current, tries=stored.tries + 1))
        return Again(ctx.clock.now() + _backoff(stored.tries))
    subscriptions.delete(ctx.table, feed_id, stored.nonce)
    return None


def _backoff(tries: int) -> timedelta:
    return min(timedelta(minutes=5) * 2 ** min(tries, 10), timedelta(days=1))


def _send_request(ctx: Context, feed_id: str, subscription: Subscription) -> str | None:
    """Ask the hub to subscribe, or to unsubscribe if we are leaving. Return what went wrong, if anything.

    The hub's answer is never quoted, because it may hold our secret.
    """
    root, target = subscriptions.root_key(ctx, create=True), subscription.wish
    assert root
    assert target
    callback = target.public_url.rstrip("/") + signing.callback_path(root, feed_id, subscription)
    form = {"hub.mode": "unsubscribe", "hub.topic": target.topic, "hub.callback": callback}
    form["hub.verify"] = "async"  # PubSubHubbub 0.3 requires it, and WordPress's hub answers 400 without it.
    if not subscription.leaving:
        form |= {"hub.mode": "subscribe", "hub.lease_seconds": str(_LEASE_SECONDS)}
        if urls.is_confidential(target.hub):  # WebSub §8.2
            form["hub.secret"] = signing.secret_of(root, feed_id, subscription)
    try:
        return _post(ctx, target.hub, urlencode(form).encode())
    except FetchError as problem:
        return clip(f"cannot reach the hub: {problem}", 200)


def _post(ctx: Context, url: str, body: bytes) -> str | None:
    headers = {"Content-Type": "application/x-www-form-urlencoded; charset=utf-8", "Accept": "*/*"}
    for _ in range(_MAX_HOPS):
        response = fetch(ctx, url, RequestPolicy(), headers=headers, limits=_LIMITS, body=body)
        location = resolve(response.headers.get("location"), url) if response.status in (307, 308) else None
        if not location:
            return None if 200 <= response.status < 300 else f"the hub answered HTTP {response.status}"
        if urls.is_confidential(url) and not urls.is_confidential(location):
            return "the hub redirects to an address that is not https, where its secret must not go"
        url = location
    return "the hub redirects too often"
