"""Answering an HTTP API's event. Powertools keeps the request on a class, so a process handles one at a time."""

import json
import re
from functools import cache
from http import HTTPStatus
from typing import Any

import msgspec
from aws_lambda_powertools.event_handler import APIGatewayHttpResolver, Response
from aws_lambda_powertools.event_handler.middlewares import NextMiddleware
from aws_lambda_powertools.utilities.typing import LambdaContext

from feedweir.client import Client
from feedweir.errors import InvalidInput
from feedweir.rest import (
    config,
    discovery,
    entries,
    feeds,
    frontier,
    keys,
    monitoring,
    openapi,
    outlets_and_push,
    payloads,
    search,
    stories,
    tenants,
    watches,
    webhooks,
)
from feedweir.rest.problems import problem, problem_for
from feedweir.rest.raw_body import read_body
from feedweir.rest.routing import Routes

# Replies carry publishers' bytes and text, so a browser must never make a page of one.
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")

_openapi_routes = Routes()


@_openapi_routes.get("/openapi.json", summary="This document")
def get_openapi() -> dict[str, Any]:
    return openapi.document(_resolver(public=False), _resolver(public=True))


_PRIVATE = (
    feeds.routes,
    entries.routes,
    payloads.routes,
    search.routes,
    webhooks.routes,
    config.routes,
    monitoring.routes,
    outlets_and_push.routes,
    discovery.routes,
    frontier.routes,
    watches.routes,
    stories.routes,
    tenants.routes,
    keys.routes,
    _openapi_routes,
)


def respond(client: Client, event: dict[str, Any], *, public: bool, base_url: str) -> dict[str, Any]:
    """Answer one request. `public` means that it is not authenticated, so it can reach only the public routes."""
    request = event["requestContext"]
    if request["http"]["method"] == "HEAD":
        as_get = event | {"requestContext": request | {"http": request["http"] | {"method": "GET"}}}
        return respond(client, as_get, public=public, base_url=base_url) | {"body": "", "isBase64Encoded": False}
    app = _resolver(public=public)
    app.context.update(client=client, base_url=client.public_url or base_url)
    if not public and event["headers"].get("content-type", "").startswith(_FORMS):  # curl -d calls any body a form.
        event = event | {"headers": event["headers"] | {"content-type": "application/json"}}
    return _with_headers(app.resolve(event, LambdaContext()))


def refusal(status: int, detail: str, **headers: str) -> dict[str, Any]:
    """Make the reply for a request that is refused outside the routes."""
    return as_reply(problem(status, detail), **headers)


def as_reply(answer: Response[str], **headers: str) -> dict[str, Any]:
    """Make a reply from a response that no route gave."""
    reply = {"statusCode": answer.status_code, "body": answer.body, "headers": {**answer.headers, **headers}}
    return _with_headers(reply)


def _with_headers(reply: dict[str, Any]) -> dict[str, Any]:
    return reply | {"headers": _HEADERS | reply["headers"], "body": reply["body"] or ""}


@cache
def _resolver(*, public: bool) -> APIGatewayHttpResolver:
    app = APIGatewayHttpResolver(
        enable_validation=True,
        response_validation_error_http_code=HTTPStatus.INTERNAL_SERVER_ERROR,
        serializer=lambda value: json.dumps(value, ensure_ascii=False, separators=(",", ":")),
        json_body_deserializer=_read_json,
    )
    for router in [outlets_and_push.public] if public else _PRIVATE:
        app.include_router(router)
    app.use([_refuse_unknown_parameters, _refuse_altered_json])
    app.exception_handler(Exception)(problem_for)
    app.not_found(lambda _: _no_route(app))
    return app


def _refuse_unknown_parameters(app: APIGatewayHttpResolver, next_middleware: NextMiddleware) -> Response[Any]:
    """Refuse unknown query parameters, so that a mistyped filter does not return everything.

    Public routes are exempt, because their callers add parameters of their own.
    """
    route, event = app.context["_route"], app.current_event
    known = [parameter.alias for parameter in route.dependant.query_params]
    if app is _resolver(public=False) and route.func.__module__.startswith("feedweir."):
        for name in sorted(event.query_string_parameters.keys() - {*known}):
            if not name.startswith("X-Amz-"):  # A signature can travel in the query.
                raise InvalidInput(f"no such parameter; this route takes {', '.join(known) or 'none'}", name[:100])
    return next_middleware(app)


def _refuse_altered_json(app: APIGatewayHttpResolver, next_middleware: NextMiddleware) -> Response[Any]:
    """Refuse JSON in which API Gateway has replaced bytes, or a mangled tag or password would be stored."""
    if app.context["_route"].dependant.body_params and read_body(app.current_event.raw_event).altered:
        raise InvalidInput("it is not UTF-8", "body")
    return next_middleware(app)


def _read_json(body: str) -> Any:
    """Parse a body. Unlike the standard library, this refuses lone surrogates and NaN, which could not be stored."""
    try:
        return msgspec.json.decode(body.removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"it is not JSON ({error})", "body") from None


def _no_route(app: APIGatewayHttpResolver) -> Response[str]:
    """Answer 405 if other methods have this path, and otherwise 404."""
    path = app.current_event.path
    routes = (*app._static_routes, *app._dynamic_routes)
    allowed = ", ".join(sorted({route.method for route in routes if re.match(route.rule, path)}))
    if not allowed:
        return problem(404, f"no route {path[:200]}; /openapi.json lists them")
    answer = problem(405, f"{path[:200]} takes {allowed}")
    answer.headers["Allow"] = allowed
    return answer
