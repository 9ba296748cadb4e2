"""Lists the frontier's pages for each feed that has a tenant, with a small pointer for each feed and page.

A pointer is written before its row and expires no sooner, so a list may name too many pages, never too few. The
pointers are here because purging a feed deletes them, and retention may not import the frontier.
"""

from collections.abc import Iterable, Iterator, Sequence

from feedweir.model.values import replace
from feedweir.ports import Key, Record, Table
from feedweir.store import records

# A copy leaves these partitions behind, and `tenant_lists.outdate` deletes this record.
BACKFILL = Key("tenant-list", "pages")
_PREFIX = "tenant-list#pages#"


def page_keys(table: Table, feed_id: str) -> Iterator[str]:
    return (pointer.key.sort for pointer in table.query(_PREFIX + feed_id))


def read(table: Table, pairs: Iterable[tuple[str, str]]) -> list[Record]:
    """Return the pointer for each pair of a feed's id and a page's key, or a blank one where there is none."""
    keys = [Key(_PREFIX + feed_id, page_key) for feed_id, page_key in pairs]
    return [found or Record(key, {}) for key, found in zip(keys, table.get(keys), strict=True)] if keys else []


def hold(table: Table, pointers: Sequence[Record]) -> list[Record]:
    """Write the pointers with no expiry. Their new versions stop another writer who is about to give them one."""

    def lasting(pointer: Record) -> Record:
        return replace(pointer, expires_at=None)

    written = table.put([lasting(pointer) for pointer in pointers]) if pointers else []
    held = (new or records.update(table, old.key, lasting) for old, new in zip(pointers, written, strict=True))
    return [pointer for pointer in held if pointer]


def expire(table: Table, pointers: Sequence[Record], at: int | None) -> None:
    """Give the pointers their row's expiry, except those that were written since they were read."""
    if pointers:
        table.put([replace(pointer, expires_at=at) for pointer in pointers])


def delete(table: Table, feed_id: str) -> None:
    table.delete(list(table.query(_PREFIX + feed_id)))
