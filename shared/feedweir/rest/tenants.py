"""Routes about tenants' quotas and usage."""

from urllib.parse import unquote

from pydantic import Field

from feedweir.client.leaving import TenantRemoval
from feedweir.client.results import Page
from feedweir.rest.bodies import Body, Value
from feedweir.rest.routing import SECONDS, Cursor, Limit, Routes
from feedweir.tenants.values import Tenant

_WITHIN = SECONDS - 5  # The batch that is under way when time runs out must still finish.

routes = Routes()


class QuotaChanges(Body):
    """A quota that is left out stays as it is, and null removes one."""

    max_feeds: Value = None
    max_watches: Value = None
    max_webhooks: Value = None
    min_interval: Value = Field(None, description="A duration such as 15m, or seconds.")


@routes.get("/tenants", summary="List tenants, with their quotas and usage")
def list_tenants(limit: Limit = 100, cursor: Cursor = None) -> Page[Tenant]:
    return routes.client.tenants.page(limit=limit, cursor=cursor, within=_WITHIN)


@routes.get("/tenants/<id>", summary="Get a tenant's quotas and usage")
def get_tenant(id: str) -> Tenant:
    return routes.client.tenants.get(unquote(id), within=_WITHIN)


@routes.patch("/tenants/<id>", summary="Change a tenant's quotas")
def set_tenant(id: str, body: QuotaChanges) -> Tenant:
    return routes.client.tenants.set(unquote(id), within=_WITHIN, **body.model_dump(exclude_unset=True))


@routes.delete("/tenants/<id>", summary="Erase a tenant and all its data")
def remove_tenant(id: str) -> TenantRemoval:
    return routes.client.tenants.remove(unquote(id), within=_WITHIN)


@routes.get("/tenant", summary="Get the quotas and usage of the tenant whose key is used")
def get_own_tenant() -> Tenant:
    return routes.client.tenants.own(within=_WITHIN)
