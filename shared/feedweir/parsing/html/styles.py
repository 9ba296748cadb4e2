"""Turning styles that change a text's meaning into elements, before the sanitiser removes every style."""

import re
from collections import Counter

from feedweir.parsing.html.tags import TAG_REST

_MEANINGS = {
    "s": re.compile(r"(?i)text-decoration(?:-line)?\s*:[\w\s#-]{0,60}line-through"),
    "sup": re.compile(r"(?i)vertical-align\s*:\s*super"),
    "sub": re.compile(r"(?i)vertical-align\s*:\s*sub"),
}
_ANY_MEANING = re.compile(r"-(?:through(?<=line-through)|align ?: ?su)")  # This is one quick search for all three.
_TAG = re.compile(rf"<(/?)([A-Za-z][^\s/<>]*+)({TAG_REST})>?")
_VOID = ("img", "br", "hr", "input", "wbr", "source", "col")
_GROUPS = ("table", "thead", "tbody", "tfoot", "tr", "ul", "ol")  # These can hold only their own parts.
_PARTS = ("td", "th", "li")
_END_IS_OPTIONAL = ("p", "li", "td", "th", "tr")


def element_for(style: str) -> str | None:
    """Return the name of the element that means the same as a style, if there is one."""
    return next((name for name, pattern in _MEANINGS.items() if pattern.search(style)), None)


def styles_to_elements(markup: str) -> str:
    """Wrap what a styled element holds in <s>, <sup> or <sub>. In a table or a list, each part is wrapped."""
    if not _ANY_MEANING.search(markup):
        return markup
    styled = meaning = ""  # These name the styled element that is open, and the one that stands for its style.
    inside: Counter[str] = Counter()

    def rewrite(tag: re.Match[str]) -> str:
        nonlocal styled, meaning
        name, before = tag[2].lower(), ""
        if name in _VOID:
            return tag[0]
        if styled:
            is_sibling = name == styled and name in _END_IS_OPTIONAL and not any(inside[each] for each in _GROUPS)
            ends = not inside[name] if tag[1] else is_sibling
            is_part = styled in _GROUPS and name in _PARTS
            if not ends:
                inside[name] += -1 if tag[1] else 1
                if is_part:
                    return f"</{meaning}>{tag[0]}" if tag[1] else f"{tag[0]}<{meaning}>"
                return tag[0]
            before = "" if styled in _GROUPS else f"</{meaning}>"
            styled = ""
            inside.clear()
        found = element_for(tag[3]) if "style" in tag[3].lower() else None
        if not found or name in (found, "del", "strike") or (found != "s" and name != "span"):
            return before + tag[0]
        styled, meaning = name, found
        return before + tag[0] + ("" if name in _GROUPS else f"<{meaning}>")

    return _TAG.sub(rewrite, markup)
