"""The search for a site's feeds: the address itself, then the page's links, platform rules and common paths."""

import math
import re
import shlex
from contextlib import suppress
from urllib.parse import urlsplit

from feedweir import urls
from feedweir.discovery import platforms
from feedweir.discovery.candidates import CandidateSet, DeadlineFetcher, OutOfTime
from feedweir.discovery.results import ResultWithDocuments
from feedweir.entries.documents import parse_response
from feedweir.errors import Cause, FetchError, PublisherError
from feedweir.fetching.policy import RequestPolicy
from feedweir.fetching.responses import status_error
from feedweir.model.feeds import Credentials
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.parsing import pages
from feedweir.parsing.feed_leads import DiscoveredFrom, Lead
from feedweir.parsing.pages import PageInfo
from feedweir.parsing.sitemaps import is_sitemap
from feedweir.parsing.sniffing import GotHtmlPage
from feedweir.ports import Context

MAX_CANDIDATES, MAX_SITEMAPS = 50, 5
_OFF_LIMITS = (Cause.ADDRESS, Cause.BLOCKED)
_COMMON_PATHS = ("feed", "rss", "atom", "index.xml", "feed.xml", "rss.xml", "atom.xml", "feed.json")
_SECTION = re.compile(r"/(?:blog|news|weblog|journal|podcast|~[\w.-]+)(?=/|$)|/[^/.]*[^\d/.](?=/$)")


def discover(
    ctx: Context,
    url: str,
    policy: RequestPolicy,
    *,
    credentials: Credentials | None = None,
    until: float = math.inf,
    feed_only: bool = False,
) -> ResultWithDocuments:
    """Find the feeds of an address, and store nothing. A publisher's failure is in the result's `error` and `cause`.

    The result is not `finished` if the context's clock reaches `until` or a host is too busy. With no `until`, a busy
    host raises HostBusy. An address with no scheme is tried with https and then, unless it has credentials, with http.
    """
    search = _Search(DeadlineFetcher(ctx, policy, credentials, until), urls.feed_address(url))
    try:
        response = search.open(http_fallback="://" not in url and not credentials)
        if not (feed_only or search.candidates.has_good_feed):
            search.explore(response)
    except OutOfTime:
        return search.result(finished=False)
    return search.result(finished=True)


