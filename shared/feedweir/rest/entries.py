"""Routes that read entries, their media and the event log."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Query

from feedweir.client import paging
from feedweir.client.results import Page, copy_fields
from feedweir.errors import InvalidInput
from feedweir.model import entries as model
from feedweir.model.values import replace
from feedweir.rest.routing import (
    BINARY,
    INLINE_BYTES,
    Cursor,
    Limit,
    Routes,
    Since,
    blame_field,
    download_responses,
    parse_since,
)

_MAX_BYTES = 100_000_000  # One reply can be this large, as it is held in memory.

_Start = Annotated[str | None, Query(description="For a copy of over 100 MB: the first of the next 100,000,000 bytes.")]
_Include = Annotated[Literal["markdown"] | None, Query(description="Fill each entry's `markdown`.")]
_EMPTY_VALUES: dict[str, Any] = {
    **dict.fromkeys(("text", "markdown", "content", "summary", "title", "native_id", "podcast")),
    **dict.fromkeys(("categories", "authors", "enclosures", "images", "embeds", "extensions"), ()),
}

routes = Routes()


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry(model.Entry):
    """An entry. `omitted` names the fields that were emptied to fit a reply; the command line gives it whole."""

    omitted: tuple[str, ...]


@dataclass(frozen=True)
class Event:
    """An event. `detail` follows its type's JSON Schema. `entry` is null unless asked for and still stored."""

    type: str
    cursor: str
    detail: dict[str, Any]
    entry: Entry | None


@routes.get("/entries", summary="List entries, newest first")
def list_entries(
    since: Since = None,
    tag: str | None = None,
    tenant_id: str | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
    include: _Include = None,
) -> Page[Entry]:
    page = routes.client.entries.page(
        since=parse_since(since), tag=tag, tenant_id=tenant_id, limit=limit, cursor=cursor, markdown=bool(include)
    )
    return Page(tuple(map(fit_in_reply, page.items)), page.next_cursor)


@routes.get("/feeds/<id>/entries", summary="List a feed's entries, newest first")
def list_feed_entries(
    id: str, since: Since = None, limit: Limit = 100, cursor: Cursor = None, include: _Include = None
) -> Page[Entry]:
    page = routes.client.entries.page(
        feed=id, since=parse_since(since), limit=limit, cursor=cursor, markdown=bool(include)
    )
    return Page(tuple(map(fit_in_reply, page.items)), page.next_cursor)


@routes.get("/entries/<entry_uid>", summary="Get an entry")
def get_entry(entry_uid: str, include: _Include = None) -> Entry:
    return fit_in_reply(routes.client.entries.get(entry_uid, markdown=bool(include)))


@routes.get(
    "/entries/<entry_uid>/media/<number>",
    summary="Download the copy of an entry's enclosure, counted from 1",
    responses=download_responses("The bytes", large="a copy"),
    enable_validation=False,
)
def download_media(entry_uid: str, number: str, start: _Start = None) -> Response[bytes]:
    entries, position = routes.client.entries, _parse_whole_number(number, "number")
    length = entries.copy(entry_uid, position).content_length or 0
    if length > INLINE_BYTES and (link := entries.media_link(entry_uid, position)):
        return Response(303, headers={"Location": link})
    start = routes.current_event.query_string_parameters.get("start")  # Only validation would have passed it in.
    if start is None and length > _MAX_BYTES:
        raise InvalidInput(f"the copy has {length:,} bytes; ask for {_MAX_BYTES:,} at a time, from start=0", "start")
    body = bytearray()
    for piece in entries.media(entry_uid, position, start=_parse_whole_number(start or "0", "start")):
        body += piece[: _MAX_BYTES - len(body)]
        if len(body) == _MAX_BYTES:
            break
    return Response(200, BINARY, bytes(body), {"Content-Disposition": f'attachment; filename="{entry_uid}-{position}"'})


def _parse_whole_number(text: str, field: str) -> int:
    if not (text.isdecimal() and len(text) < 16):
        raise InvalidInput("expected a whole number", field)
    return int(text)


@routes.get("/events", summary="Read the event log, oldest or newest first")
def list_events(
    after: Annotated[str | None, Query(description="The cursor of the last event that you have.")] = None,
    since: Annotated[str | None, Query(description="With no cursor: start at this time (RFC 3339).")] = None,
    order: Literal["oldest", "newest"] | None = None,
    before: Annotated[str | None, Query(description="Go back from this event's cursor, newest first.")] = None,
    cursor: Cursor = None,
    limit: Limit = 100,
    tag: str | None = None,
    tenant_id: str | None = None,
    include: Literal["entry"] | None = None,
) -> Page[Event]:
    log, start = routes.client.events, parse_since(since)
    filters: dict[str, Any] = {"tag": tag, "tenant_id": tenant_id, "limit": limit, "with_entries": bool(include)}
    if order == "newest" or before:
        if after or since or order == "oldest":
            raise InvalidInput("after, since and order=oldest read forwards", "before" if before else "order")
        with blame_field("cursor" if cursor else "before"):
            page = log.page_back(cursor or before or None, **filters)
    else:
        with blame_field("cursor" if cursor else "after"):
            page = log.page(cursor or after or None, since=start, **filters)
    events = []
    for event in page.items:
        entry = getattr(event, "entry", None)
        events.append(Event(event.type, str(event.cursor), dict(event.detail), entry and fit_in_reply(entry)))
    return Page(tuple(events), page.next_cursor)


def fit_in_reply(entry: model.Entry) -> Entry:
    """Empty the entry's largest fields until it fits in a reply."""
    shown = copy_fields(Entry, entry, omitted=())
    while paging.size_of(shown) > paging.MAX_BYTES:
        left = [name for name in _EMPTY_VALUES if getattr(shown, name)]
        if not left:
            break
        # A long article's text goes first, since it can be derived from the HTML.
        name = max(left, key=lambda name: paging.size_of(getattr(shown, name)) * (10 if name == "text" else 1))
        shown = replace(shown, omitted=(*shown.omitted, name), **{name: _EMPTY_VALUES[name]})
    return shown
