"""Commands that bring lists of feeds in, and take feeds and entries out."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from feedweir.cli import options
from feedweir.cli.output import note
from feedweir.cli.session import Session, command
from feedweir.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from feedweir.client import Imported, Listed

_SUMMARY = {
    "added": "added",
    "would_add": "to add",
    "updated": "changed",
    "would_update": "to change",
    "resumed": "resumed",
    "would_resume": "to resume",
    "paused": "paused",
    "would_pause": "to pause",
    "exists": "there already",
    "error": "failed",
}
_UNREAD_FILE: Mapping[str, object] = {
    **dict.fromkeys(("url", "title", "feed_id", "tenant_id")),
    **dict.fromkeys(("tags", "changes", "warnings"), ()),
    "status": "error",
}


def _feed_settings() -> list[click.Option]:
    """Here --encoding is that of the files. A feed's own can be given in its row."""
    return [option for option in options.feed_settings() if option.name != "encoding"]


@command("import", more_options=_feed_settings)
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--sync", is_flag=True, help="Make the feeds match the files, and pause those that they no longer list.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="A tag for every feed listed; repeatable.")
@click.option("--tenant", "tenant_id", metavar="ID", help="Whose feeds they are, unless a row says.")
@click.option("--encoding", metavar="NAME", help="Of files that are not Unicode, such as cp1251 or gbk.")
def import_feeds(
    session: Session,
    files: Sequence[str],
    sync: bool,
    dry_run: bool,
    tags: Sequence[str],
    tenant_id: str | None,
    encoding: str | None,
    **settings: str | None,
) -> None:
    """Subscribe to the feeds that files list, with no request.

    A FILE is OPML, CSV, JSON, or has one feed a line. A row's own settings win over those given here.
    A feed that is there already only gains the tags that it lacks.

    With --sync it also takes its row's settings, and a feed that an earlier sync added is paused while the files
    do not list it. Give all of a tenant's files at once.
    """
    lists = [rows_of(session, file, _UNREAD_FILE, encoding) for file in files]
    rows = [row for each in lists for row in each]
    if not rows:
        return
    feeds = (session.client if dry_run else session.writer).feeds
    wanted: dict[str, Any] = {"tags": tags, "tenant_id": tenant_id, "dry_run": dry_run, **options.given(settings)}
    if sync:
        results = feeds.sync_rows(rows, source=_source(files), complete=all(lists), **wanted)
    else:
        results = feeds.import_rows(rows, **wanted)
    counts = _show(session, rows, results)
    session.failed |= "error" in counts
    summary = ", ".join(f"{counts[status]} {words}" for status, words in _SUMMARY.items() if counts[status])
    note(f"{summary}." + (" Nothing was changed." if dry_run else ""))
    if sync and session.failed:
        note("No feed is paused for being unlisted until every file and row can be used.")
    if counts["added"] and not session.client.is_polling():
        note(f"Nothing is polling {session.client.location} yet.")


def _source(files: Sequence[str]) -> str | None:
    """A name for these files together. A pipe's name says nothing of what comes through it."""
    paths = sorted({Path(file).absolute() for file in files})
    if all(path.is_file() and not path.is_relative_to("/dev") for path in paths):
        return "\n".join(map(str, paths))
    return None


def _show(session: Session, rows: Sequence["Listed"], results: Iterator["Imported"]) -> Counter[str]:
    """Take the results, print them, and count them by status."""
    # Rows that were printed while the bar is drawn would tear it.
    done: list[Imported] = []
    try:
        done.extend(next(results) for _ in session.out.progress(rows, "Importing"))
        done.extend(results)  # the feeds that a sync pauses have no row
    finally:
        for row in done:
            session.out.line(row, row.status, row.url, row.title, row.tags, row.error, row.tenant_id, row.changes)
        for warning in (warning for row in done for warning in row.warnings):
            note(f"warning: {warning}.")
    return Counter(row.status for row in done)


def rows_of(session: Session, file: str, failure: Mapping[str, object], encoding: str | None = None) -> list["Listed"]:
    """A file that cannot be used is reported as `failure`, and stops no other."""
    from feedweir.client.files import read_list
    from feedweir.parsing.lists.remarks import remarks_on

    try:
        rows = read_list(file, encoding)
    except (NotFound, InvalidInput) as problem:
        session.fail(str(problem), **failure)
        return []
    for remark in remarks_on(rows):
        note(f"{file}: {remark}.")
    return rows


@click.group()
def export() -> None:
    """Write out what is stored."""


@command("opml", export)
@click.option("-o", "--output", metavar="FILE", help="Write to this file, not to standard output.")
@options.filters
def export_opml(session: Session, output: str | None, **filters: str | None) -> None:
    """The feeds, with their tags, tenants and settings but no secrets.

    With --json it prints the feeds as JSON, which can be imported too, and writes OPML only to --output.
    """
    from feedweir.client.files import write_file

    exported = session.client.feeds.export_opml(**options.given(filters))
    if output not in (None, "-"):
        write_file(str(output), exported.opml.encode())
        note(f"Wrote {len(exported.feeds)} feed(s) to {output}.")
    elif not session.out.as_json:
        click.echo(exported.opml.encode(), nl=False)  # bytes, since it says that it is UTF-8
    for row in exported.feeds if session.out.as_json else ():
        names = ("url", "title", "site_url", "tags", "tenant_id", "paused", "settings")
        session.out.json({**{name: getattr(row, name) for name in names}, "status": "exported", "error": None})
    if exported.logins_left_out:
        note(f'The logins of {exported.logins_left_out} feed(s) are left out; "feedweir edit" gives them again.')


@command("ndjson", export)
@click.argument("folder")
@click.option("--feed", metavar="FEED", help="Only this feed's.")
@click.option("--since", metavar="TIME", callback=options.moment, help="First seen since a time, or an age such as 2h.")
@click.option("--raw", is_flag=True, help="Their payloads too.")
@click.option("--markdown", is_flag=True, help="Each entry's body as Markdown too.")
def export_ndjson(
    session: Session, folder: str, feed: str | None, since: datetime | None, raw: bool, markdown: bool
) -> None:
    """The entries, into FOLDER, partitioned by date. Exporting again adds to it, and doubles no line."""
    count = session.client.entries.export(folder, feed=feed, since=since, raw=raw, markdown=markdown)
    session.out.line({"folder": folder, "entries": count}, folder, f"{count} entries")


COMMANDS = [import_feeds, export]
