"""Cutting a page at its headings, each with its words, its anchor and what follows it."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from lxml.html import HtmlElement, tostring

Node = HtmlElement | str  # A string is loose text between elements.

_MAX_TITLE = 300
_PERMALINK_TEXT = re.compile(
    r"(?i)[\W_]*(?:permalink|(?:direct |copy )?link(?: to .*)?|anchor|section titled .*)?[\W_]*"
)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u2060\ufeff¶"))
_WHOLE_SECTION = ("article", "section", "details", "li", "tr")


@dataclass(frozen=True, slots=True)
class Cut:
    """One section of the page, as it was cut out."""

    heading: HtmlElement
    box: HtmlElement  # It is the largest element around the heading that holds no other section.
    before: list[Node]  # These stand before the heading in its box, nearest first.
    after: list[Node]


def cut(headings: Sequence[HtmlElement], ends: Sequence[HtmlElement] = ()) -> list[Cut]:
    """Give each heading what follows it, up to the next of `headings` or `ends`."""
    held = Counter(holder for each in {*headings, *ends} for holder in (each, *each.iterancestors()))
    cuts, beyond = [], []
    for heading in headings:
        box, before, after = heading, list[Node](), list[Node]()
        while (parent := box.getparent()) is not None and held[parent] == 1 and parent.tag not in ("body", "main"):
            before += preceding(box)
            after += _following(box, held)
            box = parent
            if box.tag in _WHOLE_SECTION and has_text(after):
                break
        cuts.append(Cut(heading, box, before, after))
        beyond.append([] if box.tag in _WHOLE_SECTION and has_text(after) else list(_following(box, held)))
    # If every other section is complete in its box, then what follows the last box is the end of the page.
    if len(cuts) > 1 and has_text(cuts[-1].after) and not any(map(has_text, beyond[:-1])):
        beyond[-1] = []
    for each, rest in zip(cuts, beyond, strict=True):
        each.after.extend(rest)
    return cuts


def preceding(element: HtmlElement) -> Iterator[Node]:
    """Yield what stands before an element in its parent, nearest first."""
    for sibling in element.itersiblings(preceding=True):
        yield sibling.tail or ""
        yield sibling
    parent = element.getparent()
    yield (parent.text if parent is not None else None) or ""


def _following(element: HtmlElement, held: Counter[HtmlElement]) -> Iterator[Node]:
    yield element.tail or ""
    for sibling in element.itersiblings():
        if held[sibling]:
            return
        yield sibling
        yield sibling.tail or ""


def text_of(node: Node) -> str:
    return " ".join((node if isinstance(node, str) else node.text_content()).translate(_INVISIBLE).split())


def has_text(nodes: Sequence[Node]) -> bool:
    return any(map(text_of, nodes))


def title_of(heading: HtmlElement) -> str:
    """Return a heading's words, without its permalink sign."""
    words = text_of("".join(_words_in(heading))) or text_of(heading)
    return words.removeprefix("# ").removesuffix(" #")[:_MAX_TITLE]


def _words_in(element: HtmlElement) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if not is_permalink(child):
            # A badge or a date is set apart by its style alone.
            gap = " " if child.tag in ("br", "time", "small", "div", "p") or "class" in child.attrib else ""
            yield from (gap, *_words_in(child), gap)
        yield child.tail or ""


def is_permalink(element: HtmlElement) -> bool:
    is_local_link = element.tag == "a" and "#" in element.get("href", "#")
    return (is_local_link or element.tag == "button") and bool(_PERMALINK_TEXT.fullmatch(text_of(element)[:_MAX_TITLE]))


def anchor_of(section: Cut) -> str | None:
    """Return the fragment that leads to a section: its permalink's, or else the nearest id."""
    heading, box = section.heading, section.box
    around = [heading, *heading.iterancestors()]
    around = around[: around.index(box) + 1]
    beside = [each for each in (heading.getnext(), heading.getprevious()) if each is not None and box is not heading]
    for link in (*heading.iter("a"), *filter(is_permalink, beside)):
        if link.get("href", "").startswith("#") and len(link.get("href", "")) > 1:
            return unquote(link.get("href", "")[1:])
    for element in (*heading.iter("*"), *around[1:], *_empty_marker_before(box)):
        name = element.get("id") or (element.get("name") if element.tag == "a" else None)
        if name:
            return name.removeprefix("user-content-")  # GitHub's script adds this to the address's fragment.
    return None


def _empty_marker_before(box: HtmlElement) -> list[HtmlElement]:
    marker = box.getprevious()
    is_marker = marker is not None and marker.tag in ("a", "span", "p") and not has_text([marker, marker.tail or ""])
    return list(marker.iter("a", "span")) if marker is not None and is_marker else []


def markup_of(nodes: Sequence[Node]) -> str:
    """Return a section's HTML, without the permalinks of its subheadings, whose numbers change as the page grows."""
    parts = []
    for node in nodes:
        if isinstance(node, str):
            parts.append(html.escape(node, quote=False))
        elif not _is_bare_permalink(node):
            for link in [each for each in node.iterdescendants("a") if _is_bare_permalink(each)]:
                link.drop_tree()
            parts.append(tostring(node, encoding="unicode", with_tail=False))
    return "".join(parts).strip()


def _is_bare_permalink(element: HtmlElement) -> bool:
    return element.get("href", "").startswith("#") and is_permalink(element) and element.find(".//img") is None
