"""The errors that every layer shares. Libraries' exceptions are wrapped in these at the boundaries."""

from enum import StrEnum

from feedweir import url_tokens


class FeedweirError(Exception):
    """The base class. A message says what went wrong, where, and what to do, with addresses' tokens masked."""

    def __init__(self, message: str = "") -> None:
        super().__init__(url_tokens.mask_text(message))


class InvalidInput(FeedweirError):
    """The caller's value cannot be used."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.field, self.reason = field, url_tokens.mask_text(message)


class ScraperMisfit(InvalidInput):
    """A scraper can be read, but failed when it was tried on a page. `verb` is what skipping the trial would do."""

    def __init__(self, problem: str, verb: str = "adds") -> None:
        super().__init__(f"{problem}; --no-check {verb} it all the same", "scraper")
        self.problem = url_tokens.mask_text(problem)


class NotFound(FeedweirError):
    """The feed, entry, payload or stack does not exist."""


class Forbidden(FeedweirError):
    """A client that is bound to a tenant may not do this."""


class CursorExpired(FeedweirError):
    """Events after the cursor have been trimmed from the log. Reading can go on after `resume_after`."""

    def __init__(self, cursor: str, resume_after: str) -> None:
        super().__init__(f"events after {cursor} have expired (retention_days); resume after {resume_after}")
        self.resume_after = resume_after


class BackendError(FeedweirError):
    """Our own storage, queue or bus failed. The work is worth trying again."""


class Cause(StrEnum):
    """The reason that a fetch or a poll failed."""

    ADDRESS = "address"  # The address is not http(s), or not public.
    BLOCKED = "blocked"  # The operator's own rules forbid the domain.
    ROBOTS = "robots"  # The site's robots.txt disallows the address.
    NO_ROBOTS = "no_robots"  # The site's robots.txt answers with a server error.
    DNS = "dns"
    CONNECTION = "connection"
    TLS = "tls"
    TIMEOUT = "timeout"
    REDIRECTS = "redirects"
    TOO_LARGE = "too_large"
    CUT_OFF = "cut_off"
    COMPRESSION = "compression"
    MEDIA = "media"  # The response is audio, video or an image.
    UNAUTHORISED = "unauthorised"  # HTTP 401 or 407.
    FORBIDDEN = "forbidden"
    NOT_FOUND = "not_found"
    GONE = "gone"
    RATE_LIMITED = "rate_limited"
    SERVER = "server"  # HTTP 5xx.
    HTTP = "http"  # Any other status.
    NOT_A_FEED = "not_a_feed"
    CHALLENGE = "challenge"
    UNPARSABLE = "unparsable"
    SELECTOR = "selector"  # One of a scraper's selectors matches nothing.
    CRASH = "crash"  # The feed keeps killing its worker.


class PublisherError(FeedweirError):
    """The publisher could not be read. This is a poll's result, never a reason to retry the queue message."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class FetchError(PublisherError):
    """No response arrived, or only a part of one."""


class ParseError(PublisherError):
    """The payload is not a feed that can be read."""
