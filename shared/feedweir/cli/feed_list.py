"""Commands that list feeds and their tags."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import click

from feedweir.cli import options
from feedweir.cli.output import note
from feedweir.cli.session import Session, command

if TYPE_CHECKING:
    from feedweir.client.results import Feed

# A sorted list gains a last column, with the value that it is sorted by.
_SORTED_BY: Mapping[str, Callable[["Feed"], object]] = {
    "last_new_entry": lambda feed: feed.stats.last_new_entry_at,
    "last_poll": lambda feed: feed.stats.last_fetch_at,
    "next_poll": lambda feed: feed.schedule.next_poll_at,
    "failures": lambda feed: feed.stats.consecutive_failures,
    "added": lambda feed: feed.added_at,
}

search = click.option(
    "--search", "q", metavar="WORDS", help="Select the feeds with all these words in their title, address or tags."
)


@command("feeds")
@search
@options.filters
@click.option("--sort", type=click.Choice(["title", *_SORTED_BY]), help="List the feeds in this order.")
@click.option("--reverse", is_flag=True, help="Turn the order of --sort round.")
@click.option("--count", is_flag=True, help="Print only how many feeds there are.")
def list_feeds(session: Session, sort: str | None, reverse: bool, count: bool, **filters: str | None) -> None:
    """List the subscribed feeds."""
    if count:
        counted = session.client.feeds.count(**options.given(filters))
        session.out.line(counted, counted.count)
        if not counted.exact:
            note("That is the most that can match, since they are too many to check one by one.")
        return
    shown = {sort.replace("_", " ").capitalize(): _SORTED_BY[sort]} if sort and sort != "title" else {}
    session.out.table(
        session.client.feeds.list(sort=sort, reverse=reverse, **options.given(filters)),
        ["Id", "Health", "Title", "Address", "Tags", *shown],
        lambda feed: [feed.id[:8], feed.health, feed.title, feed.url, feed.tags, *(of(feed) for of in shown.values())],
        none="No feed matches." if any(filters.values()) else 'No feeds. "feedweir add URL" subscribes to one.',
    )


@command("tags")
@click.option("--tenant", "tenant_id", metavar="ID", help="List the tags of this tenant's feeds.")
def list_tags(session: Session, tenant_id: str | None) -> None:
    """List the tags that feeds have, and how many have each."""
    tags = session.client.feeds.tags(tenant_id=tenant_id)
    session.out.table(tags, ["Tag", "Feeds"], lambda tag: [tag.name, tag.feeds], none="No feed has a tag.")
