"""Reading one page of an API: its items, the address of the next page, and the expressions that found nothing."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from feedweir.errors import Cause, ParseError
from feedweir.model.documents import Document, Links
from feedweir.model.json_paths import Evaluator, TooCostly
from feedweir.model.scrapers import UNMATCHED, JsonPaths, Scraper
from feedweir.model.values import replace
from feedweir.parsing import limits
from feedweir.parsing.charsets import decode
from feedweir.parsing.feeds.drafts import ChannelDraft, Draft
from feedweir.parsing.feeds.normaliser import Normaliser
from feedweir.parsing.plain_text import clip, one_line
from feedweir.parsing.sniffing import decompress, is_challenge
from feedweir.settings import Settings
from feedweir.sources.json import next_links
from feedweir.sources.json.fields import FIELDS, as_text, draft_of

_LEAST_STEPS, _STEPS_A_BYTE, _MOST_STEPS = 200_000, 3, 5_000_000


@dataclass(frozen=True, slots=True)
class Page:
    document: Document
    next: str | None
    unmatched: tuple[str, ...]  # These fields' expressions gave no item a value.
    missing: tuple[str, ...]  # These found not even a null, so the API may have another shape. `next` may be one.
    keys: str  # This describes the first item, for an error message.


def parse(body: bytes, settings: Settings, *, url: str | None, content_type: str | None, cut: bool) -> Document:
    """Parse a page, with a warning for every expression that gave nothing, as a preview needs. Raises ParseError."""
    page = read_page(body, settings, url, {"content-type": content_type or ""})
    paths = (settings.scraper or Scraper()).json
    fields = dict.fromkeys((*page.unmatched, *page.missing))
    warnings = dict.fromkeys((*(label(paths, field) + UNMATCHED for field in fields), *page.document.warnings))
    return replace(page.document, links=Links(next=page.next), warnings=tuple(warnings))


def read_page(body: bytes, settings: Settings, url: str | None, headers: Mapping[str, str]) -> Page:
    """Read a page with the settings' scraper. The headers' names are in lower case. Raises ParseError."""
    if not settings.scraper or settings.scraper.mode != "json":
        raise ParseError(Cause.SELECTOR, "a JSON API needs a scraper with a [json] section; give one with --scraper")
    body, _ = decompress(body, settings.max_body_bytes)
    evaluator = Evaluator(min(_LEAST_STEPS + _STEPS_A_BYTE * len(body), _MOST_STEPS))
    try:
        reply = _decode(decode(body, headers.get("content-type"), settings.encoding).data)
        return _Reader(settings.scraper.json, evaluator).page(reply, settings, url, headers, len(body))
    except TooCostly:
        raise ParseError(Cause.SELECTOR, "the [json] expressions take too many steps; simplify them") from None
    except RecursionError:
        raise ParseError(Cause.UNPARSABLE, "the JSON is nested too deep") from None


def label(paths: JsonPaths, field: str) -> str:
    """Name an expression for the user."""
    return f"json.{field} ({clip(getattr(paths, field) or '@', 50)})"


@dataclass(frozen=True, slots=True)
class _Reader:
    paths: JsonPaths
    evaluator: Evaluator

    def page(self, reply: object, settings: Settings, url: str | None, headers: Mapping[str, str], size: int) -> Page:
        listed = self._items(reply)
        kept, capped = listed[: settings.max_items], len(listed) > settings.max_items
        drafts = [draft_of(self._values(key, item)) for key, item in kept]
        draft = Draft(ChannelDraft("json"), [(each, (0, 0)) for each in drafts], ended=True, capped=capped)
        # The query may hold a key, which an item's link must not inherit.
        normaliser = Normaliser(draft, url and url.partition("?")[0], settings.redact_emails, size)
        every = [normaliser.item(each, None) for each in drafts]
        items = tuple(item for item in every if item.native_id or item.canonical_link or item.title)

        names = {"id": "native_id", "link": "canonical_link", "author": "authors"}
        given = [field for field in FIELDS if kept and getattr(self.paths, field)]
        unmatched = [field for field in given if not any(getattr(item, names.get(field, field)) for item in every)]
        filled = [_without_nulls(item) for _, item in kept] if unmatched else []
        missing = [field for field in unmatched if all(self._find(field, item) is None for item in filled)]
        warnings = [label(self.paths, field) + UNMATCHED for field in missing]
        if len(items) < len(every):
            warnings.append(f"{len(every) - len(items)} of the items have no id, title or link, and were left out")
        if capped:
            warnings.append(f"truncated: only the first {settings.max_items} items were read (max_items)")

        if self.paths.next:
            onward = next_links.from_value(self._find("next", reply), url, is_joined="join(" in self.paths.next)
            if not onward and self._find("next", _without_nulls(reply)) is None:
                missing.append("next")
        else:
            onward = next_links.from_header(headers.get("link", ""), url)
        document = Document(normaliser.channel, items, truncated=capped, capped=capped, warnings=tuple(warnings))
        return Page(document, onward, tuple(unmatched), tuple(missing), _describe(kept[0][1]) if kept else "")

    def _items(self, reply: object) -> list[tuple[str | None, object]]:
        """Return each item, with its key if the items are an object's members."""
        found = self.evaluator.find(self.paths.items or "@", reply)
        if isinstance(found, list):
            return [(None, item) for item in found if item is not None]
        if isinstance(found, dict) and all(isinstance(item, dict | None) for item in found.values()):
            return [(key, item) for key, item in found.items() if item]
        # Some languages write an empty list as null, but so does GraphQL when it fails.
        has_failed = isinstance(reply, dict) and (reply.get("errors") or reply.get("error"))
        if found is None and not has_failed and self._find("items", _without_nulls(reply)) == "":
            return []
        there = f"it finds {_describe(found)}" if found else f"the reply is {_describe(reply)}"
        raise ParseError(Cause.SELECTOR, f"{label(self.paths, 'items')} finds no list; {there}")

    def _values(self, key: str | None, item: object) -> dict[str, object]:
        values = {field: self._find(field, item) for field in FIELDS}
        return values if self.paths.id else values | {"id": key}

    def _find(self, field: str, data: object) -> Any:
        return self.evaluator.find(getattr(self.paths, field), data)


def _decode(data: bytes) -> object:
    text = data.decode(errors="replace").lstrip("\ufeff \t\r\n")
    if text.startswith("<"):
        if is_challenge(data):
            raise ParseError(Cause.CHALLENGE, "got an HTML page with a bot challenge, not JSON")
        raise ParseError(Cause.NOT_A_FEED, "got HTML or XML, not JSON")
    if sum(map(text.count, ",[{")) > limits.MAX_NODES_IN_ALL:
        raise limits.too_many_nodes()
    try:
        return json.loads(text, strict=False, parse_constant=lambda _: None)
    except ValueError as problem:
        raise ParseError(Cause.UNPARSABLE, f"the reply is not valid JSON ({clip(str(problem), 100)})") from None


def _without_nulls(value: object) -> object:
    """Put "" for each null, since JMESPath does not tell a null from a key that is not there."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_nulls(each) for each in value]
    return "" if value is None else value


def _describe(value: object) -> str:
    if isinstance(value, dict):
        keys = one_line(as_text(", ".join(value)))
        return f"an object with the keys {clip(keys, 200)}" if keys else "an empty object"
    return "a list, which is written @" if isinstance(value, list) else "a single value"
