"""Deletes entries, and the small records that are kept beside each."""

from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import compress

from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.ports import Context, Record
from feedweir.store import entries, last_seen

_ORPHANS_KEPT = 14 * DAY  # This outlasts the retries of a deletion that was cut short.


def delete_entries(
    ctx: Context,
    uids: Sequence[str],
    first: Callable[[list[Record]], None] = lambda _: None,
    *,
    before: datetime | None = None,
    lazily: bool = False,
) -> tuple[list[Record], int]:
    """Delete entries and the records beside them, calling `first` with the entries' records while they still exist.

    With `before`, one that was first seen later stays, as it has taken a pruned entry's place since it was listed.
    With `lazily`, the indexes may go on listing them for days. Without it, such keys of earlier deletions go too.
    Returns the records that were deleted, and the number that changed meanwhile and so remain.
    """
    table, now = ctx.table, int(ctx.clock.time())
    # One query is billed as one read, while getting the entry and what may be beside it would be three.
    partitions = (list(table.query(entries.partition(uid))) for uid in uids)
    held = {record.key: record for each in partitions if not _has_entry_since(each, before) for record in each}
    found = [held.pop(key) for key in map(entries.key_of, uids) if key in held]
    table.delete([held.pop(key) for key in map(last_seen.key_of, uids) if key in held])
    last_seen.remove_rows(table, found)
    # The rest are results and their matches. An entry without its result would be announced as ready again, so they go
    # last. Nothing leads back to them once the entry has gone, so they are first set to expire.
    if held:
        table.put([replace(record, expires_at=now + _ORPHANS_KEPT) for record in held.values()])

    first(found)
    deleted = list(compress(found, table.delete_lazily(found, now) if lazily else table.delete(found)))
    with_results = {key.partition for key in held}
    for gone in (record.key for record in deleted if record.key.partition in with_results):
        table.delete([record for record in table.query(gone.partition) if record.key != gone])
    if not lazily:
        absent = set(uids) - {record.data["uid"] for record in found}
        table.delete([Record(entries.key_of(uid), {}) for uid in sorted(absent)])
    return deleted, len(found) - len(deleted)


def _has_entry_since(partition: Sequence[Record], since: datetime | None) -> bool:
    stored = (record.data for record in partition if record.key.sort == "entry")
    return since is not None and any(datetime.fromisoformat(entry["first_seen"]) >= since for entry in stored)
