"""Removing text that no reader sees. A loss is worse than noise, so whatever a click or a script may show is kept."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice

from feedweir.parsing.html.tags import TAG_REST, parse_attributes

_MAX_HIDDEN_LETTERS = 300  # More than this is content that is waiting to be shown.
_MAX_TEASER_LETTERS = 80  # A teaser for mail programs may outweigh a short body.
_MAX_MARKUP_LENGTH = 10_000
_CONTROL_DISTANCE = 250  # A control within this many characters of hidden text may show it.
_MAX_DEPTH = 100
_OPENING_TAGS = 40
_LONGEST_ENTITY = 32
_VOID = frozenset(("img", "br", "hr", "input", "wbr", "source", "col", "embed", "param", "meta", "link", "track"))
_NO_TEXT = _VOID | {"iframe", "script", "style", "svg"}

# These two find "display:none", and "hidden" in a style or an attribute. Each begins with a plain word, which is found
# quickly. KaTeX's drawing is left to `repair`.
_NONE = re.compile(r"none(?:(?<=[yY]:none)|(?<=[yY]: none)|(?<=[yY] : none))")
_HIDDEN = re.compile(r'hidden(?<!flow:hidden)(?<!flow: hidden)(?<!katex-html" aria-hidden)')
_TAG = re.compile(rf"(?s)<!--.*?(?:-->|\Z)|<(/?)([A-Za-z][^\s/<>]*+)({TAG_REST})>?")
_HIDING_STYLE = re.compile(r"(?i)(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)")
# These are parts of the classes that mark text for screen readers.
_OFFSCREEN = ("offscreen", "off-screen", "sr-only", "sronly", "screen-reader", "screenreader", "visually", "a11y")
# A class, id or role like these marks what a click or an animation will show.
_SHOWN_LATER = re.compile(
    r"(?i)more|spoil|collaps|expand|toggle|accordion|answer|solution|transcript|reveal|remain|full|detail|slide|lazy"
    r"|fade|animat|panel|footnote|(?<![a-z])(?:tabs?|rest|wow|faq)(?![a-z])"
)
# This matches a button, or anything else that a reader may click to show hidden text.
_CONTROL = re.compile(
    r"""(?i)<button|onclick|aria-(?:controls|expanded)|href=["']?(?:javascript:|#["' >])|spoiler|toggle"""
    r"|>[^<\w]{0,9}(?:read|show|see) (?:more|the rest|all)"
)
# This captures an id that a link, a script or a control names.
_REFERENCE = re.compile(r"""(?:#|\(['"]|aria-controls=["'])([\w-]++)""")
# A hidden element stays if it holds a formula, a player, code, or a part that is visible again.
_MEDIA = re.compile(r"(?i)<(?:math|video|audio|iframe|embed|object|pre)\b|visibility\s*:\s*visible")
_PICTURE = re.compile(rf"(?i)<(?:img|source)\b{TAG_REST}>")
_NOT_LETTERS = re.compile(r"[\W_]+")


@dataclass(slots=True)
class _Element:
    """An element's place in the markup. `rest` is what follows the name in its start tag."""

    name: str
    rest: str
    start: int
    inner_start: int
    previous: "_Element | None"  # This is the sibling that ends where it starts.
    inner_end: int = 0
    end: int = 0


def is_hidden(attributes: Mapping[str, str]) -> bool:
    """Whether an element is hidden, with no sign of its own that it will be shown."""
    style = attributes.get("style", "")
    by_attribute = attributes.get("hidden", "until-found").lower() != "until-found" and "display" not in style
    if not by_attribute and not _HIDING_STYLE.search(style):
        return False
    names = " ".join(attributes.get(name, "") for name in ("class", "id", "role"))
    return not _SHOWN_LATER.search(names) and "x-show" not in attributes and "v-show" not in attributes


def remove_hidden_text(markup: str) -> str:
    """Remove hidden elements and second copies of text, unless what is hidden turns out to be the body itself."""
    suspects = _find_suspects(markup) if _NONE.search(markup) or _HIDDEN.search(markup) else None
    if not suspects:
        return markup
    parts, position, removed = [], 0, 0  # A second copy does not count as removed.
    for element in sorted(_hidden_elements(markup, suspects), key=lambda each: each.start):
        if element.start < position:
            continue
        inner = markup[element.inner_start : element.inner_end]
        removed += len(_letters(inner)) if is_hidden(parse_attributes(element.rest)) else 0
        kept = "".join(_PICTURE.findall(inner))  # Pictures may be waiting to be loaded.
        if element.name in ("td", "th"):  # A cell holds its column's place.
            kept = f"<{element.name}>{kept}</{element.name}>"
        parts += [markup[position : element.start], kept]
        position = element.end
    if not parts:
        return markup
    shown = "".join([*parts, markup[position:]])
    is_the_body = removed > 0 and not _has_letters(shown, removed if removed > _MAX_TEASER_LETTERS else 1)
    return markup if is_the_body else shown


