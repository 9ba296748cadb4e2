"""Commands that show what is read from a feed file or a page, and store nothing."""

import gc
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from feedweir import urls
from feedweir.cli import options
from feedweir.cli.output import cell, note
from feedweir.cli.session import Session, command
from feedweir.errors import FeedweirError, NotFound, ParseError

if TYPE_CHECKING:
    from feedweir.client.previews import Preview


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
    if not session.out.as_json:
        for item in parsed["entries"]:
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
