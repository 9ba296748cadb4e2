"""Parsing a piece of a document into an lxml tree, within limits."""

import re
from functools import lru_cache

from lxml import etree

from feedweir.errors import Cause, ParseError
from feedweir.parsing import limits
from feedweir.parsing.feeds.xml.repair import Entities, escape_pasted_html, repair_characters

Element = etree._Element

# This matches a CDATA section. Group 1 captures one that is never closed, whose tags still count.
_CDATA = re.compile(rb"(?s)<!\[CDATA\[.*?\]\]>|(<!\[CDATA\[.*)")
_PREDEFINED = (b"&lt;", b"&gt;", b"&amp;", b"&quot;")
_MAX_REPAIRS = 2_000_000


class TreeParser:
    """Parses the pieces of one document, and counts them against its limits. It is not safe on threads."""

    def __init__(self, prolog: bytes, max_depth: int) -> None:
        self._entities = Entities(prolog)
        self._max_depth = max_depth
        self._nodes = self._repairs = 0
        # Recovering lets undeclared prefixes pass. It also drops text, so a tree is trusted only if nothing was fatal.
        self._parser = etree.XMLParser(
            encoding="utf-8",
            recover=True,
            resolve_entities=False,
            load_dtd=False,
            no_network=True,
            huge_tree=True,  # Without it, libxml2 refuses a text of over 10 MB.
            remove_comments=True,
            remove_pis=True,
            collect_ids=False,
        )

    def check_size(self, markup: bytes) -> None:
        """Refuse a piece whose tree would take too much memory, or a document that would take too much time."""
        nodes = len(markup) // 64  # This estimate is free, and near enough for a short piece.
        if len(markup) > limits.MAX_NODES_AT_ONCE * len("<a/>"):
            bare = _CDATA.sub(rb"\1", markup)
            nodes = bare.count(b"<") + bare.count(b'="') // 2 + bare.count(b"='") // 2
        self._nodes += nodes
        if nodes > limits.MAX_NODES_AT_ONCE or self._nodes > limits.MAX_NODES_IN_ALL:
            raise limits.too_many_nodes()

    def parse_with_repairs(self, markup: bytes) -> tuple[Element | None, bytes]:
        """Return the tree if repairs are enough, and the markup as far as they got."""
        self._repairs += markup.count(b"&") - sum(map(markup.count, _PREDEFINED)) + markup.count(b"<")
        if self._repairs > _MAX_REPAIRS:
            raise ParseError(Cause.UNPARSABLE, "the feed's markup is broken in too many places")
        markup = repair_characters(markup, self._entities.expand)
        if (tree := self.parse(markup)) is None:
            markup = escape_pasted_html(markup)
            tree = self.parse(markup)
        return tree, markup

    def parse(self, markup: bytes, *, salvage: bool = False) -> Element | None:
        """Return the tree if the markup is well-formed. With `salvage`, return whatever libxml2 can recover."""
        try:
            tree: Element | None = etree.fromstring(markup, self._parser)
        except etree.XMLSyntaxError:
            tree = None
        fatal = [error for error in self._parser.error_log if error.level_name == "FATAL"]
        # In broken markup, depth may be no more than a run of <br>s. It counts if libxml2 gave up on it first.
        gave_up = bool(fatal) and "Excessive depth" in fatal[0].message
        if gave_up or (tree is not None and not fatal and _is_deeper(tree, self._max_depth)):
            raise limits.too_deep(self._max_depth)
        return tree if salvage or not fatal else None


def _is_deeper(tree: Element, depth: int) -> bool:
    # The short path is quicker to try, and rules out most trees.
    return all(_path_below(levels)(tree) for levels in (min(8, depth), depth))


@lru_cache(maxsize=8)
def _path_below(levels: int) -> etree.XPath:
    """Build a test of whether a tree has an element below that many levels."""
    return etree.XPath(f"boolean({'/*' * (levels + 1)})")
