"""Turning a payload into a tree that has only the page's own content, and finding the headings in it."""

import re

from lxml.html import HtmlElement

from feedweir.errors import Cause, ParseError
from feedweir.parsing.articles.markup import decode_page, parse_html
from feedweir.parsing.charsets import page_as_utf8
from feedweir.parsing.sniffing import is_challenge
from feedweir.sources.sections import text_files

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
LOWEST_RANK = 7  # A summary has it, and so has whatever else a selector chose.
_MAX_ELEMENTS = 200_000  # A changelog of many years is far longer than any article.
_CHOSEN = "data-feedweir-chosen"
_JSON = re.compile(r'\s*+(?:\{\s*+["}]|\[\s*+(?:[{"\[]|\]\s*+\Z))')
_FEED = re.compile(r"\s*+(?:<[?!][^>]*+>\s*+)*+<(?:rss|feed|rdf:RDF|urlset|sitemapindex)[\s>]")
_NEVER_READ = ("script", "style", "template", "svg", "dialog")
_BOILERPLATE_ROLES = {"navigation", "contentinfo", "complementary", "banner", "search", "dialog"}
_BOILERPLATE_NAME = re.compile(
    r"(?i)(?:(?:site|page|main|md|sphinx|docs?)[-_]*)?"
    r"(?:nav|navbar|navigation|menu|sidebar|footer|toc|table-of-contents|breadcrumbs?|pagination|related"
    r"|newsletter|subscribe|cookies?|feedback)(?:[-_]+(?:wrapper|container|banner|box|signup|links|nav))?"
)


def read_page(body: bytes, content_type: str | None) -> HtmlElement:
    """Parse HTML, Markdown or plain text. Raises ParseError."""
    text = page_as_utf8(body, content_type).decode("utf-8-sig", "replace")
    if _JSON.match(text):
        raise ParseError(Cause.SELECTOR, "got JSON, not a page with sections; a [json] scraper reads JSON")
    if _FEED.match(text):
        raise ParseError(Cause.SELECTOR, "got a feed or a sitemap, not a page with sections; add it with no scraper")
    if text.startswith("%PDF-") or "\0" in text[:1024]:
        raise ParseError(Cause.UNPARSABLE, "got binary data, not a page with sections")
    if text_files.is_text(text):
        body, content_type = f"<html><body>{text_files.to_html(text)}".encode(), "text/html; charset=utf-8"
    tree = parse_html(decode_page(body, content_type, _MAX_ELEMENTS))
    # A changelog may well quote a challenge's words, but a challenge has few headings.
    if is_challenge(body) and _count_headings(tree) <= 2:
        raise ParseError(Cause.CHALLENGE, "got an HTML page with a bot challenge")
    return tree


def select(tree: HtmlElement, selector: str) -> list[HtmlElement]:
    """Return the elements that a CSS selector matches, as the other scrapers' selectors would match them."""
    from bs4 import BeautifulSoup
    from lxml.html import tostring

    elements = list(tree.iter("*"))
    for number, element in enumerate(elements):
        element.set(_CHOSEN, str(number))
    soup = BeautifulSoup(f"<!doctype html>{tostring(tree, encoding='unicode')}", "lxml")
    for element in elements:
        del element.attrib[_CHOSEN]
    return [elements[int(str(tag[_CHOSEN]))] for tag in soup.select(selector) if tag.has_attr(_CHOSEN)]


def drop_boilerplate(tree: HtmlElement, chosen: list[HtmlElement]) -> None:
    """Remove menus, sidebars, footers and the like, unless they hold the page's content or a `chosen` element."""
    kept = {holder for each in (*chosen, *tree.xpath("//main|//*[@role='main']")) for holder in _with_ancestors(each)}
    waiting = list(tree.iterfind("body/*"))
    while waiting:
        element = waiting.pop()
        if element in kept or not _is_boilerplate(element):
            waiting += element
        else:
            element.drop_tree()


def find_headings(tree: HtmlElement) -> list[HtmlElement]:
    """Return what may head a section, in the page's order. If the page marks its main part, only that counts."""
    for scope in (*tree.xpath("//main|//*[@role='main']")[:1], tree):
        found = [each for each in scope.iter("*") if _is_heading(each) and not _is_in_heading(each)]
        if found:
            return found
    return []


def rank_of(heading: HtmlElement) -> int:
    """Return a heading's rank, from 1 for the highest to LOWEST_RANK."""
    level = heading.tag[1] if heading.tag in HEADINGS else heading.get("aria-level", "")
    return int(level) if level in tuple("123456") else LOWEST_RANK


def _is_heading(element: HtmlElement) -> bool:
    if element.tag == "summary":
        return not _count_headings(element)
    return element.tag in HEADINGS or element.get("role") == "heading"


def _count_headings(element: HtmlElement) -> int:
    return sum(1 for _ in element.iter(*HEADINGS))


def _is_in_heading(element: HtmlElement) -> bool:
    return next(element.iterancestors(*HEADINGS), None) is not None


def _is_boilerplate(element: HtmlElement) -> bool:
    if element.tag in (*_NEVER_READ, "nav", "footer") or element.get("role") in _BOILERPLATE_ROLES:
        return True
    if element.tag == "aside":  # One with no heading may be a note, or hold a section's date.
        return _count_headings(element) > 0
    if element.tag == "form":  # Some frameworks wrap the whole page in one.
        return _count_headings(element) <= 1
    if element.tag == "button":  # An accordion's heading may be one.
        return not (_count_headings(element) or _is_in_heading(element))
    if element.tag == "header":
        return element.find(".//nav") is not None
    if element.tag not in ("div", "ul", "ol", "section", "details"):
        return False
    # Sphinx gives each section an id from its heading, which may be any word.
    own_id = "" if element.tag == "section" or "section" in element.classes else element.get("id", "")
    return any(_BOILERPLATE_NAME.fullmatch(name) for name in (*element.classes, own_id))


def _with_ancestors(element: HtmlElement) -> list[HtmlElement]:
    return [element, *element.iterancestors()]
