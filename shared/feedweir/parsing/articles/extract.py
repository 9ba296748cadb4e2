"""The entry point for extracting a page's article. It does no I/O, and is safe on threads."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from feedweir.errors import Cause, ParseError
from feedweir.model.documents import Item
from feedweir.model.scrapers import Selectors
from feedweir.parsing.articles.content import extract_content
from feedweir.parsing.articles.markup import decode_page, parse_html
from feedweir.parsing.articles.metadata import Metadata, is_web_address
from feedweir.parsing.articles.selectors import Selected, select
from feedweir.parsing.feeds.authors import normalise_authors
from feedweir.parsing.feeds.drafts import Person
from feedweir.parsing.html.text import text_to_html
from feedweir.parsing.plain_text import clip

_NO_SELECTORS = Selectors()
_NOTHING_SELECTED = Selected(None, None, None, (), None, ())
_ZONE_TOLERANCE = timedelta(days=1)  # A date without a zone is read as UTC, and so may seem to be ahead.
_MAX_TITLE_LENGTH = 2000


@dataclass(frozen=True, slots=True)
class Extracted:
    """A page's article, with what went wrong in reading it."""

    item: Item
    site_title: str | None = None
    unmatched: tuple[str, ...] = ()  # These selectors matched nothing. Each reads like "article.title (h1.headline)".
    invalid: str | None = None  # It says why the page is no article.


def extract(
    body: bytes, *, url: str | None, content_type: str | None, selectors: Selectors = _NO_SELECTORS, now: datetime
) -> Extracted:
    """Extract the article, guessing whatever no selector finds. Raise ParseError if it is not HTML or over a limit."""
    markup = decode_page(body, content_type)
    try:
        return _extract(markup, url, selectors, now)
    except RecursionError:
        raise ParseError(Cause.UNPARSABLE, "the page is nested too deep") from None


def _extract(markup: str, url: str | None, selectors: Selectors, now: datetime) -> Extracted:
    tree = parse_html(markup)
    chosen = _NOTHING_SELECTED if selectors == _NO_SELECTORS else select(markup, selectors)
    page = Metadata(tree, url if url and is_web_address(url) else None)
    title = clip(chosen.title, _MAX_TITLE_LENGTH) if chosen.title else page.title()
    people = [Person(name) for name in chosen.authors or page.authors()]
    item = Item(
        title=title,
        summary=text_to_html(page.description()),
        canonical_link=page.address(),
        authors=normalise_authors(people, page.base, redact=False),
        image_url=page.image(),
        language=page.language(),
        updated=page.updated(),
        published=chosen.published or page.published(now),
        base=page.base,
        # This comes last, since it changes the tree.
        content=chosen.content
        or extract_content(tree if chosen.rest is None else parse_html(chosen.rest), page.base, title),
    )
    return Extracted(item, page.site_title(), chosen.unmatched, _why_invalid(item, url, now))


def _why_invalid(item: Item, url: str | None, now: datetime) -> str | None:
    if not item.title:
        return "it has no title"
    if url is not None and not is_web_address(url):
        return "its address is not an http or https one"
    if item.published and item.published > now + _ZONE_TOLERANCE:
        return f"its date, {item.published:%F}, is in the future"
    return None
