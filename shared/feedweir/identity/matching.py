"""Pairing a document's items with the items seen before, in time linear in their number."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache, partial

from feedweir.identity import churn
from feedweir.identity.evidence import COMPARED, Commonplace, Evidence, Value, seconds_agree, values_of
from feedweir.identity.rules import Surroundings, is_same
from feedweir.identity.signals import Signals
from feedweir.identity.sketch import alike

_CROWD = 8  # more items than this with one value are not compared by it
_REVISED_WITHIN = 120  # minutes

Pairs = dict[int, int]  # from an item's index to the index of the known one that it is


@dataclass(frozen=True, slots=True, kw_only=True)
class MatchOptions:
    identity: str = "auto"  # or the one signal to trust
    whole: bool = True  # a push or an archive page is not, and says nothing about what changed on most items
    text_at: Callable[[int], str] = lambda _: ""  # an item's words, by its index


def pair(items: Sequence[Signals], known: Sequence[Signals], options: MatchOptions) -> Pairs:
    """No two items get the same known one. Of several that fit as well, the first in `known` is taken."""
    if options.identity == "auto":
        return _by_the_rules(items, known, options)
    pairs = _by_one_signal(items, known, options.identity)
    # An item that lacks the trusted signal, or was first seen without it, is left to the rules.
    for index, other in _by_the_rules(items, known, options, pairs).items():
        if not (_trusted(items[index], options.identity) and _trusted(known[other], options.identity)):
            pairs[index] = other
    return pairs


def distinct(items: Sequence[Signals], identity: str = "auto") -> list[int]:
    """The indexes of the items, less those that the document lists a second time, perhaps in another revision."""
    ids_vary = len({item.id for item in items}) > 1
    listed: set[Signals] = set()
    last_under: dict[tuple[int, ...], Signals] = {}
    latest: dict[int, int] = {}  # by the trusted signal
    firsts = []
    for index, item in enumerate(items):
        if identity != "auto" and (key := _trusted(item, identity)):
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
    return abs(twin.date - item.date) < _REVISED_WITHIN and (twin.text == item.text or alike(twin.sketch, item.sketch))


def _trusted(signals: Signals, identity: str) -> int:
    """Zero if the item lacks that signal."""
    return signals.link << 16 | signals.host if identity == "link" else int(getattr(signals, identity))


def _by_one_signal(items: Sequence[Signals], known: Sequence[Signals], identity: str) -> Pairs:
    first_with = {_trusted(old, identity): other for other, old in reversed(list(enumerate(known)))}
    first_with.pop(0, None)
    keys = enumerate(_trusted(item, identity) for item in items)
    return {index: first_with.pop(key) for index, key in keys if key in first_with}


def _by_the_rules(
    items: Sequence[Signals], known: Sequence[Signals], options: MatchOptions, given: Pairs | None = None
) -> Pairs:
    pairs = _identical(items, known, given or {}, ignoring=set())
    if len(pairs) in (len(items), len(known)):
        return pairs
    evidence = dict(sorted(_compare(items, known, pairs, options), key=lambda each: -len(each[1].equal)))
    closest = {index: each for (index, _), each in reversed(evidence.items())}
    ids = {old.id for old in known}
    churning = churn.churning(closest, items, len(pairs), ids) if options.whole else set()
    if churning:
        pairs = _identical(items, known, pairs, ignoring=churning)
    in_place = pairs.keys() | {index for index, each in closest.items() if each.in_place}
    part_of_more = not options.whole and len(known) > len(items)
    refilled = churn.count_refilled(closest.values())
    taken = set(pairs.values())
    for (index, other), each in evidence.items():
        if index in pairs or other in taken:
            continue
        among_others = part_of_more or bool(churning) or len(in_place) > (index in in_place)
        around = Surroundings(
            whole=options.whole, among_others=among_others, links_refilled=refilled > 0, id_reused=each.item.id in ids
        )
        if is_same(each.ignoring(churning), around):
            pairs[index] = other
            taken.add(other)
    return pairs


def _identical(items: Sequence[Signals], known: Sequence[Signals], pairs: Pairs, ignoring: Set[str]) -> Pairs:
    """`pairs`, and those of the rest that agree in everything not ignored."""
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
    """Each unpaired item against the unpaired known ones with which it has some rare value in common."""
    common = Commonplace.of(items, known)
    taken = set(pairs.values())
    holders: defaultdict[Value, list[int]] = defaultdict(list)
    for other, old in enumerate(known):
        if other not in taken:
            for value in values_of(old):
                holders[value].append(other)
    for index, item in enumerate(items):
        if index not in pairs:
            text = cache(partial(options.text_at, index))
            rare = (holders[value] for value in values_of(item) if 0 < len(holders.get(value, ())) <= _CROWD)
            for other in sorted(set().union(*rare)):
                yield (index, other), Evidence.between(item, known[other], common, text)
