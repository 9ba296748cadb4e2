"""Limits that keep the sanitiser's time and output in proportion to a body's size.

HTML's parsing rules are quadratic in nesting and in a tag's attributes. A parser also opens an unclosed <b> or <a>
again in every later paragraph, attributes and all (HTML §13.2.4.3), so a few kilobytes can become hundreds of
megabytes.
"""

import re
from collections import Counter
from collections.abc import Iterator

_FEW_TAGS = 2500  # Fewer tags than this are quick to clean, however they are nested.
_TAGS_PER_PIECE = 50_000
_MAX_DEPTH = 200
_WINDOW_LENGTH = 20_000
_LONG_STRETCH = 50_000  # A body with no ">" in this many characters may have a tag that is too long.
_MAX_TAG_LENGTH = 5000  # Quoted values do not count.

# This matches a comment or a tag, and captures an end tag's slash, the name and the attributes.
_TOKEN = re.compile(r"""(?s)<!--.*?(?:-->|\Z)|<(/?)([A-Za-z][^\s/>]*+)((?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+)>?""")
_QUOTED = re.compile(r"""=\s*+(?:"[^"]*+"|'[^']*+')""")
_NAME = re.compile(r"<(/?[A-Za-z][^\s/>]{0,20}+)")
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"}
_END_IS_OPTIONAL = {"p", "li", "dd", "dt", "td", "th", "tr", "option"}
_NEVER_SHOWN = {"script", "style"}

_GROWTH_FACTOR = 16  # The copies may come to this many times the markup's own length.
_MAX_GROWTH = 16 << 20
_ELEMENT_COST = 20  # A copy costs this many characters beyond its start tag.
_MAX_ALIKE = 3  # A parser keeps no more copies of one tag open.

# These are the elements that a parser opens again if they are left open.
_FORMATTING = "a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_INLINE = f"{_FORMATTING}|abbr|cite|del|ins|kbd|mark|picture|q|span|sub|sup|time|var"
_SPACE = r"\t\n\f\r "
_PLAIN_ATTRIBUTES = rf"""(?:[{_SPACE}]++[\w:-]++(?:="[^"<]*+"|='[^'<]*+'|=[^{_SPACE}<>"']++)?+)*+[{_SPACE}]*+/?>"""


def split_within_limits(markup: str) -> Iterator[str]:
    """Split a body into pieces to be sanitised one by one, and drop the tags that are too deep or too long."""
    opened: list[str] = []
    kept: list[str] = []
    position = 0
    for count, token in enumerate(_TOKEN.finditer(markup), 1):
        if not _admit(token, opened):
            kept += [markup[position : token.start()], " "]
            position = token.end()
        if count % _TAGS_PER_PIECE == 0:
            yield "".join([*kept, markup[position : token.end()]])
            opened, kept, position = [], [], token.end()
    yield "".join([*kept, markup[position:]])


def is_within_limits(markup: str) -> bool:
    """Whether a body is plainly within the limits. This quick check spares most items a walk through their tags."""
    if len(markup) < 3 * _FEW_TAGS:
        return True
    tags = markup.count("<")
    stretches = range(_LONG_STRETCH, len(markup), _LONG_STRETCH)
    if tags > _TAGS_PER_PIECE or any(markup.find(">", end - _LONG_STRETCH, end) < 0 for end in stretches):
        return False
    if tags < _FEW_TAGS:
        return True
    unclosed: Counter[str] = Counter()
    for start in range(0, len(markup), _WINDOW_LENGTH):
        found = Counter(_NAME.findall(markup, start, start + _WINDOW_LENGTH))
        for name in found.keys() - _VOID:
            tag = name.removeprefix("/")
            unclosed[tag] += found[name] if tag == name else -found[name]
        unclosed = +unclosed  # This drops the negative counts.
        if unclosed.total() > _MAX_DEPTH:
            return False
    return True


