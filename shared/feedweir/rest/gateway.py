"""An ASGI app that does what API Gateway does on AWS: authenticate, throttle, and turn a request into an event.

It also serves the console's files, which hold no data and so need no token.
"""

import asyncio
import base64
import secrets
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, urlsplit

from feedweir.client import Client
from feedweir.rest import key_auth
from feedweir.rest.app import refusal
from feedweir.rest.pool import Pool
from feedweir.rest.public_routes import is_public
from feedweir.tenants import keys
from feedweir.tenants.values import ApiKey

RATE, BURST = 10, 20  # A public route takes this many requests a second, and at once.
MAX_REQUEST_BYTES = 4_000_000  # This is about what Lambda accepts, once it is in Base64.
_PROCESSES_PER_TENANT = 2  # One tenant's slow requests must leave some of the pool to the others.
_CONSOLE_FOLDER = Path(__file__).with_name("console")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
# With no Trusted Types policy allowed, the browser refuses every way of turning a string into markup or script.
_CONSOLE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_CONSOLE_HEADERS = {
    "Content-Security-Policy": _CONSOLE_POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}

Message = dict[str, Any]


class Throttle:
    """A token bucket for each kind of public route. It is used from one event loop, so it takes no lock."""

    def __init__(self) -> None:
        self._full_at: dict[tuple[str, str], float] = {}

    def admits(self, method: str, path: str, now: float) -> bool:
        """Return whether a request may go on. Only a path's first part counts, as a stranger can invent the rest."""
        kind = method, path.split("/")[1]
        full_at = max(self._full_at.get(kind, now), now)
        if round((full_at - now) * RATE, 6) > BURST - 1:
            return False
        self._full_at[kind] = full_at + 1 / RATE
        return True


