"""Routes about blocked domains and settings."""

from urllib.parse import unquote

from feedweir.client.paging import sorted_page
from feedweir.client.results import Page, Setting
from feedweir.model.hosts import Block
from feedweir.rest.bodies import NewBlock, NewValue
from feedweir.rest.routing import Cursor, Limit, Routes

routes = Routes()


@routes.get("/blocked-domains", summary="List blocked domains")
def list_blocks(limit: Limit = 100, cursor: Cursor = None) -> Page[Block]:
    return sorted_page(routes.client.blocks.list(), lambda block: block.domain, limit, cursor)


@routes.post("/blocked-domains", summary="Block a domain and its subdomains", status_code=201)
def add_block(body: NewBlock) -> Block:
    return routes.client.blocks.add(body.domain, reason=body.reason)


@routes.delete("/blocked-domains/<domain>", summary="Lift a block")
def remove_block(domain: str) -> Block:
    return routes.client.blocks.remove(unquote(domain))


@routes.get("/settings", summary="List settings, and where each value came from")
def list_settings(limit: Limit = 100, cursor: Cursor = None) -> Page[Setting]:
    return sorted_page(routes.client.config.list(), lambda setting: setting.name, limit, cursor)


@routes.put("/settings/<name>", summary="Store a setting")
def set_setting(name: str, body: NewValue) -> Setting:
    return routes.client.config.set(name, body.value)


@routes.delete("/settings/<name>", summary="Take a stored setting away")
def unset_setting(name: str) -> Setting:
    return routes.client.config.unset(name)
