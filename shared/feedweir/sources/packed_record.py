"""Stores a feed's value that is read and written whole. A large one spills to Blobs. Retention leaves it alone."""

import secrets
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from feedweir.ports import Context, Key, Record
from feedweir.store import feeds, records, spill

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class PackedRecord(Generic[T]):
    value: T
    version: str | None = None
    spilled: str | None = None


def read(ctx: Context, feed_id: str, name: str, default: T) -> PackedRecord[T]:
    key = Key(feeds.partition(feed_id), name)
    for _ in range(records.ATTEMPTS):
        record = records.read(ctx.table, key)
        if not record:
            return PackedRecord(default)
        if (body := spill.read_packed(ctx.blobs, record)) is not None:
            value = msgspec.msgpack.decode(body, type=type(default))
            return PackedRecord(value, record.version, record.data.get("spilled"))
    raise records.contention_error(key)


def write(ctx: Context, feed_id: str, name: str, old: PackedRecord[T], value: T) -> bool:
    """Store the value unless it is unchanged. Returns False if another worker has written since `old` was read."""
    if value == old.value:
        return True
    body = msgspec.msgpack.encode(value)
    large = len(body) > spill.MAX_INLINE_BYTES
    spilled = spill.put(ctx.blobs, feed_id, f"{name}-{secrets.token_hex(8)}", body) if large else None
    data: dict[str, object] = {"spilled": spilled} if spilled else {"packed": body}
    [written] = ctx.table.put([Record(Key(feeds.partition(feed_id), name), data, old.version)])
    if unused := (old.spilled if written else spilled):
        ctx.blobs.delete([unused])
    return written is not None
