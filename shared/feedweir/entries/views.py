"""Building the `Entry` that users get from the records that are stored for it."""

from collections.abc import Iterator, Sequence
from dataclasses import fields

from feedweir.model.entries import Article, Entry, RawRef
from feedweir.model.feeds import State
from feedweir.parsing.html.text import html_to_text
from feedweir.ports import Context
from feedweir.store import enclosures, entries, feeds, last_seen, readiness
from feedweir.store.entries import StoredEntry
from feedweir.store.last_seen import Absence
from feedweir.store.readiness import Readiness

_ARTICLE = [each.name for each in fields(Article) if each.name not in ("enclosures", "language")]


def read(ctx: Context, uids: Sequence[str]) -> Iterator[Entry]:
    """Yield the entries that exist, in the order of `uids`."""
    found = ctx.table.get([key_of(uid) for uid in uids for key_of in (entries.key_of, readiness.key_of)])
    stored = [(record, ready) for record, ready in zip(found[::2], found[1::2], strict=True) if record]
    feed_ids = {record.data["feed_id"] for record, _ in stored}
    states = {feed.id: feed.state for feed in feeds.read_many(ctx.table, feed_ids)}
    absences = last_seen.read(ctx.table, [record for record, _ in stored])
    for (record, ready), absence in zip(stored, absences, strict=True):
        entry = entries.from_record(ctx.blobs, record)
        yield entry_view(entry, absence, states.get(entry.feed_id), ctx.blobs.storage, readiness.from_record(ready))


def entry_view(
    entry: StoredEntry, absence: Absence | None, feed: State | None, storage: str = "", ready: Readiness | None = None
) -> Entry:
    """Build the user's view of an entry. `storage` is where its media copies are; a new entry has none yet."""
    article, page = entry.article, entry.page
    last_seen_at, seen_count = last_seen.seen_stats(entry, absence, feed)
    return Entry(
        **{name: getattr(article, name) for name in _ARTICLE},
        enclosures=enclosures.enclosures_of(entry, storage),
        entry_uid=entry.uid,
        feed_id=entry.feed_id,
        tenant_id=entry.tenant_id,
        text=html_to_text(article.content) or html_to_text(article.summary),  # Storing it would double an entry's cost.
        initial=entry.initial,
        full_text=entry.full_text,
        full_text_error=page.error if page else None,
        first_seen=entry.first_seen,
        last_seen=last_seen_at,
        seen_count=seen_count,
        raw_refs=(*entry.raw_refs, RawRef(page.fetch_id)) if page and page.fetch_id else entry.raw_refs,
        content_hash=entry.content_hash,
        duplicate_of=entry.duplicate_of,
        language=article.language or (ready.language if ready else None),
        story_id=ready.story_id if ready else None,
        removed_at=entry.removal.at if entry.removal else None,
    )
