"""Rewriting markup that the sanitiser would lose. The sanitiser runs afterwards, so nothing here has to be safe."""

import html
import re
from functools import cached_property, lru_cache

import nh3

from feedweir.parsing.html import code, pictures, players
from feedweir.parsing.html.tags import HIDING_STYLE, TAG_REST, is_invisible, parse_attributes

# These elements need no repair, unless they hold line numbers or KaTeX's drawing.
_COMMON = (
    f"a|p|li|br|td(?! class=.(?:{code.LINE_NUMBERS}))|strong|span(?! class=.katex-html)"
    "|ul|div|tr|em|th|h[1-6]|i|b|figure|blockquote|table|hr|sup|sub|small|figcaption|tt|tbody"
    "|ol|center|font|u|thead|cite|m(?:[nio]|ath|row|space|su[pb]|frac)|semantics|annotation"
)
# This matches a picture's attributes other than `src`, if none hides it or holds another address.
_OTHER_ATTRIBUTES = (
    rf'(?: (?:alt|width|height|class|title|border|style(?!="[^"<]*?{HIDING_STYLE})'
    rf'|(?!src|style|(?:{"|".join(pictures.LAZY_SOURCES + pictures.SOURCE_SETS)})=)[a-z-]++)="[^"<]*+")*+'
)
# This follows the "<" of a tag that needs no repair. Most bodies have no other tags, and are searched only once.
_ORDINARY = (
    rf"/|(?:{_COMMON})(?:>| [\w:-]++=| ?/>)"
    r'|code(?: class="[^"<]*+")?>[^<\n]*+<'
    rf'|img{_OTHER_ATTRIBUTES} src="[^"<]*+"{_OTHER_ATTRIBUTES} ?/?>'
)
_UNUSUAL = re.compile(rf"<(?!{_ORDINARY})(?:[A-Za-z]|!--)")
# This is slower, because it passes over whole tags and comments so that markup inside them is left alone.
_NEXT_UNUSUAL = re.compile(
    rf"(?s)(?:[^<]*+<(?:(?![A-Za-z!])|(?={_ORDINARY}){TAG_REST}|!(?:--.*?(?:-->|\Z))?))*+"
    rf"[^<]*+(?P<tag><(?P<name>[^\s/<>]++)(?P<rest>{TAG_REST})(?P<end>>?))"
)
_WORD_AFTER = re.compile(r"[,.]? [^\W\d]++[ ,.]")  # A tag is part of a sentence if a plain word follows it like this.
_END_TAG = re.compile(r"</([A-Za-z][^\s/<>]*+)")
# An HTML parser takes all that follows one of these for its content, even if an XML serialiser wrote it as "<x/>".
_CONTAINERS = "iframe script style textarea title xmp noembed noframes noscript template select video audio"
# For each name, this captures what an element holds, from the end of its start tag.
_CONTENT = {
    name: re.compile(rf"(?i)((?:[^<]++|<(?!/?{name}[\s/>]))*+)</{name}\s*+>") for name in (*_CONTAINERS.split(), "code")
}
# This matches what follows a <picture>'s first <source>: its other sources and its <img>.
_REST_OF_PICTURE = re.compile(
    rf"(?i)(?P<sources>(?:\s*+</?source\b{TAG_REST}>)*+)(?:\s*+<img\b(?P<image>{TAG_REST})>)?"
)
_SOURCE = re.compile(rf"(?i)<source\b({TAG_REST})>")
# Lazy-loading plug-ins repeat each picture in a <noscript>.
_FALLBACK_IMAGE = re.compile(r"(?i)<img\b([^<>]*+)>\s*+</noscript>")
_CODE_START = re.compile(r"(?i)\s*+(?:<span></span>)?<code\b([^<>]*+)>")
_PRE_CONTENT = re.compile(r"(?i)((?:[^<]++|<(?!/?pre\b))*+)</pre\s*+>")
_BREAK_AND_NEWLINE = re.compile(r"(?i)<br ?/?>\r?\n")
# Highlighters may name the language on one of these, around the <pre>.
_WRAPPER = re.compile(r"(?i)<(?:div|figure|table|tbody|tr|td)\b([^<>]*+)>\s*+")
_MAX_WRAPPERS = 6
_MAX_TAG_LENGTH = 500
_AFTER_BLOCK = re.compile(r"(?i)(?:^|</?(?:p|div|br|h[1-6]|blockquote|ul|ol) ?/?>)\s*$")
# These two match the start tag of a cell of line numbers, and the rest of that cell.
_GUTTER = re.compile(rf'<td class="(?:{code.LINE_NUMBERS})[ "]')
_LINE_NUMBERS = re.compile(r"(?=\s*+(?:<div[^<>]*+>)?<pre)(?:[\d\s]++|<(?!/?td)[^<>]*+>)*+</td>")
# This matches up to the next <span> or </span> of KaTeX's drawing, passing over its SVG.
_SPAN = re.compile(r"[^<]*+(?:<svg\b(?:[^<]*+</?(?:path|line)\b)*+[^<]*+</svg>)?<(/?)span\b[^<>]*+>")
# The sanitiser knows MathML's elements only without a prefix, such as the one in <mml:mi>.
_MATH_PREFIX = re.compile(r"<(/?)\w{1,10}:(?=m[a-z]{1,12}[\s/>]|semantics|annotation)")

