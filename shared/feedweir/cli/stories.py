"""Commands that list stories, and one that groups a file of entries."""

import sys
from datetime import datetime
from itertools import islice

import click

from feedweir.cli import options
from feedweir.cli.options import Count
from feedweir.cli.output import cell, note
from feedweir.cli.session import Session, command
from feedweir.errors import InvalidInput, NotFound


@command()
@click.option("--since", metavar="TIME", callback=options.parse_time, help="List those with an entry since this time.")
@click.option("--tenant", "tenant_id", metavar="ID", help="List only this tenant's stories.")
@click.option("--limit", type=Count(0, sys.maxsize), metavar="N", help="List at most this many stories.")
def stories(session: Session, since: datetime | None, tenant_id: str | None, limit: int | None) -> None:
    """List stories, largest first. A story is the entries that report one event."""
    from feedweir.stories.values import HOW_TO_TURN_ON

    session.out.table(
        islice(session.client.stories.list(since=since, tenant_id=tenant_id), limit),
        ["Story", "Entries", "Feeds", "Last seen", "Title"],
        lambda story: [story.story_id, story.size, len(story.feeds), story.last_seen, story.title],
        none="No stories.",
    )
    if not session.client.stories.is_on():
        note(HOW_TO_TURN_ON)


@command()
@options.id_argument
def story(session: Session, name: str) -> None:
    """Show the story with this ID, and its entries. "feedweir stories" lists the IDs. A unique prefix will do."""
    found = session.client.stories.get(name)
    facts = {
        "Story": found.story_id,
        "Title": found.title,
        "Entries": found.size,
        "Feeds": found.feeds,
        "Tenant": found.tenant_id,
        "First seen": found.first_seen,
        "Last seen": found.last_seen,
    }
    feeds = {} if session.out.as_json else {feed_id: _title_of(session, feed_id) for feed_id in found.feeds}
    rows = (
        [entry.entry_uid, entry.first_seen, feeds.get(entry.feed_id), entry.title, entry.canonical_link]
        for entry in found.entries
    )
    session.out.record(found, facts, "\n".join("  ".join(map(cell, row)) for row in rows))


def _title_of(session: Session, feed_id: str) -> str:
    try:
        return session.client.feeds.get(feed_id).title or feed_id
    except NotFound:  # A removed feed's entries stay until they are pruned.
        return feed_id


@command()
@click.argument("file")
def cluster(session: Session, file: str) -> None:
    """Group the entries of an NDJSON FILE into stories, in order. It uses no store. Give - to read stdin.

    Each entry needs title, text, canonical_link and first_seen, as "feedweir entries --json" prints them.
    Give the oldest first.
    """
    from feedweir.client import clustering
    from feedweir.client.files import read_file

    body = sys.stdin.buffer.read(clustering.MAX_BYTES + 1) if file == "-" else read_file(file, clustering.MAX_BYTES)
    try:
        placed = clustering.cluster(body, warn=note)
    except InvalidInput as problem:
        raise InvalidInput(f"{'stdin' if file == '-' else file}: {problem}") from None
    session.out.table(placed, ["Story", "Link"], lambda each: [each.story_id, each.canonical_link], none="No entries.")
