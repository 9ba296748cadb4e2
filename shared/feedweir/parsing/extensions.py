"""Values that feedweir does not read itself, kept as the publisher gave them, within bounds."""

from collections.abc import Iterable, Sequence

from feedweir.model.entries import Extension
from feedweir.parsing.authors import without_emails
from feedweir.parsing.text import clip

MOST = 100  # in an item
MOST_ATTRIBUTES = 20
DEEPEST = 5
LONGEST_NAME = 200
_LONGEST_TEXT = 4000
_CHARACTERS = 16_000  # in an item


def bounded(found: Iterable[Extension]) -> list[Extension]:
    """The first that fit. One that is too large leaves its room to those after it."""
    kept, room = [], _CHARACTERS
    for count, each in enumerate(found, 1):
        if each.text and len(each.text) > _LONGEST_TEXT:
            each = Extension(each.name, each.namespace, clip(each.text, _LONGEST_TEXT), each.attributes)
        if len(each.name) <= LONGEST_NAME and (size := size_of(each)) <= room:
            kept.append(each)
            room -= size
        if count == MOST:
            break
    return kept


def size_of(extension: Extension) -> int:
    size = len(extension.name) + len(extension.namespace or "") + len(extension.text or "")
    for name, value in extension.attributes.items():
        size += len(name) + len(value)
    return size


def redacted(extensions: Sequence[Extension]) -> list[Extension]:
    return [
        Extension(
            without_emails(each.name),
            each.namespace and without_emails(each.namespace),
            without_emails(each.text or "") or None,
            {name: without_emails(value) for name, value in each.attributes.items()},
        )
        for each in extensions
    ]
