"""`client.feeds`: adding, changing, polling and removing feeds."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from feedweir.client import feed_add, import_pages
from feedweir.client.feed_check import check_edits
from feedweir.client.feed_import import FeedImport, Imported
from feedweir.client.feed_list import FeedListApi
from feedweir.client.feed_sync import FeedSync
from feedweir.client.feed_views import feed_view, revival_view
from feedweir.client.results import Feed, Page, Poll, SubscribeResult
from feedweir.discovery import revival_state
from feedweir.discovery.revival_state import Revival
from feedweir.entries.views import entry_view
from feedweir.errors import FeedweirError, InvalidInput, NotFound, PublisherError
from feedweir.feeds import identifiers, updates
from feedweir.feeds.feed_input import FeedEdits, FirstPollPacer
from feedweir.feeds.logins import Login
from feedweir.fetching.policy import INTERACTIVE
from feedweir.jobs import changes, timing
from feedweir.jobs.recurring import notify_listeners
from feedweir.model.feeds import Health
from feedweir.model.jobs import PURGE
from feedweir.model.values import replace
from feedweir.parsing.lists.rows import Listed
from feedweir.poll.source import ReparseResult
from feedweir.retention.purge_feed import purge as purge_now
from feedweir.store import feeds, secrets
from feedweir.store.departures import LATE_WRITE_WINDOW
from feedweir.store.feeds import StoredFeed
from feedweir.store.token_masks import mask_of
from feedweir.tenants import meters, pace
from feedweir.tenants.values import QuotaExceeded
from feedweir.websub import WEBSUB, subscriptions


class FeedsApi(FeedListApi):
    """The subscribed feeds. A `feed` argument is a feed's id, a unique prefix of its id, or its address."""

    def add(
        self,
        url: str,
        *,
        tags: Iterable[str] = (),
        tenant_id: str | None = None,
        login: Login | None = None,
        check: bool = True,
        **settings: object,
    ) -> Feed:
        """Subscribe to `url` with any per-feed `settings`. If it is subscribed already, return that feed unchanged.

        With `check`, the address is fetched first. If it is a web page, its feed is looked for, and `NoFeed`, a
        `PublisherError`, is raised if there is none. Without `check`, no request is made.
        """
        return self.subscribe(url, tags=tags, tenant_id=tenant_id, login=login, check=check, settings=settings).feed

    def subscribe(
        self,
        url: str,
        *,
        tags: Iterable[str] = (),
        tenant_id: str | None = None,
        login: Login | None = None,
        check: bool = True,
        settings: Mapping[str, object] | None = None,
        within: float | None = None,
    ) -> SubscribeResult:
        """Do what `add` does, and also report whether the feed is new.

        If the search for a page's feed takes over `within` seconds, it raises `StillSearching`.
        """
        edits = FeedEdits(url=url, tags=tags, login=login, settings=settings or {})
        feed, created, found = feed_add.add(
            self._backend.context(), edits, tenant_id, check=check, within=within, catalogue=self._catalogue
        )
        return SubscribeResult(feed=self._view(feed), created=created, found=found)

    def add_many(
        self, addresses: Iterable[str], *, tags: Sequence[str] = (), tenant_id: str | None = None, **settings: object
    ) -> Iterator[Feed | FeedweirError]:
        """Subscribe with no checks, spreading out the first polls. Yield each address's feed, or its error."""
        pacer = FirstPollPacer(self._backend.base.clock)
        for url in addresses:
            edits = FeedEdits(url=url, tags=tags, settings=settings)
            try:
                feed, *_ = feed_add.add(self._backend.context(), edits, tenant_id, check=False, delay=pacer.delay())
            except QuotaExceeded as refusal:
                yield refusal
            except (InvalidInput, PublisherError) as problem:
                if isinstance(problem, InvalidInput) and problem.field != "url":
                    raise
                yield problem
            else:
                if feed.state.fetched is None:
                    pacer.added += 1
                yield self._view(feed)

    def import_rows(
        self,
        rows: Iterable[Listed],
        *,
        tags: Iterable[str] = (),
        tenant_id: str | None = None,
        dry_run: bool = False,
        **settings: object,
    ) -> Iterator[Imported]:
        """Subscribe to the rows of a list, such as `read_list` returns. No request is made.

        The work is done as you iterate. Each row gets a result, in order, and a bad row's has an `error`. `tags` are
        added to each row's, but a row's own tenant and settings win. A feed that exists already only gains tags. First
        polls are spread out. With `dry_run`, nothing is changed.
        """
        return FeedImport(self._backend, tags, tenant_id, settings).results(rows, dry_run=dry_run)

    def sync_rows(
        self,
        rows: Iterable[Listed],
        *,
        tags: Iterable[str] = (),
        tenant_id: str | None = None,
        source: str | None = None,
        complete: bool = True,
        dry_run: bool = False,
        **settings: object,
    ) -> Iterator[Imported]:
        """Do what `import_rows` does, and also make existing feeds match their rows' tags and settings.

        Feeds that an earlier sync added and the rows no longer list are paused, and their results come last. This
        covers the feeds of `tenant_id`, of the rows' tenants, and those last listed by `source`, which is any name for
        the list. No feed is paused as unlisted if a row fails, or if `complete` is false.
        """
        importer = FeedImport(self._backend, tags, tenant_id, settings)
        rows = list(rows)
        if not rows:
            raise InvalidInput("it lists no feeds, so there is nothing to sync with", "rows")
        return FeedSync(importer, source=source, complete=complete, dry_run=dry_run).results(rows)

    def import_page(
        self,
        rows: Iterable[Listed],
        *,
        within: float,
        cursor: str | None = None,
        sync: bool = False,
        tags: Iterable[str] = (),
        tenant_id: str | None = None,
        dry_run: bool = False,
    ) -> Page[Imported]:
        """Do what `import_rows` does, or with `sync` what `sync_rows` does, for about `within` seconds.

        If time runs out, the rows that are left have an `error` that says so, and the page has a `next_cursor`. Call
        again with that as `cursor` and the same other arguments, and the results begin at the first of those rows.
        """
        importer = FeedImport(self._backend, tags, tenant_id, {})
        return import_pages.import_page(importer, list(rows), sync=sync, dry_run=dry_run, cursor=cursor, within=within)

    def edit(
        self,
        feed: str,
        *,
        url: str | None = None,
        tags: Iterable[str] | None = None,
        add_tags: Iterable[str] = (),
        remove_tags: Iterable[str] = (),
        login: Login | None = None,
        check: bool = False,
        within: float | None = None,
        **settings: object,
    ) -> Feed:
        """Change only what is given. A setting of None goes back to the store's, and `Login()` drops credentials.

        With `check`, a new scraper, or a scraped feed's new address, is first tried as `add` would try it, with
        `within` seconds for a request.
        """
        edits = FeedEdits(
            url=url, tags=tags, add_tags=add_tags, remove_tags=remove_tags, login=login, settings=settings
        )
        ctx, stored = self._backend.context(), self._find(feed)
        if check:
            check_edits(ctx, stored.profile, edits, within)
        return self._view(updates.apply_edits(ctx, stored, edits))

    def get(self, feed: str, *, tenant_id: str | None = None) -> Feed:
        """Return one feed, or raise `NotFound`. With `tenant_id`, only that tenant's feeds are found."""
        return self._view(identifiers.find_feed(self._backend.context().table, feed, tenant_id=tenant_id))

    def id_of(self, feed: str, *, tenant_id: str | None = None) -> str:
        """Return the id that a name means for a tenant, which any method takes. A removed feed goes by its full id."""
        return identifiers.find_feed(self._backend.context().table, feed, tenant_id=tenant_id, removed_too=True).id

    def poll(self, feed: str, *, force: bool = False) -> Poll:
        """Poll the feed now, in this process. `force` ignores Retry-After, the host's budget and a tenant's quota."""
        from feedweir.client.feed_poll import fetch_found_pages, poll_in_process

        stored = _require_fetchable(self._find(feed))
        if not force:
            pace.check_refetch(stored, self._backend.base.clock.now())
        polled = poll_in_process(self._backend.context(), stored, max_wait=None if force else INTERACTIVE.max_wait)
        if polled.pages:
            polled = fetch_found_pages(self._backend.context(), polled)
        new_entries = tuple(entry_view(entry, None, polled.feed.state) for entry in polled.added)
        error = polled.error and mask_of(polled.feed.profile).message(polled.error)
        return Poll(
            outcome=polled.outcome,
            error=error,
            feed=self._view(polled.feed),
            new_entries=new_entries,
            updated_uids=polled.updated,
            removed_uids=polled.removed,
        )

    def revival(self, feed: str) -> Revival:
        """Report the addresses that replaced the feed's lost ones, and those that are only suggested."""
        stored = self._find(feed)
        return revival_view(revival_state.read(self._backend.base.table, stored.id), stored.profile)

    def reparse(self, feed: str) -> ReparseResult:
        """Parse the feed's stored payloads again, to correct its entries and add any that were missed."""
        stored = self._find(feed)
        ctx = self._backend.context().for_feed(stored.profile)
        return ctx.source.source.load().reparse(ctx, stored)

    def refetch(self, feed: str) -> Feed:
        """Ask the workers to poll the feed now, or at `schedule.held_until` if its server has asked for a pause."""
        ctx = self._backend.context()
        stored, held_until = updates.refetch(ctx, _require_fetchable(self._find(feed)))
        return feed_view(ctx, stored, held_until)

    def pause(self, feed: str) -> Feed:
        """Stop polling the feed until it is resumed."""
        return self._view(self._change(feed, lambda stored: updates.paused(stored, "paused by hand")))

    def resume(self, feed: str) -> Feed:
        """Start polling a paused feed again. A feed that is not paused is left as it is."""
        clock = self._backend.context().clock

        def resumed(stored: StoredFeed) -> StoredFeed:
            return updates.resumed(stored, clock.now()) if stored.state.health is Health.PAUSED else stored

        return self._view(self._change(feed, resumed))

    def remove(self, feed: str, *, purge: bool = False, within: float = math.inf) -> Feed:
        """Unsubscribe from the feed. Its entries and payloads stay until they expire.

        `purge` deletes them, now or in a later call with the feed's id. A job deletes whatever is left after `within`
        seconds.
        """
        ctx = self._backend.context()
        stored = identifiers.find_feed(ctx.table, feed, removed_too=purge)
        now = ctx.clock.now()

        def removed(current: StoredFeed) -> StoredFeed:
            profile = replace(current.profile, removed_at=now)
            return replace(current, profile=profile, job=timing.suspend(current.job))

        if purge:  # This comes first, so that the job finishes the purge if this process does not.
            changes.wake(ctx, PURGE, stored.id, at=now + LATE_WRITE_WINDOW)
        meters.start(ctx.table, stored)
        stored = feeds.change(ctx, stored, removed) or stored
        if subscriptions.read(ctx.table, stored.id):
            changes.wake(ctx, WEBSUB, stored.id)
        feeds.release_addresses(ctx.table, stored)
        notify_listeners(ctx, stored.id)
        secrets.discard_unused(ctx.secrets, stored.profile, None)
        if purge:
            purge_now(ctx, stored.id, ctx.clock.time() + within)
        return self._view(stored)

    def _find(self, feed: str) -> StoredFeed:
        return identifiers.find_feed(self._backend.context().table, feed)

    def _change(self, feed: str, edit: Callable[[StoredFeed], StoredFeed]) -> StoredFeed:
        ctx = self._backend.context()
        if changed := feeds.change(ctx, self._find(feed), lambda stored: None if stored.removed else edit(stored)):
            return changed
        raise NotFound(f"the feed {feed!r} has just been removed")


def _require_fetchable(feed: StoredFeed) -> StoredFeed:
    if feed.profile.push_only:
        raise InvalidInput(f"{feed.profile.url} is push-only, so there is nothing to fetch", "feed")
    return feed
