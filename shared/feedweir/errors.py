"""The one exception tree. Libraries' exceptions are wrapped in these at the boundaries."""

from enum import StrEnum

from feedweir import tokens


class FeedweirError(Exception):
    """Its message says what went wrong, where, and what to do. The tokens of addresses in it are masked."""

    def __init__(self, message: str = "") -> None:
        super().__init__(tokens.masked(message))


class InvalidInput(FeedweirError):
    """The caller's value cannot be used."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.field, self.reason = field, tokens.masked(message)


class NotFound(FeedweirError):
    """No such feed, entry, payload or stack."""


class CursorExpired(FeedweirError):
    """Events after the cursor have been trimmed from the log. Reading can go on after `resume_after`."""

    def __init__(self, cursor: str, resume_after: str) -> None:
        super().__init__(f"events after {cursor} have expired (retention_days); resume after {resume_after}")
        self.resume_after = resume_after


class BackendError(FeedweirError):
    """Our own storage, queue or bus failed. The work is worth trying again."""


class Cause(StrEnum):
    """The classes of trouble with a publisher."""

    ADDRESS = "address"  # not http(s), or not a public address
    BLOCKED = "blocked"  # by the operator's own rules
    ROBOTS = "robots"  # robots.txt disallows it
    NO_ROBOTS = "no_robots"  # its robots.txt answers with a server's error
    DNS = "dns"
    CONNECTION = "connection"
    TLS = "tls"
    TIMEOUT = "timeout"
    REDIRECTS = "redirects"
    TOO_LARGE = "too_large"
    CUT_OFF = "cut_off"
    COMPRESSION = "compression"
    MEDIA = "media"  # audio, video or an image
    UNAUTHORISED = "unauthorised"  # 401 and 407
    FORBIDDEN = "forbidden"
    NOT_FOUND = "not_found"
    GONE = "gone"
    RATE_LIMITED = "rate_limited"
    SERVER = "server"  # 5xx
    HTTP = "http"  # any other status
    NOT_A_FEED = "not_a_feed"
    CHALLENGE = "challenge"
    UNPARSABLE = "unparsable"
    SELECTOR = "selector"  # one of a scraper's matches nothing
    CRASH = "crash"  # the feed keeps killing its worker


class PublisherError(FeedweirError):
    """Something about the publisher's answer. It is a poll's result, never a reason to retry the message."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class FetchError(PublisherError):
    """No response arrived, or only a part of one."""


class ParseError(PublisherError):
    """The payload is not a feed that can be read."""
