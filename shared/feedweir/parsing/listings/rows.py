"""Reading the rows of a listing: the box around each link, and the headline, date and teaser that it shows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import median_low

from feedweir.model.values import replace
from feedweir.parsing.dates.locales import infer_locale
from feedweir.parsing.dates.parse import infer_conventions, parse_date
from feedweir.parsing.listings.outline import HEADINGS, Node, Outline, within
from feedweir.parsing.listings.row_dates import find_date, is_date, split_leading_date

_MAX_TITLE, _MAX_TEASER = 300, 500
_MIN_TEASER_WORDS = 5
_MAX_LINES = 10  # The title and the teaser are among so many at the start of a row.
_READ_FROM_START, _READ_FROM_END = 1500, 200  # A row may be a whole article, with its date at either end.
_MAX_LEVELS = 8  # A row's box is no further than this above its link.
_MAX_LINKS_IN_CARD = 8
_ITEMS = ("article", "li", "tr")
# This matches the whole text of a link that is only a button, in several languages. An arrow alone counts.
_READ_MORE = re.compile(
    r"(?i)\W*(?:(?:read|learn|find out|view|see)(?: the)?(?: more| on| full \w+| article| post| story| details)?"
    r"|(?:continue|keep) reading|more(?: info\w*)?|details|full (?:story|text|article)|permalink"
    r"|(?:download|pdf|html)(?: pdf)?(?:\W+[\d.,]+ ?[km]i?b)?|weiterlesen|mehr(?: erfahren)?|lire la suite"
    r"|en savoir plus|leer más|leia mais|阅读全文|查看详情|続きを読む|подробнее|читать далее)?\W*"
)
_TRAILING_BUTTON = re.compile(r"(?i)\[?(?:read more|continue reading)\W{0,5}$")
_SEPARATORS = " -–—|·:"
_WORD = re.compile(r"[\u0e00-\u0e7f]{1,5}|[\u3040-\u9fff]{1,2}|[^\W\u3040-\u9fff]+")  # Some scripts have no spaces.


@dataclass(frozen=True, slots=True)
class Row:
    """One article in a listing. `anchor` is its link, and `box` is the element that holds all that is said of it."""

    anchor: Node
    box: Node
    url: str
    title: str
    is_headline: bool  # The markup sets the title apart, as a heading does.
    date: str | None  # It is as the page writes it, or empty if the row shows a date that lacks a part.
    teaser: str | None

    @property
    def is_dated(self) -> bool:
        return self.date is not None


def read_rows(page: Outline, anchors: Sequence[Node], boxes: Mapping[Node, Node] | None = None) -> list[Row]:
    """Read links that have the same place in the markup, in the page's order. `boxes` has those that are known."""
    found = [(boxes or {}).get(anchor, box) for anchor, box in zip(anchors, _boxes(page, anchors), strict=True)]
    texts = Counter(text for text, _ in {(page.text_of(anchor), page.address(anchor)) for anchor in anchors})
    rows = []
    for anchor, box, following in zip(anchors, found, [*found[1:], None], strict=True):
        # Words that most of the links share are a "Read more", in whatever language.
        is_button = texts[page.text_of(anchor)] > max(1, len(anchors) // 2)
        rows.append(_read_row(page, anchor, box, _end_of(box, anchor, following), is_button=is_button))
    return _with_dates_above(page, rows)


def published_dates(page: Outline, rows: Sequence[Row]) -> list[datetime | None]:
    """Parse the rows' dates together, since one of them may show whether the day or the month comes first."""
    language = next((node.get("lang") for node in page.tags["html"]), None)
    locale = infer_locale(language, page.url, " ".join(row.title for row in rows[:20]))
    conventions = infer_conventions((row.date for row in rows), locale)
    return [parse_date(row.date, conventions) for row in rows]


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def is_read_more(text: str) -> bool:
    return len(text) < 40 and bool(_READ_MORE.fullmatch(text))


def _boxes(page: Outline, anchors: Sequence[Node]) -> list[Node]:
    """Return each link's box, which is the largest element that holds no neighbour's link."""
    if len(anchors) == 1:
        return [_lone_box(page, anchors[0])]
    climbs = []
    for at, anchor in enumerate(anchors):
        others = [each for each in anchors[max(at - 1, 0) : at + 2] if each is not anchor]
        alone = [node for node in anchor.lineage(_MAX_LEVELS) if not any(map(node.holds, others))]
        climbs.append(alone or [anchor])
    usual = median_low(map(len, climbs))  # The only row of a year would otherwise take the year's whole section.
    return [climb[:usual][-1] for climb in climbs]


def _lone_box(page: Outline, anchor: Node) -> Node:
    """Return the box of a link that has no neighbours to bound it."""
    box = anchor
    for node in anchor.lineage(_MAX_LEVELS):
        is_crowded = len(within(node, page.anchors, _MAX_LINKS_IN_CARD + 1)) > _MAX_LINKS_IN_CARD
        has_rows = any(within(node, page.tags[tag], 1) for tag in _ITEMS) or len(within(node, page.headings, 2)) > 1
        if node.tag in _ITEMS and (not is_crowded or _is_in_heading(anchor)):
            return node
        if node.tag in ("main", "body") or is_crowded or has_rows:
            break
        box = node
    return box


def _end_of(box: Node, anchor: Node, following: Node | None) -> int:
    """Return where a row's text ends. A bare heading or link has no box, and owns the text up to the next one."""
    is_bare = box.tag in HEADINGS or box.tag == "dt" or (box is anchor and box.last == box.index)
    if not is_bare or not box.parent:
        return box.end
    return max(box.end, min(box.parent.end, following.start) if following else box.parent.end)


def _read_row(page: Outline, anchor: Node, box: Node, end: int, *, is_button: bool) -> Row:
    own = page.text_of(anchor)
    is_button = is_button or is_read_more(own) or is_date(own)
    head = page.text[box.start : min(end, box.start + _READ_FROM_START)]
    tail = page.text[max(box.start + len(head), end - _READ_FROM_END) : end]
    heading = _headline(page, anchor, box, is_button=is_button)
    title = _without_date(page, heading) if heading else _plain_title(page, anchor, head if is_button else None)
    title = " ".join(title.split())[:_MAX_TITLE]
    rest = head.replace(title, "\n", 1) if title and not is_date(title) else head
    lines = [line.strip(_SEPARATORS) for line in rest.split("\n")]
    date = _stated_date(page, box) or find_date([*lines, *tail.split("\n")[1:]])
    if date is None:
        date = "" if within(box, page.tags["time"], 1) else split_leading_date(title)[0]
    return Row(anchor, box, page.address(anchor) or "", title, heading is not None, date, _teaser(lines))


def _plain_title(page: Outline, anchor: Node, row_text: str | None) -> str:
    """Return the title of a row that has no heading: from the link, or from the row's text if the link is a button."""
    own = page.text[anchor.start : min(anchor.end, anchor.start + _READ_FROM_START)].strip()
    if row_text is None:
        title = _first_title(_drop_date_element(page, anchor, own))
    else:
        title = split_leading_date(_first_title(row_text.replace(f"({own})", "").replace(own, "")))[1]
    pictures = within(anchor, page.tags["img"], 1)
    stated = (anchor.get("aria-label"), anchor.get("title"), *(picture.get("alt") for picture in pictures))
    return title or next(filter(None, stated), own)


def _teaser(lines: Sequence[str]) -> str | None:
    for line in lines[:_MAX_LINES]:
        if count_words(line[:100]) >= _MIN_TEASER_WORDS and not _is_byline(line):
            return _TRAILING_BUTTON.sub("", line[:_MAX_TEASER]).strip()
    return None


def _headline(page: Outline, anchor: Node, box: Node, *, is_button: bool) -> Node | None:
    """Return the element that has the row's title, if the markup marks one."""
    if inner := _top_heading(page, anchor):
        return inner
    if anchor.end > anchor.start and _is_in_heading(anchor):
        return anchor
    if not is_button:
        return anchor if "bookmark" in anchor.get("rel") or any(each.is_titled for each in anchor.lineage(1)) else None
    # A button, a picture or an overlay stands for the row's heading, unless that leads somewhere else.
    heading = _top_heading(page, box)
    links = within(heading, page.anchors, 1) if heading else ()
    return None if any(page.address(link) not in (None, page.address(anchor)) for link in links) else heading


def _top_heading(page: Outline, box: Node) -> Node | None:
    for nodes in (page.headings, page.titled):
        usable = [node for node in within(box, nodes, 3) if node.end > node.start and not is_date(page.text_of(node))]
        if usable:
            # A short heading above the headline is a label, such as the name of a section.
            return next((node for node in usable if count_words(page.text_of(node)) > 2 or node.tag < "h3"), usable[0])
    return None


def _is_in_heading(anchor: Node) -> bool:
    return any(node.tag in HEADINGS for node in anchor.lineage(3))


def _without_date(page: Outline, heading: Node) -> str:
    return _drop_date_element(page, heading, page.text_of(heading)).strip() or page.text_of(heading)


def _drop_date_element(page: Outline, node: Node, text: str) -> str:
    """Take out a date that has an element of its own, as in <a><span>3 May</span> The weir opens</a>."""
    inner = (page.text_of(each) for each in page.nodes[node.index + 1 : min(node.last, node.index + 6) + 1])
    date = next(filter(is_date, inner), None)
    return text.replace(date, "\n", 1) if date else text


def _first_title(text: str) -> str:
    lines = [line.strip(_SEPARATORS) for line in text.split("\n")[:_MAX_LINES]]
    lines = [line for line in lines if not is_date(line) and not is_read_more(line)]
    return next((line for line in lines if count_words(line[:100]) > 2), max(lines, key=len, default=""))


def _is_byline(line: str) -> bool:
    return len(line) < 100 and (line.lower().startswith(("by ", "posted ", "tags")) or bool(find_date([line[:50]])))


def _stated_date(page: Outline, box: Node) -> str | None:
    """Return the date in a row's <time> element, preferring one that is not marked as an update's."""
    times = within(box, page.tags["time"], 3)
    originals = sorted(times, key=lambda node: "updated" in node.get("class") and "publish" not in node.get("class"))
    texts = (text for node in originals for text in (node.get("datetime"), page.text_of(node)))
    return next(filter(parse_date, texts), None)


def _with_dates_above(page: Outline, rows: list[Row]) -> list[Row]:
    """Give each row the date above it, in a list that puts its dates outside the rows, as headings or in <dt>."""
    above = [page.text[max(row.box.start - 60, 0) : row.box.start].rpartition("\n")[2].strip() for row in rows]
    is_inside = bool(within(rows[0].box, page.tags["time"], 1)) or find_date(page.text_of(rows[0].box).split("\n"))
    if is_inside or not is_date(above[0]) or sum(map(is_date, above)) < min(2, len(rows)):
        return rows
    dated, date = [], None
    for row, line in zip(rows, above, strict=True):
        date = find_date([line]) if is_date(line) else date
        dated.append(replace(row, date=date))
    return dated
