"""Carrying players, formulas, code and list numbers past trafilatura, which would drop or flatten them.

Each is taken out of the page and leaves a placeholder word. Where trafilatura keeps the word, the element is put back.
"""

import re
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

from feedweir.parsing.html import code, pictures, players

_WORD = "feedweirstandin"
# A placeholder is the word, the element's number, some "x"s to give it length, and a "z".
_PLACEHOLDER = re.compile(rf"<p>\s*{_WORD}(\d{{1,6}})x+z\s*</p>|{_WORD}(\d{{1,6}})x+z")
_WRAPPERS = ("div", "figure", "span", "p", "center", "td", "tr", "tbody", "table")
_MAX_WRAPPERS = 6
_LINE_NUMBERS = re.compile(rf"(?<!\S)(?:{code.LINE_NUMBERS})(?!\S)")
_PLAYER_ADDRESS = re.compile(r"(?i)embed|player|video")

Numbering = list[tuple[dict[str, str], dict[str, str]]]  # Each marked item has its list's attributes and its own here.

# The number in a list item's mark is its index in the `Numbering`.
_ITEM_MARK = re.compile(r"feedweiritem(\d{1,6})z ?")
_NUMBERING_NAMES = ("start", "reversed", "type", "value")


def set_aside(tree: HtmlElement) -> dict[str, str]:
    """Replace those elements in the tree with placeholders. Return the HTML that was taken out, for `put_back`."""
    _drop_duplicates(tree)
    _empty_embeds(tree)
    taken: dict[str, str] = {}
    inside_taken: set[HtmlElement] = set()
    for element in list(tree.iter("pre", "math", "script", "img", "video", "audio", *players.ELEMENTS - {"param"})):
        if element in inside_taken or not _is_content(element):
            continue
        inside_taken.update(element.iterdescendants())
        number = str(len(taken))
        taken[number] = _markup_of(element)
        # The word is as long as the text that it replaces, since trafilatura weighs a page's parts by their length.
        length = len(element.text_content()) if element.tag == "pre" else 1
        is_inline = element.tag in ("math", "script", "img") and element.get("display") != "block"
        place = element if is_inline or not _is_surely_content(element) else _outermost_wrapper(element)
        parent = place.getparent()
        place.clear(keep_tail=True)
        place.tag = "span" if is_inline or (parent is not None and parent.tag == "p") else "p"
        place.text = f"{_WORD}{number}{'x' * max(length, 1)}z"
    return taken


def put_back(markup: str, taken: dict[str, str]) -> str:
    """Drop the list marks, and restore each element once, so that a page cannot multiply one by spelling its word."""
    return _PLACEHOLDER.sub(lambda word: taken.pop(word[1] or word[2], ""), _ITEM_MARK.sub("", markup))


def _drop_duplicates(tree: HtmlElement) -> None:
    """Drop the line numbers beside code, and KaTeX's drawing of a formula that is there as MathML too."""
    if tree.find(".//pre") is None and tree.find(".//math") is None:
        return
    for element in list(tree.iter("td", "span")):
        classes = element.get("class", "")
        is_numbers = _LINE_NUMBERS.search(classes) and not element.text_content().strip("0123456789 \n\t")
        if is_numbers or (classes == "katex-html" and element.getprevious() is not None):
            element.drop_tree()


def _empty_embeds(tree: HtmlElement) -> None:
    """Move content out of each <embed>. lxml does not know that it has no end tag, and puts what follows inside."""
    for embed in list(tree.iter("embed")):
        embed.addprevious(embed.makeelement("embed", {name: embed.get(name, "") for name in ("src", "title")}))
        embed.tag = "unwrapped"
    etree.strip_tags(tree, "unwrapped")


def _is_content(element: HtmlElement) -> bool:
    """Whether to set an element aside. Ordinary pictures, scripts and hidden frames are left to trafilatura."""
    if element.tag == "img":
        return pictures.is_glyph(dict(element.attrib))
    if element.tag == "script":
        return element.get("type", "").startswith("math/tex")
    if element.tag in players.ELEMENTS and element.tag != "object":
        return players.address_of(str(element.tag), dict(element.attrib)) is not None
    return True


def _is_surely_content(element: HtmlElement) -> bool:
    """Whether it cannot be an advertisement. A doubtful frame keeps its wrappers, for trafilatura to judge by."""
    if element.tag != "iframe" or "allowfullscreen" in element.attrib:
        return True
    address = players.address_of("iframe", dict(element.attrib)) or ""
    return bool(_PLAYER_ADDRESS.search(address.partition("?")[0]))


def _markup_of(element: HtmlElement) -> str:
    """Return an element's HTML. A block of code is first given the language that its wrappers name."""
    if element.tag == "pre":
        around = islice(element.iterancestors("div", "figure"), 3)
        elements = (*element.findall("code")[:1], element, *around)
        if language := code.find_language(dict(each.attrib) for each in elements):
            element.set("data-language", language)
    return etree.tostring(element, encoding="unicode", method="html", with_tail=False)


def _outermost_wrapper(element: HtmlElement) -> HtmlElement:
    """Find the wrappers to replace too, as trafilatura discards classes such as "embed", "player" or "code-toolbar"."""
    for parent in islice(element.iterancestors(), _MAX_WRAPPERS):
        is_alone = element.getprevious() is None and element.getnext() is None
        if parent.tag not in _WRAPPERS or not is_alone or f"{parent.text or ''}{element.tail or ''}".strip():
            break
        element = parent
    return element


def mark_list_items(tree: HtmlElement) -> Numbering:
    """Start list items with a word to find them by, because trafilatura drops the attributes that number them."""
    numbering: Numbering = []
    for parent in tree.xpath("//ol[@start or @reversed or @type or li/@value]"):
        for index, item in enumerate(parent.iterchildren("li")):
            if index == 0 or _numbering_attributes(item):
                item.text = f"feedweiritem{len(numbering)}z {item.text or ''}"
                numbering.append((_numbering_attributes(parent), _numbering_attributes(item)))
    return numbering


def restore_list_items(body: etree._Element, numbering: Numbering) -> None:
    """Give the items that `mark_list_items` marked, and their lists, their attributes back."""
    for item in body.iter("li"):
        word, parent = _ITEM_MARK.search(item.text or ""), item.getparent()
        if word and parent is not None and int(word[1]) < len(numbering):
            of_list, own = numbering[int(word[1])]
            parent.attrib.update(of_list)
            item.attrib.update(own)


def _numbering_attributes(element: HtmlElement) -> dict[str, str]:
    return {name: value for name, value in element.attrib.items() if name in _NUMBERING_NAMES and value.isprintable()}
