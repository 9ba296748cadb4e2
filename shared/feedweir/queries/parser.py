"""Reads a query into a tree. The limits keep the work of reading, matching and searching small.

any = all ("OR" all)*
all = one ("AND"? one)*
one = ("NOT" | "-") one | FIELD one | "(" any ")" | PHRASE | WORD
"""

from feedweir.errors import InvalidInput
from feedweir.queries.fields import term_for
from feedweir.queries.tokens import Kind, QueryError, Token, tokenize
from feedweir.queries.tree import And, Field, Not, Or, Query, Term

MAX_LENGTH = 2000
MAX_WORDS = 300
MAX_DEPTH = 10  # Parentheses may be nested this deep.


def parse(query: str) -> Query:
    """Read a query, or raise QueryError with the place and the reason."""
    if not isinstance(query, str):
        raise InvalidInput("expected text", "query")
    if len(query) > MAX_LENGTH:
        raise QueryError(query, MAX_LENGTH, f"a query may have {MAX_LENGTH:,} characters, and this has {len(query):,}")
    return _Parser(query).whole()


class _Parser:
    """A recursive-descent parser for the grammar above. `field` is the one in force, and `depth` counts brackets."""

    def __init__(self, query: str) -> None:
        self._query = query
        self._tokens = tokenize(query)
        self._at = 0
        self._words = 0

    def whole(self) -> Query:
        if self._next.kind is Kind.END:
            raise QueryError(self._query, 0, "there is no word to look for")
        tree = self._any(None, 0)
        if self._next.kind is Kind.CLOSE:
            raise self._error(self._next, "this parenthesis was never opened")
        return tree

    def _any(self, field: Field | None, depth: int) -> Query:
        parts = [self._all(field, depth)]
        while self._take(Kind.OR):
            parts.append(self._all(field, depth))
        return Or(tuple(parts)) if len(parts) > 1 else parts[0]

    def _all(self, field: Field | None, depth: int) -> Query:
        parts = [self._one(field, depth)]
        while self._next.kind not in (Kind.OR, Kind.CLOSE, Kind.END):
            self._take(Kind.AND)
            parts.append(self._one(field, depth))
        return And(tuple(parts)) if len(parts) > 1 else parts[0]

    def _one(self, field: Field | None, depth: int) -> Query:
        negated = False
        while token := self._take(Kind.NOT, Kind.FIELD):
            if token.kind is Kind.NOT:
                negated = not negated
            elif self._next.kind is Kind.FIELD:
                raise self._error(token, f"expected a word or a phrase after {token.text!r}")
            else:
                field = Field(token.text[:-1].lower())
        part = self._group(field, depth + 1) if self._next.kind is Kind.OPEN else self._term(field)
        if not negated:
            return part
        return part.part if isinstance(part, Not) else Not(part)

    def _group(self, field: Field | None, depth: int) -> Query:
        opening = self._next
        if depth > MAX_DEPTH:
            raise self._error(opening, f"parentheses may be nested {MAX_DEPTH} deep")
        self._take(Kind.OPEN)
        inside = self._any(field, depth)
        if not self._take(Kind.CLOSE):
            raise self._error(opening, "this parenthesis is never closed")
        return inside

    def _term(self, field: Field | None) -> Term:
        token = self._take(Kind.WORD, Kind.PHRASE)
        if not token:
            side = f"after {self._tokens[self._at - 1].text!r}" if self._at else f"before {self._next.text!r}"
            raise self._error(self._next, f"expected a word or a phrase {side}")
        value = token.text.rstrip("*")
        if token.kind is Kind.WORD and field is not Field.SITE and ("*" in value or not value):
            raise self._error(token, "a star can only end a word, as in forti*")
        try:
            term = term_for(field, value, prefix=value != token.text)
        except ValueError as error:
            raise self._error(token, str(error)) from None
        self._words += len(term.words)
        if self._words > MAX_WORDS:
            raise self._error(token, f"a query may have {MAX_WORDS} words")
        return term

    @property
    def _next(self) -> Token:
        return self._tokens[self._at]

    def _take(self, *kinds: Kind) -> Token | None:
        """Move past the next token and return it, if it is of one of these kinds."""
        token = self._next
        if token.kind not in kinds:
            return None
        self._at += 1
        return token

    def _error(self, token: Token, reason: str) -> QueryError:
        return QueryError(self._query, token.offset, reason)
