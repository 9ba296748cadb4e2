"""Tries a website before it is added, reading it as a poll would. It stores nothing, and needs no trafilatura."""

import shlex

from feedweir.errors import Cause, ParseError, PublisherError, ScraperMisfit
from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.fetching.responses import response_error, with_advice
from feedweir.fetching.robots import fetch_page
from feedweir.model.feeds import Profile
from feedweir.model.scrapers import Listing, Scraper, Selectors, article_matcher
from feedweir.model.web import Response
from feedweir.parsing.articles.markup import decode_page
from feedweir.parsing.articles.selectors import select
from feedweir.parsing.charsets import page_content_type
from feedweir.parsing.sitemaps import is_sitemap
from feedweir.parsing.sniffing import find_root, is_challenge
from feedweir.ports import Context
from feedweir.sources.website import traps
from feedweir.sources.website.links import ListingPage
from feedweir.sources.website.listings import Link, QueuedPage, Round

_SPIDER_SECONDS = 10  # A spider that has pages left to read after this is given the benefit of the doubt.


class Trial:
    """A reading of a website to check its scraper. It raises PublisherError, HostBusy and ScraperMisfit."""

    def __init__(self, ctx: Context, profile: Profile, policy: RequestPolicy) -> None:
        self._ctx, self._profile, self._policy = ctx, profile, policy

    def check(self, scraper: Scraper) -> Response:
        """Return the answer from the website's address, if the scraper fits it."""
        response = self._require_page(self._fetch(self._profile.url))
        if scraper.mode == "list":
            problem = self._list_problem(response, scraper.list)
        elif scraper.mode == "spider":
            problem = self._spider_problem(response, scraper)
        else:
            problem = self._article_problem(response, scraper.article)
        if problem and is_challenge(response.body):
            raise with_advice(PublisherError(Cause.CHALLENGE, "got an HTML page with a bot challenge"))
        if problem:
            raise ScraperMisfit(problem)
        return response

    def find_articles(self, response: Response) -> tuple[Link, ...]:
        """Return what an automatic list would find in the answer from the website's address."""
        if error := response_error(response):
            raise error
        return self._listing(self._require_page(response)).list_links(Listing()).articles

    def _require_page(self, response: Response) -> Response:
        if problem := _other_format(response, self._profile.url, self._content_type(response)):
            raise ScraperMisfit(problem)
        return response

    def _list_problem(self, response: Response, listing: Listing) -> str | None:
        if self._listing(response).list_links(listing).articles:
            return None
        if listing.article_selector:
            return f"list.article_selector {listing.article_selector!r} matches nothing at {self._profile.url}"
        return (
            f"found no list of articles at {self._profile.url}, which may need JavaScript. Give the page that lists "
            "them, or a scraper file with list.article_selector. To follow this page itself, --scraper sections makes "
            "an entry of each section, and --type website with no scraper watches it as a whole"
        )

    def _spider_problem(self, response: Response, scraper: Scraper) -> str | None:
        clock, is_article = self._ctx.clock, article_matcher(scraper.spider)
        deadline = clock.time() + min(_SPIDER_SECONDS, self._ctx.settings.poll_timeout)
        round_ = Round(ahead=(QueuedPage(self._profile.url),))
        while round_.ahead:
            page = round_.next_page()
            if clock.time() > deadline:
                return None
            try:
                read = self._fetch(page.url) if page.depth else response
            except HostBusy:
                return None
            except PublisherError as problem:
                if problem.cause not in (Cause.NOT_FOUND, Cause.GONE, Cause.ROBOTS, Cause.MEDIA):
                    return None  # The page that failed may be the one with the articles.
                round_ = round_.advance(page, page.url, (), scraper, is_barren=False)
                continue
            links = self._listing(read).spider_links(is_article)
            if links.articles or (page.depth and is_article(read.url)):
                return None
            is_own = not page.depth or traps.is_same_site(read.url, page.url)
            onward = [url for url in links.onward if is_own and not traps.is_trap(url, clock.now())]
            round_ = round_.advance(page, read.url, onward, scraper, is_barren=True)
        return f"spider.article_patterns match no link in the {len(round_.visited)} pages read from {self._profile.url}"

    def _article_problem(self, response: Response, selectors: Selectors) -> str | None:
        unmatched = select(decode_page(response.body, self._content_type(response)), selectors).unmatched
        return f"{', '.join(unmatched)} matches nothing at {self._profile.url}" if unmatched else None

    def _fetch(self, url: str) -> Response:
        response = fetch_page(self._ctx, url, self._policy, credentials=self._profile.credentials)
        if error := response_error(response):
            raise error
        return response

    def _listing(self, response: Response) -> ListingPage:
        return ListingPage(response.body, response.url, self._content_type(response))

    def _content_type(self, response: Response) -> str | None:
        return page_content_type(response.headers.get("content-type"), self._ctx.settings.encoding)


def _other_format(response: Response, url: str, content_type: str | None) -> str | None:
    """Say what the address serves and how to follow that, unless it is a web page."""
    body, plain_add = response.body, f'"feedweir add {shlex.quote(url)}" follows it with no scraper'
    if body.lstrip()[:5] == b"%PDF-":
        return f"{url} is a PDF, not a web page. Give the page that links to it, with --scraper auto"
    try:
        kind = find_root(body).type
    except ParseError:
        kind = None
    if kind == "json" and b"jsonfeed.org" not in body[:1000]:
        return f"{url} is JSON, not a web page. Give a scraper file with a [json] section"
    if kind:
        return f"{url} is a feed, not a web page. {plain_add}"
    if is_sitemap(body, response.url):
        return f"{url} is a sitemap, not a web page. {plain_add}"
    try:
        decode_page(body, content_type)
    except ParseError as problem:
        if problem.cause is not Cause.TOO_LARGE:
            return f"{url} is {problem}. Give the address of a web page"
    return None
