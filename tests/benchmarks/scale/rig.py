"""Both back ends on default settings, in real time, with every siteN.example on loopback."""

import logging
import multiprocessing
import os
import re
import socket
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from unittest import mock

from feedweir.model.values import replace
from feedweir.ports import Clock
from feedweir.web.client import WebClient
from feedweir.wiring.aws import AwsBackend
from feedweir.wiring.embedded import EmbeddedBackend
from tests.support.aws import create_resources
from tests.support.feeds import rss
from tests.support.standin import standing_in

START = 1_798_020_000
CALL = 0.010  # seconds that AWS takes to answer
_SETTINGS = {"allow_networks": "127.0.0.0/8", "rsshub_url": "off", "policy": "fixed"}
_NO_ACCOUNT = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_DEFAULT_REGION": "us-east-1"}


class SetClock(Clock):
    """It runs at the real pace from wherever it is set."""

    def __init__(self, epoch=START):
        self.set(epoch)

    def set(self, epoch):
        self.offset = epoch - time.time()

    def time(self):
        return time.time() + self.offset


@contextmanager
def embedded(folder, clock):
    with closing(_on_loopback(EmbeddedBackend(folder, _SETTINGS, clock))) as backend:
        yield backend


@contextmanager
def stack(clock):
    with (
        mock.patch.dict(os.environ, _NO_ACCOUNT, AWS_EC2_METADATA_DISABLED="true"),
        standing_in(clock) as cloud,
        closing(_on_loopback(AwsBackend(create_resources(), _SETTINGS, clock, is_lambda=True))) as backend,
    ):
        yield backend, cloud


@contextmanager
def slowed(cloud):
    """Gives the list of the calls that are made."""
    calls, before = [], cloud.around

    def around(call, proceed):
        calls.append(call.operation)
        time.sleep(CALL)
        return proceed()

    cloud.around = around
    yield calls
    cloud.around = before


def side_by_side(function, *arguments):
    """Each call in a new process, and all at once, so that they meet the same noise."""
    with ProcessPoolExecutor(len(arguments[0]), multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        return list(pool.map(function, *arguments))


def address(port, number):
    return f"http://site{number}.example:{port}/feed"


def number_of(visit):
    return int(re.match(r"site(\d+)", visit.headers["host"])[1])


def document(visit):
    return rss(*(3 * number_of(visit) + item for item in range(3)))


def _on_loopback(backend):
    logging.getLogger("feedweir").setLevel(logging.ERROR)
    backend.base = replace(backend.base, web=WebClient(backend.base.settings.allow_networks, resolve=_resolve))
    return backend


def _resolve(name):
    if not re.fullmatch(r"site\d+\.example", name):
        raise socket.gaierror(socket.EAI_NONAME, "no such name")
    return ["127.0.0.1"]
