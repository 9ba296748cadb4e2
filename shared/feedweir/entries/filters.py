"""The `keep` and `drop` filters, which decide whether the user wants an item."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

from feedweir.model.documents import Item
from feedweir.model.filter_syntax import Rule
from feedweir.parsing.html.sanitiser import sanitise_bodies
from feedweir.parsing.html.text import html_to_text
from feedweir.settings import Settings

_MAX_SEARCHED = 100_000  # A rule searches only this many characters of a value.
_VALUES_OF: dict[str, Callable[[Item], Iterable[str | None]]] = {
    "title": lambda item: [item.title],
    "text": lambda item: map(html_to_text, sanitise_bodies(item)),
    "author": lambda item: [part for author in item.authors for part in (author.name, author.email)],
    "category": lambda item: item.categories,
    "link": lambda item: [item.canonical_link],
}


def filter_of(settings: Settings) -> Callable[[Item], bool] | None:
    """Return the test of whether an item is wanted, or None if the feed has no filters."""
    return partial(_is_wanted, settings) if settings.keep or settings.drop else None


def _is_wanted(settings: Settings, item: Item) -> bool:
    from feedweir.model import words  # Its patterns are slow to compile, and most feeds have no rules.

    @cache
    def values(field: str, folded: bool) -> list[str]:
        if folded:
            return [words.fold(value) for value in values(field, False)]
        return [value[:_MAX_SEARCHED] for value in _VALUES_OF[field](item) if value]

    def matches(rules: Sequence[Rule]) -> bool:
        return any(
            rule.finds(value) for rule in rules for field in rule.fields for value in values(field, rule.on_folded)
        )

    is_kept = not settings.keep or matches(settings.keep)
    return is_kept and not (settings.drop and matches(settings.drop))
