"""From an item to an article that is safe to show."""

import html
import re
from dataclasses import fields
from operator import attrgetter

import nh3

from feedweir.model.documents import Item
from feedweir.model.entries import Article
from feedweir.parsing.links import GROWTH, SAFE_SCHEMES, Allowance
from feedweir.parsing.taming import is_ordinary, tamed
from feedweir.parsing.unclosed import without_runaway_tags

_ALWAYS_RESOLVED = 3  # relative addresses, however long the base
_FIELDS = [each.name for each in fields(Article) if each.name not in ("summary", "content")]
_values_of = attrgetter(*_FIELDS)
# Building a cleaner takes longer than cleaning most items, so there is one, and addresses are resolved afterwards.
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | {"audio", "video", "source", "picture", "section", "tfoot"},
    attributes=nh3.ALLOWED_ATTRIBUTES
    | {
        "*": {"title", "lang", "dir"},
        "audio": {"src", "controls"},
        "video": {"src", "controls", "poster", "width", "height"},
        "source": {"src", "type"},
        "time": {"datetime"},
    },
    url_schemes=set(SAFE_SCHEMES),
    link_rel=None,  # noopener matters only beside a target, which is not kept
)
# Highlighted code and pasted text are mostly spans that would be left bare, and each tag costs the cleaner ten times
# what it costs here. Lazy-loading plug-ins keep the real image in <noscript>, which the cleaner would show as text.
_MEANINGLESS = re.compile(r'<(?:span(?: (?:class|style|id)="[^"<>]*+")*+>([^<]*+)</span|noscript)>')
# Addresses that are relative, or that the cleaner has not checked: it does not know cite for one.
_UNRESOLVED = re.compile(r'="(?!https?://)(?:(?<= href=")|(?<= src=")|(?<= cite=")|(?<= poster="))')
_TAG = re.compile(r'<(?:a|area|img|audio|video|source|blockquote|q|del|ins)(?: [\w-]++="[^"]*+")++>')
_ATTRIBUTE = re.compile(r' ([\w-]++)="([^"]*+)"')


def finish(item: Item) -> Article:
    summary, content = sanitised_bodies(item)
    return Article(summary=summary, content=content, **dict(zip(_FIELDS, _values_of(item), strict=True)))


def sanitised_bodies(item: Item) -> tuple[str | None, str | None]:
    """The summary and the content, which are often the same."""
    summary = sanitise(item.summary, item.base)
    return summary, summary if item.content == item.summary else sanitise(item.content, item.base)


def sanitise(markup: str | None, base: str | None) -> str | None:
    if not markup:
        return None
    if "<" not in markup and ">" not in markup and "&" not in markup and markup.replace("\n", "").isprintable():
        return markup.strip() or None
    markup = without_runaway_tags("".join(filter(None, _MEANINGLESS.split(markup))))
    try:
        clean = _CLEANER.clean(markup) if is_ordinary(markup) else "".join(map(_CLEANER.clean, tamed(markup)))
    except UnicodeEncodeError:  # a lone surrogate
        return sanitise(markup.encode(errors="replace").decode(), base)
    if _UNRESOLVED.search(clean):
        allowance = Allowance(GROWTH * len(markup) + _ALWAYS_RESOLVED * len(base or ""))
        clean = _TAG.sub(lambda tag: _resolved(tag[0], base, allowance), clean)
    return clean.strip() or None


def _resolved(tag: str, base: str | None, allowance: Allowance) -> str:
    def attribute(match: re.Match[str]) -> str:
        if match[1] not in ("href", "src", "cite", "poster") or match[2].startswith(("http://", "https://")):
            return match[0]
        address = allowance.resolve(html.unescape(match[2]), base)
        return f' {match[1]}="{html.escape(address)}"' if address else ""

    return _ATTRIBUTE.sub(attribute, tag) if _UNRESOLVED.search(tag) else tag
