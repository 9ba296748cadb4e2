"""Gives each feed what it wanted of a stored page: a new entry, or an entry's full text. It is safe to repeat."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from lxml.html import HtmlElement

from feedweir.entries import removals
from feedweir.entries.pages import distinctive_text, has_had_page, ingest_page
from feedweir.errors import ParseError
from feedweir.frontier import listing_rows, page_store, selector_trouble
from feedweir.frontier.filler_seam import FetchedPage, load_filler
from feedweir.frontier.model import Row, Want
from feedweir.frontier.row_entries import RowEntries
from feedweir.model.scrapers import Scraper, Selectors
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.parsing.articles.extract import Extracted, extract
from feedweir.parsing.articles.markup import decode_page, parse_html
from feedweir.parsing.charsets import page_content_type
from feedweir.ports import Context
from feedweir.store.feeds import StoredFeed
from feedweir.store.seen import page_key

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Outcome:
    """What became of the wants of one fetched page."""

    added: list[str] = field(default_factory=list)  # The new entries' uids.
    skipped: list[Want] = field(default_factory=list)  # These got no entry.
    textless: list[Want] = field(default_factory=list)  # These got an entry with no text, which a retry may bring.
    reason: str | None = None
    duplicate_of: str | None = None


def serve(
    base: Context, row: Row, page: Response, wants: Mapping[Want, StoredFeed], fetch_ids: Mapping[str, str]
) -> Outcome:
    """Meet each want from the page. `fetch_ids` has each feed's own stored copy of it, by the feed's id."""
    serving = _Serving(base, row, page)
    for want, feed in wants.items():
        serving.meet(base.for_feed(feed.profile), feed, want, fetch_ids[feed.id])
    return serving.outcome


class _Serving:
    """Meets the wants of one page, which is extracted once for all the feeds that read it in the same way."""

    def __init__(self, base: Context, row: Row, page: Response) -> None:
        self._row, self._page, self._now = row, page, base.clock.now()
        self._extracted, self._tree = cache(self._extract), cache(self._parse)
        self.outcome = Outcome()

    def meet(self, ctx: Context, feed: StoredFeed, want: Want, fetch_id: str) -> None:
        content_type = page_content_type(self._page.headers.get("content-type"), ctx.settings.encoding)
        try:
            extracted = self._extracted(content_type, (ctx.settings.scraper or Scraper()).article)
        except ParseError as problem:
            if want.entry_uid:
                load_filler(ctx).fail(ctx, want.entry_uid, self._note_skipped(want, str(problem)), fetch_id)
            else:
                self._enter_row(ctx, feed, want, str(problem))
            return
        self._note_duplicate(ctx, extracted)
        if want.entry_uid:
            self._note_selectors(ctx, feed, extracted)
            fetched = FetchedPage(self._row.url, fetch_id, self._tree(content_type), extracted.item)
            removals.page_is_back(ctx, want.entry_uid)
            load_filler(ctx).fill(ctx, want.entry_uid, fetched)
        else:
            self._enter_page(ctx, feed, want, fetch_id, extracted, content_type)

    def _enter_page(
        self, ctx: Context, feed: StoredFeed, want: Want, fetch_id: str, extracted: Extracted, content_type: str | None
    ) -> None:
        """Make the feed's entry from the page, and fill its gaps from the listing's row."""
        row, item = self._row, extracted.item
        is_titled = self._is_titled(feed, want, extracted, content_type)
        is_empty = bool(want.listing) and listing_rows.is_empty(item, is_titled=is_titled)
        if is_empty and not is_titled:
            if self._enter_row(ctx, feed, want, "it is empty, perhaps without JavaScript"):
                self.outcome.textless.append(want)
            return
        self._note_selectors(ctx, feed, extracted)
        initial = listing_rows.is_initial(want, item.published)
        if listing_rows.is_passed_over(want, item.published):
            return
        has_only_lacked_title = not item.title and want.title and not (item.published and item.published > self._now)
        if extracted.invalid and not has_only_lacked_title:
            self._skip(want, extracted.invalid)
            return
        item = listing_rows.fill_from_row(item, listing_rows.row_item(row.url, want, self._now), is_titled=is_titled)
        if is_empty:
            item = replace(item, content=None)
            self.outcome.textless.append(want)
        url = self._page.url
        if url != row.url and want.listing and has_had_page(ctx, feed, row.url):  # Its row came before the redirect.
            url, item = row.url, replace(item, canonical_link=item.canonical_link or url)
        added = ingest_page(ctx, feed, fetch_id, url, item, initial=initial, asked_for=row.url)
        self.outcome.added += [entry.uid for entry in added]

    def _is_titled(self, feed: StoredFeed, want: Want, extracted: Extracted, content_type: str | None) -> bool:
        if not want.title or want.title == extracted.item.title:
            return bool(extracted.item.title)
        headings = [each.text_content() for each in self._tree(content_type).iter("h1", "h2")]
        site_names = (extracted.site_title, feed.profile.channel.title)
        return listing_rows.has_own_title(extracted.item, want, site_names, headings)

    def _enter_row(self, ctx: Context, feed: StoredFeed, want: Want, why: str) -> bool:
        """Make the entry from the listing's row alone, or else skip the want. Returns whether there was a row."""
        rows = RowEntries(ctx, feed)
        if not (want.title and rows.enter(self._row.url, want, self._page.url)):
            self._skip(want, why)
            return False
        self.outcome.added += [entry.uid for entry in rows.added]
        self.outcome.reason = f"only its row was used: {why}"[:500]
        return True

    def _skip(self, want: Want, why: str) -> None:
        self._note_skipped(want, why)
        self.outcome.skipped.append(want)

    def _note_skipped(self, want: Want, why: str) -> str:
        log.warning("%s: skipped: %s", self._page.url, why, extra={"feed_id": want.feed_id})
        self.outcome.reason = f"skipped: {why}"[:500]
        return self.outcome.reason

    def _note_selectors(self, ctx: Context, feed: StoredFeed, extracted: Extracted) -> None:
        if ctx.settings.scraper:
            names = ", ".join(extracted.unmatched)
            trouble = f"no match for {names} in {self._page.url}"[:500] if names else None
            selector_trouble.write(ctx.table, feed.id, trouble)

    def _note_duplicate(self, ctx: Context, extracted: Extracted) -> None:
        if text := distinctive_text(extracted.item):
            first = page_store.claim_text(ctx, self._row.owner, self._page.url, text)
            is_own = page_key(first, ctx.settings) == page_key(self._page.url, ctx.settings)
            self.outcome.duplicate_of = None if is_own else first

    def _extract(self, content_type: str | None, selectors: Selectors) -> Extracted:
        page = self._page
        return extract(page.body, url=page.url, content_type=content_type, selectors=selectors, now=self._now)

    def _parse(self, content_type: str | None) -> HtmlElement:
        return parse_html(decode_page(self._page.body, content_type))
