"""Commands that import lists of feeds, and export feeds and entries."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from feedweir.cli import feed_list, options
from feedweir.cli.output import aside, note
from feedweir.cli.session import Session, command, group
from feedweir.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from feedweir.client.feed_import import Imported
    from feedweir.parsing.lists.rows import Listed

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
    """Leave out the per-feed --encoding, since here it is the files'. A feed's own can be given in its row."""
    return [option for option in options.feed_settings() if option.name != "encoding"]


@command("import", more_options=_feed_settings)
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--sync", is_flag=True, help="Make the feeds match the files, and pause those that they no longer list.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@click.option("--tag", "tags", metavar="TAG", multiple=True, help="Add this tag to every listed feed. Repeatable.")
@click.option("--tenant", "tenant_id", metavar="ID", help="Add the feeds for this tenant, unless a row names one.")
@click.option("--encoding", metavar="NAME", help="Read files that are not Unicode in this encoding, such as cp1251.")
def import_feeds(
    session: Session, files: Sequence[str], sync: bool, dry_run: bool, encoding: str | None, **given: Any
) -> None:
    """Subscribe to the feeds that files list, without making any request.

    A FILE is OPML, CSV or JSON, or has one feed a line. A row's own settings win over those given here. A feed that
    exists already only gains the tags that it lacks.

    With --sync, an existing feed also takes its row's settings, and a feed that an earlier sync added is paused while
    the files do not list it. Give all of a tenant's files at once.
    """
    lists = [read_rows(session, file, _UNREAD_FILE, encoding) for file in files]
    rows = [row for each in lists for row in each]
    if not rows:
        return
    feeds = (session.client if dry_run else session.writer).feeds
    wanted = options.given({**given, "dry_run": dry_run})
    if sync:
        results = feeds.sync_rows(rows, source=_source_name(files), complete=all(lists), **wanted)
    else:
        results = feeds.import_rows(rows, **wanted)
    counts = _print_results(session, rows, results)
    if counts["error"]:
        session.failed = True
    summary = ", ".join(f"{counts[status]} {words}" for status, words in _SUMMARY.items() if counts[status])
    say = aside if counts.keys() == {"exists"} and not dry_run else note  # A nightly sync with no news sends no mail.
    say(f"{summary}." + (" Nothing was changed." if dry_run else ""))
    if sync and session.failed:
        note("No feed is paused for being unlisted until every file and row can be used.")
    if counts["added"] and not session.client.is_polling():
        note(f"Nothing is polling {session.client.location} yet.")


def _source_name(files: Sequence[str]) -> str | None:
    """Name these files together, or return None if one is a pipe, whose name says nothing about its content."""
    paths = sorted({Path(file).absolute() for file in files})
    if all(path.is_file() and not path.is_relative_to("/dev") for path in paths):
        return "\n".join(map(str, paths))
    return None


def _print_results(session: Session, rows: Sequence["Listed"], results: Iterator["Imported"]) -> Counter[str]:
    """Run the import, print its results, and count them by status."""
    # Rows that were printed while the bar is drawn would tear it.
    done: list[Imported] = []
    try:
        done.extend(next(results) for _ in session.out.progress(rows, "Importing"))
        done.extend(results)  # The feeds that a sync pauses have no row.
    finally:
        for row in done:
            session.out.line(row, row.status, row.url, row.title, row.tags, row.error, row.tenant_id, row.changes)
        for warning in (warning for row in done for warning in row.warnings):
            note(f"warning: {warning}.")
    return Counter(row.status for row in done)


def read_rows(
    session: Session, file: str, failure: Mapping[str, object], encoding: str | None = None
) -> list["Listed"]:
    """Read a list. A file that cannot be used is reported with the fields in `failure`, and gives no rows."""
    from feedweir.client.files import read_list
    from feedweir.parsing.lists.rows import list_warnings

    try:
        rows = read_list(file, encoding)
    except (NotFound, InvalidInput) as problem:
        session.fail(str(problem), **failure)
        return []
    for remark in list_warnings(rows):
        note(f"{file}: {remark}.")
    return rows


@group
def export() -> None:
    """Export feeds as OPML, or entries as NDJSON files."""


@command("opml", export)
@click.option("-o", "--output", metavar="FILE", help="Write to this file, not to standard output.")
@feed_list.search
@options.filters
def export_opml(session: Session, output: str | None, **filters: str | None) -> None:
    """Export the feeds as OPML, with their tags, tenants and settings but no secrets.

    With --json, it prints the feeds as JSON, which can be imported too, and writes OPML only to --output.
    """
    from feedweir.client.files import write_file

    exported = session.client.feeds.export_opml(**options.given(filters))
    if output not in (None, "-"):
        write_file(str(output), exported.opml.encode())
        aside(f"Wrote {len(exported.feeds)} feed(s) to {output}.")
    elif not session.out.as_json:
        click.echo(exported.opml.encode(), nl=False)  # It is written as bytes, since it declares UTF-8.
    if session.out.as_json:
        names = ("url", "title", "site_url", "tags", "tenant_id", "paused", "settings")
        for row in exported.feeds:
            session.out.json({**{name: getattr(row, name) for name in names}, "status": "exported", "error": None})
    if exported.logins_left_out:
        note(f'The logins of {exported.logins_left_out} feed(s) are left out; "feedweir edit" gives them again.')


@command("ndjson", export)
@click.argument("folder")
@options.entry_filters
@click.option("--raw", is_flag=True, help="Also export the payloads that the entries came from.")
@click.option("--markdown", is_flag=True, help="Also give each entry's body as Markdown.")
def export_ndjson(session: Session, folder: str, **given: Any) -> None:
    """Export entries to NDJSON files in FOLDER, split by date. Exporting again adds to them, and repeats no line."""
    count = session.client.entries.export(folder, **given)
    session.out.line({"folder": folder, "entries": count}, folder, f"{count} entries")
