"""Sending a tick's jobs to the queues, spaced to fit each host's rate.

A crowded host has a line: the jobs that did not fit a tick, and were moved to later ones.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import NamedTuple

from feedweir.fetching import budgets
from feedweir.jobs import changes, gathering, tickets, timing
from feedweir.jobs.gathering import SendWindow
from feedweir.jobs.lanes import is_known_kind, lane_of
from feedweir.model.hosts import HostQueue, Throttle
from feedweir.model.jobs import POLL, Job, Lane, Ticket
from feedweir.model.time import HOUR, from_epoch
from feedweir.model.values import replace
from feedweir.ports import MAX_DELAY, Context, Message
from feedweir.store import hosts, jobs

_SLOW_RATE = 0.5  # Below this many requests a second, lone jobs of neighbouring ticks may come too close.
_MAX_LINES = 500  # The lines are saved with the watermarks, in one record.
_MUCH_FASTER = 1.9
_UNLIMITED = 1e9
_PER_THREAD = 100  # One thread sends this many messages. SQS takes ten a call.
WINDOW = timing.LEAD.total_seconds() + 20  # A tick hands out slots this far ahead.
_CROWDED = 5  # A host is remembered as crowded once a job is put off by this many seconds.
_AGEING = 6 * HOUR  # So long a wait counts as much as certain news, so that no feed starves.


class Slot(NamedTuple):
    job: Job
    delay: float  # This is in seconds from now.


class Plan(NamedTuple):
    """What a tick does with one host's jobs, and the host's line afterwards if it is crowded."""

    send: list[Slot]
    move: list[Slot]  # These are moved to a later tick.
    line: HostQueue | None


def plan_slots(waiting: Sequence[Job], rps: float, line: HostQueue, now: datetime) -> Plan:
    """Divide a tick among one host's jobs. Those likeliest to find news get its slots, as early as the rate allows.

    The rest go to the end of the host's line, so a tick moves no more jobs than arrive in it, however long that is.
    """
    epoch = now.timestamp()

    def earliest(job: Job) -> float:
        return max(((job.due_at or now) - now).total_seconds(), 0)

    def urgency(job: Job) -> float:
        waited = (now - job.waiting_since).total_seconds() if job.waiting_since else 0
        return 1 - job.doubt / 100 + waited / _AGEING

    ranked = sorted(waiting, key=lambda job: (-urgency(job), earliest(job)))
    free = max(line.sent_until - epoch, 0)
    room = int((WINDOW - free) * rps) + 1 if free <= WINDOW else 0
    send = []
    for job in sorted(ranked[:room], key=earliest):
        send.append(Slot(job, max(earliest(job), free)))
        free = send[-1].delay + 1 / rps
    end = max(line.moved_until - epoch, free)
    move = [Slot(job, end + place / rps) for place, job in enumerate(ranked[room:])]

    crowded = move or line.moved_until > epoch or any(delay - earliest(job) > _CROWDED for job, delay in send)
    next_line = HostQueue(epoch + free, epoch + end + len(move) / rps, line.rps or rps)
    return Plan(send, move, next_line if crowded else None)


def split_riders(listed: Sequence[Job], now: datetime) -> tuple[list[Job], dict[str, list[Job]]]:
    """Return the jobs that need a slot, and by share the riders: polls that an earlier one's request will answer."""
    waiting = [job for job in listed if not job.share]
    shares: defaultdict[str, list[Job]] = defaultdict(list)
    for job in sorted(listed, key=lambda job: job.due_at or now):
        if job.share:
            shares[job.share].append(job)
    return waiting + [polls[0] for polls in shares.values()], {share: polls[1:] for share, polls in shares.items()}


def seat_riders(plan: Plan, riders: Mapping[str, Sequence[Job]], now: datetime) -> Plan:
    """Give each rider its share's slot, or its own time if that is later."""

    def with_riders(slots: list[Slot]) -> list[Slot]:
        return slots + [
            Slot(rider, max(delay, ((rider.due_at or now) - now).total_seconds()))
            for job, delay in slots
            for rider in riders.get(job.share or "", ())
        ]

    return Plan(with_riders(plan.send), with_riders(plan.move), plan.line)


