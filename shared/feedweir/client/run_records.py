"""What `feedweir run` leaves for `status`: when its latest rounds began, and why its command last failed."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_high

from feedweir.model.values import replace
from feedweir.ports import Key, Record, Table
from feedweir.store import records

_ROUNDS_KEY, _COMMAND_KEY = Key("dispatcher", "rounds"), Key("dispatcher", "command")
_KEPT = 8
_SHORTEST_GAP = timedelta(seconds=50)  # Rounds that come closer than cron can start them count as one.
LONGEST_GAP = timedelta(hours=25)  # A daily job is this far apart when the clocks go back.


@dataclass(frozen=True, slots=True)
class Rounds:
    """The latest rounds of `run --once`."""

    began: tuple[datetime, ...] = ()  # The oldest is first.

    @property
    def last(self) -> datetime | None:
        return self.began[-1] if self.began else None

    @property
    def usual_gap(self) -> timedelta | None:
        """How often they come, if they do. It is a median, so that neither an outage nor a run by hand changes it."""
        gaps = [later - earlier for earlier, later in pairwise(self.began) if later - earlier <= LONGEST_GAP]
        return median_high(gaps) if gaps else None

    def with_another(self, now: datetime) -> "Rounds":
        past = [at for at in self.began if at <= now]  # The clock may have been put back.
        return self if past and now - past[-1] < _SHORTEST_GAP else Rounds((*past, now)[-_KEPT:])


@dataclass(frozen=True, slots=True)
class CommandFailure:
    """Why the command of `run --exec` did not accept the next event."""

    error: str
    at: datetime


def read_rounds(table: Table) -> Rounds:
    return records.read_value(table, _ROUNDS_KEY, Rounds) or Rounds()


def record_round(table: Table, now: datetime) -> None:
    def with_round(record: Record) -> Record:
        return replace(record, data=records.encode(records.decode(Rounds, record).with_another(now)))

    records.update(table, _ROUNDS_KEY, with_round)


def read_command_failure(table: Table) -> CommandFailure | None:
    return records.read_value(table, _COMMAND_KEY, CommandFailure)


def record_command_failure(table: Table, failure: CommandFailure) -> None:
    records.overwrite(table, _COMMAND_KEY, failure)


def clear_command_failure(table: Table) -> None:
    if record := records.read(table, _COMMAND_KEY):
        table.delete([record])
