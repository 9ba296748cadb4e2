"""Taking the steps that a seen-set lists as pending: adds, edits, returns, departures and removals.

Each is safe to repeat.
"""

from collections.abc import Callable, Mapping, Sequence, Set
from functools import lru_cache, partial

from feedweir.entries import removals, writer
from feedweir.entries.cross_feed import DuplicateKeys, duplicate_keys
from feedweir.entries.documents import clip_channel, reread
from feedweir.entries.hooks import hooks_for
from feedweir.entries.writer import NewItem, revise
from feedweir.identity import parser_upgrade, wording
from feedweir.identity.seen import Action, Pending, SeenSet, Step, entry_uid
from feedweir.identity.signals import signals_of
from feedweir.jobs import changes
from feedweir.model.documents import Document, Item
from feedweir.model.values import replace
from feedweir.parsing.html.sanitiser import sanitise_item
from feedweir.ports import Context
from feedweir.store import entries, last_seen
from feedweir.store.entries import StoredEntry
from feedweir.store.feeds import StoredFeed

_BATCH = 100  # This many entries are sanitised and put at once.
_ItemsById = dict[str | None, list[Item]]


def apply_steps(
    ctx: Context,
    feed: StoredFeed,
    seen: SeenSet,
    pending: Pending,
    document: Document,
    text_of: wording.TextOf = wording.text_of,
) -> list[StoredEntry]:
    """Take the pending steps, and return the entries that were added."""
    added = _add_entries(ctx, feed, seen, pending, document, text_of)
    just_added = {entry.uid for entry in added}
    _apply_edits(ctx, feed, seen, pending, document, just_added)
    _save_deferred_edits(ctx, feed, seen, pending)
    last_seen.mark_departed(ctx.table, _uids(feed, pending, Action.LEAVE), pending.poll, pending.previous_poll_at)
    last_seen.mark_returned(ctx.table, _uids(feed, pending, Action.RETURN), pending.poll)
    _undo_removals(ctx, feed, pending, just_added)
    _apply_removals(ctx, feed, pending, document)
    return added


def _undo_removals(ctx: Context, feed: StoredFeed, pending: Pending, just_added: Set[str]) -> None:
    # An item that the seen-set had forgotten comes back as an add, and one in a replayed push as an edit.
    edits = (Action.EDIT, Action.EDIT_OR_RESTORE) if feed.profile.push_only else ()
    actions = (Action.RETURN, Action.ADD, Action.ADD_INITIAL, *edits)
    listed = {uid for action in actions for uid in _uids(feed, pending, action)}
    removals.relist(ctx, sorted(listed - just_added), pending.fetch_id)


def _apply_removals(ctx: Context, feed: StoredFeed, pending: Pending, document: Document) -> None:
    for action, seed, position in pending.steps:
        if action is Action.BURY and position < len(document.tombstones):
            removals.bury(ctx, entry_uid(feed.id, seed), pending.fetch_id, document.tombstones[position])
        elif action is Action.UNLIST:
            removals.unlist(ctx, entry_uid(feed.id, seed), pending.fetch_id)
        elif action is Action.BURY_FORGOTTEN:
            changes.wake(ctx, removals.BURY_FORGOTTEN, pending.fetch_id)


def _add_entries(
    ctx: Context, feed: StoredFeed, seen: SeenSet, pending: Pending, document: Document, text_of: wording.TextOf
) -> list[StoredEntry]:
    new = _steps_with_items(pending, document, Action.ADD, Action.ADD_INITIAL)
    if not new:
        return []
    title = clip_channel(document.channel).title or feed.profile.channel.title
    by_seed = duplicate_keys({step.seed: item for step, item in new}, seen, text_of)
    items = [
        NewItem(entry_uid(feed.id, step.seed), item, step.action is Action.ADD_INITIAL, order)
        for order, (step, item) in enumerate(new)
    ]
    keys = {each.uid: by_seed[step.seed] for each, (step, _) in zip(items, new, strict=True)}
    added: list[StoredEntry] = []
    for first in range(0, len(items), _BATCH):
        batch = items[first : first + _BATCH]
        built = writer.build_all(feed, batch, pending.fetch_id, poll=pending.poll, feed_title=title)
        added += _put_batch(ctx, feed, built, keys)
    return added


