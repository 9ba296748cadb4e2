"""What was settled about an entry after it was stored. Each write of it is an EntryReady event.

It is a record beside the entry, so writing it is no edit and costs the same however long the article is. The enrichment
feature writes it, but it is here because the core makes that event from it, and an entry's story and language.
"""

from dataclasses import dataclass
from datetime import datetime

from feedweir.model.time import rfc3339
from feedweir.ports import Index, Key, Record
from feedweir.store import entries, records
from feedweir.store.entries import StoredEntry


@dataclass(frozen=True, slots=True, kw_only=True)
class Readiness:
    entry: StoredEntry  # Its article is an outline. An event must be made from the one record that the stream shows.
    changed_at: datetime
    language: str | None = None
    story_id: str | None = None
    first_in_story: bool = False
    watches: tuple[str, ...] = ()  # The watches that the latest write announced.
    earlier_watches: tuple[str, ...] = ()
    edited: bool = False  # An edit caused the latest write.
    settled: bool = False  # It has been announced as a new entry, and not only for edits.

    @property
    def all_watches(self) -> tuple[str, ...]:
        return *self.earlier_watches, *self.watches


def key_of(uid: str) -> Key:
    return Key(entries.partition(uid), "ready")


def from_record(record: Record | None) -> Readiness | None:
    return records.decode(Readiness, record) if record else None


def timeline(tenant_id: str | None) -> tuple[Index, str]:
    """Return the index and the partition that list a tenant's story members by time, or without one everyone's."""
    return (Index.B, f"stories#{records.digest(tenant_id)}") if tenant_id else (Index.D, "stories")


def timeline_keys(tenant_id: str | None, sort: str) -> dict[Index, Key]:
    return {index: Key(partition, sort) for index, partition in map(timeline, (None, tenant_id))}


def to_record(ready: Readiness, version: str | None) -> Record:
    entry, indexes = ready.entry, {}
    # A story is read from these keys alone, so an entry that is deleted or removed leaves its story.
    if ready.story_id and not entry.removal:
        member = "#".join([rfc3339(entry.first_seen), ready.story_id, entry.feed_id, entry.tenant_id or ""])
        indexes = {Index.C: Key(f"story#{ready.story_id}", member), **timeline_keys(entry.tenant_id, member)}
    return Record(key_of(entry.uid), records.encode(ready), version, indexes, announce=True)
