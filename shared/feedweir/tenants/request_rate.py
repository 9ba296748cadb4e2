"""The limit on how fast one tenant may call the REST API.

Each process keeps a token bucket for each tenant. A stack runs many processes, so they also add their requests to a
shared count for the minute, a batch at a time, and stop admitting the tenant once that count is over the limit.
"""

import threading
from collections import defaultdict
from dataclasses import dataclass

from feedweir.ports import Key, Table
from feedweir.store import records

RATE, BURST = 20, 100  # A tenant may make this many requests a second, and at once.
BATCH = 25  # A process writes once for this many of a tenant's requests.
PER_MINUTE = 60 * RATE + BURST + BATCH  # A batch may hold requests of the minute before.


@dataclass
class _Allowance:
    full_at: float = 0  # The bucket is full again at this time.
    unreported: int = 0
    spent_minute: int | None = None  # In this minute the shared count went over the limit.


class RequestRate:
    """One process's token buckets, by tenant."""

    def __init__(self) -> None:
        self._allowances: defaultdict[str, _Allowance] = defaultdict(_Allowance)
        self._lock = threading.Lock()

    def take(self, table: Table, tenant_id: str, now: float) -> float:
        """Count a request and return 0, or else return the seconds that the tenant has to wait."""
        minute = int(now // 60)
        with self._lock:
            allowance = self._allowances[tenant_id]
            if allowance.spent_minute == minute:
                return 60 - now % 60
            # The upper bound matters when the clock has been put back.
            allowance.full_at = min(max(allowance.full_at, now), now + BURST / RATE)
            wait = round(allowance.full_at - now - (BURST - 1) / RATE, 3)
            if wait > 0:
                return wait
            allowance.full_at += 1 / RATE
            allowance.unreported = (allowance.unreported + 1) % BATCH
            batch_is_full = allowance.unreported == 0
        if batch_is_full and _report_batch(table, tenant_id, minute) > PER_MINUTE:
            allowance.spent_minute = minute
        return 0


def _report_batch(table: Table, tenant_id: str, minute: int) -> int:
    """Add a batch to the count of all processes, and return that count."""
    key = Key(f"request-rate#{records.digest(tenant_id)}", str(minute))
    return table.increment(key, {"requests": BATCH}, expires_at=(minute + 2) * 60)["requests"]
