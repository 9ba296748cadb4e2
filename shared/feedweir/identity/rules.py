"""Whether an item is one that was seen before, judged by what its publisher did.

Calling an item old takes positive evidence, since a miss is worse than a repeat. Equal words alone are none: alerts,
vacancies, forecasts and prices repeat theirs. A value that several items share is none either.
"""

from dataclasses import dataclass

from feedweir.identity.evidence import Evidence

_SAME_DAY = 20 * 60  # minutes: news is rewritten within the day, and a "picture of the day" comes after it


@dataclass(frozen=True, slots=True, kw_only=True)
class Surroundings:
    """What the rest of the document shows."""

    whole: bool  # it is the whole feed, so an old item that it does not list has gone
    among_others: bool  # other items kept their place, so the feed is not a set of slots that get filled again
    links_refilled: bool  # other links have been given to new items
    id_reused: bool  # the item's id has been another item's, as when ids count from the top


def is_same(pair: Evidence, around: Surroundings) -> bool:
    if "id" in pair.different:
        return _under_a_new_id(pair, around)
    if "id" not in pair.own:
        return _without_an_id(pair, around)
    if pair.other_address:
        return _at_a_new_address(pair, around)
    return _redated(pair, around) if "date" in pair.different else _edited_in_place(pair, around)


def _edited_in_place(pair: Evidence, around: Surroundings) -> bool:
    """The id, the address and the date are as before."""
    if pair.own_time or "title" in pair.equal or (pair.own_address and around.among_others):
        return True
    return pair.some_wording_kept and (around.among_others or not pair.title_renumbered)


def _redated(pair: Evidence, around: Surroundings) -> bool:
    """The id and the address are as before: an edit, or else the next bulletin in a fixed place."""
    if pair.only_modified and (pair.own_address or around.among_others):
        return True
    if pair.only_modified and pair.minutes_later < 0:  # a stale mirror
        return True
    if not around.among_others:
        return pair.extended or pair.same_wording or ("text" in pair.own and not pair.title_renumbered)
    if pair.own_address:
        return pair.text_kept or pair.minutes_later <= _SAME_DAY
    return pair.text_kept or ("title" in pair.own and pair.minutes_later <= _SAME_DAY)


def _at_a_new_address(pair: Evidence, around: Surroundings) -> bool:
    """The id is as before: a new slug, or else an id that was used again."""
    standard_text = "text" in pair.equal and "text" not in pair.own
    kept = pair.text_kept and not (standard_text and "title" not in pair.own)
    if "date" in pair.different:
        return kept and around.among_others
    if "title" in pair.equal:
        return pair.text_kept or pair.own_time or ("date" in pair.equal and around.among_others)
    return (kept and around.among_others) or (pair.own_time and (pair.text_kept or around.among_others))


def _under_a_new_id(pair: Evidence, around: Surroundings) -> bool:
    """A move keeps its date."""
    unchanged = pair.same_wording or _corrected(pair, around)
    if pair.own_address and pair.same_time and unchanged:
        return True
    if around.id_reused and pair.own_address and pair.same_wording and "date" not in pair.different:
        return True
    if around.whole and pair.same_article and "date" in pair.equal and unchanged:  # if only to the day
        return True
    return around.whole and pair.own_time and (unchanged or _retitled(pair, around))


def _without_an_id(pair: Evidence, around: Surroundings) -> bool:
    if "date" in pair.different:  # a restamp keeps its own link
        in_place = pair.own_address and not pair.other_address and not around.links_refilled
        # Only the whole feed shows that the old item made way, and is not listed beside its successor.
        made_way = (around.whole or pair.extended) and not pair.old_has_left
        return in_place and pair.text_kept and (pair.only_modified or made_way)
    if around.whole and _corrected(pair, around):
        return True
    if pair.other_address:
        moved = ("title" in pair.equal and pair.text_kept) or pair.same_wording or _retitled(pair, around)
        return pair.own_time and moved and (around.whole or "media" in pair.own)
    if pair.own_address:
        return _edited_in_place(pair, around) and (pair.own_time or pair.some_wording_kept)
    if pair.same_wording or ("title" in pair.own and pair.retouched and around.whole):
        return True
    return around.whole and around.among_others and pair.own_time and pair.some_wording_kept and not pair.old_has_left


def _corrected(pair: Evidence, around: Surroundings) -> bool:
    """It has a title and a time that no other item has. Its text may be an earlier one, in a payload read late."""
    return "title" in pair.own and pair.own_time and (pair.text_kept or around.among_others)


def _retitled(pair: Evidence, around: Surroundings) -> bool:
    """A new title changed the slug: the item went as another came, with its text and its minute."""
    has_its_text = "text" in pair.own or pair.paragraph_kept
    return has_its_text and "link" in pair.different and around.among_others and not pair.old_has_left
