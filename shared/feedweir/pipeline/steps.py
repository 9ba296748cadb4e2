"""Carrying out what a seen-set lists as pending. Every step can be taken twice."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from feedweir.identity import upgrade, wording
from feedweir.identity.duplicates import Likeness, likenesses
from feedweir.identity.seen import Action, Pending, SeenSet, Step, entry_uid
from feedweir.identity.signals import signals_of
from feedweir.model.documents import Document, Item
from feedweir.model.entries import RawRef
from feedweir.parsing.sanitising import finish
from feedweir.pipeline import duplicates, extras, full_text, report
from feedweir.pipeline.conclude import bounded
from feedweir.pipeline.documents import reread
from feedweir.pipeline.rereading import EarlierReadings
from feedweir.ports import Context
from feedweir.store import entries, payloads, presence
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed

_BATCH = 100  # entries sanitised and put at once


def carry_out(
    ctx: Context,
    feed: StoredFeed,
    seen: SeenSet,
    pending: Pending,
    document: Document,
    of_markup: wording.OfMarkup = wording.of_markup,
) -> list[StoredEntry]:
    """Gives the entries that it added."""

    def with_items(*actions: Action) -> list[tuple[Step, Item]]:
        steps = (step for step in pending.steps if step.action in actions and step.position < len(document.items))
        return [(step, document.items[step.position]) for step in steps]

    def uids(action: Action) -> list[str]:
        return [entry_uid(feed.id, step.seed) for step in pending.steps if step.action is action]

    added: list[StoredEntry] = []
    if new := with_items(Action.ADD, Action.ADD_INITIAL):
        title = bounded(document.channel).title or feed.profile.channel.title
        by_seed = likenesses({step.seed: item for step, item in new}, seen, of_markup)
        likeness = {entry_uid(feed.id, seed): each for seed, each in by_seed.items()}
        for start in range(0, len(new), _BATCH):
            numbered = enumerate(new[start : start + _BATCH], start)
            batch = [_entry(feed, title, pending, step, item, order) for order, (step, item) in numbered]
            added += _add(ctx, feed, batch, likeness)
    # An item that the seen-set had forgotten finds its entry there already, and may have been edited meanwhile.
    just_added = {entry.uid for entry in added}
    edited, returned, earlier = [], set(uids(Action.RETURN)), EarlierReadings(ctx)
    seen_is_current = not (feed.profile.push_only or upgrade.is_due(seen))
    for step, item in (*new, *with_items(Action.EDIT, Action.EDIT_OR_RESTORE)):
        uid = entry_uid(feed.id, step.seed)
        # The seen-set vouches for an edit only if it held the item as today's parser reads it.
        is_vouched_for = step.action is Action.EDIT and uid not in returned and seen_is_current
        if uid in just_added or (not is_vouched_for and earlier.is_only_read_better(uid, item)):
            continue
        changed = revise(ctx, feed, uid, pending.fetch_id, item)
        # An article hides an edit of the item's text, so the entry may not have changed.
        if changed or step.action in (Action.EDIT, Action.EDIT_OR_RESTORE):
            edited.append(uid)
        if not changed and step.action is Action.EDIT_OR_RESTORE:
            entries.restore(ctx, _entry(feed, feed.profile.channel.title, pending, step, item, order=0))
    _renew_articles(ctx, feed, edited, pending.fetch_id, document)
    _save_last(ctx, feed, seen, pending)
    presence.leave(ctx.table, uids(Action.LEAVE), pending.poll, pending.previous_poll_at)
    presence.come_back(ctx.table, uids(Action.RETURN), pending.poll)
    return added


def revise(ctx: Context, feed: StoredFeed, uid: str, fetch_id: str, item: Item) -> bool:
    """Make the entry say what the item says, unless it has a later word. Gives whether it changed."""
    article = finish(item)

    def revised(entry: StoredEntry) -> StoredEntry | None:
        latest, was, now = entry.raw_refs[-1].fetch_id, entry.article.updated, ctx.clock.now()
        if payloads.order_of(latest) > payloads.order_of(fetch_id):
            return None
        overwritten = {ref.fetch_id for ref in entry.raw_refs[:-1]}
        if fetch_id in overwritten and payloads.order_of(latest) == payloads.order_of(fetch_id):  # in the same second
            return None
        if latest != fetch_id and was and article.updated and article.updated < was <= now:  # a stale mirror
            return None
        earlier = [ref for ref in entry.raw_refs if ref.fetch_id != fetch_id]
        refs = (*earlier[:1], *earlier[1:][2 - entries.MAX_RAW_REFS :], RawRef(fetch_id, item.offset, item.length))
        return replace(extras.edited(entry, article, ctx.settings), raw_refs=refs, tags=feed.profile.tags)

    changed = entries.change(ctx, uid, revised)
    if ctx.settings.media and article.enclosures:  # even if nothing changed: a run that died may have made the change
        for entry in entries.read(ctx, [uid]):
            extras.ask_for_copies(ctx, entry)
    return changed


def _renew_articles(ctx: Context, feed: StoredFeed, uids: Sequence[str], fetch_id: str, document: Document) -> None:
    """Have edited items' pages fetched again, unless their entries have a later word than this payload's."""
    if not (uids and ctx.settings.full_text):
        return
    latest = full_text.latest_by_link((item.canonical_link, item.published) for item in document.items)
    for uid in uids:
        for entry in entries.read(ctx, [uid]):
            if entry.page and payloads.order_of(entry.raw_refs[-1].fetch_id) <= payloads.order_of(fetch_id):
                extras.ask_for_articles(ctx, feed.profile.url, [entry], latest, renew=True)


def _save_last(ctx: Context, feed: StoredFeed, seen: SeenSet, pending: Pending) -> None:
    """Save the edits that were put off, from the last payload that listed their items."""
    due = {step.seed for step in pending.steps if step.action is Action.SAVE_LAST}
    if not (due and pending.unsaved_in and (found := reread(ctx, pending.unsaved_in))):
        return
    _, last = found
    items = {signals_of(item, last.channel.site_url)._replace(sketch=0): item for item in last.items}
    edited = []
    for known in seen.present + seen.departed:
        if known.seed in due and (item := items.get(known.departed().signals)):
            uid = entry_uid(feed.id, known.seed)
            revise(ctx, feed, uid, pending.unsaved_in, item)
            edited.append(uid)
    _renew_articles(ctx, feed, edited, pending.unsaved_in, last)


def _add(ctx: Context, feed: StoredFeed, new: list[StoredEntry], likeness: Mapping[str, Likeness]) -> list[StoredEntry]:
    added = duplicates.add(ctx, [extras.awaiting(entry, ctx.settings) for entry in new], likeness)
    report.new_entries(ctx, added)
    # The rest were dropped as duplicates, or put by a run that may have died before it asked.
    rest = sorted({entry.uid for entry in new} - {entry.uid for entry in added})
    extras.ask(ctx, feed.profile.url, [*added, *(entries.read(ctx, rest) if rest else ())])
    return added


def _entry(feed: StoredFeed, title: str | None, pending: Pending, step: Step, item: Item, order: int) -> StoredEntry:
    article = finish(item)
    return StoredEntry(
        uid=entry_uid(feed.id, step.seed),
        feed_id=feed.id,
        article=article,
        content_hash=entries.content_hash(article),
        first_seen=payloads.time_of(pending.fetch_id),
        first_poll=pending.poll,
        order=order,
        raw_refs=(RawRef(pending.fetch_id, item.offset, item.length),),
        initial=step.action is Action.ADD_INITIAL,
        tenant_id=feed.profile.tenant_id,
        tags=feed.profile.tags,
        feed_title=title,
    )
