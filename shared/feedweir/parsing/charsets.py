"""Converting a payload to UTF-8, when its header, its declaration and its bytes may disagree about the encoding."""

import codecs
import re
from typing import NamedTuple

import webencodings

from feedweir.parsing.plain_text import WINDOWS_1252

# Byte order marks come first, and then the zeros that ASCII text has in these encodings.
_WIDE_STARTS = (
    (re.compile(rb"\xff\xfe\0\0|\0\0\xfe\xff"), "utf-32"),  # It must come before UTF-16's mark, which it starts with.
    (re.compile(rb"\xff\xfe|\xfe\xff"), "utf-16"),
    (re.compile(rb"(?:[^\0]\0\0\0){2}"), "utf-32-le"),
    (re.compile(rb"(?:\0\0\0[^\0]){2}"), "utf-32-be"),
    (re.compile(rb"(?:[^\0]\0){3}"), "utf-16-le"),
    (re.compile(rb"(?:\0[^\0]){3}"), "utf-16-be"),
)
# These three find an encoding's label in a Content-Type, an XML declaration and a <meta> tag.
_IN_HEADER = re.compile(r"""(?i)charset\s*=[\s"']*([\w:.-]{1,40})""", re.ASCII)
_IN_DECLARATION = re.compile(rb"""(?i)<\?xml\s[^>]{0,100}?encoding\s*=[\s"']*([\w:.-]{1,40})""")
_IN_META = re.compile(rb"""(?i)<meta\s[^<>]{0,200}?charset\s*=[\s"']*([\w:.-]{1,40})""")
# The bytes themselves show the UTF encodings, and the Encoding Standard keeps the other labels only to disarm them.
_NOT_LEGACY = ("utf-8", "utf-16le", "utf-16be", "replacement", "x-user-defined")
# These are what publishers on the web have used. Each further candidate is one more way to misread a short text.
_GUESSABLE = (
    *(f"cp{number}" for number in (866, 874, 932, 949, *range(1250, 1259))),
    *("iso8859-2", "iso8859-5", "iso8859-7", "koi8-r", "koi8-u", "gb18030", "big5hkscs", "euc_jis_2004"),
)
_NOT_ASCII = re.compile(rb"[\x80-\xff][^<>]*+")  # This matches from a byte outside ASCII to the next tag.
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{4}")
# This matches the first bytes of a UTF-8 character that lacks the rest, as "surrogateescape" leaves them.
_CUT_CHARACTER = re.compile("[\udcc2-\udcf4][\udc80-\udcbf]{1,2}")
_STRAY_BYTES = {0xDC00 + byte: character for byte, character in WINDOWS_1252.items()}
_SAMPLE_BYTES = 1 << 20
_CHUNK_BYTES = 1 << 13
_GUESS_BYTES = 1 << 14
_CONTEXT_BYTES = 100  # The ASCII words before a text hint at its language.


class Decoded(NamedTuple):
    # It is valid UTF-8, but for a last character cut in half. A body that needed no change is the very same object.
    data: bytes
    warning: str | None = None  # There is a warning if the encoding had to be guessed.


def decode(body: bytes, content_type: str | None, encoding: str | None = None, *, meta_within: int = 0) -> Decoded:
    """Convert a body to UTF-8. `encoding` is the feed's setting, which outranks every label."""
    for start, codec in _WIDE_STARTS:
        if start.match(body):
            return Decoded(body.decode(codec, "replace").encode())
    # Text in another encoding is next to never valid UTF-8, so here the bytes overrule any label.
    valid = _decodes_as(body, "utf-8")
    if valid and b"\x1b" not in body:
        return Decoded(body)
    marked = body.startswith(codecs.BOM_UTF8)
    named: list[str] = []
    if not marked:
        named = _legacy_codecs([encoding]) if encoding else _declared_codecs(body, content_type, meta_within)
    if "iso2022_jp" in named and b"\x1b$" in body:  # It has seven bits, so it passes for UTF-8.
        return Decoded(body.decode("iso2022_jp", "replace").encode())
    if valid:
        return Decoded(body)
    is_utf8 = (not named) if encoding else (marked or _is_mostly_utf8(body))
    if is_utf8:
        return Decoded(_repair_utf8(body))
    if named:
        codec = next((each for each in named if _decodes_as(body, each)), named[0])
        return Decoded(body.decode(codec, "replace").encode())
    guess = guess_encoding(body)
    if guess is None:
        return Decoded(_repair_utf8(body))
    warning = f'no usable encoding is named, so {guess.lower()} was guessed; the "encoding" setting overrides it'
    return Decoded(body.decode(guess, "replace").encode(), warning)


