"""Commands that work on feeds now: polling them, parsing their payloads again, and filling in their past."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from feedweir import url_tokens
from feedweir.cli import options
from feedweir.cli.feeds import for_each_feed, print_feed, warn_if_idle
from feedweir.cli.output import cell, note
from feedweir.cli.session import Session, command

if TYPE_CHECKING:
    from feedweir.archives.progress import Backfill
    from feedweir.client.results import Feed, Poll


@command()
@options.selection
def refetch(session: Session, **selection: Any) -> None:
    """Ask the workers to poll feeds now. A selection leaves out paused and push-only feeds."""
    names = options.selected(session, only=lambda feed: _has_address(feed) and feed.health != "paused", **selection)
    for feed in for_each_feed(session, names, session.writer.feeds.refetch):
        print_feed(session, feed)
        if feed.schedule.held_until:
            note(
                f"The server asked for a pause (Retry-After), so {feed.id[:8]} will be polled at "
                f'{cell(feed.schedule.held_until)}. "feedweir poll --force" does not wait.'
            )
    warn_if_idle(session)


@command()
@options.selection
@click.option("--force", is_flag=True, help="Ignore Retry-After and the host's request budget.")
def poll(session: Session, force: bool, **selection: Any) -> None:
    """Poll feeds now, in this process, and print their new entries.

    A poll is deferred during a Retry-After, or if its host has no free slot within 30 seconds.
    """
    names, feeds = options.selected(session, only=_has_address, **selection), session.writer.feeds
    failure = {"outcome": "error", "new_entries": [], "updated_uids": [], "removed_uids": []}
    for result in for_each_feed(session, names, partial(feeds.poll, force=force), **failure):
        if result.error is not None:
            session.failed = True
        session.out.line(result, result.outcome, url_tokens.mask_text(result.feed.url), _describe_counts(result))
        if not session.out.as_json:
            _print_new_entries(session, result)


@command()
@options.selection
def reparse(session: Session, **selection: Any) -> None:
    """Parse feeds' stored payloads again, to correct their entries and add any that were missed."""
    for done in for_each_feed(session, options.selected(session, **selection), session.writer.feeds.reparse):
        _print_counts(session, done, "payloads", "unreadable", "mended", "added")


@command()
@options.selection
@click.option("--progress", "only_progress", is_flag=True, help="Start nothing, and show each backfill's progress.")
def backfill(session: Session, only_progress: bool, **selection: Any) -> None:
    """Fetch feeds' archives, and the items that their first sync left out.

    If nothing is polling, the work is done in this process.
    """
    names = options.selected(session, **selection)
    client = session.client if only_progress else session.writer
    in_process = not only_progress and not client.is_polling()
    start = client.archives.backfill_now if in_process else client.archives.backfill

    def feed_and_progress(name: str) -> tuple["Feed", "Backfill"]:
        feed = client.feeds.get(name) if only_progress else start(name)
        return feed, client.archives.progress(feed.id)

    for feed, progress in for_each_feed(session, names, feed_and_progress):
        counts = f"{progress.pages} pages", f"{progress.entries} entries"
        state, url = progress.ended or progress.state, url_tokens.mask_text(feed.url)
        session.out.line(progress if only_progress else feed, feed.id, state, *counts, url, progress.error)
        if in_process and progress.ended == "failed":
            session.failed = True
            note(str(progress.error), error=True)
        elif in_process and not progress.ended:
            note(f"{feed.url} cannot be read just now; its backfill goes on once the workers run.")


@command("full-text")
@options.selection
@click.option("--again", is_flag=True, help="Also fetch the articles that were fetched before.")
def full_text(session: Session, again: bool, **selection: Any) -> None:
    """Fetch the full articles of feeds' stored entries. If nothing is polling, the work is done in this process."""
    names, client = options.selected(session, **selection), session.writer
    fetch = client.full_text.fetch if client.is_polling() else client.full_text.fetch_now
    for done in for_each_feed(session, names, lambda name: fetch(name, again=again)):
        _print_counts(session, done, "asked", "done", "failed", "pending")


def _print_new_entries(session: Session, result: "Poll") -> None:
    hide_tokens = url_tokens.Mask([result.feed.url]).links
    for entry in result.new_entries:
        masked = url_tokens.map_strings([entry.title, entry.canonical_link], hide_tokens)
        session.out.line(entry, f"  {entry.entry_uid}", *masked)


def _print_counts(session: Session, result: Any, *names: str) -> None:
    session.out.line(result, result.feed_id, *(f"{getattr(result, name)} {name}" for name in names))


def _describe_counts(result: "Poll") -> str:
    changes = {"updated": result.updated_uids, "removed": result.removed_uids}
    others = [f"{len(uids)} {word}" for word, uids in changes.items() if uids]
    return ", ".join([f"{len(result.new_entries)} new", *others])


def _has_address(feed: "Feed") -> bool:
    from feedweir.model.feeds import PUSH_SCHEME

    return not feed.url.startswith(PUSH_SCHEME)
