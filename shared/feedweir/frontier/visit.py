"""Visits one page: leases its row, fetches it, and gives each feed what it wanted. Every step is safe to repeat."""

import logging
import secrets
from collections.abc import Callable, Collection, Iterable
from datetime import timedelta
from functools import partial

from feedweir.entries import removals
from feedweir.errors import BackendError, Cause, PublisherError
from feedweir.fetching.policy import HostBusy
from feedweir.frontier import download, listing_rows, notice_redirects, page_states, page_store, serving
from feedweir.frontier.enqueue import needs_private_row, submit
from feedweir.frontier.filler_seam import load_filler
from feedweir.frontier.model import PageStatus, Row, Want
from feedweir.frontier.row_entries import RowEntries
from feedweir.model.feeds import Health
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.poll import superseded
from feedweir.ports import Context
from feedweir.store import feeds, payloads
from feedweir.store.feeds import StoredFeed

_LEASE_MARGIN = 15  # Seconds beyond the request's deadline. Outliving a lease only repeats work.
# After so many failures, a dead page's feeds are no longer told of it.
_MAX_ATTEMPTS_TO_TELL = page_states.OUTAGE_ATTEMPTS + page_states.MAX_ATTEMPTS
_LiveWants = dict[Want, StoredFeed]  # Wants whose feeds have not been removed, each with its feed.

log = logging.getLogger(__name__)


def visit_page(ctx: Context, key: str) -> list[str]:
    """Visit the row if it is ready, and return the new entries' uids. Raises HostBusy, with the row released."""
    lease, now = secrets.token_hex(8), ctx.clock.now()
    until = now + timedelta(seconds=int(ctx.settings.limits.deadline) + _LEASE_MARGIN)

    def leased(old: Row | None) -> Row | None:
        return page_states.take_lease(old, lease, until) if old and page_states.is_ready(old, now) else None

    row = page_store.change(ctx, key, leased)
    if row is None:
        return []
    try:
        return _meet_wants(ctx, row)
    except download.Interrupted as busy:
        _save(ctx, row, partial(page_states.mark_interrupted, hop=busy.hop))
        raise
    except (HostBusy, BackendError):
        _save(ctx, row, page_states.release_lease)
        raise
    except PublisherError as problem:
        error = problem
    except Exception as problem:  # One page's trouble must not hold up its host.
        log.exception("%s could not be read", row.url)
        error = PublisherError(Cause.UNPARSABLE, f"it could not be read ({type(problem).__name__})")
    return _record_failure(ctx, row, error)


def _record_failure(ctx: Context, row: Row, error: PublisherError) -> list[str]:
    """Tell the row's feeds what they should not wait for, and back off. Returns the uids of entries made from rows."""
    log.warning("%s: %s", row.url, error)
    is_fetching = row.status is PageStatus.FETCHING
    may_last = isinstance(error, notice_redirects.Detour) or row.attempts + 1 >= page_states.MAX_ATTEMPTS
    if is_fetching and may_last:
        # Nobody should wait out an outage. The text follows if the page comes.
        _fail_waiting_entries(ctx, row.wants, str(error))
    if error.cause is Cause.GONE:
        for want, feed in _live_wants(ctx, row.wants).items():
            removals.page_is_gone(ctx.for_feed(feed.profile), feed.id, row.url, want.entry_uid)
    listed_wants = [want for want in row.wants if want.listing]
    stands_in = is_fetching and listed_wants and listing_rows.stands_in_after(row, error)
    added = _enter_rows(ctx, row, _live_wants(ctx, listed_wants)) if stands_in else []
    wait = error.wait if isinstance(error, download.Refused) else None
    _save(ctx, row, lambda latest: page_states.mark_failed(latest, error, wait, ctx.clock.now()))
    return added


def _meet_wants(ctx: Context, row: Row) -> list[str]:
    """Deal with each want of a leased row, release the row, and return the new entries' uids."""
    wants = _live_wants(ctx, row.wants)
    gone = [want for want in row.wants if want not in wants]
    _fail_waiting_entries(ctx, gone, "its feed was removed")  # Its entries outlast it, and consumers are waiting.
    moved = _move_to_private_rows(ctx, row, wants)
    wants = _without(wants, moved)
    unfollowed = {want: feed for want, feed in wants.items() if _is_unfollowed(ctx, want, feed)}
    added = _enter_rows(ctx, row, unfollowed)
    wants = _without(wants, unfollowed)

    paused: list[Want] = []
    if row.status is PageStatus.DEAD:
        added += _tell_of_dead_page(ctx, row, wants)
        outcome = serving.Outcome()
    else:
        paused = [want for want, feed in wants.items() if feed.state.health is Health.PAUSED]
        wants, outcome = _fetch_and_serve(ctx, row, _without(wants, paused))

    def finished(latest: Row) -> Row:
        if outcome.reason or outcome.duplicate_of:
            latest = replace(latest, reason=outcome.reason, duplicate_of=outcome.duplicate_of)
        latest = page_states.finish_visit(latest, wants, [*gone, *moved, *unfollowed], paused, ctx.clock.now())
        return page_states.keep_unmet(latest, outcome.skipped, outcome.textless, ctx.clock.now())

    _save(ctx, row, finished)
    return added + outcome.added


