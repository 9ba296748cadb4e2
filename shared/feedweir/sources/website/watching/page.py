"""Reads a watched page: the lines that are compared, and the item that its entry shows. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from lxml import etree
from lxml.html import HtmlElement

from feedweir import urls
from feedweir.errors import Cause, ParseError
from feedweir.model.scrapers import Selectors
from feedweir.model.values import replace
from feedweir.parsing.articles.extract import Extracted, extract
from feedweir.parsing.articles.markup import decode_page, parse_html
from feedweir.parsing.articles.selectors import select
from feedweir.parsing.html.sanitiser import sanitise_item
from feedweir.parsing.html.text import html_to_text
from feedweir.parsing.plain_text import clip
from feedweir.parsing.sniffing import is_challenge
from feedweir.sources.website.watching import noise
from feedweir.sources.website.watching.lines import Line, read_lines, words_of
from feedweir.sources.website.watching.main_content import main_content

_MAX_CHALLENGE_LINES = 5
_MAX_TITLE = 300
_MIN_ARTICLE_SHARE = 0.9  # An article has so much of its page's words. The rest is a byline and the like.


@dataclass(frozen=True, slots=True)
class Content:
    lines: Sequence[Line]
    html: str
    is_selected: bool  # `article.content` found it.


def read_content(body: bytes, content_type: str | None, selectors: Selectors) -> Content:
    """Return the part of the page that is watched. Raise ParseError if it is not HTML or is over a limit."""
    markup, is_selected, title = decode_page(body, content_type), False, None
    try:
        if selectors.content or selectors.remove or selectors.title:
            chosen = select(markup, selectors)
            markup, is_selected = chosen.content or chosen.rest or markup, bool(chosen.content)
            title = chosen.title
        tree = parse_html(f"<body>{markup}" if is_selected else markup)
        root = main_content(tree, is_selected=is_selected)
        lines = read_lines(root)
        if title and is_selected:
            lines.insert(0, Line(noise.blanked(clip(title, _MAX_TITLE))))
        return Content(lines, _as_html(root), is_selected)
    except RecursionError:
        raise ParseError(Cause.UNPARSABLE, "the page is nested too deep") from None


def read_item(
    body: bytes, content: Content, *, url: str, content_type: str | None, selectors: Selectors, now: datetime
) -> Extracted:
    """Extract the page as an article, but keep its whole content unless it is one. It needs no title and no date."""
    found = extract(body, url=url, content_type=content_type, selectors=selectors, now=now)
    item = found.item
    if not content.is_selected and not _holds(html_to_text(sanitise_item(item).content), item.title, content.lines):
        item = replace(item, content=content.html)
    if found.invalid and item.published and item.published > now:  # It is the date of what the page announces.
        item = replace(item, published=None)
    item = replace(item, title=item.title or urls.hostname(url), canonical_link=item.canonical_link or url)
    return replace(found, item=item, invalid=why_unwatchable(body, content))


def why_unwatchable(body: bytes, content: Content) -> str | None:
    """Say why an answer is not the page, if so. It would read as the loss of every line, and then their return."""
    if len(content.lines) <= _MAX_CHALLENGE_LINES and is_challenge(body):
        return "it is a bot challenge"
    return None if content.lines else "it has no text without JavaScript"


def _holds(article: str | None, title: str | None, lines: Sequence[Line]) -> bool:
    """Whether the article has nearly all of the page's words, and every row, card and price."""
    known = set(words_of(f"{title or ''} {article or ''}"))
    dropped = [line for line in lines if not known.issuperset(words_of(line.text))]
    if not article or any(line.is_record or noise.PRICE.search(line.text) for line in dropped):
        return False
    return _length(dropped) <= (1 - _MIN_ARTICLE_SHARE) * _length(lines)


def _length(lines: Sequence[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _as_html(root: HtmlElement) -> str:
    root.tag = "div"
    root.attrib.clear()
    return etree.tostring(root, encoding="unicode", method="html", with_tail=False)
