"""The rules that decide whether an item is one that was seen before, by what its publisher changed.

Calling an item old takes positive evidence, since a miss is worse than a repeat. Equal words alone are not evidence:
alerts, vacancies, forecasts and prices repeat theirs. Nor is a value that several items share.
"""

from dataclasses import dataclass

from feedweir.identity.comparison import Evidence

_SAME_DAY = 20 * 60  # News is rewritten within this many minutes, and a "picture of the day" comes later.


@dataclass(frozen=True, slots=True, kw_only=True)
class DocumentClues:
    """What the rest of the document shows about the feed's habits."""

    whole: bool  # It is the whole feed, so an old item that it does not list has gone.
    among_others: bool  # Other items kept their place, so the feed is not a set of slots that get filled again.
    links_refilled: bool  # Other links have been given to new items.
    id_reused: bool  # The item's id has been another item's, as when ids count from the top.


def is_same(pair: Evidence, clues: DocumentClues) -> bool:
    """Whether the item is the old one that it was compared with."""
    if "id" in pair.different:
        return _under_a_new_id(pair, clues)
    if "id" not in pair.own:
        return _without_an_id(pair, clues)
    if pair.other_address:
        return _at_a_new_address(pair, clues)
    return _redated(pair, clues) if "date" in pair.different else _edited_in_place(pair, clues)


def _edited_in_place(pair: Evidence, clues: DocumentClues) -> bool:
    """Judge an item whose id, address and date are as before."""
    if pair.own_time or "title" in pair.equal or (pair.own_address and clues.among_others):
        return True
    return pair.some_wording_kept and (clues.among_others or not pair.title_renumbered)


def _redated(pair: Evidence, clues: DocumentClues) -> bool:
    """Judge an item with only a new date. It is an edit, or else the next bulletin in a fixed place."""
    if pair.only_modified and (pair.own_address or clues.among_others):
        return True
    if pair.only_modified and pair.minutes_later < 0:  # A stale mirror served it.
        return True
    if not clues.among_others:
        return pair.extended or pair.same_wording or ("text" in pair.own and not pair.title_renumbered)
    if pair.own_address:
        return pair.text_kept or pair.minutes_later <= _SAME_DAY
    return pair.text_kept or ("title" in pair.own and pair.minutes_later <= _SAME_DAY)


def _at_a_new_address(pair: Evidence, clues: DocumentClues) -> bool:
    """Judge an item with its old id at a new address. It has a new slug, or else the id was used again."""
    standard_text = "text" in pair.equal and "text" not in pair.own
    kept = pair.text_kept and not (standard_text and "title" not in pair.own)
    if "date" in pair.different:
        return kept and clues.among_others
    if "title" in pair.equal:
        return pair.text_kept or pair.own_time or ("date" in pair.equal and clues.among_others)
    return (kept and clues.among_others) or (pair.own_time and (pair.text_kept or clues.among_others))


def _under_a_new_id(pair: Evidence, clues: DocumentClues) -> bool:
    """Judge an item with a new id. One that has merely moved keeps its date."""
    unchanged = pair.same_wording or _corrected(pair, clues)
    if pair.own_address and pair.same_time and unchanged:
        return True
    if clues.id_reused and pair.own_address and pair.same_wording and "date" not in pair.different:
        return True
    if clues.whole and pair.same_article and "date" in pair.equal and unchanged:  # The day is enough here.
        return True
    return clues.whole and pair.own_time and (unchanged or _retitled(pair, clues))


def _without_an_id(pair: Evidence, clues: DocumentClues) -> bool:
    """Judge an item that has no id, or one that other items share."""
    if "date" in pair.different:  # An item that was only stamped afresh keeps its own link.
        in_place = pair.own_address and not pair.other_address and not clues.links_refilled
        # Only the whole feed shows that the old item made way, and is not listed beside its successor.
        made_way = (clues.whole or pair.extended) and not pair.old_has_left
        return in_place and pair.text_kept and (pair.only_modified or made_way)
    if clues.whole and _corrected(pair, clues):
        return True
    if pair.other_address:
        moved = ("title" in pair.equal and pair.text_kept) or pair.same_wording or _retitled(pair, clues)
        return pair.own_time and moved and (clues.whole or "media" in pair.own)
    if pair.own_address:
        return _edited_in_place(pair, clues) and (pair.own_time or pair.some_wording_kept)
    if pair.same_wording or ("title" in pair.own and pair.retouched and clues.whole):
        return True
    return clues.whole and clues.among_others and pair.own_time and pair.some_wording_kept and not pair.old_has_left


def _corrected(pair: Evidence, clues: DocumentClues) -> bool:
    """Whether it keeps a title and a time of its own. Its text may be an earlier one, in a payload read late."""
    return "title" in pair.own and pair.own_time and (pair.text_kept or clues.among_others)


def _retitled(pair: Evidence, clues: DocumentClues) -> bool:
    """Whether a new title changed the slug: one item went as another came, with its text and its minute."""
    has_its_text = "text" in pair.own or pair.paragraph_kept
    return has_its_text and "link" in pair.different and clues.among_others and not pair.old_has_left
