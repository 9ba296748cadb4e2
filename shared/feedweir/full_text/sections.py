"""Finds the part of a page that a link's fragment names. Pure."""

import re
from collections.abc import Iterator
from copy import deepcopy
from html import escape
from itertools import takewhile
from urllib.parse import unquote

from lxml import etree
from lxml.html import HtmlElement

from feedweir import urls

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_INLINE = ("a", "span", "b", "strong", "em", "i", "code", "font")
_BOILERPLATE = ("script", "style", "nav", "footer", "button", "select", "template")
_WRAPPERS = {"tr": "<table>{}</table>", "li": "<ul>{}</ul>", "dt": "<dl>{}</dl>"}
# These fragments are the top of the page, a blog's "read more" mark, and a note of where the reader came from.
_NOT_A_SECTION = re.compile(r"(?i)top|more(?:-\d+)?|[\w.-]*=(?:[^=]*[\W_])?(?:rss|atom|feed).*|xtor=.*")


def fragment_of(link: str | None) -> str | None:
    """Return the link's fragment, if it stands for a part of the page."""
    if not link or "#" not in urls.normalise(link).rest:
        return None
    fragment = link.partition("#")[2].partition(":~:")[0]  # What follows is text for a browser to highlight.
    return fragment if fragment and not _NOT_A_SECTION.fullmatch(fragment) else None


def find_target(tree: HtmlElement, fragment: str) -> HtmlElement | None:
    """Find the element that a browser would scroll to. GitHub puts a prefix on the ids in its users' text."""
    for name in (fragment, unquote(fragment), f"user-content-{unquote(fragment)}"):
        for element in tree.iter():
            if element.get("id") == name or (element.tag == "a" and element.get("name") == name):
                return element
    return None


def is_whole_page(target: HtmlElement) -> bool:
    """Whether it holds the page's main content or its only headline, as `#content` does."""
    if target.tag in ("html", "body", "main"):
        return True
    headlines = list(target.getroottree().iter("h1"))
    return len(headlines) == 1 and headlines[0] in target.iter("h1")


def section_at(target: HtmlElement) -> str | None:
    """Return the HTML of the section that starts at the target, or None if it has no more than a heading."""
    start = _section_start(target)
    if (heading := _as_heading(start)) is not None:
        start = _outermost_wrapper(start)
        higher = _HEADINGS[: _HEADINGS.index(heading.tag) + 1]
        rest = list(takewhile(lambda each: not _contains(each, higher), start.itersiblings()))
    elif start.tag == "dt":
        rest = list(takewhile(lambda each: each.tag != "dt", start.itersiblings()))
    elif start.tag in _INLINE or not _has_text(start) or target in start.iterdescendants():
        rest = list(_siblings_until_break(start, target))
    else:
        return _markup_of([start], with_tails=False)
    if not (any(map(_has_text, rest)) or any((each.tail or "").strip() for each in (start, *rest))):
        return _markup_of([start], with_tails=False) if heading is None and _has_text(start) else None
    return _markup_of([start, *rest], with_tails=True)


def _section_start(target: HtmlElement) -> HtmlElement:
    """Return the heading or the block that an anchor stands for, which it is in or comes straight before."""
    if (heading := next(target.iterancestors(*_HEADINGS), None)) is not None:
        return heading
    wrapper = target.getparent()
    if target.tag in _INLINE and wrapper is not None and _as_heading(wrapper) is not None:
        return wrapper
    start = target
    while not _has_text(start) and not (start.tail or "").strip():
        following, parent = start.getnext(), start.getparent()
        if following is not None and _contains(following, _HEADINGS):
            return following
        if following is not None or parent is None or _has_text(parent):
            break
        start = parent
    for block in start.iterancestors():
        is_first = start.getprevious() is None and not (block.text or "").strip()
        if not (is_first and start.tag in _INLINE and block.tag in (*_INLINE, "p", "li", "dt")):
            break
        start = block
    return start


def _as_heading(element: HtmlElement) -> HtmlElement | None:
    """Return the heading that the element is, or is only a wrapper for."""
    heading = next(element.iter(*_HEADINGS), None)
    if heading is None or element.tag in ("header", "hgroup"):
        return heading
    return heading if element.text_content().strip() == heading.text_content().strip() else None


def _outermost_wrapper(heading: HtmlElement) -> HtmlElement:
    """Return the heading with its wrappers, which may also hold a date or an "edit" link. Its section follows them."""
    while (parent := heading.getparent()) is not None and parent.tag != "body":
        is_alone = len(list(parent.iter(*_HEADINGS))) == 1
        has_body = (heading.tail or "").strip() or any(
            each.tag not in (*_INLINE, "time", "small") for each in heading.itersiblings()
        )
        if not is_alone or (has_body and parent.tag not in ("header", "hgroup")):
            break
        heading = parent
    return heading


def _siblings_until_break(start: HtmlElement, target: HtmlElement) -> Iterator[HtmlElement]:
    """Yield what follows, up to a heading, a rule or the next anchor like the target."""
    for sibling in start.itersiblings():
        has_anchor = any(each.get("id") or each.get("name") for each in sibling.iter(str(target.tag)))
        if has_anchor or _contains(sibling, (*_HEADINGS, "hr")):
            return
        yield sibling


def _markup_of(elements: list[HtmlElement], *, with_tails: bool) -> str:
    pieces = []
    for element in elements:
        if element.tag not in _BOILERPLATE:
            copy = deepcopy(element)
            etree.strip_elements(copy, *_BOILERPLATE, with_tail=False)
            pieces.append(etree.tostring(copy, encoding="unicode", method="html", with_tail=False))
        if with_tails:
            pieces.append(escape(element.tail or "", quote=False))
    return _WRAPPERS.get(str(elements[0].tag), "{}").format("".join(pieces))


def _contains(element: HtmlElement, tags: tuple[str, ...]) -> bool:
    return next(element.iter(*tags), None) is not None


def _has_text(element: HtmlElement) -> bool:
    return any(text.strip() for text in element.itertext())
