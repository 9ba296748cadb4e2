"""Copies the chosen feeds' entries, labels and duplicate claims. No write is marked for announcing."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import msgspec

from feedweir.copying.rules import Group
from feedweir.copying.transfer import Transfer, batches
from feedweir.model.values import replace
from feedweir.ports import Record
from feedweir.store import entries, records, spill


def copy_entries(transfer: Transfer) -> None:
    snapshot = transfer.snapshot
    found = transfer.progress("entries", snapshot.group(Group.ENTRY), snapshot.count(Group.ENTRY))
    resized = (_spilled_if_needed(transfer, record) for record in _of_chosen_feeds(transfer, found))
    for batch in batches(filter(transfer.fits, resized)):
        for written in transfer.write(batch, may_replace=_is_no_older):
            transfer.counts["entries" if written.key.sort == "entry" else "other_records"] += 1


def copy_pointers(transfer: Transfer) -> None:
    """Copy labels and claims. Where the target has a claim, its own entry had the article first."""
    snapshot = transfer.snapshot
    found = transfer.progress("tags and duplicates", snapshot.group(Group.POINTER), snapshot.count(Group.POINTER))
    wanted = (record for record in found if record.data.get("feed_id", record.key.sort) in transfer.chosen)
    for batch in batches(wanted):
        transfer.counts["other_records"] += len(transfer.write(batch, may_replace=lambda *_: False))


def _of_chosen_feeds(transfer: Transfer, found: Iterable[Record]) -> Iterator[Record]:
    """Yield whole partitions. Only the entry names the feed, and the records beside it do not."""
    for _, group in groupby(found, lambda record: record.key.partition):
        partition = list(group)
        if any(record.key.sort == "entry" and record.data["feed_id"] in transfer.chosen for record in partition):
            yield from partition


def _is_no_older(present: Record, offered: Record) -> bool:
    return bool(offered.data.get("changed_at", "") >= present.data.get("changed_at", ""))


def _spilled_if_needed(transfer: Transfer, record: Record) -> Record:
    """Move an entry's article to a blob if the target's table cannot hold it."""
    if record.key.sort != "entry" or "spilled" in record.data or not transfer.target.table.misfit(record):
        return record
    entry = records.decode(entries.StoredEntry, record)
    article = msgspec.json.encode(entry.article)
    name = f"entry-{entry.uid}-{records.digest(article.decode())[:16]}"
    key = spill.put(transfer.target.blobs, entry.feed_id, name, article)
    return replace(record, data=records.encode(replace(entry, article=entries.outline(entry.article), spilled=key)))
