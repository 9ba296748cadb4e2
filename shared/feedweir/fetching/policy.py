"""How a request behaves towards its host, and towards the batch of polls that shares its worker.

A batch cannot end before its slowest poll, and all its polls share one memory, so they have tighter limits. A poll that
needs more time or more memory has not failed: it starts again in another lane.
"""

from datetime import datetime

from msgspec import Struct

from feedweir.errors import Cause, PublisherError
from feedweir.model.hosts import Crawler
from feedweir.model.jobs import Lane, WrongLane
from feedweir.model.time import rfc3339
from feedweir.model.values import replace
from feedweir.model.web import Limits, Response

MAX_WAIT = 2.0  # A worker's thread may wait this many seconds for a slot at a host.
LARGE_BODY = 2 * 1024 * 1024
BATCH_TIMEOUT = 2.0  # A name lookup, a connection or a read may take this many seconds.
BATCH_DEADLINE = 1.9  # A whole request must take just under the two seconds that a default budget leaves it.
_OWN_HOST_DEADLINE = 6.0  # A request that has its host to itself may take longer.


class RequestPolicy(Struct, frozen=True):
    """How long a request may wait for its host, and which of a batch's tighter limits it has."""

    max_wait: float | None = MAX_WAIT  # None ignores the host's budget altogether.
    alone_at: str | None = None  # The dispatcher knows that nothing else is asking this host.
    in_batch: bool = True  # Other hosts' jobs are waiting for the thread.
    burst: int = 0  # This many requests may go at once, ahead of the rate and Crawl-delay. Later ones pay them back.
    short_timeouts: bool = False  # A full batch is waiting, so a slow answer moves the poll to the slow lane.
    small_body: bool = False  # The worker's memory is shared, so a large body moves the poll to the large lane.
    crawler: Crawler = Crawler.LISTINGS
    to_receiver: bool = False  # The server asked for these requests, so no proxy is used and a 429 slows no feed.
    wait_until: float = 0  # Until this epoch time, a first hop may wait for its slot for longer than max_wait.

    def tighten(self, limits: Limits) -> Limits:
        if self.short_timeouts:
            deadline = min(limits.deadline, _OWN_HOST_DEADLINE if self.alone_at else BATCH_DEADLINE)
            limits = replace(limits, request_timeout=min(limits.request_timeout, BATCH_TIMEOUT), deadline=deadline)
        if self.small_body:
            limits = replace(limits, max_body_bytes=min(limits.max_body_bytes, LARGE_BODY))
        return limits

    def check_lane(self, problem: PublisherError | None, limits: Limits) -> None:
        """Raise WrongLane if the problem may be due to the tighter limits alone. `limits` are the feed's own."""
        if self.short_timeouts and _is_timeout(problem):
            raise WrongLane(Lane.SLOW) from None
        if self.small_body and limits.max_body_bytes > LARGE_BODY and problem and problem.cause is Cause.TOO_LARGE:
            raise WrongLane(Lane.LARGE) from None


INTERACTIVE = RequestPolicy(max_wait=30, in_batch=False)  # This is for a request that a person is waiting for.


class HostBusy(Exception):
    """The host's next free slot is further off than the request may wait."""

    def __init__(self, until: datetime, host: str | None = None) -> None:
        self.until, self.host = until, host


def busy_error(url: str, busy: HostBusy) -> PublisherError:
    return PublisherError(Cause.RATE_LIMITED, f"{url}: its host is busy until {rfc3339(busy.until)}; try again then")


def is_slow(response: Response | None, problem: PublisherError | None) -> bool:
    """Whether a feed should stay in the slow lane. The margin keeps one near the limit from changing at every poll."""
    return response.seconds > BATCH_DEADLINE * 0.75 if response else _is_timeout(problem)


def _is_timeout(problem: PublisherError | None) -> bool:
    return problem is not None and problem.cause in (Cause.TIMEOUT, Cause.DNS)
