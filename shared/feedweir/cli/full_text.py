"""The command that fetches the articles of stored entries."""

from typing import Any

import click

from feedweir.cli import options
from feedweir.cli.session import Session, command
from feedweir.errors import InvalidInput, NotFound


@command("full-text")
@options.selection
@click.option("--again", is_flag=True, help="Also those that have their article already.")
def full_text(session: Session, again: bool, **selection: Any) -> None:
    """Fetch the articles of entries that are already stored."""
    names, client = options.selected(session, **selection), session.writer
    fetch = client.full_text.fetch if client.is_polling() else client.full_text.fetch_now
    for name in names:
        try:
            summary = fetch(name, again=again)
        except (NotFound, InvalidInput) as problem:
            session.fail(str(problem), feed=None)
            continue
        counts = (f"{getattr(summary, count)} {count}" for count in ("asked", "done", "failed", "pending"))
        session.out.line(summary, summary.feed_id, *counts)


COMMANDS = [full_text]
