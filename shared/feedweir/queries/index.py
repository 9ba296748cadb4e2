"""Matches many queries in one pass over an entry.

Each query is filed under anchors: words, of which every entry that it matches must have one. Only the queries whose
anchors the entry has are then put to the matcher, so the index changes the cost and never the answer.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from feedweir.queries.fields import Words
from feedweir.queries.matcher import Matcher, wanted_terms
from feedweir.queries.tree import And, Field, Not, Or, Query, Term

_LONGEST_PREFIX = 6  # A longer prefix is filed under its first letters.


class _Anchor(NamedTuple):
    """A word, or the start of one, under which queries are filed."""

    fields: tuple[Field, ...]
    word: str
    prefix: bool = False


class QueryIndex:
    """Many queries, filed so that an entry is compared only with those that it may match."""

    def __init__(self, queries: Sequence[Query]) -> None:
        self._queries = queries
        self._by_field: defaultdict[Field, _FieldIndex] = defaultdict(_FieldIndex)
        self._unanchored: list[int] = []  # A query such as `-sponsored` needs no word, and is always tried.
        self._needs_only_anchor = [_needs_only_anchor(query) for query in queries]
        uses = Counter(anchor for query in queries for term in wanted_terms(query) for anchor in _choices(term))
        for position, query in enumerate(queries):
            anchors = _anchors(query, uses)
            if anchors is None:
                self._unanchored.append(position)
            for anchor in anchors or ():
                for field in anchor.fields:
                    self._by_field[field].add(anchor, position)

    def matching(self, words: Words) -> list[int]:
        """Return the positions of the queries that match, in order."""
        matcher = Matcher(words)
        candidates = set(self._unanchored)
        for field, index in self._by_field.items():
            candidates.update(*index.candidates(matcher.vocabulary[field]))
        return [
            position
            for position in sorted(candidates)
            if self._needs_only_anchor[position] or matcher.matches(self._queries[position])
        ]


class _FieldIndex:
    """The positions of queries, by their anchors in one field."""

    def __init__(self) -> None:
        self._words: defaultdict[str, list[int]] = defaultdict(list)
        self._prefixes: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, anchor: _Anchor, position: int) -> None:
        if anchor.prefix:
            self._prefixes[anchor.word].append(position)
        else:
            self._words[anchor.word].append(position)

    def candidates(self, vocabulary: frozenset[str]) -> Iterator[list[int]]:
        yield from filter(None, map(self._words.get, vocabulary))
        if not self._prefixes:
            return
        # One pass finds the few words that begin as some prefix does, and only those are tried at every length.
        shortest, beginnings = self._beginnings
        for word in [word for word in vocabulary if word[:shortest] in beginnings]:
            yield from filter(
                None, [self._prefixes.get(word[:length]) for length in range(shortest, _LONGEST_PREFIX + 1)]
            )

    @cached_property
    def _beginnings(self) -> tuple[int, set[str]]:
        """The length of the shortest prefix, and every prefix cut to that length."""
        shortest = min(map(len, self._prefixes))
        return shortest, {prefix[:shortest] for prefix in self._prefixes}


def _needs_only_anchor(query: Query) -> bool:
    """Tell whether any entry with one of the query's anchors matches it, as with `nginx OR apache`."""
    if isinstance(query, Term):
        return len(query.words) == 1 and not (query.prefix and len(query.words[0]) > _LONGEST_PREFIX)
    return isinstance(query, Or) and all(map(_needs_only_anchor, query.parts))


def _anchors(query: Query, uses: Counter[_Anchor]) -> list[_Anchor] | None:
    """Choose anchors for a query. None means that it can match an entry that has none of its words."""
    if isinstance(query, Not):
        return None
    if isinstance(query, Term):
        options = [[anchor] for anchor in _choices(query)]
    else:
        of_parts = [_anchors(part, uses) for part in query.parts]
        options = [anchors for anchors in of_parts if anchors is not None]
        if not isinstance(query, And):
            return None if None in of_parts else [anchor for anchors in options for anchor in anchors]
    return min(options, key=lambda anchors: sum(_commonness(each, uses) for each in anchors), default=None)


def _choices(term: Term) -> list[_Anchor]:
    """Return the anchors that a term could be filed under. Any one of them is enough."""
    whole = term.words[:-1] if term.prefix else term.words
    choices = [_Anchor(term.fields, word) for word in whole]
    if term.prefix:
        choices.append(_Anchor(term.fields, term.words[-1][:_LONGEST_PREFIX], prefix=True))
    return choices


def _commonness(anchor: _Anchor, uses: Counter[_Anchor]) -> float:
    """Guess how often an anchor will be met. Short words are common, and so are those that many queries use."""
    return (1 + uses[anchor]) / len(anchor.word) ** 2
