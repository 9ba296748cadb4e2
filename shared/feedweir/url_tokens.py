"""Finds and masks tokens: the parts of an address that may be its password.

`mask_text` goes by the look of an address, so it suits a feed's own address, and messages. An article's link often has
an id that looks the same, so a publisher's links go through a `Mask`, which hides only the tokens of their feed.
"""

import base64
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

STARS = "***"

# A parameter with such a name holds a secret, whatever its value looks like.
_SECRET_NAME = re.compile(
    r"(?i).*(?:token|secret|passw|credential|signature).*"
    r"|(?:.*[_.-])?(?:(?:api|access|auth|feed|rss|user|pass|private)?key|auth|authorization|sig|pass|pwd?|jwt)"
)
_DOUBTFUL_NAME = re.compile(r"(?i).*session.*|(?:.*[_.-])?(?:code|hash)")  # `code=US` and `session=119` are no secrets.
_NO_SECRETS = ("", STARS, "yes", "no", "true", "false", "none")
# The segment after one of these is a secret, unless it is plain words.
_SECRET_FOLDER = re.compile(r"(?i)private|secret|token|auth|key")
# Names and slugs follow these too, so they only lower the bar for what looks random, in the rest of the path.
_PRIVATE_AREA = re.compile(r"(?i)(?:private|secret|token|auth|key|premium|member|subscriber|supporter|patron|paid)s?")
# These ids look random and are public: YouTube's channels and playlists, Bluesky's accounts, and those in some podcast
# hosts' paths.
_PUBLIC_ID = re.compile(r"U[CU][\w-]{22}|(?:PL|UU[A-Z]{2}|OLAK5uy_)[\w-]{16,33}|did:plc:[a-z2-7]{24}")
_PUBLIC_NAMES = ("channel_id", "playlist_id")
_PUBLIC_PATH = re.compile(
    r"(?:\w+://)?(?:(?:feeds|access)\.acast\.com/public/shows/|(?:www\.)?omnycontent\.com/d/playlist/"
    r"|feeds\.(?:feedburner\.com|megaphone\.fm)/|anchor\.fm/s/)"
)
_RUN = re.compile(r"[A-Za-z0-9_+-]{10,}")  # A stretch of these characters is long enough to be judged as random or not.
# This matches where letters and digits meet, or where the case changes as it does not in words.
_CLASS_CHANGE = re.compile(r"(?=[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]{2}|[a-z][A-Z][a-z][A-Z])")
# This matches a UUID, a long hexadecimal number, a long run with no separator, or eight consonants in a row.
_UNLIKE_WORDS = re.compile(
    r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?!\d{16})[0-9a-f]{16}|(?=[a-z]{0,19}\d)[a-z0-9]{20}|[a-z]{32}"
    r"|[bcdfghjklmnpqrstvwxz]{8}"
)
# These two match a capitalised word with an early vowel, and what may stand between two such in a name.
_CAPITALISED = re.compile(r"[A-Z](?:(?<=[AEIOU])|(?=[a-z]{0,2}[aeiouy]))[a-z]{2,15}(?![a-z])")
_BETWEEN_WORDS = re.compile(r"(?:[A-Z][a-z]{1,2})?\d{0,4}(?:[A-Z][a-z]|[A-Z]{1,3})?[_-]?")
_SLUG_AFTER_AN_ID = re.compile(r"[0-9a-f]{6,8}[_-](?![0-9a-f-]{5,}$)(.+)")  # So short an id keeps nobody out.
# This matches plain words such as "world-news-2026", or a short number.
_PLAIN_WORDS = re.compile(r"[a-z]{1,15}\d?(?:[_.-](?:[a-z]{1,15}|\d{1,4}))*|\d{0,4}")
_EXTENSION = re.compile(r"(?i)\.(?:xml|rss|atom|rdf|json|php|aspx?|html?|ics|gz|mp[34])$")

