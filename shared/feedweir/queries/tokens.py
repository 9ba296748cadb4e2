"""Cuts a query into tokens, allowing for what keyboards and word processors make of quotes and dashes."""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from feedweir.errors import InvalidInput
from feedweir.model.words import split_words
from feedweir.queries.tree import Field


class QueryError(InvalidInput):
    """A query cannot be read. `position` is the character at fault, counted from 1."""

    def __init__(self, query: str, offset: int, reason: str) -> None:
        near = query[offset : offset + 20]
        place = f"at character {offset + 1} ({near!r})" if near else f"at character {offset + 1} (the end)"
        super().__init__(f"{place}: {reason}", "query")
        self.position = offset + 1


class Kind(Enum):
    WORD = auto()
    PHRASE = auto()
    FIELD = auto()
    AND = auto()
    OR = auto()
    NOT = auto()
    OPEN = auto()
    CLOSE = auto()
    END = auto()


class Token(NamedTuple):
    kind: Kind
    text: str
    offset: int


_QUOTES = '"“”„‟«»＂'
_SPACES = r"\s\ufeff\u200b"
_DASHES = r"\-\u2010-\u2014\u2212\uff0d"
# Each group is named after the `Kind` of token that it matches.
_TOKEN = re.compile(
    rf"(?P<OPEN>[(（])|(?P<CLOSE>[)）])"
    rf"|(?P<PHRASE>[{_QUOTES}][^{_QUOTES}]*+(?:[{_QUOTES}]\*?)?)"
    rf"|(?P<NOT>[{_DASHES}](?=[^{_SPACES}{_DASHES})）]))"  # The dashes of `a - b` and `--force` exclude nothing.
    rf"|(?P<FIELD>(?a:(?i:{'|'.join(Field)}))[:：](?!:))"
    rf"|(?P<WORD>[^{_SPACES}{_QUOTES}()（）]++(?:\(\))?)"  # The brackets of `eval()` group nothing.
)
_OPERATORS = {
    "AND": Kind.AND,
    "&&": Kind.AND,
    "OR": Kind.OR,
    "|": Kind.OR,
    "||": Kind.OR,
    "｜": Kind.OR,
    "NOT": Kind.NOT,
}
_ENDS_A_TERM = (Kind.WORD, Kind.PHRASE, Kind.CLOSE)
_STARTS_A_TERM = (Kind.WORD, Kind.PHRASE, Kind.FIELD, Kind.NOT, Kind.OPEN)
# This matches a word that is written as a field is. A colon before anything else belongs to an address, a time or a
# name such as std::vector.
_UNKNOWN_FIELD = re.compile(r"([A-Za-z]{2,}):(?:[^\W\d]|[\"“„«(])|(since|until|before|after|date):\d")
_COMMAS = ",;，；、､،؛"
_LAST_COMMA = re.compile(rf"[{_COMMAS}]\W*+$")  # This matches a comma that ends a term, as in `a, b`.
# This matches a comma within a word, as in `a,b`. One between digits is part of a number, unless it is the ideographic
# comma, which only makes lists.
_INNER_COMMA = re.compile(rf"(?:[、､]|(?<!\d)[{_COMMAS}]|[{_COMMAS}](?!\d))(?=\W*+\w)")
_JOINED_OPERATOR = re.compile(r"[|｜]|&&")
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff]")


def tokenize(query: str) -> list[Token]:
    """Return the query's tokens, the last of which is END. Raises QueryError."""
    if found := _NOT_TEXT.search(query):
        raise QueryError(query, found.start(), "this is a control character, or is not valid Unicode")
    tokens = [*_scan(query), Token(Kind.END, "", len(query))]
    for at in range(1, len(tokens) - 1):
        # Read as words, these would make `cisco or juniper` miss nearly everything, and silently.
        is_conjunction = tokens[at].kind is Kind.WORD and tokens[at].text.lower() in ("and", "or")
        if is_conjunction and tokens[at - 1].kind in _ENDS_A_TERM and tokens[at + 1].kind in _STARTS_A_TERM:
            tokens[at] = tokens[at]._replace(kind=_OPERATORS[tokens[at].text.upper()])
    for token, following in pairwise(tokens):
        _refuse_list(query, token, following)
    return tokens


def hint_for(query: str) -> str | None:
    """Return a likely reason why a query that can be read has found nothing."""
    if any(token.kind is Kind.WORD and token.text.lower() == "not" for token in tokenize(query)):
        return '"not" was looked for as a word. To exclude what follows it, write NOT in capitals.'
    return None


def _refuse_list(query: str, token: Token, following: Token) -> None:
    """Refuse `a, b` and `a|b`. Their writer may mean either term, and a watch for both would never alert."""
    comma = None
    if token.kind is Kind.WORD and "://" not in token.text:
        span = token.offset, token.offset + len(token.text)
        if joined := _JOINED_OPERATOR.search(query, *span):
            reason = "write OR or AND between terms, with a space on each side, or put the text in quotes"
            raise QueryError(query, joined.start(), reason)
        comma = _INNER_COMMA.search(query, *span)
    if not comma and token.kind in _ENDS_A_TERM and following.kind in _STARTS_A_TERM:
        unquoted_from = token.offset + (len(token.text) + 2 if token.kind is Kind.PHRASE else 0)
        comma = _LAST_COMMA.search(query, unquoted_from, following.offset)
    if comma:
        advice = "write OR to find either, drop it to find both, or put the text in quotes"
        raise QueryError(query, comma.start(), f"{comma[0][0]!r} between terms is ambiguous; {advice}")


def _scan(query: str) -> Iterator[Token]:
    """Yield the tokens, without the punctuation that only stands between words."""
    previous = None
    for found in _TOKEN.finditer(query):
        kind, text, offset = Kind[str(found.lastgroup)], found[0], found.start()
        if kind is Kind.PHRASE:
            text = _unquoted(query, text, offset)
        elif kind is Kind.WORD and previous is not Kind.FIELD:
            _refuse_unknown_field(query, offset)
            kind = _OPERATORS.get(text, kind)
            if kind is Kind.WORD and previous is not Kind.NOT and _is_punctuation(text):
                continue
        yield Token(kind, text, offset)
        previous = kind


def _unquoted(query: str, phrase: str, offset: int) -> str:
    """Return what is between the quotes, with any star that follows them."""
    if not any(quote in phrase[1:] for quote in _QUOTES):
        raise QueryError(query, offset, "this quote is never closed")
    return phrase[1:-2] + "*" if phrase.endswith("*") else phrase[1:-1]


def _refuse_unknown_field(query: str, offset: int) -> None:
    if found := _UNKNOWN_FIELD.match(query, offset):
        reason = f"there is no field {found[1] or found[2]!r}; use one of {', '.join(Field)}, or put the word in quotes"
        raise QueryError(query, offset, reason)


def _is_punctuation(text: str) -> bool:
    """Whether it only stands between words, as in `R & D`. A star or an emoji was meant to find something."""
    return "*" not in text and not split_words(text) and all(unicodedata.category(each) != "So" for each in text)
