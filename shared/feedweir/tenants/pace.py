"""The `min_interval` quota. Each of the tenant's feeds has a copy in its profile, so a poll reads nothing more."""

import math
from collections.abc import Mapping
from datetime import datetime, timedelta

from feedweir.jobs import changes, timing
from feedweir.model.jobs import Again, Done, Job
from feedweir.model.time import format_duration
from feedweir.model.values import replace
from feedweir.poll.feed_state import replan_feed
from feedweir.ports import Context, Key
from feedweir.settings import read_setting
from feedweir.store import feeds, jobs, labels
from feedweir.store.feeds import StoredFeed
from feedweir.tenants import known_tenants
from feedweir.tenants.quotas import HOLD_SECONDS
from feedweir.tenants.values import QuotaExceeded, Quotas

_JOB = "tenant-pace"
_SECONDS = 120  # One run must stay within a Lambda's timeout.
_INTERVALS = ("interval", "min_interval", "max_interval")


def check_settings(tenant_id: str | None, shortest: float | None, settings: Mapping[str, str]) -> None:
    """Refuse a feed's own settings if they ask for polls more often than the quota allows."""
    for name in _INTERVALS:
        if shortest and name in settings and (asked := read_setting(name, settings[name])) < shortest:
            message = f"{name} is {format_duration(asked)}, but {_describe(tenant_id, shortest)}"
            raise QuotaExceeded(f"{message}; choose that or longer", "min_interval", shortest, asked)


def check_refetch(feed: StoredFeed, now: datetime) -> None:
    """Refuse a poll on request that would come too soon after the last one."""
    shortest, wait = feed.profile.shortest_interval, math.ceil((_earliest_poll(feed, now) - now).total_seconds())
    if shortest and wait > 0:
        ago = max(shortest - wait, 0)
        message = f"the feed was polled {format_duration(ago)} ago, but {_describe(feed.profile.tenant_id, shortest)}"
        raise QuotaExceeded(f"{message}; try again in {format_duration(wait)}", "min_interval", shortest, ago, wait)


def held_back(feed: StoredFeed, now: datetime, fallback: float | None = None) -> StoredFeed:
    """Put off the poll that an edit or a resume has asked for, until the quota allows it.

    If there is no quota, polls are kept `fallback` seconds apart.
    """
    earliest = _earliest_poll(feed, now, fallback)
    if feed.job.due_at is None or earliest <= max(feed.job.due_at, now):
        return feed
    return replace(feed, job=timing.schedule(feed.job, earliest, now))


def held_to_min_interval(ctx: Context, before: StoredFeed, after: StoredFeed) -> StoredFeed:
    """Hold a poll that a change has brought forward to the `min_interval` of a tenant's feed, even with no quota."""
    if not after.profile.tenant_id or after.job.due_at == before.job.due_at:
        return after
    return held_back(after, ctx.clock.now(), ctx.for_feed(after.profile).settings.min_interval)


def expect_change(ctx: Context, tenant_id: str) -> None:
    """Schedule the job that applies the quota. Call it before changing that.

    The job finishes what a crash or a deadline has left, and finds the feeds that were being added meanwhile.
    """
    changes.wake(ctx, _JOB, _job_name(tenant_id), at=ctx.clock.now() + timedelta(seconds=HOLD_SECONDS))


def apply(ctx: Context, tenant_id: str, until: float) -> bool:
    """Copy the quota to the feeds that lack it, and plan their polls again. Return whether it finished in time."""
    shortest = (known_tenants.read_quotas(ctx.table, tenant_id) or Quotas()).min_interval_sec

    def bounded(feed: StoredFeed) -> StoredFeed | None:
        if feed.removed:
            return None
        feed, now = replace(feed, profile=replace(feed.profile, shortest_interval=shortest)), ctx.clock.now()
        return held_back(replan_feed(feed, ctx.for_feed(feed.profile).settings, ctx.registry, now), now)

    for feed in feeds.read_many(ctx.table, labels.ids_labelled(ctx.table, "tenant", tenant_id)):
        if feed.profile.shortest_interval != shortest:
            feeds.change(ctx, feed, bounded)
            if ctx.clock.time() > until:
                return False
    return True


def run(ctx: Context, job: Job) -> Again | Done:
    finished = apply(ctx, bytes.fromhex(job.key).decode(), ctx.clock.time() + _SECONDS)
    return Done() if finished else Again(ctx.clock.now())


def job_key(tenant_id: str) -> Key:
    return jobs.key_of(_JOB, _job_name(tenant_id))


def _job_name(tenant_id: str) -> str:
    return tenant_id.encode().hex()  # A tenant's id may hold the characters that divide a key.


def _earliest_poll(feed: StoredFeed, now: datetime, fallback: float | None = None) -> datetime:
    shortest, last = feed.profile.shortest_interval or fallback, feed.state.fetched
    return min(last, now) + timedelta(seconds=math.ceil(shortest)) if shortest and last else now


def _describe(tenant_id: str | None, shortest: float) -> str:
    return f"the quota of tenant {tenant_id!r} is one poll in {format_duration(shortest)} (min_interval)"
