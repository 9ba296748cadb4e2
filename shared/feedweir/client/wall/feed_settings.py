"""The per-feed settings that a tenant may give. The store's values are its bounds, and any other setting is refused."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from feedweir.client.wall.rules import BoundTenant
from feedweir.errors import Forbidden
from feedweir.model.scrapers import Scraper
from feedweir.model.values import replace
from feedweir.settings import SPECS, Scope, Settings, read_setting, validate_settings
from feedweir.tenants import known_tenants

Bound = Callable[[str, Any, Settings], str | None]
"""A function from a setting's name, its value and the store's settings to what is wrong with the value, if anything."""


def _any_value(name: str, value: Any, store: Settings) -> None:
    return None


def _at_most_the_stores(name: str, value: float, store: Settings) -> str | None:
    limit = getattr(store, name)
    return f"the most that the operator allows is {limit:.0f}" if value > limit else None


def _not_turned_on(name: str, value: bool, store: Settings) -> str | None:
    return "only the operator can turn it on" if value and not getattr(store, name) else None


def _not_turned_off(name: str, value: bool, store: Settings) -> str | None:
    return "only the operator can turn it off" if getattr(store, name) and not value else None


def _not_too_often(name: str, value: float, store: Settings) -> str | None:
    limit = store.min_interval
    return f"the shortest that the operator allows is {limit:.0f}s" if value < limit else None


def _not_kept_longer(name: str, value: int, store: Settings) -> str | None:
    is_longer = (value or math.inf) > (store.retention_days or math.inf)  # 0 keeps everything.
    return f"the operator allows 1 to {store.retention_days}" if is_longer else None


def _no_larger_crawl(name: str, value: Scraper | None, store: Settings) -> str | None:
    scraper, usual = value or Scraper(), Scraper()
    sizes = {
        "list.max_pages": (scraper.list.max_pages, usual.list.max_pages),
        "json.max_pages": (scraper.json.max_pages, usual.json.max_pages),
        "spider.max_pages": (scraper.spider.max_pages, usual.spider.max_pages),
        "spider.max_depth": (scraper.spider.max_depth, usual.spider.max_depth),
    }
    return next((f"{key} can be at most {limit}" for key, (size, limit) in sizes.items() if size > limit), None)


_NAMES_BY_BOUND: Mapping[Bound, str] = {
    _any_value: "policy patience disable_after stale_after encoding first_sync_limit resync_after identity keep drop "
    "cross_feed_duplicates type trailing_slash full_text backfill",
    _not_too_often: "interval min_interval max_interval",
    _at_most_the_stores: "request_timeout poll_timeout max_body_bytes max_items max_xml_depth max_redirects "
    "backfill_pages sitemap_window priority max_media_bytes",
    _not_turned_on: "media websub autodiscover",
    _not_turned_off: "redact_emails private",
    _not_kept_longer: "retention_days",
    _no_larger_crawl: "scraper",
}
BOUNDS: Mapping[str, Bound] = {name: bound for bound, names in _NAMES_BY_BOUND.items() for name in names.split()}


def allowed_settings(tenant: BoundTenant, given: Mapping[str, object] | None) -> dict[str, object]:
    """Return the settings, or raise `Forbidden`. A value of None, which goes back to the store's, is within bounds."""
    settings = dict(given or {})
    for name in settings:
        if name in SPECS and name not in BOUNDS:
            raise Forbidden(f"{name}: only the operator can set it")
    texts = validate_settings({name: value for name, value in settings.items() if value is not None}, Scope.FEED)
    store = _bounds_for(tenant) if texts else tenant.ctx.settings
    for name, text in texts.items():
        if objection := BOUNDS[name](name, read_setting(name, text), store):
            raise Forbidden(f"{name}: {objection}")
    return settings


def _bounds_for(tenant: BoundTenant) -> Settings:
    """Return the settings that bound the tenant's. A `min_interval` quota is checked elsewhere, and lifts that one."""
    quotas, store = known_tenants.read_quotas(tenant.table, tenant.id), tenant.ctx.settings
    return replace(store, min_interval=0) if quotas and quotas.min_interval_sec else store
