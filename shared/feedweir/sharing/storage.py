"""Stores a share's record and its bodies, and hands out its lease."""

import gzip
from dataclasses import dataclass

import msgspec

from feedweir.model.values import replace
from feedweir.ports import Context, Key, Record
from feedweir.sharing.model import Answer, Lease, Share
from feedweir.store import records

_LEASE_MARGIN = 60  # Seconds, for the wait for a slot at the host and for the writes.
_LONGEST_LEASE = 300  # A lease that ends later than this was taken before the clock was put back.


@dataclass(frozen=True, slots=True)
class StoredShare:
    """A share as it was read. One that does not exist is empty, and has no version."""

    key: str
    share: Share
    version: str | None


def read(ctx: Context, key: str) -> StoredShare:
    return StoredShare(key, *records.read_versioned(ctx.table, _record_key(key), Share))


def write(ctx: Context, stored: StoredShare, share: Share) -> StoredShare | None:
    """Replace the share, unless someone else has written since `stored` was read."""
    [written] = ctx.table.put([Record(_record_key(stored.key), records.encode(share), stored.version)])
    return StoredShare(stored.key, share, written.version) if written else None


def is_leased(share: Share, now: float) -> bool:
    return share.lease is not None and 0 < share.lease.until - now <= _LONGEST_LEASE


def new_lease(ctx: Context, share: Share) -> Lease:
    """Make the next lease. Numbers follow the clock, so they still rise after a share is deleted and made again."""
    now = ctx.clock.time()
    used = [each.number for each in (share.answer, share.lease) if each]
    return Lease(max(int(now * 1000), max(used, default=0) + 1), now + ctx.settings.poll_timeout + _LEASE_MARGIN)


def release(ctx: Context, held: StoredShare) -> None:
    write(ctx, held, replace(held.share, lease=None))


def put_body(ctx: Context, key: str, answer: Answer, body: bytes) -> None:
    """Store a body after a line that holds its answer, with all the headers."""
    content = msgspec.json.encode(answer) + b"\n" + body
    ctx.blobs.put(_blob_key(key, answer.number), gzip.compress(content, compresslevel=1, mtime=0))


def get_body(ctx: Context, key: str, number: int) -> tuple[Answer, bytes]:
    """Return a body and the answer that brought it, or raise NotFound."""
    with ctx.blobs.open(_blob_key(key, number)) as blob:
        line, _, body = gzip.decompress(blob.read()).partition(b"\n")
    return msgspec.json.decode(line, type=Answer), body


def delete_bodies(ctx: Context, key: str, numbers: list[int]) -> None:
    if numbers:
        ctx.blobs.delete([_blob_key(key, number) for number in numbers])


def delete_strays(ctx: Context, held: StoredShare) -> None:
    """Delete the blobs that the record does not list, which a crash may have left."""
    listed = {_blob_key(held.key, body.number) for body in held.share.bodies}
    ctx.blobs.delete([blob for blob in ctx.blobs.list(_folder(held.key)) if blob not in listed])


def delete(ctx: Context, stored: StoredShare) -> bool:
    return ctx.table.delete([Record(_record_key(stored.key), {}, stored.version)])[0]


def _record_key(key: str) -> Key:
    return Key(f"share#{key}", "share")


def _folder(key: str) -> str:
    return f"spill/shared/{key}/"


def _blob_key(key: str, number: int) -> str:
    return f"{_folder(key)}{number}.gz"
