"""JSON Feed 1 and 1.1, with the loose types that hand-made templates give."""

from collections.abc import Iterator
from typing import Any

from feedweir.model.entries import Extension
from feedweir.parsing import extensions, jsonwalk
from feedweir.parsing.drafts import Attachment, ChannelDraft, Draft, Episode, ItemDraft, Person
from feedweir.parsing.sniffing import not_a_feed
from feedweir.parsing.text import as_html
from feedweir.parsing.titles import plain
from feedweir.settings import Settings

Object = dict[str, Any]

_ITEM_KEYS = {"content_html", "content_text", "date_published"}


def read(data: bytes, start: int, settings: Settings) -> Draft:
    walk = jsonwalk.Walk(data, start, settings)
    walk.run()
    feed = walk.members
    # Some encoders sort their keys, so the version may be beyond a cut.
    if "jsonfeed.org" not in (_text(feed, "version") or "") and not any(_ITEM_KEYS & set(i) for i, _ in walk.items):
        raise not_a_feed("JSON that is no JSON Feed")
    warnings = [f"{walk.unreadable} of the items could not be read"] if walk.unreadable else []
    return Draft(_channel(feed), [(_item(item), span) for item, span in walk.items], walk.ended, walk.capped, warnings)


def _channel(feed: Object) -> ChannelDraft:
    hubs = (_text(hub, "url") for hub in _objects(feed.get("hubs")))
    return ChannelDraft(
        type="json",
        title=plain(_text(feed, "title")),
        description=plain(_text(feed, "description")),
        site=[_text(feed, "home_page_url")],
        images=[_text(feed, "icon"), _text(feed, "favicon")],
        language=_text(feed, "language"),
        authors=_authors(feed),
        links={"self_url": _text(feed, "feed_url"), "next": _text(feed, "next_url"), "hub": next(hubs, None)},
    )


def _item(item: Object) -> ItemDraft:
    attachments = _objects(item.get("attachments"))
    duration = next(filter(None, (_text(each, "duration_in_seconds") for each in attachments)), None)
    native_id = _text(item, "id")
    return ItemDraft(
        id=native_id,
        links=[
            _text(item, "url"),
            _text(item, "external_url"),
            native_id if native_id and native_id.startswith(("http://", "https://")) else None,
        ],
        title=plain(_text(item, "title")),
        summary=as_html(_text(item, "summary")),
        content=_text(item, "content_html") or as_html(_text(item, "content_text")),
        authors=_authors(item),
        categories=[_string(tag) for tag in _list(item.get("tags"))],
        attachments=[
            Attachment(_text(a, "url"), _text(a, "mime_type"), _text(a, "size_in_bytes")) for a in attachments
        ],
        images=[_text(item, "image"), _text(item, "banner_image")],
        language=_text(item, "language"),
        episode=Episode(duration) if duration else None,
        published=[_text(item, "date_published")],
        updated=[_text(item, "date_modified")],
        extensions=extensions.bounded(_extensions(item)),
    )


def _extensions(item: Object) -> Iterator[Extension]:
    """An extension's name begins with an underscore, and its "about" says where it is described."""
    for name, value in item.items():
        if name.startswith("_"):
            about = _text(value, "about") if isinstance(value, dict) else None
            yield from _flattened(_string(name) or "_", about, value, 1)


def _flattened(name: str, about: str | None, value: object, depth: int) -> Iterator[Extension]:
    if depth > extensions.DEEPEST or len(name) > extensions.LONGEST_NAME:
        return
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _flattened(f"{name}/{_string(key) or ''}", about, member, depth + 1)
    elif isinstance(value, list):
        for member in value:
            yield from _flattened(name, about, member, depth + 1 if isinstance(member, list) else depth)
    elif text := str(value).lower() if isinstance(value, bool) else _string(value):
        yield Extension(name, about, text)


def _authors(owner: Object) -> list[Person]:
    return [
        Person(_text(each, "name"), _text(each, "email"), _text(each, "url"))
        if isinstance(each, dict)
        else Person(_string(each))
        for each in _list(owner.get("authors") or owner.get("author"))
    ]


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _objects(value: object) -> list[Object]:
    return [each for each in _list(value) if isinstance(each, dict)]


def _text(owner: Object, key: str) -> str | None:
    return _string(owner.get(key))


def _string(value: object) -> str | None:
    """Numbers too, which the walk leaves as they are spelled."""
    if not isinstance(value, str):
        return None
    return value.encode(errors="ignore").replace(b"\0", b"").decode().strip() or None  # lone surrogates and NULs
