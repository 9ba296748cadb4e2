"""Answers a request that has been let in. `feedweir serve` and a stack both use it."""

from typing import Any

from feedweir.client import Client
from feedweir.errors import FeedweirError
from feedweir.rest import app, key_auth
from feedweir.rest.problems import problem_for
from feedweir.tenants.values import ApiKey


def answer(client: Client, event: dict[str, Any], *, public: bool, key: ApiKey | None, base_url: str) -> dict[str, Any]:
    """Answer by the settings and blocks as they are now. With a `key`, answer as that key's tenant."""
    try:
        client.config.refresh()  # The request before this one may have gone to another process.
    except FeedweirError as error:
        return app.as_reply(problem_for(error))
    if key:
        return key_auth.respond(client, key, event, base_url=base_url)
    return app.respond(client, event, public=public, base_url=base_url)
