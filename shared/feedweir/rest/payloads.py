"""Routes for a person who is looking into a feed's payloads."""

from feedweir.client.entries import PayloadText
from feedweir.model.entries import RawFetch
from feedweir.rest.routing import Routes

routes = Routes()


@routes.get("/feeds/<id>/last-good-fetch", summary="Get the last payload from when a feed worked")
def get_last_good_fetch(id: str) -> RawFetch:
    return routes.client.entries.last_good_fetch(id)


@routes.get("/raw/<fetch_id>/text", summary="Read the start of a payload, decoded as a poll decodes it")
def read_payload(fetch_id: str) -> PayloadText:
    return routes.client.entries.raw_text(fetch_id)
