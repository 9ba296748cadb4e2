"""Ingesting a feed's document: match its items against the seen-set, record the steps that follow, and take them."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from feedweir.entries.documents import read, reread
from feedweir.entries.filters import filter_of
from feedweir.entries.pending_steps import apply_steps
from feedweir.errors import NotFound, ParseError
from feedweir.identity import archive, parser_upgrade, wording
from feedweir.identity.reconcile import Arrival, ReconcileOptions, reconcile
from feedweir.identity.seen import Action, Pending, SeenSet, Step, has_turned_over
from feedweir.model.documents import Document
from feedweir.model.entries import Payload
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.store import payloads, records, seen
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed
from feedweir.store.seen import StoredSeenSet

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class IngestResult:
    """The entries that a document added, and the seen-set as it left it."""

    added: tuple[StoredEntry, ...]
    seen_version: str | None
    seen: SeenSet
    turned_over: bool = False  # Every item was new, so some may have come and gone unseen.


def ingest(
    ctx: Context,
    feed: StoredFeed,
    payload: Payload,
    document: Document,
    *,
    replay: bool = False,
    past: bool = False,
    chosen: Mapping[int, Action | None] | None = None,
) -> IngestResult:
    """Add the document's new items as entries, and apply its edits. It is safe to repeat after a crash.

    Each new item's uid is written to the seen-set before its entry is put. No hash of an item survives both churning
    and recycled ids, so only a recorded uid is the same on a retry. With `past`, a polled payload is read like an
    archive page: for the items that never became entries. `replay` and `chosen` are as in `ReconcileOptions`.
    """
    fetch_id, state = payload.fetch.fetch_id, feed.state
    if past or payloads.is_archive(fetch_id):
        return _ingest_past(ctx, feed, payload, document, polled=past)
    # While pushes keep coming, failing polls leave no gap.
    last_updated = max(filter(None, [state.succeeded, state.pushed]), default=None)
    options = replace(
        reconcile_options(ctx, feed, payload, now=ctx.clock.now(), last_updated=last_updated),
        replay=replay,
        revision=payloads.order_of(fetch_id)[0],
        chosen=chosen,
        horizon=state.horizon,
    )
    is_latest = options.arrival is Arrival.POLLED and not replay
    is_overtaken = replay and chosen is None and payloads.order_of(fetch_id)[0] < feed.job.revision
    added: list[StoredEntry] = []
    for _ in range(records.ATTEMPTS):
        stored = seen.read(ctx, feed.id)
        added += finish_pending(ctx, feed, stored)
        before = stored.seen
        if parser_upgrade.is_due(before):
            before = parser_upgrade.refresh(before, _last_polled(ctx, feed, before), options.trusted)
        after, steps = reconcile(before, document, options)
        if before.archived and _adds_entries(steps):
            archived = seen.read(ctx, feed.id, seen.LEDGER).seen.present
            after, steps = reconcile(before, document, replace(options, archived=archived))
        if after is stored.seen:
            return IngestResult(tuple(added), stored.version, after)
        if is_overtaken and _adds_entries(steps):  # A tombstone for one of them may have been passed over as unknown.
            after = replace(after, tombstones=())
        pending = Pending(fetch_id, state.successes + 1, state.succeeded, steps, before.unsaved_in)
        unsaved_in = (fetch_id if is_latest else before.unsaved_in) if after.unsettled else None
        after = replace(after, pending=pending if steps else None, unsaved_in=unsaved_in)
        if written := seen.write(ctx, feed.id, stored, after):
            added += apply_steps(ctx, feed, after, pending, document, options.text_of)
            return IngestResult(tuple(added), written.version, after, has_turned_over(before, after))
    raise records.contention_error(seen.key_of(feed.id))


def _adds_entries(steps: Sequence[Step]) -> bool:
    return any(step.action in (Action.ADD, Action.ADD_INITIAL) for step in steps)


def reconcile_options(
    ctx: Context, feed: StoredFeed, payload: Payload, *, now: datetime, last_updated: datetime | None
) -> ReconcileOptions:
    """Build the options for reconciling a payload. `last_updated` is when the feed was last up to date."""
    settings = ctx.settings
    gap = (now - last_updated).total_seconds() if last_updated else 0
    pushed = Arrival.PUSHED if feed.profile.push_only else Arrival.FROM_HUB
    return ReconcileOptions(
        now=now,
        followed=feed.profile.added_at,
        limit=settings.first_sync_limit,
        identity=settings.identity,
        arrival=Arrival.POLLED if payloads.was_polled(payload.fetch) else pushed,
        resync=settings.resync_after is not None and gap > settings.resync_after,
        wanted=filter_of(settings),
        text_of=wording.cached_text_of(),
        match=ctx.source.match.load(),
    )


def _last_polled(ctx: Context, feed: StoredFeed, current: SeenSet) -> Document | None:
    """Return the latest polled document that the seen-set has taken in."""
    pending_id = current.pending and current.pending.fetch_id
    live = [each for each in payloads.ids(ctx.blobs, feed.id) if not payloads.is_archive(each)]
    read_before = [each for each in live if payloads.order_of(each)[0] < feed.job.revision or each == pending_id]
    stored = filter(None, (reread(ctx, each) for each in reversed(read_before)))
    polled = (document for payload, document in stored if payloads.was_polled(payload.fetch) and document.items)
    return next(polled, None)


def _ingest_past(ctx: Context, feed: StoredFeed, payload: Payload, document: Document, polled: bool) -> IngestResult:
    """Ingest items of the feed's past. The steps are recorded and taken as in `ingest`, but on the backfill ledger."""
    fetch_id = payload.fetch.fetch_id
    options = reconcile_options(ctx, feed, payload, now=ctx.clock.now(), last_updated=None)
    added: list[StoredEntry] = []
    for _ in range(records.ATTEMPTS):
        stored, live = seen.read(ctx, feed.id, seen.LEDGER), seen.read(ctx, feed.id)
        if not live.seen.archived:  # The flag is set first, so that no poll overlooks what the ledger holds.
            finish_pending(ctx, feed, live)
            seen.write(ctx, feed.id, live, replace(live.seen, archived=True, pending=None))
            continue
        if stored.seen.pending:
            added += _reread_and_apply(ctx, feed, stored.seen, stored.seen.pending)
        pruned = live.seen.forgotten is not None and _may_have_been_pruned(ctx, feed)
        ledger, steps = archive.reconcile_archive(stored.seen, live.seen, document, options, pruned, polled)
        if steps:
            pending = Pending(fetch_id, max(feed.state.successes, 1), None, steps)
            written = seen.write(ctx, feed.id, stored, replace(ledger, pending=pending), seen.LEDGER)
            if not written:
                continue
            added += apply_steps(ctx, feed, ledger, pending, document)
            stored = written
        if stored.seen.pending:  # No poll's commit will mark these steps as done.
            seen.write(ctx, feed.id, stored, replace(stored.seen, pending=None), seen.LEDGER)
        marked = archive.mark_backfilled(live.seen, ledger)
        if marked != live.seen:
            finish_pending(ctx, feed, live)
            if not seen.write(ctx, feed.id, live, replace(marked, pending=None)):
                continue
        return IngestResult(tuple(added), None, marked)
    raise records.contention_error(seen.key_of(feed.id, seen.LEDGER))


