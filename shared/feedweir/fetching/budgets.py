"""Pure arithmetic of host budgets: which addresses are allowed, and when a host has a slot for a request.

A host's gate is the record that all workers share. A slot is a start time that keeps to the host's rate, and a lease is
one of the requests that the host may have under way at once.
"""

import math
from collections.abc import Iterator
from fnmatch import fnmatchcase

from feedweir import urls
from feedweir.model.hosts import Budget, Crawler, Gate, HostRules, Throttle
from feedweir.model.time import HOUR, MINUTE
from feedweir.model.values import replace
from feedweir.settings import Settings

_PAUSE, _LONGEST_PAUSE = MINUTE, HOUR  # The feed that got the 429 still keeps to all of its Retry-After.
_MAX_SLOWDOWN = 32
_HALF_LIFE = 10 * MINUTE  # A slowdown halves in this time.
_SKEW = 30  # Machines' clocks may differ by this many seconds.
_MAX_EXPIRING_LEASES = 32  # More leases would take the gate past one write unit.


def host_of(url: str, rules: HostRules) -> str:
    """Return the key of the address's budget: the nearest domain that has a rule, or else the registrable one."""
    domains = _domains_of(urls.hostname(url)) if rules.hosts else ()
    return next((domain for domain in domains if domain in rules.hosts), urls.host_key(url))


def budget_of(host: str, rules: HostRules, settings: Settings) -> Budget:
    rule = rules.hosts.get(host)
    rps = (rule.rps if rule else None) or settings.host_rps
    concurrency = (rule.concurrency if rule else None) or settings.host_concurrency
    return Budget(host, rps, concurrency or max(2, math.ceil(min(2 * rps, 1000))))


def block_reason(url: str, rules: HostRules, settings: Settings) -> str | None:
    """Return why the address must not be fetched, or None if it may be."""
    host = urls.hostname(url)
    for pattern in (f"={host}", *_domains_of(host), *rules.wildcards) if rules.blocks else ():
        if (block := rules.blocks.get(pattern)) and _matches(host, pattern):
            return f"{host} is blocked" + (f" ({block.reason})" if block.reason else "")
    if settings.allow_domains is not None and not any(_matches(host, each) for each in settings.allow_domains):
        return f"{host} is not in allow_domains"
    return None


def slowdown(throttle: Throttle | None, now: float) -> float:
    """Return the factor by which earlier 429s still divide the host's rate."""
    if not throttle:
        return 1
    return max(throttle.slowdown * math.pow(0.5, max(now - throttle.paused_until, 0) / _HALF_LIFE), 1)


def recovered_at(throttle: Throttle) -> float:
    return throttle.paused_until + _HALF_LIFE * math.log2(throttle.slowdown)


def throttle_after_429(throttle: Throttle | None, retry_after: int | None, now: float) -> Throttle:
    """Return the throttle after a 429. One that arrives during the pause slows the host no further."""
    until = now + min(retry_after or _PAUSE, _LONGEST_PAUSE)
    if throttle and now < throttle.paused_until:
        return replace(throttle, paused_until=max(throttle.paused_until, until))
    return Throttle(until, min(2 * slowdown(throttle, now), _MAX_SLOWDOWN))


def is_from_the_future(throttle: Throttle, now: float) -> bool:
    """Whether the pause began before the clock was put back, which shows in its being longer than any can be."""
    return throttle.paused_until > now + _LONGEST_PAUSE + _SKEW


def rewind(gate: Gate, now: float) -> Gate | None:
    """Shift a gate's times back with the clock. Returns None unless the clock was put back since it was written."""
    by = gate.written - now
    if by <= _SKEW:
        return None
    return replace(
        gate,
        next_free=gate.next_free - by,
        last_turn=gate.last_turn - by,
        leases={name: until - by for name, until in gate.leases.items()},
        throttle=gate.throttle and replace(gate.throttle, paused_until=gate.throttle.paused_until - by),
        crawled=gate.crawled and gate.crawled - by,
        booked={crawler: at - by for crawler, at in gate.booked.items()},
        written=int(now),
    )


def next_slot(gate: Gate, now: float, *, credit: float = 0) -> float:
    """Return the time of the host's next free slot. `credit` is the seconds of budget that a burst may borrow."""
    return max(now, gate.next_free - credit, gate.throttle.paused_until if gate.throttle else 0)


def crawl_delay_ends(gate: Gate, crawler: Crawler, delay: float, now: float, *, gives_way: bool) -> float:
    """Return when the host's Crawl-delay lets the crawler make a request.

    The delay runs from the host's last request of any kind, until the crawler has booked a time. Feed polls after that
    do not put it off, or a host with many feeds would never have a gap for a page.
    """
    ends = gate.booked.get(crawler, gate.last_turn + delay)
    if gate.crawled > now:  # A request is under way, and may have been sent well after its slot.
        ends = max(ends, now + delay)
    elif gate.crawled:
        ends = max(ends, gate.crawled + delay)
    if gives_way and crawler is gate.crawler:
        return max([ends, *(at + delay for other, at in gate.booked.items() if other is not crawler)])
    return ends


def book_crawler(gate: Gate, crawler: Crawler, at: float) -> Gate | None:
    """Note that the crawler will be back at that time. Returns None if the gate says so already."""
    return None if gate.booked.get(crawler) == at else replace(gate, booked={**gate.booked, crawler: at})


def start_crawl(gate: Gate, crawler: Crawler, lease: str) -> Gate:
    """Note that the crawler's request is under way."""
    others = {other: at for other, at in gate.booked.items() if other is not crawler}
    return replace(gate, crawled=gate.leases[lease], crawler=crawler, booked=others)


def reserve_slot(gate: Gate, budget: Budget, lease: str, duration: float, slot: float, now: float) -> Gate | None:
    """Take the slot and a lease. Returns None if all the host's leases could still be held by then."""
    leases = {name: until for name, until in gate.leases.items() if until > now}
    if sum(until > slot for until in leases.values()) >= budget.concurrency:
        return None
    next_free = max(slot, gate.next_free) + slowdown(gate.throttle, slot) / budget.rps
    leases[lease] = round(slot + duration, 2)
    return replace(gate, next_free=next_free, last_turn=max(slot, gate.last_turn), leases=leases)


def release_lease(gate: Gate, lease: str, now: float, *, crawled: bool) -> Gate:
    """Give back a lease. `crawled` says that its request kept to a Crawl-delay, which now starts again."""
    leases = {name: until for name, until in gate.leases.items() if name != lease}
    return replace(gate, leases=leases, crawled=now if crawled else gate.crawled)


def lease_expires_in_time(duration: float, budget: Budget) -> bool:
    """Whether a lease of this length expires before the rate lets anyone need it. Releasing it would cost a write."""
    return duration * budget.rps < budget.concurrency <= _MAX_EXPIRING_LEASES


def _domains_of(host: str) -> Iterator[str]:
    while host:
        yield host
        host = host.partition(".")[2]


def _matches(host: str, pattern: str) -> bool:
    if pattern.startswith("=") or "*" in pattern:
        return fnmatchcase(host, pattern.removeprefix("="))
    return pattern in _domains_of(host)
