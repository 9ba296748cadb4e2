"""The `watch` commands."""

from typing import TYPE_CHECKING

import click

from feedweir.cli import options
from feedweir.cli.output import cell, note
from feedweir.cli.session import Session, command, group

if TYPE_CHECKING:
    from feedweir.watches.values import Watch, WatchMatch, WatchPreview

_tenant = click.option(
    "--tenant", "tenant_id", metavar="ID", help="Cover this tenant's feeds, instead of those with no tenant."
)
_own_tenant = click.option("--tenant", "tenant_id", metavar="ID", help="The watch is this tenant's.")
_preview = click.option("--preview/--no-preview", default=True, help="Show what it would have matched lately.")


@group
def watch() -> None:
    """Keep standing queries, which say when something that you care about is published."""


@command("add", watch)
@click.argument("name")
@click.argument("query")
@_tenant
@_preview
def add_watch(session: Session, name: str, query: str, tenant_id: str | None, preview: bool) -> None:
    """Watch for entries that match QUERY, such as 'fortios OR "palo alto"'.

    Put -- before a query that begins with a dash.
    """
    _show(session, session.writer.watches.add(name, query, tenant_id=tenant_id, preview=preview))
    note('To be told of its matches, give its name to "feedweir webhook add URL --watch" or "outlet add --watch".')


@command("edit", watch)
@click.argument("name")
@click.argument("query", required=False)
@click.option("--query", "as_option", metavar="QUERY", help="Give the new query here, instead of after NAME.")
@_own_tenant
@_preview
def edit_watch(
    session: Session, name: str, query: str | None, as_option: str | None, tenant_id: str | None, preview: bool
) -> None:
    """Give a watch another query. NAME is its name or its id."""
    if (query is None) == (as_option is None):
        raise click.UsageError("Give the new query, once.")
    _show(session, session.writer.watches.edit(name, query or as_option or "", tenant_id=tenant_id, preview=preview))


@command("preview", watch)
@click.argument("query")
@_tenant
def preview_watch(session: Session, query: str, tenant_id: str | None) -> None:
    """Show what QUERY would have matched lately, without adding a watch."""
    preview = session.client.watches.preview(query, tenant_id=tenant_id)
    if session.out.as_json:
        session.out.json(preview)
    _show_preview(session, preview)


@command("list", watch)
@click.option("--tenant", "tenant_id", metavar="ID", help="List only this tenant's watches.")
def list_watches(session: Session, tenant_id: str | None) -> None:
    """List the watches."""

    def row(it: "Watch") -> list[object]:
        return [it.id[:8], it.name, it.query, it.tenant_id, it.added_at]

    found = session.client.watches.list(tenant_id=tenant_id)
    session.out.table(found, ["Id", "Name", "Query", "Tenant", "Added"], row, none="There are no watches.")


@command("remove", watch)
@click.argument("name")
@_own_tenant
@options.yes
def remove_watch(session: Session, name: str, tenant_id: str | None, yes: bool) -> None:
    """Remove a watch that no webhook or outlet uses. NAME is its name or its id."""
    watches = session.writer.watches
    options.confirm(f"Remove watch {cell(watches.get(name, tenant_id=tenant_id).name)}?", yes)
    removed = watches.remove(name, tenant_id=tenant_id)
    session.out.line(removed, removed.id, "removed", removed.name)


def _show(session: Session, it: "Watch") -> None:
    session.out.record(it, {"Id": it.id, "Name": it.name, "Query": it.query, "Tenant": it.tenant_id})
    if it.preview:
        _show_preview(session, it.preview)


def _show_preview(session: Session, preview: "WatchPreview") -> None:
    def row(it: "WatchMatch") -> list[object]:
        return [it.first_seen, it.feed_title, it.title, it.canonical_link]

    for warning in preview.warnings:
        note(f"warning: {warning}")
    if not preview.examined:
        note("There are no recent entries to try it on.")
        return
    note(f"It would have matched {preview.matched:,} of the {preview.examined:,} entries since {cell(preview.since)}.")
    if preview.matches and not session.out.as_json:
        session.out.table(preview.matches, ["First seen", "Feed", "Title", "Link"], row, none="")
    for story in preview.stories:
        if story.matched > 1:
            note(f"{story.matched:,} of the matches are story {story.story_id[:8]}: {cell(story.title)}")
