"""Telling what a payload is from its bytes, since labels are often wrong, and decompressing it if it needs that."""

import re
import zlib
from dataclasses import dataclass

from feedweir.errors import Cause, ParseError

_SEARCH_BYTES = 1 << 18
_BLANK = rb"(?:\xef\xbb\xbf|[\s\0])*+"  # Byte order marks, white space and zero bytes may come before a document.
_EMPTY = re.compile(_BLANK + rb"\Z")
_JSON = re.compile(_BLANK + rb"""(\{\s*+(?:["}]|\Z)|\[\s*+[\[\]{"])""")
# This finds the start of a JSON Feed below the warnings that a script printed.
_JSON_AFTER_JUNK = re.compile(rb'(?m)^(\{)\s*+"version"\s*+:\s*+"https?:[\\/]++jsonfeed')
# Comments, instructions and entity declarations are matched so that nothing in them is taken for an element.
_MARKUP = re.compile(
    rb"""(?s)<!--.*?(?:-->|\Z)|<\?[^>]*+|<!ENTITY(?:[^>"']++|"[^"]*+"|'[^']*+')*+|<([A-Za-z_][\w.:-]*+)([^<>]*+)"""
)
_TYPES = {b"rss": "rss", b"channel": "rss", b"feed": "atom", b"entry": "atom", b"rdf": "rdf"}
# A real feed's root has a version or one of these namespaces.
_FEED_ATTRIBUTES = re.compile(rb"(?i)version\s*=|/2005/Atom|purl\.org/(?:atom|rss)|netscape\.com/rdf")
_PAGE = re.compile(rb"(?i)<(?:!doctype html|html|head|body)\b")
# Some templates print a feed straight after a page's <body>, or after the whole page.
_WRAPPING_PAGE = re.compile(rb"(?i)(?:</html>|<body>)\s*+(?:<\?[^>]*+>\s*+)*+\Z")
# A body that starts with one of these elements is HTML, though it has no <html>.
_HTML_FRAGMENT = re.compile(rb"(?i)a|b|br|center|div|font|h[1-6]|iframe|link|meta|noscript|p|pre|script|style|title")
# These are signs of bot checks, in lower case. Ordinary pages carry CAPTCHAs on their forms and Cloudflare's scripts
# too, so neither of those is a sign.
_CHALLENGE = re.compile(
    rb"cf-browser-verification|_cf_chl_opt|cf-chl-|captcha-delivery\.com|px-captcha|incapsula incident|sgcaptcha"
    rb"|sucuri_cloudproxy_js|awswafintegration|anubis_challenge|checking your browser|slowaes\.decrypt"
    rb"|enable javascript and cookies to continue|verify(?:ing)? (?:that )?you are (?:a )?human"
    rb"|<title>\s*+(?:just a moment|one moment|attention required|ddos-guard|are you a (?:ro)?bot|bot verification"
    rb"|client challenge|vercel security checkpoint|pardon our interruption)"
)
_OTHER_XML = {
    b"urlset": "a sitemap",
    b"sitemapindex": "a sitemap index",
    b"opml": "an OPML list of feeds",
    b"error": "an XML error message",
}
_ERROR_CODE = re.compile(rb"<Code>(\w{1,60})</Code>")  # S3 and its like name an error this way.

# The first is gzip's mark, and the others are zlib's at each level of compression.
_COMPRESSED_STARTS = (b"\x1f\x8b", b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_MAX_STREAMS = 64


class GotHtmlPage(ParseError):
    """The payload is an ordinary web page, which discovery can search for feeds."""


@dataclass(frozen=True, slots=True)
class Root:
    """Where a feed starts in its payload, and in what format."""

    type: str  # It is "rss", "rdf", "atom" or "json".
    start: int
    name: bytes = b""  # This is the root element's name, as the publisher spelled it.


def find_root(data: bytes) -> Root:
    """Find the start of the feed, after any blank lines or warnings that a script printed. Raise if there is none."""
    if _EMPTY.match(data):
        raise not_a_feed("an empty body")
    if json := _JSON.match(data):
        return Root("json", json.start(1))
    first = b""
    for match in _MARKUP.finditer(data, 0, _SEARCH_BYTES):
        if not (name := match[1]):
            continue
        if (type := _TYPES.get(name.rpartition(b":")[2].lower())) and (not first or _follows_junk(data, match)):
            return Root(type, match.start(), name)
        first = first or name
    if not _PAGE.search(data, 0, _SEARCH_BYTES) and (json := _JSON_AFTER_JUNK.search(data, 0, _SEARCH_BYTES)):
        return Root("json", json.start(1))
    raise _explain_non_feed(data[:_SEARCH_BYTES], first)


def is_challenge(page: bytes) -> bool:
    """Whether a page is a bot check, such as Cloudflare's, in place of what was asked for."""
    return bool(_CHALLENGE.search(page[:_SEARCH_BYTES].lower()))


def not_a_feed(what: str) -> ParseError:
    return ParseError(Cause.NOT_A_FEED, f"got {what}, not a feed")


def _follows_junk(data: bytes, root: re.Match[bytes]) -> bool:
    """Whether a root element is a real feed after stray output, and not an example quoted in a page."""
    if root[1].lower() != b"rss" and not _FEED_ATTRIBUTES.search(root[2]):
        return False
    start = root.start()
    return bool(_WRAPPING_PAGE.search(data, max(0, start - 300), start)) or not _PAGE.search(data, 0, start)


def _explain_non_feed(head: bytes, first: bytes) -> ParseError:
    """Return the error that says what a payload is instead. `first` is the name of its first element, if any."""
    if _PAGE.search(head, 0, 4096) or _HTML_FRAGMENT.fullmatch(first):
        if is_challenge(head):
            return ParseError(Cause.CHALLENGE, "got an HTML page with a bot challenge, not a feed")
        return GotHtmlPage(Cause.NOT_A_FEED, "got an HTML page, not a feed")
    if b"\0" in head or head.startswith(b"%PDF"):
        return not_a_feed("binary data")
    if not first:
        if head.lstrip().startswith(b"<?xml"):
            return ParseError(Cause.UNPARSABLE, "the document ends before its first element")
        return not_a_feed("plain text")
    what = _OTHER_XML.get(first.lower(), f"XML that starts with <{first[:40].decode()}>")
    code = _ERROR_CODE.search(head)
    return not_a_feed(f"{what} ({code[1].decode()})" if code else what)


def decompress(body: bytes, max_bytes: int) -> tuple[bytes, bool]:
    """Decompress a body such as a saved feed.xml.gz, or pass any other body through unchanged.

    Return at most `max_bytes` of it, and whether there was more.
    """
    if not body.startswith(_COMPRESSED_STARTS):
        return body, False
    plain, rest = b"", body
    for _ in range(_MAX_STREAMS):
        stream = zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            plain += stream.decompress(rest, max_bytes + 1 - len(plain))
        except zlib.error:
            raise ParseError(Cause.UNPARSABLE, "got compressed data that is damaged") from None
        if len(plain) > max_bytes:
            return plain[:max_bytes], True
        rest = stream.unused_data
        if not rest.startswith(_COMPRESSED_STARTS):  # One member may follow another (RFC 1952 §2.2).
            if not (stream.eof and plain.startswith(_COMPRESSED_STARTS)):
                break
            plain, rest = b"", plain  # A server compressed a file that was compressed already.
    return plain, False
