"""Decides whether an entry's words match a query."""

from collections.abc import Iterator

from feedweir.queries.fields import Words
from feedweir.queries.tree import And, Field, Not, Or, Query, Term


class Matcher:
    """One entry's words, ready to be held against any number of queries."""

    def __init__(self, words: Words) -> None:
        self._padded = {field: f" {text} " for field, text in words.items()}
        self.vocabulary = {field: frozenset(text.split()) for field, text in words.items()}

    def matches(self, query: Query) -> bool:
        if isinstance(query, Term):
            return self._has(query)
        if isinstance(query, And):
            return all(map(self.matches, query.parts))
        if isinstance(query, Or):
            return any(map(self.matches, query.parts))
        return not self.matches(query.part)

    def _has(self, term: Term) -> bool:
        whole_words = term.words[:-1] if term.prefix else term.words
        is_one_word = len(term.words) == 1 and not term.prefix
        for field in term.fields:
            if self.vocabulary[field].issuperset(whole_words) and (is_one_word or self._has_in_order(term, field)):
                return True
        return False

    def _has_in_order(self, term: Term, field: Field) -> bool:
        return " " + " ".join(term.words) + ("" if term.prefix else " ") in self._padded[field]


def matches(query: Query, words: Words) -> bool:
    """Whether the words match one query. For several, keep a `Matcher` or use a `QueryIndex`."""
    return Matcher(words).matches(query)


def wanted_terms(query: Query, *, negated: bool = False) -> Iterator[Term]:
    """Yield the terms that the query looks for, without those that it excludes. A snippet shows these."""
    if isinstance(query, Not):
        yield from wanted_terms(query.part, negated=not negated)
    elif not isinstance(query, Term):
        for part in query.parts:
            yield from wanted_terms(part, negated=negated)
    elif not negated:
        yield query
