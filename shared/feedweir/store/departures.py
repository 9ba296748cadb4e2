"""What is known of a tenant that is being erased, and the mark that keeps its late events from being announced.

It is here because the core's announcer leaves out those events, and every feature erases its own part of a tenant.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from feedweir.errors import NotFound
from feedweir.model.event_log import Event
from feedweir.model.feeds import Profile
from feedweir.ports import Key, KeyRange, Record, Table
from feedweir.store import records

MARKS = "erased"
LATE_WRITE_WINDOW = timedelta(minutes=10)  # A poll in flight may still write, and an index may lag.
_MARK_KEPT = timedelta(days=14)  # This outlasts a stack's stream, and the messages in its queues.


@dataclass(frozen=True, slots=True)
class Departure:
    """A tenant that is being erased, as each feature is told of it."""

    tenant_id: str
    feed_ids: frozenset[str]
    has_successor: bool = False  # A later tenant of the same id has feeds, so what is kept by that id is now its own.
    is_second_pass: bool = False
    resume_after: str | None = None  # The last position that this eraser yielded, if it ran out of time.


@dataclass(frozen=True, slots=True)
class _Mark:
    at: datetime


def partition(tenant_digest: str) -> str:
    """Return the partition that has an erasure's progress and lists, until it is finished."""
    return f"erasure#{tenant_digest}"


def add_to_list(table: Table, tenant_id: str, kind: str, ids: Iterable[str]) -> None:
    """List things before they are erased, so that the second pass can look for what is written under their ids."""
    table.put([Record(Key(partition(records.digest(tenant_id)), f"{kind}#{each}"), {}) for each in ids])


def listed(table: Table, tenant_id: str, kind: str) -> frozenset[str]:
    found = table.query(partition(records.digest(tenant_id)), KeyRange(f"{kind}#", f"{kind}#~"))
    return frozenset(record.key.sort.removeprefix(f"{kind}#") for record in found)


def mark(table: Table, tenant_id: str, now: datetime) -> None:
    """Note when the tenant left. The record holds only a hash of its id."""
    records.overwrite(table, _key(tenant_id), _Mark(now), int((now + _MARK_KEPT).timestamp()))


def left_at(table: Table, tenant_id: str) -> datetime | None:
    found = records.read_value(table, _key(tenant_id), _Mark)
    return found.at if found else None


def check_still_here(table: Table, wanted: Profile, now: datetime) -> None:
    """Refuse to go on with a feed that a tenant asked for before it left, since no erasure would know of it."""
    left = left_at(table, wanted.tenant_id) if wanted.tenant_id else None
    if left and wanted.added_at < left <= now:
        raise NotFound("the tenant has just been removed")


def is_from_before(left: datetime, event: Event, profile: Profile | None) -> bool:
    """Say whether an event of a removed or purged feed belongs to the tenant that left, and not to a later one."""
    if profile:
        return profile.added_at <= left
    occurred_at = event.detail.get("occurred_at")
    return not occurred_at or datetime.fromisoformat(occurred_at) <= left + LATE_WRITE_WINDOW


def _key(tenant_id: str) -> Key:
    return Key(MARKS, records.digest(tenant_id))
