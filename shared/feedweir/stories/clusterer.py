"""Puts each report in a story as it arrives. It does no I/O, and its time and memory for a report are bounded."""

import heapq
import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from feedweir.model.time import DAY
from feedweir.stories.clusters import Cluster
from feedweir.stories.merges import Merge
from feedweir.stories.reports import Report
from feedweir.stories.terms import Frequencies

JOIN_ABOVE = 0.10  # A report joins a story if `Cluster.likeness` is above this.
SHORT_JOIN_ABOVE = 0.06  # A bare headline has few words to share with a story that has many.
FEW_TERMS = 12  # A report of no more terms counts as a bare headline.
UNNAMED_JOIN_ABOVE = 0.15  # When only one side names an advisory, a product in common shows little.
MERGE_ABOVE = 0.17  # Two stories that grow more alike than this become one.
CANDIDATES = 8  # A report is compared in full with only this many stories.
COMMON_ABOVE = 100  # A term that more open stories have is too common to find candidates by.
MEMORY = 3 * DAY  # A story is closed when it has had no report for this long.
MAX_OPEN = 5000
MAX_RECENT = 500  # The assignments that are remembered. They must be well over a batch of the follower's.
FORGET_EVERY = 100  # Old stories are closed once in this many reports.


class Assignment(NamedTuple):
    """The story that a report was put in."""

    story_id: str  # It is the uid of the story's first report.
    is_first: bool = False
    merge: Merge | None = None  # The report showed two stories to be one.


@dataclass(slots=True)
class State:
    """All that the clusterer remembers of one tenant's reports."""

    reports: int = 0
    frequencies: Frequencies = field(default_factory=Frequencies)
    open: dict[str, Cluster] = field(default_factory=dict)  # The stories that may still take reports.
    recent: dict[str, Assignment] = field(default_factory=dict)  # By the report's uid, oldest first.


class Clusterer:
    """Groups one tenant's reports by the cosine of TF-IDF centroids, with an index from terms to open stories."""

    def __init__(self, state: State | None = None) -> None:
        self.state = state or State()
        self._with_term: defaultdict[int, list[Cluster]] = defaultdict(list)
        for story in self.state.open.values():
            self._index(story, _keys(story))

    def assign(self, report: Report) -> Assignment:
        """Put the report in a story. A recent report that comes again gets the same answer, and changes nothing."""
        recent = self.state.recent
        if report.uid in recent:
            return recent[report.uid]
        original = recent.get(report.duplicate_of or "")
        assignment = Assignment(original.story_id) if original else self._place(report)
        self._remember(report.uid, assignment)
        if report.duplicate_of:  # The original may come later, if it waits for its full text.
            self.recall(report.duplicate_of, assignment.story_id)
        return assignment

    def recall(self, uid: str, story_id: str) -> None:
        """Note the story of an earlier report, so that its duplicates join it however late they come."""
        if uid not in self.state.recent:
            self._remember(uid, Assignment(story_id))

    def _remember(self, uid: str, assignment: Assignment) -> None:
        recent = self.state.recent
        recent[uid] = assignment
        if len(recent) > MAX_RECENT:
            del recent[next(iter(recent))]

    def _place(self, report: Report) -> Assignment:
        new = Cluster.of(report, self.state.frequencies)
        self.state.reports += 1
        if self.state.reports % FORGET_EVERY == 0:
            self._forget(new.touched)
        candidates = self._candidates(new)
        story = _story_to_join(new, candidates)
        if story is None:
            self._open(new)
            return Assignment(new.id, is_first=True)
        self.state.frequencies.count(new.centroid.keys() - story.centroid.keys())
        self._absorb(story, new)
        twin = _story_to_merge(story, candidates)
        if twin is None:
            return Assignment(story.id)
        # The larger keeps its id, since more readers have been told of it.
        kept, absorbed = sorted([story, twin], key=lambda each: (-each.size, each.start, each.id))
        self._close(absorbed)
        self._absorb(kept, absorbed)
        return Assignment(kept.id, merge=Merge(absorbed.id, kept.id))

    def _candidates(self, new: Cluster) -> list[Cluster]:
        """Return the few open stories that have the most in common with a report."""
        products: defaultdict[Cluster, int] = defaultdict(int)
        for term, weight in new.centroid.items():
            stories = self._with_term.get(term, ())
            if len(stories) <= COMMON_ABOVE:
                for story in stories:
                    products[story] += weight * story.centroid.get(term, 0)
        overlaps = {story: product / story.length for story, product in products.items()}
        for advisory in new.advisories:
            overlaps |= dict.fromkeys(self._with_term.get(advisory, ()), math.inf)
        ranked = heapq.nlargest(CANDIDATES, [(overlap, story.end, story.id) for story, overlap in overlaps.items()])
        return [self.state.open[story_id] for _, _, story_id in ranked]

    def _open(self, story: Cluster) -> None:
        self.state.open[story.id] = story
        self._index(story, _keys(story))
        self.state.frequencies.stories += 1
        self.state.frequencies.count(story.centroid)

    def _absorb(self, story: Cluster, other: Cluster) -> None:
        before = _keys(story)
        story.absorb(other)
        after = _keys(story)
        self._index(story, after - before)
        self._unindex(story, before - after)

    def _close(self, story: Cluster) -> None:
        del self.state.open[story.id]
        self._unindex(story, _keys(story))

    def _forget(self, now: int) -> None:
        """Close the stories that have gone quiet, and the oldest of the rest if there are too many."""
        for story in [story for story in self.state.open.values() if abs(now - story.touched) > MEMORY]:
            self._close(story)
        excess = len(self.state.open) + FORGET_EVERY - MAX_OPEN
        for story in heapq.nsmallest(excess, self.state.open.values(), key=lambda story: story.end):
            self._close(story)

    def _index(self, story: Cluster, terms: set[int]) -> None:
        for term in terms:
            self._with_term[term].append(story)

    def _unindex(self, story: Cluster, terms: set[int]) -> None:
        for term in terms:
            self._with_term[term].remove(story)
            if not self._with_term[term]:
                del self._with_term[term]


def _keys(story: Cluster) -> set[int]:
    return story.centroid.keys() | story.advisories


def _story_to_join(new: Cluster, candidates: list[Cluster]) -> Cluster | None:
    """Choose a story about the same advisory, or else the most alike of those that are alike enough."""
    advisories = new.advisories
    scores = {story: (bool(advisories and advisories & story.advisories), new.likeness(story)) for story in candidates}
    for story in sorted(candidates, key=scores.__getitem__, reverse=True):
        same_advisory, likeness = scores[story]
        is_alike = same_advisory or likeness > _likeness_needed(new, story)
        if is_alike and not (new.is_apart_from(story) or new.adds_identifier_to(story)):
            return story
    return None


def _likeness_needed(new: Cluster, story: Cluster) -> float:
    if bool(new.advisories) != bool(story.advisories):
        return UNNAMED_JOIN_ABOVE
    return SHORT_JOIN_ABOVE if len(new.centroid) <= FEW_TERMS and story.size > 1 else JOIN_ABOVE


def _story_to_merge(story: Cluster, candidates: list[Cluster]) -> Cluster | None:
    twins = (each for each in candidates if each is not story and story.likeness(each) > MERGE_ABOVE)
    return next((twin for twin in twins if not story.is_apart_from(twin)), None)
