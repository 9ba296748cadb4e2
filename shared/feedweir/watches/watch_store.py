"""Stores watches.

A watch's key is its tenant and its name, so a conditional put keeps names unique. Each tenant that has had a watch also
has a revision, which every change replaces, so that one read tells a worker whether its copy of the watches is good.
"""

import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from feedweir.errors import NotFound
from feedweir.model.values import replace
from feedweir.ports import EVERYTHING, Key, KeyRange, Record, Table
from feedweir.store import records

_REVISIONS = "watches"


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredWatch:
    id: str  # It is random, so a watch that is removed and added again inherits nothing.
    name: str
    query: str
    tenant_id: str | None = None
    added_at: datetime
    edited_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class _Revision:
    token: str
    tenant_id: str | None = None


def read(table: Table, name: str, tenant_id: str | None) -> StoredWatch | None:
    """Return the tenant's watch of this name, in any case."""
    return records.read_value(table, _key(name, tenant_id), StoredWatch)


def find(table: Table, name: str, tenant_id: str | None) -> StoredWatch:
    """Like `read`, but raise NotFound."""
    if watch := read(table, name, tenant_id):
        return watch
    whose = f" for tenant {tenant_id!r}" if tenant_id else ""
    raise NotFound(f'no watch {name[:200]!r}{whose}; "feedweir watch list" shows them, with their tenants')


def of_tenant(table: Table, tenant_id: str | None, span: KeyRange = EVERYTHING) -> Iterator[StoredWatch]:
    return (records.decode(StoredWatch, record) for record in table.query(_partition(tenant_id), span))


def list_all(table: Table) -> Iterator[StoredWatch]:
    return (watch for tenant_id in _tenants(table) for watch in of_tenant(table, tenant_id))


def any_exist(table: Table) -> bool:
    return any(next(of_tenant(table, tenant_id, KeyRange(limit=1)), None) for tenant_id in _tenants(table))


def revision(table: Table, tenant_id: str | None) -> str | None:
    """Return a token that changes with the tenant's watches, or None if it has never had one."""
    found = records.read_value(table, _revision_key(tenant_id), _Revision)
    return found.token if found else None


def create(table: Table, watch: StoredWatch) -> bool:
    """Store a watch, unless its tenant has one of that name."""
    with _revising(table, watch.tenant_id):
        return table.put([Record(_key(watch.name, watch.tenant_id), records.encode(watch))])[0] is not None


def rewrite(table: Table, watch: StoredWatch) -> bool:
    """Store a watch over its earlier self, unless it has been removed."""

    def rewritten(record: Record) -> Record | None:
        return replace(record, data=records.encode(watch)) if record.data.get("id") == watch.id else None

    with _revising(table, watch.tenant_id):
        return records.update(table, _key(watch.name, watch.tenant_id), rewritten) is not None


def delete(table: Table, watch: StoredWatch) -> None:
    key = _key(watch.name, watch.tenant_id)
    with _revising(table, watch.tenant_id):
        for _ in range(records.ATTEMPTS):
            record = records.read(table, key)
            if not record or record.data["id"] != watch.id or table.delete([record])[0]:
                return
    raise records.contention_error(key)


def delete_all(table: Table, tenant_id: str) -> None:
    """Delete a tenant's watches and its revision, as if it had never had one."""
    table.delete(list(table.query(_partition(tenant_id))))
    table.delete([record for record in table.get([_revision_key(tenant_id)]) if record])


@contextmanager
def _revising(table: Table, tenant_id: str | None) -> Iterator[None]:
    """Replace the revision before a change, so that no watch exists unlisted, and after it, to outdate any copy."""
    records.overwrite(table, _revision_key(tenant_id), _Revision(uuid.uuid4().hex, tenant_id))
    yield
    records.overwrite(table, _revision_key(tenant_id), _Revision(uuid.uuid4().hex, tenant_id))


def _tenants(table: Table) -> Iterator[str | None]:
    return (records.decode(_Revision, record).tenant_id for record in table.query(_REVISIONS))


def _revision_key(tenant_id: str | None) -> Key:
    return Key(_REVISIONS, records.digest(tenant_id or ""))


def _partition(tenant_id: str | None) -> str:
    return f"watches#{records.digest(tenant_id or '')}"


def _key(name: str, tenant_id: str | None) -> Key:
    plain = unicodedata.normalize("NFC", " ".join(name.split())).casefold()
    return Key(_partition(tenant_id), records.digest(plain))
