"""The rows of a list: what the names of a file's columns and keys mean, and warnings about what was not understood."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

import msgspec

from feedweir import urls
from feedweir.errors import InvalidInput
from feedweir.model.setting_parsers import switch
from feedweir.settings import SPECS, Scope

IS_A_FEED = 'it is a feed, not a list of feeds; "feedweir add URL" subscribes to one'

# These are names of columns and keys, as `normalise_name` spells them.
_FEED_ADDRESSES = ("xmlurl", "feedurl", "rssurl", "rssfeedurl", "feedlink", "rsslink", "feedaddress")
_MAYBE_ADDRESSES = ("rssfeed", "feed", "rss", "url", "urls", "address", "link", "uri", "href")
_ADDRESS_NAMES = frozenset((*_FEED_ADDRESSES, *_MAYBE_ADDRESSES))
_TITLES = ("title", "feedtitle", "name", "feedname", "text")
_TAGS = ("folder", "folders", "group", "category", "categories", "label", "labels", "tag", "tags")
SETTINGS = {name.replace("_", ""): name for name, spec in SPECS.items() if spec.scope is Scope.FEED}
_SITES, _TENANTS = ("htmlurl", "siteurl", "website"), ("tenantid", "tenant")
_KNOWN = _ADDRESS_NAMES.union(_TITLES, _TAGS, SETTINGS, _SITES, _TENANTS, ("health", "paused", "settings", ""))
# This matches anything with a scheme, or else a domain, an IP address or a host with a port, and any path.
_ADDRESS = re.compile(
    r"(?i)(?:feed:)?[a-z][a-z0-9+.-]*://.*|(?://)?(?:[\w-]+(?:\.[\w-]+)*\.[^\W\d_][\w-]+\.?|\d+(?:\.\d+){3}|localhost"
    r"|[\w-]+(?=:\d))(?::\d+)?(?:[/?]\S*)?"
)
# This captures a number and its unit. 1,500 and 1.500 could as well be one and a half as fifteen hundred, so they are
# left for the setting to refuse.
_NUMBER = re.compile(r"(?i)(?![1-9]\d{0,2}[,.]\d{3}(?!\d))(\d{1,15}(?:[,.]\d{1,15})?(?:e[+-]?\d\d?)?)(\s*[a-z]*)")
# This captures a tag that is wholly in quotes, or else all up to the next separator.
_TAG = re.compile(r'["“„]([^"“”„]*+)["”“][ \t\r]*+(?![^,;|\n])|([^,;|\s][^,;|\n]*+)')
_INVISIBLE = " \t\n\xa0\u200b\u200e\u200f\u2060"
_MAX_NAMED = 20  # One warning names at most this many things.
_MAX_NAME_LENGTH = 60


class EmptyList(InvalidInput):
    """The file has no rows, as when its last feed was deleted. One whose rows are not understood is not empty."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Listed:
    """A feed as a list gives it, not yet checked. A row that could not be read has an `error`."""

    url: str | None = field(repr=False)  # It may hold a password.
    title: str | None = None
    site_url: str | None = None
    tags: tuple[str, ...] = ()
    tenant_id: str | None = None
    paused: bool = False
    settings: Mapping[str, object] = field(default_factory=dict, repr=False)
    where: str = ""  # This is its place in the file, such as "line 7".
    error: str | None = None
    ignored: tuple[str, ...] = ()  # These columns or keys were not recognised.
    guessed_encoding: str | None = None
    left_out: tuple[str, ...] = ()  # A file's first row has the lines that name no feed.


@lru_cache(maxsize=1024)
def normalise_name(name: str) -> str:
    """Give "Feed URL", "feed_url" and "feedUrl" one spelling."""
    return re.sub(r"[\W_]", "", name.lower())


def is_address(text: str) -> bool:
    """Whether a text is an address. With no scheme it needs a dot or a port, so that a heading is not a host."""
    return bool(_ADDRESS.fullmatch(text.strip(_INVISIBLE)))


def names_a_feed(names: Iterable[str]) -> bool:
    """Whether one of these columns or keys is for a feed's address."""
    return not _ADDRESS_NAMES.isdisjoint(map(normalise_name, names))


def may_hold_a_hashtag(name: str) -> bool:
    """Whether a column is free text: a title, tags, or one that means nothing to us."""
    return normalise_name(name) in (*_TITLES, *_TAGS, "") or normalise_name(name) not in _KNOWN


