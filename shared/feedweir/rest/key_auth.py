"""Checks and answers a request that has a tenant's key. `feedweir serve` and a stack both use it."""

import math
from collections.abc import Mapping
from typing import Any

from feedweir.client import Client
from feedweir.errors import BackendError
from feedweir.rest import app
from feedweir.rest.problems import problem_for
from feedweir.tenants.request_rate import RATE
from feedweir.tenants.values import ApiKey


def bearer_token(headers: Mapping[str, str]) -> str:
    """Return what follows "Bearer" in the Authorization header, or an empty string."""
    scheme, _, token = headers.get("authorization", "").partition(" ")
    return token if scheme.lower() == "bearer" else ""


def admit(client: Client, headers: Mapping[str, str]) -> ApiKey | dict[str, Any]:
    """Check the request's key and its tenant's rate. Return the key's record, or the reply that refuses it."""
    try:
        key = client.keys.check(bearer_token(headers))
        wait = client.keys.throttle(key.tenant_id) if key else 0
    except BackendError as error:
        return app.as_reply(problem_for(error))
    if not key:
        detail = 'Authorization: expected "Bearer KEY", with a key that has not been revoked'
        return app.refusal(401, detail, **{"WWW-Authenticate": "Bearer"})
    if wait:
        detail = f"a tenant may make {RATE} requests a second"
        return app.refusal(429, detail, **{"Retry-After": str(math.ceil(wait))})
    return key


def respond(client: Client, key: ApiKey, event: dict[str, Any], *, base_url: str) -> dict[str, Any]:
    """Answer an admitted request with the client of its tenant. No route is given the key, so none can show it."""
    headers = {name: value for name, value in event["headers"].items() if name != "authorization"}
    bound = client.for_tenant(key.tenant_id, read_only=key.read_only)
    return app.respond(bound, event | {"headers": headers}, public=False, base_url=base_url)
