import subprocess

import pytest

from feedweir.wiring.embedded import EmbeddedBackend
from tests.console.visiting import signed_in
from tests.support.api import serving
from tests.support.browser import NO_BROWSER, chromium, launched
from tests.support.world import SETTINGS, EmbeddedWorld, FakeClock


@pytest.fixture(scope="module")
def browser():
    if not chromium():
        pytest.skip(NO_BROWSER)
    with launched() as running:
        yield running


@pytest.fixture
def served(browser, weir):
    with serving(weir) as server:
        yield server


@pytest.fixture
def page(browser, served):
    with signed_in(browser, served) as opened:
        yield opened


@pytest.fixture
def workers(weir):
    with weir.start("run", stdout=subprocess.DEVNULL) as process:
        yield
        process.terminate()


@pytest.fixture
def store(weir, served):
    """The store that is being served. Its work is done only when a test advances it."""
    clock = FakeClock()
    world = EmbeddedWorld(EmbeddedBackend(weir.store, SETTINGS, clock), clock)
    with world.client:
        yield world
