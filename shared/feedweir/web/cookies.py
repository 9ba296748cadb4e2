"""The cookies that one fetch's redirects set. They are forgotten when it ends."""

from collections.abc import Sequence
from email.message import Message
from http.client import HTTPResponse
from http.cookiejar import CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import cast
from urllib.request import Request

from feedweir import urls
from feedweir.web.targets import Target

_MOST_A_HOP, _LONGEST = 50, 4096  # RFC 6265 §6.1


class Cookies:
    """Each site has a jar of its own, so no Domain attribute can send a cookie to another."""

    def __init__(self) -> None:
        self._jars: dict[tuple[str, int | None], CookieJar] = {}

    def keep(self, source: Target, set_cookies: Sequence[str]) -> None:
        headers = Message()
        for line in set_cookies[:_MOST_A_HOP]:
            if len(line) <= _LONGEST:
                headers["Set-Cookie"] = line
        policy = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
        jar = self._jars.setdefault(_site(source), CookieJar(policy))
        jar.extract_cookies(cast(HTTPResponse, SimpleNamespace(info=lambda: headers)), Request(source.url))

    def header_for(self, target: Target) -> str | None:
        if not self._jars or not (jar := self._jars.get(_site(target))):
            return None
        jar.add_cookie_header(request := Request(target.url))
        return request.get_header("Cookie")


def _site(target: Target) -> tuple[str, int | None]:
    """Another port may be another owner's server, but an upgrade to https is not."""
    origin = target.origin
    return urls.host_key(target.url), None if origin.port == urls.DEFAULT_PORTS[origin.scheme] else origin.port
