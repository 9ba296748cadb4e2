"""One name for each element, however the publisher spelled its namespace, prefix and case."""

import re
from contextlib import suppress
from functools import lru_cache

from feedweir.parsing.xml.trees import Element

# RSS's and Atom's own elements go without a prefix, since feeds mix the two.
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
_MOST_REMEMBERED = 2048

NAMES: dict[object, str] = {}  # the tags met so far whose name does not hang on their prefix


def name_of(element: Element) -> str:
    """Such as "pubdate" or "media:content". Where the namespace is unknown or undeclared, the prefix is believed."""
    if not isinstance(tag := element.tag, str) or len(tag) > 300:
        return ""
    namespace, _, local = tag.lower().rpartition("}")
    prefix, _, local = local.rpartition(":")
    known = prefix or _prefix_for(namespace)
    prefix = (element.prefix or "").lower() if known is None else known
    name = f"{prefix}:{local}" if prefix and prefix not in _ATOM_PREFIXES else local
    if known is not None:
        if len(NAMES) >= _MOST_REMEMBERED:
            NAMES.clear()
        NAMES[tag] = name
    return name


def is_foreign(element: Element, item: Element) -> bool:
    """Whether an element with no prefix has declared a namespace of its own."""
    namespace = str(element.tag).rpartition("}")[0]
    return _prefix_for(namespace.lower()) != "" and namespace != str(item.tag).rpartition("}")[0]


def drop_prefix(tree: Element, prefix: str) -> None:
    """Make the elements that share the root's prefix the format's own, whatever namespace it stands for."""
    for element in tree.iter("*"):
        tag = str(element.tag)
        if element.prefix == prefix or tag.startswith(f"{prefix}:"):  # the latter if it was never declared
            with suppress(ValueError):  # libxml2 recovers names that lxml will not set
                element.tag = tag.rpartition("}")[2].removeprefix(f"{prefix}:")


@lru_cache(maxsize=256)
def _prefix_for(namespace: str) -> str | None:
    return _PREFIXES.get(_SCHEME.sub("", namespace[1:].strip()).rstrip("/#"))
