"""Reading lists in JSON: an array, an object that wraps one, or one value a line."""

import json
import re
from collections.abc import Iterator

from feedweir.errors import InvalidInput
from feedweir.model.values import replace
from feedweir.parsing import commented_json
from feedweir.parsing.lists.rows import IS_A_FEED, Listed, is_address, names_a_feed, normalise_name, row_from

_WRAPPERS = ("feeds", "subscriptions", "sources", "urls", "items", "data", "results")
_SPACE = re.compile(r"[\s,]*")
_FEED_IDS = ("id", "feedId")


def parse_json(text: str) -> list[Listed]:
    try:
        values = _values(text)
        if len(values) == 1 and isinstance(values[0], dict):
            values = [_unwrap(values[0])]
    except RecursionError:
        raise InvalidInput("its JSON is nested too deeply") from None
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return [row for number, item in enumerate(items, 1) for row in _rows(item, f"item {number}")]


def _values(text: str) -> list[object]:
    """Parse the top-level values. Plain JSON never reaches json5, which is hundreds of times slower."""
    try:
        return list(_plain_values(text))
    except ValueError:
        lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith(("//", "#"))]
    if len(lines) > 1 and _is_object(lines[0][1]) and any(_is_object(line) for _, line in lines[1:]):
        return list(_line_values(lines))
    try:
        return [commented_json.loads(text)]
    except ValueError as problem:
        raise InvalidInput(_describe_error(text, problem)) from None


def _plain_values(text: str) -> Iterator[object]:
    decoder, at = json.JSONDecoder(strict=False), 0
    while (space := _SPACE.match(text, at)) and (at := space.end()) < len(text):
        value, at = decoder.raw_decode(text, at)
        yield value


def _is_object(line: str) -> bool:
    return line.startswith("{") and line.count("{") == line.count("}")


def _line_values(lines: list[tuple[int, str]]) -> Iterator[object]:
    """Yield each line's values. A bad line yields an InvalidInput, and spoils no other."""
    budget = commented_json.MAX_LENGTH
    for number, line in lines:
        try:
            yield from list(_plain_values(line))
        except ValueError:
            budget -= len(line)
            yield _commented_line(line, number) if budget >= 0 else InvalidInput(f"not valid JSON at line {number}")


def _commented_line(line: str, number: int) -> object:
    try:
        return commented_json.loads(line.removesuffix(","))
    except commented_json.JsonSyntaxError as problem:
        return InvalidInput(f"not valid JSON at line {number}, column {problem.column}: {problem.what}")
    except ValueError as problem:
        return InvalidInput(f"not valid JSON at line {number}, {problem}")


def _describe_error(text: str, problem: ValueError) -> str:
    """Say where the first fault is. If json5 gave up before it got there, the plain reader tells the place."""
    if not isinstance(problem, commented_json.JsonSyntaxError):
        try:
            list(_plain_values(text))
        except json.JSONDecodeError as first:
            return f"not valid JSON at line {first.lineno}, column {first.colno}: {first.msg}; {problem}"
    return f"not valid JSON at {problem}"


def _unwrap(value: object) -> object:
    """Return the list of feeds inside an object, unless the object is itself a feed."""
    if not isinstance(value, dict):
        return value
    if "jsonfeed.org" in str(value.get("version")):
        raise InvalidInput(IS_A_FEED)
    inner = {name: each for name, each in value.items() if _holds_feeds(each)}
    known = {name: each for name, each in inner.items() if normalise_name(name) in _WRAPPERS}
    if (not known and _is_feed(value)) or _folder_in(value):
        return value
    if len(found := known or inner) > 1:
        raise InvalidInput(f"the feeds could be under any of {', '.join(map(repr, found))}; keep one list")
    if found:
        return _unwrap(*found.values())
    if _is_empty(value):
        return []
    raise InvalidInput("it lists no addresses")


def _is_empty(value: object) -> bool:
    """Whether it is [], {}, or an object that only wraps those. An error such as {"message": "Not Found"} is not."""
    if not isinstance(value, dict) or not value:
        return value in ([], {})
    wrapped = [each for name, each in value.items() if normalise_name(name) in _WRAPPERS]
    has_other_rows = any(isinstance(each, list) and each for each in value.values())
    return bool(wrapped) and all(map(_is_empty, wrapped)) and not has_other_rows


def _holds_feeds(value: object) -> bool:
    """Whether the value is a list with a feed in it, or an object with such a list at any depth."""
    if isinstance(value, dict):
        return any(map(_holds_feeds, value.values()))
    return isinstance(value, list) and any(
        (isinstance(item, dict) and (names_a_feed(item) or _address_in_id(item) or _folder_in(item)))
        or (isinstance(item, str) and is_address(item))
        for item in value
    )


def _is_feed(item: dict[str, object]) -> bool:
    return names_a_feed(name for name, each in item.items() if isinstance(each, str)) or bool(_address_in_id(item))


def _address_in_id(item: dict[str, object]) -> str | None:
    """Return the address in an id that begins with "feed/", as Feedly's and Google Reader's do."""
    ids = (str(item.get(name)) for name in _FEED_IDS)
    addresses = (each.removeprefix("feed/") for each in ids if each.startswith("feed/"))
    return next(filter(is_address, addresses), None)


def _folder_in(item: dict[str, object]) -> tuple[str, list[object]] | None:
    """Return the label and the feeds, if the object is one of Feedly's collections."""
    label, members = item.get("label"), item.get("feeds")
    return (label, members) if isinstance(label, str) and isinstance(members, list) else None


def _rows(item: object, where: str) -> Iterator[Listed]:
    if not isinstance(item, dict) or not (folder := _folder_in(item)):
        yield _row(item, where)
        return
    label, members = folder
    for number, member in enumerate(members, 1):
        row = _row(member, f"{where}.{number}")
        yield replace(row, tags=tuple(dict.fromkeys(filter(None, (label.strip(), *row.tags)))))


def _row(item: object, where: str) -> Listed:
    if isinstance(item, str):
        return row_from([("url", item)], where)
    if isinstance(item, dict) and (url := _address_in_id(item)):
        return row_from([*(pair for pair in item.items() if pair[0] not in _FEED_IDS), ("feed_url", url)], where)
    if isinstance(item, dict):
        return row_from(item.items(), where)
    error = str(item) if isinstance(item, InvalidInput) else "expected an address, or an object with a url"
    return Listed(url=None, where=where, error=error)
