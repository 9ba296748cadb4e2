"""Finding the articles of a listing page with no selector.

Links that have the same place in the markup form a group. The group whose rows look most like articles is the list, and
other groups join it if they are more of the same: a featured story, or a section with other markup.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import log2
from statistics import fmean
from urllib.parse import urlsplit

from feedweir import urls
from feedweir.parsing.listings.furniture import content_anchors
from feedweir.parsing.listings.outline import HEADINGS, Node, Outline, within
from feedweir.parsing.listings.rows import Row, count_words, is_read_more, read_rows

_MAX_ANCHORS = 10_000
_MAX_GROUPS = 500
_MIN_SCORE = 2.5  # Three links with titles of five words reach it, and a menu of any length does not.
# These parts of a class differ between the rows of one list.
_STATE = re.compile(r"\d+|\b(?:odd|even|first|last|active|current|featured|sticky|pinned|new)\b")
# This matches the address of another listing: a tag's, an author's, a later page, or a month's archive.
_INDEX_PAGE = re.compile(
    r"(?i)/(?:tags?|categor(?:y|ies)|authors?|topics?|labels?|users?|people|profiles?)(?:/[^/?]*)?/?(?:index\.html)?(?:\?|$)"
    r"|/page/?\d+/?(?:\?|$)|[?&](?:tags?|cat|category|author|paged?)=[^&]*$(?<!\d{4})|/(?:19|20)\d\d(?:/0\d|/1[0-2])?/?$"
)
# This matches the address of a picture, a style sheet, a script or a feed.
_NO_ARTICLE = re.compile(r"(?i)\.(?:jpe?g|png|gif|webp|svg|css|js|rss|atom)$|/(?:feed|rss|atom)(?:\.\w+)?/?$")
# An article's address usually has a number, a slug of three words, or a title in %-escapes.
_PERMALINK = re.compile(r"\d{3}|[/=-]\d+(?:\.\w+)?/?$|[^\W_][-_][^\W_]+[-_][^\W_]|(?:%\w\w){9}")


@dataclass(frozen=True, slots=True)
class _Group:
    """The rows whose links have the same place in the markup."""

    rows: Sequence[Row]
    evidence: float  # It is the mean for its rows.

    @property
    def score(self) -> float:
        """How much it looks like the page's list.

        Better rows count for more than many rows, or any archive would beat the list beside it.
        """
        return self.evidence**2 * log2(1 + len(self.rows))

    def mostly(self, test: Callable[[Row], object]) -> bool:
        return 2 * sum(bool(test(row)) for row in self.rows) > len(self.rows)


def find_rows(page: Outline) -> list[Row]:
    """Return the page's articles in its order, or none if it has no list."""
    read = (_without_strays(read_rows(page, anchors)) for anchors in _by_place(page))
    groups = [_Group(rows, fmean(_evidence(page, row) for row in rows)) for rows in read if rows]
    # Of the links in one row, the one that has the words is preferred to a picture's or a button.
    groups.sort(key=lambda group: (-group.score, page.text_of(group.rows[0].anchor) != group.rows[0].title))
    main = next(filter(_is_list, groups), None)
    if not main:
        return []
    shapes = {_shape(row.url) for row in main.rows}
    first = main.rows[0].anchor.index
    main_list = _MainList(
        shapes, main.evidence, main.mostly(lambda row: row.is_dated), main.mostly(_is_headline), first
    )
    taken: dict[urls.Normalised, Row] = {}
    covered = bytearray(len(page.nodes))  # It has a 1 for each element of a row that is taken.
    for group in (main, *(each for each in groups if each is not main)):
        # A row inside one that is taken is a link in its text, and a row around one is the heading of a section.
        outside = [row for row in group.rows if covered.find(1, row.box.index, row.box.last + 1) < 0]
        new = [row for row in outside if urls.normalise(row.url) not in taken]
        if group is not main:
            is_inner = 2 * len(outside) < len(group.rows)
            is_echo = len(new) < len(outside)
            new = [] if is_inner else main_list.more_of(group, new, is_echo=is_echo)
        for row in new:
            taken.setdefault(urls.normalise(row.url), row)
            covered[row.box.index : row.box.last + 1] = b"\1" * (row.box.last + 1 - row.box.index)
    return sorted(taken.values(), key=lambda row: row.anchor.index)


