"""Labels list feeds by tag and by tenant. Each is a record, since a feed has many tags but one key in an index.

A label is written before the profile that has it and deleted after, so a list may name too many, never too few.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

from feedweir.model.feeds import Profile
from feedweir.ports import Key, KeyRange, Record, Table
from feedweir.store import records

SYNCED_TENANT, SYNCED_SOURCE = "synced", "synced-from"  # These labels find the feeds that a sync added.


def keys_of(feed_id: str, profile: Profile) -> set[Key]:
    if profile.removed_at:
        return set()
    named = [("tag", tag) for tag in profile.tags] + ([("tenant", profile.tenant_id)] if profile.tenant_id else [])
    if profile.synced and profile.synced.added:
        named.append((SYNCED_TENANT, profile.tenant_id or ""))
        if profile.synced.source:
            named.append((SYNCED_SOURCE, profile.synced.source))
    return {Key(_partition(*label), feed_id) for label in named}


def tenant_key(tenant_id: str, feed_id: str) -> Key:
    return Key(_partition("tenant", tenant_id), feed_id)


def ids_labelled(table: Table, kind: str, value: str, after: str | None = None) -> Iterator[str]:
    """Yield the ids of the feeds with a label. A few may have lost it since, or been removed."""
    labels = table.query(_partition(kind, value), KeyRange(after))
    return (label.key.sort for label in labels if label.key.sort != after)


def ids_of_tenant(table: Table, tenant_id: str, tag: str | None = None, after: str | None = None) -> Iterator[str]:
    """Yield the ids of a tenant's feeds, or of those with a tag. Other tenants' uses of the tag are not read."""
    ids = ids_labelled(table, "tenant", tenant_id, after)
    if tag is None:
        yield from ids
        return
    while batch := [Key(_partition("tag", tag), feed_id) for feed_id in islice(ids, 100)]:
        yield from (label.key.sort for label in table.get(batch) if label)


def ids_beginning(table: Table, tenant_id: str, prefix: str) -> Iterator[str]:
    """Yield those ids of a tenant's feeds that begin with the prefix."""
    return (label.key.sort for label in table.query(_partition("tenant", tenant_id), KeyRange(prefix, f"{prefix}~")))


def put(table: Table, keys: Iterable[Key]) -> None:
    """Write the labels. One that exists gets a new version, which stops another writer who is about to delete it."""
    blanks = [Record(key, {}) for key in keys]
    for blank, written in zip(blanks, table.put(blanks) if blanks else (), strict=True):
        if not written:
            records.update(table, blank.key, lambda unchanged: unchanged)


def _partition(kind: str, value: str) -> str:
    return f"{kind}#{records.digest(value)}"
