"""Compiles a query's tree to an FTS5 expression, which is always passed to SQLite as a bound value."""

from collections.abc import Sequence
from typing import NamedTuple

from feedweir.queries.tree import And, Not, Query, Term
from feedweir.store.records import digest

SCOPE = "scope"
"""A column that no query can name. It has a word that every row has, and one for the row's tenant."""

_EVERY_ROW = "all"


class Expression(NamedTuple):
    """An FTS5 expression, with its phrases and the depth of its brackets."""

    text: str
    phrases: tuple[Term | None, ...]  # They are in the text's order, by which FTS5 numbers them. None is the scope.
    depth: int = 0


def scope_words(tenant_id: str | None) -> str:
    return _EVERY_ROW if tenant_id is None else f"{_EVERY_ROW} {digest(tenant_id)}"


def scope_of(tenant_id: str | None) -> Expression:
    """Match a tenant's rows, or with None all rows."""
    return Expression(f'{SCOPE}: "{_EVERY_ROW if tenant_id is None else digest(tenant_id)}"', (None,))


def compile_query(query: Query, tenant_id: str | None) -> Expression:
    expression, negated = _compile(query)
    if negated:
        return _all_but([scope_of(tenant_id)], [expression])
    return expression if tenant_id is None else _group("AND", [expression, scope_of(tenant_id)])


def _compile(query: Query) -> tuple[Expression, bool]:
    """Return an expression, and whether the query is its opposite. FTS5's NOT only takes one set from another."""
    if isinstance(query, Term):
        star = " *" if query.prefix else ""
        return Expression(f'{{{" ".join(query.fields)}}}: "{" ".join(query.words)}"{star}', (query,)), False
    if isinstance(query, Not):
        expression, negated = _compile(query.part)
        return expression, not negated
    parts = [_compile(part) for part in query.parts]
    plain = [expression for expression, negated in parts if not negated]
    opposite = [expression for expression, negated in parts if negated]
    # By De Morgan's laws, `-a -b` is the opposite of `a OR b`, and `a OR -b` is the opposite of `b -a`.
    if isinstance(query, And):
        return (_all_but(plain, opposite), False) if plain else (_group("OR", opposite), True)
    return (_all_but(opposite, plain), True) if opposite else (_group("OR", plain), False)


def _all_but(wanted: Sequence[Expression], unwanted: Sequence[Expression]) -> Expression:
    kept = _group("AND", wanted)
    if not unwanted:
        return kept
    dropped = _group("OR", unwanted)
    # NOT binds more tightly than AND and OR, so it needs no brackets.
    return Expression(f"{kept.text} NOT {dropped.text}", kept.phrases + dropped.phrases, max(kept.depth, dropped.depth))


def _group(operator: str, parts: Sequence[Expression]) -> Expression:
    # FTS5's parser has a stack of 100, and uses less of it for a bracket that comes first.
    parts = sorted(parts, key=lambda part: -part.depth)
    text = f" {operator} ".join(part.text for part in parts)
    return Expression(f"({text})", tuple(phrase for part in parts for phrase in part.phrases), parts[0].depth + 1)
