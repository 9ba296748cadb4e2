"""Validates the credentials and secret headers that users give, and stores them as secrets."""

import base64
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from feedweir import urls
from feedweir.errors import InvalidInput
from feedweir.model.feeds import Credentials
from feedweir.ports import Secrets
from feedweir.store import secrets

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]{1,100}", re.ASCII)
_RESERVED_HEADERS = {
    "host",
    "connection",
    "content-length",
    "transfer-encoding",
    "accept-encoding",
    "proxy-authorization",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Login:
    """The credentials for a feed's server. An empty login removes a feed's credentials."""

    basic: str | None = field(default=None, repr=False)  # "user:password"
    bearer: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


def store_login(vault: Secrets, login: Login | None, url: str) -> Credentials | None:
    """Validate a login, store it as a secret, and return the reference to it."""
    if login is None:
        return None
    headers, kinds = _headers_of(login)
    return Credentials(secrets.put_headers(vault, headers), urls.origin(url), kinds) if headers else None


def check_login(login: Login | None) -> None:
    """Raise InvalidInput if `store_login` would, so that a caller can refuse before it has stored anything."""
    if login is not None:
        _headers_of(login)


def basic_authorization(user_and_password: str) -> str:
    return "Basic " + base64.b64encode(user_and_password.encode(errors="replace")).decode()


def checked_headers(given: Mapping[str, str], reserved: Iterable[str]) -> dict[str, str]:
    """Validate secret headers and return them ready to send. `reserved` adds names that the user may not set."""
    headers = _with_checked_names(given, reserved)
    _check_values(headers, "headers")
    return headers


def _headers_of(login: Login) -> tuple[dict[str, str], tuple[str, ...]]:
    """Return the headers that send a login, and the kinds of credential in it. No error message quotes a value."""
    headers = _with_checked_names(login.headers)
    kinds = [f"header {name}" for name in headers]
    given = [login.basic is not None, login.bearer is not None, "authorization" in map(str.lower, headers)]
    if given.count(True) > 1:
        raise InvalidInput("give only one of basic, bearer and an Authorization header", "credentials")
    if login.basic is not None:
        if ":" not in login.basic:
            raise InvalidInput("expected USER:PASSWORD", "basic")
        headers["Authorization"] = basic_authorization(login.basic)
        kinds.append("basic")
    if login.bearer is not None:
        headers["Authorization"] = f"Bearer {login.bearer.strip()}"
        kinds.append("bearer")
    _check_values(headers, "credentials")
    if len(repr(headers)) > secrets.MAX_BYTES - 100:
        raise InvalidInput(f"they can take about {secrets.MAX_BYTES} bytes at most", "credentials")
    return headers, tuple(kinds)


def _with_checked_names(given: Mapping[str, str], reserved: Iterable[str] = ()) -> dict[str, str]:
    headers = {name.strip(): value.strip() for name, value in given.items()}
    forbidden = _RESERVED_HEADERS.union(reserved)
    if not all(_HEADER_NAME.fullmatch(name) and name.lower() not in forbidden for name in headers):
        raise InvalidInput(f"expected a header's name, other than {', '.join(sorted(forbidden))}", "headers")
    return headers


def _check_values(headers: Mapping[str, str], field: str) -> None:
    for value in headers.values():
        if not (value and value == value.strip() and value.isascii() and value.isprintable()):
            raise InvalidInput("a token or a header's value must be printable ASCII, and not empty", field)
