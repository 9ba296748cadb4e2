"""Sorting feeds. No index has these orders, so each feed that may match is given a sort key."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from enum import StrEnum

from feedweir.client.feed_filter import MAX_READ, FeedFilter
from feedweir.errors import InvalidInput
from feedweir.feeds.search import Catalogue
from feedweir.model.feeds import State
from feedweir.ports import Table
from feedweir.store import catalogue, feeds
from feedweir.store.feeds import StoredFeed
from feedweir.wiring.backend import Backend

_BATCH = 50
_LAST = 10**15 - 1  # This is more than any count, and later than any time in epoch milliseconds.
_TITLE_LENGTH = 120  # A sort key has to fit in a cursor.
_END_OF_TITLE = re.compile(r" (?:https?://|push:)|\?\S|\t")


class FeedSort(StrEnum):
    """An order of feeds. A feed that lacks the value comes last, and ties go by id."""

    TITLE = "title"  # From A to Z. A feed with no title goes by its address.
    LAST_NEW_ENTRY = "last_new_entry"  # The latest first.
    LAST_POLL = "last_poll"  # The latest first.
    NEXT_POLL = "next_poll"  # The soonest first.
    FAILURES = "failures"  # The most failures in a row first.
    ADDED = "added"  # The latest first.


def checked_sort(sort: FeedSort | str) -> FeedSort:
    if sort not in list(FeedSort):
        raise InvalidInput(f"expected one of {', '.join(FeedSort)}", "sort")
    return FeedSort(sort)


def sort_keys(backend: Backend, texts: Catalogue, chosen: FeedFilter, sort: FeedSort, *, limited: bool) -> list[str]:
    """Return a key for each feed that may match. It is a text that sorts as the feed does, and ends with its id.

    The catalogue has the titles. Any other order needs every feed read, and with `limited` too many are refused.
    """
    ctx = backend.context()
    ids = chosen.possible_ids(ctx, texts)
    known: dict[str, str] = {}
    if sort is FeedSort.TITLE and not chosen.are_few(ids):
        known = texts.texts_of(ctx, ids)
    elif limited and len(ids) > MAX_READ:
        advice = 'filter them, or sort by title; "feedweir feeds --sort" has no limit'
        raise InvalidInput(f"only {MAX_READ:,} feeds can be put in this order, and more may match; {advice}", "sort")
    read = chosen.map_matching(backend, ids - known.keys(), lambda feed: _sort_key(_RANKS[sort](feed), feed.id))
    return [*read, *(_sort_key(_by_title(text), feed_id) for feed_id, text in known.items())]


def read_in_order(table: Table, keys: Sequence[str]) -> Iterator[tuple[str, StoredFeed]]:
    """Yield each key with its feed. It goes a batch at a time, since a page needs only the first of a long list."""
    for start in range(0, len(keys), _BATCH):
        key_of = {key.rpartition("\0")[2]: key for key in keys[start : start + _BATCH]}
        yield from ((key_of[feed.id], feed) for feed in feeds.read_many(table, key_of))


def last_new_entry(state: State) -> datetime | None:
    """Return when a feed last gained an item. An empty feed's first poll also sets `grew`, though it gained none."""
    return None if state.empty and not state.latest else state.grew


def _sort_key(rank: str, feed_id: str) -> str:
    return f"{rank}\0{feed_id}"


def _by_title(search_text: str) -> str:
    """Cut a feed's searchable text to its title, or else to its address without the query, which may hold a token."""
    return _END_OF_TITLE.split(search_text, maxsplit=1)[0][:_TITLE_LENGTH]


def _soonest(moment: datetime | None) -> str:
    return f"{round(moment.timestamp() * 1000) if moment else _LAST:015}"


def _latest(moment: datetime | None) -> str:
    return _most(round(moment.timestamp() * 1000) if moment else 0)


def _most(count: int) -> str:
    return f"{_LAST - max(count, 0):015}"


_RANKS: Mapping[FeedSort, Callable[[StoredFeed], str]] = {
    FeedSort.TITLE: lambda feed: _by_title(catalogue.search_text(feed.profile)),
    FeedSort.LAST_NEW_ENTRY: lambda feed: _latest(last_new_entry(feed.state)),
    FeedSort.LAST_POLL: lambda feed: _latest(feed.state.fetched),
    FeedSort.NEXT_POLL: lambda feed: _soonest(feed.job.due_at),
    FeedSort.FAILURES: lambda feed: _most(feed.state.failures),
    FeedSort.ADDED: lambda feed: _latest(feed.profile.added_at),
}
