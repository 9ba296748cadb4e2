"""Claims on an article's link and text. The entry that holds a claim had the article first among its tenant's feeds."""

from collections.abc import Mapping

from msgspec import Struct

from feedweir.model.values import replace
from feedweir.ports import Key, Record, Table
from feedweir.store import feeds, records


class Holder(Struct, frozen=True):
    uid: str  # It is empty if the value turned out to identify no article.
    feed_id: str


def key_of(tenant_id: str | None, kind: str, value: str) -> Key:
    digest = records.digest(f"{tenant_id or ''}\n{value}")
    return Key(f"claim#{digest}", kind)


def claim(table: Table, wanted: Mapping[Key, Holder], expires_at: int | None) -> dict[Key, Holder]:
    """Take each claim that is free, or void because its feed was removed. Return the holder of every one."""
    holders: dict[Key, Holder] = {}
    attempts = [Record(key, records.encode(holder), expires_at=expires_at) for key, holder in wanted.items()]
    for _ in range(records.ATTEMPTS):
        if not attempts:
            return holders
        written = table.put(attempts)
        holders |= {record.key: wanted[record.key] for record in written if record}
        lost = [attempt.key for attempt in attempts if attempt.key not in holders]
        existing = {record.key: record for record in table.get(lost) if record}
        others = {key: records.decode(Holder, record) for key, record in existing.items()}
        alive = {feed.id for feed in feeds.read_many(table, {h.feed_id for h in others.values()}) if not feed.removed}
        holders |= {key: holder for key, holder in others.items() if holder.feed_id in alive or holder == wanted[key]}
        versions = {key: record.version for key, record in existing.items()}
        attempts = [replace(each, version=versions.get(each.key)) for each in attempts if each.key not in holders]
    raise records.contention_error(attempts[0].key)


def invalidate(table: Table, key: Key, feed_id: str) -> None:
    """If the claim is this feed's, make it identify no article from now on."""

    def emptied(record: Record) -> Record | None:
        ours = record.data.get("feed_id") == feed_id and record.data["uid"]
        return replace(record, data=records.encode(Holder("", feed_id))) if ours else None

    records.update(table, key, emptied)


def transfer(table: Table, key: Key, holder: Holder) -> None:
    records.overwrite(table, key, holder)
