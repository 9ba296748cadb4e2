"""Cleaning up authors, whose name and e-mail address often share one string."""

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

from feedweir.model.entries import Author
from feedweir.parsing import links
from feedweir.parsing.feeds.drafts import Person
from feedweir.parsing.limits import MAX_VALUES_PER_FIELD
from feedweir.parsing.links import Resolve
from feedweir.parsing.plain_text import one_line, strip_markup

_MAX_LENGTH = 2000
_EMAIL = re.compile(r"(?<![\w.+%'-])(?:mailto:)?([\w.+%'-]++@[\w-]++(?:\.[\w-]++)*+)")
_EMPTY_BRACKETS = re.compile(r"[(<\[] ?[)>\]]")  # These are left behind when an e-mail address is taken out of a name.
_WRAPPED = re.compile(r'\((.*)\)|"(.*)"')


def normalise_authors(
    people: Sequence[Person], base: str | None, redact: bool, resolve: Resolve = links.resolve
) -> tuple[Author, ...]:
    """Return the distinct authors, each with its parts in their own fields. `redact` removes e-mail addresses."""
    found = {}
    for name, email, uri in people[:MAX_VALUES_PER_FIELD]:
        name, email = name and name[:_MAX_LENGTH], email and email[:_MAX_LENGTH]
        author = _normalise_author(name, email, uri and resolve(uri, base), redact)
        if author:
            found[author.name, author.email, author.uri] = author
    return tuple(found.values())


@lru_cache(maxsize=256)
def _normalise_author(name: str | None, email: str | None, uri: str | None, redact: bool) -> Author | None:
    name, email = strip_markup(name), one_line(email)
    if name and "@" in name and (match := _EMAIL.search(name)):
        email = email or match[1]
        name = _name_without_emails(name)
    if email:
        match = _EMAIL.search(email)
        email = match[1] if match else None
    if redact:
        email = None
        if uri and (uri.lower().startswith("mailto:") or _EMAIL.search(unquote(uri))):
            uri = None
    return Author(name, email, uri or None) if name or email or uri else None


def strip_emails(text: str) -> str:
    """Remove e-mail addresses, for `redact_emails`. A text that hides one in percent-escapes is dropped whole."""
    text = _EMAIL.sub("", text).strip() if "@" in text else text
    return "" if "%40" in text and _EMAIL.search(unquote(text)) else text


def _name_without_emails(name: str) -> str | None:
    """Return the "Jo" of "jo@example.org (Jo)" and of "Jo <jo@example.org>"."""
    name = " ".join(_EMPTY_BRACKETS.sub(" ", _EMAIL.sub(" ", name)).split()).strip(" ,;:-@")
    wrapped = _WRAPPED.fullmatch(name)
    return ((wrapped[1] or wrapped[2] or "").strip() if wrapped else name) or None
