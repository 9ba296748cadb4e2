"""A tenant's keys, quotas and usage as users see them, and the error with which a quota refuses."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from feedweir.errors import InvalidInput

CountQuota = Literal["max_feeds", "max_watches", "max_webhooks"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Quotas:
    """A tenant's limits. None means that there is no limit."""

    max_feeds: int | None = None
    max_watches: int | None = None
    max_webhooks: int | None = None
    min_interval_sec: float | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Tenant:
    """A tenant, with what it has now and what it has used so far."""

    tenant_id: str
    quotas: Quotas
    feeds: int
    watches: int
    webhooks: int
    polls: int  # This and `entries` are totals over all time, which never fall.
    entries: int
    stored_entries: int
    stored_bytes: int  # The size of its files: payloads, media, and what is too large for a record.
    measured_at: datetime  # No part of `stored_bytes` was measured before this.
    complete: bool  # False if time ran out, so that some feeds count as they were last measured, or not yet.


@dataclass(frozen=True, kw_only=True)
class ApiKey:
    """What is known about a key. The key itself is not kept."""

    id: str
    tenant_id: str
    read_only: bool
    added_at: datetime


@dataclass(frozen=True, kw_only=True)
class NewApiKey(ApiKey):
    """A key that has just been made. This is the only time that `key` is shown."""

    key: str = field(repr=False)


class QuotaExceeded(InvalidInput):
    """A tenant's quota does not allow this. For `min_interval`, `limit` and `used` are in seconds."""

    def __init__(self, message: str, quota: str, limit: float, used: float, retry_after: int | None = None) -> None:
        super().__init__(message)
        self.quota, self.limit, self.used = quota, limit, used
        self.retry_after = retry_after  # Seconds, if waiting is all that it takes.
