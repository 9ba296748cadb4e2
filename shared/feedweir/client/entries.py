"""`client.entries`: reading entries, their payloads and their media."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import TypeVar

from feedweir import wiring
from feedweir.client import paging
from feedweir.client.base import Api
from feedweir.client.feed_filter import FeedFilter
from feedweir.client.results import Page
from feedweir.delivery import export
from feedweir.entries import views
from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds import identifiers
from feedweir.model.entries import Copy, Entry, Payload, RawFetch
from feedweir.model.values import replace
from feedweir.parsing import charsets
from feedweir.ports import Table
from feedweir.store import entries, entry_listings, feeds, labels, last_good, payloads
from feedweir.store.token_masks import Masks

E = TypeVar("E", bound=Entry)

_BATCH = 50
_MAX_CHARACTERS = 200_000  # Even with JSON's escapes, this many fit in a Lambda function's reply.
_META_BYTES = 1 << 16  # A page's <meta> may name its encoding this far in.


@dataclass(frozen=True, slots=True, kw_only=True)
class PayloadText:
    """The start of a payload's body, as text. `complete` is false if the body goes on."""

    text: str
    complete: bool
    warning: str | None  # It is set if the encoding had to be guessed.


class EntriesApi(Api):
    """The stored entries. Where a method takes `markdown=True`, it fills in each entry's `markdown` field."""

    def list(
        self,
        *,
        feed: str | None = None,
        since: datetime | None = None,
        tenant_id: str | None = None,
        limit: int | None = None,
        markdown: bool = False,
    ) -> Iterator[Entry]:
        """Yield entries, newest first. The order and `since` use `first_seen`, as publishers' dates are unreliable."""
        _check_range(since, limit)
        ctx = self._backend.context()
        uids = map(entries.uid_at, _sort_keys(ctx.table, feed, tenant_id, since=since))
        batches = iter(lambda: tuple(islice(uids, min(limit or _BATCH, _BATCH))), ())
        found = islice((entry for batch in batches for entry in views.read(ctx, batch)), limit)
        return map(with_markdown, found) if markdown else found

    def page(
        self,
        *,
        feed: str | None = None,
        since: datetime | None = None,
        tag: str | None = None,
        tenant_id: str | None = None,
        limit: int = 100,
        cursor: str | None = None,
        markdown: bool = False,
    ) -> Page[Entry]:
        """Return one page of what `list` yields. `tag` is matched against the tags that the feeds have now."""
        _check_range(since, limit)
        is_listed_by_tag = tenant_id is not None and not feed  # Only a tenant's entries are listed feed by feed.
        feed_filter = None if tag is None or is_listed_by_tag else FeedFilter(None, tag, None, None)
        ctx = self._backend.context()
        before = paging.decode_cursor(cursor, entries.SORT_KEY_PATTERN)
        sort_keys = _sort_keys(ctx.table, feed, tenant_id, tag=tag, since=since, before=before)

        def found() -> Iterator[tuple[str, Entry | None]]:
            size = _BATCH if feed_filter else min(limit + 1, _BATCH)
            while batch := {entries.uid_at(sort_key): sort_key for sort_key in islice(sort_keys, size)}:
                read = {entry.entry_uid: entry for entry in views.read(ctx, tuple(batch))}
                feed_ids = {entry.feed_id for entry in read.values()}
                if feed_filter:
                    feed_ids = {each.id for each in feeds.read_many(ctx.table, feed_ids) if feed_filter.matches(each)}
                for uid, sort_key in batch.items():
                    after, entry = paging.encode_cursor(sort_key), read.get(uid)
                    if entry and entry.feed_id in feed_ids:
                        yield after, with_markdown(entry) if markdown else entry
                    else:
                        yield after, None
                if len(read) < len(batch):  # The listing has come to pruned entries, and there may be many.
                    size = _BATCH

        return paging.page_of(found(), limit)

    def get(self, entry_uid: str, *, markdown: bool = False) -> Entry:
        """Return one entry, or raise `NotFound`."""
        uids = [entry_uid] if re.fullmatch(r"[\w-]{1,64}", entry_uid) else []
        if entry := next(views.read(self._backend.context(), uids), None):
            return with_markdown(entry) if markdown else entry
        raise NotFound(f'no entry {entry_uid!r}; "feedweir entries" lists them')

    def masked(self, found: Iterable[E], *, markdown: bool = False) -> tuple[E, ...]:
        """Return the entries with their feeds' tokens masked, for showing to someone other than the feeds' owner."""
        masks = Masks(self._backend.base.table)
        # Markdown is made afresh, since its escapes could hide a token from the mask.
        hidden = (masks.entry(replace(entry, markdown=None)) for entry in found)
        return tuple(map(with_markdown, hidden) if markdown else hidden)

    def export(
        self,
        folder: str | os.PathLike[str],
        *,
        feed: str | None = None,
        since: datetime | None = None,
        tenant_id: str | None = None,
        raw: bool = False,
        markdown: bool = False,
    ) -> int:
        """Add entries to NDJSON files in `folder`, split by date, and return how many. `raw` adds their payloads."""
        source = self._backend.base.blobs
        found = self.list(feed=feed, since=since, tenant_id=tenant_id, markdown=markdown)
        return export.write_ndjson(found, source, wiring.open_blob_folder(folder), "", raw=raw)

    def raw(self, fetch_id: str) -> Payload:
        """Return a payload: a response as the publisher served it. An entry's `raw_refs` have the ids."""
        payload = payloads.get(self._backend.context().blobs, fetch_id)
        return replace(payload, fetch=payloads.mask_metadata(payload.fetch))

    def raw_text(self, fetch_id: str) -> PayloadText:
        """Return a payload's first 200,000 characters, decoded as a poll would, with its feed's `encoding` setting."""
        ctx = self._backend.context()
        payload = payloads.get(ctx.blobs, fetch_id)
        feed = feeds.read(ctx.table, payload.fetch.feed_id)
        encoding = (ctx.for_feed(feed.profile) if feed else ctx).settings.encoding
        decoded = charsets.decode(payload.body, payload.fetch.content_type, encoding, meta_within=_META_BYTES)
        text = decoded.data.decode("utf-8-sig", "replace")
        return PayloadText(text=text[:_MAX_CHARACTERS], complete=len(text) <= _MAX_CHARACTERS, warning=decoded.warning)

    def last_good_fetch(self, feed: str) -> RawFetch:
        """Return what is known about the last payload from when the feed worked, or raise `NotFound`."""
        ctx = self._backend.context()
        stored = identifiers.find_feed(ctx.table, feed, removed_too=True)
        if found := last_good.find(ctx.blobs, stored.state, tuple(payloads.ids(ctx.blobs, stored.id))):
            return payloads.mask_metadata(found)
        raise NotFound("no payload of a successful poll is stored for this feed")

    def fetch(self, fetch_id: str) -> RawFetch:
        """Return what is known about a payload, without its body."""
        if found := payloads.read_metadata(self._backend.base.blobs, fetch_id):
            return payloads.mask_metadata(found)
        raise NotFound(f"no payload {fetch_id[:200]!r}")

    def raw_link(self, fetch_id: str) -> str | None:
        """Return an address that lets anyone download the payload for five minutes. Only a stack has one."""
        return payloads.download_url(self._backend.base.blobs, fetch_id)

    def copy(self, entry_uid: str, number: int = 1) -> Copy:
        """Describe the stored copy of an entry's enclosure, counted from 1. `NotFound` says why there is none."""
        return self._find_copy(entry_uid, number)[0]

    def media(self, entry_uid: str, number: int = 1, *, start: int = 0) -> Iterator[bytes]:
        """Yield the bytes of an enclosure's stored copy in chunks, from the offset `start`."""
        copy, key = self._find_copy(entry_uid, number)
        if not 0 <= start < (copy.content_length or 0):
            raise InvalidInput(f"the copy has {copy.content_length} bytes", "start")
        return self._backend.base.blobs.stream(key, start)

    def media_link(self, entry_uid: str, number: int = 1) -> str | None:
        """Return an address that lets anyone download an enclosure's copy for five minutes. Only a stack has one."""
        key = self._find_copy(entry_uid, number)[1]
        return self._backend.base.blobs.link(key, filename=f"{entry_uid}-{number}", encoding="identity")

    def _find_copy(self, entry_uid: str, number: int) -> tuple[Copy, str]:
        enclosures = self.get(entry_uid).enclosures
        if not 1 <= number <= len(enclosures):
            raise NotFound(f"entry {entry_uid} has no enclosure {number}; it has {len(enclosures)}")
        copy = enclosures[number - 1].copy
        if copy and copy.body_ref:
            return copy, copy.body_ref.key
        why = (copy.error or "it is still to be fetched") if copy else "its feed's media setting was off"
        raise NotFound(f"enclosure {number} of entry {entry_uid} has no copy: {why}")

    def fetches(self, feed: str, *, limit: int = 20, cursor: str | None = None) -> Page[RawFetch]:
        """Return a page of the feed's payloads, newest first. A poll that got the same bytes again stored none."""
        ctx = self._backend.context()
        ids = tuple(payloads.ids(ctx.blobs, identifiers.find_feed(ctx.table, feed, removed_too=True).id))
        if before := paging.decode_cursor(cursor, payloads.ID.pattern):
            ids = tuple(each for each in ids if payloads.key_of(each) < payloads.key_of(before))
        found = ((paging.encode_cursor(each), payloads.read_metadata(ctx.blobs, each)) for each in reversed(ids))
        return paging.page_of(((cursor, fetch and payloads.mask_metadata(fetch)) for cursor, fetch in found), limit)


def _sort_keys(
    table: Table,
    feed: str | None,
    tenant_id: str | None,
    *,
    tag: str | None = None,
    since: datetime | None,
    before: str | None = None,
) -> Iterator[str]:
    """List the entries of a feed, or else of a tenant's feeds with the tag, or else of the whole store."""
    if feed:
        found = identifiers.find_feed(table, feed, tenant_id=tenant_id, removed_too=True)
        return entries.sort_keys(table, found.id, since, before)
    if tenant_id is None:
        return entries.sort_keys(table, None, since, before)
    wanted = FeedFilter(None, tag, None, tenant_id)
    own = filter(wanted.matches, feeds.read_many(table, labels.ids_of_tenant(table, tenant_id, tag)))
    return entry_listings.merged(table, (each.id for each in own), since, before)


def _check_range(since: object, limit: int | None) -> None:
    if since is not None and not isinstance(since, datetime):
        raise InvalidInput("expected a datetime", "since")
    if limit is not None and limit < 0:
        raise InvalidInput("it cannot be negative", "limit")


def with_markdown(entry: E) -> E:
    from feedweir.parsing.html.markdown import entry_to_markdown

    return replace(entry, markdown=entry_to_markdown(entry))
