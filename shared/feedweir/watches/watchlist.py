"""A tenant's watches, indexed, and the copies of them that a process keeps between batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock

from feedweir.ports import Context
from feedweir.queries.fields import Words
from feedweir.queries.index import QueryIndex
from feedweir.queries.parser import parse
from feedweir.watches import watch_store
from feedweir.watches.watch_store import StoredWatch

# A writer that dies in mid-change, or a `copy`, can leave the revision as it was. A copy is reread after this long.
TRUSTED_SECONDS = 300
_MAX_COPIES = 1000


class Watchlist:
    """One tenant's watches, indexed so that one pass over an entry matches them all."""

    def __init__(self, stored: Sequence[StoredWatch]) -> None:
        self.watches = tuple(stored)
        self._index = QueryIndex([parse(watch.query) for watch in stored])

    def matching(self, words: Words) -> list[StoredWatch]:
        return [self.watches[position] for position in self._index.matching(words)]


@dataclass(frozen=True, slots=True)
class _Copy:
    watchlist: Watchlist
    revision: str
    read_at: float


_copies: dict[str | None, _Copy] = {}  # By tenant, in the order in which they were read.
_changing_copies = Lock()


def load(ctx: Context, tenant_id: str | None) -> Watchlist:
    """Return the tenant's watches. While they do not change, that takes one small read."""
    revision, now = watch_store.revision(ctx.table, tenant_id), ctx.clock.time()
    if revision is None:
        return Watchlist(())
    copy = _copies.get(tenant_id)
    if copy and copy.revision == revision and 0 <= now - copy.read_at < TRUSTED_SECONDS:
        return copy.watchlist
    stored = tuple(watch_store.of_tenant(ctx.table, tenant_id))
    watchlist = copy.watchlist if copy and copy.watchlist.watches == stored else Watchlist(stored)
    with _changing_copies:
        _copies.pop(tenant_id, None)
        _copies[tenant_id] = _Copy(watchlist, revision, now)
        if len(_copies) > _MAX_COPIES:
            del _copies[next(iter(_copies))]
    return watchlist
