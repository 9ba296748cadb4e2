"""Finding an article's body with trafilatura. It is given a tree and no address to fetch, so it makes no request."""

import logging
from collections import defaultdict

from lxml import etree
from lxml.html import HtmlElement
from trafilatura import bare_extraction
from trafilatura.htmlprocessing import convert_to_html
from trafilatura.settings import Document, Extractor

from feedweir.parsing.articles.placeholders import mark_list_items, put_back, restore_list_items, set_aside
from feedweir.parsing.html import pictures
from feedweir.parsing.html.hidden import is_hidden
from feedweir.parsing.html.styles import element_for

_MAX_CAPTION_LENGTH = 600
_MAX_HIDDEN_LENGTH = 300
_MIN_PROSE_LENGTH = 400  # A container holds a story if its own paragraphs have this many characters.
_INLINE_NAMES = "a abbr b br cite code del em font i ins q s small span strike strong sub sup u"
_INLINE = set(_INLINE_NAMES.split())
_MAX_BASE_LENGTH = 300

# They report each page without an article or a date as a fault.
for _name in ("trafilatura", "htmldate"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


def extract_content(tree: HtmlElement, base: str | None, title: str | None) -> str | None:
    """Return the article's HTML, without a heading that repeats its title. This changes the tree."""
    taken = _prepare_tree(tree)
    numbering = mark_list_items(tree)
    if base and len(base) > _MAX_BASE_LENGTH:  # trafilatura would copy it into every link, and with no budget.
        base = None
    options = Extractor(fast=True, comments=False, formatting=True, links=True, images=True, url=base)
    document = bare_extraction(tree, options=options)
    if not isinstance(document, Document):
        return None
    # trafilatura has one tag for code, whether it stands in a sentence or by itself.
    inline = [code for code in document.body.iterfind(".//*/code") if "\n" not in "".join(code.itertext())]
    body = convert_to_html(document.body)[0]
    restore_list_items(body, numbering)
    for code in inline:
        code.tag = "code"
    for heading in body[:2]:
        words = " ".join("".join(heading.itertext()).split())
        if words == title and len(body) > 1 and not (heading.tail or "").strip():
            body.remove(heading)
    markup = etree.tostring(body, encoding="unicode", method="html")
    return put_back(markup.removeprefix("<body>").removesuffix("</body>"), taken) or None


def _prepare_tree(tree: HtmlElement) -> dict[str, str]:
    """Change the tree so that trafilatura finds the whole article and only that. Return the elements set aside."""
    _drop_boilerplate(tree)
    _drop_hidden_words(tree)
    _load_pictures(tree)
    _styles_to_elements(tree)
    _fold_captions(tree)
    taken = set_aside(tree)
    _wrap_loose_prose(tree)
    _join_parts(tree)
    return taken


def _drop_boilerplate(tree: HtmlElement) -> None:
    """Drop these early, as trafilatura copies and searches the tree many times first. <base> is applied already."""
    for script in tree.iter("script"):
        if "json" not in script.get("type", "") and "math/tex" not in script.get("type", ""):
            script.tag = "style"
    etree.strip_elements(tree, "style", "svg", "link", "base", "nav", "select", "button", with_tail=False)


def _drop_hidden_words(tree: HtmlElement) -> None:
    """Drop text with the `hidden` attribute, which trafilatura ignores. If it has an id, a script may show it."""
    for element in tree.xpath("//body//*[@hidden][not(@id)][not(*)][text()]"):
        if is_hidden(dict(element.attrib)) and len(element.text_content()) <= _MAX_HIDDEN_LENGTH:
            element.drop_tree()


def _load_pictures(tree: HtmlElement) -> None:
    """Give each picture the address that the page's scripts would."""
    sources: list[dict[str, str]] = []
    for element in tree.iter("picture", "source", "img", "amp-img"):
        attributes = dict(element.attrib)
        if element.tag == "source":
            sources.append(attributes)
            continue
        address = None if element.tag == "picture" else pictures.address_of(attributes, sources)
        if address and address.isprintable():
            element.tag = "img"
            is_pixel = address == attributes.get("src") and pictures.is_pixel(attributes)
            for name in (*pictures.LAZY_SOURCES, *pictures.SOURCE_SETS, "src"):
                element.attrib.pop(name, "")
            # trafilatura drops a picture with no address. It keeps no size, so a pixel could not be told later.
            if not is_pixel:
                element.set("src", address)
        sources = []


def _styles_to_elements(tree: HtmlElement) -> None:
    """Turn styles that carry meaning, such as a line through a price, into elements that trafilatura keeps."""
    for element in tree.xpath("//*[contains(@style, 'line-through') or contains(@style, 'vertical-align')]"):
        meaning = element_for(element.get("style"))
        if meaning and element.tag == "span":
            element.tag = meaning
        elif meaning == "s" and element.tag in ("p", "div", "li", "td", "a", "b", "strong", "em", "i", "font"):
            struck = element.makeelement("s")
            struck.text, element.text = element.text, None
            struck.extend(list(element))
            element.append(struck)


def _fold_captions(tree: HtmlElement) -> None:
    """Make each caption or credit the title of its picture, so that it does not interrupt the text."""
    for element in list(tree.iter("figcaption", "div", "p", "span")):
        is_caption = element.tag == "figcaption" or "caption" in element.get("class", "").lower()
        if not is_caption or (parent := element.getparent()) is None or element.find(".//img") is not None:
            continue
        words = " ".join(element.text_content().split())
        if len(words) <= _MAX_CAPTION_LENGTH:
            beside = parent if parent.tag == "figure" else element.getprevious()
            picture = None if beside is None else next(beside.iter("img"), None)
            if words and picture is not None and not picture.get("title"):
                picture.set("title", words)
            element.drop_tree()


def _wrap_loose_prose(tree: HtmlElement) -> None:
    """Wrap bare text in paragraphs. Older sites put a story straight into a <div>, where trafilatura misses it."""
    for box in list(tree.iter("div")):
        loose = len((box.text or "").strip()) + sum(len(child.tail.strip()) for child in box if child.tail)
        if loose < _MIN_PROSE_LENGTH:
            continue
        children, paragraph = list(box), box.makeelement("p")
        paragraph.text, box.text = box.text, None
        box.append(paragraph)
        for child in children:
            if child.tag in _INLINE:
                paragraph.append(child)
            else:
                paragraph = box.makeelement("p")
                paragraph.text, child.tail = child.tail, None
                box.extend((child, paragraph))


def _join_parts(tree: HtmlElement) -> None:
    """Join the like containers into which advertisements cut a story. trafilatura would take only the first."""
    parts: dict[tuple[HtmlElement, str], list[HtmlElement]] = defaultdict(list)
    for box in tree.iter("div", "section"):
        kind = box.get("class")
        if not kind or sum(len(p.text_content()) for p in box.iterchildren("p")) < _MIN_PROSE_LENGTH:
            continue
        if (article := next(box.iterancestors("article"), None)) is not None:
            parts[article, kind].append(box)
    for first, *later in parts.values():
        for box in later:
            if box not in first.iterancestors() and first not in box.iterancestors():
                first.extend(list(box))
