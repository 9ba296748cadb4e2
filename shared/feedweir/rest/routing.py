"""What all routes share: the router that holds the client, and the parameters of lists."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Annotated, Any

from aws_lambda_powertools.event_handler.openapi.params import Query
from aws_lambda_powertools.event_handler.router import APIGatewayHttpRouter

from feedweir.client import Client
from feedweir.client.paging import MAX_LIMIT
from feedweir.errors import InvalidInput
from feedweir.rest.public_routes import KEY_ROUTE, SIGNED_ROUTE
from feedweir.rest.raw_body import RawBody, read_body

SECONDS = 20  # A route may work for this long, since an HTTP API waits 30 seconds.
INLINE_BYTES = 4_000_000  # A larger download would not fit in a Lambda's reply, as Base64 adds a third.
BINARY = "application/octet-stream"

Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT)]
Cursor = Annotated[str | None, Query(description="The next_cursor of the page before.")]
Since = Annotated[str | None, Query(description="First seen at this time (RFC 3339) or later.")]


class Routes(APIGatewayHttpRouter):
    """A router that gives its routes the client and the current request."""

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]

    @property
    def client(self) -> Client:
        client: Client = self.context["client"]
        return client

    @property
    def base_url(self) -> str:
        return str(self.context["base_url"])

    @property
    def body(self) -> RawBody:
        return read_body(self.current_event.raw_event)

    def absolute(self, url: str) -> str:
        """Make an address absolute. With no public_url, the client gives only a path."""
        return self.base_url + url if url.startswith("/") else url

    def require_public_routes(self, to: str) -> None:
        """Refuse to give out an address on a stack where nobody could call it. `to` ends "nobody could ..."."""
        if self.current_event.get("routeKey") in (SIGNED_ROUTE, KEY_ROUTE) and not self.client.public_url:
            raise InvalidInput(f"nobody could {to}; deploy the stack with public_routes on", "public_url")


def replies_with(description: str, media_type: str, *, status: int = 200, schema: str = "string") -> dict[int, Any]:
    """Describe, for the OpenAPI document, a reply that is not JSON of one of our types."""
    return {status: {"description": description, "content": {media_type: {"schema": {"type": schema}}}}}


def parse_since(since: str | None) -> datetime | None:
    """Parse `since`, which pydantic would read as epoch seconds if it were 20270101. An unescaped + is now a space."""
    if not since:
        return None
    try:
        moment = datetime.fromisoformat(re.sub(r"(?<=:\d\d) (?=\d\d)", "+", since.upper()))
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InvalidInput("expected a time such as 2026-03-01T12:00:00Z, or a date", "since") from None


@contextmanager
def blame_field(field: str, *kinds: type[Exception]) -> Iterator[None]:
    """Report errors of these kinds, or by default any `InvalidInput`, as bad input in `field`."""
    blamed = kinds or (InvalidInput,)
    try:
        yield
    except blamed as problem:
        raise InvalidInput(getattr(problem, "reason", str(problem)), field) from None


@contextmanager
def rename_field(old: str, new: str) -> Iterator[None]:
    """Report bad input in the client's argument `old` under the route's name for it. Other errors go on as they are."""
    try:
        yield
    except InvalidInput as problem:
        if problem.field != old:
            raise
        raise InvalidInput(problem.reason, new) from None


def download_responses(description: str, *, large: str) -> dict[int, Any]:
    """Describe a download's answers for OpenAPI. `large` names the thing that may be too large to send inline."""
    return {
        200: {"description": description, "content": {BINARY: {"schema": {"type": "string", "format": "binary"}}}},
        303: {"description": f"On AWS, {large} of over 4 MB: a link to it in S3, good for five minutes"},
    }
