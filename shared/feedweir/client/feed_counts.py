"""Counting the feeds that match a filter, and the feeds that have each tag."""

from collections import Counter
from dataclasses import dataclass
from itertools import islice

from feedweir.client.feed_filter import MAX_READ, FeedFilter
from feedweir.feeds.search import Catalogue
from feedweir.model.feeds import Health
from feedweir.store import catalogue, feeds, labels, records
from feedweir.tenants import known_tenants
from feedweir.wiring.backend import Backend


@dataclass(frozen=True, slots=True, kw_only=True)
class FeedCount:
    """How many feeds match. Unless it is `exact`, there were too many to check one by one, and a few may not match."""

    count: int
    exact: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Tag:
    """A tag that is in use, and the number of feeds that have it."""

    name: str
    feeds: int


@dataclass(frozen=True, slots=True, kw_only=True)
class TagPage:
    """One page of tags. Unless it is `complete`, it describes only a random sample of the feeds."""

    items: tuple[Tag, ...]
    next_cursor: str | None
    complete: bool
    tenants: tuple[str, ...]  # A form that offers tags also offers these, and the same reading finds them.


def count(backend: Backend, texts: Catalogue, chosen: FeedFilter) -> FeedCount:
    ctx = backend.context()
    if chosen == FeedFilter(chosen.health, None, None, None):  # The indexes count these with no feed read.
        by_health = feeds.count_feeds_by_health(ctx.table)
        total = by_health[Health(chosen.health)] if chosen.health else sum(by_health.values())
        # An earlier release listed no feed as pending, so a health's feeds are checked if they are few enough.
        if not chosen.health or total > MAX_READ:
            return FeedCount(count=total, exact=True)
    ids = chosen.possible_ids(ctx, texts)
    if len(ids) > MAX_READ:
        return FeedCount(count=len(ids), exact=False)
    return FeedCount(count=len(chosen.map_matching(backend, ids, lambda feed: feed.id)), exact=True)


def tags(backend: Backend, tenant_id: str | None, *, limited: bool) -> TagPage:
    """Return the tags as one page. Labels are stored under a digest, so the names have to come from the feeds."""
    table = backend.base.table
    listed = feeds.ids(table) if tenant_id is None else labels.ids_of_tenant(table, tenant_id)
    ids = list(islice(listed, MAX_READ if limited else None))  # Ids are random, so the lowest are a fair sample.
    chosen = FeedFilter(None, None, None, tenant_id)
    found = chosen.map_matching(backend, ids, lambda feed: (feed.profile.tags, feed.profile.tenant_id))
    uses = Counter(tag for names, _ in found for tag in names)
    tenants = {tenant for _, tenant in found if tenant}
    if tenant_id is None:
        tenants.update(islice(known_tenants.ids(table), MAX_READ))  # One may have a key or a quota, but no feed yet.
    return TagPage(
        items=tuple(sorted((Tag(name=name, feeds=number) for name, number in uses.items()), key=tag_order)),
        next_cursor=None,
        complete=next(listed, None) is None,
        tenants=tuple(sorted(tenants)),
    )


def tag_order(tag: Tag) -> str:
    """Order tags alphabetically, whatever their case. The digest parts two that differ only in case, or far in."""
    return f"{catalogue.fold(tag.name)[:100]}\0{records.digest(tag.name)}"
