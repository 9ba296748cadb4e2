"""Whether anybody is doing the work: a daemon, a stack's schedule, or `run --once` from cron."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from feedweir.client import run_records
from feedweir.client.results import ProblemDetail
from feedweir.client.webhook_views import view_of
from feedweir.delivery.webhooks import storage
from feedweir.jobs.timing import SAFETY_NET
from feedweir.model.jobs import POLL
from feedweir.model.time import format_duration
from feedweir.ports import Context
from feedweir.seams import FollowerKind, JobKind
from feedweir.store import dispatcher_state, jobs, parking
from feedweir.wiring.backend import Backend

_CRON_GRACE = timedelta(minutes=2)
_JOBS_PER_SHARD = 100
_START_DAEMON = 'Start "feedweir run", or have cron run "feedweir run --once".'
_START_SCHEDULE = 'Check that the stack\'s schedule is on. "feedweir doctor" tries each hop.'


@dataclass(frozen=True, slots=True)
class Liveness:
    """The signs of life that workers have left, as of `now`."""

    now: datetime
    is_stack: bool
    is_polling: bool
    ticked_at: datetime | None
    rounds: run_records.Rounds

    @property
    def cron_gap(self) -> timedelta | None:
        """The time between rounds, if they do the work and keep coming. One of them may be missed."""
        last, gap = self.rounds.last, self.rounds.usual_gap
        if self.is_polling or not (last and gap):
            return None
        return gap if self.now - last <= 2 * gap + _CRON_GRACE else None

    @property
    def is_alive(self) -> bool:
        return self.is_polling or self.cron_gap is not None

    @property
    def served_until(self) -> datetime:
        """The time from which lateness is judged. Under cron, work waits for a round, and the last may be under way."""
        last, gap = self.rounds.last, self.cron_gap
        return last - gap if last and gap else self.now

    def what_stopped(self) -> str | None:
        """Say what used to do the work. It is None if nothing did so regularly."""
        last, gap = self.rounds.last, self.rounds.usual_gap
        if self.ticked_at and (last is None or last <= self.ticked_at):
            return "the stack's schedule has stopped" if self.is_stack else "the daemon has stopped"
        if last and gap:
            every, ago = (format_duration(round(span.total_seconds())) for span in (gap, self.now - last))
            return f'"run --once" came every {every}, and has not for {ago}'
        return None


def read(backend: Backend) -> Liveness:
    ctx = backend.context()
    ticked_at, rounds = dispatcher_state.last_tick(ctx.table), run_records.read_rounds(ctx.table)
    return Liveness(ctx.clock.now(), backend.has_own_bus, backend.is_polling(), ticked_at, rounds)


def problems(ctx: Context, workers: Liveness, *, has_active_feeds: bool) -> Iterator[ProblemDetail]:
    """Report that the workers have stopped, or that work is waiting for workers that never started."""
    if workers.is_alive:
        return
    advice = _START_SCHEDULE if workers.is_stack else _START_DAEMON
    due = _kinds_due(ctx, workers.now)
    stopped = workers.what_stopped()
    if stopped and has_active_feeds:
        yield ProblemDetail("not_polling", f"nothing is polling: {stopped}", advice)
    elif POLL in due:
        yield ProblemDetail("not_polling", "nothing is polling", advice)
    waiting = sorted(due & _backlog_kinds(ctx))
    if waiting:
        yield ProblemDetail("no_worker", f"jobs are waiting, and no worker is running: {', '.join(waiting)}", advice)
    for webhook in storage.list_all(ctx.table):
        if not (webhook.paused or webhook.digest) and (backlog := view_of(ctx, webhook).backlog):
            text = f"events are waiting for {webhook.name}, and no worker is running: {backlog}"
            yield ProblemDetail("webhook", text, advice, webhook.id)


def _kinds_due(ctx: Context, now: datetime) -> set[str]:
    """Return the kinds of job that are due. One whose message is on a queue is listed a while after it is due."""
    listed = (jobs.list_due(ctx.table, shard, None, now + SAFETY_NET, _JOBS_PER_SHARD) for shard in jobs.SHARDS)
    kinds = {job.kind for shard in listed for job in shard if job.due_at and job.due_at <= now}
    return kinds | {POLL} if parking.any_due(ctx.table, now) else kinds


def _backlog_kinds(ctx: Context) -> set[str]:
    """Return the kinds of job that are due only when there is work. Followers and chores are due again and again."""
    kinds = ctx.registry.of(JobKind).values()
    return {kind.name for kind in kinds if not (kind.recurring or isinstance(kind, FollowerKind))} - {POLL}
