"""The state machine of a frontier row. Pure.

A worker leases a row, fetches its page and releases it. A failure backs off, and too many make the row dead. A dead
row may be revived a few times. A strike is a lease that was never released, which suggests that the worker crashed.
"""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from feedweir.errors import Cause, PublisherError
from feedweir.frontier.model import PageOrigin, PageStatus, Row, Submission, Want
from feedweir.model.values import replace

MAX_STRIKES, MAX_ATTEMPTS = 3, 5
FULL_TEXT_ATTEMPTS, OUTAGE_ATTEMPTS = 20, 80  # While a site is down, these last two days and two months.
_REVIVALS, _REVIVALS_AFTER_STRIKES = 4, 10
_MAX_WANTS, _MAX_FEEDS = 100, 500  # A row must fit in a record.
_FIRST_BACKOFF, _ROBOTS_BACKOFF, _MAX_BACKOFF = timedelta(minutes=1), timedelta(minutes=10), timedelta(days=1)
_MAX_EARLY_BACKOFF = timedelta(hours=3)  # This holds for an outage's first two days.
_FIRST_REVIVAL = timedelta(hours=1)
_PAUSED_FEED_WAIT = timedelta(hours=1)
_FRESH_FOR = timedelta(minutes=15)
_FINISHED = (PageStatus.FETCHED, PageStatus.DEAD)
_PERMANENT = {Cause.ADDRESS, Cause.BLOCKED, Cause.GONE, Cause.MEDIA, Cause.TOO_LARGE}
# These mostly last, but a site that is being deployed or repaired gives them too.
_REFUSALS = {Cause.ROBOTS, Cause.NOT_FOUND, Cause.UNAUTHORISED, Cause.REDIRECTS}
_NETWORK_FAILURES = {Cause.DNS, Cause.CONNECTION, Cause.TLS, Cause.TIMEOUT, Cause.CUT_OFF}
OUTAGES = _NETWORK_FAILURES | {Cause.SERVER, Cause.RATE_LIMITED, Cause.NO_ROBOTS}


def merge_submission(new: Row, old: Row | None) -> Row | None:
    """Merge a newly submitted row into the stored one. Returns None if that has no room for another want."""
    if old is None:
        return new
    want = new.wants[0]
    if old.status in (PageStatus.PENDING, PageStatus.FAILED):
        old = replace(old, priority=max(old.priority, new.priority))
    is_waiting = _is_among(want, old.wants)
    if is_waiting and not want.renewal:
        return old
    if not want.entry_uid and (want.feed_id in old.served or _is_among(want, old.unmet)):
        return old
    if not is_waiting and len(old.wants) + len(old.unmet) >= _MAX_WANTS:
        return None
    if _suggests_change(want, old) and old.status is PageStatus.DEAD:
        old = reset_for_retry(old) or old
    if _suggests_change(want, old) or (old.fetch_id and not is_fresh(old, want, new.found_at)):
        # Higher than any that a worker may be answering just now, so that this want outlasts that answer.
        want = replace(want, renewal=max(old.renewed, latest_renewal(old.wants)) + 1)
    return replace(
        with_feed_ids(old, add_feed_ids(old.feed_ids, [want.feed_id])),
        # A page that died only because its feeds were removed was never tried.
        status=PageStatus.PENDING if old.status is PageStatus.DEAD and not (old.wants or old.unmet) else old.status,
        wants=(*(each for each in old.wants if not _is_among(each, [want])), want),
        unmet=tuple(each for each in old.unmet if not _is_among(each, [want])),
        not_before=old.not_before if old.lease or old.status is PageStatus.FAILED else None,
    )


def is_fresh(row: Row, want: Want, now: datetime) -> bool:
    """Whether the row's stored page can answer a want that arrives now."""
    if not row.fetched_at or not now - _FRESH_FOR <= row.fetched_at <= now or _suggests_change(want, row):
        return False
    return not (want.published and row.fetched_at < want.published <= now)


def needs_renewal(row: Row) -> bool:
    """Whether a want asks for a newer copy of the page than the stored one."""
    return latest_renewal(row.wants) > row.renewed


def needs_request(row: Row) -> bool:
    return row.status not in _FINISHED or (row.status is PageStatus.FETCHED and needs_renewal(row))


