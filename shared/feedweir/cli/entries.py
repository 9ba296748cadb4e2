"""Commands that read entries, media and payloads, and those that preview a feed file or a page."""

import gc
import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from feedweir import urls
from feedweir.cli import options
from feedweir.cli.counts import Count
from feedweir.cli.output import aside, cell, note, replace_controls
from feedweir.cli.session import Session, command
from feedweir.errors import FeedweirError, InvalidInput, NotFound, ParseError

if TYPE_CHECKING:
    from feedweir.client.previews import Preview
    from feedweir.model.entries import Entry, EntryEnclosure, Extension


@command()
@options.entry_filters
@click.option("--limit", type=Count(0, sys.maxsize), metavar="N", help="List at most this many entries.")
@click.option("--markdown", is_flag=True, help="Show each entry whole, with its body as Markdown.")
def entries(session: Session, markdown: bool, **filters: Any) -> None:
    """List entries, newest first by when they were first seen."""
    found = session.client.entries.list(markdown=markdown, **filters)
    if session.out.as_json or not markdown:
        session.out.table(found, ["Entry", "Published", "Title", "Link"], _row, none="No entries.")
    else:
        show_entries(session, found, none="No entries.")


@command()
@click.argument("uid")
@click.option("--markdown", is_flag=True, help="Show the entry's body as Markdown.")
def entry(session: Session, uid: str, markdown: bool) -> None:
    """Show the entry with this UID. "feedweir entries" lists the UIDs."""
    show_entry(session, session.client.entries.get(uid, markdown=markdown))


def _row(entry: "Entry") -> list[object]:
    title = f"(removed) {entry.title or ''}" if entry.removed_at else entry.title
    return [entry.entry_uid, entry.published or entry.updated, title, entry.canonical_link]


def show_entries(session: Session, found: Iterable["Entry"], *, none: str) -> None:
    """Show each entry whole, with a blank line between them."""
    count = 0
    for count, each in enumerate(found, 1):
        if count > 1:
            click.echo()
        show_entry(session, each)
    if not count:
        aside(none)


def show_entry(session: Session, found: "Entry") -> None:
    facts = {
        "Entry": found.entry_uid,
        "Title": found.title,
        "Link": found.canonical_link,
        "Authors": [author.name or author.email for author in found.authors],
        "Published": found.published,
        "Updated": found.updated,
        "Categories": found.categories,
        "Enclosures": [_describe_enclosure(enclosure) for enclosure in found.enclosures],
        "Embeds": found.embeds,
        "Images": found.images,
        "Extensions": [_describe_extension(extension) for extension in found.extensions],
        "Full text": None if found.full_text == "off" else _outcome(found.full_text, found.full_text_error),
        "Feed": found.feed_id,
        "First seen": found.first_seen,
        "Last seen": found.last_seen,
        "Removed": found.removed_at,
        "Duplicate of": found.duplicate_of,
        "Payloads": [ref.fetch_id for ref in found.raw_refs],
    }
    session.out.record(found, facts, found.markdown or found.text)


def _describe_extension(extension: "Extension") -> str:
    attributes = "".join(f" {name}={value}" for name, value in extension.attributes.items())
    return f"{extension.name}{attributes}" + (f": {extension.text}" if extension.text else "")


def _describe_enclosure(enclosure: "EntryEnclosure") -> str:
    copy = enclosure.copy
    return f"{enclosure.url} (copy {_outcome(copy.status, copy.error)})" if copy else enclosure.url


def _outcome(status: str, error: str | None) -> str:
    return f"{status}: {error}" if error else status


@command()
@click.argument("uid")
@click.argument("number", type=click.IntRange(1), default=1)
def media(session: Session, uid: str, number: int) -> None:
    """Write the stored copy of an entry's enclosure to stdout.

    UID is the entry's, and NUMBER counts its enclosures from 1. With --json, it prints the copy's type, size and hash.
    """
    copy = session.client.entries.copy(uid, number)
    if session.out.as_json:
        session.out.json(copy)
    elif sys.stdout.isatty():
        raise InvalidInput(f"this is {copy.content_type}, and not for a terminal; add > FILE")
    else:
        for piece in session.client.entries.media(uid, number):
            click.echo(piece, nl=False)


