"""Stores a record for each known tenant, which holds its quotas."""

from collections.abc import Iterator, Mapping
from typing import Any

from feedweir.model.values import replace
from feedweir.ports import Key, KeyRange, Record, Table
from feedweir.store import records
from feedweir.tenants.values import Quotas

_PARTITION = "tenants"


def read_quotas(table: Table, tenant_id: str) -> Quotas | None:
    """Return the tenant's quotas, or None if it is not known."""
    return records.read_value(table, key_of(tenant_id), Quotas)


def ensure(table: Table, tenant_id: str) -> Quotas:
    """Give the tenant a record unless it has one, and return its quotas."""
    quotas = read_quotas(table, tenant_id)
    if quotas is None:
        table.put([Record(key_of(tenant_id), {})])
    return quotas or Quotas()


def change_quotas(table: Table, tenant_id: str, changes: Mapping[str, Any]) -> None:
    """Replace some fields of the tenant's quotas."""

    def changed(record: Record) -> Record:
        return replace(record, data=records.encode(replace(records.decode(Quotas, record), **changes)))

    records.update(table, key_of(tenant_id), changed)


def ids(table: Table, after: str | None = None, limit: int | None = None) -> Iterator[str]:
    found = table.query(_PARTITION, KeyRange(after, limit=limit))
    return (record.key.sort for record in found if record.key.sort != after)


def key_of(tenant_id: str) -> Key:
    return Key(_PARTITION, tenant_id)