def row_from(pairs: Iterable[tuple[str, object]], where: str) -> Listed:
    """Build a row from the (name, value) pairs of a table's cells or an object's members."""
    given = list(pairs)
    named = [(normalise_name(name), value) for name, value in given]
    values = {name: value for name, value in reversed(named) if value is not None and value != ""}
    names = {name for name, _ in named}
    # Beside "tags", as in "feeds --json", the categories are the publisher's own.
    tag_names = [name for name in _TAGS if name != "categories" or "tags" not in names]
    url, title = _address(names, values), _text(values, _TITLES)
    paused = str(values.get("paused", "no")).strip().lower()
    health = (_text(values, ("health",)) or "").lower()
    error = None
    if not url:
        error = "it has no address"
    elif not is_address(url):
        error = f"{urls.without_password(url)[:200]!r} is not an address"
    elif not isinstance(values.get("settings", {}), dict):
        error = "settings: expected a JSON object"
    elif not _is_switch(paused):
        error = "paused: expected yes or no"
    return Listed(
        url=url,
        title=None if title == url else title,
        site_url=_text(values, _SITES),
        tags=tuple(dict.fromkeys(tag for name, value in named if name in tag_names for tag in _tags(value))),
        tenant_id=_text(values, _TENANTS),
        paused=health == "paused" or (_is_switch(paused) and switch(paused)),
        settings=_settings(values),
        where=where,
        error=error,
        ignored=tuple(name for name, _ in given if normalise_name(name) not in _KNOWN),
    )


def _is_switch(text: str) -> bool:
    try:
        switch(text)
    except ValueError:
        return False
    return True


def _is_text(value: object) -> bool:
    """Whether a value is a string or a whole number. JSON's `false` means "none", though Python takes it for an int."""
    return isinstance(value, str | int) and not isinstance(value, bool)


def _text(values: Mapping[str, object], names: Iterable[str]) -> str | None:
    texts = (str(values[name]).strip(_INVISIBLE) for name in names if _is_text(values.get(name)))
    return next(filter(None, texts), None)


def _address(names: set[str], values: Mapping[str, object]) -> str | None:
    """Choose the feed's address. Beside a "feed url", a "url" is the site's. A "feed" may be an address or a title."""
    if not names.isdisjoint(_FEED_ADDRESSES):
        return _text(values, _FEED_ADDRESSES)
    texts = [text for name in _MAYBE_ADDRESSES if name in values and (text := _text(values, (name,)))]
    return max(texts, key=lambda text: ("://" in text, is_address(text)), default=None)


def _tags(value: object) -> list[str]:
    if isinstance(value, str):
        value = _tags_in_text(value)
    found = value if isinstance(value, list) else [value]
    labels = (_text(each, (*_TITLES, "label")) if isinstance(each, dict) else each for each in found)
    return [str(label).strip() for label in labels if _is_text(label) and str(label).strip()]


def _tags_in_text(text: str) -> Sequence[str | int]:
    """Read a cell's tags, which are a JSON array or else separated. One that holds a separator is in quotes."""
    try:
        return msgspec.json.decode(text.encode(errors="replace"), type=list[str | int])
    except msgspec.DecodeError:
        return [quoted or bare for quoted, bare in _TAG.findall(text)]


def _settings(values: Mapping[str, object]) -> dict[str, object]:
    nested = values.get("settings")
    found = {SETTINGS[name]: value for name, value in values.items() if name in SETTINGS}
    # In other tools' lists, and in "feeds --json", it names the format, which a poll finds out for itself.
    if str(found.get("type")).strip().lower() not in ("sitemap", "website"):
        found.pop("type", None)
    if isinstance(nested, dict):
        found |= {SETTINGS.get(normalise_name(key)) or key: value for key, value in nested.items() if value is not None}
    if isinstance(proxy := found.get("proxy"), str):
        found["proxy"] = proxy.replace("://***@", "://")  # This is how "feeds --json" hides a login.
    return {name: _normalise_number(name, value) for name, value in found.items()}


def _normalise_number(name: str, value: object) -> object:
    """Undo a spreadsheet's 0,5 or 5E-01 for 0.5, and 20.0 for 20, unless the setting can read it as it is."""
    if name not in SPECS or not isinstance(value, str | float) or not (number := _NUMBER.fullmatch(str(value))):
        return value
    plain = f"{Decimal(number[1].replace(',', '.')).normalize():f}{number[2]}"
    return plain if not _is_valid(name, str(value)) and _is_valid(name, plain) else value


def _is_valid(name: str, text: str) -> bool:
    try:
        SPECS[name].read(text)
    except ValueError:
        return False
    return True


def list_warnings(rows: Sequence[Listed]) -> list[str]:
    """Return the warnings for a file that was read without error, such as a guessed encoding or unknown columns."""
    encodings = {row.guessed_encoding for row in rows if row.guessed_encoding}
    warnings = [f"read as {encoding}; if the titles look wrong, give its --encoding" for encoding in encodings]
    if names := list(dict.fromkeys(name for row in rows for name in row.ignored)):
        warnings.append(f"ignoring the unknown column(s) {_first_few(names, _with_hint)}")
    if left_out := [line for row in rows for line in row.left_out]:
        warnings.append(f"leaving out {_first_few(left_out)}: Newsboat's searches and programs are no feeds to fetch")
    return warnings


def _first_few(names: list[str], show: Callable[[str], str] = str) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if names[_MAX_NAMED:] else ""
    return ", ".join(map(show, names[:_MAX_NAMED])) + more


def _with_hint(name: str) -> str:
    from difflib import get_close_matches  # Few lists need it.

    name = name[:_MAX_NAME_LENGTH]
    close = get_close_matches(normalise_name(name), SETTINGS, n=1, cutoff=0.8)
    return f"{name!r} (did you mean {SETTINGS[close[0]]}?)" if close else repr(name)
