"""The source for a JSON API. A poll reads the first page, and goes on until it meets items that it knows."""

from collections.abc import Sequence
from contextlib import suppress

from feedweir.errors import Cause, NotFound, ParseError, PublisherError
from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.fetching.responses import body_hash, conditional_headers, response_error, with_advice
from feedweir.model.feeds import Profile
from feedweir.model.scrapers import Scraper
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.poll.source import DIRTY_GRACE, Addresses, Attempt, Findings, ReparseResult, ReplayResult, Source
from feedweir.poll.superseded import Superseded
from feedweir.ports import Context
from feedweir.sources.json import shape
from feedweir.sources.json.client import ApiClient, ensure_whole, request
from feedweir.sources.json.intake import Intake, Leg, StoredPage
from feedweir.sources.json.pages import Page, label, read_page
from feedweir.sources.json.reparse import reparse
from feedweir.sources.json.walk import Walk, known_items
from feedweir.store import payloads
from feedweir.store.feeds import StoredFeed

_REFUSALS = (Cause.NOT_FOUND, Cause.GONE, Cause.HTTP, Cause.ADDRESS, Cause.BLOCKED)
_MAX_REFUSALS, _MAX_FAILURES = 5, 1000
# A cursor may expire, so after this many the walk goes back to the first page for a new one.
_RESTART_AFTER_REFUSALS, _RESTART_AFTER_FAILURES = 2, 5


class JsonSource(Source):
    def check(self, ctx: Context, profile: Profile, policy: RequestPolicy) -> Profile:
        def page_at(url: str) -> Page:
            response = request(ctx, profile, url, policy)
            ensure_whole(response)
            return read_page(response.body, ctx.settings, response.url, response.headers)

        pages = [page_at(profile.url)]
        shape.check_fields(pages[0], (ctx.settings.scraper or Scraper()).json)
        if pages[0].next and len(pages[0].document.items) < 3:  # So few items do not show their order.
            with suppress(PublisherError):
                pages.append(page_at(pages[0].next))
        shape.check_order(pages)
        return profile

    def read(self, ctx: Context, feed: StoredFeed, attempt: Attempt) -> Findings:
        client = ApiClient(ctx, feed, attempt)
        findings = _Poll(ctx, feed, client).run()
        return replace(findings, settled=frozenset(client.stored))

    def replay(self, ctx: Context, feed: StoredFeed, revision: int | None) -> ReplayResult:
        leftovers = [] if revision is None else list(payloads.ids(ctx.blobs, feed.id, revision))
        pages, settled = [], set()
        for fetch_id in sorted({*feed.state.dirty, *leftovers}, key=payloads.key_of):
            try:
                payload = payloads.get(ctx.blobs, fetch_id)
                if 200 <= payload.fetch.http_status < 300:
                    pages.append(StoredPage.of(ctx, payload))
            except ParseError:
                pass  # A payload that cannot be parsed has no items to lose.
            except NotFound:
                if ctx.clock.now() - payloads.time_of(fetch_id) < DIRTY_GRACE:
                    continue
            settled.add(fetch_id)
        added = []
        while pages:
            intake = Intake(ctx, feed)
            with suppress(ParseError, Superseded):  # The poll that follows meets the same trouble, and deals with it.
                _replay_leg(intake, pages)
            added += intake.added
        return ReplayResult(tuple(added), frozenset(settled))

    def reparse(self, ctx: Context, feed: StoredFeed) -> ReparseResult:
        return reparse(ctx, feed)


SOURCE = JsonSource()


def _replay_leg(intake: Intake, pages: list[StoredPage]) -> None:
    """Take from `pages` those that follow on from the first, and ingest them as the poll that stored them would."""
    first = pages.pop(0)
    resumed = next((walk for walk in intake.walks if walk.url == first.payload.fetch.url), None)
    leg = Leg.of(resumed or intake.from_the_top())
    others = [walk for walk in intake.walks if walk is not leg.start]
    leg.add(first, intake.rules)
    while pages and leg.rest and leg.rest.url == pages[0].payload.fetch.url:
        leg.add(pages.pop(0), intake.rules)
    if not resumed:
        shape.check_fields(first.page, intake.paths)
        shape.check_order([each.page for each in leg.pages])
    intake.settle([intake.after_edit(leg)], others, replay=True)