@dataclass(frozen=True)
class Gateway:
    """The ASGI app of `feedweir serve`. It lets requests in, and `pool` answers them."""

    pool: Pool
    token: str
    port: int
    client: Client
    throttle: Throttle = field(default_factory=Throttle)
    _one_time_paths: set[str] = field(default_factory=set)
    _tenant_slots: defaultdict[str, asyncio.Semaphore] = field(
        default_factory=lambda: defaultdict(lambda: asyncio.Semaphore(_PROCESSES_PER_TENANT))
    )

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def console_url(self) -> str:
        return f"{self.url}/#token={quote(self.token, safe='')}"

    def one_time_url(self) -> str:
        """Make an address that redirects to `console_url` once. Other users can see a browser's command line."""
        path = f"/console/{secrets.token_urlsafe(32)}"
        self._one_time_paths.add(path)
        return self.url + path

    async def __call__(
        self, scope: Message, receive: Callable[[], Awaitable[Message]], send: Callable[[Message], Awaitable[None]]
    ) -> None:
        reply = await self._reply(scope, receive)
        body = base64.b64decode(reply["body"]) if reply.get("isBase64Encoded") else reply["body"].encode()
        headers = {**reply["headers"], **({} if reply["statusCode"] == 304 else {"Content-Length": str(len(body))})}
        pairs = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
        await send({"type": "http.response.start", "status": reply["statusCode"], "headers": pairs})
        await send({"type": "http.response.body", "body": body})

    async def _reply(self, scope: Message, receive: Callable[[], Awaitable[Message]]) -> Message:
        method, path, headers = _request_of(scope)
        public = is_public(method, path)
        has_key = not public and self._has_key(headers)
        if refused := self._wrong_host(headers, through_proxy=public or has_key):
            return refused
        if has_key:
            return await self._reply_to_tenant(scope, receive, headers)
        if method == "GET" and (page := self._console(path)):
            return page
        if not public and not self._has_token(headers):
            detail = 'Authorization: expected "Bearer TOKEN", with the token that "feedweir serve" printed, or a key'
            return refusal(401, detail, **{"WWW-Authenticate": "Bearer"})
        if public and not self.throttle.admits(method, path, time.monotonic()):
            return refusal(429, f"a public route takes {RATE} requests a second", **{"Retry-After": "1"})
        return await self._forward(scope, receive, public=public, key=None)

    async def _reply_to_tenant(
        self, scope: Message, receive: Callable[[], Awaitable[Message]], headers: Mapping[str, str]
    ) -> Message:
        key = await asyncio.to_thread(key_auth.admit, self.client, headers)
        if not isinstance(key, ApiKey):
            return key
        async with self._tenant_slots[key.tenant_id]:
            return await self._forward(scope, receive, public=False, key=key)

    async def _forward(
        self, scope: Message, receive: Callable[[], Awaitable[Message]], *, public: bool, key: ApiKey | None
    ) -> Message:
        """Read the body of a request that has been let in, and have the pool answer it."""
        method, path, headers = _request_of(scope)
        body, more = bytearray(), True
        while more:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if message["type"] == "http.disconnect":  # Half a list must not be imported.
                return refusal(400, "the request broke off")
            if len(body) > MAX_REQUEST_BYTES:
                return refusal(413, f"a request can have at most {MAX_REQUEST_BYTES:,} bytes")
        event = event_for(method, path, scope["query_string"].decode("latin-1"), headers, bytes(body))
        return await self.pool.respond(event, public=public, key=key, base_url=f"http://{headers['host']}")

    def _console(self, path: str) -> Message | None:
        if path in self._one_time_paths:
            self._one_time_paths.remove(path)
            headers = {"Location": self.console_url, "Cache-Control": "no-store"}
            return {"statusCode": 303, "headers": headers, "body": ""}
        if file := _console_files().get("/console/index.html" if path == "/" else path):
            headers = _CONSOLE_HEADERS | {"Content-Type": f"{_MEDIA_TYPES[file.suffix]}; charset=utf-8"}
            return {"statusCode": 200, "headers": headers, "body": file.read_text("utf-8")}
        return None

    def _wrong_host(self, headers: Mapping[str, str], *, through_proxy: bool) -> Message | None:
        """Return a refusal unless the Host is ours. A web page can point its name at loopback, but not set this."""
        ours = [f"{name}:{self.port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")]
        host = headers.get("host", "").lower()
        if host in ours or (through_proxy and self._is_public_host(host)):
            return None
        return refusal(403, f"Host: expected {' or '.join(ours)}")

    def _is_public_host(self, host: str) -> bool:
        """Say whether this is the host of `public_url`, which leads here through the user's own proxy."""
        if _host_of(self.client.public_url) != host:
            self.client.config.refresh()  # It may have just been set.
        return _host_of(self.client.public_url) == host

    def _has_token(self, headers: Mapping[str, str]) -> bool:
        return secrets.compare_digest(key_auth.bearer_token(headers).encode(), self.token.encode())

    def _has_key(self, headers: Mapping[str, str]) -> bool:
        """Say whether the request claims to be a tenant's. The operator's token never does, whatever it looks like."""
        return key_auth.bearer_token(headers).startswith(keys.PREFIX) and not self._has_token(headers)


def _host_of(url: str | None) -> str | None:
    return urlsplit(url).netloc.lower() if url else None


def _request_of(scope: Message) -> tuple[str, str, dict[str, str]]:
    """Return a request's method, path and headers. A HEAD is answered as a GET, and the server drops the body."""
    headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
    return "GET" if scope["method"] == "HEAD" else scope["method"], scope["raw_path"].decode("latin-1"), headers


def event_for(method: str, path: str, query: str, headers: Mapping[str, str], body: bytes) -> Message:
    """Make an event in version 2.0 of the HTTP API's payload format."""
    parameters = parse_qs(query, keep_blank_values=True)
    return {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": query,
        "queryStringParameters": {name: ",".join(values) for name, values in parameters.items()},
        "headers": dict(headers),
        "requestContext": {"stage": "$default", "http": {"method": method, "path": path}},
        "body": base64.b64encode(body).decode() if body else None,
        "isBase64Encoded": bool(body),
    }


@cache
def _console_files() -> dict[str, Path]:
    """List the files beforehand, so that no request's path is ever joined to the folder's."""
    found = (file for file in _CONSOLE_FOLDER.rglob("*") if file.suffix in _MEDIA_TYPES)
    return {f"/console/{file.relative_to(_CONSOLE_FOLDER).as_posix()}": file for file in found}
