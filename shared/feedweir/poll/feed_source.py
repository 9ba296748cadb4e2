"""The source for anything that serves all its items in one document: a feed, or any other format with a parser."""

from collections.abc import Callable

from feedweir.entries import documents, ingest
from feedweir.entries.documents import parse_response
from feedweir.errors import FetchError, NotFound, ParseError
from feedweir.fetching.meta_refresh import fetch_feed
from feedweir.fetching.policy import RequestPolicy
from feedweir.fetching.responses import body_hash, conditional_headers, response_error, status_error, with_advice
from feedweir.model.documents import Document
from feedweir.model.entries import Payload
from feedweir.model.feeds import Profile
from feedweir.model.jobs import Lane
from feedweir.model.values import replace
from feedweir.model.web import Response
from feedweir.poll import superseded
from feedweir.poll.fetch_seam import Fetched, SharedFetch
from feedweir.poll.gist import gist_of, is_at_rest
from feedweir.poll.reparse import reparse
from feedweir.poll.source import DIRTY_GRACE, Attempt, Findings, ReparseResult, ReplayResult, Source, WrongSource
from feedweir.ports import Context
from feedweir.seams import SourceKind
from feedweir.store import feeds, payloads
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed

_FEED_FORMATS = {"rss", "rdf", "atom", "json"}  # A feed's channel has one of these, and a source may share the name.


class FeedSource(Source):
    """Steps 3 to 6 of a poll, for an address whose one response lists all its items."""

    def read(self, ctx: Context, feed: StoredFeed, attempt: Attempt) -> Findings:
        source_changed = _has_source_changed(ctx, feed)
        fetched = self._fetch_or_share(ctx, feed, attempt, conditional=not source_changed)  # 3. Fetch.
        if fetched.response and (source_changed or not feed.state.successes):
            _check_type(ctx, fetched.response)
        missed = ReplayResult()
        if fetched.missed:
            missed = self.replay(ctx, replace(feed, state=replace(feed.state, dirty=fetched.missed)), None)
        last_hash = None if source_changed else feed.state.hash
        findings = self._store_and_ingest(ctx, feed, fetched, attempt, last_hash)
        return replace(findings, added=missed.added + findings.added, settled=missed.settled | findings.settled)

    def _fetch_or_share(self, ctx: Context, feed: StoredFeed, attempt: Attempt, *, conditional: bool) -> Fetched:
        for line in ctx.registry.of(SharedFetch).values():
            if line.applies(feed, ctx.settings):
                return line.fetch.load()(ctx, feed, _policy_of(attempt), conditional)
        return _outcome_of(lambda: self.fetch(ctx, feed, attempt, conditional=conditional))

    def _store_and_ingest(
        self, ctx: Context, feed: StoredFeed, fetched: Fetched, attempt: Attempt, last_hash: str | None
    ) -> Findings:
        response = fetched.response
        findings = Findings(response=response, error=fetched.error, share=fetched.share)
        if response is None or not _is_worth_storing(response, last_hash):
            return findings
        gist = gist_of(response, feed.state, ctx.settings)
        if last_hash and gist and gist == feed.state.gist and not _has_leftovers(ctx, feed, fetched, attempt):
            return findings
        payload = _store(ctx, feed, response, attempt)  # 4. Store the payload.
        if not attempt.ticket:  # The commit will clear the dirty mark that `_store` made.
            findings = replace(findings, settled=frozenset([payload.fetch.fetch_id]))
        if status_error(response):
            return findings
        return self._ingest(ctx, feed, payload, findings, gist)  # 5. Match its items. 6. Put entries, and apply edits.

    def fetch(self, ctx: Context, feed: StoredFeed, attempt: Attempt, *, conditional: bool) -> Response:
        """Make the request of step 3. A source that needs another kind of request overrides this."""
        return _request(ctx, feed, _policy_of(attempt), conditional)

    def replay(self, ctx: Context, feed: StoredFeed, revision: int | None) -> ReplayResult:
        leftovers = [] if revision is None else list(payloads.ids(ctx.blobs, feed.id, revision))
        added: list[StoredEntry] = []
        settled = set()
        for fetch_id in sorted({*feed.state.dirty, *leftovers}, key=lambda each: (payloads.time_of(each), each)):
            try:
                payload = payloads.get(ctx.blobs, fetch_id)
                if 200 <= payload.fetch.http_status < 300:
                    added += ingest.ingest(ctx, feed, payload, documents.read(ctx, payload), replay=True).added
            except ParseError:
                pass  # A payload that cannot be parsed has no items to lose.
            except NotFound:
                if ctx.clock.now() - payloads.time_of(fetch_id) < DIRTY_GRACE:
                    continue
            settled.add(fetch_id)
        return ReplayResult(tuple(added), frozenset(settled))

    def check(self, ctx: Context, profile: Profile, policy: RequestPolicy) -> Profile:
        parse_response(ctx, fetch_feed(ctx, profile.url, policy, profile.credentials))
        return profile

    def reparse(self, ctx: Context, feed: StoredFeed) -> ReparseResult:
        return reparse(ctx, feed)

    def read_document(self, ctx: Context, feed: StoredFeed, payload: Payload) -> Document:
        """Parse what a poll has just fetched. Raises ParseError, which fails the poll."""
        return documents.read(ctx, payload)

    def _ingest(
        self, ctx: Context, feed: StoredFeed, payload: Payload, findings: Findings, gist: str | None
    ) -> Findings:
        with ctx.ingesting():
            try:
                document = self.read_document(ctx, feed, payload)
            except ParseError as problem:
                return replace(findings, error=findings.cut or with_advice(problem))
            superseded.ensure_not_removed(ctx, feed)  # Waiting for the lock, and parsing, can take long.
            with ctx.tracer.span("store", items=len(document.items)):
                done = ingest.ingest(ctx, feed, payload, document)
        return replace(
            findings,
            document=document,
            added=done.added,
            seen_version=done.seen_version,
            gist=gist if gist and is_at_rest(document, done.seen, ctx.clock.now()) else None,
            skipped=done.seen.skipped,
            filtered=done.seen.filtered,
            unsettled=done.seen.unsettled,
            turned_over=done.turned_over,
        )