_WORD = re.compile(r'[^\s"<>]+')
# This finds where an address starts in a word: at a scheme, at a host before a path, or at a bare query.
_ADDRESS_START = re.compile(
    r"(?i)(?<![a-z])(?!file:|s3:)[a-z]{2,10}://|(?<![\w./-])(?:[\w-]+(?:\.[\w-]+)+(?::\d+)?|localhost:\d+)(?=[/?])|\?(?=\w)"
)
_PARTS = re.compile(r"(?s)((?:[A-Za-z]+://)?[^/?#]*)([^?#]*)(.*)")
# This matches an address's `user:password`. It may hold an apostrophe, but not one that ends a string in a list.
_LOGIN = re.compile(r"(?<=://)(?:[^\s/?#\"'<>]|'(?!\W{1,3}'))+(?=@)")
_SEGMENT = re.compile(r"[^/;]+")
_PARAMETER = re.compile(r"[^?&#]+")
_NESTED = re.compile(r"(?i)https?://")
_MIN_PREFIX = 8  # From this length, the beginning of a token can be told from a word.
_MAX_NESTING = 3  # An address may hold another in its query.


class _Token(NamedTuple):
    """A token's place in its address."""

    start: int
    end: int
    label: str  # The text before it that marks it as secret, such as "key=".


def has_token(url: str) -> bool:
    """Say whether any part of the address looks like a secret."""
    return any(_find_tokens(url))


def mask_text(text: str) -> str:
    """Replace the token and the login of every address in the text with stars."""
    if "/" not in text and "?" not in text and "%" not in text:
        return text
    return _WORD.sub(_mask_word, without_logins(text))


def mask_strictly(url: str) -> str:
    """Keep only the plain words of the path, and no query. Use it where the path is likely to be a password."""
    origin, path, _ = _split(url)
    return mask_text(origin + "/".join(each if _PLAIN_WORDS.fullmatch(each) else STARS for each in path.split("/")))


def without_random_words(text: str) -> str:
    """Mask every random-looking word. Use it for prose that may quote a token that is no longer known."""
    return _RUN.sub(lambda run: STARS if _is_random(run[0]) else run[0], text)


def without_logins(text: str) -> str:
    """Replace the `user:password` of every address in the text with stars."""
    return _LOGIN.sub(STARS, text) if "@" in text else text


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to every string in JSON-like data."""
    if type(value) is str:
        return change(value)
    if isinstance(value, dict):
        return {name: map_strings(each, change) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(each, change) for each in value]
    return value


class Mask:
    """Hides the tokens of some addresses wherever they occur: escaped, in another case, or in Base64."""

    def __init__(self, addresses: Iterable[str]) -> None:
        self._pattern, self._values = _compile_tokens(tuple(addresses))
        self.has_tokens = self._pattern is not None

    def hide(self, text: str, stars: str = STARS) -> str:
        """Replace these addresses' tokens, and nothing else, wherever they are in the text."""
        if not self._pattern:
            return text
        return self._hide_clipped_token(self._pattern.sub(stars, text), stars)

    def message(self, text: str) -> str:
        """Mask a message. It may also name addresses that the feed led to, which have tokens of their own."""
        return mask_text(self.hide(text))

    def links(self, text: str) -> str:
        """Mask the links in a private feed's entry.

        A link to `#note` is resolved against the target of the feed's redirect, which may have further tokens. So a
        link that may have come about that way is masked by its looks too.
        """

        def shown(match: re.Match[str]) -> str:
            word = match[0]
            return mask_text(word) if STARS in word or ("?" in word and "#" in word) else word

        return _WORD.sub(shown, without_logins(self.hide(text)))

    def _hide_clipped_token(self, text: str, stars: str) -> str:
        """Hide the start of a token at the end of the text, since an excerpt may be clipped in the middle of one."""
        if not text.endswith("…"):
            return text
        body = text[:-1]
        for value in self._values:
            start = body.rfind(value[:_MIN_PREFIX], -len(value))
            if start >= 0 and value.startswith(body[start:]):
                return f"{body[:start]}{stars}…"
        return text


