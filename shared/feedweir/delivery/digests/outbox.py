"""Stores a digest's parts until they are sent, so that a crash changes neither what they say nor their ids.

A webhook's digests are numbered. The parts of one count only once its number is in the webhook's progress, which is
written together with the cursor. So each event is either still in the backlog or in a part, and never in both.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import msgspec

from feedweir.model.event_log import Event
from feedweir.model.values import replace
from feedweir.ports import Key, KeyRange, Record, Table
from feedweir.store import records


@dataclass(frozen=True, slots=True)
class Part:
    """A stored part of a digest, which is sent as one request."""

    record: Record

    @property
    def event(self) -> Event:
        """The part as an event. Its cursor is its place among set-aside events, before any cursor of the log."""
        return replace(msgspec.json.decode(self.record.data["json"], type=Event), cursor=f"0-{self.record.key.sort}")

    @property
    def is_sent(self) -> bool:
        return "sent" in self.record.data


def partition(webhook_id: str) -> str:
    return f"digest#{webhook_id}"


def put(table: Table, webhook_id: str, number: int, parts: Sequence[Event]) -> None:
    """Store a digest's parts, in place of any that an interrupted attempt has left."""
    table.delete(list(table.query(partition(webhook_id), KeyRange(_sort_key(number, 0)))))
    # Each goes in as text: `records.encode` would drop the empty fields of its detail.
    wanted = [
        Record(Key(partition(webhook_id), _sort_key(number, place)), {"json": msgspec.json.encode(part).decode()})
        for place, part in enumerate(parts, 1)
    ]
    if not all(table.put(wanted)):
        raise records.contention_error(wanted[0].key)


def list_up_to(table: Table, webhook_id: str, number: int) -> Iterator[Part]:
    """Yield the parts of this digest and of earlier ones, in order."""
    return map(Part, table.query(partition(webhook_id), KeyRange(high=_sort_key(number + 1, 0))))


def mark_sent(table: Table, part: Part) -> Part:
    [written] = table.put([replace(part.record, data={**part.record.data, "sent": True})])
    return Part(written) if written else part


def delete(table: Table, part: Part) -> None:
    table.delete([part.record])


def clear(table: Table, webhook_id: str) -> None:
    table.delete(list(table.query(partition(webhook_id))))


def _sort_key(number: int, place: int) -> str:
    return f"{number:09}-{place:05}"
