"""Pictures: their real addresses, which lazy-loading scripts keep outside `src`, tracking pixels, and glyphs."""

import html
import re
from collections.abc import Iterable, Mapping

from feedweir.parsing.html.tags import TAG_REST, is_invisible, parse_attributes

LAZY_SOURCES = (
    *("data-src", "data-lazy-src", "data-original", "data-lazy", "data-lazyload", "data-original-src"),
    *("data-orig-src", "data-actualsrc", "data-echo", "data-cfsrc", "data-img-src", "data-hi-res-src"),
)
SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "data-original-set", "srcset")
# This captures an address in a srcset, and its size. An address may hold commas, so only white space ends it (HTML
# §4.8.4.3.10).
_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|\s*+(\d{1,6}(?:\.\d{1,6})?)?[^,]*+)")
# These are the file names of spacers and tracking pixels.
_BLANK = re.compile(
    r"(?i)(?:blank|spacer|pixel|clear|empty|trans(?:parent)?|1x1|1px|beacon|track(?:er|ing)?(?:[_-]pixel)?)"
    r"(?:\.(?:gif|png|svg|php))?"
)
# An address with one of these is shown only until a script loads the real picture.
_PLACEHOLDER = re.compile(r"(?i)placeholder|lazy|loading|/gr[ae]y\.gif")
_NOT_TINY = r' (?!(?:width|height)="[01](?:px)?")'
# This captures the address of a sanitised picture that is more than one pixel wide and high.
_IMAGE = re.compile(
    rf'<img(?:{_NOT_TINY}(?!src=)[a-z]++="[^"]*+")*+ src="(https?://[^"]++)"(?:{_NOT_TINY}[a-z]++="[^"]*+")*+>'
)

# A glyph is a picture of an emoji or a formula. It is part of a sentence, so its `alt` belongs in the text.
GLYPH_CLASS = "text-picture"
# Only a body whose pictures have one of these is searched for glyphs.
_GLYPH_HINTS = ("moji", "smil", "emoticon", "tex", "math", "equation", "codecogs", "cht=tx")
_ANY_IMAGE = re.compile(rf"<img\b({TAG_REST})>")
_GLYPH_CLASSES = re.compile(
    r"(?i)(?<!\S)(?:wp-smiley|smil(?:ey|ie)s?|\w*emoji(?:one)?|emoticon|(?:la)?tex|math|equation(?:_image)?"
    rf"|ql-img-\S+|mwe-math-fallback-\S+|{GLYPH_CLASS})(?!\S)"
)
# These are the folders of emoji, and the services that draw formulas.
_GLYPH_ADDRESSES = re.compile(
    r"/(?:tw)?emoji(?:\.php)?[/@]|//twemoji\.|/smilies/|/latex\.php\?|\bcodecogs\.com/|/math/render/|/render/math\?"
    r"|/(?:mimetex|mathtex)\.cgi\?|/equation\?tex=|/quicklatex\.com-|[?&]cht=tx"
)
_AFTER_MATHML = re.compile(r"</math>\s*(?:</span>\s*)?$")
_MARKED_GLYPH = re.compile(rf'<img(?=[^>]* class="{GLYPH_CLASS}")[^>]*? alt="([^"]*+)"[^>]*+>')


def address_of(image: Mapping[str, str], sources: Iterable[Mapping[str, str]] = ()) -> str | None:
    """Return the address that a browser would end up showing. `sources` are the <source> tags of its <picture>."""
    lazy = next(filter(_is_address, (image.get(name, "") for name in LAZY_SOURCES)), None)
    own = image.get("src", "")
    if not lazy and _is_address(own) and not (is_spacer(own) or _PLACEHOLDER.search(own)):
        return own
    largest = (_largest_candidate(each[name]) for each in (image, *sources) for name in SOURCE_SETS if name in each)
    return lazy or next(filter(None, largest), None) or (own if _is_address(own) else None)


def is_pixel(image: Mapping[str, str]) -> bool:
    """Whether a picture is never meant to be seen. One that is hidden only until it has loaded does not count."""
    is_waiting = "onload" in image or "lazy" in image.get("class", "") or "srcset" in image
    return is_invisible({**image, "style": ""} if is_waiting else dict(image))


def is_spacer(address: str) -> bool:
    if address.endswith((".jpg", ".jpeg", ".webp")):
        return False
    return bool(_BLANK.fullmatch(address.partition("?")[0].rpartition("/")[2]))


def _is_address(text: str) -> bool:
    return bool(text) and not text.startswith(("data:", "about:", "#", "{")) and text not in ("true", "false", "1")


def _largest_candidate(source_set: str) -> str | None:
    candidates = _CANDIDATE.findall(source_set)
    sizes = {address.rstrip(","): float(size or 1) for address, size in candidates if _is_address(address)}
    return max(sizes, key=sizes.__getitem__, default=None)


def pictures_in(sanitised: str) -> list[str]:
    """Return the addresses of a body's pictures, without spacers and tracking pixels."""
    return [html.unescape(address) for address in _IMAGE.findall(sanitised) if not is_spacer(address)]


def is_glyph(image: Mapping[str, str]) -> bool:
    classes, address = image.get("class", ""), image.get("data-src") or image.get("src", "")
    return bool(image.get("alt") and (_GLYPH_CLASSES.search(classes) or _GLYPH_ADDRESSES.search(address)))


def mark_glyphs(markup: str) -> str:
    """Replace an emoji with its character. A formula, or a site's own smiley, stays a picture and gets a class."""
    images = "".join(_ANY_IMAGE.findall(markup))
    if not images or not any(hint in images for hint in _GLYPH_HINTS):
        return markup

    def mark(tag: re.Match[str]) -> str:
        attributes = parse_attributes(tag[1])
        if not is_glyph(attributes):
            return tag[0]
        alt = attributes["alt"]
        if "mwe-math" in tag[1] and _AFTER_MATHML.search(markup, max(tag.start() - 80, 0), tag.start()):
            return ""  # Wikipedia gives each formula both ways.
        if all(letter >= "\u2000" and not letter.isalnum() for letter in alt):
            return html.escape(alt)
        return f'<img class="{GLYPH_CLASS}"{tag[1]}>'  # Of two class attributes, the first counts.

    return _ANY_IMAGE.sub(mark, markup)


def glyphs_to_text(sanitised: str) -> str:
    """Replace each picture that `mark_glyphs` marked with its `alt`."""
    return _MARKED_GLYPH.sub(lambda image: image[1].replace("&quot;", '"'), sanitised)
