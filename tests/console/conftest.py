import subprocess

import pytest

from tests.console.visiting import signed_in
from tests.support.api import serving
from tests.support.browser import NO_BROWSER, chromium, launched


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
