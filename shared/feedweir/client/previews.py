"""Previewing what would be extracted from a page or a file. Nothing is kept, and the user's store is not opened."""

import os
import re
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from feedweir import urls, wiring
from feedweir.client.results import copy_fields
from feedweir.errors import Cause, InvalidInput, ParseError
from feedweir.feeds.logins import Login, store_login
from feedweir.fetching import responses, robots
from feedweir.fetching.policy import RequestPolicy
from feedweir.fetching.requests import fetch
from feedweir.model.documents import Item
from feedweir.model.entries import Article, Author
from feedweir.model.scrapers import UNMATCHED, Scraper, Selectors, article_matcher
from feedweir.model.values import replace
from feedweir.parsing.articles.extract import extract
from feedweir.parsing.articles.markup import MAX_BYTES
from feedweir.parsing.html.sanitiser import redact_author_emails, sanitise_item
from feedweir.parsing.html.text import html_to_text
from feedweir.parsing.links import parse_link_header
from feedweir.parsing.pages import fetchable_url
from feedweir.ports import Context
from feedweir.seams import SourceKind
from feedweir.settings import Settings
from feedweir.sources.json.client import ACCEPT
from feedweir.sources.website.links import ListingPage
from feedweir.sources.website.pinning import pin
from feedweir.sources.website.watching.page import read_content, why_unwatchable
from feedweir.url_tokens import mask_text
from feedweir.wiring.registry import REGISTRY

_ADDRESS = re.compile(r"(?i)[a-z][a-z0-9+.-]+://|[\w-]+(?:\.[\w-]+)+(?::\d+)?/|www\.")
_POLICY = RequestPolicy(max_wait=600, in_batch=False)
_PLACEHOLDER_URL = "https://example.invalid/"  # It is the base of a saved page that does not name its own address.


@dataclass(frozen=True, slots=True, kw_only=True)
class PreviewItem:
    """A row of a listing, or an item of a source that has many in one document."""

    title: str | None
    link: str | None
    published: datetime | None
    summary: str | None
    native_id: str | None = None
    updated: datetime | None = None
    authors: tuple[Author, ...] = ()
    categories: tuple[str, ...] = ()
    content: str | None = None
    text: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Preview:
    """What was extracted from one page: its article, or the things that it lists."""

    file: str  # This is the file or the address, as the user gave it.
    title: str | None
    text: str | None = None
    content: str | None = None
    summary: str | None = None
    authors: tuple[Author, ...] = ()
    published: datetime | None = None
    updated: datetime | None = None
    image_url: str | None = None
    images: tuple[str, ...] = ()
    embeds: tuple[str, ...] = ()
    canonical_link: str | None = None
    language: str | None = None
    site_title: str | None = None
    unmatched: tuple[str, ...] = ()
    invalid: str | None = None
    links: tuple[str, ...] = ()  # These are the addresses of the items.
    next_pages: tuple[str, ...] = ()
    items: tuple[PreviewItem, ...] = ()
    warnings: tuple[str, ...] = ()
    scraper: str | None = None  # This TOML file finds the same links as the automatic list did.


@dataclass(frozen=True, slots=True)
class _Page:
    name: str
    body: bytes
    url: str | None
    headers: Mapping[str, str]


class Previews(ExitStack):
    """Makes previews. Use it in a `with` block, which removes its temporary store."""

    def of(self, source: str, scraper: Scraper | None, base: str | None = None, login: Login | None = None) -> Preview:
        """Show what the scraper makes of a file or an address. `base` is the address that the page is read as.

        With no scraper, the page is read as an article that a listing or a feed has linked to.
        """
        base = base and urls.feed_address(base)
        is_address = _ADDRESS.match(source) and ("://" in source or not Path(source[:255]).exists())
        page = (
            self._fetch(source, scraper or Scraper(), login) if is_address else _Page(source, _read(source), None, {})
        )
        page = replace(page, url=base or page.url)
        settings = replace(Settings.from_environment(os.environ), type="auto", scraper=scraper)
        if scraper is None:
            return _preview_article(page, Scraper(), settings)[0]
        if scraper.source != "website":
            return _preview_document(page, settings)
        if scraper.mode == "direct":
            return _preview_watched(page, scraper, settings)
        return _preview_listing(page, scraper, settings)

    @cached_property
    def _ctx(self) -> Context:
        """A context on a temporary store, because host budgets and robots.txt need a table."""
        backend = wiring.connect(self.enter_context(tempfile.TemporaryDirectory()), None, {})
        self.callback(backend.close)
        return backend.context()

    def _fetch(self, typed: str, scraper: Scraper, login: Login | None) -> _Page:
        name, basic = urls.split_login(typed)
        ctx, url = self._ctx, urls.feed_address(name)
        credentials = store_login(ctx.secrets, login or Login(basic=basic), url)
        if scraper.mode == "json":  # An API is polled as a feed is, without asking robots.txt.
            response = fetch(ctx, url, _POLICY, credentials=credentials, headers=ACCEPT)
        else:
            response = robots.fetch_page(ctx, url, _POLICY, credentials=credentials)
        if problem := responses.response_error(response) or response.cut:
            raise problem
        return _Page(name, response.body, response.url, response.headers)


