"""One request and its response. urllib3 speaks HTTP over a connection that we opened and that we alone close."""

import http.client
import io
import re
from collections.abc import Iterator, Mapping
from typing import Any

from urllib3.connection import HTTPConnection

from feedweir.errors import Cause, FetchError
from feedweir.web.connections import Connection
from feedweir.web.failures import TRANSPORT_ERRORS, no_response_error

_READ_BYTES = 65_536
_MAX_HEAD_BYTES = 131_072
_STATUS_LINE = re.compile(rb"HTTP/\S+\s+(\d{3})\b")
_HEADER_LINE = re.compile(rb"[!-9;-~]+:|[ \t]")


class Exchange:
    """A request and its response. Constructing one sends the request and reads the response's headers."""

    def __init__(
        self, connection: Connection, method: str, path: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> None:
        self.connection = connection
        protocol = _HttpProtocol("", timeout=None)
        protocol.sock = _SocketAdapter(connection)
        try:
            protocol.request(method, path, body, headers, preload_content=False, decode_content=False)
            self._response = protocol.getresponse()
        except TRANSPORT_ERRORS as problem:
            raise no_response_error(problem) from None
        self.status = self._response.status
        self.headers = {name.lower(): value for name, value in self._response.headers.itermerged()}
        self.has_body = method != "HEAD" and self.status not in (101, 204, 304)
        self._kept_alive = not protocol.is_closed and self.status != 101
        self._read_to_end = not self.has_body or self._response.length_remaining == 0

    @property
    def location(self) -> str | None:
        """The first Location header. Proxies and frameworks can each add one, and joined they would be no address."""
        return next(iter(self._response.headers.getlist("location")), None)

    @property
    def set_cookies(self) -> list[str]:
        """The Set-Cookie headers, kept apart because an expiry date has a comma in it."""
        return self._response.headers.getlist("set-cookie")

    @property
    def is_reusable(self) -> bool:
        return self._kept_alive and self._read_to_end

    def chunks(self) -> Iterator[bytes]:
        """Yield the body as it arrives, still compressed."""
        try:
            while chunk := self._response.read1(_READ_BYTES, decode_content=False):
                yield chunk
        except TRANSPORT_ERRORS:
            missing = self._response.length_remaining or 0
            where = f"{missing:,} bytes short of its Content-Length" if 0 < missing < 10**15 else "before its end"
            raise FetchError(Cause.CUT_OFF, f"the body broke off {where}") from None
        self._read_to_end = True


class _SocketAdapter(io.RawIOBase):
    """Wraps a connection in as much of a socket's interface as http.client needs."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._connection.read_into(buffer)

    def sendall(self, data: bytes) -> None:
        self._connection.write(data)

    def settimeout(self, seconds: float | None) -> None:
        """Do nothing, since the connection keeps to its own deadline."""

    def close(self) -> None:
        """Do nothing, since http.client calls this on seeing "Connection: close", with the body still to be read."""


class _TolerantResponse(http.client.HTTPResponse):
    """Works around http.client, which takes 103 Early Hints for the response and drops headers after a bad one."""

    def begin(self) -> None:
        stream = self.fp
        self.fp = io.BufferedReader(io.BytesIO(_final_head(_head_lines(stream))))
        super().begin()
        self.fp = stream


class _HttpProtocol(HTTPConnection):
    response_class = _TolerantResponse
    auto_open = 0  # It must never dial for itself, past the address check.


def _final_head(lines: Iterator[bytes]) -> bytes:
    while True:
        status_line = next(filter(None, lines))
        if not (status := _STATUS_LINE.match(status_line)):
            raise FetchError(Cause.CONNECTION, "the answer is not valid HTTP")
        headers = [line for line in iter(lines.__next__, b"") if _HEADER_LINE.match(line)]
        if status[1] == b"101" or not status[1].startswith(b"1"):
            return b"\r\n".join([status_line, *headers, b"\r\n"])


def _head_lines(stream: io.BufferedReader) -> Iterator[bytes]:
    room = _MAX_HEAD_BYTES
    while (line := stream.readline(room)).endswith(b"\n"):
        room -= len(line)
        yield line.rstrip().replace(b"\r", b" ")
    if len(line) == room:
        raise FetchError(Cause.CONNECTION, f"the response's headers run past {_MAX_HEAD_BYTES // 1024} KB")
    raise FetchError(Cause.CONNECTION, "the server closed the connection without a complete answer")
