"""How an item compares with one seen before, signal by signal."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from feedweir.identity import text_similarity
from feedweir.identity.signals import Signals, contains
from feedweir.model.values import replace

COMPARED = ("id", "link", "media", "date", "title", "text")
_MINUTES_A_DAY = 24 * 60
_AN_HOUR_APART = (0, 60, _MINUTES_A_DAY - 60)

Value = tuple[str, int]


def values_of(signals: Signals) -> Iterator[Value]:
    return ((name, value) for name in COMPARED if (value := getattr(signals, name)))


def seconds_agree(one: Signals, other: Signals) -> bool:
    return one.second == other.second or not (one.second and other.second)


@dataclass(frozen=True, slots=True)
class SharedValues:
    """The values that several of a feed's items share, which therefore say nothing about any two of them."""

    shared: Set[Value]
    bare_days: bool  # The feed's dates are whole days, in whatever time zone.

    @classmethod
    def of(cls, items: Sequence[Signals], known: Sequence[Signals]) -> Self:
        return cls(_shared(items, Counter()) | _shared(known, _repeats(known)), _are_days([*items, *known]))


def _shared(many: Sequence[Signals], discounted: Counter[Value]) -> set[Value]:
    counts = Counter(value for signals in many for value in (*values_of(signals), _instant(signals)))
    return {value for value, count in counts.items() if count - discounted[value] > 1}


def _instant(signals: Signals) -> Value:
    return "instant", signals.date * 60 + signals.second


def _repeats(known: Sequence[Signals]) -> Counter[Value]:
    """Count the links of repeated items. Such a link must stay its item's own, or the item would repeat forever."""
    repeats: Counter[Value] = Counter()
    for (link, *_), count in Counter((old.link, old.host, old.title, old.text) for old in known).items():
        repeats["link", link] += count - 1
    return repeats


def _are_days(many: Sequence[Signals]) -> bool:
    """Whether the dates are all midnights. That is a quarter hour in every zone, and summer time moves it an hour."""
    dates = sorted({signals.date for signals in many if signals.date})
    if any(later - earlier < _MINUTES_A_DAY - 60 for earlier, later in pairwise(dates)):
        return False
    times = {date % _MINUTES_A_DAY for date in dates}
    on_the_quarter = all(time % 15 == 0 for time in times) and not any(signals.second for signals in many)
    return on_the_quarter and all((one - other) % _MINUTES_A_DAY in _AN_HOUR_APART for one in times for other in times)


@dataclass(frozen=True, slots=True)
class Evidence:
    """The comparison of an item with an old one. A signal that either lacks is in none of the three sets."""

    item: Signals
    old: Signals
    equal: Set[str]
    own: Set[str]  # These are equal, and shared with no other item.
    different: Set[str]
    extended: bool  # The old text is still there, with more above or below it.
    bare_day: bool  # The date has no time, so every post of that day shares it.

    @classmethod
    def between(cls, item: Signals, old: Signals, common: SharedValues, text: Callable[[], str]) -> Self:
        """Compare two items. `text` returns the item's words, which are costly and seldom needed."""
        ours, theirs = dict(values_of(item)), dict(values_of(old))
        both = ours.keys() & theirs.keys()
        equal = {name for name in both if ours[name] == theirs[name]}
        if not seconds_agree(item, old):
            equal.discard("date")
        if item.host != old.host and equal.isdisjoint({"title", "text"}):  # An aggregator may link /about on two sites.
            equal.discard("link")
        own = {name for name in equal if (name, ours[name]) not in common.shared}
        if "date" in equal and item.second == old.second and _instant(item) not in common.shared:
            own.add("date")  # Other items have its minute, but not its second.
        different = both - equal
        body = "text" if item.text or old.text else "title"
        is_placed = not own.isdisjoint({"id", "link", "date"})
        extended = body in different and is_placed and contains(text(), getattr(old, body))
        bare_day = common.bare_days or item.date % _MINUTES_A_DAY == 0
        return cls(item, old, equal, own, different, extended, bare_day)

    def ignoring(self, names: Set[str]) -> Self:
        return replace(self, equal=self.equal - names, own=self.own - names, different=self.different - names)

    @property
    def same_time(self) -> bool:
        return "date" in self.equal and not self.bare_day

    @property
    def own_time(self) -> bool:
        return self.same_time and "date" in self.own

    @property
    def in_place(self) -> bool:
        """Whether it is recognised by its date, without help from the rest of the document."""
        if self.own_time:
            return self.some_wording_kept
        return "date" in self.equal and {"id", "title"} <= self.own

    @property
    def minutes_later(self) -> int:
        return self.item.date - self.old.date

    @property
    def only_modified(self) -> bool:
        """Whether both dates are those of a last change, which an edit is meant to move."""
        return self.item.modified and self.old.modified

    @property
    def own_address(self) -> bool:
        """Whether it keeps a link or an enclosure of its own. A podcast's episodes often share their link."""
        return "link" in self.own or ("media" in self.own and "link" not in self.different)

    @property
    def other_address(self) -> bool:
        if "media" in self.different and ("link" not in self.own or "date" in self.different):
            return True
        return "link" in self.different

    @property
    def old_has_left(self) -> bool:
        """Whether the old item was missing from the previous document already."""
        return not self.old.sketch

    @property
    def same_wording(self) -> bool:
        return bool(self.equal & {"title", "text"}) and not self.different & {"title", "text"}

    @property
    def same_article(self) -> bool:
        """Whether it keeps an address and a whole paragraph of its own, which a one-line notice does not."""
        return self.own_address and "text" in self.own and text_similarity.is_wordy(self.item.sketch)

    @property
    def retouched(self) -> bool:
        """Whether the text differs, but not by much. An item with no text is judged by its title."""
        differs = ("text" if self.item.text else "title") in self.different
        return differs and text_similarity.are_alike(self.item.sketch, self.old.sketch)

    @property
    def text_kept(self) -> bool:
        """Whether the old text is still there, perhaps corrected."""
        if "text" in self.equal or self.extended or self.same_wording:
            return True
        return self.retouched and ("title" in self.equal or text_similarity.is_wordy(self.old.sketch))

    @property
    def paragraph_kept(self) -> bool:
        """Whether a whole paragraph is still there, perhaps corrected or added to."""
        return "text" in self.different and self.text_kept and text_similarity.is_wordy(self.old.sketch)

    @property
    def some_wording_kept(self) -> bool:
        return "title" in self.equal or self.text_kept or self.retouched

    @property
    def title_renumbered(self) -> bool:
        return "title" in self.different and text_similarity.title_renumbered(self.item.sketch, self.old.sketch)

    @property
    def only_numbers_changed(self) -> bool:
        return "title" in self.own and text_similarity.same_words(self.item.sketch, self.old.sketch)
