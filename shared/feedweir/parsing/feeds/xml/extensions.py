"""Reading an item's extensions, which are its elements from namespaces that have no fields of their own."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from feedweir.model.entries import Extension
from feedweir.parsing import limits
from feedweir.parsing.feeds.xml.elements import Children, is_foreign, text_in
from feedweir.parsing.feeds.xml.trees import Element


def read_extensions(item: Element, children: Children, known_names: frozenset[str]) -> list[Extension]:
    unread = []
    for name, same_name in children.by_name.items():
        if name not in known_names and name and (":" in name or is_foreign(same_name[0], item)):
            unread += same_name
    return limits.limit_extensions(_flatten(unread, "", 1)) if unread else []


def _flatten(elements: Iterable[Element], parents: str, depth: int) -> Iterator[Extension]:
    for element in elements:
        if not isinstance(tag := element.tag, str):
            continue
        name, namespace = _written_name(tag, element.prefix)
        name = parents + name
        if len(name) > limits.MAX_EXTENSION_NAME_LENGTH:
            continue
        attributes = _attributes(element) if element.attrib else {}
        # Text beside child elements is prose with markup in it, and reads as one value.
        if not len(element) or depth == limits.MAX_EXTENSION_DEPTH or _has_own_text(element):
            yield Extension(name, namespace, text_in(element) or None, attributes)
            continue
        if attributes:
            yield Extension(name, namespace, None, attributes)
        yield from _flatten(element, f"{name}/", depth + 1)


def _has_own_text(element: Element) -> bool:
    return bool((element.text or "").strip() or (element[0].tail or "").strip())


def _attributes(element: Element) -> dict[str, str]:
    """Return only the first few attributes, because lxml looks each value up by its name."""
    if len(element.attrib) <= limits.MAX_EXTENSION_ATTRIBUTES:
        return {name.rpartition("}")[2]: value for name, value in element.items()}
    return {
        name.rpartition("}")[2]: element.get(name, "") for name in element.keys()[: limits.MAX_EXTENSION_ATTRIBUTES]
    }


@lru_cache(maxsize=256)
def _written_name(tag: str, prefix: str | None) -> tuple[str, str | None]:
    """Return the name as the publisher wrote it, and its namespace."""
    namespace, _, local = tag.rpartition("}")
    return f"{prefix}:{local}" if prefix else local, namespace[1:] or None
