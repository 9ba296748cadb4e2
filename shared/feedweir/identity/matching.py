"""Pairing a document's items with the items seen before, in time linear in their number."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache, partial

from feedweir.identity import churn
from feedweir.identity.comparison import COMPARED, Evidence, SharedValues, Value, seconds_agree, values_of
from feedweir.identity.rules import DocumentClues, is_same
from feedweir.identity.signals import Signals
from feedweir.identity.text_similarity import are_alike

_MAX_CANDIDATES = 8  # A value that more items than this share is not used to find candidates.
_REVISED_WITHIN = 120  # Two copies of an item within this many minutes are revisions of it.

Pairs = dict[int, int]  # This maps an item's index to the index of the known item that it is.


@dataclass(frozen=True, slots=True, kw_only=True)
class MatchOptions:
    identity: str = "auto"  # Any other value names the one signal to trust.
    whole: bool = True  # A push or an archive page is not whole, so it cannot show what churned.
    text_at: Callable[[int], str] = lambda _: ""  # This returns an item's words, given its index.


def pair(items: Sequence[Signals], known: Sequence[Signals], options: MatchOptions) -> Pairs:
    """Match items to known ones, one to one. Of several that fit equally well, the first in `known` is taken."""
    if not known:
        return {}
    if options.identity == "auto":
        return _pair_by_rules(items, known, options)
    pairs = _pair_by_signal(items, known, options.identity)
    # An item that lacks the trusted signal, or was first seen without it, is left to the rules.
    for index, other in _pair_by_rules(items, known, options, pairs).items():
        if not (_trusted_value(items[index], options.identity) and _trusted_value(known[other], options.identity)):
            pairs[index] = other
    return pairs


def distinct(items: Sequence[Signals], identity: str = "auto") -> list[int]:
    """Return the items' indexes, without those that the document lists a second time, perhaps in another revision."""
    ids_vary = len({item.id for item in items}) > 1
    listed: set[Signals] = set()
    last_under: dict[tuple[int, ...], Signals] = {}
    latest: dict[int, int] = {}  # This is keyed by the trusted signal.
    firsts = []
    for index, item in enumerate(items):
        if identity != "auto" and (key := _trusted_value(item, identity)):
            latest[key] = max(latest.get(key, index), index, key=lambda at: (items[at].date, items[at].second))
            continue
        heading = (item.id, item.link, item.host, item.title, item.media)
        twin = last_under.get(heading) if item.id and ids_vary else None
        if item not in listed and not (twin and _is_a_revision(item, twin)):
            firsts.append(index)
        listed.add(item)
        last_under[heading] = item
    return sorted([*firsts, *latest.values()])


def _is_a_revision(item: Signals, twin: Signals) -> bool:
    return abs(twin.date - item.date) < _REVISED_WITHIN and (
        twin.text == item.text or are_alike(twin.sketch, item.sketch)
    )


def _trusted_value(signals: Signals, identity: str) -> int:
    """Return the value of the trusted signal, or zero if the item lacks it."""
    return signals.link << 16 | signals.host if identity == "link" else int(getattr(signals, identity))


def _pair_by_signal(items: Sequence[Signals], known: Sequence[Signals], identity: str) -> Pairs:
    first_with = {_trusted_value(old, identity): other for other, old in reversed(list(enumerate(known)))}
    first_with.pop(0, None)
    keys = enumerate(_trusted_value(item, identity) for item in items)
    return {index: first_with.pop(key) for index, key in keys if key in first_with}


def _pair_by_rules(
    items: Sequence[Signals], known: Sequence[Signals], options: MatchOptions, given: Pairs | None = None
) -> Pairs:
    pairs = _pair_identical(items, known, given or {}, ignoring=set())
    if len(pairs) in (len(items), len(known)):
        return pairs
    evidence = dict(sorted(_compare(items, known, pairs, options), key=lambda each: -len(each[1].equal)))
    closest = {index: each for (index, _), each in reversed(evidence.items())}
    ids = {old.id for old in known}
    churning = churn.churned_signals(closest, items, len(pairs), ids) if options.whole else set()
    if churning:
        pairs = _pair_identical(items, known, pairs, ignoring=churning)
    in_place = pairs.keys() | {index for index, each in closest.items() if each.in_place}
    part_of_more = not options.whole and len(known) > len(items)
    refilled = churn.count_refilled(closest.values())
    taken = set(pairs.values())
    for (index, other), each in evidence.items():
        if index in pairs or other in taken:
            continue
        another_kept_its_place = any(placed != index for placed in in_place)
        among_others = part_of_more or bool(churning) or another_kept_its_place
        around = DocumentClues(
            whole=options.whole, among_others=among_others, links_refilled=refilled > 0, id_reused=each.item.id in ids
        )
        if is_same(each.ignoring(churning), around):
            pairs[index] = other
            taken.add(other)
    return pairs


def _pair_identical(items: Sequence[Signals], known: Sequence[Signals], pairs: Pairs, ignoring: Set[str]) -> Pairs:
    """Extend `pairs` with the unpaired items that agree in every signal that is not ignored."""
    names = [name for name in COMPARED if name not in ignoring] + ([] if "link" in ignoring else ["host"])
    places = [Signals._fields.index(name) for name in names]

    def kept(signals: Signals) -> tuple[int, ...]:
        return tuple([signals[place] for place in places])

    taken = set(pairs.values())
    waiting: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
    for other in reversed(range(len(known))):
        if other not in taken:
            waiting[kept(known[other])].append(other)
    found = dict(pairs)
    for index, item in enumerate(items):
        values = kept(item)
        if index in pairs or (ignoring and not any(values)):
            continue
        twins = waiting.get(values, [])
        for at in reversed(range(len(twins))):
            if "date" in ignoring or seconds_agree(item, known[twins[at]]):
                found[index] = twins.pop(at)
                break
    return found


def _compare(
    items: Sequence[Signals], known: Sequence[Signals], pairs: Mapping[int, int], options: MatchOptions
) -> Iterator[tuple[tuple[int, int], Evidence]]:
    """Compare each unpaired item with the unpaired known ones with which it shares some rare value."""
    common = SharedValues.of(items, known)
    taken = set(pairs.values())
    holders: defaultdict[Value, list[int]] = defaultdict(list)
    for other, old in enumerate(known):
        if other not in taken:
            for value in values_of(old):
                holders[value].append(other)
    for index, item in enumerate(items):
        if index not in pairs:
            text = cache(partial(options.text_at, index))
            rare = (holders[value] for value in values_of(item) if 0 < len(holders.get(value, ())) <= _MAX_CANDIDATES)
            for other in sorted(set().union(*rare)):
                yield (index, other), Evidence.between(item, known[other], common, text)
