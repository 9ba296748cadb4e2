"""Commands about archives."""

from typing import Any

import click

from feedweir import tokens
from feedweir.cli import options
from feedweir.cli.output import note
from feedweir.cli.session import Session, command
from feedweir.errors import InvalidInput, NotFound


@command()
@options.selection
@click.option("--progress", "only_look", is_flag=True, help="Start nothing; show how far each has come.")
def backfill(session: Session, only_look: bool, **selection: Any) -> None:
    """Take feeds' archives, and the items that their first sync left out."""
    names = options.selected(session, **selection)
    client = session.client if only_look else session.writer
    here = not only_look and not client.is_polling()
    start = client.archives.backfill_now if here else client.archives.backfill
    for name in names:
        try:
            feed = client.feeds.get(name) if only_look else start(name)
            done = client.archives.progress(feed.id)
        except (NotFound, InvalidInput) as problem:
            session.fail(str(problem), feed=None)
            continue
        counts = f"{done.pages} pages", f"{done.entries} entries"
        session.out.line(
            done if only_look else feed, feed.id, done.ended or done.state, *counts, tokens.masked(feed.url), done.error
        )
        if here and done.ended == "failed":
            session.failed = True
            note(str(done.error), error=True)
        elif here and not done.ended:
            note(f"{feed.url} cannot be read just now; its backfill goes on once the workers run.")


COMMANDS = [backfill]
