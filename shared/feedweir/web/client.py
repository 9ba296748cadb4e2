"""The guarded client. Every request that feedweir makes to a publisher goes through it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from feedweir.errors import Cause, FetchError
from feedweir.model.web import Network, Permit, Redirect, Request, Response, permit_all
from feedweir.web.body import read_body, stream_body
from feedweir.web.connections import Connection, Deadline, Pool
from feedweir.web.dialer import Connect, Dialer, Resolve, system_connect, system_resolve
from feedweir.web.exchange import Exchange
from feedweir.web.headers import Cookies, headers_for
from feedweir.web.targets import Proxy, Target, parse_proxy, parse_target, redirect_target

_REDIRECTS = (301, 302, 303, 307, 308)
_REPEATABLE = ("GET", "HEAD")
_MEDIA = {"audio": "audio", "video": "a video", "image": "an image"}


class WebClient:
    """A thread-safe HTTP client that checks every address, follows redirects, and enforces a request's limits."""

    def __init__(
        self,
        allow_networks: Sequence[Network] = (),
        *,
        resolve: Resolve = system_resolve,
        connect: Connect = system_connect,
    ) -> None:
        self._dialer = Dialer(allow_networks, resolve, connect)
        self._pool = Pool()

    def fetch(self, request: Request, permit: Permit = permit_all) -> Response:
        deadline = Deadline(request.limits)
        proxy = parse_proxy(request.proxy) if request.proxy else None
        url, target, secrets = request.url, parse_target(request.url), request.secret_headers
        redirects: list[Redirect] = []
        cookies = Cookies()
        while True:
            headers = headers_for(request, target.origin, secrets, cookies.header_for(target))
            with permit(url), self._exchange(request, target, proxy, headers.sent, deadline) as exchange:
                is_redirect = exchange.status in _REDIRECTS and request.method in _REPEATABLE
                location = exchange.location if is_redirect else None
                if not location:
                    body, cut = _read_body(exchange, request, deadline)
                    return Response(
                        url, exchange.status, exchange.headers, headers.recorded, body, tuple(redirects), cut
                    )
            if exchange.set_cookies:
                cookies.keep(target, exchange.set_cookies)
            source, target = target, redirect_target(target, location)
            if not source.origin.shares_secrets_with(target.origin):
                secrets = {}  # They are dropped for good, or a stranger could redirect back to any page with them.
            url = target.url
            redirects.append(Redirect(exchange.status, url))
            if len(redirects) > request.limits.max_redirects:
                raise _redirect_error(request, redirects)

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _exchange(
        self, request: Request, target: Target, proxy: Proxy | None, headers: Mapping[str, str], deadline: Deadline
    ) -> Iterator[Exchange]:
        route, path = (target.origin, proxy), target.path
        if proxy:
            self._dialer.check_for_proxy(target.origin, deadline)
            if target.origin.scheme == "http":  # An https request is tunnelled, so the proxy does not see it.
                path, headers = target.url, {**headers, **proxy.headers}

        def send(connection: Connection) -> Exchange:
            connection.deadline = deadline
            try:
                return Exchange(connection, request.method, path, headers, request.body)
            except BaseException:
                connection.close()
                raise

        exchange = None
        if idle := self._pool.take(route):
            try:
                exchange = send(idle)
            except FetchError as problem:
                # The server may have been closing the connection just as we took it.
                if problem.cause is Cause.TIMEOUT or request.method not in _REPEATABLE:
                    raise
        exchange = exchange or send(self._dialer.dial(target.origin, proxy, deadline))
        try:
            yield exchange
        finally:
            if exchange.is_reusable:
                self._pool.keep(route, exchange.connection)
            else:
                exchange.connection.close()


def _read_body(exchange: Exchange, request: Request, deadline: Deadline) -> tuple[bytes, FetchError | None]:
    if request.sink and 200 <= exchange.status < 300:
        chunks = exchange.chunks() if exchange.has_body else iter(())
        request.sink(exchange.headers, stream_body(chunks, exchange.headers, request.limits.max_body_bytes, deadline))
        return b"", None
    if not exchange.has_body or request.sink:  # An error's page would be read up to a limit that is meant for a stream.
        return b"", None
    media = _MEDIA.get(exchange.headers.get("content-type", "").partition("/")[0].lower())
    if media and 200 <= exchange.status < 300:
        return b"", FetchError(Cause.MEDIA, f"got {media}, not a feed or a page")
    encoding = exchange.headers.get("content-encoding", "")
    return read_body(exchange.chunks(), encoding, request.limits.max_body_bytes, deadline)


def _redirect_error(request: Request, redirects: Sequence[Redirect]) -> FetchError:
    visited = [request.url, *(redirect.target for redirect in redirects)]
    if len(set(visited)) < len(visited):
        return FetchError(Cause.REDIRECTS, "the redirects go round in a loop")
    return FetchError(Cause.REDIRECTS, f"more redirects than max_redirects ({request.limits.max_redirects})")
