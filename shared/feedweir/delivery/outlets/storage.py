"""Stores outlets. An id is derived from the token's hash, so one record serves both listing and lookup by token."""

import hmac
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from feedweir.delivery.tenant_lists import TenantLists
from feedweir.ports import Key, KeyRange, Table
from feedweir.store import records

_PARTITION = "outlets"
_LISTS = TenantLists(_PARTITION, lambda record: _tenants_of(records.decode(StoredOutlet, record)))


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredOutlet:
    token_hash: str
    added_at: datetime
    tag: str | None = None
    feed_id: str | None = None
    watch_id: str | None = None
    watch: str | None = None  # The watch's name, which cannot change.
    watch_added_at: datetime | None = None
    tenant_id: str | None = None
    title: str | None = None

    @property
    def id(self) -> str:
        return _id_of(self.token_hash)


def hash_of(token: str) -> str:
    """Hash a token. It is random and long, so it needs neither salt nor stretching."""
    return sha256(token.encode(errors="replace")).hexdigest()


def write(table: Table, outlet: StoredOutlet) -> None:
    _LISTS.add(table, outlet.id, _tenants_of(outlet))
    records.overwrite(table, _key(outlet.id), outlet)


def find_by_token(table: Table, token: str) -> StoredOutlet | None:
    token_hash = hash_of(token)
    outlet = records.read_value(table, _key(_id_of(token_hash)), StoredOutlet)
    return outlet if outlet and hmac.compare_digest(outlet.token_hash, token_hash) else None


def list_all(table: Table, prefix: str = "") -> Iterator[StoredOutlet]:
    found = table.query(_PARTITION, KeyRange(prefix or None, prefix + "~"))
    return (records.decode(StoredOutlet, record) for record in found)


def of_tenant(table: Table, tenant_id: str) -> Iterator[StoredOutlet]:
    return (records.decode(StoredOutlet, record) for record in _LISTS.read(table, tenant_id))


def delete(table: Table, outlet_id: str) -> None:
    if record := records.read(table, _key(outlet_id)):
        table.delete([record])  # It is never rewritten, so only another removal can race with this.
        if listed := _LISTS.labels_of(table, outlet_id, _LISTS.tenants_of(record)):
            table.delete(listed)


def _tenants_of(outlet: StoredOutlet) -> list[str]:
    return [outlet.tenant_id] if outlet.tenant_id else []


def _id_of(token_hash: str) -> str:
    return str(uuid.UUID(token_hash[:32], version=4))


def _key(outlet_id: str) -> Key:
    return Key(_PARTITION, outlet_id)