class Sender:
    """Sends one tick's jobs, and keeps those that must be moved to a later tick."""

    def __init__(self, ctx: Context, lines: Mapping[str, HostQueue], *, gate_all: bool, stop_at: datetime) -> None:
        self._ctx, self._gate_all, self._stop_at = ctx, gate_all, stop_at
        self._lines = {host: line for host, line in lines.items() if line.moved_until > ctx.clock.time()}
        self._overflow: list[tuple[Ticket, datetime]] = []
        self.sent = 0

    @property
    def lines(self) -> dict[str, HostQueue]:
        return dict(sorted(self._lines.items(), key=lambda each: -each[1].moved_until)[:_MAX_LINES])

    def has_time(self) -> bool:
        return self._ctx.clock.now() < self._stop_at

    def send(self, due: Iterable[Job], *, resent: bool) -> None:
        ctx = self._ctx
        by_host: defaultdict[str | None, list[Job]] = defaultdict(list)
        for job in due:
            if is_known_kind(ctx, job.kind):
                by_host[job.host].append(job)
        now = ctx.clock.now()
        leaving: list[tuple[Lane, Ticket]] = []
        windows: list[SendWindow] = []
        for host, listed in by_host.items():
            waiting, riders = split_riders(listed, now)
            gated = self._gate_all or not self._has_host_to_itself(host, waiting)
            plan = seat_riders(self._plan(host, waiting, now), riders, now)
            # Moving a job would forget that its last run may have died.
            send, move = (plan.send + plan.move, []) if resent else (plan.send, plan.move)
            for job, _ in send:
                ticket = Ticket(job.kind, job.key, job.revision, resent, gated, host=host if job.kind == POLL else None)
                leaving.append((lane_of(ctx, job), ticket))
            windows += self._windows(host, send, now)
            for job, delay in move:
                self._overflow.append((Ticket(job.kind, job.key, job.revision), now + timedelta(seconds=round(delay))))
        self._enqueue(leaving, gathering.gather(windows))

    def _windows(self, host: str | None, slots: Sequence[Slot], now: datetime) -> list[SendWindow]:
        """Say when each job may leave. Only a stack gathers polls, since that saves embedded workers nothing."""
        if self._gate_all or host is None or not self._is_roomy(host):
            return [SendWindow(delay, delay) for _, delay in slots]
        may_wait = [
            gathering.is_routine(job) and (job.due_at or now) > now and lane_of(self._ctx, job) is Lane.POLL
            for job, _ in slots
        ]
        return gathering.windows_at_host([delay for _, delay in slots], may_wait, 1 / self._rate_of(host))

    def _enqueue(self, leaving: Sequence[tuple[Lane, Ticket]], delays: Sequence[float]) -> None:
        ctx = self._ctx
        messages: defaultdict[Lane, list[Message]] = defaultdict(list)
        for (lane, ticket), delay in zip(leaving, delays, strict=True):
            messages[lane].append(tickets.message(tickets.begin_trace(ctx, ticket, delay), min(delay, MAX_DELAY)))
        sends = [
            partial(ctx.queue.send, lane, batch[start : start + _PER_THREAD])
            for lane, batch in messages.items()
            for start in range(0, len(batch), _PER_THREAD)
        ]
        _run_in_parallel(sends)
        self.sent += sum(map(len, messages.values()))

    def move_overflow(self) -> None:
        """Postpone the jobs that got no slot. Call it last, as each takes a write; the sweep finds any left over."""
        soonest_first = sorted(self._overflow, key=lambda overflow: overflow[1])
        self._write_while_in_time([partial(changes.postpone, self._ctx, *overflow) for overflow in soonest_first])

    def recall_lines(self) -> None:
        """Bring forward the line of any host whose rate has risen, so that its jobs are planned closer together."""
        ctx = self._ctx
        for host, line in list(self._lines.items()):
            if self.has_time() and self._rate_of(host) > _MUCH_FASTER * line.rps:
                listed = jobs.list_due(ctx.table, jobs.shard_of(host), ctx.clock.now(), from_epoch(line.moved_until))
                in_line = (job for job in listed if job.host == host and job.waiting_since)
                moved = (Ticket(job.kind, job.key, job.revision) for job in in_line)
                self._write_while_in_time([partial(changes.bring_forward, ctx, ticket) for ticket in moved])
                if self.has_time():
                    del self._lines[host]

    def _write_while_in_time(self, writes: Sequence[Callable[[], None]]) -> None:
        def in_time(write: Callable[[], None]) -> None:
            if self.has_time():
                write()

        _run_in_parallel([partial(in_time, write) for write in writes])

    def _rate_of(self, host: str) -> float:
        rps = budgets.budget_of(host, self._ctx.rules, self._ctx.settings).rps
        return rps / budgets.slowdown(self._throttles.get(host), self._ctx.clock.time())

    def _line_of(self, host: str) -> HostQueue:
        line = self._lines.get(host, HostQueue())
        if throttle := self._throttles.get(host):
            return replace(line, sent_until=max(line.sent_until, throttle.paused_until))
        return line

    def _has_host_to_itself(self, host: str | None, waiting: list[Job]) -> bool:
        """Whether a lone job may skip reserving a slot at the host's gate."""
        if host is None or len(waiting) > 1 or host in self._ctx.rules.hosts:
            return False
        return self._is_roomy(host)

    def _is_roomy(self, host: str) -> bool:
        """Whether this tick's jobs at the host can be timed without regard to other ticks'."""
        return self._line_of(host) == HostQueue() and self._rate_of(host) >= _SLOW_RATE

    def _plan(self, host: str | None, waiting: list[Job], now: datetime) -> Plan:
        if host is None:
            return plan_slots(waiting, _UNLIMITED, HostQueue(), now)
        plan = plan_slots(waiting, self._rate_of(host), self._line_of(host), now)
        if plan.line:
            self._lines[host] = plan.line
        return plan

    @cached_property
    def _throttles(self) -> Mapping[str, Throttle]:
        now = self._ctx.clock.time()
        listed = hosts.read_throttles(self._ctx.table, now)
        return {host: throttle for host, throttle in listed.items() if not budgets.is_from_the_future(throttle, now)}


def _run_in_parallel(calls: Sequence[Callable[[], None]]) -> None:
    if len(calls) <= len(Lane):  # So few calls are not worth threads.
        for call in calls:
            call()
        return
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda call: call(), calls))
