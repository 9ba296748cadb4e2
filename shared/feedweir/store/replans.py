"""How far the planning again of every feed's next poll has got."""

from dataclasses import dataclass, replace
from datetime import datetime

from feedweir.ports import Key, Record, Table
from feedweir.store import records

_KEY = Key("dispatcher", "replan")


@dataclass(frozen=True, slots=True)
class Replan:
    after: str | None = None  # the id of the last feed that was dealt with
    again_at: datetime | None = None  # when to go through the feeds a second time


def start(table: Table, replan: Replan) -> None:
    records.update(table, _KEY, lambda record: replace(record, data=records.encode(replan)))


def read(table: Table) -> tuple[Replan, str | None]:
    record = records.read(table, _KEY)
    return (records.decode(Replan, record), record.version) if record else (Replan(), None)


def advance(table: Table, replan: Replan, version: str | None) -> None:
    """Unless it has been started afresh since `version` was read."""
    table.put([Record(_KEY, records.encode(replan), version)])
