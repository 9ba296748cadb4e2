"""Open connections, which keep to a fetch's deadline, and the pool of idle ones."""

import socket
import ssl
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

from urllib3.util import wait_for_read
from urllib3.util.ssltransport import SSLTransport

from feedweir.errors import Cause, FetchError
from feedweir.model.web import Limits
from feedweir.web.targets import Origin, Proxy

T = TypeVar("T")
MAX_IDLE = 128  # The limit is for all hosts together, since Lambda allows 1,024 descriptors.
MAX_IDLE_SECONDS = 30  # A NAT silently forgets an idle connection, and using it then costs a whole timeout.

Route = tuple[Origin, Proxy | None]


class Deadline:
    """The time that one fetch has left."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._ends = time.monotonic() + limits.deadline

    def next_timeout(self) -> float:
        """Return the seconds that the next wait may last, or raise FetchError if none are left."""
        left = self._ends - time.monotonic()
        if left <= 0:
            raise self._overdue_error()
        return min(left, self._limits.request_timeout)

    def check(self) -> None:
        self.next_timeout()

    def timed_out(self, awaited: str, timeout: float) -> FetchError:
        """Return the error for a wait that used up its timeout, naming the limit that set it."""
        if timeout < self._limits.request_timeout:
            return self._overdue_error()
        return FetchError(Cause.TIMEOUT, f"no {awaited} within {timeout:g}s")

    def _overdue_error(self) -> FetchError:
        return FetchError(Cause.TIMEOUT, f"not finished within the deadline of {self._limits.deadline:g}s")


class Connection:
    """An open socket on which no wait outlasts the deadline.

    A drip of bytes would renew a socket's own timeout for ever, so each call gets only the time that is left.
    """

    def __init__(self, sock: socket.socket, deadline: Deadline) -> None:
        self.deadline = deadline  # It is the deadline of whichever fetch is using the connection.
        self._socket = sock
        self._inner_tls: SSLTransport | None = None

    def start_tls(self, context: ssl.SSLContext, host: str) -> None:
        if isinstance(self._socket, ssl.SSLSocket):
            # This is TLS through an https proxy. The inner layer calls our `recv` and `sendall`, so it keeps the
            # deadline.
            self._inner_tls = SSLTransport(cast(socket.socket, self), context, host)
        else:
            self._socket = context.wrap_socket(self._socket, server_hostname=host, do_handshake_on_connect=False)
            self._call_with_timeout("TLS handshake", self._socket.do_handshake)

    def read_into(self, buffer: Any) -> int:
        if self._inner_tls:
            return cast(int, self._inner_tls.recv_into(buffer))
        return self._call_with_timeout("answer", self._socket.recv_into, buffer)

    def write(self, data: bytes) -> None:
        (self._inner_tls or self).sendall(data)

    def recv(self, size: int) -> bytes:
        return self._call_with_timeout("answer", self._socket.recv, size)

    def sendall(self, data: bytes) -> None:
        unsent = memoryview(data)
        while unsent:
            unsent = unsent[self._call_with_timeout("answer", self._socket.send, unsent) :]

    def is_reusable(self) -> bool:
        """Check an idle connection. One with something to read has been closed, or is out of step."""
        return not wait_for_read(self._socket, timeout=0)

    def close(self) -> None:
        self._socket.close()

    def _call_with_timeout(self, awaited: str, call: Callable[..., T], *arguments: object) -> T:
        timeout = self.deadline.next_timeout()
        if timeout != self._socket.gettimeout():
            self._socket.settimeout(timeout)
        try:
            return call(*arguments)
        except TimeoutError:
            raise self.deadline.timed_out(awaited, timeout) from None


class _Idle(NamedTuple):
    route: Route
    connection: Connection
    expires: float


class Pool:
    """Idle connections, kept for the next request on the same route."""

    def __init__(self) -> None:
        self._idle: deque[_Idle] = deque()  # The oldest is first.
        self._capacity = MAX_IDLE
        self._lock = threading.Lock()

    def take(self, route: Route) -> Connection | None:
        while connection := self._take_newest(route):
            if connection.is_reusable():
                return connection
            connection.close()
        return None

    def keep(self, route: Route, connection: Connection) -> None:
        with self._lock:
            self._idle.append(_Idle(route, connection, time.monotonic() + MAX_IDLE_SECONDS))
            self._trim()

    def close(self) -> None:
        """Close the idle connections. Those now in use are closed as they come back."""
        with self._lock:
            self._capacity = 0
            self._trim()

    def _take_newest(self, route: Route) -> Connection | None:
        with self._lock:
            self._trim()
            for age, idle in enumerate(reversed(self._idle), 1):
                if idle.route == route:
                    del self._idle[-age]
                    return idle.connection
        return None

    def _trim(self) -> None:
        now = time.monotonic()
        while self._idle and (len(self._idle) > self._capacity or self._idle[0].expires < now):
            self._idle.popleft().connection.close()
