"""The limits that no document may exceed, whatever the settings, and the errors for one that does."""

from collections.abc import Iterable
from itertools import islice

from feedweir.errors import Cause, ParseError
from feedweir.model.entries import Extension
from feedweir.parsing.plain_text import clip

# A node costs some hundred bytes of memory, however short it is in the document.
MAX_NODES_AT_ONCE = 250_000
MAX_NODES_IN_ALL = 4_000_000
MAX_VALUES_PER_FIELD = 200  # An item keeps this many authors, categories or enclosures.

# Extensions are the values that feedweir does not read itself, and keeps as the publisher gave them.
MAX_EXTENSION_ATTRIBUTES = 20
MAX_EXTENSION_DEPTH = 5
MAX_EXTENSION_NAME_LENGTH = 200
_MAX_EXTENSION_TEXT_LENGTH = 4000
_MAX_EXTENSIONS_PER_ITEM = 100
_MAX_EXTENSION_CHARACTERS_PER_ITEM = 16_000


def too_deep(max_depth: int) -> ParseError:
    return ParseError(Cause.UNPARSABLE, f"the document is nested too deep: over {max_depth} levels (max_xml_depth)")


def too_many_nodes() -> ParseError:
    return ParseError(Cause.UNPARSABLE, "the document has far more elements than any feed needs")


def limit_extensions(found: Iterable[Extension]) -> list[Extension]:
    """Keep the first extensions that fit. One that is too large leaves its room to those after it."""
    kept, room = [], _MAX_EXTENSION_CHARACTERS_PER_ITEM
    for each in islice(found, _MAX_EXTENSIONS_PER_ITEM):
        if each.text and len(each.text) > _MAX_EXTENSION_TEXT_LENGTH:
            each = Extension(each.name, each.namespace, clip(each.text, _MAX_EXTENSION_TEXT_LENGTH), each.attributes)
        size = len(each.name) + len(each.namespace or "") + len(each.text or "")
        for name, value in each.attributes.items():
            size += len(name) + len(value)
        if len(each.name) <= MAX_EXTENSION_NAME_LENGTH and size <= room:
            kept.append(each)
            room -= size
    return kept
