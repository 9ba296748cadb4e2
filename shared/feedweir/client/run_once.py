"""One round of `run --once`, in which each named or due feed is polled once, in this process.

The round also runs background jobs, and the registry says how each kind of job is run.
"""

import logging
import math
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

from feedweir import url_tokens
from feedweir.client import run_records
from feedweir.errors import FeedweirError
from feedweir.jobs import dispatcher, followers, recurring, runner, tickets
from feedweir.jobs.lanes import lane_of
from feedweir.model.feeds import Health
from feedweir.model.jobs import POLL, Job, Ticket
from feedweir.ports import Context
from feedweir.seams import JobKind, Once
from feedweir.store import feeds, jobs, parking
from feedweir.store.feeds import StoredFeed
from feedweir.store.token_masks import mask_of
from feedweir.wiring.backend import Backend

_MAX_LOOKAHEAD = timedelta(hours=1)
_MIN_LOOKAHEAD = timedelta(minutes=1)
_EARLY_SHARE = 0.2  # A poll may come early by this share of its interval.
_JUST_STARTED = 10  # A job due within this many seconds was just started: a poll allows itself a few to commit.
_MAX_WAIT = 45  # A job that is due more than this many seconds away is left to the next round.

log = logging.getLogger(__name__)


class Round:
    """One round. It collects the uids of the entries that it adds, and the error of each poll that fails."""

    def __init__(self, backend: Backend, feed_ids: Sequence[str]) -> None:
        self._backend, self._feed_ids = backend, feed_ids
        self.added: set[str] = set()
        self.failures: dict[str, str] = {}
        self.follower_failures: defaultdict[str, dict[str, str]] = defaultdict(dict)  # The keys are kind, then key.

    def work(self, stopping: Callable[[], bool]) -> None:
        """Poll the feeds, and then run the jobs that the polls started and the chores that are due."""
        ctx = self._backend.context()
        run_records.record_round(ctx.table, ctx.clock.now())
        last_round, on_a_stack = None, self._backend.has_own_bus
        if not on_a_stack:  # On a stack, the dispatcher does this on its own schedule.
            last_round = dispatcher.begin_round(ctx)
            for kind in _kinds_with(ctx, Once.FIRST):
                for job in _jobs_due_soon(ctx, kind):
                    run_in_process(ctx, job)
        recurring.begin_followers(ctx)
        due = _due_jobs(ctx, last_round)
        given = (feed.job for feed in feeds.read_many(ctx.table, self._feed_ids))
        polls = {job.key: job for job in (*(job for job in due if job.kind == POLL), *given)}
        self._poll_all(ctx, polls.values(), stopping)
        self.added.update(_run_started_jobs(ctx, stopping, dispatcher.INDEX_LAG.total_seconds() if on_a_stack else 0))
        chores = {kind.name for kind in _kinds_with(ctx, Once.FIRST, Once.IF_DUE)}
        for job in due:
            if job.kind in chores and not stopping():
                run_in_process(ctx, job)
        self._backend.drain(stopping)

    def catch_up(self, stopping: Callable[[], bool], is_polling: bool = False) -> None:
        """Let the log's followers catch up. One that has failed is not tried again in this round."""
        ctx = self._backend.context()
        for kind in followers.enabled_kinds(ctx):
            if kind.once is Once.CATCH_UP:
                failed = self.follower_failures[kind.name]
                untried = [each for each in followers.followers_of(ctx, kind) if each.key not in failed]
                with ThreadPoolExecutor(ctx.settings.concurrency) as pool:
                    errors = pool.map(lambda follower: _finish_follower(follower, stopping, is_polling), untried)
                    failed |= {each.key: error for each, error in zip(untried, errors, strict=True) if error}

    def _poll_all(self, ctx: Context, polls: Iterable[Job], stopping: Callable[[], bool]) -> None:
        """Run the polls on daemon threads. A pool's threads would keep a stopped run's process from ending."""
        waiting = deque(_interleaved_by_host(polls))

        def take_polls() -> None:
            while not stopping():
                try:
                    job = waiting.popleft()
                except IndexError:
                    return
                self._poll(ctx, job)

        threads = [threading.Thread(target=take_polls, daemon=True) for _ in range(ctx.settings.concurrency)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()

    def _poll(self, ctx: Context, job: Job) -> None:
        from feedweir.client.feed_poll import poll_in_process

        try:
            feed = feeds.read(ctx.table, job.key)
            if feed is None or feed.removed:
                return
            if feed.state.health is Health.PAUSED:
                log.warning("%s is paused, and was not polled", feed.profile.url)
                return
            if feed.job.revision != job.revision and job.key not in self._feed_ids:
                return  # Another worker has polled it meanwhile.
            polled = poll_in_process(ctx, feed, max_wait=math.inf)
            self.added.update(entry.uid for entry in polled.added)
            if polled.error:
                self.failures[job.key] = mask_of(polled.feed.profile).message(polled.error)
        except Exception as problem:  # One feed's failure must not end the round.
            log.error("feed %s: %s", job.key, problem, exc_info=not isinstance(problem, FeedweirError))
            self.failures[job.key] = url_tokens.mask_text(str(problem))


def _interleaved_by_host(polls: Iterable[Job]) -> list[Job]:
    """Order every host's first feed before any host's second, so that threads do not all wait for one host."""
    counts: Counter[str | None] = Counter()

    def rank(job: Job) -> int:
        counts[job.host] += 1
        return counts[job.host]

    return sorted(polls, key=rank)


def _due_jobs(ctx: Context, last_round: datetime | None) -> list[Job]:
    """Return the jobs that are due, and the polls that are nearly due.

    A feed is due an interval after its last poll ended, which is just after cron starts the next round.
    """
    now = ctx.clock.now()
    # A poll that is nearer to the next round than to this one can wait for it.
    lookahead = min(max((now - last_round) / 2, _MIN_LOOKAHEAD), _MAX_LOOKAHEAD) if last_round else _MAX_LOOKAHEAD
    due, near = [], []
    for job in _list_jobs(ctx, now + timedelta(days=1)):
        never_polled = job.kind == POLL and not job.revision  # An import spreads out the first polls.
        if job.due_at and (job.due_at <= now or never_polled):
            due.append(job)
        elif job.due_at and job.due_at <= now + lookahead and job.kind == POLL:
            near.append(job.key)
    return due + [feed.job for feed in feeds.read_many(ctx.table, near) if _may_come_early(feed, now)]


def _may_come_early(feed: StoredFeed, now: datetime) -> bool:
    state, due_at = feed.state, feed.job.due_at
    if due_at is None or state.interval is None or state.retry_after:
        return False
    return (due_at - now).total_seconds() <= _EARLY_SHARE * state.interval


def _kinds_with(ctx: Context, *once: Once) -> list[JobKind]:
    return [kind for kind in ctx.registry.of(JobKind).values() if kind.once in once]


def _run_started_jobs(ctx: Context, stopping: Callable[[], bool], index_lag: float) -> list[str]:
    """Run the jobs that the round's polls have started, and those that these start. Return the new entries' uids."""
    added: list[str] = []
    with ThreadPoolExecutor(ctx.settings.concurrency) as pool:
        ctx.clock.sleep(index_lag)
        for kind in _kinds_with(ctx, Once.ONE_RUN, Once.TO_THE_END):
            listed = _jobs_due_soon(ctx, kind)
            for run in [pool.submit(_finish_job, ctx, kind, job, stopping) for job in listed]:
                added += run.result()
            ctx.clock.sleep(index_lag if listed else 0)
    return added


def _finish_follower(follower: followers.Follower, stopping: Callable[[], bool], is_polling: bool) -> str | None:
    try:
        return follower.keep_up(stopping) if is_polling else follower.finish_round(stopping)
    except Exception as problem:  # One follower's trouble must not end the round.
        log.error("%s: %s", follower.reader, problem, exc_info=not isinstance(problem, FeedweirError))
        return str(problem)


def run_in_process(ctx: Context, job: Job) -> None:
    """Run a job in this process, as a worker would."""
    message = tickets.message(Ticket(job.kind, job.key, job.revision))
    runner.handle(ctx, lane_of(ctx, job), message.body, redelivered=False)


def _jobs_due_soon(ctx: Context, kind: JobKind) -> list[Job]:
    """List a kind's jobs that are due or soon will be. One that waits out a dead worker's lease still has work."""
    return [job for job in _list_jobs(ctx, ctx.clock.now() + timedelta(minutes=5)) if job.kind == kind.name]


def _list_jobs(ctx: Context, until: datetime) -> Iterator[Job]:
    return (job for shard in jobs.SHARDS for job in parking.list_planned(ctx.table, shard, None, until))


def _finish_job(ctx: Context, kind: JobKind, job: Job, stopping: Callable[[], bool]) -> list[str]:
    """Run one job as far as a round should, and return the uids of the entries that it added."""
    if kind.finish:
        added = kind.finish.load()(ctx, job.key, stopping)
        if _seconds_until_due(ctx, job) <= 0 and not stopping():
            run_in_process(ctx, job)  # It finds nothing left, and puts the job off or ends it.
        return added
    if _seconds_until_due(ctx, job) <= _JUST_STARTED:
        _run_until_done(ctx, kind, job, stopping)
    return []


def _run_until_done(ctx: Context, kind: JobKind, job: Job, stopping: Callable[[], bool]) -> None:
    while not stopping():
        run_in_process(ctx, job)
        after = jobs.read(ctx.table, job.kind, job.key)
        if after is None or after.attempts or _seconds_until_due(ctx, after) > _MAX_WAIT:
            return
        if after.revision != job.revision and kind.once is Once.ONE_RUN:  # Otherwise it was only put off for its host.
            return
        job = after
        ctx.clock.sleep(0.1)  # Due times are whole seconds.
        while not stopping() and (wait := _seconds_until_due(ctx, job)) > 0:
            ctx.clock.sleep(min(wait, 1))


def _seconds_until_due(ctx: Context, job: Job) -> float:
    return (job.due_at - ctx.clock.now()).total_seconds() if job.due_at else math.inf
