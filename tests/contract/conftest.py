from contextlib import closing

import pytest

from feedweir.backends.embedded.database import Database
from feedweir.ports import Clock
from tests.contract.backends import Aws, Embedded
from tests.contract.tenant_events import events
from tests.support.aws import create_resources
from tests.support.standin import standing_in
from tests.support.world import moto_in_turn


@pytest.fixture(params=["embedded", "aws", "standin"])
def backend(request, tmp_path):
    if request.param == "embedded":
        with closing(Database(tmp_path)) as database:
            yield Embedded(database)
    else:
        with moto_in_turn() if request.param == "aws" else standing_in():
            yield Aws(create_resources())


@pytest.fixture
def log(request, backend, monkeypatch):
    """The log, with any of the test module's `APPENDS` in it. They are made a second apart, from the second 100."""
    for second, owners in enumerate(getattr(request.module, "APPENDS", ()), 100):
        with monkeypatch.context() as patch:
            patch.setattr(Clock, "time", lambda _, second=second: second)
            backend.log.append(events(owners))
    return backend.log
