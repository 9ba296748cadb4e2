"""Sending a request within its host's limits: the operator's blocks, then the budget that all workers share."""

import math
import secrets
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from zlib import crc32

from feedweir.errors import Cause, FetchError
from feedweir.fetching import budgets
from feedweir.fetching.policy import MAX_WAIT, HostBusy, RequestPolicy
from feedweir.model.hosts import Gate
from feedweir.model.time import from_epoch
from feedweir.model.values import replace
from feedweir.model.web import Request, Response
from feedweir.ports import Context, Gates
from feedweir.store import hosts

_LONGEST_WAIT = 600  # No request waits more seconds than this for a slot, whatever its max_wait.
_REDIRECT_WAIT = 10.0  # A redirect may wait this long, since giving up would waste the hops already made.
_MAX_WAITERS = 4  # One slow host may keep this many of a worker's threads waiting.
_RETRY = 10  # A request that finds its host full comes back after this many seconds.

# Threads of one process queue here, rather than paying for conditional writes that lose to each other.
_HOST_LOCKS = [threading.Lock() for _ in range(64)]
_waiting: Counter[str] = Counter()


def send(ctx: Context, request: Request, policy: RequestPolicy, before_hop: Callable[[str], float | None]) -> Response:
    """Send the request, each hop in a slot at its host. Raises HostBusy, and FetchError for a blocked address."""
    hops = _Hops(ctx, request, policy, before_hop)
    try:
        hops.take_slot(request.url, policy.max_wait or 0)  # Waiting here does not count against the request's deadline.
        began = ctx.clock.time()
        with ctx.tracer.span("request"):
            response = ctx.web.fetch(request, hops.permit)
            ctx.tracer.note(response.cut, status=response.status, bytes=len(response.body))
        return replace(response, seconds=ctx.clock.time() - began)
    finally:
        hops.give_back()


class _Hops:
    """Holds the slot of a request's current hop."""

    def __init__(
        self, ctx: Context, request: Request, policy: RequestPolicy, before_hop: Callable[[str], float | None]
    ) -> None:
        self._ctx, self._policy, self._before_hop = ctx, policy, before_hop
        self._deadline = request.limits.deadline
        self._hops_begun = 0
        self._slot: _Slot | None = None

    def permit(self, url: str) -> AbstractContextManager[None]:
        """Exchange the last hop's slot for the next one's. The first hop's was taken before the request began."""
        self._hops_begun += 1
        if self._hops_begun > 1:
            self.give_back()
            self.take_slot(url, max(min(self._policy.max_wait or 0, self._deadline / 2), _REDIRECT_WAIT))
        return nullcontext()

    def take_slot(self, url: str, max_wait: float) -> None:
        """Check that the hop is allowed, reserve a slot for it, and sleep until that begins."""
        ctx, policy, is_redirect = self._ctx, self._policy, self._hops_begun > 1
        delay, host = self._before_hop(url) or 0, budgets.host_of(url, ctx.rules)
        check_allowed(ctx, url)
        # A request that has its host to itself needs no slot, and one redirect is within any host's cap.
        needs_slot = delay or host != policy.alone_at or self._hops_begun > 2
        if needs_slot and policy.max_wait is not None:
            slot = _Slot(ctx, host, policy, self._deadline, 0 if policy.burst else delay, is_redirect=is_redirect)
            starts_at = slot.reserve(max_wait + (delay if is_redirect else 0))
            self._slot = slot
            if starts_at > ctx.clock.time():
                ctx.clock.sleep(max(starts_at - ctx.clock.time(), 0))

    def give_back(self) -> None:
        slot, self._slot = self._slot, None
        if slot:
            slot.release()


def slow_down(ctx: Context, url: str, retry_after: int | None) -> None:
    """Pause the address's whole host, and halve its rate for a while."""
    host, now = budgets.host_of(url, ctx.rules), ctx.clock.time()

    def throttled(gate: Gate) -> Gate:
        return replace(gate, throttle=budgets.throttle_after_429(gate.throttle, retry_after, now))

    _list_throttle(ctx, host, _change_gate(ctx, host, throttled))


def rewind_gate(ctx: Context, host: str) -> Gate | None:
    """Mend a gate that was written before the clock was put back. Returns None if it needed no mending."""
    gate = _gates(ctx).change(host, lambda stored: budgets.rewind(stored, ctx.clock.time()))
    _list_throttle(ctx, host, gate)
    return gate


def next_spare_slot(ctx: Context, host: str) -> float:
    """Return when a request can go without taking a poll's slot.

    Polls reserve slots up to MAX_WAIT ahead, and so come first. Where slots are further apart, every other one is left.
    """
    gate, now = _gates(ctx).read(host), ctx.clock.time()
    if budgets.rewind(gate, now):
        gate = rewind_gate(ctx, host) or gate
    gap = budgets.slowdown(gate.throttle, now) / budgets.budget_of(host, ctx.rules, ctx.settings).rps
    return max(budgets.next_slot(gate, now), gate.next_free + gap if gap > MAX_WAIT else 0)


