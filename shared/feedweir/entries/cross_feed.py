"""Duplicates across feeds. The first entry to claim a link or a text is the original; others are marked or dropped."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from feedweir import urls
from feedweir.entries import succession
from feedweir.identity import wording
from feedweir.identity.seen import SeenSet
from feedweir.model.documents import Item
from feedweir.model.values import replace
from feedweir.ports import Context, Key
from feedweir.store import duplicate_claims, entries
from feedweir.store.duplicate_claims import Holder
from feedweir.store.entries import StoredEntry

_WAITS = (0, 0.05, 0.25, 1.0, 2.0)  # These seconds give another worker time to put an original that it has claimed.
LONG_TEXT = 200  # Texts with fewer characters than this, spaces aside, can be equal by chance.


class DuplicateKeys(NamedTuple):
    """The link and the text by which an entry's article can be recognised in another feed."""

    link: str | None
    text: str | None
    link_is_shared: bool


def duplicate_keys(
    items: Mapping[bytes, Item], seen: SeenSet, text_of: wording.TextOf = wording.text_of
) -> dict[bytes, DuplicateKeys]:
    """Return each item's keys, by seed. A link or a text that the feed gives to several items identifies none."""
    signals_by_seed = {known.seed: known.signals for known in seen.rows}
    links = Counter((signals.host, signals.link) for signals in signals_by_seed.values())
    texts = Counter(signals.text for signals in signals_by_seed.values())
    found = {}
    for seed, item in items.items():
        link = text = None
        if signals := signals_by_seed.get(seed):
            if item.canonical_link and signals.link:
                address = urls.normalise(item.canonical_link)
                link = "".join(address) if address.host else None
            words = text_of(item.content or item.summary).unspaced
            text = words if texts[signals.text] == 1 and len(words) >= LONG_TEXT else None
        found[seed] = DuplicateKeys(link, text, link_is_shared=bool(signals and links[signals.host, signals.link] > 1))
    return found


def add(ctx: Context, new: Sequence[StoredEntry], keys_by_uid: Mapping[str, DuplicateKeys]) -> list[StoredEntry]:
    """Put the new entries, marking or dropping the copies. Returns those that were put."""
    links = {entry.uid: keys_by_uid[entry.uid].link for entry in new}
    for entry in new:
        shared_link = links.pop(entry.uid) if keys_by_uid[entry.uid].link_is_shared else None
        if shared_link:  # The link's first item claimed it, before anything showed that it was shared.
            key = duplicate_claims.key_of(entry.tenant_id, "link", shared_link)
            duplicate_claims.invalidate(ctx.table, key, entry.feed_id)
    by_link, link_claims = _claim_values(ctx, new, "link", links)
    # Only a link's winner claims the text, or two copies could each lose one claim to the other.
    winners = [entry for entry in new if entry.uid not in by_link]
    by_text, _ = _claim_values(ctx, winners, "text", {uid: each.text for uid, each in keys_by_uid.items()})
    for uid in by_text.keys() & link_claims.keys():  # A third copy must name the original, and not this copy.
        duplicate_claims.transfer(ctx.table, link_claims[uid], by_text[uid])

    originals = by_link | by_text
    marked = [
        replace(entry, duplicate_of=originals[entry.uid].uid) if entry.uid in originals else entry for entry in new
    ]
    placed = succession.with_living_originals(ctx, marked)
    added = _put(ctx, placed)
    # An original may have been removed meanwhile, by a worker that could not yet see these.
    succession.hand_over(ctx, [entry.duplicate_of for entry in added if entry.duplicate_of])
    return added


def _put(ctx: Context, marked: Sequence[StoredEntry]) -> list[StoredEntry]:
    if ctx.settings.cross_feed_duplicates == "mark":
        succession.enlist(ctx, marked)
        return entries.add(ctx, marked)
    # Our originals go first, since another worker may be waiting for them while we wait for its own.
    added = entries.add(ctx, [entry for entry in marked if not entry.duplicate_of])
    kept = _without_an_original(ctx, [entry for entry in marked if entry.duplicate_of])
    succession.enlist(ctx, kept)
    return added + entries.add(ctx, kept)


def claim(ctx: Context, wanted: Mapping[Key, Holder]) -> dict[Key, Holder]:
    """Claim the keys for as long as entries are kept. Returns the holder of each."""
    return duplicate_claims.claim(ctx.table, wanted, succession.claim_expiry(ctx))


def _claim_values(
    ctx: Context, new: Sequence[StoredEntry], kind: str, values: Mapping[str, str | None]
) -> tuple[dict[str, Holder], dict[str, Key]]:
    """Claim the values. Returns, by uid, the other feeds' entries that hold a claim, and the claims that were won."""
    keys = [
        (entry, duplicate_claims.key_of(entry.tenant_id, kind, value))
        for entry in new
        if (value := values.get(entry.uid))
    ]
    holders = claim(ctx, {key: Holder(entry.uid, entry.feed_id) for entry, key in keys})
    return (
        {entry.uid: holders[key] for entry, key in keys if holders[key].uid and holders[key].feed_id != entry.feed_id},
        {entry.uid: key for entry, key in keys if holders[key].uid == entry.uid},
    )


def _without_an_original(ctx: Context, copies: list[StoredEntry]) -> list[StoredEntry]:
    """Return the copies whose original is not stored. They are kept, since a claim's holder may have died for good."""
    for wait in _WAITS:
        if copies:
            ctx.clock.sleep(wait)
            found = ctx.table.get([entries.key_of(str(copy.duplicate_of)) for copy in copies])
            copies = [copy for copy, original in zip(copies, found, strict=True) if not original]
    return copies
