"""The source for the sections of one page. It is read as a feed is, but is requested as a page."""

import logging

from feedweir.entries.documents import parse_response
from feedweir.errors import Cause, ParseError, PublisherError, ScraperMisfit
from feedweir.fetching.policy import RequestPolicy
from feedweir.fetching.responses import conditional_headers
from feedweir.fetching.robots import fetch_page
from feedweir.frontier import notice_redirects
from feedweir.model.documents import Document
from feedweir.model.entries import Payload
from feedweir.model.feeds import Profile
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.poll.feed_source import FeedSource
from feedweir.poll.source import Attempt, Findings, ReparseResult, ReplayResult
from feedweir.ports import Context
from feedweir.sources.sections.parse import NOTHING_RELEASED
from feedweir.store import seen
from feedweir.store.feeds import StoredFeed

log = logging.getLogger(__name__)

# A worker's poll may have to ask for robots.txt first, and to keep a Crawl-delay.
_WORKER_POLICY = RequestPolicy(max_wait=10, in_batch=False)


class SectionsSource(FeedSource):
    def check(self, ctx: Context, profile: Profile, policy: RequestPolicy) -> Profile:
        try:
            document = parse_response(ctx, _request(ctx, profile, policy, {}))
        except PublisherError as problem:
            if problem.cause is not Cause.SELECTOR:
                raise
            raise ScraperMisfit(f"{profile.url}: {problem}") from None
        if not document.items:
            log.warning(NOTHING_RELEASED)
        return profile

    def fetch(self, ctx: Context, feed: StoredFeed, attempt: Attempt, *, conditional: bool) -> Response:
        headers = conditional_headers(feed.state.etag, feed.state.modified) if conditional else {}
        return _request(ctx, feed.profile, _WORKER_POLICY if attempt.ticket else attempt.policy, headers)

    def read(self, ctx: Context, feed: StoredFeed, attempt: Attempt) -> Findings:
        return super().read(_without_full_text(ctx), feed, attempt)

    def read_document(self, ctx: Context, feed: StoredFeed, payload: Payload) -> Document:
        """Parse the page. It may have no release yet, but one that has lost them all is being misread."""
        document = super().read_document(ctx, feed, payload)
        if not document.items and seen.read(ctx, feed.id).seen.present:
            raise ParseError(Cause.SELECTOR, NOTHING_RELEASED)
        return document

    def replay(self, ctx: Context, feed: StoredFeed, revision: int | None) -> ReplayResult:
        return super().replay(_without_full_text(ctx), feed, revision)

    def reparse(self, ctx: Context, feed: StoredFeed) -> ReparseResult:
        return super().reparse(_without_full_text(ctx), feed)


SOURCE = SectionsSource()


def _request(ctx: Context, profile: Profile, policy: RequestPolicy, headers: dict[str, str]) -> Response:
    response = fetch_page(ctx, profile.url, policy, credentials=profile.credentials, headers=headers)
    if notice_redirects.is_temporary(response) and notice_redirects.names_a_notice(profile.url, response.url):
        raise notice_redirects.Detour(response)  # Its headings would be taken for news.
    return response


def _without_full_text(ctx: Context) -> Context:
    """Turn full text off. A section's link leads to the whole page, which must not take the place of its text."""
    return replace(ctx, settings=replace(ctx.settings, full_text=False))
