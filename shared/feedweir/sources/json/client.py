"""Requests an API's pages within the host's budget and the poll's time, and stores each before it is read."""

from collections.abc import Mapping

from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.fetching.requests import fetch
from feedweir.fetching.responses import response_error
from feedweir.model.entries import Payload
from feedweir.model.feeds import Profile
from feedweir.model.web import Response
from feedweir.poll import superseded
from feedweir.poll.source import Attempt
from feedweir.ports import Context
from feedweir.store import feeds, payloads
from feedweir.store.feeds import StoredFeed

ACCEPT = {"Accept": "application/json, */*;q=0.5"}  # Some APIs give XML to a client that prefers feeds.
_MAX_SECONDS = 60  # After this, a poll starts no further request.
_MAX_BYTES = 20_000_000  # Nor does it after this much, since it holds its pages in memory.


def request(
    ctx: Context, profile: Profile, url: str, policy: RequestPolicy, headers: Mapping[str, str] | None = None
) -> Response:
    return fetch(ctx, url, policy, credentials=profile.credentials, headers={**ACCEPT, **(headers or {})})


def ensure_whole(response: Response) -> None:
    """Raise the response's error, if it has one or was cut off. Part of a JSON document cannot be read."""
    if problem := response_error(response) or response.cut:
        raise problem


class ApiClient:
    """Makes the requests of one poll."""

    def __init__(self, ctx: Context, feed: StoredFeed, attempt: Attempt) -> None:
        self._ctx, self._feed, self._attempt = ctx, feed, attempt
        self._deadline = ctx.clock.time() + _MAX_SECONDS
        self._bytes = 0
        self.requests = 0
        self.stored: list[str] = []

    @property
    def is_spent(self) -> bool:
        return self._ctx.clock.time() >= self._deadline or self._bytes >= _MAX_BYTES

    def get(self, url: str, headers: Mapping[str, str] | None = None) -> Response:
        """Request a page. Raises FetchError and HostBusy."""
        ctx, profile, given = self._ctx, self._feed.profile, self._attempt.policy
        # The dispatcher's pacing, and a forced poll's exemption from it, hold for one request and not for several.
        policy = RequestPolicy(max(self._deadline - ctx.clock.time(), 0), in_batch=given.in_batch)
        self.requests += 1
        try:
            return request(ctx, profile, url, policy, headers)
        except HostBusy:
            if self.requests > 1 or given.max_wait is not None:
                raise
            return request(ctx, profile, url, given, headers)

    def store(self, response: Response) -> Payload:
        """Store a page's payload. Raises Superseded."""
        ctx, feed = self._ctx, self._feed
        superseded.ensure_current(ctx, feed)
        fetch_id = payloads.new_id(feed.id, feed.job.revision, ctx.clock.now())
        # The page's number replaces part of the random ending, so that pages of one second sort as they were read.
        fetch_id = f"{fetch_id[:-6]}{len(self.stored):02x}{fetch_id[-4:]}"
        if not self._attempt.ticket:  # No message would come again after a crash, so the mark has it replayed.
            feeds.mark_dirty(ctx, feed, fetch_id)
        self.stored.append(fetch_id)
        self._bytes += len(response.body)
        return payloads.put(ctx.blobs, fetch_id, feed.id, response)
