"""An XML feed, read as a frame (all but the items) and batches of items.

Only one batch's tree is in memory at a time, and damage to one item changes nothing about how the others are read.
"""

from collections.abc import Iterator
from html import escape

from feedweir.errors import Cause, ParseError
from feedweir.parsing.drafts import ChannelDraft, Draft, ItemDraft, Span
from feedweir.parsing.sniffing import Root, not_a_feed
from feedweir.parsing.xml.channels import channel_draft
from feedweir.parsing.xml.elements import Children, base_of
from feedweir.parsing.xml.items import item_draft
from feedweir.parsing.xml.names import drop_prefix
from feedweir.parsing.xml.outline import Outline, outline
from feedweir.parsing.xml.trees import Element, Trees
from feedweir.settings import Settings

_BATCH_BYTES = 100_000
_LENIENT_BYTES = 1_000_000  # feedparser takes a second or two for these


def read(data: bytes, root: Root, url: str | None, settings: Settings) -> Draft:
    shape = outline(data, root, settings.max_items)
    trees = Trees(data[: root.start], settings.max_xml_depth)
    if not shape.items and not shape.ended:
        trees.salvaged(data[root.start : root.start + _BATCH_BYTES])  # refuses if it is endless nesting
        return Draft(ChannelDraft(root.type), [], ended=False, capped=False)
    frame = _frame(data, root, shape, trees)
    prefix = root.name.rpartition(b":")[0].decode() if root.type == "rss" else ""
    if prefix:
        drop_prefix(frame, prefix)
    channel = Children(frame).first("channel")
    if root.type == "rdf" and channel is None and not shape.items:
        raise not_a_feed("RDF without a channel")
    channel = frame if channel is None else channel
    base = base_of(frame, None, url)
    about = channel_draft(channel, root.type, base if channel is frame else base_of(channel, base, url))
    reader = _ItemReader(data, trees, channel, about, url, prefix)
    items = [(item, span) for batch in _batches(shape.items) for item, span in reader.read(batch)]
    warnings = [f"{reader.damaged} of the items had broken markup, and may lack parts"] if reader.damaged else []
    return Draft(about, items, shape.ended, shape.capped, warnings)


def _frame(data: bytes, root: Root, shape: Outline, trees: Trees) -> Element:
    edges = [root.start, *(edge for span in shape.items for edge in span), shape.end]
    markup = b"".join(data[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)) or b"<feed/>"
    if not shape.ended:
        prefix = b"".join(root.name.rpartition(b":")[:2]) if root.type == "rss" else b""
        if b"<%schannel" % prefix in markup and (closing := b"</%schannel>" % prefix) not in markup:
            markup += closing
        markup += b"</%s>" % root.name
    trees.count(markup)
    if (tree := trees.sound(markup)) is None:
        tree, markup = trees.mended(markup)
    if tree is None and (tree := trees.salvaged(markup)) is None:
        raise ParseError(Cause.UNPARSABLE, "the feed's markup is broken beyond repair")
    return tree


def _batches(spans: list[Span]) -> Iterator[list[Span]]:
    batch: list[Span] = []
    for span in spans:
        if batch and span[1] - batch[0][0] > _BATCH_BYTES:
            yield batch
            batch = []
        batch.append(span)
    if batch:
        yield batch


class _ItemReader:
    def __init__(
        self, data: bytes, trees: Trees, channel: Element, about: ChannelDraft, url: str | None, root_prefix: str
    ) -> None:
        self.damaged = 0
        self._root_prefix = root_prefix
        self._data, self._trees, self._about, self._url = memoryview(data), trees, about, url
        self._lenient_bytes = 0
        # Items are parsed at the depth, and with the namespaces, that they have in the document.
        declarations = "".join(
            f' xmlns{":" + prefix if prefix else ""}="{escape(uri[:200])}"'
            for prefix, uri in list(channel.nsmap.items())[:60]
            if len(prefix or "") < 40
        )
        self._in_channel = about.type == "rss"
        name = "feed" if about.type == "atom" else "rss"
        self._opening = f"<{name}{declarations}>{'<channel>' * self._in_channel}".encode()
        self._closing = f"{'</channel>' * self._in_channel}</{name}>".encode()

    def read(self, spans: list[Span]) -> list[tuple[ItemDraft, Span]]:
        markup = b"".join([self._opening, *[self._data[start:end] for start, end in spans], self._closing])
        self._trees.count(markup)
        if len(elements := self._items_in(self._trees.sound(markup))) == len(spans):
            return [(self._draft(element), span) for element, span in zip(elements, spans, strict=True)]
        if len(spans) > 1:
            return [each for span in spans for each in self.read([span])]
        item = self._repaired(markup)
        return [(item, spans[0])] if item else []

    def _repaired(self, markup: bytes) -> ItemDraft | None:
        tree, markup = self._trees.mended(markup)
        if elements := self._items_in(tree):
            return self._draft(elements[0])
        self.damaged += 1
        if self._lenient_bytes + len(markup) <= _LENIENT_BYTES:
            from feedweir.parsing.xml import lenient  # feedparser takes longer to import than most feeds to read

            self._lenient_bytes += len(markup) + 500
            if item := lenient.item_draft(markup, self._about.base):
                return item
        return next(map(self._draft, self._items_in(self._trees.salvaged(markup))), None)

    def _items_in(self, tree: Element | None) -> list[Element]:
        if tree is None or not len(tree):
            return []
        return list(tree[0] if self._in_channel else tree)

    def _draft(self, element: Element) -> ItemDraft:
        if self._root_prefix:
            drop_prefix(element, self._root_prefix)
        return item_draft(element, self._about.type == "atom", self._about.base, self._url)
