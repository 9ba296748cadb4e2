"""How WebSub affects a feed's polls: which subscription it wants, whether its hub is trusted, and its pace. Pure."""

from datetime import datetime, timedelta
from hashlib import sha256

from feedweir import urls
from feedweir.jobs import timing
from feedweir.model.feeds import State
from feedweir.model.jobs import Job
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.poll.rules import Rule
from feedweir.poll.source import Findings
from feedweir.scheduling.health import Wait
from feedweir.settings import Settings
from feedweir.store.feeds import StoredFeed
from feedweir.store.token_masks import mask_of
from feedweir.websub import WEBSUB
from feedweir.websub.values import PushReport, PushState, SubscriptionTarget

SAFETY_CHECK = "a safety check, as its hub pushes"
_RACE_WINDOW = timedelta(minutes=15)  # A push this close to a poll was not missed, but was racing it.
_PROBATION = timedelta(days=7)  # A hub that missed an entry is not trusted for this long.
_MIN_POLL_GAP = timedelta(minutes=1)


def wanted_subscription(feed: StoredFeed, settings: Settings) -> SubscriptionTarget | None:
    """Return the subscription that the feed should have, if any."""
    links = feed.profile.links
    if feed.removed or not (links.hub and settings.websub and settings.public_url):
        return None
    topic = links.self_url or feed.profile.url
    # A hub is told a token only if the publisher has named that address to it, and nobody can listen in.
    if mask_of(feed.profile).hide(topic) != topic and not (links.self_url and urls.is_confidential(links.hub)):
        return None
    return SubscriptionTarget(links.hub, topic, settings.public_url)


def fingerprint(target: SubscriptionTarget | None) -> str | None:
    """Return the short hash that the feed's state keeps, so that a poll can tell when the target has changed."""
    return sha256(f"{target.hub} {target.topic} {target.public_url}".encode()).hexdigest()[:8] if target else None


def push_state(feed: StoredFeed, now: datetime) -> PushState | None:
    subscription, missed = feed.profile.push, feed.state.missed
    if subscription is None:
        return PushState.PUSH_ONLY if feed.profile.push_only else None
    if subscription.lease is None:
        return PushState.DENIED if subscription.denied else PushState.PENDING
    if subscription.lease <= now:
        return PushState.LAPSED
    return PushState.UNRELIABLE if missed and now < missed + _PROBATION else PushState.ACTIVE


def push_report(feed: StoredFeed, now: datetime) -> PushReport | None:
    if not (state := push_state(feed, now)):
        return None
    subscription = feed.profile.push
    complaint = "a poll found entries that the hub had not pushed" if state is PushState.UNRELIABLE else None
    return PushReport(
        state=state,
        detail=complaint or (subscription.problem if subscription else None),
        hub=subscription.hub if subscription else None,
        lease_ends_at=subscription.lease if subscription else None,
        last_push_at=feed.state.pushed,
    )


class WebSubRule(Rule):
    """Wakes the websub job when a feed's hub changes, and slows the polls while the hub is pushing."""

    def jobs(self, before: StoredFeed, after: StoredFeed, settings: Settings) -> list[str]:
        return [WEBSUB] if fingerprint(wanted_subscription(after, settings)) != after.state.hub else []

    def pace(self, feed: StoredFeed, wait: Wait, settings: Settings, now: datetime) -> Wait:
        """Poll daily while the hub pushes. An interval that the user set for this very feed still holds."""
        longest = min(DAY, round(settings.max_interval)) if "max_interval" in feed.profile.settings else DAY
        is_pushed = push_state(feed, now) is PushState.ACTIVE and wanted_subscription(feed, settings)
        may_slow = settings.policy != "fixed" and longest > wait.seconds
        return Wait(longest, SAFETY_CHECK) if is_pushed and may_slow else wait

    def state(self, feed: StoredFeed, started: Job, findings: Findings, now: datetime) -> State:
        """Record whether the poll found entries that the hub should have pushed."""
        state = feed.state
        excused = state.pinged or (state.pushed is not None and now - state.pushed <= _RACE_WINDOW)
        if push_state(feed, now) is PushState.ACTIVE:
            state = replace(state, missed=now if findings.added and not excused else None)
        return replace(state, pinged=state.pinged and feed.job.wakes != started.wakes)


RULE = WebSubRule()


def after_push(feed: StoredFeed, now: datetime, dirty: tuple[str, ...] = ()) -> StoredFeed:
    """Record a push. `dirty` names its payload, if one is about to be stored, so that a crash cannot lose it."""
    state = feed.state
    missed = None if state.missed and now - state.missed <= _RACE_WINDOW else state.missed
    return replace(feed, state=replace(state, pushed=now, missed=missed, dirty=(*state.dirty, *dirty)))


def poll_soon(feed: StoredFeed, now: datetime) -> StoredFeed:
    """Bring the next poll forward, unless the feed is paused. However often a hub pings, polls are a minute apart."""
    if feed.job.due_at is None:
        return feed
    at = max(now, feed.state.fetched + _MIN_POLL_GAP) if feed.state.fetched else now
    return replace(feed, state=replace(feed.state, pinged=True), job=timing.wake(feed.job, at, now))
