"""Commands about discovery."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from feedweir.cli import options
from feedweir.cli.output import note
from feedweir.cli.session import Session, command
from feedweir.errors import Cause

if TYPE_CHECKING:
    from feedweir.client import Client, Login

RSSHUB_WARNING = (
    "This uses the public RSSHub at rsshub.app, a third party that learns what you follow and supplies the entries. "
    'Set rsshub_url to your own, or to "off".'
)
_SLOW = 5  # seconds


@command()
@click.argument("url")
@options.login
def discover(session: Session, url: str, **given: Any) -> None:
    """List the feeds of a site, a post or a domain, the best first."""
    login = options.take_login(given)
    warn_of_rsshub(session.client, url, login, {})
    with saying_if_slow():
        found = session.client.discovery.discover(url, login=login)
    if session.out.as_json:
        session.out.json(found)
    elif shown := [each for each in found.candidates if each.valid or each.discovered_from != "guess"]:
        session.out.table(
            shown,
            ["Address", "Score", "Title", "Why"],
            lambda each: [each.url, each.score, each.title, each.error or each.reasons],
            none="",
        )
    # That a site has no feed is an answer. That it could not be asked is a failure.
    session.failed = found.cause not in (None, Cause.NOT_A_FEED, Cause.ROBOTS)
    note(found.error or f"The feed to take is {found.canonical}", error=session.failed)


def warn_of_rsshub(client: "Client", url: str, login: "Login | None", settings: Mapping[str, object]) -> bool:
    """Say so before the search, if it will ask the public RSSHub. Gives whether it will."""
    will_ask = client.discovery.will_ask_public_rsshub(url, login=login, settings=settings)
    if will_ask:
        note(RSSHUB_WARNING)
    return will_ask


@contextmanager
def saying_if_slow() -> Iterator[None]:
    timer = threading.Timer(_SLOW, note, ["The site is slow; still looking."])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


COMMANDS: list[click.Command] = [discover]
