"""Applying a scraper's CSS selectors to an article's page."""

from dataclasses import dataclass
from datetime import datetime

from bs4 import BeautifulSoup, Tag

from feedweir.model.scrapers import Selectors
from feedweir.parsing.dates.parse import first_date
from feedweir.parsing.limits import MAX_VALUES_PER_FIELD
from feedweir.parsing.plain_text import one_line


@dataclass(frozen=True, slots=True)
class Selected:
    """What the selectors found in a page."""

    rest: str | None  # This is the page without what `remove` names, if that changed it.
    title: str | None
    content: str | None
    authors: tuple[str, ...]
    published: datetime | None
    unmatched: tuple[str, ...]


def select(markup: str, selectors: Selectors) -> Selected:
    soup = BeautifulSoup(f"<!doctype html>{markup}", "lxml")  # Without the doctype, it warns of XHTML.
    wanted = {part: css for part in ("title", "content", "author", "published") if (css := getattr(selectors, part))}
    # A byline is often both the author and something to remove from the text, so it is read first.
    found = {part: soup.select(css) for part, css in wanted.items()}
    title = next(filter(None, map(_text_of, found.get("title", [])[:MAX_VALUES_PER_FIELD])), None)
    authors = tuple(filter(None, map(_text_of, found.get("author", [])[:MAX_VALUES_PER_FIELD])))
    published = next(filter(None, map(_date_of, found.get("published", [])[:MAX_VALUES_PER_FIELD])), None)
    removals = [selectors.remove] if isinstance(selectors.remove, str) else selectors.remove
    unwanted = [tag for css in removals if css for tag in soup.select(css)]
    for tag in unwanted:
        tag.extract()
    content = "\n".join(map(_as_block, _outermost(found.get("content", []), unwanted)))
    unmatched = tuple(f"article.{part} ({wanted[part]})" for part, tags in found.items() if not tags)
    return Selected(str(soup) if unwanted else None, title, content or None, authors, published, unmatched)


def _outermost(tags: list[Tag], removed: list[Tag]) -> list[Tag]:
    """Drop the tags that were removed, and those inside another, whose text would come twice."""
    gone = set(map(id, removed))
    covered = gone | set(map(id, tags))
    return [tag for tag in tags if id(tag) not in gone and covered.isdisjoint(map(id, tag.parents))]


def _as_block(tag: Tag) -> str:
    return f"<div>{tag.decode_contents()}</div>" if tag.name in ("td", "span", "body", "main", "section") else str(tag)


def _text_of(tag: Tag) -> str | None:
    for line_break in tag.find_all("br"):
        line_break.insert_after(" ")
    return one_line(tag.get_text()) or one_line(str(tag.get("content") or ""))


def _date_of(tag: Tag) -> datetime | None:
    inner = tag.select_one("time[datetime]") or tag
    spellings = (inner.get("datetime"), tag.get("content"), tag.get_text(" "), tag.get("title"))
    return first_date(one_line(each) for each in spellings if isinstance(each, str))
