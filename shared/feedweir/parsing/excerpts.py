"""Making an excerpt of sanitised HTML, without converting the whole of a long body to text."""

import re

from feedweir.parsing.html.text import html_to_text
from feedweir.parsing.plain_text import clip

# These elements read the same whatever follows them, which a table, a numbered list or a formula does not.
_PLAIN_OPENING = re.compile(
    r"(?:[^<]++|</?(?:p|a|div|span|img|br|strong|em|[biu]|h[1-6r]|figure|figcaption|ul|li|blockquote|code)\b[^>]*+>)*+"
)
_MARKUP_PER_CHARACTER = 5  # Most openings have less markup than this for each character of their text.
_LONGEST_ENTITY = len("&nbsp;")  # The opening may end within one.


def excerpt_of(sanitised: str | None, length: int) -> str | None:
    """Return the start of the body's text as one line of at most `length` characters, or None if it has no text."""
    reach = length * _MARKUP_PER_CHARACTER
    if sanitised and len(sanitised) > reach and (opening := _PLAIN_OPENING.match(sanitised, 0, reach)):
        line = _as_one_line(opening[0])
        if line and len(line) > length + _LONGEST_ENTITY:
            return clip(line, length)
    line = _as_one_line(sanitised)
    return line and clip(line, length)


def _as_one_line(sanitised: str | None) -> str | None:
    text = html_to_text(sanitised)
    return text and " ".join(text.split())
