"""Reparsing an API's stored pages, of which today's scraper may read only those since a redesign."""

from feedweir.identity.seen import DEPARTED_KEPT, Action
from feedweir.model.documents import Document
from feedweir.model.scrapers import Scraper
from feedweir.model.values import replace
from feedweir.poll import reparse as history
from feedweir.poll.source import ReparseResult
from feedweir.ports import Context
from feedweir.sources.json import shape
from feedweir.sources.json.fields import FIELDS
from feedweir.store import payloads, seen
from feedweir.store.feeds import StoredFeed


def reparse(ctx: Context, feed: StoredFeed) -> ReparseResult:
    """Reparse the stored pages, and add the items that were news while the scraper could not read them."""
    paths, real = (ctx.settings.scraper or Scraper()).json, seen.read(ctx, feed.id).seen
    # Once the seen-set has forgotten what the first sync left out, only a date shows that an item was missed.
    remembers_all = len(real.departed) < DEPARTED_KEPT

    def review(fetch_id: str, document: Document, missed: dict[int, Action]) -> dict[int, Action]:
        def is_news(position: int) -> bool:
            if date := document.items[position].dated(payloads.time_of(fetch_id)):
                return date > feed.profile.added_at
            return remembers_all and payloads.order_of(fetch_id)[0] > (real.first_revision or 0)

        if not ((real.rows or real.synced) and shape.has_fields(document, paths, shape.NAMING)):
            return {}
        return dict.fromkeys(filter(is_news, missed), Action.ADD)

    # The first page that can be read need not be the first sync's, so that limit does not apply to it.
    ctx = replace(ctx, settings=replace(ctx.settings, first_sync_limit=None))
    # A page from before a redesign may lack today's keys, and must not blank its entries.
    return history.reparse(ctx, feed, review, lambda document: shape.has_fields(document, paths, FIELDS))
