"""Commands about the event log."""

from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

import click

from feedweir.cli import options
from feedweir.cli.options import Count
from feedweir.cli.output import Output, aside, note
from feedweir.cli.session import Session, command

if TYPE_CHECKING:
    from feedweir.model.event_log import Event

_since = click.option("--since", metavar="TIME", required=True, callback=options.parse_time, help="Start at this time.")


@command()
@click.option("--after", metavar="CURSOR", help="Start after the event that has this cursor.")
@click.option("--last", type=Count(0, 100_000), metavar="N", help="Print only the last N events.")
@click.option("--before", metavar="CURSOR", help="With --last, end before the event that has this cursor.")
@click.option("--follow", is_flag=True, help="Keep running, and print each new event as it comes.")
@click.option("--tenant", "tenant_id", metavar="ID", help="Print only this tenant's events.")
def events(
    session: Session, after: str | None, last: int | None, before: str | None, follow: bool, tenant_id: str | None
) -> None:
    """Print the event log, oldest first."""
    if after and last is not None:
        raise click.UsageError("Give --after or --last, not both.")
    if before and (last is None or follow):
        raise click.UsageError("--before needs --last, and cannot go with --follow.")
    log = session.client.events
    if last is not None:
        after = log.head()  # It is read first, so that --follow misses nothing that is logged meanwhile.
        for event in reversed(list(islice(log.read_back(before, tenant_id=tenant_id), last))):
            print_event(session.out, event, event.cursor)
            after = max(after or "", str(event.cursor))
    if follow or last is None:
        for event in log.follow(after, tenant_id=tenant_id) if follow else log.read(after, tenant_id=tenant_id):
            print_event(session.out, event, event.cursor)


@command()
@_since
@click.option("--until", metavar="TIME", callback=options.parse_time, help="Stop before this time.")
@click.option("--webhook", metavar="ID", help="Post the events to this webhook instead of the bus.")
def replay(session: Session, since: datetime, until: datetime | None, webhook: str | None) -> None:
    """Publish past events to the bus again, with the same event ids. On a store, the bus is stdout."""
    client = session.writer
    count = client.webhooks.replay(webhook, since, until) if webhook else client.events.replay(since, until)
    aside(f"Events replayed: {count}")


@command()
@_since
def repair(session: Session, since: datetime) -> None:
    """Announce the stored changes that have no event. Use it if a stack's announcer was down for over 22 hours."""
    count = 0
    for event in session.writer.events.repair(since):
        print_event(session.out, event)
        count += 1
    report = note if count else aside
    report(f"Events made up: {count}")


def print_event(out: Output, event: "Event", *first: object) -> None:
    """Print an event on one line. Without --json, the line begins with the cells in `first`."""
    detail = event.detail
    if event.type == "EntryRemoved":
        about = [detail["entry_uid"], detail["canonical_link"], detail["reason"]]
    elif "entry_uid" in detail:
        about = [detail.get("feed_title"), detail["title"] or detail.get("excerpt"), detail["canonical_link"]]
    else:
        about = [detail["url"], detail.get("health") or detail.get("title"), detail.get("reason")]
    remarks = []
    if "changed" in detail:
        remarks.append(detail["changed"])
    elif detail.get("initial"):
        remarks.append("(initial)")
    if detail.get("watches"):
        remarks.append(f"({'now matches' if detail['edited'] else 'matches'} {', '.join(detail['watches'])})")
    if detail.get("tenant_id"):
        remarks.append(f"(tenant {detail['tenant_id']})")
    at = detail.get("occurred_at") or detail.get("ingested_at")  # An earlier release gave only NewEntry a time.
    out.line({"type": event.type, "cursor": event.cursor, "detail": detail}, *first, event.type, *about, *remarks, at)
