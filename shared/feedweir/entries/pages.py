"""Ingesting a fetched page as an entry. A page and a feed's item are the same article if they have the same link."""

from collections.abc import Set

from feedweir import urls
from feedweir.entries import cross_feed, removals, writer
from feedweir.entries.cross_feed import LONG_TEXT, DuplicateKeys
from feedweir.entries.filters import filter_of
from feedweir.entries.ingest import finish_pending
from feedweir.entries.writer import revise
from feedweir.identity import wording
from feedweir.identity.seen import SeenItem, SeenSet, new_seed
from feedweir.identity.signals import signals_of
from feedweir.model.documents import Item
from feedweir.model.entries import Article
from feedweir.model.values import replace
from feedweir.parsing.html.sanitiser import redact_author_emails
from feedweir.ports import Context
from feedweir.settings import FEED
from feedweir.store import duplicate_claims, entries, feeds, records, seen
from feedweir.store.duplicate_claims import Holder
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed
from feedweir.store.seen import last_page_hash


def ingest_page(
    ctx: Context,
    feed: StoredFeed,
    fetch_id: str,
    url: str,
    item: Item,
    *,
    initial: bool,
    adds_only: bool = False,
    asked_for: str | None = None,
) -> list[StoredEntry]:
    """Put the page's entry, or revise it. Returns the entry if it is new, and is safe to repeat.

    `ctx.settings` must be the feed's. `asked_for` is the address that redirected to `url`, if one did. With
    `adds_only`, an entry that exists is left as it is.
    """
    item = replace(item, canonical_link=item.canonical_link or url)
    if ctx.settings.redact_emails:
        item = redact_author_emails(item)
    uid = removals.page_uid(ctx, feed.id, url)
    entry = writer.build(feed, uid, item, fetch_id, poll=max(feed.state.successes, 1), initial=initial)
    if known := records.read(ctx.table, entries.key_of(entry.uid)):
        if not adds_only:
            removals.page_is_back(ctx, entry.uid)
        if known.data["content_hash"] != entry.content_hash and not adds_only:
            revise(ctx, feed, entry.uid, fetch_id, item)
        _add_to_seen_set(ctx, feed, item)  # The run that put the entry may have died before this.
        return []
    if last_page_hash(ctx.table, feed.id, entry.uid):  # Its entry has expired.
        return []
    wanted = filter_of(ctx.settings)
    if wanted and not wanted(item):
        feeds.change(ctx, feed, _with_one_more_filtered)
        return []
    if _was_an_item(ctx, feed, {url, asked_for, item.canonical_link}):
        return []
    text = distinctive_text(entry.article)
    entry = replace(entry, duplicate_of=_find_original(ctx, feed, entry.uid, text) if text else None)
    link = "".join(urls.normalise(entry.article.canonical_link or url))
    added = writer.add(ctx, [entry], {entry.uid: DuplicateKeys(link, text, link_is_shared=False)})
    _add_to_seen_set(ctx, feed, item)
    return added


def _with_one_more_filtered(feed: StoredFeed) -> StoredFeed | None:
    return None if feed.removed else replace(feed, state=replace(feed.state, filtered=feed.state.filtered + 1))


def has_had_page(ctx: Context, feed: StoredFeed, url: str) -> bool:
    """Whether the feed has an entry for this address, or had one that has expired."""
    uid = removals.page_uid(ctx, feed.id, url)
    return bool(records.read(ctx.table, entries.key_of(uid)) or last_page_hash(ctx.table, feed.id, uid))


def _was_an_item(ctx: Context, feed: StoredFeed, addresses: Set[str | None]) -> bool:
    """Whether the feed has announced an item with one of these links, even one that the seen-set has forgotten."""
    links = [link for link in addresses if link]
    listed = seen.read(ctx, feed.id).seen
    pages = (signals_of(Article(canonical_link=link), feed.profile.channel.site_url) for link in links)
    announced = {(known.signals.host, known.signals.link) for known in listed.rows if not known.skipped}
    if any(page.link and (page.host, page.link) in announced for page in pages):
        return True
    if listed.forgotten is None and not listed.archived:
        return False
    # An entry that the seen-set no longer lists still holds the claim on its link.
    keys = [duplicate_claims.key_of(feed.profile.tenant_id, "link", "".join(urls.normalise(link))) for link in links]
    holders = [records.decode(Holder, record) for record in ctx.table.get(list(set(keys))) if record]
    own = {entries.key_of(holder.uid) for holder in holders if holder.feed_id == feed.id and holder.uid}
    return bool(own) and any(ctx.table.get(list(own)))


def _add_to_seen_set(ctx: Context, feed: StoredFeed, item: Item) -> None:
    """Note the page in an ordinary feed's seen-set, since the feed may later list a page that was added by hand."""
    if ctx.settings.source != FEED:
        return
    for _ in range(records.ATTEMPTS):
        stored = seen.read(ctx, feed.id)
        after = _with_page(stored.seen, item, feed.profile.channel.site_url)
        if after is stored.seen:
            return
        finish_pending(ctx, feed, stored)
        if seen.write(ctx, feed.id, stored, replace(after, pending=None)):
            return
    raise records.contention_error(seen.key_of(feed.id))


def distinctive_text(article: Article) -> str | None:
    """Return the article's words, if they are too many to equal another article's by chance."""
    words = wording.unspaced(wording.of_markup(article.content or article.summary))
    return words if len(words) >= LONG_TEXT else None


def _find_original(ctx: Context, feed: StoredFeed, uid: str, text: str) -> str | None:
    """Return the uid of the feed's earlier entry with this text. A site may serve one article at several addresses."""
    key = duplicate_claims.key_of(feed.id, "page", text)
    holder = cross_feed.claim(ctx, {key: Holder(uid, feed.id)})[key]
    return holder.uid if holder.uid != uid else None


def _with_page(listed: SeenSet, page: Article, site_url: str | None) -> SeenSet:
    """Add a row with the page's link and title to the seen-set. Returns `listed` itself if it has the link already."""
    signals = signals_of(Article(canonical_link=page.canonical_link, title=page.title), site_url)
    links = {(row.signals.host, row.signals.link) for row in listed.rows}
    if not signals.link or (signals.host, signals.link) in links:
        return listed
    # It is marked as skipped since the entry is the page's, which the item's shorter text must not replace.
    row = SeenItem(new_seed(signals, {row.seed for row in listed.rows}), signals, details=0, skipped=True)
    return replace(listed, departed=(row.departed(), *listed.departed))
