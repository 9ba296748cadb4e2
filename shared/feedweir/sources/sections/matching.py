"""Pairing a page's sections with those seen before.

A feed's rules lean on ids, links and exact times, and a section has none of these that can be trusted. So sections are
known by their words, their day, their version (which is their `id` signal) and their place among their neighbours.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from feedweir.identity import matching, text_similarity
from feedweir.identity.matching import MatchOptions, Pairs
from feedweir.identity.signals import Signals

_DAY = 24 * 60  # A `date` signal counts minutes.
_MAX_CANDIDATES = 50  # This keeps the time linear on a page whose headings are all the same.


class _Rule(NamedTuple):
    shared: Callable[[Signals], Hashable]  # Only sections that have this value in common are compared.
    is_same: Callable[[Signals, Signals], bool]
    in_place: bool = False  # They must also have the same neighbour above or below.


def pair(items: Sequence[Signals], known: Sequence[Signals], options: MatchOptions) -> Pairs:
    """Match sections to known ones, one to one, by the surest rule first."""
    if options.identity in ("id", "title"):
        return matching.pair(items, known, options)
    pairs: Pairs = {}
    for rule in _RULES:
        if len(pairs) < min(len(items), len(known)):
            _apply(rule, items, known, pairs)
    return pairs


def _apply(rule: _Rule, items: Sequence[Signals], known: Sequence[Signals], pairs: Pairs) -> None:
    taken = set(pairs.values())
    listed = [other for other, old in enumerate(known) if _is_listed(old)]
    our_places = _places(range(len(items)), pairs) if rule.in_place else {}
    their_places = _places(listed, {other: other for other in taken}) if rule.in_place else {}
    waiting: defaultdict[Hashable, list[int]] = defaultdict(list)
    # The end of each list is tried first. It has the oldest section that the page still had, as news comes on top.
    for other in sorted(set(range(len(known))) - taken, key=lambda other: (_is_listed(known[other]), other)):
        for place in their_places.get(other, ()) if rule.in_place else [None]:
            waiting[rule.shared(known[other]), place].append(other)
    for index in reversed(range(len(items))):
        if index in pairs or not rule.shared(items[index]):
            continue
        for place in our_places.get(index, [None]):
            others = waiting[rule.shared(items[index]), place]
            while others and others[-1] in taken:
                others.pop()
            nearest = (other for other in reversed(others[-_MAX_CANDIDATES:]) if other not in taken)
            found = next((other for other in nearest if rule.is_same(items[index], known[other])), None)
            if found is not None:
                pairs[index] = found
                taken.add(found)
                break


def _places(positions: Sequence[int], paired: Pairs) -> dict[int, list[Hashable]]:
    """Name the place of each unpaired section by the nearest paired one on either side."""
    places: defaultdict[int, list[Hashable]] = defaultdict(list)
    sides: dict[str, Iterable[int]] = {"below": reversed(positions), "above": positions}
    for side, in_order in sides.items():
        neighbour = None
        for position in in_order:
            if position in paired:
                neighbour = paired[position]
            else:
                places[position].append((side, neighbour))
    return places


def _is_listed(old: Signals) -> bool:
    """Whether the page still had the section when it was last read. Only such a section keeps its sketch."""
    return bool(old.sketch)


def _days_agree(new: Signals, old: Signals) -> bool:
    """Whether the dates could be the same. A redesign may add or drop dates, or their times of day."""
    if not (new.date and old.date) or new.date == old.date:
        return True
    return abs(new.date - old.date) < _DAY and not (new.date % _DAY and old.date % _DAY)


def _is_same_release(new: Signals, old: Signals) -> bool:
    """Whether more than the version agrees, since two products on one page may reach the same one."""
    if new.text == old.text or text_similarity.are_alike(new.sketch, old.sketch):
        return True
    return _days_agree(new, old) and (new.title == old.title or new.date == old.date != 0)


def _is_retitled(new: Signals, old: Signals) -> bool:
    """Whether only the heading was mended. Other numbers in it mean another release, unless the day is the same."""
    renumbered = new.id != old.id if new.id and old.id else text_similarity.title_renumbered(new.sketch, old.sketch)
    return _is_listed(old) and _days_agree(new, old) and (not renumbered or new.date == old.date != 0)


def _is_retitled_and_moved(new: Signals, old: Signals) -> bool:
    return new.id == old.id and text_similarity.is_wordy(old.sketch) and _is_retitled(new, old)


def _is_retouched(new: Signals, old: Signals) -> bool:
    return _days_agree(new, old) and text_similarity.are_alike(new.sketch, old.sketch)


def _is_reworded(new: Signals, old: Signals) -> bool:
    return _days_agree(new, old) and text_similarity.same_words(new.sketch, old.sketch)


def _is_retouched_throughout(new: Signals, old: Signals) -> bool:
    return new.id == old.id and text_similarity.is_wordy(old.sketch) and _is_retouched(new, old)


_RULES = (
    # It is unchanged, wherever it now stands.
    _Rule(lambda each: (each.title, each.text, each.date, each.id), lambda new, old: True),
    _Rule(lambda each: (each.title, each.text), _days_agree),
    _Rule(lambda each: each.id and (each.id, each.title), _days_agree),
    _Rule(lambda each: each.id, _is_same_release),
    # Its text was edited. Of two notices under one heading, the closer is taken.
    _Rule(lambda each: each.date and (each.title, each.date), _is_retouched),
    _Rule(lambda each: each.title, _is_retouched, in_place=True),
    _Rule(lambda each: each.title, _is_reworded, in_place=True),
    # Its heading was mended.
    _Rule(lambda each: each.text, _is_retitled, in_place=True),
    _Rule(lambda each: each.text, _is_retitled_and_moved),
    # Its text was rewritten, or it was edited and moved, or both its heading and its text were touched.
    _Rule(lambda each: each.title, _days_agree, in_place=True),
    _Rule(lambda each: each.date and (each.title, each.date), lambda new, old: _is_listed(old)),
    _Rule(lambda each: each.title, _is_retouched_throughout),
    _Rule(lambda each: True, _is_retouched_throughout, in_place=True),
)
