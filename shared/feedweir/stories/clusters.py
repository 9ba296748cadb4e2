"""A story as the clusterer remembers it, and the rules that keep two of them apart."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple, Self

from feedweir.model.time import DAY
from feedweir.stories.identifiers import VERSION, find_identifiers, tells_of_another
from feedweir.stories.names import find_names
from feedweir.stories.reports import Report
from feedweir.stories.terms import STOCK_TERMS, Frequencies, length_of, term_of, terms_of
from feedweir.stories.values import MAX_SPAN

LEAD_LENGTH = 500  # News says what happened first, and a whole article should compare with another's summary.
TEXT_LENGTH = 20_000  # Identifiers are looked for this far.
MAX_TERMS = 100
MAX_REPORT_TERMS = 30  # Most stories have one report, so this sets the size of the state.
MAX_SOURCES = 100
HEADLINE_TERMS = 12
SAME_WORDING = 0.6  # Titles with this share of their terms in common say the same thing.
MAX_SWAPPED = 5  # Among the titles of two larger stories, some pair differs only in a name by chance.
DECAY = DAY  # Likeness falls with the gap in time as a Gaussian, of which this is the standard deviation.
ESTABLISHED = 3  # A story of this many reports has shown which names are its own.
WIDELY_REPORTED = 3  # With this many sources, a story is an event that one of them may well write about twice.


class Named(NamedTuple):
    """A story's identifiers of one kind."""

    by_any: frozenset[int]  # The largest set that any one of its reports names.
    by_all: frozenset[int]  # Those that all its reports name, not counting the reports that name none.