_OTHER_ELEMENTS = """
    address applet audio base basefont big blink body button canvas dialog dir embed fieldset font form frame frameset
    head html iframe input label legend link main marquee math menu meta meter nobr noembed noframes noscript object
    optgroup option param picture progress script section select source style svg tfoot track video
"""
_KNOWN_ELEMENTS = nh3.ALLOWED_TAGS | set(_OTHER_ELEMENTS.split())
_MAX_SENTENCE_WORDS = 500
_ELEMENT_NAME = re.compile(r"[a-z][a-z0-9_-]*+(?::[a-z][\w-]*+)?")
# These two find signs of real attributes, which tell a tag from prose.
_ATTRIBUTE_FIRST = re.compile(r"[\s/]++[\w:-]++\s*+=")
_QUOTED_VALUE = re.compile(r"""\w=["']""")


def repair_html(markup: str) -> str:
    """Rewrite players, lazy pictures, code and stray "<"s into forms that survive the sanitiser."""
    first = _UNUSUAL.search(markup)
    return _Repairer(markup).run(first) if first else markup


class _Repairer:
    """One pass over a body. Each method returns a tag's replacement, and moves `_position` past whatever it used."""

    def __init__(self, markup: str) -> None:
        self._markup = markup
        self._position = 0
        self._linked: set[str] = set()
        self._gutters: dict[int, int] = {}  # It maps the end of each cell of line numbers to its start.
        self._has_prefixed_math = False

    def run(self, unusual: re.Match[str] | None) -> str:
        parts = []
        while unusual and (found := self._tag_at(unusual.start())):
            parts.append(self._markup[self._position : found.start("tag")])
            self._position = found.end()
            parts.append(self._replacement(found))
            unusual = _UNUSUAL.search(self._markup, self._position)
        markup = "".join([*parts, self._markup[self._position :]])
        return _MATH_PREFIX.sub(r"<\1", markup) if self._has_prefixed_math else markup

    def _tag_at(self, start: int) -> re.Match[str] | None:
        """Match the tag that starts there, or the next unusual one if that place is inside an attribute's value."""
        markup, position = self._markup, self._position
        quote = max(markup.rfind('"', position, start), markup.rfind("'", position, start))
        may_be_quoted = quote > 0 and markup[quote - 1] == "="
        return _NEXT_UNUSUAL.match(markup, position if may_be_quoted else start)

    def _replacement(self, found: re.Match[str]) -> str:
        tag, name, rest = found["tag"], found["name"].lower(), found["rest"]
        if name == "pre" and found["end"]:
            return self._code_block(tag, rest, found.start("tag"))
        if self._is_prose(name, rest, has_end=bool(found["end"])):
            return f"&lt;{tag[1:]}"
        if not found["end"]:
            return tag
        if name in players.ELEMENTS:
            return self._player(name, parse_attributes(rest))
        if name in ("img", "amp-img"):
            return self._picture(tag, parse_attributes(rest), [])
        if name == "source" and "srcset" in rest.lower():
            return self._picture_from_sources(rest)
        if name in ("video", "audio", "source") and "data-" in rest:
            tag = _add_lazy_source(tag, name, parse_attributes(rest))
        if name == "code":
            return self._bare_code(tag, rest, found.start("tag"))
        if name == "td" and _GUTTER.match(tag) and self._consume(_LINE_NUMBERS):
            self._gutters[self._position] = found.start("tag")
            return ""
        if name == "span" and "katex-html" in rest:
            return self._drop_katex_drawing()
        if name in _CONTENT:
            return self._container(tag, name, rest)
        if name.endswith(":math"):
            self._has_prefixed_math = True
        return tag

    def _is_prose(self, name: str, rest: str, *, has_end: bool) -> bool:
        """Whether "<", a name and the rest are text, as in "0<r$", "a<b and c>d", "Vec<T>" or "<jo@example.org>".

        `has_end` says that a ">" follows.
        """
        if _QUOTED_VALUE.search(rest):
            return False
        if not _ELEMENT_NAME.fullmatch(name):
            return True
        is_element, words = name in _KNOWN_ELEMENTS, len(rest.split())
        if _ATTRIBUTE_FIRST.match(rest):
            return not (has_end or is_element)
        if not has_end:
            # A summary that was cut short can end in half a tag.
            return not (is_element and len(name) > 1 and (words < 2 or name in ("script", "style")))
        if rest.endswith("/") or ":" in name or (words > _MAX_SENTENCE_WORDS and ". " not in rest):
            return False
        if len(name) == 1 and is_element:  # These are also the usual names of variables.
            return words > (1 if name in self._end_tags else 0)
        return not (is_element or name in self._end_tags)

    @cached_property
    def _end_tags(self) -> set[str]:
        return set(map(str.lower, _END_TAG.findall(self._markup)))

    @cached_property
    def _fallback_pictures(self) -> set[str | None]:
        return {parse_attributes(rest).get("src") for rest in _FALLBACK_IMAGE.findall(self._markup)}

    def _consume(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self._markup, self._position)
        if found:
            self._position = found.end()
        return found

    def _player(self, name: str, attributes: dict[str, str]) -> str:
        if name == "iframe":
            self._consume(_CONTENT[name])  # No browser shows what is inside.
        address = players.address_of(name, attributes)
        if not address or address in self._linked:  # An <object> names its film up to three times.
            return ""
        self._linked.add(address)
        return players.link_to(address, attributes.get("title"))

    def _container(self, tag: str, name: str, rest: str) -> str:
        """Deal with one of the `_CONTAINERS`: close it if it is left open, and drop a script or a style whole."""
        content = _CONTENT[name].match(self._markup, self._position)
        if not content and not rest and _WORD_AFTER.match(self._markup, self._position):
            return html.escape(tag)  # It is being talked about, as in "the <script> tag".
        if not content:
            return f"{tag}</{name}>" if rest.endswith("/") or name not in ("script", "style") else tag
        if name not in ("script", "style"):
            return tag
        self._position = content.end()
        is_formula = parse_attributes(rest).get("type", "").startswith("math/tex")  # This is how MathJax marks one.
        return rf"\({html.escape(content[1].strip())}\)" if is_formula else ""

    def _drop_katex_drawing(self) -> str:
        """Drop KaTeX's second copy of a formula, whose characters make no sense without its style sheet."""
        if not self._markup.endswith("</math></span>", 0, self._markup.rfind("<", 0, self._position)):
            return "<span>"
        depth = 1
        while depth and (span := self._consume(_SPAN)):
            depth += -1 if span[1] else 1
        return ""

    def _picture_from_sources(self, first: str) -> str:
        found = self._consume(_REST_OF_PICTURE)
        assert found  # Every part of the pattern is optional.
        sources = [parse_attributes(rest) for rest in (first, *_SOURCE.findall(found["sources"]))]
        return self._picture("", parse_attributes(found["image"] or ""), sources)

    def _picture(self, tag: str, attributes: dict[str, str], sources: list[dict[str, str]]) -> str:
        """Give a picture its real address, and a hidden one the size of a pixel. Drop one that a <noscript> repeats."""
        address = pictures.address_of(attributes, sources)
        if address and address != attributes.get("src"):
            if address in self._fallback_pictures:
                return ""
            if is_invisible(attributes):  # The size was the placeholder's.
                attributes |= {"width": "", "height": ""}
        elif pictures.is_pixel(attributes):  # The style will be gone when the pictures are listed.
            attributes |= {"width": "1", "height": "1"}
        elif tag[:4].lower() == "<img":
            return tag
        attributes["src"] = address or ""
        names = [name for name in ("src", "alt", "title", "width", "height", "class") if attributes.get(name)]
        return "<img" + "".join(f' {name}="{html.escape(attributes[name])}"' for name in names) + ">"

    def _code_block(self, tag: str, rest: str, start: int) -> str:
        """Rewrite the start of a <pre>, so that its <code> names the language."""
        inner = self._consume(_CODE_START)
        language = _language((inner[1] if inner else "", rest, *self._wrappers(start)))
        if language:
            return f'{tag}<code data-language="{language}">' + ("" if inner else self._code_without_element())
        return f"{tag}<code>" if inner else tag

    def _code_without_element(self) -> str:
        """Close the <code> that was added to a <pre>, or the parser would open it again in later paragraphs."""
        content = self._consume(_PRE_CONTENT)
        return repair_html(content[1].removeprefix("\n")) + "</code></pre>" if content else "</code>"

    def _bare_code(self, tag: str, rest: str, start: int) -> str:
        """Make a block of a <code> that has several lines and stands alone, as the site's style sheet would."""
        content = _CONTENT["code"].match(self._markup, self._position)
        if not content or "\n" not in content[1].strip() or "<pre" in content[1]:
            return tag
        before, after = self._markup[max(start - 40, 0) : start], self._markup[content.end() : content.end() + 40]
        if not _AFTER_BLOCK.search(before) or after.lstrip()[:1] not in ("", "<"):
            return tag
        self._position = content.end()
        language = _language((rest,))
        opening = f'<code data-language="{language}">' if language else "<code>"
        lines = _BREAK_AND_NEWLINE.sub("\n", content[1])
        return f"<pre>{opening}{repair_html(lines)}</code></pre>"

    def _wrappers(self, start: int) -> list[str]:
        """Return the attributes of the wrappers whose start tags come just before a place, innermost first."""
        found: list[str] = []
        while len(found) < _MAX_WRAPPERS:
            earlier = self._markup.rfind("<", max(start - _MAX_TAG_LENGTH, 0), start)
            wrapper = _WRAPPER.fullmatch(self._markup, earlier, start) if earlier >= 0 else None
            if not wrapper:
                break
            found.append(wrapper[1])
            start = self._gutters.get(earlier, earlier)
        return found


def _add_lazy_source(tag: str, name: str, attributes: dict[str, str]) -> str:
    address = next(filter(None, map(attributes.get, pictures.LAZY_SOURCES)), None)
    if not address or attributes.get("src"):
        return tag
    return f'<{name} src="{html.escape(address)}"{tag[len(name) + 1 :]}'


def _language(tags: tuple[str, ...]) -> str | None:
    return _cached_language(tuple(rest for rest in tags if 0 < len(rest) <= _MAX_TAG_LENGTH))


@lru_cache(maxsize=256)
def _cached_language(tags: tuple[str, ...]) -> str | None:
    return code.find_language(map(parse_attributes, tags))
