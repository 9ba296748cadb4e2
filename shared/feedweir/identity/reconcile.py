"""Reconciling a document with the seen-set, which gives the next seen-set and the steps that follow from it."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from feedweir.identity import edits, first_sync, matching, removal_evidence, wording
from feedweir.identity.matching import MatchOptions, Pairs
from feedweir.identity.seen import DEPARTED_KEPT, Action, Churn, SeenItem, SeenSet, Step, new_seed, seed_of_id
from feedweir.identity.signals import Signals, details_of, signals_of, words_of
from feedweir.model.documents import Document, Item
from feedweir.model.values import replace

_NEWS_AFTER_A_GAP = 20  # This stands in for a first-sync limit of 0, which would leave nothing as news.


class Arrival(Enum):
    POLLED = auto()
    FROM_HUB = auto()  # A hub sent part of a feed that is polled too.
    PUSHED = auto()  # It came to a push-only feed, which has no past and whose ids are trusted.


@dataclass(frozen=True, slots=True, kw_only=True)
class ReconcileOptions:
    """The settings and circumstances under which a document is reconciled."""

    now: datetime
    followed: datetime  # This is when the feed was added.
    limit: int | None  # This is the first_sync_limit setting.
    identity: str = "auto"
    arrival: Arrival = Arrival.POLLED
    resync: bool = False  # The feed went unread for so long that only the newest of its new items are news.
    replay: bool = False  # The payload is not the feed as it stands now, as when a crash left it behind.
    revision: int | None = None  # The poll that stored the payload had this revision.
    wanted: Callable[[Item], bool] | None = None  # This applies the user's filters.
    chosen: Mapping[int, Action | None] | None = None  # Only these positions may be added, each in the way given.
    horizon: datetime | None = None  # After a move, this is when the old address was last up to date.
    archived: Sequence[SeenItem] = ()  # A backfill has made entries of these.
    text_of: wording.TextOf = wording.text_of
    match: Callable[[Sequence[Signals], Sequence[Signals], MatchOptions], Pairs] = matching.pair

    @property
    def trusted(self) -> str:
        """The one signal that identifies an item, or "auto"."""
        return "id" if self.arrival is Arrival.PUSHED and self.identity == "auto" else self.identity


def reconcile(seen: SeenSet, document: Document, options: ReconcileOptions) -> tuple[SeenSet, tuple[Step, ...]]:
    """Return the next seen-set and its steps. It is `seen` itself if the document brought nothing worth writing."""
    items, polled = document.items, options.arrival is Arrival.POLLED
    site_url, text_of = document.channel.site_url, options.text_of
    listed = [SeenItem(b"", signals_of(item, site_url, text_of), details_of(item, text_of)) for item in items]
    positions = matching.distinct([each.signals for each in listed], options.trusted)
    if dead := removal_evidence.dead_positions(document):
        positions = [position for position in positions if position not in dead]

    def match_against(known: Sequence[SeenItem], which: Sequence[int], *, whole: bool) -> dict[int, SeenItem]:
        def text_at(index: int) -> str:
            return words_of(items[which[index]], text_of)

        how = MatchOptions(identity=options.trusted, whole=whole, text_at=text_at)
        pairs = options.match([listed[at].signals for at in which], [each.signals for each in known], how)
        return {which[index]: known[other] for index, other in pairs.items()}

    # First, the items that were seen before. Some hubs pass on the whole feed, and not only what has changed in it.
    is_full_length = options.arrival is Arrival.FROM_HUB and len(positions) >= min(seen.widest, len(seen.present))
    matched = match_against(seen.rows, positions, whole=polled or is_full_length)
    rows, steps = _update_known(listed, matched, seen, options)
    seeds = {known.seed for known in seen.rows}
    new = [position for position in positions if position not in matched]
    if archived := [known for known in options.archived if known.seed not in seeds]:
        for position, known in match_against(archived, new, whole=False).items():
            rows[position] = listed[position]._replace(seed=known.seed)
            if edits.judge_pushed(known, rows[position]).save:
                steps.append(Step(Action.EDIT, known.seed, position))
        seeds.update(known.seed for known in archived)
        new = [position for position in new if position not in rows]

    # Then the new items. Each gets a row, even if it gets no entry.
    unwanted = {position for position in new if options.wanted and not options.wanted(items[position])}
    wanted = [position for position in new if position not in unwanted]
    actions = _choose_actions(document, wanted, list(matched), seen, options)
    for position, action in (actions | dict.fromkeys(unwanted)).items():
        signals, native_id = listed[position].signals, items[position].native_id
        by_id = seed_of_id(native_id, seeds) if options.trusted == "id" and native_id and signals.id else None
        seed = by_id or new_seed(signals, seeds)
        seeds.add(seed)
        rows[position] = SeenItem(seed, signals, listed[position].details, skipped=action is None)
        if action is not None:
            steps.append(Step(action, seed, position))

    # Last, the items that are no longer listed. An empty feed is mostly a publisher's mishap, and a part of one says
    # nothing about the rest.
    whole = polled and not document.truncated
    after = seen
    if polled and not options.replay:
        after, settling = _settle_deferred_edits(seen, {known.seed for known in rows.values()})
        steps += settling
    in_order = [rows[position] for position in sorted(rows)]
    is_complete = _is_complete(document, options)
    doubted_since = removal_evidence.doubted_since(seen, document, in_order, options.now) if is_complete else None
    partial = (doubted_since is not None) if is_complete else (options.replay or not (whole and items))
    buried = _bury(seen, document, in_order, options)
    after, left = _with_present(after, in_order, len(positions), buried.seeds, partial=partial)
    steps += [Step(Action.LEAVE, known.seed) for known in left if not known.skipped]
    steps += buried.steps
    if is_complete and not partial and left:
        unlisted = removal_evidence.unlisted(left, seen, in_order)
        steps += [Step(Action.UNLIST, known.seed) for known in unlisted if not known.skipped]
    if polled and not options.replay:
        heeded = tuple(map(removal_evidence.fingerprint, document.tombstones))
        after = replace(after, tombstones=heeded, doubted_since=doubted_since)
    if is_complete and not partial:
        after = replace(after, built=document.built)
    skipped = sum(action is None for action in actions.values())
    after = replace(after, synced=seen.synced or whole, skipped=seen.skipped + skipped)
    after = replace(after, filtered=seen.filtered + len(unwanted))
    if not seen.widest:
        after = replace(after, first_revision=options.revision)
    return (after if steps or _substance(after) != _substance(seen) else seen), tuple(steps)


def _is_complete(document: Document, options: ReconcileOptions) -> bool:
    """Whether the document is all that the feed has now. A feed's new address says nothing of the old one's items."""
    return document.complete and options.arrival is Arrival.POLLED and not options.replay and not options.horizon


def _bury(
    seen: SeenSet, document: Document, listed: Sequence[SeenItem], options: ReconcileOptions
) -> removal_evidence.Buried:
    # A reparse removes nothing. Nor does a replay if a poll follows, since that shows how the feed stands now.
    if options.chosen is not None or (options.replay and options.arrival is not Arrival.PUSHED):
        return removal_evidence.Buried([], set())
    return removal_evidence.bury(seen, document, listed, pushed=options.arrival is not Arrival.POLLED)


def _update_known(
    listed: Sequence[SeenItem], matched: Mapping[int, SeenItem], seen: SeenSet, options: ReconcileOptions
) -> tuple[dict[int, SeenItem], list[Step]]:
    """Return the rows of the items seen before, and the steps for those that are back or edited."""
    pairs = [(old, listed[position]) for position, old in matched.items()]
    if options.arrival is not Arrival.POLLED:
        verdicts = [edits.judge_pushed(old, new) for old, new in pairs]
    elif options.replay:  # The poll that follows will have a later version.
        return {}, []
    else:
        verdicts = edits.judge_polled(pairs)
    away = {known.seed for known in seen.departed}
    rows, steps = {}, []
    for (position, old), verdict in zip(matched.items(), verdicts, strict=True):
        # A replayed push may be the staler of two. If the row says what was saved, the next poll mends that.
        if not options.replay or (verdict.save and old.seed not in away):
            churn = Churn() if old.skipped else verdict.churn
            rows[position] = listed[position]._replace(seed=old.seed, churn=churn, skipped=old.skipped)
        if old.skipped:
            continue
        if old.seed in away and not options.replay:
            steps.append(Step(Action.RETURN, old.seed))
        if options.arrival is Arrival.PUSHED:  # Every field counts, not only those that have a signal.
            steps.append(Step(Action.EDIT_OR_RESTORE if verdict.save else Action.EDIT, old.seed, position))
        elif verdict.save:
            steps.append(Step(Action.EDIT, old.seed, position))
    return rows, steps


def _choose_actions(
    document: Document, new: Sequence[int], known: Sequence[int], seen: SeenSet, options: ReconcileOptions
) -> dict[int, Action | None]:
    """Choose the action for each new item, oldest first. An item with None is only marked as seen."""
    if not new:
        return {}
    ordered = first_sync.oldest_first(document.items, new, options.now)
    if options.chosen is not None:
        return {position: options.chosen[position] for position in ordered if position in options.chosen}
    if options.arrival is Arrival.PUSHED:
        return dict.fromkeys(ordered, Action.ADD)
    listing = first_sync.Listing.of(document, new, known, options.now)
    already_there = first_sync.listed_before_following(listing, seen, options.followed)
    if seen.first_revision is not None and options.revision == seen.first_revision:
        already_there |= first_sync.left_before_the_first_sync(listing, seen, options.followed)
    history = first_sync.before_horizon(listing, options.horizon, options.now) if options.horizon else set()
    news = [position for position in ordered if position not in already_there and position not in history]
    if options.resync or (options.horizon and not known):
        history.update(_all_but_the_newest(news, options.limit if options.limit != 0 else _NEWS_AFTER_A_GAP))
    actions: dict[int, Action | None] = dict.fromkeys(ordered, Action.ADD)
    actions.update(dict.fromkeys(already_there | history, Action.ADD_INITIAL))
    limited = [position for position in ordered if position in already_there and position not in history]
    return actions | dict.fromkeys(_all_but_the_newest(limited, options.limit))


def _all_but_the_newest(oldest_first: Sequence[int], count: int | None) -> Sequence[int]:
    return () if count is None else oldest_first[: max(len(oldest_first) - count, 0)]


def _settle_deferred_edits(seen: SeenSet, listed: set[bytes]) -> tuple[SeenSet, list[Step]]:
    """Save the deferred edits of items that are no longer listed, since they will not change again."""
    due = [known.seed for known in seen.present if known.churn.unsaved and known.seed not in listed]
    settled = set(due)
    present = tuple(known._replace(churn=Churn()) if known.seed in settled else known for known in seen.present)
    return replace(seen, present=present), [Step(Action.SAVE_LAST, seed) for seed in due]


def _with_present(
    seen: SeenSet, rows: Sequence[SeenItem], width: int, buried: Set[bytes], *, partial: bool
) -> tuple[SeenSet, Sequence[SeenItem]]:
    """Return the seen-set with `rows` present, and the rows that leave it."""
    listed = {known.seed for known in rows}
    unlisted = [known for known in seen.present if known.seed not in listed]
    widest = max(seen.widest, width)
    # A long feed that is served short for a while must not come back as news.
    room = DEPARTED_KEPT + widest - len(rows)
    unlisted.sort(key=lambda known: known.seed in buried)  # These go last, and leave even a part of the feed.
    living = sum(known.seed not in buried for known in unlisted)
    staying = min(room, living) if partial else 0  # This is bounded, for a feed that is always cut off.
    leaving = [known.departed() for known in unlisted[staying:]]
    departed = (*leaving, *(known for known in seen.departed if known.seed not in listed))
    present = (*rows, *unlisted[:staying])
    kept = DEPARTED_KEPT + max(widest - len(present), 0)
    dates = [known.signals.date for known in departed[kept:] if not known.skipped]
    forgotten = min(dates if seen.forgotten is None else [*dates, seen.forgotten], default=None)
    return replace(seen, present=present, departed=departed[:kept], widest=widest, forgotten=forgotten), leaving


def _substance(seen: SeenSet) -> object:
    """Return what is worth a write: not the order, nor the signals that some feeds change on every request."""
    rows = {(row.seed, row.signals.title, row.signals.text, row.details, row.churn) for row in seen.present}
    return seen.synced, set(seen.tombstones), seen.doubted_since, rows
