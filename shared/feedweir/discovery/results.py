"""The results of a search for a site's feeds, and the errors that carry one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime

from feedweir import url_tokens
from feedweir.errors import Cause, FeedweirError, PublisherError
from feedweir.model.documents import Document
from feedweir.model.values import replace
from feedweir.parsing.feed_leads import DiscoveredFrom


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """An address that may be a feed, with its score."""

    url: str
    discovered_from: DiscoveredFrom
    score: int = 0
    reasons: tuple[str, ...] = ()  # Each reason starts with its points.
    valid: bool = False  # True if it was fetched and is a feed.
    error: str | None = None
    title: str | None = None
    type: str | None = None
    topic: str | None = None  # "comments", "tag" or "search", if it is not a main feed.
    entries: int = 0
    feed_id: str | None = None  # The feed that follows it already, perhaps by way of a permanent redirect.


@dataclass(frozen=True, kw_only=True)
class DiscoveryResult:
    """What a search found at an address, or has found so far."""

    url: str
    id: str | None = None  # Set once the result is stored.
    finished: bool = False
    canonical: str | None = None  # The address of the best feed.
    candidates: tuple[Candidate, ...] = ()  # The best comes first.
    site_url: str | None = None
    title: str | None = None
    favicon: str | None = None
    sitemaps: tuple[str, ...] = ()
    error: str | None = None  # Why there is no canonical feed.
    cause: Cause | None = None
    checked_at: datetime | None = None
    feed_id: str | None = None  # The feed that was added when this search ended.

    def __post_init__(self) -> None:
        """Mask tokens in the error, which may be logged. The addresses are the caller's answer, so they stay whole."""
        object.__setattr__(self, "error", self.error and url_tokens.Mask([self.url]).message(self.error))

    @property
    def best(self) -> Candidate | None:
        return next((each for each in self.candidates if each.url == self.canonical), None)

    @property
    def is_feed(self) -> bool:
        """Whether the address that was given is itself a feed."""
        return self.best is not None and self.best.discovered_from is DiscoveredFrom.ADDRESS


@dataclass(frozen=True, kw_only=True)
class ResultWithDocuments(DiscoveryResult):
    """A result that still holds the parsed document of each valid candidate, by its address."""

    documents: Mapping[str, Document] = field(default_factory=dict, repr=False, compare=False)
    # Where a candidate's address is permanently redirected to.
    redirects: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)

    def report(self) -> DiscoveryResult:
        """Return the result without its documents, as it is stored and shown."""
        return DiscoveryResult(**{each.name: getattr(self, each.name) for each in fields(DiscoveryResult)})


@dataclass(frozen=True, slots=True)
class ListedArticle:
    url: str
    title: str | None
    published: datetime | None


@dataclass(frozen=True, slots=True)
class ListOffer:
    """What an automatic list would find on a page that has no feed."""

    url: str
    articles: tuple[ListedArticle, ...]
    command: str  # It follows the page in that way.

    def masked(self) -> "ListOffer":
        """Return it without the tokens of its address, for an error that may be logged."""
        hide = url_tokens.Mask([self.url]).message
        articles = tuple(replace(each, url=hide(each.url)) for each in self.articles)
        return ListOffer(hide(self.url), articles, hide(self.command))


class NoFeed(PublisherError):
    """The address has no feed. `found` is the search, and `offer` is what an automatic list would find there."""

    def __init__(self, found: DiscoveryResult, offer: ListOffer | None = None) -> None:
        super().__init__(found.cause or Cause.NOT_A_FEED, found.error or f"{found.url}: found no feed")
        self.found, self.offer = found, offer


class StillSearching(FeedweirError):
    """The caller's time ran out. The workers go on searching, and subscribe once they have found the feed."""

    def __init__(self, found: DiscoveryResult) -> None:
        super().__init__(f"{found.url} is slow; the search {found.id} goes on in the background")
        self.found = found
