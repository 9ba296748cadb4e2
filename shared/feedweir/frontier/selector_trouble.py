"""Stores which of a feed's article selectors matched nothing in its latest page, for its next poll to report."""

from feedweir.model.values import replace
from feedweir.ports import Key, Record, Table
from feedweir.store import feeds, records


def read(table: Table, feed_id: str) -> str | None:
    record = records.read(table, _key(feed_id))
    return record.data.get("trouble") if record else None


def write(table: Table, feed_id: str, trouble: str | None) -> None:
    def noted(record: Record) -> Record | None:
        data = {"trouble": trouble} if trouble else {}
        return None if data == record.data else replace(record, data=data)

    records.update(table, _key(feed_id), noted)


def _key(feed_id: str) -> Key:
    return Key(feeds.partition(feed_id), "selectors")
