"""Stacks on the emulator, each deployed once for all the tests that ask for it."""

import pytest

from tests.deploy.emulator import POLL_THREADS, Emulator


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items):
    for item in items:
        if "emulator" in item.fixturenames:
            item.add_marker(pytest.mark.deploy)
            # Tests that deploy for themselves get another worker and emulator, so that the two groups' waits overlap.
            item.add_marker(pytest.mark.xdist_group("shared-stack" if "stack" in item.fixturenames else "own-stack"))


@pytest.fixture(scope="session")
def emulator(tmp_path_factory):
    with Emulator(tmp_path_factory.mktemp("emulator")) as running:
        yield running


@pytest.fixture(scope="session")
def stack(emulator):
    """The stack that tests share, so each should mind its own feeds. Its schedule is off: `tick()` dispatches."""
    return emulator.deploy("manual", schedule="off", public_routes="on", concurrency=POLL_THREADS)
