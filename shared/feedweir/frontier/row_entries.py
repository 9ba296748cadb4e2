"""Makes entries from a listing's rows, for pages that cannot be read or are not to be fetched."""

import logging

from feedweir.entries.pages import has_had_page, ingest_page
from feedweir.errors import NotFound
from feedweir.frontier import listing_rows
from feedweir.frontier.model import Want
from feedweir.ports import Context
from feedweir.store import payloads
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed

log = logging.getLogger(__name__)


class RowEntries:
    """Makes one feed's entries from rows. `ctx` must have the feed's settings."""

    def __init__(self, ctx: Context, feed: StoredFeed) -> None:
        self._ctx, self._feed = ctx, feed
        self._copies: dict[str, str] = {}
        self.added: list[StoredEntry] = []

    def enter(self, url: str, want: Want, final_url: str | None = None) -> bool:
        """Make the row's entry unless the feed has had it. It is safe to repeat. Returns False if there is no row."""
        ctx, feed, initial = self._ctx, self._feed, listing_rows.is_initial(want, None)
        if not want.listing:
            return False
        addresses = {url, final_url or url}
        if listing_rows.is_passed_over(want, None) or any(has_had_page(ctx, feed, each) for each in addresses):
            return True
        try:
            fetch_id = self._copy_of(want.listing)
        except NotFound:  # No entry comes from bytes that are not stored.
            log.warning("%s: its listing has expired", url, extra={"feed_id": feed.id})
            return False
        item = listing_rows.row_item(url, want, ctx.clock.now())
        self.added += ingest_page(ctx, feed, fetch_id, url, item, initial=initial, adds_only=True)
        return True

    def _copy_of(self, listing: str) -> str:
        """Store the listing again as a page is stored, so that it lasts as long as the entry and a page can edit it."""
        if listing not in self._copies:
            blobs, fetch_id = self._ctx.blobs, payloads.new_archive_id(self._feed.id, self._ctx.clock.now())
            payloads.copy(blobs, payloads.get(blobs, listing), fetch_id)
            self._copies[listing] = fetch_id
        return self._copies[listing]