@dataclass(slots=True, eq=False)
class Cluster:
    """One or more reports of an event. A new report is a cluster of one, so joining and merging are the same."""

    id: str
    size: int
    start: int  # It and `end` are when its reports were news, in epoch seconds.
    end: int
    touched: int  # When its latest report was first seen.
    centroid: dict[int, int]  # The sum of its reports' vectors, cut to the heaviest terms.
    length: float
    headlines: dict[int, tuple[int, ...]]  # The terms of each source's latest title.
    identifiers: dict[str, Named]
    names: dict[int, int]  # Each of the centroid's terms that is part of a name, and that name's first term.
    is_another: bool  # Its first report says that it is not about a flaw that is already known.

    @classmethod
    def of(cls, report: Report, frequencies: Frequencies) -> Self:
        title, text = (report.title or "")[:LEAD_LENGTH], (report.text or "")[:TEXT_LENGTH]
        lead = text[:LEAD_LENGTH] + text[LEAD_LENGTH : LEAD_LENGTH + 30].partition(" ")[0]
        slug, body = terms_of(report.slug), terms_of(lead)
        headline = terms_of(title) or slug
        identifiers = {}
        for kind, values in find_identifiers(title, lead, text).items():
            hashed = frozenset(term_of(f"{kind} {value}") for value in values)
            identifiers[kind] = Named(hashed, hashed)
        terms = Counter(headline * 2 + body + [term for term in slug if term not in headline])
        centroid = _heaviest(frequencies.weigh(terms), MAX_REPORT_TERMS)
        happened, seen = report.happened, int(report.first_seen.timestamp())
        headlines = {term_of(report.source): tuple((headline or body)[:HEADLINE_TERMS])}
        return cls(
            id=report.uid,
            size=1,
            start=happened,
            end=happened,
            touched=seen,
            centroid=centroid,
            length=length_of(centroid),
            headlines=headlines,
            identifiers=identifiers,
            names={term: name for term, name in find_names(title, lead).items() if term in centroid},
            is_another=tells_of_another(title, lead),
        )

    @property
    def advisories(self) -> set[int]:
        kinds = (kind for kind in self.identifiers if not kind.startswith(VERSION))
        return {each for kind in kinds for each in self.identifiers[kind].by_all}

    def likeness(self, other: Self) -> float:
        """Return the cosine of the centroids, lowered by the gap in time between the two.

        The strongest shared term is left out, since one word is shared by many events. So is one name, whose words
        count as one term unless the story is established and about no advisory.
        """
        shared = self.centroid.keys() & other.centroid.keys()
        if shared <= STOCK_TERMS:
            return 0
        names_count_once = max(self.size, other.size) < ESTABLISHED or self.advisories or other.advisories
        names = self.names if names_count_once else {}
        products: dict[int, int] = {}
        for term in shared:
            piece = names.get(term, term)
            products[piece] = products.get(piece, 0) + self.centroid[term] * other.centroid[term]
        product = sum(products.values()) - max(products.values())
        gap = max(self.start - other.end, other.start - self.end, 0)
        return product / (self.length * other.length) * math.exp(-((gap / DECAY) ** 2) / 2)

    def is_apart_from(self, other: Self) -> bool:
        """Say whether something shows that these are two events, however alike their words are."""
        if max(self.end, other.end) - min(self.start, other.start) > MAX_SPAN:
            return True
        kinds = self.identifiers.keys() & other.identifiers.keys()
        if not all(_are_nested(self.identifiers[kind].by_all, other.identifiers[kind].by_all) for kind in kinds):
            return True
        if self._has_other_advisories_than(other) or other._has_other_advisories_than(self):
            return True
        return self._recurs_in(other) or self._swaps_a_name_with(other)

    def adds_identifier_to(self, other: Self) -> bool:
        """Say whether this adds to the other's identifiers of a kind that both have, as a round-up does."""
        kinds = self.identifiers.keys() & other.identifiers.keys()
        return any(self.identifiers[kind].by_any - other.identifiers[kind].by_any for kind in kinds)

    def absorb(self, other: Self) -> None:
        self.size += other.size
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        self.touched = max(self.touched, other.touched)
        added = {term: self.centroid.get(term, 0) + weight for term, weight in other.centroid.items()}
        self.centroid = _heaviest(self.centroid | added, MAX_TERMS)
        self.length = length_of(self.centroid)
        self.headlines = dict(list((self.headlines | other.headlines).items())[-MAX_SOURCES:])
        self.names = {term: name for term, name in (other.names | self.names).items() if term in self.centroid}
        for kind, theirs in other.identifiers.items():
            ours = self.identifiers.get(kind, theirs)
            # A report that names two versions takes the side of the first to join it, and so cannot link the two.
            self.identifiers[kind] = Named(max(ours.by_any, theirs.by_any, key=len), ours.by_all & theirs.by_all)

    def _has_other_advisories_than(self, other: Self) -> bool:
        """Say whether this is a round-up of other advisories than the other's, or a further flaw with no id yet."""
        ours = {kind: named.by_all for kind, named in self.identifiers.items() if not kind.startswith(VERSION)}
        if not ours:
            return self.is_another and bool(other.advisories)
        is_round_up = any(len(ids) > 1 for ids in ours.values())
        return is_round_up and not any(ours.get(kind) == named.by_all for kind, named in other.identifiers.items())

    def _swaps_a_name_with(self, other: Self) -> bool:
        """Say whether two titles tell the same thing of different names, neither of which the other side has."""
        if min(self.size, other.size) > MAX_SWAPPED or self.advisories & other.advisories:
            return False
        ours = self._titles_without_names_new_to(other)
        theirs = other._titles_without_names_new_to(self) if ours else []
        return any(len(one & two) >= max(SAME_WORDING * len(one | two), 3) for one in ours for two in theirs)

    def _titles_without_names_new_to(self, other: Self) -> list[set[int]]:
        known = {*other.centroid}.union(*other.headlines.values())
        known_names = {name for term, name in self.names.items() if term in known}
        new = {term for term, name in self.names.items() if name not in known_names}
        return [{*title} - new for title in self.headlines.values() if not new.isdisjoint(title)]

    def _recurs_in(self, other: Self) -> bool:
        """Say whether the smaller of the two is mostly further posts by the larger's own sources."""
        fewer, more = sorted([self.headlines, other.headlines], key=len)
        repeats = fewer.keys() & more.keys()
        if len(more) >= WIDELY_REPORTED:
            repeats = {source for source in repeats if _share_a_template(fewer[source], more[source])}
        return 2 * len(repeats) >= len(fewer)


def _are_nested(one: frozenset[int], other: frozenset[int]) -> bool:
    return one <= other or other <= one


def _share_a_template(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    """Say whether two titles begin alike, as a series' do, or have most of their words in common."""
    return one[:2] == other[:2] or 2 * len({*one} & {*other}) >= len({*one, *other})


def _heaviest(vector: dict[int, int], count: int) -> dict[int, int]:
    if len(vector) <= count:
        return vector
    return {term: vector[term] for term in sorted(vector, key=vector.__getitem__, reverse=True)[:count]}
