"""Checking a search's arguments, and turning the index's matches into a page of entries."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from feedweir.client import paging
from feedweir.client.entries import with_markdown
from feedweir.client.results import copy_fields
from feedweir.entries import views
from feedweir.errors import InvalidInput
from feedweir.feeds import identifiers
from feedweir.model.time import rfc3339
from feedweir.ports import Context
from feedweir.queries.matcher import wanted_terms
from feedweir.queries.parser import parse
from feedweir.queries.tree import Query
from feedweir.search import ranking
from feedweir.search.expression import compile_query, scope_of
from feedweir.search.manifest import END
from feedweir.search.reader import Match, Passed, Reader, Span
from feedweir.search.snippets import snippet_of
from feedweir.search.values import SearchHit, SearchPage
from feedweir.store import entries

_SECONDS = 8  # After this, a page ends with what has been found.
_BATCH = 50
_OUT_OF_TIME = "the search ran out of time; the next page goes on from where it stopped"


@dataclass(frozen=True)
class Request:
    """A search's arguments, once they have been checked."""

    query: Query
    span: Span
    tenant_id: str | None
    limit: int
    skip: int | None  # It is None for newest first, and otherwise how many of the best have been given.
    markdown: bool


def make_request(
    query: str,
    since: datetime | None,
    until: datetime | None,
    tenant_id: str | None,
    limit: int,
    cursor: str | None,
    best: bool,
    markdown: bool,
) -> Request:
    """Check a search's arguments, before anything is turned on for it."""
    paging.check_limit(limit)
    span = Span(_time_key(since, "since") or "", _time_key(until, "until") or END)
    if span.low > span.before:
        raise InvalidInput("it is before `since`", "until")
    position = paging.decode_cursor(cursor, entries.SORT_KEY_PATTERN + (r"~ [0-9]{1,4}" if best else ""))
    before, _, skip = (position or END).partition(" ")
    span = span._replace(before=min(span.before, before))
    tenant_id = identifiers.checked_tenant(tenant_id)
    return Request(parse(query), span, tenant_id, limit, int(skip or 0) if best else None, markdown)


def _time_key(moment: object, field: str) -> str | None:
    if moment is None:
        return None
    if not isinstance(moment, datetime):
        raise InvalidInput("expected a datetime", field)
    return rfc3339(moment)


class Search:
    """One search of the index, which makes one page of hits."""

    def __init__(self, ctx: Context, reader: Reader, request: Request) -> None:
        self._ctx, self._reader, self._request = ctx, reader, request
        self._expression = compile_query(request.query, request.tenant_id)
        self._terms = list(dict.fromkeys(wanted_terms(request.query)))
        self._until = ctx.clock.time() + _SECONDS
        self._stopped_at: str | None = None
        self._incomplete: str | None = None
        self._ranked_since: datetime | None = None

    def page(self) -> SearchPage:
        found = self._newest() if self._request.skip is None else self._best(self._request.skip)
        page = paging.page_of(self._hits(self._in_time(found)), self._request.limit)
        stopped_at = None if page.next_cursor else self._stopped_at
        return SearchPage(
            items=page.items,
            next_cursor=paging.encode_cursor(stopped_at) if stopped_at else page.next_cursor,
            incomplete=self._incomplete or (_OUT_OF_TIME if stopped_at else None),
            out_of_time=stopped_at is not None and not self._incomplete,
            oldest=self._oldest(),
            ranked_since=self._ranked_since,
        )

    def _newest(self) -> Iterator[tuple[str, Match | Passed]]:
        """Yield each match with the position from which the next page would go on."""
        found = self._reader.newest(self._expression, self._request.span, self._request.limit + 2)
        return ((each.key, each) for each in found)

    def _best(self, skip: int) -> Iterator[tuple[str, Match | Passed]]:
        span, tenant_id = self._request.span, self._request.tenant_id
        matches: list[Match] = []
        for found in self._reader.newest(self._expression, span, ranking.MAX_RANKED + 2, counted=True):
            if len(matches) == ranking.MAX_RANKED and isinstance(found, Match):
                self._ranked_since = _time_of(matches[-1].key)
                break
            if isinstance(found, Match):
                matches.append(found)
            elif self._ctx.clock.time() > self._until:
                self._ranked_since = _time_of(found.key)
                self._incomplete = f"the search ran out of time at {rfc3339(self._ranked_since)}, going back"
                break
        if not matches:
            return
        weights = dict.fromkeys(self._terms, 1.0)
        if len(weights) > 1:
            sampled = [scope_of(tenant_id), *(compile_query(term, tenant_id) for term in self._terms)]
            total, *having = self._reader.sample_counts(sampled, span)
            weights = {term: ranking.rarity(count, total) for term, count in zip(self._terms, having, strict=True)}
        self._until = self._ctx.clock.time() + _SECONDS / 2
        # The position names the newest match, so that later pages rank no entry that has come since.
        for given, match in enumerate(ranking.best_first(matches, self._expression.phrases, weights)[skip:], skip + 1):
            yield f"{matches[0].key}~ {given}", match

    def _in_time(self, found: Iterable[tuple[str, Match | Passed]]) -> Iterator[tuple[str, str]]:
        for position, each in found:
            if isinstance(each, Match):
                yield position, each.key
            if self._ctx.clock.time() > self._until:
                self._stopped_at = position
                return

    def _hits(self, found: Iterator[tuple[str, str]]) -> Iterator[tuple[str, SearchHit]]:
        """Read the matches' entries. The index has rows of removed and deleted entries too, which are passed over."""
        size = min(self._request.limit + 1, _BATCH)
        while batch := list(islice(found, size)):
            read = views.read(self._ctx, [entries.uid_at(key) for _, key in batch])
            stored = {(entry.entry_uid, entry.first_seen): entry for entry in read if not entry.removed_at}
            for position, key in batch:
                if entry := stored.get((entries.uid_at(key), _time_of(key))):
                    hit = copy_fields(SearchHit, entry, snippet=snippet_of(entry, self._terms))
                    yield paging.encode_cursor(position), with_markdown(hit) if self._request.markdown else hit
            size = _BATCH

    def _oldest(self) -> datetime | None:
        """Return when the oldest entry was first seen. A tenant is told nothing of another's."""
        if self._request.tenant_id is None:
            key = entries.oldest_key(self._ctx.table)
        else:
            key = self._reader.oldest(scope_of(self._request.tenant_id))
        return _time_of(key) if key else None


def _time_of(key: str) -> datetime:
    return datetime.fromisoformat(key.partition("#")[0])
