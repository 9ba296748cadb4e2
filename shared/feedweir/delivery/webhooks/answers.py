"""Quotes a receiver's answer in an error, to say why it refused an event. The answer may echo a secret. Pure."""

import base64
import binascii
import html
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from feedweir import url_tokens
from feedweir.parsing.plain_text import clip

MAX_LENGTH = 200
_READ_BYTES = 4096
_MIN_STRETCH = 4  # A shorter stretch of a secret would be found in ordinary words.
_WORD = re.compile(r"""[^\s"',{}]+""")
_LETTERS_OR_DIGITS = re.compile(r"[^\W_]+")
_QUOTATION = re.compile(r"(?<=^HTTP \d{3}) \(.*\)")


def error_for(status: int, body: bytes, secrets: Iterable[str]) -> str:
    """Return an error such as `HTTP 400 (invalid_blocks)`, with the start of the body on one line and no secret."""
    text = body[:_READ_BYTES].decode("utf-8-sig", "replace")
    # A page of markup says little in its first lines, and a debugging page shows the server's own secrets.
    if text.lstrip().startswith("<") or "\0" in text:
        return f"HTTP {status}"
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    shown = clip(_masked(line, secrets), MAX_LENGTH)  # Masking comes first, as a cut may hide what marks a secret.
    return f"HTTP {status} ({shown})" if shown else f"HTTP {status}"


def without_answer(error: str | None) -> str | None:
    """Take out of an error what `error_for` has quoted."""
    return error and _QUOTATION.sub("", error)


def secrets_in_address(url: str, shown_url: str) -> list[str]:
    """Return the query's values, and the parts of the path that listings hide."""
    address, shown = urlsplit(url), urlsplit(shown_url).path.split("/")
    values = [pair.partition("=")[2] or pair for pair in address.query.split("&")]
    return [unquote(each) for each in (*address.path.split("/"), *values) if each not in shown]


def secrets_in_headers(values: Iterable[str]) -> Iterator[str]:
    """Yield the headers' values, and the user and password that Basic authentication has encoded."""
    for value in values:
        yield value
        scheme, _, encoded = value.partition(" ")
        if scheme.lower() == "basic":
            with suppress(binascii.Error):
                yield from base64.b64decode(encoded).decode(errors="replace").split(":", 1)


def _masked(text: str, secrets: Iterable[str]) -> str:
    """Mask each word that has a part of a secret, since an echo may be cut short or escaped, and each random one."""
    words = {"".join(_runs(word)) for secret in secrets for word in _WORD.findall(secret)}
    stretches = {stretch for word in words for stretch in _stretches(word)}

    def shown(match: re.Match[str]) -> str:
        runs = _runs(match[0])
        letters = "".join(runs)
        is_echo = not words.isdisjoint([letters, *runs]) or any(stretch in letters for stretch in stretches)
        return url_tokens.STARS if letters and is_echo else match[0]

    return url_tokens.without_random_words(url_tokens.mask_text(_WORD.sub(shown, text)))


def _runs(word: str) -> list[str]:
    """Return a word's runs of letters and digits, which are the same however it was escaped."""
    return _LETTERS_OR_DIGITS.findall(html.unescape(unquote(word)).casefold())


def _stretches(secret: str) -> list[str]:
    # A long secret has so many short stretches that one would turn up by chance.
    length = _MIN_STRETCH if len(secret) < 20 else 2 * _MIN_STRETCH
    return [secret[start : start + length] for start in range(len(secret) - length + 1)]
