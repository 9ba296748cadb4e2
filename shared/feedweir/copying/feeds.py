"""Chooses the feeds to copy, and writes each one's own records. A feed exists once its state is written."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from feedweir.copying import receipts
from feedweir.copying.jobs import relisted
from feedweir.copying.receipts import Offer
from feedweir.copying.rules import Action, fingerprint
from feedweir.copying.shared_data import copy_blob
from feedweir.copying.transfer import Transfer, batches, in_parallel
from feedweir.entries import ingest
from feedweir.jobs import recurring
from feedweir.model.feeds import Profile, State
from feedweir.model.jobs import POLL
from feedweir.model.values import replace
from feedweir.ports import Index, Key, Record
from feedweir.store import absence_pages, catalogue, feeds, jobs, payloads, records, seen
from feedweir.store.feeds import StoredFeed
from feedweir.store.token_masks import mask_of
from feedweir.tenants import known_tenants

_ATTEMPTS = 5


class _SourceFeed(NamedTuple):
    """A feed as the snapshot has it, with the records that it was read from."""

    feed: StoredFeed
    profile: Record
    state: Record
    seen_version: str | None  # The version of the source's seen-set.


def choose_feeds(transfer: Transfer) -> dict[str, str | None]:
    """Fill `transfer.chosen`. Return the fingerprint of each chosen feed at the target, or None if it is new there."""
    table, ids, planned, moved_on = transfer.target.table, sorted(transfer.snapshot.feed_ids), {}, 0
    for batch in batches(transfer.progress("comparing feeds", ids, len(ids))):
        offered = [original.feed for feed_id in batch if (original := _read(transfer, feed_id))]
        present = {feed.id: feed for feed in feeds.read_many(table, batch)}
        holders = feeds.find_by_addresses(table, [(feed.profile.url, feed.profile.tenant_id) for feed in offered])
        offers = [_offer(feed, present.get(feed.id)) for feed in offered]
        settled = []
        for feed, offer, action in zip(offered, offers, receipts.decide(transfer, offers), strict=True):
            holder = holders.get((feed.profile.url, feed.profile.tenant_id))
            if feed.id in present and present[feed.id].job.revision > feed.job.revision and action is Action.WRITE:
                action = Action.KEEP  # The source has been restored from a backup.
            if action is not Action.WRITE:
                settled.append((offer, action))
                if action is Action.KEEP:
                    moved_on += 1
            elif holder and holder.id != feed.id and not feed.removed:
                _report_taken(transfer, feed)
            elif _copy_named_blobs(transfer, feed.id):
                planned[feed.id] = offer.present
        transfer.counts["feeds_kept"] += len(settled)
        receipts.write(transfer, settled)
    if moved_on:
        transfer.warnings.append(f"the target keeps its own state of {moved_on:,} of the feeds, as it has moved on")
    transfer.chosen = set(planned)
    return planned


def _copy_named_blobs(transfer: Transfer, feed_id: str) -> bool:
    """Copy the blobs that the feed's records name, and return whether the feed can be copied.

    A running source replaces those blobs, and the feed is then read again.
    """
    snapshot, partition = transfer.snapshot, feeds.partition(feed_id)

    def is_whole(record: Record) -> bool:
        spilled, older = record.data.get("spilled"), record.data.get("older")
        if older and not snapshot.get(Key(partition, older)):
            return False
        return not spilled or copy_blob(transfer, spilled) is not None

    for _ in range(_ATTEMPTS):
        if not all(map(transfer.fits, snapshot.partition(partition))):
            transfer.problems.append(f"feed {feed_id} is left out, as the target cannot hold one of its records")
            return False
        if all(map(is_whole, snapshot.partition(partition))):
            return _read(transfer, feed_id) is not None
        snapshot.refresh(transfer.source, partition)
    transfer.problems.append(f"feed {feed_id} is left out, as what it has seen is missing or keeps changing")
    return False


def copy_feeds(transfer: Transfer, planned: dict[str, str | None]) -> None:
    """Write the feeds, a batch at a time. One that the target has changed since it was chosen stays as it is."""
    for batch in batches(transfer.progress("feeds", planned, len(planned)), 50):
        present = {feed.id: feed for feed in feeds.read_many(transfer.target.table, batch)}
        ids = [each for each in batch if planned[each] == (_fingerprint(present[each]) if each in present else None)]
        for beside in batches(_records_beside(transfer, ids)):
            transfer.counts["other_records"] += _write_beside(transfer, beside)
        originals = [original for feed_id in ids if (original := _read(transfer, feed_id))]
        written = [feed for feed in in_parallel(partial(_write_feed, transfer, present), originals) if feed]
        receipts.write(transfer, [(_offer(feed, None), Action.WRITE) for feed in written])
        transfer.counts["feeds"] += sum(not feed.removed for feed in written)
        transfer.counts["feeds_kept"] += len(batch) - len(ids)


def _records_beside(transfer: Transfer, feed_ids: list[str]) -> Iterator[Record]:
    for feed_id in feed_ids:
        found = transfer.snapshot.partition(feeds.partition(feed_id))
        yield from (record for record in found if record.key.sort not in ("feed", "profile"))


def _write_beside(transfer: Transfer, beside: list[Record]) -> int:
    pages = filter(absence_pages.is_page, beside)
    merged = sum(in_parallel(partial(absence_pages.merge, transfer.target.table), list(pages)))
    others = [record for record in beside if not absence_pages.is_page(record)]
    return merged + len(transfer.write(others, may_replace=lambda *_: True))


def _write_feed(transfer: Transfer, present: dict[str, StoredFeed], original: _SourceFeed) -> StoredFeed | None:
    """Write the claims, the profile and the state, in the order in which a feed is created."""
    target, feed, old = transfer.target, original.feed, present.get(original.feed.id)
    if not feed.removed and not feeds.claim_address(target.table, feed, feed.profile.url):
        _report_taken(transfer, feed)
        return None
    if not feed.removed:
        for url in feed.profile.former_urls:
            feeds.claim_address(target.table, feed, url)
    if feed.profile.tenant_id:  # A source of an earlier release has no records of its tenants.
        known_tenants.ensure(target.table, feed.profile.tenant_id)
    # A search reads the catalogue only from where its snapshot ends, so the key must have the time of this write.
    indexes = {**original.profile.indexes, Index.C: catalogue.index_key(feed.profile)}
    transfer.overwrite(replace(original.profile, indexes=indexes))
    state = replace(
        original.state, data=_translated_state(transfer, original), version=old.state_version if old else None
    )
    if not target.table.put([jobs.with_job(state, relisted(transfer, feed.job))])[0]:
        transfer.warnings.append(f"the target polled or changed feed {feed.id} meanwhile, and keeps its own state")
        return None
    recurring.notify_listeners(target, feed.id)
    return feed


def _translated_state(transfer: Transfer, original: _SourceFeed) -> dict[str, object]:
    target, feed = transfer.target, original.feed
    data = {name: value for name, value in original.state.data.items() if name != "seen"}
    # The state names the seen-set's version whose steps are done, and the copied seen-set has another version.
    if feed.state.seen and feed.state.seen == original.seen_version:
        copied = records.read(target.table, seen.key_of(feed.id))
        data["seen"] = copied.version if copied else None
    # Queue messages are not copied, so only this mark brings a poll back to the payload of one that died.
    latest = payloads.ids(target.blobs, feed.id, feed.job.revision)
    if unfinished := [fetch_id for fetch_id in latest if ingest.is_unfinished(target, feed, fetch_id)]:
        data["dirty"] = list(dict.fromkeys([*feed.state.dirty, *unfinished]))
    return data


def _read(transfer: Transfer, feed_id: str) -> _SourceFeed | None:
    """Read a feed from the snapshot, or return None if it is only half created or half purged."""
    snapshot = transfer.snapshot
    state, profile = snapshot.get(jobs.key_of(POLL, feed_id)), snapshot.get(Key(feeds.partition(feed_id), "profile"))
    job = jobs.from_record(state)
    if not (state and profile and job):
        return None
    feed = StoredFeed(feed_id, records.decode(Profile, profile), records.decode(State, state), job)
    seen_set = snapshot.get(seen.key_of(feed_id))
    return _SourceFeed(feed, profile, state, seen_set.version if seen_set else None)


def _offer(feed: StoredFeed, present: StoredFeed | None) -> Offer:
    return Offer(f"feed {feed.id}", _fingerprint(feed), _fingerprint(present) if present else None)


def _fingerprint(feed: StoredFeed) -> str:
    """Hash what a poll, a push or an edit changes, without what a copy translates."""
    state = replace(feed.state, seen=None, dirty=())
    return fingerprint(records.encode(feed.profile), records.encode(state), feed.job.revision)


def _report_taken(transfer: Transfer, feed: StoredFeed) -> None:
    address = mask_of(feed.profile).hide(feed.profile.url)
    transfer.problems.append(
        f"{address} is left out, as the target has another feed at that address; remove that one and copy again"
    )
