"""Repairing the usual damage to XML, in UTF-8 bytes, and expanding the entities that a DOCTYPE declares."""

import re
from collections.abc import Callable
from html.entities import html5

from feedweir.errors import Cause, ParseError

_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
# This matches a CDATA section or a comment, in which "&" and "<" need no escaping.
_VERBATIM = re.compile(rb"(?s)(<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z))")
# This matches an "&" that begins none of XML's own five entities, and captures any number or name after it.
_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)(?:#([0-9]{1,10});|#[xX]([0-9a-fA-F]{1,8});|(\w{1,32};))?")
_SURROGATE_PAIR = re.compile(rb"&#(5[56]\d{3}|x[dD][89abAB]\w\w);&#(5[67]\d{3}|x[dD][c-fC-F]\w\w);")
# This matches a "<" that starts no tag, or that starts a second XML declaration.
_OPENS_NOTHING = re.compile(rb"<(?![A-Za-z_/]|\?[A-Za-z])|<(?=\?xml\s)")
# This matches the start tag of an element into which publishers paste HTML.
_TEXT_ELEMENT = re.compile(rb"<(title|description|content:encoded|content|summary|itunes:summary)(\s[^<>]*+)?(?<!/)>")

_ENTITY_DECLARATION = re.compile(rb"""<!ENTITY\s++([\w.:-]++)\s++(?:"([^"]*+)"|'([^']*+)'|SYSTEM|PUBLIC)""")
_ENTITY_REFERENCE = re.compile(rb"&([\w.:-]++);")
_PREDEFINED = {b"amp", b"lt", b"gt", b"quot", b"apos"}
_MAX_EXPANDED_BYTES = 1 << 20
_MAX_ENTITY_DEPTH = 8


def repair_characters(markup: bytes, expand: Callable[[bytes], bytes]) -> bytes:
    """Repair control characters, a bare "&" or "<", and entities from HTML or from the DOCTYPE."""
    markup = markup.replace(b"\x0b", b" ").replace(b"\x0c", b" ").translate(None, _CONTROLS)
    parts = _VERBATIM.split(markup.replace("\ufffe".encode(), b"").replace("\uffff".encode(), b""))
    parts[::2] = [_repair_text(expand(part)) for part in parts[::2]]
    # Comments are dropped, since one with "--" in it is not well-formed.
    return b"".join(part for part in parts if not (part.startswith(b"<!--") and part.endswith(b"-->")))


def escape_pasted_html(markup: bytes) -> bytes:
    """Escape the titles and bodies into which HTML, or something like a tag, was pasted without escaping."""
    parts, position = [], 0
    while opening := _TEXT_ELEMENT.search(markup, position):
        if (end := markup.find(b"</%s>" % opening[1], opening.end())) < 0:
            break
        inner = markup[opening.end() : end]
        if b"<![CDATA[" in inner:  # The section is nested, or never closed.
            inner = inner.replace(b"<![CDATA[", b"").replace(b"]]>", b"").replace(b"&", b"&amp;")
        inner = inner.replace(b"<", b"&lt;").replace(b">", b"&gt;")
        parts += [markup[position : opening.start()], opening[0].replace(b"xhtml", b"html"), inner]
        position = end
    return b"".join([*parts, markup[position:]])


def _repair_text(markup: bytes) -> bytes:
    markup = _AMPERSAND.sub(_repair_reference, _SURROGATE_PAIR.sub(_join_surrogates, markup))
    return _OPENS_NOTHING.sub(b"&lt;", markup).replace(b"]]>", b"]]&gt;")


def _repair_reference(match: re.Match[bytes]) -> bytes:
    decimal, hexadecimal, name = match.groups()
    if decimal or hexadecimal:
        code = int(decimal) if decimal else int(hexadecimal, 16)
        allowed = code in (9, 10, 13) or 32 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or 0x10000 <= code < 0x110000
        return b"&#%d;" % code if allowed else b""
    if name and (characters := html5.get(name.decode())):
        return b"".join(b"&#%d;" % ord(character) for character in characters)
    return b"&amp;" + (name or b"")


def _join_surrogates(pair: re.Match[bytes]) -> bytes:
    """Join the two UTF-16 halves that Java and .NET write for an emoji."""
    try:
        halves = "".join(chr(int(half.replace(b"x", b"0x"), 0)) for half in pair.groups())
    except ValueError:
        return pair[0]
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").encode()


class Entities:
    """The entities that a DOCTYPE declares. They are expanded here, under a budget, and no parser sees the DOCTYPE."""

    def __init__(self, prolog: bytes) -> None:
        # An external entity has no text here, and so stands for nothing.
        declared = reversed(_ENTITY_DECLARATION.findall(prolog))
        self._texts: dict[bytes, bytes] = {name: a or b for name, a, b in declared if name not in _PREDEFINED}
        self._budget = _MAX_EXPANDED_BYTES

    def expand(self, markup: bytes, level: int = 0) -> bytes:
        def text_for(reference: re.Match[bytes]) -> bytes:
            if (text := self._texts.get(reference[1])) is None:
                return reference[0]
            self._budget -= len(text)
            if self._budget < 0 or level == _MAX_ENTITY_DEPTH:
                raise ParseError(Cause.UNPARSABLE, "the document's entities expand too far")
            return self.expand(text, level + 1)

        return _ENTITY_REFERENCE.sub(text_for, markup) if self._texts else markup
