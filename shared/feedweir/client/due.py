"""What a round of `run --once` takes on."""

from datetime import datetime, timedelta

from feedweir.model.jobs import POLL, Job
from feedweir.ports import Context
from feedweir.store import feeds, jobs
from feedweir.store.feeds import StoredFeed

_MOST_EARLY = timedelta(hours=1)
_ALWAYS_NEAR = timedelta(minutes=1)
_SHARE = 0.2  # of its interval, by which a poll may come early


def due_jobs(ctx: Context, last_round: datetime | None) -> list[Job]:
    """Those that are due, and the polls that nearly are.

    A feed is due an interval after its poll ended, which is a little after cron has begun the next round.
    """
    now = ctx.clock.now()
    listed = (job for shard in jobs.SHARDS for job in jobs.listed(ctx.table, shard, None, now + timedelta(days=1)))
    # What is nearer to the next round than to this one can wait for that.
    reach = min(max((now - last_round) / 2, _ALWAYS_NEAR), _MOST_EARLY) if last_round else _MOST_EARLY
    due, near = [], []
    for job in listed:
        never_polled = job.kind == POLL and not job.revision  # an import has spread the first polls out
        if job.due_at and (job.due_at <= now or never_polled):
            due.append(job)
        elif job.due_at and job.due_at <= now + reach and job.kind == POLL:
            near.append(job.key)
    return due + [feed.job for feed in feeds.read_many(ctx.table, near) if _may_come_early(feed, now)]


def _may_come_early(feed: StoredFeed, now: datetime) -> bool:
    state, due_at = feed.state, feed.job.due_at
    if due_at is None or state.interval is None or state.retry_after:
        return False
    return (due_at - now).total_seconds() <= _SHARE * state.interval