SOURCE = FeedSource()


def fetch_alone(ctx: Context, feed: StoredFeed, policy: RequestPolicy, conditional: bool) -> Fetched:
    """Make the feed's own request."""
    return _outcome_of(lambda: _request(ctx, feed, policy, conditional))


def _request(ctx: Context, feed: StoredFeed, policy: RequestPolicy, conditional: bool) -> Response:
    headers = conditional_headers(feed.state.etag, feed.state.modified) if conditional else {}
    return fetch_feed(ctx, feed.profile.url, policy, feed.profile.credentials, headers)


def _outcome_of(request: Callable[[], Response]) -> Fetched:
    try:
        response = request()
    except FetchError as problem:
        return Fetched(error=problem)
    return Fetched(response, response_error(response))


def _policy_of(attempt: Attempt) -> RequestPolicy:
    return replace(attempt.policy, small_body=attempt.lane in (Lane.POLL, Lane.SLOW))


def _has_source_changed(ctx: Context, feed: StoredFeed) -> bool:
    """Whether the last poll read the address in another way, so that its validators and hash say nothing now."""
    read_as = feed.profile.channel.type
    return read_as != ctx.settings.source and read_as in ctx.registry.of(SourceKind).keys() - _FEED_FORMATS


def _check_type(ctx: Context, response: Response) -> None:
    """Raise WrongSource if the address was added with no type, and another kind of source recognises what it serves."""
    if ctx.settings.type == "auto" and not response_error(response):
        for kind in ctx.registry.of(SourceKind).values():
            if kind.recognises and kind.recognises.load()(response):
                raise WrongSource(kind.name)


def _is_worth_storing(response: Response, last_hash: str | None) -> bool:
    if response.status == 304:
        return False
    if response_error(response):
        return bool(response.body)
    return body_hash(response.body) != last_hash


def _has_leftovers(ctx: Context, feed: StoredFeed, fetched: Fetched, attempt: Attempt) -> bool:
    """Whether the seen-set may have taken in another payload since the last committed document."""
    if feed.state.dirty or feed.state.set_aside or fetched.missed:
        return True
    return attempt.unfinished is not None and any(payloads.ids(ctx.blobs, feed.id, attempt.unfinished))


def _store(ctx: Context, feed: StoredFeed, response: Response, attempt: Attempt) -> Payload:
    superseded.ensure_current(ctx, feed)
    fetch_id = payloads.new_id(feed.id, feed.job.revision, ctx.clock.now())
    if not attempt.ticket:  # No message would come again after a crash, so the mark has the payload replayed.
        feeds.mark_dirty(ctx, feed, fetch_id)
    return payloads.put(ctx.blobs, fetch_id, feed.id, response)
