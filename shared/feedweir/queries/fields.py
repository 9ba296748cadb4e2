"""Turns an entry's fields, and what a query asks of each, into words. Search and watches both look only at these."""

import re
from collections.abc import Iterable, Mapping
from typing import Protocol
from urllib.parse import urlsplit

from feedweir.model.entries import Article
from feedweir.model.words import fold, split_words
from feedweir.parsing.html.text import html_to_text
from feedweir.parsing.language import language_of
from feedweir.queries.tree import DEFAULT_FIELDS, Field, Term

Words = Mapping[Field, str]
"""Each field's words, with one space between them."""

FTS5_TOKENIZER = "ascii tokenchars '+#.-_'"
"""The tokenizer with which SQLite splits `Words` at the spaces and nowhere else."""

# It stands between two authors, say. No query can hold it, so no phrase runs from one into the other.
_BREAK = " ¶ "
# It marks a feed's id. No word of a title begins with it, so `feed:a*` finds no id by chance.
_ID_MARK = "#"
_FEED_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f-]*)?")  # This matches a feed's id, or at least its first eight characters.
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{1,8}){0,4}")
_HOST = re.compile(r"[a-z0-9_.-]{1,253}")


class Searchable(Protocol):
    """What a query can see of a stored entry."""

    @property
    def article(self) -> Article: ...
    @property
    def feed_id(self) -> str: ...
    @property
    def feed_title(self) -> str | None: ...
    @property
    def tags(self) -> tuple[str, ...]: ...


def words_of(entry: Searchable, *, language: str | None = None) -> Words:
    """Return the words of every field. The text is the summary and the content, which holds any full text.

    A caller who has asked `language_of` already can pass its answer, which saves identifying the language twice.
    """
    article = entry.article
    return {
        Field.TITLE: _spaced(article.title),
        Field.TEXT: _text(article),
        Field.AUTHOR: _apart(_spaced(each) for author in article.authors for each in (author.name, author.email)),
        Field.CATEGORY: _apart(map(_spaced, article.categories)),
        Field.SITE: " ".join(_domains(_host(article.canonical_link or ""))),
        Field.TAG: " ".join(filter(None, map(_tag, entry.tags))),
        Field.FEED: _apart([_ID_MARK + entry.feed_id, _spaced(entry.feed_title)]),
        Field.LANG: " ".join(_languages(language or language_of(article) or "")),
    }


def term_for(field: Field | None, value: str, *, prefix: bool) -> Term:
    """Return the term that looks for a value in a field. ValueError says why the value could never be found."""
    if field is Field.SITE:
        return Term((field,), (_asked_site(value),), prefix)
    if field is Field.LANG:
        if not (languages := _languages(value)):
            raise ValueError("lang: takes a language's code, such as en or pt-BR")
        return Term((field,), (languages[-1],), prefix)
    if field is Field.FEED and "://" in value:
        raise ValueError("feed: takes a feed's id or words of its title; for an address, use site:")
    if field is Field.FEED and _FEED_ID.fullmatch(value.lower()):
        return Term((field,), (_ID_MARK + value.lower(),), prefix=True)
    words = split_words(value)
    if not words:
        raise ValueError("only letters and digits can be searched for, and this has none")
    if field is Field.TAG:
        return Term((field,), (_tag(value),), prefix)
    # The star of `CVE-2026-*` follows a whole word, which must not become the start of 20261.
    ends_in_word = fold(value).endswith(words[-1])
    return Term((field,) if field else DEFAULT_FIELDS, tuple(words), prefix and ends_in_word)


def _spaced(text: str | None) -> str:
    """Return a text's folded words, with one space between them."""
    return " ".join(split_words(text)) if text else ""


def _apart(values: Iterable[str]) -> str:
    """Join a field's values so that no phrase runs from one into the next."""
    return _BREAK.join(filter(None, values))


def _text(article: Article) -> str:
    """Return the words of the summary and the content, or of the content alone if it repeats the summary."""
    summary, content = _spaced(html_to_text(article.summary)), _spaced(html_to_text(article.content))
    return content if f" {summary} " in f" {content} " else _apart([summary, content])


def _tag(tag: str) -> str:
    """Join a tag's words into one, so that `tag:security` does not find the tag `social security`."""
    return "_".join(split_words(tag))


def _languages(code: str) -> list[str]:
    """Return `en` and `en-gb` for `en_GB`, and nothing for what is no language's code."""
    code = code.strip().lower().replace("_", "-")
    subtags = code.split("-") if _LANGUAGE.fullmatch(code) else []
    return ["-".join(subtags[: count + 1]) for count in range(len(subtags))]


def _host(url: str) -> str:
    """Return the address's host in ASCII, or nothing if it has none."""
    try:
        host = (urlsplit(url).hostname or "")[:254].strip(".").encode("idna").decode()
    except ValueError:
        return ""
    return host if _HOST.fullmatch(host) else ""


def _domains(host: str) -> list[str]:
    """Return the host, each domain above it, and each of its labels, so that `site:bbc` works too."""
    labels = host.split(".")
    return [".".join(labels[at:]) for at in range(len(labels))] + labels[:-1]


def _asked_site(value: str) -> str:
    """Return the domain that the value of a `site:` term means."""
    scheme, _, address = value.strip().rpartition("://")
    domain, _, path = address.removeprefix("*.").partition("/")
    host = _host(f"//{domain}")
    if path or "/" in scheme or not host:
        raise ValueError("site: takes a domain with no path, such as example.com")
    return host.removeprefix("www.") if host.count(".") > 1 else host
