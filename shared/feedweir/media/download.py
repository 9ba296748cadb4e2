"""The media job, one for each enclosure. It streams the file to the raw store, and records the result in its entry."""

from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import partial
from hashlib import sha256
from itertools import chain

from feedweir.errors import Cause, FetchError, PublisherError
from feedweir.fetching import policy
from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.fetching.requests import fetch
from feedweir.fetching.responses import status_error
from feedweir.media.media_types import SAMPLE_BYTES, check_type
from feedweir.model.entries import Copy, Enclosure
from feedweir.model.jobs import Again, Done, Job
from feedweir.model.values import replace
from feedweir.parsing.plain_text import clip
from feedweir.ports import Context
from feedweir.store import enclosures, entries, feeds
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed

RETRY_DELAYS = tuple(timedelta(minutes=minutes) for minutes in (5, 30, 120, 480))
_MAX_REASON = 300
_DEADLINE = 780  # Seconds, within a Lambda's 900.
_MAX_SLOT_WAIT = 300  # Seconds of that deadline that may be spent waiting for a slot at a redirect's host.
_HEADERS = {"Accept": "*/*", "Accept-Encoding": "identity"}
# A 404 is not among these: a feed often goes out before its file has reached every server.
_PERMANENT = (Cause.ADDRESS, Cause.BLOCKED, Cause.TOO_LARGE, Cause.MEDIA, Cause.GONE, Cause.REDIRECTS)


def run(ctx: Context, job: Job) -> Again | Done:
    uid, _, name = job.key.partition(".")
    entry = next(iter(entries.read(ctx, [uid])), None)
    if not entry or not _is_pending(entry, name):
        return Done()
    enclosure = next(each for each in entry.article.enclosures if enclosures.name_of(each.url) == name)
    key = enclosures.key_of(entry.feed_id, uid, name)
    feed = feeds.read(ctx.table, entry.feed_id)
    if not feed or feed.removed:
        _record_result(ctx, uid, name, key, Copy("failed", "its feed was removed"))
        return Done()
    ctx = ctx.for_feed(feed.profile)
    try:
        copy = _download(ctx, feed, enclosure, key) if ctx.settings.media else Copy("failed", "media was turned off")
    except PublisherError as problem:
        if problem.cause not in _PERMANENT and job.revision < len(RETRY_DELAYS):
            return Again(ctx.clock.now() + RETRY_DELAYS[job.revision])
        too_large = f"it is larger than max_media_bytes ({ctx.settings.max_media_bytes:,} bytes)"
        copy = Copy("failed", too_large if problem.cause is Cause.TOO_LARGE else clip(str(problem), _MAX_REASON))
    _record_result(ctx, uid, name, key, copy)
    return Done()


def _download(ctx: Context, feed: StoredFeed, enclosure: Enclosure, key: str) -> Copy:
    digest, length, content_type = sha256(), 0, None

    def measured(pieces: Iterator[bytes]) -> Iterator[bytes]:
        nonlocal length
        for piece in pieces:
            digest.update(piece)
            length += len(piece)
            yield piece

    def keep(headers: Mapping[str, str], pieces: Iterator[bytes]) -> None:
        nonlocal content_type
        head = b""
        while len(head) < SAMPLE_BYTES and (piece := next(pieces, None)) is not None:
            head += piece
        if not head or "content-range" in headers:
            raise FetchError(Cause.CUT_OFF, "the server sent " + ("only a part of it" if head else "an empty file"))
        labels = {"served_as": headers.get("content-type"), "listed_as": enclosure.type}
        content_type = check_type(head[:SAMPLE_BYTES], wanted=ctx.settings.media_types, **labels)
        ctx.blobs.put_stream(key, measured(chain([head], pieces)))

    limits = replace(ctx.settings.limits, max_body_bytes=ctx.settings.max_media_bytes)
    # Podcasts' addresses often pass through a chain of counting services.
    limits = replace(limits, max_redirects=max(limits.max_redirects, 10))
    hops: list[str] = []
    credentials = feed.profile.credentials
    get = partial(fetch, ctx, credentials=credentials, headers=_HEADERS, sink=keep, before_hop=hops.append)
    ends = ctx.clock.time() + _DEADLINE
    try:
        response = get(enclosure.url, RequestPolicy(policy.MAX_WAIT), limits=replace(limits, deadline=_DEADLINE))
    except HostBusy as busy:
        # Starting over would spend each slot of a slow host on the first hop.
        wait = busy.until.timestamp() - ctx.clock.time()
        if len(hops) == 1 or wait > _MAX_SLOT_WAIT:
            raise
        max_wait = max(wait, 0) + policy.MAX_WAIT
        deadline = max(ends - ctx.clock.time() - max_wait, 1)
        response = get(hops[-1], RequestPolicy(max_wait), limits=replace(limits, deadline=deadline))
    if problem := status_error(response):
        raise problem
    return Copy("done", content_type=content_type, content_length=length, sha256=digest.hexdigest())


def _record_result(ctx: Context, uid: str, name: str, key: str, copy: Copy) -> None:
    def with_result(entry: StoredEntry) -> StoredEntry | None:
        return replace(entry, copies={**entry.copies, name: copy}) if _is_pending(entry, name) else None

    is_recorded = entries.change(ctx, uid, with_result)
    if not is_recorded and not any(name in entry.copies for entry in entries.read(ctx, [uid])):
        ctx.blobs.delete([key])  # The entry or its enclosure was removed during the download.


def _is_pending(entry: StoredEntry, name: str) -> bool:
    return name in entry.copies and entry.copies[name].status == "pending"
