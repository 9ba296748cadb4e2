"""Reading an XML feed as a frame (everything but the items) and batches of items.

Only one batch's tree is in memory at a time, and damage to one item changes nothing about how the others are read.
"""

from html import escape

from feedweir.errors import Cause, ParseError
from feedweir.parsing.feeds.drafts import ChannelDraft, Draft, ItemDraft, Span
from feedweir.parsing.feeds.xml.elements import Children, base_of, drop_prefix
from feedweir.parsing.feeds.xml.item_spans import ItemSpans, find_item_spans
from feedweir.parsing.feeds.xml.mapping import channel_draft, item_draft
from feedweir.parsing.feeds.xml.trees import Element, TreeParser
from feedweir.parsing.sniffing import Root, not_a_feed
from feedweir.settings import Settings

_BATCH_BYTES = 100_000
_MAX_FALLBACK_BYTES = 1_000_000  # feedparser takes a second or two for this much.
_FALLBACK_OVERHEAD = 500  # Each call to it is charged this many bytes more.


def read(data: bytes, root: Root, url: str | None, settings: Settings) -> Draft:
    layout = find_item_spans(data, root, settings.max_items)
    parser = TreeParser(data[: root.start], settings.max_xml_depth)
    if not layout.items and not layout.ended:
        parser.parse(data[root.start : root.start + _BATCH_BYTES])  # This raises if it is endless nesting.
        return Draft(ChannelDraft(root.type), [], ended=False, capped=False)
    frame, salvaged = _parse_frame(data, root, layout, parser)
    prefix = root.name.rpartition(b":")[0].decode() if root.type == "rss" else ""
    if prefix:
        drop_prefix(frame, prefix)
    channel = Children(frame).first("channel")
    if root.type == "rdf" and channel is None and not layout.items:
        raise not_a_feed("RDF without a channel")
    channel = frame if channel is None else channel
    base = base_of(frame, None, url)
    header = channel_draft(channel, root.type, base if channel is frame else base_of(channel, base, url))
    reader = _ItemReader(data, parser, channel, header, url, prefix)
    items = [each for batch in _batches(layout.items) for each in reader.read(batch)]
    warnings = [f"{reader.damaged} of the items had broken markup, and may lack parts"] if reader.damaged else []
    return Draft(header, items, layout.ended, layout.capped, warnings, damaged=salvaged or reader.damaged > 0)


def _parse_frame(data: bytes, root: Root, layout: ItemSpans, parser: TreeParser) -> tuple[Element, bool]:
    """Return the tree of all but the items, and whether it had to be salvaged."""
    edges = [root.start, *(edge for span in layout.items for edge in span), layout.end]
    markup = b"".join(data[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)) or b"<feed/>"
    if not layout.ended:
        prefix = b"".join(root.name.rpartition(b":")[:2]) if root.type == "rss" else b""
        if b"<%schannel" % prefix in markup and (closing := b"</%schannel>" % prefix) not in markup:
            markup += closing
        markup += b"</%s>" % root.name
    parser.check_size(markup)
    tree = parser.parse(markup)
    if tree is None:
        tree, markup = parser.parse_with_repairs(markup)
    if tree is not None:
        return tree, False
    tree = parser.parse(markup, salvage=True)
    if tree is None:
        raise ParseError(Cause.UNPARSABLE, "the feed's markup is broken beyond repair")
    return tree, True


def _batches(spans: list[Span]) -> list[list[Span]]:
    batches: list[list[Span]] = []
    for span in spans:
        if not batches or span[1] - batches[-1][0][0] > _BATCH_BYTES:
            batches.append([])
        batches[-1].append(span)
    return batches


class _ItemReader:
    """Reads batches of items, each wrapped in a root of its own, and counts the items that were damaged."""

    def __init__(
        self, data: bytes, parser: TreeParser, channel: Element, header: ChannelDraft, url: str | None, root_prefix: str
    ) -> None:
        self.damaged = 0
        self._root_prefix = root_prefix
        self._data, self._parser, self._header, self._url = memoryview(data), parser, header, url
        self._fallback_bytes = 0
        # Items are parsed at the depth, and with the namespaces, that they have in the document.
        declarations = "".join(
            f' xmlns{":" + prefix if prefix else ""}="{escape(uri[:200])}"'
            for prefix, uri in list(channel.nsmap.items())[:60]
            if len(prefix or "") < 40
        )
        self._in_channel = header.type == "rss"
        name = "feed" if header.type == "atom" else "rss"
        self._opening = f"<{name}{declarations}>".encode()
        self._closing = f"</{name}>".encode()
        if self._in_channel:
            self._opening += b"<channel>"
            self._closing = b"</channel>" + self._closing

    def read(self, spans: list[Span]) -> list[tuple[ItemDraft, Span]]:
        """Read a batch at once if it is well-formed, and otherwise one item at a time."""
        markup = b"".join([self._opening, *[self._data[start:end] for start, end in spans], self._closing])
        self._parser.check_size(markup)
        elements = self._items_in(self._parser.parse(markup))
        if len(elements) == len(spans):
            return [(self._draft(element), span) for element, span in zip(elements, spans, strict=True)]
        if len(spans) > 1:
            return [each for span in spans for each in self.read([span])]
        item = self._read_damaged(markup)
        return [(item, spans[0])] if item else []

    def _read_damaged(self, markup: bytes) -> ItemDraft | None:
        """Read one item with repairs, or failing that with feedparser, or failing that with libxml2's recovery."""
        tree, markup = self._parser.parse_with_repairs(markup)
        if elements := self._items_in(tree):
            return self._draft(elements[0])
        self.damaged += 1
        if self._fallback_bytes + len(markup) <= _MAX_FALLBACK_BYTES:
            from feedweir.parsing.feeds.xml import feedparser_fallback

            self._fallback_bytes += len(markup) + _FALLBACK_OVERHEAD
            if item := feedparser_fallback.item_draft(markup, self._header.base):
                return item
        return next(map(self._draft, self._items_in(self._parser.parse(markup, salvage=True))), None)

    def _items_in(self, tree: Element | None) -> list[Element]:
        if tree is None or not len(tree):
            return []
        return list(tree[0] if self._in_channel else tree)

    def _draft(self, element: Element) -> ItemDraft:
        if self._root_prefix:
            drop_prefix(element, self._root_prefix)
        return item_draft(element, self._header.type == "atom", self._header.base, self._url)
