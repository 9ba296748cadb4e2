"""The route that searches the stored entries."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from aws_lambda_powertools.event_handler.openapi.params import Query

from feedweir.client.results import copy_fields
from feedweir.rest.entries import Entry, fit_in_reply
from feedweir.rest.routing import Cursor, Limit, Routes, Since, blame_field, parse_since, rename_field

# A search waits this many seconds for the index. A step that has begun and the search itself need the rest of the 29.
_WAIT = 5

routes = Routes()


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchHit(Entry):
    """An entry that a search found. `snippet` is plain text from around the words that matched."""

    snippet: str


@dataclass(frozen=True)
class SearchPage:
    """A page of a search. `incomplete` says why matches may be missing, and `oldest` how far back the store goes."""

    items: tuple[SearchHit, ...]
    next_cursor: str | None
    incomplete: str | None
    out_of_time: bool
    oldest: datetime | None
    ranked_since: datetime | None


@routes.get("/search", summary="Search the entries, newest first or best first")
def search_entries(
    q: Annotated[str, Query(description="The query.")],
    since: Since = None,
    until: Annotated[str | None, Query(description="First seen before this time (RFC 3339).")] = None,
    tenant_id: str | None = None,
    best: bool = False,
    limit: Limit = 20,
    cursor: Cursor = None,
    include: Annotated[Literal["markdown"] | None, Query(description="Fill each entry's `markdown`.")] = None,
) -> SearchPage:
    with blame_field("until"):
        end = parse_since(until)
    with rename_field("query", "q"):
        page = routes.client.search(
            q,
            since=parse_since(since),
            until=end,
            tenant_id=tenant_id,
            best=best,
            limit=limit,
            cursor=cursor,
            markdown=bool(include),
            wait=_WAIT,
        )
    items = tuple(copy_fields(SearchHit, fit_in_reply(hit), snippet=hit.snippet) for hit in page.items)
    return copy_fields(SearchPage, page, items=items)
