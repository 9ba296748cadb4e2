"""Parses addresses and proxies into the origin to connect to and the path to request."""

import ipaddress
import re
import socket
from base64 import b64encode
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes, urljoin, urlsplit

from feedweir.errors import Cause, FetchError
from feedweir.urls import DEFAULT_PORTS, hostname

_NAME = re.compile(r"(?=.{1,253}$)[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")
_UNESCAPED = "%/?:@!$&'()*+,;=[]|"  # It includes "%", so what the publisher escaped stays as it is.


class Origin(NamedTuple):
    scheme: str
    host: str  # It is ASCII. An IP address has its usual spelling, without brackets.
    port: int

    @property
    def endpoint(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def authority(self) -> str:
        return self.endpoint.removesuffix(f":{DEFAULT_PORTS[self.scheme]}")

    def shares_secrets_with(self, other: "Origin") -> bool:
        return other == self or (other.host == self.host and (self.scheme, other.scheme) == ("http", "https"))


class Target(NamedTuple):
    origin: Origin
    path: str  # It is ASCII, and includes the query.

    @property
    def url(self) -> str:
        return f"{self.origin.scheme}://{self.origin.authority}{self.path}"


@dataclass(frozen=True, slots=True)
class Proxy:
    origin: Origin
    authorization: str | None = field(repr=False)

    @property
    def headers(self) -> dict[str, str]:
        return {"Proxy-Authorization": self.authorization} if self.authorization else {}


@lru_cache(maxsize=1024)  # A worker asks for the same feeds again and again.
def parse_target(url: str) -> Target:
    try:
        return _parse(url)
    except ValueError:
        raise FetchError(Cause.ADDRESS, "not a valid http or https address") from None


def redirect_target(source: Target, location: str) -> Target:
    # Headers are read as Latin-1, but a Location is nearly always UTF-8. Bytes that are not are escaped as they came.
    text = location.encode("latin-1").decode(errors="surrogateescape")
    try:
        return _parse(urljoin(source.url, text))
    except ValueError:
        raise FetchError(Cause.ADDRESS, "redirected to what is not a valid http or https address") from None


def parse_proxy(url: str) -> Proxy:
    try:
        target, parts = _parse(url), urlsplit(url)
        credentials = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
    except ValueError:
        target = None
    # An unescaped "/", "?" or "#" in a password would pass its first half off as the port.
    if target is None or target.path != "/" or parts.fragment:
        raise FetchError(Cause.ADDRESS, "the proxy is not of the form http(s)://[user:password@]host[:port]")
    return Proxy(target.origin, f"Basic {b64encode(credentials).decode()}" if parts.username is not None else None)


def _parse(url: str) -> Target:
    parts = urlsplit(url)
    if parts.scheme not in DEFAULT_PORTS or parts.port == 0:
        raise ValueError
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    origin = Origin(parts.scheme, _canonical(hostname(url)), parts.port or DEFAULT_PORTS[parts.scheme])
    return Target(origin, quote(path, _UNESCAPED, errors="surrogateescape"))


def _canonical(host: str) -> str:
    if ":" in host and "%" not in host:
        return str(ipaddress.IPv6Address(host))
    if not _NAME.fullmatch(host):
        raise ValueError
    try:
        # 2130706433, 0x7f.1 and 0177.0.0.1 are addresses to the C library, and so to a proxy.
        return socket.inet_ntoa(socket.inet_aton(host))
    except OSError:
        return host


def can_be_fetched(url: str) -> bool:
    try:
        parse_target(url)
    except FetchError:
        return False
    return True
