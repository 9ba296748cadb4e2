"""The public API. Programs import these names from `feedweir`, which loads this module when one is first used."""

from feedweir import open
from feedweir.archives.progress import Backfill, BackfillState, EndReason
from feedweir.client import Client
from feedweir.client.archives import ArchivesApi
from feedweir.client.config import ConfigApi
from feedweir.client.dead_letters import DeadLettersApi
from feedweir.client.directory import DirectoryApi
from feedweir.client.discovery import DiscoveryApi
from feedweir.client.entries import EntriesApi, PayloadText
from feedweir.client.events import EventsApi
from feedweir.client.feed_counts import FeedCount, Tag, TagPage
from feedweir.client.feed_export import OpmlExport
from feedweir.client.feed_import import Imported, ImportStatus
from feedweir.client.feed_order import FeedSort
from feedweir.client.feeds import FeedsApi
from feedweir.client.files import read_list
from feedweir.client.frontier import FrontierApi
from feedweir.client.full_text import FullTextApi
from feedweir.client.hosts import BlocksApi, HostsApi
from feedweir.client.keys import KeysApi
from feedweir.client.leaving import TenantRemoval
from feedweir.client.outlets import OutletsApi
from feedweir.client.overview import Overview, Point, TopError, TopFeed, TopHost
from feedweir.client.push import PushApi
from feedweir.client.results import (
    CacheValidators,
    DeadLetter,
    Feed,
    FeedSchedule,
    FeedStats,
    Host,
    MetricReadings,
    Objective,
    Page,
    Poll,
    ProblemDetail,
    RedriveResult,
    Setting,
    Status,
    SubscribeResult,
)
from feedweir.client.run import Run
from feedweir.client.stories import StoriesApi
from feedweir.client.tenant_export import TenantExport
from feedweir.client.tenants import TenantsApi
from feedweir.client.watches import WatchesApi
from feedweir.client.webhooks import WebhooksApi
from feedweir.copying.summary import CopyProgress, CopySummary
from feedweir.delivery.outlets.values import Outlet, OutletPage, PrivateFeed
from feedweir.delivery.webhooks.values import Filter, SetAside, Webhook, WebhookFormat, WebhookTestResult
from feedweir.directory.values import DirectoryFeed, SeedResult, SeedStatus
from feedweir.discovery.results import Candidate, DiscoveryResult, ListedArticle, ListOffer, NoFeed, StillSearching
from feedweir.discovery.revival_state import Revival, Suggestion, Swap
from feedweir.doctor.values import DoctorStep
from feedweir.errors import (
    BackendError,
    Cause,
    CursorExpired,
    FeedweirError,
    FetchError,
    Forbidden,
    InvalidInput,
    NotFound,
    ParseError,
    PublisherError,
    ScraperMisfit,
)
from feedweir.feeds.logins import Login
from feedweir.frontier.model import FrontierCount, FrontierCounts, FrontierPage, PageOrigin, PageStatus, RetryResult
from feedweir.full_text.hooks import FullTextCounts
from feedweir.model.documents import Hints, Links
from feedweir.model.entries import (
    Author,
    BodyRef,
    Copy,
    Entry,
    EntryEnclosure,
    Extension,
    Payload,
    Podcast,
    RawFetch,
    RawRef,
    Transcript,
)
from feedweir.model.event_log import Event
from feedweir.model.feeds import Health, Outcome, PausedBy, RecentPoll
from feedweir.model.hosts import Block
from feedweir.model.jobs import Lane
from feedweir.model.metrics import Metric
from feedweir.parsing.feed_leads import DiscoveredFrom
from feedweir.parsing.lists.rows import Listed
from feedweir.poll.source import ReparseResult
from feedweir.queries.tokens import QueryError
from feedweir.retention.prune import PruneResult
from feedweir.search.values import SearchHit, SearchPage
from feedweir.stories.values import Story, StoryWithEntries
from feedweir.tenants.values import ApiKey, NewApiKey, QuotaExceeded, Quotas, Tenant
from feedweir.watches.values import Watch, WatchMatch, WatchPreview, WatchStory
from feedweir.websub.values import PushEndpoint, PushOutcome, PushReport, PushState

__all__ = [  # noqa: RUF022
    # The client, and its groups of methods.
    "open", "read_list", "Client", "ArchivesApi", "BlocksApi", "ConfigApi", "DeadLettersApi", "DirectoryApi",
    "DiscoveryApi", "EntriesApi", "EventsApi", "FeedsApi", "FrontierApi", "FullTextApi", "HostsApi", "KeysApi",
    "OutletsApi", "PushApi", "StoriesApi", "TenantsApi", "WatchesApi", "WebhooksApi",
    # What they raise.
    "BackendError", "CursorExpired", "FeedweirError", "FetchError", "Forbidden", "InvalidInput", "NoFeed", "NotFound",
    "ParseError", "PublisherError", "QueryError", "QuotaExceeded", "ScraperMisfit", "StillSearching",
    # What they take and give.
    "ApiKey", "Author", "Backfill", "BackfillState", "Block", "BodyRef", "CacheValidators", "Candidate", "Cause",
    "Copy", "CopyProgress", "CopySummary", "DeadLetter", "DirectoryFeed", "DiscoveredFrom", "DiscoveryResult",
    "DoctorStep", "EndReason", "Entry", "EntryEnclosure", "Event", "Extension", "Feed", "FeedCount", "FeedSchedule",
    "FeedSort", "FeedStats", "Filter", "FrontierCount", "FrontierCounts", "FrontierPage", "FullTextCounts", "Health",
    "Hints", "Host", "ImportStatus", "Imported", "Lane", "Links", "ListOffer", "Listed", "ListedArticle", "Login",
    "Metric", "MetricReadings", "NewApiKey", "Objective", "OpmlExport", "Outcome", "Outlet", "OutletPage", "Overview",
    "Page", "PageOrigin", "PageStatus", "PausedBy", "Payload", "PayloadText", "Podcast", "Point", "Poll", "PrivateFeed",
    "ProblemDetail", "PruneResult", "PushEndpoint", "PushOutcome", "PushReport", "PushState", "Quotas", "RawFetch",
    "RawRef", "RecentPoll", "RedriveResult", "ReparseResult", "RetryResult", "Revival", "Run", "SearchHit",
    "SearchPage", "SeedResult", "SeedStatus", "SetAside", "Setting", "Status", "Story", "StoryWithEntries",
    "SubscribeResult", "Suggestion", "Swap", "Tag", "TagPage", "Tenant", "TenantExport", "TenantRemoval", "TopError",
    "TopFeed", "TopHost", "Transcript", "Watch", "WatchMatch", "WatchPreview", "WatchStory", "Webhook", "WebhookFormat",
    "WebhookTestResult",
]  # fmt: skip
