"""Numbering ordered lists. The sanitiser writes each number into its item's `value`, where `text` finds it."""

import re
from dataclasses import dataclass, field

from feedweir.parsing.html.tags import parse_attributes

_TAG = re.compile(r"<(/?)(ol|ul|li|pre)((?: [^>]*+)?)>")
_NUMBERING = re.compile(r' (?:value|type)="[^"]*+"')
_INTEGER = re.compile(r"[+-]?[0-9]{1,8}(?![0-9])")
# This captures a numbered item's value and type, and the blocks that open before its first word.
_NUMBERED = re.compile(
    r'<li value="(-?[0-9]{1,9})"(?: type="([aAiI])")?[^>]*+>((?:\s|<(?:p|div|br|h[1-6])\b[^>]*+>)*+)(?!</li>)'
)
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


@dataclass(slots=True)
class _List:
    attributes: dict[str, str] | None  # It is None if the list shows no numbers.
    items: list[int] = field(default_factory=list)  # These are the indexes of their attributes among the body's pieces.


def number_list_items(clean: str) -> str:
    """Give each item of an ordered list its `value`, and take it from the items of other lists."""
    pieces = _TAG.split(clean)
    opened, blocks_of_code = [_List(None)], 0
    for index in range(3, len(pieces), 4):
        closes, name, rest = pieces[index - 2 : index + 1]
        if name == "pre":  # A list in there numbers the lines.
            blocks_of_code += -1 if closes else 1
        elif name == "li" and not closes and opened[-1].attributes is None:
            pieces[index] = _NUMBERING.sub("", rest)
        elif name == "li" and not closes:
            opened[-1].items.append(index)
        elif not closes:
            opened.append(_List(parse_attributes(rest) if name == "ol" and not blocks_of_code else None))
        elif name != "li" and len(opened) > 1:
            _number_list(opened.pop(), pieces)
    tags = zip(pieces[1::4], pieces[2::4], pieces[3::4], pieces[4::4], strict=True)
    return pieces[0] + "".join(f"<{closes}{name}{rest}>{following}" for closes, name, rest, following in tags)


def _number_list(ordered: _List, pieces: list[str]) -> None:
    """Number a list's items as a browser does (HTML §4.4.8)."""
    attributes = ordered.attributes or {}
    step = -1 if "reversed" in attributes else 1
    number = _parse_integer(attributes.get("start", ""), len(ordered.items) if step < 0 else 1)
    for index in ordered.items:
        own = parse_attributes(pieces[index])
        number = _parse_integer(own.get("value", ""), number)
        kind = own.get("type") or attributes.get("type")
        typed = f' type="{kind}"' if kind in ("a", "A", "i", "I") else ""
        pieces[index] = f' value="{number}"{typed}{_NUMBERING.sub("", pieces[index])}'
        number += step


def _parse_integer(text: str, default: int) -> int:
    found = _INTEGER.match(text)
    return int(found[0]) if found else default


def list_numbers_to_text(sanitised: str) -> str:
    """Write each item's number before its text, as "3.", "c." or "iii."."""
    return _NUMBERED.sub(lambda item: f"<li>{item[3]}{_format_number(int(item[1]), item[2])}. ", sanitised)


def _format_number(number: int, kind: str | None) -> str:
    if not kind or not 0 < number < 4000:
        return str(number)
    label = ""
    if kind in "iI":
        for letters, worth in _ROMAN.items():
            count, number = divmod(number, worth)
            label += letters * count
    while number:
        number, letter = divmod(number - 1, 26)
        label = chr(ord("a") + letter) + label
    return label.upper() if kind.isupper() else label
