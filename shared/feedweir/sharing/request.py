"""Makes the shared request and publishes its answer, in the order that docs/architecture.md gives."""

from datetime import timedelta
from itertools import filterfalse

from feedweir.errors import FetchError, NotFound, PublisherError
from feedweir.fetching.meta_refresh import fetch_feed
from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.fetching.responses import body_hash, conditional_headers, response_error, safe_validator
from feedweir.jobs import changes
from feedweir.model.jobs import Lane, WrongLane
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.ports import Context
from feedweir.sharing import copies, members, storage
from feedweir.sharing.model import Answer, Body, Failure, Share, pace_of
from feedweir.sharing.storage import StoredShare
from feedweir.store.feeds import StoredFeed
from feedweir.web.wait_headers import retry_after

SHARE = "share"  # The kind of the job that ends a share.
_MAX_BODIES = 1000  # The record must stay small, however long one member is stuck.
# The record has only the headers that a poll acts on. A body's blob has them all.
_ACTED_ON = ("etag", "last-modified", "cache-control", "expires", "date", "age", "link")
_MAX_HEADER = 4000
_NOT_PASSED_ON = ("set-cookie", "cookie", "if-none-match", "if-modified-since")


def ask(
    ctx: Context, feed: StoredFeed, stored: StoredShare, policy: RequestPolicy, *, conditional: bool
) -> tuple[StoredShare, Response | None] | None:
    """Make the request for all. Return the new share and the response, or None if another took the lease."""
    share = stored.share
    lease = replace(storage.new_lease(ctx, share), feed_id=feed.id, strikes=feed.job.attempts)
    if (share.lane is Lane.SLOW and policy.short_timeouts) or (share.lane is Lane.LARGE and policy.small_body):
        raise WrongLane(share.lane)
    if share.answer is None:
        changes.wake(ctx, SHARE, stored.key, at=ctx.clock.now() + timedelta(days=1))
    held = storage.write(ctx, stored, replace(share, url=feed.profile.url, lease=lease))  # 1. Take the lease.
    if held is None:
        return None
    # A feed that could not use the latest body asks for a whole one, as it would alone.
    is_up_to_date = share.bodies and share.bodies[-1].hash == feed.state.hash
    has_validators = conditional and is_up_to_date and (feed.state.etag or feed.state.modified)
    headers = conditional_headers(share.etag, share.modified) if has_validators else {}
    answer = Answer(number=lease.number, asked_at=ctx.clock.now(), pace=pace_of(feed, ctx.settings))
    response = None
    try:
        response = fetch_feed(ctx, feed.profile.url, policy, None, headers)  # 2. Make the request.
        answer = _with_response(ctx, answer, response)
    except FetchError as problem:
        answer = replace(answer, error=_failure(problem))
    except HostBusy:
        storage.release(ctx, held)
        raise
    except WrongLane as wrong:  # Otherwise each member would spend a request to learn the same.
        storage.write(ctx, held, replace(held.share, lease=None, lane=wrong.lane))
        raise
    if answer.error:  # The feed that asked will back off.
        answer = replace(answer, pace=2 * answer.pace)
    body = None
    if response and answer.has_body:
        served = Body(answer.number, body_hash(response.body), len(response.body))
        if not share.bodies or share.bodies[-1].hash != served.hash:
            body = served
            storage.put_body(ctx, stored.key, answer, response.body)  # 3. Store a new body.
    published = _publish(ctx, held, answer, body, feed.id)
    return (published, response) if published else None


def recover(ctx: Context, stored: StoredShare) -> None:
    """Finish the work of a lease that has lapsed. If its holder stored a body, that is published."""
    assert stored.share.lease
    lease = replace(stored.share.lease, until=storage.new_lease(ctx, stored.share).until)
    held = storage.write(ctx, stored, replace(stored.share, lease=lease))
    if held is None:
        return
    try:
        answer, content = storage.get_body(ctx, stored.key, lease.number)
    except NotFound:
        storage.release(ctx, held)
        return
    _publish(ctx, held, answer, Body(answer.number, body_hash(content), len(content)), None)


def _publish(
    ctx: Context, held: StoredShare, answer: Answer, body: Body | None, asker: str | None
) -> StoredShare | None:
    """Tell the members of any new body, and store the answer. Return None if the lease was lost meanwhile."""
    share = held.share
    kept = bodies = (*share.bodies, body) if body else share.bodies
    if body or share.answer is None:
        found = members.find(ctx, share.url, held.key)
        for paused in filterfalse(members.is_active, found):
            # With no asker the body is a dead worker's, and may be from before the pause too.
            copies.hand_over(ctx, paused, held.key, share.bodies if asker else bodies)
        taken = members.tell(ctx, found, held.key, answer.number, body, asker)  # 4. Tell the members.
        slowest = min(taken, default=0)
        kept = tuple(each for each in bodies if each.number > slowest or each is bodies[-1])[-_MAX_BODIES:]
        if len(taken) < 2:
            changes.wake(ctx, SHARE, held.key)
    published = storage.write(ctx, held, _with_answer(share, answer, kept))  # 5. Write the answer, and free the lease.
    if published:
        storage.delete_bodies(ctx, held.key, [each.number for each in set(bodies) - set(kept)])
    return published


def _with_answer(share: Share, answer: Answer, bodies: tuple[Body, ...]) -> Share:
    etag, modified = (safe_validator(answer.headers.get(name)) for name in ("etag", "last-modified"))
    if answer.has_body:
        share = replace(share, etag=etag, modified=modified)
    elif answer.stands_for_body:
        share = replace(share, etag=etag or share.etag, modified=modified or share.modified)
    headers = {name: text for name, text in answer.headers.items() if name in _ACTED_ON and len(text) <= _MAX_HEADER}
    answer = replace(answer, headers=headers, request_headers={})
    return replace(share, answer=answer, bodies=bodies, lease=None, lane=None)


def _with_response(ctx: Context, answer: Answer, response: Response) -> Answer:
    now = ctx.clock.now()
    wait = retry_after(response, now)
    return replace(
        answer,
        url=response.url,
        status=response.status,
        headers={name: text for name, text in response.headers.items() if name not in _NOT_PASSED_ON},
        # Validators would show a new tenant that someone had asked before.
        request_headers={name: text for name, text in response.request_headers.items() if name not in _NOT_PASSED_ON},
        redirects=response.redirects,
        cut=_failure(response.cut),
        error=_failure(response_error(response)),
        retry_at=now + timedelta(seconds=wait) if wait else None,
    )


def _failure(error: PublisherError | None) -> Failure | None:
    return Failure(error.cause, str(error)) if error else None
