"""One request and its response. urllib3 speaks HTTP, on a wire that we opened and that we alone close."""

import http.client
import io
import re
from collections.abc import Iterator, Mapping
from typing import Any

from urllib3.connection import HTTPConnection

from feedweir.errors import Cause, FetchError
from feedweir.web.failures import TRANSPORT_ERRORS, unanswered
from feedweir.web.wire import Wire

_READ_BYTES = 65_536
_MAX_HEAD_BYTES = 131_072
_STATUS_LINE = re.compile(rb"HTTP/\S+\s+(\d{3})\b")
_HEADER_LINE = re.compile(rb"[!-9;-~]+:|[ \t]")


class Exchange:
    """Making one sends the request and reads the response's headers."""

    def __init__(
        self, wire: Wire, method: str, path: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> None:
        self.wire = wire
        connection = _Connection("", timeout=None)
        connection.sock = _LentWire(wire)
        try:
            connection.request(method, path, body, headers, preload_content=False, decode_content=False)
            self._response = connection.getresponse()
        except TRANSPORT_ERRORS as problem:
            raise unanswered(problem) from None
        self.status = self._response.status
        self.headers = {name.lower(): value for name, value in self._response.headers.itermerged()}
        self.has_body = method != "HEAD" and self.status not in (101, 204, 304)
        self._kept_alive = not connection.is_closed and self.status != 101
        self._read_to_end = not self.has_body or self._response.length_remaining == 0

    @property
    def location(self) -> str | None:
        """Proxies and frameworks can each add one, and joined they would be no address."""
        return next(iter(self._response.headers.getlist("location")), None)

    @property
    def set_cookies(self) -> list[str]:
        """Apart, since an expiry date has a comma in it."""
        return self._response.headers.getlist("set-cookie")

    @property
    def leaves_wire_clean(self) -> bool:
        return self._kept_alive and self._read_to_end

    def chunks(self) -> Iterator[bytes]:
        """The body as it arrives, still compressed."""
        try:
            while chunk := self._response.read1(_READ_BYTES, decode_content=False):
                yield chunk
        except TRANSPORT_ERRORS:
            missing = self._response.length_remaining or 0
            where = f"{missing:,} bytes short of its Content-Length" if 0 < missing < 10**15 else "before its end"
            raise FetchError(Cause.CUT_OFF, f"the body broke off {where}") from None
        self._read_to_end = True


class _LentWire(io.RawIOBase):
    """As much of a socket as http.client needs."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire

    def makefile(self, mode: str) -> io.BufferedReader:
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._wire.read_into(buffer)

    def sendall(self, data: bytes) -> None:
        self._wire.write(data)

    def settimeout(self, seconds: float | None) -> None:
        """The wire keeps its own time."""

    def close(self) -> None:
        """http.client closes its socket as soon as it sees "Connection: close", with the body still to be read."""


class _TolerantResponse(http.client.HTTPResponse):
    """Left alone, http.client takes 103 Early Hints for the answer, and drops every header after a malformed one."""

    def begin(self) -> None:
        stream = self.fp
        self.fp = io.BufferedReader(io.BytesIO(_final_head(_head_lines(stream))))
        super().begin()
        self.fp = stream


class _Connection(HTTPConnection):
    response_class = _TolerantResponse
    auto_open = 0  # it must never dial for itself, past the address check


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
