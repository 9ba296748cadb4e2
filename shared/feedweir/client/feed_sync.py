"""Syncing with a list: feeds are made to match their rows, and those that it no longer has are paused."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from feedweir.client import import_batches
from feedweir.client.feed_import import FeedImport, Imported, ImportStatus, result_for
from feedweir.client.import_batches import START, Position
from feedweir.errors import InvalidInput, NotFound
from feedweir.feeds import identifiers, list_sync, match_row
from feedweir.feeds.declared_state import FeedKey
from feedweir.feeds.feed_input import NewFeed, merged_settings
from feedweir.feeds.list_sync import PAUSE_REASONS
from feedweir.model.feeds import Health
from feedweir.model.values import replace
from feedweir.parsing.lists.rows import Listed
from feedweir.ports import Context
from feedweir.store import feeds, records
from feedweir.store.feeds import StoredFeed
from feedweir.tenants import pace

_DRY_RUN_STATUS = {
    ImportStatus.ADDED: ImportStatus.WOULD_ADD,
    ImportStatus.UPDATED: ImportStatus.WOULD_UPDATE,
    ImportStatus.PAUSED: ImportStatus.WOULD_PAUSE,
    ImportStatus.RESUMED: ImportStatus.WOULD_RESUME,
}


@dataclass(slots=True)
class _ListedFeed:
    """One feed, and all that the list says about it. OPML lists a feed once in each of its folders."""

    new_feed: NewFeed
    own_settings: Mapping[str, str]  # These come from its rows, and leave out those given for every row.
    paused: bool
    feed: StoredFeed | None
    result: Imported | None = None


class FeedSync:
    """One sync. It builds on an import, which has the tags, tenant and settings that apply to all of its rows."""

    def __init__(self, importer: FeedImport, *, source: str | None, complete: bool, dry_run: bool) -> None:
        self._import, self._backend, self._tenant_id = importer, importer.backend, importer.tenant_id
        # The same file may be synced for several tenants.
        self._source = records.digest(f"{self._tenant_id or ''}\n{source}") if source else None
        self._complete, self._dry_run = complete, dry_run

    def results(self, rows: Sequence[Listed]) -> Iterator[Imported]:
        for results, _ in self.batches(rows, START):
            yield from results

    def batches(self, rows: Sequence[Listed], start: Position) -> Iterator[tuple[list[Imported], Position]]:
        """Sync from `start` on. Yield each batch's results, and the position after it."""
        wanted, errors = self._group_rows(self._backend.context(), rows)
        self._complete = self._complete and not errors
        for indexes in import_batches.split(range(start.rows_done, len(rows)), lambda at: _cost(wanted.get(at))):
            results = self._sync_batch(self._backend.context(), {index: rows[index] for index in indexes}, wanted)
            position = Position(indexes[-1] + 1, self._complete)
            yield [errors.get(index) or results[index] for index in indexes], position
        if self._complete:
            ctx = self._backend.context()
            for unlisted in import_batches.split(self._unlisted(ctx, list(wanted.values()), start.unlisted_after)):
                yield self._pause(ctx, unlisted), Position(len(rows), unlisted_after=unlisted[-1].id)

    def _group_rows(self, ctx: Context, rows: Sequence[Listed]) -> tuple[dict[int, _ListedFeed], dict[int, Imported]]:
        """Work out each row's feed or error, by the row's index. Nothing is written."""
        new_feeds, errors = self._import.check_rows(ctx, rows)
        known = feeds.find_by_addresses(ctx.table, [new_feed.place for new_feed in new_feeds.values()])
        wanted: dict[int, _ListedFeed] = {}
        by_feed: dict[str | FeedKey, _ListedFeed] = {}  # A feed that has moved has several addresses.
        for index, new_feed in new_feeds.items():
            feed = known.get(new_feed.place)
            own = {name: new_feed.settings[name] for name in rows[index].settings if name in new_feed.settings}
            later = _ListedFeed(new_feed, own, rows[index].paused, feed)
            first = by_feed.setdefault(feed.id if feed else new_feed.place, later)
            try:
                if first is not later:
                    _merge(ctx, first, later, self._import.settings)
                wanted[index] = first
            except InvalidInput as problem:
                errors[index] = self._import.error_result(rows[index], problem)
        return wanted, errors

    def _sync_batch(
        self, ctx: Context, rows: Mapping[int, Listed], wanted: Mapping[int, _ListedFeed]
    ) -> dict[int, Imported]:
        new_feeds = {index: wanted[index].new_feed for index in rows if index in wanted}
        warnings = self._import.case_warnings(new_feeds)
        to_create = {
            index: replace(new_feed, synced=list_sync.sync_marker(new_feed, self._source, added=True))
            for index, new_feed in new_feeds.items()
            if wanted[index].feed is None
        }
        made: dict[FeedKey, StoredFeed] = {}
        created, refused = self._import.create(ctx, to_create, made, dry_run=self._dry_run)

        def sync_row(index: int) -> Imported:
            each = wanted[index]
            each.feed = each.feed or made.get(new_feeds[index].place)
            try:
                if index in refused:
                    raise refused[index]
                if each.result:  # An earlier row has dealt with this feed.
                    each.result = replace(each.result, status=ImportStatus.EXISTS, changes=())
                else:
                    each.result = self._sync_feed(ctx, each, is_new=index in created)
                return replace(each.result, warnings=warnings[index])
            except (InvalidInput, NotFound) as problem:
                self._complete = False
                return self._import.error_result(rows[index], problem)

        return self._import.for_each_row(sync_row, {index: new_feed.place for index, new_feed in new_feeds.items()})

    def _sync_feed(self, ctx: Context, wanted: _ListedFeed, *, is_new: bool) -> Imported:
        def as_listed(stored: StoredFeed) -> StoredFeed | None:
            listed = match_row.as_listed(stored, PAUSE_REASONS, ctx.clock.now(), is_paused=wanted.paused)
            return listed and pace.held_to_min_interval(ctx, stored, listed)

        if (before := wanted.feed) is None:
            return result_for(wanted.new_feed, ImportStatus.WOULD_ADD)
        plan = list_sync.plan_sync(ctx, before.profile, wanted.new_feed, self._source, complete=self._complete)
        if self._dry_run:
            after = as_listed(before) or before
        else:
            after = list_sync.apply_plan(ctx, before, plan)
            after = feeds.change(ctx, after, as_listed) or after
        status = ImportStatus.UPDATED if plan.changes else ImportStatus.EXISTS
        if is_new:
            status = ImportStatus.ADDED
        elif _is_paused(after) != _is_paused(before):
            status = ImportStatus.PAUSED if _is_paused(after) else ImportStatus.RESUMED
        result = self._result(after, status)
        return replace(result, title=plan.title or result.title, tags=plan.tags, changes=plan.changes)

    def _unlisted(self, ctx: Context, wanted: list[_ListedFeed], after: str) -> Iterator[StoredFeed]:
        listed = {each.feed.id for each in wanted if each.feed}
        tenants = {each.new_feed.tenant_id for each in wanted} | ({self._tenant_id} if self._tenant_id else set())
        return list_sync.unlisted_feeds(ctx.table, listed, tenants, self._source, after)

    def _pause(self, ctx: Context, unlisted: list[StoredFeed]) -> list[Imported]:
        def paused(stored: StoredFeed) -> StoredFeed | None:
            return match_row.paused_by_list(stored, PAUSE_REASONS.dropped, PAUSE_REASONS)

        def pause(feed: StoredFeed) -> Imported | None:
            if _is_paused(feed) or not (self._dry_run or feeds.change(ctx, feed, paused)):
                return None
            return replace(self._result(feed, ImportStatus.PAUSED), changes=("no longer listed",))

        return [result for result in self._import.side_by_side(pause, unlisted) if result]

    def _result(self, feed: StoredFeed, status: ImportStatus) -> Imported:
        return result_for(feed, _DRY_RUN_STATUS.get(status, status) if self._dry_run else status)


