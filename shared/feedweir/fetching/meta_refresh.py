"""Following a meta refresh, which is the only redirect that a static host can give for a feed that has moved."""

from collections.abc import Mapping

from feedweir import urls
from feedweir.errors import ParseError
from feedweir.fetching.policy import RequestPolicy
from feedweir.fetching.requests import fetch
from feedweir.model.feeds import Credentials
from feedweir.model.values import replace
from feedweir.model.web import Redirect, Response
from feedweir.parsing import pages
from feedweir.parsing.sniffing import find_root
from feedweir.ports import Context

_HEAD = 1 << 16
_VALIDATORS = ("etag", "last-modified")


def fetch_feed(
    ctx: Context,
    url: str,
    policy: RequestPolicy,
    credentials: Credentials | None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    """Fetch a feed, counting a meta refresh that leads to one as a permanent redirect. Other pages are returned."""
    first = response = fetch(ctx, url, policy, credentials=credentials, headers=headers)
    while target := _refresh_in(response):
        visited = [url, *(hop.target for hop in response.redirects)]
        redirects_left = ctx.settings.max_redirects - len(visited)
        seconds_left = ctx.settings.poll_timeout - response.seconds
        if target in visited or redirects_left < 0 or seconds_left <= 0:
            return first
        if credentials and not all(urls.may_send_secrets(credentials.origin, each) for each in visited):
            credentials = None  # Otherwise a stranger could send us, with them, to a page of its choosing.
        if response.redirects:  # The dispatcher allows for only one further request to the host.
            policy = replace(policy, alone_at=None)
        limits = replace(ctx.settings.limits, max_redirects=redirects_left, deadline=seconds_left)
        response = _as_redirect(response, target, fetch(ctx, target, policy, credentials=credentials, limits=limits))
    is_transient = response.status == 429 or response.status >= 500
    return response if response is first or is_transient or _is_feed(response) else first


def _refresh_in(response: Response) -> str | None:
    if response.status != 200 or b"http-equiv" not in response.body[:_HEAD].lower() or _is_feed(response):
        return None
    return pages.scan_page(response.body[:_HEAD], response.url, response.headers.get("content-type")).any_refresh


def _is_feed(response: Response) -> bool:
    try:
        find_root(response.body[:_HEAD].replace(b"\0", b""))  # Without its zeros, UTF-16 markup is ASCII.
    except ParseError:
        return False
    return response.status == 200


def _as_redirect(page: Response, target: str, answer: Response) -> Response:
    """Join two responses as one redirect. The validators go, or the next poll would offer them to the static page."""
    return replace(
        answer,
        headers={name: value for name, value in answer.headers.items() if name not in _VALIDATORS},
        redirects=(*page.redirects, Redirect(301, target), *answer.redirects),
        seconds=page.seconds + answer.seconds,
    )
