"""Authors, whose name and e-mail address often share one string."""

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

from feedweir.model.entries import Author
from feedweir.parsing import links
from feedweir.parsing.drafts import Person
from feedweir.parsing.limits import VALUES_A_FIELD
from feedweir.parsing.links import Resolve
from feedweir.parsing.titles import from_html, one_line

_LONGEST = 2000
_EMAIL = re.compile(r"(?<![\w.+%'-])(?:mailto:)?([\w.+%'-]++@[\w-]++(?:\.[\w-]++)*+)")
_EMPTY_BRACKETS = re.compile(r"[(<\[] ?[)>\]]")
_WRAPPED = re.compile(r'\((.*)\)|"(.*)"')


def authors(
    people: Sequence[Person], base: str | None, redact: bool, resolve: Resolve = links.resolve
) -> tuple[Author, ...]:
    found = {}
    for name, email, uri in people[:VALUES_A_FIELD]:
        if author := _author(name and name[:_LONGEST], email and email[:_LONGEST], uri and resolve(uri, base), redact):
            found[author.name, author.email, author.uri] = author
    return tuple(found.values())


@lru_cache(maxsize=256)
def _author(name: str | None, email: str | None, uri: str | None, redact: bool) -> Author | None:
    name, email = from_html(name), one_line(email)
    if name and "@" in name and (match := _EMAIL.search(name)):
        email = email or match[1]
        name = _without_addresses(name)
    if email:
        match = _EMAIL.search(email)
        email = match[1] if match else None
    if redact:
        email = None
        if uri and (uri.lower().startswith("mailto:") or _EMAIL.search(unquote(uri))):
            uri = None
    return Author(name, email, uri or None) if name or email or uri else None


def without_emails(text: str) -> str:
    """Any text, for `redact_emails`. One that hides an address in percent-escapes is lost whole."""
    text = _EMAIL.sub("", text).strip() if "@" in text else text
    return "" if "%40" in text and _EMAIL.search(unquote(text)) else text


def _without_addresses(name: str) -> str | None:
    """The "Jo" of "jo@example.org (Jo)" and of "Jo <jo@example.org>"."""
    name = " ".join(_EMPTY_BRACKETS.sub(" ", _EMAIL.sub(" ", name)).split()).strip(" ,;:-@")
    wrapped = _WRAPPED.fullmatch(name)
    return ((wrapped[1] or wrapped[2] or "").strip() if wrapped else name) or None
