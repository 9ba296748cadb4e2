"""Running a feed's stored payloads through today's parser, to mend entries and add any that were missed.

The feed's history is replayed on a fresh seen-set, since the real one forgets. An item that the replay would announce
is added only if neither a stored entry nor the real seen-set knows it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from feedweir.entries import documents, ingest
from feedweir.entries.writer import revise
from feedweir.identity.matching import MatchOptions
from feedweir.identity.reconcile import reconcile
from feedweir.identity.seen import Action, SeenSet
from feedweir.identity.signals import Signals, signals_of
from feedweir.model.documents import Document
from feedweir.model.entries import RawRef
from feedweir.model.entry_changes import EntryChanges
from feedweir.model.values import replace
from feedweir.poll.source import ReparseResult
from feedweir.ports import Context
from feedweir.store import entries, payloads, seen
from feedweir.store.feeds import StoredFeed

Review = Callable[[str, Document, dict[int, Action]], dict[int, Action]]
"""Given a payload's id, its document and the items that seem missed, it returns those to add."""


class _Stored(NamedTuple):
    uid: str
    signals: Signals
    refs: Mapping[str, RawRef]  # These are keyed by fetch id, oldest first.
    article_page: str | None  # This is the fetch id of the page that gave its full text.


def reparse(
    ctx: Context,
    feed: StoredFeed,
    review: Review = lambda _fetch_id, _document, missed: missed,
    may_mend: Callable[[Document], bool] = lambda _: True,
) -> ReparseResult:
    """Read the feed's payloads again, to add the entries that were missed and to mend those that were misread.

    A source may limit what is added and mended, if its settings of today can misread an older payload.
    """
    tally = EntryChanges(feed.id)
    ctx = replace(ctx, entry_changes=tally)
    real, pair = seen.read(ctx, feed.id), ctx.source.match.load()
    counts = Counter(added=len(ingest.finish_pending(ctx, feed, real)))
    stored = list(_stored_entries(ctx, feed))
    read_from: defaultdict[str, list[_Stored]] = defaultdict(list)
    for entry in stored:
        for fetch_id in entry.refs:
            read_from[fetch_id].append(entry)

    article_pages = {entry.article_page for entry in stored}
    history, read_at = SeenSet(), None
    fetch_ids = list(payloads.ids(ctx.blobs, feed.id))
    first = next((each for each in fetch_ids if not payloads.is_archive(each)), None)
    beginning_is_gone = real.seen.synced and first is not None and payloads.order_of(first)[0] > 0
    for fetch_id in fetch_ids:
        counts["payloads"] += 1
        if fetch_id in article_pages:
            continue
        found = documents.reread(ctx, fetch_id)
        if not found:
            if not _is_web_page(ctx, fetch_id):
                counts["unreadable"] += 1
            continue
        payload, document = found
        signals = [signals_of(item, document.channel.site_url) for item in document.items]
        owners = _entries_by_position(ctx, document, signals, read_from[fetch_id], fetch_id)
        for position, entry in owners.items():
            if [*entry.refs][-1] == fetch_id and may_mend(document):
                revise(ctx, feed, entry.uid, fetch_id, document.items[position])

        if payloads.is_archive(fetch_id):  # It is not in the feed's history. The ledger knows what it gave.
            if not ingest.has_expired(ctx, fetch_id):
                counts["added"] += len(ingest.ingest(ctx, feed, payload, document).added)
            continue

        fetched_at = payloads.time_of(fetch_id)
        options = ingest.reconcile_options(ctx, feed, payload, now=fetched_at, last_updated=read_at)
        # Once a feed's beginning is pruned, its oldest whole payload lists entries that were announced and expired.
        maybe_pruned = beginning_is_gone and not (history.synced and history.widest)
        history, steps = reconcile(history, document, options)
        read_at = fetched_at
        announced = {step.position: step.action for step in steps if step.action in (Action.ADD, Action.ADD_INITIAL)}
        if announced.keys() - owners.keys() and not maybe_pruned and not ingest.has_expired(ctx, fetch_id):
            match_options = MatchOptions(identity=options.trusted, whole=False)
            known = owners.keys() | pair(signals, [entry.signals for entry in stored], match_options).keys()
            missed = review(fetch_id, document, {at: action for at, action in announced.items() if at not in known})
            if len(missed) > _count_rewritten(read_from[fetch_id], owners, fetch_id):
                done = ingest.ingest(ctx, feed, payload, document, replay=True, chosen=missed)
                counts["added"] += len(done.added)
    return ReparseResult(feed_id=feed.id, mended=len(tally.updated), **counts)


def _is_web_page(ctx: Context, fetch_id: str) -> bool:
    """Whether the frontier stored the payload, as an article or an older copy of one. It shares the archives' ids."""
    fetch = payloads.read_metadata(ctx.blobs, fetch_id) if payloads.is_archive(fetch_id) else None
    return fetch is not None and "html" in (fetch.content_type or "text/html").lower()


def _count_rewritten(candidates: Sequence[_Stored], owners: Mapping[int, _Stored], fetch_id: str) -> int:
    """Count the entries that began in this payload, have no offset in it, and were edited beyond recognition."""
    placed = {entry.uid for entry in owners.values()}
    edited = (entry for entry in candidates if entry.uid not in placed and len(entry.refs) > 1)
    return sum(next(iter(entry.refs)) == fetch_id and entry.refs[fetch_id].offset is None for entry in edited)


def _stored_entries(ctx: Context, feed: StoredFeed) -> Iterator[_Stored]:
    for uid in entries.uids(ctx.table, feed.id):
        for entry in entries.read(ctx, [uid]):
            signals = signals_of(entry.article, feed.profile.channel.site_url)
            page = entry.page.fetch_id if entry.page else None
            yield _Stored(uid, signals, {ref.fetch_id: ref for ref in entry.raw_refs}, page)


def _entries_by_position(
    ctx: Context, document: Document, signals: Sequence[Signals], candidates: Sequence[_Stored], fetch_id: str
) -> dict[int, _Stored]:
    """Map item positions to the entries read from them. A byte offset finds even one that was wholly misread."""
    at_offset = {entry.refs[fetch_id].offset: entry for entry in candidates}
    at_offset.pop(None, None)
    owners = {
        position: at_offset[item.offset] for position, item in enumerate(document.items) if item.offset in at_offset
    }
    placed = {entry.uid for entry in owners.values()}
    rest = [entry for entry in candidates if entry.uid not in placed]
    pairs = ctx.source.match.load()(signals, [entry.signals for entry in rest], MatchOptions()) if rest else {}
    return {position: rest[index] for position, index in pairs.items()} | owners
