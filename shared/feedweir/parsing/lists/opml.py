"""Reading and writing OPML 2.0.

Feed readers leave ampersands, quotes and markup unescaped, so reading uses no XML parser, and no DTD is read. In
writing, what OPML has no exact place for goes in attributes of our own namespace, as its spec allows.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from feedweir.model.values import replace
from feedweir.parsing.lists.rows import Listed, row_from
from feedweir.parsing.plain_text import blank_comments, decode_entity

_PREFIX = "feedweir"
_TAG = re.compile(r"(?i)<(/?)(outline|body|opml)(?=[\s/>])")
# This captures an attribute's name, its quote, its quoted value, the end of a file that was cut off in it, and its
# unquoted value. A quote ends a value only if another attribute or the tag's end comes next.
_ATTRIBUTE = re.compile(
    r"""(?s)(?<![\w:.-])([\w:.-]+)\s*=\s*(?:(["'])(.*?)(?:\2(?=\s*(?:[\w:.-]+\s*=|/?\s*>))|(\Z))|([^\s"'>]+?)(?=\s|/?>))"""
)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|(\w+));")  # A bare "&copy=1" in a query is no entity.

_NAMESPACE = "urn:feedweir:opml:1"
# XML cannot hold these characters, even escaped.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A parser turns white space that is not escaped into plain spaces (XML 1.0 §3.3.3).
_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
)


def parse_opml(text: str) -> Iterator[Listed]:
    """Yield a row for each feed, tagged with the folders around it, and a last one if the file is cut off."""
    text = blank_comments(text)
    before, *pieces = _TAG.split(text)
    folders: list[str] = []  # Each open outline has a name here, which is empty if it is no folder.
    line = before.count("\n") + 1
    for closing, tag, rest in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        if tag.lower() != "outline":
            folders.clear()
        elif closing:
            del folders[-1:]
        else:
            attributes, empty = parse_attributes(rest)
            is_feed = "xmlurl" in attributes or (empty and not {"url", "htmlurl"}.isdisjoint(attributes))
            if is_feed:
                yield _row(attributes, folders, f"line {line}")
            if not empty:
                folders.append("" if is_feed else attributes.get("text") or attributes.get("title", ""))
        line += rest.count("\n")
    if not re.search(r"(?i)</(?:body|opml)", text) and re.search(r"(?i)<(?:body|opml)", text):
        yield Listed(url=None, where=f"line {line}", error="the file is cut off here, so feeds may be missing")


def parse_attributes(rest: str) -> tuple[dict[str, str], bool]:
    """Return a tag's attributes that are not blank, and whether the element closes itself."""
    attributes: dict[str, str] = {}
    end = 0
    for match in _ATTRIBUTE.finditer(rest):
        value = _ENTITY.sub(decode_entity, match[3] or match[5] or "").strip()
        if value and match[4] is None:  # Half an address is worse than none.
            attributes.setdefault(match[1].lower(), value)
        end = match.end()
    return attributes, rest[end:].lstrip().startswith("/")


def _row(attributes: Mapping[str, str], folders: Sequence[str], where: str) -> Listed:
    values: dict[str, object] = {name: attributes.get(name) for name in ("xmlurl", "title", "text", "htmlurl")}
    if attributes.get("type", "").lower() in ("rss", "atom"):
        values["xmlurl"] = values["xmlurl"] or attributes.get("url")
    # A category is a comma-separated list of slash-delimited paths (OPML 2.0).
    values["tags"] = [*folders, *re.split("[,/]", attributes.get("category", ""))]
    ours = {name.partition(":")[2]: value for name, value in attributes.items() if name.startswith(f"{_PREFIX}:")}
    try:
        values |= {name: json.loads(value) if name in ("tags", "settings") else value for name, value in ours.items()}
    except (ValueError, RecursionError):
        return replace(row_from(values.items(), where), error=f"{_PREFIX}:tags and {_PREFIX}:settings must be JSON")
    row = row_from(values.items(), where)
    return row if row.url else replace(row, error="it has no xmlUrl")


def write_opml(rows: Iterable[Listed]) -> str:
    """Write each feed once, in the folder of its first tag. Most readers allow a feed one folder, one level deep."""
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<opml version="2.0" xmlns:{_PREFIX}="{_NAMESPACE}">',
        "  <head><title>feedweir subscriptions</title></head>",
        "  <body>",
    ]
    ordered = sorted(rows, key=lambda row: (row.tags[:1], row.url or "", row.tenant_id or ""))
    for folder, members in groupby(ordered, key=lambda row: row.tags[:1]):
        if folder:
            lines.append(f"    <outline {_format_attributes({'text': folder[0], 'title': folder[0]})}>")
            lines += [*(f"      {_format_outline(row)}" for row in members), "    </outline>"]
        else:
            lines += [f"    {_format_outline(row)}" for row in members]
    return "\n".join([*lines, "  </body>", "</opml>", ""])


def _format_outline(row: Listed) -> str:
    attributes = {
        "type": "rss",
        "text": row.title or row.url,
        "title": row.title,
        "xmlUrl": row.url,
        "htmlUrl": row.site_url,
        "category": ",".join(tag for tag in row.tags if not re.search("[,/]", tag)),
        f"{_PREFIX}:tags": _format_json(row.tags) if row.tags else None,
        f"{_PREFIX}:tenant": row.tenant_id,
        f"{_PREFIX}:health": "paused" if row.paused else None,
        f"{_PREFIX}:settings": _format_json(dict(row.settings)) if row.settings else None,
    }
    return f"<outline {_format_attributes(attributes)}/>"


def _format_json(value: object) -> str:
    return _NOT_XML.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False, sort_keys=True))


def _format_attributes(values: dict[str, str | None]) -> str:
    return " ".join(f'{name}="{_NOT_XML.sub("", text).translate(_ESCAPES)}"' for name, text in values.items() if text)
