"""Routes about feeds: managing them, backfilling them, and importing and exporting lists of them."""

from typing import Any

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.exceptions import ServiceError

from feedweir.archives.progress import Backfill
from feedweir.client.feed_counts import FeedCount, TagPage
from feedweir.client.feed_import import Imported
from feedweir.client.feed_order import FeedSort
from feedweir.client.results import Feed, Page
from feedweir.discovery.results import DiscoveryResult, StillSearching
from feedweir.discovery.revival_state import Revival
from feedweir.errors import InvalidInput
from feedweir.full_text.hooks import FullTextCounts
from feedweir.model.feeds import Health
from feedweir.model.values import replace
from feedweir.parsing.lists.reader import parse_list
from feedweir.parsing.lists.rows import list_warnings
from feedweir.rest import discovery
from feedweir.rest.bodies import FeedChanges, NewFeed
from feedweir.rest.raw_body import ALTERED_ADVICE
from feedweir.rest.routing import SECONDS, Cursor, Limit, Routes, blame_field, replies_with
from feedweir.settings import SPECS

MAX_ROWS = 1000  # One import can have this many rows, as each request reads them all and answers for them all.
_IMPORT_SECONDS = SECONDS - 2  # The last batch begins by then, and may have to wait for SSM.
_OPML = "text/x-opml; charset=utf-8"

routes = Routes()


@routes.get("/feeds", summary="List feeds; q searches their titles, addresses and tags")
def list_feeds(
    limit: Limit = 100,
    cursor: Cursor = None,
    tag: str | None = None,
    health: Health | None = None,
    tenant_id: str | None = None,
    host: str | None = None,
    q: str | None = None,
    sort: FeedSort | None = None,
    reverse: bool = False,
) -> Page[Feed]:
    filters: dict[str, Any] = {"tag": tag, "health": health, "tenant_id": tenant_id, "host": host, "q": q}
    return routes.client.feeds.page(limit=limit, cursor=cursor, sort=sort, reverse=reverse, **filters)


@routes.get("/feeds/count", summary="Count the feeds that the same filters list")
def count_feeds(
    tag: str | None = None,
    health: Health | None = None,
    tenant_id: str | None = None,
    host: str | None = None,
    q: str | None = None,
) -> FeedCount:
    return routes.client.feeds.count(tag=tag, health=health, tenant_id=tenant_id, host=host, q=q)


@routes.get("/tags", summary="List the tags that feeds have")
def list_tags(limit: Limit = 100, cursor: Cursor = None, tenant_id: str | None = None) -> TagPage:
    return routes.client.feeds.tag_page(limit=limit, cursor=cursor, tenant_id=tenant_id)


@routes.post("/feeds", summary="Subscribe: 201, or 200 with the feed that is there already", status_code=201)
def add_feed(body: NewFeed) -> Response[Feed | DiscoveryResult]:
    try:
        added = routes.client.feeds.subscribe(
            body.url,
            tags=body.tags,
            tenant_id=body.tenant_id,
            login=body.login,
            check=body.check,
            settings=body.all_settings,
            within=SECONDS,
        )
    except StillSearching as slow:
        return discovery.reply(slow.found)
    headers = {"Location": f"/feeds/{added.feed.id}"}
    return Response(201 if added.created else 200, "application/json", added.feed, headers)


@routes.get("/feeds/<id>", summary="Get a feed")
def get_feed(id: str) -> Feed:
    return routes.client.feeds.get(id)


@routes.patch("/feeds/<id>", summary="Change, pause or resume a feed; check tries a new scraper first")
def edit_feed(id: str, body: FeedChanges, check: bool = False) -> Feed:
    feeds = routes.client.feeds
    unknown = sorted(body.all_settings.keys() - SPECS.keys())
    if unknown:  # It could be taken for another argument of `edit`.
        raise InvalidInput("no such member or setting", unknown[0])
    changes: dict[str, Any] = body.model_dump(include={"url", "tags", "add_tags", "remove_tags"}) | body.all_settings
    feed = feeds.edit(id, login=body.login, check=check, within=SECONDS / 2, **changes)
    if body.paused is None:
        return feed
    return feeds.pause(feed.id) if body.paused else feeds.resume(feed.id)


@routes.delete("/feeds/<id>", summary="Unsubscribe; purge deletes its entries and payloads too")
def remove_feed(id: str, purge: bool = False) -> Feed:
    return routes.client.feeds.remove(id, purge=purge, within=SECONDS / 2)


@routes.post(
    "/feeds/<id>/refetch", summary="Have the workers poll a feed now, or when a Retry-After ends", status_code=202
)
def refetch_feed(id: str) -> Feed:
    return routes.client.feeds.refetch(id)


@routes.get("/feeds/<id>/revival", summary="Addresses that were swapped in for a lost one, or are suggested")
def get_revival(id: str) -> Revival:
    return routes.client.feeds.revival(id)


@routes.get("/opml", summary="Export feeds as OPML", responses=replies_with("OPML", "text/x-opml"))
def export_opml(
    tag: str | None = None,
    health: Health | None = None,
    tenant_id: str | None = None,
    host: str | None = None,
    q: str | None = None,
) -> Response[str]:
    exported = routes.client.feeds.export_opml(
        tag=tag, health=health, tenant_id=tenant_id, host=host, q=q, within=SECONDS
    )
    return Response(200, _OPML, exported.opml, {"Content-Disposition": 'attachment; filename="feedweir.opml"'})


@routes.post("/opml", summary="Import OPML, CSV, JSON or a list of addresses, with a result a row")
def import_list(
    tag: str | None = None,
    tenant_id: str | None = None,
    dry_run: bool = False,
    sync: bool = False,
    encoding: str | None = None,
    cursor: Cursor = None,
) -> Page[Imported]:
    body = routes.body
    if body.altered:
        raise ServiceError(415, ALTERED_ADVICE)
    with blame_field("body"):
        rows = parse_list(body.data, encoding=encoding)
    if len(rows) > MAX_ROWS:
        in_parts = "" if sync else "send it in parts, or "  # Each part would pause the feeds of the others.
        raise InvalidInput(f'it has over {MAX_ROWS} rows; {in_parts}use "feedweir import"', "body")
    tags = [] if tag is None else [tag]
    page = routes.client.feeds.import_page(
        rows, within=_IMPORT_SECONDS, cursor=cursor, sync=sync, tags=tags, tenant_id=tenant_id, dry_run=dry_run
    )
    if cursor:
        return page
    first, *rest = page.items
    return Page((replace(first, warnings=(*list_warnings(rows), *first.warnings)), *rest), page.next_cursor)


@routes.post("/feeds/<id>/backfill", summary="Have the workers take a feed's archives", status_code=202)
def backfill_feed(id: str) -> Feed:
    return routes.client.archives.backfill(id)


@routes.get("/feeds/<id>/backfill", summary="How far a feed's backfill has come")
def get_backfill(id: str) -> Backfill:
    return routes.client.archives.progress(id)


@routes.post(
    "/feeds/<id>/full-text", summary="Have stored entries' articles fetched, up to 200 a call", status_code=202
)
def fetch_full_text(id: str, again: bool = False, cursor: Cursor = None) -> FullTextCounts:
    return routes.client.full_text.fetch_some(id, again=again, cursor=cursor)
