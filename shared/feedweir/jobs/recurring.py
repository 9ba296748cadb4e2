"""Starting the jobs that keep themselves going, and telling features of a feed that has changed."""

from datetime import datetime

from feedweir.jobs import changes, followers, timing
from feedweir.model.jobs import Job
from feedweir.ports import Context, Record
from feedweir.seams import FeedListener, FollowerKind, JobKind, Recurring
from feedweir.store import cursors, jobs


def start_for_feed(ctx: Context, feed_id: str) -> None:
    """Start the feed's recurring jobs. Call it before the first write, so that nothing stored escapes pruning."""
    start(ctx, feed_id)
    notify_listeners(ctx, feed_id)


def start(ctx: Context, feed_id: str | None = None) -> None:
    """Start the whole store's recurring jobs, and the feed's if one is given. A job that exists is left as it is."""
    begin_followers(ctx)
    now, records = ctx.clock.now(), []
    for kind, recurring in _recurring(ctx):
        key = recurring.key or feed_id
        if key and recurring.is_on(ctx.settings):
            job = timing.schedule(Job(kind, key), now + recurring.after, now)
            records.append(jobs.with_job(Record(jobs.key_of(kind, key), {}), job))
    ctx.table.put(records)


def wake_for_setting(ctx: Context, setting: str, at: datetime) -> None:
    """Wake the jobs that go by a setting which has been changed."""
    begin_followers(ctx)
    for follower in ctx.registry.of(FollowerKind).values():
        followers.stop_if_unneeded(ctx, follower)
    for kind, recurring in _recurring(ctx):
        may_have_begun = recurring.when and recurring.is_on(ctx.settings)
        if recurring.key and (recurring.setting == setting or may_have_begun):
            changes.wake(ctx, kind, recurring.key, at=at)


def wake_after_deletes(ctx: Context) -> None:
    """Wake the jobs that must learn of deleted entries, since deleting logs no event."""
    for kind, key in following_deletes(ctx):
        changes.wake(ctx, kind, key)


def following_deletes(ctx: Context) -> list[tuple[str, str]]:
    """Return the kinds and keys of the jobs that keep something of each entry until it is no longer listed."""
    return [
        (kind, recurring.key)
        for kind, recurring in _recurring(ctx)
        if recurring.key and recurring.follows_deletes and recurring.is_on(ctx.settings)
    ]


def begin_followers(ctx: Context) -> None:
    """Give new followers their cursors now, or they would miss what is logged before their first run."""
    for kind in ctx.registry.of(FollowerKind).values():
        if kind.recurring and kind.is_on(ctx.settings) and not kind.from_start:
            followers.ensure_cursor(ctx, kind, kind.name)


def start_on_demand(ctx: Context, kind: FollowerKind) -> None:
    """Start a follower that something now needs, at the end of the log. One that is running keeps its place."""
    assert kind.recurring and kind.recurring.key
    cursors.renew(ctx.table, kind.name, ctx.log.head() or "")
    changes.wake(ctx, kind.name, kind.recurring.key)


def notify_listeners(ctx: Context, feed_id: str) -> None:
    for listener in ctx.registry.of(FeedListener).values():
        if listener.applies(ctx.settings):
            listener.notify.load()(ctx, feed_id)


def _recurring(ctx: Context) -> list[tuple[str, Recurring]]:
    return [(kind.name, kind.recurring) for kind in ctx.registry.of(JobKind).values() if kind.recurring]
