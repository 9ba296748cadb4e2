"""Publishers that repeat their words. Each item is new once, however it is spelled and however it arrives."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise
from random import Random

import pytest

from feedweir.identity.reconcile import Arrival, ReconcileOptions, reconcile
from feedweir.identity.seen import Action, SeenSet
from feedweir.model.documents import Channel, Document, Item
from feedweir.model.values import replace

START = datetime(2026, 1, 5, 9, 7, tzinfo=UTC)
NOW = datetime(2030, 1, 1, tzinfo=UTC)
RIVERS = ["Avon", "Derwent", "Exe", "Ouse", "Severn", "Tyne"]
EDITIONS = 10


def notice(key, hours, title, text, path):
    """`comments_url` carries the truth, since identity does not read it."""
    return Item(
        native_id=f"n{key}",
        canonical_link=f"https://agency.example/{path}",
        comments_url=f"https://truth.example/{key}",
        title=title,
        summary=text,
        published=START + timedelta(hours=hours),
    )


def reissued(row, count):
    """Each day's edition replaces the last."""
    return [[notice(f"{day}-{at}", 24 * day, *row(day, RIVERS[at])) for at in range(count)] for day in range(EDITIONS)]


def sliding(row, width, step):
    def one(key):
        return notice(key, 13 * key, *row(key, Random(key).choice(RIVERS)))

    return [[one(key) for key in reversed(range(at * step, at * step + width))] for at in range(EDITIONS)]


def warning(_, river):
    return f"Flood warning: {river}", f"Flooding is expected along the {river}. Act now.", "warnings"


def area_warning(_, river):
    advice = "Move vehicles uphill, keep away from footpaths beside the water, and follow what emergency services say."
    return f"Warning: {river}", f"Severe flooding threatens houses along the {river}. {advice}", f"areas/{river}"


def forecast(_, river):
    return f"Forecast for the {river}", "Dry, with light winds.", f"forecasts/{river}"


def level(day, river):
    metres = "1.20" if river == "Avon" else f"{Random(f'{day}{river}').uniform(1, 4):.2f}"
    return f"{river}: {metres} m", f"The {river} stands at {metres} m.", f"levels/{river}"


def vacancy(key, river):
    return f"Lock keeper, {river}", f"We need a lock keeper on the {river}. Boots are provided.", f"jobs/{key}"


HABITS = {
    "warnings, all issued again": reissued(warning, 3),
    "long warnings at their areas' links": reissued(area_warning, 3),
    "one warning, issued again": reissued(warning, 1),
    "forecasts that do not change": reissued(forecast, 4),
    "levels, one of them steady": reissued(level, 6),
    "warnings that come and go": sliding(warning, 4, 1),
    "vacancies that come and go": sliding(vacancy, 6, 2),
    "vacancies, all replaced": sliding(vacancy, 4, 4),
    "the latest vacancy": sliding(vacancy, 1, 1),
}
SPELLINGS = {
    "in full": lambda item: item,
    "without links": lambda item: replace(item, canonical_link=None),
    "without dates": lambda item: replace(item, published=None),
    "without text": lambda item: replace(item, summary=None),
    "without ids or links": lambda item: replace(item, native_id=None, canonical_link=None),
    "dated by a last change": lambda item: replace(item, published=None, updated=item.published),
    "dated by the day": lambda item: replace(item, published=item.published.replace(hour=0, minute=0)),
    "dated by the day in Ottawa": lambda item: replace(item, published=item.published.replace(hour=5, minute=0)),
}


def deliveries(editions, way):
    """The first edition is polled. Of the others, a hub or a sender may pass on less."""
    yield editions[0], Arrival.PUSHED if way == "pushed" else Arrival.POLLED
    for before, edition in pairwise(editions):
        new = [item for item in edition if item not in before]
        match way:
            case "polled":
                yield edition, Arrival.POLLED
            case "whole from a hub":
                yield edition, Arrival.FROM_HUB
            case "singly from a hub":
                yield from (([item], Arrival.FROM_HUB) for item in new)
            case "pushed":
                yield new, Arrival.PUSHED


@pytest.mark.slow
@pytest.mark.parametrize("way", ["polled", "whole from a hub", "singly from a hub", "pushed"])
@pytest.mark.parametrize("habit", HABITS)
def test_each_item_is_new_once(habit, way):
    for name, spell in SPELLINGS.items():
        if name == "without dates" and habit in ("forecasts that do not change", "long warnings at their areas' links"):
            continue  # Only the ids change, under links of their own: that is a feed that regenerates its ids.
        editions = [[spell(item) for item in edition] for edition in HABITS[habit]]
        seen, announced = SeenSet(), []
        for items, arrival in deliveries(editions, way):
            reading = ReconcileOptions(now=NOW, followed=START, limit=None, arrival=arrival)
            seen, steps = reconcile(seen, Document(Channel(), tuple(items)), reading)
            added = [step for step in steps if step.action in (Action.ADD, Action.ADD_INITIAL)]
            announced += [items[step.position].comments_url for step in added]
        assert sorted(announced) == sorted({item.comments_url for edition in editions for item in edition}), name
