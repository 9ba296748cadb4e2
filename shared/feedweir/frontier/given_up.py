"""The pages that feeds wanted as entries and did not get, which `status` reports until they are dealt with."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from feedweir.frontier import page_states, page_store
from feedweir.frontier.model import Row
from feedweir.ports import Context
from feedweir.store import feeds
from feedweir.store.token_masks import Masks

_MAX_READ = 1000
_MAX_FEEDS = 10


def rows(ctx: Context) -> Iterator[Row]:
    keys = page_store.list_given_up(ctx.table)
    while batch := list(islice(keys, 100)):
        yield from (row for row in page_store.read(ctx.table, batch) if row and page_states.left_without_entry(row))


def problems(ctx: Context) -> list[tuple[str | None, str]]:
    """Return the id of each feed that misses pages, and a line about them. Removed feeds are left out."""
    found, by_feed = list(islice(rows(ctx), _MAX_READ)), defaultdict[str, list[Row]](list)
    for row in found:
        for feed_id in page_states.left_without_entry(row):
            by_feed[feed_id].append(row)
    live = [feed.id for feed in feeds.read_many(ctx.table, set(by_feed)) if not feed.removed] if found else []
    lines: list[tuple[str | None, str]] = []
    at_least = "at least " if len(found) == _MAX_READ else ""
    for feed_id in sorted(live)[:_MAX_FEEDS]:
        first, name = by_feed[feed_id][0], feed_id[:8]
        example = Masks(ctx.table).hider(first.feed_ids)(f"{first.url} ({first.reason})")
        line = (
            f"pages of feed {name} that became no entry: {at_least}{len(by_feed[feed_id])}, such as {example}; "
            f'"feedweir frontier retry --feed {name}" tries again, and "feedweir frontier dismiss --feed {name}" '
            "lets them go"
        )
        lines.append((feed_id, line))
    if len(live) > _MAX_FEEDS:
        lines.append((None, f"further feeds with pages that became no entry: {len(live) - _MAX_FEEDS}"))
    return lines
