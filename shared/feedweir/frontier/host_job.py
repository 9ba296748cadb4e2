"""The crawl job, one for each host. It fetches the host's pages in priority order, with the budget that polls leave."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta

from feedweir.fetching import hosts
from feedweir.fetching.policy import HostBusy
from feedweir.frontier import page_states, page_store
from feedweir.frontier.download import MAX_SLOT_WAIT
from feedweir.frontier.enqueue import RECHECK_AFTER
from feedweir.frontier.visit import visit_page
from feedweir.model.jobs import Again, Done, Job
from feedweir.model.time import from_epoch
from feedweir.ports import Context
from feedweir.store import dispatcher_state

TIME_SLICE = 40  # Seconds. A run ends before the next tick, so that other hosts get the worker.
_BATCH_SIZE = 10  # So many rows are visited before the order is read again.
_MAX_WAIT = 600  # Seconds that `drain` waits for one host slot.
_MAX_STALE = 3  # A run ends after so many readings in a row of an index that shows only finished rows.


@dataclass(slots=True)
class _Crawl:
    """One run through a host's pages."""

    ctx: Context
    host: str
    deadline: float
    stopping: Callable[[], bool] = lambda: False
    added: list[str] = field(default_factory=list)
    saw_rows: bool = False

    def work(self) -> None:
        """Visit rows until none is ready. Raises HostBusy when the host's next slot is after the deadline."""
        ctx, stale = self.ctx, 0
        while stale < _MAX_STALE and (keys := page_store.ready(ctx.table, self.host, ctx.clock.now(), _BATCH_SIZE)):
            self.saw_rows, now = True, ctx.clock.now()
            rows = [row for row in page_store.read(ctx.table, keys) if row and page_states.is_ready(row, now)]
            stale = 0 if rows else stale + 1
            self.wait_until(ctx.clock.time() + stale)  # The index still shows rows that are done.
            for row in rows[:_BATCH_SIZE]:
                self._visit(row.key, needs_slot=page_states.needs_request(row))

    def wait_until(self, moment: float) -> None:
        """Sleep until a moment, in epoch seconds. Raises HostBusy if that is too late, or the process is stopping."""
        clock = self.ctx.clock
        while not self.stopping() and max(moment, clock.time()) <= min(self.deadline, clock.time() + _MAX_WAIT):
            if moment <= clock.time():
                return
            clock.sleep(min(max(moment - clock.time(), 0.001), 1))
        raise HostBusy(from_epoch(math.ceil(max(moment, clock.time()))))

    def _visit(self, key: str, *, needs_slot: bool) -> None:
        clock = self.ctx.clock
        self.wait_until(clock.time())
        while True:
            while needs_slot and (spare := hosts.next_spare_slot(self.ctx, self.host)) > clock.time():
                self.wait_until(spare)
            try:
                self.added += visit_page(self.ctx, key)
                return
            except HostBusy as busy:
                self.wait_until(max(busy.until.timestamp() - MAX_SLOT_WAIT, clock.time() + 0.1))


def run(ctx: Context, job: Job) -> Again | Done:
    crawl = _Crawl(ctx, job.key, ctx.clock.time() + TIME_SLICE)
    was_just_woken = job.look_until is not None and ctx.clock.now() < job.look_until
    try:
        if line := dispatcher_state.read_line(ctx.table, job.key):  # Polls are queuing for this host.
            crawl.wait_until(line.moved_until)
        crawl.work()
    except HostBusy as busy:
        return Again(busy.until)
    times = [until for until, _ in page_store.waiting(ctx.table, job.key, 1)]
    if was_just_woken or crawl.saw_rows:  # A row written lately may not be in the index yet.
        times.append(ctx.clock.now() + RECHECK_AFTER)
    return Again(min(times)) if times else Done()


def drain(ctx: Context, host: str, stopping: Callable[[], bool]) -> list[str]:
    """Crawl the host to the end, waiting out budgets and leases but no backoff. Returns the new entries' uids."""
    crawl = _Crawl(ctx, host, math.inf, stopping)
    try:
        while True:
            crawl.work()
            soon = ctx.clock.now() + timedelta(seconds=_MAX_WAIT)
            keys = [key for until, key in page_store.waiting(ctx.table, host, 100) if until <= soon]
            if not any(row and row.lease for row in page_store.read(ctx.table, keys)):
                return crawl.added
            crawl.wait_until(ctx.clock.time() + 1)
    except HostBusy:
        return crawl.added
