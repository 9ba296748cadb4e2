"""Keeping unclosed formatting tags from multiplying.

An HTML parser opens a <b> or an <a> that was left open again in every later paragraph, attributes and all (HTML
§13.2.4.3), so a few kilobytes can become hundreds of megabytes. The tags that might be left open share an allowance,
and those beyond it are dropped. Their text stays.
"""

import re
from collections import Counter

_GROWTH = 16  # times the markup's own length
_MOST_GROWTH = 16 << 20
_AN_ELEMENT = 20  # what a copy costs beyond its start tag, in characters
_MOST_ALIKE = 3  # a parser keeps no more copies of one tag open

_FORMATTING = "a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_INLINE = f"{_FORMATTING}|abbr|cite|del|ins|kbd|mark|picture|q|span|sub|sup|time|var"
_SPACE = r"\t\n\f\r "
_PLAIN_ATTRIBUTES = rf"""(?:[{_SPACE}]++[\w:-]++(?:="[^"<]*+"|='[^'<]*+'|=[^{_SPACE}<>"']++)?+)*+[{_SPACE}]*+/?>"""


def _closed(names: str, depth: int) -> str:
    """A pattern for an element, after its "<", that holds only text and closed inline elements, to that depth."""
    inner = f"|<{_closed(_INLINE, depth - 1)}" if depth else ""
    content = f"(?:[^<]++|<(?:br|img|source|wbr){_PLAIN_ATTRIBUTES}{inner})*"
    return f"(?P<name{depth}>{names}){_PLAIN_ATTRIBUTES}{content}</(?P=name{depth})>"


# Most tags are of these kinds, which take a fraction of the time to tell.
_QUOTED_ATTRIBUTES = r'(?: [a-z-]++="[^"<]*+")++'
_PLAINLY_HARMLESS = "|".join(
    [
        "/|[pldhm]|t[abdhr]|br|bl|ul|im|fi|an|s[epu]",  # the starts of other elements' names
        rf"a{_QUOTED_ATTRIBUTES}>(?:<img{_QUOTED_ATTRIBUTES} ?/?>)?+[^<]*+</a>",
        *(f"{name}>[^<]*+</{name}>" for name in ("code", "strong", "em", "i", "b")),
    ]
)
_MAYBE_LEFT_OPEN = re.compile(
    rf"<(?!{_PLAINLY_HARMLESS})(?i:(?=(?:{_FORMATTING})[{_SPACE}/>])(?!{_closed(_FORMATTING, 3)})(?P<name>[a-z]++))",
    re.ASCII,
)
# As a browser's tokenizer reads it, however it is quoted.
_REST_OF_TAG = re.compile(
    rf"""(?:[{_SPACE}/]++|[^>][^{_SPACE}/>=]*+(?:[{_SPACE}]*+=[{_SPACE}]*+(?:"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+))?+)*+"""
)


def without_runaway_tags(markup: str) -> str:
    if (tags := markup.count("<")) <= _GROWTH:  # a tag can bring about one copy of what is open, and no more
        return markup
    allowance = left = min(_GROWTH * len(markup), _MOST_GROWTH) // tags
    kept: Counter[str] = Counter()

    def limited(start: re.Match[str]) -> str:
        nonlocal left
        rest = _REST_OF_TAG.match(markup, start.end(), start.end() + allowance)
        tag = start[0] + (rest[0] if rest else "")
        cost = len(tag) + _AN_ELEMENT
        if start["name"].lower() == "a":  # a link ends the one before it, so they do not add up
            fits = cost <= allowance
        elif kept[tag] == _MOST_ALIKE:
            fits = True
        elif fits := cost <= left:
            left -= cost
            kept[tag] += 1
        # Only the name is changed, to that of an empty element which the sanitiser removes.
        return start[0] if fits else "<param"

    return _MAYBE_LEFT_OPEN.sub(limited, markup)
