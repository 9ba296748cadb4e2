"""`client.discovery`: finding the feeds of a site."""

import math
import re
from collections.abc import Mapping

from feedweir import urls
from feedweir.client import feed_add, feed_check
from feedweir.client.base import Api
from feedweir.discovery import stored_searches
from feedweir.discovery.results import DiscoveryResult, ListOffer
from feedweir.errors import NotFound
from feedweir.feeds.feed_input import FeedEdits, checked_new_feed, create_profile
from feedweir.feeds.logins import Login
from feedweir.feeds.search import Catalogue
from feedweir.model.values import replace
from feedweir.settings import FEED
from feedweir.store import secrets
from feedweir.wiring.backend import Backend

_PUBLIC_RSSHUB = "rsshub.app"


class DiscoveryApi(Api):
    """Searches for a site's feeds. Nothing here subscribes to one."""

    def __init__(self, backend: Backend) -> None:
        super().__init__(backend)
        self._catalogue = Catalogue()

    def discover(
        self, url: str, *, login: Login | None = None, within: float | None = None, tenant_id: str | None = None
    ) -> DiscoveryResult:
        """Find the feeds of a home page, a post, a feed or a bare domain. If there are none, `error` says why.

        A search that takes over `within` seconds is returned with `finished` false. The workers continue it, and `get`
        shows their progress. With `tenant_id`, the search is that tenant's.
        """
        from feedweir.discovery import search_job

        ctx = self._backend.context()
        new_feed = checked_new_feed(ctx, FeedEdits(url=url, login=login), tenant_id, {})
        pending, searched = feed_add.search(ctx, url, new_feed, within, self._catalogue, subscribe=False)
        if not searched.finished:
            return search_job.continue_in_background(ctx, pending, searched.report())
        secrets.discard_unused(ctx.secrets, pending.profile, None)
        return search_job.store_finished(ctx, pending, searched.report())

    def find_articles(
        self, url: str, *, login: Login | None = None, within: float | None = None, tenant_id: str | None = None
    ) -> ListOffer:
        """Show which articles `scraper="auto"` would find on a page. Nothing is stored.

        It raises `PublisherError` if the page cannot be read within `within` seconds.
        """
        ctx = self._backend.context()
        profile = create_profile(ctx, checked_new_feed(ctx, FeedEdits(url=url, login=login), tenant_id, {}))
        with feed_check.trying_address(ctx, profile):
            offer = feed_check.find_articles(ctx, profile, ctx.clock.time() + (within or math.inf))
        secrets.discard_unused(ctx.secrets, profile, None)
        return offer

    def cancel(self, search_id: str, *, tenant_id: str | None = None) -> DiscoveryResult:
        """End a search that the workers are to finish, so that they subscribe to nothing. A finished one stays."""
        from feedweir.discovery import search_job

        ctx, found = self._backend.context(), self.get(search_id, tenant_id=tenant_id)
        stored = stored_searches.read(ctx.table, search_id)
        if not (stored and stored.errand):
            return stored.found if stored else found
        return search_job.store_finished(ctx, stored.errand, replace(found, finished=True, error="it was cancelled"))

    def will_ask_public_rsshub(
        self, url: str, *, login: Login | None = None, settings: Mapping[str, object] | None = None
    ) -> bool:
        """Return whether adding `url` would reveal it to the public RSSHub, a third party. No request is made."""
        from feedweir.discovery import platforms

        ctx = self._backend.context()
        new_feed = checked_new_feed(ctx, FeedEdits(url=url, login=login, settings=settings or {}), None, {})
        chosen = ctx.settings.given(new_feed.settings)
        if new_feed.login or chosen.source != FEED or not chosen.autodiscover:
            return False
        leads = platforms.match_platform(new_feed.url, platforms.RULES, chosen.rsshub_url).leads
        return any(self.is_on_public_rsshub(lead.url) for lead in leads)

    def is_on_public_rsshub(self, url: str) -> bool:
        """Return whether the public RSSHub, a third party, serves this address."""
        return urls.hostname(url) == _PUBLIC_RSSHUB

    def get(self, search_id: str, *, tenant_id: str | None = None) -> DiscoveryResult:
        """Return the latest result of an earlier search. With `tenant_id`, it must be one of that tenant's."""
        is_id = re.fullmatch("[0-9a-f]{32}", search_id)
        site = stored_searches.read(self._backend.context().table, search_id) if is_id else None
        if site and tenant_id in (None, site.tenant_id):
            return site.found
        raise NotFound(f"no search has the id {search_id[:40]!r}")
