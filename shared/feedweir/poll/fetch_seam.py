"""The seam at which a feature answers step 3 of a poll, so that several feeds can share one request."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct

from feedweir.errors import PublisherError
from feedweir.fetching.policy import RequestPolicy
from feedweir.model.feeds import ShareCursor
from feedweir.model.web import Response
from feedweir.ports import Context
from feedweir.seams import Lazy, Line
from feedweir.settings import Settings
from feedweir.store.feeds import StoredFeed


class Fetched(Struct, frozen=True):
    """What step 3 gives a poll: a response, an error, or both."""

    response: Response | None = None
    error: PublisherError | None = None
    missed: tuple[str, ...] = ()  # These payloads were served before the response. They are stored, and marked dirty.
    share: ShareCursor | None = None  # The commit stores it.


@dataclass(frozen=True)
class SharedFetch(Line):
    """A way to fetch for the feeds that it applies to."""

    # Its last argument says whether the feed's own validators still hold.
    fetch: Lazy[Callable[[Context, StoredFeed, RequestPolicy, bool], Fetched]]
    applies: Callable[[StoredFeed, Settings], object]