def _merge(ctx: Context, first: _ListedFeed, later: _ListedFeed, defaults: Mapping[str, str]) -> None:
    """Add what a later row says about the same feed. If it raises `InvalidInput`, `first` is unchanged."""
    for name, text in later.own_settings.items():
        if first.own_settings.get(name, text) != text:
            raise InvalidInput("its feed is listed earlier with another value", name)
    own = {**first.own_settings, **later.own_settings}
    first.new_feed = replace(
        first.new_feed,
        tags=identifiers.checked_tags((*first.new_feed.tags, *later.new_feed.tags)),
        settings=merged_settings(ctx, defaults, own),
        login=first.new_feed.login or later.new_feed.login,
        channel=first.new_feed.channel if first.new_feed.channel.title else later.new_feed.channel,
    )
    first.own_settings, first.paused = own, first.paused or later.paused


def _cost(wanted: _ListedFeed | None) -> int:
    """Weigh a row. What its feed has now counts too, since the sync may take that away."""
    if wanted is None:
        return 1
    row = wanted.new_feed
    tags, settings = (wanted.feed.profile.tags, wanted.feed.profile.settings) if wanted.feed else ((), {})
    adding = import_batches.cost(len(row.tags), row.settings, has_login=row.login is not None)
    return max(adding, import_batches.cost(len(tags), settings, has_login=False))


def _is_paused(feed: StoredFeed) -> bool:
    return feed.state.health is Health.PAUSED
