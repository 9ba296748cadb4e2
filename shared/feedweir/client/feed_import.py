"""Importing a list of feeds, a batch at a time and with no request."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from itertools import chain, islice
from typing import TypeVar

from feedweir import url_tokens, urls
from feedweir.client import import_batches
from feedweir.client.import_batches import START, Position
from feedweir.entries.documents import clip_channel
from feedweir.errors import InvalidInput, PublisherError
from feedweir.feeds import identifiers, updates
from feedweir.feeds.declared_state import FeedKey
from feedweir.feeds.feed_input import (
    FeedEdits,
    FirstPollPacer,
    NewFeed,
    checked_new_feed,
    create_profile,
    first_poll,
    merged_settings,
)
from feedweir.feeds.label_case import CaseChecker
from feedweir.model.documents import Channel
from feedweir.model.values import replace
from feedweir.parsing.lists.rows import Listed
from feedweir.ports import Context
from feedweir.store import feeds, secrets
from feedweir.store.feeds import StoredFeed
from feedweir.tenants import admission
from feedweir.wiring.backend import Backend

T = TypeVar("T")
R = TypeVar("R")


class ImportStatus(StrEnum):
    """What an import or a sync did with a row. A dry run reports the `WOULD_` values."""

    ADDED = "added"
    UPDATED = "updated"  # The feed existed, and has been changed.
    EXISTS = "exists"
    WOULD_ADD = "would_add"
    WOULD_UPDATE = "would_update"
    PAUSED = "paused"
    RESUMED = "resumed"
    WOULD_PAUSE = "would_pause"
    WOULD_RESUME = "would_resume"
    ERROR = "error"


@dataclass(frozen=True, slots=True, kw_only=True)
class Imported:
    """The result of importing one row. Unless the row failed, the title and tags are those that its feed now has."""

    url: str | None
    title: str | None
    tags: tuple[str, ...]
    status: ImportStatus
    error: str | None = None
    feed_id: str | None = None
    tenant_id: str | None = None
    changes: tuple[str, ...] = ()  # These describe what changed in a feed that existed already.
    warnings: tuple[str, ...] = ()


class FeedImport:
    """One import, with the tags, tenant and settings that apply to all of its rows."""

    def __init__(
        self, backend: Backend, tags: Iterable[str], tenant_id: str | None, settings: Mapping[str, object]
    ) -> None:
        """Check what applies to every row, so that it is refused before anything is written."""
        self.backend = backend
        self.tags = identifiers.checked_tags(tags)
        self.tenant_id = identifiers.checked_tenant(tenant_id)
        self.settings = merged_settings(backend.context(), {}, settings)
        self._spellings = CaseChecker(backend.base.table)
        self._pace = FirstPollPacer(backend.base.clock)
        self._dry_run_results: dict[FeedKey, Imported] = {}
        self._dry_run_quotas = admission.DryRun(backend.base.table)

    def results(self, rows: Iterable[Listed], *, dry_run: bool) -> Iterator[Imported]:
        for results, _ in self.batches(rows, START, dry_run=dry_run):
            yield from results

    def batches(
        self, rows: Iterable[Listed], start: Position, *, dry_run: bool
    ) -> Iterator[tuple[list[Imported], Position]]:
        """Import the rows from `start` on. Yield each batch's results, and the position after it."""
        done = start.rows_done
        for batch in import_batches.split(islice(rows, done, None), import_batches.row_cost):
            done += len(batch)
            yield self._import_batch(self.backend.context(), batch, dry_run), Position(done)

    def _import_batch(self, ctx: Context, rows: Sequence[Listed], dry_run: bool) -> list[Imported]:
        new_feeds, results = self.check_rows(ctx, rows)
        warnings = self.case_warnings(new_feeds)
        known = feeds.find_by_addresses(ctx.table, [new_feed.place for new_feed in new_feeds.values()])
        created, refused = self.create(ctx, new_feeds, known, dry_run=dry_run)

        def import_row(index: int) -> Imported:
            new_feed = new_feeds[index]
            try:
                if index in refused:
                    raise refused[index]
                if dry_run:
                    return self._dry_run(new_feed, known.get(new_feed.place))
                # Even a new feed may lack tags, if another process wrote its profile first.
                result = _add_tags(ctx, new_feed, known)
                if index in created and rows[index].paused:
                    feeds.change(ctx, known[new_feed.place], lambda it: updates.paused(it, "imported as paused"))
                return replace(result, status=ImportStatus.ADDED) if index in created else result
            except InvalidInput as problem:
                return self.error_result(rows[index], problem)

        feed_of = {at: known[each.place].id if each.place in known else each.place for at, each in new_feeds.items()}
        results |= self.for_each_row(import_row, feed_of)
        return [replace(results[index], warnings=warnings.get(index, ())) for index in range(len(rows))]

    def for_each_row(self, work: Callable[[int], Imported], feed_of: Mapping[int, object]) -> dict[int, Imported]:
        """Call `work` with each row's index. Feeds are done side by side, and one feed's rows in their order."""
        by_feed = defaultdict(list)
        for index, feed in feed_of.items():
            by_feed[feed].append(index)
        done = self.side_by_side(lambda indexes: [(index, work(index)) for index in indexes], list(by_feed.values()))
        return dict(pair for pairs in done for pair in pairs)

    def side_by_side(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Map `work` over the items, on as many threads as suit the back end. No thread outlives the call."""
        threads = min(self.backend.bulk_threads, len(items))
        if threads <= 1:
            return [work(item) for item in items]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(work, items))

    def check_rows(self, ctx: Context, rows: Sequence[Listed]) -> tuple[dict[int, NewFeed], dict[int, Imported]]:
        """Return the valid rows' feeds, and the other rows' errors, by the row's index. Nothing is written."""
        new_feeds, errors = {}, {}
        for index, row in enumerate(rows):
            try:
                if row.error:
                    raise InvalidInput(row.error)
                edits = FeedEdits(url=row.url, tags=(*row.tags, *self.tags), settings=row.settings)
                new_feed = checked_new_feed(ctx, edits, row.tenant_id or self.tenant_id, self.settings)
                new_feeds[index] = replace(new_feed, channel=_channel(row))
            except (InvalidInput, PublisherError) as problem:
                errors[index] = self.error_result(row, problem)
        return new_feeds, errors

    def case_warnings(self, new_feeds: Mapping[int, NewFeed]) -> dict[int, tuple[str, ...]]:
        return {index: self._spellings.warnings(each.tenant_id, each.tags) for index, each in new_feeds.items()}

    def create(
        self, ctx: Context, new_feeds: Mapping[int, NewFeed], known: dict[FeedKey, StoredFeed], *, dry_run: bool
    ) -> tuple[set[int], dict[int, InvalidInput]]:
        """Create the feeds that `known` lacks, and add them to it. Return the rows that made one, and those refused."""
        missing = {index: new_feed for index, new_feed in new_feeds.items() if new_feed.place not in known}
        if dry_run:
            refusals = {at: self._dry_run_quotas.refusal(*each.place, each.settings) for at, each in missing.items()}
            return set(), {index: refusal for index, refusal in refusals.items() if refusal}
        created, refused, profiles = set(), {}, {}
        prepared: set[FeedKey] = set()
        for index, new_feed in missing.items():
            if new_feed.place not in prepared:
                try:
                    profiles[index] = create_profile(ctx, new_feed)
                    prepared.add(new_feed.place)
                except InvalidInput as problem:
                    refused[index] = problem
        with admission.admit(ctx, profiles) as (admitted, over_quota):
            wanted = [(each, first_poll(ctx, each.url, self._pace.take())) for each in admitted.values()]
            share = math.ceil(len(wanted) / self.backend.bulk_threads) or 1
            shares = [wanted[start : start + share] for start in range(0, len(wanted), share)]
            made = chain.from_iterable(self.side_by_side(partial(feeds.create_many, ctx.table), shares))
        for index, (feed, is_new) in zip(admitted, made, strict=True):
            secrets.discard_unused(ctx.secrets, profiles[index], feed.profile)  # Another process may have been first.
            known[new_feeds[index].place] = feed
            if is_new:
                created.add(index)
        # A row that repeats a refused feed is refused with it.
        by_place = {new_feeds[index].place: refusal for index, refusal in over_quota.items()}
        return created, refused | {at: by_place[each.place] for at, each in missing.items() if each.place in by_place}

    def error_result(self, row: Listed, problem: Exception) -> Imported:
        url = row.url and urls.split_login(row.url)[0]
        if url and re.search(r":[^/].*@", url[: urls.MAX_LENGTH]):
            url = urls.without_password(url)  # The login is so mistyped that it could not be split off.
        error = f"{row.where}: {problem}" if row.where else str(problem)
        url, title, error = url_tokens.map_strings([url, row.title, error], url_tokens.mask_text)
        tenant = row.tenant_id or self.tenant_id
        return Imported(url=url, title=title, tags=row.tags, tenant_id=tenant, status=ImportStatus.ERROR, error=error)

    def _dry_run(self, new_feed: NewFeed, feed: StoredFeed | None) -> Imported:
        before = self._dry_run_results.get(new_feed.place) or (feed and result_for(feed, ImportStatus.EXISTS))
        if before:
            tags = identifiers.checked_tags((*before.tags, *new_feed.tags))
            changes = _describe_new_tags(before.tags, tags)
            status = ImportStatus.WOULD_UPDATE if changes else ImportStatus.EXISTS
            result = replace(before, tags=tags, changes=changes, status=status)
        else:
            result = result_for(new_feed, ImportStatus.WOULD_ADD)
        self._dry_run_results[new_feed.place] = result
        return result


def _add_tags(ctx: Context, new_feed: NewFeed, known: dict[FeedKey, StoredFeed]) -> Imported:
    def tagged(feed: StoredFeed) -> StoredFeed | None:
        tags = identifiers.checked_tags((*feed.profile.tags, *new_feed.tags))
        return None if feed.removed else replace(feed, profile=replace(feed.profile, tags=tags))

    before = known[new_feed.place]
    if not (after := feeds.change(ctx, before, tagged)):
        raise InvalidInput("its feed has just been removed")
    known[new_feed.place] = after
    changes = _describe_new_tags(before.profile.tags, after.profile.tags)
    return replace(result_for(after, ImportStatus.UPDATED if changes else ImportStatus.EXISTS), changes=changes)


def _describe_new_tags(before: Sequence[str], after: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"tag {tag}" for tag in after if tag not in before)


def _channel(row: Listed) -> Channel:
    """Make the title and site that are shown until the first poll. JSON's lone surrogates could not be stored."""
    title = row.title and " ".join(row.title.encode(errors="replace").decode().split())
    site = row.site_url or ""
    is_link = site.startswith(("http://", "https://")) and site.isprintable() and len(site) <= urls.MAX_LENGTH
    return clip_channel(Channel(title=title, site_url=urls.split_login(site)[0] if is_link else None))


def result_for(feed: StoredFeed | NewFeed, status: ImportStatus) -> Imported:
    """Describe a stored feed, or the one that a dry run would add."""
    about, feed_id = (feed.profile, feed.id) if isinstance(feed, StoredFeed) else (feed, None)
    title = about.channel.title
    return Imported(
        url=about.url, title=title, tags=about.tags, tenant_id=about.tenant_id, status=status, feed_id=feed_id
    )
