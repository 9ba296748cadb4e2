"""The `key` commands."""

from typing import TYPE_CHECKING

import click

from feedweir.cli import options
from feedweir.cli.output import note
from feedweir.cli.session import Session, command, group

if TYPE_CHECKING:
    from feedweir.tenants.values import ApiKey


@group
def key() -> None:
    """Give tenants their own keys to the REST API."""


@command("add", key)
@click.option("--tenant", "tenant_id", metavar="ID", required=True, help="The key reaches only this tenant's data.")
@click.option("--read-only", is_flag=True, help="The key can change nothing.")
def add_key(session: Session, tenant_id: str, read_only: bool) -> None:
    """Make a key for a tenant, and print it this once."""
    it = session.writer.keys.add(tenant_id, read_only=read_only)
    session.out.record(it, {"Id": it.id, "Tenant": it.tenant_id, "Access": _access(it), "Key": it.key})
    note('Keep the key now, as it cannot be shown again. A program sends it as "Authorization: Bearer KEY".')


@command("list", key)
@click.option("--tenant", "tenant_id", metavar="ID", help="List only this tenant's keys.")
def list_keys(session: Session, tenant_id: str | None) -> None:
    """List the keys that work, by their ids."""

    def row(it: "ApiKey") -> list[object]:
        return [it.id, it.tenant_id, _access(it), it.added_at]

    found = session.client.keys.list(tenant_id=tenant_id)
    session.out.table(found, ["Id", "Tenant", "Access", "Added"], row, none="There are no keys.")


@command("revoke", key)
@options.id_argument
def revoke_key(session: Session, name: str) -> None:
    """Revoke a key. It stops working everywhere at once."""
    revoked = session.writer.keys.revoke(name)
    session.out.line(revoked, revoked.id, "revoked", revoked.tenant_id)


def _access(it: "ApiKey") -> str:
    return "read-only" if it.read_only else "read and write"
