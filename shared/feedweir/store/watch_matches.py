"""Lists the entries that a watch has been told of, so that finding them reads no other entry.

A match is a small record beside its entry, so it is copied and deleted with that. It is here because enrichment writes
matches and outlets read them, and neither feature may import the other.
"""

import json
from collections.abc import Iterable, Iterator
from datetime import datetime

from feedweir.model.time import rfc3339
from feedweir.ports import Index, Key, KeyRange, Record, Table
from feedweir.store import entries, records
from feedweir.store.readiness import Readiness


def add(table: Table, results: Iterable[Readiness]) -> None:
    """Record the matches that the results are about to announce. A recorded one keeps its time, so this may repeat."""
    matches = [_to_record(ready, name) for ready in results for name in ready.watches]
    if matches:
        table.put(matches)


def delete(table: Table, uid: str) -> None:
    table.delete(list(table.query(entries.partition(uid), KeyRange("match#", "match#~"))))


def sort_keys(table: Table, name: str, tenant_id: str | None, since: datetime, before_key: str | None) -> Iterator[str]:
    """Yield the sort keys of a watch's matches, the latest first. They have the form of entries' sort keys.

    `since` is when the watch was added, which leaves out the matches of an earlier watch of the same name.
    """
    span = KeyRange(rfc3339(since), before_key, descending=True)
    if before_key and before_key < rfc3339(since):
        return iter(())
    return (each.sort for each in table.lookup(Index.B, _listing(name, tenant_id), span) if each.sort != before_key)


def _to_record(ready: Readiness, name: str) -> Record:
    entry = ready.entry
    sort_key = f"{rfc3339(ready.changed_at)}#{entry.first_poll:08x}{entry.order:05x}#{entry.uid}"
    return Record(_key(ready, name), {}, indexes={Index.B: Key(_listing(name, entry.tenant_id), sort_key)})


def _key(ready: Readiness, name: str) -> Key:
    return Key(entries.partition(ready.entry.uid), f"match#{records.digest(name)}")


def _listing(name: str, tenant_id: str | None) -> str:
    return f"matches#{records.digest(json.dumps([tenant_id, name]))}"
