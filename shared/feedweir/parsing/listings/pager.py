"""Finding the link to a listing's next page, which has the older articles."""

import re
from collections.abc import Sequence

from feedweir import urls
from feedweir.parsing.listings.outline import Node, Outline
from feedweir.parsing.listings.rows import Row

# This captures the number in an address such as "/page/2", "?paged=2" or "/index_2.html".
_NUMBER = re.compile(
    r"(?i)(?:[/?&_-](?:page[ds]?|pg|seite|pagina|page_?n\w{1,5})[/=_-]?|/(?:index|list)[_-]?)(\d{1,5})(?!\w)"
)
# These three match the labels of links to older pages, to newer ones, and to a "next" that may be either.
_OLDER = re.compile(r"(?i)\W*(?:older|earlier|ältere|(?:articles )?plus anciens|(?:entradas )?antiguas|更早|较早|過去)")
_NEWER = re.compile(r"(?i)\W*(?:newer|neuere|last\b|next (?:month|year|slide|post\b|article\b))")
_NEXT = re.compile(
    r"(?i)\W*(?:(?:go to )?next|(?:load|show) more|weiter\b|nächste|(?:page )?suivant|siguiente|próxim"
    r"|successiv|volgende|следующ|далее|下一?[页頁]|次|다음)"
)
_NEXT_CLASS = re.compile(r"(?i)(?<![a-z])(?:next|older)")
_MAX_LABEL = 40


def find_next(page: Outline, rows: Sequence[Row]) -> Node | None:
    """Return the element that links to the next page."""
    here, number = urls.normalise(page.url), _page_number(page.url)
    articles = {row.url for row in rows}
    best, most = None, 0
    for link in (*page.anchors, *page.tags["link"]):
        signs = _count_signs(page, link, number)
        url = page.address(link) if signs > most else None
        if not url or url in articles:
            continue
        there, its_number = urls.normalise(url), _page_number(url)
        goes_back = number is not None and (
            f"{here.rest}/".startswith(f"{there.rest}/")
            or there.rest == here.rest.partition("?")[0]
            or (its_number is not None and its_number <= number)
        )
        if there.host == here.host and there != here and not goes_back:
            best, most = link, signs
    return best


def _count_signs(page: Outline, link: Node, number: int | None) -> int:
    """Weigh the signs that a link leads on from the page with that number.

    Themes disagree on whether "next" is older or newer, so the word "older" counts most.
    """
    text, href = page.text_of(link, _MAX_LABEL + 1), link.get("href")
    labels = [each for each in (text, link.get("aria-label"), link.get("title")) if 0 < len(each) <= _MAX_LABEL]
    if len(text) > _MAX_LABEL or any(map(_NEWER.match, labels)):
        return 0
    following = (number or 1) + 1
    is_numbered = any(each in href for each in "0123456789?")
    is_called_next = any(map(_NEXT.match, labels)) or any(
        _NEXT_CLASS.search(each.get("class")) for each in link.lineage(1)
    )
    signs = (
        (5, any(map(_OLDER.match, labels)) and (is_numbered or len(text.split()) <= 3)),
        (3, "next" in link.get("rel").lower().split()),
        (2, is_numbered and link.tag == "a" and (is_called_next or text in ("›", "»", ">", "→"))),
        (1, link.tag == "a" and _page_number(f"/{href}") == following),
        (1, text == str(following) and bool(re.search(rf"[=/]{following}/?$", href))),
    )
    return sum(weight for weight, sign in signs if sign)


def _page_number(url: str) -> int | None:
    match = _NUMBER.search(url)
    return int(match[1]) if match else None
