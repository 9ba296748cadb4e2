"""`client.search`: turning the index on, bringing it up to date, and searching it."""

import logging
from datetime import timedelta

from feedweir.client.search_page import Request, Search
from feedweir.errors import BackendError, InvalidInput
from feedweir.jobs import changes
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.search import FOLLOWER, MERGE
from feedweir.search.files import Files, Unreadable, is_local
from feedweir.search.indexer import Indexer
from feedweir.search.manifest import Manifest
from feedweir.search.reader import Reader, Span
from feedweir.search.values import SearchPage
from feedweir.store import config
from feedweir.wiring.backend import Backend

_LEASE_WAIT = 0.2
_ATTEMPTS = 5
_LONGEST_SEARCH = 16  # Seconds. A page ends well before this, unless one file takes most of it.
_THREADS = 9  # botocore pools ten connections.

log = logging.getLogger(__name__)


class Searcher:
    """Answers a client's searches, and keeps what it has read of the index between them."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._files = backend, Files(backend.base.blobs)

    def search(self, request: Request, wait: float) -> SearchPage:
        if not wait >= 0:
            raise InvalidInput("expected a number of seconds", "wait")
        ctx = self._enable()
        indexer, until, failed = Indexer(ctx), ctx.clock.time() + wait, None
        for _ in range(_ATTEMPTS):
            lag = self._catch_up(indexer, request.span, until)
            manifest = indexer.stored.current or Manifest(ctx.clock.now())
            if manifest == failed:  # The file was not merely replaced while it was being read.
                log.warning("a file of the search index is damaged or missing, so the index is being built again")
                indexer.stored.discard()
                continue
            try:
                page = Search(ctx, self._reader(ctx, manifest), request).page()
            except Unreadable:
                failed = manifest
                continue
            return replace(page, incomplete=lag, out_of_time=False) if lag else page
        raise BackendError("the search index kept changing while it was being read; try again")

    def _reader(self, ctx: Context, manifest: Manifest) -> Reader:
        stop_at = ctx.clock.time() + _LONGEST_SEARCH
        return Reader(self._files, manifest, 1 if is_local(ctx.blobs) else _THREADS, lambda: ctx.clock.time() > stop_at)

    def _enable(self) -> Context:
        """Turn `auto` to `on`. To cost nothing, the index is not kept until its first use."""
        if self._backend.context().settings.search != "on":
            self._backend.reload()  # Another process may have just changed it.
        ctx = self._backend.context()
        if ctx.settings.search == "off":
            raise InvalidInput('search is off; "feedweir config set search on" turns it on')
        if ctx.settings.search == "auto":
            self._start_jobs(ctx)
            config.write(ctx.table, {"search": "on"})
            self._backend.reload()
        return self._backend.context()

    def _start_jobs(self, ctx: Context) -> None:
        seen_by_workers_at = ctx.clock.now() + timedelta(seconds=self._backend.config_ttl + 1)
        changes.wake(ctx, FOLLOWER, "log", at=seen_by_workers_at)
        changes.wake(ctx, MERGE, "index", at=ctx.clock.now() + timedelta(days=1))

    def _catch_up(self, indexer: Indexer, span: Span, until: float) -> str | None:
        """Index what is missing, since no worker may be running. If time runs out, return what is still missing."""
        ctx = indexer.ctx
        head = ctx.log.head() or ""
        indexer.load()
        if indexer.stored.current is None:  # The setting may have come from the environment, which starts no job.
            self._start_jobs(ctx)
        while (lag := indexer.lag(span.low, head)) and ctx.clock.time() < until:
            if not indexer.advance_until(until):
                ctx.clock.sleep(_LEASE_WAIT)
            indexer.load()
        return lag