def _mask_word(match: re.Match[str]) -> str:
    word = match[0]
    if not (start := _ADDRESS_START.search(word)):
        # An address in a request's path is escaped whole.
        plain = unquote(word)
        return STARS if "%" in word and _NESTED.search(plain) and mask_text(plain) != plain else word
    address = word[start.start() :].rstrip(".,:;)]}'`\\")  # This punctuation belongs to the sentence.
    pieces, done = [word[: start.start()]], 0
    for token in _find_tokens(address):
        pieces += [address[done : token.start], STARS]
        done = token.end
    return "".join(pieces) + word[start.start() + done :]


def _split(url: str) -> tuple[str, str, str]:
    """Split an address into its origin, its path, and its query with its fragment."""
    match = _PARTS.match(url)
    assert match  # Every group may be empty.
    return match[1], match[2], match[3]


def _find_tokens(url: str, depth: int = 0) -> Iterator[_Token]:
    """Yield the address's tokens from left to right."""
    origin, path, _ = _split(url)
    query_at, folder = len(origin) + len(path), ""
    in_private_area = False
    if not _PUBLIC_PATH.match(url):
        for segment in _SEGMENT.finditer(url, len(origin), query_at):
            stem = _EXTENSION.sub("", segment[0])
            is_named = _SECRET_FOLDER.fullmatch(folder) and stem != STARS and not _PLAIN_WORDS.fullmatch(stem)
            if is_named or (in_private_area and _is_short_token(stem)):
                yield _Token(segment.start(), segment.start() + len(stem), f"{folder}/")
            else:
                yield from _find_in_pair(stem, segment.start(), depth)
            folder = segment[0]
            in_private_area = in_private_area or bool(_PRIVATE_AREA.fullmatch(folder))
    for pair in _PARAMETER.finditer(url, query_at):
        yield from _find_in_pair(pair[0], pair.start(), depth)


def _find_in_pair(text: str, start: int, depth: int) -> Iterator[_Token]:
    """Yield the token in `text`, if it has one. `text` is `name=value`, or a value alone."""
    name, _, value = text.partition("=")
    if not value.strip("=") or _looks_random(unquote(name)):  # Base64 ends with "=".
        name, value = "", text
    if _is_secret(unquote(name)[-100:], unquote(value), depth):
        yield _Token(start + len(text) - len(value), start + len(text), f"{name}=" if name else "")


def _is_secret(name: str, value: str, depth: int) -> bool:
    """Say whether a value is a secret, by its name or its looks. `depth` counts the addresses around this one."""
    if value in _NO_SECRETS or name in _PUBLIC_NAMES:
        return False
    if _SECRET_NAME.fullmatch(name) or (_DOUBTFUL_NAME.fullmatch(name) and not _PLAIN_WORDS.fullmatch(value.lower())):
        return True
    if _NESTED.match(value) and depth < _MAX_NESTING:  # A proxy of feeds takes another's address.
        return any(_find_tokens(value, depth + 1))
    return not _PUBLIC_ID.fullmatch(value) and _looks_random(value)


