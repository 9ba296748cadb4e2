"""Routes about webhooks."""

from feedweir.client.paging import page_of, sorted_page
from feedweir.client.results import Page
from feedweir.delivery.webhooks.values import SetAside, Webhook, WebhookFormat, WebhookTestResult
from feedweir.errors import NotFound
from feedweir.rest.bodies import NewWebhook, WebhookChanges
from feedweir.rest.routing import Cursor, Limit, Routes, blame_field

routes = Routes()

_RETRY_SECONDS = 10  # With one more request of 15 s, this is within the 29 s that an HTTP API waits.


@routes.get("/webhooks", summary="List webhooks, with their backlogs and last errors")
def list_webhooks(limit: Limit = 100, cursor: Cursor = None) -> Page[Webhook]:
    return sorted_page(routes.client.webhooks.list(), lambda webhook: webhook.id, limit, cursor)


@routes.post("/webhooks", summary="Add a webhook; only this reply has its secret", status_code=201)
def add_webhook(body: NewWebhook) -> Webhook:
    with blame_field("feeds", NotFound):
        return routes.client.webhooks.add(**body.model_dump())


@routes.get("/webhook-formats", summary="List the formats that a webhook can have")
def list_webhook_formats(limit: Limit = 100, cursor: Cursor = None) -> Page[WebhookFormat]:
    return sorted_page(routes.client.webhooks.formats(), lambda form: form.name, limit, cursor)


@routes.get("/webhooks/<id>", summary="Get a webhook")
def get_webhook(id: str) -> Webhook:
    return routes.client.webhooks.get(id)


@routes.patch("/webhooks/<id>", summary="Change a webhook, which keeps its secret and its backlog")
def edit_webhook(id: str, body: WebhookChanges) -> Webhook:
    webhook_id = routes.client.webhooks.get(id).id  # An unknown webhook is a 404, and an unknown feed is not.
    with blame_field("feeds", NotFound):
        return routes.client.webhooks.edit(webhook_id, **body.changes)


@routes.delete("/webhooks/<id>", summary="Remove a webhook")
def remove_webhook(id: str) -> Webhook:
    return routes.client.webhooks.remove(id)


@routes.post("/webhooks/<id>/test", summary="Send a webhook one test event")
def try_webhook(id: str) -> WebhookTestResult:
    return routes.client.webhooks.test(id)


@routes.get("/webhooks/<id>/set-aside", summary="List the events that a webhook's receiver refused")
def list_set_aside(id: str, limit: Limit = 100, cursor: Cursor = None) -> Page[SetAside]:
    return page_of(((str(each.event.cursor), each) for each in routes.client.webhooks.set_aside(id, cursor)), limit)


@routes.post("/webhooks/<id>/retry", summary="Send a webhook the events that were set aside, and its backlog, now")
def retry_webhook(id: str) -> Webhook:
    return routes.client.webhooks.retry(id, seconds=_RETRY_SECONDS)


@routes.post("/webhooks/<id>/skip", summary="Give up a webhook's next event, its backlog, or the events set aside")
def skip_events(id: str, backlog: bool = False, set_aside: bool = False, event: str | None = None) -> Webhook:
    return routes.client.webhooks.skip(id, backlog=backlog, set_aside=set_aside, event=event)


@routes.post("/webhooks/<id>/pause", summary="Pause a webhook at its place")
def pause_webhook(id: str) -> Webhook:
    return routes.client.webhooks.pause(id)


@routes.post("/webhooks/<id>/resume", summary="Resume a webhook from its place")
def resume_webhook(id: str) -> Webhook:
    return routes.client.webhooks.resume(id)
