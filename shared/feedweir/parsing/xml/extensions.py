"""An item's elements from other namespaces."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from feedweir.model.entries import Extension
from feedweir.parsing.extensions import DEEPEST, LONGEST_NAME, MOST_ATTRIBUTES, bounded
from feedweir.parsing.xml.elements import Children, text_in
from feedweir.parsing.xml.names import is_foreign
from feedweir.parsing.xml.trees import Element


def extensions_in(item: Element, children: Children, read: frozenset[str]) -> list[Extension]:
    """`read` holds the names that have fields of their own."""
    unread = [
        element
        for name, namesakes in children.items()
        if name and name not in read and (":" in name or is_foreign(namesakes[0], item))
        for element in namesakes
    ]
    return bounded(_flattened(unread, "", 1)) if unread else []


def _flattened(elements: Iterable[Element], parents: str, depth: int) -> Iterator[Extension]:
    for element in elements:
        if not isinstance(tag := element.tag, str):
            continue
        name, namespace = _spelled(tag, element.prefix)
        name = parents + name
        if len(name) > LONGEST_NAME:
            continue
        attributes = _attributes(element) if element.attrib else {}
        # Text beside child elements is prose with markup in it, and reads as one value.
        if not len(element) or depth == DEEPEST or _has_own_text(element):
            yield Extension(name, namespace, text_in(element) or None, attributes)
            continue
        if attributes:
            yield Extension(name, namespace, None, attributes)
        yield from _flattened(element, f"{name}/", depth + 1)


def _has_own_text(element: Element) -> bool:
    return bool((element.text or "").strip() or (element[0].tail or "").strip())


def _attributes(element: Element) -> dict[str, str]:
    """lxml looks each value up by its name, so only the first few are asked for."""
    if len(element.attrib) <= MOST_ATTRIBUTES:
        return {name.rpartition("}")[2]: value for name, value in element.items()}
    return {name.rpartition("}")[2]: element.get(name, "") for name in element.keys()[:MOST_ATTRIBUTES]}


@lru_cache(maxsize=256)
def _spelled(tag: str, prefix: str | None) -> tuple[str, str | None]:
    """The name as the publisher wrote it, and its namespace."""
    namespace, _, local = tag.rpartition("}")
    return f"{prefix}:{local}" if prefix else local, namespace[1:] or None
