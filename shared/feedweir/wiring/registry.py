"""Registers what each feature adds to the core. `feedweir/seams.py` explains each kind of registration."""

from datetime import timedelta

from feedweir.delivery.format_seam import DeliveryFormat
from feedweir.enrichment.step_seam import EnrichmentStep, EnrichmentUser
from feedweir.frontier.filler_seam import PageFiller
from feedweir.model.feeds import Health
from feedweir.model.jobs import POLL, Lane
from feedweir.model.time import HOUR
from feedweir.poll.fetch_seam import SharedFetch
from feedweir.poll.source import Source
from feedweir.seams import (
    AfterPollRule,
    EntryFeature,
    FeedListener,
    FollowerKind,
    JobKind,
    Lazy,
    Line,
    Once,
    Parser,
    PollJob,
    Recurring,
    Registry,
    SourceKind,
)
from feedweir.settings import FEED, Settings
from feedweir.tenants.eraser_seam import ERASE_TENANT, Eraser, Stage

ONE_DOCUMENT: Lazy[Source] = Lazy("feedweir.poll.feed_source:SOURCE")
"""The source for a format that needs only a parser of its own."""
_FEED_PARSER: Lazy[Parser] = Lazy("feedweir.parsing.feeds.parse:parse")


def _is_search_on(settings: Settings) -> bool:
    return settings.search == "on"


SOURCES = (
    SourceKind("feed", ONE_DOCUMENT, _FEED_PARSER),
    # A sitemap is large and its dates are coarse, so there is little to learn a pace from.
    SourceKind(
        "sitemap",
        Lazy("feedweir.sources.sitemap.source:SOURCE"),
        _FEED_PARSER,
        Lane.PAGES,
        interval=6 * HOUR,
        recognises=Lazy("feedweir.parsing.sitemaps:is_sitemap_response"),
    ),
    SourceKind("website", Lazy("feedweir.sources.website.source:SOURCE"), _FEED_PARSER, Lane.PAGES),
    SourceKind(
        "sections",
        Lazy("feedweir.sources.sections.source:SOURCE"),
        Lazy("feedweir.sources.sections.parse:parse"),
        Lane.PAGES,
        match=Lazy("feedweir.sources.sections.matching:pair"),
    ),
    SourceKind(
        "json", Lazy("feedweir.sources.json.source:SOURCE"), Lazy("feedweir.sources.json.pages:parse"), Lane.PAGES
    ),
)

# `run --once` takes them in this order.
JOBS = (
    PollJob(POLL, Lazy("feedweir.poll.poll:run_job"), Lazy("feedweir.poll.quarantine:quarantine_feed")),
    JobKind("rewind", Lane.CHORES, Lazy("feedweir.poll.replan:run_rewind"), Once.FIRST),
    JobKind("replan", Lane.CHORES, Lazy("feedweir.poll.replan:run"), Once.FIRST),
    JobKind("tenant-pace", Lane.CHORES, Lazy("feedweir.tenants.pace:run")),
    JobKind(ERASE_TENANT, Lane.CHORES, Lazy("feedweir.tenants.erasure:run"), Once.TO_THE_END),
    JobKind("revive", Lane.CHORES, Lazy("feedweir.discovery.revival_job:run"), Once.ONE_RUN),
    JobKind("websub", Lane.CHORES, Lazy("feedweir.websub.subscribe_job:run"), Once.ONE_RUN),
    JobKind("backfill", Lane.CHORES, Lazy("feedweir.archives.backfill:run"), Once.TO_THE_END),
    JobKind("tombstones", Lane.CHORES, Lazy("feedweir.entries.tombstone_job:run"), Once.ONE_RUN),
    JobKind("purge", Lane.CHORES, Lazy("feedweir.retention.purge_feed:run"), Once.ONE_RUN),
    JobKind(
        "crawl",
        Lane.PAGES,
        Lazy("feedweir.frontier.host_job:run"),
        Once.ONE_RUN,
        finish=Lazy("feedweir.frontier.host_job:drain"),
        rewind=Lazy("feedweir.frontier.enqueue:rewind"),
    ),
    JobKind("media", Lane.MEDIA, Lazy("feedweir.media.download:run"), Once.TO_THE_END),
    JobKind("prune", Lane.CHORES, Lazy("feedweir.retention.prune:run"), recurring=Recurring(None, timedelta(days=1))),
    JobKind(
        "trim", Lane.CHORES, Lazy("feedweir.retention.prune:run_trim"), recurring=Recurring("log", timedelta(days=1))
    ),
    JobKind("declare", Lane.CHORES, Lazy("feedweir.feeds.declare_job:run")),
    JobKind("discover", Lane.CHORES, Lazy("feedweir.discovery.search_job:run")),
    JobKind("share", Lane.CHORES, Lazy("feedweir.sharing.ending:run")),
    JobKind("reindex", Lane.CHORES, Lazy("feedweir.directory.reindex:run")),
    JobKind("catalogue", Lane.CHORES, Lazy("feedweir.feeds.search:run")),
    JobKind(
        "merge-search",
        Lane.CHORES,
        Lazy("feedweir.search.indexer:run_merge"),
        recurring=Recurring("index", timedelta(days=1), "search", _is_search_on, follows_deletes=True),
    ),
    JobKind("doctor", Lane.POLL, Lazy("feedweir.doctor.fetch_job:run")),
)

