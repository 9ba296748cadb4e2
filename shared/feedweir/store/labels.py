"""Feeds by tag and by tenant. A feed has many tags and one place in an index, so each label is a record of its own.

A label is written before the profile that has it and deleted after, so a list may name too many, never too few.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from feedweir.model.feeds import Profile
from feedweir.ports import Key, Record, Span, Table
from feedweir.store import records

SYNCED_TENANT, SYNCED_SOURCE = "synced", "synced-from"  # the kinds of label that find the feeds which a sync added


def keys_of(feed_id: str, profile: Profile) -> set[Key]:
    if profile.removed_at:
        return set()
    named = [("tag", tag) for tag in profile.tags] + ([("tenant", profile.tenant_id)] if profile.tenant_id else [])
    if profile.synced and profile.synced.added:
        named.append((SYNCED_TENANT, profile.tenant_id or ""))
        if profile.synced.source:
            named.append((SYNCED_SOURCE, profile.synced.source))
    return {Key(_partition(*label), feed_id) for label in named}


def feed_ids(table: Table, kind: str, value: str, after: str | None) -> Iterator[str]:
    return (record.key.sort for record in table.query(_partition(kind, value), Span(after)) if record.key.sort != after)


def put(table: Table, keys: Iterable[Key]) -> None:
    """One that exists gets a new version, which stops a rival who is about to delete it."""
    blanks = [Record(key, {}) for key in keys]
    for blank, written in zip(blanks, table.put(blanks) if blanks else (), strict=True):
        if not written:
            records.update(table, blank.key, replace)


def _partition(kind: str, value: str) -> str:
    return f"{kind}#{records.digest(value)}"
