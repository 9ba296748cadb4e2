"""Deciding which items of a feed's past have never been entries.

A backfill keeps a ledger, since thousands of archived items would push the live ones out of the seen-set. It is a
SeenSet that forgets nothing: `present` has the items that backfills took, and `departed` the feed's other entries.
"""

from collections.abc import Sequence
from datetime import datetime

from feedweir.identity import first_sync, matching
from feedweir.identity.matching import MatchOptions
from feedweir.identity.reconcile import ReconcileOptions
from feedweir.identity.seen import DEPARTED_KEPT, Action, SeenItem, SeenSet, Step, new_seed
from feedweir.identity.signals import Signals, signals_of, words_of
from feedweir.model.documents import Document
from feedweir.model.values import replace


def reconcile_archive(
    ledger: SeenSet, live: SeenSet, document: Document, options: ReconcileOptions, pruned: bool, polled: bool
) -> tuple[SeenSet, tuple[Step, ...]]:
    """Return the ledger with the document's missing items in it, and the steps that make their entries.

    `pruned` says that some entries may be gone that the seen-set has forgotten too. `polled` says that the document is
    the feed itself, as a poll once stored it.
    """
    items, listed = document.items, live.rows
    signals = [signals_of(item, document.channel.site_url) for item in items]
    positions = matching.distinct(signals, options.identity)
    how = MatchOptions(identity=options.identity, whole=False, text_at=lambda at: words_of(items[positions[at]]))

    def match_against(known: Sequence[SeenItem]) -> dict[int, SeenItem]:
        # Lists are matched one at a time, as an item that is in two would share every signal with itself.
        pairs = matching.pair([signals[position] for position in positions], [each.signals for each in known], how)
        return {positions[index]: known[other] for index, other in pairs.items()}

    def needs_entry(position: int) -> bool:
        if options.wanted and not options.wanted(items[position]):
            return False
        if known := in_live.get(position):
            return known.skipped and known.seed not in taken
        if polled and _id_and_link(signals[position]) in places:  # It is an earlier version of an edited item.
            return False
        date = signals[position].date
        return not (pruned and live.forgotten is not None and (not date or date >= live.forgotten))

    in_live, in_ledger = match_against(listed), match_against(ledger.present)
    entered = in_ledger.keys() | match_against(ledger.departed).keys()
    taken = {known.seed for known in ledger.present}
    places = {_id_and_link(known.signals) for known in (*listed, *ledger.departed) if not known.skipped} - {(0, 0)}
    new = [position for position in positions if position not in entered and needs_entry(position)]
    unknown = [position for position in new if position not in in_live]
    present = {known.seed for known in live.present}
    still_listed = [position for position, known in in_live.items() if known.seed in present]
    news = _news(first_sync.Listing.of(document, unknown, still_listed, options.now), live, options.followed, polled)
    seeds = taken | {known.seed for known in listed}
    rows, steps = [], []
    for position in first_sync.oldest_first(items, new, options.now):
        seed = in_live[position].seed if position in in_live else new_seed(signals[position], seeds)
        seeds.add(seed)
        rows.append(SeenItem(seed, signals[position], 0))
        steps.append(Step(Action.ADD if position in news else Action.ADD_INITIAL, seed, position))
    # Of an item's copies in an archive, the one updated last counts (RFC 5005 §4.2). Its entry knows when that was.
    for position, known in in_ledger.items():
        reworded = (known.signals.title, known.signals.text) != (signals[position].title, signals[position].text)
        if reworded and items[position].updated:
            steps.append(Step(Action.EDIT, known.seed, position))
    return replace(ledger, present=(*ledger.present, *rows)), tuple(steps)


def _news(listing: first_sync.Listing, live: SeenSet, followed: datetime, polled: bool) -> set[int]:
    """Return the items that came out after the feed was added, at `followed`, but that no poll has ingested."""
    if polled and len(live.departed) < DEPARTED_KEPT:  # Nothing is forgotten, so their poll never finished.
        return set(listing.new) - listing.new_before(followed)
    # Pages shift as items come out. What has no date, and stands above an item that is still listed, came after it.
    top = min(listing.known, default=0)
    shifted = {position for position in listing.new if position < top and not listing.dates[position]}
    return shifted if listing.stamped_at_once else shifted | listing.new_after(followed)


def _id_and_link(signals: Signals) -> tuple[int, int]:
    return signals.id, signals.link


def with_entries(ledger: SeenSet, entries: Sequence[Signals]) -> SeenSet:
    """Add the feed's existing entries to the ledger, so that a backfill does not repeat them."""
    known = matching.pair(entries, [each.signals for each in ledger.departed], MatchOptions(whole=False))
    rows = (SeenItem(bytes(8), signals, 0) for index, signals in enumerate(entries) if index not in known)
    return replace(ledger, departed=(*ledger.departed, *rows))


def mark_backfilled(live: SeenSet, ledger: SeenSet) -> SeenSet:
    """Clear `skipped` on the live items that a backfill has made entries of, so that their edits are followed."""
    taken = {known.seed for known in ledger.present}
    count = sum(known.skipped and known.seed in taken for known in live.rows)
    present, departed = (
        tuple(known._replace(skipped=False) if known.seed in taken else known for known in rows)
        for rows in (live.present, live.departed)
    )
    return replace(live, present=present, departed=departed, skipped=max(live.skipped - count, 0))
