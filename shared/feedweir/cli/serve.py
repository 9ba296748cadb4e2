"""`feedweir serve`, which serves the console and the REST API on this machine."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import click

from feedweir.cli.output import aside, start_logging
from feedweir.cli.session import Session, command
from feedweir.errors import FeedweirError, InvalidInput

if TYPE_CHECKING:
    from feedweir.client import Client

_MIN_TOKEN_LENGTH = 16


@command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8642, show_default=True, help="Use this port; 0 picks one."
)
@click.option("--no-browser", is_flag=True, help="Do not open the console in a browser.")
def serve(session: Session, port: int, no_browser: bool) -> None:
    """Serve the console and the REST API on loopback, until stopped. It polls nothing: "feedweir run" does.

    Requests need the token that it prints, which is new each time unless FEEDWEIR_TOKEN gives one, or a
    tenant's key.
    """
    import secrets
    import webbrowser

    import uvicorn

    from feedweir.rest.gateway import Gateway
    from feedweir.rest.pool import Pool

    client = session.writer
    token = os.environ.get("FEEDWEIR_TOKEN") or secrets.token_urlsafe(32)
    if not (len(token) >= _MIN_TOKEN_LENGTH and token.isascii() and token.isprintable()):
        raise InvalidInput(f"expected {_MIN_TOKEN_LENGTH} or more printable ASCII characters", "FEEDWEIR_TOKEN")
    given = click.get_current_context().find_root().params
    open_client = partial(_open_in_worker, session.open_client, given["verbose"], given["log_json"])
    listener = listen(port)
    # Once it has stopped cleanly, uvicorn raises the signal again.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), listener, closing(Pool(open_client)) as pool:
        gateway = Gateway(pool, token, listener.getsockname()[1], client)
        app = cast(Any, gateway)
        config = uvicorn.Config(app, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=30)
        facts = {"Console": gateway.console_url, "API": gateway.url, "Token": token}
        session.out.record({"url": gateway.url, "token": token, "console": gateway.console_url}, facts)
        if not (no_browser or session.out.as_json) and _has_desktop():
            threading.Thread(target=webbrowser.open, args=(gateway.one_time_url(),), daemon=True).start()
        if not client.is_polling():
            aside(f"Nothing is polling {client.location} yet.")
        uvicorn.Server(config).run([listener])


def _open_in_worker(open_client: Callable[[], "Client"], verbose: bool, log_json: bool) -> "Client":
    """Open a worker process's client. The process logs as the command does, where Python would print tracebacks."""
    start_logging(verbose, as_json=log_json)
    return open_client()


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as problem:
        raise FeedweirError(f"cannot listen on port {port}: {problem.strerror}; try --port") from None
    # asyncio sets this only on sockets that it makes. Without it, a reply's body waits 40 ms for the headers' ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _has_desktop() -> bool:
    """Return whether there is a desktop. Without one, a text browser would take over the terminal."""
    screen = sys.platform in ("darwin", "win32") or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    return screen and sys.stdout.isatty()
