"""Routes that find feeds, on a site or in the directory."""

from typing import Annotated, Any

from aws_lambda_powertools.event_handler import Response
from aws_lambda_powertools.event_handler.openapi.params import Query

from feedweir.client import Login
from feedweir.client.results import Page
from feedweir.directory.values import DirectoryFeed
from feedweir.discovery.results import DiscoveryResult, ListOffer
from feedweir.rest import routing
from feedweir.rest.bodies import Body, Credentials
from feedweir.rest.routing import Cursor, Limit, Routes

SECONDS = 5  # After this long, the workers go on with a search.

routes = Routes()


class NewSearch(Body):
    url: str
    tenant_id: str | None = None
    credentials: Credentials | None = None

    @property
    def login(self) -> Login | None:
        return self.credentials.login if self.credentials else None


@routes.post("/discover", summary="Find a site's feeds: 200, or 202 while a slow site is searched")
def discover(body: NewSearch) -> Response[DiscoveryResult]:
    return reply(routes.client.discovery.discover(body.url, login=body.login, within=SECONDS, tenant_id=body.tenant_id))


@routes.post("/discover/articles", summary="Preview the articles that the automatic scraper would find on a page")
def find_articles(body: NewSearch) -> ListOffer:
    discovery = routes.client.discovery
    return discovery.find_articles(body.url, login=body.login, within=routing.SECONDS, tenant_id=body.tenant_id)


@routes.get("/discover/<id>", summary="Get a search: 200, or 202 until it is finished")
def get_search(id: str) -> Response[DiscoveryResult]:
    return reply(routes.client.discovery.get(id))


@routes.delete("/discover/<id>", summary="Cancel a slow search, so that the workers subscribe to nothing")
def cancel_search(id: str) -> DiscoveryResult:
    return routes.client.discovery.cancel(id)


def reply(found: DiscoveryResult) -> Response[Any]:
    """Reply with a search's result: 200 if it is finished, or else 202."""
    return Response(200 if found.finished else 202, "application/json", found, {"Location": f"/discover/{found.id}"})


@routes.get("/directory", summary="Search the seeded feeds and a tenant's own, best first")
def search_directory(
    q: Annotated[str, Query(description="Any text.")] = "",
    tenant_id: str | None = None,
    limit: Limit = 20,
    cursor: Cursor = None,
) -> Page[DirectoryFeed]:
    return routes.client.directory.search(q, tenant_id=tenant_id, limit=limit, cursor=cursor)
