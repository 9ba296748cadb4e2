"""Reads the rows of one listing page, and guesses which of them are news. It does no I/O."""

from collections.abc import Sequence
from itertools import accumulate

from feedweir.errors import ParseError
from feedweir.frontier.model import PageOrigin
from feedweir.model.entries import Payload
from feedweir.model.scrapers import Scraper, article_matcher
from feedweir.model.values import replace
from feedweir.parsing.charsets import page_content_type
from feedweir.ports import Context
from feedweir.sources.scan import MAX_PROBABLY_NEW, Address, Guess, Sync
from feedweir.sources.website import redesigns, tracking
from feedweir.sources.website.links import ListingPage
from feedweir.sources.website.listings import CachedPage, Link, Links, Listings, QueuedPage

_HEADLINE_WORDS, _HEADLINE_LENGTH = 3, 20


def address_of(link: Link, guess: Guess, parent: str, fetch_id: str | None, *, is_spider: bool) -> Address:
    """Return a link as an address. A spider's link counts as a row only if its text reads as a headline."""
    title = link.title or ""
    is_row = not is_spider or len(title.split()) >= _HEADLINE_WORDS or len(title) >= _HEADLINE_LENGTH
    return Address(
        link.url,
        PageOrigin.SPIDER if is_spider else PageOrigin.LIST,
        parent,
        title=link.title,
        published=link.published,
        summary=link.summary,
        guess=guess,
        listing=fetch_id if is_row else None,
    )


def is_automatic(scraper: Scraper) -> bool:
    return scraper.mode == "list" and not scraper.list.article_selector


def tracked_links(
    ctx: Context, payload: Payload, found: Links, before: Listings, last: CachedPage | None, sync: Sync
) -> tuple[Links, tuple[str, ...]]:
    """Return an automatic list's links, and the marks of the page's other links.

    `found` is the detector's choice. It gives way to the block that the list has followed, if that is still there.
    """
    content_type = page_content_type(payload.fetch.content_type, ctx.settings.encoding)
    try:
        anchors = tracking.PageAnchors(payload.body, payload.fetch.url, content_type)
    except ParseError:
        return found, ()
    shown = last.links.articles if last else ()
    marks = [tracking.mark(link) for link in found.articles]
    kept = {link.url for link in shown} & {link.url for link in found.articles}
    if shown and 2 * len(kept) < len(shown):
        if block := anchors.block_of(shown, sync.is_known):
            is_same_block = 2 * len({link.url for link in block} & {link.url for link in found.articles}) > len(block)
            found = found if is_same_block else Links(block)
        elif 2 * len(set(marks).intersection(before.outside)) > len(marks):  # These stood beside the list before.
            found = Links()
    return found, anchors.outside(found.articles)


def judge(
    links: Sequence[Link],
    page: QueuedPage,
    before: Listings,
    scraper: Scraper,
    sync: Sync,
    *,
    met_known: bool,
    limit: int | None,
) -> tuple[list[bool], redesigns.Reading]:
    """Return whether each of a page's articles is known, and what its place says of the others."""
    known = [sync.is_known(link.url) for link in links]
    moved = redesigns.find_moved(links, known, before.seen)
    known = [is_known or place in moved for place, is_known in enumerate(known)]
    if is_automatic(scraper) and not page.initial:
        reading = redesigns.judge(links, known, before.seen, sync.followed, limit)
    else:
        guesses = _guess_ages(known, page, before, is_spider=scraper.mode == "spider", met_known=met_known)
        reading = redesigns.Reading(guesses, is_last=False)
    guesses = [Guess.PAST if place in moved else guess for place, guess in enumerate(reading.guesses)]
    return known, replace(reading, guesses=guesses)


def links_in(ctx: Context, payload: Payload, scraper: Scraper) -> Links:
    content_type = page_content_type(payload.fetch.content_type, ctx.settings.encoding)
    page = ListingPage(payload.body, payload.fetch.url, content_type)
    if scraper.mode == "spider":
        return page.spider_links(article_matcher(scraper.spider))
    return page.list_links(scraper.list)


def _guess_ages(
    known: Sequence[bool], page: QueuedPage, before: Listings, *, is_spider: bool, met_known: bool
) -> list[Guess]:
    """Guess each article's age from its place on a listing page, which gives no dates.

    `known` says of each whether an earlier poll dealt with it. `met_known` says that an earlier page had known ones.
    """
    # News stands above the last known article. One near the top may only be pinned there.
    above = max((place for place, is_known in enumerate(known, 1) if is_known), default=0)
    below = len(known) - above
    if page.initial and before.edited:
        # A scraper is often edited because it has found nothing for days, and then the top of the site is all news.
        is_top = not page.depth or not (is_spider or met_known)
        if is_top and before.edited == "scraper" and not above:
            return _guess_on_new_page(known)
        return [Guess.PROBABLY_NEW] * above + [Guess.BACKLOG] * below
    if page.initial:
        return [Guess.BACKLOG] * len(known)
    if page.depth and not is_spider and above:  # Further down may lie what the list's first sync never reached.
        return [Guess.NEW] * above + [Guess.PROBABLY_NEW] * below
    if page.depth and is_spider and page.url not in before.copies:
        return _guess_on_new_page(known)
    return [Guess.NEW] * len(known)


def _guess_on_new_page(known: Sequence[bool]) -> list[Guess]:
    """Guess the ages on a page that is met for the first time, which may be today's special or years old."""
    unknown_so_far = accumulate(not each for each in known)
    return [Guess.PROBABLY_NEW if count <= MAX_PROBABLY_NEW else Guess.PROBABLY_OLD for count in unknown_so_far]
