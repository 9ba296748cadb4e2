"""Validates the addresses that users type, cleans links, and normalises addresses for comparison."""

import ipaddress
import posixpath
import re
import string
from functools import cache, lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit, urlunsplit

from feedweir import url_tokens
from feedweir.errors import InvalidInput

MAX_LENGTH = 2048
DEFAULT_PORTS = {"http": 80, "https": 443}
_FEED_SCHEME = re.compile(r"(?i)^feed:(?://)?(?=https?://)")  # Browsers hand a feed to a reader as "feed:https://…".
_HAS_SCHEME = re.compile(r"(?i)^[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))")  # "host:8080" has none.
_LOGIN = re.compile(r"(\w+://)([^/?#]*)@")
_HOST = re.compile(r"[\w.-]+|[0-9a-f:.]+")
# These parameters only say where a reader came from.
_TRACKING = re.compile(r"(?i)utm_\w*|ns_(?:mchannel|source|campaign|linkname|fee)|wt_mc|xtor|fbclid|gclid|mc_[ce]id")
# This matches the `name=value` pairs that comparing ignores: tracking, sessions and cache busters. More is dropped for
# comparing than for handing on. A short `sid` or `s` is often a story's number.
_NOISE = re.compile(
    rf"(?i)(?:{_TRACKING.pattern.removeprefix('(?i)')}|at_(?:medium|campaign)|pk_\w+|mtm_\w+|_hs\w+|_ga|mkt_tok|igshid"
    r"|msclkid|yclid|dclid|ocid|cmpid|ito|emc|partner|phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)=.*"
    r"|s=[0-9a-f]{32}|(?:sid|sess|session)=[\w-]{16,}|(?:sess(?:ion)?_?id|_|nocache|cachebuster)=.*|(?:ref|src|source|from|via)=(?:rss|atom|feed).*"
)
# This captures any text's authority, path, query and fragment (after RFC 3986, appendix B).
_PARTS = re.compile(r"(?s)(?:[a-zA-Z][a-zA-Z0-9+.-]*:(?=//))?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?")
_PATH_SESSION = re.compile(r"(?i);(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*")
# These two match a host, and a path or a query, that are normal already. Nearly all are.
_BARE = re.compile(r"(?!www\.)[a-z0-9.-]{0,259}[a-z0-9]")
_PLAIN = re.compile(r"[\w./=&~-]*", re.ASCII)
_UNRESERVED = {f"%{ord(character):02X}": character for character in string.ascii_letters + string.digits + "-._~"}


def feed_address(typed: str) -> str:
    """Turn an address as a person would type or paste it into the one to fetch, or raise InvalidInput."""
    text = _FEED_SCHEME.sub("", typed.strip())
    shown = _for_errors(typed)
    text = re.sub(r"(?i)^feed://", "http://", text)
    if not _HAS_SCHEME.match(text):
        text = f"https://{text.removeprefix('//')}"
    if len(text) > MAX_LENGTH:
        raise InvalidInput(f"an address can have at most {MAX_LENGTH} characters", "url")
    try:
        parts = urlsplit(text)
        host, port = parts.hostname, parts.port
    except ValueError as problem:
        why = "a /, ? or # in a password must be %-escaped" if "@" in text else problem  # `problem` may quote it.
        raise InvalidInput(f"{shown!r} is not an address ({why})", "url") from None
    if parts.scheme not in DEFAULT_PORTS:
        raise InvalidInput(f"{shown!r} is not an http or https address", "url")
    if not host or not _HOST.fullmatch(host) or not text.isprintable():
        raise InvalidInput(f"{shown!r} is not an address", "url")
    if parts.username is not None:
        raise InvalidInput("an address can have a user and password only after its scheme", "url")
    netloc = f"[{host}]" if ":" in host else host
    if port not in (None, DEFAULT_PORTS[parts.scheme]):
        netloc += f":{port}"
    return urlunsplit(
        (parts.scheme, netloc, parts.path.replace(" ", "%20") or "/", parts.query.replace(" ", "%20"), "")
    )


def _for_errors(typed: str) -> str:
    """Return the start of an address as an error may quote it, with no password or token."""
    if re.search(r":[^/].*@", typed[:MAX_LENGTH]):
        typed = without_password(typed)
    return url_tokens.mask_text(typed[:MAX_LENGTH])[:200]


def split_login(typed: str) -> tuple[str, str | None]:
    """Return the address without its `user:password`, and that login unescaped."""
    typed = typed.strip()
    match = _LOGIN.match(typed)
    return (match[1] + typed[match.end() :], unquote(match[2])) if match else (typed, None)


def without_password(text: str) -> str:
    """Mask an address's login for display. It errs toward hiding, since a password may hold any character."""
    return re.sub(r"(?s)^(\w+://)?.*@", r"\1***@", text)


