"""Sanitising an item's HTML so that it is safe to show. `_sanitise_all` lists the steps."""

import html
import re
from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter

import nh3

from feedweir.model.documents import Item
from feedweir.model.entries import Article
from feedweir.model.values import replace
from feedweir.parsing.feeds.authors import normalise_authors
from feedweir.parsing.feeds.drafts import Person
from feedweir.parsing.html import code, pictures, players
from feedweir.parsing.html.hidden import remove_hidden_text
from feedweir.parsing.html.html_limits import is_within_limits, limit_unclosed_tags, split_within_limits
from feedweir.parsing.html.notation import MATHML
from feedweir.parsing.html.ordered_lists import number_list_items
from feedweir.parsing.html.repair import repair_html
from feedweir.parsing.html.styles import styles_to_elements
from feedweir.parsing.limits import MAX_VALUES_PER_FIELD
from feedweir.parsing.links import MAX_GROWTH, MAX_LENGTH, SAFE_SCHEMES, GrowthBudget

Addresses = tuple[str, ...]
Bodies = tuple[str | None, str | None]  # These are a summary and a content.

_MIN_RESOLVED_LINKS = 3  # This many relative addresses are resolved however long the base is.
_FIELDS = [each.name for each in fields(Article) if each.name not in ("summary", "content", "images", "embeds")]
_values_of = attrgetter(*_FIELDS)
# Building a cleaner takes longer than cleaning most items, so there is one, and addresses are resolved afterwards.
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | MATHML | {"audio", "video", "source", "picture", "section", "tfoot"},
    attributes=nh3.ALLOWED_ATTRIBUTES
    | {
        "*": {"title", "lang", "dir"},
        "audio": {"src", "controls"},
        "video": {"src", "controls", "poster", "width", "height"},
        "source": {"src", "type"},
        "ol": {"start", "reversed", "type"},
        "li": {"value", "type"},
        "time": {"datetime"},
        "code": {"data-language"},
        "math": {"display", "alttext"},
        "annotation": {"encoding"},
        "mi": {"mathvariant"},
        "mfrac": {"linethickness"},
    },
    tag_attribute_values={"a": {"class": {players.LINK_CLASS}}, "img": {"class": {pictures.GLYPH_CLASS}}},
    url_schemes=set(SAFE_SCHEMES),
    link_rel=None,  # "noopener" matters only beside a target, which is not kept.
)
# Highlighted code and pasted text are mostly spans that would be left bare, and each tag costs the cleaner ten times
# what it costs here. Lazy-loading plug-ins keep the real image in <noscript>, which the cleaner would show as text.
_MEANINGLESS = re.compile(r'<(?:span(?: (?:class|style|id)="[^"<>]*+")*+>([^<]*+)</span|noscript)>')
# This finds addresses that are relative, or that the cleaner has not checked: it does not take `cite` for one.
_UNRESOLVED = re.compile(r'="(?!https?://)(?:(?<= href=")|(?<= src=")|(?<= cite=")|(?<= poster="))')
# This matches a tag that can have an address, unless it is a link with only an absolute one.
_TAG = re.compile(
    r'<(?!a href="https?://[^"]*+">)(?:a|area|img|audio|video|source|blockquote|q|del|ins)(?: [\w-]++="[^"]*+")++>'
)
_ATTRIBUTE = re.compile(r' ([\w-]++)="([^"]*+)"')
# The cleaner can keep all of an element's classes or a fixed few, so a language passes through it in another attribute.
_LANGUAGE = re.compile(rf'<code data-language="({code.NAME})">')
# One search for these tells which steps a cleaned body still needs.
_UNFINISHED = re.compile("<(code data-language|ol|li |video|audio)")
# C1 controls are Windows' quotes and dashes that were once read as ISO-8859-1.
_C1_REPLACEMENTS = {chr(byte): bytes([byte]).decode("cp1252", "ignore") for byte in range(0x80, 0xA0)}
_C1 = re.compile("[\x80-\x9f]")
_C1_LEAD = 0xC2
_C1_IN_UTF8 = re.compile(rb"\xc2[\x80-\x9f]")  # Bytes are searched several times faster than text.


def sanitise_item(item: Item) -> Article:
    """Turn a parsed item into an article, with safe HTML and with the pictures and players that its bodies hold."""
    return _article(item, *sanitise_bodies(item))


def sanitise_items(items: Sequence[Item]) -> list[Article]:
    """Do what `sanitise_item` does for each item, in less time."""
    return [_article(item, *bodies) for item, bodies in zip(items, sanitise_all_bodies(items), strict=True)]


def _article(item: Item, summary: str | None, content: str | None) -> Article:
    images, embeds = images_and_embeds(item, summary, content)
    others = dict(zip(_FIELDS, _values_of(item), strict=True))
    return Article(summary=summary, content=content, images=images, embeds=embeds, **others)


