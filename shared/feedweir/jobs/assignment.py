"""One dispatcher's part of a stack's work, and the limits that go with it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import msgspec

from feedweir.store import dispatcher_state, jobs

ASSIGNMENT_VARIABLE = "FEEDWEIR_ASSIGNMENT"
MAX_DISPATCHERS = len(jobs.SHARDS)
MAX_PER_SHARD = 5_000  # A tick takes this many jobs from a shard, so that catching up fits its time and memory.
MIN_BACKLOG_LIMIT = 20_000
_BACKLOG_PER_WORKER = 5_000  # A poll worker gets through this many messages in about ten minutes.
_MAX_MULTIPLE = 4  # Of MAX_PER_SHARD. A tick looks at the time only between shards, so none may take long.


@dataclass(frozen=True, slots=True)
class Assignment:
    """Which dispatcher this is, and of how many. The default is the only one of a small deployment."""

    number: int = 0  # It counts from 0.
    dispatchers: int = 1
    poll_workers: int = 0

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        return msgspec.json.decode(environ.get(ASSIGNMENT_VARIABLE, "{}"), type=cls)

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()

    @property
    def is_first(self) -> bool:
        """Whether it has the duties that concern the whole store."""
        return self.number == 0

    @property
    def shards(self) -> list[int]:
        return [shard for shard in jobs.SHARDS if dispatcher_state.owner_of(shard, self.dispatchers) == self.number]

    @property
    def per_shard(self) -> int:
        """The jobs that a tick may take from one shard. With fewer shards, it has time for more of each."""
        return MAX_PER_SHARD * min(self.dispatchers, _MAX_MULTIPLE)

    @property
    def backlog_limit(self) -> int:
        """Dispatching stops at this depth of the queues, as jobs in the index can be paused or removed for free."""
        return max(MIN_BACKLOG_LIMIT, _BACKLOG_PER_WORKER * self.poll_workers)


SOLE = Assignment()