def _preview_article(page: _Page, scraper: Scraper, settings: Settings) -> tuple[Preview, str | None]:
    """Return the preview, and the address that the page's links start from."""
    content_type = page.headers.get("content-type")
    found = extract(
        page.body, url=page.url, content_type=content_type, selectors=scraper.article, now=datetime.now(UTC)
    )
    article = _clean(found.item, settings)
    preview = Preview(
        file=page.name,
        title=article.title,
        text=html_to_text(article.content),
        content=article.content,
        summary=article.summary,
        authors=article.authors,
        published=article.published,
        updated=article.updated,
        image_url=article.image_url,
        images=article.images,
        embeds=article.embeds,
        canonical_link=article.canonical_link,
        language=article.language,
        site_title=found.site_title,
        unmatched=found.unmatched,
        invalid=found.invalid,
    )
    return preview, found.item.base


def _preview_watched(page: _Page, scraper: Scraper, settings: Settings) -> Preview:
    """Preview a watched page. It needs no title and no date, but it needs some text."""
    content = read_content(page.body, page.headers.get("content-type"), scraper.article)
    return replace(_preview_article(page, scraper, settings)[0], invalid=why_unwatchable(page.body, content))


def _preview_listing(page: _Page, scraper: Scraper, settings: Settings) -> Preview:
    """Read the page both as a listing and as an article, since a user tries the scraper on either kind."""
    try:
        preview, base = _preview_article(page, scraper, settings)
    except ParseError as problem:
        if problem.cause is not Cause.TOO_LARGE:  # A long archive is too large only as an article.
            raise
        preview, base = Preview(file=page.name, title=None, invalid=str(problem)), None
    url = page.url or base or _PLACEHOLDER_URL
    listing = ListingPage(page.body, url, page.headers.get("content-type"))
    is_list, selector = scraper.mode == "list", scraper.list.article_selector
    listed = listing.list_links(scraper.list) if is_list else listing.spider_links(article_matcher(scraper.spider))
    preview = replace(preview, next_pages=listed.onward)
    if listed.articles:
        return replace(
            preview,
            unmatched=(),  # The page is a listing, on which the article's selectors need not match.
            links=tuple(link.url for link in listed.articles),
            scraper=pin(listing) if is_list and not selector else None,
            items=tuple(
                PreviewItem(title=link.title, link=link.url, published=link.published, summary=link.summary)
                for link in listed.articles
            ),
        )
    if is_list and (preview.unmatched or scraper.article == Selectors()):
        name = f"list.article_selector ({selector or 'automatic'})"
        return replace(preview, unmatched=(name, *preview.unmatched))
    return preview


def _preview_document(page: _Page, settings: Settings) -> Preview:
    """Read the page with the parser that its kind of source has registered, as a poll would."""
    parse, url = REGISTRY.of(SourceKind)[settings.source].parse.load(), page.url or _PLACEHOLDER_URL
    if len(page.body) > MAX_BYTES:
        raise ParseError(Cause.TOO_LARGE, f"it is over {MAX_BYTES >> 20} MiB")
    document = parse(page.body, settings, url=url, content_type=page.headers.get("content-type"), cut=False)
    articles = [_clean(item, settings) for item in document.items]
    items = tuple(
        copy_fields(PreviewItem, each, link=each.canonical_link, text=html_to_text(each.content)) for each in articles
    )
    in_header = parse_link_header(page.headers.get("link", ""))
    onward = (fetchable_url(url, link.get("href")) for link in in_header if "next" in link.get("rel", "").split())
    next_page = document.links.next or next(onward, None)
    return Preview(
        file=page.name,
        title=document.channel.title,
        links=tuple(item.link for item in items if item.link),
        next_pages=(mask_text(next_page),) if next_page else (),  # It may have inherited the address's key.
        items=items,
        unmatched=tuple(each.removesuffix(UNMATCHED) for each in document.warnings if each.endswith(UNMATCHED)),
        warnings=tuple(each for each in document.warnings if not each.endswith(UNMATCHED)),
    )


def _clean(item: Item, settings: Settings) -> Article:
    return sanitise_item(redact_author_emails(item) if settings.redact_emails else item)


def _read(name: str) -> bytes:
    try:
        with Path(name).open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as problem:
        raise InvalidInput(f"cannot read it ({problem.strerror}); an address begins with https://") from None
