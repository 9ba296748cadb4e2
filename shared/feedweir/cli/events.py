"""Commands about the event log."""

from datetime import datetime
from typing import TYPE_CHECKING

import click

from feedweir.cli import options
from feedweir.cli.output import Output, note
from feedweir.cli.session import Session, command

if TYPE_CHECKING:
    from feedweir.model.events import Event

_since = click.option("--since", metavar="TIME", required=True, callback=options.moment, help="A time, or an age: 2d.")


@command()
@click.option("--after", metavar="CURSOR", help="Start after this event.")
@click.option("--follow", is_flag=True, help="Go on with each new event as it comes.")
def events(session: Session, after: str | None, follow: bool) -> None:
    """Read the event log, oldest first."""
    log = session.client.events
    for event in log.follow(after) if follow else log.read(after):
        print_event(session.out, event, event.cursor)


@command()
@_since
@click.option("--until", metavar="TIME", callback=options.moment, help="Not from this time on.")
@click.option("--webhook", metavar="ID", help="To this webhook, and not the bus.")
def replay(session: Session, since: datetime, until: datetime | None, webhook: str | None) -> None:
    """Put a stretch of the log on the bus again, with the same event ids. A store's bus is stdout."""
    client = session.writer
    count = client.webhooks.replay(webhook, since, until) if webhook else client.events.replay(since, until)
    note(f"Events replayed: {count}")


@command()
@_since
def repair(session: Session, since: datetime) -> None:
    """Make up the events that a long outage of a stack's stream lost."""
    count = 0
    for event in session.writer.events.repair(since):
        print_event(session.out, event)
        count += 1
    note(f"Events made up: {count}")


def print_event(out: Output, event: "Event", *first: object) -> None:
    detail = event.detail
    if "entry_uid" in detail:
        about = [detail.get("feed_title"), detail["title"] or detail.get("excerpt"), detail["canonical_link"]]
    else:
        about = [detail["url"], detail.get("health") or detail.get("title"), detail.get("reason")]
    remarks = ["(initial)"] if detail.get("initial") else [detail["changed"]] if "changed" in detail else []
    out.line({"type": event.type, "cursor": event.cursor, "detail": detail}, *first, event.type, *about, *remarks)


COMMANDS = [events, replay, repair]
