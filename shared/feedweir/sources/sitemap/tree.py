"""What is remembered of a feed's sitemaps, and which of them are worth reading. Pure.

A sitemap's cut-off is a time such that all it listed then has been dealt with. The named tuples are stored by position.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from typing import NamedTuple

from feedweir.frontier.model import is_recent
from feedweir.model.values import replace
from feedweir.parsing.sitemaps import SitemapEntry

MAX_DEPTH = 3  # Levels below the feed's own address.
MAX_SITEMAPS = 5000  # In one round.
MAX_LISTING_DELAY = timedelta(days=30)  # An address may be listed so long after its date, and still be news.
_RECHECK_EVERY = timedelta(days=1)
_TIME_ZONE_MARGIN = timedelta(hours=12)  # A publisher's day may end so long after UTC's.


class Node(NamedTuple):
    """A sitemap, as its index lists it."""

    url: str
    modified: datetime | None = None
    depth: int = 0
    is_backlog: bool = False  # It was there when a sync began.
    cut_off: datetime | None = None  # This applies until the sitemap has been read.
    site: str | None = None  # The site that it speaks for, if an index keeps it on another host.


class LastRead(NamedTuple):
    """A sitemap, as it was when it was last read."""

    modified: datetime | None = None  # What its index said.
    etag: str | None = None
    last_modified: str | None = None
    hash: str | None = None
    children: tuple[Node, ...] = ()
    cut_off: datetime | None = None


@dataclass(frozen=True, slots=True)
class Tree:
    """The stored record of a feed's sitemaps."""

    began: datetime | None = None  # When the sync that read them began.
    read: dict[str, LastRead] = field(default_factory=dict)
    ahead: tuple[Node, ...] = ()  # The queue of an unfinished round.
    met: frozenset[str] = frozenset()  # Every sitemap that has been in that queue.
    undated: bool = False  # If so, old sitemaps are read too, or their addresses would pass for new one day.

    def for_sync(self, began: datetime, last_success: datetime) -> "Tree":
        """Return the tree to go on from. A new sync reads every sitemap again, and each keeps its cut-off."""
        read = dict(self.read)
        for url, each in self.read.items():
            if not each.cut_off and (each.hash or each.children):  # It was stored with no cut-off of its own.
                read[url] = each._replace(cut_off=last_success)
        if self.began == began:
            return replace(self, read=read)
        return Tree(began, {url: LastRead(children=each.children, cut_off=each.cut_off) for url, each in read.items()})

    def node_at(self, url: str, root: Node) -> Node:
        """Find a stored sitemap's node, or make one: the tree lacks newer sitemaps, and the targets of redirects."""
        for read in self.read.values():
            for child in read.children:
                if child.url == url:
                    return child
        last = self.read.get(root.url)
        if not last or any(node.is_backlog and node.url not in self.read for node in self.ahead):
            return root._replace(url=url)
        return Node(url, cut_off=last.cut_off)


def may_have_changed(node: Node, last: LastRead, now: datetime) -> bool:
    if node.modified is None or node.modified != last.modified or last.cut_off is None or last.cut_off > now:
        return True
    if node.modified.time() == time() and is_recent(node.modified, last.cut_off - _TIME_ZONE_MARGIN):
        return True  # A date with no time does not move with a second change that day.
    # An index often gives a child its newest address's date, which an address that is listed late does not move.
    return is_recent(node.modified, last.cut_off - MAX_LISTING_DELAY) and now - last.cut_off >= _RECHECK_EVERY


def children_of(node: Node, last: LastRead, listed: Iterable[SitemapEntry]) -> tuple[Node, ...]:
    """Return an index's children, newest first. One gained since the index was last read holds what has come since."""
    before = {child.url: child for child in last.children}
    gained = Node("", is_backlog=node.is_backlog and not last.cut_off, cut_off=last.cut_off or node.cut_off)
    newest_first = sorted(listed, key=lambda each: -each.modified.timestamp() if each.modified else float("-inf"))
    return tuple(
        before.get(each.url, gained)._replace(url=each.url, modified=each.modified)
        for each in newest_first[: MAX_SITEMAPS + 1]
    )
