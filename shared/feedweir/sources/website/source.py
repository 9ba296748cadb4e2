"""The source for a website with no feed, which a scraper reads."""

from collections.abc import Iterable

from feedweir.errors import PublisherError
from feedweir.fetching.policy import RequestPolicy
from feedweir.fetching.responses import permanent_target
from feedweir.model.entries import Payload
from feedweir.model.feeds import Profile
from feedweir.model.scrapers import Scraper
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.sources.address_source import AddressSource
from feedweir.sources.scan import Scan, Sync
from feedweir.store import feeds
from feedweir.store.feeds import StoredFeed


class WebsiteSource(AddressSource):
    """Follows a website. Each method imports its own needs, since the API checks addresses and cannot extract."""

    def check(self, ctx: Context, profile: Profile, policy: RequestPolicy) -> Profile:
        from feedweir.sources.website.trial import Trial

        response = Trial(ctx, profile, policy).check(ctx.settings.scraper or Scraper())
        target = permanent_target(profile.url, response)
        # A page that is followed already where it has moved to must not get a second feed.
        if target and not profile.credentials and feeds.find_by_address(ctx.table, target, profile.tenant_id):
            return replace(profile, url=target)
        return profile

    def scan(self, ctx: Context, feed: StoredFeed, policy: RequestPolicy, sync: Sync) -> Scan:
        from feedweir.sources.website import direct, walk
        from feedweir.sources.website.client import WebsiteClient

        scraper, client = ctx.settings.scraper or Scraper(), WebsiteClient(ctx, feed, policy)
        try:
            if scraper.mode == "direct":
                return direct.scan(ctx, feed, scraper.article, client, sync)
            return walk.Walk(ctx, feed, scraper, client, sync).scan()
        except PublisherError as problem:
            return Scan(response=client.response, error=problem)

    def scan_stored(self, ctx: Context, feed: StoredFeed, stored: Iterable[Payload], sync: Sync) -> Scan:
        from feedweir.sources.website import direct, walk

        scraper = ctx.settings.scraper or Scraper()
        whole = (each for each in stored if 200 <= each.fetch.http_status < 300 and not each.fetch.truncated)
        if scraper.mode == "direct":
            return direct.scan_stored(ctx, feed, scraper.article, whole, sync)
        return walk.scan_stored(ctx, feed, scraper, whole, sync)


SOURCE = WebsiteSource()