def _may_have_been_pruned(ctx: Context, feed: StoredFeed) -> bool:
    first = next((each for each in payloads.ids(ctx.blobs, feed.id) if not payloads.is_archive(each)), None)
    return first is None or payloads.order_of(first)[0] > 0 or has_expired(ctx, first)


def has_expired(ctx: Context, fetch_id: str) -> bool:
    """Whether the payload is older than the feed's retention allows."""
    cutoff = ctx.settings.expired_before(ctx.clock.now())
    return cutoff is not None and payloads.time_of(fetch_id) < cutoff


def finish_pending(ctx: Context, feed: StoredFeed, stored: StoredSeenSet) -> list[StoredEntry]:
    """Take the steps that the seen-set lists as pending, unless a poll has committed them as done."""
    pending = stored.seen.pending
    if pending is None or stored.version == feed.state.seen:
        return []
    # Where format 1 was written, pruning left finished steps behind, and taking them again would undo it.
    if stored.seen.outdated and has_expired(ctx, pending.fetch_id) and not is_unfinished(ctx, feed, pending.fetch_id):
        return []
    return _reread_and_apply(ctx, feed, stored.seen, pending)


def finish_before_pruning(ctx: Context, feed: StoredFeed, before: datetime) -> bool:
    """Take and clear the pending steps of payloads that are about to expire, since they could undo the pruning.

    Returns False if any were half done, in which case their own worker may still be taking them.
    """
    live = seen.read(ctx, feed.id)
    sets = {seen.LIVE: live}
    if live.seen.archived:
        sets[seen.LEDGER] = seen.read(ctx, feed.id, seen.LEDGER)
    all_done = True
    for which, stored in sets.items():
        pending = stored.seen.pending
        if pending is None or stored.version == feed.state.seen or payloads.time_of(pending.fetch_id) >= before:
            continue
        added = finish_pending(ctx, feed, stored)
        written = seen.write(ctx, feed.id, stored, replace(stored.seen, pending=None), which)
        if added or not written or which == seen.LEDGER or is_unfinished(ctx, feed, pending.fetch_id):
            all_done = False
    return all_done


def is_unfinished(ctx: Context, feed: StoredFeed, fetch_id: str) -> bool:
    """Whether the poll or the push that stored the payload has yet to be finished."""
    if fetch_id in feed.state.dirty:
        return True
    if feed.profile.push_only or payloads.is_archive(fetch_id):
        return False
    uncommitted = {feed.job.revision, *(each.revision for each in feed.state.set_aside)}
    fetch = payloads.read_metadata(ctx.blobs, fetch_id) if payloads.order_of(fetch_id)[0] in uncommitted else None
    return fetch is not None and payloads.was_polled(fetch)


def _reread_and_apply(ctx: Context, feed: StoredFeed, after: SeenSet, pending: Pending) -> list[StoredEntry]:
    # The steps name their items by position, which a limit lowered since then must not put out of reach.
    reach = max(ctx.settings.max_items, *(step.position + 1 for step in pending.steps))
    relaxed = replace(ctx, settings=replace(ctx.settings, max_items=reach, max_xml_depth=256))
    try:
        document = read(relaxed, payloads.get(ctx.blobs, pending.fetch_id))
    except (NotFound, ParseError):  # Someone deleted it. Refusing to go on would lose every later entry too.
        log.warning("cannot finish the entries of payload %s", pending.fetch_id)
        return []
    return apply_steps(ctx, feed, after, pending, document)
