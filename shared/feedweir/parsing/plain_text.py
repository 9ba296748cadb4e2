"""Cleaning up short texts, such as titles and names, into one line of plain text."""

import html
import re
from collections import Counter
from html.entities import html5

# This has the character for each byte outside ASCII. The five that are undefined stand for themselves.
WINDOWS_1252 = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(0x80, 0x100)}
_ENTITY = re.compile(r"&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,6}|(\w{2,32}));")  # The semicolon tells it from "R&copy".
_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]*+)([^<>]*+)>")
_SCRIPT = re.compile(r"(?is)<(script|style)\b[^<>]*+>(?:[^<]++|<(?!/?\1))*+</\1>")
_CDATA = re.compile(r"(?s)<!\[CDATA\[(.*)\]\]>")
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_INLINE = "a abbr b big cite code del em font i ins kbd mark nobr q s small span strike strong sub sup time tt u var"
_BLOCKS = "blockquote br center div figure h1 h2 h3 h4 h5 h6 hr li ol p pre table tbody td tr ul"
_REPLACEMENTS = dict.fromkeys([*_INLINE.split(), "img", "wbr"], "") | dict.fromkeys(_BLOCKS.split(), " ")
_VOID = {"br", "hr", "img", "wbr"}
# C1 controls are Windows' quotes and dashes that were once read as ISO-8859-1.
_CONTROLS = {chr(code): WINDOWS_1252[code] for code in range(0x80, 0xA0)}
_CONTROL = re.compile("[\0-\x08\x0e-\x1b\x7f-\x9f\ufeff]")


def one_line(text: str | None) -> str | None:
    """Collapse white space and remove control characters. Return None if nothing is left."""
    if not text:
        return None
    if not text.isprintable():
        text = _CONTROL.sub(lambda control: _CONTROLS.get(control[0], ""), text)
    elif "  " not in text:  # It is printable, so its only white space is single spaces.
        return text.strip() or None
    return " ".join(text.split()) or None


def clean_text(text: str | None) -> str | None:
    """Make one line of a text, decoding its entities, which publishers often escape once too often."""
    if text and ("&" in text or "<" in text):
        text = strip_cdata(unescape(text))
    return one_line(text)


def strip_cdata(text: str) -> str:
    """Remove the CDATA marks around a text, which some generators escape along with it."""
    if "<![CDATA[" not in text:
        return text
    wrapped = _CDATA.fullmatch(text.strip())
    return wrapped[1] if wrapped else text


def blank_comments(text: str) -> str:
    """Remove what is between <!-- and -->, but for its line breaks, so that the lines keep their numbers."""
    return _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)


def strip_markup(text: str | None) -> str | None:
    """Clean a text that may be HTML. Tags go only if all are surely markup, so "Vec<T>" and "the <b> tag" stay."""
    if text and "<" in text:
        text = _SCRIPT.sub("", strip_cdata(text))
        if _is_markup(text):
            text = _TAG.sub(lambda tag: _REPLACEMENTS.get(tag[2].lower(), ""), text)
    return clean_text(text)


def clip(text: str, length: int) -> str:
    """Shorten a text to at most `length` characters, ending at a word where that loses little."""
    if len(text) <= length:
        return text
    kept = text[: length - 1]
    whole_words = kept.rpartition(" ")[0]
    return (whole_words if len(whole_words) > length * 0.8 else kept) + "…"


def unescape(text: str) -> str:
    """Decode the entities that end in a semicolon. `html.unescape` would also take the "&copy" of "?a=1&copy=2"."""
    return _ENTITY.sub(decode_entity, text) if "&" in text else text


def decode_entity(entity: re.Match[str]) -> str:
    """Return the text for a matched entity, whose name is group 1 if it has one. An unknown name stays as it is."""
    return html5.get(f"{entity[1]};", entity[0]) if entity[1] else html.unescape(entity[0])


def _is_markup(text: str) -> bool:
    """Whether all that looks like a tag in the text is HTML, and every element that is opened is closed."""
    unclosed: Counter[str] = Counter()
    for tag in _TAG.finditer(text):
        name, rest = tag[2].lower(), tag[3]
        if name not in _REPLACEMENTS and "=" not in rest and f"</{name}>" != tag[0] and name not in unclosed:
            return False
        if name not in _VOID:
            opens = 0 if rest.endswith("/") else 1
            unclosed[name] += -1 if tag[1] else opens
        elif not rest and not text[tag.start() - 1 : tag.start()].strip() and text[tag.end() : tag.end() + 1] == " ":
            return False  # A bare <br> or <img> between spaces is being talked about.
    return not any(unclosed.values())
