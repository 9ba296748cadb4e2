"""How an item compares with one seen before, signal by signal."""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, replace
from typing import Self

from feedweir.identity import sketch
from feedweir.identity.signals import Signals, contains

COMPARED = ("id", "link", "media", "date", "title", "text")
_MINUTES_A_DAY = 24 * 60

Value = tuple[str, int]


def values_of(signals: Signals) -> Iterator[Value]:
    return ((name, value) for name in COMPARED if (value := getattr(signals, name)))


def seconds_agree(one: Signals, other: Signals) -> bool:
    return one.second == other.second or not (one.second and other.second)


@dataclass(frozen=True, slots=True)
class Evidence:
    """A signal that either item lacks is in none of the three sets."""

    item: Signals
    old: Signals
    equal: Set[str]
    own: Set[str]  # equal, and shared with no other item
    different: Set[str]
    extended: bool  # the old text is still there, with more above or below it

    @classmethod
    def between(cls, item: Signals, old: Signals, shared: Set[Value], text: Callable[[], str]) -> Self:
        """`text` gives the item's words, which are costly and seldom needed."""
        ours, theirs = dict(values_of(item)), dict(values_of(old))
        both = ours.keys() & theirs.keys()
        equal = {name for name in both if ours[name] == theirs[name]}
        if not seconds_agree(item, old):
            equal.discard("date")
        if item.host != old.host and equal.isdisjoint({"title", "text"}):  # an aggregator's /about on two sites
            equal.discard("link")
        own = {name for name in equal if (name, ours[name]) not in shared}
        different = both - equal
        extended = "text" in different and not own.isdisjoint({"id", "link"}) and contains(text(), old.text)
        return cls(item, old, equal, own, different, extended)

    def ignoring(self, names: Set[str]) -> Self:
        return replace(self, equal=self.equal - names, own=self.own - names, different=self.different - names)

    @property
    def same_time(self) -> bool:
        """A bare day is every post's of that day, so it does not count."""
        return "date" in self.equal and self.item.date % _MINUTES_A_DAY != 0

    @property
    def own_time(self) -> bool:
        return self.same_time and "date" in self.own

    @property
    def minutes_later(self) -> int:
        return self.item.date - self.old.date

    @property
    def only_modified(self) -> bool:
        """Whether both dates are those of a last change, which an edit is meant to move."""
        return self.item.modified and self.old.modified

    @property
    def own_address(self) -> bool:
        """An enclosure is an address too: a podcast's episodes often share their link."""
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
    def retouched(self) -> bool:
        """Whether the text differs, but not by much. An item with no text is judged by its title."""
        differs = ("text" if self.item.text else "title") in self.different
        return differs and sketch.alike(self.item.sketch, self.old.sketch)

    @property
    def text_kept(self) -> bool:
        """Whether the old text is still there, perhaps corrected."""
        if "text" in self.equal or self.extended or self.same_wording:
            return True
        return self.retouched and ("title" in self.equal or sketch.is_wordy(self.old.sketch))

    @property
    def some_wording_kept(self) -> bool:
        return "title" in self.equal or self.text_kept or self.retouched

    @property
    def title_renumbered(self) -> bool:
        return "title" in self.different and sketch.title_renumbered(self.item.sketch, self.old.sketch)

    @property
    def only_numbers_changed(self) -> bool:
        return "title" in self.own and sketch.same_words(self.item.sketch, self.old.sketch)
