"""One poll of one feed. A publisher's error is a result; only our own failures are raised."""

import logging
from datetime import timedelta

from msgspec import Struct

from feedweir.fetching.policy import HostBusy, RequestPolicy, is_slow
from feedweir.jobs import changes, recurring, timing
from feedweir.model.entry_changes import EntryChanges
from feedweir.model.feeds import Outcome, PendingMove
from feedweir.model.jobs import Lane, Ticket, WrongLane
from feedweir.model.values import replace
from feedweir.poll import moves, report, rules, superseded
from feedweir.poll.feed_state import apply_findings, retry_after_ends, without_validators
from feedweir.poll.quarantine import retry_quarantined
from feedweir.poll.source import Attempt, Findings, ReplayResult, Source, WrongSource
from feedweir.poll.superseded import Superseded
from feedweir.ports import Context
from feedweir.store import feeds, payloads
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed

_MESSAGES_EXPIRE = timedelta(days=13)  # A queue keeps a message for 14 days, counted from before the last poll.
_REDELIVERY_TIME = timedelta(hours=6)  # A dead worker's message comes back well within this.


class PollResult(Struct, frozen=True):
    """What a poll did, for whoever started it."""

    outcome: Outcome
    feed: StoredFeed  # This is the feed as the poll left it.
    added: tuple[StoredEntry, ...] = ()
    error: str | None = None
    pages: tuple[str, ...] = ()  # These are the keys of queued pages, whose entries are still to come.
    busy: HostBusy | None = None  # This is set if the poll was deferred for its host's sake.
    updated: tuple[str, ...] = ()  # These are the uids of the stored entries that it edited.
    removed: tuple[str, ...] = ()

    def including(self, added: tuple[StoredEntry, ...], changes: EntryChanges) -> "PollResult":
        """Return the result with more of the poll's work in it, and an outcome that covers that work."""
        added = self.added + added
        updated = {*self.updated, *changes.updated} - {entry.uid for entry in added}
        removed = {*self.removed, *changes.removed}
        outcome = self.outcome
        if outcome not in (Outcome.ERROR, Outcome.DEFERRED, Outcome.NEW_ENTRIES) and (added or updated or removed):
            outcome = Outcome.NEW_ENTRIES if added else Outcome.UPDATED
        return replace(self, outcome=outcome, added=added, updated=(*sorted(updated),), removed=(*sorted(removed),))


def poll(base: Context, feed: StoredFeed, attempt: Attempt) -> PollResult:
    """Poll the feed, in the seven steps that docs/architecture.md lists under "A poll".

    `base` is the context without the feed's own settings, which may change during the poll.
    """
    tally = EntryChanges(feed.id)
    ctx = replace(base.for_feed(feed.profile), entry_changes=tally)
    source = _load_source(ctx, attempt.lane)
    replayed = _replay(ctx, source, feed, attempt)  # 1. Replay what a crashed attempt left behind.
    if replayed.added:
        feed = _drop_validators(ctx, feed)
    if attempt.ticket and timing.is_stale(attempt.ticket, feed.job, ctx.clock.now()):  # 2. Drop a stale message.
        return PollResult(Outcome.DEFERRED, feed, replayed.added)
    began = ctx.clock.time()
    try:
        _prepare(ctx, feed, attempt.policy)
        findings = source.read(ctx, feed, attempt)  # 3. Fetch. 4. Store the payload. 5. Match. 6. Put the entries.
        findings = _joined(findings, replayed, moves.track(ctx, feed, findings), tally)
        committed = _commit(base, feed, findings, attempt.lane)  # 7. Commit, and plan the next poll.
    except HostBusy as busy:
        report.record_deferral(ctx, feed, busy.until, logging.INFO if attempt.ticket else logging.WARNING)
        return PollResult(Outcome.DEFERRED, feed, busy=busy).including(replayed.added, tally)
    except WrongSource as wrong:
        return _poll_as(base, feed, wrong.name, attempt)
    except Superseded:
        return _abandon(base, feed, replayed)
    report.record_poll(ctx, feed, committed, findings, ctx.clock.time() - began)
    after, recovered = retry_quarantined(ctx, source, committed)
    error = f"{feed.profile.url}: {findings.error}" if findings.error else None
    pages = findings.addresses.pages if findings.addresses else ()
    return PollResult(findings.outcome, after, findings.added, error, pages).including(recovered, tally)


def run_job(
    ctx: Context, ticket: Ticket, lane: Lane, short_timeouts: bool = False, wait_until: float = 0
) -> PollResult | None:
    """Poll the ticket's feed, unless it has been removed. Raises HostBusy and WrongLane, for the runner to act on."""
    feed = feeds.read(ctx.table, ticket.key)
    if feed is None or feed.removed:
        if feed and feed.job.due_at:  # The removal was cut short between its two writes.
            changes.change(ctx, ticket, timing.suspend)
        return None
    alone_at = None if ticket.gated else feed.job.host
    policy = RequestPolicy(alone_at=alone_at, short_timeouts=short_timeouts, wait_until=wait_until)
    # An overtaken message may be a dead letter sent again, which does not say that its worker died.
    is_overtaken = ticket.revision < feed.job.revision
    may_have_crashed = ticket.resent or is_overtaken or timing.is_overdue(feed.job, ctx.clock.now())
    result = poll(ctx, feed, Attempt(policy, ticket.revision if may_have_crashed else None, ticket, lane))
    if result.busy:
        raise result.busy
    return result


