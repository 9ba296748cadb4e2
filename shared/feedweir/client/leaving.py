"""The part of `client.tenants` that serves a tenant who leaves: exporting its data, and erasing it."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass

from feedweir.client.base import Api
from feedweir.client.tenant_export import TenantExport, export_tenant
from feedweir.delivery import erase_tenant, export
from feedweir.delivery.webhooks import storage as webhooks
from feedweir.errors import InvalidInput
from feedweir.feeds import declared_state
from feedweir.feeds.identifiers import checked_tenant
from feedweir.ports import Context
from feedweir.store import labels
from feedweir.tenants import erasure

_NEVER_REACHED = (
    "exports that are already written, and copies of the store",
    "events that were already delivered, printed or archived",
    "backups, logs, and the freed space of a disk",
    "records that only a hash leads to, such as an edited entry's old duplicate claim, until they expire",
)


@dataclass(frozen=True, slots=True, kw_only=True)
class TenantRemoval:
    """The outcome of removing a tenant."""

    tenant_id: str
    feeds: int  # How many it was following.
    finished: bool  # If it is false, the workers erase the rest.
    not_reached: tuple[str, ...]  # Where its data may remain, in words.


class LeavingApi(Api):
    """The methods of `client.tenants` that export a tenant and remove it."""

    def export(self, tenant_id: str, folder: str | os.PathLike[str]) -> TenantExport:
        """Write all of a tenant's data to a new or empty folder, and return how much there was."""
        return export_tenant(self._backend, _checked(tenant_id), folder)

    def remove(self, tenant_id: str, *, within: float = math.inf) -> TenantRemoval:
        """Erase a tenant and all its data. A job erases what is left after `within` seconds, or after a crash.

        It is safe to repeat, and an id that nobody has is no error.
        """
        ctx, tenant_id = self._backend.context(), _checked(tenant_id)
        until = ctx.clock.time() + within
        feed_ids = set(labels.ids_labelled(ctx.table, "tenant", tenant_id))
        not_reached = (*_out_of_reach(ctx, tenant_id, feed_ids), *_NEVER_REACHED)
        erasure.begin(ctx, tenant_id)
        finished = erasure.erase_now(ctx, tenant_id, until)
        return TenantRemoval(tenant_id=tenant_id, feeds=len(feed_ids), finished=finished, not_reached=not_reached)


def _checked(tenant_id: str) -> str:
    if checked := checked_tenant(tenant_id):
        return checked
    raise InvalidInput("give a tenant's id", "tenant_id")


def _out_of_reach(ctx: Context, tenant_id: str, feed_ids: set[str]) -> Iterator[str]:
    for webhook in webhooks.list_all(ctx.table):
        chosen = webhook.filter
        if erase_tenant.is_owned_by(webhook, tenant_id):
            continue
        if tenant_id in chosen.tenant_ids or feed_ids.intersection(chosen.feed_ids):
            yield f"webhook {webhook.id[:8]}, which names this tenant or its feeds but is not its own; edit it"
        if webhook.digest and (not chosen.tenant_ids or tenant_id in chosen.tenant_ids):
            yield f"any digest that webhook {webhook.id[:8]} has already put together"
    if any(ctx.blobs.list(export.PREFIX)):
        yield f"the files under {ctx.blobs.storage}/{export.PREFIX}"
    if declared_state.has_source(ctx.table):
        yield "any of its feeds that the stack declares; take them off that list, or a deploy may add them again"
