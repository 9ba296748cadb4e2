"""Stores webhooks. A webhook's endpoint (its address, signing key and headers) is kept apart, as a secret."""

import base64
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

import msgspec

from feedweir import url_tokens
from feedweir.delivery.tenant_lists import TenantLists
from feedweir.delivery.webhooks import answers
from feedweir.delivery.webhooks.values import DEFAULT_TYPES, ENTRY_READY, Filter, Progress
from feedweir.errors import InvalidInput
from feedweir.model.event_log import Event
from feedweir.model.values import replace
from feedweir.ports import Context, Key, KeyRange, Record, Secrets, Table
from feedweir.store import records, secrets

_PARTITION = "webhooks"
_BUSY_KEY = Key("turns", "webhooks")  # It is kept beside the leases of `store.work_leases`.
_BUSY_WINDOW = 180  # Seconds, which is a few dispatcher ticks.
_LISTS = TenantLists(_PARTITION, lambda record: _decode(record).tenants)


@dataclass(frozen=True, slots=True, kw_only=True)
class StoredWebhook:
    """A webhook's record: its options and its progress, with no secret."""

    id: str
    shown_url: str
    added_at: datetime
    label: str | None = None
    url_bucket: str | None = None  # See `bucket_of`. An older record has none.
    owner: str | None = None  # The tenant that added it. The operator's have none, whatever their filter.
    format: str = "json"  # The name of a DeliveryFormat.
    include_entry: bool = False
    filter: Filter = Filter()
    per_story: bool = False
    no_duplicates: bool = False
    digest: str | None = None  # Its schedule.
    edited_at: datetime | None = None
    header_names: tuple[str, ...] = ()
    paused_by_hand: bool = False
    progress: Progress = Progress()
    version: str | None = None  # The version of the record when it was read.

    @property
    def name(self) -> str:
        """The name by which errors and `status` call it."""
        return f"webhook {self.id[:8]}" + (f" ({self.label})" if self.label else "")

    @property
    def paused(self) -> bool:
        return self.paused_by_hand or self.progress.gone

    @property
    def tenants(self) -> set[str]:
        """The tenant that owns it, and those that its filter names."""
        return {*self.filter.tenant_ids, *filter(None, [self.owner])}

    def wants(self, event: Event) -> bool:
        if self.owner and event.detail.get("tenant_id") != self.owner:
            return False
        return bool(self.filter.types or event.type in DEFAULT_TYPES) and self.filter.matches(event)


@dataclass(frozen=True, slots=True)
class Endpoint:
    """The secret parts of a webhook: its whole address, its signing key and its headers."""

    url: str = field(repr=False)
    secret: str = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


def without_answer(webhook: StoredWebhook) -> StoredWebhook:
    """Drop the receiver's own words from the last error, since they may quote an event."""
    error = answers.without_answer(webhook.progress.last_error)
    return replace(webhook, progress=replace(webhook.progress, last_error=error))


def bucket_of(url: str) -> str:
    """Hash an address to one byte, which is too little to reveal it.

    To find the webhooks that have an address, only the secrets of those in its bucket need be read.
    """
    return records.digest(url)[:2]


def read(table: Table, webhook_id: str) -> StoredWebhook | None:
    record = records.read(table, Key(_PARTITION, webhook_id))
    return _decode(record) if record else None


def list_all(table: Table) -> Iterator[StoredWebhook]:
    return map(_decode, table.query(_PARTITION))


def beginning_with(table: Table, prefix: str) -> Iterator[StoredWebhook]:
    return map(_decode, table.query(_PARTITION, KeyRange(prefix, f"{prefix}~")))


def of_tenant(table: Table, tenant_id: str) -> Iterator[StoredWebhook]:
    """Yield the webhooks that the tenant owns, or whose filter names it."""
    return map(_decode, _LISTS.read(table, tenant_id))


def any_wants_entry_ready(ctx: Context) -> bool:
    return any(ENTRY_READY in webhook.filter.types for webhook in list_all(ctx.table))


def write(table: Table, webhook: StoredWebhook) -> StoredWebhook | None:
    """Write the webhook and return it, or return None if it has been changed or removed since it was read."""
    if webhook.version is None:
        _LISTS.add(table, webhook.id, webhook.tenants)
    data = records.encode(replace(webhook, version=None))
    written = table.put([Record(Key(_PARTITION, webhook.id), data, webhook.version)])[0]
    return replace(webhook, version=written.version) if written else None


def change(table: Table, webhook_id: str, edit: Callable[[StoredWebhook], StoredWebhook]) -> StoredWebhook | None:
    """Apply `edit` and write the result, retrying if someone else wrote first. Return None if the webhook is gone."""
    for _ in range(records.ATTEMPTS):
        if (current := read(table, webhook_id)) is None:
            return None
        wanted = edit(current)
        if wanted == current:
            return current
        had, has = current.tenants, wanted.tenants
        _LISTS.add(table, webhook_id, has - had)
        lost = _LISTS.labels_of(table, webhook_id, had - has)
        if written := write(table, wanted):
            if lost:
                table.delete(lost)
            return written
    raise records.contention_error(Key(_PARTITION, webhook_id))


def delete(table: Table, webhook_id: str) -> None:
    key = Key(_PARTITION, webhook_id)
    for _ in range(records.ATTEMPTS):
        if not (record := records.read(table, key)):
            return
        if table.delete([record])[0]:
            if listed := _LISTS.labels_of(table, webhook_id, _LISTS.tenants_of(record)):
                table.delete(listed)
            return
    raise records.contention_error(key)


def put_endpoint(vault: Secrets, webhook_id: str, endpoint: Endpoint) -> None:
    encoded = msgspec.json.encode(endpoint)
    if endpoint.headers and len(encoded) > secrets.MAX_BYTES:
        raise InvalidInput(f"with the address, they can take about {secrets.MAX_BYTES} bytes at most", "headers")
    vault.put(_secret_name(webhook_id), base64.b64encode(encoded).decode())  # SSM refuses some text.


def read_endpoint(vault: Secrets, webhook_id: str) -> Endpoint | None:
    value = vault.get(_secret_name(webhook_id))
    return msgspec.json.decode(base64.b64decode(value), type=Endpoint) if value else None


def delete_endpoint(vault: Secrets, webhook_id: str) -> None:
    vault.delete(_secret_name(webhook_id))


def _secret_name(webhook_id: str) -> str:
    return f"webhook-{webhook_id}"


def _decode(record: Record) -> StoredWebhook:
    webhook = records.decode(StoredWebhook, record)
    if webhook.tenants:  # It may have had none when its receiver last answered, and a tenant's export shows its error.
        webhook = without_answer(webhook)
    # An older record has the whole path.
    return replace(webhook, shown_url=url_tokens.mask_strictly(webhook.shown_url), version=record.version)


def record_busy(table: Table, webhook_id: str, now: float) -> int:
    """Record that a webhook used up its time slice. Return how many have done so lately, this one included."""

    def noted(record: Record) -> Record:
        lately = {name: at for name, at in record.data.get("at", {}).items() if at > now - _BUSY_WINDOW}
        return replace(record, data={"at": lately | {webhook_id: int(now)}})

    written = records.update(table, _BUSY_KEY, noted)
    return len(written.data["at"]) if written else 1