def poll_now(ctx: Context, feed: StoredFeed, *, max_wait: float | None) -> PollResult:
    """Poll without a queue message, waiting up to `max_wait` seconds for the host. None ignores the host's limits."""
    with ctx.tracer.begin("poll", feed_id=feed.id):
        return poll(ctx, feed, Attempt(RequestPolicy(max_wait, in_batch=False), unfinished=feed.job.revision))


def _load_source(ctx: Context, lane: Lane | None) -> Source:
    """Return the feed's source, or raise WrongLane if it needs libraries that only another lane's workers have."""
    if lane and ctx.source.lane not in (Lane.POLL, lane):
        raise WrongLane(ctx.source.lane)
    return ctx.source.source.load()


def _replay(ctx: Context, source: Source, feed: StoredFeed, attempt: Attempt) -> ReplayResult:
    earlier = [source.replay(ctx, feed, revision) for revision in _revisions_before_outage(ctx, feed)]
    replayed = source.replay(ctx, feed, attempt.unfinished)
    return ReplayResult(tuple(entry for each in (*earlier, replayed) for entry in each.added), replayed.settled)


def _revisions_before_outage(ctx: Context, feed: StoredFeed) -> list[int]:
    """Return the revisions whose dead workers' messages may have expired unread, since nothing ran for so long."""
    last_poll = feed.state.fetched
    if last_poll is None or ctx.clock.now() - last_poll < _MESSAGES_EXPIRE:
        return []
    live = (each for each in payloads.ids(ctx.blobs, feed.id) if not payloads.is_archive(each))
    late = {payloads.order_of(each)[0] for each in live if payloads.time_of(each) > last_poll - _REDELIVERY_TIME}
    return sorted(late)


def _drop_validators(ctx: Context, feed: StoredFeed) -> StoredFeed:
    """Have the feed read whole again, which alone can show that an item that a replay added has since left it.

    The validators go from the store too, since this poll may end before it fetches anything.
    """
    feeds.change(ctx, feed, without_validators)
    return without_validators(feed)


def _prepare(ctx: Context, feed: StoredFeed, policy: RequestPolicy) -> None:
    """Keep to the last Retry-After, and start a new feed's recurring jobs."""
    until = retry_after_ends(feed.state)
    if until and until > ctx.clock.now() and policy.max_wait is not None:
        raise HostBusy(until)
    if feed.state.fetched is None:
        recurring.start_for_feed(ctx, feed.id)


def _joined(findings: Findings, replayed: ReplayResult, move: PendingMove | None, tally: EntryChanges) -> Findings:
    """Return the findings together with the replay's, the pending move, and whether stored entries changed."""
    changed_entries = bool(tally.updated or tally.removed)
    added, settled = replayed.added + findings.added, replayed.settled | findings.settled
    return replace(findings, added=added, settled=settled, move=move, changed_entries=changed_entries)


def _commit(base: Context, feed: StoredFeed, findings: Findings, lane: Lane | None) -> StoredFeed:
    """Write what the poll found, unless another poll committed first. Returns the feed afterwards in either case."""
    moving_to = findings.move.url if findings.move and findings.move.due else None
    slow = lane is Lane.SLOW and is_slow(findings.response, findings.error)

    def with_findings(current: StoredFeed) -> StoredFeed | None:
        if current.job.revision != feed.job.revision:
            return None
        # A move is written to the profile first, so a second attempt meets the new address.
        is_our_move = not current.removed and current.profile.url == moving_to
        if superseded.is_superseded(feed, current) and not is_our_move:
            raise Superseded
        ctx = base.for_feed(current.profile)
        after = apply_findings(current, feed.job, findings, ctx.settings, ctx.rules, ctx.registry, ctx.clock.now())
        rules.wake_jobs(ctx, current, after)
        return replace(after, job=replace(after.job, slow=slow, pages=ctx.source.lane is Lane.PAGES))

    after = feeds.change(base, feed, with_findings) or feeds.read(base.table, feed.id)
    if after is None:
        raise Superseded
    return after


def _poll_as(base: Context, feed: StoredFeed, source: str, attempt: Attempt) -> PollResult:
    """Give the feed the type that its address has turned out to have, and begin again."""

    def with_type(current: StoredFeed) -> StoredFeed | None:
        if superseded.is_superseded(feed, current):
            return None
        return replace(current, profile=replace(current.profile, settings={**current.profile.settings, "type": source}))

    changed = feeds.change(base, feed, with_type)
    return poll(base, changed, attempt) if changed else _abandon(base, feed, ReplayResult())


def _abandon(base: Context, feed: StoredFeed, replayed: ReplayResult) -> PollResult:
    """End a poll whose feed was removed or edited meanwhile, committing nothing."""
    current = superseded.purge_leftovers(base, feed)
    in_own_lane = base.for_feed(feed.profile).source.lane is not Lane.POLL
    if in_own_lane and current is not feed and superseded.has_same_address(feed, current):
        # Only the way of reading has changed, so what the poll stored is read in the new way.
        ctx = base.for_feed(current.profile)
        ctx.source.source.load().replay(ctx, current, feed.job.revision)
    return PollResult(Outcome.DEFERRED, current, replayed.added)