def latest_renewal(wants: Iterable[Want]) -> int:
    return max((want.renewal for want in wants), default=0)


def is_ready(row: Row, now: datetime) -> bool:
    if not row.wants:
        return row.revive_at is not None and row.revive_at <= now
    return row.not_before is None or row.not_before <= now


def take_lease(row: Row, lease: str, until: datetime) -> Row:
    """Lease the row and count a strike. Releasing the lease clears the strike, so only a crash leaves one."""
    if not row.wants:
        row = _revive(row)
    if row.status is PageStatus.FETCHED and needs_renewal(row):
        row = replace(row, status=PageStatus.PENDING, attempts=0, revivals=0)
    status = row.status if row.status in _FINISHED else PageStatus.FETCHING
    row = replace(row, status=status, lease=lease, not_before=until, strikes=row.strikes + 1)
    if row.strikes > MAX_STRIKES and row.status is not PageStatus.DEAD:
        # Its workers may have died of something else.
        return _mark_dead(replace(row, reason="this page keeps killing its worker"), until, _REVIVALS_AFTER_STRIKES)
    return row


def release_lease(row: Row, until: datetime | None = None) -> Row:
    if row.status is PageStatus.FETCHING:
        row = replace(row, status=PageStatus.FAILED if row.attempts else PageStatus.PENDING)
    return replace(row, lease=None, strikes=0, not_before=until)


def mark_interrupted(row: Row, hop: str) -> Row:
    """Remember where the redirects had got to. On a slow host, starting over would spend each slot on the first hop."""
    return release_lease(replace(row, resume_at=hop, resumed=row.resumed + 1))


def mark_fetched(row: Row, fetch_id: str, final_url: str, fetched_at: datetime | None, renewal: int = 0) -> Row:
    row = replace(row, fetched_at=fetched_at, renewed=max(row.renewed, renewal))
    moved = final_url if final_url != row.url else None
    return replace(
        row, status=PageStatus.FETCHED, reason=None, fetch_id=fetch_id, final_url=moved, resume_at=None, resumed=0
    )


def mark_failed(row: Row, error: PublisherError, retry_after: int | None, now: datetime) -> Row:
    """Back off, or give the page up. A dead row is ready at once, so that its feeds can be told."""
    row = replace(row, attempts=row.attempts + 1, reason=str(error)[:500], resume_at=None, resumed=0)
    if row.status is PageStatus.DEAD:  # What failed was telling its feeds, which is simply tried again.
        return release_lease(row)
    if row.attempts >= _max_attempts(row, error.cause):
        revivals = 0 if error.cause in _PERMANENT | OUTAGES else _REVIVALS
        return release_lease(_mark_dead(row, now, revivals))
    asked = timedelta(seconds=min(retry_after or 0, _MAX_BACKOFF.total_seconds()))
    return release_lease(replace(row, status=PageStatus.FAILED), now + max(_backoff(row.attempts, error.cause), asked))


def finish_visit(
    row: Row, met: Collection[Want], gone: Collection[Want], paused: Collection[Want], now: datetime
) -> Row:
    """Drop the wants that were met or are gone. Those that came during the lease stay, and keep the row ready."""
    left = tuple(want for want in row.wants if want not in met and want not in gone)
    if row.status is PageStatus.DEAD:
        unmet = tuple(dict.fromkeys([*row.unmet, *met]))
        row = replace(row, unmet=unmet, revive_at=row.revive_at if unmet else None)
    elif row.status is PageStatus.FETCHED:
        row = replace(row, served=add_feed_ids(row.served, (want.feed_id for want in met if not want.entry_uid)))
    elif not left:
        row = replace(row, status=PageStatus.DEAD, reason="its feeds were removed")
    held = left and all(want in paused for want in left)
    return release_lease(replace(row, wants=left), now + _PAUSED_FEED_WAIT if held else None)


def keep_unmet(row: Row, skipped: Collection[Want], textless: Collection[Want], now: datetime) -> Row:
    """Keep the wants that a fetched page did not satisfy. An empty page is asked for again as a missing one is."""
    kept = tuple(replace(want, renewal=row.renewed + 1) for want in (*skipped, *textless))
    row = replace(row, unmet=(*(want for want in row.unmet if not _is_among(want, kept)), *kept))
    if not textless:
        return row
    return replace(settle(row, (want.feed_id for want in textless)), revive_at=_next_revival(row, now, _REVIVALS))


