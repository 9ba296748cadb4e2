"""A page as elements over one string of text, so that asking what an element holds never walks the tree."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter

from lxml import etree

from feedweir.parsing.pages import fetchable_url

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "big", "cite", "code", "del", "em", "font", "i", "img", "ins", "kbd", "label", "mark"}
    | {"q", "s", "small", "span", "strong", "sub", "sup", "svg", "time", "tt", "u", "wbr"}
)
# The text inside these is not part of what the page shows.
_UNREAD = frozenset({"script", "style", "template", "svg", "title", "select", "textarea"})
_SPACES = re.compile(r"[\s\x00-\x1f\u200b]+")
# This matches a class such as "post-title" or "headline__link", but not "subtitle".
_TITLE_CLASS = re.compile(r"(?i)(?<!sub)(?<!sub-)(?:title|headline|heading)(?:[-_]+(?:link|text|\w{5}))?(?:\s|$)")
_INDEX = attrgetter("index")


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """An element. It holds the elements from `index` to `last`, and the page's text from `start` to `end`."""

    tag: str
    attributes: dict[str, str]
    parent: "Node | None"
    path: int  # Elements have the same number if the same tags lead to them.
    index: int
    last: int
    start: int
    end: int

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")[:2000]

    def holds(self, other: "Node") -> bool:
        return self.index <= other.index <= self.last

    def lineage(self, levels: int) -> Iterator["Node"]:
        """Yield this element, and then at most so many of those around it."""
        node: Node | None = self
        while node and levels >= 0:
            yield node
            node, levels = node.parent, levels - 1

    @property
    def is_titled(self) -> bool:
        """Whether its class or role calls it a title, as sites do that have no heading tags."""
        return self.get("role") == "heading" or bool(_TITLE_CLASS.search(self.get("class")))


class Outline:
    """A parsed page. In `text`, a line break stands between blocks, and any other white space is one space."""

    def __init__(self, markup: str, url: str) -> None:
        builder = _Builder()
        # Parser events are used instead of lxml's tree, so that neither deep nesting nor a stray </html> hides a link.
        parser = etree.HTMLParser(target=builder, recover=True)  # type: ignore[call-overload]  # the stubs want XML's events
        with suppress(etree.LxmlError):  # The page is empty.
            parser.feed(markup)
            parser.close()
        self.url, self.nodes, self.text = url, builder.nodes, "".join(builder.pieces)
        self.tags: dict[str, list[Node]] = defaultdict(list)
        for node in self.nodes:
            self.tags[node.tag].append(node)
        self.headings = [node for node in self.nodes if node.tag in HEADINGS]
        self.titled = [node for node in self.nodes if node.attributes and node.is_titled]
        self.anchors = [node for node in self.tags["a"] if "href" in node.attributes]
        bases = (fetchable_url(url, node.get("href")) for node in self.tags["base"] if "href" in node.attributes)
        self._base = next(bases, None) or url
        self._addresses: dict[str, str | None] = {}

    def address(self, anchor: Node) -> str | None:
        """Return where a link leads, if that can be fetched."""
        href = anchor.attributes.get("href", "")
        if href not in self._addresses:
            self._addresses[href] = fetchable_url(self._base, href)
        return self._addresses[href]

    def text_of(self, node: Node, limit: int = 300) -> str:
        """Return the start of an element's text, on one line. One that is never closed holds the rest of the page."""
        return self.text[node.start : min(node.end, node.start + limit + 1)].replace("\n", " ").strip()[:limit]


def within(box: Node, nodes: Sequence[Node], limit: int) -> Sequence[Node]:
    """Return the first of these elements, which are in the page's order, that are the box or inside it."""
    first = bisect_left(nodes, box.index, key=_INDEX)
    return nodes[first : min(first + limit, bisect_right(nodes, box.last, key=_INDEX))]


class _Builder:
    """A target for lxml's parser."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.pieces: list[str] = []
        self._open: Node | None = None
        self._paths: dict[tuple[int, str], int] = {}
        self._length = self._unread = 0
        self._gap = ""  # White space is written only once more text follows it.
        self._has_just_closed = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag not in _INLINE:
            self._gap = "\n"
        elif self._has_just_closed:  # Style sheets set neighbours apart, as in <span>3</span><span>May</span>.
            self._gap = self._gap or " "
        path = self._paths.setdefault((self._open.path if self._open else -1, tag), len(self._paths))
        index, start = len(self.nodes), self._length
        self._open = Node(tag, dict(attributes), self._open, path, index, index, start, start)
        self.nodes.append(self._open)
        if tag in _UNREAD:
            self._unread += 1

    def data(self, data: str) -> None:
        if self._unread:
            return
        text = _SPACES.sub(" ", data)
        if text.startswith(" "):
            self._gap = self._gap or " "
        if words := text.strip():
            self.pieces.append(self._gap + words)
            self._length += len(self.pieces[-1])
            self._gap = " " if text.endswith(" ") else ""
            self._has_just_closed = False

    def end(self, tag: str) -> None:
        if node := self._open:
            node.last, node.end = len(self.nodes) - 1, self._length
            self._open, self._has_just_closed = node.parent, True
            if node.tag in _UNREAD:
                self._unread -= 1
            if node.tag not in _INLINE:
                self._gap = "\n"

    def close(self) -> None:
        while self._open:
            self.end(self._open.tag)
