"""Routes about the frontier."""

from typing import Literal

from pydantic import Field

from feedweir.client.frontier import MAX_ADDED
from feedweir.client.results import Page
from feedweir.errors import NotFound
from feedweir.frontier.model import FrontierCounts, FrontierPage, RetryResult
from feedweir.rest.bodies import Body
from feedweir.rest.routing import Cursor, Limit, Routes, blame_field, rename_field

routes = Routes()


class NewPages(Body):
    urls: list[str] = Field(min_length=1, max_length=MAX_ADDED)
    feed: str = Field(description="The id or address of the feed that gets their entries.")


class PagesToRetry(Body):
    """The pages to retry. With no filter, it is every failed, dead and skipped page."""

    status: Literal["failed", "dead"] | None = None
    host: str | None = None
    feed: str | None = None
    ids: list[str] | None = Field(None, description="Only the pages with these ids.")
    cursor: str | None = Field(None, description="The next_cursor of the reply before.")


class PagesToDismiss(Body):
    """The pages to dismiss. With no filter, it is every page that became no entry."""

    host: str | None = None
    feed: str | None = None
    ids: list[str] | None = Field(None, description="Only the pages with these ids.")


@routes.get("/frontier", summary="List pages, by status and host")
def list_pages(
    status: Literal["pending", "fetching", "fetched", "failed", "dead"] | None = None,
    host: str | None = None,
    feed: str | None = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[FrontierPage]:
    with blame_field("feed", NotFound):
        return routes.client.frontier.page(status=status, host=host, feed=feed, limit=limit, cursor=cursor)


@routes.post("/frontier", summary="Have pages fetched, each as an entry of a feed", status_code=202)
def add_pages(body: NewPages) -> Page[FrontierPage]:
    with rename_field("url", "urls"), blame_field("feed", NotFound):
        return Page(routes.client.frontier.add(*body.urls, feed=body.feed), None)


@routes.get("/frontier/counts", summary="Count pages by status and host")
def count_pages(host: str | None = None) -> FrontierCounts:
    return routes.client.frontier.counts(host=host)


@routes.post("/frontier/retry", summary="Make failed, dead and skipped pages pending again, up to 200 a call")
def retry_pages(body: PagesToRetry) -> RetryResult:
    with blame_field("feed", NotFound):
        return routes.client.frontier.retry_some(**body.model_dump())


@routes.post("/frontier/dismiss", summary="Stop the status reporting pages that became no entry")
def dismiss_pages(body: PagesToDismiss) -> Page[FrontierPage]:
    with blame_field("feed", NotFound):
        return Page(routes.client.frontier.dismiss(**body.model_dump()), None)
