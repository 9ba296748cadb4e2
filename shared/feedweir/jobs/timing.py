"""Pure functions that give a job its next state.

The dispatcher reads the due index once, forwards, so a job must never be listed in the past. `listed_at` is therefore a
little before `due_at` (the message waits out the rest on the queue), but never before the write that sets it.
"""

from datetime import datetime, timedelta

from feedweir.model.jobs import Job, Ticket
from feedweir.model.values import replace

LEAD = timedelta(seconds=70)  # This covers a tick and the index's lag.
SAFETY_NET = timedelta(minutes=5)  # A message that has not run after this long may have been lost.
_FIRST_BACKOFF, _LONGEST_BACKOFF = timedelta(seconds=30), timedelta(hours=1)


def schedule(job: Job, at: datetime, now: datetime) -> Job:
    return replace(job, due_at=at, listed_at=max(at - LEAD, now), parked=False)


def postpone(job: Job, until: datetime, now: datetime, busy_host: str | None = None) -> Job:
    """Put off a job. It joins a busy host's line even if only a redirect led there, and retries less as it waits."""
    since = job.waiting_since or now
    if busy_host:
        pause = timedelta(seconds=min((now - since).total_seconds() // 4, 120))
        job, until = replace(job, host=busy_host), max(until, now + pause)
    return schedule(replace(job, waiting_since=since), until, now)


def suspend(job: Job) -> Job:
    return replace(job, due_at=None, listed_at=None, parked=False)


def wake(job: Job, at: datetime, now: datetime) -> Job:
    """Make the job due by `at`. The revision stays, so that what a crashed run left under it is still found."""
    return schedule(replace(job, wakes=job.wakes + 1), min(at, job.due_at or at), now)


def rewind(job: Job, by: timedelta, now: datetime) -> Job:
    """Move the job earlier, after the clock was put back `by` so much."""
    if job.due_at is None or job.due_at <= now:
        return job
    waiting_since = job.waiting_since and min(job.waiting_since, now)
    return schedule(replace(job, waiting_since=waiting_since), max(job.due_at - by, now), now)


def mark_sent(job: Job, now: datetime) -> Job:
    """Mark a job whose message skipped the dispatcher, which need only step in if that message never arrives."""
    return replace(job, listed_at=now + SAFETY_NET, parked=False)


def finish(stored: Job, started: Job, again_at: datetime | None, now: datetime) -> Job:
    """End a run that began with the job as `started`. A wake during the run keeps the job due."""
    if stored.wakes != started.wakes and stored.due_at:
        again_at = min(again_at or stored.due_at, stored.due_at)
    job = replace(stored, revision=stored.revision + 1, waiting_since=None, wakes=0)
    return schedule(job, again_at, now) if again_at else suspend(job)


def backoff(attempts: int) -> timedelta:
    return min(_FIRST_BACKOFF * (1 << min(attempts - 1, 16)), _LONGEST_BACKOFF)


def is_overdue(job: Job, now: datetime) -> bool:
    """Whether it has been due for so long that a message for it may have been taken, and lost, meanwhile."""
    return job.due_at is not None and now - job.due_at >= SAFETY_NET


def is_stale(ticket: Ticket, job: Job, now: datetime) -> bool:
    """Whether the job has run, been suspended or been moved to a later tick since the ticket was written."""
    return ticket.revision != job.revision or job.due_at is None or job.due_at > now + LEAD
