"""Opens connections: it resolves a name once, checks every answer, and connects to exactly those addresses."""

import socket
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from ipaddress import ip_address
from itertools import zip_longest

from feedweir.errors import Cause, FetchError
from feedweir.model.web import Network
from feedweir.web.address_guard import Address, check_addresses
from feedweir.web.connections import Connection, Deadline
from feedweir.web.exchange import Exchange
from feedweir.web.failures import TRANSPORT_ERRORS, no_response_error, reason_for, shorten
from feedweir.web.targets import Origin, Proxy

Resolve = Callable[[str], Sequence[str]]
"""A function that returns a name's IP addresses, or raises OSError if it has none."""

Connect = Callable[[tuple[str, int], float], socket.socket]
"""A function that connects a socket to an IP address and port within a timeout, or raises OSError."""


def system_resolve(host: str) -> list[str]:
    return [str(answer[4][0]) for answer in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def system_connect(address: tuple[str, int], timeout: float) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if ":" in address[0] else socket.AF_INET)
    try:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(timeout)
        sock.connect(address)
    except BaseException:
        sock.close()
        raise
    return sock


class Resolver:
    """Resolves each name on a thread that can be abandoned, because getaddrinfo cannot be interrupted.

    A pool of threads would let a few hanging names hold up the rest.
    """

    def __init__(self, resolve: Resolve) -> None:
        self._resolve = resolve
        self._pending: dict[str, Future[list[Address]]] = {}
        self._lock = threading.Lock()

    def addresses(self, host: str, deadline: Deadline) -> list[Address]:
        with suppress(ValueError):
            return [ip_address(host)]
        timeout = deadline.next_timeout()
        lookup = self._lookup(host)
        if not wait([lookup], timeout).done:
            raise FetchError(Cause.DNS, f"the name {shorten(host)} did not resolve within {round(timeout, 1):g}s")
        if lookup.exception() or not lookup.result():
            raise FetchError(Cause.DNS, f"the name {shorten(host)} does not resolve") from lookup.exception()
        return lookup.result()

    def _lookup(self, host: str) -> Future[list[Address]]:
        with self._lock:
            if host not in self._pending:
                lookup: Future[list[Address]] = Future()
                threading.Thread(target=self._run_lookup, args=(host, lookup), name="feedweir-dns", daemon=True).start()
                self._pending[host] = lookup
            return self._pending[host]

    def _run_lookup(self, host: str, lookup: Future[list[Address]]) -> None:
        try:
            try:
                answers = [ip_address(answer) for answer in dict.fromkeys(self._resolve(host))]
            finally:
                with self._lock:
                    del self._pending[host]
        except Exception as problem:
            lookup.set_exception(problem)
        else:
            lookup.set_result(answers)


class Dialer:
    """Opens a connection to an origin, directly or through a proxy, with TLS if its scheme asks for that."""

    def __init__(self, allowed: Sequence[Network], resolve: Resolve, connect: Connect) -> None:
        self._allowed = tuple(allowed)
        self._resolver = Resolver(resolve)
        self._connect = connect
        self._context: ssl.SSLContext | None = None
        self._context_lock = threading.Lock()

    def dial(self, origin: Origin, proxy: Proxy | None, deadline: Deadline) -> Connection:
        if proxy is None:
            return self._open(origin, deadline)
        try:
            connection = self._open(proxy.origin, deadline)
        except FetchError as problem:
            raise FetchError(problem.cause, f"the proxy: {problem}") from None
        return self._secure(connection, origin, through=proxy)

    def check_for_proxy(self, origin: Origin, deadline: Deadline) -> None:
        """Check a proxied request's host. A DNS failure is let through, as the proxy may know names that we do not."""
        try:
            self._checked_addresses(origin.host, deadline)
        except FetchError as problem:
            if problem.cause is not Cause.DNS:
                raise

    def _open(self, origin: Origin, deadline: Deadline) -> Connection:
        addresses = _interleave_families(self._checked_addresses(origin.host, deadline))
        return self._secure(Connection(self._connect_to_any(origin, addresses, deadline), deadline), origin)

    def _checked_addresses(self, host: str, deadline: Deadline) -> list[Address]:
        addresses = self._resolver.addresses(host, deadline)
        check_addresses(host, addresses, self._allowed)
        return addresses

    def _connect_to_any(self, origin: Origin, addresses: Sequence[Address], deadline: Deadline) -> socket.socket:
        timeout = deadline.next_timeout()
        ends = time.monotonic() + timeout
        problems: list[OSError] = []
        for tried, address in enumerate(addresses):
            # A dead address must leave time for the next.
            allowance = (ends - time.monotonic()) / min(len(addresses) - tried, 3)
            if allowance <= 0:
                break
            try:
                return self._connect((str(address), origin.port), allowance)
            except OSError as problem:
                problems.append(problem)
        # The first error says most, since the last is often just that we have no IPv6.
        if not problems or isinstance(problems[0], TimeoutError):
            raise deadline.timed_out("connection", timeout)
        raise FetchError(Cause.CONNECTION, f"cannot connect to {shorten(origin.endpoint)}: {reason_for(problems[0])}")

    def _secure(self, connection: Connection, origin: Origin, through: Proxy | None = None) -> Connection:
        if origin.scheme != "https":
            return connection
        try:
            if through:
                _tunnel(connection, origin, through)
            connection.start_tls(self._tls(), origin.host)
        except BaseException as problem:
            connection.close()
            if isinstance(problem, TRANSPORT_ERRORS):
                raise no_response_error(problem) from None
            raise
        return connection

    def _tls(self) -> ssl.SSLContext:
        """Make the TLS context once, and only if needed: reading the roots costs more than a hundred requests."""
        with self._context_lock:
            if self._context is None:
                import certifi

                context = ssl.create_default_context()
                context.load_verify_locations(certifi.where())
                context.set_alpn_protocols(["http/1.1"])
                context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # Python 3.13 would refuse what 3.11 and browsers take.
                self._context = context
            return self._context


def _tunnel(connection: Connection, origin: Origin, proxy: Proxy) -> None:
    status = Exchange(connection, "CONNECT", origin.endpoint, {"Host": origin.endpoint, **proxy.headers}).status
    if not 200 <= status < 300:
        advice = "; check its user name and password" if status == 407 else ""
        raise FetchError(Cause.CONNECTION, f"the proxy refused the connection with HTTP {status}{advice}")


def _interleave_families(addresses: Sequence[Address]) -> list[Address]:
    """Alternate the two address families, IPv4 first because Lambda has no IPv6."""
    families = ([address for address in addresses if address.version == version] for version in (4, 6))
    return [address for pair in zip_longest(*families) for address in pair if address is not None]
