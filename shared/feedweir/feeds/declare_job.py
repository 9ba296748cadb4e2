"""The declare job, which makes the feeds match the list that the deployment declares.

Only rows that differ from the ledger are worked on, so a run that ran out of time or died needs no cursor.
"""

import logging
from collections.abc import Sequence
from datetime import timedelta

import msgspec

from feedweir.entries.documents import clip_channel
from feedweir.errors import FeedweirError, InvalidInput, NotFound, PublisherError
from feedweir.feeds import declared_state, match_row, updates
from feedweir.feeds.declared_state import AppliedRow, DeclaredFeed, FeedKey, Ledger
from feedweir.feeds.feed_input import FeedEdits, FirstPollPacer, NewFeed, checked_new_feed, create_profile, first_poll
from feedweir.feeds.match_row import PauseReasons
from feedweir.model.documents import Channel
from feedweir.model.feeds import SyncOwnership
from feedweir.model.jobs import Again, Done, Job
from feedweir.model.metrics import Metric
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.store import feeds
from feedweir.store.feeds import StoredFeed
from feedweir.tenants import admission

BATCH = 100
SECONDS = 120  # One run must stay within a Lambda's timeout.
RETRY_REFUSED = timedelta(hours=1)  # A block may be lifted, a quota raised or allow_domains widened.
_PAUSES = PauseReasons(dropped="dropped from the deployed list", listed_as_paused="paused in the deployed list")

log = logging.getLogger(__name__)


def run(ctx: Context, job: Job) -> Again | Done:
    until = ctx.clock.time() + SECONDS
    source, _ = declared_state.read_source(ctx.table)
    if source is None:  # A deploy with no list changes no feed. Only an empty list drops them all.
        return Done()
    rows = {row.place: row for row in _read_list(ctx, source)}
    ledger, pacer = Ledger(ctx.table), FirstPollPacer(ctx.clock)

    changed = [row for row in rows.values() if not ledger.is_applied(row)]
    refused = 0
    for start in range(0, len(changed), BATCH):
        refused += _apply(ctx, ledger, changed[start : start + BATCH], pacer)
        if ctx.clock.time() > until:
            return Again(ctx.clock.now())

    # A feed that has moved answers to two addresses, and stays while either is listed.
    kept = {each.feed_id for key, each in ledger.applied.items() if key in rows}
    gone = [key for key, each in ledger.applied.items() if key not in rows and not each.dropped]
    for start in range(0, len(gone), BATCH):
        keys = gone[start : start + BATCH]
        for feed in feeds.find_by_addresses(ctx.table, keys).values():
            if feed.id not in kept:
                feeds.change(ctx, feed, lambda it: match_row.paused_by_list(it, _PAUSES.dropped, _PAUSES))
        ledger.write([replace(ledger.applied[key], dropped=True) for key in keys])
        if ctx.clock.time() > until:
            return Again(ctx.clock.now())
    return Again(ctx.clock.now() + RETRY_REFUSED) if refused else Done()


def _read_list(ctx: Context, source: str) -> list[DeclaredFeed]:
    if ctx.bucket is None:
        raise FeedweirError(f"{source}: only a deployed stack can read a declared list")
    bucket, _, key = source.removeprefix("s3://").partition("/")
    with ctx.bucket(bucket).open(key) as body:
        return msgspec.json.decode(body.read(), type=list[DeclaredFeed])


def _apply(ctx: Context, ledger: Ledger, rows: Sequence[DeclaredFeed], pacer: FirstPollPacer) -> int:
    """Create or edit the rows' feeds, and return the number of rows that were refused."""
    new_feeds: dict[FeedKey, NewFeed] = {}
    for row in rows:
        try:
            edits = FeedEdits(url=row.url, tags=row.tags, settings=row.settings)
            new_feed = checked_new_feed(ctx, edits, row.tenant_id, {})
            new_feeds[row.place] = replace(new_feed, channel=clip_channel(Channel(title=row.title)))
        except (InvalidInput, PublisherError) as problem:
            _report_refusal(ctx, row, problem)
    accepted = [row for row in rows if row.place in new_feeds]
    # The ledger is written first, so that a later list can undo whatever a run that dies here has done.
    ledger.write([AppliedRow(_union(ledger.applied.get(row.place), row)) for row in accepted])

    known = feeds.find_by_addresses(ctx.table, list(new_feeds))
    missing = {key: create_profile(ctx, new_feed) for key, new_feed in new_feeds.items() if key not in known}
    with admission.admit(ctx, missing) as (admitted, over_quota):
        wanted = [(profile, first_poll(ctx, profile.url, pacer.take())) for profile in admitted.values()]
        known |= {key: feed for key, (feed, _) in zip(admitted, feeds.create_many(ctx.table, wanted), strict=True)}

    done = []
    for row in accepted:
        try:
            if row.place in over_quota:
                raise over_quota[row.place]
            feed = _reconcile_feed(ctx, known[row.place], ledger.applied[row.place].row, row)
            done.append(AppliedRow(row, feed.id))
        except (InvalidInput, NotFound) as problem:
            _report_refusal(ctx, row, problem)
    ledger.write(done)
    return len(rows) - len(done)


def _union(before: AppliedRow | None, row: DeclaredFeed) -> DeclaredFeed:
    if before is None:
        return row
    tags = tuple(dict.fromkeys((*before.row.tags, *row.tags)))
    return replace(row, tags=tags, settings={**before.row.settings, **row.settings})


def _reconcile_feed(ctx: Context, feed: StoredFeed, given: DeclaredFeed, row: DeclaredFeed) -> StoredFeed:
    """Make the feed match its row. Tags and settings that no list has `given` are someone else's, and stay."""
    removable = SyncOwnership(tags=given.tags, settings=tuple(given.settings))
    edits = match_row.edits_for(feed.profile, row.tags, row.settings, removable)
    if edits:
        feed = updates.apply_edits(ctx, feed, edits)
    feeds.change(ctx, feed, lambda it: match_row.as_listed(it, _PAUSES, ctx.clock.now(), is_paused=row.paused))
    return feed


def _report_refusal(ctx: Context, row: DeclaredFeed, problem: FeedweirError) -> None:
    log.warning("a declared feed was refused", extra={"url": row.url, "error": str(problem)})
    ctx.metrics.record(Metric.DECLARED_FEEDS_REFUSED)