def images_and_embeds(item: Article, summary: str | None, content: str | None) -> tuple[Addresses, Addresses]:
    """Return the item's own images and embeds, followed by those in its sanitised bodies."""
    images = [item.image_url, *item.images] if item.image_url else [*item.images]
    embeds = [*item.embeds]
    for body in (content, None if summary is content else summary):
        if body and "=" in body:
            images += pictures.pictures_in(body)
            embeds += players.players_in(body)
    return _distinct(images) if images else (), _distinct(embeds) if embeds else ()


def _distinct(addresses: Sequence[str]) -> Addresses:
    return tuple([each for each in dict.fromkeys(addresses) if len(each) <= MAX_LENGTH][:MAX_VALUES_PER_FIELD])


def redact_author_emails(item: Item) -> Item:
    """Apply `redact_emails` to an item from a page. A feed's items are redacted as they are parsed."""
    people = [Person(author.name, author.email, author.uri) for author in item.authors]
    return replace(item, authors=normalise_authors(people, None, redact=True))


def sanitise_bodies(item: Item) -> Bodies:
    """Sanitise the summary and the content. They are often the same, and are then sanitised once."""
    summary = sanitise(item.summary, item.base)
    return summary, summary if item.content == item.summary else sanitise(item.content, item.base)


def sanitise_all_bodies(items: Sequence[Item]) -> list[Bodies]:
    """Do what `sanitise_bodies` does for each item, in less time."""
    summaries = _sanitise_all([(item.summary, item.base) for item in items])
    contents = _sanitise_all([(None if item.content == item.summary else item.content, item.base) for item in items])
    return [
        (summary, summary if item.content == item.summary else content)
        for item, summary, content in zip(items, summaries, contents, strict=True)
    ]


def sanitise(markup: str | None, base: str | None) -> str | None:
    """Return safe HTML, with its addresses resolved against `base`, or None if nothing is left."""
    return _sanitise_all([(markup, base)])[0] if markup else None


def _sanitise_all(bodies: Sequence[tuple[str | None, str | None]]) -> list[str | None]:
    """Sanitise (body, base) pairs. Taking all through one step at a time keeps the cleaner in the CPU's caches."""
    texts = [_repair_characters(text) if text else "" for text, _ in bodies]
    prepared = {index: _before_cleaning(text) for index, text in enumerate(texts) if text and not _is_plain(text)}
    cleaned = [_clean(markup) for markup in prepared.values()]
    for (index, markup), clean in zip(prepared.items(), cleaned, strict=True):
        texts[index] = _after_cleaning(clean, bodies[index][1], len(markup))
    return [text.strip() or None for text in texts]


def _repair_characters(text: str) -> str:
    """Replace lone surrogates and C1 controls."""
    if text.isascii():
        return text
    try:
        encoded = text.encode()
    except UnicodeEncodeError:
        return _repair_characters(text.encode(errors="replace").decode())
    if _C1_LEAD in encoded and _C1_IN_UTF8.search(encoded):
        return _C1.sub(lambda control: _C1_REPLACEMENTS[control[0]], text)
    return text


def _is_plain(text: str) -> bool:
    """Whether the text has nothing that the cleaner would change."""
    return "<" not in text and ">" not in text and "&" not in text and text.replace("\n", "").isprintable()


def _before_cleaning(markup: str) -> str:
    markup = pictures.mark_glyphs(remove_hidden_text(markup))
    markup = "".join(filter(None, _MEANINGLESS.split(styles_to_elements(markup))))
    return limit_unclosed_tags(repair_html(markup))


def _clean(markup: str) -> str:
    if is_within_limits(markup):
        return _CLEANER.clean(markup)
    return "".join(map(_CLEANER.clean, split_within_limits(markup)))


def _after_cleaning(clean: str, base: str | None, size: int) -> str:
    """Run the steps that need well-formed HTML. The body's `size` limits how much absolute addresses can add."""
    if found := _UNFINISHED.findall(clean):
        if "code data-language" in found:
            clean = _LANGUAGE.sub(r'<code class="language-\1">', clean)
        if "ol" in found or "li " in found:
            clean = number_list_items(clean)
        if "video" in found or "audio" in found:
            clean = players.remove_fallbacks(clean)
    if _UNRESOLVED.search(clean):
        budget = GrowthBudget(MAX_GROWTH * size + _MIN_RESOLVED_LINKS * len(base or ""))
        clean = _TAG.sub(lambda tag: _resolve_addresses(tag[0], base, budget), clean)
    return clean


def _resolve_addresses(tag: str, base: str | None, budget: GrowthBudget) -> str:
    def attribute(match: re.Match[str]) -> str:
        if match[1] not in ("href", "src", "cite", "poster") or match[2].startswith(("http://", "https://")):
            return match[0]
        address = budget.resolve(html.unescape(match[2]), base)
        return f' {match[1]}="{html.escape(address)}"' if address else ""

    return _ATTRIBUTE.sub(attribute, tag) if _UNRESOLVED.search(tag) else tag