def _apply_edits(
    ctx: Context, feed: StoredFeed, seen: SeenSet, pending: Pending, document: Document, just_added: Set[str]
) -> None:
    # An item that the seen-set had forgotten finds its entry there already, and may have been edited meanwhile.
    adds = _steps_with_items(pending, document, Action.ADD, Action.ADD_INITIAL)
    edits = _steps_with_items(pending, document, Action.EDIT, Action.EDIT_OR_RESTORE)
    returned = set(_uids(feed, pending, Action.RETURN))
    items_in = lru_cache(maxsize=4)(partial(_items_by_id, ctx))
    seen_is_current = not (feed.profile.push_only or parser_upgrade.is_due(seen))
    edited = []
    for step, item in adds + edits:
        uid = entry_uid(feed.id, step.seed)
        # The seen-set proves an edit only if it held the item as today's parser reads it.
        is_proven = step.action is Action.EDIT and uid not in returned and seen_is_current
        if uid in just_added or (not is_proven and _is_only_read_better(ctx, uid, item, items_in)):
            continue
        changed = revise(ctx, feed, uid, pending.fetch_id, item)
        # A fetched article hides an edit of the item's text, so an edit may leave the entry unchanged.
        if changed or step.action in (Action.EDIT, Action.EDIT_OR_RESTORE):
            edited.append(uid)
        if not changed and step.action is Action.EDIT_OR_RESTORE:
            entries.restore(ctx, writer.build(feed, uid, item, pending.fetch_id, poll=pending.poll, initial=False))
    _restart_hooks(ctx, feed, edited, pending.fetch_id, document)


def _steps_with_items(pending: Pending, document: Document, *actions: Action) -> list[tuple[Step, Item]]:
    steps = (step for step in pending.steps if step.action in actions and step.position < len(document.items))
    return [(step, document.items[step.position]) for step in steps]


def _uids(feed: StoredFeed, pending: Pending, action: Action) -> list[str]:
    return [entry_uid(feed.id, step.seed) for step in pending.steps if step.action is action]


def _restart_hooks(ctx: Context, feed: StoredFeed, uids: Sequence[str], fetch_id: str, document: Document) -> None:
    for hooks in hooks_for(ctx) if uids else ():
        hooks.restart(ctx, feed, uids, fetch_id, document)


def _save_deferred_edits(ctx: Context, feed: StoredFeed, seen: SeenSet, pending: Pending) -> None:
    """Save the deferred edits of items that have left the feed, from the last payload that listed them."""
    due = {step.seed for step in pending.steps if step.action is Action.SAVE_LAST}
    if not (due and pending.unsaved_in and (found := reread(ctx, pending.unsaved_in))):
        return
    _, last = found
    items = {signals_of(item, last.channel.site_url)._replace(sketch=0): item for item in last.items}
    edited = []
    for known in seen.rows:
        if known.seed in due and (item := items.get(known.departed().signals)):
            uid = entry_uid(feed.id, known.seed)
            revise(ctx, feed, uid, pending.unsaved_in, item)
            edited.append(uid)
    _restart_hooks(ctx, feed, edited, pending.unsaved_in, last)


def _put_batch(
    ctx: Context, feed: StoredFeed, new: list[StoredEntry], keys: Mapping[str, DuplicateKeys]
) -> list[StoredEntry]:
    for hooks in hooks_for(ctx):
        new = [hooks.marked(entry, ctx.settings) for entry in new]
    added = writer.add(ctx, new, keys)
    # The rest were dropped as duplicates, or put by a run that may have died before it started their work.
    rest = sorted({entry.uid for entry in new} - {entry.uid for entry in added})
    stored = [*added, *(entries.read(ctx, rest) if rest else ())]
    for hooks in hooks_for(ctx, *stored):
        hooks.start(ctx, feed, stored)
    return added


def _is_only_read_better(ctx: Context, uid: str, item: Item, items_in: Callable[[str], _ItemsById]) -> bool:
    """Whether the item differs from its entry only because today's parser reads it better, with no publisher's edit.

    The seen-set can tell for the items that a feed lists (see identity.parser_upgrade). For the rest, the entry's
    payload is parsed again.
    """
    for entry in entries.read(ctx, [uid]):
        if sanitise_item(item) != entry.article:
            return _without_offset(item) in items_in(entry.raw_refs[-1].fetch_id).get(item.native_id, [])
    return False


def _items_by_id(ctx: Context, fetch_id: str) -> _ItemsById:
    by_id: _ItemsById = {}
    if found := reread(ctx, fetch_id):
        for item in found[1].items:
            by_id.setdefault(item.native_id, []).append(_without_offset(item))
    return by_id


def _without_offset(item: Item) -> Item:
    return replace(item, offset=None, length=None)
