"""The jobs that plan work again: replan after the settings that time polls change, rewind after the clock goes back."""

from datetime import UTC, datetime, timedelta

from feedweir.fetching.hosts import rewind_gate
from feedweir.jobs import changes, timing
from feedweir.model.jobs import POLL, Again, Done, Job, Ticket
from feedweir.model.values import replace
from feedweir.poll.feed_state import replan_feed
from feedweir.ports import Context
from feedweir.seams import JobKind
from feedweir.store import dispatcher_state, feeds, hosts, jobs, parking
from feedweir.store.feeds import StoredFeed

SLICE_SECONDS = 60  # A run stops after this many seconds, to keep within a Lambda's timeout.


def run(ctx: Context, job: Job) -> Again | Done:
    """Replan for one time slice. A second pass catches the polls that were still running with the old settings."""
    replan, version = dispatcher_state.read_replan(ctx.table)
    if reached := replan_feeds(ctx, replan.after, until=ctx.clock.time() + SLICE_SECONDS):
        dispatcher_state.advance_replan(ctx.table, replace(replan, after=reached), version)
        return Again(ctx.clock.now())
    dispatcher_state.advance_replan(ctx.table, dispatcher_state.Replan(), version)
    return Again(replan.again_at) if replan.again_at else Done()


def replan_feeds(ctx: Context, after: str | None, until: float) -> str | None:
    """Replan feeds in id order, writing only outdated plans. Returns the last id reached if time ran out."""

    def planned_again(feed: StoredFeed) -> StoredFeed:
        return replan_feed(feed, ctx.for_feed(feed.profile).settings, ctx.registry, ctx.clock.now())

    for feed in feeds.read_many(ctx.table, feeds.ids(ctx.table, after=after)):
        feeds.change(ctx, feed, planned_again)
        if ctx.clock.time() > until:
            return feed.id
    return None


def run_rewind(ctx: Context, job: Job) -> Done:
    """Move one shard's jobs back with the clock. The job's key is SHARD-SECONDS.

    Nothing records by which clock a job was planned, so all are moved. Running early once does no harm.
    """
    shard, seconds = map(int, job.key.split("-"))

    def earlier(each: Job) -> Job:
        return timing.rewind(each, timedelta(seconds=seconds), ctx.clock.now())

    def polled_earlier(feed: StoredFeed) -> StoredFeed:
        now, fetched = ctx.clock.now(), feed.state.fetched
        if not (fetched and fetched > now and feed.job.due_at):
            return replace(feed, job=earlier(feed.job))
        # Nobody knows how long ago that poll really was. A Retry-After counts from now, and is still kept to.
        return replace(feed, state=replace(feed.state, fetched=now), job=timing.schedule(feed.job, now, now))

    for host in hosts.read_throttles(ctx.table, ctx.clock.time()):
        if jobs.shard_of(host) == shard:
            rewind_gate(ctx, host)
    planned = list(parking.list_planned(ctx.table, shard, ctx.clock.now(), datetime.max.replace(tzinfo=UTC)))
    for feed in feeds.read_many(ctx.table, (each.key for each in planned if each.kind == POLL)):
        feeds.change(ctx, feed, polled_earlier)
    for each in planned:
        kind = ctx.registry.of(JobKind).get(each.kind)
        if kind and kind.rewind:
            kind.rewind.load()(ctx, each.key, timedelta(seconds=seconds))
        if each.kind not in (POLL, job.kind):
            changes.change(ctx, Ticket(each.kind, each.key, each.revision), earlier)
    return Done()
