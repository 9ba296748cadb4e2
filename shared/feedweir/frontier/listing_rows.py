"""Decides what a listing's row adds to its page, and when it stands in for the page. Pure."""

import re
from datetime import datetime

from feedweir import urls
from feedweir.errors import Cause, PublisherError
from feedweir.frontier import page_states
from feedweir.frontier.model import Row, Want, is_recent
from feedweir.identity import wording
from feedweir.model.documents import Item
from feedweir.model.values import replace
from feedweir.parsing.html.text import text_to_html

_NOTICE_LENGTH = 200  # A page that only asks for JavaScript has fewer letters than this.
_MENU_LENGTH = 60  # So has one that holds only its menu.
_NOTICE = re.compile(
    r"(?i)\b(?:enabl|activ|aktivier|turn on|requir|need|without)\w*\b.{0,40}javascript"
    r"|javascript.{0,40}\b(?:enabl|disabl|activ|aktivier|requir|turned off)|^\W*loading\W*$"
)
_PLACEHOLDER_TITLE = re.compile(
    r"(?i)\W*(?:loading|untitled|coming soon|just a moment|(?:404\W*)?(?:page )?not found)\W*"
)
_SEPARATOR = re.compile(r"\s+[-|–—·•»:/]+\s+|:\s+")
_SHORT_NAME = 4  # Few sites have a name of more words.


def row_item(url: str, want: Want, now: datetime) -> Item:
    """Return the article as its listing gives it."""
    published = want.published if want.published and want.published <= now else None
    return Item(title=want.title, canonical_link=url, published=published, summary=text_to_html(want.summary))


def is_initial(want: Want, published: datetime | None) -> bool:
    """Whether the entry is `initial`. The page's date, or else its row's, settles what the listing left in doubt."""
    date = published or (want.published if want.listing else None)
    return not is_recent(date, want.news_since) if want.news_since and date else want.initial


def is_passed_over(want: Want, published: datetime | None) -> bool:
    """Whether the article gets no entry, since it was wanted only as news."""
    if want.unless_undated and not published:
        return False
    return want.only_if_news and is_initial(want, published)


def stands_in_after(row: Row, error: PublisherError) -> bool:
    """Whether to wait no longer for a page that has just failed. An outage is given time, since most are brief."""
    if error.cause is Cause.GONE:  # Its publisher has withdrawn it.
        return False
    return error.cause not in page_states.OUTAGES or row.attempts + 1 >= page_states.MAX_ATTEMPTS


def has_own_title(page: Item, want: Want, site_names: tuple[str | None, ...], headings: list[str]) -> bool:
    """Whether the page's title is its article's, and not the site's name or a placeholder."""
    title, headline = _words(page.title), _words(want.title)
    if not title or _PLACEHOLDER_TITLE.fullmatch(page.title or ""):
        return False
    if title == headline:
        return True
    host = urls.hostname(page.canonical_link or "")
    names = [part for name in site_names if name for part in (name, *_SEPARATOR.split(name))]
    if "".join(title) in {"".join(_words(name)) for name in (*names, host, *host.split("."))}:
        return False
    is_unrelated = len(title) <= _SHORT_NAME and not set(title) & set(headline)
    return not (is_unrelated and (is_empty(page, is_titled=False) or headline in map(_words, headings)))


def is_empty(page: Item, *, is_titled: bool) -> bool:
    """Whether the page has no article's text, as when a script was to fill it in."""
    text = wording.of_markup(page.content)
    letters = len(wording.unspaced(text))
    if letters < _NOTICE_LENGTH and (_NOTICE.search(text) or _PLACEHOLDER_TITLE.fullmatch(page.title or "")):
        return True
    return letters < (1 if is_titled else _MENU_LENGTH)


def fill_from_row(page: Item, row: Item, *, is_titled: bool) -> Item:
    """Take the row's headline, date and teaser where the page has none."""
    title = page.title if is_titled else row.title or page.title
    return replace(page, title=title, published=page.published or row.published, summary=page.summary or row.summary)


def _words(text: str | None) -> list[str]:
    return re.findall(r"\w+", (text or "").casefold())
