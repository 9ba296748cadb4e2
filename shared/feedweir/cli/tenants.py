"""The `tenant` commands: quotas, usage, export and erasure."""

from typing import TYPE_CHECKING

import click

from feedweir.cli import options
from feedweir.cli.output import cell, note
from feedweir.cli.session import Session, command, group
from feedweir.model.time import format_duration

if TYPE_CHECKING:
    from feedweir.tenants.values import Tenant

_COLUMNS = ("Tenant", "Feeds", "Watches", "Webhooks", "Min interval", "Polls", "Entries", "Stored bytes", "Measured")


@group
def tenant() -> None:
    """Manage the customers for whom you follow feeds."""


@command("list", tenant)
def list_tenants(session: Session) -> None:
    """List the tenants, with their quotas and usage. Polls and entries are totals over all time."""
    session.out.table(session.client.tenants.list(), _COLUMNS, _row, none="There are no tenants.")


@command("show", tenant)
@options.id_argument
def show_tenant(session: Session, name: str) -> None:
    """Show one tenant's quotas and usage."""
    _show(session, session.client.tenants.get(name))


@command("set", tenant)
@options.id_argument
@click.option("--max-feeds", metavar="N", help="The most feeds that it may have, or off.")
@click.option("--max-watches", metavar="N", help="The most watches that it may have, or off.")
@click.option("--max-webhooks", metavar="N", help="The most webhooks that it may have, or off.")
@click.option("--min-interval", metavar="DURATION", help="The shortest time between two polls of a feed, or off.")
def set_tenant(session: Session, name: str, **quotas: str | None) -> None:
    """Change a tenant's quotas. Lowering one deletes nothing."""
    changed = session.writer.tenants.set(name, **options.given(quotas))
    _show(session, changed)
    for things, used, limit in _counts(changed):
        if limit is not None and used > limit:
            note(f"It has more {things} than its quota. It keeps them, and can add no more.")


@command("export", tenant)
@click.argument("tenant_id", metavar="ID")
@click.argument("folder")
def export_tenant(session: Session, tenant_id: str, folder: str) -> None:
    """Write all of a tenant's data to FOLDER, which must be new or empty."""
    done = session.client.tenants.export(tenant_id, folder)
    counts = f"{done.feeds} feeds", f"{done.entries} entries", f"{done.payloads} payloads", f"{done.events} events"
    session.out.line(done, done.tenant_id, *counts)


@command("remove", tenant)
@click.argument("tenant_id", metavar="ID")
@options.yes
def remove_tenant(session: Session, tenant_id: str, yes: bool) -> None:
    """Erase a tenant: its keys, webhooks, outlets, watches, feeds, entries, payloads and events.

    If this is interrupted, the workers finish it. It is safe to repeat.
    """
    tenants = session.writer.tenants
    options.confirm(f"Erase tenant {cell(tenant_id)} and all its data, for good?", yes)
    done = tenants.remove(tenant_id)
    session.out.line(done, done.tenant_id, "erased", f"{done.feeds} feeds")
    if not session.out.as_json:
        for place in done.not_reached:
            note(f"Not reached: {place}")


def _show(session: Session, it: "Tenant") -> None:
    session.out.record(it, dict(zip(_COLUMNS, _row(it), strict=True)))


def _row(it: "Tenant") -> list[object]:
    counts = [used if limit is None else f"{used} of {limit}" for _, used, limit in _counts(it)]
    shortest = it.quotas.min_interval_sec and format_duration(it.quotas.min_interval_sec)
    return [it.tenant_id, *counts, shortest, it.polls, it.entries, it.stored_bytes, it.measured_at]


def _counts(it: "Tenant") -> list[tuple[str, int, int | None]]:
    return [
        ("feeds", it.feeds, it.quotas.max_feeds),
        ("watches", it.watches, it.quotas.max_watches),
        ("webhooks", it.webhooks, it.quotas.max_webhooks),
    ]
