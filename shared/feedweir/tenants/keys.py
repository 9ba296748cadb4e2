"""Making, storing and checking tenants' API keys.

A key is `fwk_ID_SECRET`. The id finds its record in one read, and the record holds only the key's SHA-256. The secret
has 256 random bits, so a slow or salted hash would add nothing.
"""

import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from feedweir.model.values import replace
from feedweir.ports import EVERYTHING, Key, KeyRange, Record, Table
from feedweir.store import records

PREFIX = "fwk_"
ID = re.compile("[0-9a-f]{20}")
_KEY = re.compile(f"{PREFIX}({ID.pattern})_[0-9a-f]{{64}}")
_PARTITION = "keys"


@dataclass(frozen=True, kw_only=True)
class StoredKey:
    id: str
    tenant_id: str
    read_only: bool
    added_at: datetime
    # A revoked key loses its hash but keeps its record, so that `copy` passes the revocation on and never undoes it.
    hash: str | None = None

    def matches(self, key: str) -> bool:
        return self.hash is not None and secrets.compare_digest(self.hash, _hash(key))


def id_in(key: str) -> str | None:
    """Return the id that a key holds, or None if the text is not shaped like a key."""
    match = _KEY.fullmatch(key)
    return match[1] if match else None


def create(table: Table, tenant_id: str, now: datetime, *, read_only: bool) -> tuple[StoredKey, str]:
    """Store a new key. Return its record, and the key itself."""
    id = _id_prefix(tenant_id) + secrets.token_hex(6)
    key = f"{PREFIX}{id}_{secrets.token_hex(32)}"
    stored = StoredKey(id=id, tenant_id=tenant_id, read_only=read_only, added_at=now, hash=_hash(key))
    record = Record(Key(_PARTITION, id), records.encode(stored))
    if not table.put([record])[0]:
        raise records.contention_error(record.key)
    return stored, key


def read(table: Table, id: str) -> StoredKey | None:
    """Return the key with this id, unless it is missing or revoked."""
    stored = records.read_value(table, Key(_PARTITION, id), StoredKey)
    return stored if stored and stored.hash else None


def list_keys(table: Table, tenant_id: str | None = None) -> Iterator[StoredKey]:
    """Yield the keys that are not revoked: everyone's, or one tenant's."""
    found = (records.decode(StoredKey, record) for record in _records(table, tenant_id))
    return (stored for stored in found if stored.hash)


def revoke(table: Table, stored: StoredKey) -> None:
    revoked = records.encode(replace(stored, hash=None))
    key = Key(_PARTITION, stored.id)
    records.update(table, key, lambda record: replace(record, data=revoked) if record.version else None)


def erase(table: Table, tenant_id: str) -> int:
    """Delete all of a tenant's keys, and return how many of them still worked. It is safe to repeat."""
    working = 0
    while found := list(_records(table, tenant_id)):
        deleted = table.delete(found)
        working += sum(1 for record, gone in zip(found, deleted, strict=True) if gone and "hash" in record.data)
    return working


def _records(table: Table, tenant_id: str | None) -> Iterator[Record]:
    span = EVERYTHING if tenant_id is None else KeyRange(_id_prefix(tenant_id), _id_prefix(tenant_id) + "~")
    return (record for record in table.query(_PARTITION, span) if tenant_id in (None, record.data["tenant_id"]))


def _id_prefix(tenant_id: str) -> str:
    """Return how the ids of a tenant's keys begin. That keeps them together, so they are listed without the others."""
    return records.digest(tenant_id)[:8]


def _hash(key: str) -> str:
    return sha256(key.encode()).hexdigest()
