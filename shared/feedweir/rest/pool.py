"""The processes in which `feedweir serve` runs the app. Each handles one request at a time."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from feedweir.client import Client
from feedweir.rest import app
from feedweir.rest.answering import answer
from feedweir.tenants.values import ApiKey

_SIZE = 4
_client: Client


class Pool:
    """The processes. If one dies, they are all started afresh."""

    def __init__(self, open_client: Callable[[], Client]) -> None:
        """`open_client` is called in each process, so it must be something that pickles."""
        self._open_client = open_client
        self._processes = self._start()

    async def respond(
        self, event: dict[str, Any], *, public: bool, key: ApiKey | None, base_url: str
    ) -> dict[str, Any]:
        """Answer a request. With a `key`, it is answered as that key's tenant."""
        processes = self._processes
        try:
            return await asyncio.wrap_future(processes.submit(_respond, event, public, key, base_url))
        except BrokenProcessPool:
            if processes is self._processes:
                self._processes = self._start()
            return app.refusal(503, "the process that had this request died; try again")

    def close(self) -> None:
        self._processes.shutdown(cancel_futures=True)

    def _start(self) -> ProcessPoolExecutor:
        # An SQLite connection must not cross a fork, so a clean process imports the API once and forks the workers.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([__name__])
        processes = ProcessPoolExecutor(_SIZE, context, _init_process, (self._open_client,))
        processes.submit(int)  # This starts a process, so that the first request finds one ready.
        return processes


def _init_process(open_client: Callable[[], Client]) -> None:
    global _client
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server gets Ctrl-C too, and lets requests finish.
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    _client = open_client()


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)


def _respond(event: dict[str, Any], public: bool, key: ApiKey | None, base_url: str) -> dict[str, Any]:
    return answer(_client, event, public=public, key=key, base_url=base_url)
