"""The command that searches the stored entries."""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from feedweir.cli import options
from feedweir.cli.entries import show_entries
from feedweir.cli.options import Count
from feedweir.cli.output import note
from feedweir.cli.session import Session, command
from feedweir.model.time import rfc3339

if TYPE_CHECKING:
    from feedweir.search.values import SearchHit, SearchPage

_PAGE = 500
_QUIET_WAIT = 3  # After this many seconds, the user is told what the search is waiting for.


@command()
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--since", metavar="TIME", callback=options.parse_time, help="Search entries first seen since this time.")
@click.option("--until", metavar="TIME", callback=options.parse_time, help="Search entries first seen before it.")
@click.option("--tenant", "tenant_id", metavar="ID", help="Search only this tenant's entries.")
@click.option("--limit", type=Count(1), default=20, metavar="N", help="List at most this many.  [default: 20]")
@click.option("--best", is_flag=True, help="List the most relevant first, and not the newest.")
@click.option("--markdown", is_flag=True, help="Show each entry whole, with its body as Markdown.")
@click.option(
    "--wait",
    type=click.IntRange(0),
    default=600,
    metavar="SECONDS",
    help="Spend at most this long on building the index.  [default: 600]",
)
def search(session: Session, words: tuple[str, ...], limit: int, wait: int, **arguments: Any) -> None:
    """Search the stored entries, newest first.

    All the words of the QUERY must occur. It may have "phrases", OR, -word, prefix*, parentheses, and the fields
    title:, text:, author:, category:, site:, tag:, feed: and lang:. Put -- before a query that begins with a dash.
    """
    from feedweir.queries.tokens import hint_for

    query, began = " ".join(words), time.monotonic()

    def page_after(cursor: str | None, count: int, seconds: float) -> "SearchPage":
        return session.client.search(query, limit=min(count, _PAGE), cursor=cursor, wait=seconds, **arguments)

    page = page_after(None, limit, min(wait, _QUIET_WAIT))
    if page.incomplete and not page.out_of_time and wait > _QUIET_WAIT:
        note(f"Waiting, as {page.incomplete}.")
        page = page_after(None, limit, max(began + wait - time.monotonic(), 0))
    missing, found = set[str](), False

    def hits() -> Iterator["SearchHit"]:
        nonlocal page, found
        left = limit
        while True:
            yield from page.items
            found = found or bool(page.items)
            left -= len(page.items)
            if page.incomplete and not page.out_of_time:
                missing.add(page.incomplete)
            if not left or not page.next_cursor:
                return
            page = page_after(page.next_cursor, left, _QUIET_WAIT)

    _print(session, hits(), arguments["markdown"])
    if not found and (hint := hint_for(query)):
        note(hint)
    _print_notes(page, arguments["since"])
    for reason in sorted(missing):
        session.fail(f"matches may be missing, as {reason}; search again to go on")


def _print(session: Session, hits: Iterator["SearchHit"], markdown: bool) -> None:
    if session.out.as_json or not markdown:
        session.out.table(hits, ["Entry", "First seen", "Title", "Snippet", "Link"], _row, none="No entry matches.")
    else:
        show_entries(session, hits, none="No entry matches.")


def _row(hit: "SearchHit") -> list[object]:
    return [hit.entry_uid, hit.first_seen, hit.title, hit.snippet, hit.canonical_link]


def _print_notes(page: "SearchPage", since: datetime | None) -> None:
    if page.next_cursor:
        note("There are more matches; --limit lists more.")
    if page.ranked_since:
        note(f"Only the matches since {rfc3339(page.ranked_since)} were ranked; narrow the query, or use --until.")
    if page.oldest is None:
        note("No entries are stored.")
    elif since is None or since < page.oldest:
        note(f"The store goes back to {rfc3339(page.oldest)}; retention_days says how long entries are kept.")
