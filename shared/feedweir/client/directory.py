"""`client.directory`: seeding and searching the directory of feeds."""

import os
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from feedweir import urls
from feedweir.client import files, paging
from feedweir.client.base import Api
from feedweir.client.results import Page
from feedweir.directory import REINDEX
from feedweir.directory.storage import seed_keys
from feedweir.directory.values import DirectoryFeed, SeedResult, SeedStatus
from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds import identifiers
from feedweir.jobs import changes
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.store import config

if TYPE_CHECKING:
    from feedweir.directory.search import Searcher


class DirectoryApi(Api):
    """A searchable directory of feeds, made of curated lists (seeds) and the feeds that are subscribed to."""

    def seed(self, *paths: str | os.PathLike[str]) -> list[SeedResult]:
        """Add the feeds in OPML or JSON files, for all tenants. A bad row or file gets a result with an `error`."""
        from feedweir.directory import seed_lists

        given: list[DirectoryFeed | SeedResult] = []
        warnings: dict[int, tuple[str, ...]] = {}  # The key is the index of a file's first row.
        for path in paths:
            try:
                seeds, guessed = seed_lists.parse_seeds(files.read_list_bytes(path), os.fspath(path))
            except (InvalidInput, NotFound) as problem:
                error = str(problem) if isinstance(problem, NotFound) else f"{path}: {problem}"
                given.append(SeedResult(url=None, status=SeedStatus.ERROR, error=error))
                continue
            if guessed:
                warnings[len(given)] = (f"{path}: read as {guessed}; if the titles look wrong, save it as UTF-8",)
            given += seeds
        results = seed_lists.seed(self._enable(), given)
        return [replace(result, warnings=warnings.get(at, ())) for at, result in enumerate(results)]

    def remove(self, *addresses: str) -> list[SeedResult]:
        """Remove seeds, for all tenants. An address that is not a seed gets a result with an `error`."""
        from feedweir.directory import seed_lists

        return seed_lists.remove(self._backend.context(), [urls.feed_address(each) for each in addresses])

    def is_seeded(self) -> bool:
        """Return whether any seeds have been loaded."""
        return bool(seed_keys(self._backend.context().blobs))

    def search(
        self, query: str, *, tenant_id: str | None = None, limit: int = 20, cursor: str | None = None
    ) -> Page[DirectoryFeed]:
        """Search the seeds and the tenant's feeds, best first. With no `tenant_id`, feeds with no tenant are used."""
        paging.check_limit(limit)
        tenant_id = identifiers.checked_tenant(tenant_id)
        start = int(paging.decode_cursor(cursor, "[0-9]{1,4}") or 0)
        found, more = self._searcher.search(self._enable(), query, tenant_id, start, limit)
        return Page(tuple(found), paging.encode_cursor(str(start + limit)) if more else None)

    def _enable(self) -> Context:
        """Turn the directory on, and return a context. To cost nothing, it is not updated until its first use."""
        from feedweir.directory.reindex import catch_up

        ctx = self._backend.context()
        if ctx.settings.directory != "on":
            seen_by_workers_at = ctx.clock.now() + timedelta(seconds=self._backend.config_ttl)
            changes.wake(ctx, REINDEX, "directory", at=seen_by_workers_at)
            config.write(ctx.table, {"directory": "on"})
            self._backend.reload()
            catch_up(ctx)
        return self._backend.context()

    @cached_property
    def _searcher(self) -> "Searcher":
        from feedweir.directory.search import Searcher

        return Searcher(catches_up=not self._backend.has_own_bus)
