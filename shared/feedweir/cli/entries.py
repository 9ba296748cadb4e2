"""Commands that read stored entries, media and payloads."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from feedweir.cli import options
from feedweir.cli.options import Count
from feedweir.cli.output import aside, replace_controls
from feedweir.cli.session import Session, command
from feedweir.errors import InvalidInput

if TYPE_CHECKING:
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
