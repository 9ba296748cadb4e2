"""Routes about tenants' API keys. They are the operator's: a client that is bound to a tenant refuses them."""

from feedweir.client.paging import sorted_page
from feedweir.client.results import Page
from feedweir.rest.bodies import Body
from feedweir.rest.routing import Cursor, Limit, Routes
from feedweir.tenants.values import ApiKey, NewApiKey

routes = Routes()


class KeyRequest(Body):
    tenant_id: str
    read_only: bool = False


@routes.get("/keys", summary="List tenants' keys")
def list_keys(tenant_id: str | None = None, limit: Limit = 100, cursor: Cursor = None) -> Page[ApiKey]:
    return sorted_page(routes.client.keys.list(tenant_id=tenant_id), lambda key: key.id, limit, cursor)


@routes.post("/keys", summary="Make a key for a tenant, and show it this once", status_code=201)
def add_key(body: KeyRequest) -> NewApiKey:
    return routes.client.keys.add(body.tenant_id, read_only=body.read_only)


@routes.delete("/keys/<id>", summary="Revoke a key")
def revoke_key(id: str) -> ApiKey:
    return routes.client.keys.revoke(id)
