"""Finding where the items are without parsing. It works on damaged and cut documents, and gives byte offsets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from feedweir.parsing import limits
from feedweir.parsing.feeds.drafts import Span
from feedweir.parsing.sniffing import Root

# These end a CDATA section and a comment. Each is keyed by the two bytes after its "<".
_CLOSERS = {b"![": b"]]>", b"!-": b"-->"}


@dataclass(frozen=True, slots=True)
class ItemSpans:
    items: list[Span]  # An item that is cut off is left out.
    end: int  # This is where the last whole item, or the document, ends.
    ended: bool = False
    capped: bool = False


def find_item_spans(data: bytes, root: Root, max_items: int, *, nesting: bool = True) -> ItemSpans:
    """Find the start and end of each whole item, up to `max_items`.

    With `nesting`, an item inside an item belongs to some extension. Without, it ends the one before.
    """
    items: list[Span] = []
    opened, start, depth = b"", 0, 0
    for tag in _tags(data, root):
        name, closes, empty = tag[2].lower(), bool(tag[1]), tag[0].endswith(b"/>")
        if not name.endswith((b"item", b"entry")):  # It is the root's tag.
            if not depth and (closes or (empty and tag.start() == root.start)):
                return ItemSpans(items, tag.end(), ended=True)
            if depth and closes and _is_last(data, tag):
                if nesting:  # That reading leaves an item open at the document's end.
                    return find_item_spans(data, root, max_items, nesting=False)
                return ItemSpans([*items, (start, tag.start())], tag.end(), ended=True)
            continue
        if depth and name != opened:
            continue
        if depth and not closes and not nesting:  # The item before was never closed.
            items.append((start, tag.start()))
            depth = 0
        if not depth:
            if closes:
                continue
            if len(items) == max_items:
                return ItemSpans(items, items[-1][1], capped=True)
            opened, start = name, tag.start()
        if closes:
            depth -= 1
        elif not empty:
            depth += 1
        if not depth:
            items.append((start, tag.end()))
            if start == root.start:  # It is an Atom entry document (RFC 4287 §2).
                return ItemSpans(items, tag.end(), ended=True)
    return ItemSpans(items, items[-1][1] if items else root.start)


def _tags(data: bytes, root: Root) -> Iterator[re.Match[bytes]]:
    """Yield the root's and the items' tags, but not those quoted in CDATA sections and comments."""
    search = _pattern(root.name, root.type).search
    position, never_closed = root.start, set()
    for _ in range(limits.MAX_NODES_IN_ALL):
        if not (tag := search(data, position)):
            return
        position = tag.end()
        if tag[2]:
            yield tag
        elif (closer := _CLOSERS[tag[0][1:3]]) not in never_closed:
            if (found := data.find(closer, position)) >= 0:
                position = found
            elif data[-200:].rstrip().endswith(b"</%s>" % root.name):  # The closer was forgotten, not cut off.
                never_closed.add(closer)
            else:
                return
    raise limits.too_many_nodes()


def _is_last(data: bytes, tag: re.Match[bytes]) -> bool:
    """Whether this is the document's last end tag."""
    return len(data) - tag.end() < 1000 and b"</" not in data[tag.end() :]


@lru_cache(maxsize=32)
def _pattern(root_name: bytes, type: str) -> re.Pattern[bytes]:
    """Build a pattern for the root's and the items' tags, and for the start of a CDATA section or a comment.

    Group 1 is the slash of an end tag, and group 2 is the name.
    """
    prefix = rb"\w{1,20}:" if type == "rdf" else re.escape(b"".join(root_name.rpartition(b":")[:2]))
    names = b"|".join([re.escape(root_name), b"item|entry|Item|Entry|ITEM|ENTRY"])
    if prefix:
        names += rb"|%s(?:item|entry)" % prefix
    return re.compile(rb"<(?:!\[CDATA\[|!--|(/?+)(%s)(?:\s[^<>]*+|/)?>)" % names)
