"""Puts pages in the frontier. Any worker may do so, but only page workers take them out."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import partial

from feedweir import urls
from feedweir.fetching import budgets
from feedweir.fetching.requests import is_private
from feedweir.frontier import CRAWL, page_states, page_store
from feedweir.frontier.model import PageOrigin, Row, Submission
from feedweir.jobs import timing
from feedweir.model.feeds import Profile
from feedweir.model.jobs import Job
from feedweir.model.values import replace
from feedweir.parsing.plain_text import clip
from feedweir.ports import Context, Record
from feedweir.settings import Settings
from feedweir.store import feeds, jobs, records
from feedweir.store.seen import page_key

RECHECK_AFTER = timedelta(minutes=5)  # A crawl job looks once more after this, which is far longer than an index lags.
_PRIORITY_BONUS = {PageOrigin.FEED: 2, PageOrigin.SITEMAP: 1}
_BEHIND_POLLS = 100  # With this `doubt`, a crawl job ranks behind a crowded host's polls.
_MAX_TITLE, _MAX_SUMMARY = 300, 300  # A row must fit in a record.


def row_key(url: str, settings: Settings, owner: str | None) -> str:
    """Return the key of a page's row.

    A feed that minds the trailing slash cannot share rows that may hold either spelling, so its keys differ.
    """
    key = page_key(url, settings)
    return records.digest(f"{key} {owner} {settings.trailing_slash}") if owner or settings.trailing_slash else key


def needs_private_row(profile: Profile, settings: Settings, url: str) -> bool:
    """Whether the feed may be shown another page than other feeds are, so that it can share none with them."""
    if profile.tenant_id and is_private(profile, settings):
        return True
    if "proxy" in profile.settings or "user_agent" in profile.settings:
        return True
    return profile.credentials is not None and urls.may_send_secrets(profile.credentials.origin, url)


def submit(ctx: Context, submissions: Sequence[Submission]) -> list[Row]:
    """Queue the pages and return their rows. It is safe to repeat, as after an error. `ctx` has the feed's settings."""
    found = feeds.read_many(ctx.table, {each.want.feed_id for each in submissions})
    profiles = {feed.id: feed.profile for feed in found}
    rows = []
    for each in submissions:
        profile = profiles.get(each.want.feed_id)
        is_own = profile and needs_private_row(profile, ctx.settings, each.url)
        new = _new_row(ctx, each, each.want.feed_id if is_own else None)
        list_for = [each.want.feed_id] if profile and profile.tenant_id else []
        while not (row := page_store.change(ctx, new.key, partial(page_states.merge_submission, new), list_for)):
            new = replace(new, key=records.digest(new.key))  # The row is full, so the page gets another.
        rows.append(row)
    wake_crawl(ctx, (row.host for row in rows if row.wants))
    return rows


def wake_crawl(ctx: Context, hosts: Iterable[str]) -> None:
    """Make each host's crawl job due, and create it if need be."""

    def woken(host: str, record: Record) -> Record:
        now = ctx.clock.now()
        job = jobs.from_record(record) or Job(CRAWL, host, host=host, doubt=_BEHIND_POLLS)
        return jobs.with_job(record, timing.wake(replace(job, look_until=now + RECHECK_AFTER), now, now))

    for host in set(hosts):
        records.update(ctx.table, jobs.key_of(CRAWL, host), partial(woken, host))


def _new_row(ctx: Context, submission: Submission, owner: str | None) -> Row:
    want, url = submission.want, submission.url.partition("#")[0]
    depth_penalty = submission.depth if submission.origin is PageOrigin.SPIDER else 0
    priority = ctx.settings.priority + _PRIORITY_BONUS.get(submission.origin, 0) - depth_penalty
    title, summary = want.title and want.title[:_MAX_TITLE], want.summary and clip(want.summary, _MAX_SUMMARY)
    return Row(
        key=row_key(url, ctx.settings, owner),
        url=url[: urls.MAX_LENGTH + 1],  # One that was too long to fetch stays too long.
        host=budgets.host_of(url, ctx.rules)[:253] or "invalid",
        origin=submission.origin,
        priority=min(max(priority, 1), 10),
        found_at=ctx.clock.now(),
        parent=submission.parent and submission.parent[: urls.MAX_LENGTH],
        depth=submission.depth,
        owner=owner,
        wants=(replace(want, title=title, summary=summary),),
        feed_ids=(want.feed_id,),
    )


def rewind(ctx: Context, host: str, by: timedelta) -> None:
    """Bring forward the host's rows that wait for a retry, or for a dead worker's lease to end."""

    def earlier(row: Row) -> Row:
        not_before, revive_at = (time and time - by for time in (row.not_before, row.revive_at))
        return replace(row, not_before=not_before, revive_at=revive_at)

    for _, key in page_store.waiting(ctx.table, host, None):
        page_store.change(ctx, key, lambda row: row and earlier(row))