@dataclass(frozen=True, slots=True)
class _MainList:
    """What the rows of the main list are like."""

    shapes: set[tuple[object, ...]]
    evidence: float
    is_dated: bool
    has_headlines: bool
    first: int  # This is the index of its first link among the page's elements.

    def more_of(self, group: _Group, rows: Sequence[Row], *, is_echo: bool) -> list[Row]:
        """Return those of another group's rows that belong to the list. An echo repeats some of the list's links."""
        is_below = group.rows[0].anchor.index > self.first
        if len(group.rows) == 1 and not is_below and any(map(self._is_pinned, rows)):
            return list(rows)
        if group.evidence < self.evidence / 2 or (is_echo and is_below and group.evidence < 0.8 * self.evidence):
            return []
        return [
            row
            for row in rows
            if self._admits(row, is_below=is_below, is_as_good=group.evidence >= 0.9 * self.evidence)
        ]

    def _is_pinned(self, row: Row) -> bool:
        """Whether a lone link above the list is a pinned article: a story in the same folder as the others."""
        is_in_folder = _shape(row.url) in self.shapes and urlsplit(row.url).path.strip("/").count("/") > 0
        return is_in_folder and _is_story(row)

    def _admits(self, row: Row, *, is_below: bool, is_as_good: bool) -> bool:
        """Whether a row of another group is an article too. The less it is like the list's, the more it must show."""
        is_wordy = count_words(row.title) > 2
        if _shape(row.url) not in self.shapes:
            return row.is_dated and is_as_good and (row.is_headline or (is_wordy and not self.has_headlines))
        if row.is_dated:
            return row.is_headline or is_wordy
        if self.is_dated and is_below:
            return row.is_headline and is_as_good
        is_story = _is_story(row)
        if row.is_headline:
            return is_story or is_as_good
        return is_story and (is_as_good or (not is_below and row.teaser is not None))


def _by_place(page: Outline) -> Iterable[list[Node]]:
    """Group the links that might lead to articles by their tags and nearest classes."""
    here = urls.normalise(page.url)
    groups: dict[tuple[object, ...], list[Node]] = defaultdict(list)
    for anchor in content_anchors(page)[:_MAX_ANCHORS]:
        url = page.address(anchor)
        if not url or _NO_ARTICLE.search(url) or _is_in_sentence(page, anchor):
            continue
        there = urls.normalise(url)
        if there.host == here.host and f"{here.rest}/".startswith(f"{there.rest.removesuffix('/index.html')}/"):
            continue  # It leads to this page, or up from it.
        near = (node for node in anchor.lineage(1) if node.tag not in ("li", "article"))
        classes = (tuple(_STATE.sub("", node.get("class")).split()[:1]) for node in near)
        groups[anchor.path, *classes].append(anchor)
    largest = sorted(groups.values(), key=len, reverse=True)[:_MAX_GROUPS]
    return (_one_to_an_address(page, _one_to_an_item(page, anchors)) for anchors in largest)


def _one_to_an_address(page: Outline, anchors: list[Node]) -> list[Node]:
    """Keep one link for each address, preferring one that has text."""
    kept: dict[str | None, Node] = {}
    for anchor in anchors:
        url = page.address(anchor)
        if url not in kept or not page.text_of(kept[url]):  # A picture's link often precedes the headline's.
            kept[url] = anchor
    return sorted(kept.values(), key=lambda node: node.index)


