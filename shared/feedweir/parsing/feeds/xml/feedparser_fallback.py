"""Reading an item that no repair makes well-formed with feedparser, which is slow and accepts nearly anything."""

import io
import re
from collections.abc import Mapping
from typing import Any

import feedparser

from feedweir.parsing import plain_text
from feedweir.parsing.feeds.drafts import Attachment, Episode, ItemDraft, Person
from feedweir.parsing.feeds.xml.text_constructs import html_or_text
from feedweir.parsing.html.text import text_to_html

Node = Mapping[str, Any]

_SIZE_LIMIT = 1000  # An item may have this many tags, and a word in it this many bytes.
_WORD = re.compile(rb"[\w.+-]+")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def item_draft(markup: bytes, base: str | None) -> ItemDraft | None:
    """Read a feed of one item. `markup` starts at its root, so it has no DTD."""
    # feedparser is quadratic in tags that never close, and in the length of what might be an e-mail address.
    if markup.count(b"<") > _SIZE_LIMIT or max(map(len, _WORD.findall(markup))) > _SIZE_LIMIT:
        return None
    try:
        # Given bytes that spell a path, it would open that file.
        parsed = feedparser.parse(io.BytesIO(markup), sanitize_html=False, resolve_relative_uris=False)
        # The entry is made a dict because its own get() answers "updated" with the published date.
        return _draft(dict(parsed.entries[0]), base)
    except Exception:  # feedparser raises many kinds on strange input.
        return None


def _draft(entry: Node, base: str | None) -> ItemDraft | None:
    links = entry.get("links", ())
    native_id = _text(entry, "id")
    # feedparser takes any guid for a link.
    link = None if entry.get("guidislink") and "://" not in (native_id or "") else _text(entry, "link")
    images = [entry.get("image", {}), *entry.get("media_thumbnail", ())]
    images += [each for each in entry.get("media_content", ()) if "image" in f"{each.get('medium')}{each.get('type')}"]
    draft = ItemDraft(
        id=native_id,
        links=[_text(entry, "feedburner_origlink"), link],
        title=plain_text.strip_markup(_text(entry, "title")),
        summary=_markup(entry.get("summary_detail", {})),
        content=_markup((entry.get("content") or [{}])[0]),
        authors=[Person(_text(a, "name"), _text(a, "email"), _text(a, "href")) for a in entry.get("authors", ())],
        categories=[_text(tag, "term") for tag in entry.get("tags", ())],
        attachments=[
            Attachment(_text(each, "href"), _text(each, "type"), _text(each, "length"))
            for each in links
            if each.get("rel") == "enclosure"
        ],
        images=[_text(image, "href") or _text(image, "url") for image in images],
        comments=[_text(entry, "comments")],
        episode=Episode(_text(entry, "itunes_duration"), _text(entry, "itunes_episode"), _text(entry, "itunes_season")),
        published=[_text(entry, "published")],
        updated=[_text(entry, "updated")],
        base=base,
        content_base=base,
    )
    return draft if draft.id or link or draft.title or draft.summary or draft.content else None


def _markup(detail: Node) -> str | None:
    value = _text(detail, "value")
    return html_or_text(value or "") if "html" in detail.get("type", "") else text_to_html(value)


def _text(node: Node, key: str) -> str | None:
    value = node.get(key)
    return (_UNSTORABLE.sub("", value).strip() or None) if isinstance(value, str) else None
