"""Fetches leads (addresses that may be feeds) within a search's deadline, and turns them into scored candidates."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from feedweir.discovery import scoring
from feedweir.discovery.results import Candidate
from feedweir.entries.documents import parse_response
from feedweir.errors import Cause, FetchError, PublisherError
from feedweir.fetching import robots
from feedweir.fetching.policy import HostBusy, RequestPolicy
from feedweir.fetching.requests import fetch
from feedweir.fetching.responses import permanent_target
from feedweir.model.documents import Document
from feedweir.model.feeds import Credentials
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.parsing.feed_leads import DiscoveredFrom, Lead
from feedweir.ports import Context
from feedweir.web.robots_parser import Robots

T = TypeVar("T")
BURST = 10
_MIN_SECONDS = 0.1  # No request is started with less time left.
MAX_DECLARED, MAX_ANCHORS = 10, 5  # How many leads of each kind are fetched.
_PUSHBACK = (Cause.TIMEOUT, Cause.RATE_LIMITED, Cause.CHALLENGE, Cause.NO_ROBOTS)


class OutOfTime(Exception):
    """The search cannot go on before its deadline."""


@dataclass(frozen=True, slots=True)
class DeadlineFetcher:
    """Makes a search's requests. Each raises FetchError, OutOfTime or, if `until` is infinite, HostBusy."""

    ctx: Context
    policy: RequestPolicy
    credentials: Credentials | None
    until: float

    def fetch_feed(self, url: str) -> Response:
        """Fetch an address that the user, the publisher or the platform has named as a feed."""
        return self._by_deadline(lambda ctx, policy: fetch(ctx, url, policy, credentials=self.credentials))

    def fetch_page(self, url: str) -> Response:
        """Fetch a page or a guessed address, if robots.txt allows it."""
        self.robots_rules(url)  # This is a step of its own, so that the time left is not granted twice.
        return self._by_deadline(lambda ctx, policy: robots.fetch_page(ctx, url, policy, credentials=self.credentials))

    def robots_rules(self, url: str) -> Robots:
        return self._by_deadline(lambda ctx, policy: robots.rules_for(ctx, url, policy))

    def _by_deadline(self, request: Callable[[Context, RequestPolicy], T]) -> T:
        settings, policy = self.ctx.settings, replace(self.policy, burst=self.policy.burst or BURST)
        left = self._seconds_left()
        if left < _MIN_SECONDS:
            raise OutOfTime
        if policy.max_wait:
            policy = replace(policy, max_wait=min(policy.max_wait, left / 3))
        limited = replace(self.ctx, settings=replace(settings, poll_timeout=min(settings.poll_timeout, left)))
        try:
            answer = request(limited, policy)
        except HostBusy:
            if self.until == math.inf:
                raise
            raise OutOfTime from None
        except FetchError as problem:
            self._raise_if_our_timeout(problem, left)
            raise
        if isinstance(answer, Response) and answer.cut:
            self._raise_if_our_timeout(answer.cut, left)
        return answer

    def _raise_if_our_timeout(self, problem: FetchError, granted: float) -> None:
        """Raise OutOfTime for a timeout that our own deadline caused, which says nothing about the publisher."""
        usual = min(self.ctx.settings.request_timeout, self.ctx.settings.poll_timeout)
        if problem.cause is Cause.TIMEOUT and (granted < usual or self._seconds_left() < _MIN_SECONDS):
            raise OutOfTime from None

    def _seconds_left(self) -> float:
        return self.until - self.ctx.clock.time()


class CandidateSet:
    """The candidates that a search has met so far, with the documents of the valid ones."""

    def __init__(self, fetcher: DeadlineFetcher, page: str) -> None:
        self.page = page
        self.by_url: dict[str, Candidate] = {}
        self.documents: dict[str, Document] = {}
        self.redirects: dict[str, str] = {}
        self._fetcher = fetcher
        self._tried: set[str] = set()
        self._site_pushed_back = False

    @property
    def has_good_feed(self) -> bool:
        return any(map(scoring.is_good, self.by_url.values()))

    @property
    def wants_more(self) -> bool:
        return not (self.has_good_feed or self._site_pushed_back)

    def try_all(self, leads: Iterable[Lead]) -> None:
        """Try the most promising leads, and go on even after a good feed, since a better one may follow."""
        for lead in self._record_new(leads)[:MAX_DECLARED]:
            self._try(lead)

    def try_best(self, leads: Iterable[Lead]) -> None:
        """Try the most promising leads until one is a good feed."""
        if not self.has_good_feed:
            self.try_in_order(self._record_new(leads)[:MAX_ANCHORS])

    def try_in_order(self, leads: Iterable[Lead]) -> None:
        for lead in leads:
            if not self.wants_more:
                return
            self._try(lead)

    def accept(self, lead: Lead, document: Document, response: Response) -> None:
        """Record a lead that is a feed. If two leads end at one feed, the better score is kept."""
        candidate, earlier = scoring.score_lead(lead, self.page, document), self.by_url.get(lead.url)
        if not (earlier and earlier.valid and earlier.score >= candidate.score):
            self.by_url[lead.url], self.documents[lead.url] = candidate, document
        target = permanent_target(lead.url, response)
        if target and target != lead.url:
            self.redirects[lead.url] = target

    def _record_new(self, leads: Iterable[Lead]) -> list[Lead]:
        """Record the new leads as candidates, even those that are never fetched. Return them, most promising first."""
        new: dict[str, Lead] = {}
        for lead in leads:
            if lead.url not in self._tried and lead.url not in new and lead.url != self.page:
                new[lead.url] = lead
                self.by_url[lead.url] = scoring.score_lead(lead, self.page, error="not fetched")
        return sorted(new.values(), key=lambda lead: -self.by_url[lead.url].score)

    def _try(self, lead: Lead) -> None:
        if lead.url in self._tried:
            return
        self._tried.add(lead.url)
        guessed = lead.source in (DiscoveredFrom.ANCHOR, DiscoveredFrom.GUESS)
        try:
            response = self._fetcher.fetch_page(lead.url) if guessed else self._fetcher.fetch_feed(lead.url)
            document = parse_response(self._fetcher.ctx, response)
        except PublisherError as problem:
            self.by_url[lead.url] = scoring.score_lead(lead, self.page, error=str(problem))
            if guessed and problem.cause in _PUSHBACK and scoring.same_site(lead.url, self.page):
                self._site_pushed_back = True
            return
        url = self._final_url(lead, response)
        if url != lead.url:
            self._tried.add(url)
            self.by_url.pop(lead.url, None)
        self.accept(replace(lead, url=url), document, response)

    def _final_url(self, lead: Lead, response: Response) -> str:
        """Follow a permanent redirect within the site, so that every way to a feed gives the same subscription."""
        target = permanent_target(lead.url, response)
        if target and scoring.same_site(lead.url, target) and not self._fetcher.credentials:
            return target
        return lead.url
