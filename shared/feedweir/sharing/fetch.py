"""Step 3 of a tenant's poll: take the latest shared answer, or make the request for all the share's members."""

from datetime import timedelta

from feedweir.errors import NotFound
from feedweir.fetching.policy import LARGE_BODY, HostBusy, RequestPolicy
from feedweir.fetching.responses import conditional_headers, response_error
from feedweir.model.feeds import ShareCursor
from feedweir.model.jobs import Lane, WrongLane
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.poll import superseded
from feedweir.poll.feed_source import fetch_alone
from feedweir.poll.fetch_seam import Fetched
from feedweir.ports import Context
from feedweir.sharing import copies, members, request, storage
from feedweir.sharing.copies import error_of, response_of
from feedweir.sharing.keys import share_key
from feedweir.sharing.model import Answer, Body, Lease, is_usable
from feedweir.sharing.storage import StoredShare
from feedweir.store.feeds import StoredFeed

_COME_BACK = timedelta(seconds=5)  # A poll that cannot wait for another's request is put off by this long.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 1.0  # Seconds between looks at a lease. Each look is a billed read.


def fetch(ctx: Context, feed: StoredFeed, policy: RequestPolicy, conditional: bool) -> Fetched:
    key, cursor = share_key(feed.profile, ctx.settings), feed.state.share
    if key is None:
        return fetch_alone(ctx, feed, policy, conditional)
    if cursor and cursor.key == key:
        is_shared = cursor.taken > 0
    else:  # A feed looks for others only once. Whoever comes later enrols it.
        cursor, is_shared = ShareCursor(key, apart=True), members.has_others(ctx, feed, key)
    if not is_shared:
        return replace(fetch_alone(ctx, feed, policy, conditional), share=ShareCursor(key, apart=True))

    stored, response = _await_answer(ctx, feed, cursor, policy, conditional)
    answer = stored.share.answer
    assert answer
    missed = _store_missed(ctx, feed, cursor, stored, policy)
    if response is None or response.status == 304:
        seconds = response.seconds if response else 0
        response = _as_served_to(ctx, feed, stored, policy, conditional)
        response = response and replace(response, seconds=seconds)
    error = error_of(answer.error) or (response_error(response) if response else None)
    return Fetched(response, error, missed, ShareCursor(key, answer.number))


def _await_answer(
    ctx: Context, feed: StoredFeed, cursor: ShareCursor, policy: RequestPolicy, conditional: bool
) -> tuple[StoredShare, Response | None]:
    """Return the share once it has an answer for the feed, and the response if this poll made the request."""
    is_forced, pause = policy.max_wait is None, _FIRST_PAUSE
    give_up_at = max(ctx.clock.time() + (policy.max_wait or 0), policy.wait_until)
    while True:
        stored, now = storage.read(ctx, cursor.key), ctx.clock.now()
        answer = None if is_forced else stored.share.answer
        if storage.is_leased(stored.share, ctx.clock.time()) and not _died_holding(feed, stored.share.lease):
            if not is_forced and ctx.clock.time() + pause > give_up_at:
                raise HostBusy(now + _COME_BACK)
            ctx.clock.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
        elif stored.share.lease:
            request.recover(ctx, stored)
        elif answer and answer.retry_at and answer.asked_at <= now < answer.retry_at:
            if answer.number <= cursor.taken:
                raise HostBusy(answer.retry_at)
            return stored, None
        elif answer and is_usable(answer, feed, cursor, ctx.settings, now):
            return stored, None
        elif asked := request.ask(ctx, feed, stored, policy, conditional=conditional):
            return asked


def _died_holding(feed: StoredFeed, lease: Lease | None) -> bool:
    """Whether the lease is of a dead run of this poll. Waiting it out would clear the strikes that quarantine it."""
    return lease is not None and lease.feed_id == feed.id and lease.strikes < feed.job.attempts


def _store_missed(
    ctx: Context, feed: StoredFeed, cursor: ShareCursor, stored: StoredShare, policy: RequestPolicy
) -> tuple[str, ...]:
    """Copy to the feed the bodies that came and went since its last poll, and mark them for replay."""
    share = stored.share
    past = share.bodies[:-1] if share.answer and share.answer.stands_for_body else share.bodies
    missed = copies.missed_by(feed, cursor.taken, past)
    if not missed:
        return ()
    superseded.ensure_current(ctx, feed)
    return tuple(copies.copy(ctx, feed, stored.key, body, *_load(ctx, stored.key, body, policy)) for body in missed)


def _as_served_to(
    ctx: Context, feed: StoredFeed, stored: StoredShare, policy: RequestPolicy, conditional: bool
) -> Response | None:
    """Return the response that the feed's own request would have had: a 304 only if it holds the latest body."""
    share, state, answer = stored.share, feed.state, stored.share.answer
    assert answer
    if answer.status is None:
        return None
    if not answer.stands_for_body:
        left = int((answer.retry_at - ctx.clock.now()).total_seconds()) if answer.retry_at else 0
        headers = {**answer.headers, "retry-after": str(left)} if left > 0 else answer.headers
        return response_of(replace(answer, headers=headers), b"")
    validators = conditional_headers(state.etag, state.modified) if conditional else {}
    is_same = (state.hash, state.etag, state.modified) == (share.bodies[-1].hash, share.etag, share.modified)
    if validators and is_same and not answer.error:
        sent = {name.lower(): value for name, value in validators.items()}
        return response_of(replace(answer, status=304, request_headers=sent, cut=None), b"")
    first, content = _load(ctx, stored.key, share.bodies[-1], policy)
    latest = {name: value for name, value in {"etag": share.etag, "last-modified": share.modified}.items() if value}
    older = {name: value for name, value in first.headers.items() if name not in ("etag", "last-modified")}
    cut = answer.cut if answer.has_body else first.cut
    headers = {**older, **answer.headers, **latest}
    return response_of(replace(first, url=answer.url, headers=headers, redirects=answer.redirects, cut=cut), content)


def _load(ctx: Context, key: str, body: Body, policy: RequestPolicy) -> tuple[Answer, bytes]:
    if policy.small_body and body.size > LARGE_BODY:
        raise WrongLane(Lane.LARGE)
    try:
        return storage.get_body(ctx, key, body.number)
    except NotFound:  # A newer body has just replaced it, or someone deleted it. The record is mended for the latter.
        stored = storage.read(ctx, key)
        if body in stored.share.bodies and not stored.share.lease:
            others = tuple(each for each in stored.share.bodies if each != body)
            storage.write(ctx, stored, replace(stored.share, bodies=others, answer=None, etag=None, modified=None))
        raise HostBusy(ctx.clock.now() + _COME_BACK) from None