def _gates(ctx: Context) -> Gates:
    return ctx.gates or hosts.TableGates(ctx.table)


def _change_gate(ctx: Context, host: str, edit: Callable[[Gate], Gate | None]) -> Gate | None:
    """Edit the gate, and return what was written. Any rewind is stored first, since `edit` may write nothing."""
    needs_rewind = False

    def stamped(gate: Gate) -> Gate | None:
        nonlocal needs_rewind
        now = ctx.clock.time()
        needs_rewind = budgets.rewind(gate, now) is not None
        edited = None if needs_rewind else edit(gate)
        return replace(edited, written=int(now)) if edited else None

    written = _gates(ctx).change(host, stamped)
    if needs_rewind:
        rewind_gate(ctx, host)
        return _gates(ctx).change(host, stamped)
    return written


def _list_throttle(ctx: Context, host: str, gate: Gate | None) -> None:
    if gate and gate.throttle:
        hosts.put_throttle(ctx.table, host, gate.throttle, budgets.recovered_at(gate.throttle))


def check_allowed(ctx: Context, url: str) -> None:
    """Raise FetchError if the operator's rules block the address."""
    if reason := budgets.block_reason(url, ctx.rules, ctx.settings):
        raise FetchError(Cause.BLOCKED, reason)


class _Slot:
    """One hop's start time at a host, and its lease there. `delay` is the Crawl-delay that it keeps to."""

    def __init__(
        self, ctx: Context, host: str, policy: RequestPolicy, duration: float, delay: float, *, is_redirect: bool
    ) -> None:
        self._ctx, self._host, self._policy = ctx, host, policy
        self._duration, self._delay, self._is_redirect = duration, delay, is_redirect
        self._lease, self._lock = secrets.token_hex(4), _HOST_LOCKS[crc32(host.encode()) % len(_HOST_LOCKS)]
        self._budget = budgets.budget_of(host, ctx.rules, ctx.settings)

    def reserve(self, max_wait: float) -> float:
        """Take the host's next slot and a lease, and return the slot's time.

        A Crawl-delay is waited out before anything is reserved, so that the wait holds up no feed poll. So is any wait
        beyond `max_wait`, so that a 429 which comes meanwhile is obeyed.
        """
        ctx, host, policy, budget, delay = self._ctx, self._host, self._policy, self._budget, self._delay
        # A redirect's wait counts against its request's deadline, and a Crawl-delay is too long to pay a worker for.
        give_up_at = max(ctx.clock.time() + max_wait, 0 if self._is_redirect or delay else policy.wait_until)
        slot, is_delayed = 0.0, False

        def check_wait(moment: float, now: float) -> None:
            if moment > min(max(give_up_at, now), now + _LONGEST_WAIT):
                raise HostBusy(from_epoch(math.ceil(moment)), host)

        def reserved(gate: Gate) -> Gate | None:
            nonlocal slot, is_delayed
            slot = now = ctx.clock.time()
            if delay:
                slot = budgets.crawl_delay_ends(gate, policy.crawler, delay, now, gives_way=not self._is_redirect)
            is_delayed = slot > now
            if is_delayed:
                return budgets.book_crawler(gate, policy.crawler, slot)
            slot = budgets.next_slot(gate, now, credit=max(policy.burst - 1, 0) / budget.rps)
            check_wait(slot, now)
            is_delayed = slot > now + max_wait
            if is_delayed:
                return None
            taken = budgets.reserve_slot(gate, budget, self._lease, self._duration, slot, now)
            return budgets.start_crawl(taken, policy.crawler, self._lease) if taken and delay else taken

        pause = 0.02
        while True:
            with self._lock:
                written = _change_gate(ctx, host, reserved)
            if is_delayed:
                check_wait(slot, ctx.clock.time())
                ctx.clock.sleep(max(slot - ctx.clock.time(), 0.001))
            elif written:
                return slot
            else:
                self._wait_for_a_lease(pause, give_up_at)
                pause = min(2 * pause, 0.4)

    def release(self) -> None:
        """Give back the lease, unless letting it expire holds up nobody and saves a write."""
        ctx, crawled = self._ctx, bool(self._delay)

        def released(gate: Gate) -> Gate:
            return budgets.release_lease(gate, self._lease, ctx.clock.time(), crawled=crawled)

        if crawled or not (self._policy.short_timeouts and budgets.lease_expires_in_time(self._duration, self._budget)):
            with self._lock:
                _change_gate(ctx, self._host, released)

    def _wait_for_a_lease(self, pause: float, give_up_at: float) -> None:
        clock, host = self._ctx.clock, self._host
        with self._lock:
            if clock.time() + pause > give_up_at or (self._policy.in_batch and _waiting[host] >= _MAX_WAITERS):
                raise HostBusy(from_epoch(clock.time() + _RETRY), host)
            _waiting[host] += 1
        clock.sleep(pause)
        with self._lock:
            _waiting[host] -= 1
            if not _waiting[host]:
                del _waiting[host]