def domain_pattern(typed: str) -> str:
    """Turn a name or an address into a lower-case ASCII domain, which may have wildcards or an "=" for exact."""
    text = typed.strip().lower()
    exact, name = text.startswith("="), text.removeprefix("=")
    if re.fullmatch(r"[0-9a-f]*(?::[0-9a-f]*){2,7}", name):  # An IPv6 address is listed without its brackets.
        name = f"[{name}]"
    name = name if "*" in name else hostname(name if "://" in name else f"//{name}")
    if not re.fullmatch(r"(?a)[\w*-]+(?:\.[\w*-]+)*|[0-9a-f:]+", name) or len(name) > 253 or name.count("*") > 4:
        raise ValueError("expected a domain such as example.org, =example.org or *.example.org")
    return f"={name}" if exact else name


def without_tracking(url: str) -> str:
    """Remove tracking parameters from a link, keeping its fragment, its slash and the order of the rest."""
    if "?" not in url:
        return url
    address, hash_mark, fragment = url.partition("#")
    path, _, query = address.partition("?")
    given = query.split("&")
    kept = [pair for pair in given if not _TRACKING.fullmatch(pair.partition("=")[0])]
    if len(kept) == len(given):
        return url
    return path + ("?" + "&".join(kept) if kept else "") + hash_mark + fragment


@lru_cache(maxsize=256)  # One poll asks about its address several times.
def hostname(url: str) -> str:
    """Return the address's host in lower-case ASCII, or "" if it has none."""
    try:
        host = (urlsplit(url).hostname or "").rstrip(".")
        return host if host.isascii() else host.encode("idna").decode()
    except ValueError:
        return ""


def origin(url: str) -> str:
    """Return the scheme, host and port of an address that came from `feed_address`."""
    return "/".join(url.split("/", 3)[:3])


def may_send_secrets(given_for: str, url: str) -> bool:
    """Say whether secrets given for an origin may go to `url`: the same origin, or its upgrade to https."""
    return origin(url) in (given_for, given_for.replace("http://", "https://", 1))


def is_confidential(url: str) -> bool:
    """Say whether a request is safe from eavesdroppers: it uses https, or stays on this machine."""
    host = hostname(url)
    if url.lower().startswith("https://") or host == "localhost":
        return True
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def host_key(url: str) -> str:
    """Return the key of the address's request budget: its registrable domain, so that subdomains count as one."""
    return _registrable(hostname(url))


@lru_cache(maxsize=4096)
def _registrable(host: str) -> str:
    try:
        return str(ipaddress.ip_address(host))
    except ValueError:
        return _public_suffixes(punycode="xn--" in host).privatesuffix(host) or host


@cache
def _public_suffixes(*, punycode: bool) -> Any:
    from publicsuffixlist import PublicSuffixList  # Reading the list takes longer than most commands.

    return PublicSuffixList(only_icann=True, accept_encoded_idn=punycode)  # Encoding it is most of that time.


class Normalised(NamedTuple):
    """A link reduced to what tells it from other links. It is for comparing, never for fetching."""

    host: str
    rest: str


def normalise(url: str) -> Normalised:
    """Drop the scheme, `www.`, default port, dot segments, trailing slash, tracking and session; sort the query."""
    match = _PARTS.match(url.strip())
    assert match  # Every group is optional.
    host, path, query, fragment = match.groups("")
    host = _bare_host(host)
    path = _normalise_escapes(path)
    if ";" in path:
        path = _PATH_SESSION.sub("", path)
    rest = posixpath.normpath("/" + path.lstrip("/")).rstrip("/")
    if query:
        pairs = sorted(it for it in _normalise_escapes(query).split("&") if it and not _NOISE.fullmatch(it))
        if pairs:
            rest += "?" + "&".join(pairs)
    # A changelog's items may differ by their fragment alone.
    if fragment:
        fragment = _normalise_escapes(fragment)
        if not _NOISE.fullmatch(fragment):
            rest += "#" + fragment
    return Normalised(host, rest)


def _bare_host(authority: str) -> str:
    """Return the host in lower case, without a login, `www.`, a final dot or a default port."""
    if _BARE.fullmatch(authority):
        return authority
    host, before = "".join(authority.rpartition("@")[2].lower().split())[:260], None
    while host != before:
        before, host = host, host.rstrip(".:").removesuffix(":80").removesuffix(":443").removeprefix("www.")
    return host


def _normalise_escapes(part: str) -> str:
    """Give each character one spelling, whether or not it was escaped (RFC 3986 §6.2.2)."""
    if _PLAIN.fullmatch(part):
        return part
    escaped = quote(re.sub(r"%(?![0-9a-fA-F]{2})", "%25", part), safe="%/:@!$&'()*+,;=?#", errors="replace")
    return re.sub(r"%[0-9a-fA-F]{2}", lambda match: _UNRESERVED.get(match[0].upper(), match[0].upper()), escaped)
