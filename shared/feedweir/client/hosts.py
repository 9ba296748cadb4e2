"""`client.hosts` and `client.blocks`: request budgets for domains, and blocked domains."""

from collections import defaultdict
from collections.abc import Iterator

from feedweir import urls
from feedweir.client.base import Api
from feedweir.client.results import Host
from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds import identifiers
from feedweir.fetching import budgets
from feedweir.model.hosts import Block, HostQueue, HostRule
from feedweir.model.time import from_epoch
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.settings import read_setting
from feedweir.store import dispatcher_state, hosts, jobs

JOBS_SAMPLED = 200  # Only each shard's most overdue jobs are read. A host that is far behind has some among them.


class HostsApi(Api):
    """The hosts' request budgets. Running workers start to use a change within a minute."""

    def set(self, domain: str, *, rps: float | str | None = None, concurrency: int | str | None = None) -> Host:
        """Give a domain and its subdomains their own requests a second and at once. What is not given is kept."""
        name = _parse_domain(domain)
        if "=" in name or "*" in name:
            raise InvalidInput("expected a plain domain; it takes in its subdomains", "domain")
        table = self._backend.base.table
        rule = hosts.read_rules(table).hosts.get(name, HostRule(name))
        if rps is not None:
            rule = replace(rule, rps=read_setting("host_rps", str(rps)))
        if concurrency is not None:
            rule = replace(rule, concurrency=read_setting("host_concurrency", str(concurrency)))
        hosts.put_rule(table, rule)
        self._backend.reload()
        return next(host for host in self.list() if host.domain == name)

    def unset(self, domain: str) -> Host:
        """Put a domain back on the default budget, and return the budget that it had."""
        self._backend.reload()
        name = _parse_domain(domain)
        found = next((host for host in self.list() if host.domain == name and host.overridden), None)
        if found is None:
            raise NotFound(f'{domain} has no budget of its own; "feedweir host list" shows those that have')
        hosts.delete_rule(self._backend.base.table, HostRule(name))
        self._backend.reload()
        return found

    def list(self) -> Iterator[Host]:
        """Yield the hosts that have their own budget, have been slowed by a 429, or have a backlog."""
        return notable_hosts(self._backend.context())


class BlocksApi(Api):
    """The domains to which no request is made. Running workers start to obey a change within a minute."""

    def add(self, domain: str, *, reason: str | None = None) -> Block:
        """Block a domain. `example.org` includes its subdomains, `=example.org` does not, and `*` is a wildcard.

        A domain that is blocked already keeps its date, and its reason unless another is given.
        """
        ctx, name = self._backend.base, _parse_domain(domain)
        block = hosts.read_block(ctx.table, name) or Block(name, ctx.clock.now())
        if reason and reason.strip():
            block = replace(block, reason=identifiers.checked_label(reason, "reason"))
        hosts.put_rule(ctx.table, block)
        self._backend.reload()
        return block

    def remove(self, domain: str) -> Block:
        """Lift a block, and return it."""
        blocks, name = hosts.read_rules(self._backend.base.table).blocks, _parse_domain(domain)
        block = blocks.get(name) or blocks.get(f"={name}")
        if not block:
            raise NotFound(f'{domain} is not blocked; "feedweir block list" shows what is')
        hosts.delete_rule(self._backend.base.table, block)
        self._backend.reload()
        return block

    def list(self) -> Iterator[Block]:
        """Yield every block."""
        return iter(hosts.read_rules(self._backend.base.table).blocks.values())


def notable_hosts(ctx: Context, jobs_per_shard: int | None = None) -> Iterator[Host]:
    """Yield the hosts that have their own budget, are throttled or have a backlog."""
    now = ctx.clock.time()
    throttles = hosts.read_throttles(ctx.table, now)
    queues = {host: queue for host, queue in dispatcher_state.read_lines(ctx.table).items() if queue.moved_until > now}
    # A host whose slots are all taken defers its jobs again and again, so no queue for it is recorded.
    waits: defaultdict[str, float] = defaultdict(float)
    for shard in jobs.SHARDS:
        for job in jobs.list_due(ctx.table, shard, None, from_epoch(now + 120), jobs_per_shard):
            if job.host and job.waiting_since:
                waits[job.host] = max(waits[job.host], now - job.waiting_since.timestamp())
    for name in sorted({*ctx.rules.hosts, *throttles, *queues, *waits}):
        budget, throttle = budgets.budget_of(name, ctx.rules, ctx.settings), throttles.get(name)
        yield Host(
            domain=name,
            overridden=name in ctx.rules.hosts,
            rps=budget.rps,
            concurrency=budget.concurrency,
            current_rps=round(budget.rps / budgets.slowdown(throttle, now), 4),
            paused_until=from_epoch(throttle.paused_until) if throttle and throttle.paused_until > now else None,
            backlog_sec=round(max(queues.get(name, HostQueue()).moved_until - now, waits[name])),
        )


def _parse_domain(domain: str) -> str:
    try:
        return urls.domain_pattern(domain)
    except ValueError as problem:
        raise InvalidInput(f"cannot use {domain!r}: {problem}", "domain") from None
