"""One request and its response, over a connection that we opened and that we alone close.

The heads are written and read here, since most answers have nothing else. urllib3 reads a body.
"""

import http.client
import io
import re
import socket
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast

from urllib3 import HTTPResponse

from feedweir.errors import Cause, FetchError
from feedweir.web.connections import Connection
from feedweir.web.failures import TRANSPORT_ERRORS, no_response_error

_READ_BYTES = 65_536
_MAX_HEAD_BYTES = 131_072
_MAX_HEADERS = 100
_STATUS_LINE = re.compile(r"HTTP/(1\.\S*|0\.9)\s+([1-9]\d\d)(?!\S)", re.ASCII)
_HEADER_LINE = re.compile(r"([!-9;-~]+):[ \t]*(.*)")
_FRAMING = ("content-length", "transfer-encoding")


class Head(NamedTuple):
    version: str
    status: int
    fields: dict[str, list[str]]  # Names are in lower case.


class Exchange:
    """A request and its response. Constructing one sends the request and reads the response's headers."""

    def __init__(
        self, connection: Connection, method: str, path: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> None:
        self.connection = connection
        self._body: HTTPResponse | None
        stream: io.BufferedReader = io.BufferedReader(_RawStream(connection))
        try:
            connection.write(_request_head(method, path, headers, body))
            if body:
                connection.write(body)
            head = _final_head(_head_lines(stream))
            self.status, self._fields = head.status, head.fields
            self.headers = {name: ", ".join(values) for name, values in head.fields.items()}
            self.has_body = method not in ("HEAD", "CONNECT") and self.status not in (101, 204, 304)
            self._body, ends_by_closing = _open_body(head, stream) if self.has_body else (None, False)
        except TRANSPORT_ERRORS as problem:
            raise no_response_error(problem) from None
        self._kept_alive = self.status != 101 and not ends_by_closing and _stays_open(head.version, self.headers)
        self._read_to_end = self._body is None or self._body.length_remaining == 0

    @property
    def location(self) -> str | None:
        """The first Location header. Proxies and frameworks can each add one, and joined they would be no address."""
        return next(iter(self._fields.get("location", ())), None)

    @property
    def set_cookies(self) -> list[str]:
        """The Set-Cookie headers, kept apart because an expiry date has a comma in it."""
        return self._fields.get("set-cookie", [])

    @property
    def is_reusable(self) -> bool:
        return self._kept_alive and self._read_to_end

    def chunks(self) -> Iterator[bytes]:
        """Yield the body as it arrives, still compressed."""
        if self._body is None:
            return
        try:
            while chunk := self._body.read1(_READ_BYTES, decode_content=False):
                yield chunk
        except TRANSPORT_ERRORS:
            missing = self._body.length_remaining or 0
            where = f"{missing:,} bytes short of its Content-Length" if 0 < missing < 10**15 else "before its end"
            raise FetchError(Cause.CUT_OFF, f"the body broke off {where}") from None
        self._read_to_end = True


class _RawStream(io.RawIOBase):
    """A connection as a file. Closing it leaves the connection open."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._connection.read_into(buffer)


class _Replay(NamedTuple):
    """As much of a socket as http.client needs to read a head."""

    head: bytes

    def makefile(self, mode: str) -> io.BytesIO:
        return io.BytesIO(self.head)


def _request_head(method: str, path: str, headers: Mapping[str, str], body: bytes | None) -> bytes:
    """Nothing here can hold a line break: web.targets escapes the path, and web.headers checks the headers."""
    if body is not None:  # Only we know the body's length.
        headers = {name: value for name, value in headers.items() if name.lower() not in _FRAMING}
        headers["Content-Length"] = str(len(body))
    lines = [f"{name}: {value}\r\n" for name, value in headers.items()]
    return f"{method} {path} HTTP/1.1\r\n{''.join(lines)}\r\n".encode("latin-1")


def _open_body(head: Head, stream: io.BufferedReader) -> tuple[HTTPResponse, bool]:
    """Return a reader of the body, and whether only the connection's end shows where the body ends."""
    framing = {name: head.fields[name] for name in _FRAMING if name in head.fields}
    lines = [f"{name}: {values[0]}\r\n" for name, values in framing.items()]
    replayed = _Replay(f"HTTP/1.1 200 OK\r\n{''.join(lines)}\r\n".encode("latin-1"))
    framed = http.client.HTTPResponse(cast(socket.socket, replayed))
    framed.begin()
    framed.fp = stream
    headers = {name: ", ".join(values) for name, values in framing.items()}
    reader = HTTPResponse(framed, headers, 200, preload_content=False, decode_content=False, original_response=framed)
    return reader, framed.will_close


def _stays_open(version: str, headers: Mapping[str, str]) -> bool:
    """Whether the server will take another request on the connection (RFC 9112 §9.3)."""
    options = headers.get("connection", "").lower()
    return "close" not in options and (version not in ("0.9", "1.0") or "keep-alive" in options)


def _final_head(lines: Iterator[str]) -> Head:
    """Read the response's head, passing over interim ones such as 103 Early Hints."""
    while True:
        status_line = _STATUS_LINE.match(next(filter(None, lines)))
        if not status_line:
            raise FetchError(Cause.CONNECTION, "the answer is not valid HTTP")
        status, header_lines = int(status_line[2]), list(iter(lines.__next__, ""))
        if status == 101 or status >= 200:
            return Head(status_line[1], status, _fields_in(header_lines))


def _fields_in(lines: list[str]) -> dict[str, list[str]]:
    """Read the headers, passing over any other line, such as a script's warning."""
    fields: dict[str, list[str]] = {}
    values: list[str] = []
    for line in lines:
        if field := _HEADER_LINE.match(line):
            values = fields.setdefault(field[1].lower(), [])
            values.append(field[2])
        elif values and line[0] in " \t":  # The last value is folded (RFC 9112 §5.2).
            values[-1] = " ".join(filter(None, (values[-1], line.lstrip(" \t"))))
    if sum(map(len, fields.values())) > _MAX_HEADERS:
        raise FetchError(Cause.CONNECTION, f"the response has more than {_MAX_HEADERS} headers")
    return fields


def _head_lines(stream: io.BufferedReader) -> Iterator[str]:
    room = _MAX_HEAD_BYTES
    while (line := stream.readline(room)).endswith(b"\n"):
        room -= len(line)
        yield line.replace(b"\0", b" ").rstrip().replace(b"\r", b" ").decode("latin-1")  # RFC 9110 §5.5.
    if len(line) == room:
        raise FetchError(Cause.CONNECTION, f"the response's headers run past {_MAX_HEAD_BYTES // 1024} KB")
    raise FetchError(Cause.CONNECTION, "the server closed the connection without a complete answer")
