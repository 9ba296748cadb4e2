"""The headers of a request."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from feedweir import __version__
from feedweir.errors import Cause, FetchError
from feedweir.model.web import Request
from feedweir.web.failures import brief
from feedweir.web.targets import Origin

USER_AGENT = f"feedweir/{__version__} (feed fetcher)"
_ACCEPT = (
    "application/atom+xml, application/rss+xml, application/feed+json, application/rdf+xml;q=0.9, "
    "application/xml;q=0.9, text/xml;q=0.9, application/json;q=0.8, */*;q=0.5"
)
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_VALUE = re.compile(r"[\x01-\t\v\f\x0e-\xff]*")  # Latin-1, but for NUL, CR and LF


class Headers(NamedTuple):
    sent: dict[str, str]
    recorded: dict[str, str]  # names in lower case, secrets left out


def headers_for(request: Request, origin: Origin, secrets: Mapping[str, str], cookie: str | None = None) -> Headers:
    """`cookie` is what earlier hops have set. It is as secret as the feed's own Cookie header, which it joins."""
    if cookie:
        name = next((name for name in secrets if name.lower() == "cookie"), "Cookie")
        secrets = {**secrets, name: _joined(secrets.get(name, ""), cookie)}
    defaults = {
        "Host": origin.authority,
        "User-Agent": request.user_agent or USER_AGENT,
        "Accept": _ACCEPT,
        "Accept-Encoding": "gzip, deflate, br",
    }
    # Names go out as they were spelt: some servers and firewalls mind the case.
    chosen = {
        name.lower(): (name, value) for layer in (defaults, request.headers, secrets) for name, value in layer.items()
    }
    for name, value in chosen.values():
        _check(name, value)
    hidden = {name.lower() for name in secrets}
    return Headers(dict(chosen.values()), {key: value for key, (_, value) in chosen.items() if key not in hidden})


def _joined(given: str, newer: str) -> str:
    renewed = {pair.partition("=")[0] for pair in newer.split("; ")}
    kept = [pair for pair in map(str.strip, given.split(";")) if pair and pair.partition("=")[0] not in renewed]
    return "; ".join([*kept, newer])


def _check(name: str, value: str) -> None:
    if not _NAME.fullmatch(name):  # not quoted, since it may be a whole "Name: secret" line
        raise FetchError(Cause.CONNECTION, "cannot send a header whose name is not valid in HTTP")
    if not _VALUE.fullmatch(value):
        raise FetchError(Cause.CONNECTION, f"cannot send {brief(name)}: its value is not one line of Latin-1 text")
