"""The guarded client. Every request that feedweir makes to a publisher goes through it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from feedweir.errors import Cause, FetchError
from feedweir.model.values import Network
from feedweir.model.web import Permit, Redirect, Request, Response, permit_all
from feedweir.web.body import read_body, stream_body
from feedweir.web.cookies import Cookies
from feedweir.web.deadline import Deadline
from feedweir.web.dialer import Connect, Dialer, system_connect
from feedweir.web.exchange import Exchange
from feedweir.web.headers import headers_for
from feedweir.web.names import Resolve, system_resolve
from feedweir.web.pool import Pool
from feedweir.web.targets import Proxy, Target, proxy_of, redirected, target_of
from feedweir.web.wire import Wire

_REDIRECTS = (301, 302, 303, 307, 308)
_REPEATABLE = ("GET", "HEAD")
_MEDIA = {"audio": "audio", "video": "a video", "image": "an image"}


class WebClient:
    """Safe on threads."""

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
        proxy = proxy_of(request.proxy) if request.proxy else None
        url, target, secrets = request.url, target_of(request.url), request.secret_headers
        redirects: list[Redirect] = []
        cookies = Cookies()
        while True:
            headers = headers_for(request, target.origin, secrets, cookies.header_for(target))
            with permit(url), self._exchange(request, target, proxy, headers.sent, deadline) as answer:
                location = answer.location if answer.status in _REDIRECTS and request.method in _REPEATABLE else None
                if not location:
                    body, cut = _body(answer, request, deadline)
                    return Response(url, answer.status, answer.headers, headers.recorded, body, tuple(redirects), cut)
            if answer.set_cookies:
                cookies.keep(target, answer.set_cookies)
            source, target = target, redirected(target, location)
            if not source.origin.shares_secrets_with(target.origin):
                secrets = {}  # for good, or a stranger could send us back to a page of its choosing with them
            url = target.url
            redirects.append(Redirect(answer.status, url))
            if len(redirects) > request.limits.max_redirects:
                raise _too_many(request, redirects)

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _exchange(
        self, request: Request, target: Target, proxy: Proxy | None, headers: Mapping[str, str], deadline: Deadline
    ) -> Iterator[Exchange]:
        route, path = (target.origin, proxy), target.path
        if proxy:
            self._dialer.check_for_proxy(target.origin, deadline)
            if target.origin.scheme == "http":  # https goes through a tunnel, where the proxy sees no request
                path, headers = target.url, {**headers, **proxy.headers}

        def ask(wire: Wire) -> Exchange:
            wire.deadline = deadline
            try:
                return Exchange(wire, request.method, path, headers, request.body)
            except BaseException:
                wire.close()
                raise

        answer = None
        if idle := self._pool.take(route):
            try:
                answer = ask(idle)
            except FetchError as problem:
                # The server may have been closing the connection just as we took it.
                if problem.cause is Cause.TIMEOUT or request.method not in _REPEATABLE:
                    raise
        answer = answer or ask(self._dialer.dial(target.origin, proxy, deadline))
        try:
            yield answer
        finally:
            if answer.leaves_wire_clean:
                self._pool.keep(route, answer.wire)
            else:
                answer.wire.close()


def _body(answer: Exchange, request: Request, deadline: Deadline) -> tuple[bytes, FetchError | None]:
    if request.sink and 200 <= answer.status < 300:
        chunks = answer.chunks() if answer.has_body else iter(())
        request.sink(answer.headers, stream_body(chunks, answer.headers, request.limits.max_body_bytes, deadline))
        return b"", None
    if not answer.has_body or request.sink:  # an error's page would be read up to a limit that is meant for a stream
        return b"", None
    media = _MEDIA.get(answer.headers.get("content-type", "").partition("/")[0].lower())
    if media and request.refuse_media and 200 <= answer.status < 300:
        return b"", FetchError(Cause.MEDIA, f"got {media}, not a feed or a page")
    encoding = answer.headers.get("content-encoding", "")
    return read_body(answer.chunks(), encoding, request.limits.max_body_bytes, deadline)


def _too_many(request: Request, redirects: Sequence[Redirect]) -> FetchError:
    visited = [request.url, *(redirect.target for redirect in redirects)]
    if len(set(visited)) < len(visited):
        return FetchError(Cause.REDIRECTS, "the redirects go round in a loop")
    return FetchError(Cause.REDIRECTS, f"more redirects than max_redirects ({request.limits.max_redirects})")
