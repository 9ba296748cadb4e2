"""Every operation that a user can ask for, grouped by noun: `feedweir.open().feeds.add(url)`.

Each group has a module of its name, and the modules that serve it begin with its noun: `feed_add` serves `feeds`.
`wall` is the client that a tenant gets.
"""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Self, cast

from feedweir import logs, wiring
from feedweir.client.archives import ArchivesApi
from feedweir.client.config import ConfigApi
from feedweir.client.dead_letters import DeadLettersApi
from feedweir.client.directory import DirectoryApi
from feedweir.client.discovery import DiscoveryApi
from feedweir.client.entries import EntriesApi
from feedweir.client.events import EventsApi
from feedweir.client.feeds import FeedsApi
from feedweir.client.frontier import FrontierApi
from feedweir.client.full_text import FullTextApi
from feedweir.client.hosts import BlocksApi, HostsApi
from feedweir.client.keys import KeysApi
from feedweir.client.outlets import OutletsApi
from feedweir.client.overview import Overview, overview
from feedweir.client.push import PushApi
from feedweir.client.results import MetricReadings, Status
from feedweir.client.run import Run
from feedweir.client.status import readings, status
from feedweir.client.stories import StoriesApi
from feedweir.client.tenants import TenantsApi
from feedweir.client.watches import WatchesApi
from feedweir.client.webhooks import WebhooksApi
from feedweir.copying.summary import CopyProgress, CopySummary
from feedweir.doctor.values import DoctorStep
from feedweir.errors import InvalidInput
from feedweir.feeds.identifiers import checked_label
from feedweir.feeds.logins import Login as Login
from feedweir.retention.prune import PruneResult, prune_all
from feedweir.search.values import SearchPage
from feedweir.wiring.backend import Backend

if TYPE_CHECKING:
    from feedweir.client.search import Searcher


class Client:
    """A connection to an embedded store or a deployed stack. Close it, or use it in a `with` block."""

    def __init__(self, backend: Backend) -> None:
        logs.mask_records()
        self._backend = backend
        self.feeds = FeedsApi(backend)
        self.entries = EntriesApi(backend)
        self.events = EventsApi(backend)
        self.discovery = DiscoveryApi(backend)
        self.directory = DirectoryApi(backend)
        self.push = PushApi(backend)
        self.archives = ArchivesApi(backend)
        self.frontier = FrontierApi(backend)
        self.full_text = FullTextApi(backend)
        self.config = ConfigApi(backend)
        self.hosts = HostsApi(backend)
        self.blocks = BlocksApi(backend)
        self.watches = WatchesApi(backend)
        self.stories = StoriesApi(backend)
        self.webhooks = WebhooksApi(backend)
        self.outlets = OutletsApi(backend)
        self.tenants = TenantsApi(backend)
        self.keys = KeysApi(backend)
        self.dead_letters = DeadLettersApi(backend)

    @classmethod
    def open(cls, store: str | os.PathLike[str] | None, *, stack: str | None, settings: Mapping[str, object]) -> Self:
        """Open a store or a stack. `feedweir.open` is the usual way to call this."""
        return cls(wiring.connect(store, stack, settings))

    @property
    def location(self) -> str:
        """The store's folder or the stack's name, in words for a person."""
        return self._backend.location

    @property
    def public_url(self) -> str | None:
        """The address at which others can reach the public routes, if the `public_url` setting gives one."""
        return self._backend.context().settings.public_url

    def for_tenant(self, tenant_id: str, *, read_only: bool = False) -> "Client":
        """Return a client that sees and changes only this tenant's data, and raises `Forbidden` for all the rest.

        It works for as long as this client is open. With `read_only`, it refuses every change.
        """
        from feedweir.client.wall import TenantClient
        from feedweir.client.wall.rules import BoundTenant

        tenant = BoundTenant(checked_label(tenant_id, "tenant_id"), read_only, self, self._backend)
        return cast("Client", TenantClient(tenant))

    def is_polling(self) -> bool:
        """Return whether a daemon is running on the store, or the stack's schedule is ticking."""
        return self._backend.is_polling()

    def run(self, *feeds: str, once: bool = False, command: str | None = None) -> Run:
        """Return a `Run`, which polls feeds and yields their events while you iterate over it.

        With `once`, it polls the due feeds and the named `feeds` once each, and ends. `command` is a shell command that
        gets each event on stdin, and gets it again until it exits 0.
        """
        feed_ids = [self.feeds.get(feed).id for feed in feeds] if once else []
        return Run(self._backend, feed_ids, once=once, command=command)

    def search(
        self,
        query: str,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        tenant_id: str | None = None,
        limit: int = 20,
        cursor: str | None = None,
        best: bool = False,
        markdown: bool = False,
        wait: float = 10,
    ) -> SearchPage:
        """Return a page of the entries that match a query, newest first, or with `best` the most relevant first.

        It first spends up to `wait` seconds on bringing the index up to date. If that is too little, the page's
        `incomplete` says so. `since` and `until` go by `first_seen`.
        """
        from feedweir.client.search_page import make_request

        return self._searcher.search(make_request(query, since, until, tenant_id, limit, cursor, best, markdown), wait)

    @cached_property
    def _searcher(self) -> "Searcher":
        from feedweir.client.search import Searcher

        return Searcher(self._backend)

    def copy(
        self,
        *,
        to_store: str | os.PathLike[str] | None = None,
        to_stack: str | None = None,
        progress: Callable[[CopyProgress], None] | None = None,
    ) -> CopySummary:
        """Copy this store or stack, whole, to another, and announce nothing. It is safe to repeat.

        `progress` is called as each step goes on. The summary's `problems` name whatever had to be left out.
        """
        from feedweir.copying import steps

        if bool(to_store) == bool(to_stack):
            raise InvalidInput("give either to_store or to_stack")
        with closing(wiring.connect(to_store, to_stack, {})) as target:
            return steps.copy(self._backend, target, progress or (lambda _: None))

    def prune(self) -> PruneResult:
        """Delete the entries, payloads and events that are older than `retention_days`, now."""
        return prune_all(self._backend.context())

    def status(self) -> Status:
        """Report whether the pipeline is keeping up, and list the problems that need a person."""
        return status(self._backend)

    def doctor(
        self, *, timeout: float | None = None, on_step: Callable[[DoctorStep], None] | None = None
    ) -> tuple[DoctorStep, ...]:
        """Send one marked entry through every hop, check versions, quotas and the schedule, and return each step.

        Each hop gets `timeout` seconds. `on_step` is called as each step ends. No subscriber sees the entry.
        """
        from feedweir.doctor.examination import examine

        # The stored settings are not read, as the table may be what is broken.
        return examine(self._backend.base, self._backend.deployment(), timeout, on_step)

    def overview(self, hours: int = 24) -> Overview:
        """Report the polls and entries of the last `hours`, and the feeds, errors and hosts that stand out."""
        return overview(self._backend.context(), hours)

    def readings(self) -> MetricReadings:
        """Return the counters and gauges that a monitoring system such as Prometheus collects."""
        return readings(self._backend.base)

    def close(self) -> None:
        """Write out pending metrics, and release the store or the stack."""
        try:
            self._backend.base.metrics.flush()
        finally:
            self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
