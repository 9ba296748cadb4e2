"""Erases the watches of a tenant that leaves. Their matches go with its entries."""

from feedweir.ports import Context
from feedweir.store.departures import Departure
from feedweir.watches import watch_store


def erase(ctx: Context, departure: Departure) -> None:
    watch_store.delete_all(ctx.table, departure.tenant_id)
