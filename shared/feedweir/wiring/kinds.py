"""The registry of jobs. A new kind is a module and a line here."""

from feedweir.model import jobs
from feedweir.model.jobs import Lane
from feedweir.ports import Kind

KINDS = {
    jobs.POLL: Kind(Lane.POLL, "feedweir.pipeline.poll", commits_itself=True),
    jobs.PRUNE: Kind(Lane.CHORES, "feedweir.retention.prune"),
    jobs.TRIM: Kind(Lane.CHORES, "feedweir.retention.trim"),
    jobs.PURGE: Kind(Lane.CHORES, "feedweir.retention.purge"),
    jobs.DELIVER: Kind(Lane.WEBHOOKS, "feedweir.delivery.deliver"),
    jobs.EXPORT: Kind(Lane.CHORES, "feedweir.delivery.export"),
    jobs.DECLARE: Kind(Lane.CHORES, "feedweir.roster.declaring"),
    jobs.DISCOVER: Kind(Lane.CHORES, "feedweir.discovery.background"),
    jobs.REVIVE: Kind(Lane.CHORES, "feedweir.discovery.revive"),
    jobs.REINDEX: Kind(Lane.CHORES, "feedweir.directory.reindex"),
    jobs.WEBSUB: Kind(Lane.CHORES, "feedweir.websub.subscribe"),
    jobs.BACKFILL: Kind(Lane.CHORES, "feedweir.pipeline.backfill"),
    jobs.REPLAN: Kind(Lane.CHORES, "feedweir.pipeline.replan"),
    jobs.REWIND: Kind(Lane.CHORES, "feedweir.jobs.rewind"),
    jobs.SCRAPE: Kind(Lane.PAGES, "feedweir.crawling.sources"),  # it has no jobs of its own: a poll calls its `look`
    jobs.CRAWL: Kind(Lane.PAGES, "feedweir.crawling.crawl"),
    jobs.MEDIA: Kind(Lane.MEDIA, "feedweir.crawling.media"),
}
