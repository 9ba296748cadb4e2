"""The Lambda handler that serves the REST API behind API Gateway."""

import json
from functools import cache
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from feedweir.client import Client
from feedweir.rest import app, key_auth
from feedweir.rest.answering import answer
from feedweir.rest.public_routes import KEY_ROUTE, SIGNED_ROUTE
from feedweir.tenants.values import ApiKey
from feedweir_functions.runtime import flush, stack

_MAX_REPLY_BYTES = 6_200_000  # Lambda's limit is 6 MiB.


def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    try:
        reply = _respond(_client(), event)
    finally:
        flush(stack().base)
    if len(json.dumps(reply)) > _MAX_REPLY_BYTES:
        return app.refusal(413, "the reply would be over Lambda's 6 MB; ask for less, or use the command line")
    return reply


def _respond(client: Client, event: dict[str, Any]) -> dict[str, Any]:
    """Answer as the route that API Gateway matched says. A caller chooses its path and headers, but not that."""
    route, base_url = event["routeKey"], f"https://{event['requestContext']['domainName']}"
    if route == KEY_ROUTE:
        key = key_auth.admit(client, event["headers"])
        return answer(client, event, public=False, key=key, base_url=base_url) if isinstance(key, ApiKey) else key
    # Only the signed route always has its signature checked.
    return answer(client, event, public=route != SIGNED_ROUTE, key=None, base_url=base_url)


@cache
def _client() -> Client:
    return Client(stack())
