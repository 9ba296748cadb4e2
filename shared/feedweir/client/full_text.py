"""`client.full_text`: fetching the articles of entries that are already stored."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from feedweir.client.base import Api
from feedweir.client.paging import decode_cursor, encode_cursor
from feedweir.errors import InvalidInput
from feedweir.feeds import identifiers
from feedweir.frontier import page_states, page_store
from feedweir.frontier.enqueue import wake_crawl
from feedweir.frontier.model import PageStatus, Row
from feedweir.full_text.hooks import FullTextCounts, latest_dates_by_link, request_articles
from feedweir.jobs.dispatcher import INDEX_LAG
from feedweir.model.feeds import Health
from feedweir.model.values import replace
from feedweir.ports import Context
from feedweir.settings import FEED
from feedweir.store import entries
from feedweir.store.feeds import StoredFeed

_BATCH = 200  # entries


class FullTextApi(Api):
    """Fetches the full articles that stored entries link to."""

    def fetch(self, feed: str, *, again: bool = False) -> FullTextCounts:
        """Ask the workers to fetch the articles of the feed's entries. `again` includes those already fetched."""
        ctx, stored = self._find(feed)
        asked = [uid for uids, _ in _queue_all_articles(ctx, stored, again) for uid in uids]
        return FullTextCounts(feed_id=stored.id, asked=len(asked), pending=len(asked))

    def fetch_some(self, feed: str, *, again: bool = False, cursor: str | None = None) -> FullTextCounts:
        """Do `fetch` for up to 200 entries, newest first. Pass the result's `next_cursor` as `cursor` to continue."""
        ctx, stored = self._find(feed)
        after = decode_cursor(cursor, entries.SORT_KEY_PATTERN)
        sort_keys = list(islice(entries.sort_keys(ctx.table, stored.id, None, after), _BATCH + 1))
        asked, _ = _queue_articles(ctx, stored, sort_keys[:_BATCH], again)
        next_cursor = encode_cursor(sort_keys[_BATCH - 1]) if len(sort_keys) > _BATCH else None
        return FullTextCounts(feed_id=stored.id, asked=len(asked), pending=len(asked), next_cursor=next_cursor)

    def fetch_now(self, feed: str, *, again: bool = False) -> FullTextCounts:
        """Do `fetch` in this process. A page that has to be tried again later is left to the workers."""
        from feedweir.frontier.host_job import drain

        ctx, stored = self._find(feed)
        counts: Counter[str] = Counter()
        for uids, rows in _queue_all_articles(ctx, stored, again):
            if self._backend.has_own_bus:  # A stack's index shows a new row only after a moment.
                ctx.clock.sleep(INDEX_LAG.total_seconds())
            for host in {row.host for row in rows}:
                drain(self._backend.context(), host, lambda: False)
            latest = page_store.read(ctx.table, list({row.key for row in rows}))
            waiting = {want.entry_uid for row in latest if row for want in row.wants}
            counts.update("pending" if each.uid in waiting else each.full_text for each in entries.read(ctx, uids))
        done, failed, asked = counts["done"], counts["failed"], counts.total()
        return FullTextCounts(feed_id=stored.id, asked=asked, done=done, failed=failed, pending=asked - done - failed)

    def _find(self, feed: str) -> tuple[Context, StoredFeed]:
        """Return a context that has the feed's settings, and the feed."""
        ctx = self._backend.context()
        stored = identifiers.find_feed(ctx.table, feed)
        settings = ctx.settings.given(stored.profile.settings)
        if settings.source != FEED:
            raise InvalidInput(f"feed {stored.id} is a {settings.source}, whose entries are articles already", "feed")
        if stored.state.health is Health.PAUSED:
            raise InvalidInput(f"feed {stored.id} is paused; resume it first", "feed")
        return replace(ctx, settings=settings), stored


def _queue_all_articles(ctx: Context, feed: StoredFeed, again: bool) -> Iterator[tuple[list[str], list[Row]]]:
    sort_keys = list(entries.sort_keys(ctx.table, feed.id))
    for start in range(0, len(sort_keys), _BATCH):
        yield _queue_articles(ctx, feed, sort_keys[start : start + _BATCH], again)


def _queue_articles(ctx: Context, feed: StoredFeed, sort_keys: list[str], again: bool) -> tuple[list[str], list[Row]]:
    """Queue the articles of these entries. Return the uids of those queued, and the frontier's rows for them."""
    stored = entries.read(ctx, [entries.uid_at(sort_key) for sort_key in sort_keys])
    chosen = [entry for entry in stored if again or entry.full_text != "done"]
    # A link that items keep sharing is among the newest, wherever in the feed's past these entries are.
    newest = set(entries.newest_uids(ctx.table, feed.id, _BATCH)) - {entry.uid for entry in stored}
    latest = latest_dates_by_link([*stored, *entries.read(ctx, list(newest))])
    rows = request_articles(ctx, feed.profile.url, chosen, latest, renew=True)
    failed = [row for row in rows if row.status is PageStatus.FAILED]
    for row in failed:  # A user who asks does not want to wait out a back-off.
        page_store.change(ctx, row.key, lambda held: held and page_states.reset_for_retry(held))
    wake_crawl(ctx, (row.host for row in failed))
    return [entry.uid for entry in chosen], rows