def _is_in_sentence(page: Outline, anchor: Node) -> bool:
    """Whether a link is part of running text, to judge by the words before it on its line."""
    if page.text[anchor.start : anchor.start + 1] == "\n" or any(node.tag in HEADINGS for node in anchor.lineage(2)):
        return False
    if anchor.parent and anchor.parent.start == anchor.start:
        return False
    # What is in an element of its own, such as a date or a label, is no part of a sentence.
    previous = page.nodes[anchor.index - 1]
    start = max(anchor.start - 100, 0, 0 if previous.holds(anchor) or previous.tag == "a" else previous.end)
    before = re.sub(r"\S*\d\S*", "", page.text[start : anchor.start].rpartition("\n")[2])
    is_label = before.rstrip().endswith((":", "-", "–", "—", "|", "»", "·", "]"))
    return count_words(before) > 2 and not is_label and not is_read_more(page.text_of(anchor))


def _one_to_an_item(page: Outline, anchors: list[Node]) -> list[Node]:
    """Where a list item or a table's row has a few links that the markup does not tell apart, keep the headline."""
    items: dict[Node, list[Node]] = defaultdict(list)
    for anchor in anchors:
        items[next((node for node in anchor.lineage(4) if node.tag in ("li", "tr", "p")), anchor)].append(anchor)
    kept = []
    for links in items.values():
        best = max(links, key=lambda link: 0 if is_read_more(page.text_of(link)) else link.end - link.start)
        shape = _shape(page.address(best) or "") if len(links) > 1 else None
        is_row = len(items) > 1 and len(links) <= 4
        for link in links:
            is_peer = (
                link is not best and count_words(page.text_of(link)) > 2 and _shape(page.address(link) or "") == shape
            )
            if link is best or is_peer or not is_row:
                kept.append(link)
    return sorted(kept, key=lambda node: node.index)


def _without_strays(rows: Sequence[Row]) -> list[Row]:
    """Drop tags, authors and page numbers, and what shares only its markup with a dated list."""
    rows = [row for row in rows if row.title and not _is_index(row)]
    dated = [row for row in rows if row.is_dated]
    if 2 * len(dated) <= len(rows):
        return rows
    shapes = Counter(_shape(row.url) for row in dated)
    parents = {row.box.parent for row in dated}
    return [
        row
        for row in rows
        if row.is_dated or (row.is_headline and row.box.parent in parents) or shapes[_shape(row.url)]
    ]


def _is_index(row: Row) -> bool:
    """Whether a row leads to another listing, and not to an article."""
    if row.is_headline and row.is_dated and count_words(row.title) > 2:
        return False
    return bool({"tag", "author", "next", "prev"} & set(row.anchor.get("rel").split()) or _INDEX_PAGE.search(row.url))


def _evidence(page: Outline, row: Row) -> float:
    """Weigh the signs that a row is an article."""
    address = urls.normalise(row.url)
    signs = (
        (1.5, min(count_words(row.title), 6) / 6),
        (1.25, row.is_dated),
        (1.0, row.is_headline),
        (0.75, bool(_PERMALINK.search(address.rest))),
        (0.5, row.teaser is not None),
        (0.25, bool(within(row.box, page.tags["img"], 1))),
        (0.25, row.box.tag == "article"),
    )
    total = sum(weight * sign for weight, sign in signs)
    return total if address.host == urls.normalise(page.url).host else 0.8 * total


def _is_list(group: _Group) -> bool:
    """Whether a group can be the list. One or two links need a heading, or a date beside a title."""
    if group.score < _MIN_SCORE:
        return False
    return len(group.rows) > 2 or group.mostly(
        lambda row: row.is_headline or (row.is_dated and count_words(row.title) > 2)
    )


def _is_story(row: Row) -> bool:
    """Whether both a row's title and its address look like an article's."""
    return count_words(row.title) > 2 and bool(_PERMALINK.search(urls.normalise(row.url).rest))


def _is_headline(row: Row) -> bool:
    return row.is_headline


def _shape(url: str) -> tuple[object, ...]:
    """Return what the addresses of one site's articles have in common."""
    parts = urlsplit(url)
    folders = parts.path.removesuffix("index.html").strip("/").split("/")[:-1]
    names = frozenset(pair.partition("=")[0] for pair in parts.query.split("&") if not pair.startswith("utm_"))
    return parts.hostname, len(folders), re.sub(r"\d+", "0", folders[0]) if folders else "", names - {""}
