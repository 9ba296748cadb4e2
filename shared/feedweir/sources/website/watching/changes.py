"""Turns each version of a watched page into its entry, an edit with a diff, or nothing.

The entry is written first and the version after it. Every step is safe to repeat, since the entry names its payload.
"""

from functools import cached_property

import msgspec

from feedweir.entries import writer
from feedweir.entries.pages import ingest_page
from feedweir.entries.removals import page_uid
from feedweir.errors import ParseError
from feedweir.model.diffs import Diff
from feedweir.model.documents import Item
from feedweir.model.entries import Payload
from feedweir.model.scrapers import Selectors
from feedweir.model.values import replace
from feedweir.parsing.articles.extract import extract
from feedweir.parsing.charsets import page_content_type
from feedweir.parsing.html.sanitiser import redact_author_emails, sanitise_item
from feedweir.ports import Context
from feedweir.sources.website.watching import versions
from feedweir.sources.website.watching.compare import compare
from feedweir.sources.website.watching.page import Content, read_content, read_item
from feedweir.sources.website.watching.versions import Version
from feedweir.store import entries, payloads
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed
from feedweir.store.seen import last_page_hash


class PageReading:
    """One payload of a watched page. Making one raises ParseError if the payload cannot be read."""

    def __init__(self, ctx: Context, feed: StoredFeed, selectors: Selectors, payload: Payload) -> None:
        self._ctx, self._feed, self._selectors, self._url = ctx, feed, selectors, payload.fetch.url
        self._uid = page_uid(ctx, feed.id, feed.profile.url)
        self._version = Version.of(self._uid, payload)
        self._content = self._read(self._version, selectors)
        self.extracted = read_item(
            payload.body,
            self._content,
            url=self._url,
            content_type=self._content_type(self._version),
            selectors=selectors,
            now=ctx.clock.now(),
        )

    def ingest(
        self, *, initial: bool, is_replay: bool = False, is_reread: bool = False, is_unchanged: bool = False
    ) -> list[StoredEntry]:
        """Put or edit the entry, and return it if it is new.

        `is_reread` says that the selectors were edited, and `is_unchanged` that the last poll got the same bytes.
        """
        ctx, feed, version = self._ctx, self._feed, self._version
        added = ingest_page(ctx, feed, version.fetch_id, feed.profile.url, self._item, initial=initial, adds_only=True)
        if added:
            versions.write(ctx.blobs, feed.id, version)
            return added
        stored = versions.read(ctx.blobs, feed.id, self._uid)
        entry = next(iter(entries.read(ctx, [self._uid])), None)
        last = versions.latest(ctx.blobs, stored, entry)
        if not self._follows(last, is_replay=is_replay):
            return []
        diff = None
        if not is_unchanged:
            diff = self._diff_from(last) if last else self._unknown_change(entry)
        if entry and diff:
            self._announce(entry, diff, stored)
        elif entry and is_reread:
            writer.revise(ctx, feed, self._uid, version.fetch_id, self._item)
        elif diff and last_page_hash(ctx.table, feed.id, self._uid):  # Without that, a filter has kept the page out.
            poll = max(feed.state.successes, 1)
            pruned = writer.build(feed, self._uid, self._item, version.fetch_id, poll=poll, initial=initial)
            entries.restore(ctx, replace(pruned, diff=diff))
        versions.write(ctx.blobs, feed.id, version)
        return []

    def _follows(self, last: Version | None, *, is_replay: bool) -> bool:
        """Whether this version is the later one. In doubt, a page that was just fetched is, and a stored one is not."""
        if last is None:
            return not is_replay
        theirs, ours = payloads.order_of(last.fetch_id), payloads.order_of(self._version.fetch_id)
        return ours > theirs or (ours == theirs and not is_replay)

    def _announce(self, entry: StoredEntry, diff: Diff, stored: Version | None) -> None:
        def against(current: StoredEntry) -> Diff | None:
            if current.raw_refs == entry.raw_refs:
                return diff
            last = versions.latest(self._ctx.blobs, stored, current)  # Another poll has edited the entry meanwhile.
            return self._diff_from(last) if last else diff

        # The page's own date must not make a change that goes back look like a stale mirror's.
        updated = self._item.updated and max(self._item.updated, entry.article.updated or self._item.updated)
        item = replace(self._item, updated=updated)
        writer.revise(self._ctx, self._feed, self._uid, self._version.fetch_id, item, compare=against)

    def _diff_from(self, last: Version) -> Diff | None:
        if last.body == self._version.body:
            return None
        try:
            old, new = self._read(last, self._selectors), self._content
        except ParseError:
            return Diff(truncated=True)
        if old.is_selected != new.is_selected:  # A redesign broke the selector, and a part is not like a whole.
            whole = msgspec.structs.replace(self._selectors, content=None)
            old, new = self._read(last, whole), self._read(self._version, whole)
        return compare(old.lines, new.lines)

    def _unknown_change(self, entry: StoredEntry | None) -> Diff | None:
        """Return an empty diff if the stored article's hash shows a change, when no version is left to compare."""
        ctx, content_type = self._ctx, self._content_type(self._version)
        known = entry.content_hash if entry else last_page_hash(ctx.table, self._feed.id, self._uid)
        found = extract(
            self._version.body, url=self._url, content_type=content_type, selectors=self._selectors, now=ctx.clock.now()
        )
        hashes = {entries.content_hash(sanitise_item(item)) for item in (found.item, self._item)}
        return None if known in hashes else Diff(truncated=True)

    @cached_property
    def _item(self) -> Item:
        item = self.extracted.item
        return redact_author_emails(item) if self._ctx.settings.redact_emails else item

    def _read(self, version: Version, selectors: Selectors) -> Content:
        return read_content(version.body, self._content_type(version), selectors)

    def _content_type(self, version: Version) -> str | None:
        return page_content_type(version.content_type, self._ctx.settings.encoding)
