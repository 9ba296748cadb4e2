"""Running the job that a queue message names. If this raises, the message goes back to the queue."""

import logging
import threading
from functools import partial

from feedweir.errors import FeedweirError, InvalidInput
from feedweir.fetching import policy
from feedweir.jobs import changes, tickets, timing
from feedweir.jobs.lanes import is_known_kind, mark_for_lane
from feedweir.model.jobs import POLL, Again, Job, Lane, Ticket, WrongLane
from feedweir.model.metrics import Metric
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.seams import JobKind, PollJob
from feedweir.store import jobs, records

MAX_STRIKES = 3

# Suspects in one process run one at a time, so that a crash is blamed on the right one.
_SUSPECT_LOCK = threading.RLock()
_LONGEST_WAIT = 120  # A run that began after more seconds could time out, which would look like a crash.

log = logging.getLogger(__name__)


class NoTimeLeft(FeedweirError):
    """The job did not begin, so its message must come again without blame."""


def handle(
    ctx: Context,
    lane: Lane,
    body: str,
    *,
    redelivered: bool,
    excused: bool = False,
    short_timeouts: bool = False,
    shares_host: bool = False,
    wait_until: float = 0,
) -> None:
    """Run a message's job. Unless `excused`, a redelivered poll runs alone, as it may have killed its last worker.

    A poll that `shares_host` with another in its batch takes a slot there, even if it was dispatched alone. It may wait
    for a slot until `wait_until`, in epoch seconds.
    """
    ticket = tickets.read(body)
    if not is_known_kind(ctx, ticket.kind):
        raise InvalidInput(f"no job is of the kind {ticket.kind!r}", "message")
    if redelivered:
        ticket = replace(ticket, resent=True, gated=True)
    if shares_host:
        ticket = replace(ticket, gated=True)
    suspect = redelivered and not excused
    with tickets.continue_trace(ctx, ticket, lane):
        _run(ctx, lane, ticket, suspect=suspect, short_timeouts=short_timeouts, wait_until=wait_until)


def _run(ctx: Context, lane: Lane, ticket: Ticket, *, suspect: bool, short_timeouts: bool, wait_until: float) -> None:
    """Run the ticket's job, or pass it on to the time or the lane that it needs."""
    poll = ctx.registry.of(PollJob)[POLL]
    try:
        if ticket.kind != POLL:
            _run_fenced(ctx, ctx.registry.of(JobKind)[ticket.kind], ticket)
        elif _must_run_alone(ctx, lane, ticket, suspect=suspect):
            _run_alone(ctx, poll, ticket, lane)
        elif suspect:
            ctx.queue.send(Lane.LARGE, [tickets.message(ticket)])
        else:
            poll.run.load()(ctx, ticket, lane, short_timeouts, wait_until)
    except policy.HostBusy as busy:
        changes.postpone(ctx, ticket, busy.until, busy_host=busy.host)
    except WrongLane as wrong:
        # The mark sends later runs there at once. This one has spent its slot at the host, and must take another.
        changes.change(ctx, ticket, partial(mark_for_lane, wrong.lane))
        ctx.queue.send(wrong.lane, [tickets.message(replace(ticket, gated=True))])
    except Exception:
        if ticket.kind == POLL:
            ctx.metrics.record(Metric.POLL_FAULTS)
        raise


def _must_run_alone(ctx: Context, lane: Lane, ticket: Ticket, *, suspect: bool) -> bool:
    """Whether the poll may have killed a worker. A merely large one skips the lock, or a slow one would hog it."""
    if lane is Lane.LARGE:
        return ticket.resent or _has_strikes(ctx, ticket)
    # The large lane lacks the page workers' libraries, so their suspects stay with them.
    return lane is Lane.PAGES and (suspect or _has_strikes(ctx, ticket))


def _has_strikes(ctx: Context, ticket: Ticket) -> bool:
    job = jobs.read(ctx.table, ticket.kind, ticket.key)
    return job is not None and job.attempts > 0


def _run_alone(ctx: Context, poll: PollJob, ticket: Ticket, lane: Lane) -> None:
    """Run a poll that may be killing its workers, or quarantine it.

    It gets a strike before it runs, and any return clears its strikes. So does an error, so our outages pause nothing.
    """
    if not _SUSPECT_LOCK.acquire(timeout=_LONGEST_WAIT):
        raise NoTimeLeft("the other suspects of a worker's death left no time for this one")
    try:
        job = changes.change(ctx, ticket, lambda job: replace(job, attempts=job.attempts + 1))
        attempts = job.attempts if job else 1
        clear_strikes = partial(changes.change, ctx, ticket, lambda job: replace(job, attempts=0))
        try:
            if attempts > MAX_STRIKES:
                poll.quarantine.load()(ctx, ticket)
            else:  # A strike shows a crash even where the message does not.
                poll.run.load()(ctx, replace(ticket, resent=ticket.resent or attempts > 1), lane, False, 0)
        except Exception:
            clear_strikes()
            raise
        clear_strikes()
    finally:
        _SUSPECT_LOCK.release()


def hand_back(ctx: Context, body: str, *, redelivered: bool) -> bool:
    """Leave a message's job to the next tick, for lack of time. Returns False if the message must come again."""
    ticket = tickets.read(body)
    if redelivered or ticket.resent:
        return False
    changes.postpone(ctx, ticket, ctx.clock.now())
    return True


def _run_fenced(ctx: Context, kind: JobKind, ticket: Ticket) -> None:
    """Run a job other than a poll, unless its ticket is stale. A failure makes it back off."""
    job = jobs.read(ctx.table, ticket.kind, ticket.key)
    if job is None or timing.is_stale(ticket, job, ctx.clock.now()):
        return
    run, attempts = kind.run.load(), 0
    try:
        outcome = run(ctx, job)
    except policy.HostBusy:
        raise
    except Exception:
        attempts = job.attempts + 1
        log.exception("a %s job failed and will be tried again", job.kind, extra={"key": job.key, "attempts": attempts})
        ctx.metrics.record(Metric.JOB_FAILURES)
        outcome = Again(ctx.clock.now() + timing.backoff(attempts))
    _commit(ctx, job, outcome if isinstance(outcome, Again) else None, attempts)


def _commit(ctx: Context, started: Job, again: Again | None, attempts: int) -> None:
    key = jobs.key_of(started.kind, started.key)
    for _ in range(records.ATTEMPTS):
        record = records.read(ctx.table, key)
        stored = jobs.from_record(record)
        if record is None or stored is None or stored.revision != started.revision:
            return
        job = timing.finish(replace(stored, attempts=attempts), started, again.at if again else None, ctx.clock.now())
        [written] = ctx.table.put([jobs.with_job(record, job)]) if job.due_at else ctx.table.delete([record])
        if written:
            return
    raise records.contention_error(key)