def _move_to_private_rows(ctx: Context, row: Row, wants: _LiveWants) -> list[Want]:
    """Resubmit the wants of feeds that were given a proxy or credentials while they waited, and return those."""
    if row.owner:
        return []
    moved = []
    for want, feed in wants.items():
        own = ctx.for_feed(feed.profile)
        if needs_private_row(feed.profile, own.settings, row.url):
            submit(own, [page_states.resubmission(row, want)])
            moved.append(want)
    return moved


def _tell_of_dead_page(ctx: Context, row: Row, wants: _LiveWants) -> list[str]:
    """End the feeds' wait, unless doing so is what keeps failing. Returns the uids of entries made from rows."""
    if row.strikes > 2 * page_states.MAX_STRIKES or row.attempts > _MAX_ATTEMPTS_TO_TELL:
        return []
    _fail_waiting_entries(ctx, wants, row.reason or "its page could not be fetched")
    has_killed_workers = row.strikes > page_states.MAX_STRIKES  # Then none lived to let the rows stand in.
    return _enter_rows(ctx, row, wants) if has_killed_workers else []


def _fetch_and_serve(ctx: Context, row: Row, wants: _LiveWants) -> tuple[_LiveWants, serving.Outcome]:
    """Get the page, store it and serve it. Returns the wants that were served, and what became of them."""
    if not wants:
        return {}, serving.Outcome()
    first = next(iter(wants.values()))
    body = download.get_body(ctx.for_feed(first.profile), row, first)
    # A feed may have been removed during the request. Its want stays, and the row's next visit drops it.
    wants = _live_wants(ctx, wants)
    if not wants:
        return {}, serving.Outcome()
    fetch_ids = _store(ctx, row, body, wants)
    return wants, _serve(ctx, row, body.response, wants, fetch_ids)


def _without(wants: _LiveWants, others: Collection[Want]) -> _LiveWants:
    return {want: feed for want, feed in wants.items() if want not in others}


def _fail_waiting_entries(ctx: Context, wants: Iterable[Want], reason: str) -> None:
    for want in wants:
        if want.entry_uid:
            load_filler(ctx).fail(ctx, want.entry_uid, reason, None)


def _live_wants(ctx: Context, wants: Collection[Want]) -> _LiveWants:
    found = feeds.read_many(ctx.table, {want.feed_id for want in wants})
    live = {feed.id: feed for feed in found if not feed.removed}
    return {want: live[want.feed_id] for want in wants if want.feed_id in live}


def _store(ctx: Context, row: Row, body: download.Body, wants: _LiveWants) -> dict[str, str]:
    """Give each feed its own copy of the payload, to last as long as that feed's entry. Returns their ids by feed."""
    fetch_ids = {want.feed_id: payloads.new_archive_id(want.feed_id, ctx.clock.now()) for want in wants}
    for feed_id, fetch_id in fetch_ids.items():
        payloads.put(ctx.blobs, fetch_id, feed_id, body.response)
    first, renewal = next(iter(wants.values())), page_states.latest_renewal(row.wants)
    fetch_id, final_url = fetch_ids[first.id], body.response.url
    _save(ctx, row, lambda latest: page_states.mark_fetched(latest, fetch_id, final_url, body.fetched_at, renewal))
    download.record_redirect(ctx.for_feed(first.profile), row, body, fetch_id)
    return fetch_ids


def _save(ctx: Context, row: Row, edit: Callable[[Row], Row]) -> None:
    """Edit the row, unless the lease has passed to another worker."""
    page_store.change(ctx, row.key, lambda latest: edit(latest) if latest and latest.lease == row.lease else None)


def _serve(ctx: Context, row: Row, page: Response, wants: _LiveWants, fetch_ids: dict[str, str]) -> serving.Outcome:
    outcome = serving.serve(ctx, row, page, wants, fetch_ids)
    for feed in {feed.id: feed for feed in wants.values()}.values():  # One may have been purged meanwhile.
        superseded.purge_leftovers(ctx, feed)
    return outcome


def _enter_rows(ctx: Context, row: Row, wants: _LiveWants) -> list[str]:
    """Give an entry from its listing's row to each feed that has a row and no entry yet. Returns the new uids."""
    uids, entered = [], []
    for want, feed in wants.items():
        rows = RowEntries(ctx.for_feed(feed.profile), feed)
        if want.title and feed.id not in row.settled and rows.enter(row.url, want, row.final_url):
            entered.append(feed.id)
            uids += [entry.uid for entry in rows.added]
            superseded.purge_leftovers(ctx, feed)
    if entered:
        _save(ctx, row, lambda latest: page_states.settle(latest, entered))
    return uids


def _is_unfollowed(ctx: Context, want: Want, feed: StoredFeed) -> bool:
    """Whether the feed was told to fetch no more pages while this one waited."""
    scraper = ctx.settings.given(feed.profile.settings).scraper if want.listing else None
    return scraper is not None and not scraper.list.follow