class _Search:
    """One search, with what it has learnt so far, so that it has a result whenever its time runs out."""

    def __init__(self, fetcher: DeadlineFetcher, url: str) -> None:
        self._fetcher, self._url = fetcher, url
        self.candidates = CandidateSet(fetcher, url)
        self._problem: PublisherError | None = None
        self._page_info = PageInfo()
        self._sitemaps: tuple[str, ...] = ()

    def open(self, *, http_fallback: bool) -> Response | None:
        """Try the address as a feed. Return the response if it is a web page instead."""
        response = None
        try:
            response = self._fetcher.fetch_feed(self._url)
            document = parse_response(self._fetcher.ctx, response)
            self.candidates.accept(Lead(self._url, DiscoveredFrom.ADDRESS), document, response)
        except PublisherError as problem:
            if http_fallback and problem.cause in (Cause.CONNECTION, Cause.TLS) and not response:
                return self._open_over_http(problem)
            self._problem = problem
            if response and not status_error(response) and is_sitemap(response.body, response.url):
                self._sitemaps = (self._url,)
                message = f'got a sitemap, not a feed; "feedweir add {shlex.quote(self._url)}" watches it'
                self._problem = PublisherError(Cause.NOT_A_FEED, message)
            elif response and problem.cause is Cause.NOT_A_FEED and _is_page(response, problem):
                return response
        return None

    def explore(self, response: Response | None) -> None:
        """Look for feeds around an address that is not one, trying the most reliable leads first."""
        candidates, cause = self.candidates, self._problem and self._problem.cause
        if cause in _OFF_LIMITS or self._sitemaps:
            return
        private = self._fetcher.credentials or cause is Cause.UNAUTHORISED
        rsshub = None if private else self._fetcher.ctx.settings.rsshub_url
        page = candidates.page = (response and pages.fetchable_url(self._url, response.url)) or self._url
        # A platform may send visitors to its login page, and a short link may lead to a platform.
        platform = platforms.match_platform(self._url, platforms.RULES, rsshub)
        platform = platform if platform.shared else platforms.match_platform(page, platforms.RULES, rsshub)
        self._page_info = self._scan(response) if response and self._may_read(page) else PageInfo()
        certain = [lead for lead in platform.leads if lead.source is DiscoveredFrom.PLATFORM]
        candidates.try_all([*certain, *self._page_info.declared])
        candidates.try_in_order(platform.leads)
        if cause is Cause.NOT_FOUND and page == f"{urls.origin(page)}/" and not platform.shared:
            candidates.try_in_order(_guesses_in(urls.origin(page)))  # A host may serve feeds and no home page.
        if not response or platform.shared:  # Feeds near a missing page are not what the user asked for.
            return
        self._follow(self._page_info.refresh)
        if self._page_info.any_refresh:  # A static host redirects a feed with a meta refresh.
            candidates.try_in_order([Lead(self._page_info.any_refresh, DiscoveredFrom.ANCHOR)])
        candidates.try_best(self._page_info.anchors)
        if section := _SECTION.match(urlsplit(page).path):  # A blog may live in a folder of a larger site.
            candidates.try_in_order(_guesses_in(urls.origin(page) + section[0]))
        self._follow(f"{urls.origin(page)}/")
        candidates.try_in_order(_guesses_in(urls.origin(page)))

    def result(self, *, finished: bool) -> ResultWithDocuments:
        # Valid candidates come first, and ties stay in the publisher's order.
        ranked = sorted(self.candidates.by_url.values(), key=lambda it: (not it.valid, -it.score))[:MAX_CANDIDATES]
        best = next((each for each in ranked if each.valid and each.score > 0), None)
        site_url, title = f"{urls.origin(self.candidates.page)}/", self._page_info.title
        if best and best.discovered_from is DiscoveredFrom.ADDRESS:
            site_url = pages.fetchable_url(site_url, self.candidates.documents[best.url].channel.site_url) or site_url
        problem = self._problem if finished and not best else None
        return ResultWithDocuments(
            url=self._url,
            finished=finished,
            canonical=best.url if best else None,
            candidates=tuple(each if each.valid else replace(each, score=0, reasons=()) for each in ranked),
            site_url=site_url,
            title=title or (best.title if best else None),
            favicon=self._page_info.favicon or f"{urls.origin(site_url)}/favicon.ico",
            sitemaps=self._sitemaps,
            error=f"{self._url}: {str(problem)[:1000]}" if problem else None,
            cause=problem.cause if problem else None,
            checked_at=self._fetcher.ctx.clock.now(),
            documents=self.candidates.documents,
            redirects=self.candidates.redirects,
        )

    def _open_over_http(self, problem: PublisherError) -> Response | None:
        secure, self._url = self._url, urls.feed_address(self._url.replace("https", "http", 1))
        self.candidates.page = self._url
        response = self.open(http_fallback=False)
        if self._problem and self._problem.cause is Cause.CONNECTION:  # The https error says more.
            self._url = self.candidates.page = secure
            self._problem = problem
        return response

    def _may_read(self, page: str) -> bool:
        """Whether robots.txt allows the page. This also notes its sitemaps, and the error in case no feed is found."""
        try:
            rules = self._fetcher.robots_rules(page)
        except FetchError as problem:
            self._problem = PublisherError(problem.cause, f"got an HTML page, not a feed; {problem}")
            return False
        named = (pages.fetchable_url(page, sitemap) for sitemap in rules.sitemaps[:MAX_SITEMAPS])
        self._sitemaps = tuple(filter(None, named))
        if rules.allows(page):
            message = f"got an HTML page, and found no feed for it. {self._alternatives()}"
            self._problem = PublisherError(Cause.NOT_A_FEED, message)
            return True
        self._problem = PublisherError(Cause.ROBOTS, "got an HTML page that robots.txt disallows, and found no feed")
        return False

    def _alternatives(self) -> str:
        scraping = f'"feedweir add --scraper FILE {shlex.quote(self._url)}" scrapes the page'
        if not self._sitemaps:
            return scraping
        return f'"feedweir add --type sitemap {shlex.quote(self._sitemaps[0])}" watches its sitemap, and {scraping}'

    def _scan(self, response: Response) -> PageInfo:
        info = pages.scan_page(response.body, response.url, response.headers.get("content-type"))
        in_header = pages.leads_in_header(response.headers.get("link", ""), response.url)
        return replace(info, declared=(*info.declared, *in_header))

    def _follow(self, url: str | None) -> None:
        """Try the feeds that another page of the site names."""
        if not url or url == self.candidates.page or not self.candidates.wants_more:
            return
        with suppress(FetchError):
            response = self._fetcher.fetch_page(url)
            if not status_error(response):
                info = self._scan(response)
                self.candidates.try_all(info.declared)
                self.candidates.try_best(info.anchors)


def _is_page(response: Response, problem: PublisherError) -> bool:
    headers = response.headers
    return isinstance(problem, GotHtmlPage) or "html" in headers.get("content-type", "") or "link" in headers


def _guesses_in(folder: str) -> list[Lead]:
    return [Lead(f"{folder}/{path}", DiscoveredFrom.GUESS) for path in _COMMON_PATHS]
