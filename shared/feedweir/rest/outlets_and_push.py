"""Routes about secret addresses: outlets, which are read, and push endpoints, which are written to.

`routes` manage them. `public` has the addresses themselves, which feed readers, hubs and senders call.
"""

from typing import Literal

from aws_lambda_powertools.event_handler import Response

from feedweir.client.paging import sorted_page
from feedweir.client.results import Page
from feedweir.delivery.outlets.values import Outlet
from feedweir.errors import NotFound
from feedweir.model.values import replace
from feedweir.rest.bodies import Body, NewOutlet
from feedweir.rest.problems import problem
from feedweir.rest.raw_body import ALTERED_ADVICE
from feedweir.rest.routing import Cursor, Limit, Routes, blame_field, replies_with
from feedweir.websub.values import PushEndpoint, PushOutcome

routes, public = Routes(), Routes()

_TEXT = "text/plain; charset=utf-8"
_REFUSALS = {
    PushOutcome.GONE: (410, "no feed takes pushes at this address"),
    PushOutcome.FORGED: (
        403,
        "X-Hub-Signature: expected sha256= and the body's HMAC in hex, keyed with the feed's secret",
    ),
    PushOutcome.ALTERED: (415, ALTERED_ADVICE),
    PushOutcome.PAUSED: (409, "the feed is paused; resume it and send this again"),
    PushOutcome.TOO_LARGE: (413, "a push can have at most 2 MiB, or max_body_bytes if that is less"),
}


@routes.get("/outlets", summary="List outlets")
def list_outlets(limit: Limit = 100, cursor: Cursor = None) -> Page[Outlet]:
    return sorted_page(routes.client.outlets.list(), lambda outlet: outlet.id, limit, cursor)


@routes.post("/outlets", summary="Publish a tag, feed or watch; only this reply has its addresses", status_code=201)
def add_outlet(body: NewOutlet) -> Outlet:
    routes.require_public_routes(to="fetch it")
    with blame_field("watch" if body.feed is None else "feed", NotFound):
        outlet = routes.client.outlets.add(**body.model_dump())
    return replace(
        outlet, atom_url=routes.absolute(str(outlet.atom_url)), json_url=routes.absolute(str(outlet.json_url))
    )


@routes.delete("/outlets/<id>", summary="Revoke an outlet")
def remove_outlet(id: str) -> Outlet:
    return routes.client.outlets.remove(id)


@public.get(
    "/outlets/<token>/feed.atom", summary="An outlet as Atom", responses=replies_with("Atom", "application/atom+xml")
)
def read_atom(token: str, cursor: Cursor = None) -> Response[str]:
    return _outlet_page(token, "atom", cursor)


@public.get(
    "/outlets/<token>/feed.json",
    summary="An outlet as a JSON Feed",
    responses=replies_with("JSON Feed", "application/feed+json", schema="object"),
)
def read_json(token: str, cursor: Cursor = None) -> Response[str]:
    return _outlet_page(token, "json", cursor)


def _outlet_page(token: str, form: Literal["atom", "json"], cursor: str | None) -> Response[str]:
    page = public.client.outlets.page(token, form, base_url=public.base_url, cursor=cursor)
    headers = {"Link": page.link_header, "ETag": page.etag, "Cache-Control": "private, no-cache"}
    if page.etag in public.current_event.headers.get("if-none-match", ""):
        return Response(304, body="", headers=headers)
    return Response(200, page.content_type, page.body.decode(), headers)


class NewPushFeed(Body):
    name: str
    tags: tuple[str, ...] = ()
    tenant_id: str | None = None


@routes.post("/push-feeds", summary="Add a push-only feed; only this reply has its secret", status_code=201)
def add_push_feed(body: NewPushFeed) -> PushEndpoint:
    routes.require_public_routes(to="push to it")
    added = routes.client.push.add(**body.model_dump())
    return replace(added, url=routes.absolute(added.url))


@routes.post("/push-feeds/<id>/rotate", summary="Give a push-only feed a new secret; only this reply has it")
def rotate_secret(id: str) -> PushEndpoint:
    rotated = routes.client.push.rotate(id)
    return replace(rotated, url=routes.absolute(rotated.url))


@public.get(
    "/push/<id>/<token>",
    summary="A WebSub hub verifies or denies a subscription",
    responses=replies_with("The challenge", "text/plain"),
)
def verify_intent(id: str, token: str) -> Response[str]:
    return Response(200, _TEXT, public.client.push.verify(id, token, public.current_event.query_string_parameters))


@public.post(
    "/push/<id>/<token>",
    summary="Push a feed document, signed in X-Hub-Signature",
    status_code=202,
    responses=replies_with("Received", "text/plain", status=202),
)
def receive_push(id: str, token: str) -> Response[str]:
    body = public.body
    outcome = public.client.push.receive(id, token, public.current_event.headers, body.data, altered=body.altered)
    return Response(202, _TEXT, "") if outcome is PushOutcome.TAKEN else problem(*_REFUSALS[outcome])
