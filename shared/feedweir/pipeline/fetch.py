"""A poll's request, and what its response amounts to."""

from collections.abc import Mapping
from dataclasses import replace
from http import HTTPStatus

from feedweir import urls
from feedweir.errors import Cause, FetchError, PublisherError
from feedweir.jobs import haste, hosts
from feedweir.jobs.hosts import Manners
from feedweir.jobs.runner import TooLarge
from feedweir.model.feeds import Credentials, State
from feedweir.model.web import Request, Response
from feedweir.parsing.sniffing import is_challenge
from feedweir.pipeline.conclude import LARGE_BODY
from feedweir.ports import Context
from feedweir.store import secrets
from feedweir.web.waits import retry_after

_CAUSES = {
    401: Cause.UNAUTHORISED,
    403: Cause.FORBIDDEN,
    404: Cause.NOT_FOUND,
    407: Cause.UNAUTHORISED,
    410: Cause.GONE,
    429: Cause.RATE_LIMITED,
}
_CLOUD = 'the publisher may block cloud addresses: try the "proxy" setting'
_ADVICE = {
    Cause.FORBIDDEN: _CLOUD,
    Cause.CHALLENGE: _CLOUD,
    Cause.UNAUTHORISED: 'give credentials with "feedweir edit"',
}


def fetch(
    ctx: Context, url: str, credentials: Credentials | None, state: State, manners: Manners, *, small: bool = False
) -> Response:
    """A conditional GET. With `small`, a body that a worker in a batch has no room for raises TooLarge.

    A hurried one that runs out of time raises TooSlow.
    """
    limits = ctx.settings.limits
    if manners.hurried:
        limits = haste.limits(limits, gated=manners.alone_at is None)
    lowered = small and limits.max_body_bytes > LARGE_BODY
    secret_headers, proxy = secrets_for(ctx, url, credentials)
    request = Request(
        url,
        replace(limits, max_body_bytes=LARGE_BODY) if lowered else limits,
        conditional_on(state.etag, state.modified),
        secret_headers,
        ctx.settings.user_agent,
        proxy,
    )
    try:
        response = hosts.request(ctx, request, manners)
    except FetchError as problem:
        if manners.hurried and haste.may_be_to_blame(problem):
            raise haste.TooSlow from None
        raise
    heed_rate_limit(ctx, response)
    if manners.hurried and haste.may_be_to_blame(response.cut) and not refusal(response):
        raise haste.TooSlow
    if lowered and response.cut and response.cut.cause is Cause.TOO_LARGE and not refusal(response):
        raise TooLarge
    return response


def conditional_on(etag: str | None, modified: str | None) -> dict[str, str]:
    validators = {"If-None-Match": etag, "If-Modified-Since": modified}
    return {name: value for name, value in validators.items() if value}


def heed_rate_limit(ctx: Context, response: Response) -> None:
    if response.status == 429:
        hosts.slow_down(ctx, response.url, retry_after(response, ctx.clock.now()))


def failure(response: Response) -> PublisherError | None:
    """Why the poll has failed whatever the body holds. One that merely ends early may still give whole items."""
    merely_short = response.cut and response.cut.cause in (Cause.CUT_OFF, Cause.TOO_LARGE, Cause.COMPRESSION)
    return refusal(response) or (None if merely_short else response.cut)


def refusal(response: Response) -> PublisherError | None:
    """The error that the status stands for, if it is one."""
    status = response.status
    if 200 <= status < 300:
        return None
    if status == 304:
        conditional = {"if-none-match", "if-modified-since"} & response.request_headers.keys()
        return None if conditional else PublisherError(Cause.HTTP, "HTTP 304 Not Modified, though we hold no copy")
    said = f"HTTP {status} {HTTPStatus(status).phrase if status in set(HTTPStatus) else ''}".strip()
    if response.headers.get("cf-mitigated") == "challenge" or (status in (403, 503) and is_challenge(response.body)):
        return explained(PublisherError(Cause.CHALLENGE, f"{said}, with a page that checks for bots"))
    cause = _CAUSES.get(status, Cause.SERVER if status >= 500 else Cause.HTTP)
    return explained(PublisherError(cause, said))


def explained(error: PublisherError) -> PublisherError:
    """With what to do about it, where there is something."""
    advice = _ADVICE.get(error.cause)
    return PublisherError(error.cause, f"{error}; {advice}") if advice else error


def secrets_for(ctx: Context, url: str, credentials: Credentials | None) -> tuple[Mapping[str, str], str | None]:
    """Credentials stay with the server that they were given for, wherever the feed moves."""
    try:
        proxy = ctx.settings.proxy and secrets.unsealed(ctx.secrets, ctx.settings.proxy)
        if credentials and urls.trusts(credentials.origin, url):
            return secrets.headers_of(ctx.secrets, credentials), proxy
        return {}, proxy
    except KeyError:
        raise FetchError(Cause.UNAUTHORISED, "its credentials or proxy password are gone; set them again") from None