def page_content_type(content_type: str | None, encoding: str | None) -> str | None:
    """Return the content type to read a page by: the server's, unless the feed's `encoding` setting overrides it."""
    return f"text/html; charset={encoding}" if encoding else content_type


def page_as_utf8(body: bytes, content_type: str | None, head: int = 4096) -> bytes:
    """Convert an HTML page to UTF-8. A <meta> in the first `head` bytes counts as a label too."""
    return decode(body, content_type, meta_within=head).data


def _declared_codecs(body: bytes, content_type: str | None, meta_within: int) -> list[str]:
    """Return the legacy encodings that the labels name, with the header's first (RFC 7303 §3.2)."""
    in_body = (_IN_META.search(body, 0, meta_within), _IN_DECLARATION.search(body, 0, 65536))
    labels = [*_IN_HEADER.findall(content_type or "")[:1], *(match[1].decode() for match in in_body if match)]
    encodings = _legacy_codecs(labels)
    # Servers add "ISO-8859-1" by default, and Western languages have no long runs of accented letters.
    if len(encodings) > 1 and encodings[0] == "cp1252" and _NOT_WESTERN.search(body, 0, _SAMPLE_BYTES):
        encodings.reverse()
    return encodings


def _legacy_codecs(labels: list[str]) -> list[str]:
    """Map labels to Python's codecs as a browser does, which decodes GBK as GB18030 (WHATWG Encoding §10.1.1)."""
    known = [each for each in map(webencodings.lookup, labels) if each and each.name not in _NOT_LEGACY]
    return ["gb18030" if each.name == "gbk" else each.codec_info.name for each in known]


def guess_encoding(body: bytes) -> str | None:
    """Ask the detector for the encoding of a body that is not UTF-8. Return None if it does not look like text."""
    import chardet  # It takes longer to load than most feeds take to read.

    return chardet.detect(_non_ascii_sample(body), max_bytes=_GUESS_BYTES, include_encodings=_GUESSABLE)["encoding"]


def _non_ascii_sample(body: bytes) -> bytes:
    """Collect the texts that are not all ASCII. Markup would drown them, and they may begin far into the body."""
    sample, end = bytearray(), 0
    for match in _NOT_ASCII.finditer(body):
        sample += body[max(match.start() - _CONTEXT_BYTES, end) : match.end()]
        end = match.end()
        if len(sample) > _GUESS_BYTES:
            break
    return bytes(sample)


def _repair_utf8(body: bytes) -> bytes:
    """Replace characters that an excerpt cut in half, and read other stray bytes as pasted in from Windows."""
    return _CUT_CHARACTER.sub("\ufffd", body.decode(errors="surrogateescape")).translate(_STRAY_BYTES).encode()


def _decodes_as(body: bytes, encoding: str) -> bool:
    """Whether the body is valid in the encoding. A last character that was cut in half does not count against it."""
    if body.isascii():
        return True
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for start in range(0, len(body), _CHUNK_BYTES):
            decoder.decode(body[start : start + _CHUNK_BYTES])
    except UnicodeError:
        return False
    return True


def _is_mostly_utf8(body: bytes) -> bool:
    """Whether UTF-8's multi-byte characters outnumber the invalid bytes by more than two to one."""
    readable = body.decode(errors="ignore")
    stray_bytes = len(body) - len(readable.encode())
    return len(readable) - len(readable.encode("ascii", "ignore")) > 2 * stray_bytes
