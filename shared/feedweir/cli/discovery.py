"""Commands that find feeds, on a site or in the directory."""

import sys
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from feedweir.cli import options
from feedweir.cli.options import Count
from feedweir.cli.output import cell, note
from feedweir.cli.session import Session, command, group
from feedweir.errors import Cause

if TYPE_CHECKING:
    from feedweir.client import Client, Login
    from feedweir.discovery.results import ListOffer

RSSHUB_WARNING = (
    "This uses the public RSSHub at rsshub.app, a third party that learns what you follow and supplies the entries. "
    'Set rsshub_url to your own, or to "off".'
)
_SLOW = 5  # seconds
_ARTICLES_SHOWN = 5


@command()
@click.argument("url")
@options.login
def discover(session: Session, url: str, **given: Any) -> None:
    """List a site's feeds with their scores, best first. URL is a home page, a post or a bare domain."""
    login = options.take_login(given)
    warn_of_rsshub(session.client, url, login, {})
    with note_if_slow():
        found = session.client.discovery.discover(url, login=login)
    if session.out.as_json:
        session.out.json(found)
    elif shown := [each for each in found.candidates if each.valid or each.discovered_from != "guess"]:
        columns = ["Address", "Score", "Title", "Why"]
        session.out.table(shown, columns, lambda it: [it.url, it.score, it.title, it.error or it.reasons], none="")
    # A site that has no feed is an answer, but a site that could not be reached is a failure.
    session.failed = found.cause not in (None, Cause.NOT_A_FEED, Cause.ROBOTS)
    note(found.error or f"The feed to take is {found.canonical}", error=session.failed)


def warn_of_rsshub(client: "Client", url: str, login: "Login | None", settings: Mapping[str, object]) -> bool:
    """Warn the user if the search will ask the public RSSHub, and return whether it will."""
    will_ask = client.discovery.will_ask_public_rsshub(url, login=login, settings=settings)
    if will_ask:
        note(RSSHUB_WARNING)
    return will_ask


def accepts_offer(session: Session, offer: "ListOffer") -> bool:
    """Show what an automatic list would find. In a terminal, ask whether to follow it; otherwise say how to."""
    shown = offer.masked()
    note(f"The page has no feed, but it lists articles ({len(shown.articles)} found):")
    for article in shown.articles[:_ARTICLES_SHOWN]:
        note(f"  {cell(article.title)}  {cell(article.url)}")
    if session.out.as_json or not (sys.stdin.isatty() and sys.stderr.isatty()):
        note(f"To follow them: {shown.command}")
        return False
    return click.confirm("Follow this list?", default=True, err=True)


@contextmanager
def note_if_slow() -> Iterator[None]:
    timer = threading.Timer(_SLOW, note, ["The site is slow; still looking."])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@group
def directory() -> None:
    """Keep a directory of feeds, and search it by name or topic."""


@command("seed", directory)
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
def seed(session: Session, paths: tuple[str, ...]) -> None:
    """Load the feeds in each FILE, an OPML or JSON list, into the directory. This subscribes to nothing."""
    results = session.writer.directory.seed(*paths)
    for result in results:
        for warning in result.warnings:
            note(f"{warning}.")
        if result.error:
            session.fail(result.error, url=result.url, title=result.title, status=result.status)
        elif session.out.as_json:
            session.out.json(result)
    counts = Counter(result.status.value for result in results)
    note(f"{counts['added']} added, {counts['updated']} updated, {counts['exists']} known, {counts['error']} failed")


@command("remove", directory)
@click.argument("addresses", metavar="URL...", nargs=-1, required=True)
def remove(session: Session, addresses: tuple[str, ...]) -> None:
    """Remove the seeded feed at each URL from the directory. This unsubscribes from nothing."""
    for result in session.writer.directory.remove(*addresses):
        if result.error:
            session.fail(result.error, url=result.url, title=result.title, status=result.status)
        else:
            session.out.line(result, result.status, result.url, result.title)


@command("search", directory)
@click.argument("words", nargs=-1, required=True)
@click.option(
    "--tenant", "tenant_id", metavar="ID", help="Search this tenant's feeds, instead of those with no tenant."
)
@click.option("--limit", type=Count(1, 1000), default=20, show_default=True, metavar="N", help="Show N feeds.")
def search(session: Session, words: tuple[str, ...], tenant_id: str | None, limit: int) -> None:
    """Search the seeded and subscribed feeds for WORDS, and list the best matches first."""
    found = session.client.directory.search(" ".join(words), tenant_id=tenant_id, limit=limit).items
    none = "Nothing matches."
    if not found and not session.client.directory.is_seeded():
        none += ' "feedweir directory seed FILE" loads lists of feeds.'
    columns = ["Address", "Title", "Topics", "Health"]
    session.out.table(found, columns, lambda feed: [feed.url, feed.title, feed.topics, feed.health], none)
