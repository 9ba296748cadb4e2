"""Merges a page's article with what the feed gave, and tells when that would lose text. Pure."""

from unicodedata import east_asian_width

from feedweir.model.entries import Article
from feedweir.model.values import replace
from feedweir.parsing.html.text import html_to_text

_MIN_SHARE = 0.9  # The feed's text may end with a footer that the page lacks.


def merge_page(from_feed: Article, page: Article) -> Article:
    """Return the feed's article, with the page's content, pictures and players."""
    image_url = from_feed.image_url or page.image_url
    images = dict.fromkeys(filter(None, (image_url, *from_feed.images, *page.images)))
    embeds = dict.fromkeys((*from_feed.embeds, *page.embeds))
    return replace(from_feed, content=page.content, image_url=image_url, images=tuple(images), embeds=tuple(embeds))


def why_too_short(page: Article, from_feed: Article) -> str | None:
    """Say why the page's text is no substitute for the feed's, if it is too short to be one."""
    if count_letters(body_text(page)) >= _MIN_SHARE * count_letters(body_text(from_feed)):
        return None
    return "the page has less text than the feed gave, as it would behind a paywall"


def body_text(article: Article) -> str:
    return html_to_text(article.content) or html_to_text(article.summary) or ""


def count_letters(text: str) -> int:
    """Count letters and digits. A Chinese, Japanese or Korean one says more, and counts twice."""
    return sum(2 if east_asian_width(letter) == "W" else 1 for letter in text if letter.isalnum())
