"""Pure functions that turn a response into an error, a new address, or the validators for the next request."""

from hashlib import sha256
from http import HTTPStatus
from itertools import takewhile

from feedweir import urls
from feedweir.errors import Cause, InvalidInput, PublisherError
from feedweir.model.web import Response
from feedweir.parsing.sniffing import is_challenge

_CAUSES = {
    401: Cause.UNAUTHORISED,
    403: Cause.FORBIDDEN,
    404: Cause.NOT_FOUND,
    407: Cause.UNAUTHORISED,
    410: Cause.GONE,
    429: Cause.RATE_LIMITED,
}
_TRY_A_PROXY = 'the publisher may block cloud addresses: try the "proxy" setting'
_ADVICE = {
    Cause.FORBIDDEN: _TRY_A_PROXY,
    Cause.CHALLENGE: _TRY_A_PROXY,
    Cause.UNAUTHORISED: "give credentials with --basic, --bearer or --header",
}
_VALIDATOR_LENGTH = 1000


def conditional_headers(etag: str | None, modified: str | None) -> dict[str, str]:
    validators = {"If-None-Match": etag, "If-Modified-Since": modified}
    return {name: value for name, value in validators.items() if value}


def response_error(response: Response) -> PublisherError | None:
    """Return the error that fails the poll whatever the body holds. A body that ends early may have whole items."""
    merely_short = response.cut and response.cut.cause in (Cause.CUT_OFF, Cause.TOO_LARGE, Cause.COMPRESSION)
    return status_error(response) or (None if merely_short else response.cut)


def status_error(response: Response) -> PublisherError | None:
    """Return the error that the HTTP status stands for, if it is one."""
    status = response.status
    if 200 <= status < 300:
        return None
    if status == 304:
        conditional = {"if-none-match", "if-modified-since"} & response.request_headers.keys()
        return None if conditional else PublisherError(Cause.HTTP, "HTTP 304 Not Modified, though we hold no copy")
    said = f"HTTP {status} {HTTPStatus(status).phrase if status in set(HTTPStatus) else ''}".strip()
    if response.headers.get("cf-mitigated") == "challenge" or (status in (403, 503) and is_challenge(response.body)):
        return with_advice(PublisherError(Cause.CHALLENGE, f"{said}, with a page that checks for bots"))
    cause = _CAUSES.get(status, Cause.SERVER if status >= 500 else Cause.HTTP)
    return with_advice(PublisherError(cause, said))


def with_advice(error: PublisherError) -> PublisherError:
    """Add advice to the error's message, if there is any for its cause."""
    advice = _ADVICE.get(error.cause)
    return PublisherError(error.cause, f"{error}; {advice}") if advice else error


def permanent_target(url: str, response: Response) -> str | None:
    """Return the address that `url` has moved to for good, which is the last that only permanent redirects led to.

    A temporary redirect may follow it, as to a mirror. One that leads back to `url` shows a detour to set a cookie.
    """
    hops = list(takewhile(lambda hop: hop.is_permanent, response.redirects))
    if not hops or as_feed_address(response.url) == as_feed_address(url):
        return None
    return as_feed_address(hops[-1].target)


def as_feed_address(url: str | None) -> str | None:
    """Spell an address that a publisher gave as a feed's is stored, or return None if no feed can have it."""
    try:
        return urls.feed_address(url) if url else None
    except InvalidInput:
        return None


def body_hash(body: bytes) -> str:
    return sha256(body).hexdigest()[:20]


def safe_validator(value: str | None) -> str | None:
    """Return an ETag or Last-Modified value if it is safe to store and send back."""
    return value if value and len(value) <= _VALIDATOR_LENGTH and not {"\r", "\n", "\0"} & set(value) else None
