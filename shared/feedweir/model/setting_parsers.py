"""Parsers for settings' values. Each raises ValueError, saying what it expected."""

import ipaddress
import math
import re
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

from feedweir import urls
from feedweir.model.numerals import ungrouped
from feedweir.model.time import DAY, parse_duration
from feedweir.model.web import Network

T = TypeVar("T")
_BYTES_IN = {"": 1, "k": 1024, "m": 1024**2, "g": 1024**3, "t": 1024**4}


def duration(least: float, most: float = 365 * DAY) -> Callable[[str], float]:
    def read(text: str) -> float:
        seconds = parse_duration(text)
        if not least <= seconds <= most:
            raise ValueError(f"expected between {least:g} and {most:.0f} seconds")
        return seconds

    return read


def whole(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        digits = ungrouped(text).replace("_", "")
        if not re.fullmatch(r"[0-9]{1,12}", digits) or not least <= int(digits) <= most:
            raise ValueError(f"expected a whole number from {least} to {most}")
        return int(digits)

    return read


def number(least: float, most: float = math.inf) -> Callable[[str], float]:
    def read(text: str) -> float:
        text = ungrouped(text)
        if not re.fullmatch(r"[0-9]*\.?[0-9]+(e[-+]?[0-9]{1,2})?", text) or not least <= float(text) <= most:
            raise ValueError(f"expected a number from {least:g}" + (f" to {most:g}" if most < math.inf else " up"))
        return float(text)

    return read


def size(text: str) -> int:
    match = re.fullmatch(r"(?i)([0-9]{1,12}(?:\.[0-9]+)?)\s*([kmgt]?)(?:i?b|bytes?)?", ungrouped(text))
    count = int(float(match[1]) * _BYTES_IN[match[2].lower()]) if match else 0
    if count < 1:
        raise ValueError("expected a size such as 500000, 500KB or 50MB")
    return count


def networks(text: str) -> tuple[Network, ...]:
    return tuple(ipaddress.ip_network(part, strict=False) for part in text.replace(",", " ").split())


def header_text(text: str) -> str:
    if not (text.isascii() and text.isprintable() and 0 < len(text) <= 300):
        raise ValueError("expected up to 300 printable ASCII characters")
    return text


def encoding(text: str) -> str:
    import webencodings  # Few feeds have the setting, and every command reads this module.

    found = webencodings.lookup(text) if text.isascii() else None
    if not found or found.name in ("replacement", "x-user-defined"):
        raise ValueError("expected a name that browsers know, such as windows-1251, iso-8859-2, gbk or shift_jis")
    return str(found.name)


def one_of(*words: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text.lower() not in words:
            raise ValueError(f"expected {' or '.join(words)}")
        return text.lower()

    return read


def switch(text: str) -> bool:
    return one_of("on", "off", "true", "false", "yes", "no", "1", "0")(text) in ("on", "true", "yes", "1")


def unless(word: str, read: Callable[[str], T]) -> Callable[[str], T | None]:
    """Wrap a parser so that `word`, or an empty text, gives None."""

    def read_or_none(text: str) -> T | None:
        try:
            return None if text.lower() in (word, "") else read(text)
        except ValueError as problem:
            raise ValueError(f"{problem}, or {word!r}") from None

    return read_or_none


def domains(text: str) -> tuple[str, ...]:
    return tuple(map(urls.domain_pattern, text.replace(",", " ").split()))


def proxy(text: str) -> str:
    try:
        parts = urlsplit(text)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and parts.path in ("", "/"):
            return header_text(text)
    except ValueError:
        pass
    raise ValueError("expected an address such as http://user:password@proxy.example:3128")


def base_url(text: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(?:/[\w./~%-]*)?", text, re.ASCII) or len(text) > 300:
        raise ValueError("expected an address such as https://feeds.example.org")
    return text.rstrip("/")
