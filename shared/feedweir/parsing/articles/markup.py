"""Decoding a page and parsing it into a tree, within limits."""

import re

import lxml.html
from lxml.etree import LxmlError
from lxml.html import HtmlElement

from feedweir.errors import Cause, ParseError
from feedweir.parsing.charsets import page_as_utf8

MAX_BYTES = 10 << 20
MAX_ELEMENTS = 30_000
_HEAD_BYTES = 1 << 16
# A text with none of these tags is not HTML.
_PAGE = re.compile(r"(?i)<(?:!doctype html|html|head|body|title|meta|article|main|div|h[1-6]|p|a|ul|table)[\s>]")
# This matches the start of a PDF, JSON, a feed, a sitemap or an SVG, any of which may quote HTML.
_OTHER_FORMAT = re.compile(
    r"(?is)[\ufeff\s]*+(?:%PDF-|\{\s*\"|\[\s*[{\"]|(?:<[?!][^>]*+>\s*+)*+<(?:rss|feed|rdf:RDF|urlset|sitemapindex|svg)[\s>])"
)
_START_TAG = re.compile(r"<[A-Za-z]")
# This matches a tag with 1,000 attributes. The parser would compare each with all before it.
_CROWDED_TAG = re.compile(r"""<[A-Za-z][^\s<>]*+(?:\s++[^\s<>=]++(?:=(?:"[^"]*+"|'[^']*+'|[^\s<>]*+))?+){1000}""")
# lxml stops at these end tags, where a browser reads on.
_EARLY_END = re.compile(r"(?i)</(?:html|body)\s*>")
# lxml refuses a text with control characters, whether they are written plainly or as references.
_CONTROLS = bytes(set(range(32)) - {9, 10, 13})
_CONTROL_REFERENCE = re.compile(
    r"(?i)&#(?:0*+(?:[1-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d)"
    r"|x0*+(?:[1-8bcef]|1[\da-f]|fff[ef])(?![\da-f]));?"
)


def decode_page(body: bytes, content_type: str | None, max_elements: int = MAX_ELEMENTS) -> str:
    """Decode a page into text that lxml accepts. Raise ParseError if it is not HTML of a sane size."""
    if len(body) > MAX_BYTES:
        raise ParseError(Cause.TOO_LARGE, f"the page is over {MAX_BYTES >> 20} MiB")
    text = page_as_utf8(body, content_type, _HEAD_BYTES).translate(None, _CONTROLS).decode("utf-8-sig", "replace")
    if _OTHER_FORMAT.match(text) or not _PAGE.search(text):
        kind = (content_type or "").partition(";")[0].strip()[:60]
        raise ParseError(Cause.UNPARSABLE, "not an HTML page" + (f" (it was served as {kind})" if kind else ""))
    if text.count("<") > max_elements and _START_TAG.subn("", text)[1] > max_elements:
        raise ParseError(Cause.TOO_LARGE, f"the page has over {max_elements:,} elements")
    if _CROWDED_TAG.search(text):
        raise ParseError(Cause.TOO_LARGE, "the page has an element with 1,000 attributes or more")
    return _EARLY_END.sub("", _CONTROL_REFERENCE.sub(" ", text)).replace("\uffff", "").replace("\ufffe", "")


def parse_html(markup: str) -> HtmlElement:
    """Parse what `decode_page` returned. Raise ParseError if it is empty or nested too deep."""
    # Each call has its own parser, since threads cannot share one.
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False)
    try:
        tree = lxml.html.document_fromstring(markup.encode(), parser)
    except LxmlError:
        raise ParseError(Cause.UNPARSABLE, "the page is empty") from None
    if any("depth" in problem.message for problem in parser.error_log):
        raise ParseError(Cause.UNPARSABLE, "the page is nested too deep: over 256 levels")
    return tree