def _find_suspects(markup: str) -> list[int]:
    """Return where the tags that may hide text start, in order. Most of what feeds hide is only a pixel or an icon."""
    starts, may_repeat = [], False
    for hint in (*_NONE.finditer(markup), *_HIDDEN.finditer(markup)):
        start = markup.rfind("<", max(hint.start() - 1000, 0), hint.start())
        tag = _TAG.match(markup, start, hint.end()) if start >= 0 else None
        if not tag or not tag[2] or tag[2].lower() in _NO_TEXT or tag[0].endswith(">"):
            continue
        if markup.endswith("aria-", 0, hint.start()):
            may_repeat = True
        else:
            starts.append(start)
    if may_repeat and ("<math" in markup or _has_offscreen_name(markup)):
        return [0, len(markup)]  # The other copy may stand on either side.
    return sorted(starts)


def _has_offscreen_name(markup: str) -> bool:
    lowered = markup.lower()
    return any(name in lowered for name in _OFFSCREEN)


def _hidden_elements(markup: str, suspects: list[int]) -> Iterator[_Element]:
    controlled = cache(lambda: set(_REFERENCE.findall(markup)))  # Few hidden elements have an id to look for.
    for element in _closed_elements(markup, suspects[0], suspects[-1]):
        if element.end - element.start > _MAX_MARKUP_LENGTH:
            continue
        if before := element.previous:
            if _is_drawn_copy(markup, element, before):
                yield element
            elif _is_drawn_copy(markup, before, element):
                yield before
        if "hidden" not in element.rest and "none" not in element.rest:
            continue
        attributes = parse_attributes(element.rest)
        is_controlled = "id" in attributes and attributes["id"] in controlled()
        if is_hidden(attributes) and not is_controlled and not _is_content(markup, element):
            yield element


def _closed_elements(markup: str, first: int, final: int) -> Iterator[_Element]:
    """Yield the elements that have an end tag. Where any other ends is a guess, and a wrong one would lose text."""
    opened: list[_Element] = []
    last: _Element | None = None
    for tag in _TAG.finditer(markup, first):
        if tag.start() > final and (not opened or opened[0].start > final):
            return
        name = (tag[2] or "").lower()
        if not name or name in _VOID or tag[3].endswith("/"):
            continue
        if not tag[1]:
            is_next = last is not None and not markup[last.end : tag.start()].strip()
            opened.append(_Element(name, tag[3], tag.start(), tag.end(), last if is_next else None))
            del opened[:-_MAX_DEPTH]
            last = None
        elif any(each.name == name for each in reversed(opened)):
            while opened[-1].name != name:
                opened.pop()
            last = opened.pop()
            last.inner_end, last.end = tag.span()
            yield last


def _is_content(markup: str, element: _Element) -> bool:
    """Whether a hidden element is meant to be read after all, to judge by what it holds and what is near it."""
    inner = markup[element.inner_start : element.inner_end]
    before = markup[max(element.start - _CONTROL_DISTANCE, 0) : element.start]
    after = markup[element.end : element.end + _CONTROL_DISTANCE]
    return bool(_MEDIA.search(inner) or _CONTROL.search(before + after)) or len(_letters(inner)) > _MAX_HIDDEN_LETTERS


def _is_drawn_copy(markup: str, drawn: _Element, spoken: _Element) -> bool:
    """Whether one element only draws what its neighbour says to screen readers."""
    if "aria-hidden" not in drawn.rest or spoken.end - spoken.start > _MAX_MARKUP_LENGTH:
        return False
    if parse_attributes(drawn.rest).get("aria-hidden") != "true" or "aria-hidden" in spoken.rest:
        return False
    said = markup[spoken.start : spoken.end]
    if "<math" in said and spoken.name not in ("p", "div", "li"):
        return True
    letters, remaining = _letters(markup[drawn.inner_start : drawn.inner_end]), iter(_letters(said))
    return bool(letters and _has_offscreen_name(spoken.rest)) and all(letter in remaining for letter in letters)


def _has_letters(markup: str, count: int) -> bool:
    """Whether the text has that many letters. A long body's opening usually settles it."""
    cut = next(islice(_TAG.finditer(markup), _OPENING_TAGS, None), None)
    if cut and len(_letters(markup[: cut.start()])) >= count + _LONGEST_ENTITY:  # Half an entity reads as letters.
        return True
    return len(_letters(markup)) >= count


def _letters(markup: str) -> str:
    return _NOT_LETTERS.sub("", html.unescape(_TAG.sub("", markup))).casefold()
