"""Commands about the frontier."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from feedweir.cli.options import Count
from feedweir.cli.output import note
from feedweir.cli.session import Session, command, group

if TYPE_CHECKING:
    from feedweir.frontier.model import FrontierPage

_STATUSES = ("pending", "fetching", "fetched", "failed", "dead")
_ADDED_AT_ONCE = 100
_ids = click.option("--id", "ids", multiple=True, metavar="ID", help="Select the page with this id. Repeatable.")


@group
def frontier() -> None:
    """List, add and retry the web pages that are fetched for feeds."""


def _filters(*statuses: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    status = click.option("--status", type=click.Choice(statuses), help="Select the pages with this status.")
    host = click.option("--host", metavar="DOMAIN", help="Select the pages on this host.")
    feed = click.option("--feed", metavar="FEED", help="Select the pages that this feed asked for.")
    return lambda function: status(host(feed(function)))


@command("add", frontier)
@click.argument("addresses", metavar="URL...", nargs=-1, required=True)
@click.option("--feed", metavar="FEED", required=True, help="Add the pages' entries to this feed.")
def add_pages(session: Session, addresses: Sequence[str], feed: str) -> None:
    """Queue each URL to be fetched by the next run, as an entry of a feed."""
    for start in range(0, len(addresses), _ADDED_AT_ONCE):
        for page in session.writer.frontier.add(*addresses[start : start + _ADDED_AT_ONCE], feed=feed):
            session.out.line(page, page.url, page.status, page.reason)


@command("list", frontier)
@_filters(*_STATUSES)
@click.option("--limit", type=Count(1, 10**9), metavar="N", help="List at most this many pages.")
@click.option("--tenant", "tenant_id", metavar="ID", help="Select the pages that this tenant's feeds asked for.")
def list_pages(session: Session, limit: int | None, **filters: str | None) -> None:
    """List the frontier's pages, ordered by status and host."""
    _show(session, islice(session.client.frontier.list(**filters), limit), "There are no such pages.")


@command("counts", frontier)
@click.option("--host", metavar="DOMAIN", help="Select the pages on this host.")
@click.option("--tenant", "tenant_id", metavar="ID", help="Select the pages that this tenant's feeds asked for.")
def count_pages(session: Session, host: str | None, tenant_id: str | None) -> None:
    """Count the frontier's pages by status and host."""
    found = session.client.frontier.counts(host=host, tenant_id=tenant_id)
    columns = ["Host", "Status", "Pages"]
    session.out.table(found.counts, columns, lambda it: [it.host, it.status, it.pages], none="The frontier is empty.")
    if found.capped:
        note(f"There are more than were counted: {', '.join(found.capped)}.")


@command("retry", frontier)
@click.argument("addresses", metavar="[URL]...", nargs=-1)
@_filters("failed", "dead")
@_ids
def retry_pages(session: Session, addresses: Sequence[str], ids: Sequence[str], **filters: str | None) -> None:
    """Make failed, dead and skipped pages pending again: those at each URL, or else all that match."""
    _show(session, session.writer.frontier.retry(*addresses, ids=ids or None, **filters), "There is nothing to retry.")


@command("dismiss", frontier)
@click.argument("addresses", metavar="[URL]...", nargs=-1)
@click.option("--host", metavar="DOMAIN", help="Select the pages on this host.")
@click.option("--feed", metavar="FEED", help="Select the pages that this feed asked for.")
@_ids
def dismiss_pages(session: Session, addresses: Sequence[str], ids: Sequence[str], **filters: str | None) -> None:
    """Stop "status" reporting pages that became no entry: those at each URL, or else all that match."""
    _show(
        session, session.writer.frontier.dismiss(*addresses, ids=ids or None, **filters), "There is nothing to dismiss."
    )


def _show(session: Session, pages: Iterable["FrontierPage"], none: str) -> None:
    columns = ["Address", "Status", "Priority", "Origin", "Reason"]
    session.out.table(pages, columns, lambda it: [it.url, it.status, it.priority, it.origin, it.reason], none=none)
