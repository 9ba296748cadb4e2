"""Titles and names as one line of plain text."""

import html
import re
from collections import Counter
from html.entities import html5

from feedweir.parsing.charsets import WINDOWS_1252

_ENTITY = re.compile(r"&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,6}|(\w{2,32}));")  # the semicolon tells it from "R&copy"
_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]*+)([^<>]*+)>")
_SCRIPT = re.compile(r"(?is)<(script|style)\b[^<>]*+>(?:[^<]++|<(?!/?\1))*+</\1>")
_CDATA = re.compile(r"(?s)<!\[CDATA\[(.*)\]\]>")
_INLINE = "a abbr b big cite code del em font i ins kbd mark nobr q s small span strike strong sub sup time tt u var"
_BLOCKS = "blockquote br center div figure h1 h2 h3 h4 h5 h6 hr li ol p pre table tbody td tr ul"
_REPLACEMENTS = dict.fromkeys([*_INLINE.split(), "img", "wbr"], "") | dict.fromkeys(_BLOCKS.split(), " ")
_VOID = {"br", "hr", "img", "wbr"}
# C1 controls are Windows' quotes and dashes that were once read as ISO-8859-1.
_CONTROLS = {chr(code): WINDOWS_1252[code] for code in range(0x80, 0xA0)}
_CONTROL = re.compile("[\0-\x08\x0e-\x1b\x7f-\x9f\ufeff]")


def one_line(text: str | None) -> str | None:
    if not text:
        return None
    if not text.isprintable():
        text = _CONTROL.sub(lambda control: _CONTROLS.get(control[0], ""), text)
    elif "  " not in text:  # and printable, so its only white space is single spaces
        return text.strip() or None
    return " ".join(text.split()) or None


def plain(text: str | None) -> str | None:
    """Text, in which entities are often escaped once too often."""
    return one_line(text and unwrapped(unescape(text)))


def unwrapped(text: str) -> str:
    """Without the CDATA marks around it, which some generators escape along with the text."""
    if "<![CDATA[" not in text:
        return text
    wrapped = _CDATA.fullmatch(text.strip())
    return wrapped[1] if wrapped else text


def from_html(text: str | None) -> str | None:
    """What may be HTML. Its tags are removed only if all are surely markup, so "Vec<T>" and "the <b> tag" stay."""
    if text and "<" in text:
        text = _SCRIPT.sub("", unwrapped(text))
        if _is_markup(text):
            text = _TAG.sub(lambda tag: _REPLACEMENTS.get(tag[2].lower(), ""), text)
    return plain(text)


def unescape(text: str) -> str:
    return _ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    return html5.get(f"{entity[1]};", entity[0]) if entity[1] else html.unescape(entity[0])


def _is_markup(text: str) -> bool:
    unclosed: Counter[str] = Counter()
    for tag in _TAG.finditer(text):
        name, rest = tag[2].lower(), tag[3]
        if name not in _REPLACEMENTS and "=" not in rest and f"</{name}>" != tag[0] and name not in unclosed:
            return False
        if name not in _VOID:
            unclosed[name] += -1 if tag[1] else not rest.endswith("/")
        elif not rest and not text[tag.start() - 1 : tag.start()].strip() and text[tag.end() : tag.end() + 1] == " ":
            return False  # a bare <br> or <img> between spaces is being talked about
    return not any(unclosed.values())
