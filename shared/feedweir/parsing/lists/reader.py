"""The entry point for lists. It decodes a file, tells its format from its content, and calls that format's parser."""

import codecs
import re

from feedweir.errors import InvalidInput
from feedweir.model.values import replace
from feedweir.parsing.charsets import decode, guess_encoding
from feedweir.parsing.lists import csv_lists, json_lists, opml
from feedweir.parsing.lists.rows import IS_A_FEED, EmptyList, Listed

_UNREADABLE_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive; save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Office document; save it as CSV",
    b"\x1f\x8b": "compressed; unpack it",
    b"{\\rtf": "rich text; save it as plain text",
}
FENCE = re.compile(r"\A\s*```\w*|(?<=\n)```\s*\Z")  # These surround what was pasted from Markdown.
_OPML = re.compile(r"(?i)<opml\b|<outline\s")
_FEED = re.compile(r"(?i)<(?:rss|feed|rdf:rdf)\b")
# This matches the start of a JSON object or array, after any comments, but not a Markdown link.
_JSON = re.compile(r"""(?:(?://|#).*+\n\s*+|(?s:/\*.*?\*/)\s*+)*+(?:\{|\[\s*(?:[\[\]{"'/]|\Z))""")

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# This matches the zeros of UTF-16 (or of what is no text), and XML's declaration.
_SHOWS_ENCODING = re.compile(rb"""(?is).{0,200}?\0|\s*<\?xml\s[^>]{0,100}?encoding\s*=[\s"']*+(?!utf)""")
_ENCODING_ADVICE = 'save it as UTF-8, or give "feedweir import" its --encoding, such as cp1251, gbk or shift_jis'


def parse_list(body: bytes, name: str = "", encoding: str | None = None) -> list[Listed]:
    """Return at least one row, or raise InvalidInput. `name` only settles whether a comma is part of an address."""
    for mark, what in _UNREADABLE_FORMATS.items():
        if body.startswith(mark):
            raise InvalidInput(f"it is {what}")
    text, guessed = decode_file(body, encoding)
    # Files that were joined have a byte order mark at each seam, and DOS ends a file with Ctrl-Z.
    text = text.replace("\ufeff", "").rstrip("\0\x1a")
    text = FENCE.sub("", re.sub(r"\r+\n|\r", "\n", text))
    start = text.lstrip()
    if not start:
        raise EmptyList("it is empty")
    if "\0" in text:
        raise InvalidInput("it is not text; expected OPML, CSV, JSON or one address a line")
    if _JSON.match(start):
        rows = json_lists.parse_json(text)
    elif _OPML.search(text):
        rows = list(opml.parse_opml(text))
    elif start.startswith("<") and _FEED.search(start):
        raise InvalidInput(IS_A_FEED)
    elif start.startswith("<") and not start.startswith("<http"):
        raise InvalidInput("it is HTML or XML, but not OPML")
    else:
        rows = csv_lists.parse_csv(text, name)
    if not rows:
        raise EmptyList("it lists no addresses")
    if not any(row.url for row in rows):
        raise InvalidInput(f"it lists no addresses ({rows[0].where}: {rows[0].error})")
    return [replace(row, guessed_encoding=guessed) for row in rows] if guessed else rows


def decode_file(body: bytes, encoding: str | None) -> tuple[str, str | None]:
    """Return a file's text, and the name of its encoding if that had to be guessed.

    A spreadsheet saves CSV in its computer's legacy encoding, and does not say which. A byte order mark overrules
    `encoding`.
    """
    marked = body.startswith(_BYTE_ORDER_MARKS)
    if encoding and not marked:
        return _decode_as(body, encoding), None
    if marked or _SHOWS_ENCODING.match(body):
        return decode(body, None).data.decode(errors="replace"), None
    try:
        return body.decode(), None
    except UnicodeDecodeError:
        # Lines of plain ASCII would outweigh the few titles that show the encoding.
        guess = guess_encoding(b"\n".join(line for line in body.splitlines() if not line.isascii()))
    if guess is None:
        raise InvalidInput(f"it is not text in any known encoding; {_ENCODING_ADVICE}")
    return body.decode(guess, "replace"), guess


def _decode_as(body: bytes, encoding: str) -> str:
    try:
        return body.decode(encoding)
    except LookupError:
        raise InvalidInput(f"no encoding is called {encoding!r}; try cp1251, gbk or shift_jis", "encoding") from None
    except ValueError:
        raise InvalidInput(f"it is not in {encoding}", "encoding") from None
