"""A process that runs feedweir on a store, tells what it prints and logs, and takes orders."""

import logging
import multiprocessing
import resource
import socket
import threading
import time
from contextlib import suppress

from feedweir.client import Client
from feedweir.errors import FeedweirError
from feedweir.model.values import replace
from feedweir.ports import Clock
from feedweir.seams import Lazy
from feedweir.web.client import WebClient
from feedweir.wiring.embedded import EmbeddedBackend
from feedweir.wiring.registry import REGISTRY

_SETTINGS = {
    "allow_networks": "127.0.0.0/8",
    "host_rps": "1000000",
    "autodiscover": "off",
    "first_sync_limit": "all",
    "policy": "fixed",
    "interval": "5m",
}
_NAMED = {code.module for line in REGISTRY.lines for code in vars(line).values() if isinstance(code, Lazy)}
# Forked from a process that has done the imports, which would otherwise take most of each life.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__, "feedweir.parsing.articles.extract", "trafilatura", *sorted(_NAMED)])


class ClockAhead(Clock):
    def __init__(self, ahead):
        self.ahead = ahead

    def time(self):
        return time.time() + self.ahead


def _no_names(_name):
    raise socket.gaierror(socket.EAI_NONAME, "no such name")


def backend_on(folder, clock):
    backend = EmbeddedBackend(folder, _SETTINGS, clock)
    backend.base = replace(backend.base, web=WebClient(backend.base.settings.allow_networks, resolve=_no_names))
    return backend


class Victim:
    """`said` fills with (kind, value): each "event", each "error" that is logged, and the "crash" that ends it."""

    def __init__(self, folder, ahead, *, once, room=None):
        self.said = []
        (taken, self._orders), (heard, told) = _PROCESSES.Pipe(duplex=False), _PROCESSES.Pipe(duplex=False)
        self.process = _PROCESSES.Process(target=_live, args=(folder, ahead, once, room, taken, told), daemon=True)
        self.process.start()
        taken.close()
        told.close()
        self._listener = threading.Thread(target=self._listen, args=(heard,), daemon=True)
        self._listener.start()

    def order(self, what, value=None):
        with suppress(BrokenPipeError):  # one round ends by itself
            self._orders.send((what, value))

    def wait(self):
        self.process.join(90)
        self.process.kill()
        self._listener.join()
        self._orders.close()

    def _listen(self, heard):
        with heard, suppress(EOFError, OSError):
            while True:
                self.said.append(heard.recv())


def _live(folder, ahead, once, room, orders, told):
    clock, turn = ClockAhead(ahead), threading.Lock()

    def tell(kind, value):
        with turn:
            told.send((kind, value))

    def described(problem):
        return str(problem) if isinstance(problem, FeedweirError) else f"unwrapped {problem!r}"

    class Teller(logging.Handler):
        def emit(self, record):
            tell("error", described(record.exc_info[1]) if record.exc_info else record.getMessage())

    logging.getLogger().addHandler(Teller(logging.ERROR))
    threading.excepthook = lambda thread: tell("crash", f"in a thread, {thread.exc_value!r}")
    try:
        with Client(backend_on(folder, clock)) as client:
            run = client.run(once=once)
            _leave_room(room)
            threading.Thread(target=_obey, args=(orders, clock, run), daemon=True).start()
            for event in run:
                tell("event", (event.cursor, event.detail["event_id"]))
    except Exception as problem:
        tell("crash", described(problem))


def _obey(orders, clock, run):
    with suppress(EOFError):
        while (order := orders.recv())[0] != "stop":
            what, value = order
            if what == "ahead":
                clock.ahead = value
            else:
                _leave_room(value)
    run.stop()


def _leave_room(size):
    """No file can be written beyond so many bytes; None lifts the limit."""
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most if size is None else size, most))
