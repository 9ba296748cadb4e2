"""How publishers write, edit and list their items."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from feedweir.model.time import DAY
from feedweir.model.values import replace

_WORDS = ["".join(Random(n).choices("abcdefghijklmnoprstuvw", k=4 + n % 6)) for n in range(2000)]
_PLACES = _WORDS[:6]


@dataclass(frozen=True)
class Item:
    number: int  # the truth: two items are one if their numbers are
    site: str
    guid: str | None
    link: str | None
    date: int | None
    title: str = ""
    text: str = ""
    updated: int | None = None


def _prose(random, words):
    return " ".join(random.choices(_WORDS, k=words))


# Writing: from a blank item, and its row among those that come out together, to the item as published.


def _article(random, item, row):
    return replace(item, title=_prose(random, 5), text=_prose(random, 45))


def _vacancy(random, item, row):
    role = random.choice(_PLACES[:3])
    return replace(item, title=f"Wanted: {role}", text=f"We are hiring a {role}. {_prose(Random(role), 30)}")


def _warning_for(place, item):
    what = f"Flood warning for {place}"
    return replace(item, title=what, text=f"A {what} is in effect. Take care.", link=f"{item.site}/warnings")


def _warning(random, item, row):
    return _warning_for(random.choice(_PLACES[:3]), item)


def _standing_warning(random, item, row):
    return _warning_for(_PLACES[row % len(_PLACES)], item)


def _forecast(random, item, row):
    return replace(item, title="Today's forecast", text=random.choice(["Rain.", "Rain.", "Dry."]), link=None)


def _rate(random, item, row):
    price = f"{1 + random.random():.4f}" if row else "1.9558"  # the first is pegged
    name = _PLACES[row % len(_PLACES)]
    return replace(item, title=f"{price} {name} = 1 EUR", text=f"1 EUR buys {price} {name}", link=f"{item.site}/{name}")


def _undated_build(random, item, row):
    return replace(item, title=f"Build #{item.number} passed", text="See the console output.", date=None)


def _commit(random, item, row):
    message = random.choice(["Fix typo", "Fix typo", "Update README.md", _prose(random, 4)])
    return replace(item, title=message, text=message)


# Editing: the change lasts.


def _corrected(random, item, now):
    return replace(item, text=f"{item.text} Correction: {_prose(random, 2)}.")


def _updated_on_top(random, item, now):
    return replace(item, title=f"UPDATED: {item.title}", text=f"Update: {_prose(random, 15)} {item.text}", date=now)


def _retitled(random, item, now):
    return replace(item, title=_prose(random, 5), link=f"{item.link}-retitled")


def _rewritten(random, item, now):
    return replace(item, text=_prose(random, 45), updated=now)


# Dressing: the change is in one response only. `place` counts from the newest item, and `request` from the first.


def _as_it_is(item, place, request, now):
    return item


def _with_a_new_id(item, place, request, now):
    return replace(item, guid=f"{item.guid}@{request}")


def _with_the_id_of_its_place(item, place, request, now):
    return replace(item, guid=f"slot-{place}")


def _with_a_session(item, place, request, now):
    return replace(item, guid=None, link=f"{item.link}?v={request}")


def _restamped(item, place, request, now):
    return replace(item, date=now)


def _moving_house(item, place, request, now):
    engine = request // 6
    return replace(item, guid=f"engine{engine}-{item.guid}", link=item.link.replace("/story/", f"/v{engine}/story/"))


@dataclass(frozen=True)
class Habit:
    write: Callable = _article
    edits: tuple = ()
    dress: Callable = _as_it_is
    window: int = 4  # it lists so many of the newest items
    history: int = 3  # items from before the feed is followed
    batches: tuple = (1, 1, 2, 4)  # how many items may come out together
    pause: int = 0  # least seconds between batches

    def hides_the_truth(self, *, edited, in_parts):
        """Whether such an item may come back with nothing to show that it is not a new one with the same words.

        `in_parts`: it may be read in a push or an archive page, which cannot show what changed on most items.
        """
        if self.dress is _restamped:
            return edited
        if self.dress in (_with_a_session, _moving_house):
            return in_parts
        return False


BLOG = Habit(edits=(_corrected,))

# An item keeps its id under these, as a sender to a push-only feed must see to.
KEEPING_IDS = {
    "blog": BLOG,
    "late-edits": Habit(edits=(_corrected, _rewritten), window=8, batches=(1,)),
    "updated-on-top": Habit(edits=(_updated_on_top,), window=6, batches=(1, 2)),
    "new-slugs": Habit(edits=(_retitled,), window=6, batches=(1, 2)),
    "vacancies": Habit(_vacancy),
    "vacancies-turning-over": Habit(_vacancy, batches=(4,)),
    "commits": Habit(_commit, window=6),
    "warnings": Habit(_warning, window=3, batches=(1, 1, 2)),
    "warnings-reissued": Habit(_standing_warning, window=3, batches=(3,)),
    "forecast": Habit(_forecast, window=1, history=1, batches=(1,)),
    "rates": Habit(_rate, history=4, batches=(4,), pause=DAY),
    "builds": Habit(_undated_build),
}
HABITS = KEEPING_IDS | {
    "churning-ids": replace(BLOG, dress=_with_a_new_id),
    "recycled-ids": replace(BLOG, dress=_with_the_id_of_its_place),
    "session-links": replace(BLOG, dress=_with_a_session),
    "restamped": replace(BLOG, dress=_restamped),
    "moving-house": Habit(dress=_moving_house),
}
