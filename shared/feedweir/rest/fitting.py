"""Entries that fit in a reply. Pure."""

from dataclasses import dataclass, fields, replace
from typing import Any

from feedweir.client.paging import MAX_BYTES, size_of
from feedweir.model import entries

_DISPENSABLE: dict[str, Any] = {
    **dict.fromkeys(("text", "markdown", "content", "summary", "title", "native_id", "podcast")),
    **dict.fromkeys(("categories", "authors", "enclosures", "images", "embeds", "extensions"), ()),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry(entries.Entry):
    """`omitted` names the fields that were emptied to fit a reply. The command line gives any entry whole."""

    omitted: tuple[str, ...]


def fitted(entry: entries.Entry) -> Entry:
    shown = Entry(**{each.name: getattr(entry, each.name) for each in fields(entry)}, omitted=())
    while size_of(shown) > MAX_BYTES and (left := [name for name in _DISPENSABLE if getattr(shown, name)]):
        # Of a long article, the text goes first: it can be had from the HTML.
        name = max(left, key=lambda name: size_of(getattr(shown, name)) * (10 if name == "text" else 1))
        shown = replace(shown, omitted=(*shown.omitted, name), **{name: _DISPENSABLE[name]})
    return shown