def _admit(token: re.Match[str], opened: list[str]) -> bool:
    """Whether to keep a tag. It tracks what is open, erring toward too much: only a well-placed end tag closes."""
    closes, name, attributes = token.groups("")
    if len(attributes) > _MAX_TAG_LENGTH and len(_QUOTED.sub("", attributes)) > _MAX_TAG_LENGTH:
        return False
    if not name or (name := name.lower()) in _VOID:
        return True
    if closes:
        while opened and opened[-1] != name and opened[-1] in _END_IS_OPTIONAL:
            opened.pop()
        if opened and opened[-1] == name:
            opened.pop()
        return True
    if name == "tr" and opened[-1:] in (["td"], ["th"]):
        opened.pop()
    if name in _END_IS_OPTIONAL and opened[-1:] == [name]:
        return True
    if len(opened) >= _MAX_DEPTH:
        return name in _NEVER_SHOWN or name == "p"
    opened.append(name)
    return True


def _closed_element_pattern(names: str, depth: int) -> str:
    """Build a pattern for an element, after its "<", that holds only text and closed inline elements to that depth."""
    inner = f"|<{_closed_element_pattern(_INLINE, depth - 1)}" if depth else ""
    content = f"(?:[^<]++|<(?:br|img|source|wbr){_PLAIN_ATTRIBUTES}{inner})*"
    return f"(?P<name{depth}>{names}){_PLAIN_ATTRIBUTES}{content}</(?P=name{depth})>"


# Most tags are of these kinds, which take a fraction of the time to recognise.
_QUOTED_ATTRIBUTES = r'(?: [a-z-]++="[^"]*+")++'  # `re` skips to one character far faster than to one of several.
_PLAINLY_HARMLESS = "|".join(
    [
        "/|[pldhm]|t[abdhr]|br|bl|ul|im|fi|an|s[epu]",  # Other elements' names start like this.
        rf"a{_QUOTED_ATTRIBUTES}>(?:<img{_QUOTED_ATTRIBUTES} ?/?>)?+[^<]*+</a>",
        *(f"{name}>[^<]*+</{name}>" for name in ("code", "strong", "em", "i", "b")),
    ]
)
# This matches the "<" and the name of a formatting element that is not plainly closed.
_MAYBE_LEFT_OPEN = re.compile(
    rf"<(?!{_PLAINLY_HARMLESS})(?i:(?=(?:{_FORMATTING})[{_SPACE}/>])"
    rf"(?!{_closed_element_pattern(_FORMATTING, 3)})(?P<name>[a-z]++))",
    re.ASCII,
)
# This reads the rest of a tag as a browser's tokenizer does, however it is quoted.
_REST_OF_TAG = re.compile(
    rf"""(?:[{_SPACE}/]++|[^>][^{_SPACE}/>=]*+(?:[{_SPACE}]*+=[{_SPACE}]*+(?:"[^"]*+"?|'[^']*+'?|[^{_SPACE}>]*+))?+)*+"""
)


def limit_unclosed_tags(markup: str) -> str:
    """Drop the formatting tags that may be left open, once they exceed a shared budget. Their text stays."""
    if not _MAYBE_LEFT_OPEN.search(markup):
        return markup
    tags = markup.count("<")
    if tags <= _GROWTH_FACTOR:  # A tag can bring about one copy of what is open, and no more.
        return markup
    budget = left = min(_GROWTH_FACTOR * len(markup), _MAX_GROWTH) // tags
    kept: Counter[str] = Counter()

    def limit(start: re.Match[str]) -> str:
        nonlocal left
        rest = _REST_OF_TAG.match(markup, start.end(), start.end() + budget)
        tag = start[0] + (rest[0] if rest else "")
        cost = len(tag) + _ELEMENT_COST
        if start["name"].lower() == "a":  # A link ends the one before it, so they do not add up.
            fits = cost <= budget
        elif kept[tag] == _MAX_ALIKE:
            fits = True
        else:
            fits = cost <= left
            if fits:
                left -= cost
                kept[tag] += 1
        # Only the name is changed, to that of an empty element which the sanitiser removes.
        return start[0] if fits else "<param"

    return _MAYBE_LEFT_OPEN.sub(limit, markup)
