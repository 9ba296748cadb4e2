"""Erases the open stories, merges and word frequencies of a tenant that leaves."""

from feedweir.ports import Context
from feedweir.store.departures import Departure
from feedweir.stories import members, state


def erase(ctx: Context, departure: Departure) -> None:
    if not departure.has_successor:
        ctx.blobs.delete([state.key_of(departure.tenant_id)])
        members.delete_merges(ctx.table, departure.tenant_id)
