"""The seam at which a feature says what it erases when a tenant leaves."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from feedweir.model.jobs import Lane
from feedweir.ports import Context
from feedweir.seams import Lazy, Line
from feedweir.store.departures import Departure

ERASE_TENANT = "erase-tenant"


class Stage(Enum):
    """When an eraser runs. All but the first stage run again once late writes have landed."""

    ACCESS = auto()  # It ends the tenant's access or its alerts, before its feeds are even listed.
    FEEDS = auto()  # The feeds have stopped, and their entries can still be read.
    TRACES = auto()  # The feeds and their entries have gone.


@dataclass(frozen=True)
class Eraser(Line):
    """Something that is erased with a tenant. It must be safe to repeat.

    A long one yields positions as it goes. It may be stopped at any of them, and is then given that to resume after.
    """

    stage: Stage
    erase: Lazy[Callable[[Context, Departure], Iterator[str] | None]]

    def runs_in(self, lane: Lane, field: str) -> bool:
        return lane is Lane.CHORES
