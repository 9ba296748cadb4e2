"""Routes that read stored payloads."""

from aws_lambda_powertools.event_handler import Response

from feedweir.client.entries import PayloadText
from feedweir.client.results import Page
from feedweir.model.entries import RawFetch
from feedweir.rest.routing import BINARY, INLINE_BYTES, Cursor, Limit, Routes, download_responses

routes = Routes()


@routes.get("/feeds/<id>/fetches", summary="List a feed's stored payloads, newest first and at most 50 a page")
def list_fetches(id: str, limit: Limit = 20, cursor: Cursor = None) -> Page[RawFetch]:
    return routes.client.entries.fetches(id, limit=min(limit, 50), cursor=cursor)


@routes.get(
    "/raw/<fetch_id>",
    summary="Download a payload as it was served",
    responses=download_responses("The body", large="a body"),
    enable_validation=False,  # Validation would take the bytes for text.
)
def download(fetch_id: str) -> Response[bytes]:
    entries = routes.client.entries
    if entries.fetch(fetch_id).content_length > INLINE_BYTES and (link := entries.raw_link(fetch_id)):
        return Response(303, headers={"Location": link})
    headers = {"Content-Disposition": f'attachment; filename="{fetch_id}"'}
    return Response(200, BINARY, entries.raw(fetch_id).body, headers)


@routes.get("/feeds/<id>/last-good-fetch", summary="Get the last payload from when a feed worked")
def get_last_good_fetch(id: str) -> RawFetch:
    return routes.client.entries.last_good_fetch(id)


@routes.get("/raw/<fetch_id>/text", summary="Read the start of a payload, decoded as a poll decodes it")
def read_payload(fetch_id: str) -> PayloadText:
    return routes.client.entries.raw_text(fetch_id)