class _Poll:
    """One poll's requests, down from the first page and then along the walks that are unfinished."""

    def __init__(self, ctx: Context, feed: StoredFeed, client: ApiClient) -> None:
        self._ctx, self._feed, self._client = ctx, feed, client
        self._intake = Intake(ctx, feed)
        self._problems: list[str] = []

    def run(self) -> Findings:
        state, intake = self._feed.state, self._intake
        # An unfinished walk reads the first page again, so that the seen-set keeps its items.
        may_skip = not (intake.is_edited or intake.walks or state.cause)
        response = None
        try:
            headers = conditional_headers(state.etag, state.modified) if may_skip else {}
            response = self._client.get(self._feed.profile.url, headers)
            is_same = may_skip and (response.status == 304 or body_hash(response.body) == state.hash)
            if is_same and not response_error(response):
                return Findings(response=response)
            legs = self._walk_from(self._store(response))
        except ParseError as problem:
            return Findings(response=response, error=with_advice(problem))
        except PublisherError as problem:
            return Findings(response=response, error=problem)
        intake.settle(legs)
        return self._findings(response, legs)

    def _walk_from(self, first: StoredPage) -> list[Leg]:
        """Go down from the first page, and then on with the walks that earlier polls left."""
        intake = self._intake
        top = Leg.of(intake.from_the_top())
        older = [Leg.of(walk) for walk in intake.walks if walk is not top.start]
        self._check_shape(first.page, top.start)
        top.add(first, intake.rules)
        self._follow(top, intake.paths.max_pages)
        shape.check_order([each.page for each in top.pages])
        for leg in older:  # They always get a page, or a busy first page would starve them.
            self._follow(leg, max(intake.paths.max_pages, len(top.pages) + 1))
        return [intake.after_edit(top), *older]

    def _check_shape(self, page: Page, walk: Walk) -> None:
        intake, count = self._intake, len(page.document.items)
        known = known_items(page.document, walk.known, intake.rules.identity)
        shape.check_fields(page, intake.paths, [] if intake.is_edited else list(known.values()))
        if page.next:
            intake.page_size = count
        elif "next" in page.missing and 0 < intake.page_size <= count and not known:
            raise ParseError(Cause.SELECTOR, f"{label(intake.paths, 'next')} finds nothing on a page that is full")

    def _follow(self, leg: Leg, max_requests: int) -> None:
        client = self._client
        while leg.rest and client.requests < max_requests and not client.is_spent:
            try:
                leg.add(self._store(client.get(leg.rest.url or self._feed.profile.url)), self._intake.rules)
            except HostBusy:
                return
            except PublisherError as problem:
                leg.rest = _after_failure(leg.rest, problem)
                fate = "will be tried again" if leg.rest else "was given up"
                self._problems.append(f"a later page {fate}: {problem}")
                return

    def _store(self, response: Response) -> StoredPage:
        """Store the answer and read it. An error's body is stored too, before the error is raised."""
        if not response.body:
            ensure_whole(response)
        payload = self._client.store(response)
        ensure_whole(response)
        return StoredPage.of(self._ctx, payload)

    def _findings(self, response: Response, legs: Sequence[Leg]) -> Findings:
        done, first = self._intake.result, legs[0].pages[0].page.document
        assert done
        document = replace(first, warnings=(*self._problems, *first.warnings))
        has_more = any(leg.rest for leg in legs) and not self._problems
        return Findings(
            response=response,
            document=document,
            addresses=Addresses(channel=document.channel, more=True) if has_more else None,
            added=tuple(self._intake.added),
            seen_version=done.seen_version,
            skipped=done.seen.skipped,
            filtered=done.seen.filtered,
            unsettled=done.seen.unsettled,
            turned_over=done.turned_over,
        )


def _after_failure(walk: Walk, problem: PublisherError) -> Walk | None:
    """Return the walk with which to try a failed page again, or None to give it up."""
    walk = replace(walk, failures=walk.failures + 1)
    is_refused = problem.cause in _REFUSALS
    if walk.failures >= (_MAX_REFUSALS if is_refused else _MAX_FAILURES):
        return None
    restart_after = _RESTART_AFTER_REFUSALS if is_refused else _RESTART_AFTER_FAILURES
    return walk if walk.failures % restart_after else walk.restarted()