# `run --once` takes them in this order, so one that makes events belongs before those that send them.
FOLLOWERS = (
    FollowerKind(
        "enrich",
        Lane.WEBHOOKS,
        follower=Lazy("feedweir.enrichment.follower:Enricher"),
        recurring=Recurring("log", when=lambda settings: settings.entry_ready == "on" or settings.stories),
        on_demand=True,
    ),
    FollowerKind(
        "deliver", Lane.WEBHOOKS, follower=Lazy("feedweir.delivery.digests.sender:ScheduledSender"), recurring=None
    ),
    FollowerKind(
        "search",
        Lane.CHORES,
        follower=Lazy("feedweir.search.indexer:Indexer"),
        recurring=Recurring("log", when=_is_search_on),
    ),
    FollowerKind(
        "export",
        Lane.CHORES,
        follower=Lazy("feedweir.delivery.export:Exporter"),
        from_start=True,
        once=Once.IF_DUE,
        recurring=Recurring("entries", setting="export_every"),
    ),
)

FORMATS = (
    DeliveryFormat(
        "json",
        "Signed JSON",
        Lazy("feedweir.delivery.webhooks.request:event_body"),
        digest_pages=Lazy("feedweir.delivery.digests.parts:json_pages"),
    ),
    # Slack takes one message a second, and a Discord channel 30 a minute.
    DeliveryFormat(
        "slack",
        "Slack",
        Lazy("feedweir.delivery.webhooks.chat:slack"),
        pause=1,
        is_chat=True,
        digest_pages=Lazy("feedweir.delivery.webhooks.chat:slack_pages"),
    ),
    DeliveryFormat(
        "discord",
        "Discord",
        Lazy("feedweir.delivery.webhooks.chat:discord"),
        pause=2,
        is_chat=True,
        address=Lazy("feedweir.delivery.webhooks.chat:discord_url"),
        digest_pages=Lazy("feedweir.delivery.webhooks.chat:discord_pages"),
    ),
)

RULES = (
    AfterPollRule(
        "revival",
        Lazy("feedweir.discovery.revival_state:RULE"),
        lambda feed, settings: settings.autodiscover and (feed.state.cause or feed.state.health is Health.UNHEALTHY),
    ),
    AfterPollRule(
        "websub",
        Lazy("feedweir.websub.poll_rule:RULE"),
        lambda feed, settings: (
            (feed.profile.links.hub and settings.public_url) or feed.profile.push or feed.state.hub or feed.state.pinged
        ),
    ),
    AfterPollRule("backfill", Lazy("feedweir.archives.backfill:RULE"), lambda feed, settings: settings.backfill),
)

ENTRY_AND_FEED_HOOKS: tuple[Line, ...] = (
    SharedFetch(
        "tenants",
        Lazy("feedweir.sharing.fetch:fetch"),
        lambda feed, settings: feed.profile.tenant_id and settings.source == FEED,
    ),
    EntryFeature("full_text", Lazy("feedweir.full_text.hooks:HOOKS"), lambda entry: entry.page),
    PageFiller("full_text", Lazy("feedweir.full_text.filler:FILLER")),
    EntryFeature("media", Lazy("feedweir.media.hooks:HOOKS"), lambda entry: entry.copies),
    FeedListener(
        "directory", Lazy("feedweir.directory.storage:queue_feed"), lambda settings: settings.directory == "on"
    ),
)

ENRICHMENT: tuple[Line, ...] = (
    EnrichmentUser("webhooks", Lazy("feedweir.delivery.webhooks.storage:any_wants_entry_ready")),
    EnrichmentStep(
        "watches", Lazy("feedweir.watches.step:is_on"), Lazy("feedweir.watches.step:WatchStep"), reads_edits=True
    ),
    EnrichmentStep("stories", Lazy("feedweir.stories.switch:is_on"), Lazy("feedweir.stories.step:StoryStep")),
)

# Those of one stage run in this order.
ERASERS = (
    Eraser("keys", Stage.ACCESS, Lazy("feedweir.tenants.erase_account:erase_keys")),
    Eraser("webhooks and outlets", Stage.ACCESS, Lazy("feedweir.delivery.erase_tenant:stop")),
    Eraser("watches", Stage.ACCESS, Lazy("feedweir.watches.erase_tenant:erase")),
    Eraser("searches", Stage.ACCESS, Lazy("feedweir.discovery.stored_searches:erase_tenant")),
    Eraser("stop feeds", Stage.FEEDS, Lazy("feedweir.retention.erase_tenant:stop_feeds")),
    Eraser("shares", Stage.FEEDS, Lazy("feedweir.sharing.ending:erase_tenant")),
    Eraser("pages", Stage.TRACES, Lazy("feedweir.frontier.erase_tenant:erase")),
    Eraser("purge feeds", Stage.TRACES, Lazy("feedweir.retention.erase_tenant:purge_feeds")),
    Eraser("subscriptions", Stage.TRACES, Lazy("feedweir.websub.erase_tenant:erase")),
    Eraser("kept events", Stage.TRACES, Lazy("feedweir.delivery.erase_tenant:erase_traces")),
    Eraser("directory", Stage.TRACES, Lazy("feedweir.directory.erase_tenant:erase")),
    Eraser("catalogue", Stage.TRACES, Lazy("feedweir.feeds.search:erase_tenant")),
    Eraser("stories", Stage.TRACES, Lazy("feedweir.stories.erase_tenant:erase")),
    Eraser("usage", Stage.TRACES, Lazy("feedweir.tenants.erase_account:erase_usage")),
)

REGISTRY = Registry((*SOURCES, *JOBS, *FOLLOWERS, *ENRICHMENT, *FORMATS, *RULES, *ENTRY_AND_FEED_HOOKS, *ERASERS))
