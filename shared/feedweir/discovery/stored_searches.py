"""The stored record of a search: its latest result and, while it is unfinished, what the job needs to go on."""

from dataclasses import dataclass
from datetime import datetime

import msgspec

from feedweir.discovery.results import DiscoveryResult
from feedweir.model.feeds import Profile
from feedweir.model.time import DAY
from feedweir.model.values import replace
from feedweir.ports import Context, Key, Table
from feedweir.store import records, secrets
from feedweir.store.departures import Departure

_TTL = 90 * DAY
_MAX_BYTES = 200_000


@dataclass(frozen=True, slots=True)
class PendingDiscovery:
    """What the user asked for in a search that the discover job may have to finish."""

    typed: str  # The address, without a scheme if the user gave none.
    profile: Profile  # The feed to create. The search uses its settings and credentials.
    subscribe: bool = False


@dataclass(frozen=True, slots=True)
class StoredSearch:
    found: DiscoveryResult
    errand: PendingDiscovery | None = None  # What the job has yet to do. None once the search has finished.
    runs: int = 0
    tenant_id: str | None = None  # The tenant that asked, which alone may see it.


def id_for(url: str, *, subscribe: bool, tenant_id: str | None, private: bool) -> str:
    """Return a search's id. Each tenant's are kept apart, and so are those that subscribe or have credentials."""
    return records.digest(ascii((url, subscribe, tenant_id, private)))


def read(table: Table, search_id: str) -> StoredSearch | None:
    return records.read_value(table, _key(search_id), StoredSearch)


def write(table: Table, search_id: str, search: StoredSearch, now: datetime) -> DiscoveryResult:
    """Store the search and return its result as stored: with an id, and without its worst candidates if too large."""
    found = replace(search.found, id=search_id)
    while found.candidates and len(msgspec.json.encode(found)) > _MAX_BYTES:
        found = replace(found, candidates=found.candidates[:-1])
    records.overwrite(table, _key(search_id), replace(search, found=found), int(now.timestamp()) + _TTL)
    return found


def note_asker(table: Table, search_id: str, tenant_id: str | None, now: datetime) -> None:
    """List a tenant's search, so that it can be erased with the tenant."""
    if tenant_id:
        records.overwrite(table, Key(_searches_of(tenant_id), search_id), {}, int(now.timestamp()) + _TTL)


def erase_tenant(ctx: Context, departure: Departure) -> None:
    """Erase a tenant's searches and their secrets. A job that finds its search gone adds no feed."""
    for note in ctx.table.query(_searches_of(departure.tenant_id)):
        if record := records.read(ctx.table, _key(note.key.sort)):
            if errand := records.decode(StoredSearch, record).errand:
                secrets.discard_unused(ctx.secrets, errand.profile, None)
            if not ctx.table.delete([record])[0]:
                raise records.contention_error(record.key)
        ctx.table.delete([note])


def _searches_of(tenant_id: str) -> str:
    return f"searches#{records.digest(tenant_id)}"


def _key(search_id: str) -> Key:
    return Key(f"site#{search_id}", "site")
