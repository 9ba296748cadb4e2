"""Operations on local files, with no store and no network."""

import os
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec

from feedweir.errors import FeedweirError, InvalidInput, NotFound
from feedweir.model.documents import Item
from feedweir.model.values import replace
from feedweir.parsing.feeds.parse import parse
from feedweir.parsing.html.sanitiser import images_and_embeds, sanitise_all_bodies
from feedweir.parsing.html.text import html_to_text
from feedweir.parsing.lists.reader import parse_list
from feedweir.parsing.lists.rows import Listed
from feedweir.settings import Settings

MAX_LIST_BYTES = 100 << 20
_FIELDS = [each.name for each in fields(Item) if each.name not in ("base", "link_moves")]
_values_of = attrgetter(*_FIELDS)
# A struct is filled and written as JSON several times faster than a dict.
_ParsedItem = msgspec.defstruct("ParsedItem", [*_FIELDS, "text"])


def read_file(path: str | os.PathLike[str], max_bytes: int) -> bytes:
    """Read up to one byte more than `max_bytes`, so that the caller can tell that the file is too large."""
    try:
        with Path(path).open("rb") as file:
            # read(n) sets n bytes aside first, which takes longer than reading a small file. A pipe's size is 0.
            return file.read(min(max_bytes, os.fstat(file.fileno()).st_size or max_bytes) + 1)
    except OSError as problem:
        raise NotFound(f"cannot read {path}: {problem.strerror}") from None


def parse_file(path: str | os.PathLike[str], settings: Settings, base: str | None = None) -> dict[str, Any]:
    """Parse a feed file. Every item is given in document order, repeats too, with the fields that need no store."""
    body = read_file(path, settings.max_body_bytes)
    document = parse(body[: settings.max_body_bytes], settings, url=base, cut=len(body) > settings.max_body_bytes)
    bodies = sanitise_all_bodies(document.items)
    entries = [_entry(item, *both) for item, both in zip(document.items, bodies, strict=True)]
    about = {each.name: getattr(document.channel, each.name) for each in fields(document.channel)}
    return {
        **about,
        "links": document.links,
        "truncated": document.truncated,
        "warnings": document.warnings,
        "entries": entries,
    }


def _entry(item: Item, summary: str | None, content: str | None) -> Any:
    entry: Any = _ParsedItem(*_values_of(item), html_to_text(content) or html_to_text(summary))
    entry.summary, entry.content = summary, content
    entry.images, entry.embeds = images_and_embeds(item, summary, content)
    return entry


def read_list_bytes(path: str | os.PathLike[str]) -> bytes:
    if len(body := read_file(path, MAX_LIST_BYTES)) > MAX_LIST_BYTES:
        raise InvalidInput(f"it is over {MAX_LIST_BYTES >> 20} MB, too large for a list of feeds")
    return body


def read_list(path: str | os.PathLike[str], encoding: str | None = None) -> list[Listed]:
    """Read the rows of an OPML, CSV, JSON or text file, for `client.feeds.import_rows`.

    It raises `NotFound` if the file cannot be read, and `InvalidInput` if it is ambiguous or lists nothing.
    """
    try:
        body = read_list_bytes(path)
        return [replace(row, where=f"{path}, {row.where}") for row in parse_list(body, os.fspath(path), encoding)]
    except InvalidInput as problem:
        raise type(problem)(f"{path}: {problem}") from None


def write_file(path: str | os.PathLike[str], body: bytes) -> None:
    try:
        Path(path).write_bytes(body)
    except OSError as problem:
        raise FeedweirError(f"cannot write {path}: {problem.strerror}") from None
