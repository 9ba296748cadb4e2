"""Reading an element's name, children, text and addresses.

Each element gets one name, however the publisher spelled its namespace, prefix and case.
"""

import re
from contextlib import suppress
from functools import lru_cache

from feedweir.parsing.feeds.xml.trees import Element
from feedweir.parsing.limits import MAX_VALUES_PER_FIELD
from feedweir.parsing.links import repair_url, resolve

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"
_MAX_INHERITED = 500  # A relative xml:base may copy this many characters from the one outside it.

# These are the usual prefixes of the namespaces that are read, by their addresses as `_prefix_for` trims them. RSS's
# and Atom's own elements go without a prefix, since feeds mix the two.
_PREFIXES = {
    "": "",
    "w3.org/2005/atom": "",
    "purl.org/atom/ns": "",
    "purl.org/rss/1.0": "",
    "my.netscape.com/rdf/simple/0.9": "",
    "backend.userland.com/rss": "",
    "backend.userland.com/rss2": "",
    "blogs.law.harvard.edu/tech/rss": "",
    "rssnamespace.org/feedburner/ext/1.0": "feedburner",
    "pheedo.com/namespace/pheedo": "pheedo",
    "purl.org/dc/elements/1.0": "dc",
    "purl.org/dc/elements/1.1": "dc",
    "purl.org/dc/terms": "dcterms",
    "purl.org/rss/1.0/modules/content": "content",
    "purl.org/rss/1.0/modules/syndication": "sy",
    "purl.org/rss/1.0/modules/slash": "slash",
    "wellformedweb.org/commentapi": "wfw",
    "w3.org/1999/xhtml": "xhtml",
    "purl.org/atompub/tombstones/1.0": "at",
    "purl.org/syndication/history/1.0": "fh",
    "purl.oclc.org/net/rss_2.0/enc": "enc",
    "search.yahoo.com/mrss": "media",
    "video.search.yahoo.com/mrss": "media",
    "rssboard.org/media-rss": "media",
    "itunes.com/dtds/podcast-1.0.dtd": "itunes",
    "podcastindex.org/namespace/1.0": "podcast",
    "github.com/podcastindex-org/podcast-namespace/blob/main/docs/1.0.md": "podcast",
}
_ATOM_PREFIXES = {"atom", "atom10", "a10"}
_SCHEME = re.compile(r"^https?://(?:www\.)?")
_MAX_CACHED_NAMES = 2048

_NAME_CACHE: dict[object, str] = {}  # It holds the tags met so far whose name does not depend on their prefix.


class Children:
    """An element's children by name. Where a method takes several names, they are in order of preference."""

    __slots__ = ("by_name",)  # A subclass of dict would take three times as long over each look-up.

    def __init__(self, parent: Element) -> None:
        by_name: dict[str, list[Element]] = {}
        for child in parent:
            name = _NAME_CACHE.get(child.tag) or _name_of(child)
            if name not in by_name:
                by_name[name] = [child]
            elif len(by_name[name]) < MAX_VALUES_PER_FIELD:
                by_name[name].append(child)
        self.by_name = by_name

    def lift(self, container: str, prefix: str) -> None:
        """Count a container's children with this prefix as the parent's own."""
        for element in self.by_name.get(container, [])[:10]:
            if len(element):
                for name, found in Children(element).by_name.items():
                    if name.startswith(prefix):
                        self.by_name.setdefault(name, []).extend(found)

    def all(self, *names: str) -> list[Element]:
        found = []
        for name in names:
            if name in self.by_name:
                found += self.by_name[name]
        return found

    def first(self, *names: str) -> Element | None:
        """Return the first child with one of these names. Where there is a choice, skip the empty ones."""
        found = []
        for name in names:
            if name in self.by_name:
                found += self.by_name[name]
        if len(found) == 1:  # lxml decodes a text anew each time that it is asked for.
            return found[0]
        for element in found:
            if len(element) or text_in(element):
                return element
        return None

    def text(self, *names: str) -> str | None:
        for name in names:
            if name in self.by_name:
                for element in self.by_name[name]:
                    if text := text_in(element):
                        return text
        return None

    def texts(self, *names: str) -> list[str]:
        found: list[str] = []
        for name in names:
            if name in self.by_name:
                found += map(text_in, self.by_name[name])
        return found


def children_named(parent: Element, name: str) -> list[Element]:
    """Return all the children with this name, however many. `Children` keeps only as many as a field may hold."""
    return [child for child in parent if _name_of(child) == name]


def text_in(element: Element) -> str:
    return ("".join(element.itertext()) if len(element) else element.text or "").strip()


def base_of(element: Element, outer: str | None, url: str | None) -> str | None:
    """Return the xml:base in force, if there is one."""
    own = element.get(_XML_BASE)
    return (_nested_base(own, outer or url) or outer) if own else outer


def apply_own_base(element: Element, spelled: str | None, base: str | None) -> str | None:
    """Resolve an address against its element's own xml:base, if the element has one."""
    own = element.get(_XML_BASE)
    nested = _nested_base(own, base) if own else None
    return resolve(repair_url(spelled, nested), nested) if nested and spelled else spelled


def _nested_base(own: str, outer: str | None) -> str | None:
    base = resolve(own, outer)
    return base if base and len(base) <= len(own) + _MAX_INHERITED else None


def _name_of(element: Element) -> str:
    """Return a name such as "pubdate" or "media:content". If the namespace is unknown, the prefix is believed."""
    if not isinstance(tag := element.tag, str) or len(tag) > 300:
        return ""
    namespace, _, local = tag.lower().rpartition("}")
    prefix, _, local = local.rpartition(":")
    known = prefix or _prefix_for(namespace)
    prefix = (element.prefix or "").lower() if known is None else known
    name = f"{prefix}:{local}" if prefix and prefix not in _ATOM_PREFIXES else local
    if known is not None:
        if len(_NAME_CACHE) >= _MAX_CACHED_NAMES:
            _NAME_CACHE.clear()
        _NAME_CACHE[tag] = name
    return name


def is_foreign(element: Element, item: Element) -> bool:
    """Whether an element with no prefix has declared a namespace of its own."""
    namespace = str(element.tag).rpartition("}")[0]
    return _prefix_for(namespace.lower()) != "" and namespace != str(item.tag).rpartition("}")[0]


def drop_prefix(tree: Element, prefix: str) -> None:
    """Make the elements that share the root's prefix the format's own, whatever namespace it stands for."""
    for element in tree.iter("*"):
        tag = str(element.tag)
        if element.prefix == prefix or tag.startswith(f"{prefix}:"):  # The tag keeps an undeclared prefix.
            with suppress(ValueError):  # libxml2 recovers names that lxml will not set.
                element.tag = tag.rpartition("}")[2].removeprefix(f"{prefix}:")


@lru_cache(maxsize=256)
def _prefix_for(namespace: str) -> str | None:
    return _PREFIXES.get(_SCHEME.sub("", namespace[1:].strip()).rstrip("/#"))
