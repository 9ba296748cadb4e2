"""Sending a request within its host's limits: the operator's blocks, then the budget that all workers share."""

import math
import secrets
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from zlib import crc32

from feedweir.errors import Cause, FetchError
from feedweir.fetching import budgets
from feedweir.fetching.policy import MAX_WAIT, HostBusy, RequestPolicy
from feedweir.model.hosts import Gate
from feedweir.model.time import from_epoch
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
    hops = 0
    with ExitStack() as held:

        def take_slot(url: str, max_wait: float) -> None:
            delay, host = before_hop(url) or 0, budgets.host_of(url, ctx.rules)
            check_allowed(ctx, url)
            needs_slot = delay or host != policy.alone_at or hops > 2  # One redirect is within any host's cap.
            if needs_slot and policy.max_wait is not None:
                waiting = replace(policy, max_wait=max_wait + (delay if hops else 0))
                crawl_delay = 0 if policy.burst else delay
                slot = _host_slot(ctx, host, waiting, request.limits.deadline, crawl_delay, is_redirect=hops > 1)
                held.enter_context(slot)

        @contextmanager
        def permit(url: str) -> Iterator[None]:
            nonlocal hops
            hops += 1
            if hops > 1:
                held.close()
                take_slot(url, max(min(policy.max_wait or 0, request.limits.deadline / 2), _REDIRECT_WAIT))
            yield

        take_slot(request.url, policy.max_wait or 0)  # Waiting here does not count against the request's deadline.
        began = ctx.clock.time()
        with ctx.tracer.span("request"):
            response = ctx.web.fetch(request, permit)
            ctx.tracer.note(response.cut, status=response.status, bytes=len(response.body))
        return replace(response, seconds=ctx.clock.time() - began)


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
        return edited and replace(edited, written=int(now))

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


@contextmanager
def _host_slot(
    ctx: Context, host: str, policy: RequestPolicy, duration: float, delay: float, *, is_redirect: bool
) -> Iterator[None]:
    """Reserve the host's next slot and a lease, wait for the slot, and release the lease afterwards.

    A Crawl-delay is waited out before anything is reserved, so that the wait holds up no feed poll. So is any wait
    beyond `max_wait`, so that a 429 which comes meanwhile is obeyed.
    """
    lease, lock = secrets.token_hex(4), _HOST_LOCKS[crc32(host.encode()) % len(_HOST_LOCKS)]
    budget = budgets.budget_of(host, ctx.rules, ctx.settings)
    max_wait = policy.max_wait or 0
    # A redirect's wait counts against its request's deadline, and a Crawl-delay is too long to pay a worker for.
    give_up_at = max(ctx.clock.time() + max_wait, 0 if is_redirect or delay else policy.wait_until)
    slot, is_delayed = 0.0, False

    def check_wait(moment: float, now: float) -> None:
        if moment > min(max(give_up_at, now), now + _LONGEST_WAIT):
            raise HostBusy(from_epoch(math.ceil(moment)), host)

    def reserve(gate: Gate) -> Gate | None:
        nonlocal slot, is_delayed
        now = ctx.clock.time()
        slot = budgets.crawl_delay_ends(gate, policy.crawler, delay, now, gives_way=not is_redirect) if delay else now
        is_delayed = slot > now
        if is_delayed:
            return budgets.book_crawler(gate, policy.crawler, slot)
        slot = budgets.next_slot(gate, now, credit=max(policy.burst - 1, 0) / budget.rps)
        check_wait(slot, now)
        is_delayed = slot > now + max_wait
        if is_delayed:
            return None
        taken = budgets.reserve_slot(gate, budget, lease, duration, slot, now)
        return budgets.start_crawl(taken, policy.crawler, lease) if taken and delay else taken

    def release(gate: Gate) -> Gate:
        return budgets.release_lease(gate, lease, ctx.clock.time(), crawled=bool(delay))

    pause = 0.02
    while True:
        with lock:
            written = _change_gate(ctx, host, reserve)
        if is_delayed:
            check_wait(slot, ctx.clock.time())
            ctx.clock.sleep(max(slot - ctx.clock.time(), 0.001))
            continue
        if written:
            break
        with lock:
            if ctx.clock.time() + pause > give_up_at or (policy.in_batch and _waiting[host] >= _MAX_WAITERS):
                raise HostBusy(from_epoch(ctx.clock.time() + _RETRY), host)
            _waiting[host] += 1
        ctx.clock.sleep(pause)
        pause = min(2 * pause, 0.4)
        with lock:
            _waiting[host] -= 1
            if not _waiting[host]:
                del _waiting[host]
    try:
        wait = slot - ctx.clock.time()
        if wait > 0:
            ctx.clock.sleep(wait)
        yield
    finally:
        if delay or not (policy.short_timeouts and budgets.lease_expires_in_time(duration, budget)):
            with lock:
                _change_gate(ctx, host, release)
