"""Telling a list's format from its content."""

import re
from dataclasses import replace

from feedweir.errors import InvalidInput
from feedweir.parsing.lists import objects, opml, tables
from feedweir.parsing.lists.decoding import text_in
from feedweir.parsing.lists.rows import IS_A_FEED, Listed

_PACKED = {
    b"PK\x03\x04": "a workbook or a zip archive; save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Office document; save it as CSV",
    b"\x1f\x8b": "compressed; unpack it",
    b"{\\rtf": "rich text; save it as plain text",
}
FENCE = re.compile(r"\A\s*```\w*|(?<=\n)```\s*\Z")  # around what was pasted from Markdown
_OPML = re.compile(r"(?i)<opml\b|<outline\s")
_FEED = re.compile(r"(?i)<(?:rss|feed|rdf:rdf)\b")
_JSON = re.compile(r"""(?:(?://|#).*+\n\s*+|(?s:/\*.*?\*/)\s*+)*+(?:\{|\[\s*(?:[\[\]{"'/]|\Z))""")


def rows_in(body: bytes, name: str = "", encoding: str | None = None) -> list[Listed]:
    """At least one row, or InvalidInput. The file's `name` only settles whether a comma is part of an address."""
    for mark, what in _PACKED.items():
        if body.startswith(mark):
            raise InvalidInput(f"it is {what}")
    text, guessed = text_in(body, encoding)
    # Files that were joined have a byte order mark at each seam, and DOS ends a file with Ctrl-Z.
    text = text.replace("\ufeff", "").rstrip("\0\x1a")
    text = FENCE.sub("", re.sub(r"\r+\n|\r", "\n", text))
    if not (start := text.lstrip()):
        raise InvalidInput("it is empty")
    if "\0" in text:
        raise InvalidInput("it is not text; expected OPML, CSV, JSON or one address a line")
    if _JSON.match(start):
        rows = objects.rows_in(text)
    elif _OPML.search(text):
        rows = list(opml.rows_in(text))
    elif start.startswith("<") and _FEED.search(start):
        raise InvalidInput(IS_A_FEED)
    elif start.startswith("<") and not start.startswith("<http"):
        raise InvalidInput("it is HTML or XML, but not OPML")
    else:
        rows = tables.rows_in(text, name)
    if not any(row.url for row in rows):
        raise InvalidInput("it lists no addresses" + (f" ({rows[0].where}: {rows[0].error})" if rows else ""))
    return [replace(row, guessed_encoding=guessed) for row in rows] if guessed else rows
