"""Telling an edit from churn.

Dates, ids, counters and the advertising that we can recognise are not compared at all. What is left may be churn if it
changes in document after document, or in nearly every item at once. Such a change is put off and never discarded: it is
saved when it comes to rest, when the item leaves its feed, and now and then meanwhile.
"""

from collections.abc import Sequence
from typing import NamedTuple

from feedweir.identity.seen import Churn, Known

# What never comes to rest is saved once in so many changes: a live blog, and a feed that rotates something everywhere.
_NOW_AND_THEN = 16
_SELDOM = 64


class Verdict(NamedTuple):
    churn: Churn
    save: bool


class _Change(NamedTuple):
    run: int  # documents in a row in which it changed
    save: bool


def judge_polled(pairs: Sequence[tuple[Known, Known]]) -> list[Verdict]:
    """For each item that a document lists again, as it was and as it is."""
    links_hold = _holds([(old.signals.link, new.signals.link) for old, new in pairs])
    media_hold = _holds([(old.signals.media, new.signals.media) for old, new in pairs])
    titles = _changes([(old.churn.title, old.signals.title != new.signals.title) for old, new in pairs])
    bodies = _changes([(old.churn.body, _body_differs(old, new, links_hold, media_hold)) for old, new in pairs])
    verdicts = []
    for (old, _), title, body in zip(pairs, titles, bodies, strict=True):
        changing = bool(title.run or body.run)
        save = title.save or body.save or (old.churn.unsaved and not changing)
        verdicts.append(Verdict(Churn(title.run, body.run, unsaved=changing and not save), save))
    return verdicts


def judge_pushed(old: Known, new: Known) -> Verdict:
    """A push is the publisher's word that something changed, and no other may follow."""
    differs = old.signals.title != new.signals.title or _body_differs(old, new, links_hold=True, media_hold=True)
    return Verdict(Churn(), differs or old.churn.unsaved)


def _holds(addresses: Sequence[tuple[int, int]]) -> bool:
    """A site that moves, or puts a token in every address, leaves none as it was."""
    return any(old == new != 0 for old, new in addresses) or sum(old != new for old, new in addresses) < 2


def _body_differs(old: Known, new: Known, links_hold: bool, media_hold: bool) -> bool:
    before, after = old.signals, new.signals
    return (
        (before.text, old.details) != (after.text, new.details)
        or (before.link != after.link and (links_hold or not before.link))
        or (before.media != after.media and (media_hold or not before.media))
    )


def _changes(items: Sequence[tuple[int, bool]]) -> list[_Change]:
    """From each item's run of changes so far, and whether it changed now."""
    changed = sum(differs for _, differs in items)
    return [_next_change(run, changed, len(items)) if differs else _Change(0, save=False) for run, differs in items]


def _next_change(run: int, changed: int, total: int) -> _Change:
    run = run + 1 if run < 2 * _SELDOM else _SELDOM + 1  # it must fit in a byte
    if changed >= max(0.75 * total, 3 if run == 1 else 2):
        return _Change(run, save=run % _SELDOM == 0)
    return _Change(run, save=run <= 2 or run % _NOW_AND_THEN == 0)
