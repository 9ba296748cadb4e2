"""Finds a page's main content: all of it but the site's frame and what rotates by itself. Pure."""

import re

from lxml import etree
from lxml.html import HtmlElement

from feedweir.parsing.html.hidden import is_hidden
from feedweir.sources.website.watching import noise

_NO_TEXT = ("head", "script", "style", "template", "noscript", "svg", "iframe", "textarea", "input")
_FRAME_ROLES = ("navigation", "banner", "contentinfo", "complementary", "search", "dialog")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_STATE = re.compile(r"\b(?:has|no|with|without|is)[-_]\S+|\bad[-_]free\S*")  # "has-ads" names no advertisement.
_ROTATES = re.compile(
    r"(?<![a-z])(?:ads?|adverts?|advertis(?:ement|ing)s?|adsbygoogle|adslot|adunit|sponsor(?:ed|s)?|testimonials?)(?![a-z])"
)
_FRAME_NAME = re.compile(
    r"(?<![a-z])(?:cookies?[-_ ](?:banner|notice|bar|consent)|consent|breadcrumbs?|navbar|related|recommended|trending"
    r"|most[-_ ](?:read|popular)|sidebar|(?:site|page)[-_]footer)(?![a-z])|(?<!\S)(?:comments|footer|nav)(?!\S)"
)
_MAY_ROTATE = re.compile(r"(?<![a-z])(?:promo|carousel|rotat(?:or|ing)|quotes?|tip[-_ ]of)(?![a-z])")
_CLOCK = re.compile(r"(?<![a-z])(?:clock|(?:current|server|local)[-_ ]?(?:time|date)|last[-_ ]?updated)(?![a-z])")
_COUNTER = re.compile(r"(?<![a-z])(?:countdown|(?:view|visit|visitor|hit|comment|like)s?[-_ ]?count(?:er)?)(?![a-z])")
_AD_LABEL = re.compile(r"(?i)\s*(?:(?:advertisement|sponsored)\s*(?:$|[:·|–—-])|sponsored by\b|ad\s*:)")
_ONLY_NUMBERS = re.compile(r"(?i)(?:[\d\s,.:]|[dhkms]\b|days?|hours?|minutes?|seconds?)++")
_MAX_ASIDE_LENGTH = 300
_MAX_AD_LENGTH = 1000
_MAIN = ".//main | .//*[@role='main']"


def main_content(tree: HtmlElement, *, is_selected: bool) -> HtmlElement:
    """Return the element to watch. This changes the tree. What the user selected has no frame to take off."""
    etree.strip_elements(tree, *_NO_TEXT, with_tail=False)
    root = tree.find("body")
    if root is None:
        return tree
    # A wrapper's class may speak of a sidebar or of advertisements, so whatever holds the main content is kept.
    essentials = [*root.xpath(_MAIN)[:1], *root.xpath(".//h1")[:1], *(root if is_selected else ())]
    kept = {each for essential in essentials for each in (essential, *essential.iterancestors())}
    _prune(root, kept, _length(root), has_frame=not is_selected, is_inside=False)
    return root


def _prune(parent: HtmlElement, kept: set[HtmlElement], total: int, *, has_frame: bool, is_inside: bool) -> None:
    for element in list(parent):
        names = _names(element)
        is_frame = has_frame and _is_frame(element, names, is_inside=is_inside)
        is_unwanted = element not in kept and (is_frame or _rotates_or_is_hidden(element, names))
        if is_unwanted and not _is_most_of_the_page(element, total):
            element.clear(keep_tail=True)  # It stays, since a cell holds its column's place.
            continue
        if names:
            _blank_if_ticking(element, names)
        is_content = is_inside or element.tag in ("main", "article", "section") or element.get("role") == "main"
        _prune(element, kept, total, has_frame=has_frame, is_inside=is_content)


def _names(element: HtmlElement) -> str:
    names = " ".join(filter(None, map(element.get, ("class", "id", "aria-label"))))
    return names and _STATE.sub("", _CAMEL_CASE.sub("-", names).lower())


def _is_frame(element: HtmlElement, names: str, *, is_inside: bool) -> bool:
    """Whether it belongs to the site and not to this page. A card has a header and a footer of its own."""
    if element.tag == "nav":
        return True
    if element.tag in ("header", "footer"):
        return not is_inside and not _has_price(element)
    is_aside = element.tag == "aside" and not is_inside
    if is_aside or element.get("role") in _FRAME_ROLES or _FRAME_NAME.search(names):
        # A shop keeps its price in a sidebar, but "related" prices are those of other things.
        return "related" in names or "recommended" in names or not _has_price(element)
    return False


def _rotates_or_is_hidden(element: HtmlElement, names: str) -> bool:
    """Whether it is an advertisement, a testimonial or the like, or is hidden."""
    if element.attrib:
        is_ad = "sponsored" in element.get("rel", "") or any(
            name.startswith(("data-ad-", "data-advert")) for name in element.attrib
        )
        if is_ad or _ROTATES.search(names):
            return True
        if _MAY_ROTATE.search(names) and not re.search(r"\d", element.text_content()):
            return True
        if is_hidden(dict(element.attrib)) and not _has_price(element):  # A switch shows the yearly prices.
            return True
    if element.tag not in ("div", "p", "aside", "section", "small"):
        return False
    label = (element.text or "").strip() or (element[0].text if len(element) and not len(element[0]) else None)
    return bool(label and _AD_LABEL.match(label)) and _length(element) <= _MAX_ASIDE_LENGTH


def _blank_if_ticking(element: HtmlElement, names: str) -> None:
    is_clock, is_counter = _CLOCK.search(names), _COUNTER.search(names)
    if not (is_clock or is_counter) or _length(element) > _MAX_ASIDE_LENGTH:
        return
    text = " ".join(" ".join(element.itertext()).split())
    quiet = text
    if _ONLY_NUMBERS.fullmatch(text):
        quiet = noise.BLANK
    elif is_clock:
        quiet = noise.without_moments(text)
    if quiet != text:
        element.clear(keep_tail=True)
        element.text = quiet


def _is_most_of_the_page(element: HtmlElement, total: int) -> bool:
    """Whether it is too much of the page to drop. A page of job advertisements or of sponsors is about them."""
    return element.tag != "nav" and _length(element) > max(0.7 * total, _MAX_AD_LENGTH)


def _has_price(element: HtmlElement) -> bool:
    return bool(noise.PRICE.search(element.text_content()))


def _length(element: HtmlElement) -> int:
    return len("".join(element.text_content().split()))
