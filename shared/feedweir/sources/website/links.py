"""Finds the links of a listing page: automatically, or by a scraper's selectors or patterns."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

import soupsieve
from bs4 import BeautifulSoup, Tag, UnusualUsageWarning

from feedweir import urls
from feedweir.model.scrapers import Listing
from feedweir.parsing.charsets import page_as_utf8
from feedweir.parsing.listings.detect import find_rows
from feedweir.parsing.listings.outline import HEADINGS, Node, Outline
from feedweir.parsing.listings.pager import find_next
from feedweir.parsing.listings.rows import Row, published_dates, read_rows
from feedweir.sources.website import traps
from feedweir.sources.website.listings import Link, Links

_MAX_LINKS = 2000  # So many links of each kind are taken from one page.
_MAX_BYTES = 3 << 20
_NEXT = "a[href][rel~=next], a[href].next, .next a[href]"
_HEADLINE = ":is(h1, h2, h3, h4, h5, h6) a[href], a[href]:has(h1, h2, h3, h4, h5, h6), a[href][rel~=bookmark]"

warnings.filterwarnings("ignore", category=UnusualUsageWarning)  # Publishers' pages are not ours to mend.


class ListingPage:
    """A page that lists articles, parsed once for all the ways in which its links can be found."""

    def __init__(self, body: bytes, url: str, content_type: str | None = None) -> None:
        self.url = url
        self._markup = page_as_utf8(body[:_MAX_BYTES], content_type).decode("utf-8-sig", "replace")
        self.outline = Outline(self._markup, url)

    @cached_property
    def rows(self) -> list[Row]:
        """The articles that are found with no selector."""
        return find_rows(self.outline)[:_MAX_LINKS]

    @cached_property
    def pager(self) -> Node | None:
        """The link to the next page that is found with no selector."""
        return find_next(self.outline, self.rows) if self.rows else None

    def list_links(self, listing: Listing) -> Links:
        """Return the articles in the page's order, and the next page."""
        rows = self._rows_by(listing.article_selector) if listing.article_selector else self.rows
        articles = _deduplicate(
            Link(traps.strip_session(row.url), row.title or None, published, row.teaser)
            for row, published in zip(rows, published_dates(self.outline, rows), strict=True)
        )
        if listing.pagination_selector:
            return Links(articles, self.next_by(listing.pagination_selector))
        onward = self._link(self.pager) if not listing.article_selector and self.pager else None
        return Links(articles, (onward.url,) if onward else ())

    def spider_links(self, is_article: Callable[[str], bool]) -> Links:
        """Return the site's articles, and its other pages that may list some."""
        articles, others = [], []
        for anchor in self._soup.select("a[href], area[href], link[href][rel~=next]", limit=5 * _MAX_LINKS):
            link = self._link(self._node(anchor))
            if not link or not traps.is_same_site(link.url, self.url):
                continue
            if is_article(link.url):
                bare = traps.strip_actions(link.url)
                articles.append(Link(bare) if bare != link.url and is_article(bare) else link)
            elif "nofollow" not in anchor.get_attribute_list("rel"):
                bare = traps.strip_view_options(link.url)
                if not is_article(bare):
                    others.append(bare)
        return Links(_deduplicate(articles), tuple(dict.fromkeys(others))[:_MAX_LINKS])

    def next_by(self, selector: str) -> tuple[str, ...]:
        """Return the next page that a selector finds, if it finds one."""
        pagers = self.select(selector)
        pagers.sort(key=lambda box: not box.css.match(_NEXT))  # A selector may match every page number.
        onward = (self._link(anchor) for box in pagers for anchor in self._anchors_in(box, _NEXT))
        return tuple(link.url for link in islice(filter(None, onward), 1))

    def select(self, selector: str) -> list[Tag]:
        return list(self._soup.select(selector, limit=_MAX_LINKS))

    def matcher(self, selector: str) -> Callable[[Node], bool]:
        """Return a function that says whether the selector matches an element."""
        matches = soupsieve.compile(selector).match
        return lambda node: matches(self._tags[node.index])

    @cached_property
    def _soup(self) -> BeautifulSoup:
        """The tree for selectors. It takes several times as long to build as the outline, so it is built late."""
        return BeautifulSoup(self._markup, "lxml")

    @cached_property
    def _tags(self) -> Sequence[Tag]:
        return self._soup.find_all(True)

    @cached_property
    def _nodes(self) -> dict[int, Node]:
        """The outline's node for each tag's id. Both come from the same parser's events, so they pair up."""
        return dict(zip(map(id, self._tags), self.outline.nodes, strict=True))

    def _node(self, tag: Tag) -> Node:
        return self._nodes[id(tag)]

    def _rows_by(self, selector: str) -> list[Row]:
        chosen: dict[str | None, tuple[Node, Node]] = {}
        for box in self.select(selector):
            if anchor := next(self._anchors_in(box, _HEADLINE), None):
                url = self.outline.address(anchor)
                # A picture's link often precedes the headline's.
                if url not in chosen or not self.outline.text_of(chosen[url][0]):
                    chosen[url] = anchor, self._node(box)
        boxes = dict(chosen.values())
        places: dict[int, list[Node]] = defaultdict(list)
        for anchor in sorted(boxes, key=lambda node: node.index):
            places[anchor.path].append(anchor)
        whole = {anchor: box for anchor, box in boxes.items() if box.index < anchor.index and _is_row(box)}
        rows = {row.anchor: row for anchors in places.values() for row in read_rows(self.outline, anchors, whole)}
        return [rows[anchor] for anchor in boxes]

    def _anchors_in(self, box: Tag, preferred: str) -> Iterator[Node]:
        """Yield the links of a selector's match, which may be a link, a box around one, or a heading within one."""
        anchors = [box] if box.has_attr("href") else box.select(preferred, limit=5) + box.select("a[href]", limit=20)
        if not anchors and (around := box.find_parent("a")):
            anchors = [around]
        return filter(self._link, map(self._node, anchors))

    def _link(self, anchor: Node) -> Link | None:
        url = self.outline.address(anchor)
        if not url or urls.normalise(url) == urls.normalise(self.url):
            return None
        return Link(traps.strip_session(url), self.outline.text_of(anchor) or None)


def _is_row(box: Node) -> bool:
    """Whether a selector's match is a whole row, and not just the title's part of one."""
    return box.tag not in HEADINGS and box.tag not in ("td", "span", "dt") and not box.is_titled


def _deduplicate(links: Iterable[Link]) -> tuple[Link, ...]:
    """Keep one link for each address, with a title if any has one: a picture's link often precedes the headline's."""
    kept: dict[str, Link] = {}
    for link in links:
        if link.url not in kept or not kept[link.url].title:
            kept[link.url] = link
    return tuple(kept.values())[:_MAX_LINKS]