@command()
@click.argument("fetch_id")
def raw(session: Session, fetch_id: str) -> None:
    """Print a stored payload as its publisher served it.

    "feedweir entry" lists the FETCH_ID of each of an entry's payloads. With --json, it prints the headers and hash.
    """
    payload = session.client.entries.raw(fetch_id)
    if session.out.as_json:
        session.out.json(payload.fetch)
    elif sys.stdout.isatty():
        click.echo(replace_controls(payload.body.decode(errors="replace")))
    else:
        click.echo(payload.body, nl=False)


@command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--base", metavar="URL", help="Resolve relative links as if the files were served from this address.")
def parse(session: Session, files: Sequence[str], base: str | None) -> None:
    """Parse each FILE as a feed, and print all its items. It uses no store and no network."""
    from feedweir.client.files import parse_file
    from feedweir.settings import Settings

    settings = Settings.from_environment(os.environ)
    gc.set_threshold(100_000)  # Parsing makes a great many objects, and almost no cycles.
    for file in files:
        try:
            _print_parsed(session, file, parse_file(file, settings, base))
        except (NotFound, ParseError) as problem:
            session.fail(f"{file}: {problem}" if isinstance(problem, ParseError) else str(problem), file=file)


def _print_parsed(session: Session, file: str, parsed: dict[str, Any]) -> None:
    for warning in parsed["warnings"]:
        note(f"warning: {file}: {warning}")
    session.out.line({"file": file, **parsed}, file, parsed["type"], parsed["title"])
    for item in () if session.out.as_json else parsed["entries"]:
        session.out.line(item, " ", item.published or item.updated, item.title, item.canonical_link)


@command()
@click.argument("sources", metavar="FILE|URL...", nargs=-1, required=True)
@options.scraper
@click.option("--base", metavar="URL", help="Read a saved page as if it came from this address.")
@options.login
def extract(session: Session, sources: Sequence[str], scraper: str | None, base: str | None, **given: Any) -> None:
    """Show the article that is extracted from each saved FILE or URL, or try a scraper on it. Nothing is stored."""
    from feedweir.client.previews import Previews
    from feedweir.model.scrapers import parse_scraper

    wanted = None if scraper in (None, "off") else parse_scraper(scraper)
    login = options.take_login(given)
    with Previews() as previews:
        for number, source in enumerate(sources):
            try:
                preview = previews.of(source, wanted, base, login)
            except FeedweirError as problem:
                name = urls.split_login(source)[0]
                session.fail(f"{name}: {problem}", file=name)
                continue
            if number and not session.out.as_json:
                click.echo()
            _print_preview(session, preview)


def _print_preview(session: Session, preview: "Preview") -> None:
    facts: dict[str, object] = {"Page": preview.file, "Title": preview.title}
    if preview.items:
        facts |= {"Articles": len(preview.items), "Next": preview.next_pages[:5]}
    else:
        facts |= {
            "By": [author.name or author.email for author in preview.authors],
            "Published": preview.published,
            "Address": preview.canonical_link,
            "Image": preview.image_url,
            "Embeds": preview.embeds,
        }
    rows = [
        "  ".join(filter(None, map(cell, (item.link, item.published and f"{item.published:%Y-%m-%d}", item.title))))
        for item in preview.items
    ]
    if preview.scraper:
        rows += ["", "# To pin these links, save this as a file and give it to --scraper.", preview.scraper.rstrip()]
    session.out.record(preview, facts, "\n".join(rows) or preview.text)
    for warning in preview.warnings:
        note(f"warning: {preview.file}: {warning}")
    for selector in preview.unmatched:
        note(f"{preview.file}: {selector} matches nothing")
    if preview.invalid and not preview.items:
        note(f"{preview.file}: a feed would skip this page, as {preview.invalid}")
