"""Gives an entry the article from its page, unless that would make the entry worse."""

from feedweir.entries.documents import reread
from feedweir.frontier.filler_seam import FetchedPage, Filler
from feedweir.full_text import paywalls, sections
from feedweir.full_text.hooks import give_up_full_text
from feedweir.full_text.merge import body_text, merge_page, why_too_short
from feedweir.model.documents import Item
from feedweir.model.entries import Article
from feedweir.model.values import replace
from feedweir.model.words import split_words
from feedweir.parsing.html import sanitiser
from feedweir.parsing.html.text import html_to_text
from feedweir.ports import Context
from feedweir.store import entries
from feedweir.store.entries import FullTextState, StoredEntry
from feedweir.store.seen import page_key


class _NoArticle(Exception):
    """The page does not have the entry's article. The message says why."""


def _fill(ctx: Context, uid: str, page: FetchedPage) -> None:
    def filled(entry: StoredEntry) -> StoredEntry | None:
        if entry.full_text == "done":
            return _renew(ctx, entry, page)
        try:
            return _with_article(entry, entry.article, _find_article(page, entry.article), page)
        except _NoArticle as problem:
            return replace(entry, page=FullTextState("failed", str(problem), page.fetch_id))

    entries.change(ctx, uid, filled)


FILLER = Filler(fill=_fill, fail=give_up_full_text)


def _renew(ctx: Context, entry: StoredEntry, page: FetchedPage) -> StoredEntry | None:
    """Replace an entry's article. Returns None, to keep the old one, if the page now has less to give."""
    current = entry.article
    if page_key(current.canonical_link or "", ctx.settings) != page_key(page.url, ctx.settings):
        return None  # An edit has changed the link since this page was requested.
    from_feed = _feed_version(ctx, entry)
    try:
        article = _find_article(page, from_feed)
    except _NoArticle as problem:
        # What was taken for the article may be this same wall, or the whole page for a fragment.
        is_this_page = split_words(body_text(current)) == split_words(body_text(sanitiser.sanitise_item(page.item)))
        if body_text(from_feed) and (is_this_page or why_too_short(current, from_feed)):
            return replace(entry, article=from_feed, page=FullTextState("failed", str(problem), page.fetch_id))
        return None
    if paywalls.is_worse(article, current, from_feed) and not sections.fragment_of(current.canonical_link):
        return None
    return _with_article(entry, from_feed, article, page)


def _with_article(entry: StoredEntry, from_feed: Article, article: Article, page: FetchedPage) -> StoredEntry:
    done = FullTextState("done", fetch_id=page.fetch_id, image_url=article.image_url)
    return replace(entry, article=merge_page(from_feed, article), page=done)


def _feed_version(ctx: Context, entry: StoredEntry) -> Article:
    """Return the article as the feed gave it. Its content is read from the feed's payload, if that is still stored."""
    current, ref = entry.article, entry.raw_refs[-1]
    found = reread(ctx, ref.fetch_id)
    items = found[1].items if found else ()
    for item in items:
        is_at_ref = ref.offset is not None and item.offset == ref.offset
        if is_at_ref or (item.native_id, item.canonical_link) == (current.native_id, current.canonical_link):
            own = sanitiser.sanitise_item(item)
            return replace(current, content=own.content, image_url=own.image_url, images=own.images, embeds=own.embeds)
    return replace(current, content=None)


def _find_article(page: FetchedPage, from_feed: Article) -> Article:
    """Return the part of the page that is the entry's article. Raises _NoArticle."""
    section = _find_section(page, from_feed)
    article = sanitiser.sanitise_item(Item(content=section, base=page.item.base) if section else page.item)
    if not html_to_text(article.content):
        raise _NoArticle("no article was found on the page")
    if not section and (wall := paywalls.detect_wall(page.tree, article, from_feed)):
        raise _NoArticle(f"the page is {wall}, not the article")
    if reason := why_too_short(article, from_feed):
        raise _NoArticle(reason)
    return article


def _find_section(page: FetchedPage, from_feed: Article) -> str | None:
    """Return the HTML of the part that the entry links to, or None if it links to the whole page. Raises _NoArticle."""
    fragment = sections.fragment_of(from_feed.canonical_link)
    if not fragment:
        return None
    target = sections.find_target(page.tree, fragment)
    if target is None:
        if from_feed.title and split_words(from_feed.title) == split_words(page.item.title or ""):
            return None  # The page is the item, and the fragment only tells the site where its reader came from.
    elif sections.is_whole_page(target):
        return None
    elif section := sections.section_at(target):
        return section
    raise _NoArticle(f"the page has no section #{fragment[:100]}")
