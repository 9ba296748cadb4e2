"""Erases the feeds of a tenant that leaves, and what the core keeps for them."""

from collections.abc import Iterator
from itertools import islice

from feedweir import urls
from feedweir.identity import wording
from feedweir.jobs import timing
from feedweir.model.values import replace
from feedweir.ports import Context, Key
from feedweir.retention.purge_feed import BATCH, purge
from feedweir.seams import JobKind
from feedweir.store import duplicate_claims, duplicate_lists, entries, feeds, jobs, labels, secrets
from feedweir.store.departures import Departure
from feedweir.store.entries import StoredEntry
from feedweir.store.entry_deletion import delete_entries
from feedweir.store.feeds import StoredFeed


def stop_feeds(ctx: Context, departure: Departure) -> Iterator[str]:
    """Remove the feeds, and delete their labels, addresses and secrets."""

    def removed(feed: StoredFeed) -> StoredFeed:
        profile = replace(feed.profile, removed_at=feed.profile.removed_at or ctx.clock.now())
        return replace(feed, profile=profile, job=timing.suspend(feed.job))

    for feed in feeds.read_many(ctx.table, _remaining(departure)):
        feed = feeds.change(ctx, feed, removed) or feed
        # A removal that was cut short leaves labels, which nothing but this profile leads to.
        _delete(ctx, list(labels.keys_of(feed.id, replace(feed.profile, removed_at=None))))
        feeds.release_addresses(ctx.table, feed)
        secrets.discard_unused(ctx.secrets, feed.profile, None)
        yield feed.id


def purge_feeds(ctx: Context, departure: Departure) -> Iterator[str]:
    """Delete the feeds with their entries, claims, blobs and jobs."""
    finished = departure.resume_after or ""
    for feed_id in _remaining(departure):
        uids = entries.uids(ctx.table, feed_id)
        while batch := list(islice(uids, BATCH)):
            _release_claims(ctx, departure, entries.read(ctx, batch))
            delete_entries(ctx, batch)
            yield finished
        purge(ctx, feed_id)
        its_jobs = [jobs.key_of(kind, feed_id) for kind in ctx.registry.of(JobKind)]
        _delete(ctx, [*its_jobs, labels.tenant_key(departure.tenant_id, feed_id)])
        finished = feed_id
        yield finished


def _release_claims(ctx: Context, departure: Departure, found: list[StoredEntry]) -> None:
    claims = ctx.table.get([key for entry in found for key in _claims_of(entry)])
    ctx.table.delete([claim for claim in claims if claim and claim.data.get("feed_id") in departure.feed_ids])
    for original in {entry.duplicate_of for entry in found if entry.duplicate_of}:
        duplicate_lists.forget(ctx.table, original)


def _claims_of(entry: StoredEntry) -> Iterator[Key]:
    """Yield the keys that the entry may have claimed. No record lists them, so they are worked out again."""
    article = entry.article
    yield duplicate_lists.heir_key(entry.uid)
    if article.canonical_link:
        yield duplicate_claims.key_of(entry.tenant_id, "link", "".join(urls.normalise(article.canonical_link)))
    for markup in filter(None, (article.content, article.summary)):
        words = wording.unspaced(wording.of_markup(markup))
        yield duplicate_claims.key_of(entry.tenant_id, "text", words)
        yield duplicate_claims.key_of(entry.feed_id, "page", words)


def _remaining(departure: Departure) -> list[str]:
    return sorted(feed_id for feed_id in departure.feed_ids if feed_id > (departure.resume_after or ""))


def _delete(ctx: Context, keys: list[Key]) -> None:
    ctx.table.delete([record for record in ctx.table.get(keys) if record])
