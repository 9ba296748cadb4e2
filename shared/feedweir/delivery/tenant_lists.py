"""Lists each tenant's records among those that share one partition, such as webhooks and outlets.

The lists are labels, so they may name too many records, never too few. Records that an earlier release or a copy stored
have no labels, and get them when a tenant's list is next read.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from feedweir.ports import Key, Record, Table
from feedweir.store import labels, records

_KIND = "tenant-list"  # The partition of this name has a record for each partition that is wholly labelled.


@dataclass(frozen=True)
class TenantLists:
    partition: str
    tenants_of: Callable[[Record], Collection[str]]

    def read(self, table: Table, tenant_id: str) -> Iterator[Record]:
        """Yield the tenant's records, in the order of their keys."""
        self._label_the_rest(table)
        keys = [Key(self.partition, label.key.sort) for label in table.query(self._list_of(tenant_id))]
        return (record for record in table.get(keys) if record and tenant_id in self.tenants_of(record))

    def add(self, table: Table, name: str, tenant_ids: Collection[str]) -> None:
        """List a record before it is written."""
        labels.put(table, self._keys(name, tenant_ids))

    def labels_of(self, table: Table, name: str, tenant_ids: Collection[str]) -> list[Record]:
        """Return a record's labels. Read them before the write that outdates them, and delete them after it."""
        return [label for label in table.get(self._keys(name, tenant_ids)) if label] if tenant_ids else []

    def _label_the_rest(self, table: Table) -> None:
        done = Key(_KIND, self.partition)
        if not records.read(table, done):
            for record in table.query(self.partition):
                self.add(table, record.key.sort, self.tenants_of(record))
            table.put([Record(done, {})])

    def _keys(self, name: str, tenant_ids: Collection[str]) -> list[Key]:
        return [Key(self._list_of(tenant_id), name) for tenant_id in tenant_ids]

    def _list_of(self, tenant_id: str) -> str:
        return f"{_KIND}#{self.partition}#{records.digest(tenant_id)}"


def outdate(table: Table) -> None:
    """Have the lists completed when they are next read. Call it after writing records that have no labels."""
    if done := list(table.query(_KIND)):
        table.delete(done)