def settle(row: Row, feed_ids: Iterable[str]) -> Row:
    """Record that these feeds no longer miss an entry of the page."""
    return replace(row, settled=add_feed_ids(row.settled, feed_ids))


def left_without_entry(row: Row) -> list[str]:
    """Return the feeds that wanted an entry of a page that is dead or was skipped, and have none."""
    wants = {PageStatus.DEAD: (*row.wants, *row.unmet), PageStatus.FETCHED: row.unmet}.get(row.status, ())
    missed = (want.feed_id for want in wants if not (want.entry_uid or want.only_if_news))
    return [feed_id for feed_id in missed if feed_id not in row.settled]


def reset_for_retry(row: Row) -> Row | None:
    """Make a failed, dead or skipped row pending again. Returns None if there is nothing to retry."""
    wants = tuple(dict.fromkeys([*row.wants, *row.unmet]))
    is_skipped = row.status is PageStatus.FETCHED and row.unmet
    if not (is_skipped or row.status in (PageStatus.FAILED, PageStatus.DEAD)) or not wants:
        return None
    afresh = replace(row, attempts=0, reason=None, fetch_id=None, revive_at=None, revivals=0)
    return release_lease(replace(afresh, status=PageStatus.PENDING, wants=wants, unmet=()))


def add_feed_ids(feed_ids: Iterable[str], more: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*feed_ids, *more]))[-_MAX_FEEDS:]


def with_feed_ids(row: Row, feed_ids: tuple[str, ...]) -> Row:
    """Give the row these feeds. If its first feed is no longer first, forget how that one found the page."""
    if feed_ids[:1] != row.feed_ids[:1]:
        row = replace(row, origin=PageOrigin.MANUAL, parent=None, depth=0)
    return replace(row, feed_ids=feed_ids)


def resubmission(row: Row, want: Want) -> Submission:
    """Return what submits one of the row's wants again, without telling its feed how another found the page."""
    own = with_feed_ids(row, (want.feed_id,))
    return Submission(row.url, own.origin, want, own.parent, own.depth)


def _max_attempts(row: Row, cause: Cause) -> int:
    if cause in OUTAGES:
        return FULL_TEXT_ATTEMPTS if all(want.entry_uid for want in row.wants) else OUTAGE_ATTEMPTS
    return 1 if cause in _PERMANENT | _REFUSALS else MAX_ATTEMPTS


def _backoff(attempts: int, cause: Cause) -> timedelta:
    if attempts >= FULL_TEXT_ATTEMPTS:
        return _MAX_BACKOFF
    first = _ROBOTS_BACKOFF if cause is Cause.NO_ROBOTS else _FIRST_BACKOFF
    return min(first * int(4 ** min(attempts - 1, MAX_ATTEMPTS)), _MAX_EARLY_BACKOFF)


def _mark_dead(row: Row, now: datetime, max_revivals: int) -> Row:
    return replace(row, status=PageStatus.DEAD, revive_at=_next_revival(row, now, max_revivals))


def _next_revival(row: Row, now: datetime, max_revivals: int) -> datetime | None:
    """A dead row is revived after an hour, after six more, and then daily, `max_revivals` times in all."""
    wait: timedelta = min(_FIRST_REVIVAL * 6 ** min(row.revivals, 2), _MAX_BACKOFF)
    return now + wait if row.revivals < max_revivals else None


def _revive(row: Row) -> Row:
    """Make a dead row pending again. It may take one more strike, so it can crash only one more worker."""
    row = replace(row, revive_at=None, revivals=row.revivals + 1, strikes=MAX_STRIKES - 1)
    return replace(row, status=PageStatus.PENDING, wants=row.unmet, unmet=())


def _suggests_change(want: Want, row: Row) -> bool:
    """Whether the page has probably changed: an item was edited, or a feed links to it again from a new item."""
    return bool(want.renewal or (want.entry_uid and want.feed_id in row.feed_ids))


def _is_among(want: Want, wants: Iterable[Want]) -> bool:
    return any((each.feed_id, each.entry_uid) == (want.feed_id, want.entry_uid) for each in wants)
