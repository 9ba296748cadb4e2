"""Finding a page's furniture: the menus, sidebars, footers and boxes of related links around its own content."""

import re
from collections.abc import Iterator
from itertools import accumulate

from feedweir.parsing.listings.outline import HEADINGS, Node, Outline, within

_TAGS = frozenset({"nav", "aside", "footer", "dialog", "template", "select"})
_ROLES = frozenset({"navigation", "complementary", "contentinfo", "banner", "menu", "menubar", "dialog", "search"})
# This matches a class or an id that names furniture, once it is in lower case.
_NAME = re.compile(
    r"(?:^|[_-])(?:(?:main|top|sub|mega|side)?(?:nav|navbar|navigation|menu)|side-?bar|aside|footer|colophon|site-header"
    r"|breadcrumbs?|pagination|pager|related|popular|trending|most-?(?:read|viewed)|recommended|blogroll|tag-?cloud"
    r"|share|sharing|social|cookies?|sponsored|advert\w*|ads?)(?:[\d_-]|$)"
)
# These classes describe a layout, a style or an article's subject: "has-sidebar", "bg-sidebar", "tag-social".
_DESCRIPTION = re.compile(r"(?:^|[_-])(?:has|with|without|no|and|layout|bg|text|category|tag(?!-?cloud))[_-]|[:\[]")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# This matches the heading of a box of other links, such as "Most read", in several languages.
_LABEL = re.compile(
    r"(?i)\W*(?:related|(?:most|top)[ -](?:read|viewed|popular|shared|commented)|popular|trending|recommended|see also"
    r"|you (?:may|might)|(?:quick|useful) links|blogroll|recent comments|sponsored|elsewhere|meist ?gelesen|ähnliche"
    r"|(?:les )?plus lus|[àa] lire aussi|lo más (?:leído|visto)|mais lidas|(?:i )?più letti|meest gelezen"
    r"|популярн|похожие|热门|熱門|相关|相關|友情链接|人気|関連|(?:アクセス)?ランキング|인기|많이 본)"
)
_MAX_LABEL = 32
_CARD_LEVELS = 4


def content_anchors(page: Outline) -> list[Node]:
    """Return the links that are outside the furniture, in the page's order."""
    changes = [0] * (len(page.nodes) + 1)
    for first, last in (*_named(page), *_labelled(page)):
        changes[first] += 1
        changes[last + 1] -= 1
    covers = list(accumulate(changes))
    return [anchor for anchor in page.anchors if not covers[anchor.index]]


def _named(page: Outline) -> Iterator[tuple[int, int]]:
    """Yield the spans of elements whose tag, role, class or id says that they are furniture."""
    verdicts: dict[str, bool] = {}
    skip_to = 0
    for node in page.nodes:
        if node.index < skip_to or node.tag in ("html", "body", "main", "article"):
            continue
        names = f"{node.get('class')} {node.get('id')}"
        if names not in verdicts:
            words = _CAMEL_HUMP.sub("-", names).lower().split()
            verdicts[names] = any(_NAME.search(word) and not _DESCRIPTION.search(word) for word in words)
        is_named = node.tag in _TAGS or node.get("role") in _ROLES or verdicts[names]
        if is_named and not _wraps_content(page, node) and not _ends_a_card(page, node, names):
            skip_to = node.last + 1
            yield node.index, node.last


def _wraps_content(page: Outline, node: Node) -> bool:
    """Whether it holds the page's content. A wrapper is often named after the sidebar that it makes room for."""
    if within(node, page.tags["main"], 1):
        return True
    is_most_of_page = 3 * (node.end - node.start) > 2 * len(page.text)
    if node.tag in _TAGS or not is_most_of_page:
        return False
    return not page.tags["main"] and any(within(node, page.tags[tag], 1) for tag in ("h1", "h2", "article"))


def _ends_a_card(page: Outline, node: Node, names: str) -> bool:
    """Whether it is the footer of one article's card, which may have the card's only link."""
    if node.tag != "footer" and "footer" not in names:
        return False
    in_card = "card" in names or any(each.tag in ("article", "li") for each in node.lineage(_CARD_LEVELS))
    return in_card and not within(node, page.headings, 1)


def _labelled(page: Outline) -> Iterator[tuple[int, int]]:
    """Yield the spans that a heading such as "Most read" stands over."""
    following: dict[str, int] = {}  # For each rank, it has the index of the next heading.
    for label in reversed(page.nodes):
        if label.tag not in HEADINGS and not 0 < label.end - label.start <= _MAX_LABEL:
            continue
        is_label = label.end - label.start <= _MAX_LABEL and _LABEL.match(page.text_of(label))
        if is_label and (label.tag in HEADINGS or label.is_titled) and not _is_link(page, label):
            box = next((each for each in label.lineage(_CARD_LEVELS) if each.end - label.end > _MAX_LABEL), label)
            peers = [index for rank, index in following.items() if rank <= label.tag and label.tag in HEADINGS]
            # The box's own headlines may have the label's rank, and those are links.
            ends = [
                index - 1
                for index in peers
                if label.start - box.start > _MAX_LABEL or not _is_link(page, page.nodes[index])
            ]
            if label.tag != "h1":  # Such a page has these links for its content.
                yield label.index, min([box.last, *ends])
        if label.tag in HEADINGS:
            following[label.tag] = label.index


def _is_link(page: Outline, heading: Node) -> bool:
    return bool(within(heading, page.anchors, 1)) or any(each.tag == "a" for each in heading.lineage(_CARD_LEVELS))
