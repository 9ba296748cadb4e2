"""Requests entries' articles: when an entry is new, when its item is edited, and on demand."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from feedweir.entries.hooks import EntryHooks
from feedweir.frontier import enqueue
from feedweir.frontier.model import PageOrigin, Row, Submission, Want
from feedweir.full_text import merge
from feedweir.model.documents import Document
from feedweir.model.values import replace
from feedweir.parsing.plain_text import clip
from feedweir.ports import Context
from feedweir.settings import Settings
from feedweir.store import entries, payloads
from feedweir.store.entries import FullTextState, StoredEntry
from feedweir.store.feeds import StoredFeed
from feedweir.web.targets import can_be_fetched

_MAX_REASON = 300
_SAME_EDITION = timedelta(hours=12)  # Items with one link that are so close in time are taken to share an article.


class FullTextHooks(EntryHooks):
    def marked(self, entry: StoredEntry, settings: Settings) -> StoredEntry:
        return replace(entry, page=FullTextState("pending"))

    def carried_over(self, old: StoredEntry, edited: StoredEntry, settings: Settings) -> StoredEntry:
        page = old.page
        if not (page and page.status == "done"):
            return edited
        if reason := merge.why_too_short(old.article, edited.article):
            return replace(edited, page=FullTextState("failed", reason, page.fetch_id))
        return replace(edited, article=merge.merge_page(edited.article, replace(old.article, image_url=page.image_url)))

    def start(self, ctx: Context, feed: StoredFeed, stored: Sequence[StoredEntry]) -> None:
        if pending := [entry for entry in stored if entry.full_text == "pending"]:
            request_articles(ctx, feed.profile.url, pending, latest_dates_by_link(stored))

    def restart(self, ctx: Context, feed: StoredFeed, uids: Sequence[str], fetch_id: str, document: Document) -> None:
        """Fetch the pages again, except for entries that a later payload has edited."""
        latest = _latest_by_link((item.canonical_link, item.published) for item in document.items)
        for uid in uids:
            for entry in entries.read(ctx, [uid]):
                if entry.page and payloads.order_of(entry.raw_refs[-1].fetch_id) <= payloads.order_of(fetch_id):
                    request_articles(ctx, feed.profile.url, [entry], latest, renew=True)


HOOKS = FullTextHooks()


@dataclass(frozen=True, slots=True, kw_only=True)
class FullTextCounts:
    """How many of a feed's entries had their articles requested, and how those entries stand."""

    feed_id: str
    asked: int = 0
    done: int = 0
    failed: int = 0
    pending: int = 0  # Their pages are left to the workers.
    next_cursor: str | None = None  # It is None when there are no more entries to go through.


def latest_dates_by_link(stored: Iterable[StoredEntry]) -> dict[str, datetime]:
    """Map each of these entries' links to the date of the latest entry that has it."""
    return _latest_by_link((entry.article.canonical_link, _date_of(entry)) for entry in stored)


def request_articles(
    ctx: Context, feed_url: str, stored: Iterable[StoredEntry], latest: Mapping[str, datetime], *, renew: bool = False
) -> list[Row]:
    """Put the entries' pages in the frontier, and return their rows. With `renew`, no stored page will do.

    `latest` has the date of the feed's latest item for each link. A page such as /today has only that item's article.
    """
    submissions = []
    for entry in stored:
        link, date = entry.article.canonical_link, _date_of(entry)
        margin = timedelta() if entry.full_text == "done" else _SAME_EDITION
        if not link or not can_be_fetched(link):
            give_up_full_text(ctx, entry.uid, "the entry has no http or https link")
        elif latest.get(link, date) - date > margin:
            give_up_full_text(ctx, entry.uid, "a later item has the same link, so the page is no longer this one's")
        else:
            published = entry.article.updated or entry.article.published
            want = Want(entry.feed_id, entry.uid, published=published, renewal=int(renew))
            submissions.append(Submission(link, PageOrigin.FEED, want, parent=feed_url))
    return enqueue.submit(ctx, submissions) if submissions else []


def give_up_full_text(ctx: Context, uid: str, reason: str, fetch_id: str | None = None) -> None:
    """Mark the entry's full text as failed. An entry that already has its article keeps it."""
    failed = FullTextState("failed", clip(reason, _MAX_REASON), fetch_id)
    entries.change(ctx, uid, lambda entry: replace(entry, page=failed) if entry.full_text != "done" else None)


def _latest_by_link(dated: Iterable[tuple[str | None, datetime | None]]) -> dict[str, datetime]:
    return dict(sorted((link, date) for link, date in dated if link and date))  # A link's last pair is the one kept.


def _date_of(entry: StoredEntry) -> datetime:
    return entry.article.published or entry.first_seen
