"""Routes about watches. A watch's path has its id, or its name together with the parameter `tenant_id`."""

from urllib.parse import unquote

from pydantic import Field

from feedweir.client.paging import sorted_page
from feedweir.client.results import Page
from feedweir.rest.bodies import Body
from feedweir.rest.routing import Cursor, Limit, Routes
from feedweir.watches.values import Watch, WatchPreview

routes = Routes()


class WatchChanges(Body):
    query: str
    preview: bool = Field(True, description="Reply with what the query would have matched lately.")


class NewWatch(WatchChanges):
    name: str
    tenant_id: str | None = None


class WatchTrial(Body):
    query: str
    tenant_id: str | None = None


@routes.get("/watches", summary="List watches")
def list_watches(tenant_id: str | None = None, limit: Limit = 100, cursor: Cursor = None) -> Page[Watch]:
    return sorted_page(routes.client.watches.list(tenant_id=tenant_id), lambda watch: watch.id, limit, cursor)


@routes.post("/watches", summary="Add a watch, and preview what it would have matched", status_code=201)
def add_watch(body: NewWatch) -> Watch:
    return routes.client.watches.add(**body.model_dump())


@routes.post("/watches/preview", summary="Try a query on the newest entries, and store nothing")
def preview_watch(body: WatchTrial) -> WatchPreview:
    return routes.client.watches.preview(**body.model_dump())


@routes.get("/watches/<id>", summary="Get a watch")
def get_watch(id: str, tenant_id: str | None = None) -> Watch:
    return routes.client.watches.get(unquote(id), tenant_id=tenant_id)


@routes.patch("/watches/<id>", summary="Give a watch another query")
def edit_watch(id: str, body: WatchChanges, tenant_id: str | None = None) -> Watch:
    return routes.client.watches.edit(unquote(id), tenant_id=tenant_id, **body.model_dump())


@routes.delete("/watches/<id>", summary="Remove a watch that no webhook or outlet uses")
def remove_watch(id: str, tenant_id: str | None = None) -> Watch:
    return routes.client.watches.remove(unquote(id), tenant_id=tenant_id)
