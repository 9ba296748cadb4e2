"""Filtering feeds by health, tag, host, tenant and search words."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TypeVar

from feedweir import urls
from feedweir.errors import InvalidInput
from feedweir.feeds import identifiers
from feedweir.feeds.search import Catalogue
from feedweir.model.feeds import Health
from feedweir.ports import Context, Table
from feedweir.store import catalogue, feeds
from feedweir.store.feeds import StoredFeed
from feedweir.store.labels import ids_labelled, ids_of_tenant
from feedweir.wiring.backend import Backend

T = TypeVar("T")

MAX_READ = 5000  # One request reads this many feeds at most to sort them, count them or find their tags.
_FEEDS_PER_THREAD = 250
_MAX_WORDS, _MAX_CHARACTERS = 20, 4000
_ID = re.compile(r"[0-9a-f]{8}[0-9a-f-]{0,28}")  # Lists show eight characters of an id. Fewer could be a word.
_BEFORE_HOST = re.compile(r"^(?:https?://(?:[^/]*@)?)?(?:www\.)?")
_FEW = 200  # Reading this many feeds is quicker than looking for them in another index.


@dataclass(frozen=True)
class Search:
    """A parsed search. A feed matches if its text has all the `words`, or if it is one of the `exact_ids`."""

    words: tuple[str, ...]
    exact_ids: frozenset[str]  # The query is the id of these feeds, or their past or present address.

    def matches(self, feed: StoredFeed) -> bool:
        text = catalogue.search_text(feed.profile)
        return feed.id in self.exact_ids or all(word in text for word in self.words)


def parse_search(table: Table, query: str | None, tenant_id: str | None = None) -> Search | None:
    """Parse a query. A blank one gives None, since it leaves no feed out."""
    query = (query or "").strip()[:_MAX_CHARACTERS].encode(errors="replace").decode()
    words = list(dict.fromkeys(map(_strip_word, catalogue.fold(query).split())))
    if not words:
        return None
    return Search(tuple(words[:_MAX_WORDS]), frozenset(_exact_ids(table, query, tenant_id)))


def _strip_word(word: str) -> str:
    """Strip quotes and commas, and the parts that differ between spellings of an address."""
    return _BEFORE_HOST.sub("", word.strip('"“”,')).rstrip("/") or word


def _exact_ids(table: Table, query: str, tenant_id: str | None) -> list[str]:
    if _ID.fullmatch(prefix := query.lower()):
        return list(identifiers.ids_beginning_with(table, prefix, tenant_id))
    if "." in query or ":" in query:
        with suppress(InvalidInput):
            return identifiers.ids_at(table, urls.feed_address(urls.split_login(query)[0]), tenant_id)
    return []


@dataclass(frozen=True)
class FeedFilter:
    """The conditions that a feed must meet. A condition of None accepts every feed."""

    health: Health | str | None
    tag: str | None
    host: str | None  # Its subdomains match too.
    tenant_id: str | None
    search: Search | None = None

    def __post_init__(self) -> None:
        if self.health not in (None, *Health):
            raise InvalidInput(f"expected one of {', '.join(Health)}", "health")
        if self._domain == "":
            raise InvalidInput("expected a domain such as example.org", "host")

    def candidates(self, ctx: Context, texts: Catalogue, after: str | None = None) -> Iterator[StoredFeed]:
        """Yield the feeds that may match, in the order of their ids, from the index that is likely to be shortest."""
        table = ctx.table
        if self.tenant_id is not None:  # Every other index grows with the other tenants' feeds.
            ids = ids_of_tenant(table, self.tenant_id, self.tag, after)
        elif self.search:
            ids = self._search_ids(ctx, texts, self.search, after)
        elif self.health not in (None, Health.HEALTHY):
            ids = feeds.ids_by_health(table, Health(str(self.health)), after)
        elif self.tag is not None:
            ids = ids_labelled(table, "tag", self.tag, after)
        else:
            ids = feeds.ids(table, after=after)
        return feeds.read_many(table, ids)

    def possible_ids(self, ctx: Context, texts: Catalogue) -> set[str]:
        """Return the ids of all the feeds that match, and few others, without reading any feed."""
        indexes = self._indexes(ctx, texts)
        ids = next(indexes, None)
        if ids is None:
            ids = set(islice(feeds.ids(ctx.table), MAX_READ + 1))
            if len(ids) > MAX_READ:  # The catalogue is in memory, and a large fleet's index takes seconds to read.
                ids |= texts.ids_with(ctx, ())
        while not self.are_few(ids):
            index = next(indexes, None)
            if index is None:
                break
            ids &= index
        if self.health == Health.HEALTHY and not self.are_few(ids):
            for other in set(Health) - {Health.HEALTHY}:
                ids.difference_update(feeds.ids_by_health(ctx.table, other))
        return ids

    def are_few(self, ids: Collection[str]) -> bool:
        """Say whether to read these feeds rather than an index, which grows with the other tenants' feeds too."""
        return len(ids) <= (_FEW if self.tenant_id is None else MAX_READ)

    def map_matching(self, backend: Backend, ids: Iterable[str], pick: Callable[[StoredFeed], T]) -> list[T]:
        """Read feeds side by side, and keep only what `pick` takes from each one that matches."""

        def read(share: list[str]) -> list[T]:
            return [pick(feed) for feed in feeds.read_many(backend.base.table, share) if self.matches(feed)]

        wanted = sorted(ids)
        if backend.bulk_threads == 1:
            return read(wanted)
        shares = (wanted[start : start + _FEEDS_PER_THREAD] for start in range(0, len(wanted), _FEEDS_PER_THREAD))
        with ThreadPoolExecutor(backend.bulk_threads) as pool:
            return [picked for share in pool.map(read, shares) for picked in share]

    def matches(self, feed: StoredFeed) -> bool:
        return (
            not feed.removed
            and self.health in (None, feed.health)
            and self.tag in (None, *feed.profile.tags)
            and self.tenant_id in (None, feed.profile.tenant_id)
            and (not self._domain or f".{urls.hostname(feed.profile.url)}".endswith(f".{self._domain}"))
            and (not self.search or self.search.matches(feed))
        )

    def _indexes(self, ctx: Context, texts: Catalogue) -> Iterator[set[str]]:
        """Yield the ids that each condition's index lists, beginning with the one that is likely to be cheapest."""
        if self.tenant_id is not None:
            yield set(ids_labelled(ctx.table, "tenant", self.tenant_id))
        if self.search:
            yield texts.ids_with(ctx, self.search.words) | self.search.exact_ids
        if self.health not in (None, Health.HEALTHY):
            yield set(feeds.ids_by_health(ctx.table, Health(str(self.health))))
        if self.tag is not None:
            yield set(ids_labelled(ctx.table, "tag", self.tag))
        if self._domain:
            yield texts.ids_with(ctx, [catalogue.fold(self._domain)])

    def _search_ids(self, ctx: Context, texts: Catalogue, search: Search, after: str | None) -> Iterator[str]:
        """Search for ids. The other filters narrow the search, or a common word would have most feeds read in vain."""
        parts = [*search.words, *(catalogue.fold(part) for part in (self.tag, self._domain) if part)]
        ids = texts.ids_with(ctx, parts) | search.exact_ids
        if len(ids) > _FEW and self.health not in (None, Health.HEALTHY):
            return filter(ids.__contains__, feeds.ids_by_health(ctx.table, Health(str(self.health)), after))
        return iter(sorted(feed_id for feed_id in ids if feed_id > (after or "")))

    @cached_property
    def _domain(self) -> str | None:
        return urls.hostname(self.host if "://" in self.host else f"//{self.host.strip()}") if self.host else None