def _is_short_token(segment: str) -> bool:
    """Say whether a path segment could be a short token. The test is too weak alone, but a slug seldom passes it."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{12,19}", segment):
        return False
    if _PLAIN_WORDS.fullmatch(segment) or _is_in_camel_case(segment):
        return False
    is_slug = len(re.findall(r"[_-]", segment)) >= 2 and segment.islower()
    return not is_slug and len(_CLASS_CHANGE.findall(segment)) >= 2


def _looks_random(text: str) -> bool:
    return any(map(_is_random, _RUN.findall(text)))


def _is_random(run: str) -> bool:
    """Say whether a run of characters looks random.

    Words and dates change between letters, digits and cases far less often than a token does.
    """
    if _is_in_camel_case(run):
        return False
    if slug := _SLUG_AFTER_AN_ID.fullmatch(run):
        return len(slug[1]) >= 10 and _is_random(slug[1])
    if _UNLIKE_WORDS.search(run):
        return True
    words = re.split(r"[_+-]", run)
    changes = [len(_CLASS_CHANGE.findall(word)) for word in words]
    if any(count >= 4 and len(word) >= 10 for word, count in zip(words, changes, strict=True)):
        return True
    if len(words) > len(run) / 6:  # So many short words make a slug.
        return sum(changes) >= max(4, len(run) / 4)
    capitals = sum(map(str.isupper, run))
    return sum(changes) >= max(4, len(run) / 6) or (sum(changes) >= 2 and len(run) >= 14 and capitals >= len(run) / 4)


def _is_in_camel_case(run: str) -> bool:
    """Say whether it is mostly capitalised words, as in "NewsOfTheValley2", with no stretch of anything else."""
    letters, in_words = sum(map(str.isalpha, run)), sum(map(len, _CAPITALISED.findall(run)))
    rest = _CAPITALISED.split(run)
    return letters > 0 and in_words >= 0.6 * letters and all(map(_BETWEEN_WORDS.fullmatch, rest))


@lru_cache(maxsize=4096)
def _compile_tokens(addresses: tuple[str, ...]) -> tuple[re.Pattern[str] | None, list[str]]:
    """Return one pattern for all the addresses' tokens, and the long tokens as they are written."""
    choices = sorted({choice for url in addresses for choice in _token_patterns(url, 0)}, key=len, reverse=True)
    values = [url[token.start : token.end] for url in addresses for token in _find_tokens(url)]
    pattern = re.compile("|".join(choices), re.IGNORECASE) if choices else None
    return pattern, [value for value in values if len(value) > _MIN_PREFIX]


def _token_patterns(url: str, depth: int) -> Iterator[str]:
    """Yield patterns that match the address's tokens."""
    for token in _find_tokens(url):
        value = unquote(url[token.start : token.end])
        if _NESTED.match(value) and depth < _MAX_NESTING:
            yield from _token_patterns(value, depth + 1)
        if len(value) < 6 or (len(value) < 12 and _PLAIN_WORDS.fullmatch(value)):
            # Alone it would be found in ordinary words and numbers.
            after_label = "|".join(f"(?<={re.escape(label)})" for label in (token.label, quote(token.label, safe="")))
            yield f"(?:{after_label}){_text_pattern(value)}(?![a-z0-9])"
            continue
        # A publisher may repeat only the random part of "user-TOKEN".
        parts = [part for part in re.findall(r"[A-Za-z0-9]{16,}", value) if _is_random(part)]
        yield from map(_text_pattern, {value, *parts, *filter(_is_random, _RUN.findall(value))})
        if len(value) >= 12:
            yield from _base64_patterns(value)


def _text_pattern(text: str) -> str:
    return "".join(map(_character_pattern, text))


def _character_pattern(character: str) -> str:
    """Return a pattern for the character as it is, %-escaped up to three times, or as an HTML entity."""
    escaped = "".join(f"%(?:25){{0,2}}{byte:02x}" for byte in character.encode(errors="replace"))
    others = {"&": "&amp;|", "+": " |%20|", " ": r"\+|", "'": "&apos;|", '"': "&quot;|"}.get(character, "")
    code = ord(character)
    return f"(?:{others}{escaped}|&(?:amp;)?#(?:{code}|x{code:x});|{re.escape(character)})"


def _base64_patterns(text: str) -> Iterator[str]:
    """Yield patterns for the text in Base64.

    Within a longer text it has three encodings, depending on where it starts, and each pattern covers only its whole
    groups of three bytes.
    """
    data = text.encode(errors="replace")
    for skipped in range(3):
        groups = data[skipped : skipped + (len(data) - skipped) // 3 * 3]
        yield re.sub(r"[+/]", "(?:[+/_-]|%2b|%2f)", base64.b64encode(groups).decode())
