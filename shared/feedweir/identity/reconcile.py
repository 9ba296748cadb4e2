"""From the seen-set and a document to the next seen-set, and the writes that it calls for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto

from feedweir.identity import backlog, edits, matching, wording
from feedweir.identity.matching import MatchOptions
from feedweir.identity.seen import DEPARTED_KEPT, Action, Churn, Known, SeenSet, Step, new_seed, seed_of_id
from feedweir.identity.signals import details_of, signals_of, words_of
from feedweir.model.documents import Document, Item

_NEWS_AFTER_A_GAP = 20  # if the first-sync limit is 0, which would leave nothing as news


class Arrival(Enum):
    POLLED = auto()
    FROM_HUB = auto()  # a part of a feed that is polled too
    PUSHED = auto()  # to a push-only feed, which has no past, and whose ids are the sender's word


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """How a document is to be read."""

    now: datetime
    followed: datetime  # when the feed was added
    limit: int | None  # first_sync_limit
    identity: str = "auto"
    arrival: Arrival = Arrival.POLLED
    resync: bool = False  # the feed went unread for so long that only the newest of its new items are news
    replay: bool = False  # not the feed as it stands now, such as a payload left by a crash
    revision: int | None = None  # of the poll that stored the payload
    wanted: Callable[[Item], bool] | None = None  # by the user's filters
    chosen: Mapping[int, Action] | None = None  # only these positions may be added, and in this way
    horizon: datetime | None = None  # at a new address: when the old one was last up to date
    archived: Sequence[Known] = ()  # what a backfill has made entries of
    of_markup: wording.OfMarkup = wording.of_markup

    @property
    def trusted(self) -> str:
        return "id" if self.arrival is Arrival.PUSHED and self.identity == "auto" else self.identity


def reconcile(seen: SeenSet, document: Document, reading: Reading) -> tuple[SeenSet, tuple[Step, ...]]:
    """Gives `seen` itself back if the document brought nothing worth writing."""
    items, polled = document.items, reading.arrival is Arrival.POLLED
    site_url, of_markup = document.channel.site_url, reading.of_markup
    listed = [Known(b"", signals_of(item, site_url, of_markup), details_of(item, of_markup)) for item in items]
    positions = matching.distinct([each.signals for each in listed], reading.trusted)

    def among(known: Sequence[Known], which: Sequence[int], *, whole: bool) -> dict[int, Known]:
        def text_at(index: int) -> str:
            return words_of(items[which[index]], of_markup)

        options = MatchOptions(identity=reading.trusted, whole=whole, text_at=text_at)
        pairs = matching.pair([listed[at].signals for at in which], [each.signals for each in known], options)
        return {which[index]: known[other] for index, other in pairs.items()}

    # Some hubs pass on the whole feed, and not only what has changed in it.
    as_long = reading.arrival is Arrival.FROM_HUB and len(positions) >= min(seen.widest, len(seen.present))
    matched = among(seen.present + seen.departed, positions, whole=polled or as_long)
    rows, steps = _revisit(listed, matched, seen, reading)
    seeds = {known.seed for known in seen.present + seen.departed}
    new = [position for position in positions if position not in matched]
    if archived := [known for known in reading.archived if known.seed not in seeds]:
        for position, known in among(archived, new, whole=False).items():
            rows[position] = listed[position]._replace(seed=known.seed)
            if edits.judge_pushed(known, rows[position]).save:
                steps.append(Step(Action.EDIT, known.seed, position))
        seeds.update(known.seed for known in archived)
        new = [position for position in new if position not in rows]

    unwanted = {position for position in new if reading.wanted and not reading.wanted(items[position])}
    actions = _welcome(
        document, [position for position in new if position not in unwanted], list(matched), seen, reading
    )
    for position, action in (actions | dict.fromkeys(unwanted)).items():
        signals, native_id = listed[position].signals, items[position].native_id
        by_id = seed_of_id(native_id, seeds) if reading.trusted == "id" and native_id and signals.id else None
        seed = by_id or new_seed(signals, seeds)
        seeds.add(seed)
        rows[position] = listed[position]._replace(seed=seed, skipped=action is None)
        steps += [] if action is None else [Step(action, seed, position)]

    # An empty feed is mostly a publisher's mishap, and a part of one says nothing about the rest.
    whole = polled and not document.truncated
    after = seen
    if polled and not reading.replay:
        after, settling = _without_unsaved(seen, {known.seed for known in rows.values()})
        steps += settling
    in_order = [rows[position] for position in sorted(rows)]
    after, left = _with_present(after, in_order, len(positions), partial=reading.replay or not (whole and items))
    steps += [Step(Action.LEAVE, known.seed) for known in left if not known.skipped]
    skipped = sum(action is None for action in actions.values())
    after = replace(after, synced=seen.synced or whole, skipped=seen.skipped + skipped)
    after = replace(after, filtered=seen.filtered + len(unwanted))
    if not seen.widest:
        after = replace(after, first_revision=reading.revision)
    return (after if steps or _substance(after) != _substance(seen) else seen), tuple(steps)


def _revisit(
    listed: Sequence[Known], matched: Mapping[int, Known], seen: SeenSet, reading: Reading
) -> tuple[dict[int, Known], list[Step]]:
    """The rows of the items seen before, and the steps for those that are back or edited."""
    pairs = [(old, listed[position]) for position, old in matched.items()]
    if reading.arrival is not Arrival.POLLED:
        verdicts = [edits.judge_pushed(old, new) for old, new in pairs]
    elif reading.replay:  # the poll that follows has a later word
        return {}, []
    else:
        verdicts = edits.judge_polled(pairs)
    away = {known.seed for known in seen.departed}
    rows, steps = {}, []
    for (position, old), verdict in zip(matched.items(), verdicts, strict=True):
        # A replayed push may be the staler of two. If the row says what was saved, the next poll mends that.
        if not reading.replay or (verdict.save and old.seed not in away):
            churn = Churn() if old.skipped else verdict.churn
            rows[position] = listed[position]._replace(seed=old.seed, churn=churn, skipped=old.skipped)
        if old.skipped:
            continue
        if old.seed in away and not reading.replay:
            steps.append(Step(Action.RETURN, old.seed))
        if reading.arrival is Arrival.PUSHED:  # every field counts, and not only those that have a signal
            steps.append(Step(Action.EDIT_OR_RESTORE if verdict.save else Action.EDIT, old.seed, position))
        elif verdict.save:
            steps.append(Step(Action.EDIT, old.seed, position))
    return rows, steps


def _welcome(
    document: Document, new: Sequence[int], known: Sequence[int], seen: SeenSet, reading: Reading
) -> dict[int, Action | None]:
    """What becomes of each new item, oldest first. None: it is only marked as seen."""
    if not new:
        return {}
    ordered = backlog.oldest_first(document.items, new, reading.now)
    if reading.chosen is not None:
        return {position: reading.chosen[position] for position in ordered if position in reading.chosen}
    if reading.arrival is Arrival.PUSHED:
        return dict.fromkeys(ordered, Action.ADD)
    listing = backlog.Listing.of(document, new, known, reading.now)
    first_sync = backlog.there_before(listing, seen, reading.followed)
    if seen.first_revision is not None and reading.revision == seen.first_revision:
        first_sync |= backlog.left_before_the_first_sync(listing, seen, reading.followed)
    history = backlog.behind(listing, reading.horizon, reading.now) if reading.horizon else set()
    news = [position for position in ordered if position not in first_sync and position not in history]
    if reading.resync or (reading.horizon and not known):
        history.update(_all_but_the_newest(news, reading.limit if reading.limit != 0 else _NEWS_AFTER_A_GAP))
    actions: dict[int, Action | None] = dict.fromkeys(ordered, Action.ADD)
    actions.update(dict.fromkeys(first_sync | history, Action.ADD_INITIAL))
    limited = [position for position in ordered if position in first_sync and position not in history]
    return actions | dict.fromkeys(_all_but_the_newest(limited, reading.limit))


def _all_but_the_newest(oldest_first: Sequence[int], count: int | None) -> Sequence[int]:
    return () if count is None else oldest_first[: max(len(oldest_first) - count, 0)]


def _without_unsaved(seen: SeenSet, listed: set[bytes]) -> tuple[SeenSet, list[Step]]:
    """An item that is no longer listed has had its last word, so a change that was put off is saved now."""
    due = [known.seed for known in seen.present if known.churn.unsaved and known.seed not in listed]
    settled = set(due)
    present = tuple(known._replace(churn=Churn()) if known.seed in settled else known for known in seen.present)
    return replace(seen, present=present), [Step(Action.SAVE_LAST, seed) for seed in due]


def _with_present(
    seen: SeenSet, rows: Sequence[Known], width: int, *, partial: bool
) -> tuple[SeenSet, Sequence[Known]]:
    """The seen-set with `rows` present, and those that leave."""
    listed = {known.seed for known in rows}
    unlisted = [known for known in seen.present if known.seed not in listed]
    widest = max(seen.widest, width)
    # A long feed that is served short for a while must not come back as news.
    room = DEPARTED_KEPT + widest - len(rows)
    staying = room if partial else 0  # bounded, for a feed that is always cut off
    leaving = [known.departed() for known in unlisted[staying:]]
    departed = (*leaving, *(known for known in seen.departed if known.seed not in listed))
    present = (*rows, *unlisted[:staying])
    kept = DEPARTED_KEPT + max(widest - len(present), 0)
    dates = [known.signals.date for known in departed[kept:] if not known.skipped]
    forgotten = min(dates if seen.forgotten is None else [*dates, seen.forgotten], default=None)
    return replace(seen, present=present, departed=departed[:kept], widest=widest, forgotten=forgotten), leaving


def _substance(seen: SeenSet) -> object:
    """Less the order, and the signals that some feeds change on every request."""
    return seen.synced, {(k.seed, k.signals.title, k.signals.text, k.details, k.churn) for k in seen.present}
