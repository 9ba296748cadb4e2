"""The requests and responses of the guarded web client."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network

from msgspec import Struct

from feedweir.errors import FetchError

Network = IPv4Network | IPv6Network

Permit = Callable[[str], AbstractContextManager[object]]
"""A context manager that is held around each hop, redirects included, given its address. It may wait or raise."""

Sink = Callable[[Mapping[str, str], Iterator[bytes]], None]
"""A function that takes a 2xx response's headers and streamed body. The stream raises FetchError if it is cut off."""


def permit_all(url: str) -> AbstractContextManager[object]:
    return nullcontext()


class Limits(Struct, frozen=True):
    request_timeout: float  # Seconds, to connect and for each read.
    deadline: float  # Seconds, for everything: DNS, redirects and slow drips included.
    max_body_bytes: int  # It is measured after decompression.
    max_redirects: int


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    limits: Limits
    headers: Mapping[str, str] = field(default_factory=dict)
    secret_headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # Only the first origin gets them.
    user_agent: str | None = None
    proxy: str | None = field(default=None, repr=False)
    method: str = "GET"
    body: bytes | None = None
    sink: Sink | None = None  # It gets the body instead of the response, so the body is never whole in memory.


@dataclass(frozen=True, slots=True)
class Redirect:
    status: int
    target: str

    @property
    def is_permanent(self) -> bool:
        return self.status in (301, 308)


class Response(Struct, frozen=True):
    url: str  # The address after redirects.
    status: int
    headers: Mapping[str, str]  # Names are in lower case, values are exactly as given, and repeats are joined by ", ".
    request_headers: Mapping[str, str]  # The last hop's headers, with names in lower case and secrets left out.
    body: bytes  # Any Content-Encoding has been undone.
    redirects: tuple[Redirect, ...] = ()
    cut: FetchError | None = None  # Why the body is not whole.
    seconds: float = 0  # From the first request to the last byte, if fetching.hosts timed it.
