"""Repairing and resolving the addresses found in documents, and refusing the dangerous ones."""

import re
from collections.abc import Callable
from urllib.parse import parse_qs, urljoin

from feedweir.parsing.plain_text import strip_cdata, unescape

Resolve = Callable[[str | None, str | None], str | None]  # It takes an address and its base.

MAX_LENGTH = 8192
MAX_GROWTH = 10  # A GrowthBudget is about this many times the length of the text that it is for.
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):")
_ORIGIN = re.compile(r"https?://[^/?#]+")
_ABSOLUTE_PATH = re.compile(r"(?:/[^/.][^/]*)*/?")  # It matches no path with dot segments.
SAFE_SCHEMES = frozenset(
    {"http", "https", "ftp", "ftps", "gemini", "gopher", "ipfs", "magnet", "mms", "news", "nntp", "rtsp", "webcal"}
    | {"geo", "irc", "ircs", "mailto", "sms", "tel", "xmpp"}
)
_DANGEROUS = re.compile(r"(?i)\s*(?:javascript|vbscript|data|file):")
# Browsers drop these before they read the scheme, so "java\nscript:" is a script.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f]")
_ESCAPED_AMPERSAND = re.compile(r"(?i)&(?:amp;|#0*38;|#x0*26;)++")
# This matches what may be a host at the start of an address with no scheme. It captures the host, its top-level domain,
# and the slash after it.
_AUTHORITY = re.compile(r"(?i)((?:[\w-]++\.)++([\w-]++)|localhost)(?::\d++)?(?=(/)|[?#]|$)")
_CERTAIN_DOMAINS = {"com", "org", "net", "edu", "gov"}
# These are top-level domains that are not also common endings of files.
_LIKELY_DOMAINS = re.compile(r"(?!js|py|sh|md|do)[a-z]{2}|info|biz|app|dev|blog|news|site|online|xyz")
# This matches the click counters of Google News and Bing News, up to their query.
_REDIRECTOR = re.compile(r"https?://(?:www\.|news\.)?(?:google\.com/(?:news/)?url|bing\.com/news/apiclick\.aspx)\?")
# These two read a Link header: each target with what follows it, and the parameters in that.
_HEADER_LINK = re.compile(r'<([^<>]*+)>((?:[^,"<]++|"[^"]*+")*+)')
_PARAMETER = re.compile(r';\s*+(\w++)\s*+=\s*+(?:"([^"]*+)"|([^;\s]*+))')


def repair_url(address: str, *bases: str | None) -> str:
    """Remove leftover escaping from an address in a feed's own elements, and add the scheme if it was left out.

    `bases` are addresses on the feed's own hosts.
    """
    if ";" in address:
        address = unescape(_ESCAPED_AMPERSAND.sub("&", address))  # Templates often escape an address twice.
    if address.startswith(("https://", "http://", "/")):
        return address
    address = strip_cdata(address).strip()
    if not (start := _AUTHORITY.match(address)):
        return address
    host, domain = start[1].lower(), (start[2] or "").lower()
    for base in bases:
        if base and (origin := _ORIGIN.match(base)):
            scheme, _, own = origin[0].lower().partition("://")
            if f".{host}".endswith(f".{own.partition(':')[0].removeprefix('www.')}"):
                return f"{scheme}://{address}"
    # "notes.md" and "index.php/7" are relative, so another site's name must be unmistakable.
    is_host = host.startswith("www.") or domain in _CERTAIN_DOMAINS or (start[3] and _LIKELY_DOMAINS.fullmatch(domain))
    return f"https://{address}" if is_host else address


def unwrap_redirect(link: str) -> str:
    """Return the article's own address if the link is a news search's click counter that holds it."""
    if "?" not in link or not (redirector := _REDIRECTOR.match(link)):
        return link
    query = parse_qs(link[redirector.end() :])
    target = (query.get("url") or query.get("q") or [""])[0]
    return (resolve(target, None) or link) if target.startswith(("https://", "http://")) else link


def resolve(address: str | None, base: str | None) -> str | None:
    """Make an address absolute, keeping its spelling. Return None if it could run code or open a local file."""
    if not address:
        return None
    if not address.isprintable():
        address = _CONTROL_CHARACTERS.sub("", address)
    address = address.strip()
    if not address or len(address) > MAX_LENGTH:
        return None
    if address.startswith(("https://", "http://")):
        return address
    if base and (origin := _ORIGIN.match(base)) and _ABSOLUTE_PATH.fullmatch(address):
        return origin[0] + address  # This is the usual case, for which urljoin takes twenty times as long.
    if base and address[0] == "#" and base.startswith(("https://", "http://")):
        return base.partition("#")[0] + address
    try:
        if not _SCHEME.match(address) and (base or address.startswith("//")):
            address = urljoin(base or "https:", address)
    except ValueError:
        return None
    scheme = _SCHEME.match(address)
    return address if not scheme or scheme[1].lower() in SAFE_SCHEMES else None


class GrowthBudget:
    """A limit on the characters that a document's parts may copy from what they share, such as a base address.

    Without it, a long base under many relative links would make a small document huge.
    """

    def __init__(self, characters: int) -> None:
        self._left = characters

    def take(self, characters: int) -> bool:
        """Spend that many characters if they are left, and say whether they were."""
        if characters > self._left:
            return False
        self._left -= characters
        return True

    def resolve(self, address: str | None, base: str | None) -> str | None:
        """Resolve an address, and charge for the base. Return None for a relative one that is over the budget."""
        if not address or not base or _SCHEME.match(address := address.strip()):
            return resolve(address, None)
        origin = _ORIGIN.match(base) if address.startswith("/") else None
        return resolve(address, base) if self.take(origin.end() if origin else len(base)) else None


def is_dangerous(text: str) -> bool:
    """Whether the text would run code or open a local file if it were used as an address."""
    return bool(_DANGEROUS.match(text if text.isprintable() else _CONTROL_CHARACTERS.sub("", text)))


def parse_link_header(header: str) -> list[dict[str, str]]:
    """Return the parameters of each link in a Link header, with its target as "href" (RFC 8288 §3)."""
    return [
        {name.lower(): quoted or bare for name, quoted, bare in _PARAMETER.findall(rest)} | {"href": target}
        for target, rest in _HEADER_LINK.findall(header)
    ]
