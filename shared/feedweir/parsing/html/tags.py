"""Patterns and functions for reading HTML tags without building a tree."""

import html
import re

# This matches what follows a tag's name. It stops at a stray "<", where a browser would read on and swallow the text.
TAG_REST = r"""(?:[^<>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+"""
# These two are only for sanitised HTML, in which "<" and ">" always belong to a tag.
ANY_TAG = re.compile(r"<[^>]*+>")
SANITISED_TAG = re.compile(r"<(/?)([a-z0-9]++)([^>]*+)>")
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_REFERENCE = re.compile(r"&#?\w{1,32};")  # The semicolon tells it from the "&copy=1" of an address.
_TINY = re.compile(r"\s*[01](?:px)?\s*")
# This matches a style that hides an element, or makes it no more than a pixel wide or high.
HIDING_STYLE = r"(?<![\w-])(?:(?:width|height) ?: ?[01](?:px)?(?![\w.%])|display ?: ?none)"
_HIDING_STYLE = re.compile(HIDING_STYLE, re.IGNORECASE)


def parse_attributes(rest: str) -> dict[str, str]:
    """Parse what follows a tag's name. Of two attributes with one name, the first counts."""
    found: dict[str, str] = {}
    for name, double, single, bare in _ATTRIBUTE.findall(rest):
        value = double or single or bare
        if "&" in value:
            value = _REFERENCE.sub(lambda reference: html.unescape(reference[0]), value)
        found.setdefault(name.lower(), value.strip())
    return found


def is_invisible(attributes: dict[str, str]) -> bool:
    """Whether a picture or a frame is hidden or one pixel wide, as those that count readers are."""
    is_tiny = any(_TINY.fullmatch(attributes.get(side, "")) for side in ("width", "height"))
    return is_tiny or bool(_HIDING_STYLE.search(attributes.get("style", "")))
